//! The copies of files: making them, telling what has changed, and putting one back.
//!
//! A copy is a clone where the disk can make one, and never a hard link, which would not outlast a write in place.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::walk::{Found, find};
use super::{LostFile, Vault, directory};
use crate::base::disk::{self, Dir};
use crate::base::platform::fs::{self, open_regular};
use crate::base::platform::{FileKind, Listing, Stat};
use crate::base::{Result, Revision, fresh_id};
use crate::content::text::share_most_words;
use crate::repo::git::{GitDirs, Run, git_command};
use crate::repo::history::History;
use crate::repo::project::Project;
use crate::repo::tree::{MAX_COPIED_BYTES, Moment, Stamp, Tree, read_index};

/// What a large copy leaves free on the disk, at least.
const SPARE_BYTES: u64 = 64 << 20;

/// One state of a file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    /// It also names the copy.
    pub id: u64,
    stamp: Stamp,
    size: u64,
    /// Less than that, if it has holes.
    on_disk: u64,

    permissions: u32,
    inode: u64,
    mtime: (i64, i64),
    /// A hash of its first bytes, if there is no copy.
    start: u64,
    bytes: Bytes,
    /// It is looked at although no snapshot leaves it aside.
    pub is_named: bool,
    /// A move has taken it out from under its ignore rule.
    is_escaped: bool,
    /// A command may have written it.
    pub is_output: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Bytes {
    Copy,
    Link(Vec<u8>),
    /// In this other repository, with this id.
    Blob(String, Revision),
    EmptyDirectory,
    /// It is too large, or a directory with too many entries.
    Unsaved,
    /// There was no such file.
    Absent,
}

/// A file that is new, changed or gone.
pub(crate) struct Changed {
    pub path: String,
    pub old: Option<Version>,
    pub new: Option<Version>,
    /// All that it had is still at its start, as in a log.
    pub has_only_grown: bool,
    pub moved_to: Option<String>,
}

/// Makes the copies for one snapshot.
struct Copier<'a> {
    project: &'a Project,
    dir: Dir,
    began: Moment,
    indexes: HashMap<String, Option<gix::index::File>>,
    /// The files that could not be copied, and why the last could not.
    failed: Option<NotCopied>,
}

impl Version {
    pub fn is_saved(&self) -> bool {
        ![Bytes::Unsaved, Bytes::Absent].contains(&self.bytes)
    }

    /// What stands for the time before it was created.
    pub fn absent(&self) -> Version {
        Version { id: 0, bytes: Bytes::Absent, ..self.clone() }
    }

    pub fn is_escaped(&self) -> bool {
        self.is_escaped
    }

    pub fn is_absent(&self) -> bool {
        self.bytes == Bytes::Absent
    }

    pub fn copied_bytes(&self) -> u64 {
        if self.bytes == Bytes::Copy { self.on_disk } else { 0 }
    }

    /// Whether git has it, so that losing it loses nothing.
    pub fn is_committed(&self) -> bool {
        matches!(self.bytes, Bytes::Blob(..))
    }
}

/// How many files of one name a new one is compared with.
const MAX_NAMESAKES: usize = 8;

/// Files, with why there is no copy of them.
type NotCopied = (Vec<String>, io::Error);

impl Vault {
    pub fn escaped(&self) -> Vec<String> {
        self.files.iter().filter(|(_, version)| version.is_escaped).map(|(path, _)| path.clone()).collect()
    }

    pub fn current(&self, path: &str) -> Option<&Version> {
        self.files.get(path)
    }

    /// Compares the files with their copies, and copies what is new. `created` are new files that the snapshot has, to which
    /// one may have been moved. Also gives what could not be copied.
    pub fn look(
        &mut self,
        project: &Project,
        history: &History,
        snapshot: &Tree,
        created: &[&str],
    ) -> Result<(Vec<Changed>, Option<NotCopied>)> {
        let (began, mut found) = (Moment::now(), find(project, snapshot));
        if found.is_empty() && self.files.is_empty() {
            return Ok((Vec::new(), None));
        }
        let at = |path: &str| Some(Found { stat: Stat::at(&project.root.join(path)).ok()??, repository: None });
        // A file that has stopped being ignored was not removed.
        let others = Vec::from_iter(self.files.keys().filter(|path| !found.contains_key(*path)).cloned());
        let (mut changed, mut gone, mut names) = (Vec::new(), HashMap::new(), HashMap::<_, Vec<_>>::new());
        for path in others {
            let version = self.files.get_mut(&path).expect("it is one of the keys");
            // Its directory may have been moved, and a link left in its place.
            let mut above = Path::new(&path).ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
            let is_behind_a_link = !version.is_named && above.any(|dir| project.root.join(dir).is_symlink());
            match at(&path).filter(|_| !is_behind_a_link).filter(|now| {
                (now.stat.kind() == FileKind::Directory) == matches!(version.bytes, Bytes::EmptyDirectory)
                    || !version.is_saved()
            }) {
                Some(now) => {
                    let has_lost_its_rule = !version.is_named
                        && !version.is_escaped
                        && version.bytes == Bytes::Copy
                        && created.contains(&path.as_str());
                    (version.is_named, version.is_escaped) = (!has_lost_its_rule, has_lost_its_rule);
                    found.insert(path, now);
                }
                None => {
                    gone.insert(version.inode, changed.len());
                    let copy = self.files.get(&path).filter(|old| old.bytes == Bytes::Copy).map(|old| old.id);
                    names.entry(Path::new(&path).file_name().map(ToOwned::to_owned)).or_default().push(copy);
                    changed.push(Changed {
                        old: self.files.remove(&path),
                        path,
                        new: None,
                        has_only_grown: false,
                        moved_to: None,
                    });
                }
            }
        }
        // One that was moved and then rewritten has only its name left, and some of its words.
        let dir = directory(history)?;
        let has_its_name = |path: &str| {
            let is_like = |id: u64| {
                Some(share_most_words(&dir.read(&name_of(id)).ok()??, &fs::read_regular(&project.root.join(path))?))
            };
            let copies = names.get(&Path::new(path).file_name().map(ToOwned::to_owned)).into_iter().flatten();
            copies.take(MAX_NAMESAKES).any(|copy| copy.and_then(is_like).unwrap_or(true))
        };
        let others = created.iter().filter(|path| !gone.is_empty() && !found.contains_key(**path));
        let mut escaped = BTreeMap::from_iter(others.filter_map(|path| Some((path.to_string(), at(path)?))));
        escaped.retain(|path, now| {
            now.stat.kind() != FileKind::Directory && (gone.contains_key(&now.stat.inode) || has_its_name(path))
        });
        let mut copier = Copier { project, dir: directory(history)?, began, indexes: HashMap::new(), failed: None };
        let mut room = MAX_COPIED_BYTES
            .saturating_sub(self.files.values().filter(|it| !it.is_named).map(Version::copied_bytes).sum());
        for (path, now, is_escaped) in found
            .into_iter()
            .map(|(path, now)| (path, now, false))
            .chain(escaped.into_iter().map(|(path, now)| (path, now, true)))
        {
            let old = self.files.get(&path);
            if old.is_some_and(|old| old.stamp == Stamp::of(&now.stat) || old.bytes == Bytes::EmptyDirectory) {
                continue;
            }
            let (old, stamp) = (old.cloned(), copier.stamp(&now.stat));
            let is_kept = old.as_ref().is_some_and(|old| copier.is_all_kept(&path, old, &now));
            if let Some(old) = old
                .clone()
                .filter(|old| is_kept && (old.size, old.permissions) == (now.stat.size, now.stat.permissions()))
            {
                self.files.insert(path, Version { stamp, inode: now.stat.inode, ..old });
                continue;
            }
            let moved = gone.get(&now.stat.inode).filter(|_| old.is_none()).map(|at| &mut changed[*at]);
            let moved = moved
                .filter(|it: &&mut Changed| it.old.as_ref().is_some_and(|old| copier.is_all_kept(&path, old, &now)));
            let has_grown = moved
                .as_ref()
                .and_then(|it| it.old.as_ref())
                .is_some_and(|old| (1..now.stat.size).contains(&old.size) && old.is_saved());
            if let Some(Changed { old: Some(old), moved_to, .. }) =
                moved.filter(|it| it.old.as_ref().is_some_and(|old| old.size == now.stat.size))
            {
                *moved_to = Some(path.clone());
                self.files.insert(path, Version { stamp, is_escaped, is_named: false, ..old.clone() });
                continue;
            } else if is_escaped && !has_grown && !has_its_name(&path) {
                continue;
            }
            room += old.as_ref().filter(|old| !old.is_named).map_or(0, Version::copied_bytes);
            let is_named = old.as_ref().is_some_and(|old| old.is_named);
            let fits = now.stat.size <= project.config.record.max_file_bytes.min(room);
            let new = copier.version(self.next_id(), &path, &now, fits);
            let new =
                Version { is_named, is_escaped: is_escaped || old.as_ref().is_some_and(|old| old.is_escaped), ..new };
            room = room.saturating_sub(new.copied_bytes());
            let has_only_grown = is_kept && old.as_ref().is_some_and(|old| old.size < now.stat.size);
            self.files.insert(path.clone(), new.clone());
            changed.push(Changed { path, old, new: Some(new), has_only_grown, moved_to: None });
        }
        Ok((changed, copier.failed))
    }

    /// Puts the file back among those that have yet to be compared, since nobody can say yet whose the change is.
    pub fn postpone(&mut self, change: Changed) {
        self.files.extend(change.old.map(|old| (change.path, Version { stamp: Stamp::UNKNOWN, ..old })));
    }

    pub fn note_as_output(&mut self, path: &str) {
        self.files.get_mut(path).into_iter().for_each(|version| version.is_output = true);
    }

    /// Stops looking at the files that were only named, unless an undo has to know whether they change.
    pub fn forget_named(&mut self) {
        let left = std::collections::HashSet::<_>::from_iter(
            self.events.iter().flat_map(|it| &it.files).filter(|it| !it.is_undone).filter_map(|it| it.after),
        );
        self.files.retain(|_, version| !version.is_named || left.contains(&version.id));
    }

    /// Copies files whatever their size. A directory is taken for an empty one. Gives what could not be copied.
    pub fn keep_named(
        &mut self,
        project: &Project,
        history: &History,
        named: Vec<(String, Stat)>,
    ) -> Result<Option<NotCopied>> {
        let mut copier =
            Copier { project, dir: directory(history)?, began: Moment::now(), indexes: HashMap::new(), failed: None };
        for (path, stat) in named {
            // The same version keeps its id, by which an undo knows it.
            let id = self.files.get(&path).map(|known| known.id).unwrap_or_else(|| self.next_id());
            let (is_named, now) =
                (self.files.get(&path).is_none_or(|known| known.is_named), Found { stat, repository: None });
            let version = copier.version(id, &path, &now, true);
            let bytes = if stat.kind() == FileKind::Directory { Bytes::EmptyDirectory } else { version.bytes };
            self.files.insert(path, Version { is_named, bytes, ..version });
            if copier.failed.as_ref().is_some_and(|(_, cause)| cause.kind() == io::ErrorKind::StorageFull) {
                break;
            }
        }
        Ok(copier.failed)
    }

    /// Lets go of the copies that are only there because a command had named them.
    pub fn release_named(&mut self, project: &Project) {
        self.forget_named();
        let large = self
            .files
            .values_mut()
            .filter(|it| it.bytes == Bytes::Copy && it.size > project.config.record.max_file_bytes);
        large.for_each(|version| version.bytes = Bytes::Unsaved);
    }

    /// Writes the old version. What is there now goes to the result, to be kept.
    pub fn put_back(&mut self, project: &Project, history: &History, file: &LostFile) -> io::Result<Option<LostFile>> {
        let (path, old, copies) = (file.path.as_str(), &file.old, directory(history).map_err(io::Error::other)?);
        let (above, name) = path.rsplit_once('/').unwrap_or(("", path));
        let mut dir = project.dir.descend("")?;
        for step in above.split('/').filter(|step| !step.is_empty()) {
            dir = dir.make_dir(step, 0o777).and_then(|()| dir.descend(step))?;
        }
        let moved = file.moved_to.as_ref().filter(|to| self.files.get(*to).is_some_and(|it| it.id == old.id));
        if let Some(moved) = moved.filter(|_| dir.stat(name).is_ok_and(|there| there.is_none())) {
            project.dir.rename(moved, &dir, name)?;
            self.files.remove(moved);
            self.files.insert(path.into(), Version { stamp: Stamp::UNKNOWN, is_named: false, ..old.clone() });
            let _ =
                Path::new(moved).ancestors().skip(1).try_for_each(|dir| project.dir.remove_dir(&dir.to_string_lossy()));
            return Ok(None);
        }
        // A snapshot may have seen it with no room to copy it.
        if let Some(stat) = dir
            .stat(name)?
            .filter(|it| it.kind() == FileKind::Regular && !self.files.get(path).is_some_and(Version::is_saved))
        {
            let failed = self.keep_named(project, history, vec![(path.into(), stat)]).map_err(io::Error::other)?;
            failed.map_or(Ok(()), |(_, cause)| Err(cause))?;
        }
        let temporary = format!(".editgate-{}.tmp", fresh_id());
        let create = || dir.create_new(&temporary, 0o600);
        let written = match &old.bytes {
            Bytes::Unsaved | Bytes::Absent => Err(io::ErrorKind::NotFound.into()),
            Bytes::EmptyDirectory => return dir.make_dir(name, old.permissions).map(|()| None),
            Bytes::Link(target) => dir.symlink(&temporary, target).map(|()| None),
            Bytes::Copy => {
                create().and_then(|new| copy(&copies.open_to_read(&name_of(old.id))?, &new, 0).map(|()| Some(new)))
            }
            Bytes::Blob(repository, id) => {
                let inside = format!("--path={}", &path[repository.len() + 1..]);
                let bytes = git_command(&project.root.join(repository))
                    .args(["cat-file", "--filters", &inside, &id.to_string()])
                    .run();
                create().and_then(|new| disk::write_all(&new, &bytes.map_err(io::Error::other)?).map(|()| Some(new)))
            }
        };
        let finish = |new: Option<std::fs::File>| {
            new.iter().try_for_each(|new| new.set_permissions(fs::permissions(old.permissions)))?;
            dir.rename(&temporary, &dir, name)
        };
        written.and_then(finish).inspect_err(|_| drop(dir.remove_file(&temporary)))?;
        let stamp = if old.bytes == Bytes::Copy && old.size <= project.config.record.max_file_bytes {
            Stamp::UNKNOWN
        } else {
            Stamp::at(&project.root.join(path))
        };
        let replaced = self.files.insert(path.into(), Version { stamp, is_named: false, ..old.clone() });
        Ok(replaced.map(|it| LostFile {
            path: path.into(),
            old: it,
            after: Some(old.id),
            moved_to: None,
            is_notable: false,
            is_undone: false,
        }))
    }
}

impl Copier<'_> {
    /// One that matches nothing, if a write could still follow within the same tick of the disk's clock.
    fn stamp(&self, stat: &Stat) -> Stamp {
        if Moment::when_settled(stat) < self.began { Stamp::of(stat) } else { Stamp::UNKNOWN }
    }

    fn version(&mut self, id: u64, path: &str, now: &Found, may_copy: bool) -> Version {
        let (stat, full) = (&now.stat, self.project.root.join(path));
        let copy = |dir: &Dir| {
            let (original, _) = open_regular(&full)?.ok_or(io::ErrorKind::NotFound)?;
            dir.remove_file(&name_of(id))?;
            let spare = if stat.size > self.project.config.record.max_file_bytes { SPARE_BYTES } else { 0 };
            copy(&original, &dir.create_new(&name_of(id), 0o600)?, spare)
                .inspect_err(|_| drop(dir.remove_file(&name_of(id))))
        };
        let in_repository = now
            .repository
            .as_ref()
            .and_then(|repository| blob(self.project, &mut self.indexes, repository, path, stat));
        let bytes = match (stat.kind(), in_repository) {
            (FileKind::Symlink, _) => {
                full.read_link().map(|target| Bytes::Link(target.into_os_string().into_encoded_bytes()))
            }
            (FileKind::Regular, Some(blob)) => Ok(blob),
            (FileKind::Regular, None) if may_copy => copy(&self.dir).map(|()| Bytes::Copy),
            _ => Ok(Bytes::Unsaved),
        };
        let bytes = bytes.unwrap_or_else(|cause| {
            if ![io::ErrorKind::NotFound, io::ErrorKind::PermissionDenied].contains(&cause.kind()) {
                let mut paths = self.failed.take().map_or_else(Vec::new, |(paths, _)| paths);
                paths.push(path.into());
                self.failed = Some((paths, cause));
            }
            Bytes::Unsaved
        });
        // Without a copy, there is nothing but the stamp to tell a change by.
        let stamp = if bytes == Bytes::Copy { self.stamp(stat) } else { Stamp::of(stat) };
        let (size, permissions, inode) = (stat.size, stat.permissions(), stat.inode);
        Version {
            id,
            stamp,
            size,
            on_disk: size.min(stat.bytes_on_disk),
            permissions,
            inode,
            mtime: stat.mtime,
            start: if bytes == Bytes::Unsaved { start_of(&full, size) } else { 0 },
            bytes,
            is_named: false,
            is_escaped: false,
            is_output: false,
        }
    }

    /// Whether the file at `path` has all of the old version, at its start. Without a copy, one that has grown and begins as before is taken to.
    fn is_all_kept(&mut self, path: &str, old: &Version, now: &Found) -> bool {
        let full = self.project.root.join(path);
        let starts_with_the_copy = || {
            let (copy, (file, _)) = (self.dir.open_to_read(&name_of(old.id)).ok()?, open_regular(&full).ok()??);
            fs::same_bytes(copy, file.take(old.size)).ok()
        };
        match &old.bytes {
            Bytes::Copy => now.stat.size >= old.size && starts_with_the_copy() == Some(true),
            Bytes::Link(target) => full.read_link().is_ok_and(|it| it.as_os_str().as_encoded_bytes() == target),
            Bytes::Blob(_, id) => {
                fs::read_regular(&full).is_some_and(|it| crate::base::Version::of(id.0.kind(), &it).0 == id.0)
            }
            Bytes::Unsaved if now.stat.kind() == FileKind::Directory => {
                Listing::of(&full).is_ok_and(|it| it.entries.len() as u64 >= old.size)
            }
            Bytes::Unsaved | Bytes::EmptyDirectory | Bytes::Absent => {
                now.stat.size > old.size && (old.start == 0 || old.start == start_of(&full, old.size))
                    || (now.stat.inode, now.stat.mtime) == (old.inode, old.mtime)
            }
        }
    }
}

/// The file's blob, if its repository's index vouches that it has not changed.
fn blob(
    project: &Project,
    indexes: &mut HashMap<String, Option<gix::index::File>>,
    repository: &str,
    path: &str,
    stat: &Stat,
) -> Option<Bytes> {
    let index = indexes.entry(repository.into()).or_insert_with(|| {
        let git = GitDirs::of_work_tree(&project.root.join(repository))?;
        read_index(&git.own.join("index"), git.object_format().ok()?).ok()
    });
    let index = index.as_ref()?;
    let entry = index.entry_by_path(path.get(repository.len() + 1..)?.into())?;
    let time = |time: gix::index::entry::stat::Time| (i64::from(time.secs), i64::from(time.nsecs));
    let is_as_staged = (time(entry.stat.mtime), time(entry.stat.ctime), u64::from(entry.stat.size))
        == (stat.mtime, stat.ctime, stat.size);
    // A write in the same second as the index's may not show.
    (is_as_staged && stat.mtime.0 < index.timestamp().unix_seconds())
        .then(|| Bytes::Blob(repository.into(), Revision(entry.id)))
}

/// It leaves `spare` bytes free on the disk.
fn copy(from: &std::fs::File, to: &std::fs::File, spare: u64) -> io::Result<()> {
    if fs::clone(from, to) {
        return Ok(());
    } else if spare > 0 && fs::free_bytes(to)? < Stat::of(from)?.bytes_on_disk + spare {
        return Err(io::ErrorKind::StorageFull.into());
    }
    fs::copy(from, to)
}

fn start_of(file: &Path, size: u64) -> u64 {
    let (mut start, file) = (Vec::new(), open_regular(file).ok().flatten());
    file.and_then(|(file, _)| file.take(size.min(4_096)).read_to_end(&mut start).ok())
        .map_or(0, |_| crate::repo::tree::quick_hash(&start))
}

fn name_of(id: u64) -> String {
    format!("{id:x}")
}
