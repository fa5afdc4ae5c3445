//! From a scan to a tree: which files have to be read, and which of those are saved.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::entry::MIN_COPY_BYTES;
use super::listed::Listed;
use super::scan::{FileStat, Found, Scanned, scan};
use super::{
    Directory, Entry, Item, LeftOut, Name, Reach, Role, Rules, SavedFile, Scope, Source, Stamp, Tree, in_git,
    quick_hash, threads,
};
use crate::base::disk::{Dir, Durability, boot_id};
use crate::base::platform::FileKind;
use crate::base::{IoContext, ProjectPath, Result, Version};
use crate::repo::history::{Copies, History, Keep};
use crate::repo::project::{DiskEntry, Project};
use crate::repo::vault::Vault;

pub(crate) const MAX_UNTRACKED_FILES: usize = 5_000;
/// For all copies of untracked files together.
pub(crate) const MAX_COPIED_BYTES: u64 = 512 << 20;
const SMALL_BYTES: u64 = 64 << 10;
/// What it costs at least to read a file.
const MIN_READ_BYTES: u64 = 4 << 10;

/// The files that are tracked or not ignored, and not hidden.
struct Visible<'a> {
    project: &'a Project,
    /// The directories in which the last snapshot had committed files, if HEAD is the same.
    committed: HashSet<&'a OsStr, foldhash::fast::FixedState>,
    /// Files that a move has taken out from under their ignore rule.
    private: &'a [String],
}

impl Reach for Visible<'_> {
    const ENTERS_REPOSITORIES: bool = false;
    const IS_FOR_SAVING: bool = true;

    fn enters(&self, dir: &Path, scope: &Scope) -> io::Result<bool> {
        Ok(!self.project.config.paths.hide.covers_dir(&dir.to_string_lossy())
            && (!scope.is_ignored() || scope.tracked.has_any_under(dir)?))
    }

    fn takes(&self, file: &Path, _: FileKind, is_ignored: bool, scope: &Scope) -> io::Result<bool> {
        let (hide, name) = (&self.project.config.paths.hide, || file.to_string_lossy());
        let is_private = || self.private.iter().any(|path| *path == name());
        Ok(!is_ignored
            && (hide.lines().is_empty() || !hide.covers(&name()))
            && (!is_private() || scope.tracked.has(file)?))
    }

    fn knows_as_tracked(&self, dir: &Path) -> bool {
        self.committed.contains(dir.as_os_str())
    }
}

/// A directory in which something has changed.
struct Changed {
    dir: PathBuf,
    stamps: u64,
    listed: Option<Listed>,
    rules: Rules,
    slots: Vec<(OsString, Role, Slot)>,
}

enum Slot {
    Known(Entry),
    Unread(Unread),
}

struct Unread {
    path: ProjectPath,
    stat: FileStat,
    in_head: Option<Version>,
    /// It is untracked, and is to be saved.
    is_limited: bool,
}

struct Taking<'a> {
    project: &'a Project,
    last: &'a Tree,
    next: Tree,
    changed: Vec<(PathBuf, Scanned)>,
    is_for_saving: bool,
    /// What it has cost to confirm files that had no stamp.
    reread_bytes: AtomicU64,
}

impl Tree {
    /// Only tells what is there. It saves no bytes, and takes no lock.
    pub fn now(project: &Project, history: &History) -> Result<Tree> {
        let last =
            history.read_state(super::store::LAST).ok().flatten().and_then(|it| Some(Tree::decode_cache(&it)?.0));
        Tree::snapshot(project, &last.unwrap_or_default(), None, &Vault::read(history).escaped())
    }

    /// The working tree as it is, as far as it is saved. The bytes that no commit has go to `copies`.
    pub fn snapshot(project: &Project, last: &Tree, copies: Option<Copies<'_>>, private: &[String]) -> Result<Tree> {
        let (config, head) = (&project.config, project.head().commit);
        let basis = quick_hash((head, config.paths.hide.lines(), config.record.max_file_bytes, config.max_file_bytes));
        let committed = last.directories().filter(|(_, directory)| directory.has_committed && last.basis == basis);
        let committed = committed.flat_map(|(dir, _)| dir.ancestors()).map(Path::as_os_str).collect();
        threads()?.install(|| last.next(project, &Visible { project, committed, private }, (basis, head), copies))
    }

    /// The working tree as it is, as far as `reach` goes. It saves no bytes. To be called in [`threads`].
    pub fn survey(project: &Project, last: &Tree, reach: &impl Reach) -> Result<Tree> {
        last.next(project, reach, (quick_hash(project.config.max_file_bytes), None), None)
    }

    /// `self` spares reading the files that have not changed.
    fn next<R: Reach>(
        &self,
        project: &Project,
        reach: &R,
        (basis, head): (u64, Option<gix::ObjectId>),
        copies: Option<Copies<'_>>,
    ) -> Result<Tree> {
        project.forget_the_disk();
        let next = Tree { basis, boot: quick_hash(boot_id()), ..Tree::default() };
        let (changed, reread_bytes) = (Vec::new(), AtomicU64::new(0));
        let mut taking = Taking { project, last: self, next, changed, is_for_saving: R::IS_FOR_SAVING, reread_bytes };
        taking.sort_out(scan(project, reach, self, &taking.next).cannot("read the working tree")?);
        if taking.changed.is_empty() {
            return Ok(taking.next);
        }
        let changed = std::mem::take(&mut taking.changed).into_par_iter();
        // A handle on git's objects serves one thread. Where HEAD cannot be read, a file is saved like an untracked one.
        let changed = changed.map_init(
            || LazyCell::new(|| head.and_then(|_| project.commits().ok())),
            |commits, scanned| {
                taking.changed_directory(scanned, |path| Some(commits.as_ref()?.state(head, path).ok()??.version))
            },
        );
        let mut changed = changed.collect::<Result<Vec<_>>>()?;
        taking.share_out_room(&mut changed);
        let cost = |(.., slot): &(_, _, Slot)| {
            if let Slot::Unread(unread) = slot { unread.stat.size.max(MIN_READ_BYTES) } else { 256 }
        };
        let read_bytes = changed.iter().flat_map(|changed| &changed.slots).map(cost).sum::<u64>();
        let read_bytes = read_bytes + taking.reread_bytes.load(Ordering::Relaxed) + taking.next.read_bytes;
        let finished =
            changed.into_par_iter().map(|changed| changed.finish(&taking, copies)).collect::<Result<Vec<_>>>()?;
        taking.next.directories.extend(finished);
        Ok(Tree { read_bytes, ..taking.next })
    }
}

impl Taking<'_> {
    /// Takes over the directories that are as they were, and lists the others.
    fn sort_out(&mut self, root: Scanned) {
        let mut left = vec![(PathBuf::new(), root)];
        while let Some((dir, mut scanned)) = left.pop() {
            for (name, found) in &mut scanned.entries {
                match found {
                    Found::LeftOut(LeftOut::Ignored | LeftOut::Repository) if self.is_for_saving => {
                        self.next.aside.push(dir.join(&*name))
                    }
                    Found::Directory(inner) if !self.is_for_saving || name.to_str().is_some() => {
                        let (scope, entries) = (inner.scope.clone(), std::mem::take(&mut inner.entries));
                        let listed = inner.listed.take();
                        left.push((dir.join(&*name), Scanned { scope, entries, listed, ..**inner }));
                    }
                    _ => {}
                }
            }
            match self.last.directory(&dir).filter(|_| scanned.is_as_before) {
                Some(last) => {
                    let (rules, listed) = (Some(scanned.scope.rules), scanned.listed);
                    let is_new = |now: &Listed| last.listed.as_ref().is_none_or(|last| last.stamp != now.stamp);
                    self.next.read_bytes += if listed.as_ref().is_some_and(is_new) { MIN_READ_BYTES } else { 0 };
                    self.next.directories.insert(Name(dir.into()), Directory { rules, listed, ..last.clone() });
                }
                None => self.changed.push((dir, scanned)),
            }
        }
    }

    fn changed_directory(
        &self,
        (dir, Scanned { scope, entries, stamps, listed, .. }): (PathBuf, Scanned),
        in_head: impl Fn(&ProjectPath) -> Option<Version>,
    ) -> Result<Changed> {
        let is_too_new = |(_, found): &(_, Found)| matches!(found, Found::File(file) if !file.is_settled);
        let stamps = if entries.iter().any(is_too_new) { 0 } else { stamps };
        let slot = |(name, found): (OsString, Found)| {
            let is_ignored = matches!(found, Found::File(FileStat { is_ignored: true, .. }));
            let role = if is_ignored { Role::Ignored } else { Role::Source };
            self.slot(&dir, &name, &found, &scope, &in_head).map(|slot| (name, role, slot))
        };
        let slots = entries.into_iter().map(slot).collect::<io::Result<_>>().cannot("read the index")?;
        Ok(Changed { dir, stamps, listed, rules: scope.rules, slots })
    }

    fn slot(
        &self,
        dir: &Path,
        name: &OsStr,
        found: &Found,
        scope: &Scope,
        in_head: impl Fn(&ProjectPath) -> Option<Version>,
    ) -> io::Result<Slot> {
        let left_out = |why| Ok(Slot::Known(Entry::LeftOut(why)));
        let stat = match found {
            Found::LeftOut(why) => return left_out(*why),
            Found::Directory(_) if self.is_for_saving && name.to_str().is_none() => {
                return left_out(LeftOut::Unread { stamp: Stamp::UNKNOWN });
            }
            Found::Directory(_) => return Ok(Slot::Known(Entry::Directory)),
            Found::File(stat) => *stat,
        };
        let last = self.last.directory(dir).and_then(|last| last.item(name)?.entry.file().copied());
        let is_confirmed = |last: &SavedFile| last.stamp == stat.stamp || self.is_still(last, &dir.join(name), stat);
        if let Some(last) = last.filter(|last| self.last.has_basis_of(&self.next) && is_confirmed(last)) {
            return Ok(Slot::Known(Entry::File(SavedFile { stamp: stat.settled_stamp(), ..last })));
        }
        let last = last.filter(|last| last.stamp == stat.stamp);
        let Some(path) = dir.join(name).to_str().and_then(ProjectPath::new) else {
            return left_out(LeftOut::Unread { stamp: stat.stamp });
        };
        if self.is_for_saving && !self.project.may_read(&path)
            || path.is_temporary() && (self.is_for_saving || !scope.tracked.has(Path::new(path.as_str()))?)
        {
            return left_out(LeftOut::Ignored);
        }
        let (in_head, config) = (in_head(&path), &self.project.config);
        let is_limited = self.is_for_saving && in_head.is_none() && !scope.tracked.has(Path::new(path.as_str()))?;
        if stat.size > config.max_file_bytes || is_limited && stat.size > config.record.max_file_bytes {
            return left_out(LeftOut::TooLarge { size: stat.size, stamp: stat.stamp });
        }
        Ok(match last {
            Some(last) if last.blob() == in_head && (in_head.is_some() || self.last.boot == self.next.boot) => {
                Slot::Known(Entry::File(last))
            }
            _ => Slot::Unread(Unread { path, stat, in_head, is_limited }),
        })
    }

    /// Whether a file that was too new to have a stamp is as it was, as is usual before the next command. Reading a
    /// small one is quicker than finding it in HEAD again.
    fn is_still(&self, last: &SavedFile, path: &Path, stat: FileStat) -> bool {
        let read = || {
            self.reread_bytes.fetch_add(stat.size.max(MIN_READ_BYTES), Ordering::Relaxed);
            self.project.load(&ProjectPath::new(path.to_str()?)?).ok()?
        };
        last.stamp == Stamp::UNKNOWN
            && (last.size == stat.size && stat.size <= SMALL_BYTES)
            && read().is_some_and(|now| now.state() == last.state())
    }

    /// Leaves out the largest of the untracked files, if not all can be copied.
    fn share_out_room(&self, changed: &mut [Changed]) {
        let mut used: u64 = self.next.directories.values().map(|directory| directory.copied_bytes).sum();
        let mut wanting = Vec::new();
        for (.., slot) in changed.iter_mut().flat_map(|changed| &mut changed.slots) {
            match slot {
                Slot::Known(entry) => used += entry.copied_bytes(),
                Slot::Unread(Unread { stat, is_limited: true, .. }) => wanting.push((*stat, slot)),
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

impl Changed {
    fn finish(self, taking: &Taking<'_>, copies: Option<Copies<'_>>) -> Result<(Name, Directory)> {
        let open = self.dir.to_str().and_then(|dir| taking.project.dir.descend(dir).ok());
        let items = self.slots.into_par_iter().map(|(name, role, slot)| {
            let entry = match slot {
                Slot::Known(entry) => Some(entry),
                Slot::Unread(unread) => unread.read(taking, open.as_ref(), copies)?,
            };
            Ok(entry.map(|entry| Item { name: Name(name), role, entry }))
        });
        let items = items.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let Changed { dir, stamps, listed, rules, .. } = self;
        Ok((Name(dir.into()), Directory { stamps, listed, rules: Some(rules), ..Directory::of(items) }))
    }
}

impl Unread {
    /// A file that changes after the scan keeps the stamp that it had, so the next snapshot reads it again.
    fn read(self, taking: &Taking<'_>, dir: Option<&Dir>, copies: Option<Copies<'_>>) -> Result<Option<Entry>> {
        let (project, dir) = (taking.project, dir.filter(|_| self.stat.is_regular));
        let at_once = dir.and_then(|dir| project.inspect_regular(dir, self.path.name(), &[]).ok());
        let content = match at_once.map_or_else(|| project.inspect(&self.path), Ok) {
            Ok(DiskEntry::File(file)) => file.content,
            Ok(DiskEntry::Missing | DiskEntry::Directory | DiskEntry::Special) => return Ok(None),
            Ok(DiskEntry::TooLarge(size)) => {
                return Ok(Some(Entry::LeftOut(LeftOut::TooLarge { size, stamp: self.stat.stamp })));
            }
            Err(_) if taking.is_for_saving => return Ok(Some(Entry::LeftOut(LeftOut::Unreadable))),
            // Whoever copies it finds out why.
            Err(_) => return Ok(Some(Entry::LeftOut(LeftOut::Unread { stamp: self.stat.stamp }))),
        };
        let source = self.in_head.and_then(|blob| in_git::source(project, &content, blob)).unwrap_or(Source::Copy);
        if let Some(copies) = copies.filter(|_| source == Source::Copy) {
            copies
                .put(Keep::ForSnapshot, content.version, &content.bytes, Durability::Cached)
                .cannot(super::store::SAVING)?;
        }
        Ok(Some(Entry::File(SavedFile::of(&content, source, self.stat.settled_stamp()))))
    }
}
