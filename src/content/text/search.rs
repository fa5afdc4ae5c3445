//! Exact search, in which LF and CRLF match each other. Linear, however the text repeats itself.

use std::ops::Range;

use memchr::memmem;

use super::Document;
use super::lines::LineEndings;

impl Document<'_> {
    /// Every match of `old` in order, overlapping ones included. None splits a CRLF pair; empty text has none.
    pub fn matches<'s>(&'s self, old: &str) -> impl Iterator<Item = Range<usize>> + use<'s> {
        let text = self.text();
        let mixed = old.contains('\n') && self.line_endings() == LineEndings::Mixed;
        let (haystack, needle) =
            if mixed { (self.text_with_lf(), LineEndings::Lf.apply(old)) } else { (text, self.styled(old)) };
        let length = needle.len();
        let (mut starts, mut ends) = (CrlfOffsets::new(text), CrlfOffsets::new(text));
        Occurrences::new(haystack.as_bytes(), needle.as_bytes())
            .map(move |at| if mixed { starts.of(at)..ends.of(at + length) } else { at..at + length })
            .filter(move |found| !(text[..found.end].ends_with('\r') && text[found.end..].starts_with('\n')))
    }
}

/// The offsets of a needle, overlapping ones included.
struct Occurrences<'a> {
    haystack: &'a [u8],
    finder: memmem::Finder<'static>,
    last: Option<usize>,
    /// How far apart the last two were.
    gap: usize,
}

impl<'a> Occurrences<'a> {
    fn new(haystack: &'a [u8], needle: &[u8]) -> Self {
        let haystack = if needle.is_empty() { &[] } else { haystack };
        Occurrences { haystack, finder: memmem::Finder::new(needle).into_owned(), last: None, gap: usize::MAX }
    }
}

impl Iterator for Occurrences<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let needle = self.finder.needle();
        // Neighbours that overlap by half or more are the needle's shortest period apart. While the run goes on, only
        // that many new bytes need comparing, where a fresh search would compare the whole needle again.
        if let Some(last) = self.last
            && self.gap <= needle.len() / 2
            && self.haystack[last + needle.len()..].starts_with(&needle[needle.len() - self.gap..])
        {
            self.last = Some(last + self.gap);
            return self.last;
        }
        let from = self.last.map_or(0, |last| last + 1);
        let found = from + self.finder.find(self.haystack.get(from..).filter(|rest| !rest.is_empty())?)?;
        self.gap = self.last.map_or(usize::MAX, |last| found - last);
        self.last = Some(found);
        self.last
    }
}

/// Turns rising offsets in a text whose CRLFs became LFs into offsets in the original.
struct CrlfOffsets<'a> {
    pairs: std::iter::Peekable<memmem::FindIter<'a, 'static>>,
    passed: usize,
}

impl<'a> CrlfOffsets<'a> {
    fn new(original: &'a str) -> Self {
        CrlfOffsets { pairs: memmem::find_iter(original.as_bytes(), b"\r\n").peekable(), passed: 0 }
    }

    fn of(&mut self, offset: usize) -> usize {
        while self.pairs.next_if(|pair| *pair < offset + self.passed).is_some() {
            self.passed += 1;
        }
        offset + self.passed
    }
}
