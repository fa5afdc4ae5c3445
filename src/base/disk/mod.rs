//! All writes to working files and to the history go through this module.
//!
//! Everything works relative to a directory handle, so that a link swapped in late cannot lead elsewhere. Each call
//! that changes the disk passes [`step`], where tests inject crashes and power cuts. Nothing here is durable until it
//! has been synced, and a new name needs a sync of its directory.

#[cfg(test)]
pub(crate) mod fault;
mod lock;
#[cfg(test)]
mod power;
mod syncs;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

#[cfg(test)]
use fault::{flush, step};
pub(crate) use lock::{Lock, Right};
pub(crate) use syncs::{MAX_AT_ONCE, Syncs};

pub(crate) use crate::base::platform::Attributes;
pub(crate) use crate::base::platform::fs::if_present;
use crate::base::platform::sync::Depth;
#[cfg(not(test))]
use crate::base::platform::sync::sync as flush;
use crate::base::platform::{self, DirHandle, FileKind, Open, Rename, Stat};

#[cfg(not(test))]
fn step() -> io::Result<()> {
    Ok(())
}

/// An open directory. Names are relative to it, and their last component is never followed.
#[derive(Debug)]
pub(crate) struct Dir(DirHandle);

impl Dir {
    pub fn open(path: &Path) -> io::Result<Dir> {
        Ok(Dir(DirHandle::open(path)?))
    }

    /// Opens the directory at `path` without following any link. The empty path is this directory.
    pub fn descend(&self, path: &str) -> io::Result<Dir> {
        let mut components = path.split('/');
        let first = components.next().filter(|name| !name.is_empty()).unwrap_or(".");
        components.try_fold(self.0.open_dir(first)?, |dir, name| dir.open_dir(name)).map(Dir)
    }

    /// When running as root, new files under this handle get the owner of `model`, who could not use them otherwise.
    pub fn on_behalf_of(self, model: &Dir) -> Dir {
        Dir(DirHandle { new_owner: model.owner_if_root(), ..self.0 })
    }

    /// The same, with itself for the model.
    pub fn on_behalf_of_its_owner(self) -> Dir {
        Dir(DirHandle { new_owner: self.owner_if_root(), ..self.0 })
    }

    /// Every write through this handle then fails with `why`.
    pub fn refusing_writes(self, why: io::ErrorKind) -> Dir {
        Dir(DirHandle { refusal: Some(why), ..self.0 })
    }

    fn step(&self) -> io::Result<()> {
        self.0.refusal.map_or_else(step, |why| Err(why.into()))
    }

    fn owner_if_root(&self) -> Option<platform::Owner> {
        Some(platform::is_root().then(|| Stat::of(&self.0.file).ok())??.owner).filter(|owner| owner.user != 0)
    }

    pub fn stat(&self, name: &str) -> io::Result<Option<Stat>> {
        self.0.stat(name)
    }

    pub fn may_write(&self, name: &str) -> bool {
        self.0.may_write(name)
    }

    pub fn is_mount_point(&self, name: &str) -> bool {
        self.0.is_mount_point(name)
    }

    pub fn read_link(&self, name: &str) -> io::Result<Vec<u8>> {
        self.0.read_link(name)
    }

    /// Does not block if the file has been replaced by a pipe.
    pub fn open_to_read(&self, name: &str) -> io::Result<File> {
        self.0.open_file(name, Open::Read)
    }

    /// `None` for a link, a pipe and all else that is no regular file.
    pub fn open_if_regular(&self, name: &str) -> io::Result<Option<File>> {
        let is_regular = self.stat(name)?.is_some_and(|stat| stat.kind() == FileKind::Regular);
        is_regular.then(|| self.open_to_read(name)).transpose()
    }

    /// The bytes of one of the gate's own files, or `None` if it is missing.
    pub fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(mut file) = if_present(self.open_to_read(name))? else { return Ok(None) };
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// The names in the directory at `path`, sorted; none if it is missing. Invalid UTF-8 is replaced.
    pub fn list(&self, path: &str) -> io::Result<Vec<String>> {
        let Some(dir) = if_present(self.descend(path))? else { return Ok(Vec::new()) };
        let mut names = dir.0.into_names()?;
        names.retain(|name| name != "." && name != "..");
        names.sort();
        Ok(names)
    }

    pub fn create_new(&self, name: &str, mode: u32) -> io::Result<File> {
        self.step()?;
        self.0.open_file(name, Open::CreateNew(mode))
    }

    /// Fails where the system or the file system has no such files.
    pub fn create_unnamed(&self, mode: u32) -> io::Result<File> {
        #[cfg(test)]
        fault::allow_unnamed()?;
        self.step()?;
        self.0.create_unnamed(mode)
    }

    pub fn link(&self, unnamed: &File, name: &str) -> io::Result<()> {
        self.step()?;
        self.0.link(unnamed, name)
    }

    /// Gives the file the same name in another directory too.
    pub fn hard_link(&self, name: &str, other: &Dir) -> io::Result<()> {
        other.step()?;
        self.0.hard_link(name, &other.0)
    }

    /// Opens one of the gate's own files to read and append, creating it if need be.
    pub fn open_to_append(&self, name: &str) -> io::Result<File> {
        self.step()?;
        self.0.open_file(name, Open::ReadAndAppend(0o600))
    }

    /// Writes over the start of one of the gate's own files. It neither truncates nor renames, since ext4 answers
    /// both with a flush; the reader has to know where the content ends.
    pub fn overwrite(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.step()?;
        write_all(&self.0.open_file(name, Open::Write(0o600))?, bytes)
    }

    /// The same, and leaves nothing of a longer content.
    pub fn rewrite(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.step()?;
        let file = self.0.open_file(name, Open::Write(0o600))?;
        write_all(&file, bytes).and_then(|()| truncate(&file, bytes.len() as u64))
    }

    /// Replaces one of the gate's own files in one step. The caller holds the lock that covers `name`.
    pub fn replace(&self, name: &str, bytes: &[u8], durability: Durability) -> io::Result<()> {
        self.replace_through(name, &format!("{name}.lock"), bytes, durability)
    }

    pub fn replace_through(&self, name: &str, temporary: &str, bytes: &[u8], durability: Durability) -> io::Result<()> {
        self.write_temporary(temporary, bytes, durability)?;
        self.rename(temporary, self, name).inspect_err(|_| drop(self.remove_file(temporary)))?;
        match durability {
            Durability::Synced => self.descend(name.rsplit_once('/').map_or("", |(parent, _)| parent))?.sync(),
            Durability::Cached => Ok(()),
        }
    }

    /// Writes it whole or not at all, in place of any that a kill has left behind.
    pub fn write_temporary(&self, temporary: &str, bytes: &[u8], durability: Durability) -> io::Result<()> {
        let file = match self.create_new(temporary, 0o600) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                self.remove_file(temporary)?;
                self.create_new(temporary, 0o600)?
            }
            other => other?,
        };
        write_all(&file, bytes)
            .and_then(|()| if durability == Durability::Synced { sync(&file) } else { Ok(()) })
            .inspect_err(|_| drop(self.remove_file(temporary)))
    }

    /// Like `replace` without a sync, for a file that changes often. It takes turns with `spare`, since creating a file is
    /// slow, and ext4 answers a rename over one by writing the new one out. A power cut may bring the spare's bytes back.
    pub fn swap_in(&self, name: &str, spare: &str, bytes: &[u8]) -> io::Result<()> {
        // With another link, it belongs to a copy of the history too.
        let is_own = self.stat(spare)?.is_some_and(|stat| stat.links == 1);
        if !is_own || self.rewrite(spare, bytes).is_err() {
            self.write_temporary(spare, bytes, Durability::Cached)?;
        }
        match if_present(self.exchange(spare, self, name))? {
            Some(true) => Ok(()),
            _ => self.rename(spare, self, name),
        }
    }

    pub fn symlink(&self, name: &str, target: &[u8]) -> io::Result<()> {
        self.step()?;
        self.0.symlink(name, target)
    }

    /// Succeeds if the name already exists, even if it is not a directory.
    pub fn make_dir(&self, name: &str, mode: u32) -> io::Result<()> {
        self.step()?;
        match self.0.make_dir(name, mode) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            other => other,
        }
    }

    /// Asks ext4 to put each new directory in it into a little-used part of the disk, which it picks by the name, as
    /// `chattr +T` does. Other file systems take no notice.
    pub fn spread_subdirectories(&self) {
        self.0.spread_subdirectories();
    }

    /// Succeeds if the file is already gone.
    pub fn remove_file(&self, name: &str) -> io::Result<()> {
        self.step()?;
        if_present(self.0.remove(name, FileKind::Regular)).map(drop)
    }

    /// Removes an empty directory; succeeds if it is already gone.
    pub fn remove_dir(&self, name: &str) -> io::Result<()> {
        self.step()?;
        if_present(self.0.remove(name, FileKind::Directory)).map(drop)
    }

    pub fn rename(&self, name: &str, to: &Dir, to_name: &str) -> io::Result<()> {
        self.step()?;
        self.0.rename(name, &to.0, to_name)
    }

    /// Renames, but fails with `AlreadyExists` rather than replace anything.
    pub fn rename_new(&self, name: &str, to: &Dir, to_name: &str) -> io::Result<()> {
        self.step()?;
        if self.0.try_rename(name, &to.0, to_name, Rename::NoReplace)? {
            return Ok(());
        }
        match to.stat(to_name)? {
            Some(_) => Err(io::ErrorKind::AlreadyExists.into()),
            None => self.rename(name, to, to_name),
        }
    }

    /// Swaps two names in one step. Returns false, having done nothing, where the file system cannot. Some answer with
    /// a plain rename, as FAT32 on macOS is reported to, so afterwards there may be nothing at `name`.
    pub fn exchange(&self, name: &str, with: &Dir, with_name: &str) -> io::Result<bool> {
        self.step()?;
        self.try_exchange(name, with, with_name)
    }

    fn try_exchange(&self, name: &str, with: &Dir, with_name: &str) -> io::Result<bool> {
        let exchange = || self.0.try_rename(name, &with.0, with_name, Rename::Exchange);
        #[cfg(test)]
        let exchange = || match fault::swaps_only_rename() {
            true => self.0.rename(name, &with.0, with_name).map(|()| true),
            false => exchange(),
        };
        match exchange() {
            // Only a plain rename minds what is at the other name.
            Err(error) if matches!(error.kind(), io::ErrorKind::DirectoryNotEmpty | io::ErrorKind::AlreadyExists) => {
                Ok(false)
            }
            other => other,
        }
    }

    /// Puts a file in another's place in one step, and holds on to that one as well as the file system allows.
    pub fn displace(&self, name: &str, to: &Dir, to_name: &str) -> io::Result<Displaced> {
        self.step()?;
        let old = to.open_if_regular(to_name).ok().flatten();
        if !self.try_exchange(name, to, to_name)? {
            // SMB refuses to replace a file that is open.
            drop(old);
            return self.rename(name, to, to_name).map(|()| Displaced::Gone);
        }
        Ok(match self.stat(name) {
            Ok(None) => old.map_or(Displaced::Gone, Displaced::Unnamed),
            _ => Displaced::Swapped,
        })
    }

    pub fn sync(&self) -> io::Result<()> {
        sync(&self.0.file)
    }
}

/// What became of a file that another has replaced.
pub(crate) enum Displaced {
    /// It has the name that the other had.
    Swapped,
    /// It has no name, but can still be read.
    Unnamed(File),
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Durability {
    /// Survives a kill, but not a power cut.
    Cached,
    Synced,
}

/// Makes sure that root does not start a file that the directory's owner has to write later. Whoever opens it reports a failure.
pub(crate) fn create_for_the_owner(dir: &Path, name: &str) {
    if platform::is_root() {
        let _ = DirHandle::open(dir)
            .map(Dir)
            .and_then(|dir| dir.on_behalf_of_its_owner().0.open_file(name, Open::CreateNew(0o666)));
    }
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
    flush(file, Depth::Stored)
}

/// Runs `background` on another thread while `main` runs. In unit tests, which count steps, they run in turn.
pub(crate) fn concurrently<A: Send, B>(background: impl Fn() -> A + Sync, main: impl FnOnce() -> B) -> (A, B) {
    in_background(background, |wait| {
        let main = main();
        (wait(), main)
    })
}

/// The same, for a `main` that says when it needs the other's result.
pub(crate) fn in_background<A: Send, B>(
    background: impl Fn() -> A + Sync,
    main: impl FnOnce(Box<dyn FnOnce() -> A + '_>) -> B,
) -> B {
    if cfg!(test) {
        let result = background();
        return main(Box::new(|| result));
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, &background);
        main(Box::new(|| thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(&background)))
    })
}

/// [`platform::boot_id`], or that of a test's simulated machine.
pub(crate) fn boot_id() -> String {
    #[cfg(test)]
    if let Some(simulated) = fault::boot_id() {
        return simulated;
    }
    platform::boot_id()
}
