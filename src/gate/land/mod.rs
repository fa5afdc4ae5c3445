//! Landing: writing working files, and adding revisions to the history.
//!
//! 1. The journal makes the new objects and the intent durable.
//! 2. Each new file is written beside its place and synced, then swapped in, and the directories are synced.
//! 3. The journal's commit mark is synced. Before it, everything is taken back; after it, nothing is.
//! 4. The branch moves, and the displaced files go.

mod confirm;
mod layout;
mod reverse;
mod settle;
mod successor;
mod swap;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use super::plan::{Plan, stale};
use super::verified::Verified;
use super::{Applied, Gate, Status};
use crate::base::OrLog;
use crate::base::platform::Stat;
use crate::base::{IoContext, Notice, Optional, ProjectPath, Result, Revision, fresh_id, now_on_disk_ms};
use crate::content::change::Change;
use crate::repo::git::Head;
use crate::repo::history::{History, Intent, Journal, JournalEntry, Kind, Locked, Record, Unmarked, View};
use crate::repo::project::Project;
use swap::{Stopped, Swap};

pub(super) use confirm::{confirm, confirm_file};
pub(super) use layout::Layout;
pub(crate) use settle::settle;

/// A change that is on disk and in the history, and durable.
#[must_use]
pub(super) struct Landed {
    revision: Revision,
    plan: Plan,
}

impl Landed {
    pub fn into_applied(self, project: &Project) -> Applied {
        Applied::of_plan(project, Status::Landed(self.revision), self.plan)
    }
}

/// Lands the change whole, or refuses with every file as it was.
pub(super) fn land(gate: &Gate, locked: &Locked<'_>, verified: Verified) -> Result<Landed> {
    let mut plan = verified.confirmed(gate, locked)?;
    gate.control.check()?;
    let layout = Layout::of(&gate.project, &plan.changes, &plan.prune)?;
    carry_attributes(&gate.project, locked, &mut plan)?;
    plan.record.directories = layout.made.iter().cloned().collect();
    let intent = Intent {
        nonce: fresh_id()[..10].to_owned(),
        files: layout.files,
        made: layout.made,
        vacated: layout.vacated,
        session: gate.session.clone(),
        trace_id: plan.record.trace_id.clone(),
        views: std::mem::take(&mut plan.views),
        closes: plan.closes.clone(),
    };
    let groups = Vec::from_iter(plan.changes.iter().map(|change| group_with_rights(&gate.project, &change.path)));
    let revision = append(gate, locked, Some(&mut plan.record), &plan.changes, intent)?;
    let has_lost = |(change, group): &(&Change, Option<u32>)| {
        group.is_some() && group_with_rights(&gate.project, &change.path).is_some_and(|now| Some(now) != *group)
    };
    let lost = Vec::from_iter(plan.changes.iter().zip(groups).filter(has_lost).map(|(change, _)| change.path.clone()));
    if !lost.is_empty() {
        gate.warn(Notice::GroupChanged(lost));
    }
    Ok(Landed { revision, plan })
}

/// The file's group, if that may do more or less than everyone else.
fn group_with_rights(project: &Project, path: &ProjectPath) -> Option<u32> {
    let stat = Stat::at(&project.root.join(path.as_str())).ok()??;
    (stat.permissions() >> 3 & 7 != stat.permissions() & 7).then_some(stat.owner.group)
}

/// What is left to do for a plan that changes no file.
pub(super) fn conclude_unchanged(gate: &Gate, locked: &Locked<'_>, plan: &Plan) -> Result<()> {
    // Someone took those revisions out by hand. Without a note, every further `undo` would stop at them again.
    if !plan.record.undoes.is_empty() {
        locked.note_found_gone(&plan.record.undoes)?;
    }
    let session = locked.session_writer(&gate.session);
    plan.views.iter().try_for_each(|view| session.set_view(view))?;
    if plan.closes.is_some() { session.end_transaction() } else { Ok(()) }
}

/// Saves the old side of `changes`, where the history does not have it yet. Gives the newest revision.
pub(crate) fn observe(gate: &Gate, locked: &Locked<'_>, changes: &[Change]) -> Result<Revision> {
    append(gate, locked, None, changes, Intent { session: gate.session.clone(), ..Intent::default() })
}

/// Adds the revision of changes that another program has written already. `views` is what the session knows now.
pub(crate) fn record(
    gate: &Gate,
    locked: &Locked<'_>,
    record: &mut Record,
    changes: &[Change],
    views: Vec<View>,
) -> Result<Revision> {
    record.session = Some(gate.session.to_string());
    locked.session_writer(&gate.session).create_if_new()?;
    let intent = Intent { session: gate.session.clone(), views, ..Intent::default() };
    let revision = append(gate, locked, Some(record), changes, intent)?;
    if !record.is_uncertain() && !record.is_claim() {
        super::hold::follow(gate, locked, changes).or_log("lay held changes over the session's own");
    }
    Ok(revision)
}

/// The one function that adds revisions: one for old bytes that the history lacks, then the change's own, whose record
/// it completes. It swaps the files that the intent lists.
fn append(
    gate: &Gate,
    locked: &Locked<'_>,
    record: Option<&mut Record>,
    changes: &[Change],
    intent: Intent,
) -> Result<Revision> {
    // A command's changes were made on the HEAD from before its own commits, which its record names.
    let (head, earlier) = (gate.project.head(), record.as_ref().and_then(|record| record.project.commit));
    let mut revisions = locked.appender(Head { commit: earlier.or(head.commit), ..head })?;
    revisions.observe(&gate.project, changes, record.is_some())?;
    revisions.rescued.drain(..).for_each(|path| gate.warn(Notice::Rescued(path)));
    if let Some(record) = record {
        let created = changes.iter().filter(|change| change.before.is_none());
        let made = |change: &Change| gate.project.made_ms(&change.path).unwrap_or_else(now_on_disk_ms);
        record.made_ms = created.map(made).min();
        *record = revisions.change(std::mem::take(record), changes)?;
    }
    let revision = revisions.head;
    if revisions.is_empty() {
        return Ok(revision);
    }
    let objects = revisions.take_objects()?;
    objects.write_during(locked, |publish_objects| {
        let mut journal = locked.journal()?;
        let mut syncs = locked.syncs_for_landing(&gate.project);
        let unnamed = successor::write_unnamed(&gate.project, &intent, changes, &mut syncs);
        let entry = journal.begin(revisions, &objects, intent, syncs)?;
        let mut swap = Swap::new(&gate.project, locked, &entry.intent, &changes[..entry.intent.files.len()]);
        let swapped = swap.forward(unnamed).and(publish_objects().map_err(Stopped::Failed));
        conclude(gate, &mut journal, &entry, &swap, swapped).map(|()| revision)
    })
}

/// Commits a landing whose files are all in place, and takes back any other.
fn conclude(
    gate: &Gate,
    journal: &mut Journal<'_>,
    entry: &JournalEntry,
    swap: &Swap<'_>,
    swapped: Result<(), Stopped<'_>>,
) -> Result<()> {
    gate.project.forget_the_disk();
    let stopped = match swapped.map(|()| journal.commit(entry)) {
        Ok(Ok(())) => None,
        Ok(Err(Unmarked::Unsynced(error))) => {
            gate.warn(Notice::failed(Optional::SyncLanding, error));
            return Ok(());
        }
        Ok(Err(Unmarked::Absent(error))) => Some(Stopped::Failed(error)),
        Err(stopped) => Some(stopped),
    };
    if let Some(stopped) = stopped {
        settle::take_back(gate, journal, entry, swap)?;
        return Err(match stopped {
            Stopped::Failed(error) => error,
            Stopped::Overtaken(change) => {
                let now = confirm::file_now(&gate.project, change)?.map(|file| file.content);
                stale(&gate.project, &change.path, Some(change.before.clone()), now.as_ref())
            }
        });
    }
    if let Err(error) = tidy_up(gate, journal, entry, swap) {
        gate.warn(Notice::failed(Optional::FinishLanding, error));
    }
    gate.follow_up.borrow_mut().is_packing_due = journal.is_due_for_packing();
    Ok(())
}

fn tidy_up(gate: &Gate, journal: &mut Journal<'_>, entry: &JournalEntry, swap: &Swap<'_>) -> Result<()> {
    // On a full disk, removing the displaced files is what makes room for the rest.
    let removed = swap.remove_temporaries(|warning| gate.warn(warning));
    journal.publish(entry).and(removed)?;
    journal.close()
}

/// Notes the owner and extended attributes of files that go, and finds those of files that are brought back.
fn carry_attributes(project: &Project, history: &History, plan: &mut Plan) -> Result<()> {
    let mut removals = HashMap::new();
    for change in &mut plan.changes {
        if change.after.is_none() {
            let attributes = project.attributes(&change.path).cannot(format_args!("read {}", change.path))?;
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
