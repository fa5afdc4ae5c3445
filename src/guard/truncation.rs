//! A long file that loses most of its text.

use super::{Finding, Guard, Texts};

const LONG_CHARS: usize = 2_000;

pub(super) fn truncation(texts: &Texts<'_>) -> Option<Finding> {
    let (name, before, after) = (texts.name, texts.old_text(), texts.new_text());
    // A character has at most four bytes, so this much has to go. It spares counting those of a large file.
    if texts.hunks().iter().map(|hunk| hunk.before_bytes.len()).sum::<usize>() * 8 < before.len() {
        return None;
    }
    let (had, left) = (before.chars().count(), after.chars().count());
    (had >= LONG_CHARS && left * 2 < had).then(|| Finding {
        guard: Guard::Truncation,
        line: None,
        message: format!("the change leaves {name} with {left} of its {had} characters, less than half"),
        mend: "Give the file's whole text, or edit only the part that changes.".into(),
    })
}
