//! `editgate review`.

use crate::base::{Error, IoContext, Result, SystemError};
use crate::commands::review;
use crate::front::cli::context::Context;
use crate::front::cli::output::Reply;
use crate::front::cli::screen;
use crate::front::render::{Frontend, Outcome, Render};

/// Go through the agents' uncommitted hunks, and keep or reject each
///
/// Without a terminal, or with --json, it lists them.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate review")]
pub(crate) struct Review {
    /// Show the hunks that were kept earlier too
    #[arg(long)]
    all: bool,
    /// Say that these hunks are your own work, so that undo and promote leave them
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with = "all")]
    mine: Vec<String>,
}

impl Review {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        if !self.mine.is_empty() {
            return context
                .ask(|gate| review::decide(gate, review::Decisions { mine: self.mine, ..Default::default() }));
        }
        let output = context.output;
        let answer = context.caller().ask(|gate| review::to_review(gate, self.all));
        let listed = match &answer.result {
            Ok(listed) if output.is_interactive() && !listed.hunks.is_empty() => listed,
            _ => return Ok(answer.render(Frontend::Shell).into()),
        };
        output.print_warnings(&[&answer.warnings[..], &listed.warnings].concat());
        let decisions = screen::review(&listed.hunks, output.is_coloured(&std::io::stdout()), &context.control());
        match decisions.cannot("use the terminal")? {
            // A request of its own, since the project and its config may have changed while the screen was open.
            Some(decisions) => context.ask(|gate| review::decide(gate, decisions)),
            None => {
                let cancelled = Error::from(SystemError::Cancelled).render(Frontend::Shell);
                Ok(Outcome { next_action: Some("`editgate review` starts again.".into()), ..cancelled }.into())
            }
        }
    }
}
