//! The parser of unified diffs, from `git diff`, `git format-patch`, `diff -u`, Mercurial, Subversion and models.

mod agreement;
mod header;
mod hunks;
mod names;
mod svn;

use super::prose::{self, Position};
use super::source::{Line, bad_patch, cut_off, is_fence};
use super::{Body, FilePatch, Format, Patch, binary, block_name};
use crate::base::Result;
use header::Header;
use hunks::Surroundings;

/// Between two hunks, these are what is left of another file's header.
const HEADER_LINES: [&str; 3] = ["--- a/", "+++ ", "--- /dev/null"];

pub(super) fn opens(lines: &[Line]) -> bool {
    match lines {
        [first, ..] if ["diff --git ", "diff --cc "].iter().any(|start| first.starts_with(start)) => true,
        [old, new, ..] => old.starts_with("--- ") && new.starts_with("+++ "),
        _ => false,
    }
}

/// The first line of a commit in `git format-patch` or `git log -p`.
pub(super) fn opens_commit(line: &Line) -> bool {
    let id = line.after("From ").or_else(|| line.after("commit "));
    id.is_some_and(|id| id.iter().take_while(|digit| digit.is_ascii_hexdigit()).count() >= 40)
}

pub(super) fn parse(lines: &[Line]) -> Result<Vec<Patch>> {
    let (lines, extras) = svn::split(lines)?;
    // Mercurial gives only a binary file one, and that no second block of data.
    let has_ids = lines.array_windows().any(|[line, next]| {
        line.starts_with("index ") && !next.starts_with("GIT binary") || line.is_blank() && binary::opens_block(next)
    });
    let mut lines = lines.as_slice();
    let mut patches = Vec::new();
    let mut files: Vec<FilePatch> = Vec::new();
    let (mut in_fence, mut in_message) = (false, false);
    let (mut since_hunk, mut left_out) = (lines, Vec::new());
    while let [line, rest @ ..] = lines {
        if opens(lines) && (!in_message || line.starts_with("diff ")) {
            in_message = false;
            files.push(file(&mut lines, in_fence, has_ids)?);
            since_hunk = lines;
            continue;
        }
        if opens_commit(line) {
            (in_message, in_fence) = (true, false);
            patches.push(Patch { files: std::mem::take(&mut files) });
        } else if in_message {
            // A commit's message may hold anything.
        } else if line.starts_with("@@") {
            // Models explain between the hunks of one file.
            let between = &since_hunk[..since_hunk.len() - lines.len()];
            let is_broken_header = between.iter().any(|line| HEADER_LINES.iter().any(|start| line.starts_with(start)));
            let last = files.last_mut().filter(|file| {
                !is_broken_header
                    && (file.has_body() || file.git.is_none())
                    && !block_name::names_only_others(between, &file.path)
            });
            let Some(FilePatch { body: Body::Unified(hunks), .. }) = last else {
                return Err(bad_patch(line, "the hunk names no file", "Put `--- a/PATH` and `+++ b/PATH` above it."));
            };
            hunks.push(hunks::parse(&mut lines, Surroundings { in_fence, from_git: false, has_index: false })?);
            since_hunk = lines;
            continue;
        } else if line.starts_with("Only in ") && line.text().contains(&b':') {
            left_out.push(format!("{} (`diff -N` has its text)", String::from_utf8_lossy(line.text())));
        } else if is_fence(line.raw) {
            if !in_fence {
                prose::check(Format::Unified, lines, Position::after(&files))?;
            }
            in_fence = !in_fence;
        } else if line.text() == b"GIT binary patch" {
            return Err(bad_patch(line, "this binary data has no header", binary::MAKE_AGAIN));
        } else if line.starts_with("Binary files ") && line.text().ends_with(b" differ") {
            return Err(header::no_binary_data(line));
        } else {
            if !files.is_empty() && rest.is_empty() && is_start_of_header(line) {
                return Err(cut_off(line, "the rest of this header"));
            }
            prose::check(Format::Unified, lines, Position::after(&files))?;
        }
        lines = rest;
    }
    if let Some(first) = files.first_mut() {
        first.left_out = left_out;
    }
    extras.add_to(&mut files);
    patches.push(Patch { files });
    patches.retain(|patch| !patch.files.is_empty());
    Ok(patches)
}

fn is_start_of_header(line: &Line) -> bool {
    let is_partial =
        !line.terminated && ["diff --git ", "@@"].iter().any(|start| start.as_bytes().starts_with(line.raw));
    is_partial || line.starts_with("--- ") || line.starts_with("diff -")
}

fn file(lines: &mut &[Line], in_fence: bool, has_ids: bool) -> Result<FilePatch> {
    let header = Header::parse(lines)?;
    if lines.first().is_some_and(|line| line.text() == b"GIT binary patch") {
        let body = Body::Binary(binary::parse(lines)?);
        return header.into_patch(body, lines, has_ids);
    }
    let mut hunks = Vec::new();
    loop {
        let blanks = lines.iter().take_while(|line| line.is_blank()).count();
        if !lines.get(blanks).is_some_and(|line| line.starts_with("@@")) {
            return header.into_patch(Body::Unified(hunks), lines, has_ids);
        }
        *lines = &lines[blanks..];
        let around = Surroundings { in_fence, from_git: header.is_from_git(), has_index: header.index.is_some() };
        hunks.push(hunks::parse(lines, around)?);
    }
}
