//! Where each agent host keeps its hooks and MCP servers, and what the user has to do besides.

use std::path::PathBuf;

use serde_json::json;

use super::hooks::{Hooks, TIMEOUT};
use super::{Entries, SettingsFile};
use crate::base::platform::variable;
use crate::record::host::{Host, Scope};

/// The file with the hooks comes first. A project's paths start at its root.
pub(super) fn files(host: Host, scope: Scope) -> Vec<SettingsFile> {
    let (home, is_user) = (std::env::home_dir().unwrap_or_default(), scope == Scope::User);
    let directory = |moved_by: &str, name: &str| match is_user {
        true => variable(moved_by).unwrap_or_else(|| home.join(name)),
        false => PathBuf::from(name),
    };
    let hooks = Entries::Hooks(Hooks { host, scope });
    let args = |own: &[&'static str]| [own, scope.flag()].concat();
    let server = |more| {
        let mut server = json!({"command": "editgate", "args": args(&["mcp", "--lean"])});
        super::json::extend(&mut server, more);
        Entries::Server(server)
    };
    let file = |path: PathBuf, entries| SettingsFile { path, entries };
    let timeout = json!({"timeout": TIMEOUT.as_millis()});
    match host {
        Host::Claude => {
            let servers =
                if is_user { directory("CLAUDE_CONFIG_DIR", "").join(".claude.json") } else { ".mcp.json".into() };
            let settings = directory("CLAUDE_CONFIG_DIR", ".claude").join("settings.json");
            vec![file(settings, vec![hooks]), file(servers, vec![server(json!({"type": "stdio"}))])]
        }
        Host::Codex => {
            let directory = directory("CODEX_HOME", ".codex");
            vec![
                file(directory.join("hooks.json"), vec![hooks]),
                file(directory.join("config.toml"), vec![Entries::CodexServer(scope)]),
            ]
        }
        Host::Gemini => {
            vec![file(directory("GEMINI_CLI_HOME", "").join(".gemini/settings.json"), vec![hooks, server(timeout)])]
        }
        Host::Cursor => {
            let directory = if is_user { home.join(".cursor") } else { ".cursor".into() };
            // Cursor does not promise to start a server in the project.
            let server = server(json!({"type": "stdio", "args": args(&["mcp", "-C", "${workspaceFolder}", "--lean"])}));
            vec![file(directory.join("hooks.json"), vec![hooks]), file(directory.join("mcp.json"), vec![server])]
        }
        Host::Copilot => {
            let (directory, servers) = match is_user {
                true => (directory("COPILOT_HOME", ".copilot"), "mcp-config.json"),
                false => (".github".into(), "mcp.json"),
            };
            vec![
                file(directory.join("hooks/editgate.json"), vec![hooks]),
                file(directory.join(servers), vec![server(timeout)]),
            ]
        }
        Host::Opencode => {
            let directory =
                if is_user { directory("XDG_CONFIG_HOME", ".config").join("opencode") } else { ".opencode".into() };
            vec![file(directory.join("plugins/editgate.js"), vec![Entries::OpencodePlugin(scope)])]
        }
    }
}

macro_rules! codex_limits {
    () => {
        "`codex exec` refuses editgate's tools that change files, unless you set default_tools_approval_mode = \"approve\" \
         under [mcp_servers.editgate]. Its sandbox keeps `editgate` in the shell from writing."
    };
}
pub(crate) use codex_limits;

/// What has to happen before the host runs the hooks.
pub(super) fn afterwards(host: Host, scope: Scope) -> &'static str {
    match (host, scope) {
        (Host::Claude, Scope::Project) => {
            "Restart Claude Code in the project's root, and approve the editgate server when it asks. In a subdirectory it \
             loads none of the project's hooks; `editgate setup claude --user` covers that."
        }
        (Host::Claude, _) => "Restart Claude Code.",
        (Host::Codex, _) => concat!(
            "Restart Codex, trust the project, and trust the hooks under /hooks: until then it runs none, and does not say so. ",
            codex_limits!()
        ),
        (Host::Gemini, Scope::Project) => {
            "Restart Gemini CLI in the project's root, and trust this folder when it asks. In a subdirectory it loads none of \
             the project's settings; `editgate setup gemini --user` covers that."
        }
        (Host::Gemini, _) => "Restart Gemini CLI, and trust each project's folder when it asks.",
        (Host::Cursor, _) => "Restart Cursor, trust the workspace, and switch the editgate server on in its settings.",
        (Host::Copilot, Scope::Project) => {
            "Restart Copilot CLI, and trust this folder when it asks: until then it runs none of its hooks, and does not say so."
        }
        (Host::Copilot, _) => "Restart Copilot CLI.",
        (Host::Opencode, _) => "Restart opencode.",
    }
}

/// The part of [`afterwards`] without which no hook runs, in one line. It follows a restart.
pub(crate) fn first_step(host: Host, scope: Scope) -> Option<&'static str> {
    match (host, scope) {
        (Host::Claude, Scope::Project) => Some("start it in the project's root, and approve the editgate server"),
        (Host::Codex, _) => Some("trust the project, and trust the hooks under /hooks"),
        (Host::Gemini, Scope::Project) => Some("start it in the project's root, and trust the folder"),
        (Host::Gemini, _) | (Host::Copilot, Scope::Project) => Some("trust the project's folder when it asks"),
        (Host::Cursor, _) => Some("trust the workspace, and switch the editgate server on"),
        (Host::Claude | Host::Copilot | Host::Opencode, _) => None,
    }
}
