//! `editgate incidents`.

use crate::base::Result;
use crate::commands::recovery;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// List the incidents that recovery and failed rollbacks have raised
///
/// `editgate show` opens each evidence URI.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate incidents --json")]
pub(crate) struct Incidents;

impl Incidents {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(recovery::incidents)
    }
}
