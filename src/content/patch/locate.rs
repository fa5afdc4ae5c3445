//! Where each hunk goes, by its format's rule, and the replacements that follow from that.

use std::ops::Range;

use super::hunk::{Hunk, LineKind};
use super::search::{Haystack, Leniency};

/// A hunk and the line, counted from 0, at which its old lines start.
#[derive(Clone, Copy)]
pub(super) struct Placed<'h> {
    pub hunk: &'h Hunk,
    pub start: usize,
    /// The most that its lines or anchors needed.
    pub leniency: Leniency,
}

pub(super) struct Miss<'h> {
    pub hunk: &'h Hunk,
    pub cause: Cause<'h>,
}

pub(super) enum Cause<'h> {
    NoMatch,
    /// It matches only before the line from which it was sought, or not at the end.
    OutOfPlace(usize),
    NoAnchor(&'h [u8]),
    Ambiguous(Vec<usize>),
    /// It has no old lines, and its line number is missing or past the end.
    NoPlace,
    Overlap,
    /// It is tied to the start or the end of the file, and matches only elsewhere.
    NotAtEdge {
        is_start: bool,
    },
    FinalNewline {
        file_lacks_it: bool,
    },
    /// The lines that it adds are there.
    Applied,
}

/// At its stated line if it matches there, else at its only match.
pub(super) fn by_line<'h>(hunk: &'h Hunk, file: &Haystack, leniency: Leniency) -> Result<Placed<'h>, Miss<'h>> {
    let old = hunk.old_lines();
    let stated = hunk.stated_start.or((file.line_count() == 0).then_some(0));
    let start = match stated.filter(|start| file.matches_at(*start, &old, leniency)) {
        Some(start) => Ok(start),
        None if old.is_empty() => Err(Cause::NoPlace),
        None => only(file.find(&old, 0, leniency)),
    };
    start.map(|start| Placed { hunk, start, leniency }).map_err(|cause| Miss { hunk, cause })
}

pub(super) fn at_end<'h>(hunk: &'h Hunk, file: &Haystack) -> Placed<'h> {
    Placed { hunk, start: file.line_count(), leniency: Leniency::Nothing }
}

/// Each at its only match after its anchors and the chunk before.
pub(super) fn in_order<'h>(hunks: &'h [Hunk], file: &Haystack) -> Result<Vec<Placed<'h>>, Miss<'h>> {
    let mut cursor = 0;
    hunks.iter().map(|hunk| next_in_order(hunk, file, &mut cursor).map_err(|cause| Miss { hunk, cause })).collect()
}

fn next_in_order<'h>(hunk: &'h Hunk, file: &Haystack, cursor: &mut usize) -> Result<Placed<'h>, Cause<'h>> {
    let mut old = hunk.old_lines();
    if old.len() == hunk.spacing {
        old.clear();
    }
    if old.is_empty() && (hunk.anchors.is_empty() || hunk.at_end) {
        return Ok(at_end(hunk, file));
    }
    let mut needed = Leniency::LineEnding;
    let mut anchored = Vec::new();
    // The first of several anchors is a safe choice, because the chunk has to be unique in all that follows it.
    for anchor in &hunk.anchors {
        let (found, leniency) = strictest(|leniency| file.find(&[anchor], *cursor, leniency));
        *cursor = found.first().ok_or(Cause::NoAnchor(anchor))? + 1;
        (anchored, needed) = (found, needed.max(leniency));
    }
    if old.is_empty() {
        return Ok(Placed { hunk, start: only(anchored)? + 1, leniency: needed });
    }
    let seek = |old: &[&[u8]], from: usize| {
        strictest(|leniency| match file.line_count().checked_sub(old.len()) {
            Some(last) if hunk.at_end => {
                Vec::from_iter((last >= from && file.matches_at(last, old, leniency)).then_some(last))
            }
            _ => file.find(old, from, leniency),
        })
    };
    let (mut found, mut leniency) = seek(&old, *cursor);
    // A blank line at a chunk's end often only sets it off from the next, or stands for the final newline.
    let blanks =
        hunk.rows.iter().rev().take_while(|row| row.kind == LineKind::Kept && row.text.trim_ascii().is_empty());
    let length = old.len() - blanks.count();
    if found.is_empty() && length < old.len() {
        old.truncate(length);
        if old.is_empty() {
            let start = if anchored.is_empty() { file.line_count() } else { only(anchored)? + 1 };
            return Ok(Placed { hunk, start, leniency: needed });
        }
        (found, leniency) = seek(&old, *cursor);
    }
    // Models repeat the anchor as the chunk's first line.
    if found.is_empty() && !anchored.is_empty() {
        (found, leniency) = seek(&old, *cursor - 1);
    }
    if found.is_empty()
        && let Some(elsewhere) = file.find(&old, 0, Leniency::LineEnding).first()
    {
        return Err(Cause::OutOfPlace(*elsewhere));
    }
    let start = only(found)?;
    *cursor = start + old.len();
    Ok(Placed { hunk, start, leniency: needed.max(leniency) })
}

/// The matches of the first leniency that has any.
fn strictest(find: impl Fn(Leniency) -> Vec<usize>) -> (Vec<usize>, Leniency) {
    use Leniency::*;
    let mut tries = [LineEnding, TrailingSpace, Indentation, Punctuation].into_iter().map(|tried| (find(tried), tried));
    tries.find(|(found, _)| !found.is_empty()).unwrap_or((Vec::new(), LineEnding))
}

fn only<'h>(found: Vec<usize>) -> Result<usize, Cause<'h>> {
    match found[..] {
        [] => Err(Cause::NoMatch),
        [start] => Ok(start),
        _ => Err(Cause::Ambiguous(found)),
    }
}

/// Bytes to replace, in order, and what with. New lines end in the LF or CRLF that the patch gave them.
pub(super) type Replacements = Vec<(Range<usize>, Vec<u8>)>;

/// Lines of context are in no replacement, so they keep the file's bytes.
pub(super) fn replacements<'h>(placed: &[Placed<'h>], file: &Haystack) -> Result<Replacements, Miss<'h>> {
    let mut rows = Vec::new();
    for Placed { hunk, start, .. } in placed {
        let mut at = *start;
        for run in hunk.rows.chunk_by(|left, right| (left.kind == LineKind::Kept) == (right.kind == LineKind::Kept)) {
            let end = at + run.iter().filter(|row| row.kind != LineKind::Added).count();
            if run[0].kind != LineKind::Kept {
                rows.push((at..end, run, *hunk));
            }
            at = end;
        }
    }
    rows.sort_by_key(|(lines, ..)| (lines.start, lines.end));
    let mut replacements = Replacements::new();
    let mut final_newline = None;
    for (lines, run, hunk) in rows {
        let range = file.offset(lines.start)..file.offset(lines.end);
        let text = run.iter().filter(|row| row.kind == LineKind::Added).flat_map(|row| row.text.iter().chain(b"\n"));
        match replacements.last_mut() {
            Some((last, _)) if range.start < last.end => return Err(Miss { hunk, cause: Cause::Overlap }),
            Some((last, joined)) if range.start == last.end => {
                last.end = range.end;
                joined.extend(text);
            }
            _ => replacements.push((range, text.copied().collect())),
        }
        final_newline = hunk.final_newline;
    }
    if let Some((range, text)) = replacements.last_mut().filter(|(range, _)| range.end == file.text().len()) {
        settle_final_newline(file.text(), range, text, final_newline);
    }
    Ok(replacements)
}

/// The file ends as it did, unless the hunk that reaches its end says otherwise.
fn settle_final_newline(file: &[u8], range: &mut Range<usize>, text: &mut Vec<u8>, stated: Option<bool>) {
    let had_newline = file.last().is_none_or(|last| *last == b'\n');
    if range.start == range.end && !had_newline {
        text.insert(0, b'\n');
    }
    if stated.unwrap_or(had_newline) {
        return;
    }
    if text.pop().is_none() {
        let before = &file[..range.start];
        range.start -= if before.ends_with(b"\r\n") { 2 } else { usize::from(before.ends_with(b"\n")) };
    } else if stated.is_none() {
        text.pop_if(|last| *last == b'\r');
    }
}
