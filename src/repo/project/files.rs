//! Reading working files: through no link, never a pipe or a device, and never more than the limit.

use std::io::{self, Read};
use std::ops::Range;
use std::time::UNIX_EPOCH;

use super::Project;
use crate::base::disk::{self, Dir};
use crate::base::platform::{self, FileKind, Stat};
use crate::base::{Content, Error, IoContext, Mode, ProjectError, ProjectPath, Result};

const PIECE_BYTES: usize = 128 << 10;

/// What stands at a path.
#[derive(Debug)]
pub(crate) enum DiskEntry {
    Missing,
    Directory,
    /// A pipe, a socket or a device.
    Special,
    TooLarge(u64),
    File(WorkingFile),
}

/// A regular file or a symlink.
#[derive(Debug)]
pub(crate) struct WorkingFile {
    pub content: Content,
    pub has_other_names: bool,
    owner: u32,
}

impl DiskEntry {
    fn of(content: Content, stat: &Stat) -> DiskEntry {
        DiskEntry::File(WorkingFile { content, has_other_names: stat.links > 1, owner: stat.owner.user })
    }
}

impl Project {
    /// The file at `path`, or `None` if there is none. A link is its target's name, not what that holds.
    pub fn load(&self, path: &ProjectPath) -> Result<Option<Content>> {
        Ok(self.file_in(self.inspect(path)?, path)?.map(|file| file.content))
    }

    pub fn inspect(&self, path: &ProjectPath) -> Result<DiskEntry> {
        self.inspect_expecting(path, &[])
    }

    /// Bytes equal to one of `likely` are not hashed again.
    pub fn inspect_expecting(&self, path: &ProjectPath, likely: &[&Content]) -> Result<DiskEntry> {
        let inspect = || match disk::if_present(self.dir.descend(path.parent().as_str()))? {
            Some(_) if self.as_stored(path) != *path => Ok(DiskEntry::Missing),
            Some(dir) => self.inspect_in(&dir, path.name(), likely),
            None => Ok(DiskEntry::Missing),
        };
        inspect().cannot(format_args!("read {path}"))
    }

    pub fn inspect_in(&self, dir: &Dir, name: &str, likely: &[&Content]) -> io::Result<DiskEntry> {
        let Some(stat) = dir.stat(name)? else { return Ok(DiskEntry::Missing) };
        match stat.kind() {
            FileKind::Directory => Ok(DiskEntry::Directory),
            FileKind::Symlink => Ok(DiskEntry::of(self.content(dir.read_link(name)?, Mode::SYMLINK), &stat)),
            FileKind::Regular => self.inspect_regular(dir, name, likely),
            _ => Ok(DiskEntry::Special),
        }
    }

    /// For what has just been seen to be a regular file.
    pub fn inspect_regular(&self, dir: &Dir, name: &str, likely: &[&Content]) -> io::Result<DiskEntry> {
        let Some(file) = disk::if_present(dir.open_to_read(name))? else { return Ok(DiskEntry::Missing) };
        let stat = Stat::of(&file)?;
        if stat.kind() != FileKind::Regular {
            return Ok(DiskEntry::Special);
        }
        let (size, limit, mode) = (stat.size, self.config.max_file_bytes, Mode::file(stat.permissions()));
        for content in likely.iter().filter(|content| content.bytes.len() as u64 == size) {
            if holds(&file, &content.bytes)? {
                return Ok(DiskEntry::of(Content { mode, ..(*content).clone() }, &stat));
            }
        }
        if size > limit {
            return Ok(DiskEntry::TooLarge(size));
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        if file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit {
            return Ok(DiskEntry::TooLarge(bytes.len() as u64));
        }
        Ok(DiskEntry::of(self.content(bytes, mode), &stat))
    }

    /// Why the `file` at `path` must not be replaced, completing "it is read-only: ...".
    pub fn why_read_only(&self, path: &ProjectPath, file: &WorkingFile) -> Option<&'static str> {
        let dir = self.dir.descend(path.parent().as_str()).ok().filter(|_| !file.content.mode.is_symlink())?;
        if file.content.mode.permissions() & 0o200 == 0 {
            Some("its owner may not write it")
        } else if !dir.may_write(path.name()) {
            Some("this user may not write it")
        } else if !dir.may_write(".") {
            Some("this user may not write its directory")
        } else if ![0, file.owner].contains(&platform::current_user()) {
            Some("its owner could not be kept")
        } else {
            None
        }
    }

    /// When the file was made, in milliseconds since 1970. Where the disk does not say, when it last changed.
    pub fn made_ms(&self, path: &ProjectPath) -> Option<i64> {
        let full = self.root.join(path.as_str());
        let born = full.symlink_metadata().ok()?.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let born = born.filter(|time| !time.is_zero()).map(|time| (time.as_secs() as i64, time.subsec_nanos().into()));
        let (seconds, nanos) = born.or_else(|| Some(Stat::at(&full).ok()??.ctime))?;
        // Some disks keep only every other second.
        Some(seconds.saturating_mul(1000).saturating_add(if nanos == 0 { 2000 } else { nanos / 1_000_000 }))
    }

    /// `None` unless it is a regular file.
    pub fn attributes(&self, path: &ProjectPath) -> io::Result<Option<disk::Attributes>> {
        let file = disk::if_present(
            self.dir.descend(path.parent().as_str()).and_then(|dir| dir.open_if_regular(path.name())),
        )?;
        file.flatten().map(|file| disk::Attributes::of(&file)).transpose()
    }

    /// Refuses an entry that is neither a file within the limit nor missing.
    pub fn file_in(&self, entry: DiskEntry, path: &ProjectPath) -> Result<Option<WorkingFile>> {
        match entry {
            DiskEntry::Missing => Ok(None),
            DiskEntry::File(file) => Ok(Some(file)),
            DiskEntry::TooLarge(size) => Err(self.too_large(path, size)),
            DiskEntry::Directory => Err(ProjectError::IsDirectory(path.clone()).into()),
            DiskEntry::Special => Err(ProjectError::IsSpecial(path.clone()).into()),
        }
    }

    pub fn too_large(&self, path: &ProjectPath, size: u64) -> Error {
        ProjectError::FileTooLarge { path: path.clone(), bytes: size, max_bytes: self.config.max_file_bytes }.into()
    }
}

/// Compares in pieces, so that a large file is not in memory once more, and its two halves at the same time.
fn holds(file: &std::fs::File, bytes: &[u8]) -> io::Result<bool> {
    let has = |Range { mut start, end }| {
        let mut piece = vec![0; bytes.len().clamp(1, PIECE_BYTES)];
        while start < end || end == bytes.len() {
            match platform::fs::read_at(file, &mut piece, start as u64)? {
                0 => return Ok(start == bytes.len()),
                length if bytes[start..].starts_with(&piece[..length]) => start += length,
                _ => return Ok(false),
            }
        }
        io::Result::Ok(true)
    };
    if bytes.len() < 8 * PIECE_BYTES {
        return has(0..bytes.len());
    }
    let (first, second) = disk::concurrently(|| has(0..bytes.len() / 2), || has(bytes.len() / 2..bytes.len()));
    Ok(first? && second?)
}
