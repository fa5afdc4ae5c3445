//! Landing: the only code that writes working files.
//!
//! 1. The journal makes the new objects and the intent durable.
//! 2. Each new file is written beside its place and synced, then swapped in, and the directories are synced.
//! 3. The journal's commit mark is synced. Before it, everything is taken back; after it, nothing is.
//! 4. The branch moves, and the displaced files go.

mod layout;
mod reverse;
mod settle;
mod swap;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::atomic::Ordering;

pub(super) use layout::Layout;
use swap::{Stopped, Swap};

use super::Gate;
use super::plan::{Permits, Plan, has_other_names, read_only, stale};
use crate::history::{
    Appender, Entry as JournalEntry, History, Intent, Journal, Kind, Record, Revision, Unmarked, View,
};
use crate::outcome::{Code, Error, IoContext, Result, Warning};
use crate::project::{Change, Entry, WorkingFile};

impl Gate {
    /// The second look, after verifiers have run: is the plan's ground still as it was?
    pub(super) fn confirm(&self, history: &History, plan: &mut Plan) -> Result<()> {
        if plan.closes.is_some() && history.session(&self.session).transaction()? != plan.closes {
            return Err(Error::new(
                Code::TxOpen,
                "the transaction changed while it was being verified",
                "Commit it again.",
            ));
        }
        let lifted: Vec<_> = plan.record.lifted.iter().map(|(code, _)| *code).collect();
        plan.changes.iter_mut().chain(&mut plan.untouched).try_for_each(|change| self.confirm_file(change, &lifted))
    }

    /// Refuses unless the file still has the change's old bytes, and may still be replaced. A new mode is kept.
    pub(super) fn confirm_file(&self, change: &mut Change, allowed: &[Code]) -> Result<()> {
        let file = self.file_now(change)?;
        let now = file.as_ref().map(|file| file.content.clone());
        if now.as_ref().map(|now| now.version) != change.before.as_ref().map(|before| before.version) {
            return Err(stale(&self.project, &change.path, Some(change.before.clone()), now.as_ref()));
        }
        if let Some(file) = file.filter(|_| !change.is_noop()) {
            file.read_only.map_or(Ok(()), |why| Err(read_only(&change.path, why)))?;
            if file.has_other_names && change.after.is_some() {
                let (message, mend) = has_other_names(&change.path);
                Permits::new(&self.project, allowed).judge(Code::HardLink, message, mend)?;
            }
        }
        if let (Some(now), Some(before), Some(after)) = (&now, &change.before, &mut change.after)
            && after.mode == before.mode
        {
            after.mode = now.mode;
        }
        change.before = now;
        Ok(())
    }

    fn file_now(&self, change: &Change) -> Result<Option<WorkingFile>> {
        match self.project.inspect_expecting(&change.path, change.before.as_ref().as_slice())? {
            Entry::Directory => Ok(None),
            entry => self.project.file_in(entry, &change.path),
        }
    }

    /// Lands the plan whole, or refuses with every file as it was. Completes the plan's record.
    pub(super) fn land(&self, history: &History, plan: &mut Plan) -> Result<Revision> {
        let layout = Layout::of(&self.project, &plan.changes, &plan.prune)?;
        let mut revisions = history.appender(self.project.head())?;
        revisions.observe_before(&plan.changes)?;
        self.carry_attributes(history, plan)?;
        plan.record.directories.clone_from(&layout.made);
        plan.record = revisions.change(std::mem::take(&mut plan.record), &plan.changes)?;
        let intent = Intent {
            nonce: crate::history::fresh_id()[..10].to_owned(),
            files: layout.files,
            made: layout.made,
            vacated: layout.vacated,
            session: self.session.clone(),
            trace_id: plan.record.trace_id.clone(),
            views: std::mem::take(&mut plan.views),
            closes: plan.closes.as_ref().map(|open| open.id.clone()),
        };
        self.commit(history, revisions, intent, &plan.changes)
    }

    /// Notes the owner and extended attributes of files that go, and finds those of files that a way back recreates.
    fn carry_attributes(&self, history: &History, plan: &mut Plan) -> Result<()> {
        let mut removals = HashMap::new();
        for change in &mut plan.changes {
            if change.after.is_none() {
                let attributes = self.project.attributes(&change.path).cannot(format_args!("read {}", change.path))?;
                plan.record
                    .attributes
                    .extend(attributes.filter(|own| !own.are_ordinary()).map(|own| (change.path.clone(), own)));
            } else if change.before.is_none()
                && matches!(plan.record.kind, Kind::Undo | Kind::Restore)
                && let Some(removal) = history.removal_of(&change.path)?
            {
                let had = |record: Record| record.attributes.into_iter().collect::<HashMap<_, _>>();
                let of_removal =
                    removals.entry(removal).or_insert_with(|| history.find_record(removal).ok().flatten().map(had));
                change.attributes = of_removal.as_mut().and_then(|attributes| attributes.remove(&change.path));
            }
        }
        Ok(())
    }

    /// Adds revisions for bytes that are in the working tree already.
    pub(super) fn record(&self, history: &History, revisions: Appender<'_>, views: Vec<View>) -> Result<Revision> {
        if revisions.is_empty() {
            views.iter().try_for_each(|view| history.session(&self.session).set_view(view))?;
            return Ok(revisions.head);
        }
        self.commit(history, revisions, Intent { session: self.session.clone(), views, ..Intent::default() }, &[])
    }

    fn commit(
        &self,
        history: &History,
        revisions: Appender<'_>,
        intent: Intent,
        changes: &[Change],
    ) -> Result<Revision> {
        let revision = revisions.head;
        let mut journal = history.journal()?;
        let (entry, objects) = journal.begin(revisions, intent)?;
        let mut swap = Swap::new(&self.project, history, &entry.intent, changes);
        let (written, swapped) = journal.write_objects_during(objects, || swap.forward());
        let stopped = match swapped.and(written.map_err(Stopped::Failed)) {
            Ok(()) => match journal.commit(&entry) {
                Ok(()) => None,
                Err(Unmarked::Absent(error)) => Some(Stopped::Failed(error)),
                Err(Unmarked::Unsynced(error)) => {
                    self.notice([Warning::new(
                        "not_durable",
                        format!("the change has landed, but may not survive a power cut: {error}"),
                    )]);
                    return Ok(revision);
                }
            },
            Err(stopped) => Some(stopped),
        };
        if let Some(stopped) = stopped {
            self.take_back(&mut journal, &entry, &swap)?;
            return Err(match stopped {
                Stopped::Failed(error) => error,
                Stopped::Overtaken(change) => stale(
                    &self.project,
                    &change.path,
                    Some(change.before.clone()),
                    self.file_now(change)?.map(|file| file.content).as_ref(),
                ),
            });
        }
        if let Err(error) = self.tidy_up(&mut journal, &entry, &swap) {
            self.notice([Warning::new(
                error.code().name(),
                format!("the change has landed; the next command will finish recording it: {error}"),
            )]);
        }
        self.packing_due.store(journal.is_due_for_packing(), Ordering::Relaxed);
        Ok(revision)
    }

    fn tidy_up(&self, journal: &mut Journal<'_>, entry: &JournalEntry, swap: &Swap<'_>) -> Result<()> {
        // On a full disk, removing the displaced files is what makes room for the rest.
        let removed = swap.remove_temporaries(|warning| self.notice([warning]));
        journal.publish(entry).and(removed)?;
        journal.close()
    }
}
