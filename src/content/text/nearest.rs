//! Finding the part of a text that some old text was meant to be. A wrong answer is worse than none, since the caller
//! will replace it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use memchr::memmem;

use super::fold::{fold, unfold};
use super::lines::{line_start, skip_lines, without_ending};
use super::similar_line::{Ends, fit, has_the_shape_of, words};

const MAX_CANDIDATES: usize = 32;
/// How many lines in a row one side may have that the other lacks.
const MAX_GAP: usize = 8;
/// What an equal line scores. A similar one scores its likeness in percent.
const EQUAL: i64 = 100;
/// For each line of the file that the old text lacks.
const GAP_COST: i64 = 40;
/// Where few lines are equal, a place that scores only so much less leaves a doubt.
const CLOSE_SCORE: i64 = 8;
/// And its lines have to score this much on average.
const LIKELY_SCORE: i64 = 55;

pub(super) struct Nearest {
    pub range: Range<usize>,
    /// Where other places start that are just as near.
    pub rivals: Vec<usize>,
    /// Whether the old text has lines at its start, and at its end, for which the file has nothing.
    pub lacks: [bool; 2],
}

/// A line that is not blank.
struct Line<'a> {
    start: usize,
    text: &'a str,
    key: String,
}

/// Both texts have LF endings. With `whole_lines` the old text cannot start or end inside a line.
pub(super) fn nearest(text: &str, old: &str, whole_lines: bool) -> Option<Nearest> {
    let starts_a_line = whole_lines || old.starts_with(['\n', '\t']) || old.starts_with("  ");
    let ends =
        Ends { at_line_start: starts_a_line, at_line_end: whole_lines || old.trim_end_matches(' ').ends_with('\n') };
    let mut found = lookalike(text, old, ends).or_else(|| Search { file: lines(text), old: lines(old), ends }.run())?;
    let Range { start, end } = with_margins_like(old, text, found.range);
    let start = if whole_lines || found.lacks[0] { line_start(text.as_bytes(), start) } else { start };
    let line_end = start + without_ending(&text[start..skip_lines(text.as_bytes(), end, 1)]).len();
    found.range = start..if whole_lines { line_end.max(end) } else { end };
    Some(found)
}

/// Text that differs only in white space, case and typography.
fn lookalike(text: &str, old: &str, ends: Ends) -> Option<Nearest> {
    let (folded, wanted) = (fold(text), Some(fold(old)).filter(|wanted| !wanted.is_empty())?);
    let matches = memmem::find_iter(folded.as_bytes(), &wanted).take(MAX_CANDIDATES * MAX_CANDIDATES);
    let starts = unfold(text, &Vec::from_iter(matches.flat_map(|at| [at, at + wanted.len() - 1])));
    let found = starts.as_chunks().0.iter().map(|&[first, last]| first..text.ceil_char_boundary(last + 1));
    let is_margin = |next: &char| *next != '\n' && next.is_whitespace();

    // The further a match is from how the old text stands in its lines, the less it is what was meant.
    let distance = |range: Range<usize>| {
        let starts_a_line = text[..range.start].chars().rev().find(|it| !is_margin(it)).is_none_or(|it| it == '\n');
        let ends_a_line = text[range.end..].chars().find(|it| !is_margin(it)).is_none_or(|it| it == '\n');
        let splits = [range.start, range.end].map(|at| is_in_a_word(text, at));
        let is_cut = [ends.at_line_start && !starts_a_line, ends.at_line_end && !ends_a_line];
        let is_by_chance = splits.contains(&true) && (wanted.len() < 8 || splits == is_cut);
        let words_differ = text[range.clone()].split_whitespace().ne(old.split_whitespace());
        let distance = (splits.contains(&true), is_cut.contains(&true), words_differ, !starts_a_line, !ends_a_line);
        (!is_by_chance).then_some((distance, range))
    };
    let mut found: Vec<_> = found.filter_map(distance).collect();
    let least = found.iter().map(|(distance, _)| *distance).min()?;
    found.retain(|(distance, _)| *distance == least);
    found.sort_by_key(|(_, range)| with_margins_like(old, text, range.clone()).len().abs_diff(old.len()));
    let mut ranges = found.into_iter().map(|(_, range)| range);
    Some(Nearest { range: ranges.next()?, rivals: ranges.map(|it| it.start).collect(), lacks: [false; 2] })
}

pub(super) fn is_in_a_word(text: &str, at: usize) -> bool {
    text[..at].ends_with(char::is_alphanumeric) && text[at..].starts_with(char::is_alphanumeric)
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

fn lines(text: &str) -> Vec<Line<'_>> {
    let starts =
        text.split('\n').scan(0, |start, line| Some((std::mem::replace(start, *start + line.len() + 1), line)));
    starts.map(|(start, text)| Line { start, text, key: fold(text) }).filter(|line| !line.key.is_empty()).collect()
}

/// Pairs the old text's lines with the file's, outward from one pair that is sure.
struct Search<'a> {
    file: Vec<Line<'a>>,
    old: Vec<Line<'a>>,
    ends: Ends,
}

/// A line of the old text, and one of the file, by their places.
type Pair = (usize, usize);

struct Alignment {
    score: i64,
    /// Each with its likeness, and the bytes of the file that it is.
    pairs: Vec<(Pair, i64, Range<usize>)>,
}

impl Search<'_> {
    fn run(&self) -> Option<Nearest> {
        let mut found: Vec<Alignment> = Vec::new();
        for seed in self.seeds() {
            if !found.iter().any(|other| other.pairs.binary_search_by_key(&seed, |(pair, ..)| *pair).is_ok()) {
                found.extend(self.grow(seed));
            }
        }
        let exact = |it: &Alignment| {
            it.pairs.iter().filter(|((old, file), ..)| self.old[*old].text == self.file[*file].text).count()
        };
        found.sort_by_cached_key(|it| (std::cmp::Reverse((it.score, exact(it))), it.range().start));
        let (best, others) = found.split_first()?;
        let sum = |least: i64| {
            let paired = best.pairs.iter().filter(|(_, likeness, _)| *likeness >= least);
            paired.fold((0, 0), |(lines, bytes), ((old, _), ..)| (lines + 1, bytes + self.old[*old].key.len()))
        };
        let ((equal, _), (similar, similar_bytes)) = (sum(EQUAL), sum(0));
        let is_due = equal * 2 > self.old.len();
        let is_likely =
            similar * 2 >= self.old.len() && similar_bytes * 2 > self.old.iter().map(|it| it.key.len()).sum();
        let is_likely = is_likely && best.score >= LIKELY_SCORE * similar as i64;
        let margin = if is_due { 0 } else { CLOSE_SCORE };
        let rivals = others.iter().filter(|other| best.score - other.score <= margin && other.range() != best.range());
        let rivals: Vec<_> = rivals.map(|other| other.range().start).collect();
        let lacks = [best.pairs[0].0.0 > 0, best.pairs[best.pairs.len() - 1].0.0 + 1 < self.old.len()];
        (is_due || is_likely && rivals.is_empty() && lacks == [false; 2]).then(|| Nearest {
            range: best.range(),
            rivals,
            lacks,
        })
    }

    /// The pairs of the rarest equal lines, and then of the lines that share the most words with the old text's longest.
    fn seeds(&self) -> Vec<Pair> {
        let mut places: HashMap<_, _> =
            self.old.iter().enumerate().rev().map(|(at, it)| (&it.key, (at, vec![]))).collect();
        for (at, line) in self.file.iter().enumerate() {
            places.entry(&line.key).and_modify(|(_, places)| places.push(at));
        }
        let mut places: Vec<_> = places.into_values().collect();
        places.sort_by_key(|(old, places)| (places.len(), *old));
        let equal = places.into_iter().flat_map(|(old, places)| places.into_iter().map(move |at| (old, at)));
        let mut seeds: Vec<_> = equal.take(MAX_CANDIDATES).collect();
        let Some((longest, line)) = self.old.iter().enumerate().max_by_key(|(_, line)| line.key.len()) else {
            return seeds;
        };
        let wanted: HashSet<_> = words(line.text).collect();
        let shared = |line: &Line| words(line.text).filter(|word| wanted.contains(word)).collect::<HashSet<_>>().len();
        let mut alike: Vec<_> = self.file.iter().map(shared).enumerate().filter(|(_, shared)| *shared > 0).collect();
        alike.sort_by_key(|(at, shared)| {
            (std::cmp::Reverse(*shared), self.file[*at].key.len().abs_diff(line.key.len()))
        });
        seeds.extend(alike.into_iter().take(MAX_CANDIDATES).map(|(at, _)| (longest, at)));
        seeds
    }

    fn grow(&self, seed: Pair) -> Option<Alignment> {
        let (likeness, range) = self.compare(seed)?;
        let mut all = Alignment { score: likeness, pairs: vec![(seed, likeness, range)] };
        for direction in [-1, 1] {
            let mut at = seed;
            while let Some((pair, likeness, range)) = self.next(at, direction) {
                let skipped = pair.1.abs_diff(at.1).saturating_sub(pair.0.abs_diff(at.0));
                all.score += likeness - GAP_COST * skipped as i64;
                all.pairs.push((pair, likeness, range));
                at = pair;
            }
        }
        all.pairs.sort_by_key(|(pair, ..)| *pair);
        Some(all)
    }

    /// The pair after `from`, or before it.
    fn next(&self, from: Pair, direction: isize) -> Option<(Pair, i64, Range<usize>)> {
        let at = |(old, file): Pair| {
            let step =
                |from: usize, by: usize, end| from.checked_add_signed(direction * by as isize).filter(|at| *at < end);
            step(from.0, old + 1, self.old.len()).zip(step(from.1, file + 1, self.file.len()))
        };
        // A line such as `}` is everywhere, so it shows no place by itself.
        let is_equal = |skips: Pair| at(skips).is_some_and(|(old, file)| self.old[old].key == self.file[file].key);
        let is_sure = |skips: &Pair| {
            let is_telling = at(*skips).is_some_and(|(old, _)| words(self.old[old].text).next().is_some());
            is_equal(*skips) && (skips.0 == skips.1 || is_telling || is_equal((skips.0 + 1, skips.1 + 1)))
        };
        let without_skipping_the_file = (0..=MAX_GAP).flat_map(|old| [(old, old), (old, 0)]).find(is_sure);
        let others = (1..=MAX_GAP).flat_map(|file| (0..=MAX_GAP).map(move |old| (old, file))).filter(is_sure);
        let mut ways = without_skipping_the_file.into_iter().chain([(0, 0)]).chain(others).chain([(1, 1)]);
        let way =
            |skips| at(skips).and_then(|pair| self.compare(pair).map(|(likeness, range)| (pair, likeness, range)));
        // A similar line is paired on the way to an equal one, so that the right place scores more than one just as equal.
        let first = without_skipping_the_file.filter(|(old, file)| old == file).and_then(|_| way((0, 0)));
        first.or_else(|| ways.find_map(way)).or_else(|| {
            let pair = at((0, 0)).filter(|(old, file)| has_the_shape_of(self.old[*old].text, self.file[*file].text))?;
            Some((pair, EQUAL / 4, self.file[pair.1].range()))
        })
    }

    /// Their likeness in percent, and the part of the file's line that is meant. `None` unless they are alike.
    fn compare(&self, (old, file): Pair) -> Option<(i64, Range<usize>)> {
        let ends = Ends {
            at_line_start: self.ends.at_line_start || old > 0,
            at_line_end: self.ends.at_line_end || old + 1 < self.old.len(),
        };
        let (old, file) = (&self.old[old], &self.file[file]);
        let within_the_file =
            |(likeness, part): (i64, Range<usize>)| (likeness, file.start + part.start..file.start + part.end);
        if old.key == file.key {
            Some((EQUAL, file.range()))
        } else {
            fit(old.text, file.text, ends).map(within_the_file)
        }
    }
}

impl Line<'_> {
    /// Without its margins.
    fn range(&self) -> Range<usize> {
        self.start + self.text.len() - self.text.trim_start().len()..self.start + self.text.trim_end().len()
    }
}

impl Alignment {
    fn range(&self) -> Range<usize> {
        self.pairs[0].2.start..self.pairs[self.pairs.len() - 1].2.end
    }
}
