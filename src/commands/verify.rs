//! `verify`: the configured verifiers on the working tree as it is, with the session's held changes. Nothing lands.

use crate::base::Result;
use crate::gate::{self, Gate};
use crate::record::timeline::catch_up;
use crate::verify::stage::{Scope, Stage, Verdict};
use crate::verify::unverified::{Unverified, sessions_under};

pub(crate) struct Verification {
    /// `None` if the project has no verifiers.
    pub verdict: Option<Verdict>,
    pub held_files: usize,
    /// Whether anything is held or unverified. If not, no finding can count as new.
    pub has_work: bool,
}

pub(crate) fn verify(gate: &Gate) -> Result<Verification> {
    catch_up(gate);
    let verifiers = &gate.project.config.verify;
    if verifiers.is_empty() {
        return Ok(Verification { verdict: None, held_files: 0, has_work: false });
    }
    let mut stage = Stage::enter(&gate.project, &gate.control)?;
    let Some(history) = gate.history_if_any()? else {
        return Ok(Verification {
            verdict: Some(stage.verify_as_is(verifiers, &[], Scope::All)?),
            held_files: 0,
            has_work: false,
        });
    };
    let unverified = Unverified::of(&sessions_under(&history, &gate.session)?)?;
    let held = gate::held_by(&history.session(&gate.session))?;
    let (mut changes, held_files) = (unverified.changes(&gate.project, &history), held.len());
    for held in held {
        match changes.iter_mut().find(|landed| landed.path == held.path) {
            Some(landed) => landed.after = held.after,
            None => changes.push(held),
        }
    }
    let verdict = stage.verify_as_is(verifiers, &changes, Scope::All)?;
    // What is on disk may pass only because of what is held.
    if held_files == 0 && verdict.partial.is_empty() {
        unverified.mark_verified(|| gate.lock(&history))?;
    }
    Ok(Verification { verdict: Some(verdict), held_files, has_work: !changes.is_empty() })
}
