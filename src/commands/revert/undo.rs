//! `undo`: reversing revisions or hunks, so that later work by others stays.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::reversal::Reversal;
use super::to_undo::{self, ToUndo};
use super::{reverts_commit, taken_from};
use crate::base::words::{count, listed};
use crate::base::{Code, HistoryError, Notice, ProjectPath, Result, is_under};
use crate::commands::change::{Changed, submit};
use crate::commands::review::names::select;
use crate::content::change::Change;
use crate::content::request::{Keyed, UndoRequest, WhichTurn};
use crate::gate::{self, ChangeContext, Exemption, Gate, InTransaction, Plan, Planner};
use crate::record::timeline::catch_up;
use crate::record::turn::left_out_as_uncertain;
use crate::repo::history::{Kind, Turn};
use crate::repo::ownership::{self, Hunk};

pub(crate) fn undo(gate: &Gate, request: &UndoRequest) -> Result<Changed> {
    catch_up(gate);
    super::elsewhere::in_each_work_tree(gate, request, |gate, request| super::private::around(gate, request, undo_here))
}

fn undo_here(gate: &Gate, request: &UndoRequest) -> Result<Changed> {
    let UndoRequest { rev, all, by, turn, hunks, pending, options, .. } = request;
    let asked = [("a revision", rev.is_some()), ("all of a session's changes", *all), ("a turn", turn.is_some())];
    let asked = asked.into_iter().chain([("hunks", !hunks.is_empty())]).filter(|(_, is_asked)| *is_asked);
    match Vec::from_iter(asked.map(|(what, _)| what))[..] {
        [_, _] if rev.is_some() && *all => return Err(HistoryError::UndoOneAndAll.into()),
        [one, other, ..] => return Err(HistoryError::EitherOr(one, other).into()),
        _ if by.is_some() && !hunks.is_empty() => return Err(HistoryError::EitherOr("a session", "hunks").into()),
        _ if *all && by.is_none() && gate.session.is_default() => return Err(HistoryError::UndoAllOfDefault.into()),
        _ => {}
    }
    let keyed = Keyed::Undo(request, by.as_deref().or(rev.is_none().then(|| gate.session.as_str())));
    let (key, in_transaction) = (gate::key_for(gate, options, keyed)?, InTransaction::Refuse("it cannot undo"));
    submit(gate, ChangeContext { options, key, in_transaction, stage: None }, |planner| {
        if !hunks.is_empty() {
            plan_hunks(planner, request, hunks)
        } else if *pending && (*all || turn.is_some()) {
            plan_pending(planner, request)
        } else {
            plan_revisions(planner, request)
        }
    })
}

/// A session's or a turn's uncommitted work. Its revisions say the most, such as that it removed an untracked file. Where
/// they cannot be reversed, or `gc --keep` has dropped some, a file's hunks are what is pending of it.
fn plan_pending(planner: &Planner<'_>, request: &UndoRequest) -> Result<Plan> {
    let (gate, project, history) = (planner.gate, &planner.gate.project, planner.history);
    let (selection, boundary) = (select(project, history, &request.paths)?, history.boundary()?);
    let (session, by_revisions) = (to_undo::session_of(gate, history, request)?, plan_revisions(planner, request));
    let files = ownership::pending(project, history, |path| selection.covers(path))?.files;
    let is_anyones = request.turn.is_some() && request.by.is_none() && gate.session.is_default();
    let is_theirs = |hunk: &&Hunk| hunk.session().is_some_and(|id| is_anyones || is_under(id, &session));
    let certain = || files.iter().flat_map(|file| &file.hunks).filter(|hunk| !hunk.author.is_mixed);
    let mut found = ToUndo::of(planner, request).unwrap_or_default();
    let turn_of = |hunk: &Hunk| hunk.author.turn.as_ref().map(|turn| (turn.time, turn.id.clone()));
    let of_turn = |id: &str| certain().filter(|hunk| turn_of(hunk).is_some_and(|(_, its)| its == id)).collect();
    let mut hunks: Vec<_> = match (&request.turn, &found.turn) {
        (None, _) => certain().filter(is_theirs).collect(),
        (_, Some(Turn { id, .. })) | (Some(WhichTurn::Id(id)), None) => of_turn(id),
        _ => Vec::new(),
    };
    let is_planned = by_revisions.as_ref().is_ok_and(|plan| !plan.changes.is_empty());
    let is_stuck = by_revisions.as_ref().is_err_and(|error| error.code() == Code::Conflict);
    if hunks.is_empty() && !is_planned && !is_stuck && matches!(request.turn, Some(WhichTurn::Last)) {
        found = ToUndo::default();
        hunks = certain().filter(is_theirs).filter_map(turn_of).max().map_or_else(Vec::new, |(_, id)| of_turn(&id));
    }
    let mut dropped = HashSet::new();
    if boundary.is_some() {
        dropped.extend(hunks.iter().flat_map(|hunk| &hunk.authors).filter_map(|author| author.revision));
        for (kept, _) in history.walk(history.head()?)?.flatten().filter(|(revision, _)| Some(*revision) != boundary) {
            dropped.remove(&kept);
        }
    }
    if hunks.is_empty() || is_planned && dropped.is_empty() {
        return by_revisions;
    }
    let ids = BTreeSet::from_iter(hunks.iter().map(|hunk| hunk.id.clone()));
    let mut plan = plan_hunks(planner, request, &Vec::from_iter(ids.clone()))?;
    let taken = files.iter().filter(|file| file.hunks.iter().any(|hunk| ids.contains(&hunk.id)));
    let mut done: HashSet<_> = taken.flat_map(|file| file.former_names().chain([file.path.clone()])).collect();
    let rest = Reversal::of(project, history, &found.revisions, request.extent())?;
    done.extend(rest.conflicts.into_iter().map(|(path, _)| path));
    done.extend(found.revisions.iter().flat_map(|(_, it)| it.moves.clone()).flat_map(<[_; 2]>::from));
    plan.changes.extend(rest.files.into_values().filter(|change| !change.is_noop() && !done.contains(&change.path)));
    (plan.record.undoes, plan.is_in_turn) = (found.whole, request.turn.is_none());
    Ok(plan)
}

fn plan_revisions(planner: &Planner<'_>, request: &UndoRequest) -> Result<Plan> {
    let (project, history) = (&planner.gate.project, planner.history);
    let head = history.head()?;
    let ToUndo { revisions, whole, mut uncertain, turn, session } = ToUndo::of(planner, request)?;
    let reversal = Reversal::of(project, history, &revisions, request.extent())?;
    // What goes with a file that the work had created is not left as it is.
    let is_removed = |path: &ProjectPath| {
        reversal.files.get(path).is_some_and(|change| change.before.is_some() && change.after.is_none())
    };

    uncertain.iter_mut().for_each(|(_, record)| record.files.retain(|file| !is_removed(&file.path)));
    let left = uncertain.iter().filter(|(_, record)| !record.files.is_empty()).take(10);
    let left = Vec::from_iter(left.map(|(revision, record)| left_out_as_uncertain(*revision, record)));
    let mut plan = plan_of(planner, reversal, request).map_err(|mut error| {
        error.0.warnings.extend(left.iter().cloned().map(Into::into));
        error
    })?;
    // The work may be gone only because another undo is landing just now.
    plan.head = plan.changes.is_empty().then_some(head);
    plan.prune.extend(revisions.iter().flat_map(|(_, record)| record.directories.clone()));
    plan.record.undoes = whole;
    let of_sessions = revisions.iter().filter_map(|(_, record)| Some((record.session.as_deref()?, &record.files)));
    let work = of_sessions.flat_map(|(session, files)| files.iter().map(move |file| (session, &file.path)));
    plan.record.taken_from = taken_from(&plan.changes, work);
    let heads = revisions.iter().flat_map(|(_, it)| it.files.iter().map(|file| (&file.path, it.project.commit)));
    let (heads, oldest) = (HashMap::<_, _>::from_iter(heads), revisions[revisions.len() - 1].1.project.commit);
    let warnings = &mut plan.record.warnings;
    warnings.extend(reverts_commit(project, &plan.changes, |path| heads.get(path).copied().unwrap_or(oldest))?);
    warnings.extend(left);
    // Otherwise the next `undo --turn` would take this one back, and never reach the turn before.
    plan.is_in_turn = turn.is_none();
    let part = if plan.record.undoes.len() < revisions.len() { "part of " } else { "" };
    plan.record.message = match (turn, revisions.as_slice()) {
        (Some(turn), _) => {
            format!("undo {part}turn {}{}", turn.id, turn.label.map_or(String::new(), |label| format!(": {label}")))
        }
        (None, [(revision, record)]) => format!("undo {part}{}: {}", revision.short(), record.subject()),
        (None, several) => format!("undo {part}{} of session {session}", count(several.len(), "revision")),
    };
    Ok(plan)
}

fn plan_hunks(planner: &Planner<'_>, request: &UndoRequest, hunks: &[String]) -> Result<Plan> {
    let (project, history) = (&planner.gate.project, planner.history);
    let (mut ids, selection) = (hunks.iter().map(String::as_str).collect(), select(project, history, &request.paths)?);
    let (reversal, taken) = Reversal::of_hunks(project, history, &mut ids, |path| selection.covers(path))?;
    if !ids.is_empty() && !request.skips_changed_hunks {
        return Err(HistoryError::UnknownHunks(ids.into_iter().map(Into::into).collect()).into());
    }
    let mut plan = plan_of(planner, reversal, request)?;
    let work =
        taken.iter().flat_map(|(path, hunks)| hunks.iter().filter_map(move |hunk| Some((hunk.session()?, path))));
    plan.record.taken_from = taken_from(&plan.changes, work);
    plan.record.message =
        format!("reject {} in {}", count(taken.values().map(Vec::len).sum(), "hunk"), listed(taken.keys(), 3));
    if !ids.is_empty() {
        plan.record.warnings.push(Notice::HunksChanged(ids.iter().map(ToString::to_string).collect()));
    }
    Ok(plan)
}

fn plan_of(planner: &Planner<'_>, reversal: Reversal<'_>, request: &UndoRequest) -> Result<Plan> {
    let Reversal { files, conflicts, prune, .. } = reversal;
    if !conflicts.is_empty() && (!request.markers || files.values().all(Change::is_noop)) {
        let version =
            |path: &ProjectPath| (path.clone(), files.get(path).and_then(|file| Some(file.before.as_ref()?.version)));
        let files = conflicts.iter().map(|(path, _)| path).collect::<BTreeSet<_>>().into_iter().map(version).collect();
        return Err(HistoryError::UndoConflict { conflicts, files, wants_markers: request.markers }.into());
    }
    let mut plan = planner.plan(Kind::Undo, files.into_values().collect()).exempt(Exemption::Revert);
    plan.prune = prune;
    plan.record.warnings = conflicts.into_iter().map(|(path, why)| Notice::Conflict { path, why }).collect();
    Ok(plan)
}
