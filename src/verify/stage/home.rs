//! Where stages live: one private directory a project, under the user's cache directory.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use sha2::{Digest, Sha256};

use super::fs::remove;
use crate::base::disk::{Lock, Right, if_present};
use crate::base::platform::fs::{check_writable, create_dir_all, permissions, read_regular};
use crate::base::platform::{self, FileKind, Stat, current_user, os_str, variable};
use crate::base::{Control, Error, IoContext, Movable, OrLog, Result};
use crate::repo::project::{Project, physical};

const STAGES: &str = "stages";
/// The directory above the tree that corresponds to `/`.
const TOP: &str = "fs";
/// How the name starts of a stage that is being deleted.
const DROPPED: &str = "dropped";
/// A file that holds the project's path. It is also the stage's lock, and its mtime is the time of the last use.
const OWNER: &str = "project";
/// A stage is dropped after this long without use, or once so many others have been used since.
const IDLE: Duration = Duration::from_secs(30 * 86_400);
const MAX_STAGES: usize = 32;

#[derive(Debug)]
pub(super) struct Home {
    pub dir: PathBuf,
    /// The stage's root. Its path ends with the project's whole path, so that there is room for every `../sibling`.
    pub tree: PathBuf,
    _lock: Lock,
}

impl Home {
    pub fn enter(project: &Project, control: &Control) -> Result<Home> {
        let dir = dir_of(project)?;
        drop_others(project, Some(&dir), None).or_log("drop idle stages");
        let doing = format_args!("use the stage in {}", dir.display());
        let owner = dir.join(OWNER);
        let lock = loop {
            private_dir(&dir).cannot(doing)?;
            let lock = Lock::acquire(Right::Stage, &owner, control)?;
            // `gc` may have dropped the stage, lock file and all, during the wait.
            if owner.exists() {
                break lock;
            }
        };
        let named = fs::File::options().write(true).open(&owner);
        named
            .and_then(|mut file| io::Write::write_all(&mut file, project.root.as_os_str().as_encoded_bytes()))
            .cannot(doing)?;
        let tree = dir.join(TOP).join(project.root.strip_prefix("/").unwrap_or(&project.root));
        Ok(Home { dir, tree, _lock: lock })
    }

    /// Starts over with an empty tree. What cannot be deleted, such as a container's files, is moved out of the way.
    pub fn clear(&self) -> io::Result<()> {
        let top = self.dir.join(TOP);
        if remove(&top).is_err() {
            let aside = tempfile::Builder::new().prefix("undeletable").tempdir_in(&self.dir)?.keep();
            fs::rename(top, aside)?;
        }
        fs::create_dir_all(&self.tree)
    }
}

pub(super) fn dir_of(project: &Project) -> Result<PathBuf> {
    Ok(stages_dir(project)?.join(name_for(&project.root)))
}

/// Removes the stages that are idle, and those of projects that are gone. One that is in use stays. Returns how many
/// were removed.
pub(crate) fn drop_idle(project: &Project) -> Result<usize> {
    drop_others(project, None, None)
}

/// The same with the project's own.
pub(crate) fn drop_own(project: &Project) -> Result<usize> {
    drop_others(project, None, Some(&name_for(&project.root)))
}

fn drop_others(project: &Project, kept: Option<&Path>, unwanted: Option<&str>) -> Result<usize> {
    let mut dropped = 0;
    for stages in candidates(project).into_iter().filter(|stages| is_ours(stages)) {
        let doing = format_args!("drop the stages in {}", stages.display());
        let unused = |dir: PathBuf| {
            let used = dir.join(OWNER).metadata().and_then(|metadata| metadata.modified()).ok()?;
            Some((used.elapsed().unwrap_or_default(), dir))
        };
        let all = fs::read_dir(&stages).cannot(doing)?.filter_map(|entry| unused(entry.ok()?.path()));
        let mut all = Vec::from_iter(all.filter(|(_, dir)| Some(&**dir) != kept && is_a_stage(dir)));
        all.sort();
        for (newer, (unused, dir)) in all.into_iter().enumerate() {
            let owner = dir.join(OWNER);
            let root = read_regular(&owner).filter(|root| !root.is_empty());
            let is_gone = root.is_some_and(|root| matches!(if_present(Path::new(os_str(&root)).metadata()), Ok(None)));
            if (is_gone || unwanted.is_some_and(|name| dir.ends_with(name)) || unused >= IDLE || newer >= MAX_STAGES)
                && let Ok(Some(_lock)) = Lock::if_free(Right::Stage, &owner)
            {
                // One rename, so that nobody enters a stage that is half deleted.
                let doomed = tempfile::Builder::new().prefix(DROPPED).tempdir_in(&stages).cannot(doing)?.keep();
                fs::rename(&dir, &doomed).cannot(doing)?;
                // Files that a container left as root stay, and are no reason to fail.
                dropped +=
                    usize::from(remove(&doomed).or_else(|error| remove(&doomed.join(OWNER)).and(Err(error))).is_ok());
            }
        }
    }
    Ok(dropped)
}

/// The caller may have named a cache directory that has other things in it. A stage that is just being made has no path
/// yet, and so does not count.
fn is_a_stage(dir: &Path) -> bool {
    dir.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(DROPPED.as_bytes()))
        || read_regular(&dir.join(OWNER)).is_some_and(|root| dir.ends_with(name_for(Path::new(os_str(&root)))))
}

/// The cache directory that the caller named, if it cannot be used because it lies inside the project.
pub(super) fn passed_over(project: &Project) -> Option<PathBuf> {
    named_cache(project).filter(|cache| cache.starts_with(&project.root))
}

fn named_cache(project: &Project) -> Option<PathBuf> {
    physical(&project.root, &variable("EDITGATE_CACHE_DIR")?).ok()
}

/// Best first. None is inside the project, where its own tools would pick up the copy, and the copy's tools the
/// project's manifests.
fn candidates(project: &Project) -> Vec<PathBuf> {
    let caches = variable("XDG_CACHE_HOME").filter(|dir| dir.is_absolute());
    let caches = caches.or_else(|| Some(variable("HOME")?.join(platform::CACHES)));
    let temporary = format!("editgate-{}", current_user());
    let all = match named_cache(project).filter(|cache| !cache.starts_with(&project.root)) {
        Some(named) => vec![Some(named.join(STAGES))],
        None => vec![
            caches.map(|dir| dir.join("editgate").join(STAGES)),
            Some(std::env::temp_dir().join(&temporary)),
            Some(Path::new("/tmp").join(&temporary)),
        ],
    };
    // The last component stays unresolved: in a shared directory it could be someone else's link.
    let resolved = |dir: PathBuf| Some(physical(&project.root, dir.parent()?).ok()?.join(dir.file_name()?));
    all.into_iter().flatten().filter_map(resolved).filter(|dir| !dir.starts_with(&project.root)).collect()
}

/// The first candidate that can be written. A sandbox often allows only the temporary directory.
fn stages_dir(project: &Project) -> Result<PathBuf> {
    let mut first_failure = None;
    for dir in candidates(project) {
        match private_dir(&dir) {
            Ok(()) => return Ok(dir),
            Err(cause) => first_failure = first_failure.or(Some((dir, cause))),
        }
    }
    let (dir, cause) =
        first_failure.unwrap_or_else(|| (project.root.clone(), io::Error::other("it is inside the project")));
    Err(Error::io(format_args!("keep the stage in {}", dir.display()), cause).avoidable_by_moving(Movable::Stage))
}

fn private_dir(dir: &Path) -> io::Result<()> {
    create_dir_all(dir, 0o700)?;
    if !is_ours(dir) {
        return Err(io::Error::other("it is a link, or belongs to another user"));
    }
    if Stat::at(dir)?.is_none_or(|found| found.mode & 0o777 != 0o700) {
        fs::set_permissions(dir, permissions(0o700))?;
    }
    check_writable(dir)
}

fn is_ours(dir: &Path) -> bool {
    matches!(Stat::at(dir), Ok(Some(found)) if found.kind() == FileKind::Directory && found.owner.user == current_user())
}

fn name_for(root: &Path) -> String {
    crate::base::words::hex(&Sha256::digest(root.as_os_str().as_encoded_bytes())[..8])
}
