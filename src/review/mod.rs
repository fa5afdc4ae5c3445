//! The commands that look at the history and change nothing. They hold no lock.

mod diff;
mod git;
mod log;
pub(crate) mod names;
mod status;

pub(crate) use diff::{Difference, Scope, diff, names_a_path};
pub(crate) use git::git_on_history;
pub(crate) use log::{Log, LogEntry, Shown, Turns, log, show, turns};
pub(crate) use status::{SessionSummary, Sessions, Status, sessions, status};
