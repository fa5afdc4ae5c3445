//! Patch formats: a parser each, and locating their hunks. No I/O.
//!
//! Parsing never looks at a file and locating never looks at the patch's text. What only a file can settle, such as
//! which of two names is meant, is left open in a [`FilePatch`].
//!
//! The `serde` names and the order of the fields in a [`Patch`] and its parts are a stored format: see
//! `request/digest.rs`.

mod apply;
mod binary;
mod block_name;
mod codex;
mod drift;
mod hunk;
mod locate;
mod prose;
mod search;
mod search_replace;
mod source;
#[cfg(test)]
mod tests;
mod unified;

pub(crate) use apply::Target;
use serde::Serialize;

use crate::base::{Result, TextError};
use binary::BinaryPatch;
use hunk::{Hunk, LineKind, NeedsEmpty, Row};
use source::Line;
pub(crate) use source::as_written;
#[cfg(test)]
pub(crate) use tests::seeded;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Unified,
    Codex,
    SearchReplace,
}

/// The changes of one diff, mail or block. They stay together because git names the source of a rename or a copy as
/// it was before any of them, which is how two files swap names.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Patch {
    pub files: Vec<FilePatch>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct FilePatch {
    /// The file that it starts from, or creates.
    pub path: String,
    /// What else the header could mean, should `path` not exist: `diff -u f.orig f` has two names for one file.
    pub other_paths: Vec<String>,
    pub action: Action,
    pub git: Option<GitHeader>,
    /// What the diff only names, as `diff -r` does a file that one side lacks. The first file of the diff carries it.
    #[serde(skip)]
    pub left_out: Vec<String>,
    /// The mode that it gives the file.
    #[serde(skip)]
    pub new_kind: Option<FileKind>,
    /// Its header has a timestamp, or a revision in that place.
    #[serde(skip)]
    is_stamped: bool,
    /// Where its header starts, in a unified diff.
    #[serde(skip)]
    line: usize,
    body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Action {
    Update,
    /// The file must not exist.
    Create,
    /// Creates the file, or replaces it.
    Write,
    /// Creates the file, or adds to its end.
    Append,
    Delete,
    /// `to` must not exist.
    Rename {
        to: String,
    },
    /// `to` may be replaced.
    Move {
        to: String,
    },
    Copy {
        to: String,
    },
}

/// What `diff --git` adds. Its paths start at the root of the work tree.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct GitHeader {
    /// The start of the blob's id, from the `index` line.
    pub old_id: Option<String>,
    pub new_id: Option<String>,
    /// The patch is of a symlink itself.
    pub of_link: bool,
    /// From `old mode` or `deleted file mode`.
    #[serde(skip)]
    pub old_kind: Option<FileKind>,
    pub new_kind: Option<FileKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum FileKind {
    Plain,
    Executable,
    Link,
}

#[derive(Clone, Debug, Serialize)]
enum Body {
    Unified(Vec<Hunk>),
    Codex(Vec<Hunk>),
    SearchReplace(Hunk),
    Binary(BinaryPatch),
}

impl Patch {
    /// The files that have a name for which `is_wanted` holds, and the others.
    pub fn partition(self, is_wanted: impl Fn(&str) -> bool) -> (Option<Patch>, Option<Patch>) {
        let wanted = |file: &FilePatch| is_wanted(&file.path) || file.destination().is_some_and(&is_wanted);
        let patch = |files: Vec<_>| (!files.is_empty()).then_some(Patch { files });
        let (wanted, others) = self.files.into_iter().partition(wanted);
        (patch(wanted), patch(others))
    }

    /// Has a chunk with no old lines go where Codex's own tool puts it: at the end of the file, whatever its anchor.
    pub fn place_as_codex_does(&mut self) {
        for file in &mut self.files {
            let Body::Codex(hunks) = &mut file.body else { continue };
            for hunk in hunks {
                hunk.at_end |= hunk.old_lines().is_empty();
                hunk.spacing = 0;
            }
        }
    }

    /// Fills a file that must be missing or empty.
    pub fn creating(path: String, text: &str) -> Patch {
        let row = |line: &str| Row { kind: LineKind::Added, text: line.into() };
        let rows = text.split_terminator('\n').map(row).collect();
        let hunk = Hunk {
            rows,
            final_newline: Some(text.ends_with('\n')),
            needs_empty: Some(NeedsEmpty::Creation),
            ..Hunk::default()
        };
        Patch { files: vec![FilePatch::new(path, Action::Append, Body::Unified(vec![hunk]))] }
    }
}

impl FilePatch {
    /// False if a hunk has only a line number to go by, or the patch is binary.
    pub fn is_placed_by_text(&self) -> bool {
        match &self.body {
            Body::Unified(hunks) => hunks.iter().all(|hunk| !hunk.old_lines().is_empty()),
            Body::Codex(_) | Body::SearchReplace(_) => true,
            Body::Binary(_) => false,
        }
    }

    fn new(path: String, action: Action, body: Body) -> FilePatch {
        FilePatch {
            path,
            other_paths: Vec::new(),
            action,
            git: None,
            left_out: Vec::new(),
            new_kind: None,
            is_stamped: false,
            line: 0,
            body,
        }
    }

    /// Whether its one hunk is `@@ -0,0`, which makes the file if it is missing, as in `git apply`.
    pub fn starts_from_nothing(&self) -> bool {
        matches!(&self.body, Body::Unified(hunks)
            if matches!(&hunks[..], [hunk] if hunk.stated_start == Some(0) && hunk.old_lines().is_empty()))
    }

    /// Where the file ends up, if under another name.
    pub fn destination(&self) -> Option<&str> {
        match &self.action {
            Action::Rename { to } | Action::Move { to } | Action::Copy { to } => Some(to),
            _ => None,
        }
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let destination = match &mut self.action {
            Action::Rename { to } | Action::Move { to } | Action::Copy { to } => Some(to),
            _ => None,
        };
        [&mut self.path].into_iter().chain(&mut self.other_paths).chain(destination)
    }

    /// Whether it has an `index` line as git writes them.
    pub fn has_ids(&self) -> bool {
        self.git
            .as_ref()
            .is_some_and(|git| git.old_id.is_some() && (git.new_id.is_some() || self.action == Action::Delete))
    }

    pub fn is_of_link(&self) -> bool {
        self.git.as_ref().is_some_and(|git| git.of_link)
    }

    /// Refuses a header that takes a file for a link, or that git wrote of a file where there is now a link.
    pub fn check_kind(&self, is_link: bool) -> Result<()> {
        let why = match (self.is_of_link(), is_link) {
            (true, false) => "the header gives the mode of a link, but the file is none",
            (false, true) if self.has_ids() || self.git.iter().any(|git| git.old_kind.is_some()) => {
                "the header gives the mode of a file, but that is a link"
            }
            _ => return Ok(()),
        };
        Err(source::bad_patch_at(self.line, why, "Make the diff again, from the files as they are now."))
    }

    /// `git apply` and `patch` remove a directory with its last file. Codex's tool leaves it.
    pub fn removes_emptied_directories(&self) -> bool {
        self.line > 0
    }

    /// Whether it says anything about the file's bytes.
    pub fn has_body(&self) -> bool {
        !matches!(&self.body, Body::Unified(hunks) | Body::Codex(hunks) if hunks.is_empty())
    }
}

impl Format {
    /// The format of the first line that opens a patch. Later ones may be the content of that patch.
    pub fn detect(text: &[u8]) -> Option<Format> {
        let lines = source::lines(text);
        (0..lines.len()).find_map(|at| Format::opened_by(&lines[at..]))
    }

    fn opened_by(lines: &[Line]) -> Option<Format> {
        let first = lines.first()?;
        if codex::opens(first) {
            Some(Format::Codex)
        } else if search_replace::opens(first) {
            Some(Format::SearchReplace)
        } else {
            unified::opens(lines).then_some(Format::Unified)
        }
    }

    /// `text` has been through [`as_written`].
    pub fn parse(self, text: &[u8]) -> Result<Vec<Patch>> {
        let lines = source::lines(text);
        let patches = match self {
            Format::Unified => unified::parse(&lines)?,
            Format::Codex => codex::parse(&lines)?,
            Format::SearchReplace => search_replace::parse(&lines)?,
        };
        if patches.is_empty() {
            let opening = match self {
                Format::Unified => "`--- a/PATH` and `+++ b/PATH`",
                Format::Codex => "`*** Begin Patch`",
                Format::SearchReplace => "a file's name and `<<<<<<< SEARCH`",
            };
            return Err(TextError::NoPatch(opening).into());
        }
        Ok(patches)
    }
}
