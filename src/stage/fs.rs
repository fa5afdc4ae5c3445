//! File operations that the stage shares. None follows a link at the end of its path.

use std::fs;
use std::hash::{BuildHasher, Hash};
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::platform::fs::{if_present, open_regular, permissions, symlink};
use crate::platform::{FileKind, Listing, Stat};

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// A hash of the `lstat` fields that change when a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stamp(pub u64);

impl Stamp {
    /// Matches no file.
    pub const UNKNOWN: Stamp = Stamp(0);

    pub fn of(stat: &Stat) -> Stamp {
        let times = [stat.mtime.0, stat.mtime.1, stat.ctime.0, stat.ctime.1];
        Stamp(digest((stat.inode, stat.size, stat.mode, times)))
    }

    pub fn at(path: &Path) -> Stamp {
        Stat::at(path).ok().flatten().map_or(Stamp::UNKNOWN, |stat| Stamp::of(&stat))
    }
}

/// Nanoseconds since the epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(i128);

impl Moment {
    pub fn now() -> Moment {
        Moment(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i128)
    }

    /// The time after which any write changes the file's stamp. An earlier one may fall into the same clock tick.
    pub fn when_settled(stat: &Stat) -> Moment {
        let tick = if stat.ctime.1 == 0 { 2 * NANOS_PER_SECOND } else { NANOS_PER_SECOND / 20 };
        Moment(i128::from(stat.ctime.0) * NANOS_PER_SECOND + i128::from(stat.ctime.1) + tick)
    }
}

/// The same in every process of one build. The manifest notices when another build computes it differently.
pub(super) fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// Removes whatever is at `path`, also directories that a verifier left unreadable or read-only.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match Stat::at(path)? {
        None => Ok(()),
        Some(stat) if stat.kind() != FileKind::Directory => if_present(fs::remove_file(path)).map(drop),
        Some(_) => fs::remove_dir_all(path).or_else(|_| {
            let mut closed = vec![path.to_owned()];
            while let Some(dir) = closed.pop() {
                fs::set_permissions(&dir, permissions(0o700))?;
                let inner = Listing::of(&dir)?.entries.into_iter().filter(|(_, kind)| *kind == FileKind::Directory);
                closed.extend(inner.map(|(name, _)| dir.join(name)));
            }
            fs::remove_dir_all(path)
        }),
    }
}

/// Makes `path` a directory that its owner can work in, whatever it was.
pub(super) fn ensure_dir(path: &Path) -> io::Result<()> {
    match Stat::at(path)? {
        Some(stat) if stat.kind() == FileKind::Directory => match stat.mode & 0o700 {
            0o700 => Ok(()),
            _ => fs::set_permissions(path, permissions(0o755)),
        },
        _ => remove(path).and_then(|()| fs::create_dir(path)),
    }
}

pub(super) fn ensure_link(path: &Path, target: &Path) -> io::Result<()> {
    if path.read_link().is_ok_and(|present| present.as_os_str() == target.as_os_str()) {
        return Ok(());
    }
    remove(path)?;
    symlink(target, path)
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
