//! `editgate setup`.

use crate::cli::context::Context;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::setup::hosts::Target;

/// Add the gate to this project's settings for an agent, pre-commit or GitHub
///
/// All else in the settings stays as it is, and twice is the same as once.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate setup claude")]
pub(crate) struct Setup {
    /// What to set up
    host: Target,
    /// Print the settings as they would be, and write nothing
    #[arg(long)]
    print: bool,
}

impl Setup {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        context.ask(|gate| if self.print { self.host.print(gate) } else { self.host.install(gate) })
    }
}
