//! The refusal of old text that matches more than once, with wider text that would not.

use std::ops::Range;

use super::Document;
use super::lines::{back_lines, newlines, skip_lines, with_lf, without_ending};
use crate::base::{Error, TextError};

const LISTED_MATCHES: usize = 1_000;
const ANCHORED_MATCHES: usize = 4;
/// Lines to add above and below, in the order tried. Each try is one search of the file.
const WIDENINGS: [(usize, usize); 9] = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2), (3, 3), (6, 6), (12, 12)];
/// The most that one added line brings, so that a minified file gets a short anchor too.
const BYTES_PER_LINE: usize = 160;

impl Document<'_> {
    /// `matches` are ranges of the text, in order.
    pub fn ambiguous(&self, matches: impl IntoIterator<Item = Range<usize>>) -> Error {
        let mut matches = matches.into_iter();
        let listed: Vec<_> = matches.by_ref().take(LISTED_MATCHES).collect();
        let total = listed.len() + matches.count();
        let (mut line, mut done) = (1, 0);
        let mut line_of = |found: &Range<usize>| {
            line += newlines(self.text().as_bytes().get(done..found.start).unwrap_or_default());
            done = found.start;
            line
        };
        let lines: Vec<_> = listed.iter().map(&mut line_of).collect();
        let anchor = |(found, line): (_, &usize)| Some((*line, with_lf(self.unique_around(found)?).into_owned()));
        let anchors = listed.iter().zip(&lines).take(ANCHORED_MATCHES).filter_map(anchor).collect();
        TextError::Ambiguous { name: self.name.into(), lines, total, anchors }.into()
    }

    fn unique_around(&self, found: &Range<usize>) -> Option<&str> {
        let text = self.text();
        let last = found.end.saturating_sub(1).max(found.start);
        WIDENINGS.into_iter().find_map(|(above, below)| {
            let earliest = text.ceil_char_boundary(found.start.saturating_sub((above + 1) * BYTES_PER_LINE));
            let latest = text.floor_char_boundary(found.end + (below + 1) * BYTES_PER_LINE);
            let near = text.get(earliest..latest)?;
            let start = back_lines(near.as_bytes(), found.start - earliest, above);
            let wider = &near[start..skip_lines(near.as_bytes(), last - earliest, below + 1)];
            // A final newline does not show in a hint, so the anchor has to be unique without it.
            let wider = without_ending(wider);
            (self.matches(wider).take(2).count() == 1).then_some(wider)
        })
    }
}
