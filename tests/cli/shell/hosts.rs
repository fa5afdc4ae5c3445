//! The three hosts' events around a prompt, a command and an edit.

use serde_json::{Value, json};

use super::{recorded, shell_revisions, turns};
use crate::support::{Agent, HOSTS, Project, REJECTS_BAD};

#[test]
fn each_hosts_commands_and_edits_are_one_turn_and_the_hooks_print_one_line() {
    for host in HOSTS {
        let p = Project::unread(&[("f", "1\n"), ("g", "2\n"), ("h", "3\n")]);
        let (agent, before) = (Agent::of(host, &p, "s"), p.tree());
        agent.prompt("tidy up").nothing();
        agent.shell("ls").nothing();
        agent.shell("rm f; echo new > n").nothing();
        agent.edit("g", "2", "two").nothing();
        agent.failing_shell("echo more >> h; false").nothing();
        agent.stop().unwrap().ended("changed f, g, h and 1 more; not checked");
        assert_eq!(recorded(&p), ["h", "f n"], "{host}");
        let first = &shell_revisions(&p)[1];
        assert_eq!((&first["command"], &first["session"]), (&json!("rm f; echo new > n"), &json!("s")));
        assert_eq!(turns(&p, "label"), ["tidy up"]);
        p.ok(&["undo", "--turn"]);
        assert_eq!(p.tree(), before, "{host}");
    }
}

#[test]
fn a_declined_command_that_is_sent_again_claims_only_what_it_then_does() {
    for host in HOSTS {
        let p = Project::unread(&[]);
        let agent = Agent::of(host, &p, "s");
        agent.begin("echo 1 > made");
        p.put("typed", "1\n");
        agent.shell("echo 1 > made").nothing();
        p.ok(&["undo", "--all", "--by", "s"]);
        assert!(p.exists("typed") && !p.exists("made"), "{host}");
    }
}

#[test]
fn one_sessions_parallel_commands_are_all_its_own_with_or_without_call_ids() {
    for (host, second) in [("claude", "make"), ("gemini", "make b"), ("gemini", "make")] {
        let p = Project::unread(&[]);
        let agent = Agent::of(host, &p, "s");
        agent.prompt("both");
        let calls = [agent.begin("make"), agent.begin(second)];
        p.put("a", "1\n");
        p.put("b", "1\n");
        calls.into_iter().for_each(|call| agent.end(call).nothing());
        p.ok(&["undo", "--turn"]);
        assert!(p.tree().is_empty(), "{host}");
    }
}

#[test]
fn an_end_that_is_reported_twice_is_recorded_once() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    let call = agent.begin("make");
    let again = crate::support::Call::of(agent.after(&call));
    p.put("a", "1\n");
    agent.end(call).nothing();
    agent.end(again).nothing();
    assert_eq!(recorded(&p), ["a"]);
}

#[test]
fn a_command_that_codex_turns_into_a_patch_is_recorded_as_the_edit() {
    let p = Project::unread(&[("f", "1\n")]);
    let agent = Agent::of("codex", &p, "s");
    agent.prompt("patch");
    agent.begin("apply_patch <<EOF");
    agent.edit("f", "1", "2").nothing();
    agent.stop().unwrap().ended("changed f");
    assert_eq!((p.revisions("edit").len(), recorded(&p).len()), (1, 0));
    p.ok(&["undo", "--turn"]);
    assert_eq!(p.text("f"), "1\n");
}

#[test]
fn bytes_that_an_edit_tool_wrote_unforeseen_are_the_sessions_edit() {
    let p = Project::unread(&[("f", "1\n")]);
    let agent = Agent::new(&p, "s");
    let call = agent.begin_edit("f", "1", "2");
    p.put("f", "2 formatted\n");
    agent.end(call);
    assert_eq!(p.revisions("edit").len(), 1);
    p.ok(&["undo", "--by", "s"]);
    assert_eq!(p.text("f"), "1\n");
}

#[test]
fn the_stop_hook_verifies_what_a_command_changed() {
    for host in HOSTS {
        let p = Project::unread(&[("f.txt", "1\n")]).configured(REJECTS_BAD);
        let agent = Agent::of(host, &p, "s");
        agent.shell("echo BAD >> f.txt").nothing();
        Agent::of(host, &p, "other").stop().unwrap().nothing();
        assert!(agent.stop().unwrap_err().contains("BAD"), "{host}");
        agent.shell("echo 2 > f.txt").nothing();
        agent.stop().unwrap().ended("passed");
    }
}

#[test]
fn check_does_not_take_a_shell_change_for_one_that_passed_the_gate() {
    let p = Project::new(&[("edited", "1\n"), ("run", "1\n")]);
    p.edit("edited", "1", "2", &[]);
    Agent::new(&p, "s").shell("echo 2 > run");
    let reply = p.json(&["check", "--worktree", "--gated"]);
    let paths: Vec<_> = reply["findings"].as_array().unwrap().iter().map(|finding| &finding["path"]).collect();
    assert_eq!(paths, ["run"]);
}

#[test]
fn outside_any_project_the_hooks_do_nothing() {
    let p = Project::plain();
    let agent = Agent::new(&p, "s");
    agent.prompt("hello").nothing();
    agent.shell("echo 1 > f").nothing();
    assert_eq!(p.root.read_dir().unwrap().count(), 1);
}

#[test]
fn setup_adds_the_new_hooks_to_the_settings_of_an_earlier_release() {
    let hosts = [
        ("claude", ".claude/settings.json", "Edit|MultiEdit|Write|NotebookEdit", "Bash"),
        ("codex", ".codex/hooks.json", "apply_patch", "Bash"),
        ("gemini", ".gemini/settings.json", "replace|write_file", "run_shell_command"),
    ];
    for (host, path, edits, shell) in hosts {
        let [before, after, prompt, stop] = match host {
            "gemini" => ["BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent"],
            _ => ["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"],
        };
        let handlers = json!([{"type": "command", "command": format!("editgate hook {host}"), "timeout": 660}]);
        let of_edits = json!([{"matcher": edits, "hooks": handlers}]);
        let old = json!({"hooks": {before: of_edits, after: of_edits, stop: [{"hooks": handlers}]}});
        let p = Project::unread(&[(path, &old.to_string())]);
        p.ok(&["setup", host]);
        let new: Value = serde_json::from_str(&p.text(path)).unwrap();
        let groups = |event: &str| new["hooks"][event].as_array().cloned().unwrap_or_default();
        let times = |event, tool| {
            groups(event).iter().filter(|it| it["matcher"].as_str().unwrap().split('|').any(|it| it == tool)).count()
        };
        let edit = edits.split('|').next().unwrap();
        assert_eq!([times(before, shell), times(after, shell), times(before, edit), times(after, edit)], [1; 4]);
        assert_eq!((groups(prompt).len(), groups(stop).len()), (1, 1));
        assert_eq!(times("PostToolUseFailure", shell), usize::from(host == "claude"));
        assert_eq!(p.ok(&["setup", host]).code(), "unchanged");
    }
}
