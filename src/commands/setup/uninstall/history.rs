//! Finding and removing a work tree's history. Its directory may hold other histories, or the user's own files, so
//! only names that editgate gives are removed.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::base::disk::if_present;
use crate::base::platform::Stat;
use crate::base::{IoContext, Result};
use crate::gate::Gate;
use crate::repo::history::{History, Upkeep};
use crate::repo::project::{Project, trust};

/// After a history's name: the history, its draft, its lock, and what an upgrade may leave.
const ENDINGS: [&str; 5] = ["git", "git.new", "turn", "upgrade", "next"];

pub(super) fn size(project: &Project) -> Option<u64> {
    let path = Some(History::path_of(project)).filter(|path| path.exists())?;
    let entries = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    Some(entries.filter_map(|entry| Some(Stat::at(entry.path()).ok()??.bytes_on_disk)).sum())
}

/// Those that have a history.
pub(super) fn other_work_trees(project: &Project) -> Vec<PathBuf> {
    let Some(git) = &project.git else { return Vec::new() };
    let others = project.work_trees().into_iter().filter_map(|root| Project::discover(&root).ok());
    let is_sibling =
        |other: &Project| other.git.as_ref().is_some_and(|its| its.common == git.common && its.own != git.own);
    others.filter(|other| is_sibling(other) && History::exists(other)).map(|other| other.root).collect()
}

/// Waits for packing and for a change that is landing.
pub(super) fn remove_when_idle(gate: &Gate, history: &History) -> Result<()> {
    let _upkeep = Upkeep::wait_for(&gate.project, &gate.control)?;
    let _locked = gate.lock(history)?;
    remove(&gate.project)
}

pub(super) fn remove(project: &Project) -> Result<()> {
    for path in own_paths(project) {
        remove_any(&path).cannot(format_args!("remove {}", path.display()))?;
    }
    let parent = &project.store_parent;
    let is_inside = |dir: &Path| parent.starts_with(dir) && parent != dir;
    if is_inside(&project.root) || project.git.as_ref().is_some_and(|git| is_inside(&git.common)) {
        let ignore = parent.join(".gitignore");
        if entries(parent).all(|it| it == ignore) && fs::read(&ignore).is_ok_and(|bytes| bytes == b"*\n") {
            fs::remove_file(&ignore).cannot(format_args!("remove {}", ignore.display()))?;
        }
        // It stays if it holds anything else.
        let _ = fs::remove_dir(parent);
    }
    Ok(())
}

fn own_paths(project: &Project) -> Vec<PathBuf> {
    let history = History::path_of(project);
    let stem = format!("{}.", name(&history.with_extension("")));
    let is_own = |ending: &str| ENDINGS.contains(&ending) || ending.starts_with("interrupted-");
    let mut paths =
        Vec::from_iter(entries(&project.store_parent).filter(|it| name(it).strip_prefix(&stem).is_some_and(is_own)));
    let [settings, mark] = trust::notes(&project.root);
    paths.extend(
        [settings].into_iter().chain(other_work_trees(project).is_empty().then_some(mark)).filter(|it| it.is_file()),
    );
    if let Some(git) = &project.git {
        paths.extend(["editgate-commit", "editgate-commit-in-hook", "editgate-history"].map(|name| git.own.join(name)));
        // With the last work tree go the histories of those that were removed.
        if git.own == git.common && entries(&git.common.join("worktrees")).next().is_none() {
            paths.extend(Some(git.common.join("editgate")).filter(|it| *it == project.store_parent));
        }
    }
    paths
}

fn remove_any(path: &Path) -> io::Result<()> {
    if_present(if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }).map(drop)
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
