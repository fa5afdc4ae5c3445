//! One agent is one session, through hooks, the MCP server and `editgate` in its shell.

use serde_json::{Value, json};

use crate::support::{Agent, Project, REJECTS_BAD, Reply, Server, finish};

fn edit(old: &str, new: &str) -> Value {
    json!({"path": "f", "old_string": old, "new_string": new})
}

fn call(agent: &Agent, server: &mut Server, tool: &str, arguments: Value) -> Reply {
    agent.begin_tool(tool, &arguments);
    server.call(tool, arguments)
}

/// Of each line of `f`.
fn owners(project: &Project) -> Vec<Value> {
    project.ok(&["blame", "f"])["lines"].as_array().unwrap().iter().map(|line| line["session"].clone()).collect()
}

#[test]
fn a_host_that_names_no_session_to_the_server_or_the_shell_is_one_session_over_a_restart() {
    let project = Project::unread(&[("f", "a\nb\nc\n")]);
    let agent = Agent::of("gemini", &project, "s");
    call(&agent, &mut Server::start(&project, &[]), "read", json!({"path": "f"})).succeeded();
    agent.edit("f", "a", "A");
    call(&agent, &mut Server::start(&project, &[]), "edit", edit("b", "B")).succeeded();
    let command = agent.begin("editgate edit f --old c --new C");
    let mut in_shell = project.command(&["--json", "edit", "f", "--old", "c", "--new", "C"]);
    in_shell.env("GEMINI_CLI", "1");
    Reply::of(finish(in_shell, "")).succeeded();
    agent.end(command);
    assert_eq!(owners(&project), ["s"; 3]);
}

#[test]
fn a_subagent_is_told_from_its_parent_in_the_server_and_the_shell_that_they_share() {
    let mut project = Project::unread(&[("f", "a\nb\nc\n")]);
    project.env.insert("CLAUDE_CODE_SESSION_ID".into(), "s".into());
    let (parent, mut server) = (Agent::new(&project, "s"), Server::start(&project, &[]));
    let child = parent.subagent("x");
    call(&parent, &mut server, "read", json!({"path": "f"})).succeeded();
    call(&parent, &mut server, "edit", edit("a", "A")).succeeded();
    assert_eq!(call(&child, &mut server, "edit", edit("b", "B")).code(), "not_read");
    child.read("f");
    call(&child, &mut server, "edit", edit("b", "B")).succeeded();
    let (build, command) = (parent.begin("make all"), child.begin("editgate edit f --old c --new C"));
    project.edit("f", "c", "C", &[]);
    child.end(command);
    parent.end(build);
    assert_eq!(owners(&project), ["s", "s/x", "s/x"]);
}

#[test]
fn codex_names_the_session_with_each_call() {
    let project = Project::unread(&[("f", "a\n")]);
    let mut server = Server::start(&project, &[]);
    for (name, arguments) in [("read", json!({"path": "f"})), ("edit", edit("a", "A"))] {
        let meta = json!({"sessionId": "s", "threadId": "x"});
        server.send("tools/call", json!({"name": name, "arguments": arguments, "_meta": meta}));
        server.result().succeeded();
    }
    assert_eq!(owners(&project), ["s/x"]);
}

#[test]
fn a_subagent_in_a_worktree_changes_that_through_its_parents_server() {
    let project = Project::unread(&[("f", "a\n")]);
    project.git(&["worktree", "add", "-q", "../tree"]);
    let mut server = Server::start(&project, &[]);
    for (tool, arguments) in [("read", json!({"path": "f"})), ("edit", edit("a", "A"))] {
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "agent_id": "x", "cwd": project.scratch.join("tree"),
            "tool_name": format!("mcp__editgate__{tool}"), "tool_input": arguments,
        });
        assert!(finish(project.command(&["hook", "claude"]), event.to_string()).status.success());
        server.call(tool, arguments).succeeded();
    }
    assert_eq!([project.text("f"), project.text("../tree/f")], ["a\n", "A\n"]);
}

#[test]
fn an_event_that_comes_through_several_hooks_counts_once_and_the_same_prompt_again_is_a_new_turn() {
    let project = Project::unread(&[("f", "")]);
    for round in 0..2 {
        let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "more"});
        for from in ["user", "project", "plugin"] {
            let output = finish(project.command(&["hook", "claude", "--from", from]), prompt.to_string());
            assert!(output.status.success());
            project.ok(&["write", &format!("{round}-{from}"), "--text", "x", "--session", "s"]);
        }
    }
    assert_eq!(project.ok(&["log", "--turns"])["turns"].as_array().unwrap().len(), 2);
}

#[test]
fn what_is_not_the_users_prompt_begins_no_turn() {
    let project = Project::unread(&[("f", "")]);
    let agent = Agent::new(&project, "s");
    for prompt in ["work", "<task-notification>done", "editgate (verify_failed): mend it"] {
        agent.prompt(prompt);
        agent.subagent("x").prompt("help");
        agent.shell("echo x >> f");
    }
    project.ok(&["undo", "--turn"]);
    assert_eq!(project.text("f"), "");
}

#[test]
fn earlier_stops_through_one_hook_do_not_excuse_a_later_one_through_another() {
    let project = Project::unread(&[("f.txt", "")]).configured(REJECTS_BAD);
    project.ok(&["trust"]);
    let agent = Agent::new(&project, "s");
    agent.stop().unwrap();
    agent.shell("echo BAD > f.txt");
    let stop = json!({"hook_event_name": "Stop", "session_id": "s"});
    assert_eq!(finish(project.command(&["hook", "claude", "--from", "user"]), stop.to_string()).status.code(), Some(2));
}

#[test]
fn a_shell_takes_the_session_of_the_command_that_it_is_like_and_does_not_guess() {
    let mut project = Project::unread(&[]);
    project.env.extend([("CLAUDE_CODE_SESSION_ID".into(), "s".into()), ("CODEX_THREAD_ID".into(), "x".into())]);
    let parent = Agent::new(&project, "s");
    parent.begin("./script");
    parent.subagent("a").begin("npm test");
    assert_eq!(project.ok(&["status"])["session"], "s");
    Agent::of("codex", &project, "t").subagent("x").begin("editgate status");
    assert_eq!(project.ok(&["status"])["session"], "t/x");
}

#[test]
fn a_worktree_inside_the_checkout_has_its_own_policy_and_history_and_the_turn() {
    let project = Project::unread(&[("f", "a\n")]);
    project.git(&["worktree", "add", "-q", "trees/w"]);
    let agent = Agent::new(&project, "s");
    agent.prompt("work");
    assert!(agent.write("trees/w/.editgate.toml", "").unwrap_err().contains("protected"));
    agent.subagent("x").edit("trees/w/f", "a", "A");
    project.ok(&["-C", "trees/w", "undo", "--turn"]);
    assert_eq!(project.text("trees/w/f"), "a\n");
}
