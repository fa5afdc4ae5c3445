//! A refusal on its way to the caller: a code, a cause and a way out.

use std::fmt::Display;
use std::io;

use serde::Serialize;

use super::{Block, Code, NextAction, Outcome};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub(crate) struct Error(Box<Outcome>);

impl Error {
    /// `next_action` is worded for the command line; see [`Error::in_json`].
    pub fn new(code: Code, message: impl AsRef<str>, next_action: impl Into<String>) -> Self {
        let mut outcome = Outcome::new(code, message);
        outcome.next_action = Some(NextAction { flags: next_action.into(), json: None });
        Error(Box::new(outcome))
    }

    pub fn bad_request(message: impl AsRef<str>, next_action: impl Into<String>) -> Self {
        Error::new(Code::BadRequest, message, next_action)
    }

    /// The refusal of a guard that can be lifted. `mend` is a sentence that says how to pass it instead.
    pub fn liftable(code: Code, message: impl AsRef<str>, mend: &str) -> Self {
        Error::new(code, message, format!("{mend} If it is meant, repeat it with --allow {code}."))
            .in_json(format!("{mend} If it is meant, repeat it with \"allow\": [\"{code}\"]."))
    }

    /// `doing` completes "cannot ...".
    pub fn io(doing: impl Display, cause: &io::Error) -> Self {
        use io::ErrorKind::*;
        let next_action = match cause.kind() {
            StorageFull | QuotaExceeded => "Free some disk space, then try again.",
            FileTooLarge => "Raise the limit on file size (ulimit -f), then try again.",
            PermissionDenied | ReadOnlyFilesystem => "Give this user access to it, then try again.",
            _ => "Remove the cause, then try again.",
        };
        Error::new(Code::Io, format!("cannot {doing}: {cause}"), next_action)
    }

    /// Words the next action for callers that pass JSON fields, where it names a flag or a command.
    pub fn in_json(mut self, next_action: impl Into<String>) -> Self {
        if let Some(action) = &mut self.0.next_action {
            action.json = Some(next_action.into());
        }
        self
    }

    /// Replaces the next action, in both wordings.
    pub fn instead(mut self, next_action: impl Into<String>) -> Self {
        self.0.next_action = Some(NextAction { flags: next_action.into(), json: None });
        self
    }

    pub fn text(self, text: impl Into<String>) -> Self {
        self.block(Block::Text(text.into()))
    }

    pub fn block(mut self, block: Block) -> Self {
        self.0.body.push(block);
        self
    }

    pub fn field(mut self, name: &str, value: impl Serialize) -> Self {
        self.0.set_field(name, value);
        self
    }

    pub fn code(&self) -> Code {
        self.0.code
    }

    pub fn outcome(&self) -> &Outcome {
        &self.0
    }

    pub fn outcome_mut(&mut self) -> &mut Outcome {
        &mut self.0
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        *error.0
    }
}

pub(crate) trait IoContext<T> {
    /// Turns a system error into an `io` refusal; `doing` completes "cannot ...".
    fn cannot(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::io(doing, &cause.into()))
    }
}
