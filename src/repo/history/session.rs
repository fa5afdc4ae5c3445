//! What each session has read.
//!
//! A session is a directory with a file per path, so a read costs the same however many came before. The files are
//! not synced: one that is lost or torn only makes the session read again.

use super::{History, Intent, Locked, Turn, View, in_directory};
use crate::base::disk::{Dir, Durability};
use crate::base::stored::{self, Stored};
use crate::base::{IoContext, ProjectPath, Result, SessionId, digest};

pub(super) const SESSIONS: &str = "gate/sessions";
const ID_FILE: &str = "id";
const TURN_NOTE: &str = "turn";

pub(crate) struct Session<'a> {
    pub(super) history: &'a History,
    pub id: SessionId,
    pub(super) directory: String,
}

/// A session whose records may be changed, since the history is locked.
pub(crate) struct SessionWriter<'a>(Session<'a>);

impl<'a> std::ops::Deref for SessionWriter<'a> {
    type Target = Session<'a>;

    fn deref(&self) -> &Session<'a> {
        &self.0
    }
}

impl Locked<'_> {
    pub fn session_writer(&self, id: &SessionId) -> SessionWriter<'_> {
        SessionWriter(self.session(id))
    }
}

impl History {
    pub fn session(&self, id: &SessionId) -> Session<'_> {
        Session { history: self, id: id.clone(), directory: format!("{SESSIONS}/{}", digest(id.as_str())) }
    }

    /// Every session that has read or changed something, and that `gc` has not dropped.
    pub fn sessions(&self) -> Result<Vec<Session<'_>>> {
        let directories = self.dir.list(SESSIONS).cannot("list the sessions")?;
        let ids = directories.iter().filter_map(|name| read(&self.dir, &format!("{SESSIONS}/{name}/{ID_FILE}")));
        Ok(ids.map(|id| self.session(&id)).collect())
    }
}

impl Session<'_> {
    pub fn view(&self, path: &ProjectPath) -> Option<View> {
        read_untorn(self.history, &self.view_file(path))
    }

    pub fn views(&self) -> Result<Vec<View>> {
        let mut views = views_in(&self.history.dir, &self.directory).cannot("list the session's reads")?;
        views.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(views)
    }

    /// The turn that it is in. A subagent is in its parent's.
    pub fn turn(&self) -> Option<Turn> {
        let parent = || self.history.session(&SessionId::new(self.id.as_str().rsplit_once('/')?.0)).turn();
        self.note(TURN_NOTE).or_else(parent)
    }

    /// What one of a host's hooks has left for the next.
    pub fn note<T: Stored>(&self, name: &str) -> Option<T> {
        read_untorn(self.history, &self.note_file(name))
    }

    pub fn has_note(&self, name: &str) -> bool {
        matches!(self.history.dir.stat(&self.note_file(name)), Ok(Some(_)))
    }

    fn note_file(&self, name: &str) -> String {
        format!("{}/note-{}", self.directory, digest(name))
    }

    /// When it last read or changed something, in seconds since 1970.
    pub fn last_active(&self) -> i64 {
        last_modified(&self.history.dir, &self.directory)
    }

    fn view_file(&self, path: &ProjectPath) -> String {
        format!("{}/{}", self.directory, digest(path.as_str()))
    }
}

impl SessionWriter<'_> {
    pub fn set_view(&self, view: &View) -> Result<()> {
        self.put(self.view_file(&view.path), view)
    }

    pub fn set_turn(&self, turn: &Turn) -> Result<()> {
        self.set_note(TURN_NOTE, turn)
    }

    pub fn set_note(&self, name: &str, note: &impl Stored) -> Result<()> {
        self.put(self.note_file(name), note)
    }

    fn put(&self, name: String, value: &impl Stored) -> Result<()> {
        let (history, bytes) = (self.history, stored::encode(value));
        match history.dir.overwrite(&name, &bytes) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                self.create(Durability::Cached)?;
                history.written(history.dir.overwrite(&name, &bytes))
            }
            other => history.written(other),
        }
    }

    /// Takes on what a landed change means for it. Doing so twice is harmless.
    pub(super) fn follow(&self, intent: &Intent) -> Result<()> {
        intent.views.iter().try_for_each(|view| self.set_view(view))?;
        if intent.views.is_empty() && !intent.files.is_empty() {
            self.create_if_new()?;
        }

        if intent.closes.is_some() && self.transaction()?.map(|open| open.id) == intent.closes {
            self.end_transaction()?;
        }
        Ok(())
    }

    /// So that it is listed, even if it has read nothing.
    pub fn create_if_new(&self) -> Result<()> {
        let exists = matches!(self.history.dir.stat(&format!("{}/{ID_FILE}", self.directory)), Ok(Some(_)));
        if exists { Ok(()) } else { self.create(Durability::Cached) }
    }

    pub(super) fn create(&self, durability: Durability) -> Result<()> {
        let (dir, name) = (&self.history.dir, format!("{}/{ID_FILE}", self.directory));
        self.history.written(in_directory(dir, &name, Durability::Cached, || {
            dir.replace(&name, &stored::encode(&self.id), durability)
        }))?;
        match durability {
            Durability::Synced => {
                self.history.written([SESSIONS, "gate"].iter().try_for_each(|above| dir.descend(above)?.sync()))
            }
            Durability::Cached => Ok(()),
        }
    }
}

pub(super) fn views_in(dir: &Dir, session: &str) -> std::io::Result<Vec<View>> {
    Ok(dir.list(session)?.iter().filter_map(|name| read(dir, &format!("{session}/{name}"))).collect())
}

pub(super) fn last_modified(dir: &Dir, session: &str) -> i64 {
    let names = dir.list(session).unwrap_or_default();
    names.iter().filter_map(|name| Some(dir.stat(&format!("{session}/{name}")).ok()??.mtime.0)).max().unwrap_or(0)
}

fn read<T: Stored>(dir: &Dir, name: &str) -> Option<T> {
    stored::decode(&dir.read(name).ok()??)
}

/// Reads a file that `put` may be overwriting. Unless it is whole, it is read again under the lock.
fn read_untorn<T: Stored>(history: &History, name: &str) -> Option<T> {
    let bytes = history.dir.read(name).ok()??;
    stored::decode(&bytes).or_else(|| history.exclusively(|| Ok(read(&history.dir, name))).ok()?)
}
