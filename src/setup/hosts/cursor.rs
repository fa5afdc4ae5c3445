//! Cursor: the server in `.cursor/mcp.json`.

use serde_json::json;

use super::Recipe;
use super::json::Settings;
use crate::setup::SettingsFile;

pub(super) fn recipe() -> Recipe {
    Recipe {
        files: vec![SettingsFile { path: ".cursor/mcp.json", amend }],
        afterwards: "Switch the editgate server on in Cursor's settings. Cursor's own edit tools do not pass the gate.",
    }
}

fn amend(text: &str) -> Result<String, String> {
    // Cursor does not promise to start a server in the project.
    let server = json!({"type": "stdio", "command": "editgate", "args": ["mcp", "-C", "${workspaceFolder}"]});
    Settings::amend(text, |settings| settings.add_server(server))
}
