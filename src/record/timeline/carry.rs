//! What a file would be now, had nobody done any work of their own on it since the last snapshot.
//!
//! That is its old bytes with all that is known to have happened: git's checkouts, work that was put aside and has come
//! back, and the revisions that have landed. Whatever still differs has yet to get an owner.

use std::collections::BTreeMap;

use super::checkouts::{Checkout, GitState, Proof};
use super::{Away, Timeline};
use crate::base::{Content, Mode, ProjectPath, Result, State};
use crate::content::change::Change;
use crate::content::text::{self, Merged};
use crate::repo::history::{FileChange, History};
use crate::repo::project::{Commits, Project};
use crate::repo::tree::{self, Difference, Entry, SavedFile};

pub(super) struct Carrier<'a> {
    pub project: &'a Project,
    pub history: &'a History,
    pub commits: Commits<'a>,
    pub checkouts: Vec<Checkout>,
    stashes: Vec<Checkout>,
    away: &'a [Away],
    /// Each file's oldest first, with their sessions.
    pub landed: BTreeMap<ProjectPath, Vec<(FileChange, Option<String>)>>,
}

impl<'a> Carrier<'a> {
    pub fn new(project: &'a Project, history: &'a History, last: &'a Timeline, git: &GitState) -> Result<Carrier<'a>> {
        let (commits, mut landed) = (project.commits()?, BTreeMap::<_, Vec<_>>::new());
        let (head, boundary) = (history.head()?, history.boundary()?);
        for step in
            last.head.filter(|then| *then != head).map(|_| history.walk(head)).transpose()?.into_iter().flatten()
        {
            let (revision, record) = step?;
            // What `gc --keep` has left of the oldest revision cannot be replayed.
            if [last.head, boundary].contains(&Some(revision)) {
                break;
            }
            for file in record.files.iter().filter(|_| record.is_by_a_session() && !record.is_claim()) {
                landed.entry(file.path.clone()).or_default().push((file.clone(), record.session.clone()));
            }
        }
        landed.values_mut().for_each(|files| files.reverse());
        let (checkouts, stashes) =
            (last.git.checkouts_until(project, git, last.time_ms), last.git.stashes(&commits, git));
        Ok(Carrier { project, history, commits, checkouts, stashes, away: &last.away, landed })
    }

    /// The outer `None`: its bytes are gone.
    pub fn content(&self, file: Option<&SavedFile>) -> Option<Option<Content>> {
        file.map_or(Some(None), |file| tree::content(self.project, self.history, &self.commits, file).map(Some))
    }

    pub fn landed_on(&self, path: &ProjectPath) -> &[(FileChange, Option<String>)] {
        self.landed.get(path).map_or(&[], Vec::as_slice)
    }

    /// Decides by the ids alone, so that neither a distant branch nor a long row of edits has any file read.
    pub fn explains(&self, path: &ProjectPath, before: Option<&SavedFile>, after: Option<Entry>) -> bool {
        let (start, end) = (before.map(SavedFile::state), after.as_ref().and_then(Entry::file).map(SavedFile::state));
        match self.landed_on(path) {
            [] => self.is_only_checked_out(path, before, after),
            landed => {
                landed.iter().try_fold(start, |at, (file, _)| (at == file.before).then_some(file.after)) == Some(end)
            }
        }
    }

    /// Whether the file has become just what a stash makes of it.
    pub fn is_from_a_stash(&self, Difference { path, after, .. }: &Difference) -> bool {
        let version = |tree| Some(self.commits.state(tree, path).ok()??.version);
        let now = after.as_ref().and_then(Entry::file).map(|file| file.version);
        now.is_some() && self.stashes.iter().any(|stash| version(stash.to) == now && version(stash.from) != now)
    }

    /// `now` is the working file.
    pub fn carry(
        &self,
        path: &ProjectPath,
        mut base: Option<Content>,
        now: &Option<Content>,
        is_uncommitted: bool,
    ) -> Result<Option<Content>> {
        for checkout in self.checkouts.iter().chain(&self.stashes) {
            base = self.after_checkout(path, checkout, base, now, is_uncommitted);
        }
        for away in self.away.iter().filter(|away| away.path == *path) {
            let Some((from, to)) = self.content(away.left.as_ref()).zip(self.content(Some(&away.work))) else {
                continue;
            };
            let is_back = |carried: &_| self.has_all(path, now, &from, &to) && is_closer(carried, &base, now);
            base = self.replayed(path, &base, &from, &to).filter(is_back).unwrap_or(base);
        }
        for (file, _) in self.landed_on(path) {
            let Change { before, after, .. } = self.history.change(path, file.before, file.after)?;
            base = self.replayed(path, &base, &before, &after).unwrap_or(after);
        }
        Ok(base)
    }

    /// If git has checked something out: the commit that a change from `base` was made on. The command may have gone on to
    /// commit that change, and to rebase or merge it.
    pub fn commit_beneath(&self, path: &ProjectPath, base: Option<&Content>) -> Option<gix::ObjectId> {
        let targets = self
            .checkouts
            .iter()
            .rev()
            .filter_map(|checkout| checkout.to)
            .filter(|id| self.commits.tree_of(*id).is_some());
        let mut near = targets.clone().flat_map(|id| [id].into_iter().chain(self.commits.parents(id)));
        let has_it = |id: &_| {
            self.commits.state(Some(*id), path).is_ok_and(|it| it.map(|it| it.version) == base.map(|it| it.version))
        };
        near.find(has_it).or_else(|| targets.clone().next())
    }

    /// Whether `file` has the change from `from` to `to` already.
    pub fn has_all(
        &self,
        path: &ProjectPath,
        file: &Option<Content>,
        from: &Option<Content>,
        to: &Option<Content>,
    ) -> bool {
        self.replayed(path, file, from, to).is_some_and(|replayed| replayed == *file)
    }

    /// Decides by the ids alone, so that switching to a distant branch reads no file twice.
    fn is_only_checked_out(&self, path: &ProjectPath, before: Option<&SavedFile>, after: Option<Entry>) -> bool {
        let in_git = |file: Option<&SavedFile>| match file {
            Some(file) => Some(Some(State { version: file.blob()?, mode: file.state().mode.in_git() })),
            None => Some(None),
        };
        let (Some(mut at), Some(end)) = (in_git(before), in_git(after.as_ref().and_then(Entry::file))) else {
            return false;
        };
        let mut has_moved = false;
        for Checkout { from, to, .. } in &self.checkouts {
            match (self.commits.state(*from, path), self.commits.state(*to, path)) {
                (Ok(from), Ok(to)) if from == at && from != to => (at, has_moved) = (to, true),
                _ => {}
            }
        }
        has_moved && at == end && !matches!(after, Some(Entry::LeftOut(_)))
    }

    /// `base`, if git has carried it along. Uncommitted bytes that it could not have carried stay, to be brought back.
    fn after_checkout(
        &self,
        path: &ProjectPath,
        checkout: &Checkout,
        base: Option<Content>,
        now: &Option<Content>,
        is_uncommitted: bool,
    ) -> Option<Content> {
        let states = [checkout.from, checkout.to].map(|tree| self.commits.state(tree, path).unwrap_or_default());
        let checked_out = |stored: Option<State>, like: Option<&Content>| {
            let content = stored.map(|stored| self.commits.checked_out(path, stored)).transpose().ok()?;
            let mode = like.map_or_else(Mode::of_new_file, |like| like.mode);
            let in_mode =
                |it: Content| if self.commits.same_mode(mode, it.mode) { mode } else { mode.adjusted_to(it.mode) };
            Some(content.map(|content| Content { mode: in_mode(content.clone()), ..content }))
        };
        let sides = || Some((checked_out(states[0], base.as_ref())?, checked_out(states[1], now.as_ref())?));
        let Some((from, to)) = (states[0] != states[1]).then(sides).flatten() else { return base };
        let revived = || checked_out(self.commits.state(checkout.onto, path).ok()?, now.as_ref())?;
        let carried = match self.replayed(path, &base.clone().or_else(revived), &from, &to) {
            Some(carried) => carried,
            None if is_uncommitted || checkout.proof == Proof::Whole => return base,
            None => to.clone(),
        };
        let is_carried = match checkout.proof {
            Proof::Nothing => true,
            Proof::Likeness => is_closer(&carried, &base, now),
            Proof::Whole => carried == *now || self.has_all(path, now, &from, &to) && is_closer(&carried, &base, now),
        };
        if is_carried { carried } else { base }
    }

    /// `base` with the change from `from` to `to`. The outer `None`: the two changes overlap.
    fn replayed(
        &self,
        path: &ProjectPath,
        base: &Option<Content>,
        from: &Option<Content>,
        to: &Option<Content>,
    ) -> Option<Option<Content>> {
        let (Some(base), Some(from), Some(to)) = (base, from, to) else {
            let is_like =
                |other: &Option<Content>| base.as_ref().map(|it| it.version) == other.as_ref().map(|it| it.version);
            return (is_like(from) || is_like(to)).then(|| to.clone());
        };
        let (project, mode) = (self.project, if from.mode == to.mode { base.mode } else { to.mode });
        if base.version == from.version || base.version == to.version {
            return Some(Some(Content { mode, ..to.clone() }));
        }
        let declared = project.declared_encoding(path, None).ok().flatten();
        match text::merge(&from.bytes, &base.bytes, &to.bytes, declared, ["", ""]) {
            Merged::Clean(bytes) if [base, from, to].iter().all(|side| !side.mode.is_symlink()) => {
                Some(Some(project.content(bytes, mode)))
            }
            _ => None,
        }
    }
}

/// Whether fewer bytes of whole lines differ between `one` and `goal` than between `other` and `goal`.
fn is_closer(one: &Option<Content>, other: &Option<Content>, goal: &Option<Content>) -> bool {
    let distance = |from: &Option<Content>| {
        let [from, to] = [from, goal].map(|content| content.as_ref().map_or(&[][..], |content| &content.bytes));
        text::hunks(from, to).iter().map(|hunk| hunk.before_bytes.len() + hunk.after_bytes.len()).sum::<usize>()
    };
    one == goal || distance(one) < distance(other)
}
