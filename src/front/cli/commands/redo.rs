//! `editgate redo`.

use crate::base::Result;
use crate::commands::revert;
use crate::front::cli::context::Context;
use crate::front::cli::options::RevisionFlags;
use crate::front::cli::output::Reply;

/// Reverse the newest undo that still stands
///
/// It brings back changes to the project's files. Ignored files, branches and stashes stay as the undo put them back.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate redo")]
pub(crate) struct Redo {
    #[command(flatten)]
    flags: RevisionFlags,
}

impl Redo {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| revert::redo(gate, self.flags.into()))
    }
}
