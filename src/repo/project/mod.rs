//! The project: where it is, how it is configured, which paths may be touched, and safe reading of its files.
//! Nothing here writes a working file.

mod attributes;
mod commit;
mod commits;
mod committing;
pub(crate) mod config;
mod diff;
mod files;
mod names;
mod patterns;
mod policy;
mod pre_commit;
mod scratch;
mod settings;
mod sparse;
pub(crate) mod trust;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use crate::base::disk::Dir;
use crate::base::{Content, IoContext, Mode, ProjectError, ProjectPath, Result};
use crate::repo::git::GitDirs;

pub(crate) use commit::{Commit, ToCommit};
pub(crate) use commits::Commits;
pub(crate) use committing::{Committing, PROMOTING};
pub(crate) use config::Config;
pub(crate) use files::{DiskEntry, WorkingFile};
pub(crate) use names::{Names, Unlanded, folded};
pub(crate) use patterns::Patterns;
pub(crate) use policy::{Access, LastLink, from_home, physical};

pub(crate) const CONFIG_FILE: &str = ".editgate.toml";
/// Holds the history of a project outside git.
pub(crate) const OWN_DIR: &str = ".editgate";

#[derive(Debug)]
pub(crate) struct Project {
    /// Absolute, without links.
    pub root: PathBuf,
    /// Where relative paths start. Absolute, without links.
    pub cwd: PathBuf,
    /// `None` outside git.
    pub git: Option<GitDirs>,
    /// The object format of versions and revisions.
    pub hash: gix::hash::Kind,
    pub config: Config,
    /// The directory that holds the history. Absolute; it may not exist yet.
    pub store_parent: PathBuf,
    pub dir: Dir,
    pub names: Names,
    settings: OnceLock<Option<gix::config::File>>,
    left_out: OnceLock<Option<BTreeSet<String>>>,
    /// By directory.
    attribute_files: Mutex<HashMap<ProjectPath, attributes::AttributeFiles>>,
    /// Where the names of the settings files lead.
    settings_files: Mutex<Option<Vec<PathBuf>>>,
}

impl Project {
    /// Finds the project around `cwd`, and reads its config.
    pub fn discover(cwd: &Path) -> Result<Project> {
        Project::discover_with(cwd, Config::load)
    }

    /// The same, with a config from elsewhere; `load` gets the root.
    pub fn discover_with(cwd: &Path, load: impl FnOnce(&Path) -> Result<Config>) -> Result<Project> {
        let cwd = directory(cwd)?;
        let (root, git) = find_root(&cwd)?;
        let config = load(&root)?;
        Project::at(root, cwd, git, config)
    }

    /// The project around `cwd`, or else one with `cwd` as its root; in both cases with the default config.
    pub fn discover_or_begin(cwd: &Path) -> Result<Project> {
        let cwd = directory(cwd)?;
        let (root, git) = find_root(&cwd).unwrap_or_else(|_| (cwd.clone(), None));
        Project::at(root, cwd, git, Config::default())
    }

    fn at(root: PathBuf, cwd: PathBuf, git: Option<GitDirs>, mut config: Config) -> Result<Project> {
        let hash = git.as_ref().map_or(Ok(gix::hash::Kind::Sha1), GitDirs::object_format)?;
        let named = crate::base::platform::variable("EDITGATE_DIR");
        let store_parent = match (named.or_else(|| config.store.clone()).map(with_home_expanded), &git) {
            (Some(named), _) => physical(&root, &named).cannot(format_args!("resolve {}", named.display()))?,
            (None, Some(git)) if !has_history_from_before_git(&root, git, hash) => git.common.join("editgate"),
            (None, _) => root.join(OWN_DIR),
        };
        let dir = Dir::open(&root).cannot(format_args!("open {}", root.display()))?;
        let names = Names::of(&root);
        if names.folds_case {
            config.ignore_case();
        }
        let mut project = Project {
            root,
            cwd,
            git,
            hash,
            config,
            store_parent,
            dir,
            names,
            settings: OnceLock::new(),
            left_out: OnceLock::new(),
            attribute_files: Mutex::default(),
            settings_files: Mutex::default(),
        };
        let dirs = Vec::from_iter(project.config.verify.iter().map(|verifier| project.as_stored(&verifier.dir)));
        project.config.verify.iter_mut().zip(dirs).for_each(|(verifier, dir)| verifier.dir = dir);
        let inside = project.cwd.strip_prefix(&project.root).ok().and_then(Path::to_str).and_then(ProjectPath::new);
        let cwd = inside.filter(|inside| !inside.as_str().is_ascii()).map(|inside| project.as_stored(&inside));
        Ok(Project { cwd: cwd.map_or(project.cwd.clone(), |cwd| project.root.join(cwd.as_str())), ..project })
    }

    /// Whether it has settings that are not obeyed, since it is not trusted.
    pub fn is_unheeded(&self) -> bool {
        self.config.standing == trust::Standing::Untrusted && self.root.join(CONFIG_FILE).exists()
    }

    /// Bytes with their version in this project.
    pub fn content(&self, bytes: Vec<u8>, mode: Mode) -> Content {
        Content::new(self.hash, bytes, mode)
    }
}

/// Such a history is in SHA-1, and stays where it is.
fn has_history_from_before_git(root: &Path, git: &GitDirs, hash: gix::hash::Kind) -> bool {
    !git.common.join("editgate/main.git").exists()
        && git.own == git.common
        && hash == gix::hash::Kind::Sha1
        && root.join(OWN_DIR).symlink_metadata().is_ok_and(|own| own.is_dir())
        && root.join(OWN_DIR).join("main.git").exists()
}

fn directory(path: &Path) -> Result<PathBuf> {
    let found = path.canonicalize().ok().filter(|path| path.is_dir());
    found
        .map(|path| Names::default().respelled(Path::new(""), &path))
        .ok_or_else(|| ProjectError::NotADirectory(path.into()).into())
}

fn with_home_expanded(path: PathBuf) -> PathBuf {
    path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(path)
}

fn find_root(cwd: &Path) -> Result<(PathBuf, Option<GitDirs>)> {
    if let Some((root, git)) = cwd.ancestors().find_map(|dir| Some((dir, GitDirs::of_work_tree(dir)?))) {
        return Ok((root.to_owned(), Some(git)));
    }
    let root = cwd
        .ancestors()
        .find(|dir| dir.join(CONFIG_FILE).exists())
        .ok_or_else(|| ProjectError::NoProject(cwd.into()))?;
    Ok((root.to_owned(), None))
}
