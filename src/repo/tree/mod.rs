//! The files of a project at one moment. Snapshots, checkpoints, the stage and verdicts all have this one [`Tree`].
//!
//! `scan` walks the working tree and stamps each file. `take` adds each file's version, and where its bytes can be had
//! again; it reads only the files whose stamps differ from an earlier tree's. `overlay` lays changes over a tree.
//!
//! Nothing here writes to the project, nor refreshes its index.

mod entry;
mod in_git;
mod listed;
mod overlay;
mod rules;
mod scan;
mod stamp;
mod store;
mod take;
mod tracked;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use sha2::{Digest, Sha256};

use crate::base::ProjectPath;
use crate::base::stored::stored;
use crate::base::words::hex;

pub(crate) use entry::{Entry, Item, LeftOut, Name, Role, SavedFile, Source};
pub(crate) use in_git::lacks_lfs_object;
pub(crate) use overlay::Laid;
pub(crate) use rules::{Ignores, Rules};
pub(crate) use scan::{Reach, Scope, threads, walk_each};
pub(crate) use stamp::{Moment, Stamp, quick_hash};
pub(crate) use store::{Store, content, last};
pub(crate) use take::{MAX_COPIED_BYTES, MAX_UNTRACKED_FILES};
pub(crate) use tracked::read_index;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    /// A hash of HEAD and the settings, on which it depends where a file's bytes are, and whether they are saved.
    basis: u64,
    /// A hash of the boot's id. The copies are not synced, so a power cut may have emptied them.
    boot: u64,
    /// By their paths from the root.
    directories: BTreeMap<Name, Directory>,
    /// The bytes of the files that are not the working tree's. A tree that has any is not stored.
    #[serde(skip)]
    laid: HashMap<PathBuf, Laid>,
    /// What it has cost beyond the scan, given the tree from which it was taken.
    #[serde(skip)]
    read_bytes: u64,
    /// What a snapshot that has just been taken leaves to the vault: ignored and hidden names, and other repositories.
    #[serde(skip)]
    pub aside: Vec<PathBuf>,
}

stored!(Tree, "tree 1", is_binary = true);

/// A directory's items. They stay encoded until they are needed, since most directories have not changed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Directory {
    /// A hash of the names and stamps; 0 if equal stamps would not prove equal bytes.
    stamps: u64,
    copied_bytes: u64,
    has_committed: bool,
    /// Of its own files. `None` once something has been laid over it.
    id: Option<TreeId>,
    encoded: Arc<ByteBuf>,
    #[serde(skip)]
    listed: Option<listed::Listed>,
    #[serde(skip)]
    decoded: OnceLock<Vec<Item>>,
    /// What is ignored in it, if it has just been scanned.
    #[serde(skip)]
    pub rules: Option<Rules>,
}

/// The same for two trees that have the same files with the same modes. A file that was not read counts by its stamp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TreeId([u8; 16]);

/// A name that two trees have differently.
pub(crate) struct Difference {
    pub path: ProjectPath,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Directory {
    fn of(items: Vec<Item>) -> Directory {
        Directory {
            copied_bytes: items.iter().map(|item| item.entry.copied_bytes()).sum(),
            has_committed: items.iter().filter_map(|item| item.entry.file()).any(|file| file.blob().is_some()),
            id: Some(TreeId::of_files(&items)),
            encoded: Arc::new(postcard::to_stdvec(&items).expect("an item has only plain fields").into()),
            ..Directory::default()
        }
    }

    /// Sorted by name.
    fn items(&self) -> &[Item] {
        self.decoded.get_or_init(|| postcard::from_bytes(&self.encoded).unwrap_or_default())
    }

    fn item(&self, name: &OsStr) -> Option<&Item> {
        let items = self.items();
        items.binary_search_by(|item| (*item.name).cmp(name)).ok().map(|at| &items[at])
    }

    /// The items that a copy of the tree has, sorted by name.
    pub fn present(&self) -> impl Iterator<Item = &Item> {
        self.items().iter().filter(|item| item.entry.is_present())
    }

    pub fn find(&self, name: impl AsRef<OsStr>) -> Option<&Item> {
        self.item(name.as_ref()).filter(|item| item.entry.is_present())
    }
}

impl Tree {
    /// For directories that were stored in another form. Each file's stamp still spares reading it.
    pub(super) fn of(boot: u64, directories: Vec<(Name, Vec<Item>)>) -> Tree {
        let directories = directories.into_iter().map(|(path, items)| (path, Directory::of(items))).collect();
        Tree { boot, directories, ..Tree::default() }
    }

    /// Whether what it says of a file still holds for the `next` one, if the file has not changed.
    fn has_basis_of(&self, next: &Tree) -> bool {
        (self.basis, self.boot) == (next.basis, next.boot)
    }

    /// Whether all that is in the directory is ignored, by a `.gitignore` among it. Many a cache is like that.
    pub fn ignores_itself(&self, dir: &Path) -> bool {
        let is_ignored = |item: &Item| item.entry == Entry::LeftOut(LeftOut::Ignored);
        let directory = self.directory(dir).filter(|_| !dir.as_os_str().is_empty());
        directory.is_some_and(|it| it.item(".gitignore".as_ref()).is_some() && it.items().iter().all(is_ignored))
    }

    /// Whether it would spare the next one more than it costs to save.
    pub fn is_worth_saving(&self) -> bool {
        self.read_bytes > self.directories.len() as u64 * 512
    }

    /// What lies in a directory that is left out is left out too.
    pub fn get(&self, path: &ProjectPath) -> Option<Entry> {
        let path = Path::new(path.as_str());
        let (at, directory) = path.ancestors().find_map(|at| Some((at, self.directory(at.parent()?)?)))?;
        Some(directory.item(at.file_name()?)?.entry).filter(|entry| at == path || matches!(entry, Entry::LeftOut(_)))
    }

    pub fn directory(&self, path: &Path) -> Option<&Directory> {
        self.directories.get(path.as_os_str())
    }

    pub fn directories(&self) -> impl Iterator<Item = (&Path, &Directory)> {
        self.directories.iter().map(|(path, directory)| (Path::new(&**path), directory))
    }

    /// The file or link that a copy of the tree has at `path`.
    pub fn leaf(&self, path: &Path) -> Option<&Item> {
        self.directory(path.parent()?)?.find(path.file_name()?).filter(|item| item.entry != Entry::Directory)
    }

    /// Whether there are more than an untracked directory may have.
    pub fn has_many_files_under(&self, dir: &ProjectPath) -> bool {
        let under = self.directories().filter(|(other, _)| other.starts_with(dir.as_str()));
        let files = under.flat_map(|(_, directory)| directory.items()).map(|item| match item.entry {
            Entry::Directory => 0,
            Entry::LeftOut(LeftOut::Crowded) => MAX_UNTRACKED_FILES + 1,
            _ => 1,
        });
        files.sum::<usize>() > MAX_UNTRACKED_FILES
    }

    /// From `self` to `later`. Of a directory that `self` left out, only the directory is listed.
    pub fn differences(&self, later: &Tree) -> Vec<Difference> {
        let mut found = Vec::new();
        for dir in self.directories.keys().chain(later.directories.keys()).collect::<BTreeSet<_>>() {
            let sides = [self, later].map(|tree| tree.directories.get(dir));
            let Some(dir) = dir.to_str().and_then(ProjectPath::new) else { continue };
            match sides {
                [Some(before), Some(after)] if before.encoded == after.encoded => continue,
                [None, _] if matches!(self.get(&dir), Some(Entry::LeftOut(_))) => continue,
                _ => {}
            }
            let names = sides.into_iter().flatten().flat_map(Directory::items).map(|item| &item.name);
            for name in names.collect::<BTreeSet<_>>() {
                let Some(path) = dir.join(&name.to_string_lossy()) else { continue };
                let entry = |tree: &Tree, side: Option<&Directory>| {
                    side.map_or_else(|| tree.get(&path), |side| Some(side.item(name)?.entry))
                };
                let (before, after) = (entry(self, sides[0]), entry(later, sides[1]));
                if !Entry::is_same(before.as_ref(), after.as_ref()) {
                    found.push(Difference { path, before, after });
                }
            }
        }
        found
    }

    /// The files whose bytes no commit has.
    pub fn uncommitted(&self) -> impl Iterator<Item = (ProjectPath, SavedFile)> {
        self.directories().filter(|(_, directory)| directory.copied_bytes > 0).flat_map(|(dir, directory)| {
            directory.items().iter().filter_map(move |item| {
                let file = item.entry.file().filter(|file| file.source == Source::Copy)?;
                Some((ProjectPath::new(dir.join(&item.name).to_str()?)?, *file))
            })
        })
    }

    /// The same for two trees with the same files and modes, apart from what is at or under the paths `left_out`.
    pub fn id(&self, left_out: &BTreeSet<PathBuf>) -> TreeId {
        let (mut id, empty) = (Sha256::new(), TreeId::of_files(&[]));
        let parents = BTreeSet::from_iter(left_out.iter().filter_map(|path| path.parent()));
        for (dir, directory) in &self.directories {
            let path = Path::new(&**dir);
            let own = match directory.id {
                _ if !left_out.is_empty() && path.ancestors().any(|above| left_out.contains(above)) => continue,
                Some(id) if !parents.contains(path) => id,
                _ => {
                    TreeId::of_files(directory.items().iter().filter(|item| !left_out.contains(&path.join(&item.name))))
                }
            };
            if own != empty {
                [dir.as_encoded_bytes(), b"\0", &own.0].iter().for_each(|part| id.update(part));
            }
        }
        TreeId::of(id)
    }
}

impl TreeId {
    fn of(hasher: Sha256) -> TreeId {
        TreeId(*hasher.finalize().first_chunk().expect("SHA-256 has 32 bytes"))
    }

    fn of_files<'a>(items: impl IntoIterator<Item = &'a Item>) -> TreeId {
        let mut id = Sha256::new();
        for Item { name, entry, .. } in items {
            let (number, version) = match entry {
                Entry::Directory | Entry::LeftOut(LeftOut::Ignored) => continue,
                Entry::File(file) => (file.mode.into(), file.version.0.as_bytes()),
                Entry::LeftOut(why) => (quick_hash(why), &[][..]),
            };
            [name.as_encoded_bytes(), b"\0", &u64::to_le_bytes(number), version]
                .iter()
                .for_each(|part| id.update(part));
        }
        TreeId::of(id)
    }
}

impl fmt::Display for TreeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex(&self.0))
    }
}
