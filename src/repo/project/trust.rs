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

const KEPT: &str = "editgate-settings";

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
    /// The same of all that sessions have made of it since it was last trusted. Git may bring one of them back.
    earlier: Vec<String>,
}

stored!(Kept, "settings 1", is_binary = true);

impl Kept {
    /// No file is as good as an empty one.
    fn is(&self, file: &Result<Option<Vec<u8>>>) -> bool {
        file.as_ref().is_ok_and(|file| file.as_deref().unwrap_or_default() == self.bytes)
    }
}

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
        match kept(root).filter(|kept| !kept.is(&now) || kept.overruled.is_some()) {
            Some(kept) => {
                let standing =
                    if kept.overruled == Some(id_of(&now)) { Standing::Overruled } else { Standing::InDoubt };
                Ok(Config { standing, ..Config::parse(&kept.bytes)? })
            }
            None => now?.map_or_else(|| Ok(Config::default()), |bytes| Config::parse(&bytes)),
        }
    }
}

/// Before a command, which may change or remove the file.
pub(crate) fn keep_for_command(root: &Path) -> io::Result<()> {
    if kept(root).is_none() { accept(root) } else { Ok(()) }
}

/// When the settings were last kept or overruled, in seconds since 1970.
pub(crate) fn kept_at(root: &Path) -> i64 {
    Stat::at(&kept_in(root)).ok().flatten().map_or(0, |stat| stat.mtime.0)
}

/// Leaves the kept settings in force for as long as the file stays as it is.
pub(crate) fn overrule(root: &Path) -> io::Result<()> {
    let Some(mut kept) = kept(root) else { return Ok(()) };
    let now = Config::bytes_in(root);
    kept.overruled = (!kept.is(&now)).then(|| id_of(&now));
    kept.earlier.extend(kept.overruled.clone().filter(|it| !kept.earlier.contains(it)));
    write(&kept_in(root), &stored::encode(&kept))
}

/// Whether the file is as a session has once made it.
pub(crate) fn was_overruled(root: &Path) -> bool {
    kept(root).is_some_and(|kept| kept.earlier.contains(&id_of(&Config::bytes_in(root))))
}

/// Puts the file in force as it is.
pub(crate) fn accept(root: &Path) -> io::Result<()> {
    let now = Config::bytes_in(root);
    let (id, is_missing) = (id_of(&now), matches!(now, Ok(None)));
    let earlier = kept(root).into_iter().flat_map(|kept| kept.earlier).filter(|it| *it != id).collect();
    match now.ok().flatten().filter(|bytes| Config::parse(bytes).is_ok()) {
        Some(bytes) => write(&kept_in(root), &stored::encode(&Kept { bytes, overruled: None, earlier })),
        None => {
            if_present(std::fs::remove_file(kept_in(root)))?;
            // Without a note of its own, a linked work tree goes by the main one's.
            let needs_note = is_missing && kept(root).is_some();
            let no_settings = Kept { bytes: Vec::new(), overruled: None, earlier };
            if needs_note { write(&kept_in(root), &stored::encode(&no_settings)) } else { Ok(()) }
        }
    }
}

/// The files in which all this is noted.
pub(crate) fn notes(root: &Path) -> [PathBuf; 2] {
    [kept_in(root), mark_of(root).0]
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
    GitDirs::of_work_tree(root).map_or_else(|| root.join(OWN_DIR).join("settings"), |git| git.own.join(KEPT))
}

/// A new work tree may have been given a session's change through a commit.
fn kept(root: &Path) -> Option<Kept> {
    let read = |file: PathBuf| stored::decode::<Kept>(&std::fs::read(file).ok()?);
    read(kept_in(root)).or_else(|| {
        let main = read(GitDirs::of_work_tree(root).filter(|git| git.own != git.common)?.common.join(KEPT))?;
        let now = id_of(&Config::bytes_in(root));
        main.earlier.contains(&now).then_some(Kept { overruled: Some(now), ..main })
    })
}

/// The settings that are in force instead of the file.
pub(crate) fn in_force_instead(root: &Path) -> Option<Vec<u8>> {
    kept(root).filter(|kept| kept.overruled.is_some()).map(|kept| kept.bytes)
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
