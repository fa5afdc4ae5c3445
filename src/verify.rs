//! `verify`: the configured verifiers on the working tree as it is, with the session's held changes. Nothing lands.

use crate::error::Result;
use crate::gate::{self, Gate};
use crate::project::Change;
use crate::stage::{Scope, Stage, Verdict};

pub(crate) struct Verification {
    /// `None` if the project has no verifiers.
    pub verdict: Option<Verdict>,
    pub held_files: usize,
}

pub(crate) fn verify(gate: &Gate) -> Result<Verification> {
    let verifiers = &gate.project.config.verify;
    if verifiers.is_empty() {
        return Ok(Verification { verdict: None, held_files: 0 });
    }
    let mut stage = Stage::enter(&gate.project, &gate.control)?;
    let held = held(gate)?;
    Ok(Verification { verdict: Some(stage.verify_as_is(verifiers, &held, Scope::All)?), held_files: held.len() })
}

fn held(gate: &Gate) -> Result<Vec<Change>> {
    let Some(history) = gate.history_if_any()? else { return Ok(Vec::new()) };
    let session = history.session(&gate.session);
    let mut held = session.transaction()?.map_or(Ok(Vec::new()), |open| gate::held_changes(&session, &open))?;
    held.retain(|change| !change.is_noop());
    Ok(held)
}
