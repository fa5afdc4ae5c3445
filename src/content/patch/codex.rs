//! The parser of Codex's `*** Begin Patch` format.

use super::hunk::{Hunk, LineKind, Row};
use super::prose::{self, Position};
use super::source::{Line, bad_patch, cut_off};
use super::{Action, Body, FilePatch, Format, Patch};
use crate::base::Result;

const BEGIN: &[u8] = b"*** Begin Patch";
const END: &[u8] = b"*** End Patch";
const ADD: &[u8] = b"*** Add File:";
const DELETE: &[u8] = b"*** Delete File:";
const UPDATE: &[u8] = b"*** Update File:";

pub(super) fn opens(line: &Line) -> bool {
    line.trimmed() == BEGIN || names_a_file(line.trimmed())
}

fn names_a_file(marker: &[u8]) -> bool {
    [ADD, DELETE, UPDATE].iter().any(|start| marker.starts_with(start))
}

pub(super) fn parse(mut lines: &[Line]) -> Result<Vec<Patch>> {
    let mut patches = Vec::new();
    while let [line, rest @ ..] = lines {
        if line.trimmed() == BEGIN {
            let length = length_of_patch(rest)
                .ok_or_else(|| cut_off(rest.last().unwrap_or(line), "its last line, `*** End Patch`"))?;
            patches.push(Patch { files: sections(line, &rest[..length])? });
            lines = &rest[length + 1..];
            if let Some(next) = lines.first().filter(|next| next.starts_with("+")) {
                return Err(prose::stray_change(Format::Codex, next));
            }
        } else if opens(line) {
            let next_action = "Put every file between `*** Begin Patch` and `*** End Patch`.";
            return Err(bad_patch(line, "this file stands outside a patch", next_action));
        } else if matches!(line.trimmed(), END | b"*** End of File") || line.starts_with("*** Move to:") {
            return Err(prose::stray_change(Format::Codex, line));
        } else {
            prose::check(Format::Codex, lines, Position::after(&patches))?;
            lines = rest;
        }
    }
    Ok(patches)
}

/// An indented end marker counts only for want of another, since it may be a line of context.
fn length_of_patch(lines: &[Line]) -> Option<usize> {
    let mut indented = None;
    for (at, line) in lines.iter().enumerate() {
        match line.raw.trim_ascii_end() {
            END => return Some(at),
            BEGIN => break,
            _ if line.trimmed() == END => indented = Some(at),
            _ => {}
        }
    }
    indented
}

fn sections(begin: &Line, mut lines: &[Line]) -> Result<Vec<FilePatch>> {
    let mut files = Vec::new();
    while let [header, rest @ ..] = lines {
        let marker = header.trimmed();
        let path = |start: &[u8]| marker.strip_prefix(start).map(|name| header.path(name.trim_ascii())).transpose();
        let mut length = 0;
        if let Some(path) = path(ADD)? {
            length = rest.iter().take_while(|line| !names_a_file(line.trimmed())).count();
            files.push(added(path, header, &rest[..length])?);
        } else if let Some(path) = path(UPDATE)? {
            length = rest.iter().take_while(|line| !names_a_file(line.raw)).count();
            files.push(updated(path, header, &rest[..length])?);
        } else if let Some(path) = path(DELETE)? {
            files.push(FilePatch::new(path, Action::Delete, Body::Codex(Vec::new())));
        } else if !marker.is_empty() && !marker.starts_with(b"*** Environment ID:") {
            return Err(bad_patch(
                header,
                "a file's header should stand here",
                "Start each file with `*** Add File: PATH`, `*** Update File: PATH` or `*** Delete File: PATH`.",
            ));
        }
        lines = &rest[length..];
    }
    if files.is_empty() {
        return Err(bad_patch(begin, "the patch names no file", "Add a section such as `*** Update File: PATH`."));
    }
    Ok(files)
}

fn added(path: String, header: &Line, lines: &[Line]) -> Result<FilePatch> {
    let length = lines.iter().rposition(|line| !line.is_blank()).map_or(0, |last| last + 1);
    let row = |line: &Line| {
        Row::parse(line.content(header)).filter(|row| row.kind == LineKind::Added).ok_or_else(|| {
            bad_patch(line, "a line of a new file does not start with `+`", "Start each with `+`, empty ones too.")
        })
    };
    let rows = lines[..length].iter().map(row).collect::<Result<_>>()?;
    Ok(FilePatch::new(path, Action::Write, Body::Codex(vec![Hunk { line: header.number, rows, ..Hunk::default() }])))
}

fn updated(path: String, header: &Line, mut lines: &[Line]) -> Result<FilePatch> {
    let mut action = Action::Update;
    if let [line, rest @ ..] = lines
        && let Some(to) = line.trimmed().strip_prefix(b"*** Move to:")
    {
        action = Action::Move { to: line.path(to.trim_ascii())? };
        lines = rest;
    }
    let mut hunks: Vec<Hunk> = Vec::new();
    let mut hunk = Hunk { line: header.number + 1, ..Hunk::default() };
    for (at, line) in lines.iter().enumerate() {
        let after_opener = at > 0 && lines[at - 1].starts_with("@@");
        if let Some(anchor) = line.after("@@") {
            if !hunk.rows.is_empty() {
                hunks.push(std::mem::replace(&mut hunk, Hunk { line: line.number, ..Hunk::default() }));
            }
            hunk.anchors.extend(anchor_in(anchor));
        } else if line.raw.trim_ascii_end() == b"*** End of File" && !hunk.rows.is_empty() {
            hunk.at_end = true;
        } else if line.text().is_empty() && (hunk.at_end || (hunk.rows.is_empty() && !after_opener)) {
            // A blank line that stands between chunks is not context.
        } else if let Some(row) = Row::parse(line.content(header)).filter(|_| !hunk.at_end) {
            hunk.rows.push(row);
            hunk.spacing = if line.text().is_empty() { hunk.spacing + 1 } else { 0 };
        } else if !line.starts_with("\\ No newline") {
            return Err(bad_patch(
                line,
                "this line belongs to no chunk",
                "Open each chunk with `@@`, and start each of its lines with a space, `-` or `+`.",
            ));
        }
    }
    if !hunk.rows.is_empty() {
        hunks.push(hunk);
    } else if action == Action::Update && hunks.is_empty() || !hunk.anchors.is_empty() {
        let line = lines.last().unwrap_or(header);
        return Err(bad_patch(line, "no lines to change follow", "Add the lines, each after a space, `-` or `+`."));
    }
    for hunk in hunks.iter().filter(|hunk| hunk.anchors.is_empty() && !hunk.at_end && hunk.old_lines().is_empty()) {
        let opener = lines.get(hunk.line.saturating_sub(lines[0].number));
        if let Some(opener) = opener.filter(|line| line.starts_with("@@ -")) {
            let next_action = "Add the unchanged line above the new ones, after a space.";
            return Err(bad_patch(opener, "line numbers place nothing in this format", next_action));
        }
    }
    Ok(FilePatch::new(path, action, Body::Codex(hunks)))
}

/// What follows `@@`. The line numbers of a unified diff, which models slip in, name no line of the file.
fn anchor_in(text: &[u8]) -> Option<Vec<u8>> {
    let is_numbers = text.starts_with(b" -") && memchr::memmem::find(text, b" @@").is_some();
    let anchor = text.strip_prefix(b" ").unwrap_or(text);
    (!is_numbers && !anchor.trim_ascii().is_empty()).then(|| anchor.to_vec())
}
