//! How alike two lines are, by their words and signs.

use std::collections::HashMap;
use std::ops::Range;

const MAX_ANCHORS: usize = 64;
/// Of a longer old line, no part of a line is sought.
const MAX_PART_TOKENS: usize = 200;
const ENOUGH_PERCENT: i64 = 50;
const ENOUGH_FOR_A_PART: i64 = 75;

/// Which ends of the old line are known to be ends of a line of the file.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub at_line_start: bool,
    pub at_line_end: bool,
}

pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Its words and signs, each with its offset.
fn tokens(line: &str) -> Vec<(usize, &str)> {
    let mut tokens: Vec<(usize, &str)> = Vec::new();
    for (at, character) in line.char_indices().filter(|(_, character)| !character.is_whitespace()) {
        let (end, goes_on) = (at + character.len_utf8(), line[..at].ends_with(char::is_alphanumeric));
        match tokens.last_mut().filter(|_| goes_on && character.is_alphanumeric()) {
            Some((start, word)) => *word = &line[*start..end],
            None => tokens.push((at, &line[at..end])),
        }
    }
    tokens
}

/// The part of `line` that is most like `old`, with their likeness in percent, if they are alike. Each end of that part is
/// an end of the line, or is what `old` has there.
pub(super) fn fit(old: &str, line: &str, ends: Ends) -> Option<(i64, Range<usize>)> {
    let (wanted, found) = (tokens(old), tokens(line));
    let (&(_, first), &(_, last), reach) = (wanted.first()?, wanted.last()?, 2 * wanted.len() + 2);
    let is_short = wanted.len() <= MAX_PART_TOKENS;
    // Only in text that is hardly more than one word can the old text well start inside a word.
    let is_end = |word: &str, own: &str, has: fn(&str, &str) -> bool| word == own || word.len() > 100 && has(word, own);
    let starts = (0..found.len()).filter(|at| is_end(found[*at].1, first, |word, own| word.ends_with(own)));
    let starts = [0].into_iter().chain(starts.filter(|_| is_short && !ends.at_line_start).take(MAX_ANCHORS));
    let mut best: Option<(i64, Range<usize>)> = None;
    for start in starts.filter(|start| *start < found.len()) {
        let stops = (start..found.len().min(start + reach)).filter(|at| found[*at].1 == last);
        let stops = stops.filter(|_| is_short && !ends.at_line_end).take(MAX_ANCHORS);
        for stop in [found.len() - 1].into_iter().chain(stops).filter(|stop| stop - start < reach) {
            let mut part = found[start..=stop].to_vec();
            if part[0].1.len() > 100 && part[0].1.ends_with(first) {
                part[0] = (part[0].0 + part[0].1.len() - first.len(), first);
            }
            let is_whole = (start, stop) == (0, found.len() - 1);
            let range = part[0].0..found[stop].0 + found[stop].1.len();
            // Most old text is whole lines, so a part has to be clearly better.
            let likeness = likeness(&wanted, &part).filter(|percent| is_whole || *percent >= ENOUGH_FOR_A_PART);
            let likeness = likeness.map(|percent| percent.min(99) - if is_whole { 0 } else { 10 });
            if range.len() <= 3 * old.len() + 100 && likeness > best.as_ref().map(|(likeness, _)| *likeness) {
                best = likeness.map(|likeness| (likeness, range));
            }
        }
    }
    best
}

/// Whether `old` is `line` with more at its end, or with another word. That says enough only beside lines that match.
pub(super) fn has_the_shape_of(old: &str, line: &str) -> bool {
    let indentation = |text: &str| text.len() - text.trim_start().len();
    let (wanted, found) = (tokens(old), tokens(line));
    let differing = Vec::from_iter(
        wanted.iter().zip(&found).map(|(one, other)| [one.1, other.1]).filter(|[one, other]| one != other),
    );
    let is_word = |token: &&str| token.starts_with(char::is_alphanumeric);
    indentation(old) == indentation(line)
        && match differing[..] {
            [] => wanted.len() > found.len(),
            [words] => wanted.len() == found.len() && words.iter().all(is_word),
            _ => false,
        }
}

/// `None` unless they share half of their tokens, and also a third of their words.
fn likeness(one: &[(usize, &str)], other: &[(usize, &str)]) -> Option<i64> {
    let share = |is_counted: fn(&str) -> bool| {
        let (mut unmatched, mut total) = (HashMap::<&str, i64>::new(), 0);
        for (side, sign) in [(one, 1), (other, -1)] {
            for (_, token) in side.iter().filter(|(_, token)| is_counted(token)) {
                *unmatched.entry(token).or_default() += sign;
                total += 1;
            }
        }
        (100 * (total - unmatched.values().map(|count| count.abs()).sum::<i64>())).checked_div(total).unwrap_or(100)
    };
    let percent = share(|_| true);
    (percent >= ENOUGH_PERCENT && share(|token| token.starts_with(char::is_alphanumeric)) >= 33).then_some(percent)
}
