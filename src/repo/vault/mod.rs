//! What no revision may or can hold: ignored and hidden files, other repositories' uncommitted work, large data that a command
//! names, and the commits of branches, tags and stashes.
//!
//! `files` keeps a plain copy of each such file as it is, and `refs` the refs' ids. When one changes, its old state goes into an
//! [`Event`]. None of it is a git object, so none can be pushed. Whoever has the snapshot's lock may write here.

mod files;
mod refs;
mod walk;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::history::{History, Turn};
use super::project::Project;
use super::tree::Store;
use crate::base::disk::{Dir, Durability};
use crate::base::stored::{self, stored};
use crate::base::{IoContext, Result, Revision, now, now_ms};

pub(crate) use files::{Changed, Version};
pub(crate) use refs::LostRef;
pub(crate) use walk::{is_rebuildable, walk};

/// For all copies. Past it, versions of files that still exist go first.
pub(crate) const MAX_BYTES: u64 = 2 << 30;
/// How the files beside a SQLite database end.
pub(crate) const JOURNALS: [&str; 3] = ["-wal", "-shm", "-journal"];
/// Of one file that still exists.
const MAX_VERSIONS: usize = 12;
const INDEX: &str = "vault/index";
const ESCAPED: &str = "gate/vault/escaped";
const SAVING: &str = "keep a copy in the history";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vault {
    /// As they were last seen, by their paths from the root.
    files: BTreeMap<String, Version>,
    refs: refs::Refs,
    /// Oldest first.
    pub events: Vec<Event>,
    last_id: u64,
}

stored!(Vault, "vault 1", is_binary = true);

/// What one owner has destroyed between two snapshots.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Event {
    id: u64,
    /// In seconds since 1970.
    pub time: i64,
    pub by: Option<By>,
    pub files: Vec<LostFile>,
    pub refs: Vec<LostRef>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct By {
    pub session: String,
    /// Without its label.
    pub turn: Option<Turn>,
    pub is_certain: bool,
    /// The newest revision then, and the one of the same command, if it has any.
    pub head: Revision,
    pub revision: Option<Revision>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LostFile {
    pub path: String,
    pub old: Version,
    /// The id of the version that it has left, if any.
    pub after: Option<u64>,
    pub moved_to: Option<String>,
    /// It was more than what some command had left there, or the command has named it.
    pub is_notable: bool,
    pub is_undone: bool,
}

impl Event {
    /// What `restore` takes.
    pub fn name(&self) -> String {
        format!("copy-{:x}", self.id)
    }

    /// The turn whose work it surely is.
    pub fn turn(&self) -> Option<&Turn> {
        self.by.as_ref().filter(|by| by.is_certain)?.turn.as_ref()
    }

    /// What it has destroyed that someone would miss, each with whether that has been undone.
    pub fn losses(&self) -> impl Iterator<Item = (String, bool)> {
        let counts = |file: &&LostFile| {
            file.is_notable && (self.by.as_ref().is_some_and(|by| by.is_certain) || file.after.is_none())
        };
        let files = self.files.iter().filter(counts).map(|file| (file.path.clone(), file.is_undone));
        files.chain(self.refs.iter().map(|it| (it.label(), it.is_undone)))
    }

    /// Whether it has anything left to bring back.
    pub fn is_open(&self) -> bool {
        self.losses().any(|(_, is_undone)| !is_undone)
    }
}

impl Vault {
    /// One that is damaged is empty.
    pub fn read(history: &History) -> Vault {
        history.state(INDEX).unwrap_or_default()
    }

    /// As [`Vault::escaped`] was at the last look, without reading all of the index.
    pub fn escaped_in(project: &Project) -> Vec<String> {
        let names = std::fs::read_to_string(History::path_of(project).join(ESCAPED)).unwrap_or_default();
        names.split_terminator('\0').map(Into::into).collect()
    }

    pub fn publish_escaped(&self, history: &History) -> Result<()> {
        let names = String::from_iter(self.escaped().into_iter().map(|path| path + "\0"));
        directory(history)?.replace("escaped", names.as_bytes(), Durability::Cached).cannot(SAVING)
    }

    /// Saves what `change` does.
    pub fn update<T>(
        project: &Project,
        history: &History,
        _: &Store,
        change: impl FnOnce(&mut Vault) -> T,
    ) -> Result<T> {
        let before = Vault::read(history);
        let mut vault = before.clone();
        let result = change(&mut vault);
        vault.save(project, history, &before).map(|()| result)
    }

    /// Drops what is past its limits, saves the rest, and removes the copies that only `before` has needed.
    pub fn save(&mut self, project: &Project, history: &History, before: &Vault) -> Result<()> {
        let keep = i64::try_from(project.config.record.keep.as_secs()).unwrap_or(i64::MAX);
        self.events.retain(|event| now() - event.time < keep);
        if self == before {
            return Ok(());
        }
        self.shrink();
        let dir = directory(history)?;
        dir.replace("index", &stored::encode(self), Durability::Cached).cannot(SAVING)?;
        let (needed, known) = (self.copies(), before.copies());
        for name in dir.list("").cannot(SAVING)? {
            let Ok(id) = u64::from_str_radix(&name, 16) else { continue };
            // One that no index knows is left from a kill, or the index was damaged.
            let is_old = || dir.stat(&name).is_ok_and(|stat| stat.is_some_and(|it| now() - it.ctime.0 >= keep));
            if !needed.contains(&id) && (known.contains(&id) || id > before.last_id && before.last_id > 0 || is_old()) {
                dir.remove_file(&name).cannot(SAVING)?;
            }
        }
        Ok(())
    }

    pub fn add(&mut self, by: Option<By>, files: Vec<LostFile>, refs: Vec<LostRef>) -> Option<&Event> {
        (!files.is_empty() || !refs.is_empty()).then(|| {
            let id = self.next_id();
            &*self.events.push_mut(Event { id, time: now(), by, files, refs })
        })
    }

    /// Of the old versions.
    pub fn held_bytes(&self) -> u64 {
        self.events.iter().flat_map(|event| &event.files).map(|file| file.old.copied_bytes()).sum()
    }

    /// Drops the events from before `until`, in seconds since 1970.
    pub fn forget(&mut self, until: i64) {
        self.events.retain(|event| event.time > until);
    }

    /// The ids of those that are needed.
    fn copies(&self) -> HashSet<u64> {
        let all = self.files.values().chain(self.events.iter().flat_map(|event| &event.files).map(|file| &file.old));
        all.filter(|version| version.is_saved()).map(|version| version.id).collect()
    }

    /// The last copy of a file that is gone always stays.
    fn shrink(&mut self) {
        let (mut versions, mut bytes, mut is_gone) = (HashMap::<String, usize>::new(), 0, HashSet::new());
        for file in self.events.iter().rev().flat_map(|event| &event.files) {
            if !self.files.contains_key(&file.path) && file.after.is_none() && is_gone.insert(file.path.clone()) {
                bytes += file.old.copied_bytes();
            }
        }
        for event in self.events.iter_mut().rev() {
            event.files.retain(|file| {
                let newer = versions.entry(file.path.clone()).or_default();
                *newer += 1;
                if file.after.is_none() && is_gone.remove(&file.path) {
                    return true;
                }
                let stays =
                    (*newer <= MAX_VERSIONS || !file.old.is_output) && bytes + file.old.copied_bytes() <= MAX_BYTES;
                bytes += if stays { file.old.copied_bytes() } else { 0 };
                stays
            });
        }
        self.events.retain(|event| !event.files.is_empty() || !event.refs.is_empty());
    }

    /// It grows with the time, so that none is used twice after a damaged index.
    fn next_id(&mut self) -> u64 {
        self.last_id = (self.last_id + 1).max(now_ms().unsigned_abs());
        self.last_id
    }
}

fn directory(history: &History) -> Result<Dir> {
    history.state_directory("vault")
}
