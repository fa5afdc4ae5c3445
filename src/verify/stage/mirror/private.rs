//! Giving `run`'s command its own version of each shared directory, and telling what it wrote there.
//!
//! Read-only directories would not do: tools keep caches in them, and `uv run` reinstalls the project. Nor would
//! repairing the project afterwards, which a SIGKILL prevents and which would also undo what others did meanwhile.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use super::Mirror;
use super::copies::Lent;
use crate::base::platform::fs::at;
use crate::base::platform::mount::{Access, Bind, can_bind};
use crate::base::platform::{FileKind, Listing, Stat};
use crate::base::{Control, OrLog};
use crate::repo::tree::{Moment, Role};
use crate::verify::stage::SharedDirs;
use crate::verify::stage::contents::{Contents, MountMode};
use crate::verify::stage::fs::{ensure_dir, remove};

/// Writes under these names are discarded without a warning.
const CACHES: [&str; 7] = ["__pycache__", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".lock"];

/// What stands between one command and the project's shared directories.
pub(in crate::verify::stage) struct Private {
    /// What a mounted stage needs for them.
    pub binds: Vec<Bind>,
    overlays: Vec<Overlay>,
    copies: Vec<Lent>,
    began: Moment,
}

struct Overlay {
    dir: PathBuf,
    /// Where its writes go.
    upper: PathBuf,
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

impl Mirror {
    /// Uses overlays, which cost nothing, where the system has them, and copies elsewhere.
    pub fn make_private(&self, tree: &Contents, shared: SharedDirs, control: &Control) -> io::Result<Private> {
        let mut private = Private { binds: Vec::new(), overlays: Vec::new(), copies: Vec::new(), began: Moment::now() };
        let is_mounted = self.paths.mount == MountMode::Mounted;
        if is_mounted && shared == SharedDirs::ReadOnly {
            private.binds = self.paths.shared_binds(tree, &Access::ReadOnly);
            return Ok(private);
        }
        let dirs: Vec<_> = tree.shared.iter().filter(|dir| self.paths.root.join(dir).is_dir()).cloned().collect();
        if is_mounted && !dirs.is_empty() && can_bind(&self.overlays(&dirs)?.0) {
            // An overlay's directories serve one mount only, and the probe has used them.
            (private.binds, private.overlays) = self.overlays(&dirs)?;
        } else {
            private.copies = self.lend_copies(&dirs, control)?;
        }
        Ok(Private { began: Moment::now(), ..private })
    }

    /// Puts the stage back as it was before `make_private`. Returns the writes other than to caches, sorted.
    pub fn discard(&self, private: Private) -> io::Result<Vec<Write>> {
        let mut writes = Vec::new();
        for Overlay { dir, upper } in &private.overlays {
            writes.extend(self.writes(dir, upper, Layer::Overlay, private.began)?);
        }
        remove(&self.overlays_dir()).or_log("remove the overlays");
        for lent in private.copies {
            let found = self.find(&lent);
            match &found {
                Some(copy) => writes.extend(self.writes(&lent.dir, copy, Layer::Copy, private.began)?),
                None => writes.push(Write { path: lent.dir.clone(), is_structural: false }),
            }
            self.take_back(lent, found)?;
        }
        writes.retain(|write| !write.path.iter().any(|name| CACHES.iter().any(|cache| name == *cache)));
        writes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(writes)
    }

    fn overlays_dir(&self) -> PathBuf {
        self.paths.home.join("overlays")
    }

    fn overlays(&self, dirs: &[PathBuf]) -> io::Result<(Vec<Bind>, Vec<Overlay>)> {
        remove(&self.overlays_dir()).or_log("remove the overlays");
        ensure_dir(&self.overlays_dir())?;
        let overlay = |dir: &PathBuf| {
            let own = tempfile::tempdir_in(self.overlays_dir())?.keep();
            let (upper, work) = (own.join("upper"), own.join("work"));
            fs::create_dir(&upper).and_then(|()| fs::create_dir(&work))?;
            let access = Access::Overlay { upper: upper.clone(), work };
            let bind = Bind { from: self.paths.root.join(dir), onto: self.paths.tree.join(dir), access };
            Ok((bind, Overlay { dir: dir.clone(), upper }))
        };
        dirs.iter().map(overlay).collect()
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
            let gone = present.iter().filter(|(name, kind)| is_copied(*kind) && listing.kind(name).is_none());
            gone.for_each(|(name, _)| note(name, true));
        }
        for (name, kind) in &listing.entries {
            let Some(now) = listing.stat(name)? else { continue };
            let was = is_recent(&now).then(|| Stat::at(&real.join(name)).ok().flatten());
            match (*kind, was) {
                (_, Some(was)) if was.is_none_or(|was| was.kind() != *kind) => note(name, true),
                (FileKind::Directory, _) => dirs.push(name.clone()),
                (FileKind::Symlink, Some(_)) => {
                    let target = real.join(name).read_link().map(|to| self.paths.link_target(&to, Role::Ignored));
                    if target.ok() != own.join(name).read_link().ok() {
                        note(name, true);
                    }
                }
                (_, Some(Some(was))) if was.mtime != now.mtime => note(name, false),
                _ => {}
            }
            // A write can keep the size and the mtime, by which the next command's copy is judged.
            if layer == Layer::Copy && was.is_some() && *kind == FileKind::Regular {
                remove(&own.join(name))?;
            }
        }
        drop(listing);
        let inner = dirs.into_par_iter().map(|name| self.writes(&dir.join(&name), &own.join(&name), layer, began));
        writes.extend(inner.collect::<io::Result<Vec<_>>>()?.into_iter().flatten());
        Ok(writes)
    }
}

/// Pipes, sockets and devices are left out of a copy.
pub(super) fn is_copied(kind: FileKind) -> bool {
    matches!(kind, FileKind::Regular | FileKind::Directory | FileKind::Symlink)
}
