//! Path policy: from the path that a caller typed to one that may be touched. No flag lifts it.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::PoisonError;

use super::{CONFIG_FILE, OWN_DIR, Project, folded};
use crate::base::platform::{self, os_str};
use crate::base::{Content, ProjectError, ProjectPath, Protection, Result};

/// The settings files that `setup` writes. An agent that could change them could switch the gate off.
const HOST_SETTINGS: [&str; 10] = [
    ".claude/settings.json",
    ".mcp.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".cursor/mcp.json",
    ".cursor/hooks.json",
    ".github/hooks/editgate.json",
    ".github/mcp.json",
    ".opencode/plugins/editgate.js",
];

const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// What a path means when its last component is a symlink.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LastLink {
    Follow,
    Keep,
}

/// For a path with a change that has not landed: `Some` of the link that will be there, or of `None` if no link will.
pub(crate) type Overlay<'a> = &'a dyn Fn(&ProjectPath) -> Option<Option<Content>>;

impl Project {
    /// Resolves a caller's path, and holds it and every link on the way against the policy.
    pub fn resolve(&self, given: &str, last: LastLink, access: Access) -> Result<ProjectPath> {
        self.resolve_over(given, last, access, &|_| None)
    }

    /// The same, in a tree where `overlay` has the last word on the paths that it knows.
    pub fn resolve_over(
        &self,
        given: &str,
        last: LastLink,
        access: Access,
        overlay: Overlay<'_>,
    ) -> Result<ProjectPath> {
        let read_link = |at: &Path| {
            let inside = at.strip_prefix(&self.root).ok().and_then(Path::to_str).and_then(ProjectPath::new);
            match inside.and_then(|path| overlay(&path)) {
                Some(link) => link.map(|link| os_str(&link.bytes).into()),
                None => at.read_link().ok(),
            }
        };
        let too_long = given.len() > MAX_PATH_BYTES || given.split('/').any(|name| name.len() > MAX_NAME_BYTES);
        if given.is_empty() || given.contains('\0') || too_long {
            let fault = if too_long {
                "is too long"
            } else if given.is_empty() {
                "is empty"
            } else {
                "holds a NUL character"
            };
            return Err(ProjectError::BadPath(fault).into());
        }
        let mut other_names = Vec::new();
        let target = walk(&self.cwd, &from_home(&self.cwd, given)?, last, Some(self), &read_link, &mut other_names)
            .map_err(|cause| ProjectError::Unresolvable { given: given.into(), cause })?;
        let relative = target
            .strip_prefix(&self.root)
            .map_err(|_| ProjectError::Outside { given: given.into(), root: self.root.clone() })?;
        let path =
            relative.to_str().and_then(ProjectPath::new).ok_or_else(|| ProjectError::NameNotUtf8(given.into()))?;
        for name in other_names {
            if let Some(name) = name.strip_prefix(&self.root).ok().and_then(Path::to_str).and_then(ProjectPath::new) {
                self.permit(&name, access)?;
            }
        }
        self.permit(&path, access)?;
        Ok(path)
    }

    /// What a caller's path may mean: the name itself, then what it leads to. Either is left out if it may not be read.
    pub fn name_and_target(&self, given: &str) -> impl Iterator<Item = ProjectPath> + use<> {
        [LastLink::Keep, LastLink::Follow].map(|last| self.resolve(given, last, Access::Read)).into_iter().flatten()
    }

    /// A caller's path with no link followed. It only names; nothing may be opened by it.
    pub fn as_spelled(&self, given: &str) -> Option<ProjectPath> {
        let spelled =
            walk(&self.cwd, &from_home(&self.cwd, given).ok()?, LastLink::Keep, Some(self), &|_| None, &mut Vec::new())
                .ok()?;
        ProjectPath::new(spelled.strip_prefix(&self.root).ok()?.to_str()?)
    }

    /// Holds a resolved path against the policy.
    pub fn permit(&self, path: &ProjectPath, access: Access) -> Result<()> {
        let (text, rules) = (path.as_str(), &self.config.paths);
        let any_spelling = folded(text);
        let is = |name: &&str| any_spelling == *name;
        let by = if self.is_internal(path) {
            Protection::Internal
        } else if rules.hide.covers(text) {
            Protection::Hidden
        } else if access == Access::Read {
            return Ok(());
        } else if is(&CONFIG_FILE) || HOST_SETTINGS.iter().any(is) || self.holds_settings(path) {
            Protection::Settings
        } else if rules.protect.covers(text) {
            Protection::Protected
        } else if rules.write.as_ref().is_some_and(|write| !write.covers(text)) {
            Protection::NotWritable
        } else {
            return Ok(());
        };
        Err(ProjectError::Protected { path: path.clone(), by }.into())
    }

    pub fn may_read(&self, path: &ProjectPath) -> bool {
        self.permit(path, Access::Read).is_ok()
    }

    /// Whether it lies in a git directory or in the history.
    pub fn is_internal(&self, path: &ProjectPath) -> bool {
        let full = self.root.join(path.as_str());
        let in_store = match full.strip_prefix(&self.store_parent) {
            // The histories' parent may be an ancestor of the project, which does not make the project a history.
            Ok(_) if self.store_parent == self.root => {
                path.as_str().split('/').next().is_some_and(|top| top.ends_with(".git"))
            }
            Ok(_) => !self.root.starts_with(&self.store_parent),
            Err(_) => false,
        };
        in_store
            || path.as_str().split('/').any(|name| is_dot_git(name) || name.eq_ignore_ascii_case(OWN_DIR))
            || self.git.as_ref().is_some_and(|git| full.starts_with(&git.common) && !self.root.starts_with(&git.common))
    }

    /// Whether a settings file is a link to `path`, or lies behind `path` as a link to a directory.
    fn holds_settings(&self, path: &ProjectPath) -> bool {
        let full = self.root.join(path.as_str());
        let names = || HOST_SETTINGS.iter().chain(&[CONFIG_FILE]);
        let targets = || names().filter_map(|name| physical(&self.root, Path::new(name)).ok()).collect();
        let is_above = |name: &&str| name.strip_prefix(path.as_str()).is_some_and(|rest| rest.starts_with('/'));
        names().any(is_above) && full.is_symlink()
            || self
                .settings_files
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get_or_insert_with(targets)
                .contains(&full)
    }
}

/// A path that starts as one in the home directory does for a shell, unless `dir` has something of that very name.
pub(crate) fn from_home(dir: &Path, given: &str) -> Result<PathBuf> {
    let (first, rest) = given.split_once('/').unwrap_or((given, ""));
    let is_own = ["~", "$HOME", "${HOME}"].contains(&first);
    let is_of_a_user =
        given.contains('/') && first.strip_prefix('~').is_some_and(|it| it.starts_with(char::is_alphabetic));
    match std::env::home_dir() {
        _ if !is_own && !is_of_a_user || dir.join(first).symlink_metadata().is_ok() => Ok(given.into()),
        Some(home) if is_own => Ok(home.join(rest.trim_start_matches('/'))),
        _ => Err(ProjectError::BadPath("starts in a home directory; put ./ before it if that is its name").into()),
    }
}

/// `.git` in any spelling that some file system takes for it.
fn is_dot_git(name: &str) -> bool {
    use gix::validate::path::component::Options;
    let options = Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    !name.is_empty() && gix::validate::path::component(name.into(), None, options).is_err()
}

/// `path` from `base` with every link resolved, whether or not it exists.
pub(crate) fn physical(base: &Path, path: &Path) -> io::Result<PathBuf> {
    walk(base, path, LastLink::Follow, None, &|at| at.read_link().ok(), &mut Vec::new())
}

/// Resolves as the kernel would. `other_names` gets the name that the file has through each link on the way.
fn walk(
    base: &Path,
    path: &Path,
    last: LastLink,
    names_of: Option<&Project>,
    read_link: &dyn Fn(&Path) -> Option<PathBuf>,
    other_names: &mut Vec<PathBuf>,
) -> io::Result<PathBuf> {
    let steps = |path: &Path| -> Vec<OsString> {
        path.components()
            .rev()
            .filter(|step| *step != Component::CurDir)
            .map(|step| step.as_os_str().to_owned())
            .collect()
    };
    let (mut at, mut ahead, mut links) = (base.to_owned(), steps(path), 0);
    while let Some(step) = ahead.pop() {
        if step == ".." {
            at.pop();
            continue;
        }
        at.push(names_of.and_then(|project| project.true_name(&at, &step)).map_or(step, Into::into));
        if ahead.is_empty() && last == LastLink::Keep {
            break;
        }
        if let Some(target) = read_link(&at) {
            links += 1;
            if links > MAX_LINKS {
                return Err(platform::fs::too_many_links());
            }
            other_names.push(ahead.iter().rev().fold(at.clone(), |name, step| name.join(step)));
            at.pop();
            ahead.extend(steps(&target));
        }
    }
    Ok(at)
}
