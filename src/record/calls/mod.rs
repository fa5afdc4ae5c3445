//! The calls in flight in one work tree: commands, edits and calls of editgate's own tools that a hook has announced.
//!
//! A host drops, delays and repeats its events, so a call here is only a claim that it may be running.

mod command;
mod sender;
mod transcript;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::host::{Host, Scope};
use crate::base::disk::{Lock, Right};
use crate::base::platform::fs::read_regular;
use crate::base::platform::process;
use crate::base::stored::{self, stored};
use crate::base::{
    Control, Guard, IoContext, Notice, ProjectPath, Result, SessionId, State, VerifierReport, is_under, keep_latest,
    now_ms,
};
use crate::repo::history::{History, Turn};

pub(crate) use command::{Command, End, PATIENCE_MS};
pub(crate) use sender::{What, is_in_agents_shell, session_of_shell};

const FILE: &str = "calls";
/// Beyond these the oldest go, those that are over first. A host does not report a call that the user declines.
const MAX_CALLS: usize = 64;
const MAX_OVER: usize = 8;
const MAX_EVENTS: usize = 32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Calls {
    /// Those whose hooks have ever fired here.
    pub hosts: Vec<Host>,
    /// Oldest first.
    pub all: Vec<Call>,
    /// The other work trees in which sessions from here have worked.
    pub elsewhere: Vec<(SessionId, PathBuf)>,
    /// The latest.
    events: Vec<Sent>,
}

stored!(Calls, "calls 1");

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Call {
    pub session: SessionId,
    /// The host's, if it gives its calls any.
    pub id: Option<String>,
    pub what: What,
    pub host: Option<Host>,
    /// The root of the work tree that the agent is in.
    pub root: PathBuf,
    /// The host's process.
    pub(super) parent: u32,
    /// As closely as it is known. Until its end says otherwise, that is before any wait for permission.
    pub began_ms: i64,
    /// The one in which it began.
    pub turn: Option<Turn>,
    pub job: Job,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Job {
    /// It may write anywhere, as may another server's tool.
    Command(Box<Command>),
    /// The host has yet to write or to report these files.
    Edit(Vec<Passed>),
    OwnTool,
    /// It stays a while, so that an end which comes twice is known.
    Over,
}

/// One file of an edit that has passed the gate.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Passed {
    pub path: ProjectPath,
    pub before: Option<State>,
    /// The same as `before` if the result cannot be worked out.
    pub after: Option<State>,
    pub lifted: Vec<Guard>,
    pub verifiers: Vec<VerifierReport>,
    pub warnings: Vec<Notice>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Sent {
    digest: String,
    through: Vec<(Host, Scope)>,
    /// The session, for a prompt or a stop. An equal one may come again, so it counts only until the session goes on.
    is_latest_of: Option<SessionId>,
}

impl Call {
    pub fn new(session: &SessionId, id: Option<&str>, what: What, host: Option<Host>, root: &Path) -> Call {
        let (session, id, root) = (session.clone(), id.map(str::to_owned), root.to_owned());
        Call {
            session,
            id,
            what,
            host,
            root,
            parent: process::parent(),
            began_ms: now_ms(),
            turn: None,
            job: Job::OwnTool,
        }
    }

    pub fn is(&self, other: &Call) -> bool {
        self.session == other.session && self.id == other.id && (self.id.is_some() || self.what == other.what)
    }

    pub fn command(&self) -> Option<&Command> {
        if let Job::Command(command) = &self.job { Some(command) } else { None }
    }

    pub fn edited(&self) -> &[Passed] {
        if let Job::Edit(files) = &self.job { files } else { &[] }
    }

    pub fn is_over(&self) -> bool {
        matches!(self.job, Job::Over)
    }

    pub fn finish(&mut self) {
        (self.job, self.turn) = (Job::Over, None);
    }
}

impl Calls {
    /// Needs no history, and starts none. A table that is damaged is empty.
    pub fn read(history: &Path) -> Calls {
        let file = history.join("gate").join(FILE);
        let read = || stored::decode(&read_regular(&file)?);
        let read_again = || {
            let _lock = file.exists().then(|| Lock::acquire(Right::Calls, &file, &Control::default()))?;
            read()
        };
        // It may be being written.
        read().or_else(read_again).unwrap_or_default()
    }

    pub fn update<T>(history: &History, change: impl FnOnce(&mut Calls) -> T) -> Result<T> {
        let (name, doing) = (format!("gate/{FILE}"), "note a call in the history");
        // Created here, since the lock would let everyone read it.
        history.dir().open_to_append(&name).cannot(doing)?;
        let _lock = Lock::acquire(Right::Calls, &history.path().join(&name), &Control::default())?;
        let old = history.read_state(FILE)?.unwrap_or_default();
        let mut calls: Calls = stored::decode(&old).unwrap_or_default();
        let result = change(&mut calls);
        let too_many = calls.all.iter().filter(|call| call.is_over()).count().saturating_sub(MAX_OVER);
        calls.all.extract_if(.., |call| call.is_over()).take(too_many).for_each(drop);
        keep_latest(&mut calls.all, MAX_CALLS);
        keep_latest(&mut calls.events, MAX_EVENTS);
        keep_latest(&mut calls.elsewhere, MAX_CALLS);
        let new = stored::encode(&calls);
        if new != old {
            // What is left of a longer table may have a command's text.
            history.dir().rewrite(&name, &new).cannot(doing)?;
        }
        Ok(result)
    }

    /// Says whether the event is new. One that has come through another hook, and not yet through this one, is not.
    pub fn note_event(
        &mut self,
        (host, session): (Host, &SessionId),
        digest: String,
        through: (Host, Scope),
        may_recur: bool,
    ) -> bool {
        if !self.hosts.contains(&host) {
            self.hosts.push(host);
        }
        if let Some(sent) = self.events.iter_mut().rfind(|it| it.digest == digest && !it.through.contains(&through)) {
            sent.through.push(through);
            return false;
        }
        self.events.retain(|sent| sent.is_latest_of.as_ref() != Some(session));
        self.events.push(Sent { digest, through: vec![through], is_latest_of: may_recur.then(|| session.clone()) });
        true
    }

    /// Says whether the call is new. Without an id, an equal one is taken to have been declined.
    pub fn begin(&mut self, call: Call) -> bool {
        let is_repeated = call.id.is_some()
            && self.all.iter().any(|other| {
                other.is(&call) && other.what == call.what && other.command().is_some_and(Command::may_be_running)
            });
        if !is_repeated {
            self.all.retain(|other| !other.is(&call));
            self.all.push(call);
        }
        !is_repeated
    }

    pub fn find(&mut self, call: &Call) -> Option<&mut Call> {
        self.all.iter_mut().rfind(|other| other.is(call))
    }

    /// Each with its call.
    pub fn commands(&self) -> impl Iterator<Item = (&Call, &Command)> {
        self.all.iter().filter_map(|call| Some((call, call.command()?)))
    }

    pub fn has_active_command(&self) -> bool {
        self.commands().any(|(_, command)| command.is_active())
    }

    pub fn commands_of<'a>(
        &'a mut self,
        is_wanted: impl Fn(&Call) -> bool + 'a,
    ) -> impl Iterator<Item = &'a mut Command> {
        let wanted = self.all.iter_mut().filter(move |call| is_wanted(call));
        wanted.filter_map(|call| if let Job::Command(command) = &mut call.job { Some(&mut **command) } else { None })
    }

    pub fn note_elsewhere(&mut self, session: &SessionId, root: &Path) {
        self.elsewhere.retain(|(other, its)| (other, its.as_path()) != (session, root));
        self.elsewhere.push((session.clone(), root.to_owned()));
    }

    /// The session's and its subagents'.
    pub fn elsewhere(&self, session: &SessionId) -> impl Iterator<Item = &Path> {
        let own = self.elsewhere.iter().filter(|(other, _)| is_under(other.as_str(), session.as_str()));
        own.map(|(_, root)| root.as_path())
    }
}
