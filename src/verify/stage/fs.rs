//! File operations that the stage shares. None follows a link at the end of its path.

use std::path::Path;
use std::{fs, io};

use crate::base::platform::fs::{if_present, permissions, read_regular, symlink};
use crate::base::platform::{FileKind, Listing, Stat};
use crate::base::stored::{self, Stored};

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

/// Gives the directory `to` the permissions of `from`, and leaves it open to its owner.
pub(super) fn copy_mode(from: &Path, to: &Path) -> io::Result<()> {
    let mode = |dir| Some(Stat::at(dir).ok()??.permissions() & 0o777 | 0o700);
    match mode(from) {
        Some(wanted) if mode(to) != Some(wanted) => fs::set_permissions(to, permissions(wanted)),
        _ => Ok(()),
    }
}

/// Whether it is a directory that is reached through no link. One that a command made could lead to the project.
pub(super) fn is_direct(dir: &Path) -> bool {
    dir.canonicalize().is_ok_and(|found| found == dir && found.is_dir())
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

/// `None` if the state file is missing or damaged.
pub(super) fn load_state<T: Stored>(file: &Path) -> Option<T> {
    stored::decode(&read_regular(file)?)
}

/// A kill leaves the old state or the new one.
pub(super) fn save_state(file: &Path, state: &impl Stored) -> io::Result<()> {
    let next = file.with_extension("next");
    fs::write(&next, stored::encode(state)).and_then(|()| fs::rename(next, file))
}
