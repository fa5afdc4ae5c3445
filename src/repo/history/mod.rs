//! The gate's own bare git repository, and what it keeps beside git's files, under `gate/`: the journal, an index,
//! and the sessions. It never touches a working file.
//!
//! A [`History`] reads, and takes no lock. Writing takes a [`Locked`], which is held for milliseconds, and never while a
//! change is planned, a verifier runs or a report is computed.

mod append;

mod copies;
mod create;
mod events;
mod frame;
mod index;
mod journal;
mod objects;
mod record;
mod refs;
mod session;
mod session_names;
mod transaction;

mod upgrade;
mod upkeep;
mod view;

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::base::disk::{self, Dir, Durability, Lock, Right, Syncs};
use crate::base::platform::Stat;
use crate::base::stored::{self, Stored};
use crate::base::{Control, Error, HistoryError, IoContext, Movable, Result, Revision};
use crate::repo::git::Trees;
use crate::repo::project::Project;

pub(crate) use append::Appender;
pub(crate) use copies::{Copies, Keep};
pub(crate) use events::{Event, Events};
pub(crate) use index::{Fact, PendingAtCut};
pub(crate) use journal::{Intent, IntentFile, Journal, JournalEntry, Unmarked};
pub(crate) use record::{FileChange, Key, Kind, Record, Tense, Turn, quoted, summary, unquoted};
pub(crate) use session::{Session, SessionWriter};
pub(crate) use session_names::{SessionNames, required_session, session_by};
pub(crate) use transaction::{Condition, Held, HeldKey, Transaction};

pub(crate) use upkeep::Upkeep;
pub(crate) use view::{Seen, View};

/// Raised when a release writes something that earlier ones would misread.
const FORMAT: u32 = 2;

pub(crate) struct History {
    path: PathBuf,
    dir: Dir,
    hash: gix::hash::Kind,
    odb: OnceCell<gix::odb::Handle>,
    trees: Trees,
    /// The branch as it was last read. It is used while the lock is held, and during [`History::steadily`].
    known_head: Cell<Option<Revision>>,
    is_steady: Cell<bool>,
    /// The revision whose tree was last asked for, and that tree.
    last_tree: Cell<Option<(Revision, gix::ObjectId)>>,
    shards: RefCell<index::Shards>,
    control: Control,
    is_locked: Cell<bool>,
    /// What `dir` is, if it is not the directory at `path`, and why.
    stand_in: Option<(tempfile::TempDir, std::io::Error)>,
}

/// The right to write to the history and to working files, and to see no landing half done.
pub(crate) struct Locked<'a> {
    history: &'a History,
    _lock: Lock,
}

impl History {
    /// Where the project's history is, or will be.
    pub fn path_of(project: &Project) -> PathBuf {
        create::location(project)
    }

    pub fn exists(project: &Project) -> bool {
        History::path_of(project).exists() || create::left_behind_by_a_move(project).is_some()
    }

    /// Opens the history, starting it if there is none. An interrupted landing may still have to be settled.
    pub fn open(project: &Project, control: &Control) -> Result<History> {
        let path = History::path_of(project);
        if !path.exists() {
            History::start(project, &path, control)?;
        }
        loop {
            let dir = open(&path).cannot(format_args!("open the history {}", path.display()))?;
            let history = History::at(path.clone(), dir, project, control);
            match history.format() {
                Ok(FORMAT) => return Ok(history),
                Ok(_) => {
                    if let Some(stand_in) = upgrade::upgrade(&history, project)? {
                        return Ok(stand_in);
                    }
                }
                Err(_) if history.is_replaced() => {}
                Err(_) if upgrade::successor(&path).is_some() => {
                    return History::start(project, &path, control).and_then(|()| History::open(project, control));
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Also ends an upgrade that was interrupted.
    fn start(project: &Project, path: &Path, control: &Control) -> Result<()> {
        create::parent(project).map_err(|error| with_advice_if_unwritable(path, error))?;
        let _lock = take_lock(path, control)?;
        match upgrade::successor(path) {
            Some(next) => {
                upgrade::take_over(path, &next).cannot(format_args!("upgrade the history {}", path.display()))
            }
            None if path.exists() => Ok(()),
            None => create::history(project, path).map_err(|error| with_advice_if_unwritable(path, error)),
        }
    }

    /// Refuses a history in an earlier format that could not be upgraded.
    pub fn check_writable(&self) -> Result<()> {
        let Some((_, why)) = &self.stand_in else { return Ok(()) };
        let doing = format_args!("upgrade the history {}, which can only be read until then", self.path.display());
        Err(Error::io(doing, std::io::Error::new(why.kind(), why.to_string())))
    }

    fn at(path: PathBuf, dir: Dir, project: &Project, control: &Control) -> History {
        History {
            path,
            dir,
            hash: project.hash,
            odb: OnceCell::new(),
            trees: Trees::default(),
            known_head: Cell::new(None),
            is_steady: Cell::new(false),
            last_tree: Cell::new(None),
            shards: RefCell::default(),
            control: control.clone(),
            is_locked: Cell::new(false),
            stand_in: None,
        }
    }

    fn is_replaced(&self) -> bool {
        let inode = |stat: std::io::Result<Option<Stat>>| Some(stat.ok()??.inode);
        self.stand_in.is_none() && inode(Stat::at(&self.path.join("."))) != inode(self.dir.stat("."))
    }

    pub fn lock(&self) -> Result<Locked<'_>> {
        let lock = take_lock(&self.path, &self.control)?;
        // Some of it is reached by its path and some by its handle, so writing now would split a change between two.
        if self.is_replaced() {
            return Err(HistoryError::Replaced(self.path.clone()).into());
        }
        self.known_head.take();
        self.is_locked.set(true);
        Ok(Locked { history: self, _lock: lock })
    }

    /// For a repair that a look-up finds to be due, whether or not its caller has the lock.
    fn exclusively<T>(&self, act: impl FnOnce() -> Result<T>) -> Result<T> {
        let _lock = (!self.is_locked.get()).then(|| self.lock()).transpose()?;
        act()
    }

    /// For what has to be stored before the next step of a landing, which writes here or in the project.
    pub fn syncs_for_landing(&self, project: &Project) -> Syncs {
        Syncs::ahead_of([&self.dir, &project.dir])
    }

    /// For a writer who has a lock of its own.
    pub fn dir(&self) -> &Dir {
        &self.dir
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn format(&self) -> Result<u32> {
        let text = self
            .dir
            .read("gate/format")
            .cannot(format_args!("read the history {}", self.path.display()))?
            .unwrap_or_default();
        match String::from_utf8_lossy(&text).trim().parse::<u32>() {
            Ok(format @ 1..=FORMAT) => Ok(format),
            Ok(format) if format > FORMAT => {
                Err(HistoryError::TooNew { history: self.path.clone(), format, known: FORMAT }.into())
            }
            _ => Err(self.damaged("gate/format does not hold a format number")),
        }
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        HistoryError::Damaged { history: self.path.clone(), why: cause.to_string() }.into()
    }

    /// Turns a failed write to the history into a refusal.
    fn written<T>(&self, result: std::io::Result<T>) -> Result<T> {
        use std::io::ErrorKind::*;
        if result.is_err() {
            self.check_writable()?;
        }
        result.map_err(|cause| match cause.kind() {
            NotFound | NotADirectory | IsADirectory => self.damaged(format_args!("a part of it is missing ({cause})")),
            kind => {
                let error = Error::io(format_args!("write to the history {}", self.path.display()), cause);
                match kind {
                    PermissionDenied | ReadOnlyFilesystem => error.avoidable_by_moving(Movable::History),
                    _ => error,
                }
            }
        })
    }

    /// A small file of the gate's own, such as the breaker's state.
    pub fn read_state(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.dir.read(&format!("gate/{name}")).cannot(format_args!("read {name} in the history"))
    }

    /// `None` if it is missing or damaged.
    pub fn state<T: Stored>(&self, name: &str) -> Option<T> {
        stored::decode(&self.read_state(name).ok()??)
    }

    /// A directory for such files, for a writer who has a lock of its own.
    pub fn state_directory(&self, name: &str) -> Result<Dir> {
        let name = format!("gate/{name}");
        self.written(self.dir.make_dir(&name, 0o700).and_then(|()| self.dir.descend(&name)))
    }

    /// The names of such files in one directory.
    pub fn list_states(&self, directory: &str) -> Result<Vec<String>> {
        self.dir.list(&format!("gate/{directory}")).cannot(format_args!("list {directory} in the history"))
    }
}

impl Locked<'_> {
    /// Writes a file for [`History::read_state`], and gives its path. `name` may have one directory.
    pub fn write_state(&self, name: &str, bytes: &[u8], durability: Durability) -> Result<PathBuf> {
        let name = format!("gate/{name}");
        self.written(in_directory(&self.dir, &name, Durability::Synced, || {
            self.dir.replace(&name, bytes, durability)
        }))?;
        Ok(self.path.join(name))
    }

    pub fn remove_state(&self, name: &str) -> Result<()> {
        self.written(self.dir.remove_file(&format!("gate/{name}")))
    }
}

impl Deref for Locked<'_> {
    type Target = History;

    fn deref(&self) -> &History {
        self.history
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.history.is_locked.set(false);
    }
}

fn take_lock(history: &Path, control: &Control) -> Result<Lock> {
    Lock::acquire(Right::History, &history.with_extension("turn"), control)
        .map_err(|error| with_advice_if_unwritable(history, error))
}

fn with_advice_if_unwritable(history: &Path, error: Error) -> Error {
    if create::is_unwritable(history) { error.avoidable_by_moving(Movable::History) } else { error }
}

/// What root writes in a history stays its owner's.
fn open(path: &Path) -> std::io::Result<Dir> {
    Ok(Dir::open(path)?.on_behalf_of_its_owner())
}

/// Runs `write`, making the directories above `name` if they turn out to be missing. Git removes empty ones.
fn in_directory<T>(
    dir: &Dir,
    name: &str,
    durability: Durability,
    write: impl Fn() -> std::io::Result<T>,
) -> std::io::Result<T> {
    for _ in 0..3 {
        if let Some(done) = disk::if_present(write())? {
            return Ok(done);
        }
        let mut above = "";
        for (end, _) in name.match_indices('/') {
            dir.make_dir(&name[..end], 0o700)?;
            if durability == Durability::Synced {
                dir.descend(above)?.sync()?;
            }
            above = &name[..end];
        }
    }
    write()
}
