//! The time while `promote` commits.
//!
//! A pre-commit hook may take all unstaged work out of the working tree and put it back later, so other requests wait.
//! The file that they wait on also says what is being committed. So if `promote` is killed after the commit is made, the
//! next request brings the index in line, which would otherwise revert the work with the user's next commit.

use std::collections::HashMap;
use std::path::PathBuf;

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::{Project, ToCommit};
use crate::base::disk::{Lock, Right, create_for_the_owner};
use crate::base::{Control, IoContext, OrLog, ProjectPath, Result, State, Version};
use crate::content::text::{Merged, merge};
use crate::repo::git::Run;

/// Set for git's hooks. Their own requests must not wait for the commit, nor start another.
pub(crate) const PROMOTING: &str = "EDITGATE_PROMOTING";
const FILE: &str = "editgate-commit";

/// The right to commit.
pub(crate) struct Committing<'a> {
    project: &'a Project,
    file: PathBuf,
    _lock: Lock,
}

#[derive(Serialize, Deserialize)]
struct Announced {
    parent: Option<Version>,
    /// Each with what the index had for it, and whether all of the working file is committed.
    files: Vec<(ProjectPath, Option<Version>, bool)>,
}

impl Project {
    /// The file, if a commit has been announced in it.
    fn announced(&self) -> Option<PathBuf> {
        let file = self.git.as_ref()?.own.join(FILE);
        (file.metadata().ok()?.len() > 0 && std::env::var_os(PROMOTING).is_none()).then_some(file)
    }

    pub fn is_committing(&self) -> bool {
        self.announced().is_some_and(|file| matches!(Lock::if_free(Right::Commit, &file), Ok(None)))
    }

    pub fn wait_for_commit(&self, control: &Control) -> Result<()> {
        self.announced().map_or(Ok(()), |file| Committing::at(self, file, control).map(drop))
    }
}

impl<'a> Committing<'a> {
    pub fn begin(project: &'a Project, git_dir: &std::path::Path, control: &Control) -> Result<Committing<'a>> {
        // A hook's own `promote` would wait for the one that started the hook.
        let name = if std::env::var_os(PROMOTING).is_some() { format!("{FILE}-in-hook") } else { FILE.into() };
        create_for_the_owner(git_dir, &name);
        Committing::at(project, git_dir.join(name), control)
    }

    fn at(project: &'a Project, file: PathBuf, control: &Control) -> Result<Committing<'a>> {
        let committing = Committing { _lock: Lock::acquire(Right::Commit, &file, control)?, project, file };
        committing.update_index().or_log("bring the index in line with an interrupted commit");
        Ok(committing)
    }

    pub(super) fn announce(&mut self, parent: Option<ObjectId>, files: &[ToCommit]) -> Result<()> {
        let staged = self.project.staged(&Vec::from_iter(files.iter().map(|file| &file.path)))?;
        let files = files.iter().zip(staged).map(|(file, staged)| (file.path.clone(), staged, file.is_whole)).collect();
        self.write(&serde_json::to_vec(&Announced { parent: parent.map(Version), files }).unwrap_or_default())
    }

    /// Once git has ended.
    pub(super) fn conclude(self) -> Result<()> {
        self.update_index().and_then(|()| self.write(b""))
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        std::fs::write(&self.file, bytes).cannot(format_args!("write {}", self.file.display()))
    }

    /// While HEAD has not moved the announcement stays, since git may outlive a `promote` that was killed.
    fn update_index(&self) -> Result<()> {
        let (project, head) = (self.project, self.project.head().commit);
        let announced =
            std::fs::read(&self.file).ok().and_then(|bytes| serde_json::from_slice::<Announced>(&bytes).ok());
        let Some(Announced { parent, files }) = announced.filter(|it| it.parent.map(|parent| parent.0) != head) else {
            return Ok(());
        };
        let (parent, commits) = (parent.map(|parent| parent.0), project.commits()?);
        let from = parent.unwrap_or(ObjectId::empty_tree(project.hash)).to_string();
        let changed = project.git().args(["diff-tree", "-r", "-z", "--name-only", &from, "HEAD", "--"]).paths()?;
        let asked: HashMap<_, _> = files.iter().map(|(path, staged, is_whole)| (path, (*staged, *is_whole))).collect();
        let mut entries = Vec::new();
        for (path, staged) in changed.iter().zip(project.staged(&Vec::from_iter(&changed))?) {
            let (old, new) = (commits.state(parent, path)?.map(|old| old.version), commits.state(head, path)?);
            // A hook may have added files. What the user has staged since, or in those, stays.
            let (was_staged, is_whole) = asked.get(path).copied().unwrap_or((old, true));
            if staged != was_staged || staged == new.map(|new| new.version) && !asked.contains_key(path) {
                continue;
            }
            let with_staged_lines = || {
                let [old, staged, committed] = [old?, staged?, new?.version].map(|version| commits.blob(version));
                let Merged::Clean(bytes) = merge(&old?, &staged?, &committed?, None, ["", ""]) else { return None };
                Some(State { version: project.store(&bytes, None).ok()?, mode: new?.mode })
            };
            entries.push((path.clone(), (!is_whole && staged != old).then(with_staged_lines).flatten().or(new)));
        }
        project.stage(&entries)?;
        self.write(b"")
    }
}
