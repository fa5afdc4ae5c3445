//! `tx`: beginning a transaction, looking into it, and landing or discarding what it holds.

use super::hold::held_changes;
use super::plan::{Plan, Planned};
use super::road::Trip;
use super::{Gate, keys, report};
use crate::history::{History, Kind, Session, Transaction, digest};
use crate::outcome::{Block, Code, Error, FileReport, Outcome, Result, count};
use crate::project::{Access, LastLink};
use crate::request::{ChangeOptions, TxAction};

impl Gate {
    pub fn tx(&self, action: &TxAction) -> Result<Outcome> {
        if let TxAction::Commit(options) = action {
            return self.commit_transaction(options).map_err(|error| self.still_open(error));
        }
        let history = self.history()?;
        let session = history.session(&self.session);
        match action {
            TxAction::Begin => {
                self.refuse_inside_the_stage()?;
                self.refuse_open_transaction(&history, "another cannot begin")?;
                let id = digest(format!("{:?} {}", std::time::SystemTime::now(), std::process::id()));
                session.save_transaction(&Transaction { id, ..Transaction::default() })?;
                Ok(Outcome::ok("transaction begun: this session's changes are held until `tx commit`"))
            }
            TxAction::Status if !session.has_transaction() => {
                Ok(Outcome::ok("no transaction is open").field("tx_open", false))
            }
            TxAction::Status => Ok(self.describe(&require_open(&session)?)),
            TxAction::Diff => {
                let open = require_open(&session)?;
                let mut changes = held_changes(&session, &open)?;
                changes.retain(|change| !change.is_noop());
                Ok(self.describe(&open).block(Block::Diff(report::diff(&self.project, &changes).text)))
            }
            TxAction::Drop { paths } => self.drop_held(&session, paths),
            TxAction::Abort | TxAction::Commit(_) => {
                // A transaction that cannot be read can still be aborted.
                let held = if session.has_transaction() {
                    session.transaction().ok().flatten()
                } else {
                    Some(require_open(&session)?)
                };
                session.end_transaction()?;
                Ok(Outcome::ok(format!(
                    "transaction aborted: {} discarded",
                    count(held.map_or(0, |open| open.files.len()), "held file")
                )))
            }
        }
    }

    /// `so` completes "a transaction is open, so ...".
    pub(super) fn refuse_open_transaction(&self, history: &History, so: &str) -> Result<()> {
        if !history.session(&self.session).has_transaction() {
            return Ok(());
        }
        Err(Error::new(
            Code::TxOpen,
            format!("session {} has a transaction open, so {so}", self.session),
            "End it with `editgate tx commit` or `editgate tx abort`, then repeat this.",
        )
        .in_json("End it with the `tx` action \"commit\" or \"abort\", then repeat this."))
    }

    fn commit_transaction(&self, options: &ChangeOptions) -> Result<Outcome> {
        let key = self.key_for(options, &("tx commit", &self.session))?;
        let mut meant = None;
        let outcome = self.travel(Trip { options, key: key.clone(), stage: None }, |history| {
            let open = require_open(&history.session(&self.session))?;
            if *meant.get_or_insert_with(|| open.id.clone()) != open.id {
                return Err(Error::bad_request(
                    "the transaction was ended before it could land",
                    "Commit the one that is open now, once it is complete.",
                ));
            }
            self.plan_commit(history, open, options)
        })?;
        // The commit that the key belongs to closed its transaction, so an open one is another.
        match key.filter(|_| outcome.fields.contains_key("replayed")) {
            Some(key) if self.history()?.session(&self.session).has_transaction() => {
                Err(keys::reused(&key, "the commit of an earlier transaction"))
            }
            _ => Ok(outcome),
        }
    }

    fn plan_commit(&self, history: &History, open: Transaction, options: &ChangeOptions) -> Result<Planned> {
        let session = history.session(&self.session);
        let mut changes = held_changes(&session, &open)?;
        for change in changes.iter_mut().filter(|change| !change.is_noop()) {
            self.project.permit(&change.path, Access::Write)?;
            let held_allows = open.files.get(&change.path).into_iter().flat_map(|held| &held.allowed);
            let allowed: Vec<_> = held_allows.chain(&options.allow).copied().collect();
            self.confirm_file(change, &allowed).map_err(|error| match error.code() {
                Code::Stale => {
                    let rest = "read it again, make its change anew, and commit";
                    error
                        .instead(format!(
                            "Run `editgate tx drop {}`, {rest}.",
                            shlex::try_quote(change.path.as_str()).unwrap_or_default()
                        ))
                        .in_json(format!("Drop {} with the `tx` action \"drop\", {rest}.", change.path))
                }
                _ => error,
            })?;
        }
        for held in &open.keys {
            if let Some(revision) = history.revision_of_key(&held.key.name)?
                && history.find_record(revision)?.is_some()
            {
                return Err(keys::reused(
                    &held.key,
                    &format!("revision {}, which landed while this transaction held it", revision.short()),
                )
                .instead("Drop the files of that change from the transaction, and commit again."));
            }
        }
        let mut plan = Plan::new(Kind::Edit, changes);
        plan.untouched.clear();
        plan.views = open.files.values().filter_map(|held| held.view.clone()).collect();
        plan.record.lifted =
            open.files.iter().flat_map(|(path, held)| held.lifted.iter().map(|code| (*code, path.clone()))).collect();
        plan.record.keys = open.keys.iter().map(|held| held.key.clone()).collect();
        let plan = plan.checked_as_held(&self.project, options, &open)?;
        Ok(Plan { closes: Some(open), ..plan }.into())
    }

    fn still_open(&self, error: Error) -> Error {
        match error.code() {
            Code::BadRequest | Code::NoProject | Code::HistoryDamaged => error,
            Code::VerifyFailed => error
                .text("Nothing landed, and the transaction is still open.")
                .instead("Mend it with further changes, which are held too, then commit again."),
            _ => error.text("Nothing landed, and the transaction is still open."),
        }
    }

    fn drop_held(&self, session: &Session<'_>, paths: &[String]) -> Result<Outcome> {
        let mut open = require_open(session)?;
        let mut dropped = Vec::new();
        for given in paths {
            // As it is spelled too, since a link may have come to stand in its way.
            let spelled = self.project.as_spelled(given);
            let names = [LastLink::Keep, LastLink::Follow]
                .map(|last| self.project.resolve(given, last, Access::Read).ok())
                .into_iter()
                .chain([spelled])
                .flatten();
            dropped.push(names.into_iter().find(|name| open.files.contains_key(name)).ok_or_else(|| {
                Error::new(
                    Code::NotFound,
                    format!("the transaction does not hold {given}"),
                    "Name a file that `tx status` lists.",
                )
            })?);
        }
        // Half a move would lose the file or double it, so the other end goes too.
        while let Some(other) = open.files.iter().find_map(|(path, held)| {
            let from = held.moved_from.as_ref()?;
            match (dropped.contains(path), dropped.contains(from)) {
                (true, false) => Some(from.clone()),
                (false, true) => Some(path.clone()),
                _ => None,
            }
        }) {
            dropped.push(other);
        }
        open.files.retain(|path, _| !dropped.contains(path));
        open.keys.retain(|held| !held.files.iter().any(|(path, ..)| dropped.contains(path)));
        session.save_transaction(&open)?;
        let names: Vec<_> = dropped.iter().map(|path| path.as_str()).collect();
        Ok(Outcome::ok(format!(
            "dropped {}; the transaction holds {}",
            names.join(", "),
            count(open.files.len(), "file")
        )))
    }

    fn describe(&self, open: &Transaction) -> Outcome {
        let changed = || open.files.iter().filter(|(_, held)| held.before != held.after);
        let message = format!("a transaction is open, holding {} not on disk yet", count(changed().count(), "file"));
        let mut outcome = Outcome::ok(message).field("tx_open", true);
        for (path, held) in changed() {
            let (version, before) = (held.after.map(|state| state.version), held.before.map(|state| state.version));
            let is_stale = self.project.load(path).is_ok_and(|now| now.map(|now| now.version) != before);
            let verb = if before.is_none() {
                "create"
            } else if version.is_none() {
                "remove"
            } else {
                "edit  "
            };
            outcome = outcome
                .text(format!("  {verb} {path}{}", if is_stale { "  (stale: changed on disk since)" } else { "" }));
            outcome.files.push(FileReport::new(path, version, before));
        }
        outcome
    }
}

fn require_open(session: &Session<'_>) -> Result<Transaction> {
    session.transaction()?.ok_or_else(|| {
        Error::bad_request(
            format!("session {} has no transaction open", session.id),
            "Open one with `editgate tx begin`.",
        )
        .in_json("Open one with the `tx` action \"begin\".")
    })
}
