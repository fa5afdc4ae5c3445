//! `editgate uninstall`.

use std::io::{self, IsTerminal};

use crate::base::{Code, Control, Error, IoContext, Result};
use crate::commands::setup;
use crate::front::cli::context::Context;
use crate::front::cli::output::{Reply, confirms};
use crate::front::render::{Frontend, Outcome, Render};
use crate::repo::project::{Config, Project};

/// Remove editgate's hooks, config and history from this project
///
/// It lists what will go, and asks. Your files and your own entries in the agents' settings stay as they are. Nothing can
/// be undone afterwards, since the history goes, and with it the private copies of ignored and deleted files. Hooks that
/// are set up for all projects stay, and are named. An agent cannot run this command.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate uninstall")]
pub(crate) struct Uninstall {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

impl Uninstall {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        setup::refuse_agents()?;
        // A broken config must not keep anyone from leaving.
        let project = || Project::discover_with(&context.cwd(), |root| Ok(Config::load(root).unwrap_or_default()));
        if !self.yes {
            // Without the signal handlers, so that Ctrl-C ends the question.
            let found = context.caller_with(Control::default()).ask_in(project(), setup::footprint).result?;
            if !found.is_empty() {
                let list = found.render(Frontend::Shell);
                if context.output.json || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
                    let next_action = "To remove all this for good, run `editgate uninstall --yes`.";
                    let refusal = Error::bad_request("there is no terminal to ask at. This would go:", next_action);
                    let refusal = refusal.render(Frontend::Shell);
                    return Ok(Outcome { body: list.body, fields: list.fields, ..refusal }.into());
                }
                let question = context.output.render(&list, &io::stderr()) + "\nRemove it? This cannot be undone.";
                if !confirms(io::stderr(), &question).cannot("ask at the terminal")? {
                    return Ok(Outcome::new(Code::Unchanged, "nothing was removed").into());
                }
                let answer = context.caller().ask_in(project(), setup::uninstall);
                let outcome = answer.render(Frontend::Shell);
                // The list is still on the screen.
                return Ok(if outcome.is_error() { outcome } else { Outcome { body: Vec::new(), ..outcome } }.into());
            }
        }
        Ok(context.caller().ask_in(project(), setup::uninstall).render(Frontend::Shell).into())
    }
}
