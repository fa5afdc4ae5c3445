//! A turn's work in the project's other work trees, each of which has a history of its own.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Undo;
use super::to_undo::turn_meant;
use crate::base::{Notice, Result, SessionId, is_under};
use crate::commands::change::Changed;
use crate::content::request::{UndoRequest, WhichTurn};
use crate::gate::{Gate, Status};
use crate::record::calls::Calls;
use crate::record::timeline::catch_up;
use crate::record::turn;
use crate::repo::history::{History, Turn};
use crate::repo::project::Project;
use crate::repo::project::trust::{Obeys, Standing};

/// Runs `undo` in each work tree where the turn has work. The answer is that of the first, and tells of the others.
pub(super) fn in_each_work_tree(gate: &Gate, request: &UndoRequest, undo: Undo) -> Result<Changed> {
    let is_whole_turn = request.turn.is_some() && request.paths.is_empty();
    let visits = if is_whole_turn { Calls::read(&History::path_of(&gate.project)).elsewhere } else { Vec::new() };
    let roots = BTreeSet::from_iter(visits.iter().map(|(_, root)| root));
    let obeys =
        Obeys::Trusted((gate.project.config.standing != Standing::Untrusted).then(|| gate.project.root.clone()));
    let others = roots.into_iter().filter_map(|root| {
        let project = Project::discover_with(root, |root| obeys.load(root)).ok()?;
        (project.root == *root).then(|| gate.in_project(project)).inspect(catch_up)
    });
    let others = Vec::from_iter(others);
    let began_here = |other: &Gate| {
        let turn = turn_meant(other, request)?;
        let is_visit =
            |(session, root): &(SessionId, _)| *root == other.project.root && is_under(session.as_str(), &turn.session);
        visits.iter().any(is_visit).then_some(turn)
    };
    let mut found = Vec::from_iter(others.iter().filter_map(|other| Some((began_here(other)?, other))));
    if found.is_empty() {
        return undo(gate, request);
    }
    found.extend(turn_meant(gate, request).map(|turn| (turn, gate)));
    // A turn's time is in whole seconds.
    let is_current = |turn: &Turn| {
        turn::current(&gate.on_behalf_of(&SessionId::new(&turn.session)))
            .is_ok_and(|it| it.is_some_and(|it| it.id == turn.id))
    };
    let id =
        found.iter().map(|(turn, _)| turn).max_by_key(|turn| (turn.time, is_current(turn))).map(|turn| turn.id.clone());
    let request = UndoRequest { turn: id.map(WhichTurn::Id), ..request.clone() };
    let mut places = [gate].into_iter().chain(&others).filter(|gate| turn_meant(gate, &request).is_some());
    let first = places.next().unwrap_or(gate);
    let changed = undo(first, &request).inspect_err(|_| {
        places.clone().for_each(|other| gate.warn(Notice::WorkedElsewhere(other.project.root.clone())))
    })?;
    let tell = |other: &Gate, result: Result<Option<_>>| {
        gate.warn(Notice::UndoneElsewhere { root: other.project.root.clone(), result: result.map_err(Arc::new) })
    };
    let revision = |changed: &Changed| if let Status::Landed(it) = changed.applied.status { Some(it) } else { None };
    if first.project.root != gate.project.root {
        tell(first, Ok(revision(&changed)));
    }
    places.for_each(|other| tell(other, undo(other, &request).map(|changed| revision(&changed))));
    Ok(changed)
}
