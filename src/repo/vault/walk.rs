//! Finding the files that a snapshot leaves aside, but for those that a tool can rebuild.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::Path;

use crate::base::ProjectPath;
use crate::base::platform::{FileKind, Listing, Stat};
use crate::repo::project::Project;
use crate::repo::tree::{MAX_UNTRACKED_FILES, Tree};

#[rustfmt::skip]
const REBUILDABLE: &[&str] = &[
    "node_modules", "bower_components", "target", "build", "dist", "__pycache__", ".venv", "venv", ".tox", ".nox", ".mypy_cache",
    ".pytest_cache", ".ruff_cache", ".hypothesis", "htmlcov", "coverage", ".nyc_output", ".next", ".nuxt", ".svelte-kit", ".turbo",
    ".nx", ".parcel-cache", ".vite", ".angular", ".cache", ".gradle", ".dart_tool", ".direnv", ".pnpm-store", "_build", "Pods",
    "DerivedData", ".build", "zig-cache", ".zig-cache", ".stack-work", "site-packages", ".DS_Store", ".coverage", ".eslintcache",
];
const REBUILDABLE_ENDINGS: &[&str] =
    &[".pyc", ".o", ".class", ".tsbuildinfo", ".egg-info", ".swp", ".gcda", ".gcno", ".profraw"];
const MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// Of one other repository. Most of them need no copy.
const MAX_REPOSITORY_FILES: usize = 100_000;

pub(super) struct Found {
    /// A directory's size is the number of its entries.
    pub stat: Stat,
    /// The other repository that it is in.
    pub repository: Option<String>,
}

/// `full` is absolute. It need not be in the project.
pub(crate) fn is_rebuildable(project: &Project, full: &Path, kind: FileKind) -> bool {
    let (name, skip) = (full.file_name().unwrap_or_default().to_string_lossy(), &project.config.record.skip);
    let inside = full.strip_prefix(&project.root).ok().map(Path::to_string_lossy).filter(|_| !skip.lines().is_empty());
    inside.and_then(|path| skip.decides(&path, kind == FileKind::Directory)).unwrap_or_else(|| {
        REBUILDABLE.contains(&&*name)
            || REBUILDABLE_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || kind == FileKind::Directory && MARKS.iter().any(|mark| full.join(mark).exists())
    })
}

/// Calls `visit` for `top` and, in each directory for which it says so, for the entries. Links are not followed.
pub(crate) fn walk(top: &Path, visit: &mut dyn FnMut(&Path, &Stat) -> bool) {
    let mut waiting = vec![top.to_owned()];
    while let Some(path) = waiting.pop() {
        let Ok(Some(stat)) = Stat::at(&path) else { continue };
        if visit(&path, &stat) && stat.kind() == FileKind::Directory {
            waiting.extend(
                Listing::of(&path).into_iter().flat_map(|it| it.entries).rev().map(|(name, _)| path.join(name)),
            );
        }
    }
}

/// The files at or under what the snapshot leaves aside, by their paths from the root. A directory for which there is no room
/// stands for itself.
pub(super) fn find(project: &Project, snapshot: &Tree) -> BTreeMap<String, Found> {
    let (mut found, aside) = (BTreeMap::new(), &snapshot.aside);
    let caches = aside.iter().filter(|path| path.ends_with(".gitignore")).filter_map(|path| path.parent());
    let is_cache = |dir: &&Path| {
        snapshot.ignores_itself(dir) && is_rebuildable(project, &project.root.join(dir), FileKind::Directory)
    };
    let caches = HashSet::<_>::from_iter(caches.filter(is_cache));
    for top in aside
        .iter()
        .filter(|path| path.parent().is_none_or(|dir| !caches.contains(dir)))
        .filter_map(|path| ProjectPath::new(path.to_str()?))
        .filter(|path| !project.is_internal(path) && !path.is_temporary())
    {
        let full = project.root.join(top.as_str());
        let Ok(Some(stat)) = Stat::at(&full) else { continue };
        if !is_rebuildable(project, &full, stat.kind()) {
            find_under(project, (top.to_string(), Found { stat, repository: None }), &mut found);
        }
    }
    found
}

/// Those near the top come first, since a few files beside a large folder are the ones that people have made.
fn find_under(project: &Project, top: (String, Found), found: &mut BTreeMap<String, Found>) {
    let (mut waiting, mut room) = (VecDeque::from([top]), [MAX_UNTRACKED_FILES, MAX_REPOSITORY_FILES]);
    while let Some((path, mut entry)) = waiting.pop_front() {
        let full = project.root.join(&path);
        let Some(Ok(listing)) = (entry.stat.kind() == FileKind::Directory).then(|| Listing::of(&full)) else {
            found.extend(matches!(entry.stat.kind(), FileKind::Regular | FileKind::Symlink).then_some((path, entry)));
            continue;
        };
        // Another work tree of the project has a history of its own.
        let git = listing.kind(".git").and_then(|_| crate::repo::git::GitDirs::of_work_tree(&full));
        if git.as_ref().zip(project.git.as_ref()).is_some_and(|(its, own)| its.common == own.common) {
            continue;
        }
        let repository = git.map(|_| path.clone()).or(entry.repository.clone());
        let room = &mut room[usize::from(repository.is_some())];
        let Some(left) = room.checked_sub(listing.entries.len()) else {
            entry.stat.size = listing.entries.len() as u64;
            found.insert(path, entry);
            continue;
        };
        *room = left;
        for (name, kind) in listing.entries.iter().filter(|(name, _)| name != ".git") {
            let (Some(text), Ok(Some(stat))) = (name.to_str(), listing.stat(name)) else { continue };
            let inner = format!("{path}/{text}");
            if !is_rebuildable(project, &full.join(name), *kind)
                && !ProjectPath::new(&inner).is_none_or(|it| project.is_internal(&it))
            {
                waiting.push_back((inner, Found { stat, repository: repository.clone() }));
            }
        }
    }
}
