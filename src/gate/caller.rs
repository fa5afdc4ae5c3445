//! The one way in for every front end. What is due after a request is done here, so that none can forget it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Gate;
use crate::base::{Control, Error, Notice, Result, SessionId, Tick, log};
use crate::gate::incident::{self, Incident};
use crate::repo::history::Upkeep;
use crate::repo::project::Project;
use crate::repo::project::trust::{Obeys, Standing};

/// Who asks, and from where. It holds nothing open: each request finds the project and reads its config anew.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub directory: PathBuf,
    pub session: SessionId,
    pub control: Control,
    /// Packs the history, or starts a process that does.
    pub pack: fn(&Gate),
    /// Finds out whose change to the settings it is.
    pub settle: fn(&Gate),
    pub obeys: Obeys,
}

#[must_use]
pub(crate) struct Answer<T> {
    pub result: Result<T>,
    /// What was found on the way, such as an interrupted landing. The result has the request's own.
    pub warnings: Vec<Notice>,
    pub project: Option<Arc<Project>>,
}

#[derive(Default)]
pub(super) struct FollowUp {
    pub warnings: Vec<Notice>,
    pub incidents: Vec<Incident>,
    pub is_packing_due: bool,
}

impl Caller {
    pub fn ask<T>(&self, command: impl FnOnce(&Gate) -> Result<T>) -> Answer<T> {
        let arrived = self.control.arrived.unwrap_or_else(Tick::now);
        self.ask_at(arrived, self.settled(&self.directory), command)
    }

    /// The project around `directory`, with the settings that this caller obeys.
    pub fn project(&self, directory: &Path) -> Result<Project> {
        Project::discover_with(directory, |root| self.obeys.load(root))
    }

    /// The same, once it is known whether a change to the settings counts.
    pub fn settled(&self, directory: &Path) -> Result<Project> {
        let project = self.project(directory)?;
        if project.config.standing != Standing::InDoubt {
            return Ok(project);
        }
        self.ask_in(Ok(project), |gate| {
            (self.settle)(gate);
            Ok(())
        })
        .result
        .and_then(|()| self.project(directory))
    }

    /// In a project that was found, or configured, in another way.
    pub fn ask_in<T>(&self, project: Result<Project>, command: impl FnOnce(&Gate) -> Result<T>) -> Answer<T> {
        self.ask_at(self.control.arrived.unwrap_or_else(Tick::now), project, command)
    }

    fn ask_at<T>(
        &self,
        arrived: Tick,
        project: Result<Project>,
        command: impl FnOnce(&Gate) -> Result<T>,
    ) -> Answer<T> {
        let project = match project {
            Ok(project) => Arc::new(project),
            Err(error) => return Answer { result: Err(error), warnings: Vec::new(), project: None },
        };
        let (session, control) = (self.session.clone(), self.control.clone());
        let gate = Gate { project, session, control, arrived, follow_up: Default::default() };
        let result = command(&gate);
        Answer { warnings: self.follow_up(&gate, result.as_ref().err()), result, project: Some(gate.project) }
    }

    fn follow_up(&self, gate: &Gate, error: Option<&Error>) -> Vec<Notice> {
        let is_packing_due = gate.follow_up.borrow().is_packing_due;
        if is_packing_due && matches!(Upkeep::if_free(&gate.project), Ok(Some(_))) {
            (self.pack)(gate);
        }
        let FollowUp { mut warnings, incidents, .. } = gate.follow_up.take();
        warnings.extend(incidents.iter().flat_map(|incident| incident::tell(&gate.project, &gate.control, incident)));
        // Nobody may be listening, as when this is the packing in the background.
        warnings.iter().for_each(|warning| log(format_args!("{}: {warning}", warning.code())));
        if let Some(error) = error.filter(|error| error.code().is_failure()) {
            log(format_args!("{}: {error}", error.code()));
        }
        warnings
    }
}
