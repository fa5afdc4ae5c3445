//! `undo`: reversing revisions or hunks, so that later work by others stays.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::reversal::Reversal;
use super::to_undo::{self, ToUndo};
use super::unstage::unstage;
use super::{reverts_commit, taken_from};
use crate::base::words::{count, listed};
use crate::base::{HistoryError, Notice, OrLog, ProjectPath, Result, is_under};
use crate::commands::change::{Changed, submit};
use crate::commands::review::names::select;
use crate::content::change::Change;
use crate::content::request::{Keyed, UndoRequest, WhichTurn};
use crate::gate::{self, ChangeContext, Exemption, Gate, Plan, Planner};
use crate::record::timeline::catch_up;
use crate::record::turn::left_out_as_uncertain;
use crate::repo::history::{Kind, Turn};
use crate::repo::ownership::{self, Hunk, OwnedFile};

pub(crate) fn undo(gate: &Gate, request: &UndoRequest) -> Result<Changed> {
    catch_up(gate);
    let changed = super::elsewhere::in_each_work_tree(gate, request, |gate, request| {
        super::held::around(gate, request, |gate, request| super::private::around(gate, request, undo_here))
    })?;
    if !changed.brought_back.is_empty() && changed.applied.changes.is_empty() && !request.options.dry_run {
        super::redo::note_undo_without_revision(gate).or_log("note an undo");
    }
    Ok(changed)
}

fn undo_here(gate: &Gate, request: &UndoRequest) -> Result<Changed> {
    let UndoRequest { rev, all, by, turn, hunks, options, .. } = request;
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
    let (key, in_transaction) = (gate::key_for(gate, options, keyed)?, super::in_transaction(request));
    let plan = |planner: &Planner<'_>| {
        if hunks.is_empty() { plan_work(planner, request) } else { plan_hunks(planner, request) }
    };
    submit(gate, ChangeContext { options, key, in_transaction, stage: None }, plan).inspect(|it| unstage(gate, it))
}

/// The pending hunks of the session or the turn that is meant. `turn` is the one that its revisions were found for.
fn pending_hunks<'a>(
    planner: &Planner<'_>,
    request: &UndoRequest,
    files: &'a [OwnedFile],
    turn: Option<&Turn>,
) -> Result<Vec<(&'a ProjectPath, &'a Hunk)>> {
    let session = to_undo::session_of(planner.gate, planner.history, request)?;
    let is_anyones = request.turn.is_some() && request.by.is_none() && planner.gate.session.is_default();
    let is_theirs = |hunk: &Hunk| hunk.session().is_some_and(|id| is_anyones || is_under(id, &session));
    let all = || files.iter().flat_map(|file| file.hunks.iter().map(|hunk| (&file.path, hunk)));
    let certain = || all().filter(|(_, it)| !it.author.is_mixed);
    let newest = || {
        certain().filter(|(_, it)| is_theirs(it)).filter_map(|(_, it)| it.author.turn.as_ref()).max_by_key(|it| it.time)
    };
    let id = match (&request.turn, turn) {
        (None, _) => return Ok(certain().filter(|(_, hunk)| is_theirs(hunk)).collect()),
        (_, Some(Turn { id, .. })) | (Some(WhichTurn::Id(id)), None) => Some(id),
        _ => newest().map(|turn| &turn.id),
    };
    Ok(certain().filter(|(_, hunk)| id.is_some() && hunk.author.turn.as_ref().map(|turn| &turn.id) == id).collect())
}

fn plan_work(planner: &Planner<'_>, request: &UndoRequest) -> Result<Plan> {
    let (project, history) = (&planner.gate.project, planner.history);
    let head = history.head()?;
    let (found, selection) = (ToUndo::of(planner, request), select(project, history, &request.paths)?);
    let pending = (request.pending && (request.all || request.turn.is_some()))
        .then(|| ownership::pending(project, history, &|path| selection.covers(path)));
    let pending = pending.transpose()?.unwrap_or_default().files;
    let hunks = pending_hunks(planner, request, &pending, found.as_ref().ok().and_then(|it| it.turn.as_ref()))?;
    let ToUndo { revisions, whole, mut uncertain, turn, session } =
        if hunks.is_empty() { found? } else { found.unwrap_or_default() };
    let mut reversal = Reversal::of(project, history, &revisions, &hunks, request.extent())?;
    let kept = if request.markers {
        reversal.mark_conflicts(&revisions).map(|()| None)
    } else {
        reversal.keep_resolutions(&revisions)
    }?;
    if !request.paths.is_empty() || !request.all && request.turn.is_none() {
        reversal.refuse_to_lose_moved_lines(&revisions)?;
    }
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
    let undone = HashSet::<_>::from_iter(&plan.record.undoes);
    plan.record.takes_out.extend(revisions.iter().filter(|(id, _)| !undone.contains(id)).map(|(id, _)| id.to_string()));
    let of_sessions = revisions.iter().filter_map(|(_, record)| Some((record.session.as_deref()?, &record.files)));
    let work = of_sessions.flat_map(|(session, files)| files.iter().map(move |file| (session, &file.path)));
    let of_hunks = hunks.iter().filter_map(|(path, hunk)| Some((hunk.session()?, *path)));
    plan.record.taken_from = taken_from(&plan.changes, work.chain(of_hunks));
    let heads = revisions.iter().flat_map(|(_, it)| it.files.iter().map(|file| (&file.path, it.project.commit)));
    let (heads, oldest) = (HashMap::<_, _>::from_iter(heads), revisions.last().and_then(|(_, it)| it.project.commit));
    let warnings = &mut plan.record.warnings;
    if !request.pending {
        warnings.extend(reverts_commit(project, &plan.changes, |path| heads.get(path).copied().unwrap_or(oldest))?);
    }
    warnings.extend(left.into_iter().chain(kept));
    // Otherwise the next `undo --turn` would take this one back, and never reach the turn before.
    plan.is_in_turn = request.turn.is_none();
    let part = if plan.record.undoes.len() < revisions.len() { "part of " } else { "" };
    plan.record.message = match (turn, revisions.as_slice()) {
        (Some(turn), _) => {
            format!("undo {part}turn {}{}", turn.id, turn.label.map_or(String::new(), |label| format!(": {label}")))
        }
        (None, []) => plan.record.message,
        (None, [(_, record)]) if record.kind == Kind::Undo && !record.subject().starts_with("redo ") => {
            format!("redo {}", record.subject().trim_start_matches("undo "))
        }
        (None, [(revision, record)]) => format!("undo {part}{}: {}", revision.short(), record.subject()),
        (None, several) => format!("undo {part}{} of session {session}", count(several.len(), "revision")),
    };
    Ok(plan)
}

fn plan_hunks(planner: &Planner<'_>, request: &UndoRequest) -> Result<Plan> {
    let (project, history) = (&planner.gate.project, planner.history);
    let (mut ids, selection) =
        (request.hunks.iter().map(String::as_str).collect(), select(project, history, &request.paths)?);
    let mut reversal = Reversal::of_hunks(project, history, &mut ids, |path| selection.covers(path))?;
    let kept = (!request.markers).then(|| reversal.keep_rejected_resolutions()).transpose()?.flatten();
    if !ids.is_empty() && !request.skips_changed_hunks {
        return Err(HistoryError::UnknownHunks(ids.into_iter().map(Into::into).collect()).into());
    }
    let committed = Some(reversal.committed.clone()).filter(|paths| !paths.is_empty());
    let mut plan = plan_of(planner, reversal, request)?;
    plan.record
        .warnings
        .extend(committed.filter(|_| !plan.changes.is_empty()).map(Notice::RevertsCommit).into_iter().chain(kept));
    if !ids.is_empty() {
        plan.record.warnings.push(Notice::HunksChanged(ids.iter().map(ToString::to_string).collect()));
    }
    Ok(plan)
}

fn plan_of(planner: &Planner<'_>, reversal: Reversal<'_>, request: &UndoRequest) -> Result<Plan> {
    let Reversal { files, conflicts, prune, hunks, .. } = reversal;
    let conflicts = Vec::from_iter(conflicts.into_iter().map(|conflict| (conflict.path, conflict.why)));
    if !conflicts.is_empty() && (!request.markers || files.values().all(Change::is_noop)) {
        let version =
            |path: &ProjectPath| (path.clone(), files.get(path).and_then(|file| Some(file.before.as_ref()?.version)));
        let files = conflicts.iter().map(|(path, _)| path).collect::<BTreeSet<_>>().into_iter().map(version).collect();
        return Err(HistoryError::UndoConflict { conflicts, files, wants_markers: request.markers }.into());
    }
    let mut plan = planner.plan(Kind::Undo, files.into_values().collect()).exempt(Exemption::Revert);
    plan.prune = prune;
    let work =
        hunks.iter().flat_map(|(path, hunks)| hunks.iter().filter_map(move |hunk| Some((hunk.session()?, path))));
    plan.record.taken_from = taken_from(&plan.changes, work);
    plan.record.takes_out = hunks.values().flatten().map(|hunk| hunk.id.clone()).collect();
    plan.record.message =
        format!("reject {} in {}", count(plan.record.takes_out.len(), "hunk"), listed(hunks.keys(), 3));
    plan.record.warnings = conflicts.into_iter().map(|(path, why)| Notice::Conflict { path, why }).collect();
    Ok(plan)
}
