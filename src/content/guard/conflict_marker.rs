//! A merge conflict that was left in the text.

use super::Texts;
use crate::base::{Finding, Guard};

/// `=======` alone underlines headings, so only the outer markers count.
pub(super) fn conflict_marker(texts: &Texts<'_>) -> Option<Finding> {
    let is_marker = |line: &str| {
        let label = line.strip_prefix("<<<<<<<").or_else(|| line.strip_prefix(">>>>>>>"));
        label
            .is_some_and(|label| label.starts_with([' ', '\r', '\n']) && !["SEARCH", "REPLACE"].contains(&label.trim()))
    };
    let markers: Vec<_> = texts.added().filter(|(_, line)| is_marker(line)).collect();
    let (line, _) =
        markers.first().filter(|_| markers.len() > texts.removed().filter(|line| is_marker(line)).count())?;
    let message = format!("{} has a merge conflict's marker at line {line}", texts.name);
    let mend = "Settle the conflict, and remove its markers.".into();
    Some(Finding { guard: Guard::ConflictMarker, line: Some(*line), message, mend })
}
