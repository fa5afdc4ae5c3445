//! The gate's own bare git repository, and what it keeps beside git's files, under `gate/`: the journal, an index,
//! and the sessions. It never touches a working file.
//!
//! A [`History`] is the lock on all of that. It is held for milliseconds, and never while a verifier runs.

mod append;
mod create;
mod frame;
mod index;
mod journal;
mod objects;
mod record;
mod refs;
mod session;
mod transaction;
mod upkeep;

use std::cell::{OnceCell, RefCell};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

pub(crate) use append::Appender;
pub(crate) use index::Fact;
pub(crate) use journal::{Entry, Intent, IntentFile, Journal, Unmarked};
pub(crate) use record::{FileChange, Key, Kind, Record, Revision, quoted, unquoted};
pub(crate) use session::{Seen, Session, SessionId, View};
pub(crate) use transaction::{Condition, Held, HeldKey, Transaction};
pub(crate) use upkeep::Upkeep;

use crate::control::Control;
use crate::disk::{self, Dir, Durability, Lock};
use crate::outcome::{Code, Error, IoContext, Result};
use crate::project::Project;

/// Raised when a release writes something that earlier ones would misread.
const FORMAT: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct History {
    path: PathBuf,
    dir: Dir,
    hash: gix::hash::Kind,
    odb: OnceCell<gix::odb::Handle>,
    /// The index's shards at a revision, if they had to be rebuilt and could not be written.
    unsaved_index: RefCell<Option<(Revision, Vec<String>)>>,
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

    /// Locks the history, starting it if there is none. An interrupted landing may still have to be settled.
    pub fn lock(project: &Project, control: &Control) -> Result<History> {
        let path = History::path_of(project);
        let elsewhere = |error: Error| match create::is_unwritable(&path) {
            true => error
                .instead("Set EDITGATE_DIR, or `store` in .editgate.toml, to a directory that this user may write."),
            false => error,
        };
        let is_new = !path.exists();
        if is_new {
            create::parent(project).map_err(elsewhere)?;
        }
        let lock = Lock::acquire(&path.with_extension("turn"), "another change to land", PATIENCE, control)
            .map_err(elsewhere)?;
        if is_new && !path.exists() {
            create::history(project, &path).map_err(elsewhere)?;
        }
        let dir = open(&path).cannot(format_args!("open the history {}", path.display()))?;
        let history = History {
            path,
            dir,
            hash: project.hash,
            odb: OnceCell::new(),
            unsaved_index: RefCell::default(),
            _lock: lock,
        };
        history.check_format()?;
        Ok(history)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `act` with the history locked.
    fn exclusively<T>(&self, act: impl FnOnce() -> Result<T>) -> Result<T> {
        act()
    }

    fn check_format(&self) -> Result<()> {
        let text = self
            .dir
            .read("gate/format")
            .cannot(format_args!("read the history {}", self.path.display()))?
            .unwrap_or_default();
        match String::from_utf8_lossy(&text).trim().parse::<u32>() {
            Ok(FORMAT) => Ok(()),
            Ok(format) if format > FORMAT => Err(Error::new(
                Code::HistoryDamaged,
                format!("the history {} has format {format}, newer than this editgate's {FORMAT}", self.path.display()),
                "Upgrade editgate. The history itself is sound.",
            )),
            _ => Err(self.damaged("gate/format does not hold a format number")),
        }
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        let path = self.path.to_string_lossy();
        let path = shlex::try_quote(&path).unwrap_or_default();
        Error::new(
            Code::HistoryDamaged,
            format!("the history is damaged: {cause}"),
            format!(
                "Run `editgate doctor`, which repairs recent revisions from the journal. If that fails, start a new \
                 history with `mv {path} {path}.damaged`; your working files stay as they are."
            ),
        )
    }

    /// Turns a failed write to the history into a refusal.
    fn written<T>(&self, result: std::io::Result<T>) -> Result<T> {
        use std::io::ErrorKind::*;
        result.map_err(|cause| match cause.kind() {
            NotFound | NotADirectory | IsADirectory => self.damaged(format_args!("a part of it is missing ({cause})")),
            kind => {
                let error = Error::io(format_args!("write to the history {}", self.path.display()), &cause);
                match kind {
                    PermissionDenied | ReadOnlyFilesystem => error.instead(
                        "Set EDITGATE_DIR, or `store` in .editgate.toml, to a directory that this user may write.",
                    ),
                    _ => error,
                }
            }
        })
    }

    /// A small file of the gate's own, such as the breaker's state.
    pub fn read_state(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.dir.read(&format!("gate/{name}")).cannot(format_args!("read {name} in the history"))
    }

    /// Writes such a file durably, and gives its path. `name` may have one directory.
    pub fn write_state(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        self.write_state_as(name, bytes, Durability::Synced)
    }

    pub fn write_state_as(&self, name: &str, bytes: &[u8], durability: Durability) -> Result<PathBuf> {
        let name = format!("gate/{name}");
        self.written(in_directory(&self.dir, &name, Durability::Synced, || {
            self.dir.replace(&name, bytes, durability)
        }))?;
        Ok(self.path.join(name))
    }
}

/// What root writes in a history stays its owner's.
fn open(path: &Path) -> std::io::Result<Dir> {
    let dir = Dir::open(path)?;
    Ok(if crate::platform::is_root() { dir.descend("")?.on_behalf_of(&dir) } else { dir })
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

/// A file name for any text.
pub(crate) fn digest(text: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(text)[..16])
}

/// 32 hex digits that differ from call to call.
pub(crate) fn fresh_id() -> String {
    digest(format!("{:?} {}", std::time::SystemTime::now(), std::process::id()))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// Seconds since 1970.
pub(crate) fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}
