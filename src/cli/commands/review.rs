//! `editgate review`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::review;

/// Go through the pending hunks, and keep or reject each
///
/// Without a terminal, or with --json, it lists them.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate review")]
pub(crate) struct Review {
    /// Show the hunks that were kept earlier too
    #[arg(long)]
    all: bool,
}

impl Review {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| review::to_review(gate, self.all))
    }
}
