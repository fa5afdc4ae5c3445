//! A long file that loses most of its text.

use super::Finding;
use crate::outcome::Code;

const LONG_CHARS: usize = 2_000;

pub(crate) fn truncation(name: &str, before: &str, after: &str) -> Option<Finding> {
    let (had, left) = (before.chars().count(), after.chars().count());
    (had >= LONG_CHARS && left * 2 < had).then(|| Finding {
        code: Code::Truncation,
        line: None,
        message: format!("the change leaves {name} with {left} of its {had} characters, less than half"),
        mend: "Give the file's whole text, or edit only the part that changes.".into(),
    })
}
