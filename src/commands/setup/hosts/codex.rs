//! The server in Codex's `config.toml`.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::hooks;
use crate::record::host::Scope;

const ARGS: [&str; 2] = ["mcp", "--lean"];

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let line = crate::content::text::line_at(text.as_bytes(), cause.span().map_or(0, |span| span.start));
        format!("{} on line {line}", cause.message().trim())
    })
}

/// Whether the server is one that `setup` has added.
fn is_own(config: &DocumentMut) -> bool {
    let is_own = || {
        let server = config.get("mcp_servers")?.get("editgate")?;
        let args: Vec<_> = server.get("args")?.as_array()?.iter().map(|arg| arg.as_str()).collect::<Option<_>>()?;
        Some(
            server.get("command")?.as_str() == Some("editgate")
                && (args == ARGS || args == [&ARGS, Scope::User.flag()].concat()),
        )
    };
    is_own() == Some(true)
}

pub(super) fn remove(text: &str) -> Result<String, String> {
    let mut config = parse(text)?;
    if !is_own(&config) {
        return Ok(text.to_owned());
    }
    // Comments above its heading count as the table's, though they may have ended the file before it came.
    let server = config["mcp_servers"].as_table_like_mut().and_then(|servers| servers.remove("editgate"));
    let above = server.as_ref().and_then(|it| it.as_table()?.decor().prefix()?.as_str()).filter(|it| it.contains('#'));
    Ok(config.to_string() + above.unwrap_or_default())
}

pub(super) fn add(text: &str, scope: Scope) -> Result<String, String> {
    let mut config = parse(text)?;
    let args = Array::from_iter([&ARGS, scope.flag()].concat());
    if is_own(&config) && config["mcp_servers"]["editgate"]["args"].as_array().is_some_and(|it| it.len() < args.len()) {
        config["mcp_servers"]["editgate"]["args"] = value(args);
        return Ok(config.to_string());
    }
    let mut without_heading = Table::new();
    without_heading.set_implicit(true);
    let servers = config.entry("mcp_servers").or_insert(Item::Table(without_heading));
    let servers = servers.as_table_like_mut().ok_or("`mcp_servers` is not a table")?;
    if servers.contains_key("editgate") {
        return Ok(text.to_owned());
    }
    let mut server = Table::new();
    server["command"] = value("editgate");
    server["args"] = value(args);
    server["tool_timeout_sec"] = value(hooks::TIMEOUT.as_secs() as i64);
    // Codex starts a server with almost no environment, and the hooks have to find the same history.
    server["env_vars"] = value(Array::from_iter(["EDITGATE_DIR", "EDITGATE_CACHE_DIR"]));
    servers.insert("editgate", Item::Table(server));
    Ok(config.to_string())
}
