//! `editgate undo`.

use crate::cli::context::Context;
use crate::cli::options::RevisionFlags;
use crate::cli::output::Reply;
use crate::error::Result;
use crate::request::UndoRequest;
use crate::revert;

/// Reverse a change, keeping what others did since
///
/// With no revision it takes the session's last change that is not yet undone. Undoing an undo redoes.
#[derive(clap::Args)]
#[command(visible_alias = "rollback", after_help = "Examples:\n  editgate undo\n  editgate undo --all --by agent-one")]
pub(crate) struct Undo {
    /// The revision to reverse
    #[arg(conflicts_with_all = ["all", "by"])]
    rev: Option<String>,
    /// Reverse every change of the session, as one revision
    #[arg(long)]
    all: bool,
    /// Another session's changes (a unique start of its id will do)
    #[arg(long, value_name = "SESSION", allow_hyphen_values = true)]
    by: Option<String>,
    /// Where later work overlaps, land conflict markers instead of refusing
    #[arg(long)]
    markers: bool,
    #[command(flatten)]
    flags: RevisionFlags,
}

impl Undo {
    pub(super) fn run(self, context: &Context) -> Result<Reply> {
        let Undo { rev, all, by, markers, flags } = self;
        context
            .ask(|gate| revert::undo(gate, &UndoRequest { rev, all, by, path: None, markers, options: flags.into() }))
    }
}
