//! Giving the stage its own version of each shared directory, and telling what a command wrote there.
//!
//! Read-only directories would not do: tools keep caches in them, and `uv run` reinstalls the project. Nor would
//! repairing the project afterwards, which a SIGKILL prevents and which would also undo what others did meanwhile.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Mirror;
use super::copies::is_copied;
use crate::base::platform::fs::at;
use crate::base::platform::mount::{Access, Bind, can_bind};
use crate::base::platform::{FileKind, Listing, Stat};
use crate::base::{VerifierReport, VerifierStatus};
use crate::repo::tree::{Moment, quick_hash, walk_each};
use crate::verify::stage::contents::{Contents, MountMode};
use crate::verify::stage::fs::{copy_mode, ensure_dir, is_direct, remove};

/// Among packages, what is written under these names is build output.
const CACHES: [&str; 7] = ["__pycache__", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".lock"];
/// What tools print when they try to remove an overlay, to rename a directory in one, or to write another group's file there.
const OVERLAY_ERRORS: [&str; 6] =
    ["resource busy", "EBUSY", "cross-device link", "EXDEV", "too large for defined data type", "EOVERFLOW"];
/// A file by which a stage does without overlays.
const NO_OVERLAYS: &str = "no-overlays";
/// The extension of the directory, beside an overlay's own, in which the kernel keeps its files.
pub(super) const WORK: &str = "work";

pub(super) struct Overlay {
    pub dir: PathBuf,
    /// Where its writes go.
    upper: PathBuf,
}

/// The shared directories before a command.
pub(in crate::verify::stage) struct Watched {
    /// Each is open, which keeps its inode number from passing to another directory.
    copies: Vec<(PathBuf, fs::File)>,
    began: Moment,
}

/// Something that the command did in a shared directory.
pub(in crate::verify::stage) struct Write {
    /// From the root.
    pub path: PathBuf,
    /// Whether the entry came, went or leads elsewhere, rather than having new bytes.
    is_structural: bool,
}

impl Write {
    /// Whether it installs or removes a Node or Python package.
    pub fn is_package(&self) -> bool {
        let mut names = self.path.iter().rev().map(OsStr::to_string_lossy);
        // A project whose version comes from git gets a new `.dist-info` from every `uv run`.
        self.is_structural
            && names.next().is_some_and(|name| !name.starts_with('.') && !name.ends_with(".dist-info"))
            && names
                .find(|name| !name.starts_with('@'))
                .is_some_and(|dir| dir == "node_modules" || dir == "site-packages")
    }
}

/// What a directory of the command's holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layer {
    /// Only what was written, and a character device for each entry that was removed.
    Overlay,
    Copy,
}

pub(super) fn is_package_cache(name: &OsStr) -> bool {
    CACHES.iter().any(|cache| name == *cache)
}

fn has_overlay_error(output: &str) -> bool {
    OVERLAY_ERRORS.iter().any(|error| output.contains(error))
}

impl Mirror {
    /// Prepares an overlay, which costs nothing, for each shared directory that can have one. The others need copies.
    /// Returns whether one shows ignored files that the stage has not had.
    pub(super) fn choose_overlays(&mut self, tree: &Contents) -> io::Result<bool> {
        let (paths, all) = (&self.paths, self.paths.overlays_dir());
        let overlay = |dir: &PathBuf| {
            let upper = all.join(format!("{:016x}", quick_hash((dir, tree.large.get(dir)))));
            Overlay { dir: dir.clone(), upper }
        };
        let may_overlay =
            paths.mount == MountMode::Mounted && !self.tries_copies && !paths.home.join(NO_OVERLAYS).exists();
        let is_fit = |dir: &&PathBuf| may_overlay && tree.directory(dir).is_some() && is_direct(&paths.root.join(dir));
        self.overlays = tree.shared.iter().filter(is_fit).map(overlay).collect();
        let present = Listing::of(&all).into_iter().flat_map(|listing| listing.entries).map(|(name, _)| all.join(name));
        for old in present.filter(|old| self.overlays.iter().all(|overlay| overlay.upper != *old)) {
            remove(&old)?;
        }
        for Overlay { dir, upper } in self.overlays.iter().filter(|overlay| tree.is_packages(&overlay.dir)) {
            let used = upper.with_extension("used");
            if fs::rename(upper, &used).is_ok() {
                move_caches(&used, upper, &paths.root.join(dir)).and_then(|()| remove(&used))?;
            }
        }
        let has_new = self.overlays.iter().any(|it| tree.large.contains_key(&it.dir) && !it.upper.exists());
        // The stage may not have the mount points yet, and the probe's mounts are its own.
        let probe = self.shared_binds()?.into_iter().map(|bind| Bind { onto: bind.from.clone(), ..bind });
        if !self.overlays.is_empty() && !can_bind(&Vec::from_iter(probe)) {
            self.overlays.clear();
        }
        Ok(has_new)
    }

    /// They serve one mount only.
    pub fn overlay_binds(&self) -> io::Result<Vec<Bind>> {
        let mut binds = self.shared_binds()?;
        if self.paths.mount == MountMode::Mounted && self.copies.lent().next().is_some() {
            binds.push(self.originals_bind()?);
        }
        Ok(binds)
    }

    /// Shows the project where the links to lent files lead, if possible through an overlay.
    fn originals_bind(&self) -> io::Result<Bind> {
        let onto = self.paths.originals();
        let bind = |access| Bind { from: self.paths.root.clone(), onto: onto.clone(), access };
        let overlay = || -> io::Result<Bind> {
            let [upper, work] = ["upper", "work"].map(|end| onto.with_extension(end));
            [&onto, &upper, &work].into_iter().try_for_each(|dir| remove(dir).and_then(|()| fs::create_dir(dir)))?;
            Ok(bind(Access::Overlay { upper, work }))
        };
        if can_bind(&[overlay()?]) { overlay() } else { Ok(bind(Access::Writable)) }
    }

    fn shared_binds(&self) -> io::Result<Vec<Bind>> {
        let bind = |Overlay { dir, upper }: &Overlay| {
            let work = upper.with_extension(WORK);
            remove(&work).and_then(|()| fs::create_dir_all(&work)).and_then(|()| ensure_dir(upper))?;
            copy_mode(&self.paths.root.join(dir), upper)?;
            let access = Access::Overlay { upper: upper.clone(), work };
            Ok(Bind { from: self.paths.root.join(dir), onto: self.paths.tree.join(dir), access })
        };
        self.overlays.iter().map(bind).collect()
    }

    /// Changes to copies if a failure's `output` may be an overlay's doing, and tells whether it has.
    pub fn tries_copies(&mut self, output: &str) -> io::Result<bool> {
        if self.overlays.is_empty() || !has_overlay_error(output) {
            return Ok(false);
        }
        (self.tries_copies, self.holding) = (true, None);
        self.builders.note_loss().map(|()| true)
    }

    /// Keeps to copies for good if the run with them has `ended` without such an error, and else goes back to overlays.
    pub fn choose_after_copies(&mut self, ended: &VerifierReport) -> io::Result<()> {
        self.tries_copies = false;
        if ended.status == VerifierStatus::Passed
            || ended.status == VerifierStatus::Failed && !has_overlay_error(&ended.output)
        {
            return fs::write(self.paths.home.join(NO_OVERLAYS), "");
        }
        self.holding = None;
        self.builders.note_loss()
    }

    pub fn watch_shared(&self, tree: &Contents) -> Watched {
        let copied = tree.shared.iter().filter(|dir| self.overlays.iter().all(|overlay| overlay.dir != **dir));
        let copies = copied.filter_map(|dir| Some((dir.clone(), fs::File::open(self.paths.tree.join(dir)).ok()?)));
        Watched { copies: copies.collect(), began: Moment::now() }
    }

    /// The writes other than to caches, sorted. A copy that the command has moved is removed, so that it does not land.
    pub fn shared_writes(&self, watched: Watched) -> io::Result<Vec<Write>> {
        let mut writes = Vec::new();
        for Overlay { dir, upper } in &self.overlays {
            writes.extend(self.writes(dir, upper, Layer::Overlay, watched.began)?);
        }
        for (dir, open) in watched.copies {
            let place = self.paths.tree.join(&dir);
            if is_direct(&place) {
                writes.extend(self.writes(&dir, &place, Layer::Copy, watched.began)?);
            } else {
                self.find(Stat::of(&open)?.inode).map_or(Ok(()), |moved| remove(&moved))?;
                writes.push(Write { path: dir, is_structural: false });
            }
        }
        writes.retain(|write| !write.path.iter().any(is_package_cache));
        writes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(writes)
    }

    fn find(&self, inode: u64) -> Option<PathBuf> {
        let mut dirs = vec![self.paths.tree.clone()];
        while let Some(dir) = dirs.pop() {
            if Stat::at(&dir).ok().flatten().is_some_and(|stat| stat.inode == inode) {
                return Some(dir);
            }
            let entries = Listing::of(&dir).into_iter().flat_map(|listing| listing.entries);
            dirs.extend(entries.filter(|(_, kind)| *kind == FileKind::Directory).map(|(name, _)| dir.join(name)));
        }
        None
    }

    /// Compares `own`, the command's version of `dir`, with the project's.
    fn writes(&self, dir: &Path, own: &Path, layer: Layer, began: Moment) -> io::Result<Vec<Write>> {
        let real = self.paths.root.join(dir);
        let is_recent = |stat: &Stat| Moment::when_settled(stat) >= began;
        // Entries of an untouched directory can differ only because the project's changed meanwhile.
        let is_touched = Stat::at(own)?.is_some_and(|stat| is_recent(&stat));
        let listing = ensure_dir(own).and_then(|()| Listing::of(own)).map_err(at(own))?;
        let (mut writes, mut dirs) = (Vec::new(), Vec::new());
        let mut note = |name: &OsStr, is_structural| writes.push(Write { path: dir.join(name), is_structural });
        if layer == Layer::Copy && is_touched {
            let present = Listing::of(&real).map(|listing| listing.entries).unwrap_or_default();
            let copied = present.iter().filter(|(name, kind)| is_copied(name) && *kind != FileKind::Other);
            let missing = copied.filter(|(name, _)| listing.kind(name).is_none());
            // What this user cannot read was never in the copy.
            let was_there = |(name, kind): &&(OsString, FileKind)| {
                *kind == FileKind::Symlink || fs::File::open(real.join(name)).is_ok()
            };
            missing.filter(was_there).for_each(|(name, _)| note(name, true));
        }
        for (name, kind) in &listing.entries {
            let Some(now) = listing.stat(name)? else { continue };
            let is_written = is_recent(&now) && !self.copies.has(super::Key::of(&dir.join(name)), &now);
            match (*kind, is_written.then(|| Stat::at(&real.join(name)).ok().flatten())) {
                (_, Some(was)) if was.is_none_or(|was| was.kind() != *kind) => note(name, true),
                (FileKind::Directory, _) => dirs.push(name.clone()),
                (FileKind::Symlink, Some(_)) => {
                    let target = real.join(name).read_link().map(|to| self.paths.link_target(&to));
                    if target.ok() != own.join(name).read_link().ok() {
                        note(name, true);
                    }
                }
                (_, Some(Some(was))) if was.mtime != now.mtime => note(name, false),
                _ => {}
            }
        }
        drop(listing);
        let inner = walk_each(dirs, |name| self.writes(&dir.join(&name), &own.join(&name), layer, began));
        writes.extend(inner?.into_iter().flatten());
        Ok(writes)
    }
}

/// Moves the caches from one upper directory to a new one, as far as the project still has their parents.
fn move_caches(used: &Path, new: &Path, real: &Path) -> io::Result<()> {
    let entries = Listing::of(used).into_iter().flat_map(|listing| listing.entries);
    for (name, _) in entries.filter(|(_, kind)| *kind == FileKind::Directory) {
        if is_package_cache(&name) {
            fs::create_dir_all(new).and_then(|()| fs::rename(used.join(&name), new.join(&name)))?;
        } else if Stat::at(&real.join(&name))?.is_some_and(|stat| stat.kind() == FileKind::Directory) {
            move_caches(&used.join(&name), &new.join(&name), &real.join(&name))?;
        }
    }
    Ok(())
}
