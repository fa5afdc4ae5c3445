//! The project's ignored files. The tree does not have them, but a verifier may read them, so the stage does.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use super::Contents;
use super::survey::{ENVIRONMENTS, is_a_log, is_a_pid_file, is_cache};
use crate::base::ProjectPath;
use crate::base::platform::{FileKind, Listing, Stat};
use crate::repo::project::CONFIG_FILE;
use crate::repo::tree::{Role, Rules, Stamp, quick_hash};

/// A directory with more than this is large, and gets an overlay where the system has them.
const MAX_ENTRIES: usize = 5_000;
const MAX_BYTES: u64 = 256 << 20;
/// Looking at more of one directory would slow every change, so no verdict is reused then.
const MAX_STAMPED: usize = 50_000;

/// What a look at an ignored file or directory shows.
#[derive(Default)]
struct Weight {
    stamp: u64,
    entries: usize,
    bytes: u64,
}

impl Contents {
    /// Drops the caches from `ignored`, shares the large directories, and stamps the rest.
    pub fn weigh_ignored(&mut self, root: &Path, changed: &[ProjectPath]) {
        let all = std::mem::take(&mut self.ignored).into_par_iter();
        for (weight, path) in all.filter_map(|path| Some((Weight::of(&root.join(&path))?, path))).collect::<Vec<_>>() {
            // A verifier's own settings are part of what its run is remembered by.
            if weight.stamp != 0 && path != Path::new(CONFIG_FILE) {
                self.ignored_stamp = quick_hash((self.ignored_stamp, &path, weight.stamp));
            }
            if weight.is_cut_short() {
                self.ignored_stamp = quick_hash((self.ignored_stamp, SystemTime::now()));
            }
            if weight.is_large() && !changed.iter().any(|file| Path::new(file.as_str()).starts_with(&path)) {
                self.large.insert(path.clone(), weight.stamp);
                self.share(path);
            } else {
                self.ignored.push(path);
            }
        }
    }

    pub(super) fn share(&mut self, dir: PathBuf) {
        self.tree.put_directory(&dir, Role::Shared, Some(Rules::Everything));
        self.shared.push(dir);
    }
}

impl Weight {
    /// `None` for what the stage does not get.
    fn of(top: &Path) -> Option<Weight> {
        let (stat, mut weight) = (Stat::at(top).ok()??, Weight::default());
        if stat.kind() != FileKind::Directory {
            weight.add(top, &stat);
            return (!is_a_pid_file(top)).then_some(weight);
        }
        let mut waiting = vec![top.to_owned()];
        while let Some(dir) = waiting.pop().filter(|_| !weight.is_cut_short()) {
            let listing = match Listing::of(&dir) {
                Ok(listing) if !stays_behind(&dir, &listing) => listing,
                _ if dir == top => return None,
                _ => continue,
            };
            weight.entries += listing.entries.len();
            for (name, kind) in listing.entries.iter().filter(|(name, _)| name != ".git").take(MAX_STAMPED) {
                if *kind == FileKind::Directory {
                    waiting.push(dir.join(name));
                } else if let Ok(Some(stat)) = listing.stat(name) {
                    weight.add(Path::new(name), &stat);
                    weight.bytes += stat.bytes_on_disk;
                }
            }
        }
        Some(weight)
    }

    fn add(&mut self, name: &Path, stat: &Stat) {
        if !is_a_log(name) && !is_a_pid_file(name) {
            self.stamp = quick_hash((self.stamp, name, Stamp::of(stat)));
        }
    }

    fn is_cut_short(&self) -> bool {
        self.entries > MAX_STAMPED
    }

    fn is_large(&self) -> bool {
        self.entries > MAX_ENTRIES || self.bytes > MAX_BYTES
    }
}

/// Whether the project's ignored directory at the absolute path `dir` is left out: a cache, since the stage builds its
/// own, or another work tree. Cargo does not tag a directory that someone else made, and uv tags its environments.
pub(in crate::verify::stage) fn stays_behind(dir: &Path, listing: &Listing) -> bool {
    is_cache(dir, listing) && ENVIRONMENTS.iter().all(|mark| listing.kind(*mark).is_none())
        || dir.ends_with("target") && dir.with_file_name("Cargo.toml").exists()
        || listing.kind(".git") == Some(FileKind::Regular)
}
