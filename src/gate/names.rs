//! What callers mean by a revision, a session's prefix, or a list of paths.

use gix::ObjectId;

use super::Gate;
use super::lineage::{self, Event, Events, Reach};
use crate::history::{History, Revision};
use crate::outcome::{Code, Error, Result, one_line};
use crate::project::{Access, Content, LastLink, ProjectPath};

#[derive(Clone, Copy, Debug)]
pub(super) enum Point {
    History(Revision),
    /// The project's HEAD; `None` before its first commit.
    Head(Option<ObjectId>),
    Project(ObjectId),
}

/// Files and directories that a caller named. None named means all.
pub(super) struct Selection(pub Vec<ProjectPath>);

impl Selection {
    pub fn covers(&self, path: &ProjectPath) -> bool {
        self.0.is_empty() || self.0.iter().any(|named| path.is_within(named))
    }
}

impl Gate {
    pub(super) fn point(&self, history: &History, name: &str) -> Result<Point> {
        if matches!(name, "HEAD" | "@") && self.project.git.is_some() {
            return Ok(Point::Head(self.project.head().commit));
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
        self.project.resolve_commit(name).map(Point::Project).ok_or_else(|| unknown_revision(name))
    }

    /// A revision of the history, for commands to which the project's commits mean nothing.
    pub(super) fn revision(&self, history: &History, name: &str) -> Result<Revision> {
        match self.point(history, name)? {
            Point::History(revision) => Ok(revision),
            _ => Err(Error::new(
                Code::UnknownRevision,
                format!("`{name}` is a commit of the project, not a revision of the gate's history"),
                "Name a revision that `log` lists, or use git for the project's commits.",
            )),
        }
    }

    pub(super) fn content_at(&self, history: &History, point: &Point, path: &ProjectPath) -> Result<Option<Content>> {
        let commit = match *point {
            Point::History(revision) => {
                let state = match events_since(history, revision, |other| other == path)?.get(path) {
                    Some(events) if events[0].is_first_sight() && was_touched_before(history, path, &events[0])? => {
                        None
                    }
                    Some(events) => lineage::state_before(events),
                    None => history.known_state(path)?,
                };
                return history.content(state);
            }
            Point::Head(commit) => commit,
            Point::Project(commit) => Some(commit),
        };
        let commits = self.project.commits()?;
        commits.state(commit, path)?.map(|stored| commits.checked_out(path, stored)).transpose()
    }

    /// A link stands for itself if the history knows it, and else for its target, which edits through it changed.
    pub(super) fn select(&self, history: &History, given: &[String]) -> Result<Selection> {
        let known = if given.is_empty() { Vec::new() } else { history.known_paths()? };
        let select = |given: &String| match self.project.resolve(given, LastLink::Keep, Access::Read)? {
            name if known.binary_search(&name).is_ok() => Ok(name),
            _ => self.project.resolve(given, LastLink::Follow, Access::Read),
        };
        given.iter().map(select).collect::<Result<_>>().map(Selection)
    }
}

/// If so, the history knew the file as missing, which is more than not having seen it yet.
fn was_touched_before(history: &History, path: &ProjectPath, event: &Event) -> Result<bool> {
    let (events, _) = lineage::collect(history, |other| other == path, Reach::All)?;
    Ok(events.get(path).and_then(|all| all.first()).is_some_and(|first| first.revision != event.revision))
}

pub(super) fn events_since(
    history: &History,
    revision: Revision,
    wanted: impl Fn(&ProjectPath) -> bool,
) -> Result<Events> {
    match lineage::collect(history, wanted, Reach::Since(revision))? {
        (events, true) => Ok(events),
        (_, false) => Err(unknown_revision(&revision.to_string())),
    }
}

pub(super) fn unknown_revision(name: &str) -> Error {
    Error::new(
        Code::UnknownRevision,
        format!("`{name}` is no revision of the history or of the project"),
        "Take an id from `log`, or give a checkpoint's name.",
    )
}

/// The one session whose id is, or starts with, `prefix`.
pub(super) fn session_by(history: &History, prefix: &str) -> Result<Option<String>> {
    let mut ids: Vec<_> = history.sessions()?.iter().map(|session| session.id.to_string()).collect();
    if ids.iter().any(|id| id == prefix) || history.last_of_session(prefix)?.is_some() {
        return Ok(Some(prefix.to_owned()));
    }
    ids.retain(|id| id.starts_with(prefix));
    if ids.is_empty() {
        // A session that `gc` dropped lives on in its revisions.
        for step in history.walk(history.head()?)? {
            ids.extend(step?.1.session.filter(|id| id.starts_with(prefix) && !ids.contains(id)));
        }
    }
    if ids.len() > 1 {
        ids.sort();
        let listed: Vec<_> = ids.iter().take(20).map(|id| format!("  {}", one_line(id))).collect();
        return Err(Error::bad_request(
            format!("{} sessions start with `{prefix}`", ids.len()),
            "Give more of the session's id.",
        )
        .text(listed.join("\n")));
    }
    Ok(ids.pop())
}

/// The same for `--by`, where a session that does not exist is a mistake.
pub(super) fn required_session(history: &History, by: Option<&str>) -> Result<Option<String>> {
    let Some(prefix) = by else { return Ok(None) };
    let unknown = || {
        Error::new(
            Code::NotFound,
            format!("no session's id starts with `{prefix}`"),
            "Take an id from `editgate sessions`.",
        )
    };
    session_by(history, prefix)?.ok_or_else(unknown).map(Some)
}
