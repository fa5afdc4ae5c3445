//! What `run`'s command leaves in and above the stage without it landing. A verifier must not pass thanks to that.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Mirror, siblings};
use crate::base::platform::{FileKind, Listing};
use crate::repo::tree::{Entry, Role, Stamp};
use crate::verify::stage::contents::{Contents, MountMode, is_cache};
use crate::verify::stage::fs::remove;

/// The state before a command.
pub(in crate::verify::stage) struct Baseline {
    strays: BTreeMap<PathBuf, Stray>,
    above: BTreeMap<PathBuf, Option<PathBuf>>,
    shared: Vec<Stamp>,
}

/// What a command did that cannot land, by paths from the root.
#[derive(Default)]
pub(in crate::verify::stage) struct Swept {
    /// Files that it made outside the tree, other than caches, and included ones that it changed.
    pub files: Vec<PathBuf>,
    /// Entries above the root that it made, replaced or removed.
    pub above: Vec<PathBuf>,
    /// Shared directories whose own entries changed in the project itself.
    pub shared: Vec<PathBuf>,
}

/// Something in the stage that the tree does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stray {
    Directory,
    File(Stamp),
    Cached(Stamp),
}

impl Mirror {
    /// Until `sweep`, the stage has no manifest on disk, so it is rebuilt if editgate is killed in between.
    pub fn baseline(&self, tree: &Contents) -> io::Result<Baseline> {
        remove(&self.paths.manifest_file())?;
        let shared = tree.shared.iter().map(|dir| Stamp::at(&self.paths.root.join(dir))).collect();
        Ok(Baseline { strays: self.strays(tree), above: self.above(), shared })
    }

    /// Removes what the command made or rewrote outside `tree`. Older build output stays.
    pub fn sweep(&mut self, tree: &Contents, before: &Baseline) -> io::Result<Swept> {
        let mut swept = Swept::default();
        self.changed_includes(tree, Path::new(""), &mut swept.files)?;
        let mut is_clean = true;
        for (path, stray) in self.strays(tree).into_iter().filter(|(path, now)| before.strays.get(path) != Some(now)) {
            is_clean &= remove(&self.paths.tree.join(&path)).is_ok();
            swept.files.extend(matches!(stray, Stray::File(_)).then_some(path));
        }
        swept.files.sort();

        let above = self.above();
        swept.above.extend(above.keys().filter(|path| before.above.get(*path) != above.get(*path)).cloned());
        for path in &swept.above {
            is_clean &= remove(&self.paths.tree.join(path)).is_ok();
        }
        swept.above.extend(before.above.keys().filter(|path| !above.contains_key(*path)).cloned());

        let shared = tree.shared.iter().zip(&before.shared);
        let touched = shared.filter(|(dir, stamp)| Stamp::at(&self.paths.root.join(dir)) != **stamp);
        swept.shared = touched.map(|(dir, _)| dir.clone()).collect();
        match &self.manifest {
            Some(manifest) if is_clean => manifest.save(&self.paths.manifest_file())?,
            _ => self.manifest = None,
        }
        Ok(swept)
    }

    fn above(&self) -> BTreeMap<PathBuf, Option<PathBuf>> {
        match self.paths.mount {
            MountMode::Mounted => BTreeMap::new(),
            MountMode::Unmounted => siblings::present(&self.paths.root, &self.paths.tree),
        }
    }

    fn strays(&self, tree: &Contents) -> BTreeMap<PathBuf, Stray> {
        self.strays_in(tree, Path::new(""), Stray::File).into_iter().collect()
    }

    fn strays_in(&self, tree: &Contents, dir: &Path, file: fn(Stamp) -> Stray) -> Vec<(PathBuf, Stray)> {
        let (full, wanted) = (self.paths.tree.join(dir).components().collect::<PathBuf>(), tree.directory(dir));
        // If it cannot be listed here, a verifier cannot list it either.
        let Ok(listing) = Listing::of(&full) else { return Vec::new() };
        let file = if wanted.is_none() && is_cache(dir, &listing) { Stray::Cached } else { file };
        let (mut found, mut dirs) = (Vec::new(), Vec::new());
        for (name, kind) in &listing.entries {
            match (*kind, wanted.and_then(|folder| Some(folder.find(name)?.entry == Entry::Directory))) {
                _ if self.paths.has_git && dir.as_os_str().is_empty() && name == ".git" => {}
                (FileKind::Directory, is_directory) => {
                    found.extend((is_directory != Some(true)).then(|| (dir.join(name), Stray::Directory)));
                    dirs.push(dir.join(name));
                }
                (_, Some(false)) => {}
                _ => found.push((dir.join(name), file(Stamp::at(&full.join(name))))),
            }
        }
        drop(listing);
        found.par_extend(dirs.into_par_iter().flat_map_iter(|path| self.strays_in(tree, &path, file)));
        found
    }

    fn changed_includes(&self, tree: &Contents, dir: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
        for item in tree.directory(dir).iter().flat_map(|directory| directory.present()) {
            match (item.role, item.entry) {
                (Role::Source, Entry::Directory) => self.changed_includes(tree, &dir.join(&item.name), found)?,
                (Role::Ignored, _) if !self.holds(tree, &dir.join(&item.name))? => found.push(dir.join(&item.name)),
                _ => {}
            }
        }
        Ok(())
    }
}
