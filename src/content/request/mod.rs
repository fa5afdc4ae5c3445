//! What every front end asks of the gate. Paths and revisions are still as the caller wrote them. No I/O.

mod digest;

use std::fmt;

use crate::base::{Guard, Version};
use crate::content::patch::{FilePatch, Patch};
use crate::content::text::Encoding;

pub(crate) use digest::Keyed;

pub(crate) const MAX_REQUEST_BYTES: u64 = 128 << 20;
pub(crate) const MAX_REQUEST_VALUES: usize = 1_000_000;
/// How many directories a new file may have above it. Making them costs the square of their number.
pub(crate) const MAX_NEW_DEPTH: usize = 100;
pub(crate) const MAX_REQUEST_FILES: usize = 10_000;
/// The most revisions that a page of the log has in JSON.
pub(crate) const MAX_LOG_PAGE: usize = 100;

#[derive(Clone, Debug, Default)]
pub(crate) struct ReadRequest {
    pub paths: Vec<String>,
    pub lines: Option<Lines>,
    /// That many lines from the end, in place of `lines`.
    pub tail: Option<usize>,
    pub raw: bool,
    pub rev: Option<String>,
    pub encoding: Option<Encoding>,
    /// For a reader that gets less than the usual limit.
    pub max_bytes: Option<usize>,
}

/// 1-based and inclusive. No `last` runs to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lines {
    pub first: usize,
    pub last: Option<usize>,
}

/// Operations that land together or not at all. Later ones see earlier ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChangeRequest {
    pub operations: Vec<Operation>,
    pub options: ChangeOptions,
}

/// The `serde` names and the order of the fields are a stored format: see [`digest`].
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) enum Operation {
    Edit {
        path: String,
        old: String,
        new: String,
        all: bool,
    },
    /// `content` is UTF-8, or a file's bytes as they were saved.
    Write {
        path: String,
        content: Vec<u8>,
    },
    Insert {
        path: String,
        after_line: usize,
        text: String,
    },
    Append {
        path: String,
        text: String,
    },
    Remove {
        path: String,
    },
    Move {
        from: String,
        to: String,
    },
    Patch(Patch),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ChangeOptions {
    pub expect: Vec<Expectation>,
    pub allow: Vec<Guard>,
    /// Guards lifted for one path alone, by the operation that names it.
    pub allow_for: Vec<(String, Guard)>,
    /// Shell commands, run after the configured verifiers.
    pub verify: Vec<String>,
    pub dry_run: bool,
    pub message: Option<String>,
    pub key: Option<String>,
    pub trace_id: Option<String>,
    pub call_id: Option<String>,
    pub encoding: Option<Encoding>,
}

/// The version that the caller vouches for. Without a path, it is of the request's only file, or a move's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Expectation {
    pub path: Option<String>,
    pub version: Expected,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Expected {
    Missing,
    /// Seven or more lower-case hex digits.
    Prefix(String),
}

#[derive(Clone, Debug)]
pub(crate) enum TxAction {
    Begin,
    Status,
    Diff,
    Drop { paths: Vec<String> },
    Commit(Box<ChangeOptions>),
    Abort,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LogRequest {
    /// In seconds since 1970.
    pub since: Option<i64>,
    /// With each revision's diff.
    pub patch: bool,
    pub path: Option<String>,
    pub limit: Option<usize>,
    pub before: Option<String>,
    pub by: Option<String>,
}

impl LogRequest {
    pub fn is_recent(&self, time: i64) -> bool {
        self.since.is_none_or(|since| time >= since)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum WhichTurn {
    /// The newest that is not yet undone.
    Last,
    /// A unique start of its id will do.
    Id(String),
}

impl From<String> for WhichTurn {
    fn from(name: String) -> WhichTurn {
        if name == WhichTurn::LAST { WhichTurn::Last } else { WhichTurn::Id(name) }
    }
}

impl WhichTurn {
    /// No id can be mistaken for it, since those are hex digits.
    pub const LAST: &str = "last";
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DiffRequest {
    /// Only how many lines each file has gained and lost.
    pub stat: bool,
    pub rev: Option<String>,
    pub paths: Vec<String>,
    pub by: Option<String>,
    pub turn: Option<WhichTurn>,
    /// The whole working tree against the checkpoint `rev`, whoever changed it.
    pub all: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct UndoRequest {
    pub rev: Option<String>,
    pub all: bool,
    pub by: Option<String>,
    pub turn: Option<WhichTurn>,
    /// Reverses the last revision that touched this file, as the text editor tool's `undo_edit` asks.
    pub touching: Option<String>,
    /// Ids of pending hunks, to take out in place of revisions.
    pub hunks: Vec<String>,
    /// Whether an id that no hunk has any more is only a warning.
    pub skips_changed_hunks: bool,
    /// All that the session holds is about to be dropped.
    pub ignores_held: bool,
    /// Narrows it to these files or directories.
    pub paths: Vec<String>,
    /// Narrows it to what is not committed.
    pub pending: bool,
    pub markers: bool,
    /// Only `dry_run`, `message` and the key count.
    pub options: ChangeOptions,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RestoreRequest {
    pub rev: String,
    pub paths: Vec<String>,
    /// The whole working tree as the checkpoint `rev` has it, whoever changed it.
    pub all: bool,
    pub force: bool,
    pub expect_head: Option<String>,
    /// Only `dry_run`, `message` and the key count.
    pub options: ChangeOptions,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PromoteRequest {
    /// The hunks that were kept in `review`.
    pub kept: bool,
    pub paths: Vec<String>,
    pub message: String,
    /// Findings of `check` that are meant.
    pub allow: Vec<Guard>,
    pub by: Option<String>,
    /// Ids of the only hunks to commit.
    pub hunks: Vec<String>,
    /// Commits the sessions' hunks alone out of files that hold other work too.
    pub split: bool,
    pub force: bool,
    pub no_verify: bool,
    pub dry_run: bool,
}

impl Lines {
    /// Takes `A:B`, `A:`, `:B` and `A`.
    pub fn parse(text: &str) -> Result<Lines, String> {
        let (first, last) = text.split_once(':').unwrap_or((text, text));
        let number = |text: &str| if text.is_empty() { Ok(None) } else { text.trim().parse().map(Some) };
        match (number(first), number(last)) {
            (Ok(first), Ok(last)) if !text.is_empty() => Lines::new(first.unwrap_or(1), last),
            _ => Err(format!("`{text}` is not a range of lines such as 10:20, or 10: for the rest")),
        }
    }

    pub fn new(first: usize, last: Option<usize>) -> Result<Lines, String> {
        match last {
            _ if first == 0 => Err("lines are counted from 1".into()),
            Some(last) if last < first => Err(format!("the range ends at line {last}, before it starts at {first}")),
            _ => Ok(Lines { first, last }),
        }
    }
}

impl Operation {
    /// The file that it starts from.
    pub fn path(&self) -> &str {
        match self {
            Operation::Edit { path, .. }
            | Operation::Write { path, .. }
            | Operation::Insert { path, .. }
            | Operation::Append { path, .. }
            | Operation::Remove { path }
            | Operation::Move { from: path, .. } => path,
            Operation::Patch(patch) => patch.files.first().map_or("", |file| &file.path),
        }
    }

    /// The files that it starts from, of which only a patch has several.
    pub fn sources(&self) -> Vec<&str> {
        match self {
            Operation::Patch(patch) => patch.files.iter().map(|file| file.path.as_str()).collect(),
            other => vec![other.path()],
        }
    }

    /// Every path that it names.
    pub fn paths_mut(&mut self) -> Vec<&mut String> {
        match self {
            Operation::Edit { path, .. }
            | Operation::Write { path, .. }
            | Operation::Insert { path, .. }
            | Operation::Append { path, .. }
            | Operation::Remove { path } => vec![path],
            Operation::Move { from, to } => vec![from, to],
            Operation::Patch(patch) => patch.files.iter_mut().flat_map(FilePatch::paths_mut).collect(),
        }
    }
}

impl Expectation {
    /// Takes `VERSION` and `PATH=VERSION`.
    pub fn parse(text: &str) -> Result<Expectation, String> {
        let (path, version) =
            text.rsplit_once('=').map_or((None, text), |(path, version)| (Some(path.into()), version));
        Ok(Expectation { path, version: Expected::parse(version)? })
    }
}

impl Expected {
    pub fn parse(text: &str) -> Result<Expected, String> {
        if text == "none" {
            Ok(Expected::Missing)
        } else if (7..=64).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            Ok(Expected::Prefix(text.to_ascii_lowercase()))
        } else {
            Err(format!("`{text}` is not a version: give 7 or more hex digits, or `none` for a missing file"))
        }
    }

    pub fn matches(&self, version: Option<Version>) -> bool {
        match (self, version) {
            (Expected::Missing, None) => true,
            (Expected::Prefix(prefix), Some(version)) => version.to_string().starts_with(prefix),
            _ => false,
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Expected::Missing => "none",
            Expected::Prefix(prefix) => prefix,
        })
    }
}
