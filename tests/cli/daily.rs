//! What the person types and reads every day.

use serde_json::json;

use crate::support::{Agent, Project, REJECTS_BAD, numbered};

const CONVERSATIONS: [&str; 2] = ["3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c", "3f2a7777-7b4d-4e8a-9c55-0d1e2f3a4b5c"];

fn text(p: &Project, args: &[&str]) -> String {
    let output = p.raw(args);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn work<'a>(p: &'a Project, conversation: usize, prompt: &str, old: &str) -> Agent<'a> {
    let agent = Agent::new(p, CONVERSATIONS[conversation]);
    drop(agent.prompt(prompt));
    drop(agent.shell(&format!("sed s/{old}/{prompt}/ a.txt > t; mv t a.txt")));
    agent
}

fn project() -> Project {
    Project::unread(&[("a.txt", &numbered(30))])
}

fn last_turn(p: &Project) -> String {
    p.ok(&["log", "--turns"])["turns"][0]["id"].as_str().unwrap().into()
}

#[test]
fn sessions_have_distinct_short_names_that_every_option_takes() {
    let p = project();
    work(&p, 0, "first", "00010");
    work(&p, 1, "second", "00020");
    for command in
        [&["log"][..], &["log", "--turns"], &["diff"], &["blame", "a.txt"], &["status"], &["sessions"], &["review"]]
    {
        let shown = text(&p, command);
        assert!(shown.contains("claude-3f2a ") && shown.contains("claude-3f2a7") && !shown.contains("7b4d"), "{shown}");
    }
    assert_eq!(p.ok(&["log", "--by", "claude-3f2a"])["revisions"][0]["session"], CONVERSATIONS[0]);
    p.ok(&["--session", "claude-3f2a7", "undo"]);
    assert_eq!(p.text("a.txt"), numbered(30).replace("00010", "first"));
}

#[test]
fn redo_reverses_undos_newest_first() {
    let p = project();
    let states = [
        p.text("a.txt"),
        (work(&p, 0, "first", "00010"), p.text("a.txt")).1,
        (work(&p, 0, "second", "first"), p.text("a.txt")).1,
    ];
    p.refused("nothing_to_undo", &["redo"]);
    for (command, state) in [("undo", 1), ("undo", 0), ("redo", 1), ("undo", 0), ("redo", 1), ("redo", 2)] {
        p.ok(&[command, "--turn"][..if command == "undo" { 2 } else { 1 }]);
        assert_eq!(p.text("a.txt"), states[state], "{command}");
    }
    p.refused("nothing_to_undo", &["redo"]);
}

#[test]
fn near_misses_work_or_name_the_right_form() {
    let p = project();
    work(&p, 0, "first", "00010");
    let turn = last_turn(&p);
    p.refused("bad_request", &["revert"]).says("undo --turn");
    p.refused("bad_request", &["undo", "a.txt"]).says("undo --turn --path a.txt");
    for words in [&["undo", "--turn", &turn][..], &["undo", &turn], &["undo", "--turn", "a.txt"]] {
        assert_eq!(p.ok(&[words, &["--dry-run"]].concat()).code(), "dry_run");
    }
    for words in [
        &["show", &turn][..],
        &["diff", "--turn", &turn],
        &["review", "--turn", &turn],
        &["log", "-p", "--since", "1 hour ago"],
    ] {
        p.ok(words).says("+line first");
    }
    assert_eq!(p.ok(&["log", "--since", "2090-01-01"])["revisions"], json!([]));
    assert_eq!(p.ok(&["diff", "--stat"])["stat"], json!([{"path": "a.txt", "added": 1, "removed": 1}]));
    p.ok(&["commit", "-m", "x"]);
}

#[test]
fn a_committed_turn_can_be_reviewed_and_a_hunk_of_it_rejected() {
    let p = project().configured(REJECTS_BAD);
    let agent = work(&p, 0, "first", "00010");
    drop(agent.shell("git commit -qam work; sed s/00020/later/ a.txt > t; mv t a.txt"));
    agent.stop().unwrap().ended("passed");
    let review = p.ok(&["review", "--turn"]);
    assert_eq!(review.says("passed")["hunks"].as_array().unwrap().len(), 2);
    assert!(p.ok(&["undo", "--hunk", review["hunks"][0]["id"].as_str().unwrap()]).warned("reverts_commit"));
    assert_eq!(p.text("a.txt"), numbered(30).replace("00020", "later"));
}

#[test]
fn status_has_the_turns_since_the_persons_commit_and_fits_one_screen() {
    let p = project().configured(REJECTS_BAD);
    work(&p, 0, "old", "00001");
    p.commit();
    drop(work(&p, 0, "committed", "00002").shell("git commit -qam work"));
    let agent = work(&p, 1, "BAD", "00003");
    drop(agent.shell("for n in $(seq 40); do echo BAD > $n.txt; done"));
    agent.stop().unwrap_err();
    let shown = text(&p, &["status"]);
    assert!(
        shown.lines().count() < 24
            && shown.contains("failed")
            && shown.contains("committed")
            && !shown.contains(" old"),
        "{shown}"
    );
    assert!(!shown.contains(".git"), "{shown}");
}

#[test]
fn status_names_the_persons_work_that_is_gone_until_its_advice_is_followed() {
    let p = project();
    p.sh("echo mine >> a.txt; echo notes > notes");
    let (agent, before) = (Agent::new(&p, "ann"), p.tree());
    drop(agent.prompt("Tidy up"));
    agent.edit("a.txt", "mine\n", "").nothing();
    drop(agent.shell("rm notes"));
    for left in [2, 1] {
        let status = p.ok(&["status"]);
        assert_eq!(status["removed"].as_array().unwrap().len(), left, "{}", status.content());
        p.ok(&Vec::from_iter(status.str("next_action").split('`').nth(1).unwrap().split(' ').skip(1)));
    }
    assert_eq!((p.tree(), &p.ok(&["status"])["removed"]), (before, &json!([])));
}

#[test]
fn status_names_work_in_other_work_trees() {
    let p = project();
    p.git(&["worktree", "add", "-q", "../other"]);
    p.ok(&["-C", "../other", "--session", "ann", "write", "new", "--text", "1\n"]);
    p.ok(&["status"]).says("1 pending").says("other");
}

#[test]
fn what_a_turn_holds_is_shown_joins_its_other_half_and_goes_with_it() {
    let config = "[[verify]]\nrun = \"! grep -q use a.txt || grep -q define a.txt\"\non_fail = \"hold\"\n";
    let p = project().configured(config);
    let (agent, hold) = (Agent::new(&p, "ann"), |old, new| p.edit("a.txt", old, new, &["--session", "ann"]));
    p.ok(&["read", "a.txt", "--session", "ann"]);
    for (prompt, old) in [("wanted", "00002"), ("unwanted", "00004")] {
        drop(agent.prompt(prompt));
        assert_eq!(hold(old, if prompt == "wanted" { "use" } else { "use too" }).code(), "held");
    }
    p.ok(&["status"]).says("not on disk yet: a.txt");
    assert!(p.ok(&["undo", "--turn"]).warned("held_dropped"));
    agent.edit("a.txt", "00020", "define").warned("held_landed", "a.txt");
    assert_eq!(p.text("a.txt"), numbered(30).replace("00002", "use").replace("00020", "define"));
}

#[test]
fn a_turn_is_not_undone_in_a_file_where_a_later_one_holds_more() {
    let p = Project::unread(&[]).configured("[[verify]]\nrun = \"! grep -q use a\"\non_fail = \"hold\"\n");
    let agent = Agent::new(&p, "ann");
    let hold = |text| ["a", "b"].map(|file| p.ok(&["write", file, "--text", text, "--session", "ann"]));
    drop(agent.prompt("first"));
    agent.write("c", "on disk\n").unwrap();
    hold("use\n");
    let first = format!("--turn={}", p.ok(&["log", "--turns"])["turns"][0]["id"].as_str().unwrap());
    drop(agent.prompt("second"));
    hold("use\nmore\n");
    for file in ["a", "b"] {
        p.refused("conflict", &["undo", &first, "--path", file]).says("later turn");
    }
}
