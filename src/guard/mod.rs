//! Content guards: what a change must not do to a text. The gate and `check` both judge by these. No I/O.

mod line_numbers;
mod placeholder;
mod syntax;
#[cfg(test)]
mod tests;
mod truncation;

pub(crate) use syntax::syntax;
pub(crate) use truncation::truncation;

use crate::outcome::Code;
use crate::text::hunks;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    pub code: Code,
    /// In the text after the change, from 1.
    pub line: Option<usize>,
    /// Names the path.
    pub message: String,
    /// A sentence that says how to pass.
    pub mend: String,
}

/// What `truncation`, `placeholder` and `line_numbers` find, in that order. A new file has no `before`.
pub(crate) fn content(name: &str, before: Option<&str>, after: &str) -> Vec<Finding> {
    let before = before.unwrap_or_default();
    let hunks = hunks(before.as_bytes(), after.as_bytes());
    [
        truncation(name, before, after),
        placeholder::placeholder(name, before, after, &hunks),
        line_numbers::line_numbers(name, before, after, &hunks),
    ]
    .into_iter()
    .flatten()
    .collect()
}
