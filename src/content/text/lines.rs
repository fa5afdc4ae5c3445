//! Lines and their endings. A line ends at LF; a lone CR is an ordinary character.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memmem, memrchr};

/// The line endings that a text has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LineEndings {
    None,
    Lf,
    Crlf,
    Mixed,
}

impl LineEndings {
    pub fn of(text: &str) -> LineEndings {
        let bytes = text.as_bytes();
        if memchr(b'\n', bytes).is_none() {
            return LineEndings::None;
        }
        match memmem::find_iter(bytes, b"\r\n").count() {
            0 => LineEndings::Lf,
            pairs if pairs == newlines(bytes) => LineEndings::Crlf,
            _ => LineEndings::Mixed,
        }
    }

    /// `text` with these endings; as it is, where they are not of one style.
    pub fn apply(self, text: &str) -> Cow<'_, str> {
        match self {
            LineEndings::Lf => with_lf(text),
            LineEndings::Crlf if text.contains('\n') => with_lf(text).replace('\n', "\r\n").into(),
            _ => text.into(),
        }
    }
}

pub(super) fn with_lf(text: &str) -> Cow<'_, str> {
    if memmem::find(text.as_bytes(), b"\r\n").is_some() { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// `line` without its LF or CRLF.
pub(super) fn without_ending(line: &str) -> &str {
    line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}

pub(super) fn newlines(bytes: &[u8]) -> usize {
    memchr_iter(b'\n', bytes).count()
}

/// A last line counts with or without its newline.
pub(crate) fn line_count(bytes: &[u8]) -> usize {
    newlines(bytes) + usize::from(bytes.last().is_some_and(|byte| *byte != b'\n'))
}

/// The 1-based number of the line that holds `offset`.
pub(crate) fn line_at(bytes: &[u8], offset: usize) -> usize {
    newlines(&bytes[..offset.min(bytes.len())]) + 1
}

/// Where the line that holds `offset` starts.
pub(super) fn line_start(bytes: &[u8], offset: usize) -> usize {
    memrchr(b'\n', &bytes[..offset]).map_or(0, |newline| newline + 1)
}

/// The offset just past the next `lines` newlines from `offset` on, or the end.
pub(super) fn skip_lines(bytes: &[u8], offset: usize, lines: usize) -> usize {
    let Some(nth) = lines.checked_sub(1) else { return offset };
    memchr_iter(b'\n', &bytes[offset..]).nth(nth).map_or(bytes.len(), |newline| offset + newline + 1)
}

/// The start of the line `lines` above the one that holds `offset`, or 0.
pub(super) fn back_lines(bytes: &[u8], offset: usize, lines: usize) -> usize {
    memchr_iter(b'\n', &bytes[..offset]).nth_back(lines).map_or(0, |newline| newline + 1)
}

/// Each line with its ending.
pub(crate) fn byte_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    gix::diff::blob::sources::byte_lines(bytes)
}
