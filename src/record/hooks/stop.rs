//! When the agent stops: the verifiers that its changes have skipped, and a reminder of what is still held.

use serde::{Deserialize, Serialize};

use super::is_due_at_stop;
use crate::base::stored::stored;
use crate::base::{ChangeError, HeldBy, Note, Notice, Result, digest};
use crate::gate::Gate;
use crate::repo::history::{History, Session};
use crate::verify::stage::{self, Scope, Stage};
use crate::verify::unverified::{Unverified, sessions_under};

const NOTE: &str = "told";
const MAX_REPORTED: usize = 32;

/// Failing trees and held changes that the agent has been told of, newest first. Telling it again would never let it stop.
#[derive(Default, Serialize, Deserialize)]
struct Told(Vec<String>);

stored!(Told, "told 1");

pub(crate) fn verify_edits(gate: &Gate) -> Result<()> {
    let Some(history) = gate.history_if_any()?.filter(|_| !stage::is_inside(&gate.project)) else { return Ok(()) };

    let Told(told) = history.session(&gate.session).note(NOTE).unwrap_or_default();
    let sessions = sessions_under(&history, &gate.session)?;
    let verdict = verify_landed(gate, &history, &sessions, &told);
    let (held, state) = still_held(&sessions)?;
    if held.is_empty() || told.contains(&state) {
        return verdict;
    }
    note_as_told(gate, &history, state)?;
    Err(match verdict {
        Ok(()) => ChangeError::StillHeld(held).into(),
        Err(error) => error.noting(Note::StillHeld(held)),
    })
}

fn verify_landed(gate: &Gate, history: &History, sessions: &[Session<'_>], told: &[String]) -> Result<()> {
    let unverified = Unverified::of(sessions)?;
    let (changes, mut due) = (unverified.changes(&gate.project, history), gate.project.config.verify.clone());
    due.retain(|verifier| {
        let has_skipped = |path| is_due_at_stop(verifier) || unverified.awaits(path, verifier.name());
        changes.iter().any(|change| verifier.covers(change.path.as_str()) && has_skipped(&change.path))
    });
    if !due.is_empty() {
        let mut stage = Stage::enter(&gate.project, &gate.control)?;
        let mut trial = stage.trial(&changes, Scope::Paths(&[]))?;
        let tree = trial.id_of_sources().to_string();
        if told.contains(&tree) {
            return Ok(());
        }
        match trial.judge(&due) {
            Ok(verdict) if verdict.partial.is_empty() => {}
            Ok(_) => return Ok(()),
            Err(error) => {
                // The agent is sent back only for what fails without the uncertain changes too.
                let certain = unverified.certain_changes(&gate.project, history);
                let own = certain.map(|certain| stage.trial(&certain, Scope::Paths(&[]))?.judge(&due));
                note_as_told(gate, history, tree)?;
                let Some(Ok(_)) = own else { return Err(own.and_then(Result::err).unwrap_or(error)) };
                gate.warn(Notice::UncertainFails { paths: unverified.uncertain_paths(), cause: error.into() });
                return Ok(());
            }
        }
    }
    unverified.mark_verified(|| gate.lock(history))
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

fn note_as_told(gate: &Gate, history: &History, what: String) -> Result<()> {
    let locked = gate.lock(history)?;
    let session = locked.session_writer(&gate.session);
    let Told(earlier) = session.note(NOTE).unwrap_or_default();
    session.set_note(NOTE, &Told([what].into_iter().chain(earlier).take(MAX_REPORTED).collect()))
}
