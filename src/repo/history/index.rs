//! Look-ups that must not pay for the history's length: keys, a session's last revision, what has been undone, modes.
//!
//! Every fact follows from a revision's trailers, so the index can be rebuilt. It is a few files of `name<TAB>value`
//! lines that only grow, where the last line for a name holds; packing drops the others. A manifest has each file's
//! length and checksum at one revision. If it does not match the files or the branch, the index is rebuilt.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::objects::private_mode;
use super::{History, Record, in_directory};
use crate::base::disk::{self, Durability};
use crate::base::stored::{self, stored};
use crate::base::{Guard, Mode, OrLog, ProjectPath, Result, Revision, State, Version, digest};

const SHARDS: usize = 32;
const DIRECTORY: &str = "gate/index";
const MANIFEST: &str = "gate/index/manifest";

#[derive(Serialize, Deserialize)]
struct Manifest {
    head: Revision,
    /// Each shard's length and CRC-32. Bytes after that length do not count: a landing may be appending them.
    shards: [(usize, u32); SHARDS],
}

stored!(Manifest, "index 1");

/// The files that were pending when `gc --keep` last cut the history.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PendingAtCut(pub Vec<ProjectPath>);

stored!(PendingAtCut, "pending 1");

impl PendingAtCut {
    pub const FILE: &str = "pending";
}

/// The shards that have been read or rebuilt, each with the revision that it is of.
pub(super) type Shards = HashMap<usize, (Revision, Rc<Shard>)>;

pub(super) struct Shard {
    text: String,
    /// By name. It is made for the second look-up, since most requests make only one.
    values: OnceCell<HashMap<String, String>>,
    was_searched: Cell<bool>,
}

impl Shard {
    fn value(&self, name: &str) -> Option<&str> {
        if !self.was_searched.replace(true) {
            let start = format!("\n{name}\t");
            let mut found = memchr::memmem::rfind_iter(self.text.as_bytes(), &start);
            return found.find_map(|at| self.text[at + start.len()..].lines().next()?.strip_suffix(';'));
        }
        let all = || facts_in(&self.text).map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        self.values.get_or_init(all).get(name).map(String::as_str)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fact(String, String);

impl Fact {
    pub(super) fn of(revision: Revision, record: &Record) -> Vec<Fact> {
        let mut facts = Vec::new();
        let mut point_here = |name: String| facts.push(Fact(name, revision.to_string()));
        record.keys.iter().for_each(|key| point_here(key_name(&key.name)));
        record.undoes.iter().for_each(|undone| point_here(format!("undone {undone}")));
        if let Some(session) = record.session.as_ref().filter(|_| record.is_by_a_session()) {
            point_here(session_name(session));
        }
        for file in record.files.iter().filter(|_| record.is_claim()) {
            point_here(claimed_name(&file.path));
        }
        for file in record.files.iter().filter(|file| file.after.is_none()) {
            point_here(removed_name(&file.path));
        }
        let states: HashMap<_, _> = record.files.iter().filter_map(|file| Some((&file.path, file.after?))).collect();
        for (guard, path) in &record.lifted {
            if let Some(after) = states.get(path) {
                point_here(lifted_name(*guard, path, after.version));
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

fn lifted_name(guard: Guard, path: &ProjectPath, version: Version) -> String {
    format!("lifted {}", digest(format!("{guard} {version} {path}")))
}

fn claimed_name(path: &ProjectPath) -> String {
    format!("claimed {}", digest(path.as_str()))
}

fn removed_name(path: &ProjectPath) -> String {
    format!("removed {}", digest(path.as_str()))
}

fn path_name(path: &ProjectPath) -> String {
    format!("path {}", serde_json::Value::from(path.as_str()))
}

fn shard_of(name: &str) -> usize {
    crc32fast::hash(name.as_bytes()) as usize % SHARDS
}

fn shard_file(shard: usize) -> String {
    format!("{DIRECTORY}/{shard:02}")
}

/// Each fact both starts and ends with a newline, so that a torn one neither counts nor spoils the next.
fn line(name: &str, value: &str) -> String {
    format!("\n{name}\t{value};\n")
}

fn facts_in(shard: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    shard.lines().filter_map(|line| line.strip_suffix(';')?.split_once('\t'))
}

impl History {
    fn manifest(&self) -> Option<Manifest> {
        stored::decode(&self.dir.read(MANIFEST).ok()??)
    }

    /// The newest revision, if the branch has gone back to an older one, as when its file is lost and git falls back
    /// on `packed-refs`. A landing moves the branch before the manifest, so the manifest is read first.
    pub(super) fn head_before_rewind(&self) -> Option<Revision> {
        let (indexed, head) = (self.manifest()?.head, self.head().ok()?);
        (!self.reaches(head, indexed) && self.reaches(indexed, head)).then_some(indexed)
    }

    /// `None` unless the shard is as the manifest says, and the manifest is of `head`.
    fn sound_shard(&self, shard: usize, head: Revision) -> Option<String> {
        let (length, checksum) = self.manifest().filter(|manifest| manifest.head == head)?.shards[shard];
        let mut bytes = self.dir.read(&shard_file(shard)).ok()?.unwrap_or_default();
        bytes.truncate(length);
        String::from_utf8(bytes)
            .ok()
            .filter(|text| (text.len(), crc32fast::hash(text.as_bytes())) == (length, checksum))
    }

    /// Needs no lock, and writes nothing, unless the index has to be rebuilt.
    fn shard(&self, number: usize) -> Result<Rc<Shard>> {
        let head = self.head()?;
        if let Some((_, shard)) = self.shards.borrow().get(&number).filter(|(of, _)| *of == head) {
            return Ok(shard.clone());
        }
        let keep = |number: usize, head: Revision, text: String| {
            let shard = Rc::new(Shard { text, values: OnceCell::new(), was_searched: Cell::new(false) });
            self.shards.borrow_mut().insert(number, (head, shard.clone()));
            shard
        };
        let head = self.read_head()?;
        if let Some(text) = self.sound_shard(number, head) {
            return Ok(keep(number, head, text));
        }
        self.exclusively(|| {
            let head = self.head()?;
            if let Some(text) = self.sound_shard(number, head) {
                return Ok(keep(number, head, text));
            }
            let shards = self.rebuilt_shards(head)?;
            // A history that this user may only read, or on a full disk, still answers.
            self.write_index(head, &shards).or_log("write the rebuilt index");
            let kept = Vec::from_iter(shards.into_iter().enumerate().map(|(number, text)| keep(number, head, text)));
            Ok(kept[number].clone())
        })
    }

    fn look_up<T: TryFrom<String>>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.shard(shard_of(name))?.value(name).and_then(|value| T::try_from(value.to_owned()).ok()))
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
        let mut facts = Vec::from_iter(revisions.iter().map(|gone| Fact(format!("gone {gone}"), gone.to_string())));
        for gone in revisions {
            let files = self.find_record(*gone)?.unwrap_or_default().files;
            facts.extend(
                files.iter().map(|file| Fact(format!("gone from {}", digest(file.path.as_str())), gone.to_string())),
            );
        }
        self.exclusively(|| self.note_facts(&facts, &[], self.head()?))
    }

    pub fn was_found_gone(&self, revision: Revision) -> Result<bool> {
        Ok(self.look_up::<Revision>(&format!("gone {revision}"))?.is_some())
    }

    /// Whether such a revision has changed the file.
    pub fn has_gone_work(&self, path: &ProjectPath) -> Result<bool> {
        Ok(self.look_up::<Revision>(&format!("gone from {}", digest(path.as_str())))?.is_some())
    }

    /// Whether a change that gave `path` this version had that guard lifted.
    pub fn was_lifted(&self, guard: Guard, path: &ProjectPath, version: Version) -> Result<bool> {
        Ok(self.look_up::<Revision>(&lifted_name(guard, path, version))?.is_some())
    }

    /// Whether `review` has ever given some of the file's lines another owner.
    pub fn was_claimed(&self, path: &ProjectPath) -> Result<bool> {
        Ok(self.look_up::<Revision>(&claimed_name(path))?.is_some())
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
        let full = self
            .look_up::<Mode>(&path_name(path))?
            .filter(|full| full.in_git() == state.mode || state.mode == private_mode());
        Ok(Some(State { mode: full.unwrap_or(state.mode), ..state }))
    }

    /// Every file that any revision has had, sorted.
    pub fn known_paths(&self) -> Result<Vec<ProjectPath>> {
        let mut paths = Vec::new();
        for shard in 0..SHARDS {
            let shard = self.shard(shard)?;
            paths.extend(
                facts_in(&shard.text)
                    .filter_map(|(name, _)| serde_json::from_str::<ProjectPath>(name.strip_prefix("path ")?).ok()),
            );
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Appends `facts`, which bring an index that is at any of the revisions `from` up to `head`.
    pub(super) fn note_facts<'a>(
        &self,
        facts: impl IntoIterator<Item = &'a Fact>,
        from: &[Revision],
        head: Revision,
    ) -> Result<()> {
        self.shards.take();
        let mut shards = BTreeMap::<usize, String>::new();
        for Fact(name, value) in facts {
            shards.entry(shard_of(name)).or_default().push_str(&line(name, value));
        }
        for (shard, lines) in &shards {
            let file = shard_file(*shard);
            let append = || disk::write_all(&self.dir.open_to_append(&file)?, lines.as_bytes());
            self.written(in_directory(&self.dir, &file, Durability::Synced, append))?;
        }
        // Any other manifest lacks facts, and stays out of date so that the next look-up rebuilds the index.
        let Some(mut manifest) = self.manifest().filter(|old| old.head == head || from.contains(&old.head)) else {
            return Ok(());
        };
        for (shard, lines) in shards {
            // Continued from the manifest and not from the file, so that a damaged shard still does not match.
            let (length, checksum) = manifest.shards[shard];
            let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
            hasher.update(lines.as_bytes());
            manifest.shards[shard] = (length + lines.len(), hasher.finalize());
        }
        self.written(self.dir.overwrite(MANIFEST, &stored::encode(&Manifest { head, ..manifest })))
    }

    /// Makes the index durable, dropping lines that no longer hold from files where they are the most.
    pub(super) fn compact_index(&self) -> Result<()> {
        let mut shards = Vec::new();
        for shard in 0..SHARDS {
            let text = self.shard(shard)?.text.clone();
            let current: BTreeMap<_, _> = facts_in(&text).collect();
            let compact: String = current.iter().map(|(name, value)| line(name, value)).collect();
            shards.push(if compact.len() < text.len() / 2 { compact } else { text });
        }
        self.write_index(self.head()?, &shards)?;
        let mut syncs = disk::Syncs::default();
        for name in (0..SHARDS).map(shard_file).chain([MANIFEST, DIRECTORY].map(String::from)) {
            self.written(disk::if_present(self.dir.open_to_read(&name).and_then(|file| syncs.add(file))))?;
        }
        self.written(syncs.finish())
    }

    /// Writes the index anew from the trailers.
    pub fn rebuild_index(&self) -> Result<()> {
        let head = self.head()?;
        self.write_index(head, &self.rebuilt_shards(head)?)
    }

    /// Replaces the shards that differ, durably: after `gc --keep`, some of their facts are nowhere else.
    fn write_index(&self, head: Revision, shards: &[String]) -> Result<()> {
        let manifest = Manifest {
            head,
            shards: std::array::from_fn(|shard| (shards[shard].len(), crc32fast::hash(shards[shard].as_bytes()))),
        };
        self.written(in_directory(&self.dir, MANIFEST, Durability::Synced, || {
            for (file, text) in (0..SHARDS).map(shard_file).zip(shards) {
                if !self.dir.read(&file).is_ok_and(|old| old.unwrap_or_default() == text.as_bytes()) {
                    self.dir.replace(&file, text.as_bytes(), Durability::Synced)?;
                }
            }

            self.dir.overwrite(MANIFEST, &stored::encode(&manifest))
        }))
    }

    /// Takes each fact from the best source that has it: the trailers, else the old shards, else the tree.
    fn rebuilt_shards(&self, head: Revision) -> Result<Vec<String>> {
        let (mut facts, is_shallow) = (BTreeMap::new(), self.boundary()?.is_some());
        let mut offer = |name: String, value: String| {
            facts.entry(name).or_insert(value);
        };
        for step in self.walk(head)? {
            let (revision, record) = step?;
            Fact::of(revision, &record).into_iter().for_each(|Fact(name, value)| offer(name, value));
            // The revision that gave a file its mode may have been dropped.
            for (path, state) in record.files.iter().filter_map(|file| Some((&file.path, file.after.or(file.before)?)))
            {
                offer(path_name(path), state.mode.to_string());
            }
        }
        let without_trailer: &[&str] = if is_shallow { &["gone ", "lifted ", "path "] } else { &["gone "] };
        for shard in 0..SHARDS {
            let old = self.dir.read(&shard_file(shard)).ok().flatten().unwrap_or_default();
            for (name, value) in facts_in(&String::from_utf8_lossy(&old)).rev() {
                if shard_of(name) == shard && without_trailer.iter().any(|kind| name.starts_with(kind)) {
                    offer(name.to_owned(), value.to_owned());
                }
            }
        }
        if is_shallow {
            self.files_in(head)?.iter().for_each(|(path, mode)| offer(path_name(path), mode.to_string()));
            // A file whose removal is pending is in no tree.
            let PendingAtCut(pending) = self.state(PendingAtCut::FILE).unwrap_or_default();
            pending.iter().for_each(|path| offer(path_name(path), Mode::file(0o644).to_string()));
        }
        let mut shards = vec![String::new(); SHARDS];
        facts.iter().for_each(|(name, value)| shards[shard_of(name)].push_str(&line(name, value)));
        Ok(shards)
    }
}
