//! Whose settings are obeyed, and what `hide` keeps from an agent.

use serde_json::{Value, json};

use crate::support::{Agent, Project, REJECTS_BAD, Reply, finish};

/// What a hook from those settings says, and whether it denies.
fn hook(p: &Project, from: &str, event: &Value) -> (String, bool) {
    let output = finish(p.command(&["hook", "claude", "--from", from]), event.to_string());
    (String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), output.status.code() == Some(2))
}

fn turn_from(p: &Project, from: &str, within: &Project, command: &str) -> String {
    let agent = Agent::new(within, "ann");
    let before = agent.before_command(command);
    let said =
        hook(p, from, &agent.event("UserPromptSubmit", json!({"prompt": command}))).0 + &hook(p, from, &before).0;
    within.sh(command);
    said + &hook(p, from, &agent.after(&crate::support::Call::of(before))).0
        + &hook(p, from, &agent.event("Stop", json!({}))).0
}

#[test]
fn hooks_of_all_projects_and_of_another_run_nothing_until_it_is_trusted() {
    for from in ["user", "plugin", "project"] {
        let (p, other) = (Project::unread(&[("f", "1\n")]), Project::unread(&[]));
        p.put(".editgate.toml", format!("[[verify]]\nrun = \"touch {}/ran\"\n", p.scratch.display()));
        let host = if from == "project" { &other } else { &p };
        let said = turn_from(host, from, &p, "echo 2 > f") + &turn_from(host, from, &p, "echo 3 > f");
        assert_eq!(
            (said.matches("editgate trust").count(), p.exists("../ran"), p.revisions("shell").len()),
            (1, false, 2),
            "{said}"
        );
        p.ok(&["trust"]).says("touch");
        turn_from(host, from, &p, "echo 4 > f");
        assert!(p.exists("../ran"));
    }
}

#[test]
fn a_server_of_all_projects_obeys_nothing_until_then_and_an_agent_cannot_agree() {
    let p = Project::new(&[]).configured(REJECTS_BAD);
    let write = |name: &str| {
        let start = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "write", "arguments": {"path": name, "content": "BAD\n"}}});
        String::from_utf8(finish(p.command(&["mcp", "--from", "user"]), format!("{start}\n{call}\n")).stdout).unwrap()
    };
    assert!(write("a.txt").contains("editgate trust") && p.exists("a.txt"));
    p.remove("a.txt");
    let mut in_its_shell = p.command(&["--json", "trust"]);
    in_its_shell.env("CLAUDE_CODE_SESSION_ID", "ann");
    assert_eq!(Reply::of(finish(in_its_shell, "")).code(), "protected");
    p.ok(&["trust"]);
    assert!(write("b.txt").contains("failed") && !p.exists("b.txt"));
}

#[test]
fn a_home_directory_is_not_recorded_until_it_is_trusted() {
    let mut p = Project::unread(&[("f", "1\n")]);
    p.env.insert("HOME".into(), p.root.clone().into());
    assert!(turn_from(&p, "user", &p, "echo 2 > f").contains("home directory") && !p.exists(".git/editgate"));
    p.ok(&["trust"]);
    turn_from(&p, "user", &p, "echo 3 > f");
    assert_eq!(p.revisions("shell").len(), 1);
}

#[test]
fn an_agents_change_to_the_settings_waits_for_trust_or_for_someone_elses() {
    for (damage, is_ignored) in [
        (": > .editgate.toml", false),
        ("rm .editgate.toml", false),
        ("echo '[' > .editgate.toml", false),
        (": > .editgate.toml", true),
    ] {
        let p =
            Project::unread(&[("a.txt", "fine\n"), (".gitignore", if is_ignored { ".editgate.toml\n" } else { "" })])
                .configured(REJECTS_BAD);
        let agent = Agent::new(&p, "ann");
        agent.prompt("Make it pass").nothing();
        // No event tells of its end.
        drop(agent.begin(damage));
        p.sh(damage);
        assert!(p.ok(&["status"]).warned("untrusted"), "{damage}");
        drop(agent.shell("echo BAD >> a.txt"));
        assert!(agent.stop().unwrap_err().contains("BAD"));
        p.refused("verify_failed", &["promote", "-m", "x", "a.txt"]);
        if damage.contains('[') {
            p.refused("bad_config", &["trust"]);
            p.put(".editgate.toml", "# mine\n");
        } else {
            p.ok(&["trust"]);
        }
        assert!(!p.ok(&["status"]).warned("untrusted"));
        p.ok(&["promote", "-m", "x", "a.txt"]);
    }
}

#[test]
fn new_settings_of_an_agents_and_the_persons_changes_need_no_trust() {
    let p = Project::new(&[("a.txt", "fine\n")]);
    let agent = Agent::new(&p, "ann");
    p.put("../settings", REJECTS_BAD);
    drop(agent.shell("cp ../settings .editgate.toml"));
    drop(agent.shell("touch other"));
    p.no_edit("verify_failed", "a.txt", "fine", "BAD", &[]);
    p.put(".editgate.toml", "");
    p.edit("a.txt", "fine", "BAD", &[]);
}

#[test]
fn trust_puts_the_defaults_in_force_in_a_work_tree_without_the_settings_that_an_agent_once_removed() {
    let p = Project::unread(&[("a.txt", "fine\n")]);
    p.put(".editgate.toml", REJECTS_BAD);
    drop(Agent::new(&p, "ann").shell("rm .editgate.toml"));
    assert!(p.ok(&["status"]).warned("untrusted"));
    p.put(".editgate.toml", REJECTS_BAD);
    p.ok(&["trust"]);
    p.sh("git worktree add -q ../other");
    let of_main = || p.root.join(".git/editgate-settings").metadata().unwrap().modified().unwrap();
    let before = of_main();
    p.ok(&["-C", "../other", "trust"]);
    p.ok(&["-C", "../other", "record", "--", "touch", "new"]);
    assert!(!p.ok(&["-C", "../other", "status"]).warned("untrusted") && of_main() == before);
}

#[test]
fn check_and_a_text_from_a_file_obey_the_persons_change_as_the_first_command_after_it() {
    let changed_to = |settings: &str| {
        let p = Project::unread(&[("a.txt", "fine\n"), ("key", "secret\n")]).configured("");
        drop(Agent::new(&p, "ann").shell("echo BAD >> a.txt"));
        p.put(".editgate.toml", settings);
        p
    };
    assert_eq!(changed_to(REJECTS_BAD).json(&["check", "--worktree"]).code(), "findings");
    let hiding = "[paths]\nhide = [\"key\"]\n";
    assert_eq!(changed_to(hiding).json(&["write", "copy", "--from", "key"]).code(), "protected");
    assert_eq!(changed_to(hiding).json(&["apply", "key"]).code(), "protected");
}

#[test]
fn check_inside_the_command_that_changes_the_settings_obeys_the_earlier_ones() {
    let p = Project::unread(&[("a.txt", "fine\n")]).configured(REJECTS_BAD);
    let (agent, damage) = (Agent::new(&p, "ann"), ": > .editgate.toml; echo BAD >> a.txt");
    let call = agent.begin(&format!("{damage}; editgate check --worktree"));
    p.sh(damage);
    assert_eq!(p.json(&["check", "--worktree"]).code(), "findings");
    drop(agent.end(call));
    assert!(p.ok(&["status"]).warned("untrusted"));
}

#[test]
fn a_read_a_search_and_a_command_that_would_show_a_hidden_file_are_denied() {
    let p = Project::unread(&[("f", "1\n"), ("keys/a", "1\n")]).configured("[paths]\nhide = [\".env\", \"keys/\"]\n");
    p.put(".env", "KEY=1\n");
    p.link("link", ".env");
    let agent = Agent::new(&p, "ann");
    let tools = [
        ("Read", json!({"file_path": p.root.join(".env")})),
        ("Grep", json!({"pattern": "K", "path": "keys/a"})),
        ("Grep", json!({"pattern": "K", "glob": ".env"})),
    ];
    tools.into_iter().for_each(|(tool, input)| assert!(hook(&p, "project", &agent.before(tool, input)).1, "{tool}"));
    assert_eq!(
        hook(&p, "project", &agent.before("Grep", json!({"pattern": ".env", "glob": "*.py"}))),
        (String::new(), false)
    );
    for command in
        ["cat f .env | head", "cat .e*", "head link", "cd keys && cat *", "touch x; grep KEY .env", "grep -r . keys"]
    {
        assert!(agent.denial(command).is_some_and(|why| why.contains("hide")), "{command}");
    }
    for command in ["cat f", "grep -c KEY .env", "ls -a", "wc -l .env", "echo .env", ". ./.env && true"] {
        assert_eq!(agent.denial(command), None, "{command}");
    }
}

#[test]
fn settings_that_are_saved_with_crlf_mean_the_same() {
    let config = "[[verify]]\nrun = \"\"\"\ncd src\n! grep -n BAD a.txt\n\"\"\"\n".replace('\n', "\r\n");
    let p = Project::new(&[("src/a.txt", "fine\n")]).configured(&config);
    p.no_edit("verify_failed", "src/a.txt", "fine", "BAD", &[]);
    p.edit("src/a.txt", "fine", "good", &[]);
}

#[test]
fn git_does_not_bring_an_agents_change_into_force_and_the_persons_same_change_counts() {
    let p = Project::unread(&[]).configured(REJECTS_BAD);
    let agent = Agent::new(&p, "ann");
    [": > .editgate.toml", "git stash -q", "git stash pop -q"]
        .into_iter()
        .for_each(|command| drop(agent.shell(command)));
    assert!(p.ok(&["status"]).warned("untrusted"));
    for settings in [REJECTS_BAD, ""] {
        p.put(".editgate.toml", settings);
        assert!(!p.ok(&["status"]).warned("untrusted"));
    }
}

#[test]
fn an_undo_runs_nothing_of_another_repository_that_the_turn_has_visited() {
    let (p, other) = (Project::unread(&[]), Project::unread(&[("f", "1\n")]));
    let other =
        other.configured(&format!("autocommit = true\n[[verify]]\nrun = \"touch {}/ran\"\n", p.scratch.display()));
    p.ok(&["turn", "--session", "ann"]);
    let agent = Agent::new(&other, "ann");
    let before = agent.before_command("echo 2 > f");
    hook(&p, "project", &before);
    other.sh("echo 2 > f");
    hook(&p, "project", &agent.after(&crate::support::Call::of(before)));
    other.commit();
    p.ok(&["undo", "--turn"]);
    assert_eq!((other.text("f").as_str(), p.exists("../ran")), ("1\n", false));
}
