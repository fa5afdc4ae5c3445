//! What a snapshot knows of one name. No I/O.
//!
//! Checkpoints store these types by the position of each field and variant, so new variants go at the end.

use serde::{Deserialize, Serialize};

use super::Stamp;
use crate::base::file::{Mode, State, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Entry {
    File(SavedFile),
    Directory,
    /// It is there, but its bytes, or all that lies under it, are not known.
    LeftOut(LeftOut),
}

/// A file whose bytes can be had again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SavedFile {
    #[serde(with = "raw_id")]
    pub version: Version,
    pub(super) mode: u32,
    pub size: u64,
    pub source: Source,
    pub(super) stamp: Stamp,
}

/// Where a file's bytes are. No way back depends on git's settings or attributes, since a command may change those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Source {
    /// In a copy of the snapshot's own, since no commit has them.
    Copy,
    /// In HEAD's blob, as they are.
    Blob,
    /// In this blob of HEAD's, which has LF for each CRLF.
    BlobWithLf(#[serde(with = "raw_id")] Version),
    /// In the Git LFS object to which this blob of HEAD's points.
    Lfs(#[serde(with = "raw_id")] Version),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum LeftOut {
    /// By git or by `[paths] hide`.
    Ignored,
    Unreadable,
    /// A submodule or another repository, which has a history of its own.
    Repository,
    /// An untracked directory with too many files.
    Crowded,
    TooLarge {
        size: u64,
        stamp: Stamp,
    },
    /// The copies take all the room that they may.
    NoRoom {
        stamp: Stamp,
    },
    /// Its name is not UTF-8.
    Misnamed {
        stamp: Stamp,
    },
}

impl Entry {
    pub fn file(&self) -> Option<&SavedFile> {
        if let Entry::File(file) = self { Some(file) } else { None }
    }

    /// Whether nothing has happened to the name between two snapshots, as far as they tell.
    pub fn is_same(one: Option<&Entry>, other: Option<&Entry>) -> bool {
        match (one, other) {
            (Some(Entry::File(one)), Some(Entry::File(other))) => one.state() == other.state(),
            (None, Some(Entry::LeftOut(LeftOut::Ignored))) | (Some(Entry::LeftOut(LeftOut::Ignored)), None) => true,
            _ => one == other,
        }
    }
}

impl SavedFile {
    pub fn state(&self) -> State {
        State { version: self.version, mode: Mode::from_bits(self.mode) }
    }

    pub fn has_stamp(&self, stamp: Stamp) -> bool {
        self.stamp == stamp
    }

    /// The blob that HEAD had for it, unless it had uncommitted changes.
    pub fn blob(&self) -> Option<Version> {
        match self.source {
            Source::Copy => None,
            Source::Blob => Some(self.version),
            Source::BlobWithLf(blob) | Source::Lfs(blob) => Some(blob),
        }
    }
}

/// An id as bytes, which take half the room of hex digits.
mod raw_id {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::base::file::Version;

    pub fn serialize<S: Serializer>(version: &Version, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(version.0.as_bytes())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Version, D::Error> {
        gix::ObjectId::try_from(<&[u8]>::deserialize(deserializer)?).map(Version).map_err(D::Error::custom)
    }
}
