//! Tracked files that a sparse checkout leaves out. They are not on disk, and yet neither new nor removed.

use std::collections::HashSet;

use gix::bstr::BString;
use gix::index::entry::Flags;

use super::{Project, ProjectPath};

impl Project {
    /// Whether `path`, which is not on disk, is such a file. Only a sparse checkout pays for reading the index.
    pub fn is_left_out(&self, path: &ProjectPath) -> bool {
        let read = || -> Option<HashSet<BString>> {
            self.git.as_ref().filter(|git| git.own.join("info/sparse-checkout").exists())?;
            let index = self.index().ok()??;
            let skipped = index.entries().iter().filter(|entry| entry.flags.contains(Flags::SKIP_WORKTREE));
            Some(skipped.map(|entry| entry.path(&index).to_owned()).collect())
        };
        let Some(skipped) = self.left_out.get_or_init(read) else { return false };
        // A sparse index has one entry for a whole directory.
        let is_in_head =
            || self.commits().and_then(|it| it.state(self.head().commit, path)).is_ok_and(|it| it.is_some());
        skipped.contains(path.as_str().as_bytes())
            || path.ancestors().any(|above| skipped.contains(format!("{above}/").as_bytes())) && is_in_head()
    }
}
