//! `diff`: the gate's changes, without anybody else's.

use super::names::{Point, events_since, point, required_session, select};
use crate::error::{Code, Result};
use crate::gate::Gate;
use crate::history::{FileChange, History, Kind};
use crate::ownership;
use crate::ownership::lineage::{self, Event, Events, Reach};
use crate::project::{Change, Project, ProjectPath, State};
use crate::request::DiffRequest;
use crate::text::Diff;

pub(crate) struct Difference {
    /// The revision as the caller named it; `None` for what is pending.
    pub since: Option<String>,
    pub by: Option<String>,
    pub files: Vec<FileChange>,
    pub diff: Diff,
}

pub(crate) fn diff(gate: &Gate, request: &DiffRequest) -> Result<Difference> {
    gate.report(|history| difference(&gate.project, history, request))
}

fn difference(project: &Project, history: &History, request: &DiffRequest) -> Result<Difference> {
    let point = request.rev.as_deref().map(|name| point(project, history, name)).transpose()?;
    let (selection, by) =
        (select(project, history, &request.paths)?, required_session(history, request.by.as_deref())?);
    let wanted = |path: &ProjectPath| selection.covers(path) && project.may_read(path);
    let events: Events = match point {
        Some(Point::History(revision)) => events_since(history, revision, wanted)?,
        Some(Point::Project(commit)) => {
            // Work since a commit is work done on top of it, or of a later one.
            let later = project.commits_since(commit)?;
            let (mut events, _) = lineage::collect(history, wanted, Reach::All)?;
            events
                .values_mut()
                .for_each(|events| events.retain(|event| event.project_head.is_some_and(|head| later.contains(&head))));
            events
        }
        None | Some(Point::Head(_)) => ownership::pending(project, history, wanted)?
            .into_iter()
            .map(|file| (file.lineage.path, file.lineage.events))
            .collect(),
    };
    let mut changes = Vec::new();
    for (path, events) in &events {
        changes.extend(stretches(project, history, path, events, by.as_deref())?);
    }
    let mut files: Vec<_> = changes.iter().map(FileChange::from).collect();
    files.dedup_by(|later, earlier| {
        let is_same = later.path == earlier.path;
        if is_same {
            earlier.after = later.after;
        }
        is_same
    });
    Ok(Difference { since: request.rev.clone(), by, files, diff: project.diff(&changes) })
}

/// For `diff [REV] [PATH...]`: whether the first word is a path rather than a revision.
pub(crate) fn names_a_path(gate: &Gate, word: &str) -> Result<bool> {
    let (project, history) = (&gate.project, gate.history()?);
    match point(project, &history, word) {
        Err(error) if error.code() == Code::UnknownRevision => {
            let Ok(selection) = select(project, &history, &[word.to_owned()]) else { return Ok(true) };
            Ok(project.cwd.join(word).exists() || history.known_paths()?.iter().any(|path| selection.covers(path)))
        }
        other => other.map(|_| false),
    }
}

/// One change for each unbroken run of the gate's events, so that what others did in between shows in none of them.
/// For one session, what has been undone is left out too.
pub(super) fn stretches(
    project: &Project,
    history: &History,
    path: &ProjectPath,
    events: &[Event],
    by: Option<&str>,
) -> Result<Vec<Change>> {
    let mut counted = Vec::new();
    for event in events {
        let is_undone = || event.revision.map_or(Ok(false), |revision| history.is_undone(revision));
        if by.is_none() || (event.session.as_deref() == by && event.kind != Kind::Undo && !is_undone()?) {
            counted.push(event);
        }
    }
    let mut changes = Vec::new();
    for (before, after) in lineage::runs(counted) {
        match history.change(path, before, after) {
            // `gc --keep` has dropped the old side. If it was committed, the project still has it.
            Err(_) if history.boundary()?.is_some() => {
                let before = before
                    .map(|stored| project.commits()?.checked_out(path, State { mode: stored.mode.in_git(), ..stored }))
                    .transpose();
                changes.extend(
                    before
                        .ok()
                        .zip(history.content(after).ok())
                        .map(|(before, after)| Change::new(path.clone(), before, after)),
                );
            }
            change => changes.push(change?),
        }
    }
    Ok(changes)
}
