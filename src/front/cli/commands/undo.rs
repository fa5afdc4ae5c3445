//! `editgate undo`.

use crate::base::words::as_typed;
use crate::base::{Code, Error, HistoryError, Result};
use crate::commands::{revert, review};
use crate::content::request::{DiffRequest, UndoRequest, WhichTurn};
use crate::front::cli::context::Context;
use crate::front::cli::options::RevisionFlags;
use crate::front::cli::output::{Reply, confirms};
use crate::front::render::Outcome;
use crate::gate::Gate;
use crate::record::calls::is_in_agents_shell;

/// Reverse a change, keeping what others did since
///
/// With no revision it takes the session's last change that is not yet undone. At a terminal, with none of your own, it
/// offers the newest turn. `redo` reverses it.
#[derive(clap::Args)]
#[command(
    visible_alias = "rollback",
    after_help = "Examples:\n  editgate undo\n  editgate undo --turn\n  editgate undo --all --by agent-one"
)]
pub(crate) struct Undo {
    /// The revision or the turn to reverse
    #[arg(conflicts_with_all = ["all", "hunks"])]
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
    #[arg(long, hide_short_help = true)]
    pending: bool,
    /// Where later work overlaps, land conflict markers instead of refusing
    #[arg(long, hide_short_help = true)]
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
        let is_bare =
            request.rev.is_none() && request.by.is_none() && request.turn.is_none() && !all && request.hunks.is_empty();
        let outcome = context.outcome(|gate| revert::undo(gate, &as_meant(gate, request.clone())?));
        let may_ask = is_bare && !request.options.dry_run && context.output.is_interactive() && !is_in_agents_shell();
        if may_ask
            && outcome.code() == Code::NothingToUndo
            && let Some(turn) = offer_turn(context, &request)
        {
            let request = UndoRequest { turn: Some(WhichTurn::Id(turn)), ..request };
            return match confirms(std::io::stdout(), "Undo this turn?").unwrap_or(false) {
                true => context.ask(|gate| revert::undo(gate, &request)),
                false => Ok(Outcome::new(Code::Unchanged, "nothing was undone").into()),
            };
        }
        Ok(outcome.into())
    }
}

/// The word may be a turn, or a file.
fn as_meant(gate: &Gate, mut request: UndoRequest) -> Result<UndoRequest> {
    let Some(word) = request.rev.clone() else { return Ok(request) };
    let wants_a_turn = request.turn == Some(WhichTurn::Last);
    if review::names_a_path(gate, &word)? {
        request.paths.extend(request.rev.take());
        if request.turn.is_none() && request.by.is_none() {
            let path = as_typed(&[word.as_str().into()]);
            let advice = format!(
                "`editgate undo --turn --path {path}` takes back what the last prompt changed in it, and `editgate restore HEAD {path}` all that is not committed."
            );
            return Err(Error::bad_request(format!("{word} is a file, and no revision"), advice));
        }
    } else if wants_a_turn || request.turn.is_none() && review::names_a_turn(gate, &word) {
        request.turn = request.rev.take().map(WhichTurn::Id);
    } else if request.by.is_some() {
        return Err(HistoryError::EitherOr("a revision", "a session").into());
    }
    Ok(request)
}

/// Shows the turn that `--turn` would take back, and gives its id.
fn offer_turn(context: &Context, request: &UndoRequest) -> Option<String> {
    let mut id = None;
    let shown = context.outcome(|gate| {
        id = revert::turn_meant(gate, &UndoRequest { turn: Some(WhichTurn::Last), ..request.clone() }).map(|it| it.id);
        let turn = id.clone().map(WhichTurn::Id);
        review::diff(gate, &DiffRequest { turn, stat: true, paths: request.paths.clone(), ..DiffRequest::default() })
    });
    id.filter(|_| !shown.is_error() && context.output.print(&shown) == 0)
}
