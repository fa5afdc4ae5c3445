//! What the last pass left in the stage, so that the next one only has to compare stamps.
//!
//! It is removed before a pass and written after it: without one nothing in the stage is trusted, and the stage is built
//! again.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::base::disk::boot_id;
use crate::base::stored::stored;
use crate::repo::tree::{Stamp, quick_hash};
use crate::verify::stage::contents::MountMode;
use crate::verify::stage::fs::load_state;

/// The hashes of a path's directory and of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key(u64, u64);

impl Key {
    pub const ROOT: Key = Key(0, 0);

    pub fn of(path: &Path) -> Key {
        path.iter().fold(Key::ROOT, Key::join)
    }

    pub fn join(self, name: &OsStr) -> Key {
        Key(quick_hash(self), quick_hash(name.as_encoded_bytes()))
    }
}

/// Something that the mirror put into the stage. A link has no stamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record {
    /// A hash of the file's version and mode, or else its stamp; unknown if the copy may have other bytes. For a directory
    /// that held nothing but what it should, a hash of those names.
    pub source: Stamp,
    pub staged: Stamp,
}

impl Record {
    pub const UNKNOWN: Record = Record { source: Stamp::UNKNOWN, staged: Stamp::UNKNOWN };
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// Build output remembers absolute paths, so it is of no use in the other mode.
    is_mounted: bool,
    boot: String,
    /// Nothing here is synced, so after a reboot a file may have kept its stamp and lost its bytes.
    #[serde(skip)]
    is_of_another_boot: bool,
    /// The last second that was given to a file as its mtime alone; see `Pass::mtime_for`.
    pub last_second: u64,
    /// Each directory's records as three numbers each, sorted by the first: the name's hash. They load without being parsed.
    records: HashMap<u64, ByteBuf, foldhash::fast::FixedState>,
}

stored!(Manifest, "stage 1", is_binary = true);

impl Manifest {
    pub fn new(records: impl IntoIterator<Item = (Key, Record)>, last_second: u64, mount: MountMode) -> Manifest {
        let mut manifest =
            Manifest { is_mounted: mount == MountMode::Mounted, boot: boot_id(), last_second, ..Manifest::default() };
        for (Key(dir, name), Record { source, staged }) in records {
            manifest
                .records
                .entry(dir)
                .or_default()
                .extend([name, source.0, staged.0].map(u64::to_le_bytes).as_flattened());
        }
        for rows in manifest.records.values_mut() {
            rows.as_chunks_mut().0.as_chunks_mut::<3>().0.sort_unstable_by_key(|row| u64::from_le_bytes(row[0]));
        }
        manifest
    }

    pub fn get(&self, Key(dir, name): Key) -> Option<Record> {
        let rows = self.records.get(&dir)?.as_chunks().0.as_chunks::<3>().0;
        let at = rows.binary_search_by_key(&name, |row| u64::from_le_bytes(row[0])).ok()?;
        let [_, source, staged] = rows[at].map(|word| Stamp(u64::from_le_bytes(word)));
        Some(Record { source: if self.is_of_another_boot { Stamp::UNKNOWN } else { source }, staged })
    }

    pub fn load(file: &Path, mount: MountMode) -> Option<Manifest> {
        let mut manifest: Manifest = load_state(file)?;
        manifest.note_boot();
        (manifest.is_mounted == (mount == MountMode::Mounted)).then_some(manifest)
    }

    pub fn note_boot(&mut self) {
        self.is_of_another_boot = self.boot != boot_id();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verify::stage::fs::save_state;

    #[test]
    fn a_manifest_loads_only_for_the_same_mount_mode() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("manifest");
        let (key, record) = (Key::of(Path::new("a/b")), Record { source: Stamp(1), staged: Stamp(2) });
        save_state(&file, &Manifest::new([(key, record)], 7, MountMode::Unmounted)).unwrap();
        let loaded = Manifest::load(&file, MountMode::Unmounted).unwrap();
        assert_eq!(
            (loaded.get(key), loaded.get(Key::of(Path::new("ab"))), loaded.last_second),
            (Some(record), None, 7)
        );
        assert!(Manifest::load(&file, MountMode::Mounted).is_none());
    }
}
