//! `editgate review`.

use crate::base::{Error, IoContext, Result, SystemError};
use crate::commands::review;
use crate::commands::review::{ReviewRequest, ShownHunk};
use crate::content::request::WhichTurn;
use crate::front::cli::context::Context;
use crate::front::cli::options::turn_meant;
use crate::front::cli::output::Reply;
use crate::front::cli::screen;
use crate::front::render::{Frontend, Outcome, Render};
use crate::repo::history::SessionNames;

/// Go through the agents' hunks, and keep or reject each
///
/// Without a terminal, or with --json, it lists them.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  editgate review")]
pub(crate) struct Review {
    /// Only the hunks in these files or directories
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
    /// A turn's hunks, committed or not; without an id, the newest turn's
    #[arg(long, value_name = "ID", num_args = 0..=1, require_equals = true, default_missing_value = WhichTurn::LAST)]
    turn: Option<String>,
    /// Show the hunks that were kept earlier too
    #[arg(long)]
    all: bool,
    /// Say that these hunks are your own work, so that undo and promote leave them
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with_all = ["all", "turn"])]
    mine: Vec<String>,
}

impl Review {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        if !self.mine.is_empty() {
            return context
                .ask(|gate| review::decide(gate, review::Decisions { mine: self.mine, ..Default::default() }));
        }
        let output = context.output;
        let Review { mut paths, turn, all, .. } = self;
        let answer = context.answer(|gate| {
            let turn = turn_meant(gate, turn, &mut paths);
            review::to_review(gate, &ReviewRequest { all, turn, paths })
        });
        let listed = match &answer.result {
            Ok(listed) if output.is_interactive() && !listed.hunks.is_empty() => listed,
            _ => return Ok(context.in_words(&answer).into()),
        };
        output.print_warnings(&[&answer.warnings[..], &listed.warnings].concat());
        let names = answer.project.as_deref().map(SessionNames::of).unwrap_or_default();
        let hunks =
            Vec::from_iter(listed.hunks.iter().map(|it| ShownHunk { session: names.short(&it.session), ..it.clone() }));
        let decisions = screen::review(&hunks, output.is_coloured(&std::io::stdout()), &context.control());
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
