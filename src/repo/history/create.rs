//! Where a work tree's history lives, and starting it.

use std::io;
use std::path::{Path, PathBuf};

use gix::objs::WriteTo;

use super::objects::{Compressor, loose_name};
use super::{FORMAT, record};
use crate::base::disk::{self, Dir, Durability, Syncs};
use crate::base::platform::fs::{check_writable, inode};
use crate::base::{IoContext, OrLog, Result, digest, now};
use crate::repo::git::GitDirs;
use crate::repo::project::Project;

/// Says which work tree a history in a shared directory belongs to.
const OWNER_FILE: &str = "gate/project";

/// In a linked worktree's own git directory: its history's name, which then survives a copy of the repository.
const NAME_FILE: &str = "editgate-history";

pub(super) fn location(project: &Project) -> PathBuf {
    let name_of =
        |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().chars().take(48).collect::<String>();
    let name = match linked_worktree(project) {
        _ if is_shared(project) => {
            format!("{}-{}", name_of(&project.root), &digest(project.root.as_os_str().as_encoded_bytes())[..12])
        }
        // A later worktree may get the name of one that was removed, and must not get its history.
        Some(git) => std::fs::read_to_string(git.own.join(NAME_FILE))
            .ok()
            .filter(|name| name.starts_with("worktree-") && !name.contains('/'))
            .unwrap_or_else(|| {
                format!("worktree-{}-{}", name_of(&git.own), &digest(identity(&git.own).unwrap_or_default())[..8])
            }),
        None => "main".to_owned(),
    };
    project.store_parent.join(name + ".git")
}

/// The git directories, if this is a linked worktree whose history is beside the main one's.
fn linked_worktree(project: &Project) -> Option<&GitDirs> {
    project.git.as_ref().filter(|git| git.own != git.common && project.store_parent.starts_with(&git.common))
}

/// A history that root starts inside a user's project is that user's.
fn open_for(project: &Project, path: &Path) -> io::Result<Dir> {
    Ok(if is_shared(project) { Dir::open(path)? } else { Dir::open(path)?.on_behalf_of(&project.dir) })
}

/// Whether the parent directory may hold other projects' histories, and stays behind when this one moves.
fn is_shared(project: &Project) -> bool {
    let parent = &project.store_parent;
    !parent.starts_with(&project.root) && !project.git.as_ref().is_some_and(|git| parent.starts_with(&git.common))
}

/// What stays the same about a directory when it is renamed. The birth time tells a reused inode apart.
fn identity(directory: &Path) -> Option<String> {
    let root = directory.metadata().ok()?;
    Some(format!("{} {}\n", inode(&root), root.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos()))
}

/// The history that this project had in a shared directory under its former path.
pub(super) fn left_behind_by_a_move(project: &Project) -> Option<PathBuf> {
    let identity = identity(&project.root).filter(|_| is_shared(project))?;
    let histories = project.store_parent.read_dir().ok()?.flatten().map(|entry| entry.path());
    histories
        .filter(|path| path.extension().is_some_and(|extension| extension == "git"))
        .find(|path| std::fs::read(path.join(OWNER_FILE)).is_ok_and(|owner| owner == identity.as_bytes()))
}

pub(super) fn is_unwritable(path: &Path) -> bool {
    let nearest = path.ancestors().skip(1).find(|dir| dir.exists());
    nearest.is_none_or(|dir| !dir.is_dir() || check_writable(dir).is_err())
}

pub(super) fn parent(project: &Project) -> Result<()> {
    let parent = &project.store_parent;
    let make = || {
        let missing: Vec<_> = parent.ancestors().take_while(|dir| !dir.exists()).collect();
        for dir in missing.into_iter().rev() {
            let name = dir.file_name().and_then(|name| name.to_str()).ok_or(io::ErrorKind::InvalidFilename)?;
            let above = open_for(project, dir.parent().unwrap_or(dir))?;
            above.make_dir(name, 0o700)?;
            // The last one's name is synced with the history's own.
            if dir != parent {
                above.sync()?;
            }
        }
        io::Result::Ok(())
    };
    make().cannot(format_args!("create {}", parent.display()))
}

/// Builds the repository under another name and renames it, so that a history is either whole or absent.
pub(super) fn history(project: &Project, path: &Path) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let create = || {
        let parent = open_for(project, &project.store_parent)?;
        if let Some(former) = left_behind_by_a_move(project) {
            return parent.rename(&former.file_name().unwrap_or_default().to_string_lossy(), &parent, &name);
        }
        let in_work_tree = project
            .store_parent
            .strip_prefix(&project.root)
            .is_ok_and(|rest| !rest.starts_with(".git") && rest != Path::new(""));
        let is_ours = |entry: &String| entry.starts_with(name.trim_end_matches("git")) || entry == ".gitignore.lock";
        if in_work_tree && parent.list("")?.iter().all(is_ours) {
            parent.replace(".gitignore", b"*\n", Durability::Synced)?;
        }
        if let Some(git) = linked_worktree(project) {
            // Where it cannot be written, the name is still found by the directory's birth.
            open_for(project, &git.own)
                .and_then(|own| own.replace(NAME_FILE, name.trim_end_matches(".git").as_bytes(), Durability::Synced))
                .or_log("note the history's name in the worktree");
        }
        let draft = format!("{name}.new");
        disk::if_present(std::fs::remove_dir_all(project.store_parent.join(&draft)))?;
        parent.make_dir(&draft, 0o700)?;
        fill(&parent.descend(&draft)?, project)?;
        parent.rename(&draft, &parent, &name)
    };
    create().cannot(format_args!("create the history {}", path.display()))
}

fn fill(dir: &Dir, project: &Project) -> io::Result<()> {
    let (hash, mut compressor) = (project.hash, Compressor::new());
    let mut root = Vec::new();
    record::commit(hash.empty_tree(), None, "start of the history\n".into(), now()).write_to(&mut root)?;
    let root_id = gix::objs::compute_hash(hash, gix::objs::Kind::Commit, &root).map_err(io::Error::other)?;
    let (version, extensions) = match hash {
        gix::hash::Kind::Sha256 => (1, "[extensions]\n\tobjectformat = sha256\n"),
        _ => (0, ""),
    };
    let config = format!(
        "[core]\n\trepositoryformatversion = {version}\n\tbare = true\n\thooksPath = /dev/null\n[gc]\n\tauto = 0\n[receive]\n\thideRefs = refs\n{extensions}"
    );
    let files = [
        ("HEAD".to_owned(), b"ref: refs/heads/edits\n".to_vec()),
        ("config".to_owned(), config.into_bytes()),
        ("refs/heads/edits".to_owned(), format!("{root_id}\n").into_bytes()),
        (loose_name(&hash.empty_tree()), compressor.loose(gix::objs::Kind::Tree, b"")?),
        (loose_name(&root_id), compressor.loose(gix::objs::Kind::Commit, &root)?),
        ("gate/format".to_owned(), format!("{FORMAT}\n").into_bytes()),
        (OWNER_FILE.to_owned(), identity(&project.root).unwrap_or_default().into_bytes()),
    ];
    let mut directories =
        vec!["refs", "refs/tags", "objects", "objects/pack", "objects/info", "gate", "gate/blobs", "gate/index"];
    directories.extend(files.iter().filter_map(|(name, _)| Some(name.rsplit_once('/')?.0)));
    directories.sort_unstable();
    directories.dedup();
    for name in &directories {
        dir.make_dir(name, 0o700)?;
    }
    // Without a journal, ext4 is slow to create a file near many that were just removed, as by a build or by packing.
    dir.descend("objects")?.spread_subdirectories();
    let mut syncs = Syncs::default();
    for (name, bytes) in &files {
        let file = dir.create_new(name, 0o600)?;
        disk::write_all(&file, bytes)?;
        syncs.add(file)?;
    }
    directories.iter().chain(&[""]).try_for_each(|name| syncs.add_dir(dir.descend(name)?))?;
    syncs.finish()
}
