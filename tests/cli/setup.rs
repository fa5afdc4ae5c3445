//! `setup` for the agent hosts.

use serde_json::{Value, json};

use crate::support::Project;

fn parsed(project: &Project, path: &str) -> Value {
    serde_json::from_str(&project.text(path)).unwrap()
}

#[test]
fn each_host_gets_its_own_event_names_and_timeout_unit_once() {
    let project = Project::unread(&[]);
    for host in ["claude", "codex", "gemini", "cursor"] {
        let before = project.tree();
        project.ok(&["setup", host, "--print"]).says("editgate");
        assert_eq!(project.tree(), before);
        project.ok(&["setup", host]);
        assert_eq!(project.ok(&["setup", host]).code(), "unchanged");
    }
    let hooks = [
        (".claude/settings.json", "PreToolUse", "claude", 660),
        (".codex/hooks.json", "Stop", "codex", 660),
        (".gemini/settings.json", "AfterAgent", "gemini", 660_000),
    ];
    for (path, event, host, timeout) in hooks {
        let handler = json!({"type": "command", "command": format!("editgate hook {host}"), "timeout": timeout});
        assert_eq!(parsed(&project, path)["hooks"][event][0]["hooks"], json!([handler]));
    }
    for path in [".mcp.json", ".gemini/settings.json", ".cursor/mcp.json"] {
        assert_eq!(parsed(&project, path)["mcpServers"]["editgate"]["args"][0], "mcp");
    }
    let codex: toml::Table = project.text(".codex/config.toml").parse().unwrap();
    assert_eq!(codex["mcp_servers"]["editgate"]["command"].as_str(), Some("editgate"));
    for path in project.tree().keys() {
        project.refused("protected", &["append", path, "--text", " "]);
    }
}

#[test]
fn settings_keep_their_order_comments_indentation_and_bytes() {
    let start = "\u{feff}{\r\n\t// mine\r\n\t\"z\": 1.50,\r\n\t\"a\": \"\\u00e9\"";
    let toml = "# mine\nmodel = 'm'\n\n[mcp_servers.other]\ncommand = 'x' # kept\n";
    let project =
        Project::unread(&[(".gemini/settings.json", &format!("{start}\r\n}}")), (".codex/config.toml", toml)]);
    project.chmod(".gemini/settings.json", 0o600);
    project.ok(&["setup", "gemini"]);
    project.ok(&["setup", "codex"]);
    let text = project.text(".gemini/settings.json");
    assert!(text.starts_with(&format!("{start},\r\n\t\"hooks\": {{\r\n\t\t\"BeforeTool\"")), "{text}");
    assert_eq!(
        (text.matches('\n').count(), project.mode(".gemini/settings.json")),
        (text.matches("\r\n").count(), 0o600)
    );
    assert!(project.text(".codex/config.toml").starts_with(toml));
}

#[test]
fn settings_that_cannot_be_parsed_are_refused_and_no_file_is_written() {
    let deep = "[".repeat(100_000);
    for broken in ["{\"a\": ", "[]", "{\"mcpServers\": 1}", "{\"mcpServers\": {}, \"mcpServers\": {}}", &deep] {
        Project::unread(&[(".mcp.json", broken)]).refused("bad_config", &["setup", "claude"]).says(".mcp.json");
    }
    Project::unread(&[(".codex/config.toml", "a = 1\nb =\n")])
        .refused("bad_config", &["setup", "codex"])
        .says("line 2");
}

#[test]
fn setting_up_stands_in_the_way_of_no_undo_or_restore() {
    let project = Project::new(&[("f", "1\n")]);
    let first = project.edit("f", "1", "2", &[]).rev();
    project.edit("f", "2", "3", &[]);
    project.ok(&["setup", "claude"]);
    project.ok(&["undo"]);
    project.edit("f", "2", "4", &[]);
    project.ok(&["restore", &first]);
    assert_eq!((project.text("f"), project.exists(".mcp.json")), ("2\n".into(), true));
}

#[test]
fn hooks_that_would_not_fire_do_not_pass_for_set_up() {
    const FILE: &str = ".claude/settings.json";
    let group = json!({"matcher": "Bash|Edit", "hooks": [{"type": "command", "command": "editgate hook claude"}]});
    let settings = json!({"disableAllHooks": true, "hooks": {"PreToolUse": [group]}});
    let project = Project::unread(&[(FILE, &settings.to_string())]);
    assert!(project.ok(&["setup", "claude"]).warned("hooks_disabled"));
    assert_eq!(parsed(&project, FILE)["hooks"]["PreToolUse"][1]["matcher"], "MultiEdit|Write|NotebookEdit");
    project.put(FILE, r#"{"hooks": {"Stop": [], "Stop": []}}"#);
    project.refused("bad_config", &["setup", "claude"]).says("twice");
}
