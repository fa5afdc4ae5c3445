//! What restoring one of the project's own commits means for each file, also for one that the commit lacks.

use std::collections::BTreeSet;

use gix::ObjectId;

use super::restore::Target;
use super::to_replace;
use crate::error::Result;
use crate::history::{History, Kind};
use crate::ownership::lineage::{self, Event, Events, Lineage, Reach};
use crate::ownership::{self, FormerNames};
use crate::project::{Content, DiskEntry, Mode, Project, ProjectPath, State};
use crate::review::names::Selection;

/// The pending files, or the named ones, and their former names: an untracked file that the gate moved is missing
/// under its old name just as in HEAD, yet has to go back there.
pub(super) fn targets_in_head(
    project: &Project,
    history: &History,
    head: Option<ObjectId>,
    selection: &Selection,
) -> Result<Vec<Target>> {
    let pending = ownership::pending(project, history, |path| selection.covers(path))?;
    let (commits, names) = (project.commits()?, FormerNames::read(history)?);
    let events = pending.iter().flat_map(|pending| &pending.lineage.events);
    let mut former = names.behind(events, |name| !matches!(commits.state(head, name), Ok(None)));
    former.retain(|name| matches!(project.inspect(name), Ok(DiskEntry::Missing)));
    let mut paths: BTreeSet<_> = pending.iter().map(|pending| &pending.lineage.path).chain(former).cloned().collect();
    if !selection.0.is_empty() {
        paths.extend(named_in(project, history, head, selection)?);
    }
    targets_in_project(project, history, head, paths, names.events)
}

pub(super) fn targets_in_commit(
    project: &Project,
    history: &History,
    commit: ObjectId,
    selection: &Selection,
) -> Result<Vec<Target>> {
    let paths = named_in(project, history, Some(commit), selection)?;
    let (events, _) = lineage::collect(history, |path| paths.contains(path), Reach::All)?;
    targets_in_project(project, history, Some(commit), paths, events)
}

/// The named files that the commit or the history has.
fn named_in(
    project: &Project,
    history: &History,
    commit: Option<ObjectId>,
    selection: &Selection,
) -> Result<BTreeSet<ProjectPath>> {
    let (commits, mut paths) = (project.commits()?, history.known_paths()?);
    paths.retain(|path| selection.covers(path));
    for named in &selection.0 {
        paths.extend(commit.map(|commit| commits.files_under(commit, named)).transpose()?.into_iter().flatten());
    }
    Ok(paths.into_iter().collect())
}

/// `all_events` has those of `paths` from the whole history.
fn targets_in_project(
    project: &Project,
    history: &History,
    commit: Option<ObjectId>,
    paths: BTreeSet<ProjectPath>,
    mut all_events: Events,
) -> Result<Vec<Target>> {
    let (commits, head) = (project.commits()?, project.head().commit);
    let (mut targets, dropped) = (Vec::new(), ownership::dropped(history)?);
    for path in paths {
        let stored = commits.state(commit, &path)?;
        let mut events = all_events.remove(&path).unwrap_or_default();
        if stored.is_none() && events.is_empty() && history.known_state(&path)?.is_none() {
            continue;
        }
        let now = to_replace(project, &path, events.iter().any(|event| event.kind == Kind::Shell))?;
        let last_mode = stored
            .and_then(|stored| mode_before_it_was_replaced(&events, stored))
            .or(now.as_ref().map(|now| now.mode))
            .or_else(|| Some(events.iter().rev().find_map(|event| event.after)?.mode));
        let directories = events.iter().flat_map(|event| event.directories.clone()).collect();
        let content = match stored {
            Some(stored) if commits.is_verbatim(now.as_ref().map(Content::state), Some(stored)) => now.clone(),
            Some(stored) => Some(Content {
                mode: last_mode
                    .filter(|mode| commits.same_mode(*mode, stored.mode))
                    .unwrap_or_else(|| last_mode.unwrap_or_else(Mode::of_new_file).adjusted_to(stored.mode)),
                ..commits.checked_out(&path, stored)?
            }),
            // The commit lacks it. If the gate made it, it goes; else it goes back to how the gate found it.
            None => match appearance(&events) {
                Some(start) if events[start].is_by_the_gate() => None,
                None if dropped.get(&path).is_some_and(|dropped| dropped.is_a_creation) => None,
                Some(start)
                    if [head, events[start].project_head]
                        .iter()
                        .all(|commit| matches!(commits.state(*commit, &path), Ok(None))) =>
                {
                    history.content(events.drain(..=start).next_back().and_then(|found| found.after))?
                }
                _ => now.clone(),
            },
        };
        // With no event left, the history's last word is all there is to tell an outside change by.
        let known = if events.is_empty() && history.boundary()?.is_some() { history.known_state(&path)? } else { None };
        let uncommitted =
            Lineage::new(&path, events, known, now, head).since_committed(history, &commits, &|_| vec![head])?;
        targets.push(Target { content, uncommitted, directories });
    }
    Ok(targets)
}

/// Where the gate has put another file under the name, that one's mode says nothing of the `stored` file's.
fn mode_before_it_was_replaced(events: &[Event], stored: State) -> Option<Mode> {
    let since =
        &events[events.iter().rposition(|event| event.before.is_some_and(|was| was.version == stored.version))?..];
    let leaves = |event: &&Event| event.is_by_the_gate() && (event.after.is_none() || event.origin.is_some());
    Some(since.iter().find(leaves)?.before?.mode)
}

/// The event by which the file last came to be. Removing it and writing it anew between two commits only replaces it.
fn appearance(events: &[Event]) -> Option<usize> {
    let replaces = |at: usize| {
        let (Some(removal), creation) = (events[..at].last(), &events[at]) else { return false };
        creation.is_by_the_gate()
            && matches!(removal.kind, Kind::Edit | Kind::Shell)
            && removal.project_head == creation.project_head
    };
    let mut appearances = (0..events.len()).rev().filter(|at| {
        events[*at].before.is_none() && matches!(events[*at].kind, Kind::Edit | Kind::Shell | Kind::Observed)
    });
    let mut start = appearances.next()?;
    while replaces(start)
        && let Some(earlier) = appearances.next()
    {
        start = earlier;
    }
    Some(start)
}
