//! Which guards a request has lifted.

use crate::outcome::{Code, Error, Result};
use crate::project::Project;
use crate::project::config::Guard;

#[derive(Clone, Copy)]
pub(crate) struct Permits<'a> {
    config: &'a Guard,
    asked: &'a [Code],
}

impl<'a> Permits<'a> {
    pub fn new(project: &'a Project, asked: &'a [Code]) -> Self {
        Permits { config: &project.config.guard, asked }
    }

    pub fn lifts(self, code: Code) -> bool {
        (self.asked.contains(&code) || self.config.allow.contains(&code)) && !self.config.never_allow.contains(&code)
    }

    /// Passes if the guard is lifted, and otherwise refuses. `mend` is a sentence on how to pass it.
    pub fn judge(self, code: Code, message: impl AsRef<str>, mend: &str) -> Result<()> {
        if self.lifts(code) {
            Ok(())
        } else if self.config.never_allow.contains(&code) {
            Err(Error::new(
                code,
                message,
                format!("{mend} [guard] never_allow in .editgate.toml keeps this guard from being lifted."),
            ))
        } else {
            Err(Error::liftable(code, message, mend))
        }
    }
}
