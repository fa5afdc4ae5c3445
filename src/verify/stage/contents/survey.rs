//! From a scan of the working tree to what belongs in the stage: its sources, what is included, and what is shared.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;

use super::{File, Folder, MountMode, Node, Origin, Role, Tree, TreeEntry, shared};
use crate::base::path::ProjectPath;
use crate::base::platform::fs::{at, if_present, if_readable, read_regular};
use crate::base::platform::{FileKind, Listing, variable};
use crate::repo::project::{Patterns, Project};
use crate::repo::tree::{FileStat, Found, Reach, Rules, Scanned, Scope, scan};

const LINKED_BY_DEFAULT: [&str; 2] = ["node_modules", ".venv"];
/// Variables that name the tools in use. If those are installed in the project, the stage needs them too.
const TOOL_HOMES: [&str; 4] = ["VIRTUAL_ENV", "CONDA_PREFIX", "CARGO_HOME", "RUSTUP_HOME"];

struct Survey<'a> {
    project: &'a Project,
    mount: MountMode,
    includes: [Patterns; 2],
    tool_homes: Vec<PathBuf>,
    /// Directories that would be shared, but hold a changed file.
    copied: BTreeSet<PathBuf>,
    shared: Mutex<BTreeSet<PathBuf>>,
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
        let mut survey = Survey {
            project,
            mount,
            includes: [project.config.stage.include.clone(), listed],
            tool_homes: TOOL_HOMES.into_iter().filter_map(variable).filter_map(in_project).collect(),
            copied: BTreeSet::new(),
            shared: Mutex::default(),
        };
        let holding = changed.iter().flat_map(|path| Path::new(path.as_str()).ancestors());
        survey.copied =
            holding.filter(|dir| !dir.as_os_str().is_empty() && survey.is_linked(dir)).map(Path::to_owned).collect();
        let scanned = scan(project, &survey)?;
        let shared = std::mem::take(survey.shared.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner()));
        let root = survey.folder(Path::new(""), scanned, &shared)?;
        let index = project.git.as_ref().map(|git| git.own.join("index"));
        Ok(Tree { root, shared: shared.into_iter().collect(), index, removed: Vec::new() })
    }
}

impl Reach for Survey<'_> {
    const ENTERS_REPOSITORIES: bool = true;
    const MAX_UNTRACKED_FILES: Option<usize> = None;

    fn enters(&self, dir: &Path, scope: &Scope) -> io::Result<bool> {
        if self.is_linked(dir)
            && !self.copied.contains(dir)
            && !scope.tracked.has(dir)?
            && (scope.is_ignored() || !scope.tracked.has_any_under(dir)?)
        {
            self.shared.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).insert(dir.to_owned());
            return Ok(false);
        }
        Ok(!scope.is_ignored()
            || self.is_wanted(dir, FileKind::Directory)
            || self.may_hold_extras(dir)
            || scope.tracked.has_any_under(dir)?)
    }

    fn stays_in(&self, dir: &Path, listing: &Listing, scope: &mut Scope) -> io::Result<bool> {
        if !is_cache(dir, listing) {
            return Ok(true);
        }
        scope.rules = Rules::Everything;
        Ok(self.is_wanted(dir, FileKind::Directory)
            || self.includes.iter().any(|patterns| names_something_under(patterns, dir))
            || scope.tracked.has_any_under(dir)?)
    }

    fn takes_ignored(&self, file: &Path, kind: FileKind) -> bool {
        self.is_wanted(file, kind) || kind == FileKind::Symlink && self.is_linked(file)
    }
}

impl Survey<'_> {
    fn folder(&self, dir: &Path, scanned: Scanned, shared: &BTreeSet<PathBuf>) -> io::Result<Folder> {
        let Scanned { scope, entries: found } = scanned;
        let (mut entries, mut dirs) = (Vec::with_capacity(found.len()), Vec::new());
        for (name, found) in found {
            let entry = match found {
                Found::File(file) if file.kind == FileKind::Symlink => {
                    self.link(&dir.join(&name), file, &scope).map_err(at(&dir.join(&name)))?
                }
                Found::File(file @ FileStat { stamp, is_settled, .. }) => {
                    let node = Node::File(File { origin: Origin::Working, stamp, is_settled });
                    Some(TreeEntry { node, role: role_of(file) })
                }
                Found::Directory(inner) => {
                    dirs.push((name, inner));
                    continue;
                }
                Found::LeftOut(_) => {
                    let stand_in =
                        |dir: &PathBuf| shared::stand_in(&self.project.root, dir, self.mount).map_err(at(dir));
                    shared.get(&dir.join(&name)).map(stand_in).transpose()?
                }
            };
            entries.extend(entry.map(|entry| (name, entry)));
        }
        let folders = dirs.into_par_iter().map(|(name, inner)| {
            let path = dir.join(&name);
            let was_only_searched = inner.scope.is_ignored() && !self.is_wanted(&path, FileKind::Directory);
            let folder = self.folder(&path, *inner, shared)?;
            let is_wanted = !was_only_searched || !folder.entries.is_empty();
            Ok(is_wanted.then_some((name, TreeEntry { node: Node::Folder(folder), role: Role::Source })))
        });
        entries.extend(folders.collect::<io::Result<Vec<_>>>()?.into_iter().flatten());
        Ok(Folder { entries: entries.into_iter().collect(), rules: Some(scope.rules) })
    }

    fn link(&self, path: &Path, link: FileStat, scope: &Scope) -> io::Result<Option<TreeEntry>> {
        // A dependency directory that is itself a link may lead back to the project's sources.
        if self.mount == MountMode::Unmounted
            && self.is_linked(path)
            && let Some(entry) = if_readable(shared::stand_in_for_link(&self.project.root, path))?.flatten()
            && !scope.tracked.has(path)?
        {
            return Ok(Some(entry));
        }
        if self.leads_to_output(path) && !scope.tracked.has(path)? {
            return Ok(None);
        }
        let target = if_present(self.project.root.join(path).read_link())?;
        Ok(target.map(|target| TreeEntry { node: Node::Link(target), role: role_of(link) }))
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

    /// Whether it is copied even if it is ignored.
    fn is_wanted(&self, path: &Path, kind: FileKind) -> bool {
        self.copied.iter().any(|dir| path.starts_with(dir)) || self.is_included(path, kind)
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

/// Whether a directory declares itself build output. Copying one would make old output look newer than its sources,
/// so it counts as ignored even where no rule says so.
pub(in crate::verify::stage) fn is_cache(dir: &Path, listing: &Listing) -> bool {
    dir.file_name().is_some_and(|name| name == "__pycache__" || listing.kind("CACHEDIR.TAG").is_some())
}

fn role_of(file: FileStat) -> Role {
    if file.is_ignored { Role::Included } else { Role::Source }
}
