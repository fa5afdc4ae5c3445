//! `diff`: the sessions' changes without anybody else's, one turn's, or the whole tree's since a checkpoint.

use super::ShownHunk;
use super::names::{Point, point, select};
use crate::base::{Code, Content, HistoryError, Mode, Notice, ProjectPath, Result, State, is_under};
use crate::content::change::Change;
use crate::content::request::{DiffRequest, WhichTurn};
use crate::content::text::Diff;
use crate::gate::Gate;
use crate::record::checkpoint::Since;
use crate::record::timeline::catch_up;
use crate::record::turn;
use crate::repo::history::{Event, Events, FileChange, History, Kind, Turn, required_session};
use crate::repo::ownership::{self, Hunk, Made, OwnedFile};
use crate::repo::project::{Commits, Project};
use crate::repo::tree::Ignores;

pub(crate) struct Difference {
    pub scope: Scope,
    pub by: Option<String>,
    pub files: Vec<FileChange>,
    pub diff: Diff,
    /// The pending ones, where the request is about those.
    pub hunks: Option<Vec<ShownHunk>>,
    pub warnings: Vec<Notice>,
    /// If only those are asked for.
    pub stats: Option<Vec<(ProjectPath, Diff)>>,
}

pub(crate) enum Scope {
    Pending,
    /// The revision as the caller named it.
    Since(String),
    Turn(Turn),
}

pub(crate) fn diff(gate: &Gate, request: &DiffRequest) -> Result<Difference> {
    catch_up(gate);
    request.turn.iter().for_each(|_| crate::record::turn::warn_of_other_work_trees(gate));
    gate.report(|history| match (&request.turn, &request.rev) {
        (Some(_), Some(_)) => Err(HistoryError::EitherOr("a turn", "a revision").into()),
        (Some(_), None) if request.all => Err(HistoryError::EitherOr("a turn", "the whole tree").into()),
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
            let earlier = events.entry(file.path.clone()).or_default();
            // What a command took away has come back, as out of a stash.
            let has_returned =
                |last: &mut Event| last.kind == Kind::Shell && last.before == file.before && last.after != file.before;
            earlier.pop_if(has_returned);
            earlier.push(event);
        }
    }
    let is_undone = work.is_undone(history)?;
    for (path, events) in events.iter_mut().filter(|(_, events)| events.len() > 1 && !is_undone) {
        let now = project.load(path).ok().flatten().map(|now| now.state());
        events.pop_if(|last| last.kind == Kind::Shell && last.before == now);
    }
    let is_of_turn = |hunk: &Hunk| hunk.author.turn.as_ref().is_some_and(|turn| turn.id == work.turn.id);
    let pending = ownership::pending(project, history, &|path| events.contains_key(path))?.files;
    let named = named_in(project, history, request)?;
    let hunks = Some(
        pending
            .iter()
            .filter(|file| is_shown(project, file, &named))
            .flat_map(|file| ShownHunk::all_in(file, is_of_turn))
            .collect(),
    );
    Ok(Difference { hunks, warnings, ..of_events(project, history, Scope::Turn(work.turn), &events, (None, request))? })
}

fn of_whole_tree(project: &Project, history: &History, name: &str, request: &DiffRequest) -> Result<Difference> {
    let selection = select(project, history, &request.paths)?;
    let loaded = Since::required(project, history, name, |path| selection.covers(path))?.load(project, history)?;
    let unsaved = Notice::NoDiff(loaded.out_of_reach.clone());
    Ok(Difference {
        scope: Scope::Since(name.into()),
        by: None,
        files: loaded.changes.iter().map(FileChange::from).collect(),
        diff: project.diff(&loaded.changes),
        stats: stats(project, request, &loaded.changes),
        hunks: None,
        warnings: Vec::from_iter((!loaded.out_of_reach.is_empty()).then_some(unsaved)),
    })
}

fn of_sessions(project: &Project, history: &History, request: &DiffRequest) -> Result<Difference> {
    let point = request.rev.as_deref().map(|name| point(project, history, name)).transpose()?;
    let (selection, by) =
        (select(project, history, &request.paths)?, required_session(history, request.by.as_deref())?);
    let wanted = |path: &ProjectPath| selection.covers(path) && project.may_read(path);
    let events: Events = match point {
        Some(Point::History(revision)) => history.events(Some(revision), &wanted)?,
        Some(Point::Project(commit)) => {
            // Work since a commit is work done on top of it, or of a later one.
            let later = project.commits_since(commit)?;
            let mut events = history.events(None, &wanted)?;
            events
                .values_mut()
                .for_each(|events| events.retain(|event| event.project_head.is_some_and(|head| later.contains(&head))));
            events
        }
        None | Some(Point::Head(_)) => return of_pending(project, history, wanted, by, request),
    };
    of_events(project, history, request.rev.clone().map_or(Scope::Pending, Scope::Since), &events, (by, request))
}

fn of_pending(
    project: &Project,
    history: &History,
    wanted: impl Fn(&ProjectPath) -> bool,
    by: Option<String>,
    request: &DiffRequest,
) -> Result<Difference> {
    let (pending, named) = (ownership::pending(project, history, &wanted)?, &named_in(project, history, request)?);
    let is_theirs = |hunk: &Hunk| hunk.session().is_some_and(|session| by.iter().all(|by| is_under(session, by)));
    let changes: Vec<_> =
        pending.files.iter().flat_map(|file| pending_changes(project, history, file, is_theirs)).collect();
    Ok(Difference {
        scope: request.rev.clone().map_or(Scope::Pending, Scope::Since),
        files: changes.iter().map(FileChange::from).collect(),
        diff: project.discreet_diff(&changes, named),
        stats: stats(project, request, &changes),
        hunks: Some(
            pending
                .files
                .iter()
                .filter(|file| is_shown(project, file, named))
                .flat_map(|file| ShownHunk::all_in(file, is_theirs))
                .collect(),
        ),
        warnings: pending.warnings,
        by,
    })
}

/// What the `wanted` of the sessions' hunks do to HEAD's file, so that `git apply --cached` takes it. If they rest on
/// other uncommitted work, it is what they did to the working file.
pub(super) fn pending_changes(
    project: &Project,
    history: &History,
    file: &OwnedFile,
    wanted: impl Fn(&Hunk) -> bool,
) -> Vec<Change> {
    let is_chosen = |hunk: &Hunk| hunk.session().is_some() && wanted(hunk);
    if !file.hunks.iter().any(is_chosen) {
        return Vec::new();
    }
    let rests_on_others = |hunk: &Hunk| hunk.authors.iter().any(|author| author.session != hunk.author.session);
    let stands_alone = !file.hunks.iter().any(|hunk| is_chosen(hunk) && rests_on_others(hunk));
    let mode = |stored: Mode| file.now.as_ref().map_or(stored, |now| now.mode.adjusted_to(stored));
    let committed = file.committed.as_ref().map(|it| Content { mode: mode(it.stored.mode), ..it.content.clone() });
    let (committed, now) = (
        Made { path: file.base.clone(), content: committed },
        Made { path: file.path.clone(), content: file.now.clone() },
    );
    let (before, after) = match stands_alone
        .then(|| {
            file.committed_with(project, history, ownership::Wanted { is_taken: &is_chosen, is_asked: &|_| false })
        })
        .flatten()
    {
        Some(after) => (committed, after),
        None => (file.without_hunks(project, history, is_chosen).unwrap_or(committed), now),
    };
    if before.path == after.path || file.is_in_place() {
        return vec![Change::new(before.path, before.content, after.content)];
    }
    vec![Change::new(before.path, before.content, None), Change::new(after.path, None, after.content)]
}

fn of_events(
    project: &Project,
    history: &History,
    scope: Scope,
    events: &Events,
    (by, request): (Option<String>, &DiffRequest),
) -> Result<Difference> {
    let (commits, mut changes) = (project.commits()?, Vec::new());
    for (path, events) in events {
        changes.extend(stretches(&commits, history, path, events, by.as_deref())?);
    }
    let mut files: Vec<_> = changes.iter().map(FileChange::from).collect();
    files.dedup_by(|later, earlier| {
        let is_same = later.path == earlier.path;
        if is_same {
            earlier.after = later.after;
        }
        is_same
    });
    let diff = project.discreet_diff(&changes, &named_in(project, history, request)?);
    Ok(Difference {
        scope,
        by,
        files,
        diff,
        hunks: None,
        warnings: Vec::new(),
        stats: stats(project, request, &changes),
    })
}

fn stats(project: &Project, request: &DiffRequest, changes: &[Change]) -> Option<Vec<(ProjectPath, Diff)>> {
    let files = changes.chunk_by(|one, other| one.path == other.path);
    request.stat.then(|| files.map(|changes| (changes[0].path.clone(), project.diff(changes))).collect())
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
fn stretches(
    commits: &Commits<'_>,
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
    for (before, after) in runs(counted) {
        match history.change(path, before, after) {
            // `gc --keep` has dropped the old side. If it was committed, the project still has it.
            Err(_) if history.boundary()?.is_some() => {
                let before = before
                    .map(|stored| commits.checked_out(path, State { mode: stored.mode.in_git(), ..stored }))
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

/// The states before and after each unbroken run of the gate's events, unless they are the same.
fn runs(events: Vec<&Event>) -> Vec<(Option<State>, Option<State>)> {
    let mut runs: Vec<(_, _)> = Vec::new();
    for event in events.into_iter().filter(|event| event.is_by_a_session()) {
        match runs.last_mut() {
            Some((_, after)) if *after == event.before => *after = event.after,
            _ => runs.push((event.before, event.after)),
        }
    }
    runs.retain(|(before, after)| before != after);
    runs
}

fn named_in(project: &Project, history: &History, request: &DiffRequest) -> Result<Vec<ProjectPath>> {
    Ok(Vec::from_iter(select(project, history, &request.paths)?.0))
}

/// The hunks of a file that git ignores may have secrets around them.
pub(super) fn is_shown(project: &Project, file: &OwnedFile, named: &[ProjectPath]) -> bool {
    file.committed.is_some() || named.contains(&file.path) || !Ignores::of(project).has(&file.path)
}
