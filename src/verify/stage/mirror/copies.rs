//! The stage's copies of the project's ignored files, and of the shared directories that have no overlay.
//!
//! A copy follows the project's file. What a verifier writes over it stays until that file changes, as build output
//! has to; installed packages and databases are put back instead.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::StagePaths;
use super::builders::Builders;
use super::manifest::{Key, Manifest, Record};
use super::private::is_package_cache;
use crate::base::platform::fs::{at, clone_to, copy_to, free_bytes, if_readable, open_regular, permissions};
use crate::base::platform::{FileKind, Listing, Stat};
use crate::base::stored::stored;
use crate::repo::project::physical;
use crate::repo::tree::{Entry, Moment, Name, Stamp, walk_each};
use crate::repo::vault::JOURNALS;
use crate::verify::stage::contents::{
    Contents, MountMode, ends_in, is_a_database, is_a_log, is_a_pid_file, stays_behind,
};
use crate::verify::stage::fs::{copy_mode, ensure_dir, ensure_link, is_direct, load_state, remove, save_state};
use crate::verify::stage::relocate::relocated;

/// A larger file is not searched for the project's path.
const MAX_TEXT_BYTES: u64 = 4 << 20;
/// Outside packages, a larger file is lent unless the disk can clone it: the stage only gets a link to the project's.
const MAX_COPIED_BYTES: u64 = 1 << 30;
/// A smaller file is not lent even if there is no room for it, since a build may well write to it.
const MIN_LENT_BYTES: u64 = 64 << 20;
/// What a copy has to leave free on the disk.
const SPARE_BYTES: u64 = 16 << 20;
/// A path in such a file is content, which has to stay as it is.
const DATA: [&str; 12] =
    ["csv", "tsv", "psv", "jsonl", "ndjson", "geojson", "sql", "dat", "snap", "golden", "ipynb", "md"];

/// What has been copied. It counts only while the stage has a manifest.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Copies {
    tops: Vec<Name>,
    records: Manifest,
    lent: Vec<Name>,
}

stored!(Copies, "copies 2", is_binary = true);

/// One of the files or directories that are copied.
struct Top<'a> {
    paths: &'a StagePaths,
    tree: &'a Contents,
    before: &'a Manifest,
    began: Moment,
    has_copied: &'a AtomicBool,
    /// A copy has taken the place of a verifier's output.
    has_replaced: &'a AtomicBool,
    lent: &'a Mutex<BTreeSet<PathBuf>>,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    is_packages: bool,
    /// Where a directory of packages is if that is outside the project, and where a command sees its copy.
    elsewhere: Option<(PathBuf, PathBuf)>,
}

impl Copies {
    pub fn load(paths: &StagePaths) -> Option<Copies> {
        let mut copies: Copies = load_state(&paths.copies_file())?;
        copies.records.note_boot();
        Some(copies)
    }

    /// Whether `stat` is that of a copy which nothing has touched.
    pub fn has(&self, key: Key, stat: &Stat) -> bool {
        self.records.get(key).is_some_and(|record| record.staged == Stamp::of(stat))
    }

    pub fn lent(&self) -> impl Iterator<Item = &Path> {
        self.lent.iter().map(AsRef::as_ref)
    }

    /// Removes the copies that are not among `tops`, which are sorted.
    pub fn retain(&self, paths: &StagePaths, tops: &[&PathBuf]) -> io::Result<()> {
        let is_gone = |old: &&Name| tops.binary_search_by(|top| top.as_path().cmp(old.as_ref())).is_err();
        let gone = self.tops.iter().filter(is_gone).map(|old| paths.tree.join(old));
        gone.filter(|old| old.parent().is_some_and(is_direct)).try_for_each(|old| remove(&old))
    }

    /// Brings `tops` up to date. Returns whether it has copied a file.
    pub fn refresh(
        &mut self,
        paths: &StagePaths,
        tree: &Contents,
        tops: &[&PathBuf],
        builders: &mut Builders,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> io::Result<bool> {
        let (before, began, has_copied) = (&self.records, Moment::now(), &AtomicBool::new(false));
        let has_replaced = &AtomicBool::new(false);
        let lent = Mutex::new(self.lent().map(Path::to_owned).collect());
        let mut tops = tops.to_vec();
        tops.retain(|top| !top.ancestors().any(|above| tree.leaf(above).is_some()));
        for dir in tops.iter().filter_map(|top| top.parent()).filter(|dir| tree.directory(dir).is_none()) {
            let missing = Vec::from_iter(dir.ancestors().take_while(|dir| tree.directory(dir).is_none()));
            missing.iter().rev().try_for_each(|dir| ensure_dir(&paths.tree.join(dir)))?;
        }
        let copy = |(path, real): (PathBuf, PathBuf)| {
            // Only the environment from outside the project has an absolute one.
            let is_packages = tree.is_packages(&path) || path.is_absolute();
            let behind = real.canonicalize().ok().filter(|behind| is_packages && !behind.starts_with(&paths.root));
            let named = if path.is_absolute() { Some(real.clone()) } else { behind.clone() };
            let elsewhere = named.map(|named| (named, paths.visible_root().join(&path)));
            let top = Top {
                paths,
                tree,
                before,
                began,
                has_copied,
                has_replaced,
                lent: &lent,
                is_cancelled,
                is_packages,
                elsewhere,
            };
            top.refresh(&path, &behind.unwrap_or(real))
        };
        let all = tops.iter().map(|top| (top.to_path_buf(), paths.root.join(top)));
        let all = Vec::from_iter(all.chain(paths.environment.clone().map(|real| (paths.own_environment(), real))));
        let records = all.into_par_iter().map(copy).collect::<io::Result<Vec<_>>>()?;
        let tops = tops.iter().map(|top| Name(top.into())).collect();
        let is_lent = |path: &PathBuf| paths.tree.join(path).read_link().ok() == Some(paths.originals().join(path));
        let lent =
            lent.into_inner().unwrap_or_default().into_iter().filter(is_lent).map(|path| Name(path.into())).collect();
        *self = Copies { tops, lent, records: Manifest::new(records.into_iter().flatten(), 0, paths.mount) };
        remove(&paths.copies_file()).and_then(|()| save_state(&paths.copies_file(), self))?;
        if has_replaced.load(Ordering::Relaxed) {
            builders.note_loss()?;
        }
        Ok(has_copied.load(Ordering::Relaxed))
    }
}

impl Top<'_> {
    fn refresh(&self, path: &Path, real: &Path) -> io::Result<Vec<(Key, Record)>> {
        let Some(stat) = if_readable(Stat::at(real))?.flatten() else { return Ok(Vec::new()) };
        if stat.kind() == FileKind::Directory {
            return self.directory(path, real, self.is_packages);
        }
        if is_a_database(path) {
            self.drop_journals(path, real)?;
        }
        let (key, present) = (Key::of(path), Stat::at(&self.paths.tree.join(path))?);
        match self.kept(key, (Path::new(""), path.as_os_str()), (&stat, present), false) {
            Some(record) => Ok(vec![(key, record)]),
            None => self.put(path, real, &stat).map(Vec::from_iter),
        }
    }

    /// With `resets`, nothing that a verifier wrote stays.
    fn directory(&self, dir: &Path, real: &Path, resets: bool) -> io::Result<Vec<(Key, Record)>> {
        if (self.is_cancelled)() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let wanted = if_readable(Listing::of(real)).map_err(at(real))?;
        let Some(wanted) = wanted.filter(|wanted| self.is_packages || !stays_behind(real, wanted)) else {
            return Ok(Vec::new());
        };
        let (staged, key, laid) = (self.paths.tree.join(dir), Key::of(dir), self.tree.directory(dir));
        let present = ensure_dir(&staged).and_then(|()| Listing::of(&staged)).map_err(at(&staged))?;
        copy_mode(real, &staged).map_err(at(&staged))?;
        for (name, _) in present.entries.iter().filter(|(name, _)| wanted.kind(name).is_none()) {
            let is_stale = resets && !is_package_cache(name) || self.before.get(key.join(name)).is_some();
            if is_stale && laid.is_none_or(|laid| laid.find(name).is_none()) {
                remove(&staged.join(name)).map_err(at(&staged))?;
            }
        }
        let (mut records, mut dirs) = (vec![(key, Record::UNKNOWN)], Vec::new());
        for (name, kind) in wanted.entries.iter().filter(|(name, _)| is_copied(name)) {
            let (key, resets) = (key.join(name), resets && !is_package_cache(name));
            if laid.is_some_and(|laid| laid.find(name).is_some_and(|item| item.entry != Entry::Directory)) {
                continue;
            } else if *kind == FileKind::Directory {
                dirs.push((dir.join(name), real.join(name), resets));
            } else if let Some(stat) = if_readable(wanted.stat(name))?.flatten() {
                if is_a_database(Path::new(name)) {
                    self.drop_journals(&dir.join(name), &real.join(name))?;
                }
                match self.kept(key, (dir, name), (&stat, present.stat(name)?), resets) {
                    Some(record) => records.push((key, record)),
                    None => records.extend(self.put(&dir.join(name), &real.join(name), &stat)?),
                }
            }
        }
        drop((wanted, present));
        let inner = walk_each(dirs, |(path, real, resets)| self.directory(&path, &real, resets));
        records.extend(inner?.into_iter().flatten());
        Ok(records)
    }

    /// The record of a file whose copy can stay. `found` is the project's file, and the stage's.
    fn kept(
        &self,
        key: Key,
        (dir, name): (&Path, &OsStr),
        found: (&Stat, Option<Stat>),
        resets: bool,
    ) -> Option<Record> {
        let (record, removed) = (self.before.get(key)?, &self.tree.removed);
        (record.source == Stamp::of(found.0)
            && (record.staged == Stamp::of(&found.1?) || !resets && !is_a_log(Path::new(name)))
            && (removed.is_empty() || !removed.contains(&dir.join(name))))
        .then_some(record)
    }

    fn put(&self, path: &Path, real: &Path, stat: &Stat) -> io::Result<Option<(Key, Record)>> {
        let is_removed = self.tree.removed.contains(path);
        let staged = self.paths.tree.join(path);
        if self.tree.directory(path).is_some() {
            return Ok(None);
        }
        if !self.is_packages {
            self.drop_journals(path, real)?;
            let copied = self.before.get(Key::of(path)).map(|record| record.staged);
            let is_output = Stat::at(&staged)?.is_some_and(|found| Some(Stamp::of(&found)) != copied);
            self.has_replaced.fetch_or(is_output && !is_a_log(path), Ordering::Relaxed);
        }
        let put = remove(&staged).and_then(|()| match stat.kind() {
            FileKind::Symlink if !is_removed => ensure_link(&staged, &self.link_target(real)?),
            FileKind::Regular if !is_removed => self.copy(path, real, &staged),
            _ => Ok(()),
        });
        if_readable(put).map_err(at(real))?;
        let source = if Moment::when_settled(stat) < self.began { Stamp::of(stat) } else { Stamp::UNKNOWN };
        Ok(Some((Key::of(path), Record { source, staged: Stamp::at(&staged) })))
    }

    /// Removes the journals that a verifier left beside a database. SQLite would replay them onto the project's version.
    fn drop_journals(&self, path: &Path, real: &Path) -> io::Result<()> {
        for end in JOURNALS {
            let beside = |file: &Path| PathBuf::from([file.as_os_str(), end.as_ref()].join(OsStr::new("")));
            let staged = self.paths.tree.join(beside(path));
            if staged.is_file() && !beside(real).exists() && self.tree.leaf(&beside(path)).is_none() {
                remove(&staged)?;
            }
        }
        Ok(())
    }

    fn link_target(&self, link: &Path) -> io::Result<PathBuf> {
        let target = link.read_link()?;
        // A relative link out of such a directory was written for a place where the stage does not have it.
        let outside = self.elsewhere.as_ref().and_then(|(top, _)| {
            physical(link.parent()?, &target).ok().filter(|end| target.is_relative() && !end.starts_with(top))
        });
        Ok(self.paths.link_target(&outside.unwrap_or(target)))
    }

    /// Keeps the mtime, which build tools and Python's bytecode go by.
    fn copy(&self, path: &Path, real: &Path, staged: &Path) -> io::Result<()> {
        let Some((file, stat)) = open_regular(real)? else { return Ok(()) };
        let modified = file.metadata()?.modified()?;
        let has_room = stat.bytes_on_disk + SPARE_BYTES < free_bytes(&File::open(&self.paths.home)?)?;
        // A verifier writes to packages and databases, which must not reach the project.
        let is_written = self.is_packages || is_a_database(path) || ends_in(path, &JOURNALS);
        let may_lend = !is_written && stat.bytes_on_disk >= MIN_LENT_BYTES;
        let copy = match self.relocated(path, &file, &stat)? {
            Some(text) => std::fs::write(staged, text).and_then(|()| File::open(staged))?,
            None if has_room && (!may_lend || stat.bytes_on_disk <= MAX_COPIED_BYTES) => copy_to(&file, staged)?,
            None => match clone_to(&file, staged) {
                Some(clone) => clone,
                None if may_lend && is_a_log(path) => File::create_new(staged)?,
                None if may_lend => {
                    self.lent.lock().into_iter().for_each(|mut lent| lent.extend([path.to_owned()]));
                    return ensure_link(staged, &self.paths.originals().join(path));
                }
                None => {
                    let why = "no room for a copy. Free some space, or set EDITGATE_CACHE_DIR to a larger disk";
                    return Err(io::Error::new(io::ErrorKind::StorageFull, why));
                }
            },
        };
        self.has_copied.fetch_or(!self.is_packages, Ordering::Relaxed);
        copy.set_permissions(permissions(stat.permissions() & 0o777))?;
        copy.set_modified(modified)
    }

    /// Generated files name the project by its absolute path: an editable install, `.venv/bin/pip`, `CMakeCache.txt`.
    fn relocated(&self, path: &Path, mut file: &File, stat: &Stat) -> io::Result<Option<Vec<u8>>> {
        let own = (self.paths.mount == MountMode::Unmounted).then_some((&self.paths.root, &self.paths.tree));
        let moves = Vec::from_iter(own.into_iter().chain(self.elsewhere.iter().map(|(from, to)| (from, to))));
        let is_data =
            is_a_log(path) || path.extension().is_some_and(|it| DATA.iter().any(|end| it.eq_ignore_ascii_case(end)));
        if moves.is_empty() || is_data || stat.size > MAX_TEXT_BYTES || self.is_packages && !is_by_an_installer(path) {
            return Ok(None);
        }
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        // A `#!` line cannot quote a space.
        if text.contains(&0) || text.starts_with(b"#!") && self.paths.home.to_string_lossy().contains(' ') {
            return Ok(None);
        }
        let next = |moved: Option<Vec<u8>>, (from, to): (&PathBuf, &PathBuf)| {
            relocated(moved.as_ref().unwrap_or(&text), from, to).or(moved)
        };
        Ok(moves.into_iter().fold(None, next))
    }
}

/// Through a `.git`, git could reach a real repository.
pub(super) fn is_copied(name: &OsStr) -> bool {
    name != ".git" && name != "__pycache__" && !is_a_pid_file(Path::new(name))
}

/// Whether the file was written on this machine, unlike the rest of a package.
fn is_by_an_installer(file: &Path) -> bool {
    let dir = file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    ["bin", ".bin", "site-packages", "node_modules"].contains(&&*dir)
        || file.ends_with("direct_url.json")
        || file.ends_with("pyvenv.cfg")
}
