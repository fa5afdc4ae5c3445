//! Puts results and refusals into words for each front end. Flags, JSON keys, colours and columns are here, and nowhere
//! in the core. No I/O.

mod change;
mod check;
mod hosts;
mod hunks;
mod json;
mod notice;
mod outcome;
mod read;
mod recovery;
mod refusal;
mod review;
mod setup;
mod shell;
mod status;
mod terminal;
mod upkeep;
mod verdicts;

pub(crate) use check::{github, sarif};
pub use outcome::Outcome;
pub(crate) use outcome::{Block, FileReport, Layout, Row, Tone};
#[cfg(feature = "cli")]
pub(crate) use review::ago;
pub(crate) use shell::{about_a_command, about_a_turn};
pub(crate) use terminal::Palette;

use crate::base::SessionId;
use crate::base::words::shell_quoted;
use crate::gate::Answer;

/// How the reader talks to editgate, which is how advice has to be spelled.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Frontend<'a> {
    Shell,
    Json,
    /// A host's own tool, which takes none of editgate's options.
    Hook(Way<'a>),
}

/// How an agent whose own tool was denied can reach editgate.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Way<'a> {
    Shell(&'a SessionId),
    Tools,
}

pub(crate) trait Render {
    fn render(&self, to: Frontend<'_>) -> Outcome;
}

impl Frontend<'_> {
    /// Advice that names an option or a command of editgate's.
    fn pick(self, for_shell: impl Into<String>, for_json: impl Into<String>) -> String {
        match self {
            Frontend::Shell => for_shell.into(),
            Frontend::Json => for_json.into(),
            Frontend::Hook(Way::Tools) => format!(
                "{} That takes editgate's MCP tools: `read` the file, then make the change with `edit`, `write` or \
                 `apply`. If they are refused, tell the user.",
                for_json.into()
            ),
            Frontend::Hook(Way::Shell(session)) => {
                let (advice, session) = (for_shell.into(), shell_quoted(session.as_str()));
                format!(
                    "{advice} That takes the shell: `editgate --session {session} read` the file, then make the change \
                     with `editgate --session {session} edit`, `write` or `apply`."
                )
            }
        }
    }
}

impl<T: Render> Render for Answer<T> {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let outcome = self.result.as_ref().map_or_else(|error| error.render(to), |result| result.render(to));
        outcome.with_reports(&[], &self.warnings)
    }
}

impl Render for Box<dyn Render> {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        (**self).render(to)
    }
}

/// For a front end that has put its result together itself.
impl Render for Outcome {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        self.clone()
    }
}
