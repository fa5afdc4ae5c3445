//! Telling what a formatter does to a text from what a writer does.

use std::collections::HashSet;

use super::hunks::{common_prefix, common_suffix};

/// Whether two texts differ only in what formatters add, drop and exchange: space, line breaks, commas, semicolons,
/// brackets and the kind of quotes.
pub(crate) fn is_only_layout<'a>(
    one: impl IntoIterator<Item = &'a u8>,
    other: impl IntoIterator<Item = &'a u8>,
) -> bool {
    let counts = |byte: &&u8| !byte.is_ascii_whitespace() && !b",;(){}'\"\\".contains(byte);
    one.into_iter().filter(counts).eq(other.into_iter().filter(counts))
}

pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_in_a_word(byte)).filter(|word| !word.is_empty())
}

fn is_in_a_word(byte: &u8) -> bool {
    !byte.is_ascii() || byte.is_ascii_alphanumeric()
}

/// Each text without the whole words with which all of them start and end.
pub(crate) fn without_common_words(texts: Vec<&[u8]>) -> Vec<&[u8]> {
    let Some(&first) = texts.first() else { return texts };
    let head = texts.iter().map(|text| common_prefix(first, text)).min().unwrap_or(0);
    let head = head - first[..head].iter().rev().take_while(|byte| is_in_a_word(byte)).count();
    let tail = texts.iter().map(|text| common_suffix(&first[head..], &text[head..])).min().unwrap_or(0);
    let tail = tail - first[first.len() - tail..].iter().take_while(|byte| is_in_a_word(byte)).count();
    texts.into_iter().map(|text| &text[head..text.len() - tail]).collect()
}

/// Whether `after` only sorts, repeats or drops the words of `before`, or writes its numbers or capitals in another way.
pub(crate) fn has_no_new_words(before: &[u8], after: &[u8]) -> bool {
    let (before, after) = (before.to_ascii_lowercase(), after.to_ascii_lowercase());
    let known = HashSet::<_, foldhash::fast::FixedState>::from_iter(words(&before));
    let is_a_zero_more_or_less = |word: &[u8]| {
        word.iter().all(u8::is_ascii_digit) && (word == b"0" || known.contains(&[word, b"0"].concat()[..]))
    };
    words(&after).all(|word| known.contains(word) || is_a_zero_more_or_less(word))
}

/// Whether `other` has at least half of the words of `one`. A formatter may change every line of a file, but leaves those.
pub(crate) fn share_most_words(one: &[u8], other: &[u8]) -> bool {
    let [one, other] = [one, other].map(|text| HashSet::<_>::from_iter(words(text)));
    one.intersection(&other).count() * 2 >= one.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_words_are_cut_from_the_ends() {
        let rest = |texts: [&'static str; 2]| super::without_common_words(texts.map(str::as_bytes).into());
        assert_eq!(
            rest(["let count = one;\nend", "let counter = gone;\nend"]),
            [&b"count = one"[..], b"counter = gone"]
        );
        assert_eq!(rest(["a a", "a a a"]), [&b"a"[..], b"a a"]);
        assert_eq!(rest(["a b", ""]), [&b"a b"[..], b""]);
    }
}
