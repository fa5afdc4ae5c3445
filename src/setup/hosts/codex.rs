//! Codex: hooks in `.codex/hooks.json`, and the server in `.codex/config.toml`.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::json::Settings;
use super::{Recipe, hooks};
use crate::hooks::host::Host;
use crate::setup::SettingsFile;

pub(super) fn recipe() -> Recipe {
    let files = vec![
        SettingsFile { path: Host::Codex.conventions().settings_file, amend: with_hooks },
        SettingsFile { path: ".codex/config.toml", amend: with_server },
    ];
    Recipe { files, afterwards: "Restart Codex, and trust this project and its hooks: Codex runs none until you do." }
}

fn with_hooks(text: &str) -> Result<String, String> {
    Settings::amend(text, |settings| hooks::add(settings, Host::Codex))
}

fn with_server(text: &str) -> Result<String, String> {
    let mut config: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| {
        let line = crate::text::line_at(text.as_bytes(), cause.span().map_or(0, |span| span.start));
        format!("{} on line {line}", cause.message().trim())
    })?;
    let mut without_heading = Table::new();
    without_heading.set_implicit(true);
    let servers = config.entry("mcp_servers").or_insert(Item::Table(without_heading));
    let servers = servers.as_table_like_mut().ok_or("`mcp_servers` is not a table")?;
    if servers.contains_key("editgate") {
        return Ok(text.to_owned());
    }
    let mut server = Table::new();
    server["command"] = value("editgate");
    server["args"] = value(Array::from_iter(["mcp"]));
    server["tool_timeout_sec"] = value(hooks::TIMEOUT.as_secs() as i64);
    // Codex starts a server with almost no environment, and the hooks have to find the same history.
    server["env_vars"] = value(Array::from_iter(["EDITGATE_DIR", "EDITGATE_CACHE_DIR"]));
    servers.insert("editgate", Item::Table(server));
    Ok(config.to_string())
}
