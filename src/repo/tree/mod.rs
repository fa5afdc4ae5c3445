//! The working tree at one moment.
//!
//! `scan` walks it and stamps each file; the stage is filled from that. A [`Snapshot`] adds each file's version, and
//! where its bytes can be had again. It reads only the files whose stamps differ from the last snapshot's.
//!
//! Nothing here writes to the project, nor refreshes its index.

mod entry;
mod in_git;
mod rules;
mod scan;
mod stamp;
mod store;
mod take;
mod tracked;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::path::ProjectPath;
use crate::base::words::hex;

pub(crate) use entry::{Entry, LeftOut, SavedFile, Source};
pub(crate) use in_git::lacks_lfs_object;
pub(crate) use rules::Rules;
pub(crate) use scan::{FileStat, Found, Reach, STACK_BYTES, Scanned, Scope, scan, threads};
pub(crate) use stamp::{Moment, Stamp, digest};
pub(crate) use store::{Store, content, decode, encode, last};
pub(crate) use take::{MAX_COPIED_BYTES, MAX_UNTRACKED_FILES};
pub(crate) use tracked::read_index;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// A digest of HEAD and the settings, on which it depends where a file's bytes are, and whether they are saved.
    basis: u64,
    /// A digest of the boot's id. The copies are not synced, so a power cut may have emptied them.
    boot: u64,
    directories: BTreeMap<ProjectPath, Directory>,
}

/// A directory's entries. They stay encoded until they are needed, since most directories have not changed.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Directory {
    /// A digest of the names and stamps; 0 if equal stamps would not prove equal bytes.
    stamps: u64,
    copied_bytes: u64,
    has_committed: bool,
    #[serde(with = "serde_bytes")]
    encoded: Vec<u8>,
    #[serde(skip)]
    decoded: OnceLock<Vec<(String, Entry)>>,
}

/// A name that two snapshots have differently.
pub(crate) struct Difference {
    pub path: ProjectPath,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Directory {
    /// Sorted by name.
    fn entries(&self) -> &[(String, Entry)] {
        self.decoded.get_or_init(|| postcard::from_bytes(&self.encoded).unwrap_or_default())
    }

    fn get(&self, name: &str) -> Option<Entry> {
        let entries = self.entries();
        entries.binary_search_by(|(other, _)| other.as_str().cmp(name)).ok().map(|at| entries[at].1)
    }
}

impl Snapshot {
    /// What lies in a directory that is left out is left out too.
    pub fn get(&self, path: &ProjectPath) -> Option<Entry> {
        let mut at = path.clone();
        while !at.is_root() {
            let parent = at.parent();
            if let Some(directory) = self.directories.get(&parent) {
                return directory.get(at.name()).filter(|entry| at == *path || matches!(entry, Entry::LeftOut(_)));
            }
            at = parent;
        }
        None
    }

    /// Whether there are more than an untracked directory may have.
    pub fn has_many_files_under(&self, dir: &ProjectPath) -> bool {
        let under = self.directories.iter().filter(|(other, _)| other.is_within(dir));
        let files = under.flat_map(|(_, directory)| directory.entries()).map(|(_, entry)| match entry {
            Entry::Directory => 0,
            Entry::LeftOut(LeftOut::Crowded) => MAX_UNTRACKED_FILES + 1,
            _ => 1,
        });
        files.sum::<usize>() > MAX_UNTRACKED_FILES
    }

    /// From `self` to `later`. Of a directory that `self` left out, only the directory is listed.
    pub fn differences(&self, later: &Snapshot) -> Vec<Difference> {
        let mut found = Vec::new();
        for dir in self.directories.keys().chain(later.directories.keys()).collect::<BTreeSet<_>>() {
            let sides = [self, later].map(|snapshot| snapshot.directories.get(dir));
            match sides {
                [Some(before), Some(after)] if before.encoded == after.encoded => continue,
                [None, _] if matches!(self.get(dir), Some(Entry::LeftOut(_))) => continue,
                _ => {}
            }
            let names = sides.into_iter().flatten().flat_map(Directory::entries).map(|(name, _)| name);
            for path in names.collect::<BTreeSet<_>>().into_iter().filter_map(|name| dir.join(name)) {
                let (before, after) = (self.get(&path), later.get(&path));
                if !Entry::is_same(before.as_ref(), after.as_ref()) {
                    found.push(Difference { path, before, after });
                }
            }
        }
        found
    }

    /// The files whose bytes no commit has.
    pub fn uncommitted(&self) -> impl Iterator<Item = (ProjectPath, SavedFile)> {
        let directories = self.directories.iter().filter(|(_, directory)| directory.copied_bytes > 0);
        directories.flat_map(|(dir, directory)| {
            directory.entries().iter().filter_map(|(name, entry)| {
                Some((dir.join(name)?, *entry.file().filter(|file| file.source == Source::Copy)?))
            })
        })
    }

    /// The same for two trees that have the same files. One that is left out counts by its stamp.
    pub fn id(&self) -> String {
        let mut id = Sha256::new();
        for (dir, directory) in &self.directories {
            for (name, entry) in directory.entries() {
                match entry {
                    Entry::File(file) => id.update(format!("{dir}/{name}\0{} {}\0", file.version, file.mode)),
                    Entry::Directory | Entry::LeftOut(LeftOut::Ignored) => {}
                    Entry::LeftOut(why) => id.update(format!("{dir}/{name}\0{why:?}\0")),
                }
            }
        }
        hex(&id.finalize())
    }
}
