//! Whose settings are obeyed.
//!
//! A project's settings count for hooks and servers of all projects only once the person trusts it. And where a session has
//! changed them, those from before stay in force. Both are noted in git's directory, which no clone brings along. They
//! cannot be in the history, whose place the settings may name.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{CONFIG_FILE, Config, OWN_DIR};
use crate::base::disk::if_present;
use crate::base::platform::Stat;
use crate::base::stored::{self, stored};
use crate::base::{Result, digest};
use crate::repo::git::GitDirs;

/// How the settings in force relate to the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Standing {
    #[default]
    AsSaved,
    /// They are those from before a change, of which it is not yet known who made it.
    InDoubt,
    /// A session made it.
    Overruled,
    /// They are the default ones.
    Untrusted,
}

/// Which projects' settings a caller obeys.
#[derive(Clone, Debug, Default)]
pub(crate) enum Obeys {
    #[default]
    All,
    /// Those of the trusted ones, and of the repository around this root.
    Trusted(Option<PathBuf>),
}

/// The settings that the last command began with.
#[derive(Serialize, Deserialize)]
struct Kept {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// A digest of what a session has made of the file.
    overruled: Option<String>,
}

stored!(Kept, "settings 1", is_binary = true);

impl Obeys {
    pub fn load(&self, root: &Path) -> Result<Config> {
        if self.covers(root) {
            Config::load(root)
        } else {
            Ok(Config { standing: Standing::Untrusted, ..Config::default() })
        }
    }

    pub fn covers(&self, root: &Path) -> bool {
        let Obeys::Trusted(own) = self else { return true };
        let (file, proof) = mark_of(root);
        own.as_ref().is_some_and(|own| mark_of(own).0 == file)
            || std::fs::read_to_string(file).is_ok_and(|it| it == proof)
    }
}

impl Config {
    /// The settings in force.
    pub fn load(root: &Path) -> Result<Config> {
        let now = Config::bytes_in(root);
        match kept(root).filter(|kept| !now.as_ref().is_ok_and(|now| now.as_ref() == Some(&kept.bytes))) {
            Some(kept) => {
                let standing =
                    if kept.overruled == Some(id_of(&now)) { Standing::Overruled } else { Standing::InDoubt };
                Ok(Config { standing, ..Config::parse(&kept.bytes)? })
            }
            None => Config::parse(&now?.unwrap_or_default()),
        }
    }
}

/// Before a command, which may change or remove the file.
pub(crate) fn keep_for_command(root: &Path) -> io::Result<()> {
    let is_due = |bytes: &Vec<u8>| kept(root).is_none_or(|it| it.bytes == *bytes && it.overruled.is_some());
    match Config::bytes_in(root).ok().flatten().filter(is_due).filter(|bytes| Config::parse(bytes).is_ok()) {
        Some(bytes) => write(&kept_in(root), &stored::encode(&Kept { bytes, overruled: None })),
        None => Ok(()),
    }
}

/// When the settings were last kept or overruled, in seconds since 1970.
pub(crate) fn kept_at(root: &Path) -> i64 {
    Stat::at(&kept_in(root)).ok().flatten().map_or(0, |stat| stat.mtime.0)
}

/// Leaves the kept settings in force for as long as the file stays as it is.
pub(crate) fn overrule(root: &Path) -> io::Result<()> {
    let overruled = Some(id_of(&Config::bytes_in(root)));
    kept(root).map_or(Ok(()), |kept| write(&kept_in(root), &stored::encode(&Kept { overruled, ..kept })))
}

/// Puts the file in force as it is.
pub(crate) fn accept(root: &Path) -> io::Result<()> {
    if_present(std::fs::remove_file(kept_in(root))).and_then(|_| keep_for_command(root))
}

pub(crate) fn trust(root: &Path) -> io::Result<()> {
    let (file, proof) = mark_of(root);
    write(&file, proof.as_bytes())
}

/// A directory outside git may have come with a mark, so there it has to name that very directory.
fn mark_of(root: &Path) -> (PathBuf, String) {
    match GitDirs::of_work_tree(root) {
        Some(git) => (git.common.join("editgate-trusted"), String::new()),
        None => (root.join(OWN_DIR).join("trusted"), format!("{:?}", Stat::at(root).ok().flatten().map(|it| it.inode))),
    }
}

fn kept_in(root: &Path) -> PathBuf {
    GitDirs::of_work_tree(root)
        .map_or_else(|| root.join(OWN_DIR).join("settings"), |git| git.own.join("editgate-settings"))
}

fn kept(root: &Path) -> Option<Kept> {
    stored::decode(&std::fs::read(kept_in(root)).ok()?)
}

fn id_of(file: &Result<Option<Vec<u8>>>) -> String {
    if let Ok(Some(bytes)) = file { digest(bytes) } else { CONFIG_FILE.into() }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    std::fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}
