//! Tracked files that a sparse checkout leaves out. They are not on disk, and yet neither new nor removed.

use std::collections::BTreeSet;

use gix::index::entry::Flags;

use super::Project;
use crate::base::{Error, ProjectError, ProjectPath};

impl Project {
    /// Whether a file at `path`, which is not on disk, would take the place of such a file, or of a directory of them. Only a
    /// sparse checkout pays for reading the index.
    pub fn is_left_out(&self, path: &ProjectPath) -> bool {
        let read = || -> Option<BTreeSet<String>> {
            self.git.as_ref().filter(|git| git.own.join("info/sparse-checkout").exists())?;
            let index = self.index().ok()??;
            let skipped = index.entries().iter().filter(|entry| entry.flags.contains(Flags::SKIP_WORKTREE));
            Some(skipped.map(|entry| entry.path(&index).to_string()).collect())
        };
        let Some(skipped) = self.left_out.get_or_init(read) else { return false };
        let (names, below) = (|| path.ancestors().chain([path.clone()]), format!("{path}/"));
        // A sparse index has one entry for a whole directory.
        let is_in_head = || self.commits().is_ok_and(|commits| commits.is_taken(self.head().commit, path));
        names().any(|name| skipped.contains(name.as_str()))
            || skipped.range(below.clone()..).next().is_some_and(|first| first.starts_with(&below))
            || names().any(|above| skipped.contains(&format!("{above}/"))) && is_in_head()
    }

    /// The refusal for such a path. It names the file that is in the way, if that stands where the path has a directory.
    pub fn left_out(&self, path: &ProjectPath) -> Error {
        let (commits, head) = (self.commits().ok(), self.head().commit);
        let is_file = |above: &ProjectPath| commits.iter().any(|it| matches!(it.state(head, above), Ok(Some(_))));
        ProjectError::LeftOut(path.ancestors().find(is_file).unwrap_or_else(|| path.clone())).into()
    }
}
