//! Which of the changes during a command are the command's own.
//!
//! For each file, it takes the bytes from before the command, and replays on them what others are known to have done:
//! git's checkouts, and the revisions that landed meanwhile. That is the file as it would be without the command. The
//! rest of the difference is the command's.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;

use super::checkouts::Checkout;
use super::judge;
use super::watch::Running;
use crate::base::{Content, Mode, Notice, ProjectPath, Result, State};
use crate::content::change::Change;
use crate::content::text::{self, AddedLines, Merged};
use crate::gate::{self, Gate};
use crate::repo::history::{FileChange, History, View};
use crate::repo::project::{Commits, DiskEntry};
use crate::repo::tree::{self, Entry, LeftOut, SavedFile, Tree};

#[derive(Default)]
pub(super) struct Claim {
    pub certain: Part,
    /// What another session's command may have done as well.
    pub uncertain: Part,
    /// The files that nobody but the command, and the git that it ran, has changed.
    pub own: BTreeSet<ProjectPath>,
    /// Directories that were not there before.
    pub directories: Vec<ProjectPath>,
    /// The HEAD that the command began with, if all that it did to HEAD was to commit.
    pub committed_on: Option<ObjectId>,
    /// What the session knows now, with those bytes.
    pub views: Vec<(View, Option<Content>)>,
    /// Old bytes that are in none of the changes, and would be lost.
    pub to_save: Vec<Change>,
    /// What it destroyed or changed, and no revision can bring back.
    pub lost: Vec<ProjectPath>,
}

#[derive(Default)]
pub(super) struct Part {
    pub changes: Vec<Change>,
    pub overlapped: BTreeSet<String>,
    pub warnings: Vec<Notice>,
}

struct Claiming<'a> {
    gate: &'a Gate,
    history: &'a History,
    commits: Commits<'a>,
    checkouts: Vec<Checkout>,
    claim: Claim,
}

/// One file of a revision that landed during the command.
struct Landed {
    file: FileChange,
    is_by_the_session: bool,
}

impl Claim {
    pub fn of(gate: &Gate, history: &History, running: &Running, now: &Tree) -> Result<Claim> {
        let landed = landed_since(gate, history, running)?;
        // A command may also have put a file back as it was before someone's revision.
        let paths: BTreeSet<_> = running.changed.keys().chain(landed.keys()).collect();
        if paths.is_empty() {
            return Ok(Claim::default());
        }
        let (project, awaited) = (&gate.project, history.awaited_edits());
        let (commits, checkouts) = (project.commits()?, running.git.checkouts_since(project));
        let mut claiming = Claiming { gate, history, commits, checkouts, claim: Claim::default() };
        for path in paths.into_iter().filter(|path| project.may_read(path)) {
            let (changed, after) = (running.changed.get(path), now.get(path));
            let landed = landed.get(path).map_or(&[][..], Vec::as_slice);
            let before = changed.map_or(after, |changed| changed.before);
            let written = after.as_ref().and_then(Entry::file).map(|file| file.version);
            if after == Some(Entry::Directory) && matches!(before, None | Some(Entry::File(_))) {
                claiming.claim.directories.push(path.clone());
            }
            match before {
                // Git tracks some of it now.
                Some(Entry::LeftOut(LeftOut::Crowded)) if now.has_many_files_under(path) => {}
                Some(Entry::LeftOut(why)) => claiming.claim.lost.extend(is_destroyed(why, after).then(|| path.clone())),
                // A sparse checkout has changed its shape, and no file its content.
                Some(Entry::File(file)) if after.is_none() && file.blob().is_some() && project.is_left_out(path) => {}
                None if running.git.names_sparse_checkout
                    && after.as_ref().and_then(Entry::file).is_some_and(|it| it.blob().is_some()) => {}
                None | Some(Entry::Directory) if written.is_none() && landed.is_empty() => {}
                // Another session's host has written it, and its hook is about to say so.
                _ if awaited.iter().any(|edit| edit.is_by_another(&gate.session, path, written)) => {
                    claiming.save(path, before.as_ref().and_then(Entry::file));
                }
                _ => {
                    let overlapped = changed.map(|changed| changed.overlapped.clone()).unwrap_or_default();
                    claiming.file(path, before.as_ref().and_then(Entry::file), after, landed, overlapped)?;
                }
            }
        }
        // If the history knew only a copy, it would take the original for the copy, moved.
        let Claim { certain, uncertain, .. } = &claiming.claim;
        let created = certain.changes.iter().chain(&uncertain.changes).filter(|change| change.before.is_none());
        let created: BTreeSet<_> = created.filter_map(|change| Some(change.after.as_ref()?.version)).collect();
        for (path, file) in now.uncommitted().take_while(|_| !created.is_empty()) {
            if file.size > 0 && created.contains(&file.version) && !running.changed.contains_key(&path) {
                claiming.save(&path, Some(&file));
            }
        }
        let Claiming { mut claim, commits, checkouts, .. } = claiming;
        claim.committed_on = running.git.head().filter(|_| checkouts.is_empty());
        for part in [&mut claim.certain, &mut claim.uncertain] {
            part.warnings = judge::warnings(gate, history, &commits, running, now, &claim.own, &part.changes)?;
        }
        Ok(claim)
    }

    pub fn is_empty(&self) -> bool {
        [&self.certain.changes, &self.uncertain.changes, &self.to_save].iter().all(|changes| changes.is_empty())
            && self.views.is_empty()
    }
}

impl Claiming<'_> {
    fn file(
        &mut self,
        path: &ProjectPath,
        before: Option<&SavedFile>,
        after: Option<Entry>,
        landed: &[Landed],
        overlapped: BTreeSet<String>,
    ) -> Result<()> {
        let (project, view) = (&self.gate.project, self.history.session(&self.gate.session).view(path));
        let is_own = overlapped.is_empty() && landed.iter().all(|landed| landed.is_by_the_session);
        self.claim.own.extend(is_own.then(|| path.clone()));
        if landed.is_empty() && view.is_none() && self.is_only_checked_out(path, before, after) {
            return Ok(());
        }
        let start = before.and_then(|file| tree::content(project, self.history, &self.commits, file));
        let is_uncommitted = before.is_some_and(|file| file.blob().is_none());
        let save = || is_uncommitted.then(|| Change::new(path.clone(), start.clone(), start.clone()));
        let now = match project.inspect(path) {
            _ if start.is_none() && before.is_some() => None,
            Ok(DiskEntry::File(file)) => Some(Some(file.content)),
            Ok(DiskEntry::Missing | DiskEntry::Directory | DiskEntry::Special) => Some(None),
            Ok(DiskEntry::TooLarge(_)) | Err(_) => None,
        };
        let Some(now) = now else {
            self.claim.to_save.extend(save().filter(|_| start.is_some()));
            self.claim.lost.push(path.clone());
            return Ok(());
        };

        let mut base = start.clone();
        for checkout in &self.checkouts {
            base = self.after_checkout(path, checkout, base, now.as_ref(), is_uncommitted);
        }
        for Landed { file, .. } in landed {
            let Change { before, after, .. } = self.history.change(path, file.before, file.after)?;
            base = self.replayed(path, &base, &before, &after).unwrap_or_else(|| {
                self.claim.to_save.extend(save().filter(|_| before != start));
                after
            });
        }
        self.claim.to_save.dedup_by(|one, other| one.path == other.path);

        let known = [(&base, overlapped.is_empty()), (&start, is_own)];
        if let Some(view) = view.filter(|view| !view.is_of(now.as_ref()))
            && let Some((known, _)) = known.iter().find(|(known, counts)| *counts && view.is_of(known.as_ref()))
        {
            let change = Change::new(path.clone(), (*known).clone(), now.clone());
            self.claim.views.push((gate::carried(self.gate, &view, &change, AddedLines::Unseen), now.clone()));
        }
        if base != now {
            let part = if overlapped.is_empty() { &mut self.claim.certain } else { &mut self.claim.uncertain };
            part.changes.push(Change::new(path.clone(), base, now));
            part.overlapped.extend(overlapped);
        }
        Ok(())
    }

    /// Keeps old bytes that no commit and no revision has.
    fn save(&mut self, path: &ProjectPath, before: Option<&SavedFile>) {
        let only_here = before.filter(|file| file.blob().is_none() && !self.history.has_blob(file.version));
        let old = only_here.and_then(|file| tree::content(&self.gate.project, self.history, &self.commits, file));
        self.claim.to_save.extend(old.map(|old| Change::new(path.clone(), Some(old.clone()), Some(old))));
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
        now: Option<&Content>,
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
        let sides = || Some((checked_out(states[0], base.as_ref())?, checked_out(states[1], now)?));
        let Some((from, to)) = (states[0] != states[1]).then(sides).flatten() else { return base };
        let revived = || checked_out(self.commits.state(checkout.onto, path).ok()?, now)?;
        let carried = match self.replayed(path, &base.clone().or_else(revived), &from, &to) {
            Some(carried) => carried,
            None if is_uncommitted => return base,
            None => to,
        };
        let is_closer = || carried.as_ref() == now || distance(carried.as_ref(), now) < distance(base.as_ref(), now);
        if checkout.is_certain || is_closer() { carried } else { base }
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
        let (project, mode) = (&self.gate.project, if from.mode == to.mode { base.mode } else { to.mode });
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

/// Each file's oldest first.
fn landed_since(gate: &Gate, history: &History, running: &Running) -> Result<BTreeMap<ProjectPath, Vec<Landed>>> {
    let (mut landed, head) = (BTreeMap::<_, Vec<_>>::new(), history.head()?);
    if head == running.head {
        return Ok(landed);
    }
    for step in history.walk(head)? {
        let (revision, record) = step?;
        // What `gc --keep` has left of the oldest revision cannot be replayed.
        if revision == running.head || history.boundary()? == Some(revision) {
            break;
        }
        let (is_by_the_session, is_work) =
            (record.session.as_deref() == Some(gate.session.as_str()), record.is_by_a_session());
        for file in record.files.into_iter().filter(|_| is_work) {
            landed.entry(file.path.clone()).or_default().insert(0, Landed { file, is_by_the_session });
        }
    }
    Ok(landed)
}

/// Whether something that was left out of the snapshot is gone or changed. A large file that has grown is taken to have
/// been appended to, as a log is.
fn is_destroyed(before: LeftOut, after: Option<Entry>) -> bool {
    match (before, after) {
        (LeftOut::Ignored, _) | (_, Some(Entry::LeftOut(LeftOut::Ignored | LeftOut::Unreadable))) => false,
        (
            LeftOut::TooLarge { size, stamp },
            Some(Entry::LeftOut(LeftOut::TooLarge { size: now, stamp: stamp_now })),
        ) => stamp != stamp_now && now <= size,
        // It has been added to git, or there is room for it now.
        (LeftOut::TooLarge { stamp, .. } | LeftOut::NoRoom { stamp }, Some(Entry::File(file))) => {
            !file.has_stamp(stamp)
        }
        (LeftOut::Unreadable, after) => after.is_none(),
        (_, after) => after != Some(Entry::LeftOut(before)),
    }
}

/// How many bytes of whole lines differ.
fn distance(one: Option<&Content>, other: Option<&Content>) -> usize {
    let [one, other] = [one, other].map(|content| content.map_or(&[][..], |content| &content.bytes));
    text::hunks(one, other).iter().map(|hunk| hunk.before_bytes.len() + hunk.after_bytes.len()).sum()
}
