//! `editgate verify`.

use crate::base::Result;
use crate::commands::verify;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// Run the verifiers on the working tree, with the held changes
///
/// They run in the stage, so the project stays as it is. A verifier that takes files gets every one that it matches.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate verify")]
pub(crate) struct Verify;

impl Verify {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(verify::verify)
    }
}
