//! Events that come late, twice or never. A command is recorded all the same, in the turn in which it began.

use serde_json::json;

use super::{IDLE, document, is_saved, recorded, sed, turns, uncertain};
use crate::support::{Agent, Call, HOSTS, Project};

fn at_work(p: &Project) -> Agent<'_> {
    let agent = Agent::new(p, "s");
    agent.prompt("good");
    agent.shell("echo 1 > good");
    p.put("typed", "precious\n");
    agent.prompt("bad");
    agent
}

#[track_caller]
fn only_the_bad_turn_is_undone(p: &Project) {
    p.ok(&["undo", "--turn"]);
    p.ok(&["log", "-n", "1"]).says(": bad");
    assert_eq!([p.text("typed"), p.text("good")], ["precious\n", "1\n"]);
}

#[test]
fn a_command_with_no_end_is_recorded_by_whatever_comes_next() {
    let next: [fn(&Agent<'_>); 5] = [
        |_| {},
        |agent| assert!(agent.prompt("next").agent.contains("discarded_work")),
        |agent| assert!(agent.stop().unwrap().user.contains("discarded_work")),
        |agent| drop(agent.shell(IDLE)),
        |agent| drop(agent.subagent("other").shell(IDLE)),
    ];
    for next in next {
        let p = Project::unread(&[]);
        let agent = at_work(&p);
        agent.begin("rm typed");
        p.remove("typed");
        next(&agent);
        only_the_bad_turn_is_undone(&p);
    }
}

#[test]
fn a_command_with_no_start_is_uncertain_and_loses_nothing() {
    let p = Project::unread(&[]);
    let agent = at_work(&p);
    p.remove("typed");
    agent.end(Call::of(agent.before_command("rm typed")));
    assert!(uncertain(&p) == ["typed"] && is_saved(&p, "precious"));
}

#[test]
fn an_event_that_comes_twice_counts_once() {
    for host in HOSTS {
        let p = Project::unread(&[]);
        let agent = Agent::of(host, &p, "s");
        let call = agent.begin("make");
        agent.tell(&call.event);
        p.put("made", "1\n");
        agent.end_with(&call, json!({}));
        p.put("typed", "1\n");
        agent.end_with(&call, json!({}));
        assert_eq!(recorded(&p), ["made"], "{host}");
    }
}

#[test]
fn a_message_typed_during_a_command_begins_no_turn() {
    let p = Project::unread(&[]);
    let agent = at_work(&p);
    let prompt = |text| agent.tell(&agent.event("UserPromptSubmit", json!({"prompt": text, "prompt_id": "p"})));
    prompt("bad");
    let call = agent.begin("rm typed");
    prompt("and also");
    p.remove("typed");
    agent.end(call);
    assert_eq!(turns(&p, "label"), ["bad", "good"]);
    only_the_bad_turn_is_undone(&p);
}

#[test]
fn a_command_in_the_background_belongs_to_the_turn_that_began_it() {
    let p = Project::unread(&[]);
    let agent = at_work(&p);
    let call = agent.begin("sleep 60; rm typed");
    agent.end_with(&call, json!({"tool_response": {"backgroundTaskId": "b"}}));
    agent.tell(&agent.event("Stop", json!({"background_tasks": [{"id": "b", "type": "shell", "status": "running"}]})));
    agent.prompt("later");
    p.remove("typed");
    let id = call.event["tool_use_id"].as_str().unwrap();
    agent.prompt(&format!("<task-notification><tool-use-id>{id}</tool-use-id><status>completed</status>"));
    p.put("afterwards", "1\n");
    only_the_bad_turn_is_undone(&p);
    assert_eq!(recorded(&p), ["typed", "good"]);
}

#[test]
fn a_command_that_may_have_been_declined_is_at_most_uncertain() {
    for host in HOSTS {
        let p = Project::unread(&[("f", "1\n")]);
        let agent = Agent::of(host, &p, "s");
        agent.prompt("work");
        agent.ask(&agent.begin("echo 2 > f"));
        p.put("f", "typed\n");
        agent.prompt("never mind");
        assert_eq!(uncertain(&p), ["f"], "{host}");
    }
}

#[test]
fn every_tool_that_may_write_is_recorded() {
    let calls = [
        ("Monitor", json!({"command": "rm typed"})),
        ("PowerShell", json!({"command": "Remove-Item typed"})),
        ("mcp__files__delete", json!({"path": "typed"})),
    ];
    for (tool, input) in calls {
        let p = Project::unread(&[]);
        let agent = at_work(&p);
        let call = agent.announce(agent.before(tool, input));
        p.remove("typed");
        agent.end(call);
        only_the_bad_turn_is_undone(&p);
    }
}

#[test]
fn an_edit_whose_end_never_comes_is_still_the_sessions() {
    let p = Project::unread(&[("f", &document())]);
    let agent = Agent::new(&p, "s");
    agent.prompt("work");
    agent.begin_edit("f", "line 00003", "edited");
    p.sh(&sed("3s/line 00003/edited/; 4s/line 00004/typed/", "f"));
    p.ok(&["undo", "--turn"]);
    assert_eq!(p.text("f"), document().replace("line 00004", "typed"));
}

#[test]
fn a_turn_is_undone_in_each_work_tree_where_it_has_worked() {
    for works_here_too in [true, false] {
        let p = Project::unread(&[("f", "1\n")]);
        p.git(&["worktree", "add", "-q", "../tree"]);
        p.put("../tree/notes", "never committed\n");
        let agent = at_work(&p);
        let told = agent.shell("git -C ../tree clean -fdq");
        p.ok(&[told.advice(), vec!["--dry-run"]].concat()).says("+never committed");
        if works_here_too {
            agent.shell("rm typed");
        }
        assert!(p.ok(&["undo", "--turn"]).warned("other_work_tree"));
        assert_eq!(["../tree/notes", "typed", "good"].map(|path| p.exists(path)), [true; 3]);
        p.ok(&["undo", "--turn"]);
        assert!(!p.exists("good"));
    }
}

#[test]
fn the_placeholders_of_a_sandbox_are_no_change() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    agent.shell(": > .bashrc; chmod 444 .bashrc");
    agent.shell("rm -f .bashrc");
    assert!(recorded(&p).is_empty());
}
