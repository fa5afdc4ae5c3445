//! Before a host's edit: the road as a dry run, and a note of what passed.

use super::{Passed, passed_note};
use crate::disk::Durability;
use crate::gate::Gate;
use crate::gate::plan::Draft;
use crate::gate::road::Trip;
use crate::history::{Seen, View};
use crate::outcome::{Code, Error, Outcome, Result};
use crate::project::{Change, LastLink, ProjectPath};
use crate::request::{ChangeOptions, Operation};

/// Edits that pass and are never written, as when the user declines them, are forgotten beyond this many a file.
const MAX_AWAITED: usize = 8;

impl Gate {
    /// `opaque` are files that the host changes in a way that cannot be worked out beforehand.
    pub fn judge_host_edit(
        &self,
        operations: &[Operation],
        opaque: &[String],
        call_id: Option<&str>,
    ) -> Result<Outcome> {
        let options = ChangeOptions { dry_run: true, ..ChangeOptions::default() };
        let (mut changes, mut lifted) = (Vec::new(), Vec::new());
        let outcome = self.travel(Trip { options: &options, key: None, stage: None }, |history| {
            // The host writes to the disk, whatever a transaction of the session holds.
            let mut draft = Draft::new(self, history, &options, None);
            draft.apply_all(operations)?;
            for given in opaque {
                let path = draft.open(given, LastLink::Follow)?;
                draft.require_fresh(&path)?;
            }
            let plan = draft.finish()?.checked(&self.project, &options)?;
            changes = [plan.changes.as_slice(), &plan.untouched].concat();
            lifted.clone_from(&plan.record.lifted);
            Ok(plan.into())
        });
        let outcome = outcome.inspect_err(|error| drop(self.take_diff_as_read(error)))?;
        self.await_host(&changes, &lifted, &outcome, call_id).map(|()| outcome)
    }

    /// Saves the old bytes as a revision, so that they are safe even if no hook follows the write.
    fn await_host(
        &self,
        changes: &[Change],
        lifted: &[(Code, ProjectPath)],
        outcome: &Outcome,
        call_id: Option<&str>,
    ) -> Result<()> {
        let history = self.history()?;
        let mut revisions = history.appender(self.project.head())?;
        revisions.observe(&changes.iter().map(|change| (&change.path, change.before.as_ref())).collect::<Vec<_>>())?;
        self.record(&history, revisions, Vec::new())?;
        let session = history.session(&self.session);
        for (index, change) in changes.iter().enumerate() {
            change.after.iter().try_for_each(|after| history.keep_bytes(after, Durability::Cached))?;
            let (before, after) = change.states();
            let mut awaited: Vec<Passed> = session.note(&passed_note(&change.path)).unwrap_or_default();
            awaited.truncate(MAX_AWAITED - 1);
            let lifted = lifted.iter().filter(|(_, path)| *path == change.path).map(|(code, _)| *code).collect();
            // They are of the whole edit, so one file carries them.
            let (verifiers, warnings) =
                if index == 0 { (outcome.verifiers.clone(), outcome.warnings.clone()) } else { Default::default() };
            awaited
                .insert(0, Passed { call_id: call_id.map(str::to_owned), before, after, lifted, verifiers, warnings });
            session.set_note(&passed_note(&change.path), &awaited)?;
        }
        Ok(())
    }

    /// A host may have no read tool that a hook sees, so it could never get fresh again otherwise.
    fn take_diff_as_read(&self, error: &Error) -> Result<()> {
        if error.code() != Code::Stale {
            return Ok(());
        }
        let history = self.history()?;
        let session = history.session(&self.session);
        for shown in &error.outcome().files {
            let Some(path) = ProjectPath::new(&shown.path) else { continue };
            let now = self.project.load(&path)?;
            if now.as_ref().map(|now| now.version.to_string()) == shown.version {
                now.iter().try_for_each(|now| history.keep_bytes(now, Durability::Cached))?;
                let seen = session.view(&path).map(|view| view.seen).filter(|seen| *seen == Seen::Whole);
                session
                    .set_view(&View { seen: seen.unwrap_or_else(Seen::nothing), ..View::whole(&path, now.as_ref()) })?;
            }
        }
        Ok(())
    }
}
