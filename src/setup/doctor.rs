//! `doctor`: examines the config, the history and the stage, and proves that each verifier sees the stage.

use std::path::PathBuf;

use crate::error::Result;
use crate::gate::{self, Gate};
use crate::history::{History, Revision, Upkeep};
use crate::project::config::{Mount, Verifier};
use crate::project::{CONFIG_FILE, Project};
use crate::report::{VerifierReport, VerifierStatus};
use crate::stage::Stage;

pub(crate) struct Examination {
    pub has_config: bool,
    pub history: PathBuf,
    /// `None` if there is no history yet. One that is not sound is an error.
    pub head: Option<Revision>,
    /// The history's path from the root, if `git clean -fdx` would delete it.
    pub history_in_work_tree: Option<PathBuf>,
    pub stage: StageFacts,
    pub verifiers: Vec<(String, Proof)>,
}

pub(crate) struct StageFacts {
    pub path: PathBuf,
    pub is_mounted: bool,
    pub mount: Mount,
    /// The cache directory that was asked for, if it is inside the project and so is not used.
    pub passed_over: Option<PathBuf>,
}

/// What two runs of a verifier showed: one on spoiled files, one on the project as it is.
pub(crate) enum Proof {
    Sees(VerifierReport),
    Blind(VerifierReport),
    /// It does not pass as things are, so its failing on spoiled files shows nothing.
    Fails(VerifierReport),
    /// It passes, and neither passed nor failed on spoiled files.
    Unproven(VerifierReport),
    NoFiles,
}

impl Proof {
    pub(super) fn of(verifier: &Verifier, stage: &mut Stage<'_>) -> Result<Proof> {
        // In this order, the stage is left warm and unspoiled.
        let Some(spoiled) = stage.run_on_spoiled_files(verifier)? else { return Ok(Proof::NoFiles) };
        let Some(report) = stage.run_on_all_files(verifier)? else { return Ok(Proof::NoFiles) };
        Ok(match (report.status, spoiled.status) {
            (VerifierStatus::Passed, VerifierStatus::Passed) => Proof::Blind(report),
            (VerifierStatus::Passed, VerifierStatus::Timeout) => Proof::Unproven(report),
            (VerifierStatus::Passed, _) => Proof::Sees(report),
            _ => Proof::Fails(report),
        })
    }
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
    let mut stage = Stage::enter(project, &gate.control)?;
    stage.warm()?;
    let facts = StageFacts::of(project, &stage);
    let prove = |verifier: &Verifier| Ok((verifier.name().to_owned(), Proof::of(verifier, &mut stage)?));
    let verifiers = project.config.verify.iter().map(prove).collect::<Result<_>>()?;
    let has_config = project.root.join(CONFIG_FILE).exists();
    Ok(Examination { has_config, history, head, history_in_work_tree, stage: facts, verifiers })
}

/// Repairs what the journal still has, before it looks for damage.
fn examine_history(gate: &Gate) -> Result<Revision> {
    let history = gate.history()?;
    // Packing in the background would move objects from under the check.
    let _upkeep = Upkeep::wait_for(&gate.project, &gate.control)?;
    gate::settle(gate, &gate.lock(&history)?)?;
    history.check_objects()?;
    gate.lock(&history)?.rebuild_index()?;
    history.head()
}
