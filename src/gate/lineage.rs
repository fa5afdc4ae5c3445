//! A file's life in the history, and what of it is not yet in a commit of the project's.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;

use super::Gate;
use crate::history::{History, Kind, Record, Revision};
use crate::outcome::{Code, Result};
use crate::project::{Access, Commits, Content, Entry, ProjectPath, State};

/// One change to one file.
#[derive(Clone, Debug)]
pub(super) struct Event {
    /// `None` for an outside change that no revision has observed yet.
    pub revision: Option<Revision>,
    pub kind: Kind,
    pub session: Option<String>,
    /// The project's HEAD at the time.
    pub project_head: Option<ObjectId>,
    pub before: Option<State>,
    pub after: Option<State>,
    pub lifted: Vec<Code>,
    /// Directories above the file that its revision created.
    pub directories: Vec<ProjectPath>,
}

/// Each file's events, oldest first.
pub(super) type Events = BTreeMap<ProjectPath, Vec<Event>>;

/// A file's events up to what is in the working tree now.
pub(super) struct Lineage {
    pub path: ProjectPath,
    pub events: Vec<Event>,
    pub now: Option<Content>,
}

/// A file that the gate changed, and that differs from the project's HEAD.
pub(super) struct Pending {
    /// Only the events since it was last as committed.
    pub lineage: Lineage,
    pub committed: Option<State>,
}

impl Event {
    pub fn is_by_the_gate(&self) -> bool {
        self.kind != Kind::Observed
    }
}

/// Collects the events of `wanted` files, going back from the newest revision until `is_enough` says so of the
/// revision that would come next. False if it never did.
pub(super) fn collect(
    history: &History,
    wanted: impl Fn(&ProjectPath) -> bool,
    mut is_enough: impl FnMut(Revision, &Record) -> bool,
) -> Result<(Events, bool)> {
    let (mut events, mut stopped) = (Events::new(), false);
    for step in history.walk(history.head()?)? {
        let (revision, record) = step?;
        stopped = is_enough(revision, &record);
        if stopped {
            break;
        }
        for file in record.files.iter().filter(|file| wanted(&file.path)) {
            events.entry(file.path.clone()).or_default().push(Event {
                revision: Some(revision),
                kind: record.kind,
                session: record.session.clone(),
                project_head: record.project.commit,
                before: file.before,
                after: file.after,
                lifted: record.lifted.iter().filter(|(_, path)| *path == file.path).map(|(code, _)| *code).collect(),
                directories: record
                    .directories
                    .iter()
                    .filter(|directory| file.path.is_within(directory))
                    .cloned()
                    .collect(),
            });
        }
    }
    events.values_mut().for_each(|events| events.reverse());
    Ok((events, stopped))
}

/// What a file was before `events`. One that was first observed by them had been that way all along.
pub(super) fn state_before(events: &[Event]) -> Option<State> {
    events.first().and_then(|first| if first.is_by_the_gate() { first.before } else { first.before.or(first.after) })
}

impl Lineage {
    /// `known` is the state that the history has last, which is that of the last event if there are any.
    pub fn new(
        path: &ProjectPath,
        mut events: Vec<Event>,
        known: Option<State>,
        now: Option<Content>,
        head: Option<ObjectId>,
    ) -> Lineage {
        let (before, after) = (events.last().map_or(known, |last| last.after), now.as_ref().map(Content::state));
        if before != after {
            let (lifted, directories) = (Vec::new(), Vec::new());
            events.push(Event {
                revision: None,
                kind: Kind::Observed,
                session: None,
                project_head: head,
                before,
                after,
                lifted,
                directories,
            });
        }
        Lineage { path: path.clone(), events, now }
    }

    /// Drops the events up to the last time that the file was as a commit has it. `commits_after` names the commits
    /// to hold the state after an event against.
    pub fn since_committed(
        mut self,
        history: &History,
        commits: &Commits<'_>,
        commits_after: impl Fn(&Event) -> Vec<Option<ObjectId>>,
    ) -> Result<Lineage> {
        let mut next: Option<&Event> = None;
        let mut keep_from = 0;
        'events: for (index, event) in self.events.iter().enumerate().rev() {
            for commit in commits_after(event) {
                // A commit that a rebase has since done away with vouches for nothing.
                let Ok(stored) = commits.state(commit, &self.path) else { continue };
                // Filters cost a process, so they are asked only where HEAD moved or the bytes came from outside.
                let may_be_filtered =
                    !event.is_by_the_gate() || next.map_or(commit, |next| next.project_head) != event.project_head;
                let is_filtered = |stored: State| -> Result<bool> {
                    let content =
                        if next.is_none() { self.now.clone() } else { history.content(event.after).ok().flatten() };
                    content.map_or(Ok(false), |content| commits.cleans_to(&self.path, &content, stored))
                };
                if commits.is_verbatim(event.after, stored)
                    || stored.filter(|_| may_be_filtered).map_or(Ok(false), is_filtered)?
                {
                    keep_from = index + 1;
                    break 'events;
                }
            }
            next = Some(event);
        }
        self.events.drain(..keep_from);
        Ok(self)
    }

    /// The events that the file still shows: a stretch that came back to an earlier state has left nothing.
    pub fn lasting(&self) -> Vec<&Event> {
        let mut lasting: Vec<&Event> = Vec::new();
        for event in &self.events {
            match lasting.iter().position(|earlier| earlier.before == event.after) {
                Some(start) => lasting.truncate(start),
                None => lasting.push(event),
            }
        }
        lasting
    }

    pub fn has_outside_changes(&self) -> bool {
        self.lasting().iter().any(|event| !event.is_by_the_gate())
    }
}

impl Gate {
    /// The pending files among the `wanted`.
    pub(super) fn pending(&self, history: &History, wanted: impl Fn(&ProjectPath) -> bool) -> Result<Vec<Pending>> {
        let (commits, head) = (self.project.commits()?, self.project.head().commit);
        let mut candidates = BTreeMap::new();
        for path in history
            .known_paths()?
            .into_iter()
            .filter(|path| wanted(path) && self.project.permit(path, Access::Read).is_ok())
        {
            let now = match self.project.inspect(&path) {
                Ok(Entry::File(file)) => Some(file.content),
                Ok(Entry::Missing | Entry::Directory) => None,
                _ => continue,
            };
            let committed = commits.state(head, &path)?;
            if !commits.is_verbatim(now.as_ref().map(Content::state), committed) {
                candidates.insert(path, (now, committed));
            }
        }
        let mut unexplained: BTreeSet<_> = candidates.keys().collect();
        let is_enough = |_, record: &Record| {
            let was_enough = unexplained.is_empty();
            for file in &record.files {
                if candidates.get(&file.path).is_some_and(|(_, committed)| commits.is_verbatim(file.before, *committed))
                {
                    unexplained.remove(&file.path);
                }
            }
            was_enough
        };
        let (mut events, _) = collect(history, |path| candidates.contains_key(path), is_enough)?;
        let mut pending = Vec::new();
        for (path, (now, committed)) in candidates {
            let lineage = Lineage::new(&path, events.remove(&path).unwrap_or_default(), None, now, head);
            let mut lineage = lineage.since_committed(history, &commits, |_| vec![head])?;
            // Where someone else changed the file and it was then committed, the gate's earlier work went in too.
            let was_committed_since = |pair: &[Event]| {
                !pair[1].is_by_the_gate()
                    && commits.state(pair[0].project_head, &path).is_ok_and(|then| then != committed)
            };
            if let Some(last) = lineage.events.windows(2).rposition(was_committed_since) {
                lineage.events.drain(..=last);
            }
            if lineage.lasting().iter().any(|event| event.is_by_the_gate()) {
                pending.push(Pending { lineage, committed });
            }
        }
        Ok(pending)
    }
}
