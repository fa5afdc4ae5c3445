//! `undo`: reversing revisions by three-way merge, so that later work by others stays.

use std::collections::BTreeSet;

use super::reversal::Reversal;
use super::to_undo::ToUndo;
use crate::change::{Changed, submit};
use crate::error::{HistoryError, Result};
use crate::gate::{self, ChangeContext, Exemption, Gate, InTransaction, Plan, Planner};
use crate::history::Kind;
use crate::project::{Change, ProjectPath};
use crate::report::Warning;
use crate::request::{Keyed, UndoRequest, WhichTurn};
use crate::turn::left_out_as_uncertain;
use crate::words::count;

pub(crate) fn undo(gate: &Gate, request: &UndoRequest) -> Result<Changed> {
    let UndoRequest { rev, all, by, turn, path, options, .. } = request;
    if turn.is_some() && (rev.is_some() || *all) {
        return Err(HistoryError::TurnAnd(if *all { "all of a session's changes" } else { "a revision" }).into());
    }
    if rev.is_some() && *all {
        return Err(HistoryError::UndoOneAndAll.into());
    }
    if *all && by.is_none() && gate.session.is_default() {
        return Err(HistoryError::UndoAllOfDefault.into());
    }
    let by = by.as_deref().or(rev.is_none().then(|| gate.session.as_str()));
    let keyed = match turn {
        Some(WhichTurn::Last) => Keyed::UndoTurn { turn: WhichTurn::LAST, by },
        Some(WhichTurn::Id(id)) => Keyed::UndoTurn { turn: id, by },
        None => Keyed::Undo { rev: rev.as_deref(), all: *all, by, path: path.as_deref() },
    };
    let key = gate::key_for(gate, options, keyed)?;
    let in_transaction = InTransaction::Refuse("it cannot undo");
    submit(gate, ChangeContext { options, key, in_transaction, stage: None }, |planner| plan(planner, request))
}

fn plan(planner: &Planner<'_>, request: &UndoRequest) -> Result<Plan> {
    let (project, history) = (&planner.gate.project, planner.history);
    let head = history.head()?;
    let ToUndo { revisions, uncertain, turn, session } = ToUndo::of(planner, request)?;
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
    plan.record
        .warnings
        .extend(uncertain.iter().take(10).map(|(revision, record)| left_out_as_uncertain(*revision, record)));
    // Otherwise the next `undo --turn` would take this one back, and never reach the turn before.
    plan.is_in_turn = turn.is_none();
    plan.record.message = match (turn, revisions.as_slice()) {
        (Some(turn), _) => {
            format!("undo turn {}{}", turn.id, turn.label.map_or(String::new(), |label| format!(": {label}")))
        }
        (None, [(revision, record)]) => format!("undo {}: {}", revision.short(), record.subject()),
        (None, several) => format!("undo {} of session {session}", count(several.len(), "revision")),
    };
    Ok(plan)
}
