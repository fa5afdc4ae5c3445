//! The gate: every command's meaning, and the one road that each change takes.
//!
//! ```text
//! request -> plan (policy, version, match, guards) -> verify (stage) -> land (journal, swap, commit) -> outcome
//! ```
//!
//! `road` drives it, and only `land` writes working files.

mod back;
mod change;
mod commit;
mod doctor;
mod former_names;
mod hold;
mod host;
mod init;
mod keys;
mod land;
mod lineage;
mod listing;
mod names;
mod pending;
mod plan;
mod promote;
mod read;
mod recovery;
mod report;
mod review;
mod road;
mod run;
mod settings;
mod sweep;
mod transaction;
mod upkeep;
mod verify;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) use promote::ALLOW_VARIABLE;

use crate::control::Control;
use crate::history::History;
pub(crate) use crate::history::SessionId;
use crate::outcome::{Outcome, Result, Warning};
use crate::project::Project;
pub(crate) use settings::SettingsFile;

/// One session's access to one project. It is cheap to open, and reads the config when opened, so a server opens one
/// for each request.
#[derive(Clone)]
pub(crate) struct Gate {
    project: Arc<Project>,
    session: SessionId,
    control: Control,
    /// What was found on the way, and belongs in the result whatever that is.
    notices: Arc<Mutex<Vec<Warning>>>,
    incidents_to_tell: Arc<Mutex<Vec<recovery::Incident>>>,
    packing_due: Arc<AtomicBool>,
}

impl Gate {
    pub fn open(cwd: &Path, session: SessionId, control: Control) -> Result<Gate> {
        Ok(Gate::of(Project::discover(cwd)?, session, control))
    }

    /// For `init`: where there is no project yet, `cwd` is the root of a new one.
    pub fn open_or_begin(cwd: &Path, session: SessionId, control: Control) -> Result<Gate> {
        Ok(Gate::of(Project::discover_or_begin(cwd)?, session, control))
    }

    pub fn of(project: Project, session: SessionId, control: Control) -> Gate {
        Gate {
            project: Arc::new(project),
            session,
            control,
            notices: Arc::default(),
            incidents_to_tell: Arc::default(),
            packing_due: Arc::default(),
        }
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Every front end passes a command's result through here.
    pub fn conclude(&self, result: Result<Outcome>) -> Outcome {
        self.tell_of_incidents();
        let mut outcome = result.unwrap_or_else(Outcome::from);
        outcome.warnings.extend(self.take_notices());
        outcome
    }

    pub fn take_notices(&self) -> Vec<Warning> {
        std::mem::take(&mut self.notices.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn notice(&self, warnings: impl IntoIterator<Item = Warning>) {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).extend(warnings);
    }

    /// Locks the history, and settles a landing that was interrupted.
    pub fn history(&self) -> Result<History> {
        let history = History::lock(&self.project, &self.control)?;
        if !history.journal()?.is_closed() {
            self.settle(&history)?;
        }
        Ok(history)
    }

    /// For commands that only look, and so start no history.
    pub fn history_if_any(&self) -> Result<Option<History>> {
        History::exists(&self.project).then(|| self.history()).transpose()
    }
}
