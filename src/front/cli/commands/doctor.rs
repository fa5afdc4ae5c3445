//! `editgate doctor`.

use crate::base::Result;
use crate::commands::setup;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;

/// Examine the config, the history, the agents' hooks and the stage
///
/// Each verifier runs twice in the stage: on the project as it is, and with the files that it matches broken. One
/// that gives the same result both times does not see the changes that it is meant to judge.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate doctor")]
pub(crate) struct Doctor;

impl Doctor {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(setup::doctor)
    }
}
