//! Text around a patch is ignored, which must not swallow changes.

use super::source::{Line, bad_patch, cut_off, is_fence};
use super::{Format, unified};
use crate::base::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    BeforePatch,
    AfterPatch,
}

impl Position {
    pub fn after<T>(parsed: &[T]) -> Position {
        if parsed.is_empty() { Position::BeforePatch } else { Position::AfterPatch }
    }
}

/// Refuses the first of `lines`, which is no part of a patch of `format`, if it was meant to change something.
pub(super) fn check(format: Format, lines: &[Line], position: Position) -> Result<()> {
    let Some(line) = lines.first() else { return Ok(()) };
    let is_other = position == Position::AfterPatch && Format::opened_by(lines).is_some_and(|other| other != format);
    if is_other || is_operation(line.trimmed()) {
        return Err(bad_patch(line, "a patch of another format starts here", "Write all changes in one format."));
    }
    if opens_indented_diff(lines) {
        return Err(bad_patch(line, "this diff is indented", "Start its lines in the first column, outside any list."));
    }
    if is_misspelt_marker(line.trimmed()) {
        let next_action = "Write the markers as `<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE`.";
        return Err(bad_patch(line, "this is not quite a block's marker", next_action));
    }
    let opens_code = is_fence(line.trimmed()) && line.trimmed().last().is_some_and(u8::is_ascii_alphanumeric);
    if opens_code && position == Position::AfterPatch && lines[1..].iter().all(Line::is_blank) {
        return Err(cut_off(line, "the text of this code block"));
    }
    let stray =
        if line.starts_with("@@ ") || line.trimmed() == b"@@" { Some(line) } else { fenced_change(lines, position) };
    stray.map_or(Ok(()), |line| Err(stray_change(format, line)))
}

pub(super) fn stray_change(format: Format, line: &Line) -> crate::base::Error {
    let next_action = match format {
        Format::Unified => "Put it in a hunk that opens with `@@`, or leave it out.",
        Format::Codex => "Put every chunk between `*** Begin Patch` and one `*** End Patch`.",
        Format::SearchReplace => "Write it as a SEARCH/REPLACE block, or leave it out.",
    };
    bad_patch(line, "this line reads as a part of a patch, but stands outside it", next_action)
}

fn opens_indented_diff(lines: &[Line]) -> bool {
    let [line, next, ..] = lines else { return false };
    let is_header = line.trimmed().starts_with(b"--- ") && next.trimmed().starts_with(b"+++ ");
    line.raw.first().is_some_and(u8::is_ascii_whitespace) && (is_header || line.trimmed().starts_with(b"@@ -"))
}

fn is_misspelt_marker(line: &[u8]) -> bool {
    let signs = line.iter().take_while(|sign| matches!(sign, b'<' | b'>')).count();
    let word = line[signs..].trim_ascii();
    signs >= 3
        && ["search", "replace", "original", "updated"].iter().any(|own| word.eq_ignore_ascii_case(own.as_bytes()))
}

fn is_operation(line: &[u8]) -> bool {
    let has = |key: &[u8]| memchr::memmem::find(line, key).is_some();
    (line.starts_with(b"{") || line.starts_with(b"[") || line.starts_with(b"\"op\""))
        && (has(b"\"op\":") || has(b"\"op\" :"))
}

/// A changed line, under no header, in a code block of a diff that opens here.
fn fenced_change<'l, 'a>(lines: &'l [Line<'a>], position: Position) -> Option<&'l Line<'a>> {
    let fence = lines.first().filter(|line| is_fence(line.raw))?.trimmed();
    let is_diff = fence.ends_with(b"diff") || fence.ends_with(b"patch");
    // A bare fence may as well close a block, and a list may follow it.
    let is_bare = position == Position::AfterPatch && fence.iter().all(|byte| matches!(byte, b'`' | b'~'));
    let is_headless = |at: &usize| {
        let line = &lines[*at];
        !is_fence(line.raw)
            && !line.starts_with("@@")
            && !unified::opens_commit(line)
            && Format::opened_by(&lines[*at..]).is_none()
    };
    (1..lines.len()).take_while(is_headless).map(|at| &lines[at]).find(|line| match line.text() {
        [b'+', next, ..] if is_bare => next.is_ascii_alphabetic() || line.starts_with("+  ") || *next == b'\t',
        [b'+' | b'-', ..] => is_diff,
        _ => false,
    })
}
