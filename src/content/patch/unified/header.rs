//! The lines above a file's hunks, and what they say should happen to the file.

use super::names::{self, Side};
use crate::base::{Error, Result};
use crate::content::patch::hunk::{Hunk, LineKind};
use crate::content::patch::source::{Line, bad_patch, bad_patch_at, cut_off, is_fence};
use crate::content::patch::{Action, Body, FileKind, FilePatch, GitHeader};

/// The ids of the empty blob, in SHA-1 and in SHA-256.
const EMPTY_IDS: [&str; 2] =
    ["e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"];

const ACTIONS: [&str; 6] =
    ["new file mode ", "deleted file mode ", "rename from ", "rename to ", "copy from ", "copy to "];

pub(super) struct Header<'a> {
    first: Line<'a>,
    pub(super) last: Line<'a>,
    pub(super) git: Option<GitHeader>,
    pub(super) git_names: Option<(String, String)>,
    pub(super) sides: Option<(Side, Side)>,
    /// What git's extended lines say. The source of a rename or a copy is in `from`.
    pub(super) action: Action,
    pub(super) from: Option<String>,
    /// The first word of the lines that gave the action.
    verb: Option<&'a [u8]>,
    /// What follows `index`.
    pub(super) index: Option<String>,
    /// It has a line that Mercurial does not write, or not in that way.
    is_surely_git: bool,
    partly_similar: bool,
    binary: bool,
}

impl<'a> Header<'a> {
    /// Takes the header off `lines`, which open a file.
    pub fn parse(lines: &mut &[Line<'a>]) -> Result<Header<'a>> {
        let first = lines[0];
        let mut header = Header {
            first,
            last: first,
            git: None,
            git_names: None,
            sides: None,
            action: Action::Update,
            from: None,
            verb: None,
            index: None,
            is_surely_git: false,
            partly_similar: false,
            binary: false,
        };
        if first.starts_with("diff --cc ") {
            let next_action = "Make the diff against one parent, as `git diff REV^ REV` does.";
            return Err(bad_patch(&first, "the combined diff of a merge cannot be applied", next_action));
        }
        if let Some(names) = first.after("diff --git ") {
            header.git_names = names::pair(&first, names)?;
            let mut git = GitHeader::default();
            *lines = &lines[1..];
            while let [line, rest @ ..] = *lines
                && header.take_extended(line, &mut git)?
            {
                (header.last, *lines) = (*line, rest);
            }
            git.of_link |= git.old_kind == Some(FileKind::Link);
            header.git = Some(git);
        }
        match *lines {
            [old, new, rest @ ..] if old.starts_with("--- ") && new.starts_with("+++ ") => {
                header.sides = Some((Side::parse(old)?, Side::parse(new)?));
                (header.last, *lines) = (*new, rest);
            }
            [old] | [old, _] if old.starts_with("--- ") => return Err(cut_off(old, "its `+++` line")),
            [line, ..] if line.starts_with("--- ") || line.starts_with("+++ ") => {
                return Err(bad_patch(line, "this line lacks its other half", "Give `--- a/PATH`, then `+++ b/PATH`."));
            }
            [line] if !line.terminated && !line.starts_with("`") => return Err(cut_off(line, "the end of the header")),
            _ => {}
        }
        Ok(header)
    }

    pub fn is_from_git(&self) -> bool {
        self.git.is_some()
    }

    /// Whether `line` is one of git's extended header lines.
    fn take_extended(&mut self, line: &Line<'a>, git: &mut GitHeader) -> Result<bool> {
        if ACTIONS.iter().any(|start| line.starts_with(start)) {
            let verb = line.raw.split(|byte| *byte == b' ').next();
            if std::mem::replace(&mut self.verb, verb).is_some_and(|earlier| Some(earlier) != verb) {
                let mend = "Create, delete, rename or copy the file, but only one of these.";
                return Err(bad_patch(line, "this line contradicts an earlier one of the header", mend));
            }
        }
        if let Some(mode) = line.after("old mode ") {
            git.old_kind = Some(kind(line, mode)?);
        } else if let Some(mode) = line.after("new mode ") {
            git.new_kind = Some(kind(line, mode)?);
        } else if let Some(mode) = line.after("new file mode ") {
            (self.action, git.new_kind) = (Action::Create, Some(kind(line, mode)?));
        } else if let Some(mode) = line.after("deleted file mode ") {
            (self.action, git.old_kind) = (Action::Delete, Some(kind(line, mode)?));
        } else if let Some(name) = line.after("rename from ").or_else(|| line.after("copy from ")) {
            self.from = Some(names::whole(line, name)?);
        } else if let Some(name) = line.after("rename to ") {
            self.action = Action::Rename { to: names::whole(line, name)? };
        } else if let Some(name) = line.after("copy to ") {
            self.action = Action::Copy { to: names::whole(line, name)? };
        } else if let Some(share) = line.after("similarity index ").or_else(|| line.after("dissimilarity index ")) {
            (self.partly_similar, self.is_surely_git) = (share != b"100%", true);
        } else if let Some(index) = line.after("index ") {
            let index = String::from_utf8_lossy(index);
            let (ids, mode) = index.split_once(' ').map_or((&*index, None), |(ids, mode)| (ids, Some(mode)));
            let (old, new) = ids.split_once("..").unwrap_or((ids, ""));
            (git.old_id, git.new_id) = (blob_id(old), blob_id(new));
            git.of_link |= mode.map(|mode| kind(line, mode.as_bytes())).transpose()? == Some(FileKind::Link);
            // Mercurial gives a missing file the id of an empty one.
            self.is_surely_git |= mode.is_some() || git.old_id.is_none() || git.new_id.is_none();
            self.index = Some(ids.to_owned());
        } else if line.starts_with("Binary files ") {
            self.binary = true;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// `rest` is what follows the body. With `has_ids`, other files of the diff have `index` lines.
    pub fn into_patch(self, body: Body, rest: &[Line], has_ids: bool) -> Result<FilePatch> {
        let action = self.action_for(&body);
        self.check_agreement(&action)?;
        if let Body::Binary(binary) = &body {
            self.check_full_ids()?;
            // Of a file whose mode changes, git's header looks like Mercurial's.
            let changes_mode = action == Action::Update && self.git.iter().any(|git| git.new_kind.is_some());
            if !(0..rest.len()).any(|at| super::opens(&rest[at..])) {
                binary.check_has_reverse(!(has_ids || self.is_surely_git || changes_mode))?;
            }
        }
        if let (Action::Create, Body::Unified(hunks)) = (&action, &body) {
            hunks.iter().try_for_each(check_only_adds)?;
        }
        let mut paths = self.paths(&action).into_iter();
        let path = paths.next().ok_or_else(|| {
            if rest.is_empty() && self.sides.is_none() {
                return cut_off(&self.last, "the end of the header");
            }
            bad_patch(&self.last, "the header names no file", "Add `--- a/PATH` and `+++ b/PATH`.")
        })?;
        let (git, is_stamped) = (self.git.clone(), self.sides.iter().any(|(old, _)| old.is_stamped));
        let new_kind = git.as_ref().and_then(|git| git.new_kind);
        let (other_paths, line) = (paths.collect(), self.first.number);
        let patch = FilePatch { other_paths, git, new_kind, is_stamped, line, ..FilePatch::new(path, action, body) };
        if self.from.is_some() != patch.destination().is_some() {
            return Err(cut_off(&self.last, "both names of the rename or copy are given"));
        }
        if !patch.has_body() {
            self.check_whole_without_hunks(&patch.action, rest, has_ids)?;
        }
        Ok(patch)
    }

    fn action_for(&self, body: &Body) -> Action {
        let Some((old, new)) = self.sides.as_ref().filter(|_| self.action == Action::Update) else {
            return self.action.clone();
        };
        let lacks = |side: fn(&Hunk) -> Vec<&[u8]>| matches!(body, Body::Unified(hunks) if hunks.iter().all(|hunk| side(hunk).is_empty()));
        if old.name.is_none() || old.at_epoch && !new.at_epoch && lacks(Hunk::old_lines) {
            Action::Create
        } else if new.name.is_none() || new.at_epoch && !old.at_epoch && lacks(Hunk::new_lines) {
            Action::Delete
        } else {
            Action::Update
        }
    }

    fn paths(&self, action: &Action) -> Vec<String> {
        let sides = self.sides.as_ref().map(|(old, new)| (old.name.as_deref(), new.name.as_deref()));
        let git_names = self.git_names.as_ref().map(|(old, new)| (Some(old.as_str()), Some(new.as_str())));
        let mut paths = match (&self.from, sides, git_names) {
            (Some(from), ..) => return vec![from.clone()],
            (_, Some((old @ Some(_), new @ Some(_))), _) => names::candidates(old, new),
            (_, _, Some((old, new))) | (_, Some((old, new)), None) => names::candidates(old, new),
            (None, None, None) => Vec::new(),
        };
        if *action == Action::Create {
            paths.truncate(1);
        }
        paths
    }

    fn check_whole_without_hunks(&self, action: &Action, rest: &[Line], has_ids: bool) -> Result<()> {
        let is_last = rest.iter().all(Line::is_blank);
        let next = &rest[rest.iter().take_while(|line| line.is_blank()).count()..];
        let goes_on = super::opens(next) || next.first().is_some_and(|line| is_fence(line.raw));
        let ends_commit = next.first().is_some_and(|line| line.trimmed() == b"--" || super::opens_commit(line));
        let git = self.git.clone().unwrap_or_default();
        let is_bare = is_last && !self.binary && self.sides.is_none() && git.old_id.is_none() && git.new_id.is_none();
        let is_empty = |id: &String| EMPTY_IDS.iter().any(|empty| empty.starts_with(id));
        let is_whole = match action {
            // Mercurial writes no `index` line, and nothing more of an empty file.
            Action::Create | Action::Delete if is_bare && self.last.terminated && !has_ids => true,
            Action::Delete if self.binary => true,
            _ if self.binary => return Err(no_binary_data(&self.last)),
            _ if !self.last.terminated && (self.sides.is_some() || git.old_id.is_some()) => false,
            Action::Delete => match &git.old_id {
                Some(id) => is_empty(id) || goes_on || ends_commit,
                None => !is_last || self.sides.is_some(),
            },
            Action::Create => git.new_id.as_ref().map_or(goes_on, is_empty),
            Action::Update => {
                let changes_mode = git.old_kind.zip(git.new_kind).is_some_and(|(old, new)| old != new);
                changes_mode
                    && self.last.terminated
                    && self.index.is_none()
                    && self.sides.iter().all(|(old, _)| old.is_stamped)
            }
            _ => !self.partly_similar && self.index.is_none() && self.names_agree(action),
        };
        match is_whole {
            true => Ok(()),
            false if is_last => Err(cut_off(&self.last, "this file's hunks")),
            false => Err(bad_patch(&self.last, "no hunk follows", "Open each hunk with `@@ -LINE,N +LINE,N @@`.")),
        }
    }

    /// A last line without its newline may have lost the end of the new name, which the first line has too.
    fn names_agree(&self, action: &Action) -> bool {
        let (Action::Rename { to } | Action::Copy { to }) = action else { return true };
        self.last.terminated || self.first.text().ends_with(to.as_bytes()) || self.last.text().ends_with(b"\"")
    }
}

fn check_only_adds(hunk: &Hunk) -> Result<()> {
    let Some(at) = hunk.rows.iter().position(|row| row.kind != LineKind::Added) else { return Ok(()) };
    Err(bad_patch_at(
        hunk.line + 1 + at,
        "a line of a new file does not start with `+`",
        "Start each with `+`, empty ones too.",
    ))
}

pub(super) fn no_binary_data(line: &Line) -> Error {
    bad_patch(line, "the diff leaves out the bytes of a binary file", "Make it again with `git diff --binary`.")
}

fn kind(line: &Line, mode: &[u8]) -> Result<FileKind> {
    match mode.trim_ascii() {
        b"120000" => Ok(FileKind::Link),
        b"160000" => Err(bad_patch(
            line,
            "a submodule's commit is not a file",
            "Make the diff again with --ignore-submodules, and move the submodule with git.",
        )),
        [b'1', b'0', b'0', owner @ b'0'..=b'7', b'0'..=b'7', b'0'..=b'7'] => {
            Ok(if owner & 1 == 1 { FileKind::Executable } else { FileKind::Plain })
        }
        _ => Err(bad_patch(line, "this is not a file's mode", "Give 100644, 100755 or 120000.")),
    }
}

/// `None` for git's zeros, and for what is too short to name a version.
fn blob_id(text: &str) -> Option<String> {
    let is_id = text.len() >= 7 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    (is_id && text.bytes().any(|digit| digit != b'0')).then(|| text.to_ascii_lowercase())
}
