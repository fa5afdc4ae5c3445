//! Which directories a transaction makes and vacates, and where its temporary files can stand. It only reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::base::platform::{FileKind, Stat};
use crate::base::{ChangeError, IoContext, ProjectPath, Result, disk};
use crate::content::change::Change;
use crate::repo::history::IntentFile;
use crate::repo::project::{Project, folded};

pub(crate) struct Layout {
    /// In the order of the changes.
    pub(super) files: Vec<IntentFile>,
    pub(super) made: Vec<ProjectPath>,
    pub(super) vacated: Vec<(ProjectPath, u32)>,
}

struct Survey<'a> {
    project: &'a Project,
    changes: BTreeMap<&'a ProjectPath, &'a Change>,
    /// Directories that will hold a file of the transaction.
    needed: BTreeSet<ProjectPath>,
    vacated: BTreeMap<ProjectPath, u32>,
}

impl Layout {
    /// Refuses changes that cannot all stand in one tree.
    pub fn of(project: &Project, changes: &[Change], prune: &[ProjectPath]) -> Result<Layout> {
        let staying = || changes.iter().filter(|change| change.after.is_some());
        let mut survey = Survey {
            project,
            changes: changes.iter().map(|change| (&change.path, change)).collect(),
            needed: staying().flat_map(|change| change.path.ancestors()).collect(),
            vacated: BTreeMap::new(),
        };
        let mut spellings = HashMap::new();
        for path in staying().map(|change| &change.path).chain(&survey.needed).filter(|_| project.names.folds_case) {
            if let Some(other) = spellings.insert(folded(path.as_str()), path).filter(|other| *other != path) {
                return Err(ChangeError::SameFile { path: path.clone(), other: other.clone() }.into());
            }
        }
        let (mut made, mut looked_at) = (BTreeSet::new(), BTreeSet::new());
        for change in staying().filter(|change| change.before.is_none()) {
            for above in change.path.ancestors().filter(|above| looked_at.insert(above.clone())) {
                if survey.has_to_make(&above, &change.path)? {
                    made.insert(above);
                }
            }
            let stored = project.as_stored(&change.path);
            let stays = survey.changes.get(&stored).is_none_or(|other| other.after.is_some());
            if stored != change.path && project.has(&stored) && stays {
                return Err(ChangeError::SameFile { path: change.path.clone(), other: stored }.into());
            }
            if survey.directory_mode(&change.path)?.is_some() && !survey.vacate(&change.path, &|_| true)? {
                return Err(ChangeError::DirectoryInTheWay(change.path.clone()).into());
            }
        }
        let prune: BTreeSet<_> =
            prune.iter().filter(|directory| !project.cwd.starts_with(project.root.join(directory.as_str()))).collect();
        let can_go = |directory: &ProjectPath| {
            let parent = project.dir.descend(directory.parent().as_str());
            parent.is_ok_and(|parent| parent.may_write(".") && !parent.is_mount_point(directory.name()))
        };
        let prune = BTreeSet::from_iter(prune.into_iter().filter(|directory| can_go(directory)));
        for directory in prune.iter().rev() {
            survey.vacate(directory, &|below| prune.contains(below))?;
        }
        for (directory, other) in made.iter().map(|directory| (directory, project.as_stored(directory))) {
            let is_removed = survey.changes.get(&other).is_some_and(|change| change.after.is_none());
            if other != *directory && project.has(&other) && !is_removed && !survey.vacate(&other, &|_| true)? {
                return Err(ChangeError::SameFile { path: directory.clone(), other }.into());
            }
        }
        let mut files = Vec::new();
        for change in changes {
            let lasts = |above: &ProjectPath| !made.contains(above) && !survey.vacated.contains_key(above);
            let holding = change.path.ancestors().take_while(lasts).last().unwrap_or_else(ProjectPath::root);
            if change.before.is_none() && project.dir.descend(holding.as_str()).is_ok_and(|dir| !dir.may_write(".")) {
                return Err(ChangeError::ReadOnlyDirectory { path: change.path.clone(), directory: holding }.into());
            }
            let (before, after) = change.states();
            files.push(IntentFile { path: change.path.clone(), before, after, holding });
        }
        Ok(Layout { files, made: made.into_iter().collect(), vacated: survey.vacated.into_iter().rev().collect() })
    }
}

impl Survey<'_> {
    fn stat(&self, path: &ProjectPath) -> Result<Option<Stat>> {
        if self.project.as_stored(path) != *path {
            return Ok(None);
        }
        let parent = disk::if_present(self.project.dir.descend(path.parent().as_str()));
        parent
            .and_then(|parent| parent.map_or(Ok(None), |parent| parent.stat(path.name())))
            .cannot(format_args!("look at {path}"))
    }

    fn directory_mode(&self, path: &ProjectPath) -> Result<Option<u32>> {
        Ok(self.stat(path)?.filter(|stat| stat.kind() == FileKind::Directory).map(|stat| stat.permissions()))
    }

    fn has_to_make(&self, directory: &ProjectPath, for_file: &ProjectPath) -> Result<bool> {
        let kind = self.stat(directory)?.map(|stat| stat.kind());
        match (self.changes.get(directory).map(|change| change.after.is_some()), kind) {
            (None | Some(false), Some(FileKind::Directory)) => Ok(false),
            (Some(false), _) | (None, None) => Ok(true),
            _ => Err(ChangeError::ParentIsAFile { path: for_file.clone(), parent: directory.clone() }.into()),
        }
    }

    /// Notes `directory` as vacated if the transaction leaves nothing in it but directories that `may_go`.
    fn vacate(&mut self, directory: &ProjectPath, may_go: &dyn Fn(&ProjectPath) -> bool) -> Result<bool> {
        if self.vacated.contains_key(directory) {
            return Ok(true);
        }
        let Some(mode) =
            self.directory_mode(directory)?.filter(|_| !self.needed.contains(directory) && !directory.is_root())
        else {
            return Ok(false);
        };
        for name in self.project.dir.list(directory.as_str()).cannot(format_args!("list {directory}"))? {
            let Some(entry) = directory.join(&name).map(|entry| self.project.as_stored(&entry)) else {
                return Ok(false);
            };
            let is_removed =
                self.changes.get(&entry).is_some_and(|change| change.before.is_some() && change.after.is_none());
            if !(is_removed || (may_go(&entry) && self.vacate(&entry, may_go)?)) {
                return Ok(false);
            }
        }
        self.vacated.insert(directory.clone(), mode);
        Ok(true)
    }
}
