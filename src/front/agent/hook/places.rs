//! The work trees that an event may be about.

use std::path::{Path, PathBuf};

use crate::base::{Code, Result};
use crate::gate::{Caller, Gate};
use crate::record::calls::Calls;
use crate::record::host::Host;
use crate::record::{hooks, turn};
use crate::repo::history::History;
use crate::repo::project::trust::Obeys;
use crate::repo::project::{Config, Project};

/// They have the default config, and only tell which files are whose. So one that does not parse stops no edit elsewhere.
pub(super) struct Places {
    /// The innermost first, and last the one in which the host was started.
    near: Vec<Project>,
    /// How many of those the event only names.
    named: usize,
    /// Those in which the session has worked before.
    visited: Vec<Project>,
    /// The root of the one in which the host was started.
    pub started_in: Option<PathBuf>,
}

fn project_at(directory: &Path) -> Result<Project> {
    Project::discover_with(directory, |_| Ok(Config::default()))
}

impl Places {
    /// The project that the agent is in now, and the one that its host was started in, since a shell's `cd` lasts. A host
    /// that has no variable for that starts its hooks there, which is `own`.
    pub fn around(host: Host, directory: &Path, own: &Path) -> Result<Places> {
        let started_in =
            host.conventions().project_variable.and_then(std::env::var_os).map_or(own.into(), PathBuf::from);
        let started_in = started_in.canonicalize().unwrap_or(started_in);
        let mut near: Vec<Project> = Vec::new();
        for dir in [directory.to_owned()]
            .into_iter()
            .chain((started_in != directory).then_some(started_in.clone()))
            .filter(|dir| dir.is_dir())
        {
            match project_at(&dir) {
                Err(error) if error.code() == Code::NoProject => {}
                found => near.push(found?),
            }
        }
        near.dedup_by(|left, right| left.root == right.root);
        let started_in = near.last().map(|it| it.root.clone()).filter(|root| started_in.starts_with(root));
        Ok(Places { near, named: 0, visited: Vec::new(), started_in })
    }

    /// A path in another work tree of the repository is that one's, even if it lies inside this one.
    pub fn add_work_trees(&mut self, paths: impl Iterator<Item = PathBuf>) {
        let common = |project: &Project| project.git.as_ref().map(|git| git.common.clone());
        let has_others =
            |project: &Project| project.git.as_ref().is_some_and(|git| git.common.join("worktrees").is_dir());
        let mut tried = std::collections::HashSet::new();
        for path in self.near.iter().any(has_others).then_some(paths).into_iter().flatten() {
            let root = path
                .ancestors()
                .find(|above| above.join(".git").exists())
                .filter(|root| tried.insert(root.to_path_buf()));
            if let Some(Ok(other)) = root.map(project_at)
                && self.each().all(|(project, _)| project.root != other.root)
                && self.near.iter().any(|project| common(project) == common(&other))
            {
                self.near.insert(0, other);
                self.named += 1;
            }
        }
    }

    /// Drops a home directory that is a repository and is not trusted, and gives it. All of a person's files are in it.
    pub fn drop_untrusted_home(&mut self, obeys: &Obeys) -> Option<PathBuf> {
        let home = std::env::home_dir()?.canonicalize().ok()?;
        let at = self.near.iter().position(|it| it.root == home && !obeys.covers(&home))?;
        Some(self.near.remove(at).root)
    }

    pub fn add_visited(&mut self, caller: &Caller) {
        let linked = self.near.last().filter(|home| {
            self.near.len() > 1 || home.git.as_ref().is_some_and(|git| git.common.join("worktrees").is_dir())
        });
        let Some(Ok(home)) = linked.map(|home| caller.project(&home.cwd)) else { return };
        for root in Calls::read(&History::path_of(&home)).elsewhere(&caller.session) {
            let is_new = self.each().all(|(project, _)| project.root != root);
            self.visited.extend(is_new.then(|| project_at(root).ok()).flatten().filter(|project| project.root == root));
        }
    }

    /// Each with whether the session has only worked there before.
    pub fn each(&self) -> impl Iterator<Item = (&Project, bool)> {
        self.near.iter().map(|project| (project, false)).chain(self.visited.iter().map(|project| (project, true)))
    }

    pub fn agents_root(&self) -> Option<&Path> {
        self.near.get(self.named).map(|project| project.root.as_path())
    }

    /// The prompt came where the host was started.
    pub fn carry_turn(&self, caller: &Caller) -> Result<()> {
        let [others @ .., home] = &self.near[..] else { return Ok(()) };
        others.iter().try_for_each(|other| {
            let note = |gate: &Gate| {
                Calls::update(&gate.history()?, |calls| calls.note_elsewhere(&gate.session, &other.root))?;
                turn::current(gate)
            };
            let current = caller.ask_in(hooks::project_at(caller, &home.cwd, false), note).result?;
            let join =
                |turn| caller.ask_in(hooks::project_at(caller, &other.cwd, false), |gate| turn::join(gate, turn));
            current.map_or(Ok(()), |turn| join(turn).result)
        })
    }
}
