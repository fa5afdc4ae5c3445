//! Whose call it is, and in which work tree. A host starts one server for its subagents too, and keeps it over `/clear`.

use serde_json::{Map, Value};

use crate::base::SessionId;
use crate::front::agent::tools;
use crate::gate::Caller;
use crate::record::calls::Calls;
use crate::repo::project::{Config, Project};

/// The server's own session gives way to what is known of a call, unless the user has named it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OwnSession {
    Named,
    Fallback,
}

/// Also says whether the call is known to come from an agent's host. `meta` is the call's `_meta`.
pub(super) fn of_call(
    server: &Caller,
    own: OwnSession,
    tool: &str,
    arguments: &Value,
    meta: &Map<String, Value>,
) -> (Caller, bool) {
    let text = |name: &str| meta.get(name)?.as_str().filter(|text| !text.is_empty());
    let of_codex = text("sessionId").or(text("threadId")).map(|session| SessionId::of_agent(session, text("threadId")));
    let given = of_codex.or_else(|| SessionId::from_hosts().next());
    let (what, id) = (tools::fingerprint(tool, arguments), text("claudecode/toolUseId"));
    let announced =
        server.project(&server.directory).ok().and_then(|it| Calls::take_tool_call(it, &what, id, given.as_ref()));
    let mut caller = server.clone();
    if let Some(call) = &announced {
        let [here, there] =
            [&server.directory, &call.root].map(|it| Project::discover_with(it, |_| Ok(Config::default())));
        if let (Ok(here), Ok(there)) = (here, there)
            && here.root != there.root
            && here.git.zip(there.git).is_some_and(|(here, there)| here.common == there.common)
        {
            caller.directory = there.root;
        }
    }
    let session = announced.map(|call| call.session).or(given);
    let is_from_a_host = session.is_some();
    if let Some(session) = session.filter(|_| own == OwnSession::Fallback) {
        caller.session = session;
    }
    (caller, is_from_a_host)
}
