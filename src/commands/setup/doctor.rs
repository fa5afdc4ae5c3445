//! `doctor`: examines the config, the history, the hosts and the stage, and proves that each verifier sees the stage.

use std::path::PathBuf;

use super::hosts::{self, HostState};
use super::init::has_config;
use super::proof::{Proof, Prover};
use super::propose::{is_in_other_repository, is_sample};
use crate::base::{Notice, ProjectPath, Result, Revision};
use crate::gate::{self, Gate};
use crate::repo::history::{History, Upkeep};
use crate::repo::project::config::{Mount, Verifier};
use crate::repo::project::{CONFIG_FILE, Project};
use crate::verify::stage::Stage;

pub(crate) struct Examination {
    pub has_config: bool,
    pub history: PathBuf,
    /// `None` if there is no history yet. One that is not sound is an error.
    pub head: Option<Revision>,
    /// The history's path from the root, if `git clean -fdx` would delete it.
    pub history_in_work_tree: Option<PathBuf>,
    pub stage: StageFacts,
    /// By name. One without a proof matches no file.
    pub verifiers: Vec<(String, Option<Proof>)>,
    /// Configs below the root, which are not read.
    pub unread_configs: Vec<ProjectPath>,
    pub hosts: Vec<HostState>,
    /// What keeps hooks from running.
    pub obstacles: Vec<Notice>,
    pub is_in_subdirectory: bool,
}

pub(crate) struct StageFacts {
    pub path: PathBuf,
    pub is_mounted: bool,
    pub mount: Mount,
    /// The cache directory that was asked for, if it is inside the project and so is not used.
    pub passed_over: Option<PathBuf>,
}

impl StageFacts {
    pub(super) fn of(project: &Project, stage: &Stage<'_>) -> StageFacts {
        let (mount, passed_over) = (project.config.stage.mount, stage.passed_over());
        StageFacts { path: stage.path().into(), is_mounted: stage.is_mounted(), mount, passed_over }
    }
}

pub(crate) fn doctor(gate: &Gate) -> Result<Examination> {
    let (project, history) = (&gate.project, History::path_of(&gate.project));
    let head = History::exists(project).then(|| examine_history(gate)).transpose()?;
    let is_outside_git = project.git.as_ref().is_some_and(|git| !history.starts_with(&git.common));
    let history_in_work_tree = history.strip_prefix(&project.root).ok().filter(|_| is_outside_git).map(Into::into);
    let mut prover = Prover::new(gate)?;
    let prove = |verifier: &Verifier| Ok((verifier.name().to_owned(), prover.prove(verifier)?));
    let verifiers = project.config.verify.iter().map(prove).collect::<Result<_>>()?;
    // One among examples or test data is meant for a copy of that directory.
    let is_meant = |file: &ProjectPath| !is_sample(file) && !is_in_other_repository(&project.root, file);
    let mut unread_configs = prover.files;
    unread_configs.retain(|file| file.name() == CONFIG_FILE && !file.parent().is_root() && is_meant(file));
    let (has_config, stage) = (has_config(project), StageFacts::of(project, &prover.stage));
    let (hosts, is_in_subdirectory) = (hosts::examine(project), project.cwd != project.root);
    // Claude Code's come first, and have those of any other among them.
    let first = hosts.iter().find(|state| !state.scopes.is_empty());
    let mut obstacles = first.map(|state| hosts::obstacles(Some(state.host), Some(&project.root))).unwrap_or_default();
    obstacles.extend(crate::commands::trust::warning(project));
    Ok(Examination {
        has_config,
        history,
        head,
        history_in_work_tree,
        stage,
        verifiers,
        unread_configs,
        hosts,
        obstacles,
        is_in_subdirectory,
    })
}

/// Repairs what the journal still has, before it looks for damage.
fn examine_history(gate: &Gate) -> Result<Revision> {
    let history = gate.history()?;
    // Packing in the background would move objects from under the check.
    let _upkeep = Upkeep::wait_for(&gate.project, &gate.control)?;
    gate::settle(gate, &gate.lock(&history)?)?;
    history.check_objects()?;
    crate::repo::ownership::check_saved(&history)?;
    gate.lock(&history)?.rebuild_index()?;
    history.head()
}
