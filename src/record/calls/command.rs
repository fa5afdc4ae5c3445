//! What is known of one command: what its text says, and when it ran. No I/O.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::{ProjectPath, now_ms};
use crate::content::command::Reading;

/// A host does not report the end of a command that was declined, nor anything once it is killed. So this long after a
/// command's start, or after the last event of a session that has it in the background, it is taken to be over.
pub(crate) const PATIENCE_MS: i64 = 15 * 60 * 1_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Command {
    /// Unless the project keeps no commands.
    pub text: Option<String>,
    pub reading: Reading,
    /// A process that lives for as long as it does.
    pub process: Option<u32>,
    /// Where the host writes down its end, even if it sends no event.
    pub transcript: Option<PathBuf>,
    /// The number of the snapshot from before it, once that has been taken.
    pub snapshot: Option<i64>,
    /// When it is presumed to be over, unless its end says otherwise.
    pub until_ms: i64,
    /// All until then has been judged.
    pub is_dormant: bool,
    pub end: Option<End>,
    /// The host has asked for permission to run it.
    pub is_asked: bool,
    /// The host's id for it in the background, which may be empty.
    pub task: Option<String>,
    /// Its turn has stopped, or the person has taken over, so they may well be at work on the turn's files.
    pub is_unattended: bool,
    /// The vault has made copies of what it names.
    pub names_copies: bool,
    /// What it may have destroyed, and no revision can bring back.
    pub lost: Vec<ProjectPath>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct End {
    pub at_ms: i64,
    /// An event has said so. Otherwise it may never have run.
    pub is_reported: bool,
}

impl Command {
    pub fn new(text: &str, reading: Reading) -> Command {
        Command { text: Some(text.to_owned()), reading, until_ms: now_ms() + PATIENCE_MS, ..Command::default() }
    }

    pub fn may_be_running(&self) -> bool {
        self.end.is_none() && !self.is_dormant && now_ms() < self.until_ms
    }

    /// Whether its end is worth waiting for, before what it has changed is judged.
    pub fn is_awaited(&self) -> bool {
        self.may_be_running() && self.task.is_none() && !self.is_unattended
    }

    /// Whether more than a missing event says that it is still running.
    pub fn is_in_background(&self) -> bool {
        self.process.is_some() || self.task.is_some()
    }

    /// Whether changes can be its own at all.
    pub fn is_active(&self) -> bool {
        self.end.is_some_and(|end| end.is_reported) || self.snapshot.is_some() && !self.is_dormant
    }

    pub fn presume_over(&mut self) {
        self.until_ms = self.until_ms.min(now_ms());
    }

    /// Its session has sent an event.
    pub fn hear(&mut self) {
        if self.task.is_some() && self.may_be_running() {
            self.until_ms = now_ms() + PATIENCE_MS;
        }
    }
}
