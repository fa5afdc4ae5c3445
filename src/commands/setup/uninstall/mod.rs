//! `uninstall`: takes out of a project all that editgate has added to it.
//!
//! The hooks go first, so that none starts a new history. The config goes last, since it may say where the history is:
//! after a failure, running the command again finishes the job.

mod history;

use std::path::PathBuf;

use super::has_config;
use super::hosts::{Action, LOCAL_SETTINGS, SettingsFile, Target, set_up_in};
use super::settings::{amended, land, runs_editgate};
use crate::base::platform::fs::read_regular;
use crate::base::{Code, IoContext, ProjectError, Result};
use crate::gate::Gate;
use crate::record::calls::is_in_agents_shell;
use crate::record::host::{Host, Scope};
use crate::repo::history::{FileChange, History};
use crate::repo::project::{CONFIG_FILE, Project};
use crate::verify::stage;

/// What editgate has added to a project.
pub(crate) struct Footprint {
    /// What becomes of each settings file that has entries of editgate's.
    pub settings: Vec<FileChange>,
    pub has_config: bool,
    /// `None` if there is no history.
    pub history_bytes: Option<u64>,
    /// Settings files that go on running editgate, by an entry that the user wrote or that cannot be taken out.
    pub kept: Vec<PathBuf>,
    /// The hosts that are set up for all projects.
    pub elsewhere: Vec<(Host, Scope)>,
    /// The repository's other work trees that have a history, which stays.
    pub work_trees: Vec<PathBuf>,
    pub is_removed: bool,
    files: Vec<SettingsFile>,
}

impl Footprint {
    pub fn is_empty(&self) -> bool {
        self.settings.is_empty() && !self.has_config && self.history_bytes.is_none()
    }
}

/// An agent could otherwise switch off its own checks, and destroy the record of its work.
pub(crate) fn refuse_agents() -> Result<()> {
    if is_in_agents_shell() { Err(ProjectError::OnlyThePerson("uninstall").into()) } else { Ok(()) }
}

pub(crate) fn footprint(gate: &Gate) -> Result<Footprint> {
    let (project, history) = (&gate.project, sound_history(gate)?);
    let runs_it = |path: &PathBuf| {
        read_regular(&project.root.join(path)).is_some_and(|bytes| runs_editgate(&String::from_utf8_lossy(&bytes)))
    };
    let (mut settings, mut files) = (Vec::new(), Vec::new());
    let mut kept = Vec::from_iter(Some(LOCAL_SETTINGS.into()).filter(runs_it));
    for file in Target::ALL.into_iter().flat_map(|target| own_files(project, target)) {
        // A file that cannot be read or changed is no reason to leave the others.
        let Ok((change, left)) = amended(project, history.as_ref(), &file, Action::Remove) else {
            kept.extend(Some(file.path).filter(runs_it));
            continue;
        };
        kept.extend(runs_editgate(&left).then(|| file.path.clone()));
        if !change.is_noop() {
            settings.push(FileChange::from(&change));
            files.push(file);
        }
    }
    Ok(Footprint {
        settings,
        has_config: has_config(project),
        history_bytes: history::size(project),
        kept,
        elsewhere: set_up_in(project).into_iter().filter(|(_, scope)| *scope != Scope::Project).collect(),
        work_trees: history::other_work_trees(project),
        is_removed: false,
        files,
    })
}

pub(crate) fn uninstall(gate: &Gate) -> Result<Footprint> {
    let (project, found) = (&gate.project, footprint(gate)?);
    if sound_history(gate)?.is_none() {
        // Changing the settings takes a history that works.
        history::remove(project)?;
    }
    for file in &found.files {
        land(gate, std::slice::from_ref(file), Action::Remove)?;
    }
    stage::drop_own(project)?;
    match sound_history(gate)? {
        Some(history) => history::remove_when_idle(gate, &history)?,
        None => history::remove(project)?,
    }
    project.dir.remove_file(CONFIG_FILE).cannot(format_args!("remove {CONFIG_FILE}"))?;
    Ok(Footprint { is_removed: true, ..found })
}

/// Damage is one reason to uninstall, so a damaged history counts as none.
fn sound_history(gate: &Gate) -> Result<Option<History>> {
    match gate.history_if_any().and_then(|history| history.map(|it| it.head().map(|_| it)).transpose()) {
        Err(error) if error.code() == Code::HistoryDamaged => Ok(None),
        other => other,
    }
}

/// In a home directory that is a repository, some of a project's files are those for all projects.
fn own_files(project: &Project, target: Target) -> Vec<SettingsFile> {
    let ((mut files, _), (of_user, _)) = (target.recipe(Scope::Project), target.recipe(Scope::User));
    files.retain(|file| of_user.iter().all(|other| other.path != project.root.join(&file.path)));
    files
}
