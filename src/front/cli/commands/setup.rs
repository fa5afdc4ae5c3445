//! `editgate setup`.

use crate::base::Result;
use crate::commands::setup::hosts::{Action, Target};
use crate::commands::setup::{self, SetupRequest};
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::render::{Frontend, Render};

/// Add editgate to the settings of an agent, pre-commit or GitHub
///
/// All else in the settings stays as it is, and twice is the same as once.  Entries that are missing are added.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate setup claude")]
pub(crate) struct Setup {
    /// What to set up
    host: Target,
    /// Set the agent up for all of your projects, rather than for this one
    #[arg(long)]
    user: bool,
    /// Take out what `setup` added
    #[arg(long)]
    remove: bool,
    /// Print the settings as they would be, and write nothing
    #[arg(long)]
    print: bool,
}

impl Setup {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let action = if self.remove { Action::Remove } else { Action::Add };
        let request = SetupRequest { target: self.host, action, only_prints: self.print };
        if self.user {
            return Ok(setup::set_up_user(request)?.render(Frontend::Shell).into());
        }
        context.ask(|gate| setup::set_up_project(gate, request))
    }
}
