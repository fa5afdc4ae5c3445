//! What `restore` makes of each file: as a revision had it, or as one of the project's commits has it.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;

use super::to_replace;
use crate::base::{Content, Mode, ProjectPath, Result, Revision, State};
use crate::commands::review::names::Selection;
use crate::content::change::Change;
use crate::repo::history::{Event, History, Kind};
use crate::repo::ownership::{self, Made, OwnedFile};
use crate::repo::project::{Commits, DiskEntry, Project};

#[derive(Default)]
pub(super) struct Target {
    pub now: Option<Content>,
    pub content: Option<Content>,
    /// Directories that sessions created for it.
    pub directories: Vec<ProjectPath>,
    /// Whose work goes.
    pub sessions: BTreeSet<String>,
    /// The project's HEAD when the file had that content.
    pub head_then: Option<ObjectId>,
    pub may_hold_outside_changes: bool,
    /// It has lines of the person's from another file.
    pub has_moved_lines: bool,
}

pub(super) type Targets = BTreeMap<ProjectPath, Target>;

impl Target {
    pub fn change(&self, path: &ProjectPath) -> Change {
        Change::new(path.clone(), self.now.clone(), self.content.clone())
    }
}

/// The files that sessions have changed since `revision`, or the named ones.
pub(super) fn in_history(
    project: &Project,
    history: &History,
    revision: Revision,
    selection: &Selection,
) -> Result<Targets> {
    let mut events = history.events(Some(revision), &|path| selection.covers(path))?;
    if selection.0.is_empty() {
        events.retain(|_, events| events.iter().any(Event::is_by_a_session));
    } else {
        for path in history.known_paths()?.into_iter().filter(|path| selection.covers(path)) {
            events.entry(path).or_default();
        }
    }
    let (head_then, mut targets) = (history.record(revision)?.project.commit, Targets::new());
    // A move may have brought changes from outside along.
    let has_moves = events.values().flatten().any(|event| event.is_by_a_session() && event.after.is_none());
    for (path, events) in events {
        let (known, first) = (history.known_state(&path)?, events.first());
        let state = first.map_or(known, Event::start);
        let now = to_replace(project, &path, events.iter().any(|event| event.kind == Kind::Shell))?;
        // A file that was absent then, and that the gate has not touched since, is not the gate's to remove.
        let stays = now.as_ref().map(Content::state) == state || (state.is_none() && events.is_empty());
        let is_outside = |(at, event): (usize, &Event)| {
            if event.is_by_a_session() {
                has_moves && event.before.is_none()
            } else {
                at > 0 || !event.is_first_sight()
            }
        };
        let target = Target {
            content: if stays { now.clone() } else { history.content(state)? },
            directories: events.iter().flat_map(|event| event.directories.clone()).collect(),
            sessions: events
                .iter()
                .filter(|event| event.kind != Kind::Undo)
                .filter_map(|it| it.session.clone())
                .collect(),
            head_then: first.filter(|first| first.is_first_sight()).map_or(head_then, |first| first.project_head),
            may_hold_outside_changes: now.as_ref().map(Content::state) != known
                || events.iter().enumerate().any(is_outside),
            has_moved_lines: false,
            now,
        };
        targets.insert(path, target);
    }
    Ok(targets)
}

/// The pending files, or the named ones. One that `commit` lacks goes if a session created it, and otherwise goes back to
/// how it was found, under the name that it had.
pub(super) fn in_commit(
    project: &Project,
    history: &History,
    commit: Option<ObjectId>,
    selection: &Selection,
) -> Result<Targets> {
    let (commits, mut targets) = (project.commits()?, Targets::new());
    let mut files = if selection.0.is_empty() {
        ownership::uncommitted(project, history, &|_| true)?.files
    } else {
        let mut differing = BTreeMap::new();
        for path in named_in(history, &commits, commit, selection)? {
            let now = to_replace(project, &path, true)?;
            let stored = commits.state(commit, &path)?;
            if stored.is_none() || !commits.is_verbatim(now.as_ref().map(Content::state), stored) {
                differing.insert(path.clone(), now.clone());
            }
            targets.insert(path, Target { content: now.clone(), now, ..Target::default() });
        }
        let mut files = ownership::of_files(project, history, differing)?;
        files.retain(|file| file.names().any(|name| selection.covers(name)));
        files
    };
    ownership::note_moved_in(project, history, &mut files)?;
    let mut moved_back = Vec::new();
    for file in files.iter().filter(|file| !selection.0.is_empty() || file.is_pending() || file.committed.is_none()) {
        for name in file.names().filter(|name| **name == file.path || commit == project.head().commit) {
            let content = match commits.state(commit, name)? {
                Some(stored) => Some(checked_out(&commits, file, name, stored)?),
                None => match file.as_found(project, history) {
                    Some(Made { path, content: Some(_) })
                        if path != *name && was_committed(project, &commits, file)? =>
                    {
                        None
                    }
                    Some(Made { path, content: Some(found) }) if path != *name => {
                        moved_back.push((file, path, found));
                        continue;
                    }
                    Some(Made { content, .. }) if content.is_none() || file.committed.is_none() => content,
                    _ => file.now.clone(),
                },
            };
            if content != file.now || *name != file.path {
                targets.insert(name.clone(), Target { content, head_then: commit, ..target_for(project, file, name)? });
            }
        }
    }
    for (file, name, found) in moved_back {
        let is_free = match targets.get(&name).filter(|other| other.content != other.now) {
            Some(other) => other.content.is_none(),
            None => matches!(project.inspect(&name), Ok(DiskEntry::Missing)),
        };
        let (here, there) = if is_free { (None, Some(found)) } else { (Some(found), None) };
        targets.insert(file.path.clone(), Target { content: here, ..target_for(project, file, &file.path)? });
        if there.is_some() {
            let replaced = targets.remove(&name).map_or_else(|| target_for(project, file, &name), Ok)?;
            targets.insert(name, Target { content: there, ..replaced });
        }
    }
    Ok(targets)
}

fn target_for(project: &Project, file: &OwnedFile, name: &ProjectPath) -> Result<Target> {
    Ok(Target {
        now: to_replace(project, name, file.hunks.iter().any(|hunk| hunk.author.kind == Kind::Shell))?,
        directories: file.directories.clone(),
        sessions: file.hunks.iter().filter_map(|hunk| hunk.author.session.clone()).collect(),
        may_hold_outside_changes: file.has_outside_changes(),
        has_moved_lines: file.hunks.iter().any(|hunk| hunk.moved_in.is_some()),
        ..Target::default()
    })
}

/// Whether HEAD has the file under a name that it had.
fn was_committed(project: &Project, commits: &Commits<'_>, file: &OwnedFile) -> Result<bool> {
    let in_head = file.former_names().map(|name| commits.state(project.head().commit, &name));
    Ok(in_head.collect::<Result<Vec<_>>>()?.iter().any(Option::is_some))
}

/// Git knows only the execute bit, so the other bits are those that the file last had.
fn checked_out(commits: &Commits<'_>, file: &OwnedFile, name: &ProjectPath, stored: State) -> Result<Content> {
    let mode = file.former_mode.or(file.now.as_ref().map(|now| now.mode)).unwrap_or_else(Mode::of_new_file);
    let mode = if commits.same_mode(mode, stored.mode) { mode } else { mode.adjusted_to(stored.mode) };
    Ok(Content { mode, ..commits.checked_out(name, stored)? })
}

/// The named files that the commit or the history has.
fn named_in(
    history: &History,
    commits: &Commits<'_>,
    commit: Option<ObjectId>,
    selection: &Selection,
) -> Result<BTreeSet<ProjectPath>> {
    let mut paths = history.known_paths()?;
    paths.retain(|path| selection.covers(path));
    for named in &selection.0 {
        paths.extend(commit.map(|commit| commits.files_under(commit, named)).transpose()?.into_iter().flatten());
    }
    Ok(paths.into_iter().collect())
}
