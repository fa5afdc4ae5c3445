//! The isolated worktree in which verifiers run.
//!
//! `contents` decides what it should hold, `mirror` puts that on disk, `launch` starts a command there, `trial` runs a
//! list of verifiers, `build` keeps their output up to date, and `blame` tells which failures are new.
//!
//! Nothing here writes to the project. It is no sandbox: a verifier has the user's rights.

mod blame;
mod build;
mod command;
mod contents;
mod examine;
mod fs;
mod home;
mod launch;
mod memory;
mod mirror;
mod relocate;
mod run;
mod trial;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use gix::ObjectId;

use crate::base::disk::{Lock, Right};
use crate::base::platform::{Stat, variable};
use crate::base::{
    Code, Content, Control, Gap, IoContext, Mode, Notice, OrLog, ProjectPath, Result, StageError, VerifierReport,
};
use crate::content::change::Change;
use crate::repo::project::Project;
use crate::repo::project::config::{OnFail, Verifier};
use crate::repo::tree;
use blame::Base;
use contents::{Contents, MountMode};
use home::Home;
use launch::{Launcher, PLACEHOLDER, STAGE_VARIABLE};
use memory::Memory;
use mirror::Mirror;
use run::Side;
use trial::Purpose;

pub(crate) use command::Ran;
pub(crate) use contents::GitTree;
pub(crate) use examine::{Blame, Examined, together};
pub(crate) use home::{drop_idle, drop_own};
pub(crate) use launch::{Finished, shell};
pub(crate) use run::{LENT_FILE_CHANGED, NOT_CHECKED};
pub(crate) use trial::Trial;

/// A syntax error in every language: its brackets, quotes and comment are all unbalanced.
const SPOILED: &str = ")]} editgate doctor spoiled this file in the stage \" ' ` ([{ /*\n";

/// Exclusive use of the project's stage, until dropped.
pub(crate) struct Stage<'a> {
    project: &'a Project,
    control: &'a Control,
    mirror: Mirror,
    memory: Memory,
    threads: rayon::ThreadPool,
    home: Home,
    _turn: Option<Lock>,
}

/// How failures are taken when changes are about to land.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Landing {
    pub already_failing: AlreadyFailing,
    /// What `on_fail = "hold"` comes to, since not every change can wait.
    pub hold: OnFail,
}

/// A tree that need not be the working tree, and the git tree that it is compared with.
#[derive(Clone, Copy)]
pub(crate) struct Revised<'a> {
    /// `None` for the working tree.
    pub git_tree: Option<GitTree<'a>>,
    /// Laid over it.
    pub changes: &'a [Change],
    /// More paths to judge. They need not exist.
    pub paths: &'a [ProjectPath],
    pub base: ObjectId,
    /// Old and new paths.
    pub renames: &'a [(ProjectPath, ProjectPath)],
    /// Whether findings pass that the verifier does not get to at the base.
    pub allows_uncovered: bool,
    /// Whether a verifier passes that fails at the base too.
    pub allows_failing: bool,
}

/// What becomes of a change whose verifier fails without it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AlreadyFailing {
    Refuse,
    /// The same, and the project never lifts that.
    AlwaysRefuse,
    Allow,
}

/// Which files verifiers are chosen by and are run on, besides those of the changes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scope<'a> {
    /// Every verifier runs, and `{files}` is every file that it matches.
    All,
    /// These need not exist.
    Paths(&'a [ProjectPath]),
}

/// The result when no verifier refused the change.
#[derive(Debug, Default)]
pub(crate) struct Passed {
    pub reports: Vec<VerifierReport>,
    pub warnings: Vec<Notice>,
    pub lifted_already_failing: bool,
    /// The names of the verifiers that failed, and want the changes held.
    pub holding: Vec<String>,
    /// By the verifier's name. The changes stay unverified by those.
    pub gaps: BTreeMap<String, Gap>,
    /// The id of the tree that has passed.
    pub tree: String,
    /// Those that the verifiers were asked about.
    pub paths: Vec<ProjectPath>,
}

/// Whether `verifier` would run on `changes`.
pub(crate) fn applies(verifier: &Verifier, changes: &[Change]) -> bool {
    let needs_files = takes_files(verifier);
    changes
        .iter()
        .any(|change| change.names().any(|name| verifier.covers(name)) && (change.after.is_some() || !needs_files))
}

pub(crate) fn takes_files(verifier: &Verifier) -> bool {
    verifier.run.contains(PLACEHOLDER)
}

/// Whether this process was started by a verifier or by `run`.
pub(crate) fn is_inside(project: &Project) -> bool {
    // Unit tests call the gate in their own process, and `cargo test` may be the verifier.
    cfg!(not(test)) && variable(STAGE_VARIABLE).is_some()
        || project.git.as_ref().is_some_and(|git| git.own.join(mirror::MARKER).exists())
}

/// The id of the working tree, as a verdict on it would have it. It does not wait for the stage.
pub(crate) fn current_tree(project: &Project) -> Result<String> {
    let cache = home::dir_of(project)?.join("tree");
    tree::threads()?.install(|| Ok(Contents::survey(project, &[], &cache)?.id()))
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        // The next git tree clears it in any case.
        fs::remove(&self.scratch()).or_log("remove the git trees' files");
    }
}

impl Trial<'_, '_> {
    /// Turns the working tree into one of git's.
    pub fn narrow_to(&mut self, git_tree: GitTree) -> Result<()> {
        self.tree.narrow_to(self.stage.project, git_tree, &self.paths, &self.stage.scratch().join("tree"))
    }
}

impl<'a> Stage<'a> {
    /// Waits until the stage is free. Nothing is copied yet.
    pub fn enter(project: &'a Project, control: &'a Control) -> Result<Stage<'a>> {
        if is_inside(project) {
            return Err(StageError::VerifyFromInside.into());
        }
        // Some network file systems cannot lock a directory. There, only callers that share a cache take turns.
        let turn = loop {
            project.wait_for_commit(control)?;
            match Lock::acquire(Right::Verify, &project.root, control) {
                // The commit's hooks may need the stage.
                Ok(_) if project.is_committing() => {}
                Err(error) if error.code() == Code::Io => break None,
                other => break Some(other?),
            }
        };
        let home = Home::enter(project, control)?;
        let threads = tree::threads()?;
        let (mirror, memory) = (Mirror::open(project, &home), Memory::of(project, control));
        Ok(Stage { project, control, mirror, memory, threads, home, _turn: turn })
    }

    /// Whether nobody has the stage just now.
    pub fn is_free(project: &Project) -> bool {
        !matches!(Lock::if_free(Right::Verify, &project.root), Ok(None))
    }

    /// From now on every verifier runs, and its run replaces what was remembered.
    pub fn afresh(mut self) -> Self {
        self.memory.reuses = false;
        self
    }

    /// Verifies changes that are about to land. A fixer's rewrite becomes part of them.
    pub fn verify(&mut self, verifiers: &[Verifier], changes: &mut Vec<Change>, landing: Landing) -> Result<Passed> {
        let mut trial = self.trial(changes, Scope::Paths(&[]))?;
        trial.purpose = Purpose::Landing(landing);
        let passed = trial.judge(verifiers)?;
        let tree = trial.tree_id();
        *changes = trial.changes;
        Ok(Passed { tree, paths: trial.paths, ..passed })
    }

    /// Verifies a tree as it is, against one of git's. Any failure is `verify_failed`, and a fixer only warns of what it
    /// would rewrite.
    pub fn verify_revised(&mut self, verifiers: &[Verifier], revised: Revised) -> Result<Passed> {
        let Revised { git_tree, changes, paths, base, renames, allows_uncovered, allows_failing } = revised;
        let mut trial = self.trial(changes, Scope::Paths(paths))?;
        trial.base =
            Base { git_tree: Some(base), renames: renames.to_vec(), allows_uncovered, allows_failing, tree: None };
        git_tree.map_or(Ok(()), |git_tree| trial.narrow_to(git_tree))?;
        let passed = trial.judge(verifiers)?;
        Ok(Passed { tree: trial.tree_id(), paths: trial.paths, ..passed })
    }

    /// Brings the stage in line with the working tree, and lists the files in it that are not ignored.
    pub fn warm(&mut self) -> Result<Vec<ProjectPath>> {
        let tree = self.survey(&[])?;
        self.sync(&tree)?;
        Ok(tree.files())
    }

    /// Runs one verifier on the working tree as it is. `None` if it has no file to run on.
    pub fn run_on_all_files(&mut self, verifier: &Verifier) -> Result<Option<VerifierReport>> {
        self.memory.forget();
        self.trial(&[], Scope::All)?.run(verifier, Side::After).map(|run| Some(run?.report))
    }

    /// Runs one verifier on the working tree with `paths` spoiled. `more` follows the line that spoils each.
    pub fn run_on_spoiled_files(
        &mut self,
        verifier: &Verifier,
        paths: &[ProjectPath],
        more: &str,
    ) -> Result<Option<VerifierReport>> {
        self.run_on_files_with(verifier, paths, [SPOILED, more].concat().into())
    }

    /// Runs one verifier as for a change that writes `bytes` to each of `paths`. `None` if it matches none of them.
    pub fn run_on_files_with(
        &mut self,
        verifier: &Verifier,
        paths: &[ProjectPath],
        bytes: Vec<u8>,
    ) -> Result<Option<VerifierReport>> {
        let project = self.project;
        let content = project.content(bytes, Mode::of_new_file());
        let mut trial = self.trial(&[], Scope::Paths(paths))?;
        // The question is what this verifier makes of the files, not whether an earlier one fails on them.
        trial.failing = project.config.verify.iter().map(Verifier::id).collect();
        for path in paths {
            // A script that lost its execute bit would fail whether or not it looks at the stage.
            let mode = Stat::at(&project.root.join(path.as_str())).ok().flatten();
            let mode = mode.map_or(content.mode, |stat| Mode::file(stat.permissions()));
            trial.changes.push(Change::new(path.clone(), None, Some(Content { mode, ..content.clone() })));
        }
        trial.run(verifier, Side::After).map(|run| Some(run?.report))
    }

    pub fn path(&self) -> &Path {
        &self.home.tree
    }

    pub fn is_mounted(&self) -> bool {
        self.mirror.paths.mount == MountMode::Mounted
    }

    /// The cache directory that was asked for, if it could not be used.
    pub fn passed_over(&self) -> Option<PathBuf> {
        home::passed_over(self.project)
    }

    /// Surveys the working tree, on which verifiers can then be run.
    pub fn trial(&mut self, changes: &[Change], scope: Scope) -> Result<Trial<'_, 'a>> {
        let mut paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        if let Scope::Paths(more) = scope {
            paths.extend_from_slice(more);
        }
        let mut tree = self.survey(&paths)?;
        let purpose = if matches!(scope, Scope::All) { Purpose::Everything } else { Purpose::Paths };
        tree.is_judged_in_part = purpose != Purpose::Everything;
        if purpose == Purpose::Everything {
            paths.extend(tree.files());
        } else {
            // The host may have written an ignored file, which the survey leaves out.
            let unlisted = paths[changes.len()..].iter().filter(|path| tree.leaf(Path::new(path.as_str())).is_none());
            // A link to a directory was left out, or replaced, because it leads out of the stage.
            let unlisted = unlisted.filter(|path| !self.project.root.join(path.as_str()).is_dir());
            let loaded: Vec<_> = unlisted.filter_map(|path| Some((path, self.project.load(path).ok()??))).collect();
            tree.lay(loaded.iter().map(|(path, content)| (*path, Some(content))));
        }
        paths.sort();
        paths.dedup();
        Ok(Trial {
            stage: self,
            tree,
            changes: changes.to_vec(),
            paths,
            purpose,
            base: Base::default(),
            builders: Vec::new(),
            failing: Vec::new(),
        })
    }

    /// Where git checks out the files of git trees.
    fn scratch(&self) -> PathBuf {
        self.home.dir.join("snapshot")
    }

    fn git_tree(&self, git_tree: GitTree, changed: &[ProjectPath], name: &str) -> Result<Contents> {
        let mut tree = self.survey(changed)?;
        tree.narrow_to(self.project, git_tree, changed, &self.scratch().join(name)).map(|()| tree)
    }

    fn survey(&self, changed: &[ProjectPath]) -> Result<Contents> {
        let (project, cache) = (self.project, self.home.dir.join("tree"));
        self.threads.install(|| {
            let mut tree = Contents::survey(project, changed, &cache)?;
            tree.weigh_ignored(&project.root, changed);
            Ok(tree)
        })
    }

    fn sync(&mut self, tree: &Contents) -> Result<()> {
        let synced = self.threads.install(|| self.mirror.sync(self.project, &self.home, tree, self.control));
        in_stage(synced, "update the stage")
    }

    fn launcher<'s>(&'s self, tree: &'s Contents) -> Launcher<'s> {
        Launcher { project: self.project, paths: &self.mirror.paths, tree, control: self.control }
    }
}

/// `doing` completes "cannot ...".
fn in_stage<T>(result: io::Result<T>, doing: &str) -> Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Err(StageError::Interrupted.into()),
        other => other.cannot(doing),
    }
}
