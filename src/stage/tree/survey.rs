//! One parallel pass over the working tree, which decides what belongs in the stage and stamps each file.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::rules::{Rules, is_cache, user_excludes};
use super::tracked::Tracked;
use super::{File, Folder, MountMode, Node, Origin, Role, Tree, TreeEntry, shared};
use crate::disk::if_present;
use crate::platform::{FileKind, Listing};
use crate::project::{GitDirs, Patterns, Project, ProjectPath};
use crate::stage::fs::{Moment, Stamp, at, read_regular};
use crate::stage::home::variable;

const LINKED_BY_DEFAULT: [&str; 2] = ["node_modules", ".venv"];
/// Variables that name the tools in use. If those are installed in the project, the stage needs them too.
const TOOL_HOMES: [&str; 4] = ["VIRTUAL_ENV", "CONDA_PREFIX", "CARGO_HOME", "RUSTUP_HOME"];

struct Survey<'a> {
    project: &'a Project,
    mount: MountMode,
    changed: &'a [ProjectPath],
    includes: [Patterns; 2],
    tool_homes: Vec<PathBuf>,
    user_excludes: Vec<u8>,
    began: Moment,
    shared: Mutex<Vec<PathBuf>>,
}

/// The rules for the entries of one directory.
#[derive(Clone)]
struct Scope {
    rules: Rules,
    tracked: Arc<Tracked>,
    ignored: Ignored,
}

/// What becomes of ignored files that no pattern includes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ignored {
    LeftOut,
    Copied,
}

impl Tree {
    /// The working tree as it is. A directory that holds one of `changed` is copied rather than shared, since laying
    /// the change there would put it into the project.
    pub fn survey(project: &Project, mount: MountMode, changed: &[ProjectPath]) -> io::Result<Tree> {
        let listed = read_regular(&project.root.join(".worktreeinclude")).unwrap_or_default();
        let (listed, ..) = encoding_rs::UTF_8.decode(&listed);
        let listed = listed.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        let listed = Patterns::new(listed.filter(|line| Patterns::new([line]).is_ok())).unwrap_or_default();
        let in_project = |dir: PathBuf| Some(dir.canonicalize().ok()?.strip_prefix(&project.root).ok()?.to_owned());
        let survey = Survey {
            project,
            mount,
            changed,
            includes: [project.config.stage.include.clone(), listed],
            tool_homes: TOOL_HOMES.into_iter().filter_map(variable).filter_map(in_project).collect(),
            user_excludes: user_excludes(project),
            began: Moment::now(),
            shared: Mutex::default(),
        };
        let top = Path::new("");
        let root = survey.folder(top, survey.scope_of_repository(project.git.clone(), top, Ignored::LeftOut))?;
        let mut shared = survey.shared.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
        shared.sort();
        let index = project.git.as_ref().map(|git| git.own.join("index"));
        Ok(Tree { root: root.unwrap_or_default(), shared, index, removed: Vec::new() })
    }
}

impl Survey<'_> {
    /// `None` for a directory that is left out of the stage.
    fn folder(&self, dir: &Path, mut scope: Scope) -> io::Result<Option<Folder>> {
        let full = self.project.root.join(dir);
        let Some(mut listing) = if_readable(Listing::of(&full)).map_err(at(&full))? else { return Ok(None) };
        let is_nested = !dir.as_os_str().is_empty() && listing.kind(".git").is_some();
        if is_nested
            && !matches!(scope.rules, Rules::Everything)
            && !scope.tracked.has_any_under(dir)?
            && let Some(git) = GitDirs::of_work_tree(&full)
        {
            scope = self.scope_of_repository(Some(git), dir, scope.ignored);
        } else if is_cache(dir, &listing) {
            let is_wanted = scope.ignored == Ignored::Copied
                || self.is_included(dir, FileKind::Directory)
                || self.includes.iter().any(|patterns| names_something_under(patterns, dir));
            if !is_wanted && !scope.tracked.has_any_under(dir)? {
                return Ok(None);
            }
            scope.rules = Rules::Everything;
        }
        if listing.kind(".gitignore").is_some() {
            scope.rules = scope.rules.with_file_of(&self.project.root, dir);
        }

        let (mut entries, mut dirs) = (Vec::with_capacity(listing.entries.len()), Vec::new());
        let mut path = dir.to_owned();
        for (name, kind) in std::mem::take(&mut listing.entries).into_iter().filter(|(name, _)| name != ".git") {
            path.push(&name);
            if kind == FileKind::Directory {
                dirs.push((name, path.clone()));
            } else if let Some(entry) = self.linked_packages(&path, kind, &scope).map_err(at(&path))? {
                entries.push((name, entry));
            } else if let Some(role) = self.role_of_file(&path, kind, &scope)?
                && let Some(node) = self.leaf(&listing, &name, &path).map_err(at(&path))?
            {
                entries.push((name, TreeEntry { node, role }));
            }
            dir.clone_into(&mut path);
        }
        drop(listing);
        let folders: Vec<_> = dirs
            .into_par_iter()
            .map(|(name, path)| Ok(self.directory(&path, &scope)?.map(|entry| (name, entry))))
            .collect::<io::Result<_>>()?;
        entries.extend(folders.into_iter().flatten());
        Ok(Some(Folder { entries: entries.into_iter().collect(), rules: Some(scope.rules) }))
    }

    fn role_of_file(&self, path: &Path, kind: FileKind, scope: &Scope) -> io::Result<Option<Role>> {
        if kind == FileKind::Symlink && self.leads_to_output(path) && !scope.tracked.has(path)? {
            return Ok(None);
        }
        if !scope.rules.ignores(path, kind) || scope.tracked.has(path)? {
            return Ok(Some(Role::Source));
        }
        let is_wanted = scope.ignored == Ignored::Copied
            || self.is_included(path, kind)
            || kind == FileKind::Symlink && self.is_linked(path);
        Ok(is_wanted.then_some(Role::Included))
    }

    /// Whether a link leads to build output, which the stage would then share with the project. Cargo does not tag a
    /// directory that someone else made.
    fn leads_to_output(&self, link: &Path) -> bool {
        let full = self.project.root.join(link);
        let is_cargos = || link.ends_with("target") && full.with_file_name("Cargo.toml").exists() && full.is_dir();
        (full.join("CACHEDIR.TAG").exists() || is_cargos())
            && !self.is_linked(link)
            && !self.is_included(link, FileKind::Directory)
    }

    /// What stands for a dependency directory that is itself a link, if the link would lead back to the sources.
    fn linked_packages(&self, path: &Path, kind: FileKind, scope: &Scope) -> io::Result<Option<TreeEntry>> {
        if kind != FileKind::Symlink || self.mount == MountMode::Mounted || !self.is_linked(path) {
            return Ok(None);
        }
        let entry = if_readable(shared::stand_in_for_link(&self.project.root, path))?.flatten();
        Ok(if entry.is_some() && scope.tracked.has(path)? { None } else { entry })
    }

    /// `None` for a pipe, a socket, a device, and what went away since it was listed.
    fn leaf(&self, listing: &Listing, name: &OsStr, path: &Path) -> io::Result<Option<Node>> {
        let Some(stat) = if_readable(listing.stat(name))?.flatten() else {
            return Ok(None);
        };
        Ok(match stat.kind() {
            FileKind::Regular => Some(Node::File(File {
                origin: Origin::Working,
                stamp: Stamp::of(&stat),
                is_settled: Moment::when_settled(&stat) < self.began,
            })),
            FileKind::Symlink => if_present(self.project.root.join(path).read_link())?.map(Node::Link),
            _ => None,
        })
    }

    fn directory(&self, dir: &Path, outer: &Scope) -> io::Result<Option<TreeEntry>> {
        if ProjectPath::new(&dir.to_string_lossy()).is_some_and(|path| self.project.is_internal(&path)) {
            return Ok(None);
        }
        let mut scope = outer.clone();
        let is_ignored = outer.rules.ignores(dir, FileKind::Directory);
        if is_ignored {
            // A submodule is tracked as a whole, and has rules of its own.
            scope.rules = if outer.tracked.has(dir)? { Rules::Nothing } else { Rules::Everything };
        }
        if self.is_linked(dir) && !outer.tracked.has(dir)? {
            if self.changed.iter().any(|path| Path::new(path.as_str()).starts_with(dir)) {
                scope.ignored = Ignored::Copied;
            } else if is_ignored || !outer.tracked.has_any_under(dir)? {
                self.shared.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).push(dir.to_owned());
                return shared::stand_in(&self.project.root, dir, self.mount).map(Some).map_err(at(dir));
            }
        }
        let is_left_out = matches!(scope.rules, Rules::Everything)
            && scope.ignored == Ignored::LeftOut
            && !self.is_included(dir, FileKind::Directory);
        if is_left_out && !self.may_hold_extras(dir) && !outer.tracked.has_any_under(dir)? {
            return Ok(None);
        }
        let folder = self.folder(dir, scope)?.filter(|folder| !is_left_out || !folder.entries.is_empty());
        Ok(folder.map(|folder| TreeEntry { node: Node::Folder(folder), role: Role::Source }))
    }

    fn scope_of_repository(&self, git: Option<GitDirs>, dir: &Path, ignored: Ignored) -> Scope {
        let rules = Rules::of_repository(git.as_ref(), dir, &self.user_excludes);
        Scope { rules, tracked: Arc::new(Tracked::new(git, dir)), ignored }
    }

    fn is_included(&self, path: &Path, kind: FileKind) -> bool {
        let path = path.to_string_lossy();
        let covers = if kind == FileKind::Directory { Patterns::covers_dir } else { Patterns::covers };
        self.includes.iter().any(|patterns| covers(patterns, &path))
    }

    fn is_linked(&self, dir: &Path) -> bool {
        self.tool_homes.iter().any(|home| home == dir)
            || match &self.project.config.stage.link {
                // A pattern covers a directory's contents too, but only the directory itself is linked.
                Some(patterns) => {
                    let covers = |dir: &Path| patterns.covers_dir(&dir.to_string_lossy());
                    covers(dir) && !dir.parent().is_some_and(covers)
                }
                None => LINKED_BY_DEFAULT.iter().any(|name| dir.ends_with(name)),
            }
    }

    /// Whether an ignored directory has to be searched for things to include or to link.
    fn may_hold_extras(&self, dir: &Path) -> bool {
        let floats = |line: &String| !line.starts_with('!') && !line.trim_end_matches('/').contains('/');
        self.includes.iter().any(|patterns| patterns.lines().iter().any(floats))
            || self.includes.iter().chain(&self.project.config.stage.link).any(|p| names_something_under(p, dir))
            || self.tool_homes.iter().any(|home| home.starts_with(dir))
    }
}

/// Whether a pattern with a directory in it could match beneath `dir`.
fn names_something_under(patterns: &Patterns, dir: &Path) -> bool {
    let dir = format!("{}/", dir.to_string_lossy());
    let anchored = patterns.lines().iter().filter(|line| !line.starts_with('!'));
    anchored.filter(|line| line.trim_end_matches('/').contains('/')).any(|line| {
        let line = line.strip_prefix("./").unwrap_or(line).trim_start_matches('/');
        match line.find(['*', '?', '[', '{', '\\']) {
            Some(wild) => line[..wild].starts_with(&dir) || dir.starts_with(&line[..wild]),
            None => line.starts_with(&dir),
        }
    })
}

/// What this user may not read, a verifier could not read in the project either.
fn if_readable<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        other => if_present(other),
    }
}
