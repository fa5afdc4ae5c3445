//! What hooks tell each other, the MCP server and `editgate` in an agent's shell, through one small file.
//!
//! Only a hook is always told the session. So it announces each call before the host makes it, and whoever serves the call
//! looks it up. The other way, to add the session to the call, would show the user's permission rules another call.
//!
//! The file is shared by a repository's worktrees. If it is lost, the ids that hosts pass on stand in.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::host::{Host, Scope};
use crate::base::disk::{Lock, Right, create_for_the_owner};
use crate::base::platform::fs::read_regular;
use crate::base::platform::process;
use crate::base::stored::{self, stored};
use crate::base::{Control, IoContext, Result, SessionId, is_under, now};
use crate::repo::project::{Config, Project};

const FILE: &str = "editgate-hooks";
/// The oldest go. A host does not report a call that the user declines.
const MAX_CALLS: usize = 64;
const MAX_EVENTS: usize = 32;
const MAX_WORDS: usize = 48;
/// For this long, an equal MCP call is taken for the announced one even if nothing else ties the two together.
const FRESH_SECONDS: i64 = 60;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Announced {
    /// Those whose hooks have ever fired here.
    pub hosts: Vec<Host>,
    /// Oldest first.
    calls: Vec<Call>,
    /// The latest.
    events: Vec<Sent>,
}

stored!(Announced, "calls 1");

#[derive(Serialize, Deserialize)]
struct Sent {
    digest: String,
    through: Vec<(Host, Scope)>,
    /// The session, for a prompt or a stop. An equal one may come again, so it counts only until the session goes on.
    is_latest_of: Option<SessionId>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Call {
    pub session: SessionId,
    /// The root of the project that the agent is in.
    pub root: PathBuf,
    host: Host,
    id: Option<String>,
    what: What,
    /// The host's process.
    parent: u32,
    time: i64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum What {
    /// A digest of an MCP tool's name and arguments.
    Tool(String),
    /// Checksums of a command's first words. Its text may hold secrets.
    Command(Vec<u32>),
}

impl What {
    pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> What {
        let words = words.into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        What::Command(
            words.filter(|it| !it.is_empty()).take(MAX_WORDS).map(|it| crc32fast::hash(it.as_bytes())).collect(),
        )
    }

    fn words_shared_with(&self, other: &What) -> Option<usize> {
        let (What::Command(own), What::Command(other)) = (self, other) else { return None };
        Some(own.iter().filter(|word| other.contains(word)).count())
    }
}

impl Call {
    pub fn new(host: Host, session: &SessionId, root: &Path, id: Option<&str>, what: What) -> Call {
        let (session, root, id) = (session.clone(), root.to_owned(), id.map(str::to_owned));
        Call { session, root, host, id, what, parent: process::parent(), time: now() }
    }

    fn is_under(&self, session: Option<&SessionId>) -> bool {
        session.is_some_and(|session| is_under(self.session.as_str(), session.as_str()))
    }
}

impl Announced {
    /// It does not follow the config, which may be broken or differ between worktrees.
    pub fn path(project: &Project) -> PathBuf {
        project.git.as_ref().map_or(&project.store_parent, |git| &git.common).join(FILE)
    }

    pub fn read(project: &Project) -> Announced {
        let file = Announced::path(project);
        let _lock = file.exists().then(|| Lock::acquire(Right::Calls, &file, &Control::default()));
        Announced::read_locked(project)
    }

    fn read_locked(project: &Project) -> Announced {
        read_regular(&Announced::path(project)).and_then(|bytes| stored::decode(&bytes)).unwrap_or_default()
    }

    pub fn update<T>(project: &Project, change: impl FnOnce(&mut Announced) -> T) -> Result<T> {
        Announced::path(project).parent().into_iter().for_each(|dir| create_for_the_owner(dir, FILE));
        let _lock = Lock::acquire(Right::Calls, &Announced::path(project), &Control::default())?;
        let mut announced = Announced::read_locked(project);
        let result = change(&mut announced);
        announced.calls.drain(..announced.calls.len().saturating_sub(MAX_CALLS));
        announced.events.drain(..announced.events.len().saturating_sub(MAX_EVENTS));
        let file = File::options().write(true).open(Announced::path(project));
        file.and_then(|mut file| file.write_all(&stored::encode(&announced))).cannot("announce a call").map(|()| result)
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

    pub fn begin(&mut self, call: Call) {
        self.calls.push(call);
    }

    pub fn end(&mut self, call: &Call) {
        self.calls.retain(|other| (&other.session, &other.id, &other.what) != (&call.session, &call.id, &call.what));
    }

    /// A session that has stopped has no call under way.
    pub fn end_all(&mut self, session: &SessionId) {
        self.calls.retain(|call| call.session != *session);
    }

    /// The MCP call that this process has been sent. `id` and `session` are what came with it, or with the process.
    #[cfg(feature = "mcp")]
    pub fn take_tool_call(
        directory: &Path,
        what: &What,
        id: Option<&str>,
        session: Option<&SessionId>,
    ) -> Option<Call> {
        let project = project_at(directory).filter(|project| Announced::path(project).exists())?;
        let take = |announced: &mut Announced| {
            let equal = announced.calls.iter().enumerate().filter(|(_, call)| call.what == *what);
            let ties = |call: &Call| {
                let is_fresh = session.is_none() && call.host == Host::Cursor && now() - call.time < FRESH_SECONDS;
                [
                    id.is_some() && call.id.as_deref() == id,
                    process::is_ancestor(call.parent),
                    call.is_under(session),
                    is_fresh,
                ]
            };
            let (_, at) = equal.map(|(at, call)| (ties(call), at)).filter(|(ties, _)| ties.contains(&true)).max()?;
            Some(announced.calls.remove(at))
        };
        Announced::update(&project, take).ok().flatten()
    }
}

/// Whether this process runs in an agent's shell.
pub(crate) fn is_in_agents_shell() -> bool {
    SessionId::from_hosts().next().is_some()
        || Host::ALL.into_iter().any(is_marked)
        || std::env::var_os("OPENCODE").is_some()
}

fn is_marked(host: Host) -> bool {
    host.conventions().shell_marker.is_some_and(|name| std::env::var_os(name).is_some())
}

/// The session whose shell this process runs in, if it runs in an agent's. A host may name none there, or a subagent's
/// parent. Of several commands under way, it is the one that is most like this process's own, if one is.
pub(crate) fn session_of_shell(directory: &Path) -> Option<SessionId> {
    let given = Vec::from_iter(SessionId::from_hosts());
    let look_up = || {
        let arguments = Vec::from_iter(std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()));
        let own = What::command(["editgate"].into_iter().chain(arguments.iter().map(String::as_str)));
        let mut calls = Announced::read(&project_at(directory)?).calls;
        calls.retain(|call| {
            let is_named =
                |id: &SessionId| call.is_under(Some(id)) || call.session.as_str().ends_with(&format!("/{id}"));
            given.iter().any(is_named) || is_marked(call.host) && process::is_ancestor(call.parent)
        });
        let best = calls.iter().filter_map(|call| own.words_shared_with(&call.what)).max()?;
        calls.retain(|call| own.words_shared_with(&call.what) == Some(best));
        let newest = calls.pop()?.session;
        (given.is_empty() || calls.iter().all(|call| call.session == newest)).then_some(newest)
    };
    is_in_agents_shell().then(look_up).flatten().or(given.into_iter().next())
}

fn project_at(directory: &Path) -> Option<Project> {
    Project::discover_with(directory, |_| Ok(Config::default())).ok()
}
