//! Each host's own payloads, and the answers that it understands.

use serde_json::{Value, json};

use crate::support::{Agent, Project, finish, numbered};

fn project() -> Project {
    Project::unread(&[("f.txt", "a\n")]).configured("[[verify]]\nrun = \"! grep BAD {files}\"\n")
}

/// The status, the last line of stdout, and stderr.
fn send(project: &Project, host: &str, event: &Value) -> (i32, Value, String) {
    let output = finish(project.command(&["hook", host, "--of-a-later-release"]), event.to_string());
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let reply = stdout.lines().last().map_or(Value::Null, |line| serde_json::from_str(line).unwrap());
    (output.status.code().unwrap(), reply, stderr)
}

fn event(name: &str, tool: &str, input: Value) -> Value {
    json!({"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": input})
}

#[track_caller]
fn passes(project: &Project, host: &str, event: &Value) {
    assert_eq!(send(project, host, event), (0, Value::Null, String::new()));
}

#[test]
fn cursor_is_denied_and_kept_going_in_its_own_words_also_through_claudes_hooks() {
    for host in ["cursor", "claude"] {
        let project = project();
        let event = |name: &str, tool: &str, input: Value| {
            json!({
                "hook_event_name": name, "conversation_id": "c", "cursor_version": "3", "cwd": "",
                "workspace_roots": [project.root], "tool_name": tool, "tool_input": input,
            })
        };
        let write = event("preToolUse", "Write", json!({"file_path": "f.txt", "content": "BAD\n"}));
        let (status, reply, _) = send(&project, host, &write);
        assert_eq!((status, &reply["permission"]), (0, &json!("deny")));
        passes(&project, host, &event("preToolUse", "Shell", json!({"command": "make"})));
        project.put("f.txt", "BAD\n");
        let (_, reply, _) = send(&project, host, &event("postToolUse", "Shell", json!({"command": "make"})));
        assert!(reply["additional_context"].as_str().unwrap().contains("BAD"));
        let (_, reply, _) = send(&project, host, &event("stop", "", Value::Null));
        assert!(reply["followup_message"].as_str().unwrap().contains("BAD"));
        project.ok(&["undo", "--by", "c"]);
        assert_eq!(project.text("f.txt"), "a\n");
    }
}

#[test]
fn copilot_keeps_its_own_arguments_under_claudes_names() {
    let mut project = project();
    project.env.insert("COPILOT_CLI".into(), "1".into());
    let calls = |new: &str| {
        let patch = format!("*** Begin Patch\n*** Update File: f.txt\n-a\n+{new}\n*** End Patch");
        [
            event("PreToolUse", "Edit", json!({"path": "f.txt", "old_str": "a", "new_str": new})),
            event("PreToolUse", "Write", json!({"path": "new.txt", "file_text": new})),
            event("PreToolUse", "Edit", patch.into()),
            json!({"sessionId": "s", "toolName": "edit", "toolArgs": json!({"path": "f.txt", "old_str": "a", "new_str": new}).to_string()}),
        ]
    };
    for (mut good, mut bad) in calls("b").into_iter().zip(calls("BAD")) {
        (good["timestamp"], bad["timestamp"]) = (1.into(), 1.into());
        passes(&project, "claude", &good);
        assert_eq!(send(&project, "claude", &bad).1["permissionDecision"], "deny");
    }
    assert!(finish(project.command(&["hook", "claude"]), "{").status.success(), "any other status is a denial");
}

#[test]
fn a_call_that_cannot_be_made_out_passes_and_can_be_undone_but_the_policy_holds() {
    let project = project();
    let call = |name, path: &str| event(name, "Edit", json!({"file_path": path, "instructions": "improve it"}));
    passes(&project, "claude", &call("PreToolUse", "f.txt"));
    project.put("f.txt", "improved\n");
    passes(&project, "claude", &call("PostToolUse", "f.txt"));
    project.ok(&["undo", "--by", "s"]);
    assert_eq!(project.text("f.txt"), "a\n");
    assert_eq!(send(&project, "claude", &call("PreToolUse", ".editgate.toml")).0, 2);
}

#[test]
fn a_patch_in_codexs_shell_is_judged_and_recorded_though_no_event_follows() {
    let project = project();
    let command = |new: &str| {
        let text =
            format!("apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: f.txt\n-a\n+{new}\n*** End Patch\nEOF");
        event("PreToolUse", "Bash", json!({"command": text}))
    };
    assert_eq!(send(&project, "codex", &command("BAD")).0, 2);
    passes(&project, "codex", &command("b"));
    project.put("f.txt", "b\n");
    Agent::of("codex", &project, "s").stop().unwrap();
    project.ok(&["undo", "--by", "s"]);
    assert_eq!(project.text("f.txt"), "a\n");
}

#[test]
fn a_denial_under_codex_points_to_the_tools_since_its_shell_cannot_write_the_history() {
    let project = Project::unread(&[("f", &numbered(200))]);
    let patch = "*** Begin Patch\n*** Add File: f\n+x\n*** End Patch";
    let (status, _, reason) = send(&project, "codex", &event("PreToolUse", "apply_patch", json!({"command": patch})));
    assert!(status == 2 && reason.contains("MCP") && !reason.contains("editgate --session"), "{reason}");
}

#[test]
fn a_path_is_judged_as_gemini_will_write_it() {
    let project = project();
    for path in ["@.editgate.toml", "%2Eeditgate.toml"] {
        assert!(Agent::of("gemini", &project, "s").write(path, "").unwrap_err().contains("protected"));
    }
}

#[test]
fn an_edit_is_judged_as_claude_will_write_it() {
    let project = Project::unread(&[("f.txt", "say “a”\n")]).configured("[[verify]]\nrun = \"! grep “b” {files}\"\n");
    let edit =
        |new| event("PreToolUse", "Edit", json!({"file_path": "f.txt", "old_string": "\"a\"", "new_string": new}));
    assert_eq!(send(&project, "claude", &edit("\"b\"")).0, 2);
    passes(&project, "claude", &edit("\"c\""));
}

#[test]
fn the_stop_waits_for_subagents_in_the_background() {
    let project = project();
    let agent = Agent::new(&project, "s");
    agent.shell("echo BAD > f.txt");
    let tasks = json!([{"type": "subagent", "status": "running"}]);
    passes(&project, "claude", &json!({"hook_event_name": "Stop", "session_id": "s", "background_tasks": tasks}));
    assert!(agent.stop().unwrap_err().contains("BAD"));
}

#[test]
fn a_diff_that_is_cut_is_no_read() {
    let project = Project::unread(&[("f", "a\n")]);
    let agent = Agent::new(&project, "s");
    agent.read("f");
    project.put("f", numbered(900));
    for _ in 0..2 {
        assert!(agent.write("f", &numbered(899)).unwrap_err().contains("Read f again"));
    }
    agent.read("f");
    agent.write("f", &numbered(899)).unwrap();
}

#[test]
fn arguments_of_a_later_release_deny_nothing() {
    let project = project();
    for arguments in [&["claude", "--from", "managed"][..], &["claude", "--from"], &["--new", "claude"]] {
        for (text, status) in [("b", 0), ("BAD", 2)] {
            let write = event("PreToolUse", "Write", json!({"file_path": "f.txt", "content": text}));
            let output = finish(project.command(&[&["hook"], arguments].concat()), write.to_string());
            assert_eq!(output.status.code(), Some(status), "{arguments:?}");
        }
    }
}

#[test]
fn codex_is_told_to_commit_held_changes_with_the_tool() {
    let project = project();
    project.ok(&["tx", "begin", "--session", "s"]);
    project.ok(&["write", "new", "--text", "x", "--session", "s"]);
    assert!(Agent::of("codex", &project, "s").stop().unwrap_err().contains("The tool `tx`"));
}
