//! `editgate diff`.

use crate::base::Result;
use crate::commands::review;
use crate::content::request::{DiffRequest, WhichTurn};
use crate::front::cli::context::Context;
use crate::front::cli::options::turn_meant;
use crate::front::cli::output::Reply;

/// Show the agents' uncommitted changes, or those since a revision
///
/// Your own changes are left out.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  editgate diff --turn\n  editgate diff --by agent-one\n  editgate diff before-refactor src/"
)]
pub(crate) struct Diff {
    /// A revision, then files or directories; either may be left out
    #[arg(value_name = "REV|PATH", value_hint = clap::ValueHint::AnyPath)]
    words: Vec<String>,
    /// Files or directories, even if they look like a revision
    #[arg(value_name = "PATH", last = true, value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
    /// Only this session's changes (a unique start of its id will do)
    #[arg(long, value_name = "SESSION", allow_hyphen_values = true)]
    by: Option<String>,
    /// Only what one turn changed; without an id, the newest that is not yet undone
    #[arg(long, value_name = "ID", num_args = 0..=1, require_equals = true, default_missing_value = WhichTurn::LAST)]
    turn: Option<String>,
    /// The whole working tree against a checkpoint, whoever changed it
    #[arg(long, conflicts_with_all = ["by", "turn"], requires = "words")]
    all: bool,
    /// Only how many lines each file has gained and lost
    #[arg(long)]
    stat: bool,
}

impl Diff {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let Diff { mut words, paths, by, turn, all, stat } = self;
        context.ask_for_report(|gate| {
            let turn = turn_meant(gate, turn, &mut words);
            let starts_with_rev =
                words.first().map_or(Ok(false), |word| review::names_a_path(gate, word).map(|is_path| !is_path))?;
            let rev = starts_with_rev.then(|| words.remove(0));
            review::diff(gate, &DiffRequest { rev, paths: [words, paths].concat(), by, turn, all, stat })
        })
    }
}
