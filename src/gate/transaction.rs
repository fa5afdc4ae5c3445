//! `tx`: beginning a transaction, looking into it, and discarding what it holds.

use super::hold::held_changes;
use super::{Gate, report};
use crate::history::{History, Session, Transaction, fresh_id};
use crate::outcome::{Block, Code, Error, FileReport, Outcome, Result, count};
use crate::request::TxAction;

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
                session.save_transaction(&Transaction { id: fresh_id(), ..Transaction::default() })?;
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

    fn drop_held(&self, session: &Session<'_>, paths: &[String]) -> Result<Outcome> {
        let mut open = require_open(session)?;
        let mut dropped = Vec::new();
        for given in paths {
            // As it is spelled too, since a link may have come to stand in its way.
            let mut names = self.project.name_and_target(given).chain(self.project.as_spelled(given));
            dropped.push(names.find(|name| open.files.contains_key(name)).ok_or_else(|| {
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
        let theirs: Vec<_> =
            dropped.iter().filter_map(|path| open.files.remove(path)).flat_map(|held| held.verify).collect();
        open.verify.retain(|command| {
            !theirs.contains(command) || open.files.values().any(|held| held.verify.contains(command))
        });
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

pub(super) fn require_open(session: &Session<'_>) -> Result<Transaction> {
    session.transaction()?.ok_or_else(|| {
        Error::bad_request(
            format!("session {} has no transaction open", session.id),
            "Open one with `editgate tx begin`.",
        )
        .in_json("Open one with the `tx` action \"begin\".")
    })
}
