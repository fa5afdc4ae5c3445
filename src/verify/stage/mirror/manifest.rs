//! What the last pass left in the stage, so that the next one only has to compare stamps.
//!
//! It is removed before a pass and written after it: without one nothing in the stage is trusted, and the stage is built
//! again.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::disk::boot_id;
use crate::base::platform::fs::read_regular;
use crate::base::stored::{self, stored};
use crate::repo::tree::{Stamp, quick_hash};
use crate::verify::stage::contents::MountMode;

/// The hash of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Key(#[serde(with = "postcard::fixint::le")] u64);

impl Key {
    pub const ROOT: Key = Key(0);

    pub fn of(path: &Path) -> Key {
        path.iter().fold(Key::ROOT, Key::join)
    }

    pub fn join(self, name: &OsStr) -> Key {
        Key(quick_hash((self.0, name.as_encoded_bytes())))
    }
}

/// Something that the mirror put into the stage. A link has no stamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Record {
    /// A hash of the file's version and mode, or else its stamp; unknown if the copy may have other bytes. For a directory
    /// that held nothing but what it should, a hash of those names.
    pub source: Stamp,
    pub staged: Stamp,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// Build output remembers absolute paths, so it is of no use in the other mode.
    is_mounted: bool,
    boot: String,
    /// The last second that was given to a file as its mtime alone; see `Pass::mtime_for`.
    pub last_second: u64,
    records: HashMap<Key, Record, foldhash::fast::FixedState>,
}

stored!(Manifest, "stage 1", is_binary = true);

impl Manifest {
    pub fn new(records: impl IntoIterator<Item = (Key, Record)>, last_second: u64, mount: MountMode) -> Manifest {
        let (is_mounted, boot) = (mount == MountMode::Mounted, boot_id());
        Manifest { is_mounted, boot, last_second, records: records.into_iter().collect() }
    }

    pub fn get(&self, key: Key) -> Option<&Record> {
        self.records.get(&key)
    }

    pub fn load(file: &Path, mount: MountMode) -> Option<Manifest> {
        let mut manifest: Manifest = stored::decode(&read_regular(file)?)?;
        // Nothing here is synced, so after a reboot a file may have kept its stamp and lost its bytes.
        if manifest.boot != boot_id() {
            manifest.records.values_mut().for_each(|record| record.source = Stamp::UNKNOWN);
        }
        (manifest.is_mounted == (mount == MountMode::Mounted)).then_some(manifest)
    }

    pub fn save(&self, file: &Path) -> io::Result<()> {
        std::fs::write(file, stored::encode(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_loads_only_for_the_same_mount_mode() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("manifest");
        let (key, record) = (Key::of(Path::new("a/b")), Record { source: Stamp(1), staged: Stamp(2) });
        Manifest::new([(key, record)], 7, MountMode::Unmounted).save(&file).unwrap();
        let loaded = Manifest::load(&file, MountMode::Unmounted).unwrap();
        assert_eq!(
            (loaded.get(key), loaded.get(Key::of(Path::new("ab"))), loaded.last_second),
            (Some(&record), None, 7)
        );
        assert!(Manifest::load(&file, MountMode::Mounted).is_none());
    }
}
