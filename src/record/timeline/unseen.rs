//! Which version of a file a session may have read through its shell, where no hook sees what it reads.
//!
//! A file that a command plainly prints is noted at once. For all others, each snapshot tells each session's list of what
//! has changed since the session's first.

use serde::{Deserialize, Serialize};

use super::Timeline;
use crate::base::disk::Durability;
use crate::base::stored::stored;
use crate::base::{Content, ProjectPath, Result, SessionId, State, keep_latest};
use crate::content::change::Change;
use crate::content::text::AddedLines;
use crate::gate::{self, Gate};
use crate::repo::history::{History, Locked, Session};
use crate::repo::tree::{self, Difference, Entry, SavedFile, Tree};

const MAX_SESSIONS: usize = 32;
const MAX_FILES: usize = 128;

/// Files that have changed since a session may have read them, each as it was then.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Unseen {
    session: SessionId,
    pub files: Vec<(ProjectPath, Option<SavedFile>)>,
}

#[derive(Serialize, Deserialize)]
struct Printed(Option<State>);

stored!(Printed, "printed 1");

impl Timeline {
    pub(super) fn note_session(&mut self, session: &SessionId) {
        if self.unseen.iter().all(|unseen| unseen.session != *session) {
            self.unseen.push(Unseen { session: session.clone(), files: Vec::new() });
            keep_latest(&mut self.unseen, MAX_SESSIONS);
        }
    }

    pub(super) fn note_unseen(&mut self, differences: &[Difference]) {
        let is_known = |it: &&Difference| {
            !matches!(it.before, Some(Entry::LeftOut(_))) && matches!(it.after, Some(Entry::File(_)))
        };
        let mut files = Vec::from_iter(differences.iter().filter(is_known));
        // If they are too many, those that no commit has are the ones to remember.
        files.sort_by_key(|it| it.after.as_ref().and_then(Entry::file).is_some_and(|file| file.blob().is_none()));
        keep_latest(&mut files, MAX_FILES);
        for unseen in &mut self.unseen {
            for Difference { path, before, .. } in &files {
                if !unseen.files.iter().any(|(other, _)| other == path) {
                    unseen.files.push((path.clone(), before.as_ref().and_then(Entry::file).copied()));
                }
            }
            keep_latest(&mut unseen.files, MAX_FILES);
        }
    }

    /// The session may have read each file whose name is among a command's words, unless that has changed it meanwhile.
    pub(super) fn take_as_read(&mut self, session: &SessionId, text: &str) {
        let words = std::collections::HashSet::<_>::from_iter(
            text.split(|c: char| c.is_whitespace() || "/'\"<>|;&()".contains(c)),
        );
        let own = self.unseen.iter_mut().filter(|unseen| unseen.session == *session);
        own.for_each(|unseen| unseen.files.retain(|(path, _)| !words.contains(path.name())));
    }

    /// As [`Timeline::follow`], for a file that the session has neither read nor printed.
    pub(super) fn take_as_followed(&mut self, session: &SessionId, path: &ProjectPath, before: Option<&SavedFile>) {
        let is_it = |(its, known): &(ProjectPath, Option<SavedFile>)| {
            its == path && known.map(|it| it.version) == before.map(|it| it.version)
        };
        let own = self.unseen.iter_mut().filter(|unseen| unseen.session == *session);
        own.for_each(|unseen| unseen.files.retain(|file| !is_it(file)));
    }

    /// A session knows what its own command has done to a file that it knew.
    pub(super) fn follow(&mut self, gate: &Gate, locked: &Locked<'_>, change: &Change) -> Result<()> {
        let (session, path) = (locked.session_writer(&gate.session), &change.path);
        let (before, after) = (change.before.as_ref().map(|it| it.version), change.after.as_ref());
        for unseen in self.unseen.iter_mut().filter(|unseen| unseen.session == gate.session) {
            if let Some((_, known)) =
                unseen.files.iter_mut().find(|(its, known)| its == path && known.map(|it| it.version) == before)
            {
                *known = after.map(|after| SavedFile::kept(after.state()));
            }
        }
        if printed(&session, path).is_some_and(|known| known.map(|it| it.version) == before) {
            note_printed(locked, &gate.session, path, after)?;
        }
        let Some(view) = session.view(path).filter(|view| view.version == before) else { return Ok(()) };
        after.iter().try_for_each(|after| locked.keep_bytes(after, Durability::Cached))?;
        session.set_view(&gate::carried(gate, &view, change, AddedLines::Unseen))
    }

    /// Drops what is as the session knows it.
    pub(super) fn forget_seen(&mut self, tree: &Tree) {
        let is_unseen = |(path, known): &(ProjectPath, Option<SavedFile>)| {
            tree.get(path).as_ref().and_then(Entry::file).map(|it| it.version) != known.map(|it| it.version)
        };
        self.unseen.iter_mut().for_each(|unseen| unseen.files.retain(is_unseen));
    }
}

pub(crate) fn note_printed(
    locked: &Locked<'_>,
    session: &SessionId,
    path: &ProjectPath,
    file: Option<&Content>,
) -> Result<()> {
    file.iter().try_for_each(|file| locked.keep_bytes(file, Durability::Cached))?;
    locked.session_writer(session).set_note(&format!("printed {path}"), &Printed(file.map(Content::state)))
}

pub(crate) fn printed(session: &Session<'_>, path: &ProjectPath) -> Option<Option<State>> {
    session.note(&format!("printed {path}")).map(|Printed(state)| state)
}

/// The file as the session may know it. The outer `None`: there has been no snapshot of it for the session.
pub(crate) fn as_last_known(history: &History, session: &SessionId, path: &ProjectPath) -> Option<Option<SavedFile>> {
    if let Some(state) = printed(&history.session(session), path) {
        return Some(state.map(SavedFile::kept));
    }
    let (snapshot, timeline) = tree::last::<Timeline>(history)?;
    let unseen = timeline.unseen.into_iter().find(|unseen| unseen.session == *session)?;
    match (unseen.files.into_iter().find(|(other, _)| other == path), snapshot.get(path)) {
        (Some((_, file)), _) => Some(file),
        (None, Some(Entry::LeftOut(_))) => None,
        (None, entry) => Some(entry.as_ref().and_then(Entry::file).copied()),
    }
}
