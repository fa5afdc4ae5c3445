//! What `run`'s command does in and above the stage without it landing.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::{Mirror, siblings};
use crate::repo::tree::{Entry, Role, Stamp};
use crate::verify::stage::contents::{Contents, MountMode};
use crate::verify::stage::fs::remove;

/// The state before a command.
pub(in crate::verify::stage) struct Baseline {
    above: BTreeMap<PathBuf, Option<PathBuf>>,
    shared: Vec<(PathBuf, Stamp)>,
}

/// What a command did that cannot land, by paths from the root.
#[derive(Default)]
pub(in crate::verify::stage) struct Swept {
    /// Files that it made outside the tree, other than caches, and included ones that it changed.
    pub files: Vec<PathBuf>,
    /// Entries above the root that it made, replaced or removed.
    pub above: Vec<PathBuf>,
    /// Shared directories whose own entries changed, and lent files that changed, in the project itself.
    pub shared: Vec<PathBuf>,
}

impl Mirror {
    pub fn baseline(&self, tree: &Contents) -> Baseline {
        let shared = tree.shared.iter().map(|dir| (dir.clone(), Stamp::at(&self.paths.root.join(dir))));
        let shared = shared.chain(self.lent()).collect();
        Baseline { above: self.above(), shared }
    }

    /// Removes what the command made or rewrote outside `tree`. Older build output stays.
    pub fn sweep(&mut self, tree: &Contents, before: &Baseline) -> io::Result<Swept> {
        let mut swept = Swept::default();
        self.changed_includes(tree, Path::new(""), &mut swept.files)?;
        swept.files.extend(self.settle(tree)?);
        swept.files.sort();

        let above = self.above();
        swept.above.extend(above.keys().filter(|path| before.above.get(*path) != above.get(*path)).cloned());
        if swept.above.iter().any(|path| remove(&self.paths.tree.join(path)).is_err()) {
            self.distrust()?;
        }
        swept.above.extend(before.above.keys().filter(|path| !above.contains_key(*path)).cloned());

        let touched = before.shared.iter().filter(|(dir, stamp)| Stamp::at(&self.paths.root.join(dir)) != *stamp);
        swept.shared = touched.map(|(dir, _)| dir.clone()).collect();
        Ok(swept)
    }

    fn above(&self) -> BTreeMap<PathBuf, Option<PathBuf>> {
        match self.paths.mount {
            MountMode::Mounted => BTreeMap::new(),
            MountMode::Unmounted => siblings::present(&self.paths.root, &self.paths.tree),
        }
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
