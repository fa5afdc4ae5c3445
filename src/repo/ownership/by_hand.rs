//! Moves that were made outside, by a person or by git. A file that turns up takes over from the most similar one that has
//! gone for good, at the point where either is first seen.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::moves::{ENOUGH_PERCENT, Sources, likeness, vanished};
use super::replay::{Followed, Replay};
use super::saved::Saved;
use super::{Subjects, add_if_uncommitted};
use crate::base::{Content, ProjectPath, Result, State, Version};
use crate::content::text::share_most_words;
use crate::repo::history::{FileChange, History};
use crate::repo::project::{Commits, Project};
use crate::repo::tree::{MAX_UNTRACKED_FILES, Tree};

/// A larger file that was not asked about is not searched for lines that were moved there.
const MAX_STRANGER_BYTES: u64 = 1 << 20;

pub(super) struct ByHand<'a> {
    project: &'a Project,
    history: &'a History,
    commits: &'a Commits<'a>,
    gone: Sources,
    /// The files that differ from HEAD, once they have been asked for.
    dirty: Option<Vec<ProjectPath>>,
    /// Those of `gone` that only HEAD knows.
    only_committed: HashSet<ProjectPath>,
}

/// What the steps say of the names. A step is `None` if it is before the first.
#[derive(Default)]
struct Past {
    /// The last step after which a name had a version, and when a session had created that file.
    seen: HashMap<(ProjectPath, Version), (Option<usize>, Option<i64>)>,
    /// The steps that have each name.
    steps: HashMap<ProjectPath, Vec<Option<usize>>>,
}

impl<'a> ByHand<'a> {
    pub fn new(
        project: &'a Project,
        history: &'a History,
        commits: &'a Commits<'a>,
        known: &[ProjectPath],
        saved: &Saved,
    ) -> Result<Self> {
        let (gone, dirty, only_committed) = Default::default();
        let mut by_hand = ByHand { project, history, commits, gone, dirty, only_committed };
        let mut sources = BTreeMap::from_iter(saved.files().filter(|(path, _)| !project.has(path)));
        sources.extend(vanished(project, history, known)?);
        by_hand.add_sources(sources.into_iter().collect());
        Ok(by_hand)
    }

    /// The names that may have been moved from, and that the history knows.
    pub fn known_sources(&self) -> impl Iterator<Item = &ProjectPath> {
        self.gone.names().filter(|name| !self.only_committed.contains(name))
    }

    /// Takes a file for gone if its name has been given to another since.
    pub fn note_replaced(&mut self, steps: &[Followed], now: &Subjects) {
        let mut replaced = BTreeMap::new();
        for step in steps.iter().filter(|step| !step.record.is_by_a_session()) {
            for file in step.record.files.iter().filter(|file| file.before != file.after) {
                let (Some(Some(last)), Some(old)) = (now.get(&file.path), self.bytes(file.before)) else { continue };
                let new = self.content(step, file, now);
                let stays = new.as_ref().map_or(0, |new| likeness(&old, &new.bytes));
                let is_another = new.is_some_and(|new| self.gone.like(&new).any(|(percent, ..)| percent > stays));
                if is_another || stays < ENOUGH_PERCENT && !share_most_words(&old, &last.bytes) {
                    replaced.extend(file.before.map(|state| (file.path.clone(), state)));
                }
            }
        }
        self.add_sources(replaced.into_iter().collect());
    }

    /// The other files to which one that the history knows may have gone.
    pub fn new_names(&mut self, subjects: &Subjects) -> Result<Subjects> {
        let (project, mut found) = (self.project, Subjects::new());
        if self.known_sources().next().is_some() {
            let is_wanted = |path: &&ProjectPath| {
                !subjects.contains_key(path)
                    && project
                        .root
                        .join(path.as_str())
                        .symlink_metadata()
                        .is_ok_and(|it| it.len() <= MAX_STRANGER_BYTES)
            };
            let others: Vec<_> = self.dirty()?.iter().filter(is_wanted).take(MAX_UNTRACKED_FILES).cloned().collect();
            add_if_uncommitted(project, self.commits, others.iter().collect(), &mut found, &mut Vec::new())?;
            found.retain(|_, now| now.as_ref().is_some_and(|now| self.gone.like(now).next().is_some()));
        }
        Ok(found)
    }

    /// Whether any file that turns up in `steps` may have been moved there.
    pub fn may_explain(&mut self, steps: &[Followed], known: &[ProjectPath], now: &Subjects) -> Result<bool> {
        let (commits, project, head) = (self.commits, self.project, self.project.head().commit);
        let is_new = |file: &FileChange| file.before.is_none() && matches!(commits.state(head, &file.path), Ok(None));
        if self.project.git.is_some() && steps.iter().flat_map(turning_up).any(is_new) {
            let spelled_otherwise =
                HashSet::<_>::from_iter(known.iter().filter_map(|it| commits.other_spelling(head, it)));
            let is_known = |path: &ProjectPath| known.binary_search(path).is_ok() || spelled_otherwise.contains(path);
            let is_missing = |path: &&ProjectPath| !is_known(path) && !project.has_any_spelling(path);
            let missing = self.dirty()?.iter().filter(is_missing);
            let stored: Vec<_> =
                missing.filter_map(|path| Some((path.clone(), commits.state(head, path).ok()??))).collect();
            self.only_committed.extend(stored.iter().map(|(path, _)| path.clone()));
            self.add_sources(stored);
        }
        let has_a_source =
            |step, file| self.content(step, file, now).is_some_and(|it| self.gone.like(&it).next().is_some());
        Ok(self.gone.names().next().is_some()
            && steps.iter().any(|step| turning_up(step).any(|file| has_a_source(step, file))))
    }

    /// Gives `steps` their moves. They have to follow all known sources, from where `replay` stands.
    pub fn place(&self, replay: &Replay<'_>, steps: &mut [Followed], now: &Subjects) {
        let (past, mut taken) = (Past::of(replay, steps), HashSet::new());
        for at in 0..steps.len() {
            let files: HashMap<_, _> = turning_up(&steps[at]).map(|file| (&file.path, file)).collect();
            let found = turning_up(&steps[at])
                .filter_map(|file| Some((file.path.clone(), self.content(&steps[at], file, now)?)));
            let last_seen = |from: &ProjectPath, state: State| past.seen.get(&(from.clone(), state.version)).copied();
            let rank = |to: &ProjectPath, from: &ProjectPath, state: State, percent: usize| {
                let in_commit = |at: usize, path: &ProjectPath| self.in_commit(&steps[at], path);
                let (when, created_ms) = match last_seen(from, state) {
                    _ if from == to || taken.contains(from) => return None,
                    None if self.only_committed.contains(from) => (in_commit(at, from).map(|_| at), None),
                    seen => seen.filter(|(when, _)| *when < Some(at))?,
                };
                // Git is asked only if the history cannot say. So a move that git has taken back is a move like any other.
                let is_unseen = past.steps[to][0] == Some(at);
                let former = files[to].before.or_else(|| in_commit(when.filter(|_| is_unseen)?, to));
                let was_there = self.bytes(former).zip(self.content(&steps[at], files[to], now));
                let made_ms = steps[at].revision.map_or(self.project.made_ms(to), |_| steps[at].record.made_ms);
                let is_older = made_ms.is_some() && made_ms < created_ms;
                // Lines of a file that was committed and later deleted are no longer pending, wherever they turn up again.
                let was_given_up = || {
                    let names = former_names(replay, &steps[..at], from);
                    self.commits.blob(state.version).is_some()
                        && names.iter().chain([to]).all(|name| in_commit(at, name).is_none())
                        && !self.project.staged(&[to]).is_ok_and(|staged| staged[0].is_some())
                };
                let is_itself = was_there.is_some_and(|(old, new)| likeness(&old, &new.bytes) >= percent);
                (!is_older && !is_itself && !was_given_up()).then_some(when)
            };
            for (to, (from, state)) in self.gone.assign(found, rank) {
                // If the old name was in use again before the new one was seen, the move has to come before that.
                let left =
                    last_seen(&from, state).and_then(|(when, _)| past.steps[&from].iter().find(|step| **step > when));
                let left = left.and_then(|left| left.filter(|left| *left < at));
                let is_free = |left: &usize| !past.steps[&to].iter().any(|step| (Some(*left)..Some(at)).contains(step));
                let step = &mut steps[left.filter(is_free).unwrap_or(at)];
                if !step.record.files.iter().any(|file| file.path == to) {
                    step.record.files.push(FileChange { path: to.clone(), before: None, after: Some(state) });
                }
                if self.only_committed.contains(&from) {
                    let before = self.in_commit(step, &from).or(Some(state));
                    step.record.files.push(FileChange { path: from.clone(), before, after: None });
                }
                taken.insert(from.clone());
                step.moves.insert(to, from);
            }
        }
    }

    fn add_sources(&mut self, files: Vec<(ProjectPath, State)>) {
        let mut gone = std::mem::take(&mut self.gone);
        gone.extend(files, |state| self.bytes(Some(state)));
        self.gone = gone;
    }

    fn bytes(&self, state: Option<State>) -> Option<Vec<u8>> {
        self.history.content(state).map_or_else(|_| self.commits.blob(state?.version), |it| Some(it?.bytes.to_vec()))
    }

    fn content(&self, step: &Followed, file: &FileChange, now: &Subjects) -> Option<Content> {
        if step.revision.is_some() { self.history.content(file.after).ok()? } else { now.get(&file.path)?.clone() }
    }

    fn in_commit(&self, step: &Followed, path: &ProjectPath) -> Option<State> {
        self.commits.state(step.record.project.commit, path).ok()?
    }

    fn dirty(&mut self) -> Result<&[ProjectPath]> {
        if self.dirty.is_none() {
            let mut paths = match self.project.git {
                Some(_) => self.project.dirty_files()?,
                None => Tree::now(self.project, self.history)?.uncommitted().map(|(path, _)| path).collect(),
            };
            // Git does not list a file's new name if only its case differs.
            let respelled = paths.iter().map(|path| self.project.as_stored(path)).collect::<Vec<_>>();
            paths = Vec::from_iter(BTreeSet::from_iter(paths.into_iter().chain(respelled)));
            paths.retain(|path| self.project.may_read(path));
            self.dirty = Some(paths);
        }
        Ok(self.dirty.as_deref().unwrap_or_default())
    }
}

impl Past {
    fn of(replay: &Replay<'_>, steps: &[Followed]) -> Past {
        let (mut past, mut created) = (Past::default(), HashMap::new());
        let mut note = |at: Option<usize>, path: &ProjectPath, state: Option<State>, created_ms: Option<i64>| {
            created.extend(created_ms.map(|time| (path.clone(), time)));
            past.seen.extend(state.map(|state| ((path.clone(), state.version), (at, created.get(path).copied()))));
            past.steps.entry(path.clone()).or_default().push(at);
        };
        replay.tracks.iter().for_each(|(path, track)| note(None, path, track.state, track.created_ms));
        for (at, Followed { record, .. }) in steps.iter().enumerate() {
            record.files.iter().for_each(|file| note(Some(at), &file.path, file.after, record.created_ms(file)));
        }
        past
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
    let is_new = |file: &&FileChange| file.after.is_some() && file.before != file.after;
    step.record.files.iter().filter(|_| !step.record.is_by_a_session()).filter(is_new)
}

/// `name` and those before it.
fn former_names(replay: &Replay<'_>, steps: &[Followed], name: &ProjectPath) -> Vec<ProjectPath> {
    let mut names = vec![name.clone()];
    steps.iter().rev().for_each(|step| names.extend(step.moves.get(&names[names.len() - 1]).cloned()));
    names.extend(replay.tracks.get(&names[names.len() - 1]).into_iter().flat_map(|track| track.weave.names()));
    names
}
