//! Holding a change in the session's open transaction instead of landing it.

use super::land::Layout;
use super::plan::{Plan, Planned};
use super::{Gate, report};
use crate::disk::Durability;
use crate::history::{Condition, Held, HeldKey, History, Key, Kind, Session, Transaction};
use crate::outcome::{Outcome, Result};
use crate::project::Change;
use crate::request::{ChangeOptions, MAX_REQUEST_FILES, request_too_large};

impl Gate {
    /// Adds a plan to the open transaction. A dry run adds nothing, and goes on as if all were committed now.
    pub(super) fn hold(
        &self,
        history: &History,
        mut open: Transaction,
        plan: Plan,
        options: &ChangeOptions,
        key: Option<&Key>,
    ) -> Result<Planned> {
        let session = history.session(&self.session);
        if plan.changes.is_empty() {
            return Ok(report::unchanged(&plan).into());
        }
        let mut together = held_changes(&session, &open)?;
        let source_of = |from: &_| {
            open.files
                .get(from)
                .map_or(Some(from.clone()), |held| held.moved_from.clone().or(held.before.map(|_| from.clone())))
        };
        let sources: Vec<_> = plan.changes.iter().map(|change| change.moved_from.as_ref().map(source_of)).collect();
        let relied_on: Vec<_> = (plan.untouched.iter())
            .filter(|_| !options.expect.is_empty())
            .map(|file| Condition {
                path: file.path.clone(),
                version: file.before.as_ref().map(|now| now.version),
                was_held: open.files.contains_key(&file.path),
            })
            .collect();
        for (change, source) in plan.changes.iter().zip(sources) {
            let (before, after) = change.states();
            let held = open.files.entry(change.path.clone()).or_insert_with(|| Held { before, ..Held::default() });
            held.after = after;
            held.verify.extend(options.verify.iter().cloned());
            held.relies_on.extend(relied_on.iter().cloned());
            held.linked_as.extend(change.linked_as.iter().cloned());
            held.moved_from =
                source.unwrap_or(held.moved_from.take()).filter(|from| after.is_some() && *from != change.path);
            held.view = plan.views.iter().find(|view| view.path == change.path).cloned().or(held.view.take());
            held.lifted
                .extend(plan.record.lifted.iter().filter(|(_, path)| *path == change.path).map(|(code, _)| *code));
            held.allowed.extend(plan.allowed.get(&change.path).into_iter().flatten().chain(&options.allow));
            match together.iter_mut().find(|earlier| earlier.path == change.path) {
                Some(earlier) => (earlier.after, earlier.moved_from) = (change.after.clone(), held.moved_from.clone()),
                None => together.push(Change { moved_from: held.moved_from.clone(), ..change.clone() }),
            }
        }
        if open.files.len() > MAX_REQUEST_FILES {
            return Err(request_too_large());
        }
        let mut as_committed = Plan::new(Kind::Edit, together);
        if options.dry_run {
            as_committed.record.warnings = plan.record.warnings;
            return Ok(as_committed.checked_as_held(&self.project, options, &open)?.into());
        }
        Layout::of(&self.project, &as_committed.changes, &[])?;
        for content in plan.changes.iter().flat_map(|change| [&change.before, &change.after]).flatten() {
            history.keep_bytes(content, Durability::Synced)?;
        }
        let files =
            report::file_changes(&plan.changes).into_iter().map(|file| (file.path, file.before, file.after)).collect();
        open.keys.extend(key.map(|key| HeldKey { key: key.clone(), files }));
        let new_commands: Vec<_> =
            options.verify.iter().filter(|command| !open.verify.contains(command)).cloned().collect();
        open.verify.extend(new_commands);
        session.save_transaction(&open)?;
        let written = plan.changes.iter().filter(|change| change.after.is_some()).map(|change| &change.path);
        let warnings = [plan.record.warnings, self.sweepable(written)].concat();
        Ok(Outcome { warnings, ..report::held(&self.project, &plan.changes, &open) }.into())
    }
}

/// From each file as it was when first held, to what is held now.
pub(super) fn held_changes(session: &Session<'_>, open: &Transaction) -> Result<Vec<Change>> {
    let change = |(path, held): (&_, &Held)| {
        let change =
            Change::new(Clone::clone(path), session.held_content(held.before)?, session.held_content(held.after)?);
        Ok(Change {
            moved_from: held.moved_from.clone(),
            linked_as: held.linked_as.iter().cloned().collect(),
            ..change
        })
    };
    open.files.iter().map(change).collect()
}
