//! Telling that installed packages have changed, without reading them all.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::path::PathBuf;

use crate::base::platform::{FileKind, Listing};
use crate::repo::tree::{Stamp, quick_hash};

/// For each directory of packages. The levels near the top, where a package manager leaves its marks, come first.
const MAX_ENTRIES: usize = 3_000;
/// The only hidden directories that hold packages. Tools keep their caches in the others.
const HIDDEN: [&str; 2] = [".bin", ".pnpm"];

/// A digest of the names and the files' metadata. A directory's own changes whenever a tool leaves a cache in it.
pub(super) fn stamp(dir: PathBuf) -> u64 {
    let (mut waiting, mut seen, mut sum) = (VecDeque::from([dir]), 0, 0);
    while let Some(dir) = waiting.pop_front().filter(|_| seen < MAX_ENTRIES) {
        let Ok(listing) = dir.canonicalize().and_then(|real| Listing::of(&real)) else { continue };
        for (name, kind) in listing.entries.iter().filter(|(name, kind)| !is_cache(name, *kind)) {
            let stat = (*kind != FileKind::Directory).then(|| listing.stat(name).ok()?).flatten();
            sum = quick_hash((sum, name, stat.as_ref().map(Stamp::of)));
            waiting.extend((*kind == FileKind::Directory).then(|| dir.join(name)));
            seen += 1;
        }
    }
    sum
}

fn is_cache(name: &OsStr, kind: FileKind) -> bool {
    let name = name.to_string_lossy();
    match kind {
        FileKind::Directory => name == "__pycache__" || name.starts_with('.') && !HIDDEN.contains(&&*name),
        _ => name.ends_with(".tsbuildinfo") || name == ".lock",
    }
}
