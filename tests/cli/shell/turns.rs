//! Listing, showing and undoing turns.

use serde_json::{Value, json};

use super::{document, sed, turns};
use crate::support::{Agent, Project, Reply, finish};

/// Session `one` creates `a` and then `c`; `two` creates `b` in between.
fn three_turns() -> Project {
    let p = Project::unread(&[]);
    for (session, name) in [("one", "a"), ("two", "b"), ("one", "c")] {
        let agent = Agent::new(&p, session);
        agent.prompt("only look");
        agent.shell("ls");
        agent.prompt(&format!("make {name}"));
        agent.shell(&format!("echo {name}{name} > {name}"));
    }
    p
}

fn files(project: &Project) -> String {
    project.tree().into_keys().collect()
}

#[test]
fn the_log_lists_the_turns_that_changed_something_newest_first() {
    let p = three_turns();
    assert_eq!([turns(&p, "label"), turns(&p, "session")], [["make c", "make b", "make a"], ["one", "two", "one"]]);
    let of_two = p.ok(&["log", "--turns", "--by", "two"]);
    assert_eq!((of_two["turns"].as_array().unwrap().len(), &of_two["turns"][0]["paths"]), (1, &json!(["b"])));
    assert!(of_two["turns"][0]["time"].is_string());
    p.ok(&["log", "--turns", "-n", "1"]).says("older");
}

#[test]
fn a_label_is_the_prompts_first_line_cut_to_200_characters() {
    let p = Project::unread(&[]);
    let agent = Agent::new(&p, "s");
    for prompt in ["first\nsecond", &"é".repeat(300), ""] {
        agent.prompt(prompt);
        agent.shell("echo 1 >> f");
    }
    let labels = turns(&p, "label");
    assert_eq!((labels[0].as_str(), labels[1].chars().count(), labels[2].as_str()), ("", 200, "first"));
}

#[test]
fn without_an_id_undo_goes_back_through_the_callers_turns_and_for_a_person_through_all() {
    let cases: [(&[&str], &[&str]); 3] =
        [(&[], &["ab", "a", ""]), (&["--session", "one"], &["ab", "b"]), (&["--by", "two"], &["ac"])];
    for (who, stages) in cases {
        let (p, undo) = (three_turns(), [&["undo", "--turn"], who].concat());
        for left in stages {
            p.ok(&undo);
            assert_eq!(files(&p), *left);
        }
        p.refused("nothing_to_undo", &undo);
    }
}

#[test]
fn a_turn_is_named_by_its_id_or_the_start_of_it() {
    let p = three_turns();
    let id = &turns(&p, "id")[1];
    let diff = p.ok(&["diff", &format!("--turn={id}")]);
    assert!(!diff.says("+bb").content().contains("+cc"));
    p.ok(&["diff", "--turn"]).says("+cc");
    p.ok(&["undo", &format!("--turn={}", &id[..8]), "--dry-run"]).says("-bb");
    let undo = p.ok(&["undo", &format!("--turn={id}")]);
    assert_eq!(files(&p), "ac");
    assert_eq!(p.json(&["undo", &format!("--turn={id}")])["is_error"], true);
    assert_eq!(p.json(&["undo", "--turn=nonsense"])["is_error"], true);
    p.ok(&["undo", &undo.rev()]);
    p.ok(&["undo", &format!("--turn={id}")]);
    assert_eq!(files(&p), "ac");
}

#[test]
fn undoing_a_turn_is_one_revision_and_keeps_the_work_of_others_in_the_same_file() {
    let p = Project::unread(&[("f", &document())]);
    let agent = Agent::new(&p, "s");
    agent.prompt("work");
    agent.shell(&sed("2s/.*/own/", "f"));
    p.sh(&sed("s/line 00006/typed/", "f"));
    agent.edit("f", "line 00010", "own");
    Agent::new(&p, "other").shell(&sed("s/line 00014/other/", "f"));
    p.ok(&["append", "f", "--text", "own\n", "--session", "s"]);
    let diff = p.ok(&["diff", "--turn", "--by", "s"]);
    assert!(diff.content().matches("\n+own").count() == 3 && !diff.content().contains("+typed"), "{}", diff.content());
    p.ok(&["undo", "--turn", "--by", "s"]);
    assert_eq!(p.text("f"), document().replace("line 00006", "typed").replace("line 00014", "other"));
    assert_eq!(p.revisions("undo").len(), 1);
}

#[test]
fn a_turn_that_later_work_overlaps_is_refused_whole() {
    let p = three_turns();
    Agent::new(&p, "one").shell("echo 1 > d");
    p.put("c", "typed\n");
    p.refused("conflict", &["undo", "--turn"]);
}

#[test]
fn a_subagents_work_belongs_to_its_parents_turn_and_to_no_session_with_a_like_name() {
    for undo in ["--turn", "--all"] {
        let p = Project::unread(&[]);
        let agent = Agent::new(&p, "s");
        agent.prompt("delegate");
        agent.subagent("x").shell("echo 1 > a");
        agent.subagent("y").write("b", "1\n").unwrap();
        agent.shell("echo 1 > c");
        Agent::new(&p, "s2").shell("echo 1 > d");
        assert_eq!(p.ok(&["log", "--turns", "--by", "s"])["turns"][0]["paths"], json!(["a", "b", "c"]));
        p.ok(&["undo", undo, "--by", "s"]);
        assert_eq!(files(&p), "d");
    }
}

#[test]
fn a_turn_can_be_begun_shown_and_undone_without_hooks() {
    let p = Project::unread(&[]);
    let call =
        |request: Value| Reply::of(finish(p.command(&["call", "--session", "s"]), request.to_string())).succeeded();
    let first = p.ok(&["turn", "by flag", "--session", "s"]);
    p.ok(&["write", "a", "--text", "aa\n", "--session", "s"]);
    call(json!({"op": "turn", "label": "by JSON"}));
    p.ok(&["record", "--session", "s", "--", "cp", "a", "b"]);
    let log = call(json!({"op": "log", "turns": true}));
    assert_eq!((&log["turns"][0]["label"], &log["turns"][1]["id"]), (&json!("by JSON"), &first["turn"]));
    call(json!({"op": "diff", "turn": "last"})).says("b/b");
    call(json!({"op": "undo", "turn": first["turn"]}));
    assert_eq!(files(&p), "b");
    call(json!({"op": "undo", "turn": "last"}));
    assert_eq!(files(&p), "");
}

#[test]
fn the_diff_of_a_turn_has_what_came_back_out_of_its_stash() {
    let p = Project::unread(&[("f", "1\n")]);
    let agent = Agent::new(&p, "s");
    agent.prompt("Add a line");
    for command in ["echo added >> f", "git stash -q", "git stash pop -q"] {
        agent.shell(command);
    }
    p.ok(&["diff", "--turn"]).says("+added");
}
