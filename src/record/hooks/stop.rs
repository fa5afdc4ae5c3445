//! When the agent stops: the verifiers that its changes have skipped, and a reminder of what is still held.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::is_due_at_stop;
use crate::base::error::{ChangeError, HeldBy, Note, Result};
use crate::base::id::digest;
use crate::base::log::OrLog;
use crate::base::path::ProjectPath;
use crate::gate::Gate;
use crate::record::shell;
use crate::repo::history::{History, Session};
use crate::repo::tree::Snapshot;
use crate::verify::stage::{self, Scope, Stage};
use crate::verify::unverified::{Unverified, sessions_under};

const NOTE: &str = "unverified";
const MAX_REPORTED: usize = 32;

#[derive(Default, Serialize, Deserialize)]
struct Noted {
    /// Where the first release noted the changed files.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    paths: BTreeSet<ProjectPath>,
    /// Failing trees and held changes that the agent has been told of, newest first. Telling it again would never let
    /// it stop.
    reported: Vec<String>,
}

pub(crate) fn verify_edits(gate: &Gate) -> Result<()> {
    let Some(history) = gate.history_if_any()?.filter(|_| !stage::is_inside(&gate.project)) else { return Ok(()) };
    shell::abandon(gate, &history).or_log("give up on commands that never ended");
    let noted: Noted = history.session(&gate.session).note(NOTE).unwrap_or_default();
    let sessions = sessions_under(&history, &gate.session)?;
    let verdict = verify_landed(gate, &history, &sessions, &noted);
    let (held, state) = still_held(&sessions)?;
    if held.is_empty() || noted.reported.contains(&state) {
        return verdict;
    }
    update(gate, &history, |noted| noted.reported.insert(0, state))?;
    Err(match verdict {
        Ok(()) => ChangeError::StillHeld(held).into(),
        Err(error) => error.noting(Note::StillHeld(held)),
    })
}

fn verify_landed(gate: &Gate, history: &History, sessions: &[Session<'_>], noted: &Noted) -> Result<()> {
    let unverified = Unverified::of(sessions)?;
    let changes = unverified.changes(&gate.project, history);
    let of_old_release = Vec::from_iter(noted.paths.iter().cloned());
    let paths = Vec::from_iter(changes.iter().map(|change| &change.path).chain(&of_old_release).cloned());
    let mut due = gate.project.config.verify.clone();
    due.retain(|verifier| {
        let has_skipped =
            |path| is_due_at_stop(verifier) || noted.paths.contains(path) || unverified.awaits(path, verifier.name());
        paths.iter().any(|path| verifier.covers(path.as_str()) && has_skipped(path))
    });
    let mut is_whole = true;
    if !due.is_empty() {
        let tree = (!noted.reported.is_empty()).then(|| tree_id(gate, history, &paths)).transpose()?;
        if tree.as_ref().is_some_and(|tree| noted.reported.contains(tree)) {
            return Ok(());
        }
        let verdict =
            Stage::enter(&gate.project, &gate.control)?.verify_as_is(&due, &changes, Scope::Paths(&of_old_release));
        is_whole = verdict.as_ref().is_ok_and(|verdict| verdict.partial.is_empty());
        if let Err(error) = verdict {
            let tree = tree.map_or_else(|| tree_id(gate, history, &paths), Ok)?;
            return update(gate, history, |noted| noted.reported.insert(0, tree)).and(Err(error));
        }
    }
    if !of_old_release.is_empty() {
        update(gate, history, |noted| noted.paths.clear())?;
    }
    if is_whole { unverified.mark_verified(|| gate.lock(history)) } else { Ok(()) }
}

/// Of the working tree, and of the `changed` files, which a snapshot may leave out.
fn tree_id(gate: &Gate, history: &History, changed: &[ProjectPath]) -> Result<String> {
    let state = |path| Some(gate.project.load(path).ok()??.state());
    let changed = BTreeMap::from_iter(changed.iter().filter_map(|path| Some((path, state(path)?))));
    Ok(digest(format!("{} {changed:?}", Snapshot::now(&gate.project, history)?.id())))
}

/// The held files with their sessions, and a digest of what is held.
fn still_held(sessions: &[Session<'_>]) -> Result<(HeldBy, String)> {
    let (mut held, mut state) = (Vec::new(), String::new());
    for session in sessions {
        let Some(open) = session.transaction()?.filter(|open| open.changed().next().is_some()) else { continue };
        held.push((session.id.to_string(), open.changed().map(|(path, _)| path.clone()).collect()));
        state.extend(open.changed().map(|(path, held)| format!("{} {path} {:?}\n", open.id, held.after)));
    }
    Ok((held, digest(state)))
}

fn update(gate: &Gate, history: &History, change: impl FnOnce(&mut Noted)) -> Result<()> {
    let locked = gate.lock(history)?;
    let session = locked.session_writer(&gate.session);
    let mut noted: Noted = session.note(NOTE).unwrap_or_default();
    change(&mut noted);
    noted.reported.truncate(MAX_REPORTED);
    session.set_note(NOTE, &noted)
}
