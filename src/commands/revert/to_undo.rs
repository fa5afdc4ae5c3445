//! Which revisions an `undo` means: one by name, a turn's, or a session's.

use std::collections::BTreeSet;

use super::reversal::Reversal;
use crate::base::{HistoryError, Result, Revision, is_under};
use crate::commands::review::names::{Selection, revision, select};
use crate::content::change::Change;
use crate::content::request::{UndoRequest, WhichTurn};
use crate::gate::{Gate, Planner};
use crate::record::turn::{self, Work};
use crate::repo::history::{History, Kind, Record, Turn, required_session, session_by};
use crate::repo::ownership::{self, Extent};
use crate::repo::project::Project;

type Revisions = Vec<(Revision, Record)>;

#[derive(Default)]
pub(super) struct ToUndo {
    /// Newest first, and never empty. Each has only the files that are to be reversed.
    pub revisions: Revisions,
    /// Those of which nothing is left out.
    pub whole: Vec<Revision>,
    /// Those that were passed over, since another session's command may have made them.
    pub uncertain: Revisions,
    pub turn: Option<Turn>,
    /// Whose work was asked for, unless a revision was named.
    pub session: String,
}

struct Search<'a> {
    project: &'a Project,
    history: &'a History,
    paths: Selection,
    extent: Extent,
}

impl UndoRequest {
    pub(super) fn extent(&self) -> Extent {
        if self.pending { Extent::Pending } else { Extent::All }
    }
}

impl ToUndo {
    pub fn of(planner: &Planner<'_>, request: &UndoRequest) -> Result<ToUndo> {
        let (project, history) = (&*planner.gate.project, planner.history);
        let search =
            Search { project, history, paths: select(project, history, &request.paths)?, extent: request.extent() };
        let mut found = match (&request.rev, &request.turn) {
            (Some(name), _) => ToUndo { revisions: vec![named_for_undo(project, history, name)?], ..ToUndo::default() },
            (None, Some(which)) => search.in_turn(planner.gate, which, request.by.as_deref())?,
            (None, None) => search.in_session(planner.gate, request)?,
        };
        let (commits, head) = (project.commits()?, project.head().commit);
        for (revision, record) in &found.revisions {
            let is_uncommitted = |path| !super::may_be_committed(&commits, path, record.project.commit, head);
            let is_taken = |path| search.paths.covers(path) && (search.extent == Extent::All || is_uncommitted(path));
            found.whole.extend(record.files.iter().all(|file| is_taken(&file.path)).then_some(*revision));
        }
        found.uncertain = still_uncertain(project, history, std::mem::take(&mut found.uncertain))?;
        let had_any = !found.revisions.is_empty();
        (found.revisions, found.uncertain) = (search.narrowed(&found.revisions), search.narrowed(&found.uncertain));
        let refusal = match (found.uncertain.as_slice(), &found.turn) {
            _ if !found.revisions.is_empty() => return Ok(found),
            ([], _) if had_any => HistoryError::NothingToUndoThere(Vec::from_iter(search.paths.0)),
            ([], Some(turn)) => HistoryError::TurnUndone(turn.id.clone()),
            ([], None) => HistoryError::NothingLeftToUndo(found.session),
            (uncertain, _) => {
                let paths =
                    BTreeSet::from_iter(uncertain.iter().flat_map(|(_, it)| &it.files).map(|file| file.path.clone()));
                HistoryError::OnlyUncertainLeft(
                    uncertain.iter().map(|(revision, _)| *revision).collect(),
                    Vec::from_iter(paths),
                )
            }
        };
        Err(refusal.into())
    }
}

/// The turn that the request means in this work tree, if there is work of it to undo.
pub(crate) fn turn_meant(gate: &Gate, request: &UndoRequest) -> Option<Turn> {
    let (project, history) = (&*gate.project, &gate.history_if_any().ok()??);
    let search = Search { project, history, paths: Selection(Default::default()), extent: request.extent() };
    let (which, by) = (request.turn.as_ref()?, required_session(history, request.by.as_deref()).ok()?);
    let found = search.in_turn(gate, which, request.by.as_deref()).unwrap_or_default();
    let of_revisions = found.turn.filter(|_| !found.revisions.is_empty() || !found.uncertain.is_empty());
    let session = by.or_else(|| (!gate.session.is_default()).then(|| gate.session.to_string()));
    let is_meant = |turn: &Turn| match which {
        WhichTurn::Id(id) => !id.is_empty() && turn.id.starts_with(id),
        _ => session.iter().all(|id| is_under(&turn.session, id) || is_under(id, &turn.session)),
    };
    // Neither has a revision.
    let others = [super::private::newest_turn(history, is_meant), super::held::newest_turn(history, is_meant)];
    let is_newer = |turn: &Turn| {
        of_revisions.iter().all(|other| turn.after != other.after && history.reaches(turn.after, other.after))
    };
    others.into_iter().flatten().filter(is_newer).max_by_key(|turn| turn.time).or(of_revisions)
}

/// Whose work is meant: the one named with `by`, or else the caller's.
pub(super) fn session_of(gate: &Gate, history: &History, request: &UndoRequest) -> Result<String> {
    match &request.by {
        Some(prefix) => Ok(session_by(history, prefix)?.unwrap_or_else(|| prefix.clone())),
        None => Ok(gate.session.to_string()),
    }
}

fn named_for_undo(project: &Project, history: &History, name: &str) -> Result<(Revision, Record)> {
    let revision = revision(project, history, name)?;
    let record = history.record(revision)?;
    if !record.is_by_a_session() {
        Err(HistoryError::UndoObserved(revision).into())
    } else if history.is_undone(revision)? {
        Err(HistoryError::AlreadyUndone(revision).into())
    } else if history.boundary()? == Some(revision) {
        Err(HistoryError::UndoDropped(revision).into())
    } else {
        Ok((revision, record))
    }
}

impl Search<'_> {
    fn in_turn(&self, gate: &Gate, which: &WhichTurn, by: Option<&str>) -> Result<ToUndo> {
        let split = |work: &Work| {
            let (mut standing, boundary) = (work.standing(self.history)?, self.history.boundary()?);
            standing.retain(|(revision, _)| Some(*revision) != boundary);
            Result::<(Revisions, Revisions)>::Ok(
                standing.into_iter().partition(|(_, it)| it.is_surely_of(&work.turn.session)),
            )
        };
        let is_open = |work: &Work| {
            let (certain, uncertain) = split(work)?;
            let uncertain = still_uncertain(self.project, self.history, uncertain)?;
            Ok(!work.is_undone(self.history)?
                && if certain.is_empty() { !uncertain.is_empty() } else { !self.is_gone(&certain)? })
        };
        let work = turn::find(gate, self.history, which, by, is_open)?;
        let (revisions, uncertain) = split(&work)?;
        let session = work.turn.session.clone();
        Ok(ToUndo { revisions, uncertain, session, turn: Some(work.turn), whole: Vec::new() })
    }

    fn in_session(&self, gate: &Gate, request: &UndoRequest) -> Result<ToUndo> {
        let history = self.history;
        let session = session_of(gate, history, request)?;
        let is_subagent = |id: &str| id != session && is_under(id, &session);
        let walk: Box<dyn Iterator<Item = _>> =
            if request.by.is_some() && history.sessions()?.iter().any(|other| is_subagent(other.id.as_str())) {
                Box::new(history.walk(history.head()?)?)
            } else {
                Box::new(history.walk_session(&session)?)
            };
        let touching = select(self.project, history, request.touching.as_slice())?;
        let (mut found, boundary) = (ToUndo::default(), history.boundary()?);
        for step in walk {
            let step = step?;
            let (revision, record) = &step;
            let is_wanted = record.is_by_a_session()
                && record.kind != Kind::Undo
                && record.session.iter().any(|id| is_under(id, &session))
                && Some(*revision) != boundary
                && record.files.iter().any(|file| touching.covers(&file.path));
            if !is_wanted || history.is_undone(*revision)? {
                continue;
            } else if !record.is_surely_of(&session) {
                found.uncertain.push(step);
            } else if request.all {
                found.revisions.push(step);
            } else if !self.is_gone(std::slice::from_ref(&step))? {
                found.revisions.push(step);
                break;
            }
        }
        Ok(ToUndo { session: session.clone(), ..found })
    }

    /// Whether there is nothing to take out of them. Of whole revisions the caller is told that once, before they are
    /// passed over; their work may come back, as out of a stash.
    fn is_gone(&self, revisions: &[(Revision, Record)]) -> Result<bool> {
        let is_whole = self.paths.0.is_empty() && self.extent == Extent::All;
        for (revision, _) in revisions.iter().filter(|_| is_whole) {
            if !self.history.was_found_gone(*revision)? {
                return Ok(false);
            }
        }
        let mut reversal = Reversal::of(self.project, self.history, &self.narrowed(revisions), &[], self.extent)?;
        reversal.keep_resolutions(revisions)?;
        Ok(reversal.files.values().all(Change::is_noop) && (is_whole || reversal.conflicts.is_empty()))
    }

    /// With only the files at the paths that were asked for, and both ends of a move.
    fn narrowed(&self, revisions: &[(Revision, Record)]) -> Revisions {
        let mut revisions = revisions.to_vec();
        revisions.iter_mut().for_each(|(_, record)| record.moves = super::moves_of(self.history, record));
        for (_, Record { files, moves, .. }) in revisions.iter_mut().filter(|_| !self.paths.0.is_empty()) {
            moves.retain(|(from, to)| self.paths.covers(from) || self.paths.covers(to));
            files.retain(|file| {
                self.paths.covers(&file.path) || moves.iter().any(|(from, to)| [from, to].contains(&&file.path))
            });
        }
        revisions.retain(|(_, record)| !record.files.is_empty());
        revisions
    }
}

/// Without the files whose uncertain lines have all been given an owner in `review`.
fn still_uncertain(project: &Project, history: &History, mut revisions: Revisions) -> Result<Revisions> {
    let mut claimed = BTreeSet::new();
    for file in revisions.iter().flat_map(|(_, record)| &record.files) {
        claimed.extend(history.was_claimed(&file.path)?.then(|| file.path.clone()));
    }
    if !claimed.is_empty() {
        let pending = ownership::pending(project, history, &|path| claimed.contains(path))?.files;
        claimed.retain(|path| {
            !pending.iter().any(|file| file.path == *path && file.hunks.iter().any(|it| it.author.is_mixed))
        });
    }
    revisions.iter_mut().for_each(|(_, record)| record.files.retain(|file| !claimed.contains(&file.path)));
    revisions.retain(|(_, record)| !record.files.is_empty());
    Ok(revisions)
}
