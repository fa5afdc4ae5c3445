//! `undo`: reversing revisions by three-way merge, so that later work by others stays.

use std::collections::BTreeSet;

use super::reversal::Reversal;
use crate::change::{Changed, submit};
use crate::error::{HistoryError, Result};
use crate::gate::{self, ChangeContext, Exemption, Gate, InTransaction, Plan, Planner};
use crate::history::{History, Kind, Record, Revision};
use crate::project::{Change, Project, ProjectPath};
use crate::report::Warning;
use crate::request::{Keyed, UndoRequest};
use crate::review::names::{revision, select, session_by};
use crate::words::count;

pub(crate) fn undo(gate: &Gate, request: &UndoRequest) -> Result<Changed> {
    let UndoRequest { rev, all, by, path, options, .. } = request;
    if rev.is_some() && *all {
        return Err(HistoryError::UndoOneAndAll.into());
    }
    if *all && by.is_none() && gate.session.is_default() {
        return Err(HistoryError::UndoAllOfDefault.into());
    }
    let by = by.as_deref().or(rev.is_none().then(|| gate.session.as_str()));
    let key = gate::key_for(gate, options, Keyed::Undo { rev: rev.as_deref(), all: *all, by, path: path.as_deref() })?;
    let in_transaction = InTransaction::Refuse("it cannot undo");
    submit(gate, ChangeContext { options, key, in_transaction, stage: None }, |planner| plan(planner, request))
}

fn plan(planner: &Planner<'_>, request: &UndoRequest) -> Result<Plan> {
    let (project, history) = (&planner.gate.project, planner.history);
    let head = history.head()?;
    let revisions = match &request.rev {
        Some(name) => vec![named_for_undo(project, history, name)?],
        None => last_of_the_session(planner, request)?,
    };
    let mut reversal = Reversal::new(project, history);
    revisions.iter().try_for_each(|(revision, record)| reversal.take_out(*revision, record))?;
    let Reversal { files, conflicts, .. } = reversal;
    if !conflicts.is_empty() && (!request.markers || files.values().all(Change::is_noop)) {
        let version =
            |path: &ProjectPath| (path.clone(), files.get(path).and_then(|file| Some(file.before.as_ref()?.version)));
        let files = conflicts.iter().map(|(path, _)| path).collect::<BTreeSet<_>>().into_iter().map(version).collect();
        return Err(HistoryError::UndoConflict { conflicts, files, wants_markers: request.markers }.into());
    }
    let mut plan = planner.plan(Kind::Undo, files.into_values().collect()).exempt(Exemption::Revert);
    // The work may be gone only because another undo is landing just now.
    plan.head = plan.changes.is_empty().then_some(head);
    plan.prune = revisions.iter().flat_map(|(_, record)| record.directories.clone()).collect();
    plan.record.undoes = revisions.iter().map(|(revision, _)| *revision).collect();
    plan.record.warnings =
        conflicts.iter().map(|(path, why)| Warning::new("conflict", format!("{path}: {why}"))).collect();
    plan.record.message = match revisions.as_slice() {
        [(revision, record)] => format!("undo {}: {}", revision.short(), record.subject()),
        several => {
            let session = several[0].1.session.as_deref().unwrap_or_default();
            format!("undo {} of session {session}", count(several.len(), "revision"))
        }
    };
    Ok(plan)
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

/// Whether an earlier `undo` found the revision's work gone, and it has not come back, as out of a stash.
fn is_still_gone(project: &Project, history: &History, revision: Revision, record: &Record) -> Result<bool> {
    if !history.was_found_gone(revision)? {
        return Ok(false);
    }
    let mut reversal = Reversal::new(project, history);
    reversal.take_out(revision, record)?;
    Ok(reversal.files.values().all(Change::is_noop))
}

/// Newest first, and never empty.
fn last_of_the_session(planner: &Planner<'_>, request: &UndoRequest) -> Result<Vec<(Revision, Record)>> {
    let (project, history) = (&planner.gate.project, planner.history);
    let session = match &request.by {
        Some(prefix) => session_by(history, prefix)?.unwrap_or_else(|| prefix.clone()),
        None => planner.gate.session.to_string(),
    };
    let selection = select(project, history, request.path.as_slice())?;
    let (mut found, boundary) = (Vec::new(), history.boundary()?);
    for step in history.walk_session(&session)? {
        let (revision, record) = step?;
        let is_wanted = record.kind != Kind::Undo
            && Some(revision) != boundary
            && record.files.iter().any(|file| selection.covers(&file.path));
        if is_wanted
            && !history.is_undone(revision)?
            && (request.all || !is_still_gone(project, history, revision, &record)?)
        {
            found.push((revision, record));
            if !request.all {
                break;
            }
        }
    }
    if found.is_empty() {
        return Err(HistoryError::NothingLeftToUndo(session).into());
    }
    Ok(found)
}
