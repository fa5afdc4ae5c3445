//! Finding the part of a text that most resembles some old text, in a few passes over it.

use std::ops::Range;

use memchr::memmem;

use super::fold::{fold, unfold};
use super::hunks::{common_prefix, common_suffix};
use super::lines::{back_lines, line_count, line_start, skip_lines, without_ending};

const LOOKALIKE_CANDIDATES: usize = 32;
/// Over this size a near miss is shown as found, not fitted to whole lines.
const FITTED_BYTES: usize = 16_000;
const FITTED_STARTS: usize = 24;

/// Both texts have LF endings. Nothing, if they have next to nothing in common.
pub(super) fn nearest(text: &str, old: &str) -> Option<Range<usize>> {
    let wanted = fold(old);
    if wanted.is_empty() {
        return None;
    }
    let folded = fold(text);
    let originals = |ranges: Vec<Range<usize>>| {
        let offsets: Vec<_> = ranges.iter().flat_map(|range| [range.start, range.end - 1]).collect();
        let starts = unfold(text, &offsets);
        starts.as_chunks().0.iter().map(|&[first, last]| first..text.ceil_char_boundary(last + 1)).collect::<Vec<_>>()
    };
    let lookalikes = memmem::find_iter(folded.as_bytes(), &wanted).take(LOOKALIKE_CANDIDATES);
    let lookalike = originals(lookalikes.map(|at| at..at + wanted.len()).collect())
        .into_iter()
        .map(|found| with_margins_like(old, text, found))
        .min_by_key(|found| found.len().abs_diff(old.len()));
    if lookalike.is_some() {
        return lookalike;
    }
    let mut grams = Grams::of(wanted.as_bytes());
    let window = originals(vec![grams.best_window(folded.as_bytes())?]).pop()?;
    Some(fit_to_lines(text, &window, old, wanted.as_bytes(), &mut grams).unwrap_or(window))
}

/// Folding drops white space, so a match of folded text lacks what `old` has at its two ends.
fn with_margins_like(old: &str, text: &str, found: Range<usize>) -> Range<usize> {
    fn margin(model: impl Iterator<Item = char>, text: impl Iterator<Item = char>) -> usize {
        let model: Vec<_> = model.take_while(|character| character.is_whitespace()).collect();
        let mut newlines = model.iter().filter(|character| **character == '\n').count();
        let ends_in_spaces = model.last().is_some_and(|character| *character != '\n');
        let belongs = |character: &char| match character {
            '\n' => newlines.checked_sub(1).map(|left| newlines = left).is_some(),
            _ => character.is_whitespace() && (newlines > 0 || ends_in_spaces),
        };
        text.take_while(belongs).map(char::len_utf8).sum()
    }
    found.start - margin(old.chars(), text[..found.start].chars().rev()).min(found.start)
        ..found.end + margin(old.chars().rev(), text[found.end..].chars())
}

/// The run of whole lines around `window` that is most like `old`.
fn fit_to_lines(
    text: &str,
    window: &Range<usize>,
    old: &str,
    wanted: &[u8],
    grams: &mut Grams,
) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let height = line_count(old.as_bytes());
    let top = back_lines(bytes, line_start(bytes, window.start), 2);
    // Grams know no order, so in repetitive text it is the two ends that tell a block from one that is shifted.
    let mut likeness = |lines: &Range<usize>| {
        let folded = fold(&text[lines.clone()]).into_bytes();
        let ends = (common_prefix(&folded, wanted) + common_suffix(&folded, wanted)).min(wanted.len());
        grams.likeness(&folded) + 1_000_000 * ends / wanted.len()
    };
    (0..FITTED_STARTS)
        .scan(top, |start, _| Some(std::mem::replace(start, skip_lines(bytes, *start, 1))))
        .take_while(|start| *start < window.end)
        .flat_map(|start| {
            [height, height + 1, height + 2, height - 1].map(|lines| start..skip_lines(bytes, start, lines))
        })
        .filter(|lines| !lines.is_empty() && window.start < lines.end)
        .filter(|lines| lines.len() <= FITTED_BYTES.min(4 * old.len() + 400))
        .min_by_key(|lines| (std::cmp::Reverse(likeness(lines)), lines.len()))
        .map(|lines| lines.start..lines.start + without_ending(&text[lines]).len())
}

/// The short runs of bytes in the wanted text, counted by hash.
struct Grams {
    width: usize,
    total: usize,
    /// How many more of each the wanted text has than the text under comparison.
    missing: Vec<i32>,
    shared: usize,
}

impl Grams {
    fn of(wanted: &[u8]) -> Grams {
        let width = if wanted.len() < 24 { wanted.len().min(2) } else { 3 };
        let mut grams = Grams { width, total: wanted.len() + 1 - width, missing: vec![0; 1 << 16], shared: 0 };
        wanted.windows(width).for_each(|gram| *grams.slot(gram) += 1);
        grams
    }

    fn slot(&mut self, gram: &[u8]) -> &mut i32 {
        let key = gram.iter().fold(0_u32, |key, byte| key << 8 | u32::from(*byte));
        &mut self.missing[(key.wrapping_mul(0x9e37_79b1) >> 16) as usize]
    }

    fn enter(&mut self, gram: &[u8]) {
        let missing = self.slot(gram);
        *missing -= 1;
        self.shared += usize::from(*missing >= 0);
    }

    fn leave(&mut self, gram: &[u8]) {
        let missing = self.slot(gram);
        *missing += 1;
        self.shared -= usize::from(*missing > 0);
    }

    /// Slides a window as long as the wanted text over `text`, and gives the first that shares the most.
    fn best_window(&mut self, text: &[u8]) -> Option<Range<usize>> {
        let (mut best, mut best_end) = (0, 0);
        for (at, gram) in text.windows(self.width).enumerate() {
            if let Some(oldest) = at.checked_sub(self.total) {
                self.leave(&text[oldest..oldest + self.width]);
            }
            self.enter(gram);
            if self.shared > best {
                (best, best_end) = (self.shared, at + self.width);
            }
        }
        let length = self.total + self.width - 1;
        text[text.len().saturating_sub(length)..].windows(self.width).for_each(|gram| self.leave(gram));
        (best * 5 >= self.total).then(|| best_end.saturating_sub(length)..best_end)
    }

    /// Dice's coefficient, in millionths.
    fn likeness(&mut self, text: &[u8]) -> usize {
        text.windows(self.width).for_each(|gram| self.enter(gram));
        let shared = self.shared;
        text.windows(self.width).for_each(|gram| self.leave(gram));
        2_000_000 * shared / (self.total + text.windows(self.width).len())
    }
}
