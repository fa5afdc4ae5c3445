//! A formatter's result for a part of a file's changes, when it may have been given all of them.

use std::collections::HashMap;

use super::lines::byte_lines;
use super::{Merged, merge, words};

/// `part` is `whole` without the other work, and `formatted` was made of either. `None` if the two cannot be told apart in it.
pub(crate) fn without_other_work(whole: &[u8], part: &[u8], formatted: &[u8]) -> Option<Vec<u8>> {
    let (in_whole, in_part) = (counts(words(whole)), counts(words(part)));
    let count = |all: &HashMap<&[u8], usize>, word| all.get(word).copied().unwrap_or(0);
    let telling =
        in_whole.keys().chain(in_part.keys()).copied().filter(|word| count(&in_whole, *word) != count(&in_part, *word));
    let telling = Vec::from_iter(telling);
    let lacks_it = |text: &Vec<u8>| {
        let own = counts(words(text));
        telling.iter().all(|word| own.get(word) == in_part.get(word))
    };
    let as_it_is = Some(formatted.to_vec()).filter(|text| !telling.is_empty() && lacks_it(text));
    let merged =
        || if let Merged::Clean(text) = merge(whole, part, formatted, None, ["", ""]) { Some(text) } else { None };
    let without_its_lines = || {
        let shapes = |text| counts(byte_lines(text).map(|line| Vec::from_iter(words(line))));
        let (all, own) = (shapes(whole), shapes(part));
        let is_others = |line: &[u8]| {
            let shape = Vec::from_iter(words(line));
            !shape.is_empty() && all.contains_key(&shape) && !own.contains_key(&shape)
        };
        let rest = Vec::from_iter(byte_lines(formatted).filter(|line| !is_others(line))).concat();
        let signs = |text: &[u8]| counts(text.iter().copied().filter(|byte| b"()[]{}".contains(byte)));
        (!telling.is_empty() && counts(words(&rest)) == in_part && signs(&rest) == signs(part)).then_some(rest)
    };
    as_it_is.or_else(|| merged().filter(lacks_it)).or_else(without_its_lines)
}

fn counts<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}
