//! Moves that were made outside, by a person or by git. A file that turns up takes over from the most similar one that has
//! gone for good, at the point where it is first seen.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::moves::{Sources, vanished};
use super::replay::{Followed, Replay};
use super::{Subjects, add_if_uncommitted};
use crate::error::Result;
use crate::history::{FileChange, History};
use crate::project::{Commits, Content, Project, ProjectPath, State};
use crate::snapshot::{MAX_UNTRACKED_FILES, Snapshot};

/// A larger file that the history does not know is not searched for lines that were moved there.
const MAX_STRANGER_BYTES: u64 = 1 << 20;

pub(super) struct ByHand<'a> {
    project: &'a Project,
    history: &'a History,
    commits: &'a Commits<'a>,
    known: &'a [ProjectPath],
    gone: Sources,
    /// The files that differ from HEAD, and that the history does not know, once they have been asked for.
    strangers: Option<Vec<ProjectPath>>,
    /// Those of `gone` that only HEAD knows.
    only_committed: HashSet<ProjectPath>,
}

impl<'a> ByHand<'a> {
    pub fn new(
        project: &'a Project,
        history: &'a History,
        commits: &'a Commits<'a>,
        known: &'a [ProjectPath],
    ) -> Result<Self> {
        let mut gone = Sources::default();
        gone.extend(vanished(project, history, known)?, |state| {
            history.content(Some(state)).ok()?.map(|it| it.bytes.to_vec())
        });
        Ok(ByHand { project, history, commits, known, gone, strangers: None, only_committed: HashSet::new() })
    }

    /// The names that may have been moved from, and that the history knows.
    pub fn known_sources(&self) -> impl Iterator<Item = &ProjectPath> {
        self.gone.names().filter(|name| !self.only_committed.contains(name))
    }

    /// Adds the files that the history does not know, where one that it knows may have gone.
    pub fn add_new_names(&mut self, subjects: &mut Subjects) -> Result<()> {
        if self.known_sources().next().is_none() {
            return Ok(());
        }
        let (project, mut found) = (self.project, Subjects::new());
        let is_small = |path: &&ProjectPath| {
            project.root.join(path.as_str()).symlink_metadata().is_ok_and(|it| it.len() <= MAX_STRANGER_BYTES)
        };
        let strangers: Vec<_> = self.strangers()?.iter().filter(is_small).take(MAX_UNTRACKED_FILES).cloned().collect();
        add_if_uncommitted(project, self.commits, strangers.iter(), &mut found, &mut Vec::new())?;
        found.retain(|_, now| now.as_ref().is_some_and(|now| self.gone.like(now).next().is_some()));
        subjects.extend(found);
        Ok(())
    }

    /// Whether any file that turns up in `steps` may have been moved there.
    pub fn may_explain(&mut self, steps: &[Followed], now: &Subjects) -> Result<bool> {
        let head = self.project.head().commit;
        let is_new = |file: &FileChange| matches!(self.commits.state(head, &file.path), Ok(None));
        if self.project.git.is_some() && steps.iter().flat_map(turning_up).any(is_new) {
            let (commits, root) = (self.commits, &self.project.root);
            let missing = self.strangers()?.iter().filter(|path| root.join(path.as_str()).symlink_metadata().is_err());
            let stored: Vec<_> =
                missing.filter_map(|path| Some((path.clone(), commits.state(head, path).ok()??))).collect();
            self.only_committed.extend(stored.iter().map(|(path, _)| path.clone()));
            self.gone.extend(stored, |state| commits.blob(state.version));
        }
        let has_a_source =
            |step, file| self.content(step, file, now).is_some_and(|it| self.gone.like(&it).next().is_some());
        Ok(self.gone.names().next().is_some()
            && steps.iter().any(|step| turning_up(step).any(|file| has_a_source(step, file))))
    }

    /// Gives `steps` their moves. They have to follow all known sources, from where `replay` stands.
    pub fn place(&self, replay: &Replay<'_>, steps: &mut [Followed], now: &Subjects) {
        let mut seen: HashMap<_, _> =
            replay.tracks.iter().filter_map(|(path, it)| Some((path.clone(), (None, it.state?)))).collect();
        for (at, step) in steps.iter().enumerate() {
            seen.extend(step.record.files.iter().filter_map(|file| Some((file.path.clone(), (Some(at), file.after?)))));
        }
        let (mut taken, mut named) = (HashSet::new(), HashSet::from_iter(replay.tracks.keys().cloned()));
        for at in 0..steps.len() {
            let is_possible = |to: &ProjectPath, from: &ProjectPath, state: State| {
                let is_in = |at: usize, path: &ProjectPath| {
                    matches!(self.commits.state(steps[at].record.project.commit, path), Ok(Some(_)))
                };
                let last_seen = seen.get(from).filter(|(when, last)| *when < Some(at) && last.version == state.version);
                let Some((when, _)) = last_seen else {
                    return self.only_committed.contains(from) && !is_in(at, from) | !is_in(at, to);
                };
                // Git is asked only if the history cannot say. So a move that git has taken back is a move like any other.
                let was_there =
                    !HashSet::<ProjectPath>::contains(&named, to) && when.is_some_and(|when| is_in(when, to));
                // Lines of a file that was committed and later deleted are no longer pending, wherever they turn up again.
                let was_given_up = || {
                    self.commits.blob(state.version).is_some()
                        && !former_names(replay, &steps[..at], from).iter().chain([to]).any(|name| is_in(at, name))
                        && !self.project.staged(&[to]).is_ok_and(|staged| staged[0].is_some())
                };
                from != to && !was_there && !was_given_up()
            };
            let created = turning_up(&steps[at])
                .filter_map(|file| Some((file.path.clone(), self.content(&steps[at], file, now)?)));
            let moves =
                self.gone.assign(created, |to, from, state| !taken.contains(from) && is_possible(to, from, state));
            named.extend(steps[at].record.files.iter().map(|file| file.path.clone()));
            for (to, (from, state)) in moves {
                if self.only_committed.contains(&from) {
                    steps[at].record.files.push(FileChange { path: from.clone(), before: Some(state), after: None });
                }
                taken.insert(from.clone());
                steps[at].moves.insert(to, from);
            }
        }
    }

    fn content(&self, step: &Followed, file: &FileChange, now: &Subjects) -> Option<Content> {
        if step.revision.is_some() { self.history.content(file.after).ok()? } else { now.get(&file.path)?.clone() }
    }

    fn strangers(&mut self) -> Result<&[ProjectPath]> {
        if self.strangers.is_none() {
            let mut paths = match self.project.git {
                Some(_) => self.project.dirty_files()?,
                None => Snapshot::now(self.project, self.history)?.uncommitted().map(|(path, _)| path).collect(),
            };
            paths.retain(|path| self.known.binary_search(path).is_err() && self.project.may_read(path));
            self.strangers = Some(paths);
        }
        Ok(self.strangers.as_deref().unwrap_or_default())
    }
}

/// Leaves in `steps` only the files that lead to `subjects`.
pub(super) fn keep_leading_to(steps: &mut [Followed], subjects: &Subjects) {
    let mut paths: BTreeSet<_> = subjects.keys().cloned().collect();
    for step in steps.iter_mut().rev() {
        step.moves.retain(|to, from| paths.contains(to) || paths.contains(from));
        paths.extend(step.moves.iter().flat_map(|(to, from)| [to.clone(), from.clone()]));
        step.record.files.retain(|file| paths.contains(&file.path));
    }
}

fn turning_up(step: &Followed) -> impl Iterator<Item = &FileChange> {
    step.record
        .files
        .iter()
        .filter(|file| !step.record.is_by_the_gate() && file.before.is_none() && file.after.is_some())
}

/// `name` and those before it.
fn former_names(replay: &Replay<'_>, steps: &[Followed], name: &ProjectPath) -> Vec<ProjectPath> {
    let mut names = vec![name.clone()];
    steps.iter().rev().for_each(|step| names.extend(step.moves.get(&names[names.len() - 1]).cloned()));
    names.extend(replay.tracks.get(&names[names.len() - 1]).into_iter().flat_map(|track| track.weave.names()));
    names
}
