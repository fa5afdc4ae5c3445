//! File operations that the stage shares. None follows a link at the end of its path.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Permissions};
use std::hash::{BuildHasher, Hash};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat};

use crate::disk::{if_present, kind_of};

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// All that `lstat` tells of a file's content, folded into one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stamp(pub u64);

impl Stamp {
    /// Matches no file.
    pub const UNKNOWN: Stamp = Stamp(0);

    pub fn of(stat: &Stat) -> Stamp {
        let times = [stat.st_mtime, stat.st_mtime_nsec as _, stat.st_ctime, stat.st_ctime_nsec as _];
        Stamp(digest((stat.st_ino, stat.st_size, stat.st_mode, times)))
    }

    pub fn at(path: &Path) -> Stamp {
        rustix::fs::lstat(path).map_or(Stamp::UNKNOWN, |stat| Stamp::of(&stat))
    }
}

/// Nanoseconds since the epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(i128);

impl Moment {
    pub fn now() -> Moment {
        Moment(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i128)
    }

    /// From when on a write is sure to change the file's stamp. Until then it may fall into the same clock tick.
    pub fn when_settled(stat: &Stat) -> Moment {
        let tick = if stat.st_ctime_nsec == 0 { 2 * NANOS_PER_SECOND } else { NANOS_PER_SECOND / 20 };
        Moment(i128::from(stat.st_ctime) * NANOS_PER_SECOND + i128::from(stat.st_ctime_nsec) + tick)
    }
}

/// The same in every process of one build. The manifest notices when another build computes it differently.
pub(super) fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// An open directory with its entries, sorted by name.
pub(super) struct Listing {
    dir: rustix::fs::Dir,
    pub entries: Vec<(OsString, FileType)>,
}

impl Listing {
    pub fn of(path: &Path) -> io::Result<Listing> {
        let mut listing = Listing::unread(path)?;
        while let Some(entry) = listing.dir.read() {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let kind = match entry.file_type() {
                _ if name == "." || name == ".." => continue,
                FileType::Unknown => listing.stat(name)?.map_or(FileType::Unknown, |stat| kind_of(&stat)),
                kind => kind,
            };
            listing.entries.push((name.to_owned(), kind));
        }
        listing.entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(listing)
    }

    /// Without entries, for a caller who knows the names.
    pub fn unread(path: &Path) -> io::Result<Listing> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(Listing { dir: rustix::fs::Dir::new(rustix::fs::open(path, flags, Mode::empty())?)?, entries: Vec::new() })
    }

    pub fn kind(&self, name: impl AsRef<OsStr>) -> Option<FileType> {
        let found = self.entries.binary_search_by(|(listed, _)| listed.as_os_str().cmp(name.as_ref()));
        found.ok().map(|index| self.entries[index].1)
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        if_present(rustix::fs::statat(self.dir.fd()?, name, AtFlags::SYMLINK_NOFOLLOW).map_err(Into::into))
    }
}

pub(super) fn stat(path: &Path) -> io::Result<Option<Stat>> {
    if_present(rustix::fs::lstat(path).map_err(Into::into))
}

/// Opens a regular file. Anything else counts as missing, and a pipe does not block.
pub(super) fn open_regular(path: &Path) -> io::Result<Option<(File, Stat)>> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let Some(file) = if_present(rustix::fs::open(path, flags, Mode::empty()).map_err(Into::into))? else {
        return Ok(None);
    };
    let stat = rustix::fs::fstat(&file)?;
    Ok((kind_of(&stat) == FileType::RegularFile).then(|| (file.into(), stat)))
}

/// Removes whatever is at `path`, also directories that a verifier left unreadable or read-only.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match stat(path)? {
        None => Ok(()),
        Some(stat) if kind_of(&stat) != FileType::Directory => if_present(fs::remove_file(path)).map(drop),
        Some(_) => fs::remove_dir_all(path).or_else(|_| {
            let mut closed = vec![path.to_owned()];
            while let Some(dir) = closed.pop() {
                fs::set_permissions(&dir, Permissions::from_mode(0o700))?;
                let inner = Listing::of(&dir)?.entries.into_iter().filter(|(_, kind)| *kind == FileType::Directory);
                closed.extend(inner.map(|(name, _)| dir.join(name)));
            }
            fs::remove_dir_all(path)
        }),
    }
}

/// Makes `path` a directory that its owner can work in, whatever it was.
pub(super) fn ensure_dir(path: &Path) -> io::Result<()> {
    match stat(path)? {
        Some(stat) if kind_of(&stat) == FileType::Directory => match stat.st_mode & 0o700 {
            0o700 => Ok(()),
            _ => fs::set_permissions(path, Permissions::from_mode(0o755)),
        },
        _ => remove(path).and_then(|()| fs::create_dir(path)),
    }
}

pub(super) fn ensure_link(path: &Path, target: &Path) -> io::Result<()> {
    if path.read_link().is_ok_and(|present| present.as_os_str() == target.as_os_str()) {
        return Ok(());
    }
    remove(path)?;
    std::os::unix::fs::symlink(target, path)
}

/// Leaves a file alone that already holds `bytes`, so that build scripts which watch it stay fresh.
pub(super) fn ensure_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if read_regular(path).is_some_and(|present| present == bytes) {
        return Ok(());
    }
    remove(path)?;
    fs::write(path, bytes)
}

pub(super) fn read_regular(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut open_regular(path).ok()??.0, &mut bytes).ok()?;
    Some(bytes)
}

/// Adds the path to an error from deep inside a walk.
pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}
