//! A change, put together step by step.

use crate::base::{Error, Guard, Result};
use crate::content::request::{ChangeOptions, ChangeRequest, Expectation, Expected, Operation};
use crate::front::agent::batch;

/// Operations that land together or not at all. Later ones see earlier ones.
///
/// Paths are absolute, or relative to the client's directory.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Change {
    steps: Vec<Step>,
    expected: Vec<(String, String)>,
    options: ChangeOptions,
}

#[derive(Clone, Debug)]
enum Step {
    Operation(Operation),
    Patch(Vec<u8>),
}

impl Change {
    /// A change with no operations yet.
    pub fn new() -> Change {
        Change::default()
    }

    /// Replaces the one exact match of `old`.
    pub fn edit(self, path: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Change {
        self.then(Operation::Edit { path: path.into(), old: old.into(), new: new.into(), all: false })
    }

    /// Replaces every match of `old`.
    pub fn edit_all(self, path: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Change {
        self.then(Operation::Edit { path: path.into(), old: old.into(), new: new.into(), all: true })
    }

    /// Creates a file, or replaces all of its text. An existing file keeps its encoding, line endings and mode.
    pub fn write(self, path: impl Into<String>, text: impl Into<String>) -> Change {
        self.then(Operation::Write { path: path.into(), content: text.into().into_bytes() })
    }

    /// Inserts whole lines; line 0 is the top.
    pub fn insert(self, path: impl Into<String>, after_line: usize, text: impl Into<String>) -> Change {
        self.then(Operation::Insert { path: path.into(), after_line, text: text.into() })
    }

    /// Adds text at the end of a file, which need not have been read.
    pub fn append(self, path: impl Into<String>, text: impl Into<String>) -> Change {
        self.then(Operation::Append { path: path.into(), text: text.into() })
    }

    /// Removes a file.
    pub fn remove(self, path: impl Into<String>) -> Change {
        self.then(Operation::Remove { path: path.into() })
    }

    /// Moves a file to a name that is free.
    pub fn rename(self, from: impl Into<String>, to: impl Into<String>) -> Change {
        self.then(Operation::Move { from: from.into(), to: to.into() })
    }

    /// Adds whatever `editgate apply` takes: a unified diff, a Codex patch, SEARCH/REPLACE blocks or JSON operations.
    pub fn patch(mut self, patch: impl Into<Vec<u8>>) -> Change {
        self.steps.push(Step::Patch(patch.into()));
        self
    }

    /// Names the version that a file must have, in place of a read: 7 or more hex digits, or `none`.
    pub fn expect(mut self, path: impl Into<String>, version: impl Into<String>) -> Change {
        self.expected.push((path.into(), version.into()));
        self
    }

    /// Lifts a guard, unless the project forbids that. The revision records it.
    pub fn allow(mut self, guard: Guard) -> Change {
        self.options.allow.push(guard);
        self
    }

    /// Sets the revision's message.
    pub fn message(mut self, message: impl Into<String>) -> Change {
        self.options.message = Some(message.into());
        self
    }

    /// Makes a repeat of this change return the first result and do nothing.
    pub fn key(mut self, key: impl Into<String>) -> Change {
        self.options.key = Some(key.into());
        self
    }

    /// Runs the guards and the verifiers, but changes nothing.
    pub fn dry_run(mut self) -> Change {
        self.options.dry_run = true;
        self
    }

    fn then(mut self, operation: Operation) -> Change {
        self.steps.push(Step::Operation(operation));
        self
    }

    pub(super) fn request(&self) -> Result<ChangeRequest> {
        let mut request = ChangeRequest { operations: Vec::new(), options: self.options.clone() };
        let unliftable = request.options.allow.iter().find_map(|guard| Guard::liftable_at_the_gate(guard.name()).err());
        if let Some(why) = unliftable {
            return Err(Error::bad_request(why, "Leave that guard out."));
        }
        for (path, version) in &self.expected {
            let version = Expected::parse(version).map_err(|why| Error::bad_request(why, "Correct the version."))?;
            request.options.expect.push(Expectation { path: Some(path.clone()), version });
        }
        for step in &self.steps {
            match step {
                Step::Operation(operation) => request.operations.push(operation.clone()),
                Step::Patch(patch) => {
                    let parsed = batch::parse(patch, None, request.options)?;
                    request.operations.extend(parsed.operations);
                    request.options = parsed.options;
                }
            }
        }
        Ok(request)
    }
}
