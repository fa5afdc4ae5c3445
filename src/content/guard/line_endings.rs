//! A file whose style of line ending changed.

use std::collections::HashSet;

use super::Texts;
use crate::base::{Finding, Guard};
use crate::content::text::LineEndings;

pub(super) fn line_endings_changed(texts: &Texts<'_>) -> Option<Finding> {
    use LineEndings::*;
    let (old, new) = (LineEndings::of(texts.old_text()), LineEndings::of(texts.new_text()));
    let mut added = texts.added().filter(|(_, line)| line.ends_with('\n'));
    let (line, _) = match (old, new) {
        (Lf, Crlf | Mixed) | (Crlf, Lf | Mixed) => added.find(|(_, line)| LineEndings::of(line) != old)?,
        // A mixed file also gets one style by losing its odd lines, which converts nothing.
        (Mixed, Lf | Crlf) => {
            let odd = texts.removed().filter(|line| line.ends_with('\n') && LineEndings::of(line) != new);
            let converted: HashSet<_> = odd.map(|line| new.apply(line)).collect();
            added.find(|(_, line)| converted.contains(*line))?
        }
        _ => return Option::None,
    };
    let name = |style| match style {
        Lf => "LF",
        Crlf => "CRLF",
        None | Mixed => "mixed",
    };
    let message = format!("the line endings of {} changed from {} to {}", texts.name, name(old), name(new));
    let mend = "Give it the line endings that it had.".into();
    Some(Finding { guard: Guard::LineEndingsChanged, line: Some(line), message, mend })
}
