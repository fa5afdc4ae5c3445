//! `init`: writes a first `.editgate.toml`, with verifiers that it has tried in the stage.

use std::collections::BTreeMap;
use std::time::Duration;

use super::config_text::config_text;
use super::doctor::StageFacts;
use super::proof::{Gap, Proof, Prover};
use super::propose::{Proposal, Proposals, Role, propose};
use super::stepwise::Pace;
use crate::base::{IoContext, Mode, OrLog, ProjectError, ProjectPath, Result, Version, disk};
use crate::commands::trust::trust_if_by_the_person;
use crate::gate::Gate;
use crate::repo::project::config::Verifier;
use crate::repo::project::{CONFIG_FILE, Patterns, Project};

/// Tests that take longer are left for the owner to switch on.
const MAX_TEST_TIME: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// Each verifier refuses a change that breaks it.
    Strict,
    /// Only syntax checks do.
    Stepwise,
}

pub(crate) struct Initialised {
    pub version: Version,
    pub style: Style,
    pub stage: StageFacts,
    pub choices: Vec<Choice>,
    /// The manifests of the parts that got no verifier, because the project has too many.
    pub left_out: Vec<ProjectPath>,
    /// The programs that got no verifier because they are not installed, each with a file that shows its use.
    pub missing: BTreeMap<String, ProjectPath>,
}

/// A verifier that was tried. `proof` has its command.
pub(crate) struct Choice {
    pub proposal: Proposal,
    pub proof: Proof,
    pub only_new: bool,
    /// `None` if it refuses.
    pub pace: Option<Pace>,
}

impl Choice {
    /// Whether it runs at the finish however quick it is.
    pub fn always_waits(&self) -> bool {
        self.proposal.role >= Role::Format
    }

    /// Otherwise it is commented out.
    pub fn is_active(&self) -> bool {
        self.proof.is_sound()
    }
}

pub(crate) fn init(gate: &Gate, style: Style) -> Result<Initialised> {
    let project = &gate.project;
    if has_config(project) {
        return Err(ProjectError::AlreadyInitialised.into());
    }
    trust_if_by_the_person(project);
    let mut prover = Prover::new(gate)?;
    let Proposals { verifiers, left_out, missing } = propose(&project.root, &prover.files);
    let is_tried = |proposal: &Proposal| style == Style::Stepwise || proposal.role < Role::Format;
    let (others, mut tests): (Vec<_>, Vec<_>) = verifiers.into_iter().partition(is_tried);
    tests.retain(|proposal| proposal.role == Role::Tests);
    let mut choices = Vec::new();
    for proposal in others {
        choices.extend(choose(proposal, style, &mut prover)?);
    }
    let text = config_text(style, &choices, &tests);
    create_config(project, &text)?;
    let (version, stage) = (Version::of(project.hash, text.as_bytes()), StageFacts::of(project, &prover.stage));
    Ok(Initialised { version, style, stage, choices, left_out, missing })
}

pub(crate) fn has_config(project: &Project) -> bool {
    project.root.join(CONFIG_FILE).symlink_metadata().is_ok()
}

/// The first command that sees the stage and does not stop early; failing that, the one that comes nearest.
fn choose(proposal: Proposal, style: Style, prover: &mut Prover<'_>) -> Result<Option<Choice>> {
    let rank = |proof: &Proof| (proof.is_sound(), proof.is_sound() && proof.gap != Some(Gap::StopsEarly));
    let mut best: Option<(Verifier, Proof)> = None;
    for command in &proposal.commands {
        let mut verifier = Verifier {
            name: Some(proposal.name.clone()),
            paths: Patterns::new(&proposal.paths).ok(),
            dir: proposal.dir.clone(),
            only_new: !matches!(proposal.role, Role::PlainSyntax | Role::Format),
            ..Verifier::running(command)
        };
        if proposal.role == Role::Tests {
            verifier.timeout = MAX_TEST_TIME;
        }
        let Some(proof) = prover.prove(&verifier)? else { continue };
        let (_, is_whole) = rank(&proof);
        if best.as_ref().is_none_or(|(_, best)| rank(&proof) > rank(best)) {
            best = Some((verifier, proof));
        }
        if is_whole {
            break;
        }
    }
    let Some((verifier, proof)) = best else { return Ok(None) };
    let is_paced = style == Style::Stepwise && proof.is_sound() && !proposal.role.is_syntax();
    let pace = match proposal.role {
        Role::Format | Role::Tests => Some(Pace::Finish(Duration::from_millis(proof.report.duration_ms))),
        _ if is_paced => prover.warm_time(&verifier)?.map(Pace::of),
        _ => None,
    };
    let only_new = proposal.role != Role::Format && (proof.is_readable || !proposal.role.is_syntax());
    Ok(Some(Choice { only_new, proposal, proof, pace }))
}

/// Past the write path, which would start a history for it.
fn create_config(project: &Project, text: &str) -> Result<()> {
    let dir = &project.dir;
    let file = match dir.create_new(CONFIG_FILE, Mode::of_new_file().permissions()) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
            return Err(ProjectError::AlreadyInitialised.into());
        }
        other => other.cannot(format_args!("create {CONFIG_FILE}"))?,
    };
    let written = disk::write_all(&file, text.as_bytes()).and_then(|()| disk::sync(&file));
    if written.is_err() {
        dir.remove_file(CONFIG_FILE).or_log("remove the unfinished config");
    }
    written.cannot(format_args!("write {CONFIG_FILE}"))
}
