//! An id for the working tree as it is now.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use crate::history::{History, hex};
use crate::platform::{FileKind, Stat};
use crate::project::{OWN_DIR, Project, ProjectPath};

/// A larger file counts by its size and time, so touching it gives another id.
const MAX_HASHED_BYTES: u64 = 1 << 20;

/// Of the files that git does not ignore, and of `changed`, which it may.
pub(crate) fn id(project: &Project, changed: &[ProjectPath]) -> String {
    let (root, store) = (&project.root, History::path_of(project));
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .require_git(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| entry.file_name() != ".git" && entry.file_name() != OWN_DIR && entry.path() != store)
        .build();
    let listed: BTreeSet<_> = walk
        .flatten()
        .map(ignore::DirEntry::into_path)
        .chain(changed.iter().map(|path| root.join(path.as_str())))
        .collect();
    let mut tree = Sha256::new();
    for path in listed {
        let Some(stat) = Stat::at(&path).ok().flatten().filter(|stat| stat.kind() != FileKind::Directory) else {
            continue;
        };
        let content = if stat.kind() == FileKind::Regular && stat.size <= MAX_HASHED_BYTES {
            std::fs::read(&path).unwrap_or_default()
        } else {
            format!("{} {} {}", stat.size, stat.mtime.0, stat.mtime.1).into_bytes()
        };
        tree.update(
            Sha256::new_with_prefix(path.as_os_str().as_encoded_bytes())
                .chain_update(stat.mode.to_le_bytes())
                .finalize(),
        );
        tree.update(Sha256::digest(content));
    }
    hex(&tree.finalize())
}
