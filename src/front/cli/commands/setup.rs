//! `editgate setup`.

use crate::base::Result;
use crate::commands::setup::hosts::{Action, Target};
use crate::commands::setup::{self, AllSettings, Settings, SetupRequest};
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::render::{Frontend, Outcome, Render};
use crate::repo::project::Project;

/// Set editgate up for your agents, pre-commit or GitHub
///
/// Without HOST it does it all: it writes .editgate.toml if there is none, as `init --stepwise` does, and sets up each
/// agent that is installed or has settings in the project. All else in the settings stays as it is, and running it
/// again only adds what is missing.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  editgate setup\n  editgate setup claude --user")]
pub(crate) struct Setup {
    /// What to set up [default: every agent that is in use]
    host: Option<Target>,
    /// Set the agent up for all of your projects, rather than for this one
    #[arg(long)]
    user: bool,
    /// Take out what `setup` added to the agent's settings
    #[arg(long)]
    remove: bool,
    /// Show the diff, and write nothing. With HOST and into a pipe, print the whole files
    #[arg(long)]
    print: bool,
}

impl Setup {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let (action, only_prints) = (if self.remove { Action::Remove } else { Action::Add }, self.print);
        let here = || Project::discover(&context.cwd());
        let Some(target) = self.host else {
            if self.user {
                return Ok(setup::set_up_all_for_user(action, only_prints, here().ok().as_ref())?
                    .render(Frontend::Shell)
                    .into());
            }
            let project = Project::discover_or_begin(&context.cwd());
            let project = if self.remove || project.as_ref().is_ok_and(setup::has_config) { here() } else { project };
            let answer = context.caller().ask_in(project, |gate| setup::set_up_all(gate, action, only_prints));
            return Ok(answer.render(Frontend::Shell).into());
        };
        let request = SetupRequest { target, action, only_prints };
        let shown = |settings: Settings| -> Outcome {
            match only_prints && context.output.is_interactive() {
                true => {
                    AllSettings { action, only_prints, config: None, hosts: vec![settings] }.render(Frontend::Shell)
                }
                false => settings.render(Frontend::Shell),
            }
        };
        if self.user {
            return Ok(shown(setup::set_up_user(request, here().ok().as_ref())?).into());
        }
        context.ask(|gate| setup::set_up_project(gate, request).map(shown))
    }
}
