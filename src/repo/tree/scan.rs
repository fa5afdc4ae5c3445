//! The one walk of the working tree. It applies git's ignore rules and stamps each file, in parallel, and reads none.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::listed::{Listed, Lister};
use super::rules::{Rules, user_excludes};
use super::tracked::Tracked;
use super::{LeftOut, MAX_UNTRACKED_FILES, Moment, Stamp, Tree, quick_hash};
use crate::base::platform::fs::{at, if_readable};
use crate::base::platform::{FileKind, Listing};
use crate::base::{IoContext, ProjectPath, Result};
use crate::repo::git::GitDirs;
use crate::repo::project::Project;

const MAX_THREADS: usize = 8;
/// The walks recurse once a directory, and a path of 4,096 bytes can have 2,048 of them.
const STACK_BYTES: usize = 64 << 20;

/// How far a scan goes.
pub(crate) trait Reach: Sync {
    /// Whether submodules and other repositories inside the project are entered.
    const ENTERS_REPOSITORIES: bool;
    /// Whether it is for saving the files. Hidden ones are then left out, and untracked ones are limited in size and number.
    const IS_FOR_SAVING: bool;

    /// `scope` is that of the directory's entries, before its own `.gitignore`.
    fn enters(&self, dir: &Path, scope: &Scope) -> io::Result<bool>;

    /// The same question, once the directory has been listed.
    fn stays_in(&self, _dir: &Path, _listing: &Listing, _scope: &mut Scope) -> io::Result<bool> {
        Ok(true)
    }

    /// Whether the directory is known to have tracked files, which spares reading the index.
    fn knows_as_tracked(&self, _dir: &Path) -> bool {
        false
    }

    /// Whether a file or a link belongs to the tree.
    fn takes(&self, _file: &Path, _kind: FileKind, is_ignored: bool, _scope: &Scope) -> io::Result<bool> {
        Ok(!is_ignored)
    }

    /// Whether an ignored directory belongs to it even if nothing in it does.
    fn takes_empty(&self, _dir: &Path) -> bool {
        true
    }
}

/// The rules for the entries of one directory.
#[derive(Clone)]
pub(crate) struct Scope {
    pub rules: Rules,
    pub tracked: Arc<Tracked>,
    /// Inside an untracked directory: how many files have been found in it.
    untracked_files: Option<Arc<AtomicUsize>>,
}

pub(super) struct Scanned {
    pub scope: Scope,
    /// Sorted by name. If it `is_as_before`, the files are not among them.
    pub entries: Vec<(OsString, Found)>,
    /// A hash of their names and stamps.
    pub stamps: u64,
    pub is_as_before: bool,
    pub listed: Option<Listed>,
}

pub(super) enum Found {
    /// A regular file or a link.
    File(FileStat),
    Directory(Box<Scanned>),
    LeftOut(LeftOut),
}

#[derive(Clone, Copy)]
pub(super) struct FileStat {
    pub stamp: Stamp,
    pub size: u64,
    pub is_regular: bool,
    /// Whether any later write is sure to change the stamp.
    pub is_settled: bool,
    pub is_ignored: bool,
}

struct Scan<'a, R> {
    project: &'a Project,
    reach: &'a R,
    user_excludes: Vec<u8>,
    no_rules: Rules,
    began: Moment,
    lister: Lister,
    /// If it is of this boot.
    last: Option<&'a Tree>,
    has_same_basis: bool,
}

/// The threads in which to scan, and to go through what a scan gives.
pub(crate) fn threads() -> Result<rayon::ThreadPool> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    threads.map_err(io::Error::other).cannot("start threads")
}

/// Goes into directories side by side. Nobody knows how large each is, so an idle thread may take over any one.
pub(crate) fn walk_each<D: Send, T: Send>(
    dirs: Vec<D>,
    walk: impl Fn(D) -> io::Result<T> + Sync,
) -> io::Result<Vec<T>> {
    dirs.into_par_iter().with_max_len(1).map(&walk).collect()
}

/// `next` is the tree that is to be filled.
pub(super) fn scan(project: &Project, reach: &impl Reach, last: &Tree, next: &Tree) -> io::Result<Scanned> {
    let began = Moment::now();
    let scan = Scan {
        project,
        reach,
        user_excludes: user_excludes(project),
        no_rules: Rules::none_for(project),
        began,
        lister: Lister::new(&project.root, began),
        last: Some(last).filter(|last| last.boot == next.boot),
        has_same_basis: last.has_basis_of(next),
    };
    let top = Path::new("");
    match scan.contents(top, scan.scope_of_repository(project.git.clone(), top))? {
        Found::Directory(scanned) => Ok(*scanned),
        _ => Err(at(&project.root)(io::ErrorKind::PermissionDenied.into())),
    }
}

impl FileStat {
    /// The stamp by which to know the file later.
    pub fn settled_stamp(&self) -> Stamp {
        if self.is_settled { self.stamp } else { Stamp::UNKNOWN }
    }
}

impl Scope {
    pub fn is_ignored(&self) -> bool {
        matches!(self.rules, Rules::Everything)
    }
}

impl<R: Reach> Scan<'_, R> {
    fn directory(&self, dir: &Path, outer: &Scope) -> io::Result<Found> {
        let mut scope = outer.clone();
        if outer.rules.ignores(dir, FileKind::Directory) {
            // A submodule is tracked as a whole, and has rules of its own.
            scope.rules = if outer.tracked.has(dir)? { self.no_rules.clone() } else { Rules::Everything };
        }
        let is_internal = ProjectPath::new(&dir.to_string_lossy()).is_some_and(|path| self.project.is_internal(&path));
        if is_internal || !self.reach.enters(dir, &scope)? {
            return Ok(Found::LeftOut(LeftOut::Ignored));
        }
        if R::IS_FOR_SAVING
            && scope.untracked_files.is_none()
            && !self.reach.knows_as_tracked(dir)
            && !scope.tracked.has_any_under(dir)?
        {
            scope.untracked_files = Some(Arc::default());
        }
        let found = if self.is_crowded(&scope) { None } else { Some(self.contents(dir, scope.clone())?) };
        Ok(found.filter(|_| !self.is_crowded(&scope)).unwrap_or(Found::LeftOut(LeftOut::Crowded)))
    }

    fn is_crowded(&self, scope: &Scope) -> bool {
        scope.untracked_files.as_ref().is_some_and(|files| files.load(Ordering::Relaxed) > MAX_UNTRACKED_FILES)
    }

    fn contents(&self, dir: &Path, mut scope: Scope) -> io::Result<Found> {
        let (full, last) = (self.project.root.join(dir), self.last.and_then(|last| last.directory(dir)));
        let listing = self.lister.list(&full, last.and_then(|last| last.listed.as_ref()));
        let Some((mut listing, listed)) = if_readable(listing).map_err(at(&full))? else {
            return Ok(Found::LeftOut(LeftOut::Unreadable));
        };
        if !dir.as_os_str().is_empty()
            && listing.kind(".git").is_some()
            && !scope.is_ignored()
            && !scope.tracked.has_any_under(dir)?
            && let Some(git) = GitDirs::of_work_tree(&full)
        {
            if !R::ENTERS_REPOSITORIES {
                return Ok(Found::LeftOut(LeftOut::Repository));
            }
            scope = self.scope_of_repository(Some(git), dir);
        } else if !self.reach.stays_in(dir, &listing, &mut scope)? {
            return Ok(Found::LeftOut(LeftOut::Ignored));
        }
        if listing.entries.iter().any(|(name, _)| !name.is_ascii()) {
            for (name, _) in &mut listing.entries {
                name.to_str()
                    .and_then(|it| self.project.composed(&full, it))
                    .into_iter()
                    .for_each(|it| *name = it.into());
            }
            listing.entries.sort_by(|one, other| one.0.cmp(&other.0));
        }
        if listing.kind(".gitignore").is_some() {
            scope.rules = scope.rules.with_file_of(&self.project.root, dir);
        }

        let mut files = std::mem::take(&mut listing.entries);
        files.retain(|(name, _)| name != ".git");
        let dirs = Vec::from_iter(files.extract_if(.., |(_, kind)| *kind == FileKind::Directory));
        // Side by side, since an ignored file has to wait for the index.
        let (files, dirs) = rayon::join(
            || self.files(dir, listing, files, &scope),
            || walk_each(dirs, |(name, _)| self.directory(&dir.join(&name), &scope).map(|found| (name, found))),
        );
        let mut entries = files?;
        entries.extend(dirs?);
        entries.sort_by(|one, other| one.0.cmp(&other.0));
        let is_empty = || entries.iter().all(|(_, found)| matches!(found, Found::LeftOut(_)));
        if scope.is_ignored() && is_empty() && !self.reach.takes_empty(dir) {
            return Ok(Found::LeftOut(LeftOut::Ignored));
        }
        let stamps = entries.iter().fold(1, |stamps, (name, found)| match found {
            Found::File(file) => quick_hash((stamps, name, file.stamp, file.is_ignored)),
            Found::LeftOut(why) => quick_hash((stamps, name, why)),
            Found::Directory(_) => quick_hash((stamps, name)),
        });
        let is_as_before = self.has_same_basis && last.is_some_and(|last| last.stamps == stamps);
        if is_as_before {
            // Now, so that the next directory can use their memory.
            entries.retain(|(_, found)| !matches!(found, Found::File(_)));
            entries.shrink_to_fit();
        }
        Ok(Found::Directory(Scanned { scope, entries, stamps, is_as_before, listed }.into()))
    }

    /// It stops short in a directory that turns out to be crowded.
    fn files(
        &self,
        dir: &Path,
        listing: Listing,
        names: Vec<(OsString, FileKind)>,
        scope: &Scope,
    ) -> io::Result<Vec<(OsString, Found)>> {
        let (mut entries, mut path) = (Vec::with_capacity(names.len()), dir.to_owned());
        for (name, kind) in names.into_iter().take_while(|_| !self.is_crowded(scope)) {
            path.push(&name);
            entries
                .extend(self.file(&listing, &name, &path, kind, scope).map_err(at(&path))?.map(|found| (name, found)));
            dir.clone_into(&mut path);
        }
        Ok(entries)
    }

    /// `None` for a pipe, a socket, a device, and what went away since it was listed.
    fn file(
        &self,
        listing: &Listing,
        name: &OsStr,
        path: &Path,
        kind: FileKind,
        scope: &Scope,
    ) -> io::Result<Option<Found>> {
        let is_ignored = scope.rules.ignores(path, kind) && !scope.tracked.has(path)?;
        if !self.reach.takes(path, kind, is_ignored, scope)? {
            return Ok(Some(Found::LeftOut(LeftOut::Ignored)));
        }
        let stat = match listing.stat(name) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Ok(Some(Found::LeftOut(LeftOut::Unreadable)));
            }
            stat => stat?.filter(|stat| matches!(stat.kind(), FileKind::Regular | FileKind::Symlink)),
        };
        if let Some(files) = &scope.untracked_files {
            files.fetch_add(1, Ordering::Relaxed);
        }
        Ok(stat.map(|stat| {
            let is_settled = Moment::when_settled(&stat) < self.began;
            let is_regular = stat.kind() == FileKind::Regular;
            Found::File(FileStat { stamp: Stamp::of(&stat), size: stat.size, is_regular, is_settled, is_ignored })
        }))
    }

    fn scope_of_repository(&self, git: Option<GitDirs>, dir: &Path) -> Scope {
        let rules = self.no_rules.of_repository(git.as_ref(), dir, &self.user_excludes);
        Scope { rules, tracked: Arc::new(Tracked::new(git, dir)), untracked_files: None }
    }
}
