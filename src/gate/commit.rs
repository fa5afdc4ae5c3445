//! `tx commit`: comparing all that a transaction rests on again, and sending it down the road as one change.

use std::collections::BTreeMap;

use super::hold::held_changes;
use super::plan::{Plan, Planned, stale};
use super::road::Trip;
use super::transaction::require_open;
use super::{Gate, keys};
use crate::history::{Condition, History, Kind, Transaction};
use crate::outcome::{Code, Error, Outcome, Result};
use crate::project::{Access, Change, ProjectPath};
use crate::request::{ChangeOptions, Keyed};

impl Gate {
    pub(super) fn commit_transaction(&self, options: &ChangeOptions) -> Result<Outcome> {
        let key = self.key_for(options, Keyed::Commit { session: self.session.as_str() })?;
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
                Code::Stale => mended_by_dropping(error, &change.path, "it"),
                _ => error,
            })?;
        }
        follow_modes_across_moves(&open, &mut changes);
        let relied_on = self.relied_on(&open)?;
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
        plan.untouched = relied_on;
        plan.views = open.files.values().filter_map(|held| held.view.clone()).collect();
        plan.record.lifted =
            open.files.iter().flat_map(|(path, held)| held.lifted.iter().map(|code| (*code, path.clone()))).collect();
        plan.record.keys = open.keys.iter().map(|held| held.key.clone()).collect();
        let plan = plan.checked_as_held(&self.project, options, &open)?;
        Ok(Plan { closes: Some(open), ..plan }.into())
    }

    /// The files that held changes named in an `--expect`, which still have to be at those versions.
    fn relied_on(&self, open: &Transaction) -> Result<Vec<Change>> {
        let mut files = BTreeMap::new();
        for (holder, held) in &open.files {
            for Condition { path, version, was_held } in &held.relies_on {
                if *was_held && open.files.get(path).is_some_and(|other| other.before != other.after) {
                    continue;
                }
                if !files.contains_key(path) {
                    files.insert(path, self.project.load(path)?);
                }
                let now = files[path].as_ref();
                if now.map(|now| now.version) != *version {
                    return Err(mended_by_dropping(stale(&self.project, path, None, now), holder, path.as_str()));
                }
            }
        }
        Ok(files.into_iter().map(|(path, now)| Change::new(path.clone(), now.clone(), now)).collect())
    }

    pub(super) fn still_open(&self, error: Error) -> Error {
        const MEND: &str = "Mend it with further changes, which are held too, then commit again";
        let error = match error.code() {
            Code::BadRequest | Code::NoProject | Code::HistoryDamaged => return error,
            Code::VerifyFailed => error.instead(format!("{MEND}.")),
            Code::AlreadyFailing if !self.project.config.guard.never_allow.contains(&Code::AlreadyFailing) => error
                .instead(format!("{MEND}, or commit with --allow already_failing."))
                .in_json(format!("{MEND}, or commit with \"allow\": [\"already_failing\"].")),
            _ => error,
        };
        error.text("Nothing landed, and the transaction is still open.")
    }
}

fn mended_by_dropping(stale: Error, held: &ProjectPath, to_read: &str) -> Error {
    let rest = format!("read {to_read} again, make the change anew, and commit");
    stale
        .instead(format!("Run `editgate tx drop {}`, {rest}.", shlex::try_quote(held.as_str()).unwrap_or_default()))
        .in_json(format!("Drop {held} with the `tx` action \"drop\", {rest}."))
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
