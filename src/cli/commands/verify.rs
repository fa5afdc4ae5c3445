//! `editgate verify`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::verify;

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
