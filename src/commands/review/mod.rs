//! The commands that look at the history. They hold no lock while they do.

mod blame;
mod claim;
mod diff;
mod git;
mod hunks;
mod log;
pub(crate) mod names;
mod recent;
mod status;

pub(crate) use blame::{Blame, blame};
pub(crate) use diff::{Difference, Scope, diff, names_a_path};
pub(crate) use git::git_on_history;
pub(crate) use hunks::{Decisions, ReviewRequest, Reviewed, ShownHunk, ToReview, decide, kept, to_review};
pub(crate) use log::{Log, LogEntry, Shown, Turns, log, names_a_turn, show, turns};
pub(crate) use status::{SessionSummary, Sessions, Status, sessions, status};

pub(crate) use recent::Removed;
