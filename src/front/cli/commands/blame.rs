//! `editgate blame`.

use crate::base::Result;
use crate::commands::review;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// Show which session wrote each line of a file, and for which prompt
///
/// Lines keep their author through commits, stashes, rebases and moves.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate blame src/main.rs")]
pub(crate) struct Blame {
    /// The file
    #[arg(value_hint = clap::ValueHint::FilePath)]
    path: String,
}

impl Blame {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask_for_report(|gate| review::blame(gate, &self.path))
    }
}
