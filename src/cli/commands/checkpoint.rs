//! `editgate checkpoint`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::upkeep;

/// Name the present state, to restore it later
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate checkpoint before-refactor")]
pub(crate) struct Checkpoint {
    /// Its name
    name: String,
    /// Remove the checkpoint instead
    #[arg(long)]
    delete: bool,
}

impl Checkpoint {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| {
            if self.delete { upkeep::remove_checkpoint(gate, &self.name) } else { upkeep::checkpoint(gate, &self.name) }
        })
    }
}
