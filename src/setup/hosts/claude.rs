//! Claude Code: hooks in `.claude/settings.json`, and the server in `.mcp.json`.

use serde_json::json;

use super::json::Settings;
use super::{Recipe, hooks};
use crate::hooks::host::Host;
use crate::setup::SettingsFile;

pub(super) fn recipe() -> Recipe {
    let files = vec![
        SettingsFile { path: Host::Claude.conventions().settings_file, amend: with_hooks },
        SettingsFile { path: ".mcp.json", amend: with_server },
    ];
    Recipe { files, afterwards: "Restart Claude Code, and approve the editgate server when it asks." }
}

fn with_hooks(text: &str) -> Result<String, String> {
    Settings::amend(text, |settings| hooks::add(settings, Host::Claude))
}

fn with_server(text: &str) -> Result<String, String> {
    Settings::amend(text, |settings| {
        settings.add_server(json!({"type": "stdio", "command": "editgate", "args": ["mcp"]}))
    })
}
