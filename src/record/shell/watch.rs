//! The commands that are running, and what has changed under each of them.
//!
//! Every snapshot, whoever takes it, hands its differences from the last one to each running command, and to each
//! session that has run one. So one snapshot is enough, however many commands overlap.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::checkouts::GitState;
use super::{Command, judge, observe_old_bytes};
use crate::base::platform::process;
use crate::base::stored::stored;
use crate::base::{ProjectPath, Result, Revision, SessionId, now};
use crate::content::change::Change;
use crate::gate::Gate;
use crate::repo::history::History;
use crate::repo::tree::{self, Difference, Entry, SavedFile, Source, Store, Tree};

/// A host does not report the end of a command that the user declined. After this, it is not taken to be running.
const LONGEST_COMMAND_SECONDS: i64 = 15 * 60;
/// After this, not even a report of its end counts.
const FORGOTTEN_AFTER_SECONDS: i64 = 24 * 3_600;
const MAX_RUNNING: usize = 64;
const MAX_SESSIONS: usize = 32;
const MAX_UNSEEN_FILES: usize = 128;

/// The working tree as it is now, with the right to note that.
pub(crate) struct Watcher {
    pub snapshot: Tree,
    /// There was no snapshot before this one.
    is_first: bool,
    /// From that one.
    differences: Vec<Difference>,
    watched: Watched,
    abandoned: Vec<Running>,
    store: Store,
}

/// Both oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Watched {
    running: Vec<Running>,
    sessions: Vec<Unseen>,
}

stored!(Watched, "watched 1", is_binary = true);

#[derive(Serialize, Deserialize)]
pub(super) struct Running {
    session: SessionId,
    id: String,
    process: Option<u32>,
    began: i64,
    /// A snapshot has been taken since it must have ended, so later changes are not its own.
    is_over: bool,
    /// The history's newest revision when it began.
    pub head: Revision,
    pub git: GitState,
    pub changed: BTreeMap<ProjectPath, Changed>,
}

/// A name that has changed while a command was running.
#[derive(Serialize, Deserialize)]
pub(super) struct Changed {
    /// As it was when the command began.
    pub before: Option<Entry>,
    /// The other sessions that had a command running when it changed.
    pub overlapped: BTreeSet<String>,
}

/// Files that have changed since a session may have read them through its shell, each as it was then.
#[derive(Serialize, Deserialize)]
struct Unseen {
    session: SessionId,
    files: Vec<(ProjectPath, Option<SavedFile>)>,
}

impl Watcher {
    pub fn look(gate: &Gate, history: &History) -> Result<Watcher> {
        let store = Store::lock(history, &gate.control)?;
        let saved = tree::last(history);
        let (is_first, (last, mut watched)): (_, (Tree, Watched)) = (saved.is_none(), saved.unwrap_or_default());
        let snapshot = Tree::snapshot(&gate.project, &last, Some(history.copies()))?;
        let mut differences = last.differences(&snapshot);
        judge::newly_left_out(&gate.project, &differences).into_iter().for_each(|warning| gate.warn(warning));
        watched.tell_commands(&differences);
        for running in watched.running.iter_mut().filter(|running| !running.is_over && !running.may_be_running()) {
            running.is_over = true;
            save_old_bytes(gate, history, running.old_files())?;
        }
        // If they are too many, those that no commit has are the ones to remember.
        differences.sort_by_key(|it| it.after.as_ref().and_then(Entry::file).is_some_and(|file| file.blob().is_none()));
        watched.sessions.iter_mut().for_each(|unseen| unseen.add(&differences));
        let too_many = watched.running.len().saturating_sub(MAX_RUNNING);
        let mut abandoned: Vec<_> = watched.running.drain(..too_many).collect();
        abandoned.extend(watched.running.extract_if(.., |running| now() - running.began > FORGOTTEN_AFTER_SECONDS));
        Ok(Watcher { snapshot, is_first, differences, watched, abandoned, store })
    }

    pub(super) fn start(&mut self, gate: &Gate, command: &Command, head: Revision) {
        let (Watched { running, sessions }, session) = (&mut self.watched, gate.session.clone());
        let unseen = sessions.extract_if(.., |unseen| unseen.session == session).next();
        sessions.push(unseen.unwrap_or(Unseen { session: session.clone(), files: Vec::new() }));
        sessions.drain(..sessions.len().saturating_sub(MAX_SESSIONS));
        // A host that gives its calls no id may send the same command again after the user declined it.
        self.abandoned.extend(running.extract_if(.., |other| other.is(&session, command)));
        let (id, process, git) = (command.id.clone(), command.process, GitState::before(&gate.project, &command.text));
        running.push(Running {
            session,
            id,
            process,
            began: now(),
            is_over: false,
            head,
            git,
            changed: BTreeMap::new(),
        });
    }

    pub(super) fn finish(&mut self, session: &SessionId, command: &Command) -> Option<Running> {
        self.watched.running.extract_if(.., |running| running.is(session, command)).next()
    }

    /// For a command whose start is not known. Says whether it may have changed anything.
    pub(super) fn finish_unknown(&self, gate: &Gate, history: &History) -> Result<bool> {
        let old_files = self.differences.iter().filter_map(|it| Some((&it.path, it.before.as_ref()?.file()?)));
        save_old_bytes(gate, history, old_files).map(|()| self.is_first || !self.differences.is_empty())
    }

    pub(super) fn abandon(&mut self, session: &SessionId) {
        self.abandoned.extend(self.watched.running.extract_if(.., |running| running.is_announced_by(session)));
    }

    /// A session knows what its command did to a file that it knew, and it may have read one that the command only named.
    pub(super) fn take_as_seen(
        &mut self,
        session: &SessionId,
        command: &Command,
        running: &Running,
        own: &BTreeSet<ProjectPath>,
    ) {
        let Some(unseen) = self.watched.sessions.iter_mut().find(|unseen| unseen.session == *session) else { return };
        let version = |file: Option<&SavedFile>| file.map(|file| file.version);
        let words: HashSet<_> = command.text.split(|c: char| c.is_whitespace() || "/'\"<>|;&()".contains(c)).collect();
        unseen.files.retain(|(path, known)| match running.changed.get(path) {
            Some(changed) => {
                !own.contains(path) || version(known.as_ref()) != version(changed.before.as_ref().and_then(Entry::file))
            }
            None => !words.contains(path.name()),
        });
    }

    pub fn save(self, gate: &Gate, history: &History) -> Result<()> {
        self.abandoned.iter().try_for_each(|running| save_old_bytes(gate, history, running.old_files()))?;
        self.store.save(&self.snapshot, &self.watched)?;
        if self.differences.is_empty() {
            return Ok(());
        }
        let of_commands = self.watched.running.iter().flat_map(Running::old_files).map(|(_, file)| file.version);
        let of_sessions = self.watched.sessions.iter().flat_map(|unseen| &unseen.files);
        let needed = (self.snapshot.uncommitted().map(|(_, file)| file.version))
            .chain(of_commands)
            .chain(of_sessions.filter_map(|(_, file)| Some(file.as_ref()?.version)));
        self.store.keep_only(history, &needed.collect())
    }
}

impl Watched {
    fn tell_commands(&mut self, differences: &[Difference]) {
        let live = self.running.iter().filter(|running| !running.is_over);
        let live: BTreeSet<_> = live.map(|running| running.session.to_string()).collect();
        for running in &mut self.running {
            for Difference { path, before, .. } in differences {
                let changed = Changed { before: *before, overlapped: BTreeSet::new() };
                let others = live.iter().filter(|other| *other != running.session.as_str());
                running.changed.entry(path.clone()).or_insert(changed).overlapped.extend(others.cloned());
            }
        }
    }
}

impl Unseen {
    fn add(&mut self, differences: &[Difference]) {
        let is_known = |it: &&Difference| !matches!(it.before, Some(Entry::LeftOut(_)));
        let files = differences.iter().filter(is_known).filter(|it| matches!(it.after, Some(Entry::File(_))));
        for Difference { path, before, .. } in files.rev().take(MAX_UNSEEN_FILES).collect::<Vec<_>>().into_iter().rev()
        {
            if !self.files.iter().any(|(other, _)| other == path) {
                self.files.push((path.clone(), before.as_ref().and_then(Entry::file).copied()));
            }
        }
        self.files.drain(..self.files.len().saturating_sub(MAX_UNSEEN_FILES));
    }
}

impl Running {
    fn is(&self, session: &SessionId, command: &Command) -> bool {
        self.session == *session && self.id == command.id
    }

    fn is_announced_by(&self, session: &SessionId) -> bool {
        self.session == *session && !self.process.is_some_and(process::is_alive)
    }

    fn may_be_running(&self) -> bool {
        self.process.map_or(now() - self.began < LONGEST_COMMAND_SECONDS, process::is_alive)
    }

    fn old_files(&self) -> impl Iterator<Item = (&ProjectPath, &SavedFile)> {
        self.changed.iter().filter_map(|(path, changed)| Some((path, changed.before.as_ref()?.file()?)))
    }
}

/// A command whose start or end is unknown claims nothing, but uncommitted bytes that went become an `observed` revision.
fn save_old_bytes<'a>(
    gate: &Gate,
    history: &History,
    old_files: impl Iterator<Item = (&'a ProjectPath, &'a SavedFile)>,
) -> Result<()> {
    let (project, commits) = (&gate.project, gate.project.commits()?);
    let only_here = old_files.filter(|(_, file)| file.source == Source::Copy && !history.has_blob(file.version));
    let found = only_here.filter_map(|(path, file)| {
        let content = tree::content(project, history, &commits, file)?;
        Some(Change::new(path.clone(), Some(content.clone()), Some(content)))
    });
    let found: Vec<_> = found.collect();
    if found.is_empty() { Ok(()) } else { observe_old_bytes(gate, &gate.lock(history)?, &found) }
}

pub(super) fn is_announced(history: &History, session: &SessionId) -> bool {
    tree::last::<Watched>(history)
        .is_some_and(|(_, watched)| watched.running.iter().any(|running| running.is_announced_by(session)))
}

/// The file as a session may have read it through its shell. The outer `None`: it has run no command, or the file is
/// left out of snapshots.
pub(crate) fn as_last_known(history: &History, session: &SessionId, path: &ProjectPath) -> Option<Option<SavedFile>> {
    let (snapshot, watched) = tree::last::<Watched>(history)?;
    let unseen = watched.sessions.into_iter().find(|unseen| unseen.session == *session)?;
    match (unseen.files.into_iter().find(|(other, _)| other == path), snapshot.get(path)) {
        (Some((_, file)), _) => Some(file),
        (None, Some(Entry::LeftOut(_))) => None,
        (None, entry) => Some(entry.as_ref().and_then(Entry::file).copied()),
    }
}
