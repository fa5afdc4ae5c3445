//! Takes a plan through the guards, the verifiers and the landing, and makes it again if something got in between.
//!
//! Planning, guards and verifiers run without the history's lock. Under the lock, all that the plan rests on is
//! confirmed. Planning again is always safe, since a request's base versions were fixed when it arrived.
//!
//! A change that has lost one race holds the writers' lock while it plans again, so that a stream of other changes
//! cannot starve it. Reads do not take that lock.
//!
//! A change with verifiers keeps its turn in the stage until it has landed.

use super::hold::{Joined, belongs_in, refuse_transaction};
use super::land::{self, Landed};
use super::planned::Planned;
use super::verified::{Judged, LazyStage, Verified};
use super::{Applied, Gate, Plan, Planner, Status, keys};
use crate::base::disk::{Lock, Right};
use crate::base::{ChangeError, Code, Error, Result, VerifierReport, fresh_id};
use crate::content::request::ChangeOptions;
use crate::repo::history::{History, Key, Kind, Locked, Transaction, View};
use crate::repo::project::config::{OnFail, When};
use crate::verify::stage::Stage;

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
    make_plan: &mut dyn FnMut(&Planner<'_>) -> Result<Plan>,
) -> Result<Applied> {
    let ChangeContext { options, key, in_transaction, stage } = context;
    gate.refuse_inside_the_stage()?;
    if options.verify.iter().any(|command| command.trim().is_empty() || command.contains('\0')) {
        return Err(ChangeError::EmptyVerifier.into());
    }
    let history = History::open(&gate.project, &gate.control)?;
    let mut execution = Execution { gate, history: &history, options, key, in_transaction, reports: Vec::new() };
    let (mut stage, mut attempts, mut overtaken) = (LazyStage { gate, entered: stage }, 0, None);
    let end = loop {
        attempts += 1;
        let writers = if attempts > 1 { execution.lock_writers()? } else { None };
        match execution.attempt(writers, &mut stage, make_plan) {
            Ok(Attempt::Overtaken(error)) if attempts < MAX_ATTEMPTS => overtaken = Some(error),
            // The path was fine when it was sent, so the news is that a link has taken the file's place.
            Err(error) if error.code() == Code::OutsideProject => break Err(overtaken.unwrap_or(error)),
            end => break end,
        }
    };
    // The diff of a large file takes a while, which the next change need not wait for.
    drop(stage);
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
        writers: Option<Lock>,
        stage: &mut LazyStage<'_>,
        make_plan: &mut dyn FnMut(&Planner<'_>) -> Result<Plan>,
    ) -> Result<Attempt> {
        let (gate, history, options) = (self.gate, self.history, self.options);
        let generation = gate.wait_for_landing(history)?;
        if let Some(first) = self.replay()? {
            return Ok(first);
        }
        let open = self.transaction()?;
        let planner = Planner { gate, history, options, transaction: open.as_ref() };
        let own = match make_plan(&planner) {
            // It may have met the files or the session in the middle of another landing.
            Err(error) if history.generation() != generation => return Ok(Attempt::Overtaken(error)),
            plan => plan?,
        };
        let joined = match self.transaction_for(&own, open.as_ref()) {
            Some(_) if own.changes.is_empty() => return Ok(Attempt::Done(Status::Unchanged, own.into())),
            Some(open) => Some(Joined::new(&planner, open, own.clone(), self.key.as_ref())?),
            None => None,
        };
        match joined {
            // One that was begun by hand is verified only at its commit.
            Some(joined) if open.as_ref().is_some_and(|open| open.failing.is_empty()) && !options.dry_run => {
                self.hold(writers, joined, open.as_ref())
            }
            joined => self.verify_and_land(&planner, (own, joined), writers, stage),
        }
    }

    /// The open transaction, if the change joins it.
    fn transaction_for<'t>(&self, own: &Plan, open: Option<&'t Transaction>) -> Option<&'t Transaction> {
        let belongs = |open: &&Transaction| own.changes.is_empty() || belongs_in(&self.gate.project, open, own);
        open.filter(|_| self.in_transaction == InTransaction::Join).filter(belongs)
    }

    /// A change that has `joined` others is verified together with them.
    fn verify_and_land(
        &mut self,
        planner: &Planner<'_>,
        (own, joined): (Plan, Option<Joined>),
        mut writers: Option<Lock>,
        stage: &mut LazyStage<'_>,
    ) -> Result<Attempt> {
        let open = planner.transaction;
        let mut plan = joined.as_ref().map_or_else(|| Ok(own.clone()), |joined| joined.whole(planner))?;
        plan.record.keys.extend(self.key.clone().filter(|key| !plan.record.keys.contains(key)));
        let moment = if self.in_transaction == InTransaction::Commit { When::Finish } else { When::Edit };
        let mut planned = Planned::new(planner, plan, moment)?;
        if planned.needs_the_stage() {
            drop(writers.take());
            if let Some(end) = self.wait_for_stage(stage, &mut planned, &own, open)? {
                return Ok(end);
            }
        }
        // A host's edit is tried as a dry run, and then written by the host.
        let is_only_tried = planner.options.dry_run && self.in_transaction != InTransaction::Ignore;
        let verified = match Verified::judge(planned, stage, self.hold_comes_to(&own), is_only_tried)? {
            Judged::Passed(verified) => verified,
            Judged::Failing(judged) => {
                let fresh = Transaction { id: fresh_id(), ..Transaction::default() };
                let target = open.unwrap_or(&fresh);
                let still_failing = if joined.is_some() { &[] } else { target.failing.as_slice() };
                let mut joined = joined.map_or_else(|| Joined::new(planner, target, own, self.key.as_ref()), Ok)?;
                joined.wait_for(judged, still_failing);
                return self.hold(writers, joined, open);
            }
        };
        self.reports.clone_from(&verified.plan().record.verifiers);
        let (_writers, locked) = self.lock(writers)?;
        if let Some(end) = self.recheck(&locked, open)? {
            return Ok(end);
        }
        self.commit(&locked, verified).or_else(overtaken)
    }

    /// Others may land while it waits, and a verifier's run is dear. So that ends the attempt at once.
    fn wait_for_stage(
        &self,
        stage: &mut LazyStage<'_>,
        planned: &mut Planned,
        own: &Plan,
        open: Option<&Transaction>,
    ) -> Result<Option<Attempt>> {
        let known = stage.entered.is_none().then(|| self.views_of(own));
        stage.enter()?;
        let locked = self.gate.lock(self.history)?;
        if let Some(end) = self.recheck(&locked, open)? {
            return Ok(Some(end));
        }
        if let Err(error) = planned.confirm(self.gate, &locked) {
            return overtaken(error).map(Some);
        }
        // Landing this plan would make the session forget what it has read meanwhile.
        let has_read = known.is_some_and(|known| known != self.views_of(own));
        Ok(has_read.then(|| Attempt::Overtaken(ChangeError::TransactionChanged.into())))
    }

    /// Only an edit that the session means to make can wait for its next ones.
    fn hold_comes_to(&self, plan: &Plan) -> OnFail {
        match self.in_transaction {
            InTransaction::Ignore => OnFail::Warn,
            InTransaction::Commit => OnFail::Refuse,
            _ if self.options.dry_run || plan.record.kind != Kind::Edit => OnFail::Refuse,
            _ => OnFail::Hold,
        }
    }

    fn hold(&self, writers: Option<Lock>, joined: Joined, planned_on: Option<&Transaction>) -> Result<Attempt> {
        let (_writers, locked) = self.lock(writers)?;
        if let Some(end) = self.recheck(&locked, planned_on)? {
            return Ok(end);
        }
        self.gate.control.check()?;
        joined.save(self.gate, &locked).map(|(status, plan)| Attempt::Done(status, plan.into()))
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

    fn lock(&self, writers: Option<Lock>) -> Result<(Option<Lock>, Locked<'a>)> {
        let writers = if writers.is_some() || self.options.dry_run { writers } else { self.lock_writers()? };
        Ok((writers, self.gate.lock(self.history)?))
    }

    /// The lock is on a directory, and is only there for fairness. If it cannot be had, the history's own lock has the better explanation.
    fn lock_writers(&self) -> Result<Option<Lock>> {
        match Lock::acquire(Right::Writers, &self.history.path().join("gate"), &self.gate.control) {
            Err(error) if error.code() == Code::Io => Ok(None),
            other => other.map(Some),
        }
    }

    fn views_of(&self, plan: &Plan) -> Vec<Option<View>> {
        let session = self.history.session(&self.gate.session);
        plan.changes.iter().map(|change| session.view(&change.path)).collect()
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
