//! When the agent stops: the verifiers that judge the whole tree, on what the host has changed since they last passed,
//! and those of single edits on files that it wrote otherwise than they passed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::moment_of;
use crate::error::Result;
use crate::gate::Gate;
use crate::history::SessionWriter;
use crate::project::ProjectPath;
use crate::project::config::HookMoment;
use crate::snapshot;
use crate::stage::{self, Scope, Stage};

const NOTE: &str = "unverified";
const MAX_REPORTED: usize = 32;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Unverified {
    paths: BTreeSet<ProjectPath>,
    /// Those of them whose bytes were not the ones that passed before the edit.
    #[serde(default)]
    unjudged: BTreeSet<ProjectPath>,
    /// Trees whose failure the agent has been told of, newest first. Telling it again would never let it stop.
    reported: Vec<String>,
}

pub(super) fn note_changed(session: &SessionWriter<'_>, paths: impl Iterator<Item = ProjectPath>) -> Result<()> {
    let mut unverified: Unverified = session.note(NOTE).unwrap_or_default();
    unverified.paths.extend(paths);
    session.set_note(NOTE, &unverified)
}

pub(super) fn note_unjudged(session: &SessionWriter<'_>, path: &ProjectPath) -> Result<()> {
    let mut unverified: Unverified = session.note(NOTE).unwrap_or_default();
    unverified.paths.insert(path.clone());
    unverified.unjudged.insert(path.clone());
    session.set_note(NOTE, &unverified)
}

pub(crate) fn verify_edits(gate: &Gate) -> Result<()> {
    let noted = gate.history_if_any()?.and_then(|history| history.session(&gate.session).note(NOTE));
    let unverified: Unverified = noted.unwrap_or_default();
    let paths = Vec::from_iter(unverified.paths.iter().cloned());
    let unjudged = Vec::from_iter(unverified.unjudged.iter().cloned());
    let (of_edits, of_tree): (Vec<_>, Vec<_>) =
        gate.project.config.verify.iter().cloned().partition(|verifier| moment_of(verifier) == HookMoment::Edit);
    let mut due = vec![(of_edits, &unjudged), (of_tree, &paths)];
    due.retain(|(verifiers, paths)| {
        verifiers.iter().any(|verifier| paths.iter().any(|path| verifier.covers(path.as_str())))
    });
    if due.is_empty() || stage::is_inside(&gate.project) {
        return Ok(());
    }
    let tree = (!unverified.reported.is_empty()).then(|| snapshot::id(&gate.project, &paths));
    if tree.as_ref().is_some_and(|tree| unverified.reported.contains(tree)) {
        return Ok(());
    }
    let mut stage = Stage::enter(&gate.project, &gate.control)?;
    let verdict =
        due.iter().try_for_each(|(verifiers, paths)| stage.verify_as_is(verifiers, &[], Scope::Paths(paths)).map(drop));
    drop(stage);
    let tree = verdict.is_err().then(|| tree.unwrap_or_else(|| snapshot::id(&gate.project, &paths)));
    let history = gate.history()?;
    let locked = gate.lock(&history)?;
    let session = locked.session_writer(&gate.session);
    let mut noted: Unverified = session.note(NOTE).unwrap_or_default();
    match tree {
        Some(tree) => {
            noted.reported.truncate(MAX_REPORTED - 1);
            noted.reported.insert(0, tree);
        }
        None => {
            noted.unjudged.retain(|path| !unverified.unjudged.contains(path));
            noted.paths.retain(|path| !unverified.paths.contains(path) || noted.unjudged.contains(path));
        }
    }
    session.set_note(NOTE, &noted)?;
    verdict
}
