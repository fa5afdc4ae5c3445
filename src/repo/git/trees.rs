//! Looking paths up in git trees. Each tree is read once, however many of its files are asked for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use gix::ObjectId;
use gix::objs::tree::EntryKind;
use gix::objs::{Find, FindExt, ObjectRef};

use crate::base::ProjectPath;

/// A walk through many revisions meets a new version of a directory in each, so the cache starts over beyond this.
const MAX_ENTRIES: usize = 500_000;

const DELTA_CACHE_BYTES: usize = 16 << 20;

pub(crate) type TreeEntry = (EntryKind, ObjectId);
type Entries = HashMap<Vec<u8>, TreeEntry, foldhash::fast::FixedState>;

#[derive(Default)]
pub(crate) struct Trees {
    /// With how many entries they have together.
    read: RefCell<(HashMap<ObjectId, Rc<Entries>>, usize)>,
}

/// The objects of a git directory. A pack has most versions of a file as a chain of deltas, of which the cache spares the start.
pub(crate) fn objects_of(git_dir: &std::path::Path, hash: gix::hash::Kind) -> std::io::Result<gix::odb::Handle> {
    let cache = || Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(DELTA_CACHE_BYTES)) as _;
    Ok(gix::odb::at(git_dir.join("objects"), hash)?.with_pack_cache(cache))
}

impl Trees {
    /// The entry at `path` in a tree or a commit, or the submodule that the path lies in.
    pub fn entry(&self, odb: &impl Find, root: ObjectId, path: &ProjectPath) -> Result<Option<TreeEntry>, gix::Error> {
        let mut found = Some((EntryKind::Tree, root));
        for name in path.as_str().split('/') {
            found = match found {
                Some((EntryKind::Tree, tree)) => self.entries(odb, tree)?.get(name.as_bytes()).copied(),
                Some((EntryKind::Commit, _)) => break,
                _ => return Ok(None),
            };
        }
        Ok(found)
    }

    /// A commit stands for its tree.
    pub fn entries(&self, odb: &impl Find, id: ObjectId) -> Result<Rc<Entries>, gix::Error> {
        let (trees, size) = &mut *self.read.borrow_mut();
        if let Some(entries) = trees.get(&id) {
            return Ok(entries.clone());
        }
        let mut buffer = Vec::new();
        let found = odb.find(&id, &mut buffer)?;
        let mut other = Vec::new();
        let tree = match found.decode()? {
            ObjectRef::Tree(tree) => tree,
            _ => odb.find_tree(&odb.find_commit(&id, &mut Vec::new())?.tree(), &mut other)?,
        };
        let listed = tree.entries.into_iter();
        let entries: Entries = listed.map(|it| (it.filename.to_vec(), (it.mode.kind(), it.oid.to_owned()))).collect();
        if *size > MAX_ENTRIES {
            (*trees, *size) = Default::default();
        }
        *size += entries.len();
        Ok(trees.entry(id).or_insert(entries.into()).clone())
    }
}
