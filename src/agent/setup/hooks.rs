//! The hook entries, which the hosts nest alike.

use std::time::Duration;

use serde_json::json;

use super::json::Settings;
use crate::agent::host::Host;

/// A verifier's default timeout, and a minute for the rest.
pub(super) const TIMEOUT: Duration = Duration::from_secs(660);

pub(super) fn add(settings: &Settings, host: Host) -> Result<(), String> {
    let host = host.conventions();
    let timeout = TIMEOUT.as_millis() / host.timeout_unit.as_millis();
    let handlers = json!([{"type": "command", "command": format!("editgate hook {}", host.name), "timeout": timeout}]);
    let on_tools = |tools: &[&str]| json!({"matcher": tools.join("|"), "hooks": handlers});
    let tool_events = [
        (host.before_tool, on_tools(host.edit_tools)),
        (host.after_tool, on_tools(&[host.read_tools, host.edit_tools].concat())),
    ];
    let stops = host.stops.iter().map(|event| (*event, json!({"hooks": handlers})));
    for (event, group) in tool_events.into_iter().chain(stops) {
        if settings.own_hook(&host, event).is_none() {
            settings.add_hook(event, group)?;
        }
    }
    Ok(())
}
