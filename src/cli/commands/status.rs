//! `editgate status`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::review;

/// List the files that agents have changed and nobody has committed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate status")]
pub(crate) struct Status;

impl Status {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(review::status)
    }
}
