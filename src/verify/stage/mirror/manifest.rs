//! What the last pass left in the stage, so that the next one only has to compare stamps.
//!
//! The file is a header and an array, all of little-endian 64-bit words, followed by a checksum. It is removed
//! before a pass and written after it: without one nothing in the stage is trusted, and the stage is built again.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::path::Path;

use crate::base::disk::boot_id;
use crate::base::platform::fs::read_regular;
use crate::repo::tree::{Stamp, digest};
use crate::verify::stage::contents::MountMode;

const FORMAT: u32 = 1;
const WORD_BYTES: usize = 8;

/// The hash of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(u64);

impl Key {
    pub const ROOT: Key = Key(0);

    pub fn of(path: &Path) -> Key {
        path.iter().fold(Key::ROOT, Key::join)
    }

    pub fn join(self, name: &OsStr) -> Key {
        Key(digest((self.0, name.as_encoded_bytes())))
    }
}

/// Something that the mirror put into the stage. A link has no stamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub key: Key,
    /// Of the file that was copied; unknown where equal stamps would not prove equal bytes. For a directory that
    /// held nothing but what it should, a digest of those names.
    pub source: Stamp,
    pub staged: Stamp,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Manifest {
    records: HashMap<Key, Record, foldhash::fast::FixedState>,
    /// The last second that was given to a file as its mtime alone; see `Pass::mtime_for`.
    pub last_second: u64,
}

impl Manifest {
    pub fn new(records: impl IntoIterator<Item = Record>, last_second: u64) -> Manifest {
        Manifest { records: records.into_iter().map(|record| (record.key, record)).collect(), last_second }
    }

    pub fn get(&self, key: Key) -> Option<&Record> {
        self.records.get(&key)
    }

    /// `None` also if the stage was last used in the other mount mode, since build output remembers absolute paths.
    pub fn load(file: &Path, mount: MountMode) -> Option<Manifest> {
        let bytes = read_regular(file)?;
        let (body, checksum) = bytes.split_last_chunk()?;
        let ([kind, boot, last_second], words) =
            body.as_chunks::<WORD_BYTES>().0.split_first_chunk().map(|(h, w)| (*h, w))?;
        if crc32fast::hash(body).to_le_bytes() != *checksum || u64::from_le_bytes(kind) != digest((FORMAT, mount)) {
            return None;
        }
        // Nothing here is synced, so after a reboot a file may have kept its stamp and lost its bytes.
        let same_boot = u64::from_le_bytes(boot) == digest(boot_id());
        let records = words.as_chunks::<3>().0.iter().map(|words| {
            let [key, source, staged] = words.map(u64::from_le_bytes);
            Record {
                key: Key(key),
                source: if same_boot { Stamp(source) } else { Stamp::UNKNOWN },
                staged: Stamp(staged),
            }
        });
        Some(Manifest::new(records, u64::from_le_bytes(last_second)))
    }

    pub fn save(&self, file: &Path, mount: MountMode) -> io::Result<()> {
        let header = [digest((FORMAT, mount)), digest(boot_id()), self.last_second];
        let records = self.records.values().map(|record| [record.key.0, record.source.0, record.staged.0]);
        let mut bytes = Vec::with_capacity((self.records.len() + 2) * 3 * WORD_BYTES);
        for word in std::iter::once(header).chain(records).flatten() {
            bytes.extend_from_slice(&word.to_le_bytes());
        }
        bytes.extend_from_slice(&crc32fast::hash(&bytes).to_le_bytes());
        std::fs::write(file, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_loads_only_whole_and_for_the_same_mount_mode() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("manifest");
        let record = |path: &str| Record { key: Key::of(Path::new(path)), source: Stamp(1), staged: Stamp(2) };
        let manifest = Manifest::new(vec![record("a/b"), record("ab"), record("c")], 7);
        manifest.save(&file, MountMode::Unmounted).unwrap();

        assert_eq!(Manifest::load(&file, MountMode::Unmounted), Some(manifest));
        assert_eq!(Manifest::load(&file, MountMode::Mounted), None);
        let bytes = std::fs::read(&file).unwrap();
        for length in 0..bytes.len() {
            std::fs::write(&file, &bytes[..length]).unwrap();
            assert_eq!(Manifest::load(&file, MountMode::Unmounted), None, "cut to {length} bytes");
        }
    }
}
