//! Gemini CLI: the hooks and the server in `.gemini/settings.json`.

use serde_json::json;

use super::json::Settings;
use super::{Recipe, hooks};
use crate::hooks::host::Host;
use crate::setup::SettingsFile;

pub(super) fn recipe() -> Recipe {
    let files = vec![SettingsFile { path: Host::Gemini.conventions().settings_file, amend }];
    Recipe { files, afterwards: "Restart Gemini CLI, and trust this folder when it asks." }
}

fn amend(text: &str) -> Result<String, String> {
    Settings::amend(text, |settings| {
        hooks::add(settings, Host::Gemini)?;
        settings.add_server(json!({"command": "editgate", "args": ["mcp"], "timeout": hooks::TIMEOUT.as_millis()}))
    })
}
