//! The parser of `SEARCH`/`REPLACE` blocks, as aider has models write them.

use super::hunk::{Hunk, Kind, Row};
use super::source::{Line, bad_patch, cut_off, is_fence};
use super::{Action, Body, FilePatch, Format, Patch};
use crate::outcome::Result;

/// How far above a block its file's name may stand.
const NAME_LINES: usize = 4;
/// A longer line is no path, and every later block would copy it.
const MAX_NAME_BYTES: usize = 4096;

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
            let mut paths = paths(&lines[prose_start..at], files.last(), &action).into_iter();
            let path = paths.next().ok_or_else(|| {
                bad_patch(line, "the block names no file", "Put the file's path alone on the line above the block.")
            })?;
            let file = FilePatch::new(path, action, Body::SearchReplace(hunk));
            files.push(FilePatch { other_paths: paths.collect(), ..file });
            at += length;
            prose_start = at + 1;
        } else if closes(line) {
            return Err(bad_patch(line, "no block is open here", "Open the block with `<<<<<<< SEARCH`."));
        } else if line.starts_with("<<<") && lines[at + 1..].iter().all(Line::is_blank) {
            return Err(cut_off(line, "the rest of this block"));
        } else if !files.is_empty() {
            Format::SearchReplace.check_prose(&lines[at..])?;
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
    let ends_there = |at: usize| lines.get(at + 1).is_some_and(|next| opens(next) || is_fence(next.trimmed()));
    let (divider, end) = match dividers[..] {
        [divider] | [divider @ 0, ..] if is_closed => (divider, length),
        [divider, second] if !is_closed && ends_there(second) => (divider, second),
        _ if !is_closed => {
            return Err(cut_off(lines[..length].last().unwrap_or(opener), "the block's `>>>>>>> REPLACE`"));
        }
        [_, second, ..] => {
            return Err(bad_patch(
                &lines[second],
                "the block has more than one divider",
                "Remove the extra one. If it is a line of the file, make the block's three markers 9 signs wide.",
            ));
        }
        _ => return Err(bad_patch(opener, "the block has no divider", "Put `=======` between the old and new lines.")),
    };
    let row = |kind| move |line: &Line| Row { kind, text: line.content(opener).to_vec() };
    let old = lines[..divider].iter().map(row(Kind::Removed));
    let rows = old.chain(lines[divider + 1..end].iter().map(row(Kind::Added))).collect();
    Ok((Hunk { line: opener.number, rows, ..Hunk::default() }, end + 1))
}

/// The paths that a block may mean, likeliest first. Only the project can tell a name with spaces from a sentence.
fn paths(prose: &[Line], previous: Option<&FilePatch>, action: &Action) -> Vec<String> {
    let mut above = prose.iter().rev().take(NAME_LINES).filter(|line| !line.is_blank() && !is_fence(line.trimmed()));
    let line = above
        .next()
        .filter(|line| line.raw.len() <= MAX_NAME_BYTES)
        .map(|line| String::from_utf8_lossy(line.trimmed()))
        .unwrap_or_default();
    let name = undecorated(&line);
    let is_word = !name.is_empty() && !name.contains(char::is_whitespace) && !name.ends_with(['.', ',', '!', '?']);
    let is_word = is_word && name.contains(char::is_alphanumeric);
    if is_word && (looks_like_path(name) || !line.ends_with(':') || previous.is_none()) {
        return vec![name.to_owned()];
    }
    let mentioned: Vec<&str> = line.split_whitespace().map(undecorated).filter(|word| looks_like_path(word)).collect();
    let mut paths = Vec::new();
    // A sentence must not become the name of a new file.
    let is_sentence = line.ends_with(':') || name.contains(['`', ':']);
    if (is_word || looks_like_path(name)) && !(is_sentence && *action == Action::Append) {
        paths.push(name.to_owned());
    }
    if let [word] = mentioned[..] {
        paths.push(word.to_owned());
    }
    if let Some(previous) = previous.filter(|_| paths.is_empty() || *action == Action::Update) {
        paths.extend([&previous.path].into_iter().chain(previous.other_paths.iter().take(3)).cloned());
    }
    paths
}

fn undecorated(name: &str) -> &str {
    let name = name.trim_start_matches('#').trim();
    name.trim_start_matches(['`', '*']).trim_end_matches(['`', '*', ':'])
}

fn looks_like_path(name: &str) -> bool {
    name.rsplit_once(['.', '/']).is_some_and(|(_, last)| !last.is_empty() && last.chars().all(char::is_alphanumeric))
}
