//! `editgate sessions`.

use crate::base::Result;
use crate::commands::review;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// List the sessions, and the files that each changed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate sessions")]
pub(crate) struct Sessions;

impl Sessions {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask_for_report(review::sessions)
    }
}
