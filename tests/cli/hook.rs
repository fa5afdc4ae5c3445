//! `hook`, with the test in the host's part: it sends the events, and does the writing between them.

use serde_json::{Value, json};

use crate::support::{Project, finish, numbered};

const PER_FILE: &str = "[[verify]]\nrun = \"! grep BAD {files}\"\n";

/// The status and stderr. Stdout has to stay empty, but for the person's line at a stop.
fn hook(project: &Project, host: &str, mut event: Value) -> (i32, String) {
    event["session_id"] = "s".into();
    event["cwd"] = event.get("cwd").cloned().unwrap_or(json!(project.root));
    let output = finish(project.command(&["hook", host]), event.to_string());
    let is_the_turns =
        event["hook_event_name"] == "Stop" && output.stdout.starts_with(br#"{"systemMessage":"editgate (turn): "#);
    assert!(output.stdout.is_empty() || is_the_turns, "{output:?}");
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn event(name: &str, tool: &str, input: &Value) -> Value {
    json!({"hook_event_name": name, "tool_name": tool, "tool_input": input})
}

fn passed() -> (i32, String) {
    (0, String::new())
}

#[track_caller]
fn denied(answer: (i32, String), reason: &str) {
    assert!(answer.0 == 2 && answer.1.contains(reason), "{answer:?}");
}

fn before_write(project: &Project, path: &str, content: &str) -> (i32, String) {
    hook(project, "claude", event("PreToolUse", "Write", &json!({"file_path": path, "content": content})))
}

/// Claude Code is asked to write `sent`, and `written` is there when it is done.
#[track_caller]
fn write(project: &Project, path: &str, sent: &str, written: &str) {
    assert_eq!(before_write(project, path, sent), passed());
    project.put(path, written);
    assert_eq!(
        hook(project, "claude", event("PostToolUse", "Write", &json!({"file_path": path, "content": sent}))),
        passed()
    );
}

fn stop(project: &Project) -> (i32, String) {
    hook(project, "claude", json!({"hook_event_name": "Stop"}))
}

#[test]
fn overlapping_edits_of_one_file_record_only_what_happened() {
    let project = Project::unread(&[("f", "a\nb\n")]);
    let send = |name, id: &str, new: &str| {
        let mut event = event(name, "Edit", &json!({"file_path": "f", "old_string": id, "new_string": new}));
        event["tool_use_id"] = id.into();
        assert_eq!(hook(&project, "claude", event), passed());
    };
    send("PreToolUse", "a", "A");
    send("PreToolUse", "b", "B");
    project.put("f", "A\nb\n");
    send("PostToolUse", "a", "A");
    project.put("f", "A\nB\n");
    send("PostToolUse", "b", "B");
    assert_eq!(project.history(&["show", "edits~1:f"]), "A\nb");
}

#[test]
fn a_hook_given_as_a_program_and_its_arguments_has_its_timeout_kept() {
    let project = Project::unread(&[]).configured("[[verify]]\nrun = 'sleep 600; true {files}'\n");
    let handler = json!({"type": "command", "command": "editgate", "args": ["hook", "claude"], "timeout": 1});
    project.put(".claude/settings.json", json!({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}).to_string());
    assert_eq!(before_write(&project, "f", "x").0, 2);
}

#[test]
fn each_hosts_edit_is_judged_before_and_can_be_undone_after() {
    let edit = |new: &str| json!({"file_path": "f", "old_string": "1", "new_string": new, "a_new_field": 1});
    let patch =
        |new: &str| json!({"command": format!("*** Begin Patch\n*** Update File: f\n-1\n+{new}\n*** End Patch")});
    let hosts = [
        ("claude", "PreToolUse", "PostToolUse", "Edit", edit("BAD"), edit("2")),
        ("codex", "PreToolUse", "PostToolUse", "apply_patch", patch("BAD"), patch("2")),
        ("gemini", "BeforeTool", "AfterTool", "replace", edit("BAD"), edit("2")),
    ];
    for (host, before, after, tool, bad, good) in hosts {
        let project = Project::unread(&[("f", "1\n")]).configured(PER_FILE);
        denied(hook(&project, host, event(before, tool, &bad)), "BAD");
        assert_eq!((hook(&project, host, event(before, tool, &good)), project.text("f")), (passed(), "1\n".into()));
        project.put("f", "2\n");
        for _ in 0..2 {
            assert_eq!(hook(&project, host, event(after, tool, &good)), passed());
        }
        assert_eq!(project.revisions("edit").len(), 1);
        project.ok(&["show", "edits"]).says("! grep BAD");
        project.ok(&["undo", "--by", "s"]);
        assert_eq!(project.text("f"), "1\n");
    }
}

#[test]
fn a_stale_denial_shows_the_diff_and_counts_as_a_read() {
    let project = Project::unread(&[("f", "1\n")]);
    assert_eq!(hook(&project, "claude", event("PostToolUse", "Read", &json!({"file_path": "f"}))), passed());
    project.put("f", "typed\n");
    denied(before_write(&project, "f", "2\n"), "+typed");
    assert_eq!(before_write(&project, "f", "2\n"), passed());
}

#[test]
fn a_subagents_reads_are_its_own() {
    let project = Project::unread(&[("f", "1\n")]);
    let mut read = event("PostToolUse", "Read", &json!({"file_path": "f"}));
    read["agent_id"] = "a".into();
    hook(&project, "claude", read);
    project.no_edit("not_read", "f", "1", "2", &["--session", "s"]);
    project.edit("f", "1", "2", &["--session", "s/a"]);
}

#[test]
fn bytes_other_than_those_that_passed_are_the_sessions_edit_and_only_a_real_difference_is_stale() {
    let project = Project::unread(&[("f", "1\r\n")]);
    assert_eq!(before_write(&project, "f", "2\n"), passed());
    project.put("f", "2\n");
    let mut after = event("PostToolUse", "Write", &json!({"file_path": "f", "content": "2\n"}));
    after["session_id"] = "s".into();
    let told = String::from_utf8(finish(project.command(&["hook", "claude"]), after.to_string()).stdout).unwrap();
    assert!(told.contains("line_endings_changed"), "{told}");
    write(&project, "f", "3\n", "3 formatted\n");
    assert_eq!((project.revisions("edit").len(), project.revisions("observed").len()), (2, 1));
    denied(before_write(&project, "f", "4\n"), "+3 formatted");
}

#[test]
fn an_edit_that_the_host_failed_to_write_adds_no_edit_but_its_old_bytes_are_saved() {
    let project = Project::unread(&[("f", "1\n")]);
    write(&project, "f", "2\n", "1\n");
    assert_eq!((project.revisions("edit").len(), project.history(&["show", "edits:f"])), (0, "1".into()));
}

#[test]
fn a_denial_says_how_to_lift_it_and_the_tools_input_cannot() {
    let project = Project::unread(&[("f", &numbered(200))]);
    let input = json!({"file_path": "f", "content": "x", "allow": ["truncation"]});
    let answer = hook(&project, "claude", event("PreToolUse", "Write", &input));
    denied(answer.clone(), "--allow truncation");
    denied(answer, "editgate --session s ");
}

#[test]
fn other_tools_and_other_places_pass_but_a_broken_gate_denies() {
    let project = Project::unread(&[]).configured("nonsense = 1\n");
    assert_eq!(hook(&project, "claude", event("PreToolUse", "Glob", &json!({"pattern": "*"}))), passed());
    assert_eq!(before_write(&project, "../elsewhere", "x"), passed());
    assert_eq!(before_write(&Project::plain(), "f", "x"), passed());
    denied(before_write(&project, "f", "x"), "bad_config");
    assert_eq!(finish(project.command(&["hook", "claude"]), "{").status.code(), Some(1));
    assert_ne!(stop(&project).0, 2, "the agent could never stop");
}

#[test]
fn the_projects_files_stay_guarded_when_an_edit_or_the_agent_strays_outside() {
    let mut project = Project::unread(&[]).configured(PER_FILE);
    let patch = "*** Begin Patch\n*** Add File: ../elsewhere\n+x\n*** Add File: f\n+BAD\n*** End Patch";
    denied(hook(&project, "codex", event("PreToolUse", "apply_patch", &json!({"command": patch}))), "BAD");
    project.env.insert("CLAUDE_PROJECT_DIR".into(), project.root.clone().into());
    let mut write =
        event("PreToolUse", "Write", &json!({"file_path": project.root.join(".mcp.json"), "content": "{}"}));
    write["cwd"] = json!(project.scratch);
    denied(hook(&project, "claude", write), "protected");
}

#[test]
fn a_verifier_that_would_outlast_the_hosts_timeout_denies() {
    let handler = json!({"type": "command", "command": "editgate hook gemini", "timeout": 300});
    let settings = json!({"hooks": {"BeforeTool": [{"hooks": [handler]}]}}).to_string();
    let project = Project::unread(&[(".gemini/settings.json", &settings)])
        .configured("[[verify]]\nrun = \"sleep 1000 # {files}\"\n");
    let write = event("BeforeTool", "write_file", &json!({"file_path": "f", "content": "x"}));
    denied(hook(&project, "gemini", write), "verify_timeout");
}

#[test]
fn stopping_reports_all_failures_once_until_the_agent_changes_something() {
    let config = "[[verify]]\nrun = \"diff f g\"\n[[verify]]\nrun = \"! grep LATE {files}\"\nhook = \"stop\"\n";
    let project = Project::unread(&[("f", "1\n"), ("g", "0\n")]).configured(config);
    assert_eq!(stop(&project), passed(), "the session has changed nothing");
    write(&project, "f", "LATE\n", "LATE\n");
    let answer = stop(&project);
    assert!(answer.1.contains("! grep LATE"), "{answer:?}");
    denied(answer, "< LATE");
    assert_eq!(stop(&project), passed());
    project.put("g", "LATE\n");
    assert_eq!(stop(&project), passed());
    project.put("g", "0\n");
    write(&project, "f", "LATER\n", "LATER\n");
    denied(stop(&project), "< LATER");
    write(&project, "f", "0\n", "0\n");
    assert_eq!(stop(&project), passed());
    project.put("g", "broken by someone else\n");
    assert_eq!(stop(&project), passed(), "its own changes have been verified");
}

#[test]
fn a_codex_chunk_without_old_lines_is_judged_at_the_end_of_the_file() {
    let project = Project::unread(&[("a.json", "{\n\"k\": 1\n}\n")]);
    let patch = "*** Begin Patch\n*** Update File: a.json\n@@ {\n+\"j\": 2,\n*** End Patch";
    denied(hook(&project, "codex", event("PreToolUse", "apply_patch", &json!({"command": patch}))), "syntax");
}

#[test]
fn stopping_verifies_bytes_other_than_those_that_passed() {
    let project = Project::unread(&[("f", "1\n")]).configured(PER_FILE);
    write(&project, "f", "2\n", "BAD\n");
    denied(stop(&project), "! grep BAD");
    project.put("f", "2\n");
    assert_eq!(stop(&project), passed());
}

#[test]
fn half_a_surrogate_pair_spoils_no_event_and_an_empty_file_can_be_filled() {
    let project = Project::unread(&[("empty", ""), ("f", "1\n")]);
    let bash = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "x\ud83d"}}"#;
    assert_eq!(finish(project.command(&["hook", "claude"]), bash).status.code(), Some(0));
    let fill = |path| event("PreToolUse", "Edit", &json!({"file_path": path, "old_string": "", "new_string": "x"}));
    assert_eq!(hook(&project, "claude", fill("empty")), passed());
    denied(hook(&project, "claude", fill("f")), "exists");
}

#[test]
fn the_agent_is_told_after_its_edit_what_check_would_refuse() {
    let p = Project::unread(&[("f", "a\n")]);
    assert_eq!(before_write(&p, "f", "<<<<<<< ours\n"), passed());
    p.put("f", "<<<<<<< ours\n");
    let mut after = event("PostToolUse", "Write", &json!({"file_path": "f", "content": "<<<<<<< ours\n"}));
    after["session_id"] = "s".into();
    let told: Value =
        serde_json::from_slice(&finish(p.command(&["hook", "claude"]), after.to_string()).stdout).unwrap();
    assert!(told["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("conflict_marker"), "{told}");
}
