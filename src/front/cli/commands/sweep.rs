//! `editgate sweep`.

use crate::base::Result;
use crate::commands::upkeep;
use crate::front::cli::context::Context;
use crate::front::cli::options::CheckFlags;
use crate::front::cli::output::Reply;

/// List or remove old files in scratch folders
///
/// `[sweep]` in .editgate.toml says which. Tracked, protected and kept files stay, and `undo` brings the rest back.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  editgate sweep\n  editgate sweep --apply")]
pub(crate) struct Sweep {
    /// Remove the files, as one revision
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    flags: CheckFlags,
}

impl Sweep {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| if self.apply { upkeep::sweep(gate, &self.flags.into()) } else { upkeep::sweep_list(gate) })
    }
}
