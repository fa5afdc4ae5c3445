//! Who owns which lines. `status`, `diff`, `blame`, `review`, `undo`, `restore` and `promote` all ask here.
//!
//! A file's revisions are replayed into a weave of all the lines that it has had. The working file is the last change to
//! that, and HEAD marks the lines that are committed. The lines that are one and not the other are the pending hunks. So
//! the answer follows from the two trees and the history alone, whatever git has done in between.
//!
//! It only reads, and takes no lock.

mod file;
mod hunks;
mod locate;
mod moves;
mod replay;
mod saved;
mod take_back;
mod text;
mod weave;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(crate) use file::{Made, OwnedFile};
pub(crate) use hunks::Hunk;
use replay::{Followed, Replay};
pub(crate) use saved::{check_saved, save_before_cut};
pub(crate) use take_back::Extent;
pub(crate) use text::Part;
pub(crate) use weave::Author;

use crate::error::Result;
use crate::history::{FileChange, History, Record};
use crate::project::{Commits, Content, DiskEntry, Project, ProjectPath, State};
use crate::report::Warning;
use crate::snapshot::{MAX_UNTRACKED_FILES, Snapshot};

/// A larger file that the history does not know is not searched for lines that were moved there.
const MAX_STRANGER_BYTES: u64 = 1 << 20;

/// The working files that are asked about.
type Subjects = BTreeMap<ProjectPath, Option<Content>>;

#[derive(Default)]
pub(crate) struct Uncommitted {
    /// In the order of their paths. Some may hold no session's work.
    pub files: Vec<OwnedFile>,
    /// About files that sessions have changed, and that cannot be read now.
    pub warnings: Vec<Warning>,
}

/// The `wanted` files that the history knows, or that were moved from one that it knows, and that differ from HEAD.
pub(crate) fn uncommitted(
    project: &Project,
    history: &History,
    wanted: impl Fn(&ProjectPath) -> bool,
) -> Result<Uncommitted> {
    let (commits, known) = (project.commits()?, history.known_paths()?);
    let (mut subjects, mut warnings) = (Subjects::new(), Vec::new());
    add_if_uncommitted(project, &commits, known.iter().filter(|path| wanted(path)), &mut subjects, &mut warnings)?;
    if subjects.values().any(Option::is_none) {
        // One of them may have been moved to a name that is not asked about.
        add_if_uncommitted(
            project,
            &commits,
            known.iter().filter(|path| !wanted(path)),
            &mut subjects,
            &mut Vec::new(),
        )?;
    }
    let mut files = trace(project, history, &commits, &known, subjects, Extent::Pending)?;
    files.retain(|file| file.names().any(&wanted) && !file.hunks.is_empty());
    Ok(Uncommitted { files, warnings })
}

/// Those of them that hold a session's work.
pub(crate) fn pending(
    project: &Project,
    history: &History,
    wanted: impl Fn(&ProjectPath) -> bool,
) -> Result<Uncommitted> {
    let mut found = uncommitted(project, history, wanted)?;
    found.files.retain(OwnedFile::is_pending);
    Ok(found)
}

/// The files with their whole past, committed or not, and those that were moved from them by hand.
pub(crate) fn of_files(project: &Project, history: &History, files: Subjects) -> Result<Vec<OwnedFile>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    trace(project, history, &project.commits()?, &history.known_paths()?, files, Extent::All)
}

fn add_if_uncommitted<'a>(
    project: &Project,
    commits: &Commits<'_>,
    paths: impl Iterator<Item = &'a ProjectPath>,
    subjects: &mut Subjects,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let (head, mut differing) = (project.head().commit, Vec::new());
    for path in paths.filter(|path| project.may_read(path)) {
        let now = match project.inspect(path) {
            Ok(DiskEntry::Directory) => Ok(None),
            entry => entry.and_then(|entry| project.file_in(entry, path)).map(|file| file.map(|file| file.content)),
        };
        match (now, commits.state(head, path)?) {
            (Ok(now), stored) if commits.is_verbatim(now.as_ref().map(Content::state), stored) => {}
            (Ok(now), stored) => differing.push((path, now, stored)),
            (Err(error), _) => warnings.push(Warning::new(
                error.code().name(),
                format!("{error}, so it is left out, though it may hold pending work"),
            )),
        }
    }
    commits.learn_line_endings(differing.iter().filter_map(|(path, now, _)| Some((*path, now.as_ref()?))));
    for (path, now, stored) in differing {
        let may_be_converted =
            |now: &Content| memchr::memmem::find(&now.bytes, b"\r\n").is_some() || project.has_filter(path);
        match now.as_ref().zip(stored) {
            Some((now, stored)) if may_be_converted(now) && commits.cleans_to(path, now, stored)? => {}
            _ => drop(subjects.insert(path.clone(), now)),
        }
    }
    Ok(())
}

fn trace(
    project: &Project,
    history: &History,
    commits: &Commits<'_>,
    known: &[ProjectPath],
    mut subjects: Subjects,
    extent: Extent,
) -> Result<Vec<OwnedFile>> {
    let (head, saved) = (project.head(), saved::load(history)?);
    let by_hand = moved_by_hand(project, history, commits, known, &mut subjects)?;
    let state = |content: &Option<Content>| content.as_ref().map(Content::state);
    let may_be_recent = |path: &ProjectPath| extent == Extent::Pending && !by_hand.values().any(|from| from == path);
    let recent = subjects.iter().filter(|(path, _)| may_be_recent(path)).map(|(path, now)| (path, state(now)));
    let is_committed = |path: &ProjectPath, state: Option<State>| {
        commits.state(head.commit, path).is_ok_and(|stored| commits.is_verbatim(state, stored))
    };
    let (span, paths) = ((history.head()?, saved.until), subjects.keys().cloned().collect());
    let (mut steps, explained) = replay::follow(history, span, paths, recent.collect(), is_committed)?;
    let mut replay = Replay { project, history, commits, tracks: BTreeMap::new(), encodings: HashMap::new() };
    let touched = steps.iter().flat_map(|step| &step.record.files).map(|file| &file.path);
    let needed = subjects.keys().chain(touched).filter(|path| !explained.contains(path)).collect();
    saved.start(&mut replay, &needed, &steps)?;

    let files = subjects.iter().map(|(path, now)| FileChange { path: path.clone(), before: None, after: state(now) });
    let record = Record { files: files.collect(), project: head.clone(), ..Record::default() };
    steps.push(Followed { revision: None, record, moves: BTreeMap::new(), is_mixed: false });
    by_hand.into_iter().for_each(|(to, from)| place_move(project, commits, &replay, &mut steps, from, to));
    let last = steps.pop();
    for step in &steps {
        replay.apply(step, |file| history.content(file.after))?;
    }
    if let Some(mut now) = last {
        let is_moved = |path: &ProjectPath| now.moves.iter().any(|(to, from)| to == path || from == path);
        let has_changed = |file: &FileChange| {
            is_moved(&file.path) || replay.tracks.get(&file.path).and_then(|track| track.state) != file.after
        };
        now.record.files.retain(has_changed);
        replay.apply(&now, |file| Ok(subjects.get(&file.path).cloned().flatten()))?;
    }
    Ok(finish(replay, subjects))
}

/// From each new name to the old. Both become subjects.
fn moved_by_hand(
    project: &Project,
    history: &History,
    commits: &Commits<'_>,
    known: &[ProjectPath],
    subjects: &mut Subjects,
) -> Result<BTreeMap<ProjectPath, ProjectPath>> {
    let vanished = moves::vanished(project, history, known)?;
    if vanished.is_empty() {
        return Ok(BTreeMap::new());
    }
    let mut unknown = match project.git {
        Some(_) => project.dirty_files()?,
        None => Snapshot::now(project, history)?.uncommitted().map(|(path, _)| path).collect(),
    };
    let is_small = |path: &ProjectPath| {
        project.root.join(path.as_str()).symlink_metadata().is_ok_and(|it| it.len() <= MAX_STRANGER_BYTES)
    };
    unknown.retain(|path| known.binary_search(path).is_err() && is_small(path));
    unknown.truncate(MAX_UNTRACKED_FILES);
    let mut strangers = Subjects::new();
    add_if_uncommitted(project, commits, unknown.iter(), &mut strangers, &mut Vec::new())?;
    let present = subjects.iter().chain(&strangers).filter_map(|(path, now)| Some((path.clone(), now.clone()?)));
    let moves = moves::similar(history, &vanished, present.collect());
    for (to, from) in &moves {
        subjects.extend(strangers.remove_entry(to).into_iter().chain([(from.clone(), None)]));
    }
    Ok(moves)
}

/// Puts a move by hand at the first sight of its new name, if it can have happened then.
fn place_move(
    project: &Project,
    commits: &Commits<'_>,
    replay: &Replay<'_>,
    steps: &mut [Followed],
    from: ProjectPath,
    to: ProjectPath,
) {
    let has = |step: &Followed, path: &ProjectPath| step.record.files.iter().find(|file| file.path == *path).cloned();
    let written = steps.iter().enumerate().rev().find_map(|(at, step)| Some((at, has(step, &from)?.after?)));
    let since = written.map_or(0, |(at, _)| at + 1);
    let Some(sight) = steps.iter().skip(since).position(|step| has(step, &to).is_some()).map(|at| since + at) else {
        return;
    };
    let earlier = steps[..since].iter().rev().find_map(|step| has(step, &to)).map(|file| file.after);
    let is_in =
        |at: usize, path: &ProjectPath| matches!(commits.state(steps[at].record.project.commit, path), Ok(Some(_)));
    // Git is asked only if the history cannot say. So a move that git has taken back is a move like any other.
    let was_there = match earlier.or_else(|| Some(replay.tracks.get(&to)?.state)) {
        Some(state) => state.is_some(),
        None => written.is_some_and(|(at, _)| is_in(at, &to)),
    };
    // Lines of a file that was committed and later deleted are no longer pending, wherever they turn up again.
    let was_given_up = || {
        let is_in_git = written.is_some_and(|(_, state)| commits.blob(state.version).is_some());
        let mut names = vec![from.clone()];
        steps[..sight].iter().rev().for_each(|step| names.extend(step.moves.get(&names[names.len() - 1]).cloned()));
        names.extend(replay.tracks.get(&names[names.len() - 1]).into_iter().flat_map(|track| track.weave.names()));
        is_in_git
            && !names.iter().any(|name| is_in(sight, name))
            && !is_in(sight, &to)
            && !project.staged(&[&to]).is_ok_and(|staged| staged[0].is_some())
    };
    if !steps[sight].record.is_by_the_gate() && !was_there && !was_given_up() {
        steps[sight].moves.insert(to, from);
    }
}

/// A file that HEAD has under a name which is free now stands for that name too.
fn finish(mut replay: Replay<'_>, subjects: Subjects) -> Vec<OwnedFile> {
    let (project, head, mut taken) = (replay.project, replay.project.head().commit, BTreeSet::new());
    let mut files = Vec::new();
    let (present, missing): (Vec<_>, Vec<_>) = subjects.into_iter().partition(|(_, now)| now.is_some());
    for (path, now) in present.into_iter().chain(missing) {
        if taken.contains(&path) {
            continue;
        }
        let is_free = |name: &ProjectPath| {
            now.is_some()
                && !taken.contains(name)
                && matches!(project.inspect(name), Ok(DiskEntry::Missing | DiskEntry::Directory))
        };
        replay.mark(&path, head, is_free);
        let (encoding, track) = (replay.encoding(&path), replay.tracks.remove(&path).unwrap_or_default());
        let (base, committed) = track.marked.unwrap_or((path.clone(), None));
        let former_mode = replay.tracks.get(&base).map_or(track.former_mode, |left| left.former_mode);
        taken.insert(base.clone());
        let (hunks, live, directories, weave) =
            (track.weave.hunks(), track.weave.live(), track.directories, track.weave);
        files.push(OwnedFile { path, now, base, committed, hunks, directories, former_mode, weave, live, encoding });
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files
}
