//! What a tree knows of one name. No I/O.
//!
//! Trees store these types by the position of each field and variant, so new variants go at the end.

use std::ffi::{OsStr, OsString};

use LeftOut::*;
use serde::{Deserialize, Serialize};

use super::Stamp;
use crate::base::platform::os_str;
use crate::base::{Content, Mode, State, Version};

/// What a copy counts for at least, so that their number has a limit too.
pub(super) const MIN_COPY_BYTES: u64 = 8 << 10;

/// A name or a path as the disk has it, which need not be UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name(pub OsString);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Item {
    pub name: Name,
    pub role: Role,
    pub entry: Entry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    /// Tracked, or not ignored.
    Source,
    /// In the tree although git ignores it.
    Ignored,
    /// Stands in the stage for something that is shared with the project.
    Shared,
}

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
    /// It is known only by its stamp, as when its name is not UTF-8.
    Unread {
        stamp: Stamp,
    },
}

impl Item {
    pub fn is_link_to(&self, target: &std::path::Path) -> bool {
        let is_it = |file: &SavedFile| {
            file.version == Version::of(file.version.0.kind(), target.as_os_str().as_encoded_bytes())
        };
        self.is_link() && self.entry.file().is_some_and(is_it)
    }

    pub fn is_link(&self) -> bool {
        self.entry.file().is_some_and(|file| file.mode == Mode::SYMLINK.bits())
    }
}

impl Entry {
    pub fn file(&self) -> Option<&SavedFile> {
        if let Entry::File(file) = self { Some(file) } else { None }
    }

    /// A file's.
    pub fn stamp(&self) -> Option<Stamp> {
        match self {
            Entry::File(SavedFile { stamp, .. })
            | Entry::LeftOut(TooLarge { stamp, .. } | NoRoom { stamp } | Unread { stamp }) => Some(*stamp),
            _ => None,
        }
    }

    /// Whether a copy of the tree has it.
    pub fn is_present(&self) -> bool {
        *self == Entry::Directory || self.stamp().is_some()
    }

    pub(super) fn copied_bytes(&self) -> u64 {
        self.file().filter(|file| file.source == Source::Copy).map_or(0, |file| file.size.max(MIN_COPY_BYTES))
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
    /// One whose bytes are in the history, or in a copy.
    pub fn kept(State { version, mode }: State) -> SavedFile {
        SavedFile { version, mode: mode.bits(), size: 0, source: Source::Copy, stamp: Stamp::UNKNOWN }
    }

    pub(super) fn of(content: &Content, source: Source, stamp: Stamp) -> SavedFile {
        SavedFile {
            version: content.version,
            mode: content.mode.bits(),
            size: content.bytes.len() as u64,
            source,
            stamp,
        }
    }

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

impl std::ops::Deref for Name {
    type Target = OsStr;

    fn deref(&self) -> &OsStr {
        &self.0
    }
}

impl std::borrow::Borrow<OsStr> for Name {
    fn borrow(&self) -> &OsStr {
        self
    }
}

impl AsRef<std::path::Path> for Name {
    fn as_ref(&self) -> &std::path::Path {
        self.0.as_ref()
    }
}

impl Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.as_encoded_bytes())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
        Ok(Name(os_str(<&[u8]>::deserialize(deserializer)?).into()))
    }
}

/// An id as bytes, which take half the room of hex digits.
mod raw_id {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::base::Version;

    pub fn serialize<S: Serializer>(version: &Version, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(version.0.as_bytes())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Version, D::Error> {
        gix::ObjectId::try_from(<&[u8]>::deserialize(deserializer)?).map(Version).map_err(D::Error::custom)
    }
}
