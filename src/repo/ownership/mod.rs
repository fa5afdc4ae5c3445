//! Who owns which lines. `status`, `diff`, `blame`, `review`, `undo`, `restore` and `promote` all ask here.
//!
//! A file's revisions are replayed into a weave of all the lines that it has had. The working file is the last change to
//! that, and HEAD marks the lines that are committed. The lines that are one and not the other are the pending hunks. So
//! the answer follows from the two trees and the history alone, whatever git has done in between.
//!
//! It only reads, and takes no lock.

mod by_hand;
mod displaced;
mod file;
mod heirs;
mod hunks;
mod lineage;
mod locate;
mod moves;
mod part;
pub(super) mod replay;
pub(super) mod saved;
mod take_back;
mod text;
mod weave;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use crate::base::{Content, Notice, Optional, ProjectPath, Result, Revision, State};
use crate::repo::git::Head;
use crate::repo::history::{FileChange, History, Record};
use crate::repo::project::{Commits, DiskEntry, Project};
use crate::repo::tree::threads;
use by_hand::ByHand;
use replay::{Followed, Replay};

pub(crate) use displaced::{note_moved_in, removed_work};
pub(crate) use file::{InTheWay, Made, OwnedFile};
pub(crate) use hunks::Hunk;
pub(crate) use moves::in_revision as moves_in;
pub(crate) use part::Wanted;
pub(crate) use saved::{check_saved, save_before_cut};
pub(crate) use take_back::{Extent, Unwanted};
pub(crate) use text::Part;
pub(crate) use weave::Author;

/// Reading fewer is not worth starting threads.
const FILES_FOR_THREADS: usize = 128;

/// The working files that are asked about.
type Subjects = BTreeMap<ProjectPath, Option<Content>>;

#[derive(Default)]
pub(crate) struct Uncommitted {
    /// In the order of their paths. Some may hold no session's work.
    pub files: Vec<OwnedFile>,
    /// About files that sessions have changed, and that cannot be read now.
    pub warnings: Vec<Notice>,
}

/// Says which paths are meant. It is not generic, or all that takes it would be compiled again for each caller.
pub(crate) type Paths<'a> = &'a dyn Fn(&ProjectPath) -> bool;

/// The `wanted` files that the history knows, or that were moved from one that it knows, and that differ from HEAD.
pub(crate) fn uncommitted(project: &Project, history: &History, wanted: Paths<'_>) -> Result<Uncommitted> {
    let (commits, known) = (project.commits()?, history.known_paths()?);
    let (mut subjects, mut warnings) = (Subjects::new(), Vec::new());
    let (asked, others): (Vec<_>, Vec<_>) = known.iter().partition(|path| wanted(path));
    add_if_uncommitted(project, &commits, asked, &mut subjects, &mut warnings)?;
    if subjects.values().any(Option::is_none) {
        // One of them may have been moved to a name that is not asked about.
        add_if_uncommitted(project, &commits, others, &mut subjects, &mut Vec::new())?;
    }
    let mut files =
        trace(project, history, &commits, &known, (project.head(), history.head()?, subjects), Extent::Pending)?;
    files.retain(|file| file.names().any(wanted) && !file.hunks.is_empty());
    Ok(Uncommitted { files, warnings })
}

/// Those of them that hold a session's work.
pub(crate) fn pending(project: &Project, history: &History, wanted: Paths<'_>) -> Result<Uncommitted> {
    let mut found = uncommitted(project, history, wanted)?;
    found.files.retain(OwnedFile::is_pending);
    Ok(found)
}

/// The files with their whole past, committed or not, and those that were moved from them by hand.
pub(crate) fn of_files(project: &Project, history: &History, files: Subjects) -> Result<Vec<OwnedFile>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    trace(
        project,
        history,
        &project.commits()?,
        &history.known_paths()?,
        (project.head(), history.head()?, files),
        Extent::All,
    )
}

/// As [`uncommitted`], if HEAD were `base`, the history ended at `newest`, and the working tree had the `files`.
pub(crate) fn since(
    project: &Project,
    history: &History,
    (base, newest): (Option<gix::ObjectId>, Revision),
    files: &[ProjectPath],
    load: &dyn Fn(&ProjectPath) -> Result<Option<Content>>,
) -> Result<Vec<OwnedFile>> {
    let known = history.known_paths()?;
    let wanted = files.iter().filter(|path| known.binary_search(path).is_ok() && project.may_read(path));
    let subjects = Subjects::from_iter(wanted.filter_map(|path| Some((path.clone(), load(path).ok()?))));
    let (names, head) = (BTreeSet::from_iter(subjects.keys().cloned()), Head { commit: base, branch: None });
    let mut files = trace(project, history, &project.commits()?, &known, (head, newest, subjects), Extent::Pending)?;
    files.retain(|file| names.contains(&file.path));
    Ok(files)
}

fn add_if_uncommitted<'a>(
    project: &Project,
    commits: &Commits<'_>,
    paths: Vec<&'a ProjectPath>,
    subjects: &mut Subjects,
    warnings: &mut Vec<Notice>,
) -> Result<()> {
    let (head, mut differing) = (project.head().commit, Vec::new());
    let load = |&(path, stored): &(&'a ProjectPath, Option<State>)| {
        let now = match project.inspect(path) {
            Ok(DiskEntry::Directory) => Ok(None),
            entry => entry.and_then(|entry| project.file_in(entry, path)).map(|file| Some(file?.content)),
        };
        // Most are as committed, and their bytes need not be held.
        let is_committed = |now: &Content| stored == Some(State { mode: now.mode.in_git(), ..now.state() });
        (!matches!(&now, Ok(Some(now)) if is_committed(now))).then_some((path, now, stored))
    };
    let paths =
        paths.into_iter().filter(|path| project.may_read(path)).map(|path| Ok((path, commits.state(head, path)?)));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    let loaded = match paths.len() {
        ..FILES_FOR_THREADS => Vec::from_iter(paths.iter().filter_map(load)),
        _ => threads()?.install(|| paths.par_iter().filter_map(load).collect()),
    };
    for (path, now, stored) in loaded {
        let is_gone_otherwise = || commits.other_spelling(head, path).is_some() && !project.has_any_spelling(path);
        match (now, stored) {
            (Ok(None), None) if is_gone_otherwise() => drop(subjects.insert(path.clone(), None)),
            (Ok(now), stored) if commits.is_verbatim(now.as_ref().map(Content::state), stored) => {}
            (Ok(None), _) if project.is_left_out(path) => {}
            (Ok(now), stored) => differing.push((path, now, stored)),
            (Err(error), _) => warnings.push(Notice::failed(Optional::ReadPending, error)),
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
    (head, newest, mut subjects): (Head, Revision, Subjects),
    extent: Extent,
) -> Result<Vec<OwnedFile>> {
    let saved = saved::load(history)?;
    let mut by_hand = ByHand::new(project, history, commits, known, &saved)?;
    let state = |content: &Option<Content>| content.as_ref().map(Content::state);
    let is_committed = |path: &ProjectPath, state: Option<State>| {
        commits.state(head.commit, path).is_ok_and(|stored| commits.is_verbatim(state, stored))
    };
    let follow = |subjects: &Subjects, more: Vec<ProjectPath>| {
        let recent = subjects.iter().filter(|_| extent == Extent::Pending).map(|(path, now)| (path, state(now)));
        let (span, paths) = ((newest, saved.until), subjects.keys().cloned().chain(more).collect());
        let (mut steps, explained) = replay::follow(history, span, paths, recent.collect(), is_committed)?;
        let now = |(path, now): (&ProjectPath, _)| {
            let (before, after) =
                (history.known_state(path)?.filter(|_| !saved.has_moved_away(path, &steps)), state(now));
            Ok(FileChange { path: path.clone(), before, after })
        };
        let record = Record {
            files: subjects.iter().map(now).collect::<Result<_>>()?,
            project: head.clone(),
            ..Record::default()
        };
        steps.push(Followed { revision: None, record, moves: BTreeMap::new(), is_mixed: false });
        Result::<_>::Ok((steps, explained))
    };
    let (mut steps, mut explained) = follow(&subjects, Vec::new())?;
    by_hand.note_replaced(&steps, &subjects);
    let mut new_names = by_hand.new_names(&subjects)?;
    let has_moves = by_hand.may_explain(&steps, known, &subjects)? || !new_names.is_empty();
    let mut needed = BTreeSet::new();
    if has_moves {
        subjects.append(&mut new_names);
        needed.extend(by_hand.known_sources());
        (steps, explained) = follow(&subjects, by_hand.known_sources().cloned().collect())?;
    }
    let mut replay = Replay { project, history, commits, tracks: BTreeMap::new(), encodings: HashMap::new() };
    needed.extend(
        steps
            .iter()
            .flat_map(|step| &step.record.files)
            .map(|file| &file.path)
            .filter(|path| !explained.contains(path)),
    );
    saved.start(&mut replay, &needed);
    if has_moves {
        by_hand.place(&replay, &mut steps, &subjects);
        by_hand::keep_leading_to(&mut steps, &subjects);
    }
    let last = steps.pop();
    for step in &steps {
        let working = |file: &FileChange| subjects.get(&file.path).filter(|now| state(now) == file.after).cloned();
        replay.apply(step, &|file| working(file).map_or_else(|| history.content(file.after), Ok))?;
    }
    if let Some(mut now) = last {
        let moved = BTreeSet::from_iter(now.moves.iter().flat_map(|(to, from)| [to, from]));
        let has_changed = |file: &FileChange| {
            moved.contains(&file.path) || replay.tracks.get(&file.path).and_then(|track| track.state) != file.after
        };
        now.record.files.retain(has_changed);
        now.record
            .files
            .iter_mut()
            .filter(|file| subjects.contains_key(&file.path))
            .for_each(|file| file.before = None);
        replay.apply(&now, &|file| Ok(subjects.get(&file.path).cloned().flatten()))?;
    }
    Ok(finish(replay, head.commit, subjects))
}

/// A file that HEAD has under a name which is free now stands for that name too.
fn finish(mut replay: Replay<'_>, head: Option<gix::ObjectId>, subjects: Subjects) -> Vec<OwnedFile> {
    let (project, mut taken) = (replay.project, BTreeSet::new());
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
        if replay.tracks.get(&path).is_some_and(|track| track.weave.last_move.is_some()) {
            replay.mark(&path, head, &|_| true);
        }
        replay.mark(&path, head, &is_free);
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
