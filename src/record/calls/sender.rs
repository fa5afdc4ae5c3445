//! Which session has sent an MCP call, or runs `editgate` in its shell.
//!
//! Only a hook is always told the session. So it announces each call before the host makes it, and whoever serves the call
//! looks it up. The other way, to add the session to the call, would show the user's permission rules another call. If the
//! table is lost, the ids that hosts pass on stand in.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Call, Calls};
use crate::base::platform::process;
use crate::base::{Control, SessionId, is_under, now_ms};
use crate::record::host::Host;
use crate::repo::history::History;
use crate::repo::project::Project;

const MAX_WORDS: usize = 48;
/// For this long, an equal MCP call is taken for the announced one even if nothing else ties the two together.
const FRESH_MS: i64 = 60_000;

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
    fn is_under(&self, session: Option<&SessionId>) -> bool {
        session.is_some_and(|session| is_under(self.session.as_str(), session.as_str()))
    }
}

impl Calls {
    /// The MCP call that this process has been sent. `id` and `session` are what came with it, or with the process.
    #[cfg(feature = "mcp")]
    pub fn take_tool_call(
        project: Project,
        what: &What,
        id: Option<&str>,
        session: Option<&SessionId>,
    ) -> Option<Call> {
        let project = Some(project).filter(History::exists)?;
        let take = |calls: &mut Calls| {
            let equal = calls.all.iter().enumerate().filter(|(_, call)| call.what == *what);
            let ties = |call: &Call| {
                let is_fresh =
                    session.is_none() && call.host == Some(Host::Cursor) && now_ms() - call.began_ms < FRESH_MS;
                [
                    id.is_some() && call.id.as_deref() == id,
                    process::is_ancestor(call.parent),
                    call.is_under(session),
                    is_fresh,
                ]
            };
            let (_, at) = equal.map(|(at, call)| (ties(call), at)).filter(|(ties, _)| ties.contains(&true)).max()?;
            Some(calls.all.remove(at))
        };
        Calls::update(&History::open(&project, &Control::default()).ok()?, take).ok()?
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
        let mut calls = Calls::read(&History::path_of(&Project::discover(directory).ok()?)).all;
        calls.retain(|call| call.host.is_some() && call.command().is_some_and(|command| command.may_be_running()));
        calls.retain(|call| {
            let is_named =
                |id: &SessionId| call.is_under(Some(id)) || call.session.as_str().ends_with(&format!("/{id}"));
            given.iter().any(is_named) || call.host.is_some_and(is_marked) && process::is_ancestor(call.parent)
        });
        let best = calls.iter().filter_map(|call| own.words_shared_with(&call.what)).max()?;
        calls.retain(|call| own.words_shared_with(&call.what) == Some(best));
        let newest = calls.pop()?.session;
        (given.is_empty() || calls.iter().all(|call| call.session == newest)).then_some(newest)
    };
    is_in_agents_shell().then(look_up).flatten().or(given.into_iter().next())
}
