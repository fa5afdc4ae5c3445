//! From a scan to a snapshot: which files have to be read, and which of those are saved.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::{
    Directory, Entry, FileStat, Found, LeftOut, Reach, SavedFile, Scanned, Scope, Snapshot, Source, Stamp, Store,
    digest, in_git, scan, threads,
};
use crate::base::disk::boot_id;
use crate::base::error::{IoContext, Result};
use crate::base::file::Version;
use crate::base::path::ProjectPath;
use crate::repo::history::History;
use crate::repo::project::{Commits, DiskEntry, Project};

pub(crate) const MAX_UNTRACKED_FILES: usize = 5_000;
/// For all copies of untracked files together.
pub(crate) const MAX_COPIED_BYTES: u64 = 512 << 20;
/// What a copy counts for at least, so that their number has a limit too.
const MIN_COPY_BYTES: u64 = 8 << 10;

/// The files that are tracked or not ignored, and not hidden.
struct Visible<'a> {
    project: &'a Project,
    /// The directories in which the last snapshot had committed files, if HEAD is the same.
    committed: HashSet<&'a OsStr, foldhash::fast::FixedState>,
}

impl Reach for Visible<'_> {
    const ENTERS_REPOSITORIES: bool = false;
    const MAX_UNTRACKED_FILES: Option<usize> = Some(MAX_UNTRACKED_FILES);

    fn enters(&self, dir: &Path, scope: &Scope) -> io::Result<bool> {
        Ok(!self.project.config.paths.hide.covers_dir(&dir.to_string_lossy())
            && (!scope.is_ignored() || scope.tracked.has_any_under(dir)?))
    }

    fn knows_as_tracked(&self, dir: &Path) -> bool {
        self.committed.contains(dir.as_os_str())
    }
}

/// A directory in which something has changed.
struct Changed {
    dir: ProjectPath,
    stamps: u64,
    entries: Vec<(String, Slot)>,
}

enum Slot {
    Known(Entry),
    Unread(Unread),
}

#[derive(Clone, Copy)]
struct Unread {
    stat: FileStat,
    in_head: Option<Version>,
    is_tracked: bool,
}

struct Taking<'a> {
    project: &'a Project,
    last: &'a Snapshot,
    next: Snapshot,
    changed: Vec<(ProjectPath, u64, Scanned)>,
}

impl Snapshot {
    /// Only tells what is there. It saves no bytes, and takes no lock.
    pub fn now(project: &Project, history: &History) -> Result<Snapshot> {
        Snapshot::take(project, &super::last(history).map(|(last, ())| last).unwrap_or_default(), None)
    }

    /// The working tree as it is. `last` spares reading the files that have not changed.
    pub fn take(project: &Project, last: &Snapshot, store: Option<&Store>) -> Result<Snapshot> {
        project.forget_the_disk();
        let (config, head) = (&project.config, project.head().commit);
        let basis = digest((head, config.paths.hide.lines(), config.record.max_file_bytes, config.max_file_bytes));
        let next = Snapshot { basis, boot: digest(boot_id()), directories: BTreeMap::new() };
        let mut taking = Taking { project, last, next, changed: Vec::new() };
        let committed = last.directories.iter().filter(|(_, directory)| directory.has_committed && last.basis == basis);
        let visible = Visible {
            project,
            committed: committed
                .flat_map(|(dir, _)| Path::new(dir.as_str()).ancestors())
                .map(Path::as_os_str)
                .collect(),
        };
        threads()?.install(|| {
            taking.sort_out(scan(project, &visible).cannot("read the working tree")?);
            if taking.changed.is_empty() {
                return Ok(taking.next);
            }
            let (commits, mut changed) = (project.commits()?, Vec::new());
            for (dir, stamps, scanned) in std::mem::take(&mut taking.changed) {
                let slot = |(name, found): &(OsString, Found)| {
                    let in_head = |path: &ProjectPath| in_head(&commits, head, path);
                    Ok((name.to_string_lossy().into_owned(), taking.slot(&dir, name, found, &scanned.scope, in_head)?))
                };
                let entries = scanned.entries.iter().map(slot).collect::<io::Result<_>>().cannot("read the index")?;
                changed.push(Changed { dir, stamps, entries });
            }
            taking.share_out_room(&mut changed);
            let finished = changed.into_par_iter().map(|changed| changed.finish(project, store));
            taking.next.directories.extend(finished.collect::<Result<Vec<_>>>()?);
            Ok(taking.next)
        })
    }
}

/// Where HEAD cannot be read, the file is saved like an untracked one.
fn in_head(commits: &Commits<'_>, head: Option<gix::ObjectId>, path: &ProjectPath) -> Option<Version> {
    Some(commits.state(head, path).ok()??.version)
}

impl Taking<'_> {
    fn has_same_basis(&self) -> bool {
        (self.last.basis, self.last.boot) == (self.next.basis, self.next.boot)
    }

    /// Takes over the directories that are as they were, and lists the others.
    fn sort_out(&mut self, root: Scanned) {
        let (mut left, mut done) = (vec![(ProjectPath::root(), root)], Vec::new());
        while let Some((dir, mut scanned)) = left.pop() {
            let (mut stamps, mut is_settled) = (1, true);
            for (name, found) in &mut scanned.entries {
                stamps = match found {
                    Found::File(file) => {
                        is_settled &= file.is_settled;
                        digest((stamps, &*name, file.stamp))
                    }
                    Found::LeftOut(why) => digest((stamps, &*name, *why)),
                    Found::Directory(inner) => {
                        let taken = Scanned { scope: inner.scope.clone(), entries: std::mem::take(&mut inner.entries) };
                        left.extend(name.to_str().and_then(|name| dir.join(name)).map(|path| (path, taken)));
                        digest((stamps, &*name))
                    }
                };
            }
            match self.last.directories.get(&dir).filter(|last| last.stamps == stamps && self.has_same_basis()) {
                Some(last) => {
                    self.next.directories.insert(dir, last.clone());
                    done.push(scanned);
                }
                None => self.changed.push((dir, if is_settled { stamps } else { 0 }, scanned)),
            }
        }
        // Freeing all the names takes a tenth as long as the scan, and nothing has to wait for it.
        rayon::spawn(|| drop(done));
    }

    fn slot(
        &self,
        dir: &ProjectPath,
        name: &OsString,
        found: &Found,
        scope: &Scope,
        in_head: impl Fn(&ProjectPath) -> Option<Version>,
    ) -> io::Result<Slot> {
        let left_out = |why| Ok(Slot::Known(Entry::LeftOut(why)));
        let (stat, path) = match (found, name.to_str().and_then(|name| dir.join(name))) {
            (Found::LeftOut(why), _) => return left_out(*why),
            (Found::File(stat), None) => return left_out(LeftOut::Misnamed { stamp: stat.stamp }),
            (Found::Directory(_), None) => return left_out(LeftOut::Misnamed { stamp: Stamp::UNKNOWN }),
            (Found::Directory(_), Some(_)) => return Ok(Slot::Known(Entry::Directory)),
            (Found::File(stat), Some(path)) => (*stat, path),
        };
        let last = self.last.directories.get(dir).and_then(|last| last.get(path.name()));
        let last = last.as_ref().and_then(Entry::file).filter(|last| last.stamp == stat.stamp).copied();
        if let Some(last) = last.filter(|_| self.has_same_basis()) {
            return Ok(Slot::Known(Entry::File(last)));
        }
        if !self.project.may_read(&path) || path.is_temporary() {
            return left_out(LeftOut::Ignored);
        }
        let (in_head, config) = (in_head(&path), &self.project.config);
        let is_tracked = in_head.is_some() || scope.tracked.has(Path::new(path.as_str()))?;
        if stat.size > config.max_file_bytes || !is_tracked && stat.size > config.record.max_file_bytes {
            return left_out(LeftOut::TooLarge { size: stat.size, stamp: stat.stamp });
        }
        Ok(match last {
            Some(last) if last.blob() == in_head && (in_head.is_some() || self.last.boot == self.next.boot) => {
                Slot::Known(Entry::File(last))
            }
            _ => Slot::Unread(Unread { stat, in_head, is_tracked }),
        })
    }

    /// Leaves out the largest of the untracked files, if not all can be copied.
    fn share_out_room(&self, changed: &mut [Changed]) {
        let mut used: u64 = self.next.directories.values().map(|directory| directory.copied_bytes).sum();
        let mut wanting = Vec::new();
        for (_, slot) in changed.iter_mut().flat_map(|changed| &mut changed.entries) {
            match slot {
                Slot::Known(entry) => used += copied_bytes(entry),
                Slot::Unread(Unread { stat, is_tracked: false, .. }) => wanting.push((*stat, slot)),
                Slot::Unread(_) => {}
            }
        }
        wanting.sort_by_key(|(stat, _)| stat.size);
        for (stat, slot) in wanting {
            used += stat.size.max(MIN_COPY_BYTES);
            if used > MAX_COPIED_BYTES {
                *slot = Slot::Known(Entry::LeftOut(LeftOut::NoRoom { stamp: stat.stamp }));
            }
        }
    }
}

fn copied_bytes(entry: &Entry) -> u64 {
    entry.file().filter(|file| file.source == Source::Copy).map_or(0, |file| file.size.max(MIN_COPY_BYTES))
}

impl Changed {
    fn finish(self, project: &Project, store: Option<&Store>) -> Result<(ProjectPath, Directory)> {
        let entries = self.entries.into_par_iter().map(|(name, slot)| {
            let entry = match (slot, self.dir.join(&name)) {
                (Slot::Known(entry), _) => Some(entry),
                (Slot::Unread(unread), Some(path)) => unread.read(project, &path, store)?,
                (Slot::Unread(_), None) => None,
            };
            Ok(entry.map(|entry| (name, entry)))
        });
        let mut entries: Vec<_> = entries.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        // Names that are not UTF-8 have lost their order.
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        let encoded = postcard::to_stdvec(&entries).map_err(io::Error::other).cannot("encode a snapshot")?;
        let copied_bytes = entries.iter().map(|(_, entry)| copied_bytes(entry)).sum();
        let has_committed = entries.iter().filter_map(|(_, entry)| entry.file()).any(|file| file.blob().is_some());
        Ok((self.dir, Directory { stamps: self.stamps, copied_bytes, has_committed, encoded, ..Directory::default() }))
    }
}

impl Unread {
    /// A file that changes after the scan keeps the stamp that it had, so the next snapshot reads it again.
    fn read(self, project: &Project, path: &ProjectPath, store: Option<&Store>) -> Result<Option<Entry>> {
        let content = match project.inspect(path) {
            Ok(DiskEntry::File(file)) => file.content,
            Ok(DiskEntry::Missing | DiskEntry::Directory | DiskEntry::Special) => return Ok(None),
            Ok(DiskEntry::TooLarge(size)) => {
                return Ok(Some(Entry::LeftOut(LeftOut::TooLarge { size, stamp: self.stat.stamp })));
            }
            Err(_) => return Ok(Some(Entry::LeftOut(LeftOut::Unreadable))),
        };
        let source = self.in_head.and_then(|blob| in_git::source(project, &content, blob)).unwrap_or(Source::Copy);
        if let Some(store) = store.filter(|_| source == Source::Copy) {
            store.copy(&content)?;
        }
        let stamp = if self.stat.is_settled { self.stat.stamp } else { Stamp::UNKNOWN };
        let (version, mode, size) = (content.version, content.mode.bits(), content.bytes.len() as u64);
        Ok(Some(Entry::File(SavedFile { version, mode, size, source, stamp })))
    }
}
