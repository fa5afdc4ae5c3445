//! Sessions' ids, and how a subagent's relates to its parent's.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::stored::stored;

const DEFAULT: &str = "default";

/// Whose reads count. Any string.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SessionId(String);

stored!(SessionId, "session 1");

impl SessionId {
    pub fn new(id: impl Into<String>) -> SessionId {
        SessionId(id.into())
    }

    /// A subagent's is under its parent's.
    pub fn of_agent(session: &str, agent: Option<&str>) -> SessionId {
        SessionId(
            agent.filter(|agent| *agent != session).map_or(session.to_owned(), |agent| format!("{session}/{agent}")),
        )
    }

    /// The one that the user's environment names.
    pub fn from_user() -> Option<SessionId> {
        variable("EDITGATE_SESSION").map(SessionId)
    }

    /// Those that agents' hosts have put in the environment. One agent may have started another.
    pub fn from_hosts() -> impl Iterator<Item = SessionId> {
        let of_codex = variable("CODEX_THREAD_ID")
            .map(|thread| SessionId::of_agent(&variable("CODEX_SESSION_ID").unwrap_or(thread.clone()), Some(&thread)));
        let others = ["GEMINI_SESSION_ID", "COPILOT_AGENT_SESSION_ID", "CURSOR_CONVERSATION_ID"];
        let of_others = others.into_iter().filter_map(variable).map(SessionId);
        variable("CLAUDE_CODE_SESSION_ID").map(SessionId).into_iter().chain(of_codex).chain(of_others)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT
    }
}

fn variable(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

/// Whether `session` is `parent`, or one of its subagents: `parent/...`.
pub(crate) fn is_under(session: &str, parent: &str) -> bool {
    session.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Default for SessionId {
    fn default() -> Self {
        SessionId::new(DEFAULT)
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The session that a subagent belongs to, or else the session itself.
pub(crate) fn root_of(session: &str) -> &str {
    session.split('/').next().unwrap_or(session)
}
