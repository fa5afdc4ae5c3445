//! Copies of the shared directories, for a command that cannot have overlays. They are kept beside the stage, and are
//! moved into it for one command at a time, so only the first command pays for copying everything.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use rayon::prelude::*;

use super::Mirror;
use super::private::is_copied;
use crate::base::Control;
use crate::base::platform::fs::{at, if_readable, read_regular};
use crate::base::platform::{self, FileKind, Listing, Stat};
use crate::repo::tree::{Role, quick_hash};
use crate::verify::stage::contents::MountMode;
use crate::verify::stage::fs::{ensure_dir, ensure_link, remove};

/// Larger files in a `bin` are programs, not scripts that an installer wrote.
const MAX_SCRIPT_BYTES: u64 = 64 << 10;

/// A copy that is in the stage. If editgate is killed now, it goes with the stage, so no used copy is trusted.
pub(super) struct Lent {
    pub dir: PathBuf,
    /// Where it is kept between commands.
    kept: PathBuf,
    /// Keeps its inode number from passing to another directory.
    open: File,
}

impl Lent {
    /// Where the stage's own entry for the directory waits.
    fn aside(&self) -> PathBuf {
        self.kept.with_extension("aside")
    }
}

impl Mirror {
    pub(super) fn lend_copies(&self, dirs: &[PathBuf], control: &Control) -> io::Result<Vec<Lent>> {
        let copies = self.paths.home.join("copies");
        let kept = |dir: &PathBuf| copies.join(format!("{:016x}", quick_hash((dir, self.paths.mount))));
        ensure_dir(&copies)?;
        let wanted: Vec<_> = dirs.iter().map(kept).collect();
        let present = Listing::of(&copies)?.entries.into_iter().map(|(name, _)| copies.join(name));
        present.filter(|copy| !wanted.contains(copy)).try_for_each(|copy| remove(&copy))?;
        let lend = |(dir, kept): (&PathBuf, PathBuf)| {
            let _copying = control.activity(&format!("copying {} into the stage", dir.display()));
            self.refresh(dir, &self.paths.root.join(dir), &kept, control)?;
            let (place, lent) = (self.paths.tree.join(dir), Lent { dir: dir.clone(), open: File::open(&kept)?, kept });
            fs::rename(&place, lent.aside()).and_then(|()| fs::rename(&lent.kept, &place)).map_err(at(&place))?;
            Ok(lent)
        };
        dirs.iter().zip(wanted).map(lend).collect()
    }

    /// Where the copy is after the command, which may have moved, replaced or removed it.
    pub(super) fn find(&self, lent: &Lent) -> Option<PathBuf> {
        let place = self.paths.tree.join(&lent.dir);
        if is_direct(&place) {
            return Some(place);
        }
        let (inode, mut dirs) = (Stat::of(&lent.open).ok()?.inode, vec![self.paths.tree.clone()]);
        while let Some(dir) = dirs.pop() {
            if Stat::at(&dir).ok().flatten().is_some_and(|stat| stat.inode == inode) {
                return Some(dir);
            }
            let entries = Listing::of(&dir).into_iter().flat_map(|listing| listing.entries);
            dirs.extend(entries.filter(|(_, kind)| *kind == FileKind::Directory).map(|(name, _)| dir.join(name)));
        }
        None
    }

    pub(super) fn take_back(&self, lent: Lent, found: Option<PathBuf>) -> io::Result<()> {
        let place = self.paths.tree.join(&lent.dir);
        found.map_or(Ok(()), |copy| fs::rename(copy, &lent.kept))?;
        match place.parent().is_some_and(is_direct) {
            true => remove(&place).and_then(|()| fs::rename(lent.aside(), &place)),
            false => remove(&lent.aside()),
        }
    }

    /// Makes `copy` the same as `real`, which is in the shared directory `dir`.
    fn refresh(&self, dir: &Path, real: &Path, copy: &Path, control: &Control) -> io::Result<()> {
        if control.is_cancelled() || control.within(std::time::Duration::MAX).is_zero() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let present = ensure_dir(copy).and_then(|()| Listing::of(copy)).map_err(at(copy))?;
        let Some(wanted) = if_readable(Listing::of(real)).map_err(at(real))? else {
            return remove(copy).and_then(|()| ensure_dir(copy));
        };
        for (name, _) in present.entries.iter().filter(|(name, kind)| wanted.kind(name) != Some(*kind)) {
            remove(&copy.join(name))?;
        }
        let mut dirs = Vec::new();
        for (name, kind) in wanted.entries.iter().filter(|(_, kind)| is_copied(*kind)) {
            let (from, to) = (real.join(name), copy.join(name));
            let update = || match (*kind, wanted.stat(name)?, present.stat(name)?) {
                (FileKind::Symlink, ..) => ensure_link(&to, &self.paths.link_target(&from.read_link()?, Role::Ignored)),
                (_, Some(from), Some(to)) if is_current(&from, &to) => Ok(()),
                (_, Some(stat), _) => self.copy_file(dir, &from, &to, &stat),
                (_, None, _) => remove(&to),
            };
            if *kind == FileKind::Directory {
                dirs.push((from, to));
            } else {
                if_readable(update()).map_err(at(&from))?;
            }
        }
        drop((wanted, present));
        dirs.into_par_iter().try_for_each(|(from, to)| self.refresh(dir, &from, &to, control))
    }

    /// Keeps the mtime, which Python's bytecode and other caches go by.
    fn copy_file(&self, dir: &Path, from: &Path, to: &Path, stat: &Stat) -> io::Result<()> {
        let modified = from.metadata()?.modified()?;
        remove(to)?;
        match self.relocated(dir, from, stat) {
            Some(script) => {
                fs::write(to, script).and_then(|()| fs::set_permissions(to, from.metadata()?.permissions()))?
            }
            None if stat.bytes_on_disk < stat.size => {
                let copy = File::create(to)?;
                platform::fs::copy(&File::open(from)?, &copy)?;
                copy.set_permissions(from.metadata()?.permissions())?;
            }
            None => drop(fs::copy(from, to)?),
        }
        File::open(to)?.set_modified(modified)
    }

    /// An installer's scripts name their directory by its absolute path: `.venv/bin/pip` would install in the project.
    fn relocated(&self, dir: &Path, file: &Path, stat: &Stat) -> Option<Vec<u8>> {
        let is_script = file.parent()?.ends_with("bin") && stat.size <= MAX_SCRIPT_BYTES;
        // A `#!` line cannot quote a space.
        let can_move = self.paths.mount == MountMode::Unmounted && !self.paths.home.to_string_lossy().contains(' ');
        let text = (is_script && can_move).then(|| read_regular(file))?.filter(|text| !text.contains(&0))?;
        let [old, new] = [&self.paths.root, &self.paths.tree].map(|top| top.join(dir).into_os_string());
        Some(text.replace(old.as_encoded_bytes(), new.as_encoded_bytes()))
    }
}

/// The ctime tells of a change that kept the size and the mtime.
fn is_current(real: &Stat, copy: &Stat) -> bool {
    (real.size, real.mtime, real.mode) == (copy.size, copy.mtime, copy.mode) && real.ctime < copy.ctime
}

/// Whether it is a directory that is reached through no link. One that the command made could lead to the project.
fn is_direct(dir: &Path) -> bool {
    dir.canonicalize().is_ok_and(|found| found == dir && found.is_dir())
}
