//! The lines of a file that a session has seen, and how they move when the file changes.

use serde::{Deserialize, Serialize};

use super::hunks::hunks;
use super::lines::{line_count, newlines, without_ending};
use super::{Document, Splice};

/// Inclusive ranges of lines, counted from 1; in order, and with a gap between any two.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct LineSet(Vec<(usize, usize)>);

/// Whether the session knows the lines that a change added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AddedLines {
    Seen,
    Unseen,
}

impl LineSet {
    pub fn add(&mut self, other: &LineSet) {
        let mut ranges = std::mem::take(&mut self.0);
        ranges.extend(&other.0);
        ranges.sort_unstable();
        for (first, last) in ranges {
            self.push(first, last);
        }
    }

    pub fn covers(&self, line_count: usize) -> bool {
        self.first_gap(line_count).is_none()
    }

    /// The first run of unseen lines, inclusive.
    pub fn first_gap(&self, line_count: usize) -> Option<(usize, usize)> {
        let (start, next) = match self.0.first() {
            Some(&(1, last)) => (last.saturating_add(1), self.0.get(1)),
            first => (1, first),
        };
        let end = next.map_or(line_count, |(first, _)| first.saturating_sub(1).min(line_count));
        (start <= line_count).then_some((start, end))
    }

    /// Lines that the splices supply whole are seen. One that keeps text of an unseen line is not.
    pub fn after_splices(&self, document: &Document<'_>, splices: &[Splice]) -> LineSet {
        let text = document.text();
        let mut walk = Walk { before: self, after: LineSet::default(), old_line: 1, new_line: 1, line: Line::Empty };
        let mut done = 0;
        for (range, new) in Splice::each(splices) {
            walk.keep(text.get(done..range.start).unwrap_or_default());
            walk.old_line += newlines(text.get(range.clone()).unwrap_or_default().as_bytes());
            walk.supply(new);
            done = range.end;
        }
        walk.keep(text.get(done..).unwrap_or_default());
        walk.end_line();
        walk.after
    }

    /// For a change that is known only by its result.
    pub fn across(&self, before: &str, after: &str, added: AddedLines) -> LineSet {
        let mut moved = LineSet::default();
        let (mut old_done, mut new_done) = (0, 0);
        for hunk in hunks(before.as_bytes(), after.as_bytes()) {
            moved.copy(self, old_done + 1, hunk.before.start, new_done + 1);
            if added == AddedLines::Seen {
                moved.push(hunk.after.start + 1, hunk.after.end);
            }
            (old_done, new_done) = (hunk.before.end, hunk.after.end);
        }
        moved.copy(self, old_done + 1, line_count(before.as_bytes()), new_done + 1);
        moved
    }

    /// Adds a range, which may be empty, that starts no earlier than the last one.
    pub(super) fn push(&mut self, first: usize, last: usize) {
        match self.0.last_mut() {
            _ if last < first => {}
            Some((_, end)) if first <= end.saturating_add(1) => *end = last.max(*end),
            _ => self.0.push((first, last)),
        }
    }

    /// The ranges, cut to `first..=last`.
    fn within(&self, first: usize, last: usize) -> impl Iterator<Item = (usize, usize)> {
        self.0[self.0.partition_point(|(_, end)| *end < first)..]
            .iter()
            .map(move |&(start, end)| (start.max(first), end.min(last)))
            .take_while(|(start, end)| start <= end)
    }

    /// Adds what `source` has of `first..=last`, moved so that `first` becomes `to`.
    fn copy(&mut self, source: &LineSet, first: usize, last: usize, to: usize) {
        for (start, end) in source.within(first, last) {
            self.push(start - first + to, end - first + to);
        }
    }
}

/// What the new line under construction is made of so far. The worst part decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Line {
    Empty,
    Seen,
    Unseen,
}

/// Goes through a changed text piece by piece.
struct Walk<'a> {
    before: &'a LineSet,
    after: LineSet,
    old_line: usize,
    new_line: usize,
    line: Line,
}

impl Walk<'_> {
    fn keep(&mut self, text: &str) {
        let Some(newline) = text.find('\n') else { return self.keep_part(text) };
        // Whoever supplied all of a line but its ending knows the line.
        let first = &text[..=newline];
        self.keep_part(if self.line == Line::Empty { first } else { without_ending(first) });
        self.end_line();
        let whole = newlines(text.as_bytes()) - 1;
        self.after.copy(self.before, self.old_line + 1, self.old_line + whole, self.new_line);
        self.old_line += whole + 1;
        self.new_line += whole;
        self.keep_part(text.rsplit('\n').next().unwrap_or_default());
    }

    fn keep_part(&mut self, part: &str) {
        if !part.is_empty() {
            let seen = self.before.within(self.old_line, self.old_line).next().is_some();
            self.line = self.line.max(if seen { Line::Seen } else { Line::Unseen });
        }
    }

    fn supply(&mut self, text: &str) {
        for part in text.split_inclusive('\n') {
            self.line = self.line.max(Line::Seen);
            if part.ends_with('\n') {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        if self.line == Line::Seen {
            self.after.push(self.new_line, self.new_line);
        }
        self.new_line += 1;
        self.line = Line::Empty;
    }
}
