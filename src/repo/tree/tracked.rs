//! Which paths a repository tracks. The index is read on first use.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::repo::git::GitDirs;

pub(crate) struct Tracked {
    git: Option<GitDirs>,
    /// The repository's directory, from the project's root.
    base: PathBuf,
    index: OnceLock<Result<gix::index::File, String>>,
}

impl Tracked {
    pub fn new(git: Option<GitDirs>, base: &Path) -> Tracked {
        Tracked { git, base: base.to_owned(), index: OnceLock::new() }
    }

    /// Whether `path` is a tracked file or a submodule.
    pub fn has(&self, path: &Path) -> io::Result<bool> {
        self.first_from(path, b"", |found, wanted| found == wanted)
    }

    pub fn has_any_under(&self, dir: &Path) -> io::Result<bool> {
        self.first_from(dir, b"/", <[u8]>::starts_with)
    }

    fn first_from(&self, path: &Path, suffix: &[u8], fits: fn(&[u8], &[u8]) -> bool) -> io::Result<bool> {
        let Some(git) = &self.git else { return Ok(false) };
        let index = self.index.get_or_init(|| {
            let hash = git.object_format().map_err(|error| error.to_string())?;
            read_index(&git.own.join("index"), hash).map_err(|error| error.to_string())
        });
        let index = index.as_ref().map_err(|why| io::Error::other(why.clone()))?;
        let wanted = [path.strip_prefix(&self.base).unwrap_or(path).as_os_str().as_encoded_bytes(), suffix].concat();
        let entries = index.entries();
        let first = entries.get(entries.partition_point(|entry| **entry.path(index) < *wanted));
        Ok(first.is_some_and(|entry| fits(entry.path(index), &wanted)))
    }
}

/// A missing index is an empty one.
pub(crate) fn read_index(path: &Path, hash: gix::hash::Kind) -> io::Result<gix::index::File> {
    gix::index::File::at_or_default(path, hash, true, Default::default())
        .map_err(|cause| io::Error::other(format!("{} is not an index that can be read: {cause}", path.display())))
}
