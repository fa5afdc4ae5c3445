//! Hands the two sides of a change to the content guards as text.

use super::{declared_encoding, text_of};
use crate::project::{Change, Content, Project};
use crate::text::Encoding;

/// Calls `guard` with the file's name, the text of `before` and the new text. `None` if the change removes the file,
/// leaves its bytes as they were, or gives it bytes that are not text.
pub(super) fn judge_texts<T>(
    project: &Project,
    change: &Change,
    before: Option<&Content>,
    guard: impl FnOnce(&str, Option<&str>, &str) -> T,
) -> Option<T> {
    let after = change.after.as_ref().filter(|after| before.is_none_or(|before| before.version != after.version))?;
    let declared = declared_encoding(project, change);
    // A command may change text in an encoding that nobody declared. Any single-byte one serves to count characters
    // and to find ASCII.
    let readable = |content| text_of(content, declared).or_else(|| text_of(content, Some(Encoding::LATIN_1)));
    let (before, after) = (readable(before), readable(Some(after))?);
    Some(guard(change.path.as_str(), before.as_ref().map(|before| before.text()), after.text()))
}
