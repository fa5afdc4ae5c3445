//! Judging a change to a file by the guards. The gate, hooks and `check` all use it. No I/O.

mod conflict_marker;
mod encoding;
mod line_endings;
mod line_numbers;
mod permits;
mod placeholder;
mod syntax;
#[cfg(test)]
mod tests;
mod texts;
mod truncation;

use crate::base::{Finding, Guard};

pub(crate) use permits::Permits;
pub(crate) use texts::{Text, Texts};
pub(crate) use truncation::Gained;

/// Those that a text can show, in the order of [`Guard`]. The others are found where the facts are: by the draft, the
/// stage or `check`.
const JUDGES: [(Guard, Judge); 7] = [
    (Guard::Truncation, truncation::truncation),
    (Guard::Placeholder, placeholder::placeholder),
    (Guard::LineNumbers, line_numbers::line_numbers),
    (Guard::Syntax, syntax::syntax),
    (Guard::ConflictMarker, conflict_marker::conflict_marker),
    (Guard::EncodingChanged, encoding::encoding_changed),
    (Guard::LineEndingsChanged, line_endings::line_endings_changed),
];

type Judge = fn(&Texts<'_>) -> Option<Finding>;

impl Texts<'_> {
    /// What the `wanted` guards find.
    pub fn judge(&self, wanted: impl Fn(Guard) -> bool) -> Vec<Finding> {
        JUDGES.iter().filter(|(guard, _)| wanted(*guard)).filter_map(|(_, judge)| judge(self)).collect()
    }
}
