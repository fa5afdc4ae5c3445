//! From the differences between two snapshots to what is to be kept, and to each command's changes. It writes nothing.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::carry::Carrier;
use super::moment::When;
use super::warnings::{Work, is_destroyed};
use super::whose::{Judge, Owner, Unexplained};
use super::{Away, Occasion, Piece, Timeline};
use crate::base::{Content, Mode, Notice, ProjectPath, Result, Revision, SessionId, Version, now_ms};
use crate::content::change::Change;
use crate::content::command::{How, Reading};
use crate::gate::Gate;
use crate::record::calls::Calls;
use crate::record::hooks::is_written;
use crate::repo::history::History;
use crate::repo::ownership;
use crate::repo::tree::{Difference, Entry, LeftOut, SavedFile, Source, Tree};

/// Beyond these, a file's newest pieces count as one.
const MAX_PIECES: usize = 8;

pub(super) struct Sorted {
    pub next: Timeline,
    pub differences: Vec<Difference>,
    pub calls: Calls,
    /// Old bytes that no commit and no revision has.
    pub to_save: BTreeMap<(ProjectPath, Version), Content>,
    /// In the order in which they are to land.
    pub owned: Vec<Owned>,
    /// What git has done during a session's command, which that session knows of.
    pub followed: Vec<(SessionId, Change)>,
    /// The bases of the pieces that stay open.
    pub to_copy: Vec<Content>,
    /// What cannot be brought back, each with the place of a call that may have destroyed it.
    pub lost: Vec<(usize, ProjectPath)>,
}

/// The changes of one revision.
pub(super) struct Owned {
    pub owner: Owner,
    pub on: Option<Revision>,
    pub changes: Vec<Change>,
    pub warnings: Vec<Notice>,
}

/// A file's pieces, each with its change.
type Pieces = Vec<(Piece, Change)>;

struct Sorting<'a> {
    sorted: Sorted,
    last: &'a Timeline,
    tree: &'a Tree,
    carrier: &'a Carrier<'a>,
    judge: Judge<'a>,
    between: When,
    has_applied_a_stash: OnceCell<bool>,
}

impl Sorted {
    pub fn of(
        gate: &Gate,
        history: &History,
        (last, next): (&Timeline, Timeline),
        (tree, differences, is_first): (&Tree, Vec<Difference>, bool),
        calls: Calls,
        occasion: Occasion<'_>,
    ) -> Result<Sorted> {
        let mut sorted = Sorted {
            next,
            differences,
            calls,
            to_save: BTreeMap::new(),
            owned: Vec::new(),
            followed: Vec::new(),
            to_copy: Vec::new(),
            lost: Vec::new(),
        };
        if let Occasion::End(text) = occasion {
            sorted.next.take_as_read(&gate.session, text);
        }
        let is_anyone_there = sorted.calls.has_active_command() || !last.open.is_empty();
        // A command may have put a file back as it was before someone's revision.
        if is_first
            || sorted.differences.is_empty()
                && !(is_anyone_there && (last.head != sorted.next.head || !last.open.is_empty()))
        {
            return Ok(sorted);
        }
        sorted.next.note_unseen(&sorted.differences);
        // With nobody to credit, it does not matter what explains a change.
        let since = if is_anyone_there {
            last
        } else {
            &Timeline { head: sorted.next.head, git: sorted.next.git.clone(), ..Timeline::default() }
        };
        let (carrier, calls) = (Carrier::new(&gate.project, history, since, &sorted.next.git)?, sorted.calls.clone());
        let is_asked_from_within = occasion == Occasion::Question;
        let judge =
            Judge { gate, history, calls: &calls, is_asked_from_within, times: Vec::new(), recent: Default::default() };
        let between = When { earliest: last.time_ms.min(now_ms()), latest: now_ms() };
        let mut sorting =
            Sorting { sorted, last, tree, carrier: &carrier, judge, between, has_applied_a_stash: OnceCell::new() };
        let pieces = sorting.pieces(is_anyone_there)?;
        sorting.give_owners(pieces, occasion != Occasion::Question)?;
        Ok(sorting.sorted)
    }

    /// Whether the snapshot has to agree with the history.
    pub fn has_news(&self) -> bool {
        !self.differences.is_empty() || !self.owned.is_empty() || !self.to_copy.is_empty()
    }
}

impl Sorting<'_> {
    fn pieces(&mut self, is_anyone_there: bool) -> Result<Vec<Pieces>> {
        let mut befores = BTreeMap::from_iter(self.sorted.differences.iter().map(|it| (it.path.clone(), it.before)));
        for path in self.carrier.landed.keys().chain(self.last.open.keys()) {
            befores.entry(path.clone()).or_insert_with(|| self.tree.get(path));
        }
        self.sorted.next.open.clear();
        let (project, mut all) = (self.carrier.project, Vec::new());
        for (path, before) in befores.into_iter().filter(|(path, _)| project.may_read(path)) {
            let after = self.tree.get(&path);
            let [old, new] = [&before, &after].map(|side| side.as_ref().and_then(Entry::file));
            let is_placeholder = is_placeholder(old, new) || is_placeholder(new, old);
            if old.map(SavedFile::state) != new.map(SavedFile::state) && !is_placeholder {
                self.save(&path, old);
            }
            if after == Some(Entry::Directory) && matches!(before, None | Some(Entry::File(_))) {
                self.sorted.next.made.push(path.clone());
            }
            let has_reshaped = self.last.git.sparse != self.sorted.next.git.sparse;
            match before {
                _ if !is_anyone_there => self.note_if_put_aside(&path, old, after),
                // Git tracks some of it now.
                Some(Entry::LeftOut(LeftOut::Crowded)) if self.tree.has_many_files_under(&path) => {}
                Some(Entry::LeftOut(why)) if is_destroyed(why, after) => self.lose(&path),
                Some(Entry::LeftOut(_)) => {}
                // A sparse checkout has changed its shape, and no file its content.
                Some(Entry::File(file)) if after.is_none() && file.blob().is_some() && project.is_left_out(&path) => {}
                None if has_reshaped && new.is_some_and(|it| it.blob().is_some()) => {}
                _ if is_placeholder => {}
                _ => all.extend(self.pieces_of(&path, old, after)?),
            }
        }
        Ok(all)
    }

    fn pieces_of(
        &mut self,
        path: &ProjectPath,
        old: Option<&SavedFile>,
        after: Option<Entry>,
    ) -> Result<Option<Pieces>> {
        let (carrier, open) = (self.carrier, self.last.open.get(path).map_or(&[][..], Vec::as_slice));
        let when = When::of_change(carrier.project, path, self.between);
        let during = Vec::from_iter(
            self.judge.during(when, self.last.time_ms).into_iter().map(|(_, call, _)| call.session.clone()),
        );
        let is_only = |session: &&SessionId| {
            during.iter().all(|it| it == *session)
                && carrier.landed_on(path).iter().all(|(_, by)| by.as_deref() == Some(session.as_str()))
        };
        let alone = during.first().filter(is_only);
        let is_known_to = |session| {
            carrier.history.session(session).view(path).is_some()
                || super::printed(&carrier.history.session(session), path).is_some()
        };
        if open.is_empty() && during.is_empty() {
            self.note_if_put_aside(path, old, after);
            return Ok(None);
        } else if open.is_empty()
            && old.is_none()
            && carrier.landed_on(path).is_empty()
            && !matches!(after, Some(Entry::File(_)))
        {
            return Ok(None);
        } else if open.is_empty() && carrier.explains(path, old, after) && !alone.is_some_and(is_known_to) {
            if let Some(session) = alone {
                self.sorted.next.take_as_followed(session, path, old);
            }
            return Ok(None);
        }
        let now = match after {
            // A file that has come to be ignored was not removed.
            Some(Entry::LeftOut(_)) => carrier.project.load(path).ok(),
            _ => carrier.content(after.as_ref().and_then(Entry::file)),
        };
        let Some((start, now)) = carrier.content(old).zip(now) else {
            self.lose(path);
            open.iter().for_each(|piece| self.save(path, piece.base.map(SavedFile::kept).as_ref()));
            return Ok(None);
        };
        self.sorted
            .next
            .away
            .retain(|away| away.path != *path || now.as_ref().is_none_or(|now| now.version != away.work.version));
        let was_committed = old.is_none_or(|file| file.blob().is_some());
        let mut expected = carrier.carry(path, start.clone(), &now, !was_committed)?;
        if expected != start && open.is_empty() && !during.is_empty() && self.is_done_again(path, when, &expected)? {
            expected.clone_from(&start);
        }
        if let Some(session) = alone.filter(|_| expected != start) {
            self.sorted.followed.push((session.clone(), Change::new(path.clone(), start.clone(), expected.clone())));
        }
        let on = |then| carrier.commit_beneath(path, expected.as_ref()).map(Revision).or(then);
        let mut bases = Vec::new();
        for piece in open {
            let Some(base) = carrier.content(piece.base.map(SavedFile::kept).as_ref()) else { continue };
            bases.push((
                Piece { on: on(piece.on), ..piece.clone() },
                carrier.carry(path, base, &now, !piece.was_committed)?,
            ));
        }
        if expected != now && bases.len() < MAX_PIECES {
            let was_committed = was_committed && (expected == start || alone.is_some());
            let piece = Piece {
                base: None,
                was_committed,
                on: on(self.last.git.head().map(Revision)),
                when,
                snapshot: self.last.time_ms,
            };
            bases.push((piece, expected.clone()));
        }
        let ends = Vec::from_iter(bases.iter().skip(1).map(|(_, base)| base.clone()).chain([now]));
        let pieces = bases.into_iter().zip(ends).map(|((piece, base), end)| {
            (Piece { base: base.as_ref().map(Content::state), ..piece }, Change::new(path.clone(), base, end))
        });
        Ok(Some(pieces.filter(|(_, change)| !change.is_noop()).collect()))
    }

    fn give_owners(&mut self, files: Vec<Pieces>, may_wait: bool) -> Result<()> {
        self.judge.times = files.iter().flatten().map(|(piece, _)| piece.when.latest).collect();
        self.judge.times.sort_unstable();
        let calls = self.judge.calls;
        // By their places among their files' changes, so that each file's land in order.
        let mut groups = BTreeMap::<(usize, Owner), Vec<(Piece, Change)>>::new();
        for pieces in files {
            let Some((_, Change { path, after: now, .. })) = pieces.last() else { continue };
            let owner = |(piece, change): &(Piece, Change)| {
                self.judge.owner(&Unexplained { change, when: piece.when, snapshot: piece.snapshot })
            };
            let owners = Vec::from_iter(pieces.iter().map(owner));
            let is_awaited =
                |owner: &Owner| calls.all[owner.call].command().is_some_and(|command| command.is_awaited());
            // A host has written it, and its hook is about to say so.
            let mut edits = calls.all.iter().flat_map(|call| call.edited()).filter(|file| file.path == *path);
            let is_edited = edits.any(|file| is_written(self.carrier.history, file, now.as_ref()));
            if is_edited
                || may_wait && owners.iter().flatten().next().is_some() && owners.iter().flatten().all(is_awaited)
            {
                self.sorted.to_copy.extend(pieces.iter().filter_map(|(_, change)| change.before.clone()));
                self.sorted.next.open.insert(path.clone(), pieces.into_iter().map(|(piece, _)| piece).collect());
                continue;
            }
            let mut runs = Vec::<(Option<Owner>, Piece, Change)>::new();
            for (owner, (piece, change)) in owners.into_iter().zip(pieces) {
                match runs.last_mut().filter(|(last, ..)| *last == owner) {
                    Some((.., run)) => run.after = change.after,
                    None => runs.push((owner, piece, change)),
                }
            }
            let owned = runs.into_iter().filter_map(|(owner, piece, change)| Some((owner?, piece, change)));
            for (at, (owner, piece, change)) in owned.filter(|(.., change)| !change.is_noop()).enumerate() {
                // The revision has those bytes.
                change
                    .before
                    .iter()
                    .for_each(|before| drop(self.sorted.to_save.remove(&(change.path.clone(), before.version))));
                groups.entry((at, owner)).or_default().push((piece, change));
            }
        }
        groups.into_iter().try_for_each(|((_, owner), group)| self.add_revision(owner, group))?;
        self.save_originals();
        Ok(())
    }

    fn add_revision(&mut self, owner: Owner, group: Vec<(Piece, Change)>) -> Result<()> {
        let (pieces, changes): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let were_committed =
            changes.iter().zip(&pieces).filter(|(_, piece)| piece.was_committed).map(|(it, _)| &it.path);
        let (gate, on) = (self.judge.gate.on_behalf_of(&self.judge.calls.all[owner.call].session), pieces[0].on);
        let git = [&self.last.git, &self.sorted.next.git];
        let work = Work {
            gate: &gate,
            carrier: self.carrier,
            changes: &changes,
            were_committed: were_committed.collect(),
            head: on.map(|it| it.0),
            git,
        };
        let (warnings, discarded) = work.warnings()?;
        let away = |change: &&Change| {
            let (work, left) = change.states();
            Some(Away { path: change.path.clone(), work: SavedFile::kept(work?), left: left.map(SavedFile::kept) })
        };
        let away = Vec::from_iter(discarded.iter().filter_map(away));
        self.sorted.next.away.extend(away);
        self.sorted.owned.push(Owned { owner, on, changes, warnings });
        Ok(())
    }

    /// If the history knew only a copy, it would take the original for the copy, moved.
    fn save_originals(&mut self) {
        let created = self.sorted.owned.iter().flat_map(|it| &it.changes).filter(|change| change.before.is_none());
        let created = BTreeSet::from_iter(created.filter_map(|change| Some(change.after.as_ref()?.version)));
        for (path, file) in self.tree.uncommitted().take_while(|_| !created.is_empty()) {
            let is_new = || {
                self.sorted.owned.iter().flat_map(|it| &it.changes).any(|change| change.path == path)
                    || self.sorted.next.open.contains_key(&path)
            };
            if file.size > 0 && created.contains(&file.version) && !is_new() {
                self.save(&path, Some(&file));
            }
        }
    }

    /// Keeps bytes that no commit and no revision has.
    fn save(&mut self, path: &ProjectPath, file: Option<&SavedFile>) {
        let only_here = file.filter(|file| file.source == Source::Copy);
        let only_here = only_here.filter(|file| !self.carrier.history.has_blob(file.version));
        if let Some(Some(content)) = self.carrier.content(only_here) {
            self.sorted.to_save.insert((path.clone(), content.version), content);
        }
    }

    /// Whether a command has written once more what an agent had written, and what was then put aside, or has removed what a
    /// stash removes too. That is new work.
    fn is_done_again(&self, path: &ProjectPath, when: When, back: &Option<Content>) -> Result<bool> {
        let Carrier { project, history, checkouts, .. } = self.carrier;
        if !checkouts.is_empty() || !self.carrier.landed_on(path).is_empty() {
            return Ok(false);
        }
        let (full, during) = (project.root.join(path.as_str()), self.judge.during(when, self.last.time_ms));
        let mut readings = during.iter().map(|(.., command)| &command.reading);
        if back.is_none() {
            let removes = |reading: &Reading| {
                reading.targets.iter().any(|it| matches!(it.how, How::Removed | How::Moved) && it.covers(&full))
            };
            let has_applied = || {
                self.last.git.has_lost_a_stash(&self.sorted.next.git)
                    || self.sorted.differences.iter().any(|it| self.carrier.is_from_a_stash(it))
            };
            return Ok(
                readings.any(|it| removes(it) || !it.runs_git && !*self.has_applied_a_stash.get_or_init(has_applied))
            );
        }
        let is_named = readings.any(|reading| !reading.runs_git && reading.targets.iter().any(|it| it.covers(&full)));
        if !is_named && self.last.git.has_stashes() {
            return Ok(false);
        }
        let at = (project.head().commit, history.head()?);
        let files = ownership::since(project, history, at, std::slice::from_ref(path), &|_| Ok(back.clone()))?;
        Ok(!files.is_empty() && files.iter().all(ownership::OwnedFile::is_only_sessions_work))
    }

    /// For a change that is no session's.
    fn note_if_put_aside(&mut self, path: &ProjectPath, old: Option<&SavedFile>, after: Option<Entry>) {
        let left = after.as_ref().and_then(Entry::file).copied();
        let history = self.carrier.history;
        // Work that `undo` has taken out is new work if it is done again.
        let has_landed = || {
            self.last.head != self.sorted.next.head
                && history.known_state(path).is_ok_and(|known| known == left.as_ref().map(SavedFile::state))
                && (left.is_some() || history.removal_of(path).is_ok_and(|removal| removal.is_some()))
        };
        let has_gone_back = (after.is_none() || left.is_some_and(|left| left.blob().is_some())) && !has_landed();
        if let Some(work) =
            old.filter(|old| has_gone_back && old.blob().is_none() && left.is_none_or(|it| it.version != old.version))
        {
            self.sorted.next.away.push(Away { path: path.clone(), work: *work, left });
        }
    }

    fn lose(&mut self, path: &ProjectPath) {
        let when = When::of_change(self.carrier.project, path, self.between);
        self.sorted
            .lost
            .extend(self.judge.during(when, self.last.time_ms).into_iter().map(|(at, ..)| (at, path.clone())));
    }
}

/// Claude Code's sandbox keeps empty read-only files in the project while a command runs, in place of those that it protects.
fn is_placeholder(file: Option<&SavedFile>, other: Option<&SavedFile>) -> bool {
    other.is_none()
        && file.is_some_and(|file| file.size == 0 && file.blob().is_none() && file.state().mode == Mode::file(0o444))
}
