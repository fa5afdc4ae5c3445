//! `editgate sessions`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::gate::Gate;
use crate::outcome::Result;

/// List the sessions, and the files that each changed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate sessions")]
pub(crate) struct Sessions;

impl Sessions {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(Gate::sessions)
    }
}
