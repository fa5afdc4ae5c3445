//! Takes a plan through the guards, the verifiers and the landing, and makes it again if something got in between.
//!
//! Planning, guards and verifiers run without the history's lock. Under the lock, all that the plan rests on is
//! confirmed. Planning again is always safe, since a request's base versions were fixed when it arrived.
//!
//! A change with verifiers keeps its turn in the stage until it has landed. Nobody waits for the stage while holding
//! the history's lock, so the two cannot deadlock.

use super::hold::{Joined, refuse_transaction};
use super::land::{self, Landed};
use super::planned::Planned;
use super::verified::{Turn, Verified};
use super::{Applied, Gate, Plan, Planner, Status, keys};
use crate::error::{ChangeError, Code, Error, Result};
use crate::history::{History, Key, Locked, Transaction};
use crate::report::VerifierReport;
use crate::request::ChangeOptions;
use crate::stage::Stage;

/// After this many, a plan is made under the lock, so that a stream of other changes cannot starve it.
const UNLOCKED_ATTEMPTS: usize = 2;
const MAX_ATTEMPTS: usize = 5;

pub(crate) struct ChangeContext<'a> {
    pub options: &'a ChangeOptions,
    pub key: Option<Key>,
    pub in_transaction: InTransaction,
    /// The stage, if the caller has the turn already.
    pub stage: Option<Stage<'a>>,
}

/// What a change does if the session has a transaction open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InTransaction {
    Join,
    /// The change is that transaction.
    Commit,
    /// Completes "a transaction is open, so ...".
    Refuse(&'static str),
    /// The change goes to the disk, whatever is held.
    Ignore,
}

struct Execution<'a> {
    gate: &'a Gate,
    history: &'a History,
    options: &'a ChangeOptions,
    key: Option<Key>,
    in_transaction: InTransaction,
    /// Those of the last attempt that got through its verifiers.
    reports: Vec<VerifierReport>,
}

enum Attempt {
    Done(Status, Box<Plan>),
    Landed(Box<Landed>),
    Replayed(Box<Applied>),
    /// Something changed under it. The refusal stands if there is no further attempt.
    Overtaken(Error),
}

/// `make_plan` may run more than once.
pub(crate) fn execute<'a>(
    gate: &'a Gate,
    context: ChangeContext<'a>,
    mut make_plan: impl FnMut(&Planner<'_>) -> Result<Plan>,
) -> Result<Applied> {
    let ChangeContext { options, key, in_transaction, stage } = context;
    gate.refuse_inside_the_stage()?;
    if options.verify.iter().any(|command| command.trim().is_empty() || command.contains('\0')) {
        return Err(ChangeError::EmptyVerifier.into());
    }
    let history = History::open(&gate.project, &gate.control)?;
    let mut execution = Execution { gate, history: &history, options, key, in_transaction, reports: Vec::new() };
    let (mut turn, mut attempts, mut overtaken) = (Turn { gate, stage }, 0, None);
    let end = loop {
        attempts += 1;
        let lock = (attempts > UNLOCKED_ATTEMPTS).then(|| gate.lock(&history)).transpose()?;
        match execution.attempt(lock, &mut turn, &mut make_plan) {
            Ok(Attempt::Overtaken(error)) if attempts < MAX_ATTEMPTS => overtaken = Some(error),
            // The path was fine when it was sent, so the news is that a link has taken the file's place.
            Err(error) if error.code() == Code::OutsideProject => break Err(overtaken.unwrap_or(error)),
            end => break end,
        }
    };
    // The diff of a large file takes a while, which the next change need not wait for.
    drop(turn);
    match end {
        Ok(Attempt::Done(status, plan)) => Ok(Applied::of_plan(&gate.project, status, *plan)),
        Ok(Attempt::Landed(landed)) => Ok(landed.into_applied(&gate.project)),
        Ok(Attempt::Replayed(first)) => Ok(*first),
        Ok(Attempt::Overtaken(mut error)) | Err(mut error) => {
            if error.code() == Code::Stale {
                error.0.verifiers = execution.reports;
            }
            Err(error)
        }
    }
}

impl<'a> Execution<'a> {
    fn attempt(
        &mut self,
        mut lock: Option<Locked<'a>>,
        turn: &mut Turn<'_>,
        make_plan: &mut impl FnMut(&Planner<'_>) -> Result<Plan>,
    ) -> Result<Attempt> {
        let (gate, history, options) = (self.gate, self.history, self.options);
        let generation = if lock.is_some() { history.generation() } else { gate.wait_for_landing(history)? };
        if let Some(first) = self.replay()? {
            return Ok(first);
        }
        let open = self.transaction()?;
        let planner = Planner { gate, history, options, transaction: open.as_ref() };
        let mut plan = match make_plan(&planner) {
            // It may have met the files or the session in the middle of another landing.
            Err(error) if history.generation() != generation => return Ok(Attempt::Overtaken(error)),
            plan => plan?,
        };
        if let Some(open) = open.as_ref().filter(|_| self.in_transaction == InTransaction::Join) {
            if plan.changes.is_empty() {
                return Ok(Attempt::Done(Status::Unchanged, plan.into()));
            }
            let joined = Joined::new(&planner, open, plan, self.key.as_ref())?;
            if !options.dry_run {
                let locked = self.locked(lock)?;
                if let Some(end) = self.recheck(&locked, Some(open))? {
                    return Ok(end);
                }
                gate.control.check()?;
                return joined.save(gate, &locked).map(|(status, plan)| Attempt::Done(status, plan.into()));
            }
            plan = joined.into_dry_run(&planner);
        }
        plan.record.keys.extend(self.key.clone());
        let mut planned = Planned::new(&planner, plan)?;
        if planned.needs_the_stage() {
            drop(lock.take());
            turn.stage()?;
            // Others may have landed while it waited, and a verifier's run is dear.
            let locked = gate.lock(history)?;
            if let Some(end) = self.recheck(&locked, open.as_ref())? {
                return Ok(end);
            } else if let Err(error) = planned.confirm(gate, &locked) {
                return overtaken(error);
            }
        }
        let verified = Verified::new(planned, turn)?;
        self.reports.clone_from(&verified.plan().record.verifiers);
        let locked = self.locked(lock)?;
        if let Some(end) = self.recheck(&locked, open.as_ref())? {
            return Ok(end);
        }
        self.commit(&locked, verified).or_else(overtaken)
    }

    fn commit(&self, locked: &Locked<'_>, verified: Verified) -> Result<Attempt> {
        if !verified.plan().changes.is_empty() && !self.options.dry_run {
            return land::land(self.gate, locked, verified).map(|landed| Attempt::Landed(landed.into()));
        }
        let plan = verified.confirmed(self.gate, locked)?;
        if !self.options.dry_run {
            land::conclude_unchanged(self.gate, locked, &plan)?;
        }
        Ok(Attempt::Done(if plan.changes.is_empty() { Status::Unchanged } else { Status::DryRun }, plan.into()))
    }

    fn locked(&self, lock: Option<Locked<'a>>) -> Result<Locked<'a>> {
        lock.map_or_else(|| self.gate.lock(self.history), Ok)
    }

    fn replay(&self) -> Result<Option<Attempt>> {
        let first = match keys::replay(self.gate, self.history, self.key.as_ref())? {
            None if self.in_transaction == InTransaction::Join => {
                keys::replay_held(self.gate, self.history, self.key.as_ref())?
            }
            first => first,
        };
        Ok(first.map(|first| Attempt::Replayed(first.into())))
    }

    fn transaction(&self) -> Result<Option<Transaction>> {
        let session = self.history.session(&self.gate.session);
        match self.in_transaction {
            InTransaction::Join | InTransaction::Commit => session.transaction(),
            InTransaction::Refuse(so) => refuse_transaction(&session, so).map(|()| None),
            InTransaction::Ignore => Ok(None),
        }
    }

    /// Ends the attempt if the key has been used, or the transaction has changed, since the plan was made.
    fn recheck(&self, _: &Locked<'_>, planned_on: Option<&Transaction>) -> Result<Option<Attempt>> {
        if let Some(first) = self.replay()? {
            return Ok(Some(first));
        }
        let has_changed = self.transaction()?.as_ref() != planned_on;
        Ok(has_changed.then(|| Attempt::Overtaken(ChangeError::TransactionChanged.into())))
    }
}

fn overtaken(error: Error) -> Result<Attempt> {
    if error.code() == Code::Stale { Ok(Attempt::Overtaken(error)) } else { Err(error) }
}
