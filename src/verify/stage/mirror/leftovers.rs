//! Removing what was built from files that never reached the project.
//!
//! Before a run, the stage notes the time, and the files that it has on trial. Before a run on another tree, it looks
//! whether those have landed. If not, all that was written since that time goes. So no caller has to report a refusal,
//! and a kill changes nothing.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::copies::Copies;
use super::manifest::{Key, Manifest};
use super::private::{WORK, is_package_cache};
use super::{Mirror, Output};
use crate::base::platform::{FileKind, Listing, Stat};
use crate::base::stored::stored;
use crate::base::{ProjectPath, VerifierStatus, Version};
use crate::repo::tree::walk_each;
use crate::verify::stage::contents::{Contents, is_cache};
use crate::verify::stage::fs::{ensure_dir, load_state, remove, save_state};

/// Their tools check each entry against its source, and take long to fill them again.
const CHECKED_CACHES: [&str; 3] = ["__pycache__", ".mypy_cache", ".ruff_cache"];

/// The runs since a moment, whose output cannot be trusted yet.
#[derive(Serialize, Deserialize)]
pub(super) struct Pending {
    /// By the disk's clock.
    since: (i64, i64),
    /// `None` for the command of `run`, whose output never stays.
    files: Option<BTreeMap<String, Option<Version>>>,
    has_failed: bool,
    /// The last run has not ended by itself. The same change may go on from there, or a slow first build would never end.
    is_cut_short: bool,
}

stored!(Pending, "pending 1");

/// What lies around a directory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Plain,
    Cache,
    Shared,
}

impl Pending {
    pub fn load(file: &Path) -> Option<Pending> {
        let all = Pending { since: (0, 0), files: None, has_failed: false, is_cut_short: false };
        file.exists().then(|| load_state(file).unwrap_or(all))
    }
}

impl Mirror {
    /// Notes that a verifier is about to run on `tree`.
    pub fn begin_run(&mut self, tree: &Contents) -> io::Result<()> {
        let files = tree.on_trial();
        if files.is_empty() && self.pending.is_none() && !tree.is_judged_in_part {
            return Ok(());
        }
        let mut pending = self.pending.take().map_or_else(|| self.start(Some(BTreeMap::new())), Ok)?;
        pending.files.iter_mut().for_each(|known| known.extend(files.clone()));
        self.keep(Pending { is_cut_short: true, ..pending })
    }

    /// `judged` are the paths that the verifier was asked about. A failure puts them on trial too.
    pub fn end_run(&mut self, tree: &Contents, status: VerifierStatus, judged: &[ProjectPath]) -> io::Result<()> {
        let Some(mut pending) = self.pending.take() else { return Ok(()) };
        pending.has_failed |= status == VerifierStatus::Failed;
        if let Some(files) = pending.files.as_mut().filter(|_| pending.has_failed && tree.is_judged_in_part) {
            files.extend(judged.iter().map(|path| (path.to_string(), tree.version(Path::new(path.as_str())))));
        }
        self.keep(Pending { is_cut_short: status == VerifierStatus::Timeout, ..pending })
    }

    /// Notes that the command of `run` is about to start.
    pub fn begin_command(&mut self) -> io::Result<()> {
        let since = self.pending.take().map(|earlier| earlier.since);
        let pending = self.start(None)?;
        self.holding = None;
        self.keep(Pending { since: since.unwrap_or(pending.since), ..pending })
    }

    /// Decides on what is pending, before the stage gets `tree`. Returns the files that it has removed, other than caches.
    pub(super) fn settle(&mut self, tree: &Contents) -> io::Result<Vec<PathBuf>> {
        let Some(Pending { since, files, has_failed, is_cut_short }) = &self.pending else { return Ok(Vec::new()) };
        let has_landed = |(path, version): (&String, &Option<Version>)| tree.builds_on(path, *version, *has_failed);
        let mut removed = Vec::new();
        match (files, &self.manifest) {
            (Some(files), _) if files.iter().all(has_landed) => {}
            (Some(files), _) if *is_cut_short && *files == tree.on_trial() => return Ok(removed),
            (_, None) => {}
            (_, Some(manifest)) => match self.walk_everywhere(tree, manifest, *since, true) {
                Ok(found) if found.is_empty() => {}
                Ok(found) => {
                    self.builders.note_loss()?;
                    removed.extend(found.into_iter().filter(|(_, place)| *place == Place::Plain).map(|(file, _)| file));
                }
                Err(_) => self.distrust()?,
            },
        }
        self.pending = None;
        remove(&self.paths.pending_file()).map(|()| removed)
    }

    /// What commands may have left in the stage, which holds `tree`, `since` a [`Mirror::disk_time`].
    pub fn output_since(&self, tree: &Contents, since: (i64, i64)) -> Output {
        let found = self.manifest.as_ref().and_then(|manifest| self.walk_everywhere(tree, manifest, since, false).ok());
        let kind = |(file, place): (PathBuf, Place)| match place {
            _ if file.iter().any(serves_one_tool) => Output::Nothing,
            Place::Shared if file.iter().any(is_package_cache) => Output::Nothing,
            Place::Shared => Output::Fleeting,
            Place::Plain | Place::Cache => Output::Lasting,
        };
        found.map_or(Output::Lasting, |found| found.into_iter().map(kind).max().unwrap_or_default())
    }

    fn walk_everywhere(
        &self,
        tree: &Contents,
        manifest: &Manifest,
        since: (i64, i64),
        removes: bool,
    ) -> io::Result<Vec<(PathBuf, Place)>> {
        let walk = Walk { copies: &self.copies, manifest, tree, since, removes, is_only_plain: false };
        let mut overlaid = walk.directory(&self.paths.overlays_dir(), Path::new(""), Place::Shared)?;
        overlaid
            .retain(|(file, _)| file.iter().next().and_then(|top| Path::new(top).extension()) != Some(WORK.as_ref()));
        Ok([overlaid, walk.directory(&self.paths.tree, Path::new(""), Place::Plain)?].concat())
    }

    /// Removes the output outside caches if any is named after a source that is `gone`, since few tools would. All of it
    /// goes, or a tool's note of what it has built would no longer be true.
    pub(super) fn drop_orphans(&mut self, tree: &Contents, manifest: &Manifest, gone: &[OsString]) -> io::Result<()> {
        let gone: HashSet<_> = gone.iter().filter_map(|name| Path::new(name).file_prefix()).collect();
        let (walk, top) = (
            Walk { copies: &self.copies, manifest, tree, since: (0, 0), removes: false, is_only_plain: true },
            &self.paths.tree,
        );
        let output = if gone.is_empty() { Vec::new() } else { walk.directory(top, Path::new(""), Place::Plain)? };
        if !output.iter().filter_map(|(file, _)| file.file_prefix()).any(|name| gone.contains(name)) {
            return Ok(());
        }
        self.builders.note_loss().and_then(|()| output.iter().try_for_each(|(file, _)| remove(&top.join(file))))
    }

    fn start(&self, files: Option<BTreeMap<String, Option<Version>>>) -> io::Result<Pending> {
        Ok(Pending { since: self.disk_time()?, files, has_failed: false, is_cut_short: false })
    }

    pub fn disk_time(&self) -> io::Result<(i64, i64)> {
        let clock = self.paths.home.join("clock");
        // A disk may stamp with a coarse clock, unless the last stamp has been looked at.
        let file = std::fs::File::create(&clock)?;
        Stat::of(&file).and_then(|_| file.set_len(1))?;
        Ok(Stat::of(&file)?.ctime)
    }

    fn keep(&mut self, pending: Pending) -> io::Result<()> {
        save_state(&self.paths.pending_file(), self.pending.insert(pending))
    }
}

fn serves_one_tool(name: &OsStr) -> bool {
    [".pytest_cache", ".eslintcache", "CACHEDIR.TAG"].iter().any(|cache| name == *cache)
        || name.as_encoded_bytes().ends_with(b".tsbuildinfo")
}

/// A walk over what commands have written in the stage.
struct Walk<'a> {
    copies: &'a Copies,
    manifest: &'a Manifest,
    tree: &'a Contents,
    /// What is older does not count.
    since: (i64, i64),
    /// If not, it only lists.
    removes: bool,
    is_only_plain: bool,
}

impl Walk<'_> {
    fn directory(&self, top: &Path, dir: &Path, place: Place) -> io::Result<Vec<(PathBuf, Place)>> {
        let (full, key) = (top.join(dir).components().collect::<PathBuf>(), Key::of(dir));
        let Some(own) = Stat::at(&full)? else { return Ok(Vec::new()) };
        let listing = ensure_dir(&full).and_then(|()| Listing::of(&full))?;
        let is_placed = |key| self.manifest.get(key).is_some();
        let place = match self.tree.shared.iter().any(|shared| shared == dir) {
            true => Place::Shared,
            false if place == Place::Plain && !is_placed(key) && is_cache(dir, &listing) => Place::Cache,
            false => place,
        };
        let (mut found, mut dirs) = (Vec::new(), Vec::new());
        for (name, kind) in listing.entries.iter().filter(|_| !self.is_only_plain || place == Place::Plain) {
            let (path, key) = (dir.join(name), key.join(name));
            let is_written = |stat: Stat| self.since <= stat.ctime && !self.copies.has(key, &stat);
            if *kind == FileKind::Directory {
                // Rustc finds its entries by a hash of their input.
                let is_rustcs = place == Place::Cache && name == "incremental";
                let stays =
                    is_rustcs || CHECKED_CACHES.iter().any(|cache| name == *cache) || path.as_os_str() == ".git";
                dirs.extend((!stays).then_some(path));
            } else if !is_placed(key) && listing.stat(name)?.is_some_and(is_written) {
                self.removes.then(|| remove(&full.join(name))).transpose()?;
                found.push((path, place));
            }
        }
        drop(listing);
        let inner = walk_each(dirs, |path| self.directory(top, &path, place));
        found.extend(inner?.into_iter().flatten());
        if self.removes && own.ctime >= self.since && !is_placed(key) {
            // This fails, as it should, if older output is left in it.
            let _ = std::fs::remove_dir(&full);
        }
        Ok(found)
    }
}
