//! The write path: the only code that writes working files or adds revisions.
//!
//! ```text
//! Plan -> Planned -> Verified -> Landed
//!      guards     verifiers    lock, confirm, journal, swap
//! ```
//!
//! A command makes a [`Plan`], and [`execute`] does the rest. Each later type can only be made from the one before it.

mod applied;
mod caller;
mod execute;
mod hold;
pub(crate) mod incident;
mod keys;
mod land;
mod plan;
mod planned;
mod verified;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use crate::base::{Code, Control, Notice, Result, SessionId, StageError, Tick};
use crate::gate::incident::Incident;
use crate::repo::history::{History, Locked};
use crate::repo::project::Project;
use crate::verify::stage;
use caller::FollowUp;

pub(crate) use applied::{Applied, Status};
pub(crate) use caller::{Answer, Caller};
pub(crate) use execute::{ChangeContext, InTransaction, execute};
pub(crate) use hold::{held_by, plan_commit, refuse_transaction, require_transaction};
pub(crate) use keys::{key_for, replay};
pub(crate) use land::{observe, record, settle};
pub(crate) use plan::{Exemption, Plan, Planner, carried, stale};
pub(crate) use planned::guard_findings;

/// How often a report is computed while changes keep landing under it.
const REPORT_ATTEMPTS: usize = 3;

/// One request's access to the project. Only [`Caller`] makes one.
#[derive(Clone)]
pub(crate) struct Gate {
    pub project: Arc<Project>,
    pub session: SessionId,
    pub control: Control,
    /// It fixes the request's base versions; see [`View`](crate::repo::history::View).
    pub arrived: Tick,
    follow_up: Rc<RefCell<FollowUp>>,
}

impl Gate {
    /// Opens the history for reading, once no landing is half done.
    pub fn history(&self) -> Result<History> {
        let history = History::open(&self.project, &self.control)?;
        self.wait_for_landing(&history)?;
        Ok(history)
    }

    /// For commands that only look, and so start no history.
    pub fn history_if_any(&self) -> Result<Option<History>> {
        History::exists(&self.project).then(|| self.history()).transpose()
    }

    /// Locks the history at a time when no commit is being made, and settles a landing that was interrupted.
    pub fn lock<'h>(&self, history: &'h History) -> Result<Locked<'h>> {
        history.check_writable().and_then(|()| self.lock_to_read(history))
    }

    fn lock_to_read<'h>(&self, history: &'h History) -> Result<Locked<'h>> {
        let locked = loop {
            self.project.wait_for_commit(&self.control)?;
            let locked = history.lock()?;
            if !self.project.is_committing() {
                break locked;
            }
        };
        if locked.settled_generation().is_none() && !locked.journal()?.is_read_only_and_closed() {
            settle(self, &locked)?;
        }
        Ok(locked)
    }

    /// Gives the history's generation.
    fn wait_for_landing(&self, history: &History) -> Result<Option<u64>> {
        self.project.wait_for_commit(&self.control)?;
        history
            .settled_generation()
            .map_or_else(|| Ok(self.lock_to_read(history)?.generation()), |generation| Ok(Some(generation)))
    }

    /// Computes something from the history and the working files without the lock, and again if a change landed meanwhile.
    pub fn report<T>(&self, compute: impl Fn(&History) -> Result<T>) -> Result<T> {
        let history = History::open(&self.project, &self.control)?;
        let mut attempts = 1..=REPORT_ATTEMPTS;
        loop {
            let (generation, boundary) = (self.wait_for_landing(&history)?, history.boundary()?);
            let result = history.steadily(|| compute(&history));
            let is_damaged = result.as_ref().is_err_and(|error| error.code() == Code::HistoryDamaged);
            let has_moved = history.generation() != generation || is_damaged && history.boundary()? != boundary;
            if !has_moved || attempts.next() == Some(REPORT_ATTEMPTS) {
                return result;
            }
        }
    }

    /// For a request that is made on the caller's behalf, from now until `deadline`.
    pub fn until(&self, deadline: Instant) -> Gate {
        Gate {
            control: Control { deadline: Some(deadline), ..self.control.clone() },
            arrived: Tick::now(),
            ..self.clone()
        }
    }

    /// For work that is recorded for another session.
    pub fn on_behalf_of(&self, session: &SessionId) -> Gate {
        Gate { session: session.clone(), ..self.clone() }
    }

    /// For the same request in another work tree.
    pub fn in_project(&self, project: Project) -> Gate {
        Gate { project: Arc::new(project), ..self.clone() }
    }

    pub fn refuse_inside_the_stage(&self) -> Result<()> {
        if stage::is_inside(&self.project) { Err(StageError::ChangeFromInside.into()) } else { Ok(()) }
    }

    /// Adds a warning to the answer, whatever that turns out to be.
    pub fn warn(&self, warning: Notice) {
        self.follow_up.borrow_mut().warnings.push(warning);
    }

    /// The rule's owner is told once the request holds no lock, since `incident_command` may call editgate.
    pub fn raise(&self, incidents: Vec<Incident>) {
        self.follow_up.borrow_mut().incidents.extend(incidents);
    }
}
