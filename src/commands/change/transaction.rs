//! `tx`: beginning a transaction, looking into it, committing it, and discarding what it holds.

use super::{Changed, submit};
use crate::base::{ChangeError, KeyOwner, Note, ProjectPath, Result, fresh_id};
use crate::content::request::{ChangeOptions, Keyed, TxAction};
use crate::content::text::Diff;
use crate::gate::{self, ChangeContext, Gate, InTransaction, require_transaction};
use crate::repo::history::{FileChange, Held, SessionWriter, Transaction};
use crate::repo::project::Project;

pub(crate) enum TransactionReport {
    Begun,
    NoneOpen,
    /// Each held file, and whether it has changed on disk since.
    Open {
        files: Vec<(FileChange, bool)>,
        diff: Option<Diff>,
    },
    Dropped {
        paths: Vec<ProjectPath>,
        left: usize,
    },
    Committed(Box<Changed>),
    Aborted {
        files: usize,
    },
}

pub(crate) fn transaction(gate: &Gate, action: &TxAction) -> Result<TransactionReport> {
    if let TxAction::Commit(options) = action {
        return Ok(TransactionReport::Committed(commit(gate, options)?.into()));
    }
    let history = gate.history()?;
    let session = history.session(&gate.session);
    match action {
        TxAction::Status if !session.has_transaction() => Ok(TransactionReport::NoneOpen),
        TxAction::Status | TxAction::Diff => {
            let open = require_transaction(&session)?;
            let held = matches!(action, TxAction::Diff).then(|| gate::held_by(&session)).transpose()?;
            let diff = held.map(|held| gate.project.diff(&held));
            Ok(TransactionReport::Open {
                files: open.changed().map(|file| describe(&gate.project, file)).collect(),
                diff,
            })
        }
        TxAction::Begin => {
            gate.refuse_inside_the_stage()?;
            let locked = gate.lock(&history)?;
            gate::refuse_transaction(&session, "another cannot begin")?;
            let open = Transaction { id: fresh_id(), ..Transaction::default() };
            locked.session_writer(&gate.session).save_transaction(&open).map(|()| TransactionReport::Begun)
        }
        TxAction::Drop { paths } => {
            drop_held(&gate.project, &gate.lock(&history)?.session_writer(&gate.session), paths)
        }
        TxAction::Abort | TxAction::Commit(_) => {
            let locked = gate.lock(&history)?;
            // A transaction that cannot be read can still be aborted.
            let files = match require_transaction(&session) {
                Err(_) if session.has_transaction() => 0,
                open => open?.files.len(),
            };
            locked.session_writer(&gate.session).end_transaction().map(|()| TransactionReport::Aborted { files })
        }
    }
}

pub(crate) fn commit(gate: &Gate, options: &ChangeOptions) -> Result<Changed> {
    try_commit(gate, options).map_err(|error| error.noting(Note::Commit))
}

/// Lands what verifiers have held, if the session's work with other tools has made it pass. Gives the files.
pub(crate) fn land_held(gate: &Gate) -> Option<Vec<ProjectPath>> {
    gate.history().ok()?.session(&gate.session).transaction().ok()?.filter(|open| !open.failing.is_empty())?;
    Some(try_commit(gate, &ChangeOptions::default()).ok()?.applied.changes.into_iter().map(|it| it.path).collect())
}

fn try_commit(gate: &Gate, options: &ChangeOptions) -> Result<Changed> {
    let key = gate::key_for(gate, options, Keyed::Commit { session: gate.session.as_str() })?;
    let context = ChangeContext { options, key: key.clone(), in_transaction: InTransaction::Commit, stage: None };
    let mut meant = None;
    let changed = submit(gate, context, |planner| {
        let open = planner.transaction.ok_or_else(|| ChangeError::NoTransaction(gate.session.clone()))?;
        if *meant.get_or_insert_with(|| open.id.clone()) != open.id {
            return Err(ChangeError::TransactionEnded.into());
        }
        gate::plan_commit(planner, open)
    })?;
    // The commit that the key belongs to closed its transaction, so an open one is another.
    match key.filter(|_| changed.applied.is_replay) {
        Some(key) if gate.history()?.session(&gate.session).has_transaction() => {
            Err(ChangeError::KeyReused { key: key.name, by: KeyOwner::EarlierCommit }.into())
        }
        _ => Ok(changed),
    }
}

fn describe(project: &Project, (path, held): (&ProjectPath, &Held)) -> (FileChange, bool) {
    let was = held.before.map(|state| state.version);
    let is_stale = project.load(path).is_ok_and(|now| now.map(|now| now.version) != was);
    (FileChange { path: path.clone(), before: held.before, after: held.after }, is_stale)
}

fn drop_held(project: &Project, session: &SessionWriter<'_>, paths: &[String]) -> Result<TransactionReport> {
    let mut open = require_transaction(session)?;
    let mut dropped = Vec::new();
    for given in paths {
        // As it is spelled too, since a link may have come to stand in its way.
        let unlanded = open.names(project);
        let names = project.name_and_target(given).chain(project.as_spelled(given));
        let mut names = names.flat_map(|name| [unlanded.meaning(name.clone(), given), name]);
        dropped
            .push(names.find(|name| open.files.contains_key(name)).ok_or_else(|| ChangeError::NotHeld(given.clone()))?);
    }
    let dropped = open.drop_files(dropped);
    session.save_or_end(&open)?;
    Ok(TransactionReport::Dropped { paths: dropped, left: open.files.len() })
}
