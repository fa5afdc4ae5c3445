//! What callers mean by a revision, a session's prefix, or a list of paths.

use std::collections::BTreeSet;

use gix::ObjectId;

use crate::base::{Content, HistoryError, ProjectPath, Result, Revision};
use crate::repo::git::commit_named;
use crate::repo::history::{Event, History};
use crate::repo::project::{Access, LastLink, Project};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Point {
    History(Revision),
    /// The project's HEAD; `None` before its first commit.
    Head(Option<ObjectId>),
    Project(ObjectId),
}

/// Files and directories that a caller named. None named means all.
pub(crate) struct Selection(pub BTreeSet<ProjectPath>);

impl Selection {
    pub fn covers(&self, path: &ProjectPath) -> bool {
        let mut names = [ProjectPath::root(), path.clone()].into_iter().chain(path.ancestors());
        self.0.is_empty() || names.any(|name| self.0.contains(&name))
    }
}

pub(crate) fn point(project: &Project, history: &History, name: &str) -> Result<Point> {
    if matches!(name, "HEAD" | "@") && project.git.is_some() {
        return Ok(Point::Head(project.head().commit));
    }
    let is_the_projects = matches!(name.split(['~', '^']).next(), Some("HEAD" | "@"))
        || name.starts_with("HEAD@{")
        || name.starts_with("@{");
    if !is_the_projects
        && !name.is_empty()
        && let Some(revision) = history.resolve(name)?
    {
        return Ok(Point::History(revision));
    }
    let commit = project.git.as_ref().and_then(|_| commit_named(&project.root, name).ok()?);
    commit.map(Point::Project).ok_or_else(|| HistoryError::UnknownRevision(name.into()).into())
}

/// A revision of the history, for commands to which the project's commits mean nothing.
pub(crate) fn revision(project: &Project, history: &History, name: &str) -> Result<Revision> {
    match point(project, history, name)? {
        Point::History(revision) => Ok(revision),
        _ => Err(HistoryError::ProjectCommit(name.into()).into()),
    }
}

pub(crate) fn content_at(
    project: &Project,
    history: &History,
    point: &Point,
    path: &ProjectPath,
) -> Result<Option<Content>> {
    let commit = match *point {
        Point::History(revision) => {
            let state = match history.events(Some(revision), &|other| other == path)?.get(path).map(|events| &events[0])
            {
                Some(first) if first.is_first_sight() && was_touched_before(history, path, first)? => None,
                Some(first) => first.start(),
                None => history.known_state(path)?,
            };
            return history.content(state);
        }
        Point::Head(commit) => commit,
        Point::Project(commit) => Some(commit),
    };
    let commits = project.commits()?;
    commits.state(commit, path)?.map(|stored| commits.checked_out(path, stored)).transpose()
}

/// A link stands for itself if the history knows it, and else for its target, which edits through it changed.
pub(crate) fn select(project: &Project, history: &History, given: &[String]) -> Result<Selection> {
    let known = if given.is_empty() { Vec::new() } else { history.known_paths()? };
    let select = |given: &String| match project.resolve(given, LastLink::Keep, Access::Read)? {
        name if known.binary_search(&name).is_ok() => Ok(name),
        _ => project.resolve(given, LastLink::Follow, Access::Read),
    };
    given.iter().map(select).collect::<Result<_>>().map(Selection)
}

/// If so, the history knew the file as missing, which is more than not having seen it yet.
fn was_touched_before(history: &History, path: &ProjectPath, event: &Event) -> Result<bool> {
    let events = history.events(None, &|other| other == path)?;
    Ok(events.get(path).and_then(|all| all.first()).is_some_and(|first| first.revision != event.revision))
}
