//! Reading the bytes that a staged file should have: to compare them, or to copy them.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use crate::base::Version;
use crate::base::platform::fs::{if_readable, open_regular, permissions, same_bytes, write_options};
use crate::base::platform::{self, Stat};
use crate::repo::tree::{Entry, Laid, Moment, Stamp};
use crate::verify::stage::contents::Contents;

pub(super) struct Original<'a> {
    wanted: Entry,
    bytes: Bytes<'a>,
    size: u64,
    permissions: u32,
}

enum Bytes<'a> {
    OnDisk(fs::File),
    InMemory(&'a [u8]),
}

impl<'a> Original<'a> {
    /// `None` for a working file that has gone, or that this user may not read.
    pub fn open(tree: &'a Contents, root: &Path, path: &Path, wanted: Entry) -> io::Result<Option<Original<'a>>> {
        let opened = match tree.laid_at(path) {
            Some(Laid::Bytes(content)) => {
                let (bytes, size) = (Bytes::InMemory(&content.bytes), content.bytes.len() as u64);
                return Ok(Some(Original { wanted, bytes, size, permissions: content.mode.permissions() & 0o777 }));
            }
            Some(Laid::File(file)) => open_regular(file)?,
            None => if_readable(open_regular(&root.join(path)))?.flatten(),
        };
        Ok(opened.map(|(file, stat)| Original {
            wanted,
            bytes: Bytes::OnDisk(file),
            size: stat.size,
            permissions: stat.permissions() & 0o777,
        }))
    }

    /// Whether the file at `staged` has these bytes.
    pub fn is_in(&self, staged: &Path) -> io::Result<bool> {
        let Ok(Some((staged, stat))) = open_regular(staged) else { return Ok(false) };
        match &self.bytes {
            _ if stat.size != self.size => Ok(false),
            Bytes::InMemory(bytes) => same_bytes(*bytes, staged),
            Bytes::OnDisk(file) => same_bytes(file, staged),
        }
    }

    pub fn has_mode_of(&self, staged: &Stat) -> bool {
        staged.permissions() == self.permissions
    }

    /// Makes a new file, never a hard link, which a verifier could write through.
    pub fn copy_to(&self, staged: &Path, mtime: SystemTime) -> io::Result<Stat> {
        let copy = match &self.bytes {
            Bytes::InMemory(bytes) => {
                let mut copy = write_options(0o600).create_new(true).open(staged)?;
                copy.write_all(bytes).map(|()| copy)?
            }
            Bytes::OnDisk(file) => platform::fs::copy_to(file, staged)?,
        };
        copy.set_permissions(permissions(self.permissions))?;
        copy.set_modified(mtime)?;
        Stat::of(&copy)
    }

    /// Whether the bytes that have been read into `staged` since `began` are those that the tree has.
    pub fn was_as_wanted(&self, staged: &Path, began: Moment) -> io::Result<bool> {
        let Bytes::OnDisk(file) = &self.bytes else { return Ok(true) };
        let stat = Stat::of(file)?;
        let has_same_stamp = self.wanted.stamp() == Some(Stamp::of(&stat));
        Ok(match self.wanted.file() {
            Some(file) => has_same_stamp || Version::of(file.version.0.kind(), &fs::read(staged)?) == file.version,
            None => has_same_stamp && Moment::when_settled(&stat) < began,
        })
    }
}
