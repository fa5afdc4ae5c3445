//! Look-ups that must not pay for the history's length: keys, a session's last revision, what has been undone, modes.
//!
//! Every fact follows from a revision's trailers, so the index can be rebuilt. It is a few files of `name<TAB>value`
//! lines that only grow, where the last line for a name holds; packing drops the others.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{History, Record, Revision, digest, in_directory};
use crate::disk::{self, Durability};
use crate::outcome::{Code, IoContext, Result};
use crate::project::{Mode, ProjectPath, State, Version};

const SHARDS: u32 = 32;
const DIRECTORY: &str = "gate/index";
/// Tells an index that has nothing to say from one that was lost.
pub(super) const WHOLE: &str = "gate/index/is.whole";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fact(String, String);

impl Fact {
    pub(super) fn of(revision: Revision, record: &Record) -> Vec<Fact> {
        let mut facts = Vec::new();
        let mut point_here = |name: String| facts.push(Fact(name, revision.to_string()));
        record.keys.iter().for_each(|key| point_here(key_name(&key.name)));
        record.undoes.iter().for_each(|undone| point_here(format!("undone {undone}")));
        if let Some(session) = record.session.as_ref().filter(|_| record.is_by_the_gate()) {
            point_here(session_name(session));
        }
        for file in record.files.iter().filter(|file| file.after.is_none()) {
            point_here(removed_name(&file.path));
        }
        for (code, path) in &record.lifted {
            if let Some(after) = record.files.iter().find(|file| file.path == *path).and_then(|file| file.after) {
                point_here(lifted_name(*code, path, after.version));
            }
        }
        for file in &record.files {
            // A deleted file stays known, under the mode that it last had.
            if let Some(after) = file.after.filter(|after| file.before.map(|before| before.mode) != Some(after.mode)) {
                facts.push(Fact(path_name(&file.path), after.mode.to_string()));
            }
        }
        facts
    }
}

fn key_name(key: &str) -> String {
    format!("key {}", digest(key))
}

fn session_name(session: &str) -> String {
    format!("session {}", digest(session))
}

fn lifted_name(code: Code, path: &ProjectPath, version: Version) -> String {
    format!("lifted {}", digest(format!("{code} {version} {path}")))
}

fn removed_name(path: &ProjectPath) -> String {
    format!("removed {}", digest(path.as_str()))
}

fn path_name(path: &ProjectPath) -> String {
    format!("path {}", serde_json::Value::from(path.as_str()))
}

fn shard_of(name: &str) -> String {
    format!("{DIRECTORY}/{:02}", crc32fast::hash(name.as_bytes()) % SHARDS)
}

/// Each fact both starts and ends with a newline, so that a torn one neither counts nor spoils the next.
fn line(name: &str, value: &str) -> String {
    format!("\n{name}\t{value};\n")
}

fn facts_in(shard: &str) -> impl Iterator<Item = (&str, &str)> {
    shard.lines().filter_map(|line| line.strip_suffix(';')?.split_once('\t'))
}

impl History {
    fn shard(&self, name: &str) -> Result<String> {
        let bytes = self.dir.read(name).cannot("read the history's index")?.unwrap_or_default();
        Ok(String::from_utf8(bytes).unwrap_or_else(|torn| String::from_utf8_lossy(torn.as_bytes()).into_owned()))
    }

    fn look_up<T: TryFrom<String>>(&self, name: &str) -> Result<Option<T>> {
        self.rebuild_index_if_lost()?;
        let shard = self.shard(&shard_of(name))?;
        let start = format!("\n{name}\t");
        let mut lines = memchr::memmem::rfind_iter(shard.as_bytes(), &start)
            .filter_map(|at| shard[at + start.len()..].lines().next());
        Ok(lines.find_map(|rest| T::try_from(rest.strip_suffix(';')?.to_owned()).ok()))
    }

    /// The revision that was made under `key`.
    pub fn revision_of_key(&self, key: &str) -> Result<Option<Revision>> {
        self.look_up(&key_name(key))
    }

    pub fn last_of_session(&self, session: &str) -> Result<Option<Revision>> {
        self.look_up(&session_name(session))
    }

    /// Whether an undo reversed it, and that undo still stands.
    pub fn is_undone(&self, revision: Revision) -> Result<bool> {
        let (mut undone, mut at) = (false, revision);
        while let Some(undo) = self.look_up(&format!("undone {at}"))? {
            (undone, at) = (!undone, undo);
        }
        Ok(undone)
    }

    /// Notes revisions of which an undo found nothing left to reverse. No trailer says so; losing it costs one `undo`.
    pub fn note_found_gone(&self, revisions: &[Revision]) -> Result<()> {
        self.note_facts(
            &revisions.iter().map(|gone| Fact(format!("gone {gone}"), gone.to_string())).collect::<Vec<_>>(),
        )
    }

    pub fn was_found_gone(&self, revision: Revision) -> Result<bool> {
        Ok(self.look_up::<Revision>(&format!("gone {revision}"))?.is_some())
    }

    /// Whether a change that gave `path` this version had that guard lifted.
    pub fn was_lifted(&self, code: Code, path: &ProjectPath, version: Version) -> Result<bool> {
        Ok(self.look_up::<Revision>(&lifted_name(code, path, version))?.is_some())
    }

    /// The revision that last removed the file.
    pub fn removal_of(&self, path: &ProjectPath) -> Result<Option<Revision>> {
        self.look_up(&removed_name(path))
    }

    /// A file as the newest revision has it.
    pub fn known_state(&self, path: &ProjectPath) -> Result<Option<State>> {
        self.with_full_mode(path, self.state_in(self.head()?, path)?)
    }

    pub(super) fn with_full_mode(&self, path: &ProjectPath, in_tree: Option<State>) -> Result<Option<State>> {
        let Some(state) = in_tree else { return Ok(None) };
        let full = self.look_up::<Mode>(&path_name(path))?.filter(|full| full.in_git() == state.mode);
        Ok(Some(State { mode: full.unwrap_or(state.mode), ..state }))
    }

    /// Every file that any revision has had, sorted.
    pub fn known_paths(&self) -> Result<Vec<ProjectPath>> {
        self.rebuild_index_if_lost()?;
        let mut paths = Vec::new();
        for shard in self.shard_names()? {
            let shard = self.shard(&shard)?;
            paths.extend(
                facts_in(&shard)
                    .filter_map(|(name, _)| serde_json::from_str::<ProjectPath>(name.strip_prefix("path ")?).ok()),
            );
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    fn shard_names(&self) -> Result<Vec<String>> {
        let names = self.dir.list(DIRECTORY).cannot("read the history's index")?;
        Ok(names.iter().filter(|name| !name.contains('.')).map(|name| format!("{DIRECTORY}/{name}")).collect())
    }

    pub(super) fn note_facts<'a>(&self, facts: impl IntoIterator<Item = &'a Fact>) -> Result<()> {
        let mut shards = BTreeMap::<String, String>::new();
        for Fact(name, value) in facts {
            shards.entry(shard_of(name)).or_default().push_str(&line(name, value));
        }
        shards.iter().try_for_each(|(shard, lines)| {
            let append = || disk::write_all(&self.dir.open_to_append(shard)?, lines.as_bytes());
            self.written(in_directory(&self.dir, shard, Durability::Synced, append))
        })
    }

    /// Makes the index durable, dropping lines that no longer hold from files where they are the most.
    pub(super) fn compact_index(&self) -> Result<()> {
        for shard in self.shard_names()? {
            let text = self.shard(&shard)?;
            let current: BTreeMap<_, _> = facts_in(&text).collect();
            let compact: String = current.iter().map(|(name, value)| line(name, value)).collect();
            self.written(match compact.len() < text.len() / 2 {
                true => self.dir.replace(&shard, compact.as_bytes(), Durability::Synced),
                false => self.dir.open_to_read(&shard).and_then(|file| disk::sync(&file)),
            })?;
        }
        self.written(disk::if_present(self.dir.descend(DIRECTORY)))
            .and_then(|dir| self.written(dir.map_or(Ok(()), |dir| dir.sync())))
    }

    /// Notes every revision's facts again.
    pub fn rebuild_index(&self) -> Result<()> {
        let mut revisions = Vec::new();
        for step in self.walk(self.head()?)? {
            let (revision, record) = step?;
            revisions.push(Fact::of(revision, &record));
        }
        self.note_facts(revisions.iter().rev().flatten())?;
        self.compact_index()?;
        self.written(in_directory(&self.dir, WHOLE, Durability::Synced, || {
            self.dir.replace(WHOLE, b"", Durability::Synced)
        }))
    }

    fn rebuild_index_if_lost(&self) -> Result<()> {
        if matches!(self.dir.stat(WHOLE), Ok(None)) { self.rebuild_index() } else { Ok(()) }
    }
}
