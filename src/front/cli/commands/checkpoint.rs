//! `editgate checkpoint`.

use crate::base::Result;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::record::checkpoint;

/// Name the present state of the working tree, to restore it later
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate checkpoint before-refactor")]
pub(crate) struct Checkpoint {
    /// Its name
    #[arg(required_unless_present = "list")]
    name: Option<String>,
    /// Remove the checkpoint instead
    #[arg(long)]
    delete: bool,
    /// List the checkpoints instead
    #[arg(long, conflicts_with_all = ["name", "delete"])]
    list: bool,
}

impl Checkpoint {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| match &self.name {
            Some(name) if self.delete => checkpoint::remove(gate, name),
            Some(name) => checkpoint::add(gate, name),
            None => checkpoint::list(gate),
        })
    }
}
