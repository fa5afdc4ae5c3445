//! What the stage should hold, as a tree in memory. `survey` and `git_tree` make one; the mirror puts it on disk.

mod git_tree;
mod shared;
mod survey;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::base::file::Content;
use crate::base::path::ProjectPath;
use crate::base::platform::os_str;
use crate::repo::project::folded;
use crate::repo::tree::{Rules, STACK_BYTES, Stamp, digest};

pub(crate) use git_tree::GitTree;
pub(super) use survey::is_cache;

pub(super) struct Tree {
    pub root: Folder,
    /// The directories that are the project's own, not copies.
    pub shared: Vec<PathBuf>,
    /// The index that git should find in the stage.
    pub index: Option<PathBuf>,
    /// Files that the project may still have, but that were taken out of this tree.
    pub removed: Vec<PathBuf>,
}

/// Where verifiers see the stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MountMode {
    /// At the project's own path.
    Mounted,
    /// At its path in the cache, so every reference to the project's path has to be redirected.
    Unmounted,
}

#[derive(Default)]
pub(super) struct Folder {
    pub entries: BTreeMap<OsString, TreeEntry>,
    /// What is ignored in it; `None` if the working tree has no such folder.
    pub rules: Option<Rules>,
}

pub(super) struct TreeEntry {
    pub node: Node,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Tracked, or not ignored.
    Source,
    /// Ignored, and copied in on request.
    Included,
    /// Stands for something that is shared with the project.
    Shared,
}

pub(super) enum Node {
    File(File),
    Link(PathBuf),
    Folder(Folder),
}

pub(super) struct File {
    pub origin: Origin,
    pub stamp: Stamp,
    /// Whether any later write is sure to change the stamp.
    pub is_settled: bool,
}

pub(super) enum Origin {
    /// The working file, whatever it holds when it is copied.
    Working,
    /// The working file, which stands in for a git blob only while it has this stamp.
    Pinned,
    /// A file that git checked out.
    Extracted(PathBuf),
    Given(Box<Content>),
}

impl Tree {
    /// Puts each content at its path; `None` removes the file.
    pub fn lay<'a>(&mut self, files: impl Iterator<Item = (&'a ProjectPath, Option<&'a Content>)> + Clone) {
        // Removals first, since a file may give way to a directory, and the reverse.
        for (path, _) in files.clone().filter(|(_, content)| content.is_none()) {
            self.root.remove_file(Path::new(path.as_str()));
            self.removed.push(path.as_str().into());
        }
        for (path, content) in files {
            let Some(content) = content else { continue };
            let node = if content.mode.is_symlink() {
                Node::Link(os_str(&content.bytes).into())
            } else {
                let stamp = Stamp(digest((content.version, content.mode)));
                Node::File(File { origin: Origin::Given(content.clone().into()), stamp, is_settled: true })
            };
            self.root.insert(Path::new(path.as_str()), TreeEntry { node, role: Role::Source });
        }
    }

    /// The file or link at `path`.
    pub fn leaf(&self, path: &Path) -> Option<&Node> {
        self.root.get(path).filter(|entry| entry.folder().is_none()).map(|entry| &entry.node)
    }

    /// The folders that have an entry of this name.
    pub fn folders_with(&self, name: &str) -> Vec<PathBuf> {
        let (mut found, mut folders) = (Vec::new(), vec![(PathBuf::new(), &self.root)]);
        while let Some((dir, folder)) = folders.pop() {
            folders.extend(
                folder
                    .entries
                    .iter()
                    .filter_map(|(name, entry)| Some((entry.folder()?, name)))
                    .map(|(inner, name)| (dir.join(name), inner)),
            );
            found.extend(folder.entries.contains_key(OsStr::new(name)).then_some(dir));
        }
        found
    }

    /// Two entries of one folder that a disk which ignores case could not both hold.
    pub fn same_but_for_case(&self) -> Option<[PathBuf; 2]> {
        let mut folders = vec![(PathBuf::new(), &self.root)];
        while let Some((dir, folder)) = folders.pop() {
            let mut names = HashMap::new();
            for (name, entry) in &folder.entries {
                if let Some(other) = names.insert(folded(&name.to_string_lossy()), name) {
                    return Some([dir.join(other), dir.join(name)]);
                }
                folders.extend(entry.folder().map(|inner| (dir.join(name), inner)));
            }
        }
        None
    }

    /// Every regular source file with a UTF-8 name, sorted.
    pub fn files(&self) -> Vec<ProjectPath> {
        let (mut files, mut folders) = (Vec::new(), vec![(ProjectPath::root(), &self.root)]);
        while let Some((dir, folder)) = folders.pop() {
            for (name, entry) in folder.entries.iter().filter(|(_, entry)| entry.role == Role::Source) {
                match (name.to_str().and_then(|name| dir.join(name)), &entry.node) {
                    (Some(path), Node::File(_)) => files.push(path),
                    (Some(path), Node::Folder(inner)) => folders.push((path, inner)),
                    _ => {}
                }
            }
        }
        files.sort();
        files
    }

    /// The files that a write might change without changing their stamp.
    pub fn unsettled(&self) -> Vec<PathBuf> {
        let mut found = Vec::new();
        self.root.visit(&mut PathBuf::new(), &mut |path, node| {
            found.extend(matches!(node, Node::File(File { is_settled: false, .. })).then(|| path.to_owned()));
        });
        found
    }

    /// A digest of all paths but `left_out`, with their stamps.
    pub fn digest_without(&self, left_out: &HashSet<&Path>) -> u64 {
        let mut sum = 0;
        self.root.visit(&mut PathBuf::new(), &mut |path, node| match node {
            _ if left_out.contains(path) => {}
            Node::File(file) => sum = digest((sum, path, file.stamp)),
            Node::Link(target) => sum = digest((sum, path, target)),
            Node::Folder(_) => {}
        });
        sum
    }
}

impl Drop for Tree {
    /// Freeing all the names takes a tenth as long as the scan, and nothing has to wait for it.
    fn drop(&mut self) {
        let root = std::mem::take(&mut self.root);
        let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| drop(root));
    }
}

impl TreeEntry {
    pub fn folder(&self) -> Option<&Folder> {
        match &self.node {
            Node::Folder(folder) => Some(folder),
            _ => None,
        }
    }
}

impl Folder {
    /// Every file and link beneath it, in order. `path` is its own.
    fn visit(&self, path: &mut PathBuf, each: &mut impl FnMut(&Path, &Node)) {
        for (name, entry) in &self.entries {
            path.push(name);
            match &entry.node {
                Node::Folder(inner) => inner.visit(path, each),
                leaf => each(path, leaf),
            }
            path.pop();
        }
    }

    fn get(&self, path: &Path) -> Option<&TreeEntry> {
        let folder = path.parent()?.iter().try_fold(self, |folder, name| folder.entries.get(name)?.folder())?;
        folder.entries.get(path.file_name()?)
    }

    /// Makes the folders above `path`, in place of whatever else has their names.
    fn insert(&mut self, path: &Path, entry: TreeEntry) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return };
        let empty = || TreeEntry { node: Node::Folder(Folder::default()), role: Role::Source };
        let mut folder = self;
        for step in parent {
            let inner = folder.entries.entry(step.to_owned()).or_insert_with(empty);
            if inner.folder().is_none() {
                *inner = empty();
            }
            let Node::Folder(inner) = &mut inner.node else { return };
            folder = inner;
        }
        folder.entries.insert(name.to_owned(), entry);
    }

    /// Also removes the folders that this leaves empty. Returns whether there was a file.
    fn remove_file(&mut self, path: &Path) -> bool {
        let mut steps = path.iter();
        let Some(name) = steps.next() else { return false };
        let rest = steps.as_path();
        let (removed, is_gone) = match self.entries.get_mut(name).map(|entry| &mut entry.node) {
            Some(Node::Folder(inner)) => (inner.remove_file(rest), inner.entries.is_empty()),
            Some(_) => (rest.as_os_str().is_empty(), true),
            None => return false,
        };
        if removed && is_gone {
            self.entries.remove(name);
        }
        removed
    }
}
