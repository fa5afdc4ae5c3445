//! `editgate git`.

use crate::base::words::excerpt;
use crate::base::{Result, SystemError};
use crate::commands::review;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::render::Outcome;
use crate::repo::git::Run;

/// Run a git command that reads the history
///
/// Paths are relative to the project root. Commands that would change the history are refused.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  editgate git log -p\n  editgate git blame edits -- src/main.rs")]
pub(crate) struct Git {
    /// The git command and its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<String>,
}

impl Git {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        if context.output.json {
            return context.ask(|gate| {
                let printed = review::git_on_history(gate, &self.args)?.run()?;
                Ok(Outcome::ok(format!("git {}", self.args.join(" ")))
                    .text(excerpt(&String::from_utf8_lossy(&printed))))
            });
        }
        let answer = context.caller().ask(|gate| review::git_on_history(gate, &self.args));
        context.output.print_warnings(&answer.warnings);
        Err(SystemError::GitMissing(crate::base::platform::process::exec(&mut answer.result?)).into())
    }
}
