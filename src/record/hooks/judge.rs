//! Before a host's edit: a dry run of it, and a note of what passed.

use crate::base::disk::Durability;
use crate::base::{ChangeError, Error, OrLog, Refusal, Result};
use crate::content::patch::Action;
use crate::content::request::{ChangeOptions, Operation};
use crate::content::text;
use crate::gate::{self, Applied, ChangeContext, Gate, InTransaction, Planner};
use crate::record::calls::{Call, Calls, Job, Passed};
use crate::record::timeline;
use crate::repo::history::{Seen, View};
use crate::repo::project::{Access, LastLink};
use crate::repo::tree;

/// `opaque` are files that the host changes in a way that cannot be worked out beforehand.
pub(crate) fn judge_edit(gate: &Gate, operations: &[Operation], opaque: &[String], call: &Call) -> Result<()> {
    let options = &ChangeOptions { dry_run: true, ..ChangeOptions::default() };
    let context = ChangeContext { options, key: None, in_transaction: InTransaction::Ignore, stage: None };
    let passed = gate::execute(gate, context, &mut |planner| {
        operations
            .iter()
            .flat_map(replaced_whole)
            .try_for_each(|path| require_unchanged_since_the_shell(planner, path))?;
        let mut draft = planner.draft();
        draft.apply_all(operations)?;
        for given in opaque {
            let path = draft.open(given, LastLink::Follow)?;
            draft.require_fresh(&path)?;
        }
        draft.finish()
    });
    let passed = passed.inspect_err(|error| {
        take_diff_as_read(gate, error).or_log("note the diff of a stale edit as read");
    });
    await_host(gate, passed?, call)
}

/// For a call of which only the files are known.
pub(crate) fn judge_paths(gate: &Gate, paths: &[String]) -> Result<()> {
    paths.iter().try_for_each(|path| gate.project.resolve(path, LastLink::Follow, Access::Write).map(drop))
}

fn replaced_whole(operation: &Operation) -> Vec<&String> {
    match operation {
        Operation::Write { path, .. } => vec![path],
        Operation::Patch(patch) => {
            patch.files.iter().filter(|it| it.action == Action::Write).map(|it| &it.path).collect()
        }
        _ => Vec::new(),
    }
}

/// A host may have read a file through its shell, where no hook sees which. So it may replace a file that it has not read
/// otherwise only if nobody else has changed that since.
fn require_unchanged_since_the_shell(planner: &Planner<'_>, path: &str) -> Result<()> {
    let (project, history) = (&planner.gate.project, planner.history);
    let path = project.resolve(path, LastLink::Follow, Access::Write)?;
    let unread = planner.session().view(&path).is_none().then(|| project.load(&path).ok().flatten()).flatten();
    let Some(now) = unread else { return Ok(()) };
    let Some(known) = timeline::as_last_known(history, &planner.gate.session, &path) else { return Ok(()) };
    if known.is_some_and(|known| known.version == now.version) {
        return Ok(());
    }
    let read = match known {
        Some(known) => tree::content(project, history, &project.commits()?, &known).map(Some),
        None => Some(None),
    };
    Err(gate::stale(project, &path, read, Some(&now)))
}

/// Saves the old bytes as a revision, so that they are safe even if no hook follows the write.
fn await_host(gate: &Gate, passed: Applied, call: &Call) -> Result<()> {
    let (changes, mut record) = ([passed.changes, passed.untouched].concat(), passed.record);
    let history = gate.history()?;
    let locked = gate.lock(&history)?;
    gate::observe(gate, &locked, &changes)?;
    let mut files = Vec::new();
    for change in changes {
        change.after.iter().try_for_each(|after| locked.keep_bytes(after, Durability::Cached))?;
        let (before, after) = change.states();
        let lifted = record.lifted.iter().filter(|(_, path)| *path == change.path).map(|(guard, _)| *guard).collect();
        // They are of the whole edit, so the first file carries them.
        let (verifiers, warnings) = (std::mem::take(&mut record.verifiers), std::mem::take(&mut record.warnings));
        files.push(Passed { path: change.path, before, after, lifted, verifiers, warnings });
    }
    let mut call = call.clone();
    (call.turn, call.job) = (locked.session(&gate.session).turn(), Job::Edit(files));
    Calls::update(&history, |calls| calls.begin(call)).map(drop)
}

/// A host may have no read tool that a hook sees, so it could never get fresh again otherwise.
fn take_diff_as_read(gate: &Gate, error: &Error) -> Result<()> {
    let Refusal::Change(ChangeError::Stale { path, now: shown, diff, .. }) = error.refusal() else { return Ok(()) };
    if diff.as_ref().is_some_and(|diff| !text::is_whole_diff(diff)) {
        return Ok(());
    }
    let history = gate.history()?;
    let locked = gate.lock(&history)?;
    let (session, now) = (locked.session_writer(&gate.session), gate.project.load(path)?);
    if now.as_ref().map(|now| now.version) != *shown {
        return Ok(());
    }
    now.iter().try_for_each(|now| locked.keep_bytes(now, Durability::Cached))?;
    let known = session.view(path);
    let seen =
        if known.as_ref().is_some_and(|known| known.seen == Seen::Whole) { Seen::Whole } else { Seen::nothing() };
    session.set_view(&View::shown(path, known, now.as_ref(), seen, gate.arrived))
}
