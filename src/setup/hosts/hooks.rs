//! The hook entries, which the hosts nest alike.

use std::time::Duration;

use serde_json::json;

use super::json::Settings;
use crate::hooks::host::Host;

/// A verifier's default timeout, and a minute for the rest.
pub(super) const TIMEOUT: Duration = Duration::from_secs(660);

pub(super) fn add(settings: &Settings, host: Host) -> Result<(), String> {
    let host = host.conventions();
    let timeout = TIMEOUT.as_millis() / host.timeout_unit.as_millis();
    let handlers = json!([{"type": "command", "command": format!("editgate hook {}", host.name), "timeout": timeout}]);
    let before = [host.edit_tools, &[host.shell_tool]].concat();
    let after = [host.read_tools, &before].concat();
    let failure = host.after_failure.map(|event| (event, vec![host.shell_tool]));
    for (event, mut missing) in [(host.before_tool, before), (host.after_tool, after)].into_iter().chain(failure) {
        settings.check_event(event)?;
        missing.retain(|tool| settings.own_hook(&host, event, Some(tool)).is_none());
        if !missing.is_empty() {
            settings.add_hook(event, json!({"matcher": missing.join("|"), "hooks": handlers}))?;
        }
    }
    for event in [host.prompt].iter().chain(host.stops) {
        settings.check_event(event)?;
        if settings.own_hook(&host, event, None).is_none() {
            settings.add_hook(event, json!({"hooks": handlers}))?;
        }
    }
    Ok(())
}
