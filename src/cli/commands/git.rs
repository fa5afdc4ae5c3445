//! `editgate git`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::outcome::{Code, Error, Outcome, Result, excerpt};
use crate::project::run_git;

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
                let printed = run_git(&mut gate.git_on_history(&self.args)?, b"")?;
                Ok(Outcome::ok(format!("git {}", self.args.join(" ")))
                    .text(excerpt(&String::from_utf8_lossy(&printed))))
            });
        }
        let cause = crate::platform::process::exec(&mut context.gate()?.git_on_history(&self.args)?);
        Err(Error::new(Code::GitFailed, format!("cannot run git: {cause}"), "Install git, or put it on the PATH."))
    }
}
