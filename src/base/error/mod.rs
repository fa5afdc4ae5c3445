//! Why a request was refused or failed, as data. `render` puts it into words. No I/O.

mod code;
mod refusal;

use std::fmt::Display;
use std::io;

use crate::base::Revision;
use crate::base::path::ProjectPath;
use crate::base::report::{Recovery, VerifierReport, Warning};

pub use code::Code;
pub(crate) use refusal::*;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A request that was refused or failed. It changed no working file, unless its code is [`Code::RollbackFailed`].
///
/// It displays as one line. [`Outcome::from`](crate::Outcome) gives all that a model needs: the diff, the hints, the
/// verifier's output and the next action.
#[derive(Debug)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Debug)]
pub(crate) struct Details {
    pub refusal: Refusal,
    /// Innermost first.
    pub notes: Vec<Note>,
    pub verifiers: Vec<VerifierReport>,
    pub warnings: Vec<Warning>,
}

/// What was going on around a refusal. It may change the way out.
#[derive(Debug)]
pub(crate) enum Note {
    /// A file that is there, where the one that was named is not.
    Lookalike(ProjectPath),
    /// The refused operation of a request that has several.
    Operation {
        index: usize,
        count: usize,
    },
    /// The item of a list of operations that could not be parsed.
    ListItem(usize),
    /// The patch's hunk that has no place in the file.
    Hunk {
        line: usize,
        miss: HunkMiss,
    },
    /// It came from committing the open transaction, which is still open.
    Commit,
    /// A commit hook has changed these files before it failed.
    FixedByHook(Vec<ProjectPath>),
    /// It is about changes that are held, which the refused one would have joined.
    Joining,
    /// The file is stale, and `held` rests on it.
    Held {
        held: ProjectPath,
        stale: ProjectPath,
    },
    /// The changes were made by the command of `run`.
    Command {
        output: String,
        has_expectations: bool,
    },
    /// The config is that of a range's base.
    BaseConfig,
    /// The file is a host's settings, which `setup` was to change.
    Settings,
    /// The verifier could have `on_fail = "hold"`.
    HoldWouldHelp,
    /// The verifier could have `only_new`.
    OnlyNewWouldHelp,
    /// As [`ChangeError::StillHeld`].
    StillHeld(HeldBy),
    /// It came from verifying what `promote` would commit.
    Promote,
    /// It came from verifying what a command would commit or push.
    Denied {
        is_push: bool,
        is_liftable: bool,
    },
    /// It came from verifying this commit of the project's.
    InCommit(Revision),
    /// Another verifier's failure.
    AlsoFailed(Error),
    Recovery(Box<Recovery>),
}

impl Error {
    /// The code that names it.
    pub fn code(&self) -> Code {
        self.0.refusal.code()
    }

    /// The verifiers that ran, the one that refused last.
    pub fn verifiers(&self) -> &[VerifierReport] {
        &self.0.verifiers
    }

    /// What else was found on the way.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    pub(crate) fn refusal(&self) -> &Refusal {
        &self.0.refusal
    }

    pub(crate) fn noting(mut self, note: Note) -> Error {
        self.0.notes.push(note);
        self
    }

    /// `doing` completes "cannot ...".
    pub(crate) fn io(doing: impl Display, cause: io::Error) -> Error {
        SystemError::Io { doing: doing.to_string(), cause, place: None }.into()
    }

    /// Marks a system error as one that moving `place` would get round.
    pub(crate) fn avoidable_by_moving(mut self, movable: Movable) -> Error {
        if let Refusal::System(SystemError::Io { place, .. }) = &mut self.0.refusal {
            *place = Some(movable);
        }
        self
    }
}

impl<R: Into<Refusal>> From<R> for Error {
    fn from(refusal: R) -> Error {
        let refusal = refusal.into();
        Error(Box::new(Details { refusal, notes: Vec::new(), verifiers: Vec::new(), warnings: Vec::new() }))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.refusal().source()
    }
}

pub(crate) trait IoContext<T> {
    /// Turns a system error into an `io` refusal; `doing` completes "cannot ...".
    fn cannot(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::io(doing, cause.into()))
    }
}
