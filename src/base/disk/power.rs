//! A model of what a disk keeps through a power cut, for tests: a file's bytes once it is synced, and a name once its
//! directory is. It knows files and directories only. A barrier counts as a sync: what a power cut takes after one, an
//! earlier cut would have taken too.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::base::platform::Stat;
use crate::base::platform::fs::{inode, path_of, permissions};

/// How much of what was not synced is there afterwards.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Survives {
    Nothing,
    /// Every name, but no bytes, which is how ext4 leaves empty files.
    Names,
    /// Each name and each file's bytes by the toss of a seeded coin. An appended end may be torn.
    AtRandom(u64),
    Everything,
}

/// A tree of files, away from any disk.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Image {
    File(Vec<u8>, u32),
    Directory(BTreeMap<OsString, Image>),
}

#[derive(Clone)]
enum Node {
    File(Vec<u8>, u32),
    Directory(BTreeMap<OsString, u64>),
}

/// The durable state of each inode.
#[derive(Default)]
pub(super) struct Platter {
    nodes: HashMap<u64, Node>,
    /// Open, so that no inode's number is used again.
    pinned: Vec<File>,
}

impl Platter {
    pub fn of(root: &Path) -> Platter {
        let mut platter = Platter::default();
        platter.take_in_all(root);
        platter
    }

    fn take_in_all(&mut self, path: &Path) {
        self.take_in_at(path, &path.symlink_metadata().unwrap());
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            self.take_in_all(&entry.path());
        }
    }

    pub fn take_in(&mut self, file: &File) -> io::Result<()> {
        self.take_in_at(&path_of(file), &file.metadata()?);
        Ok(())
    }

    fn take_in_at(&mut self, path: &Path, metadata: &fs::Metadata) {
        self.meet(path, metadata);
        let node = if metadata.is_dir() {
            let entries = fs::read_dir(path).unwrap().map(Result::unwrap);
            Node::Directory(
                entries
                    .map(|entry| (entry.file_name(), self.meet(&entry.path(), &entry.metadata().unwrap())))
                    .collect(),
            )
        } else {
            Node::File(fs::read(path).unwrap(), Stat::of(&File::open(path).unwrap()).unwrap().mode)
        };
        self.nodes.insert(inode(metadata), node);
    }

    /// An inode that has never been synced is empty.
    fn meet(&mut self, path: &Path, metadata: &fs::Metadata) -> u64 {
        self.nodes.entry(inode(metadata)).or_insert_with(|| {
            self.pinned.push(File::open(path).unwrap());
            if metadata.is_dir() { Node::Directory(BTreeMap::new()) } else { Node::File(Vec::new(), 0o600) }
        });
        inode(metadata)
    }

    pub fn image(&self, root: &Path, mut survives: Survives) -> Image {
        self.survivor(inode(&root.metadata().unwrap()), &Platter::of(root), &mut survives)
    }

    fn survivor(&self, inode: u64, cached: &Platter, survives: &mut Survives) -> Image {
        let empty = |node: &Node| match node {
            Node::File(..) => Node::File(Vec::new(), 0o600),
            Node::Directory(_) => Node::Directory(BTreeMap::new()),
        };
        let durable = self.nodes.get(&inode).cloned().unwrap_or_else(|| empty(&cached.nodes[&inode]));
        match (cached.nodes.get(&inode).unwrap_or(&durable), &durable) {
            (Node::File(now, mode_now), Node::File(synced, mode)) => match survives {
                Survives::Everything => Image::File(now.clone(), *mode_now),
                Survives::AtRandom(seed) => match toss(seed) % 3 {
                    0 => Image::File(now.clone(), *mode_now),
                    1 if now.starts_with(synced) => {
                        Image::File(now[..synced.len() + toss(seed) % (now.len() - synced.len() + 1)].to_vec(), *mode)
                    }
                    _ => Image::File(synced.clone(), *mode),
                },
                _ => Image::File(synced.clone(), *mode),
            },
            (Node::Directory(now), Node::Directory(synced)) => {
                let mut entries = BTreeMap::new();
                for name in now.keys().chain(synced.keys().filter(|name| !now.contains_key(*name))) {
                    let is_as_now = match survives {
                        Survives::Nothing => false,
                        Survives::AtRandom(seed) => toss(seed).is_multiple_of(2),
                        _ => true,
                    };
                    entries.extend(
                        if is_as_now { now } else { synced }
                            .get(name)
                            .map(|child| (name.clone(), self.survivor(*child, cached, survives))),
                    );
                }
                Image::Directory(entries)
            }
            _ => unreachable!("an inode keeps its kind while it is pinned"),
        }
    }
}

fn toss(seed: &mut u64) -> usize {
    *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*seed >> 33) as usize
}

impl Image {
    pub fn of(root: &Path) -> Image {
        Platter::of(root).image(root, Survives::Everything)
    }

    /// Replaces whatever is at `path`.
    pub fn write(&self, path: &Path) {
        match self {
            Image::File(bytes, mode) => {
                fs::write(path, bytes).unwrap();
                fs::set_permissions(path, permissions(*mode)).unwrap();
            }
            Image::Directory(entries) => {
                let _ = fs::remove_dir_all(path);
                fs::create_dir(path).unwrap();
                entries.iter().for_each(|(name, entry)| entry.write(&path.join(name)));
            }
        }
    }
}
