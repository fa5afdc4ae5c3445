//! What a command changed in the stage, as changes to the project.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use super::Mirror;
use crate::base::platform::fs::at;
use crate::base::platform::{FileKind, Listing, Stat};
use crate::base::{IoContext, ProjectPath, Result, StageError};
use crate::content::change::Change;
use crate::content::request::{MAX_REQUEST_BYTES, MAX_REQUEST_FILES};
use crate::repo::project::Project;
use crate::repo::tree::{Entry, Role, Rules, Stamp};
use crate::verify::stage::contents::{Contents, is_cache};
use crate::verify::stage::fs::ensure_dir;

/// A path that may differ.
enum Suspect {
    At(PathBuf),
    /// Its directory is gone. If a link took that one's place, the path may still lead to a file.
    Gone(PathBuf),
}

impl Mirror {
    /// Compares the stage with `tree`, which the last pass put there with `held` in it. Ignored files are left out.
    pub fn harvest(&self, project: &Project, tree: &Contents, held: &[Change]) -> Result<Vec<Change>> {
        self.paths.names.forget();
        let mut suspects = Vec::new();
        let outside = [self.paths.no_rules.clone(), self.paths.no_rules.clone()];
        self.suspects(tree, Path::new(""), &outside, &mut suspects).cannot("read the stage")?;
        let held: HashMap<_, _> = held.iter().map(|held| (Path::new(held.path.as_str()), held)).collect();
        let (mut changes, mut total_bytes) = (Vec::new(), 0);
        for suspect in suspects {
            let (Suspect::At(path) | Suspect::Gone(path)) = &suspect;
            let change = match held.get(path.as_path()) {
                Some(Change { path, after, .. }) => {
                    Some(Change::new(path.clone(), after.clone(), self.read(project, path)?))
                }
                None => self.change_of(project, tree, &suspect)?,
            };
            let Some(change) = change.filter(|change| !change.is_noop()) else { continue };
            total_bytes += change.after.as_ref().map_or(0, |content| content.bytes.len() as u64);
            changes.push(change);
            if changes.len() > MAX_REQUEST_FILES || total_bytes > MAX_REQUEST_BYTES {
                return Err(StageError::ChangedTooMuch.into());
            }
        }
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(changes)
    }

    /// Collects the paths that may differ. A new file is ignored if the rules from before the command say so, or those
    /// from after it: neither old build output nor a new project's own should land.
    fn suspects(&self, tree: &Contents, dir: &Path, outer: &[Rules; 2], found: &mut Vec<Suspect>) -> io::Result<()> {
        let (full, was) = (self.paths.tree.join(dir).components().collect::<PathBuf>(), tree.directory(dir));
        let listing = ensure_dir(&full).and_then(|()| Listing::of(&full)).map_err(at(&full))?;
        if was.is_none() && is_cache(dir, &listing) {
            return Ok(());
        }
        let is_repository = self.paths.root.join(dir).join(".git").exists();
        let now = if is_repository { &self.paths.no_rules } else { &outer[1] }.inside(&self.paths.tree, dir);
        let before = was.and_then(|folder| folder.rules.clone());
        let rules = [before.unwrap_or_else(|| outer[0].inside(&self.paths.tree, dir)), now];

        for item in was.iter().flat_map(|folder| folder.present()).filter(|item| item.role == Role::Source) {
            let path = dir.join(&item.name);
            match (item.entry, listing.kind(&*item.name)) {
                (Entry::Directory, Some(FileKind::Directory)) => self.suspects(tree, &path, &rules, found)?,
                (Entry::Directory, _) => sources_in(tree, &path, found),
                _ => found.push(Suspect::At(path)),
            }
        }
        for (name, kind) in listing.entries.iter().filter(|(name, _)| name != ".git") {
            let (path, is_dir) = (dir.join(name), *kind == FileKind::Directory);
            let item = was.and_then(|folder| folder.find(name));
            let is_known =
                item.is_some_and(|item| item.role != Role::Source || (item.entry == Entry::Directory) == is_dir);
            // In a mount, pnpm cannot link to its store, and starts another one at the top of the project.
            if is_known || path.as_os_str() == ".pnpm-store" || rules.iter().any(|rules| rules.ignores(&path, *kind)) {
                continue;
            }
            match kind {
                FileKind::Directory => self.suspects(tree, &path, &rules, found)?,
                FileKind::Regular | FileKind::Symlink => found.push(Suspect::At(path)),
                _ => {}
            }
        }
        Ok(())
    }

    fn change_of(&self, project: &Project, tree: &Contents, suspect: &Suspect) -> Result<Option<Change>> {
        let (Suspect::At(path) | Suspect::Gone(path)) = suspect;
        let (was, real, staged) = (tree.leaf(path), self.paths.root.join(path), self.paths.tree.join(path));
        // Whether something has appeared there is for the plan to find out.
        let is_as_surveyed = || {
            was.is_none_or(|item| {
                let now = || Some(project.load(&ProjectPath::new(path.to_str()?)?).ok()??.state());
                item.entry.stamp() == Some(Stamp::at(&real))
                    || item.entry.file().is_some_and(|file| Some(file.state()) == now())
            })
        };
        let is_same =
            || -> Result<bool> { Ok(self.holds(tree, path).cannot("read the stage")? && self.has_same_mode(path)) };
        let is_untouched = match (suspect, was, self.record_of(path)) {
            // It could not be read, so it was never staged.
            (_, Some(_), None) => Stamp::at(&staged) == Stamp::UNKNOWN,
            (Suspect::Gone(_), ..) | (_, None, _) => false,
            _ if self.paths.spells_otherwise(path) => false,
            (_, Some(_), Some(record)) if record.staged != Stamp::UNKNOWN && record.staged == Stamp::at(&staged) => {
                record.source != Stamp::UNKNOWN || is_same()? || !is_as_surveyed()
            }
            _ => is_same()?,
        };
        if is_untouched {
            return Ok(None);
        }
        let path = path.to_str().and_then(ProjectPath::new).ok_or_else(|| StageError::ChangedMisnamed(path.into()))?;
        let before = if was.is_some() { project.load(&path)? } else { None };
        let mut after = self.read(project, &path)?;
        if !is_as_surveyed() {
            return Err(StageError::ChangedMeanwhile(path).into());
        }
        // The stage has no set-id bits, which is not the command's doing.
        if let (Some(before), Some(after)) = (&before, &mut after)
            && !before.mode.is_symlink()
            && !after.mode.is_symlink()
            && before.mode.permissions() & 0o777 == after.mode.permissions()
        {
            after.mode = before.mode;
        }
        Ok(Some(Change::new(path, before, after)))
    }

    fn has_same_mode(&self, path: &Path) -> bool {
        let mode = |root: &Path| Some(Stat::at(&root.join(path)).ok()??.mode & 0o777);
        mode(&self.paths.root) == mode(&self.paths.tree)
    }
}

fn sources_in(tree: &Contents, dir: &Path, found: &mut Vec<Suspect>) {
    for item in tree.directory(dir).iter().flat_map(|it| it.present()).filter(|item| item.role == Role::Source) {
        match item.entry {
            Entry::Directory => sources_in(tree, &dir.join(&item.name), found),
            _ => found.push(Suspect::Gone(dir.join(&item.name))),
        }
    }
}
