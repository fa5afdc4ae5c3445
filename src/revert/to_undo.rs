//! Which revisions an `undo` means: one by name, a turn's, or a session's.

use super::reversal::Reversal;
use crate::error::{HistoryError, Result};
use crate::gate::Planner;
use crate::history::{History, Kind, Record, Revision, Turn, is_under};
use crate::project::{Change, Project};
use crate::request::{UndoRequest, WhichTurn};
use crate::review::names::{revision, select, session_by};
use crate::turn::{self, Work};

#[derive(Default)]
pub(super) struct ToUndo {
    /// Newest first, and never empty.
    pub revisions: Vec<(Revision, Record)>,
    /// Those that were passed over, since another session's command may have made them.
    pub uncertain: Vec<(Revision, Record)>,
    pub turn: Option<Turn>,
    /// Whose work was asked for, unless a revision was named.
    pub session: String,
}

impl ToUndo {
    pub fn of(planner: &Planner<'_>, request: &UndoRequest) -> Result<ToUndo> {
        let found = match (&request.rev, &request.turn) {
            (Some(name), _) => {
                let revisions = vec![named_for_undo(&planner.gate.project, planner.history, name)?];
                ToUndo { revisions, ..ToUndo::default() }
            }
            (None, Some(which)) => of_turn(planner, which, request.by.as_deref())?,
            (None, None) => of_session(planner, request)?,
        };
        let refusal = match (found.uncertain.as_slice(), &found.turn) {
            _ if !found.revisions.is_empty() => return Ok(found),
            ([], Some(turn)) => HistoryError::TurnUndone(turn.id.clone()),
            ([], None) => HistoryError::NothingLeftToUndo(found.session),
            (uncertain, _) => {
                HistoryError::OnlyUncertainLeft(uncertain.iter().map(|(revision, _)| *revision).collect())
            }
        };
        Err(refusal.into())
    }
}

fn named_for_undo(project: &Project, history: &History, name: &str) -> Result<(Revision, Record)> {
    let revision = revision(project, history, name)?;
    let record = history.record(revision)?;
    if !record.is_by_the_gate() {
        Err(HistoryError::UndoObserved(revision).into())
    } else if history.is_undone(revision)? {
        Err(HistoryError::AlreadyUndone(revision).into())
    } else if history.boundary()? == Some(revision) {
        Err(HistoryError::UndoDropped(revision).into())
    } else {
        Ok((revision, record))
    }
}

fn of_turn(planner: &Planner<'_>, which: &WhichTurn, by: Option<&str>) -> Result<ToUndo> {
    let (project, history) = (&planner.gate.project, planner.history);
    let split = |work: &Work| {
        let (mut standing, boundary) = (work.standing(history)?, history.boundary()?);
        standing.retain(|(revision, _)| Some(*revision) != boundary);
        Result::<(Vec<_>, Vec<_>)>::Ok(standing.into_iter().partition(|(_, it)| it.is_surely_of(&work.turn.session)))
    };
    let is_open = |work: &Work| Ok(!work.is_undone(history)? && !is_still_gone(project, history, &split(work)?.0)?);
    let work = turn::find(planner.gate, history, which, by, is_open)?;
    let (revisions, uncertain) = split(&work)?;
    Ok(ToUndo { revisions, uncertain, session: work.turn.session.clone(), turn: Some(work.turn) })
}

fn of_session(planner: &Planner<'_>, request: &UndoRequest) -> Result<ToUndo> {
    let (project, history) = (&planner.gate.project, planner.history);
    let session = match &request.by {
        Some(prefix) => session_by(history, prefix)?.unwrap_or_else(|| prefix.clone()),
        None => planner.gate.session.to_string(),
    };
    let is_subagent = |id: &str| id != session && is_under(id, &session);
    let walk: Box<dyn Iterator<Item = _>> =
        if request.by.is_some() && history.sessions()?.iter().any(|other| is_subagent(other.id.as_str())) {
            Box::new(history.walk(history.head()?)?)
        } else {
            Box::new(history.walk_session(&session)?)
        };
    let selection = select(project, history, request.path.as_slice())?;
    let (mut found, boundary) = (ToUndo::default(), history.boundary()?);
    for step in walk {
        let step = step?;
        let (revision, record) = &step;
        let is_wanted = record.is_by_the_gate()
            && record.kind != Kind::Undo
            && record.session.iter().any(|id| is_under(id, &session))
            && Some(*revision) != boundary
            && record.files.iter().any(|file| selection.covers(&file.path));
        if !is_wanted || history.is_undone(*revision)? {
            continue;
        } else if !record.is_surely_of(&session) {
            found.uncertain.push(step);
        } else if request.all {
            found.revisions.push(step);
        } else if !is_still_gone(project, history, std::slice::from_ref(&step))? {
            found.revisions.push(step);
            break;
        }
    }
    Ok(ToUndo { session: session.clone(), ..found })
}

/// Whether an earlier `undo` found the work gone, and it has not come back, as out of a stash.
fn is_still_gone(project: &Project, history: &History, revisions: &[(Revision, Record)]) -> Result<bool> {
    let mut reversal = Reversal::new(project, history);
    for (revision, record) in revisions {
        if !history.was_found_gone(*revision)? {
            return Ok(false);
        }
        reversal.take_out(*revision, record)?;
    }
    Ok(!revisions.is_empty() && reversal.files.values().all(Change::is_noop))
}
