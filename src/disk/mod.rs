//! The one seam through which working files and the history are written.
//!
//! Everything works relative to a directory handle, so that a link swapped in late cannot lead elsewhere. Each call
//! that changes the disk passes [`step`], where tests inject crashes and power cuts. Nothing here is durable until it
//! has been synced, and a new name needs a sync of its directory.

mod attributes;
#[cfg(test)]
pub(crate) mod fault;
mod lock;
pub(crate) mod platform;
#[cfg(test)]
mod power;

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{self, AtFlags, FileType, OFlags, Stat};
use rustix::io::Errno;

pub(crate) use attributes::Attributes;
#[cfg(test)]
use fault::{flush, step};
pub(crate) use lock::Lock;

#[cfg(not(test))]
fn step() -> io::Result<()> {
    Ok(())
}

#[cfg(not(test))]
fn flush(file: &File, sync: fn(&File) -> io::Result<()>) -> io::Result<()> {
    sync(file)
}

/// An open directory. Names are relative to it, and their last component is never followed.
#[derive(Debug)]
pub(crate) struct Dir(File, Option<Owner>);

type Owner = (fs::Uid, fs::Gid);

const DIRECTORY: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

impl Dir {
    pub fn open(path: &Path) -> io::Result<Dir> {
        Ok(Dir(fs::open(path, DIRECTORY, fs::Mode::empty())?.into(), None))
    }

    /// Opens the directory at `path`, through no link. The empty path is this directory.
    pub fn descend(&self, path: &str) -> io::Result<Dir> {
        let mut components = path.split('/');
        let first = components.next().filter(|name| !name.is_empty()).unwrap_or(".");
        components.try_fold(self.child(first)?, |dir, name| dir.child(name))
    }

    fn child(&self, name: &str) -> io::Result<Dir> {
        Ok(Dir(self.open_at(name, DIRECTORY, 0)?.into(), self.1))
    }

    fn open_at(&self, name: &str, flags: OFlags, mode: u32) -> io::Result<OwnedFd> {
        let file = fs::openat(&self.0, name, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, platform::mode(mode))?;
        if let Some((user, group)) = self.1.filter(|_| flags.contains(OFlags::CREATE)) {
            // Where the file system has no owners to give, root's own will do.
            let _ = fs::fchown(&file, Some(user), Some(group));
        }
        Ok(file)
    }

    /// For root: gives what it creates under this handle to the owner of `model`, whom it would otherwise lock out.
    pub fn on_behalf_of(self, model: &Dir) -> Dir {
        let model = rustix::process::geteuid().is_root().then(|| fs::fstat(&model.0).ok()).flatten();
        Dir(
            self.0,
            model
                .filter(|model| model.st_uid != 0)
                .map(|model| (fs::Uid::from_raw(model.st_uid), fs::Gid::from_raw(model.st_gid))),
        )
    }

    pub fn stat(&self, name: &str) -> io::Result<Option<Stat>> {
        if_present(fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW).map_err(Into::into))
    }

    pub fn may_write(&self, name: &str) -> bool {
        fs::accessat(&self.0, name, fs::Access::WRITE_OK, AtFlags::EACCESS).is_ok()
    }

    pub fn read_link(&self, name: &str) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.0, name, Vec::new())?.into_bytes())
    }

    /// Does not block, should a pipe have taken the file's place.
    pub fn open_to_read(&self, name: &str) -> io::Result<File> {
        Ok(self.open_at(name, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY, 0)?.into())
    }

    /// `None` for a link, a pipe and all else that is no regular file.
    pub fn open_if_regular(&self, name: &str) -> io::Result<Option<File>> {
        let is_regular = self.stat(name)?.is_some_and(|stat| kind_of(&stat) == FileType::RegularFile);
        is_regular.then(|| self.open_to_read(name)).transpose()
    }

    /// The bytes of one of the gate's own files, or `None` if it is missing.
    pub fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(mut file) = if_present(self.open_to_read(name))? else { return Ok(None) };
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// The names in the directory at `path`, sorted; none if it is missing. Names that are not UTF-8 are made so.
    pub fn list(&self, path: &str) -> io::Result<Vec<String>> {
        let Some(dir) = if_present(self.descend(path))? else { return Ok(Vec::new()) };
        let mut names = Vec::new();
        for entry in fs::Dir::read_from(&dir.0)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| name != "." && name != "..");
        names.sort();
        Ok(names)
    }

    pub fn create_new(&self, name: &str, mode: u32) -> io::Result<File> {
        step()?;
        Ok(self.open_at(name, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, mode)?.into())
    }

    /// Opens one of the gate's own files to read and append, creating it if need be.
    pub fn open_to_append(&self, name: &str) -> io::Result<File> {
        step()?;
        Ok(self.open_at(name, OFlags::RDWR | OFlags::CREATE | OFlags::APPEND, 0o600)?.into())
    }

    /// Writes over the start of one of the gate's own files. It neither truncates nor renames, since ext4 answers
    /// both with a flush; the reader has to know where the content ends.
    pub fn overwrite(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        step()?;
        write_all(&self.open_at(name, OFlags::WRONLY | OFlags::CREATE, 0o600)?.into(), bytes)
    }

    /// Replaces one of the gate's own files in one step. The caller holds the lock that covers `name`.
    pub fn replace(&self, name: &str, bytes: &[u8], durability: Durability) -> io::Result<()> {
        self.replace_through(&format!("{name}.lock"), name, bytes, durability)
    }

    /// The same, by way of a temporary file of the caller's choice.
    pub fn replace_through(&self, temporary: &str, name: &str, bytes: &[u8], durability: Durability) -> io::Result<()> {
        let file = match self.create_new(temporary, 0o600) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                self.remove_file(temporary)?;
                self.create_new(temporary, 0o600)?
            }
            other => other?,
        };
        let written = write_all(&file, bytes)
            .and_then(|()| if durability == Durability::Synced { sync(&file) } else { Ok(()) })
            .and_then(|()| self.rename(temporary, self, name));
        if written.is_err() {
            let _ = self.remove_file(temporary);
        }
        written?;
        match durability {
            Durability::Synced => self.descend(name.rsplit_once('/').map_or("", |(parent, _)| parent))?.sync(),
            Durability::Cached => Ok(()),
        }
    }

    pub fn symlink(&self, name: &str, target: &[u8]) -> io::Result<()> {
        step()?;
        Ok(fs::symlinkat(target, &self.0, name)?)
    }

    /// Succeeds if the name is already taken; the next use of it finds out by what.
    pub fn make_dir(&self, name: &str, mode: u32) -> io::Result<()> {
        step()?;
        match fs::mkdirat(&self.0, name, platform::mode(mode)) {
            Err(Errno::EXIST) => return Ok(()),
            other => other?,
        }
        if let Some((user, group)) = self.1 {
            let _ = fs::chownat(&self.0, name, Some(user), Some(group), AtFlags::SYMLINK_NOFOLLOW);
        }
        Ok(())
    }

    /// Succeeds if the file is already gone.
    pub fn remove_file(&self, name: &str) -> io::Result<()> {
        step()?;
        if_present(fs::unlinkat(&self.0, name, AtFlags::empty()).map_err(Into::into)).map(drop)
    }

    /// Removes an empty directory; succeeds if it is already gone.
    pub fn remove_dir(&self, name: &str) -> io::Result<()> {
        step()?;
        if_present(fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR).map_err(Into::into)).map(drop)
    }

    pub fn rename(&self, name: &str, to: &Dir, to_name: &str) -> io::Result<()> {
        step()?;
        Ok(fs::renameat(&self.0, name, &to.0, to_name)?)
    }

    /// Renames, but fails with `AlreadyExists` rather than replace anything.
    pub fn rename_new(&self, name: &str, to: &Dir, to_name: &str) -> io::Result<()> {
        step()?;
        match platform::rename_new(&self.0, name, &to.0, to_name) {
            Err(error) if platform::is_unsupported(&error) => match to.stat(to_name)? {
                Some(_) => Err(io::ErrorKind::AlreadyExists.into()),
                None => self.rename(name, to, to_name),
            },
            other => other,
        }
    }

    /// Swaps two names in one step. Returns false, having done nothing, where the file system cannot.
    pub fn exchange(&self, name: &str, with: &Dir, with_name: &str) -> io::Result<bool> {
        step()?;
        match platform::exchange(&self.0, name, &with.0, with_name) {
            Err(error) if platform::is_unsupported(&error) => Ok(false),
            other => other.map(|()| true),
        }
    }

    pub fn sync(&self) -> io::Result<()> {
        sync(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Durability {
    /// Survives a kill, but not a power cut.
    Cached,
    Synced,
}

pub(crate) fn write_all(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    step()?;
    file.write_all(bytes)
}

pub(crate) fn truncate(file: &File, length: u64) -> io::Result<()> {
    step()?;
    file.set_len(length)
}

/// Makes a file's bytes and attributes, or a directory's names, durable.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    step()?;
    flush(file, File::sync_all)
}

/// Makes a file's bytes and length durable.
pub(crate) fn sync_data(file: &File) -> io::Result<()> {
    step()?;
    flush(file, File::sync_data)
}

/// Does `aside` while `main` waits for its syncs. Tests count steps, so there the two go one after the other.
pub(crate) fn meanwhile<A: Send, B>(aside: impl Fn() -> A + Sync, main: impl FnOnce() -> B) -> (A, B) {
    if cfg!(test) {
        return (aside(), main());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, &aside);
        let main = main();
        (thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(&aside), main)
    })
}

pub(crate) fn kind_of(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

/// Turns "there is no such thing" into `None`, also when a file or a link stands where the path has a directory.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP)) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}
