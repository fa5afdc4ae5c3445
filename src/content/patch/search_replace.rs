//! The parser of `SEARCH`/`REPLACE` blocks, as aider has models write them.

use super::hunk::{Hunk, LineKind, NeedsEmpty, Row};
use super::prose::{self, Position};
use super::source::{Line, bad_patch, bad_patch_at, cut_off, is_fence, is_tag_fence};
use super::{Action, Body, FilePatch, Format, Patch, block_name};
use crate::base::{Error, Result};

pub(super) fn opens(line: &Line) -> bool {
    opener_width(line).is_some()
}

fn opener_width(line: &Line) -> Option<usize> {
    marker_width(line, b'<', b" SEARCH").or_else(|| marker_width(line, b'<', b" SEARCH>"))
}

fn closes(line: &Line) -> bool {
    marker_width(line, b'>', b" REPLACE").is_some()
}

fn marker_width(line: &Line, sign: u8, word: &[u8]) -> Option<usize> {
    let signs = line.trimmed().strip_suffix(word)?;
    ((5..=9).contains(&signs.len()) && signs.iter().all(|byte| *byte == sign)).then_some(signs.len())
}

pub(super) fn parse(lines: &[Line]) -> Result<Vec<Patch>> {
    let mut files: Vec<FilePatch> = Vec::new();
    let (mut at, mut prose_start) = (0, 0);
    while let Some(line) = lines.get(at) {
        if opens(line) {
            let (hunk, length) = block(line, &lines[at + 1..])?;
            let action = if hunk.old_lines().is_empty() { Action::Append } else { Action::Update };
            let mut paths = block_name::paths(&lines[prose_start..at], line, files.last(), &action)?.into_iter();
            let path = paths.next().unwrap_or_default();
            let file = FilePatch::new(path, action, Body::SearchReplace(hunk));
            files.push(FilePatch { other_paths: paths.collect(), ..file });
            at += length;
            prose_start = at + 1;
        } else if closes(line) {
            return Err(bad_patch(line, "no block is open here", "Open the block with `<<<<<<< SEARCH`."));
        } else if line.starts_with("<<<") && lines[at + 1..].iter().all(Line::is_blank) {
            return Err(cut_off(line, "the rest of this block"));
        } else {
            prose::check(Format::SearchReplace, &lines[at..], Position::after(&files))?;
        }
        at += 1;
    }
    Ok(if files.is_empty() { Vec::new() } else { vec![Patch { files }] })
}

/// The block after `opener`, and how many of `lines` it takes.
fn block(opener: &Line, lines: &[Line]) -> Result<(Hunk, usize)> {
    let length = lines.iter().position(|line| opens(line) || closes(line)).unwrap_or(lines.len());
    let width = |at: &usize| marker_width(&lines[*at], b'=', b"");
    let mut dividers: Vec<usize> = (0..length).filter(|at| width(at).is_some()).collect();
    // A heading's underline looks like a divider. The real one is as wide as the opener.
    if dividers.iter().any(|at| width(at) == opener_width(opener)) {
        dividers.retain(|at| width(at) == opener_width(opener));
    }
    let is_closed = lines.get(length).is_some_and(closes);
    let ends_there = |at: usize| {
        lines.get(at + 1).is_some_and(|next| opens(next) || is_fence(next.trimmed()) || is_tag_fence(next.trimmed()))
    };
    let (divider, end) = match dividers[..] {
        [divider] | [divider @ 0, ..] if is_closed => (divider, length),
        [divider, second] if !is_closed && ends_there(second) => (divider, second),
        _ if !is_closed => {
            return Err(cut_off(lines[..length].last().unwrap_or(opener), "the block's `>>>>>>> REPLACE`"));
        }
        [_, second, ..] => return Err(second_divider(lines[second].number)),
        _ => return Err(bad_patch(opener, "the block has no divider", "Put `=======` between the old and new lines.")),
    };
    // A block in a Markdown list is indented as a whole. With nothing to search for, no miss would show that.
    let margin = &opener.raw[..opener.raw.len() - opener.raw.trim_ascii_start().len()];
    let has_margin = divider == 0 && lines[..end].iter().all(|line| line.is_blank() || line.raw.starts_with(margin));
    let row = |kind| {
        move |line: &Line| {
            let text = line.content(opener);
            Row { kind, text: text.strip_prefix(margin).filter(|_| has_margin).unwrap_or(text).to_vec() }
        }
    };
    let old = lines[..divider].iter().map(row(LineKind::Removed));
    let rows = old.chain(lines[divider + 1..end].iter().map(row(LineKind::Added))).collect();
    let needs_empty = dividers.get(1).filter(|_| is_closed).map(|at| NeedsEmpty::SecondDivider(lines[*at].number));
    Ok((Hunk { line: opener.number, rows, needs_empty, ..Hunk::default() }, end + 1))
}

pub(super) fn second_divider(line: usize) -> Error {
    bad_patch_at(
        line,
        "the block has more than one divider",
        "Remove the extra one. If it is a line of the file, make the block's three markers 9 signs wide.",
    )
}
