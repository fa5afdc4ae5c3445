//! How the whole working tree differs from a checkpoint.

use crate::base::{Content, HistoryError, ProjectPath, Result};
use crate::content::change::Change;
use crate::repo::history::History;
use crate::repo::project::{DiskEntry, Project};
use crate::repo::tree::{self, Difference, Entry, LeftOut, Tree};

pub(crate) struct Since {
    then: Tree,
    /// From the checkpoint to now.
    differences: Vec<Difference>,
}

#[derive(Default)]
pub(crate) struct Loaded {
    /// From the checkpoint to now.
    pub changes: Vec<Change>,
    /// Those of which one side is not saved.
    pub out_of_reach: Vec<ProjectPath>,
    /// Directories that the checkpoint does not have.
    pub new_directories: Vec<ProjectPath>,
}

impl Since {
    /// `None` unless `name` is a checkpoint that has a snapshot.
    pub fn checkpoint(
        project: &Project,
        history: &History,
        name: &str,
        wanted: impl Fn(&ProjectPath) -> bool,
    ) -> Result<Option<Since>> {
        let Some((_, revision)) = history.checkpoints()?.into_iter().find(|(other, _)| other == name) else {
            return Ok(None);
        };
        let Some(then) = super::tree_of(history, name, revision)? else { return Ok(None) };
        let mut differences = then.differences(&Tree::now(project, history)?);
        differences.retain(|it| {
            wanted(&it.path) && project.may_read(&it.path) && it.before != Some(Entry::LeftOut(LeftOut::Ignored))
        });
        Ok(Some(Since { then, differences }))
    }

    pub fn required(
        project: &Project,
        history: &History,
        name: &str,
        wanted: impl Fn(&ProjectPath) -> bool,
    ) -> Result<Since> {
        Since::checkpoint(project, history, name, wanted)?
            .ok_or_else(|| HistoryError::NotOfTheWholeTree(name.into()).into())
    }

    /// Whether there was such a file. `None` if the checkpoint left it out.
    pub fn had(&self, path: &ProjectPath) -> Option<bool> {
        match self.then.get(path) {
            Some(Entry::LeftOut(_)) => None,
            entry => Some(matches!(entry, Some(Entry::File(_)))),
        }
    }

    /// The files that would still differ after `changes`, which are in the order of their paths.
    pub fn left_after(&self, project: &Project, changes: &[Change]) -> Vec<ProjectPath> {
        let differs = |Difference { path, before, after }: &&Difference| {
            let then = before.as_ref().and_then(Entry::file).map(|file| file.state());
            match changes.binary_search_by(|change| change.path.cmp(path)) {
                Ok(at) => changes[at].states().1 != then,
                // It may only have come to be ignored.
                Err(_) if then.is_some() && matches!(after, Some(Entry::LeftOut(_))) => {
                    !project.load(path).is_ok_and(|now| now.as_ref().map(Content::state) == then)
                }
                Err(_) => [before, after].iter().any(|side| !matches!(side, None | Some(Entry::Directory))),
            }
        };
        self.differences.iter().filter(differs).map(|difference| difference.path.clone()).collect()
    }

    pub fn load(&self, project: &Project, history: &History) -> Result<Loaded> {
        let (mut loaded, commits) = (Loaded::default(), project.commits()?);
        for Difference { path, before, after } in &self.differences {
            if *after == Some(Entry::Directory) && !matches!(before, Some(Entry::LeftOut(_))) {
                loaded.new_directories.push(path.clone());
            }
            let then = match (before, after) {
                (Some(Entry::File(file)), _) => tree::content(project, history, &commits, file).map(Some),
                (Some(Entry::LeftOut(_)), _) | (_, Some(Entry::LeftOut(_))) => None,
                _ => Some(None),
            };
            let now = || match project.inspect(path) {
                Ok(DiskEntry::File(file)) => Some(Some(file.content)),
                Ok(DiskEntry::Missing | DiskEntry::Directory) => Some(None),
                _ => None,
            };
            match then.and_then(|then| Some(Change::new(path.clone(), then, now()?))) {
                Some(change) => loaded.changes.extend(Some(change).filter(|change| !change.is_noop())),
                None => loaded.out_of_reach.push(path.clone()),
            }
        }
        loaded.changes.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(loaded)
    }
}
