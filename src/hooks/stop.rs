//! When the agent stops: the verifiers that its changes have skipped, those of single edits on files that the host wrote
//! otherwise than they passed, and a reminder of what is still held.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::is_due_at_stop;
use crate::error::{ChangeError, HeldBy, Note, Result};
use crate::gate::Gate;
use crate::history::{History, Session, SessionWriter, digest};
use crate::project::ProjectPath;
use crate::snapshot;
use crate::stage::{self, Scope, Stage};
use crate::unverified::{Unverified, sessions_under};

const NOTE: &str = "unverified";
const MAX_REPORTED: usize = 32;

#[derive(Default, Serialize, Deserialize)]
struct Noted {
    /// Files whose bytes were not the ones that passed before the edit.
    #[serde(default)]
    unjudged: BTreeSet<ProjectPath>,
    /// Where the first release noted every changed file.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    paths: BTreeSet<ProjectPath>,
    /// Failing trees and held changes that the agent has been told of, newest first. Telling it again would never let
    /// it stop.
    reported: Vec<String>,
}

pub(super) fn note_unjudged(session: &SessionWriter<'_>, path: &ProjectPath) -> Result<()> {
    let mut noted: Noted = session.note(NOTE).unwrap_or_default();
    noted.unjudged.insert(path.clone());
    session.set_note(NOTE, &noted)
}

pub(crate) fn verify_edits(gate: &Gate) -> Result<()> {
    let Some(history) = gate.history_if_any()?.filter(|_| !stage::is_inside(&gate.project)) else { return Ok(()) };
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
    let unjudged = Vec::from_iter(noted.unjudged.union(&noted.paths).cloned());
    let paths = Vec::from_iter(changes.iter().map(|change| &change.path).chain(&unjudged).cloned());
    let mut due = gate.project.config.verify.clone();
    due.retain(|verifier| {
        let paths = if is_due_at_stop(verifier) { &paths } else { &unjudged };
        paths.iter().any(|path| verifier.covers(path.as_str()))
    });
    let mut is_whole = true;
    if !due.is_empty() {
        let tree = (!noted.reported.is_empty()).then(|| snapshot::id(&gate.project, &paths));
        if tree.as_ref().is_some_and(|tree| noted.reported.contains(tree)) {
            return Ok(());
        }
        let verdict = Stage::enter(&gate.project, &gate.control)?.verify_as_is(&due, &changes, Scope::Paths(&unjudged));
        is_whole = verdict.as_ref().is_ok_and(|verdict| verdict.partial.is_empty());
        if let Err(error) = verdict {
            let tree = tree.unwrap_or_else(|| snapshot::id(&gate.project, &paths));
            return update(gate, history, |noted| noted.reported.insert(0, tree)).and(Err(error));
        }
    }
    if !unjudged.is_empty() {
        update(gate, history, |noted| {
            noted.unjudged.retain(|path| !unjudged.contains(path));
            noted.paths.clear();
        })?;
    }
    if is_whole { unverified.mark_verified(gate, history) } else { Ok(()) }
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
