//! Text inside bytes: decoding, line endings, matching, miss hints, diffs and merges. No I/O.

mod ambiguity;
mod diff;
mod difference;
mod document;
mod edits;
mod encoding;
mod fold;
mod formatted;
mod hunks;
mod layout;
mod line_set;
mod lines;
mod listing;
mod merge;
mod miss;
mod nearest;
mod search;
mod similar_line;
mod splice;
mod subset;
#[cfg(test)]
mod tests;

pub(crate) use diff::{Diff, Side, diff, is_whole_diff, label as diff_label};
pub(crate) use document::{Document, as_utf8};
pub(crate) use encoding::Encoding;
pub(crate) use formatted::without_other_work;
pub(crate) use hunks::{Hunk, changed_lines, hunks};
pub(crate) use layout::{has_no_new_words, is_only_layout, share_most_words, without_common_words, words};
pub(crate) use line_set::{AddedLines, LineSet};
pub(crate) use lines::{LineEndings, byte_lines, line_at, line_count};
pub(crate) use listing::{Listing, MAX_READ_BYTES, MAX_READ_LINES};
pub(crate) use merge::{Merged, as_lines, from_lines, merge, merge_in_our_endings};
pub(crate) use splice::Splice;
