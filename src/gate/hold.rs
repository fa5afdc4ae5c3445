//! Holding changes in the session's open transaction, and planning its commit.
//!
//! A change that fails a `hold` verifier opens a transaction too, which commits itself once it passes.

use std::collections::{BTreeMap, HashMap};

use super::land::{Layout, confirm_file};
use super::plan::carried;
use super::plan::{Checks, Plan, Planner, stale};
use super::planned::judge;
use super::{Gate, Status};
use crate::base::State;
use crate::base::disk::Durability;
use crate::base::{AtGate, ChangeError, KeyOwner, Note, ProjectPath, Result};
use crate::content::change::Change;
use crate::content::request::MAX_REQUEST_FILES;
use crate::content::text::{AddedLines, Merged, merge};
use crate::repo::history::{Condition, Held, HeldKey, Key, Kind, Locked, Session, Transaction, Turn};
use crate::repo::project::{Access, Project};

/// A change that has passed its own guards, and the transaction with that change in it.
pub(super) struct Joined {
    plan: Plan,
    transaction: Transaction,
    /// From each file as it was when first held, to what it is to be now.
    together: Vec<Change>,
}

/// Whether a change belongs in the open transaction. One that verifiers have opened takes only what may mend it.
pub(super) fn belongs_in(project: &Project, open: &Transaction, plan: &Plan) -> bool {
    let failing =
        || project.config.verify.iter().filter(|verifier| open.failing.iter().any(|name| name == verifier.name()));
    open.failing.is_empty()
        || plan.changes.iter().chain(&plan.untouched).any(|change| open.files.contains_key(&change.path))
        || plan.changes.iter().flat_map(Change::names).any(|name| failing().any(|verifier| verifier.covers(name)))
}

impl Joined {
    pub fn new(planner: &Planner<'_>, open: &Transaction, mut plan: Plan, key: Option<&Key>) -> Result<Joined> {
        let (project, options) = (&planner.gate.project, planner.options);
        plan.checks = if plan.checks == Checks::All && open.failing.is_empty() { Checks::Step } else { plan.checks };
        judge(project, &mut plan, |at_gate| at_gate == AtGate::Refuses)?;
        let (mut transaction, mut together) = (open.clone(), held_changes(&planner.session(), open)?);
        let source_of = |from: &ProjectPath| {
            let held = open.files.get(from);
            held.map_or(Some(from.clone()), |held| held.moved_from.clone().or(held.before.map(|_| from.clone())))
        };
        let condition = |file: &Change| Condition {
            path: file.path.clone(),
            version: file.before.as_ref().map(|now| now.version),
            was_held: open.files.contains_key(&file.path),
        };
        let relied_on: Vec<_> = plan.untouched.iter().filter(|_| !options.expect.is_empty()).map(condition).collect();
        let (lifted, mut places) = (plan.record.lifted_by_path(), HashMap::new());
        places.extend(together.iter().enumerate().map(|(at, earlier)| (earlier.path.clone(), at)));
        let turn = planner.session().turn();
        let views: HashMap<_, _> = plan.views.iter().rev().map(|view| (&view.path, view)).collect();
        for change in &plan.changes {
            let (before, after) = change.states();
            let was_cut =
                change.moved_from.as_ref().and_then(|from| open.files.get(from)).is_some_and(|from| from.is_cut);
            let held =
                transaction.files.entry(change.path.clone()).or_insert_with(|| Held { before, ..Held::default() });
            let is_new = |turn: &&Turn| held.turns.last().is_none_or(|(last, _)| last.id != turn.id);
            held.turns.extend(turn.as_ref().filter(is_new).map(|turn| (Turn { label: None, ..turn.clone() }, before)));
            let source = change.moved_from.as_ref().map_or(held.moved_from.take(), source_of);
            (held.after, held.is_cut) = (after, held.is_cut || plan.cut.contains(&change.path) || was_cut);
            held.verify.extend(options.verify.iter().cloned());
            held.relies_on.extend(relied_on.iter().cloned());
            held.linked_as.extend(change.linked_as.iter().cloned());
            held.moved_from = source.filter(|from| after.is_some() && *from != change.path);
            held.view = views.get(&change.path).copied().cloned().or(held.view.take());
            held.lifted.extend(lifted.get(&change.path).into_iter().flatten());
            held.allowed.extend(plan.permits.added_for(&change.path).iter().chain(&options.allow));
            match places.get(&change.path).map(|at| &mut together[*at]) {
                Some(earlier) => (earlier.after, earlier.moved_from) = (change.after.clone(), held.moved_from.clone()),
                None => together.push(Change { moved_from: held.moved_from.clone(), ..change.clone() }),
            }
        }
        if transaction.files.len() > MAX_REQUEST_FILES {
            return Err(ChangeError::TooLarge.into());
        }
        together.retain(|change| !change.is_noop());
        Layout::of(project, &together, &[])?;
        let file = |change: &Change| (change.path.clone(), change.states().0, change.states().1);
        transaction
            .keys
            .extend(key.map(|key| HeldKey { key: key.clone(), files: plan.changes.iter().map(file).collect() }));
        transaction.verify.extend(options.verify.iter().filter(|command| !open.verify.contains(command)).cloned());
        transaction.prune.extend(plan.prune.iter().cloned());
        Ok(Joined { plan, transaction, together })
    }

    pub fn save(mut self, gate: &Gate, locked: &Locked<'_>) -> Result<(Status, Plan)> {
        for content in self.plan.changes.iter().flat_map(|change| [&change.before, &change.after]).flatten() {
            locked.keep_bytes(content, Durability::Synced)?;
        }
        locked.session_writer(&gate.session).save_transaction(&self.transaction)?;
        self.plan.record.warnings.extend(gate.project.sweepable(self.plan.written()));
        Ok((Status::Held(self.together.len()), self.plan))
    }

    /// Takes on what the verifiers made of it. `still_failing` are those that did not run again.
    pub fn wait_for(&mut self, judged: Plan, still_failing: &[String]) {
        let others = still_failing.iter().filter(|name| !judged.failing.contains(name)).cloned();
        self.transaction.failing = others.chain(judged.failing.iter().cloned()).collect();
        let record = &mut self.plan.record;
        (record.verifiers, record.warnings, self.plan.failing) =
            (judged.record.verifiers, judged.record.warnings, judged.failing);
    }

    /// The transaction as if it were committed now. A dry run does not mind files that have changed under it.
    pub fn whole(&self, planner: &Planner<'_>) -> Result<Plan> {
        let plan = plan_of(planner, &self.transaction, self.together.clone());
        let mut plan = match planner.options.dry_run {
            true => Plan { closes: None, ..plan },
            false => confirmed(planner, &self.transaction, plan).map_err(|error| error.noting(Note::Joining))?,
        };
        plan.record.warnings.clone_from(&self.plan.record.warnings);
        Ok(plan)
    }
}

/// Lays what is held over `changes`, which the session has made with other tools. Where the two overlap, the file stays stale.
pub(super) fn follow(gate: &Gate, locked: &Locked<'_>, changes: &[Change]) -> Result<()> {
    let session = locked.session_writer(&gate.session);
    let Some(mut open) = session.transaction()? else { return Ok(()) };
    for change in changes {
        let Some(held) = open.files.get_mut(&change.path).filter(|held| held.before == change.states().0) else {
            continue;
        };
        let (Some(before), Some(now)) = (&change.before, &change.after) else { continue };
        let merged = |state: Option<State>| {
            let (own, declared) = (session.held_content(state).ok()??, gate.project.encoding_of(change));
            let Merged::Clean(bytes) = merge(&before.bytes, &now.bytes, &own.bytes, declared, ["", ""]) else {
                return None;
            };
            Some(gate.project.content(bytes, own.mode)).filter(|it| locked.keep_bytes(it, Durability::Synced).is_ok())
        };
        let Some(after) = merged(held.after) else { continue };
        locked.keep_bytes(now, Durability::Synced)?;
        let over = Change::new(change.path.clone(), session.held_content(held.after)?, Some(after.clone()));
        held.view = held.view.as_ref().map(|view| carried(gate, view, &over, AddedLines::Unseen));
        (held.before, held.after) = (Some(now.state()), Some(after.state()));
        held.turns.iter_mut().for_each(|(_, then)| *then = merged(*then).map(|it| it.state()).or(held.before));
        session.save_transaction(&open)?;
    }
    Ok(())
}

/// All that the transaction holds as one plan, unless a file has changed on disk since it was held.
pub(crate) fn plan_commit(planner: &Planner<'_>, open: &Transaction) -> Result<Plan> {
    confirmed(planner, open, plan_of(planner, open, held_changes(&planner.session(), open)?))
}

fn confirmed(planner: &Planner<'_>, open: &Transaction, mut plan: Plan) -> Result<Plan> {
    let (project, history) = (&planner.gate.project, planner.history);
    for change in &mut plan.changes {
        project.permit(&change.path, Access::Write)?;
        let note = Note::Held { held: change.path.clone(), stale: change.path.clone() };
        confirm_file(project, change, Some(&plan.permits)).map_err(|error| error.noting(note))?;
    }
    follow_modes_across_moves(open, &mut plan.changes);
    plan.untouched = relied_on(project, open)?;
    for HeldKey { key, .. } in &open.keys {
        if let Some(revision) = history.revision_of_key(&key.name)?
            && history.find_record(revision)?.is_some()
        {
            return Err(
                ChangeError::KeyReused { key: key.name.clone(), by: KeyOwner::LandedMeanwhile(revision) }.into()
            );
        }
    }
    Ok(plan)
}

fn plan_of(planner: &Planner<'_>, open: &Transaction, changes: Vec<Change>) -> Plan {
    let mut plan = Plan::new(Kind::Edit, changes, planner.permits());
    for (path, held) in &open.files {
        plan.permits.add(path, held.allowed.iter().copied());
        plan.views.extend(held.view.clone());
        plan.cut.extend(held.is_cut.then(|| path.clone()));
        plan.record.lifted.extend(held.lifted.iter().map(|guard| (*guard, path.clone())));
    }
    plan.prune = Vec::from_iter(open.prune.iter().cloned());
    plan.record.keys = open.keys.iter().map(|held| held.key.clone()).collect();
    Plan { checks: Checks::AtCommit, verify: open.verify.clone(), closes: Some(open.id.clone()), ..plan }
}

/// The files whose versions held changes named, which still have to be at those versions.
fn relied_on(project: &Project, open: &Transaction) -> Result<Vec<Change>> {
    let mut files = BTreeMap::new();
    for (holder, held) in &open.files {
        for Condition { path, version, was_held } in &held.relies_on {
            if *was_held && open.files.get(path).is_some_and(|other| other.before != other.after) {
                continue;
            }
            if !files.contains_key(path) {
                files.insert(path, project.load(path)?);
            }
            let now = files[path].as_ref();
            if now.map(|now| now.version) != *version {
                return Err(
                    stale(project, path, None, now).noting(Note::Held { held: holder.clone(), stale: path.clone() })
                );
            }
        }
    }
    Ok(files.into_iter().map(|(path, now)| Change::new(path.clone(), now.clone(), now)).collect())
}

/// A file whose mode was changed while its move was held takes the new mode along.
fn follow_modes_across_moves(open: &Transaction, changes: &mut [Change]) {
    let modes_now: BTreeMap<_, _> =
        changes.iter().filter_map(|change| Some((change.path.clone(), change.before.as_ref()?.mode))).collect();
    for change in changes {
        if let (Some(from), Some(after)) = (&change.moved_from, &mut change.after)
            && open.files.get(from).and_then(|held| held.before).is_some_and(|then| then.mode == after.mode)
            && let Some(now) = modes_now.get(from)
        {
            after.mode = *now;
        }
    }
}

/// From each file as it was when first held, to what is held now.
fn held_changes(session: &Session<'_>, open: &Transaction) -> Result<Vec<Change>> {
    let change = |(path, held): (&ProjectPath, &Held)| {
        let change = Change::new(path.clone(), session.held_content(held.before)?, session.held_content(held.after)?);
        Ok(Change {
            moved_from: held.moved_from.clone(),
            linked_as: held.linked_as.iter().cloned().collect(),
            ..change
        })
    };
    open.files.iter().map(change).collect()
}

/// What the session's transaction would change, if it has one.
pub(crate) fn held_by(session: &Session<'_>) -> Result<Vec<Change>> {
    let mut held = session.transaction()?.map_or(Ok(Vec::new()), |open| held_changes(session, &open))?;
    held.retain(|change| !change.is_noop());
    Ok(held)
}

pub(crate) fn require_transaction(session: &Session<'_>) -> Result<Transaction> {
    session.transaction()?.ok_or_else(|| ChangeError::NoTransaction(session.id.clone()).into())
}

/// `so` completes "a transaction is open, so ...".
pub(crate) fn refuse_transaction(session: &Session<'_>, so: &'static str) -> Result<()> {
    match session.has_transaction() {
        true => Err(ChangeError::TransactionOpen { session: session.id.clone(), so }.into()),
        false => Ok(()),
    }
}
