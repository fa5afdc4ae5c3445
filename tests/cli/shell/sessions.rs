//! Several writers at once: whose work a change is, and who is stale afterwards.

use super::{IDLE, document, is_saved, recorded, sed, shell_revisions};
use crate::support::{Agent, BINARY, Project};

fn project() -> Project {
    Project::unread(&[("f", &document()), ("g", "1\n")])
}

#[test]
fn what_another_session_lands_during_a_command_stays_that_sessions() {
    let p = project();
    let (agent, host) = (Agent::new(&p, "s"), Agent::new(&p, "host"));
    let call = agent.begin("make");
    p.sh(&sed("2s/.*/early/", "f"));
    p.ok(&["read", "f", "--session", "gate"]);
    p.edit("f", "line 00008", "gated", &["--session", "gate"]);
    host.edit("g", "1", "hosted");
    p.sh(&sed("16s/.*/late/", "f"));
    agent.end(call).nothing();
    p.ok(&["undo", "--by", "s"]);
    assert_eq!([p.text("f"), p.text("g")], [document().replace("line 00008", "gated"), "hosted\n".into()]);
    p.ok(&["diff", "--by", "gate"]).says("+gated");
}

#[test]
fn a_hosts_edit_that_is_written_and_not_yet_reported_is_nobody_elses() {
    let p = project();
    let (agent, host) = (Agent::new(&p, "s"), Agent::new(&p, "host"));
    let (command, edit) = (agent.begin("make"), host.begin_edit("g", "1", "2"));
    p.put("g", "2\n");
    agent.end(command).nothing();
    p.ok(&["checkpoint", "between"]);
    host.end(edit).nothing();
    assert!(recorded(&p).is_empty());
    p.ok(&["undo", "--by", "host"]);
    assert_eq!(p.text("g"), "1\n");
}

#[test]
fn what_a_command_destroyed_is_saved_though_a_hosts_edit_of_the_file_is_under_way() {
    let p = project();
    let (agent, host) = (Agent::new(&p, "s"), Agent::new(&p, "host"));
    p.put("g", "precious\n");
    let command = agent.begin("echo made > g");
    p.put("g", "made\n");
    let edit = host.begin_edit("g", "made", "edited");
    p.put("g", "edited\n");
    agent.end(command);
    host.end(edit);
    assert!(is_saved(&p, "precious"));
    p.ok(&["undo", "--by", "host"]);
    assert_eq!(p.text("g"), "made\n");
}

#[test]
fn a_declined_command_takes_nothing_from_a_session_that_worked_after_it() {
    let p = project();
    let (agent, other) = (Agent::new(&p, "s"), Agent::new(&p, "other"));
    p.sh(&sed("2s/.*/first draft/", "f"));
    agent.begin("declined");
    p.sh(&sed("2s/.*/second draft/", "f"));
    other.edit("f", "line 00008", "edited");
    agent.prompt("next");
    p.ok(&["diff", "--by", "other"]).says("+edited");
}

#[test]
fn a_command_that_destroys_what_landed_during_it_can_be_undone() {
    let p = project();
    let agent = Agent::new(&p, "s");
    let call = agent.begin("git restore g");
    Agent::new(&p, "other").edit("g", "1", "theirs");
    p.sh("git restore g");
    p.ok(&agent.end(call).warned("discarded_work", "out of g").advice());
    assert_eq!(p.text("g"), "theirs\n");
}

#[test]
fn the_gate_called_from_the_shell_is_recorded_once() {
    let p = project();
    let agent = Agent::new(&p, "s");
    agent.prompt("work");
    agent.shell(&format!("{BINARY} --session s write new --text 1")).nothing();
    agent.shell(&format!("{BINARY} --session s record -- rm g")).nothing();
    assert_eq!((recorded(&p), p.revisions("edit").len()), (vec!["g".into()], 1));
    agent.shell(&format!("{BINARY} --session s undo --turn")).nothing();
    assert_eq!((recorded(&p).len(), p.git(&["status", "--porcelain"])), (1, String::new()));
}

#[test]
fn what_changed_while_two_sessions_commands_ran_is_undone_only_by_name() {
    let p = project();
    let (one, two) = (Agent::new(&p, "one"), Agent::new(&p, "two"));
    one.prompt("first");
    let first = one.begin("make");
    p.put("alone", "1\n");
    let second = two.begin("make");
    p.put("either", "1\n");
    one.end(first).nothing();
    p.put("after", "1\n");
    two.end(second).nothing();
    let uncertain: Vec<_> = shell_revisions(&p).into_iter().filter(|entry| entry["uncertain"] == true).collect();
    assert!(uncertain.len() == 1 && uncertain[0]["paths"][0] == "either", "{uncertain:?}");
    assert!(p.ok(&["undo", "--turn", "--by", "one"]).warned("uncertain"));
    p.ok(&["undo", "--all", "--by", "two"]);
    assert!(p.json(&["undo", "--by", "one"])["is_error"] == true);
    assert_eq!(["alone", "either", "after"].map(|path| p.exists(path)), [false, true, false]);
    p.ok(&["undo", uncertain[0]["rev"].as_str().unwrap()]);
    assert!(!p.exists("either"));
}

#[test]
fn a_command_that_overlapped_only_with_a_subagents_is_still_the_turns() {
    let p = project();
    let agent = Agent::new(&p, "s");
    let helper = agent.subagent("a");
    agent.prompt("work");
    let (first, second) = (agent.begin("make"), helper.begin("make"));
    p.put("either", "1\n");
    helper.end(second);
    agent.end(first);
    assert!(!p.ok(&["undo", "--turn"]).warned("uncertain") && !p.exists("either"));
}

#[test]
fn a_declined_command_overlaps_with_others_only_until_its_session_stops() {
    let p = project();
    let (one, two) = (Agent::new(&p, "one"), Agent::new(&p, "two"));
    one.begin("declined");
    let make = |path| {
        let call = two.begin("make");
        p.put(path, "1\n");
        two.end(call)
    };
    make("during");
    one.stop().unwrap();
    make("after");
    p.ok(&["undo", "--all", "--by", "two"]);
    assert!(p.exists("during") && !p.exists("after"));
}

#[test]
fn a_session_is_never_stale_against_its_own_command_but_others_are() {
    let p = project();
    let (agent, other) = (Agent::new(&p, "s"), Agent::new(&p, "other"));
    agent.read("g");
    other.read("g");
    agent.shell("echo 2 >> g; echo 1 > new");
    assert!(other.write("g", "other\n").unwrap_err().contains("stale"));
    p.edit("g", "2", "3", &["--session", "s"]);
    agent.write("new", "2\n").unwrap().nothing();
    agent.shell("git stash -q");
    agent.write("g", "4\n").unwrap().nothing();
}

#[test]
fn a_file_that_someone_changed_since_the_last_command_is_stale_for_a_whole_write() {
    let p = project();
    let agent = Agent::new(&p, "s");
    agent.prompt("work");
    agent.shell("cat *");
    p.put("g", "typed\n");
    p.put("new", "typed\n");
    p.sh("echo typed >> f");
    agent.shell(IDLE);
    for path in ["g", "new"] {
        let reason = agent.write(path, "mine\n").unwrap_err();
        assert!(reason.contains("stale") && reason.contains("+typed"), "{reason}");
        agent.write(path, "mine\n").unwrap();
    }
    agent.shell("cat ./f");
    agent.write("f", &document()).unwrap();
}

#[test]
fn a_command_never_refreshes_a_file_that_was_stale_before_it() {
    for is_read in [true, false] {
        let p = project();
        let agent = Agent::new(&p, "s");
        drop(if is_read { agent.read("g") } else { agent.shell("cat g") });
        p.put("g", "typed\n");
        agent.shell("echo more >> g");
        assert!(agent.write("g", "mine\n").unwrap_err().contains("+typed"));
    }
}

#[test]
fn a_patch_that_adds_a_file_over_one_that_a_person_has_changed_is_stale() {
    let p = Project::unread(&[("f", "1\n")]);
    let agent = Agent::of("codex", &p, "s");
    agent.shell("cat f");
    p.put("f", "1\ntyped\n");
    let patch = "*** Begin Patch\n*** Add File: f\n+2\n*** End Patch";
    let event = serde_json::json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "apply_patch", "tool_input": {"command": patch},
    });
    let denied = crate::support::finish(agent.hook(), event.to_string());
    assert!(denied.status.code() == Some(2) && String::from_utf8_lossy(&denied.stderr).contains("+typed"));
}
