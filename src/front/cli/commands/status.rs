//! `editgate status`.

use crate::base::Result;
use crate::commands::review;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// Show the checks, what agents did, and what needs a look
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate status")]
pub(crate) struct Status;

impl Status {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(review::status)
    }
}
