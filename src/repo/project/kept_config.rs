//! The settings that a command began with. It is recorded by those, and can be undone by them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{CONFIG_FILE, Config};
use crate::base::Result;
use crate::base::disk::if_present;
use crate::repo::git::GitDirs;

impl Config {
    /// Keeps a copy in git's directory, since a command may remove or break the file, as `git clean` does before it is
    /// committed. The copy cannot be in the history, whose place the file may name.
    pub fn keep_for_command(root: &Path) -> io::Result<()> {
        let Some(copy) = Config::copy_in(root) else { return Ok(()) };
        match if_present(std::fs::read(root.join(CONFIG_FILE)))? {
            Some(bytes) if std::fs::read(&copy).is_ok_and(|old| old == bytes) => Ok(()),
            Some(bytes) => tempfile::NamedTempFile::new_in(copy.parent().unwrap_or(root)).and_then(|mut file| {
                file.write_all(&bytes)?;
                Ok(file.persist(copy).map(drop)?)
            }),
            None => if_present(std::fs::remove_file(copy)).map(drop),
        }
    }

    /// As it was before the last command.
    pub fn before_command(root: &Path) -> Result<Config> {
        Config::copy_in(root)
            .filter(|copy| copy.exists())
            .map_or_else(|| Config::load(root), |copy| Config::read(&copy))
    }

    /// The same, but only if the file is missing or broken now.
    pub fn load_or_before_command(root: &Path) -> Result<Config> {
        match Config::load(root) {
            Ok(config) if root.join(CONFIG_FILE).exists() => Ok(config),
            now => Config::before_command(root).or(now),
        }
    }

    fn copy_in(root: &Path) -> Option<PathBuf> {
        Some(GitDirs::of_work_tree(root)?.own.join("editgate-settings"))
    }
}
