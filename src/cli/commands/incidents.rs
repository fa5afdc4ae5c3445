//! `editgate incidents`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::recovery;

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
