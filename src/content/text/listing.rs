//! Lines as a read shows them.

use std::fmt::Write;

use super::lines::{skip_lines, without_ending};
use super::{Document, LineSet};

pub(crate) const MAX_READ_LINES: usize = 2_000;
pub(crate) const MAX_READ_BYTES: usize = 100_000;
const MAX_LINE_CHARS: usize = 2_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Listing {
    /// As `cat -n` prints it.
    pub text: String,
    /// The lines shown whole.
    pub seen: LineSet,
    pub cut_lines: usize,
    /// Where to go on, if a limit ended the listing early.
    pub next_line: Option<usize>,
}

impl Document<'_> {
    /// Lines `first` to `last`, from 1 and inclusive.
    pub fn listing(&self, first: usize, last: Option<usize>, max_lines: usize, max_bytes: usize) -> Listing {
        let first = first.max(1);
        let rest = &self.text()[skip_lines(self.text().as_bytes(), 0, first - 1)..];
        let mut listing = Listing::default();
        for (number, line) in (first..=last.unwrap_or(usize::MAX)).zip(rest.split_inclusive('\n').map(without_ending)) {
            let cut = line.char_indices().nth(MAX_LINE_CHARS);
            let before = listing.text.len();
            let _ = match cut {
                None => writeln!(listing.text, "{number:>6}\t{line}"),
                Some((at, _)) => {
                    let more = line[at..].chars().count();
                    writeln!(listing.text, "{number:>6}\t{}[... line cut, {more} more characters]", &line[..at])
                }
            };
            if number - first >= max_lines || listing.text.len() > max_bytes {
                listing.text.truncate(before);
                listing.next_line = Some(number);
                break;
            }
            match cut {
                None => listing.seen.push(number, number),
                Some(_) => listing.cut_lines += 1,
            }
        }
        listing
    }
}

/// `line` without the number that a read, ours or a host's, put before it.
pub(super) fn without_number(line: &str) -> Option<&str> {
    let number = line.trim_start_matches(' ');
    let rest = number.trim_start_matches(|character: char| character.is_ascii_digit());
    if rest.len() == number.len() {
        return None;
    }
    rest.strip_prefix(['\t', '→']).or_else(|| without_ending(rest).is_empty().then_some(rest))
}
