//! `editgate sessions`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::review;

/// List the sessions, and the files that each changed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate sessions")]
pub(crate) struct Sessions;

impl Sessions {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(review::sessions)
    }
}
