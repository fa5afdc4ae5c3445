//! A file's life in the history, followed across moves, and what of it is not in a commit of the project's.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gix::ObjectId;

use crate::error::Result;
use crate::guard::Guard;
use crate::history::{History, Kind, Record, Revision};
use crate::project::{Commits, Content, ProjectPath, State};

/// One change to one file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Event {
    /// `None` for an outside change that no revision has observed yet, and for work whose revisions were dropped.
    pub revision: Option<Revision>,
    pub kind: Kind,
    pub session: Option<String>,
    /// The project's HEAD at the time.
    pub project_head: Option<ObjectId>,
    pub before: Option<State>,
    pub after: Option<State>,
    pub lifted: Vec<Guard>,
    /// Directories above the file that its revision created.
    pub directories: Vec<ProjectPath>,
    /// For a move: the file's life under its former name.
    pub origin: Option<Rc<Lineage>>,
    /// It is the gate's, but brought along uncommitted changes made outside. [`Lineage::since_committed`] finds out.
    pub carries_outside_changes: bool,
}

/// Each file's events, oldest first.
pub(crate) type Events = BTreeMap<ProjectPath, Vec<Event>>;

/// A file's events up to what is in the working tree now.
#[derive(Debug)]
pub(crate) struct Lineage {
    pub path: ProjectPath,
    pub events: Vec<Event>,
    pub now: Option<Content>,
}

/// How far back to collect.
pub(crate) enum Reach<'a> {
    All,
    /// If a file was first observed after this revision, that state counts as the one that it had at the revision.
    Since(Revision),
    /// At least through the record of which this holds.
    Through(&'a mut dyn FnMut(&Record) -> bool),
}

impl Event {
    pub fn is_by_the_gate(&self) -> bool {
        self.kind != Kind::Observed
    }

    pub fn is_first_sight(&self) -> bool {
        !self.is_by_the_gate() && self.before.is_none()
    }
}

/// The events of the `wanted` files, and whether the walk ended where `reach` says rather than at the history's start.
pub(crate) fn collect(
    history: &History,
    wanted: impl Fn(&ProjectPath) -> bool,
    mut reach: Reach<'_>,
) -> Result<(Events, bool)> {
    // Former names are followed back to where the file came to have them.
    let (mut steps, mut former_names, mut is_enough, mut has_reached) = (Vec::new(), BTreeSet::new(), false, false);
    for step in history.walk(history.head()?)? {
        let (revision, mut record) = step?;
        if matches!(reach, Reach::Since(since) if since == revision) || (is_enough && former_names.is_empty()) {
            has_reached = true;
            break;
        }
        if let Reach::Through(holds) = &mut reach {
            is_enough |= holds(&record);
        }
        let is_followed = |path: &ProjectPath| wanted(path) || former_names.contains(path);
        record.files.retain(|file| is_followed(&file.path));
        record.moves.retain(|(_, to)| is_followed(to));
        for created in record.files.iter().filter(|file| file.before.is_none()) {
            former_names.remove(&created.path);
        }
        former_names.extend(record.moves.iter().map(|(from, _)| from.clone()));
        if !record.files.is_empty() {
            steps.push((revision, Record { verifiers: Vec::new(), ..record }));
        }
    }
    let mut events = Events::new();
    for (revision, record) in steps.into_iter().rev() {
        let origin = |from: &ProjectPath| {
            let all = events.get(from).map_or(&[][..], Vec::as_slice);
            let start = all.iter().rposition(|event| event.before.is_none()).unwrap_or(0);
            let is_from_before =
                matches!(reach, Reach::Since(_)) && start == 0 && all.first().is_some_and(Event::is_first_sight);
            Rc::new(Lineage {
                path: from.clone(),
                events: all[start + usize::from(is_from_before)..].to_vec(),
                now: None,
            })
        };
        let mut origins: BTreeMap<_, _> = record.moves.iter().map(|(from, to)| (to, origin(from))).collect();
        for file in &record.files {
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
                origin: origins.remove(&file.path),
                carries_outside_changes: false,
            });
        }
    }
    events.retain(|path, _| wanted(path));
    Ok((events, has_reached))
}

/// What a file was before `events`. If they start with its first sight, that is the state in which it was found.
pub(crate) fn state_before(events: &[Event]) -> Option<State> {
    events.first().and_then(|first| if first.is_first_sight() { first.after } else { first.before })
}

/// Names the commits that the state after an event is held against.
pub(crate) type CommitsAfter<'a> = &'a dyn Fn(&Event) -> Vec<Option<ObjectId>>;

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
            events.push(Event { kind: Kind::Observed, project_head: head, before, after, ..Event::default() });
        }
        Lineage { path: path.clone(), events: without_round_trips(events), now }
    }

    /// Drops the events up to the last time that the file was as a commit has it.
    pub fn since_committed(
        mut self,
        history: &History,
        commits: &Commits<'_>,
        commits_after: CommitsAfter<'_>,
    ) -> Result<Lineage> {
        let committed = self.committed_events(history, commits, commits_after)?;
        self.events.drain(..committed);
        for event in &mut self.events {
            // Before the history first saw a file it was not missing, if a commit has it.
            if event.is_first_sight() && committed == 0 {
                event.before = commits.state(event.project_head, &self.path).unwrap_or_default();
            }
            if let Some(origin) = &event.origin {
                let origin = Lineage { path: origin.path.clone(), events: origin.events.clone(), now: None };
                let head_then = event.project_head;
                let commits_after = |event: &Event| [commits_after(event), vec![head_then]].concat();
                event.carries_outside_changes =
                    origin.since_committed(history, commits, &commits_after)?.has_outside_changes();
            }
        }
        Ok(self)
    }

    fn committed_events(
        &self,
        history: &History,
        commits: &Commits<'_>,
        commits_after: CommitsAfter<'_>,
    ) -> Result<usize> {
        for (index, event) in self.events.iter().enumerate().rev() {
            let next = self.events.get(index + 1);
            // No commit has an untracked file, so its being away for a while says nothing of what has been committed.
            let is_brought_back =
                event.after.is_none() && next.is_some_and(|next| matches!(next.kind, Kind::Undo | Kind::Restore));
            if is_brought_back && matches!(commits.state(event.project_head, &self.path), Ok(None)) {
                continue;
            }
            for commit in commits_after(event) {
                // A commit that a rebase has since done away with vouches for nothing.
                let Ok(stored) = commits.state(commit, &self.path) else { continue };
                // Filters cost a process, so they are asked only where HEAD moved or the bytes came from outside.
                let may_be_filtered =
                    !event.is_by_the_gate() || next.map_or(commit, |next| next.project_head) != event.project_head;
                let is_filtered = |stored: State| -> Result<bool> {
                    let now = self.now.clone().filter(|now| Some(now.state()) == event.after);
                    let content = now.or_else(|| history.content(event.after).ok().flatten());
                    content.map_or(Ok(false), |content| commits.cleans_to(&self.path, &content, stored))
                };
                if commits.is_verbatim(event.after, stored)
                    || stored.filter(|_| may_be_filtered).map_or(Ok(false), is_filtered)?
                {
                    return Ok(index + 1);
                }
            }
        }
        Ok(0)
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
        self.lasting().iter().any(|event| !event.is_by_the_gate() || event.carries_outside_changes)
    }
}

/// A file that a command or a person took away and that came back as it was, as through a stash, keeps its authors.
fn without_round_trips(events: Vec<Event>) -> Vec<Event> {
    let mut left: Vec<Event> = Vec::with_capacity(events.len());
    for event in events {
        let is_way_back = |away: &mut Event| {
            matches!(away.kind, Kind::Shell | Kind::Observed) && away.before.is_some() && away.before == event.after
        };
        if event.is_by_the_gate() || left.len() < 2 || left.pop_if(is_way_back).is_none() {
            left.push(event);
        }
    }
    left
}

/// The states before and after each unbroken run of the gate's events, unless they are the same.
pub(crate) fn runs<'a>(events: impl IntoIterator<Item = &'a Event>) -> Vec<(Option<State>, Option<State>)> {
    let mut runs: Vec<(_, _)> = Vec::new();
    for event in events.into_iter().filter(|event| event.is_by_the_gate()) {
        match runs.last_mut() {
            Some((_, after)) if *after == event.before => *after = event.after,
            _ => runs.push((event.before, event.after)),
        }
    }
    runs.retain(|(before, after)| before != after);
    runs
}
