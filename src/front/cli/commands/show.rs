//! `editgate show`.

use crate::base::Result;
use crate::commands::review;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// Show a turn's changes, or a revision with its verifiers' output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate show edits~1")]
pub(crate) struct Show {
    /// The revision (`edits` is the newest), a turn, or an evidence URI of recovery's
    #[arg(default_value = "edits")]
    rev: String,
    /// For a turn, only how many lines each file has gained and lost
    #[arg(long)]
    stat: bool,
}

impl Show {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask_for_report(|gate| review::show(gate, &self.rev, self.stat))
    }
}
