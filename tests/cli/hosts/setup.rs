//! `setup` for the agent hosts.

use serde_json::{Value, json};

use crate::support::{Agent, Project, finish};

fn parsed(project: &Project, path: &str) -> Value {
    serde_json::from_str(&project.text(path)).unwrap()
}

#[test]
fn each_host_gets_its_own_event_names_and_timeout_unit_once() {
    let project = Project::unread(&[]);
    for host in ["claude", "codex", "gemini", "cursor", "copilot", "opencode"] {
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
        let command = format!("command -v editgate >/dev/null && exec editgate hook {host}; exit 0");
        let handler = json!({"type": "command", "command": command, "timeout": timeout});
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
    assert_eq!(
        parsed(&project, FILE)["hooks"]["PreToolUse"][1]["matcher"],
        "Read|Grep|MultiEdit|Write|NotebookEdit|Monitor|PowerShell"
    );
    project.put(FILE, r#"{"hooks": {"Stop": [], "Stop": []}}"#);
    project.refused("bad_config", &["setup", "claude"]).says("twice");
}

#[test]
fn removing_gives_back_each_file_as_it_was_with_or_without_a_history() {
    let mine = "{\r\n\t// mine\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\"hooks\": []}\r\n\t\t]\r\n\t}\r\n}\r\n";
    let project = Project::unread(&[(".claude/settings.json", mine), (".codex/config.toml", "# mine\nmodel = 'm'\n")]);
    let before = project.tree();
    for target in ["claude", "codex", "gemini", "cursor", "copilot", "opencode", "pre-commit", "github"] {
        for keeps_history in [true, false] {
            project.ok(&["setup", target]);
            if !keeps_history {
                std::fs::remove_dir_all(project.history_path().parent().unwrap()).unwrap();
            }
            assert!(!project.ok(&["setup", target, "--remove"]).warned("entry_kept"));
            assert_eq!(project.tree(), before, "{target}");
            assert_eq!(project.ok(&["setup", target, "--remove"]).code(), "unchanged");
        }
    }
}

#[test]
fn entries_that_a_user_has_adjusted_are_kept_and_missing_ones_are_added() {
    let hook = |command: &str| json!([{"hooks": [{"type": "command", "command": command, "timeout": 9}]}]);
    let settings =
        json!({"hooks": {"Stop": hook("editgate hook claude"), "SubagentStop": hook("/opt/editgate hook claude")}});
    let server = json!({"mcpServers": {"editgate": {"type": "stdio", "command": "editgate", "args": ["mcp"]}}});
    let project =
        Project::unread(&[(".claude/settings.json", &settings.to_string()), (".mcp.json", &server.to_string())]);
    assert!(project.json(&["doctor"]).warned("setup_outdated"));
    project.ok(&["setup", "claude"]);
    let hooks = parsed(&project, ".claude/settings.json")["hooks"].take();
    assert_eq!(hooks["Stop"], settings["hooks"]["Stop"]);
    assert!(hooks["PreToolUse"].is_array());
    assert_eq!(hooks["SubagentStop"], settings["hooks"]["SubagentStop"]);
    assert_eq!(parsed(&project, ".mcp.json")["mcpServers"]["editgate"]["args"], json!(["mcp"]));
    assert!(!project.json(&["doctor"]).warned("setup_outdated"));
    assert!(project.ok(&["setup", "claude", "--remove"]).warned("entry_kept"));
}

#[test]
fn the_users_settings_need_no_project_and_stay_behind_their_link() {
    let project = Project::plain();
    project.put("../dotfiles/claude.json", "{\n  \"theme\": \"dark\"\n}\n");
    project.put("../home/.claude/other", "");
    project.link("../home/.claude/settings.json", project.scratch.join("dotfiles/claude.json"));
    project.ok(&["setup", "claude", "--user"]);
    assert!(project.text("../dotfiles/claude.json").contains("editgate hook claude --from user"));
    assert_eq!(parsed(&project, "../home/.claude.json")["mcpServers"]["editgate"]["command"], "editgate");
    Agent::new(&project, "s").shell("echo x > f").nothing();
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 1, "outside a project, hooks do nothing");
    project.ok(&["setup", "claude", "--user", "--remove"]);
    assert_eq!(project.text("../dotfiles/claude.json"), "{\n  \"theme\": \"dark\"\n}\n");
    assert!(!project.exists("../home/.claude.json"));
}

#[test]
fn without_editgate_a_hook_passes_and_warns_at_the_prompt() {
    let project = Project::unread(&[]);
    project.ok(&["setup", "gemini"]);
    for (event, groups) in parsed(&project, ".gemini/settings.json")["hooks"].as_object().unwrap() {
        let mut hook = project.program("/bin/sh", &["-c", groups[0]["hooks"][0]["command"].as_str().unwrap()]);
        hook.env("PATH", &project.scratch);
        let output = finish(hook, "{}");
        assert!(output.status.success() && output.stderr.is_empty(), "{event}");
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        assert_eq!(reply["systemMessage"].is_string(), event == "BeforeAgent");
    }
}

#[test]
fn doctor_says_whose_hooks_have_never_fired_and_where_they_would_not() {
    let project = Project::unread(&[("sub/f", "")]);
    project.ok(&["setup", "claude"]);
    project.ok(&["setup", "codex"]);
    Agent::new(&project, "s").prompt("go");
    let report = project.json(&["doctor"]);
    let state = |host, fired| json!({"host": host, "scopes": ["project"], "fired": fired});
    assert_eq!(report["hosts"], json!([state("claude", true), state("codex", false)]));
    assert!(report.says("trust the hooks").warned("hooks_never_fired") && !report.warned("hooks_need_root"));
    assert!(project.json(&["-C", "sub", "doctor"]).warned("hooks_need_root"));
}

#[test]
fn doctor_finds_a_setup_of_which_a_part_is_missing_or_broken() {
    for damage in ["rm .mcp.json", "rm .claude/settings.json", "echo , >> .claude/settings.json"] {
        let project = Project::unread(&[]);
        project.ok(&["setup", "claude"]);
        project.sh(damage);
        assert!(project.json(&["doctor"]).warned("setup_outdated"), "{damage}");
    }
}

/// With nothing on the `PATH` but git, a shell and stand-ins for `programs`.
fn with_only(mut project: Project, programs: &[&str]) -> Project {
    project.sh("mkdir ../bin; for tool in git sh; do ln -s \"$(command -v $tool)\" ../bin; done");
    programs.iter().for_each(|program| project.put(&format!("../bin/{program}"), ""));
    project.env.insert("PATH".into(), project.scratch.join("bin").into());
    project
}

#[track_caller]
fn on_one_screen(project: &Project, args: &[&str]) -> String {
    let text = String::from_utf8(project.raw(args).stdout).unwrap();
    assert!(text.lines().count() < 24 && text.lines().all(|line| line.len() <= 80) && !text.contains("@@"), "{text}");
    text
}

#[test]
fn without_a_name_it_writes_the_config_and_sets_up_the_hosts_in_use() {
    let project = with_only(Project::unread(&[(".gemini/settings.json", "{}\n")]), &["editgate", "codex"]);
    project.put("../home/.cursor/argv.json", "");
    let before = project.tree();
    project.ok(&["setup", "--print"]).says("+++ b/.codex/hooks.json");
    assert_eq!(project.tree(), before);
    assert_eq!(project.ok(&["setup"])["hosts"], json!(["codex", "gemini", "cursor"]));
    assert!(project.text(".editgate.toml").contains("[recovery]") && !project.exists(".claude"));
    project.put(".editgate.toml", "# mine\n");
    assert_eq!((project.ok(&["setup"]).code(), project.text(".editgate.toml")), ("unchanged", "# mine\n".into()));
    project.ok(&["setup", "--remove"]);
    project.remove(".editgate.toml");
    assert_eq!(project.tree(), before);
}

#[test]
fn without_a_name_it_writes_nothing_beside_broken_settings_or_in_the_home_directory() {
    let project = with_only(Project::unread(&[(".gemini/settings.json", "{")]), &["claude"]);
    project.refused("bad_config", &["setup"]);
    project.refused("bad_request", &["-C", "../home", "setup"]).says("--user");
    assert_eq!(project.ok(&["-C", "../home", "setup", "--user"])["hosts"], json!(["claude"]));
}

#[test]
fn outside_git_and_with_no_host_it_says_how_to_name_one() {
    let project = with_only(Project::plain(), &[]);
    project.ok(&["setup"]).says("editgate setup claude");
    assert!(project.exists(".editgate.toml"));
}

#[test]
fn what_it_says_fits_one_screen() {
    let hosts = ["claude", "codex", "gemini", "cursor", "copilot", "opencode"];
    let files = [("Cargo.toml", ""), ("go.mod", ""), ("a.go", ""), ("pyproject.toml", "[tool.ruff]\n"), ("a.py", "")];
    let project = with_only(Project::unread(&files), &[&hosts[..], &["editgate"]].concat());
    assert!(on_one_screen(&project, &["setup"]).contains("trust the hooks"));
    for target in hosts.into_iter().chain(["github", "pre-commit"]) {
        on_one_screen(&project, &["setup", target, "--remove"]);
        on_one_screen(&project, &["setup", target]);
    }
}

#[test]
fn removing_in_one_place_names_the_others() {
    let project = Project::unread(&[]);
    project.ok(&["setup", "claude", "--user"]);
    project.ok(&["setup", "claude", "--remove"]).says("`editgate setup claude --user --remove`");
    project.ok(&["setup", "--remove"]).says("`editgate setup claude --user --remove`");
    project.ok(&["setup", "claude"]);
    project.ok(&["setup", "claude", "--user", "--remove"]).says("`editgate setup claude --remove`");
    assert_eq!(project.ok(&["setup", "claude", "--remove"])["still_set_up"], json!([]));
}

#[test]
fn a_workflow_with_another_version_of_an_action_is_still_editgates() {
    const FILE: &str = ".github/workflows/editgate.yml";
    let project = Project::unread(&[]);
    project.ok(&["setup", "github"]);
    let current = project.text(FILE);
    project.put(FILE, current.replace("@v7", "@v5"));
    project.ok(&["setup", "github"]);
    assert_eq!(project.text(FILE), current);
    project.put(FILE, current.replace("@v7", "@v70"));
    assert_eq!(project.ok(&["setup", "github"]).code(), "unchanged");
    project.ok(&["setup", "github", "--remove"]);
    assert!(!project.exists(".github"));
}
