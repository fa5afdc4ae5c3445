//! The hook entries in a host's JSON settings.

use std::time::Duration;

use serde_json::{Value, json};

use super::json::{self, Handler, Settings};
use crate::record::host::{Host, Scope};

/// A verifier's default timeout, and a minute for the rest.
pub(super) const TIMEOUT: Duration = Duration::from_secs(660);
const MISSING: &str =
    "editgate is not on PATH, so edits are not guarded and cannot be undone. Install it, or go on without.";

#[derive(Clone, Copy)]
pub(super) struct Hooks {
    pub host: Host,
    pub scope: Scope,
}

impl Hooks {
    pub fn add(self, settings: &Settings) -> Result<(), String> {
        let host = self.host.conventions();
        settings.check_events()?;
        if self.is_flat() {
            settings.add_version();
        }

        // The pattern for all servers' tools takes the place of one for editgate's own.
        let is_narrow = |it: &Handler| {
            it.command() == self.command(&it.event) && it.matcher().is_some_and(|it| it.contains("editgate"))
        };
        settings.handlers()?.into_iter().filter(is_narrow).for_each(Handler::remove);
        let writers = [host.edit_tools, &[host.shell_tool], host.other_shells].concat();
        let events = [
            (host.before_tool, [host.read_tools, host.search_tools, &writers].concat()),
            (host.after_tool, [host.read_tools, &writers].concat()),
        ];
        let events = events.into_iter().chain(host.after_failure.map(|event| (event, writers)));
        // The pattern is by itself, since it would have the names beside it match inside longer ones.
        for (event, mut missing) in events.flat_map(|(event, tools)| [(event, tools), (event, vec![host.mcp_tools])]) {
            let handlers = settings.handlers()?;
            missing.retain(|tool| self.own(&handlers, event, Some(tool)).is_none());
            if !missing.is_empty() {
                settings.add_hook(event, self.entry(event, json!({"matcher": missing.join("|")})))?;
            }
        }
        for event in [host.prompt].iter().chain(host.stops).chain(&host.asking) {
            if self.own(&settings.handlers()?, event, None).is_none() {
                settings.add_hook(event, self.entry(event, json!({})))?;
            }
        }
        Ok(())
    }

    /// A hook that the user has written, or has given another command, stays.
    pub fn remove(self, settings: &Settings) -> Result<(), String> {
        let is_added = |it: &Handler| it.command() == self.command(&it.event);
        let added: Vec<_> = settings.handlers()?.into_iter().filter(is_added).collect();
        if !added.is_empty() {
            added.into_iter().for_each(Handler::remove);
            settings.remove_lone_version();
        }
        Ok(())
    }

    /// The handler that runs the gate on `event`, and for `tool` if it is a tool's event.
    pub fn own<'a>(self, handlers: &'a [Handler], event: &str, tool: Option<&str>) -> Option<&'a Handler> {
        let fires = |it: &&Handler| it.event == event && tool.is_none_or(|tool| it.matches(tool));
        handlers.iter().filter(fires).find(|handler| self.is_own(handler))
    }

    pub fn is_own(self, handler: &Handler) -> bool {
        self.host.conventions().is_own_command(&handler.command())
    }

    pub fn timeout_field(self) -> &'static str {
        if self.host == Host::Copilot { "timeoutSec" } else { "timeout" }
    }

    /// Whether a handler has its matcher beside it, rather than in a group around it.
    fn is_flat(self) -> bool {
        matches!(self.host, Host::Cursor | Host::Copilot)
    }

    fn entry(self, event: &str, mut entry: Value) -> Value {
        let timeout = TIMEOUT.as_millis() / self.host.conventions().timeout_unit.as_millis();
        let command_field = if self.host == Host::Copilot { "bash" } else { "command" };
        let handler = json!({"type": "command", command_field: self.command(event), self.timeout_field(): timeout});
        json::extend(&mut entry, if self.is_flat() { handler } else { json!({"hooks": [handler]}) });
        entry
    }

    fn bare_command(self) -> String {
        [&["editgate", "hook", self.host.conventions().name], self.scope.flag()].concat().join(" ")
    }

    /// Some hosts take a missing command for a denial, and others say nothing of it. So it passes, with a warning at each
    /// prompt. This is valid in fish too, and `exec` keeps the host the hook's parent.
    fn command(self, event: &str) -> String {
        let warning = match self.host {
            _ if event != self.host.conventions().prompt => None,
            Host::Copilot => Some(json!({"type": "progress", "message": MISSING})),
            Host::Cursor => Some(json!({"continue": true, "user_message": MISSING})),
            _ => Some(json!({"systemMessage": MISSING})),
        };
        let otherwise = warning.map_or("exit 0".to_owned(), |warning| format!("echo '{warning}'"));
        format!("command -v editgate >/dev/null && exec {}; {otherwise}", self.bare_command())
    }
}
