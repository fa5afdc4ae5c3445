//! One parallel pass over the stage, which makes it hold a tree. Ignored build output stays; all else is synced.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rayon::prelude::*;

use super::StagePaths;
use super::manifest::{Key, Manifest, Record};
use super::source::Original;
use crate::base::platform::fs::at;
use crate::base::platform::{FileKind, Listing, Stat};
use crate::repo::tree::Rules;
use crate::repo::tree::{Moment, Stamp, digest};
use crate::verify::stage::contents::{File, Folder, Node, is_cache};
use crate::verify::stage::fs::{ensure_dir, ensure_link, remove};

/// Sources whose caches (bytecode, mypy's, bootsnap's) take equal size and equal whole seconds for no change.
const CACHED_BY_THE_SECOND: [&str; 3] = ["py", "pyi", "rb"];

struct Pass<'a> {
    paths: &'a StagePaths,
    before: &'a Manifest,
    own_second: u64,
    used_own_second: AtomicBool,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// A record, and the time after which any write to its staged file changes the stamp.
type Placed = (Record, Moment);

pub(super) fn run(
    paths: &StagePaths,
    wanted: &Folder,
    before: &Manifest,
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> io::Result<Manifest> {
    let own_second = since_epoch().as_secs().max(before.last_second + 1);
    let pass = Pass { paths, before, own_second, used_own_second: AtomicBool::new(false), is_cancelled };
    let placed = pass.folder(Path::new(""), Key::ROOT, Some(wanted), &paths.no_rules)?;
    let ended = Moment::now();
    let records = placed.into_iter().map(|(record, settled)| match settled < ended {
        true => record,
        false => Record { source: Stamp::UNKNOWN, ..record },
    });
    let last_second = if pass.used_own_second.into_inner() { own_second } else { before.last_second };
    Ok(Manifest::new(records, last_second))
}

impl Pass<'_> {
    /// With no `wanted`, a verifier made the directory, and it is kept only if it has ignored files.
    fn folder(&self, dir: &Path, key: Key, wanted: Option<&Folder>, outer: &Rules) -> io::Result<Vec<Placed>> {
        if (self.is_cancelled)() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let full = self.paths.tree.join(dir).components().collect::<std::path::PathBuf>();
        let nothing = Folder::default();
        let folder = wanted.unwrap_or(&nothing);
        let (listing, own) = self.open(&full, key, folder).map_err(at(&full))?;
        if wanted.is_none() && self.before.get(key).is_none() && is_cache(dir, &listing) {
            return Ok(Vec::new());
        }
        let rules = folder.rules.clone().unwrap_or_else(|| outer.inside(&self.paths.tree, dir));

        let mut dirs = Vec::new();
        for (name, kind) in listing.entries.iter().filter(|(name, _)| !folder.entries.contains_key(name)) {
            let (path, key) = (dir.join(name), key.join(name));
            let (was_placed, is_ignored) = (self.before.get(key).is_some(), rules.ignores(&path, *kind));
            match *kind {
                _ if self.paths.has_git && path.as_os_str() == ".git" => {}
                _ if is_ignored && !was_placed => {}
                // A directory that the project no longer has goes whole, or Python would import what is left of it.
                FileKind::Directory if name != ".git" && is_ignored == was_placed => dirs.push((path, key, None)),
                _ => remove(&full.join(name)).map_err(at(&full.join(name)))?,
            }
        }

        let mut placed = Vec::with_capacity(folder.entries.len() + 1);
        placed.extend(wanted.map(|_| (own, Moment::default())));
        for (name, entry) in &folder.entries {
            let key = key.join(name);
            match &entry.node {
                Node::File(file) => {
                    let present = listing.stat(name)?;
                    match self.unchanged(key, file, present.as_ref()) {
                        Some(record) => placed.push((record, Moment::default())),
                        None => {
                            placed.extend(self.file(&dir.join(name), key, file, present).map_err(at(&dir.join(name)))?)
                        }
                    }
                }
                Node::Link(target) => {
                    let link = full.join(name);
                    ensure_link(&link, &self.paths.link_target(target, entry.role)).map_err(at(&link))?;
                    placed.push((Record { key, source: Stamp::UNKNOWN, staged: Stamp::UNKNOWN }, Moment::default()));
                }
                Node::Folder(inner) => dirs.push((dir.join(name), key, Some(inner))),
            }
        }
        drop(listing);

        let inner = dirs.into_par_iter().map(|(path, key, wanted)| self.folder(&path, key, wanted, &rules));
        for records in inner.collect::<io::Result<Vec<_>>>()? {
            placed.extend(records);
        }
        if wanted.is_none() {
            // This fails, as it should, if build output is left in it.
            let _ = std::fs::remove_dir(&full);
        }
        Ok(placed)
    }

    /// Lists the directory only if it may have unexpected entries. Adding or removing one changes its stamp.
    fn open(&self, full: &Path, key: Key, wanted: &Folder) -> io::Result<(Listing, Record)> {
        let names = Stamp(wanted.entries.keys().fold(1, |sum, name| digest((sum, name.as_encoded_bytes()))));
        let (now, found) = (Moment::now(), Stat::at(full)?);
        let record = Record { key, source: names, staged: found.as_ref().map_or(Stamp::UNKNOWN, Stamp::of) };
        if self.before.get(key) == Some(&record) {
            return Ok((Listing::unread(full)?, record));
        }
        ensure_dir(full)?;
        let listing = Listing::of(full)?;
        let is_known = found.is_some_and(|found| Moment::when_settled(&found) < now)
            && listing.entries.iter().map(|(name, _)| name).eq(wanted.entries.keys());
        Ok((listing, if is_known { record } else { Record { source: Stamp::UNKNOWN, ..record } }))
    }

    fn unchanged(&self, key: Key, wanted: &File, present: Option<&Stat>) -> Option<Record> {
        let record = *self.before.get(key)?;
        let is_known = record.source != Stamp::UNKNOWN && record.source == wanted.stamp;
        (is_known && record.staged == Stamp::of(present?)).then_some(record)
    }

    fn file(&self, path: &Path, key: Key, wanted: &File, present: Option<Stat>) -> io::Result<Option<Placed>> {
        let staged = self.paths.tree.join(path);
        let Some(source) = Original::open(wanted, &self.paths.root, path)? else {
            return remove(&staged).map(|()| None);
        };
        // A copy that nobody touched keeps its mtime, so a change that has landed is not built a second time.
        let untouched =
            present.filter(|stat| self.before.get(key).is_some_and(|record| record.staged == Stamp::of(stat)));
        let stat = match untouched {
            Some(stat) if source.has_mode_of(&stat) && source.is_in(&staged)? => stat,
            _ => {
                if present.is_some() {
                    remove(&staged)?;
                }
                source.copy_to(&staged, self.mtime_for(path))?
            }
        };
        let record = Record { key, source: source.stamp_after_reading()?, staged: Stamp::of(&stat) };
        Ok(Some((record, Moment::when_settled(&stat))))
    }

    /// The precise time, since the kernel's coarse one could equal that of output built from the previous bytes. Where
    /// caches count whole seconds, each pass has a second of its own, ahead of the clock if need be.
    fn mtime_for(&self, path: &Path) -> SystemTime {
        let now = since_epoch();
        if !path.extension().is_some_and(|extension| CACHED_BY_THE_SECOND.iter().any(|known| extension == *known)) {
            return UNIX_EPOCH + now;
        }
        self.used_own_second.store(true, Ordering::Relaxed);
        let fraction = if now.as_secs() > self.own_second { 999_000_000 } else { now.subsec_nanos() };
        UNIX_EPOCH + Duration::new(self.own_second, fraction)
    }
}

fn since_epoch() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
