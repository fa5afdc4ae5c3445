//! What came of a change that was not refused.

use super::Plan;
use crate::base::Revision;
use crate::content::change::Change;
use crate::content::text::Diff;
use crate::repo::history::{FileChange, Kind, Record};
use crate::repo::project::Project;

#[derive(Debug)]
pub(crate) struct Applied {
    pub status: Status,
    /// The revision, or what it would have been.
    pub record: Record,
    /// Empty in a replay whose bytes have been dropped.
    pub changes: Vec<Change>,
    /// Files that the request named, and that stay as they are.
    pub untouched: Vec<Change>,
    pub diff: Diff,
    /// Whether the project has any, for whatever paths.
    pub has_verifiers: bool,
    /// The names of the verifiers that it is held for.
    pub failing: Vec<String>,
    pub ends_transaction: bool,
    /// It is the result of an earlier request with the same key.
    pub is_replay: bool,
    /// A fixer has rewritten some of it.
    pub is_fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Landed(Revision),
    Unchanged,
    DryRun,
    /// With the number of files that the transaction now holds.
    Held(usize),
}

impl Applied {
    /// Whether the caller knows the diff from its own request.
    pub fn is_as_asked(&self) -> bool {
        matches!(self.status, Status::Landed(_) | Status::Held(_))
            && !self.is_fixed
            && !self.is_replay
            && self.record.warnings.is_empty()
    }

    pub(super) fn new(project: &Project, status: Status, mut record: Record, changes: Vec<Change>) -> Applied {
        if record.files.is_empty() {
            record.files = changes.iter().map(FileChange::from).collect();
        }
        // Nobody has named the files of these.
        let is_revert = matches!(record.kind, Kind::Undo | Kind::Restore | Kind::Sweep);
        let diff = if is_revert { project.discreet_diff(&changes, &[]) } else { project.diff(&changes) };
        let has_verifiers = !project.config.verify.is_empty();
        Applied {
            status,
            record,
            changes,
            untouched: Vec::new(),
            diff,
            has_verifiers,
            failing: Vec::new(),
            ends_transaction: false,
            is_replay: false,
            is_fixed: false,
        }
    }

    pub(super) fn of_plan(project: &Project, status: Status, plan: Plan) -> Applied {
        Applied {
            untouched: plan.untouched,
            failing: plan.failing,
            is_fixed: plan.is_fixed,
            ends_transaction: plan.closes.is_some(),
            ..Applied::new(project, status, plan.record, plan.changes)
        }
    }
}
