//! What the stage should hold. `survey` and `git_tree` work that out; the mirror puts it on disk.

mod git_tree;
mod ignored;
mod packages;
mod survey;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::base::platform::os_str;
use crate::base::{Content, ProjectPath, Version, digest};
use crate::content::change::Change;
use crate::repo::project::folded;
use crate::repo::tree::{Entry, Item, Laid, Role, Tree};

pub(crate) use git_tree::GitTree;
pub(super) use ignored::stays_behind;
pub(super) use survey::{ends_in, is_a_database, is_a_log, is_a_pid_file, is_cache};

/// A tree, and what else verifiers find in the stage.
pub(super) struct Contents {
    tree: Tree,
    /// The directories of packages and the large ignored ones. They get an overlay if possible, and else a copy.
    pub shared: Vec<PathBuf>,
    /// The large ones, each with a stamp.
    pub large: BTreeMap<PathBuf, u64>,
    /// The other ignored files and directories, and a stamp of all but the packages.
    pub ignored: Vec<PathBuf>,
    pub ignored_stamp: u64,
    /// Whether verifiers are asked about some of its paths, rather than about all of it.
    pub is_judged_in_part: bool,
    /// What the working tree has at the paths over which something has been laid.
    surveyed: BTreeMap<PathBuf, Option<Version>>,
    /// What the changes under judgement start from.
    before: BTreeMap<PathBuf, Option<Version>>,
    /// The index that git should find in the stage.
    pub index: Option<PathBuf>,
    /// Files that the project may still have, but that were taken out of the tree.
    pub removed: BTreeSet<PathBuf>,
    /// If the tree is one of git's.
    submodules: Option<Vec<PathBuf>>,
    /// Untracked logs and local databases, and the directories of installed packages.
    not_in_id: BTreeSet<PathBuf>,
    packages: u64,
}

/// Where verifiers see the stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MountMode {
    /// At the project's own path.
    Mounted,
    /// At its path in the cache, so every reference to the project's path has to be redirected.
    Unmounted,
}

impl Deref for Contents {
    type Target = Tree;

    fn deref(&self) -> &Tree {
        &self.tree
    }
}

impl Contents {
    /// As [`Tree::lay`].
    pub fn lay<'a>(&mut self, files: impl Iterator<Item = (&'a ProjectPath, Option<&'a Content>)> + Clone) {
        for (path, content) in files.clone() {
            let path = Path::new(path.as_str());
            self.note_surveyed(path);
            if content.is_none() {
                self.removed.insert(path.into());
            }
        }
        self.tree.lay(files);
    }

    fn note_surveyed(&mut self, path: &Path) {
        let version = self.version(path);
        self.surveyed.entry(path.into()).or_insert(version);
    }

    pub fn set_judged(&mut self, changes: &[Change]) {
        let before = |change: &Change| (change.path.as_str().into(), change.before.as_ref().map(|it| it.version));
        self.before = changes.iter().map(before).collect();
    }

    pub fn version(&self, path: &Path) -> Option<Version> {
        Some(self.leaf(path)?.entry.file()?.version)
    }

    /// The files that differ from the working tree, or from what the changes start from.
    pub fn on_trial(&self) -> BTreeMap<String, Option<Version>> {
        let differing = self.surveyed.iter().chain(&self.before).filter(|(path, then)| self.version(path) != **then);
        differing.map(|(path, _)| (path.to_string_lossy().into_owned(), self.version(path))).collect()
    }

    /// Whether that version of a file is behind it: the changes start from it, or both it and the working tree have it.
    /// One that `has_failed` does not count while it is still under judgement.
    pub fn builds_on(&self, path: &str, version: Option<Version>, has_failed: bool) -> bool {
        let path = Path::new(path);
        let is_in_both = self.version(path) == version && self.surveyed.get(path).is_none_or(|it| *it == version);
        self.before.get(path).map_or(is_in_both, |before| *before == version || is_in_both && !has_failed)
    }

    pub fn is_packages(&self, dir: &Path) -> bool {
        self.not_in_id.contains(dir) && !is_a_log(dir)
    }

    /// Names all that a verdict is about: the files with their modes, and the installed packages.
    pub fn id(&self) -> String {
        let databases = Vec::from_iter(self.not_in_id.iter().filter(|path| is_a_database(path)));
        digest(format!("{} {} {databases:?}", self.tree.id(&self.not_in_id), self.packages))
    }

    /// Those of `paths` that [`Contents::id`] leaves out, with their entries.
    pub fn beyond_id<'a>(&self, paths: &[&'a ProjectPath]) -> Vec<(&'a str, Option<Version>)> {
        let is_left_out = |path: &&str| Path::new(path).ancestors().any(|above| self.not_in_id.contains(above));
        let left_out = paths.iter().map(|path| path.as_str()).filter(is_left_out);
        left_out.map(|path| (path, self.version(Path::new(path)))).collect()
    }

    /// What has been laid over it and differs from the working tree.
    pub fn laid_versions(&self) -> Vec<(&Path, Option<Version>)> {
        let laid = self.surveyed.iter().filter(|(path, then)| self.version(path) != **then);
        laid.map(|(path, _)| (path.as_path(), self.version(path))).collect()
    }

    /// Whether a working file stands in for a blob, which it does only while it does not change.
    pub fn is_pinned(&self, path: &Path, item: &Item) -> bool {
        item.role == Role::Source
            && self.submodules.as_ref().is_some_and(|all| !all.iter().any(|dir| path.starts_with(dir)))
    }

    /// Where the item at `path` leads, if it is a link. `root` is the project's.
    pub fn link_target(&self, root: &Path, path: &Path, item: &Item) -> Option<PathBuf> {
        match (item.entry, self.laid_at(path)) {
            (Entry::File(file), _) if !file.state().mode.is_symlink() => None,
            (_, Some(Laid::Bytes(content))) => Some(os_str(&content.bytes).into()),
            (_, Some(Laid::File(file))) => file.read_link().ok(),
            (_, None) => root.join(path).read_link().ok(),
        }
    }

    /// Two entries of one directory that a disk which ignores case could not both hold.
    pub fn same_but_for_case(&self) -> Option<[PathBuf; 2]> {
        self.directories().find_map(|(dir, directory)| {
            let mut names = HashMap::new();
            directory.present().find_map(|Item { name, .. }| {
                names.insert(folded(&name.to_string_lossy()), name).map(|other| [dir.join(other), dir.join(name)])
            })
        })
    }

    /// Every regular source file with a UTF-8 name, sorted.
    pub fn files(&self) -> Vec<ProjectPath> {
        let is_regular = |item: &&Item| item.entry.stamp().is_some() && !item.is_link();
        let mut files = Vec::new();
        for (dir, directory) in self.directories() {
            let sources = directory.present().filter(is_regular).filter(|item| item.role == Role::Source);
            files.extend(sources.filter_map(|item| ProjectPath::new(dir.join(&item.name).to_str()?)));
        }
        files.sort();
        files
    }
}

impl Drop for Contents {
    /// Freeing all the names takes a tenth as long as the scan, and nothing has to wait for it.
    fn drop(&mut self) {
        let tree = std::mem::take(&mut self.tree);
        let _ = std::thread::Builder::new().spawn(|| drop(tree));
    }
}
