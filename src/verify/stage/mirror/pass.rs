//! One parallel pass over the stage, which makes it hold a tree. Ignored build output stays; all else is synced.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::StagePaths;
use super::manifest::{Key, Manifest, Record};
use super::source::Original;
use crate::base::platform::fs::at;
use crate::base::platform::{FileKind, Listing, Stat};
use crate::repo::tree::{Directory, Entry, Item, Moment, Rules, Stamp, quick_hash, walk_each};
use crate::verify::stage::contents::{Contents, is_cache};
use crate::verify::stage::fs::{ensure_dir, ensure_link, remove};

/// Sources whose caches (bytecode, mypy's, bootsnap's) take equal size and equal whole seconds for no change.
const CACHED_BY_THE_SECOND: [&str; 3] = ["py", "pyi", "rb"];

struct Pass<'a> {
    paths: &'a StagePaths,
    tree: &'a Contents,
    began: Moment,
    /// No file has changed between the survey and its copy.
    is_exact: AtomicBool,
    before: &'a Manifest,
    own_second: u64,
    used_own_second: AtomicBool,
    gone: Mutex<Vec<OsString>>,
    /// By directory.
    placed: Mutex<Vec<Vec<Placed>>>,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// A record, and the time after which any write to its staged file changes the stamp.
type Placed = (Key, Record, Moment);

pub(super) struct Done {
    pub manifest: Manifest,
    /// The stage has just the bytes that the tree names.
    pub is_exact: bool,
    /// The names of the files that the last tree had, and this one does not.
    pub gone: Vec<OsString>,
}

pub(super) fn run(
    paths: &StagePaths,
    tree: &Contents,
    before: &Manifest,
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> io::Result<Done> {
    let (own_second, began) = (since_epoch().as_secs().max(before.last_second + 1), Moment::now());
    let pass = Pass {
        paths,
        tree,
        began,
        is_exact: true.into(),
        before,
        own_second,
        used_own_second: false.into(),
        gone: Mutex::default(),
        placed: Mutex::default(),
        is_cancelled,
    };
    pass.folder(Path::new(""), Key::ROOT, &paths.no_rules)?;
    let (ended, placed) = (Moment::now(), pass.placed.into_inner().unwrap_or_else(PoisonError::into_inner));
    let records = placed.into_iter().flatten().map(|(key, record, settled)| match settled < ended {
        true => (key, record),
        false => (key, Record { source: Stamp::UNKNOWN, ..record }),
    });
    let last_second = if pass.used_own_second.into_inner() { own_second } else { before.last_second };
    let (is_exact, gone) = (pass.is_exact.into_inner(), pass.gone.into_inner().unwrap_or_default());
    Ok(Done { manifest: Manifest::new(records, last_second, paths.mount), is_exact, gone })
}

impl Pass<'_> {
    /// A directory that the tree does not have was made by a verifier, and is kept only if it has ignored files.
    fn folder(&self, dir: &Path, key: Key, outer: &Rules) -> io::Result<()> {
        if (self.is_cancelled)() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let full = self.paths.tree.join(dir).components().collect::<std::path::PathBuf>();
        let (wanted, nothing) = (self.tree.directory(dir), Directory::default());
        let folder = wanted.unwrap_or(&nothing);
        let (listing, own) = self.open(&full, key, folder).map_err(at(&full))?;
        if wanted.is_none() && self.before.get(key).is_none() && is_cache(dir, &listing) {
            return Ok(());
        }
        let rules = folder.rules.clone().unwrap_or_else(|| outer.inside(&self.paths.tree, dir));

        let mut dirs = Vec::new();
        for (name, kind) in listing.entries.iter().filter(|(name, _)| folder.find(name).is_none()) {
            let (path, key) = (dir.join(name), key.join(name));
            let (was_placed, is_ignored) = (self.before.get(key).is_some(), rules.ignores(&path, *kind));
            match *kind {
                _ if self.paths.has_git && path.as_os_str() == ".git" => {}
                _ if is_ignored && !was_placed => {}
                // A directory that the project no longer has goes whole, or Python would import what is left of it.
                FileKind::Directory if name != ".git" && is_ignored == was_placed => dirs.push((path, key)),
                _ => {
                    self.note_gone(&path, key);
                    remove(&full.join(name)).map_err(at(&full.join(name)))?
                }
            }
        }

        let mut placed = Vec::from_iter(wanted.map(|_| (key, own, Moment::default())));
        for item in folder.present() {
            let key = key.join(&item.name);
            if item.entry == Entry::Directory {
                dirs.push((dir.join(&item.name), key));
                continue;
            }
            let present = listing.stat(&item.name)?;
            match self.unchanged(key, item.entry, present.as_ref()) {
                Some(record) => placed.push((key, record, Moment::default())),
                None => {
                    let path = dir.join(&item.name);
                    placed.extend(self.leaf(&path, key, item, present).map_err(at(&path))?)
                }
            }
        }
        drop(listing);
        // This spares the manifest most of its sorting, for which it has only one thread.
        placed.sort_unstable_by_key(|(key, ..)| *key);
        self.placed.lock().unwrap_or_else(PoisonError::into_inner).push(placed);

        walk_each(dirs, |(path, key)| self.folder(&path, key, &rules))?;
        if wanted.is_none() {
            // This fails, as it should, if build output is left in it.
            let _ = std::fs::remove_dir(&full);
        }
        Ok(())
    }

    fn note_gone(&self, path: &Path, key: Key) {
        match self.before.get(key).map(|_| Listing::of(&self.paths.tree.join(path)).map(|listing| listing.entries)) {
            Some(Ok(inner)) => inner.iter().for_each(|(name, _)| self.note_gone(&path.join(name), key.join(name))),
            Some(Err(_)) => {
                self.gone.lock().into_iter().for_each(|mut gone| gone.extend(path.file_name().map(Into::into)))
            }
            None => {}
        }
    }

    /// Lists the directory only if it may have unexpected entries. Adding or removing one changes its stamp.
    fn open(&self, full: &Path, key: Key, wanted: &Directory) -> io::Result<(Listing, Record)> {
        let names = Stamp(wanted.present().fold(1, |sum, item| quick_hash((sum, item.name.as_encoded_bytes()))));
        let (now, found) = (Moment::now(), Stat::at(full)?);
        let record = Record { source: names, staged: found.as_ref().map_or(Stamp::UNKNOWN, Stamp::of) };
        if self.before.get(key) == Some(record) {
            return Ok((Listing::unread(full)?, record));
        }
        ensure_dir(full)?;
        let listing = Listing::of(full)?;
        let is_known = found.is_some_and(|found| Moment::when_settled(&found) < now)
            && listing.entries.iter().map(|(name, _)| name).eq(wanted.present().map(|item| &item.name.0));
        Ok((listing, if is_known { record } else { Record { source: Stamp::UNKNOWN, ..record } }))
    }

    fn unchanged(&self, key: Key, wanted: Entry, present: Option<&Stat>) -> Option<Record> {
        let record = self.before.get(key)?;
        let is_known = record.source != Stamp::UNKNOWN && record.source == source_of(wanted);
        (is_known && record.staged == Stamp::of(present?)).then_some(record)
    }

    fn leaf(&self, path: &Path, key: Key, wanted: &Item, present: Option<Stat>) -> io::Result<Option<Placed>> {
        let staged = self.paths.tree.join(path);
        if let Some(target) = self.tree.link_target(&self.paths.root, path, wanted) {
            if wanted.entry.file().is_some() && !wanted.is_link_to(&target) {
                self.note_changed(path, wanted)?;
            }
            ensure_link(&staged, &self.paths.link_target(&target))?;
            return Ok(Some((key, Record::UNKNOWN, Moment::default())));
        }
        let Some(original) = Original::open(self.tree, &self.paths.root, path, wanted.entry)? else {
            return remove(&staged).and_then(|()| self.note_changed(path, wanted)).map(|()| None);
        };
        // A copy that nobody touched keeps its mtime, so a change that has landed is not built a second time.
        let untouched =
            present.filter(|stat| self.before.get(key).is_some_and(|record| record.staged == Stamp::of(stat)));
        let stat = match untouched {
            Some(stat) if original.has_mode_of(&stat) && original.is_in(&staged)? => stat,
            _ => {
                if present.is_some() {
                    remove(&staged)?;
                }
                original.copy_to(&staged, self.mtime_for(path))?
            }
        };
        let source = match self.tree.laid_at(path).is_some() || original.was_as_wanted(&staged, self.began)? {
            true => source_of(wanted.entry),
            false => self.note_changed(path, wanted).map(|()| Stamp::UNKNOWN)?,
        };
        Ok(Some((key, Record { source, staged: Stamp::of(&stat) }, Moment::when_settled(&stat))))
    }

    /// A working file may have changed since the survey.
    fn note_changed(&self, path: &Path, item: &Item) -> io::Result<()> {
        self.is_exact.store(false, Ordering::Relaxed);
        match self.tree.is_pinned(path, item) {
            true => Err(io::Error::new(io::ErrorKind::Interrupted, "it changed while it was being staged")),
            false => Ok(()),
        }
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

fn source_of(entry: Entry) -> Stamp {
    match entry {
        Entry::File(file) => Stamp(quick_hash((file.version, file.state().mode))),
        unread => unread.stamp().unwrap_or(Stamp::UNKNOWN),
    }
}
