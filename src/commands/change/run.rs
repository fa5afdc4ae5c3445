//! `run`: what a command changes in the stage, as a change like any other.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::Duration;

use super::{Changed, submit};
use crate::base::words::{as_typed, one_line};
use crate::base::{Error, Note, Notice, Result, StageError};
use crate::content::request::{ChangeOptions, Keyed};
use crate::gate::{self, Applied, ChangeContext, Gate, InTransaction};
use crate::record::shell;
use crate::repo::history::Key;
use crate::repo::tree::Tree;
use crate::verify::stage::{Ran, Stage};

const NOT_HELD: &str = "a command can only have a dry run, which sees what it holds";

/// `words` are a program and its arguments; no shell reads them.
pub(crate) fn run(gate: &Gate, words: &[OsString], timeout: Duration, options: &ChangeOptions) -> Result<Changed> {
    gate.refuse_inside_the_stage()?;
    let key = gate::key_for(gate, options, Keyed::Run(words))?;
    // A repeated request must not run the command again, even if the first was still running when it came.
    if let Some(first) = answer_without_running(gate, key.as_ref(), options)? {
        return Ok(first.into());
    }
    let mut stage = Stage::enter(&gate.project, &gate.control)?;
    if let Some(first) = answer_without_running(gate, key.as_ref(), options)? {
        return Ok(first.into());
    }

    let command = as_typed(words);
    let held = gate::held_by(&gate.history()?.session(&gate.session))?;
    // Without a mount, a command can find the project in ways that no look at its arguments shows.
    let watched = (!stage.is_mounted()).then(|| shell::snapshot(gate, &gate.history()?)).transpose()?;
    let ran = stage.run(words, timeout, &held);
    watched.iter().try_for_each(|watched| end_watching(gate, watched))?;
    let Ran { finished, changes, warnings, involves_shared } = ran?;
    warnings.into_iter().for_each(|warning| gate.warn(warning));
    let (exit_code, output) = (finished.exit_code, finished.output);
    if exit_code != Some(0) {
        let timeout = finished.timed_out.then_some(timeout);
        return Err(StageError::CommandFailed { command, exit_code, timeout, output, involves_shared }.into());
    }
    let emptied = changes.iter().filter(|change| change.after.is_none()).flat_map(|change| change.path.ancestors());
    let mut emptied: BTreeSet<_> = emptied.collect();
    emptied.retain(|dir| !stage.path().join(dir.as_str()).is_dir());

    let in_transaction = if options.dry_run { InTransaction::Join } else { InTransaction::Refuse(NOT_HELD) };
    let context = ChangeContext { options, key, in_transaction, stage: Some(stage) };
    let result = submit(gate, context, |planner| {
        let mut draft = planner.draft();
        draft.adopt_all(&changes)?;
        let mut plan = draft.finish()?;
        plan.prune = emptied.iter().cloned().collect();
        plan.record.message = one_line(&format!("run {command}"));
        Ok(plan)
    });
    match result {
        Ok(changed) => Ok(Changed { output: Some(output), ..changed }),
        Err(error) => Err(Error::noting(error, Note::Command { output, has_expectations: !options.expect.is_empty() })),
    }
}

fn end_watching(gate: &Gate, before: &Tree) -> Result<()> {
    let (changes, revision) = shell::changed_since(gate, &gate.history()?, before)?;
    if !changes.is_empty() {
        let old_bytes = changes.iter().any(|change| change.before.is_some()).then_some(revision);
        gate.warn(Notice::ProjectChanged { paths: changes.into_iter().map(|change| change.path).collect(), old_bytes });
    }
    Ok(())
}

fn answer_without_running(gate: &Gate, key: Option<&Key>, options: &ChangeOptions) -> Result<Option<Applied>> {
    let history = gate.history()?;
    let first = gate::replay(gate, &history, key)?;
    if first.is_none() && !options.dry_run {
        gate::refuse_transaction(&history.session(&gate.session), NOT_HELD)?;
    }
    Ok(first)
}
