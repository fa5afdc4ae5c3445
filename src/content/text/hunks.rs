//! Which lines differ between two texts. The cost follows the size of the change, and is bounded for any input.

use std::ops::Range;
use std::time::{Duration, Instant};

use gix::diff::blob::{Algorithm, Diff, InternedInput};

use super::lines::{line_count, line_start, newlines, skip_lines};

/// Longer texts are compared a window at a time, since Myers' algorithm is not linear even with its heuristics.
const WINDOW_LINES: usize = 50_000;
/// After this, all that is left counts as one hunk: coarse, but true.
const PATIENCE: Duration = Duration::from_secs(2);
const BLOCK_BYTES: usize = 1_024;

/// Whole lines that were replaced, without context. Lines count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
    pub before_bytes: Range<usize>,
    pub after_bytes: Range<usize>,
}

/// The 0-based lines of each hunk, before and after.
pub(crate) fn changed_lines(before: &str, after: &str) -> Vec<(Range<usize>, Range<usize>)> {
    hunks(before.as_bytes(), after.as_bytes()).into_iter().map(|hunk| (hunk.before, hunk.after)).collect()
}

pub(crate) fn hunks(before: &[u8], after: &[u8]) -> Vec<Hunk> {
    let head = line_start(before, common_prefix(before, after));
    let mut tail = common_suffix(&before[head..], &after[head..]);
    let starts_line = |text: &[u8]| text.len() - tail == head || text[text.len() - tail - 1] == b'\n';
    if !(starts_line(before) && starts_line(after)) {
        tail = before.len() - skip_lines(before, before.len() - tail, 1);
    }
    let line = newlines(&before[..head]);
    let mut old = Cursor { text: &before[..before.len() - tail], offset: head, line };
    let mut new = Cursor { text: &after[..after.len() - tail], offset: head, line };
    let mut found = Vec::new();
    let started = Instant::now();
    while !old.rest().is_empty() && !new.rest().is_empty() && started.elapsed() < PATIENCE {
        compare_window(&mut old, &mut new, &mut found);
    }
    let lines = (line_count(old.rest()), line_count(new.rest()));
    record(&mut old, &mut new, lines, &mut found);
    found
}

/// Moves both cursors on by up to a window.
fn compare_window(old: &mut Cursor<'_>, new: &mut Cursor<'_>, found: &mut Vec<Hunk>) {
    let input = InternedInput::new(old.window(), new.window());
    let is_last = old.window().len() == old.rest().len() && new.window().len() == new.rest().len();
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let mut done = 0;
    for hunk in diff.hunks() {
        let same = hunk.before.start as usize - done;
        old.advance(same);
        new.advance(same);
        done = hunk.before.end as usize;
        // A hunk at the window's edge may only be there because of the edge: the next window starts with it.
        if !is_last && done == input.before.len() && hunk.before.start > 0 {
            return;
        }
        record(old, new, (hunk.before.len(), hunk.after.len()), found);
    }
    old.advance(input.before.len() - done);
    new.advance(input.before.len() - done);
}

/// Notes that the next so many lines of each side differ.
fn record(old: &mut Cursor<'_>, new: &mut Cursor<'_>, lines: (usize, usize), found: &mut Vec<Hunk>) {
    if lines == (0, 0) {
        return;
    }
    let ((before, before_bytes), (after, after_bytes)) = (old.advance(lines.0), new.advance(lines.1));
    match found.last_mut() {
        Some(last) if last.before.end == before.start => {
            (last.before.end, last.before_bytes.end) = (before.end, before_bytes.end);
            (last.after.end, last.after_bytes.end) = (after.end, after_bytes.end);
        }
        _ => found.push(Hunk { before, after, before_bytes, after_bytes }),
    }
}

struct Cursor<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text[self.offset..]
    }

    fn window(&self) -> &'a [u8] {
        &self.text[self.offset..skip_lines(self.text, self.offset, WINDOW_LINES)]
    }

    /// The lines and the bytes passed.
    fn advance(&mut self, lines: usize) -> (Range<usize>, Range<usize>) {
        let passed = (self.line..self.line + lines, self.offset..skip_lines(self.text, self.offset, lines));
        (self.line, self.offset) = (passed.0.end, passed.1.end);
        passed
    }
}

/// Compares by blocks first, which is a `memcmp`.
pub(super) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.chunks_exact(BLOCK_BYTES).zip(b.chunks_exact(BLOCK_BYTES));
    let same = blocks.take_while(|(a, b)| a == b).count() * BLOCK_BYTES;
    same + a[same..].iter().zip(&b[same..]).take_while(|(a, b)| a == b).count()
}

pub(super) fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.rchunks_exact(BLOCK_BYTES).zip(b.rchunks_exact(BLOCK_BYTES));
    let same = blocks.take_while(|(a, b)| a == b).count() * BLOCK_BYTES;
    let (a, b) = (&a[..a.len() - same], &b[..b.len() - same]);
    same + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}
