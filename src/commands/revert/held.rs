//! What a turn or a session has held goes with it, or that would land with later work.

use super::to_undo::{session_of, turn_meant};
use super::{Undo, has_no_revision, nothing};
use crate::base::{HistoryError, Notice, ProjectPath, Result, SessionId, is_under};
use crate::commands::change::Changed;
use crate::commands::review::names::select;
use crate::content::request::{UndoRequest, WhichTurn};
use crate::gate::{Gate, InTransaction};
use crate::repo::history::{History, Kind, Transaction, Turn};

fn transactions(history: &History) -> Vec<(SessionId, Transaction)> {
    let sessions = history.sessions().unwrap_or_default();
    sessions.iter().filter_map(|session| Some((session.id.clone(), session.transaction().ok()??))).collect()
}

/// The newest turn that `is_meant`, and of which a change is held.
pub(super) fn newest_turn(history: &History, is_meant: impl Fn(&Turn) -> bool) -> Option<Turn> {
    let files = transactions(history).into_iter().flat_map(|(_, open)| open.files.into_values());
    files.flat_map(|held| held.turns).map(|(turn, _)| turn).filter(is_meant).max_by_key(|turn| turn.time)
}

pub(super) fn around(gate: &Gate, request: &UndoRequest, undo: Undo) -> Result<Changed> {
    let is_whole = request.turn.is_some() || request.all && request.by.is_some();
    let Some(history) = gate.history_if_any()?.filter(|_| is_whole) else { return undo(gate, request) };
    let all = transactions(&history);
    let turn = request.turn.as_ref().filter(|_| !all.is_empty()).and_then(|_| turn_meant(gate, request));
    let (session, selection) = (session_of(gate, &history, request)?, select(&gate.project, &history, &request.paths)?);
    let take_back = |id: &SessionId, open: &mut Transaction| -> Vec<ProjectPath> {
        let is_theirs = request.all && is_under(id.as_str(), &session);
        let is_meant = |path: &ProjectPath| selection.covers(path) && (is_theirs || turn.is_some());
        open.take_back(is_meant, turn.as_ref())
    };
    let (mut holders, mut is_free) = (Vec::new(), true);
    for (id, mut open) in all {
        let mut named = open.clone();
        named.files.retain(|path, _| selection.covers(path));
        if let Some(path) = turn.as_ref().and_then(|turn| named.built_on(turn)) {
            return Err(HistoryError::HeldOnTop(path.clone()).into());
        }
        let has_any = !take_back(&id, &mut open).is_empty();
        is_free &= id != gate.session || has_any && open.is_spent();
        holders.extend(has_any.then_some(id));
    }
    if holders.is_empty() {
        return undo(gate, request);
    }
    let named = turn.as_ref().map(|turn| WhichTurn::Id(turn.id.clone()));
    let result = undo(gate, &UndoRequest { turn: named, ignores_held: is_free, ..request.clone() });
    let changed = if has_no_revision(&result) {
        nothing(gate, &request.options, Kind::Undo, InTransaction::Ignore)
    } else {
        result
    }?;
    let locked = gate.lock(&history)?;
    for id in holders {
        let session = locked.session_writer(&id);
        let Some(mut open) = session.transaction()? else { continue };
        gate.warn(Notice::HeldDropped { paths: take_back(&id, &mut open), is_dry_run: request.options.dry_run });
        if !request.options.dry_run {
            session.save_or_end(&open)?;
        }
    }
    Ok(changed)
}
