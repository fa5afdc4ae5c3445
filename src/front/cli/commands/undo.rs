//! `editgate undo`.

use crate::base::Result;
use crate::commands::revert;
use crate::content::request::{UndoRequest, WhichTurn};
use crate::front::cli::context::Context;
use crate::front::cli::options::RevisionFlags;
use crate::front::cli::output::Reply;
use crate::front::render::{Frontend, Render};

/// Reverse a change, keeping what others did since
///
/// With no revision it takes the session's last change that is not yet undone. Undoing an undo redoes.
#[derive(clap::Args)]
#[command(
    visible_alias = "rollback",
    after_help = "Examples:\n  editgate undo\n  editgate undo --turn\n  editgate undo --all --by agent-one"
)]
pub(crate) struct Undo {
    /// The revision to reverse
    #[arg(conflicts_with_all = ["all", "by", "turn", "hunks"])]
    rev: Option<String>,
    /// Reverse every change of the session, as one revision
    #[arg(long)]
    all: bool,
    /// Reverse a turn, as one revision; without an id, the newest that is not yet undone
    #[arg(long, value_name = "ID", num_args = 0..=1, require_equals = true, default_missing_value = WhichTurn::LAST, conflicts_with = "all")]
    turn: Option<String>,
    /// Another session's changes, and its subagents' (a unique start of its id will do)
    #[arg(long, value_name = "SESSION", allow_hyphen_values = true)]
    by: Option<String>,
    /// Take out these pending hunks instead; `diff` lists their ids
    #[arg(long = "hunk", value_name = "ID", num_args = 1.., conflicts_with_all = ["all", "by", "turn"])]
    hunks: Vec<String>,
    /// Only in this file or directory; repeatable
    #[arg(long = "path", value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
    /// Only what is not committed yet
    #[arg(long)]
    pending: bool,
    /// Where later work overlaps, land conflict markers instead of refusing
    #[arg(long)]
    markers: bool,
    #[command(flatten)]
    flags: RevisionFlags,
}

impl Undo {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let Undo { rev, all, turn, by, hunks, paths, pending, markers, flags } = self;
        let (turn, options) = (turn.map(Into::into), flags.into());
        let request =
            UndoRequest { rev, all, by, turn, hunks, paths, pending, markers, options, ..UndoRequest::default() };
        Ok(context.caller().ask_to_undo(|gate| revert::undo(gate, &request)).render(Frontend::Shell).into())
    }
}
