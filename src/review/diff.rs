//! `diff`: the sessions' changes without anybody else's, one turn's, or the whole tree's since a checkpoint.

use super::names::{Point, events_since, point, required_session, select};
use crate::checkpoint::Since;
use crate::error::{Code, HistoryError, Result};
use crate::gate::Gate;
use crate::history::{FileChange, History, Kind, Turn, is_under};
use crate::ownership;
use crate::ownership::lineage::{self, Event, Events, Reach};
use crate::project::{Change, Project, ProjectPath, State};
use crate::report::Warning;
use crate::request::{DiffRequest, WhichTurn};
use crate::shell::NOT_RECORDED;
use crate::text::Diff;
use crate::turn;
use crate::words::listed;

pub(crate) struct Difference {
    pub scope: Scope,
    pub by: Option<String>,
    pub files: Vec<FileChange>,
    pub diff: Diff,
    pub warnings: Vec<Warning>,
}

pub(crate) enum Scope {
    Pending,
    /// The revision as the caller named it.
    Since(String),
    Turn(Turn),
}

pub(crate) fn diff(gate: &Gate, request: &DiffRequest) -> Result<Difference> {
    gate.report(|history| match (&request.turn, &request.rev) {
        (Some(_), Some(_)) => Err(HistoryError::TurnAnd("a revision").into()),
        (Some(_), None) if request.all => Err(HistoryError::TurnAnd("the whole tree").into()),
        (Some(which), None) => of_turn(gate, history, which, request),
        (None, rev) if request.all => of_whole_tree(&gate.project, history, rev.as_deref().unwrap_or("HEAD"), request),
        (None, _) => of_sessions(&gate.project, history, request),
    })
}

fn of_turn(gate: &Gate, history: &History, which: &WhichTurn, request: &DiffRequest) -> Result<Difference> {
    let (project, selection) = (&gate.project, select(&gate.project, history, &request.paths)?);
    let work = turn::find(gate, history, which, request.by.as_deref(), |work| Ok(!work.is_undone(history)?))?;
    let (mut events, mut warnings) = (Events::new(), Vec::new());
    for (revision, record) in work.revisions.iter().rev() {
        if !record.is_surely_of(&work.turn.session) {
            warnings.push(turn::left_out_as_uncertain(*revision, record));
            continue;
        }
        for file in record.files.iter().filter(|file| selection.covers(&file.path) && project.may_read(&file.path)) {
            let event = Event { kind: record.kind, before: file.before, after: file.after, ..Event::default() };
            events.entry(file.path.clone()).or_default().push(event);
        }
    }
    Ok(Difference { warnings, ..of_events(project, history, Scope::Turn(work.turn), &events, None)? })
}

fn of_whole_tree(project: &Project, history: &History, name: &str, request: &DiffRequest) -> Result<Difference> {
    let selection = select(project, history, &request.paths)?;
    let loaded = Since::required(project, history, name, |path| selection.covers(path))?.load(project, history)?;
    let unsaved = listed(loaded.out_of_reach.iter(), 10);
    let unsaved = Warning::new(NOT_RECORDED, format!("{unsaved} changed too, but is not saved, so there is no diff"));
    Ok(Difference {
        scope: Scope::Since(name.into()),
        by: None,
        files: loaded.changes.iter().map(FileChange::from).collect(),
        diff: project.diff(&loaded.changes),
        warnings: Vec::from_iter((!loaded.out_of_reach.is_empty()).then_some(unsaved)),
    })
}

fn of_sessions(project: &Project, history: &History, request: &DiffRequest) -> Result<Difference> {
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
    of_events(project, history, request.rev.clone().map_or(Scope::Pending, Scope::Since), &events, by)
}

fn of_events(
    project: &Project,
    history: &History,
    scope: Scope,
    events: &Events,
    by: Option<String>,
) -> Result<Difference> {
    let mut changes = Vec::new();
    for (path, events) in events {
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
    Ok(Difference { scope, by, files, diff: project.diff(&changes), warnings: Vec::new() })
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
        let is_theirs = |by| event.session.iter().any(|session| is_under(session, by));
        if by.is_none() || (by.is_some_and(is_theirs) && event.kind != Kind::Undo && !is_undone()?) {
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
