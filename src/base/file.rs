//! What a file is, as the gate sees it: bytes, version and mode.

use std::fmt;
use std::sync::Arc;

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use crate::base::platform;

/// The git blob id of a file's raw bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Version(pub ObjectId);

impl Version {
    pub fn of(hash: gix::hash::Kind, bytes: &[u8]) -> Version {
        // Hashing fails only on bytes crafted for a SHA-1 collision. They get an id that no other file shares.
        Version(gix::objs::compute_hash(hash, gix::objs::Kind::Blob, bytes).unwrap_or_else(|_| {
            let digest = <sha2::Sha256 as sha2::Digest>::digest(bytes);
            ObjectId::from_bytes_or_panic(&digest[..hash.len_in_bytes()])
        }))
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(hex: String) -> Result<Self, String> {
        ObjectId::from_hex(hex.as_bytes()).map(Version).map_err(|_| format!("`{hex}` is not a version"))
    }
}

impl From<Version> for String {
    fn from(version: Version) -> String {
        version.to_string()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A symlink, or a regular file with all twelve permission bits. It is written in octal, as in `100640`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Mode(u32);

impl Mode {
    pub const SYMLINK: Mode = Mode(0o120_000);

    pub const fn file(permissions: u32) -> Mode {
        Mode(0o100_000 | permissions & 0o7777)
    }

    /// What a file created now would get.
    pub fn of_new_file() -> Mode {
        Mode::file(0o666 & !platform::fs::umask())
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn from_bits(bits: u32) -> Mode {
        if bits == Mode::SYMLINK.0 { Mode::SYMLINK } else { Mode::file(bits) }
    }

    pub fn is_symlink(self) -> bool {
        self == Mode::SYMLINK
    }

    pub fn is_executable(self) -> bool {
        self.0 & 0o100 != 0
    }

    pub fn permissions(self) -> u32 {
        self.0 & 0o7777
    }

    /// The mode that a git tree has for it.
    pub fn in_git(self) -> Mode {
        match self {
            Mode::SYMLINK => self,
            _ if self.is_executable() => Mode::file(0o755),
            _ => Mode::file(0o644),
        }
    }

    /// Follows a mode from git, which knows only links and the execute bit, and keeps the other bits.
    pub fn adjusted_to(self, git: Mode) -> Mode {
        let own = if self.is_symlink() { Mode::of_new_file() } else { self };
        match git {
            Mode::SYMLINK => git,
            _ if git.is_executable() == own.is_executable() => own,
            _ if git.is_executable() => Mode(own.0 | 0o100 | (own.0 & 0o044) >> 2),
            _ => Mode(own.0 & !0o111),
        }
    }

    /// `None` for a directory or a submodule.
    pub fn from_git(kind: gix::objs::tree::EntryKind) -> Option<Mode> {
        use gix::objs::tree::EntryKind::*;
        match kind {
            Blob => Some(Mode::file(0o644)),
            BlobExecutable => Some(Mode::file(0o755)),
            Link => Some(Mode::SYMLINK),
            Tree | Commit => None,
        }
    }
}

impl TryFrom<String> for Mode {
    type Error = String;

    fn try_from(octal: String) -> Result<Self, String> {
        let mode = u32::from_str_radix(&octal, 8).ok().map(Mode);
        mode.filter(|mode| mode.is_symlink() || *mode == Mode::file(mode.0))
            .ok_or_else(|| format!("`{octal}` is not a file's mode"))
    }
}

impl From<Mode> for String {
    fn from(mode: Mode) -> String {
        mode.to_string()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:06o}", self.0)
    }
}

/// A file without its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct State {
    pub version: Version,
    pub mode: Mode,
}

/// A file's bytes, or a link's target. Cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct Content {
    pub bytes: Arc<Vec<u8>>,
    pub version: Version,
    pub mode: Mode,
}

impl Content {
    pub fn new(hash: gix::hash::Kind, bytes: Vec<u8>, mode: Mode) -> Content {
        Content { version: Version::of(hash, &bytes), bytes: Arc::new(bytes), mode }
    }

    pub fn state(&self) -> State {
        State { version: self.version, mode: self.mode }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.state() == other.state()
    }
}
