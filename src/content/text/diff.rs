//! Unified diffs for results: of any bytes, and short enough to pass on.

use std::borrow::Cow;

use memchr::memchr;

use super::Encoding;
use super::hunks::{Hunk, common_prefix, hunks};
use super::lines::{back_lines, byte_lines, line_count, skip_lines};
use crate::base::words::EXCERPT_BYTES;

const CONTEXT_LINES: usize = 3;
/// A longer line is shown only around the place where it differs.
const LINE_BYTES: usize = 2_000;
const LEAD_BYTES: usize = 200;
const CUT_LINE_BYTES: usize = 600;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Side<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Diff {
    /// At most [`EXCERPT_BYTES`]; empty if nothing differs.
    pub text: String,
    pub added: usize,
    pub removed: usize,
}

/// No side stands for a missing file.
pub(crate) fn diff(old: Option<Side<'_>>, new: Option<Side<'_>>, declared: Option<Encoding>) -> Diff {
    if old.map(|side| (side.name, side.bytes)) == new.map(|side| (side.name, side.bytes)) {
        return Diff::default();
    }
    let (old_label, new_label) = (label("a", old.map(|side| side.name)), label("b", new.map(|side| side.name)));
    let (old_bytes, new_bytes) = (old.map_or(&[][..], |side| side.bytes), new.map_or(&[][..], |side| side.bytes));
    let mut page = Page::default();
    page.push(&format!("--- {old_label}\n+++ {new_label}\n"));
    if old_bytes == new_bytes {
        return Diff { text: page.finish(), ..Diff::default() };
    }
    let (Some(before), Some(after)) = (readable(old_bytes, declared), readable(new_bytes, declared)) else {
        return Diff { text: format!("Binary files {old_label} and {new_label} differ\n"), ..Diff::default() };
    };
    let (old_form, new_form) = (form(old_bytes, declared), form(new_bytes, declared));
    if old_form != new_form && !old_bytes.is_empty() && !new_bytes.is_empty() {
        page.push(&format!("\\ Encoding changed from {old_form} to {new_form}\n"));
    }
    let hunks = hunks(&before, &after);
    for group in hunks.chunk_by(|above, below| below.before.start - above.before.end <= 2 * CONTEXT_LINES) {
        page.group(&before, &after, group);
    }
    Diff {
        text: page.finish(),
        added: hunks.iter().map(|hunk| hunk.after.len()).sum(),
        removed: hunks.iter().map(|hunk| hunk.before.len()).sum(),
    }
}

/// A file's name in a diff's header.
pub(crate) fn label(prefix: &str, name: Option<&str>) -> String {
    let Some(name) = name else { return "/dev/null".into() };
    let label = format!("{prefix}/{name}");
    if label.contains(|character: char| character.is_control() || matches!(character, '"' | '\\')) {
        gix::quote::ansi_c::quote(label.as_str().into()).to_string()
    } else {
        label
    }
}

fn form(bytes: &[u8], declared: Option<Encoding>) -> String {
    let (encoding, bom_bytes) = Encoding::of(bytes, declared);
    format!("{}{}", encoding.name(), if bom_bytes > 0 { " with a BOM" } else { "" })
}

/// The text as UTF-8 where its encoding is known, else as it is. Nothing for a binary file.
fn readable(bytes: &[u8], declared: Option<Encoding>) -> Option<Cow<'_, [u8]>> {
    let (encoding, bom_bytes) = Encoding::of(bytes, declared);
    let body = &bytes[bom_bytes..];
    let decoded = if encoding.scheme == Encoding::UTF_8.scheme { None } else { encoding.decode(body).ok() };
    let text = decoded.map_or(Cow::Borrowed(body), |text| text.into_owned().into_bytes().into());
    memchr(0, &text).is_none().then_some(text)
}

/// Keeps the first and the last lines written to it, so that a huge diff takes no memory.
#[derive(Default)]
struct Page {
    head: String,
    tail: String,
    dropped_lines: usize,
}

impl Page {
    const HALF_BYTES: usize = (EXCERPT_BYTES - 64) / 2;

    fn group(&mut self, before: &[u8], after: &[u8], group: &[Hunk]) {
        let (Some(first), Some(last)) = (group.first(), group.last()) else { return };
        let mut done = back_lines(before, first.before_bytes.start, CONTEXT_LINES);
        let below = &before[last.before_bytes.end..skip_lines(before, last.before_bytes.end, CONTEXT_LINES)];
        let (above_lines, below_lines) = (first.before.start.min(CONTEXT_LINES), line_count(below));
        let span = |start: usize, end: usize| match end + below_lines - (start - above_lines) {
            0 => format!("{start},0"),
            1 => format!("{}", start - above_lines + 1),
            lines => format!("{},{lines}", start - above_lines + 1),
        };
        let (old_span, new_span) = (span(first.before.start, last.before.end), span(first.after.start, last.after.end));
        self.push(&format!("@@ -{old_span} +{new_span} @@\n"));
        for hunk in group {
            let (removed, added) = (&before[hunk.before_bytes.clone()], &after[hunk.after_bytes.clone()]);
            self.lines(' ', &before[done..hunk.before_bytes.start], &[]);
            self.lines('-', removed, added);
            self.lines('+', added, removed);
            done = hunk.before_bytes.end;
        }
        self.lines(' ', below, &[]);
    }

    /// `counterparts` are the lines on the other side, which tell where a long line differs.
    fn lines(&mut self, sign: char, lines: &[u8], counterparts: &[u8]) {
        let mut counterparts = byte_lines(counterparts);
        let mut shown = String::new();
        for line in byte_lines(lines) {
            let counterpart = counterparts.next().unwrap_or_default();
            let text = line.strip_suffix(b"\n").unwrap_or(line);
            shown.clear();
            shown.push(sign);
            if text.len() <= LINE_BYTES {
                shown.push_str(&String::from_utf8_lossy(text));
            } else {
                shown.push_str(&around(text, common_prefix(text, counterpart)));
            }
            shown.push_str(if text.len() < line.len() { "\n" } else { "\n\\ No newline at end of file\n" });
            self.push(&shown);
        }
    }

    fn push(&mut self, lines: &str) {
        if self.tail.is_empty() && self.head.len() + lines.len() <= Page::HALF_BYTES {
            return self.head.push_str(lines);
        }
        self.tail.push_str(lines);
        if self.tail.len() > 8 * EXCERPT_BYTES {
            self.shorten_tail();
        }
    }

    fn shorten_tail(&mut self) {
        let excess = (self.head.len() + self.tail.len()).saturating_sub(2 * Page::HALF_BYTES);
        if excess > 0 {
            let cut = skip_lines(self.tail.as_bytes(), excess - 1, 1);
            self.dropped_lines += line_count(&self.tail.as_bytes()[..cut]);
            self.tail.drain(..cut);
        }
    }

    fn finish(mut self) -> String {
        self.shorten_tail();
        match self.dropped_lines {
            0 => self.head + &self.tail,
            lines => format!("{}[... {lines} lines left out ...]\n{}", self.head, self.tail),
        }
    }
}

/// Whether a diff's text has all its lines, and is shown whole.
pub(crate) fn is_whole_diff(diff: &str) -> bool {
    diff.len() <= EXCERPT_BYTES && !diff.contains("\n[... ")
}

fn around(line: &[u8], focus: usize) -> String {
    let boundary =
        |at: usize| (at..line.len()).take(4).find(|at| line[*at] & 0xc0 != 0x80).unwrap_or(at.min(line.len()));
    let start = boundary(focus.saturating_sub(LEAD_BYTES));
    let end = boundary(start + CUT_LINE_BYTES);
    let gap = |bytes: usize| if bytes == 0 { String::new() } else { format!("[... {bytes} bytes ...]") };
    format!("{}{}{}", gap(start), String::from_utf8_lossy(&line[start..end]), gap(line.len() - end))
}
