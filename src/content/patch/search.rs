//! Finding runs of whole lines in a file, in time that does not grow with the product of their lengths.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hasher};

/// More matches than this tell a caller nothing more.
const MAX_MATCHES: usize = 100;
const MODULUS: u128 = (1 << 61) - 1;
const BASE: u64 = 0x0123_4567_89ab_cdef;

/// What two lines may differ in and still match. Each allows what the ones before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leniency {
    Nothing,
    LineEnding,
    TrailingSpace,
    Indentation,
    Punctuation,
}

pub(super) struct Haystack<'a> {
    text: &'a [u8],
    /// Where each line starts, and last the length of the text.
    starts: Vec<usize>,
    /// By leniency. A hunk that is at its stated line needs none.
    indexes: [OnceCell<Index>; 5],
}

struct Index {
    /// Each line's hash and number, sorted.
    lines: Vec<(u64, usize)>,
    /// The rolling hash of the first n lines.
    prefixes: Vec<u64>,
}

impl Leniency {
    fn key(self, line: &[u8]) -> Cow<'_, [u8]> {
        let text = || str::from_utf8(line).ok();
        match self {
            Leniency::Nothing => line.into(),
            Leniency::LineEnding => line.strip_suffix(b"\r").unwrap_or(line).into(),
            Leniency::TrailingSpace => text().map_or(line, |text| text.trim_end().as_bytes()).into(),
            Leniency::Indentation => text().map_or(line, |text| text.trim().as_bytes()).into(),
            Leniency::Punctuation => {
                String::from_utf8_lossy(line).trim().chars().map(plain).collect::<String>().into_bytes().into()
            }
        }
    }

    fn hash(self, line: &[u8]) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.key(line));
        hasher.finish() >> 4
    }
}

fn plain(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        other => other,
    }
}

fn multiply_add(left: u64, right: u64, addend: u64) -> u64 {
    ((u128::from(left) * u128::from(right) + u128::from(addend)) % MODULUS) as u64
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a [u8]) -> Haystack<'a> {
        let mut starts: Vec<usize> = [0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|at| at + 1)).collect();
        if starts.last() != Some(&text.len()) {
            starts.push(text.len());
        }
        Haystack { text, starts, indexes: Default::default() }
    }

    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    pub fn line_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The byte at which a line starts, counted from 0; the line after the last starts at the end.
    pub fn offset(&self, line: usize) -> usize {
        self.starts[line]
    }

    fn line(&self, at: usize) -> &'a [u8] {
        let line = &self.text[self.starts[at]..self.starts[at + 1]];
        line.strip_suffix(b"\n").unwrap_or(line)
    }

    pub fn matches_at(&self, start: usize, needle: &[&[u8]], leniency: Leniency) -> bool {
        start.checked_add(needle.len()).is_some_and(|end| end <= self.line_count())
            && needle.iter().zip(start..).all(|(line, at)| leniency.key(line) == leniency.key(self.line(at)))
    }

    /// The lines, from `from` on, at which `needle` starts; overlapping ones too.
    pub fn find(&self, needle: &[&[u8]], from: usize, leniency: Leniency) -> Vec<usize> {
        let index = self.indexes[leniency as usize].get_or_init(|| self.index(leniency));
        let hashes: Vec<u64> = needle.iter().map(|line| leniency.hash(line)).collect();
        let whole = hashes.iter().fold(0, |sum, hash| multiply_add(sum, BASE, *hash));
        let shift = hashes.iter().fold(1, |power, _| multiply_add(power, BASE, 0));
        let places = hashes.iter().enumerate().map(|(row, hash)| {
            let rest = &index.lines[index.lines.partition_point(|line| *line < (*hash, from + row))..];
            (row, &rest[..rest.partition_point(|line| line.0 == *hash)])
        });
        let Some((row, rarest)) = places.min_by_key(|(_, places)| places.len()) else { return Vec::new() };
        let hashes_agree = |start: usize| {
            index.prefixes.get(start + needle.len()) == Some(&multiply_add(index.prefixes[start], shift, whole))
        };
        let starts = rarest.iter().map(|(_, at)| at - row);
        starts
            .filter(|start| hashes_agree(*start) && self.matches_at(*start, needle, leniency))
            .take(MAX_MATCHES)
            .collect()
    }

    fn index(&self, leniency: Leniency) -> Index {
        let mut lines: Vec<_> = (0..self.line_count()).map(|at| (leniency.hash(self.line(at)), at)).collect();
        let mut prefixes = vec![0];
        for (hash, at) in &lines {
            prefixes.push(multiply_add(prefixes[*at], BASE, *hash));
        }
        lines.sort_unstable();
        Index { lines, prefixes }
    }
}
