//! `editgate breaker`.

use crate::base::Result;
use crate::commands::recovery;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// Show or reset the breaker that stops recovery from stale edits
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate breaker status")]
pub(crate) struct Breaker {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say whether it is open and why, with the counts of recovery's outcomes
    #[command(after_help = "Example:\n  editgate breaker status")]
    Status,
    /// Close it, after a review of the incidents
    #[command(after_help = "Example:\n  editgate breaker reset --reviewed-by \"$USER\"")]
    Reset {
        /// Who reviewed them
        #[arg(long, value_name = "NAME")]
        reviewed_by: String,
        /// Do not wait for the cooldown
        #[arg(long)]
        force: bool,
    },
}

impl Breaker {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        match self.action {
            Action::Status => context.ask(recovery::breaker_status),
            Action::Reset { reviewed_by, force } => {
                context.ask(|gate| recovery::reset_breaker(gate, &reviewed_by, force))
            }
        }
    }
}
