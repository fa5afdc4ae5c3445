//! What the library's callers get back.

use crate::base::{Code, Notice, VerifierReport, Warning};
use crate::commands::change::Changed;
use crate::commands::read::Shown;
use crate::front::render::{Frontend, Outcome, Render};
use crate::gate::Answer;
use crate::repo::history::FileChange;

/// A file, or a directory, as it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadResult {
    /// For a model: the numbered lines, and how to go on if they were cut.
    pub content: String,
    /// The git blob id of the file's bytes; `None` for a directory.
    pub version: Option<String>,
    /// Whether a limit cut the text short.
    pub is_truncated: bool,
    /// What else was found on the way.
    pub warnings: Vec<Warning>,
}

/// A change that was not refused.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangeResult {
    /// [`Code::Ok`], [`Code::Unchanged`], [`Code::Held`] or [`Code::DryRun`].
    pub code: Code,
    /// For a model: what happened, the diff and the warnings.
    pub content: String,
    /// The revision's id, if the change has landed.
    pub revision: Option<String>,
    /// Whether it is the result of an earlier request with the same key.
    pub is_replay: bool,
    /// The files that changed, or would.
    pub files: Vec<ChangedFile>,
    /// A unified diff of them, with a long file's part cut short.
    pub diff: String,
    /// The verifiers that ran.
    pub verifiers: Vec<VerifierReport>,
    /// The names of those that were left for when the work is complete.
    pub deferred: Vec<String>,
    /// What else was found on the way.
    pub warnings: Vec<Warning>,
}

/// One file of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChangedFile {
    /// From the project's root.
    pub path: String,
    /// Its version before; `None` if it was missing.
    pub before: Option<String>,
    /// Its version afterwards; `None` if it is removed.
    pub after: Option<String>,
}

fn in_words(result: impl Render, warnings: Vec<Warning>) -> Outcome {
    Answer { result: Ok(result), warnings: warnings.into_iter().map(Notice::Worded).collect(), project: None }
        .render(Frontend::Json)
}

impl ReadResult {
    pub(super) fn new((shown, warnings): (Shown, Vec<Warning>)) -> ReadResult {
        let outcome = in_words(shown, warnings);
        let file = outcome.files.first();
        ReadResult {
            content: outcome.content(),
            version: file.and_then(|file| file.version).map(Into::into),
            is_truncated: file.is_some_and(|file| file.truncated == Some(true)),
            warnings: outcome.warnings.into_iter().map(Into::into).collect(),
        }
    }
}

impl ChangeResult {
    pub(super) fn new((changed, warnings): (Changed, Vec<Warning>)) -> ChangeResult {
        let file = |FileChange { path, before, after }: &FileChange| ChangedFile {
            path: path.to_string(),
            before: before.map(|state| state.version.into()),
            after: after.map(|state| state.version.into()),
        };
        let applied = &changed.applied;
        let (is_replay, diff) = (applied.is_replay, applied.diff.text.clone());
        let files = applied.record.files.iter().map(file).collect();
        let deferred = applied.record.deferred.clone();
        let outcome = in_words(changed, warnings);
        let (code, content, revision) = (outcome.code, outcome.content(), outcome.rev.map(Into::into));
        ChangeResult {
            code,
            content,
            revision,
            is_replay,
            files,
            diff,
            verifiers: outcome.verifiers,
            deferred,
            warnings: outcome.warnings.into_iter().map(Into::into).collect(),
        }
    }
}
