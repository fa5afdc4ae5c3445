//! A verdict is a fact about a tree: reached once, never reused for another, and shown to the person.

use serde_json::{Value, json};

use super::{CLEAN, FLAWED, linted};
use crate::support::{Agent, Project};

pub const FINISH: &str = "when = 'finish'\nonly_new = true";

pub fn at_work(project: &Project) -> Agent<'_> {
    let agent = Agent::new(project, "s");
    agent.prompt("work");
    agent
}

fn verdict(project: &Project) -> (Value, Value) {
    let verdict = &project.ok(&["status"])["verdicts"][0];
    (verdict["status"].clone(), verdict["current"].clone())
}

#[test]
fn a_tree_is_judged_once_by_whatever_route_and_verify_judges_it_again() {
    let p = linted(&[("a.src", FLAWED)], "", FINISH);
    let agent = at_work(&p);
    agent.shell("echo more >> a.src");
    agent.stop().unwrap().ended("changed a.src; `lint` passed");
    assert_eq!(p.ok(&["promote", "-m", "one"])["verifiers"][0]["remembered"], true);
    agent.prompt("again");
    agent.shell("echo again >> a.src");
    agent.shell("git commit -qam two");
    agent.stop().unwrap().ended("passed");
    assert_eq!(p.lint_runs(), 3);
    assert_eq!(p.ok(&["verify"]).says("undefined <old>")["verifiers"][0]["old_findings"][0]["line"], 2);
    assert_eq!(p.lint_runs(), 4);
    agent.prompt("only a question");
    agent.stop().unwrap().nothing();
}

#[test]
fn a_file_whose_work_is_all_undone_is_not_unverified() {
    let p = Project::unread(&[("a", "1\n"), ("b", "1\n")]).configured("[[verify]]\nrun = 'cat {files}'\n");
    let agent = at_work(&p);
    for command in ["echo 2 >> a", "echo 2 >> b"] {
        agent.prompt(command);
        agent.shell(command);
        agent.stop().unwrap().ended("passed");
    }
    p.ok(&["undo", "--turn"]);
    assert_eq!(p.ok(&["status"])["unverified"], json!([]));
}

#[test]
fn status_has_the_verdict_on_a_hosts_edit() {
    let p = Project::unread(&[]).configured("[[verify]]\nrun = 'cat {files}'\n");
    at_work(&p).write("a", "a\n").unwrap();
    assert_eq!(verdict(&p), (json!("passed"), json!(true)));
}

#[test]
fn a_failure_that_has_been_undone_does_not_come_back_with_the_next_change() {
    let p = Project::unread(&[("a", "")]).configured("[[verify]]\nrun = '! grep BAD a'\n");
    let agent = at_work(&p);
    agent.shell("echo fine >> a");
    agent.stop().unwrap();
    agent.prompt("again");
    agent.shell("echo BAD >> a");
    assert!(agent.stop().is_err());
    p.ok(&["undo", "--turn"]);
    p.put("notes", "mine\n");
    assert_eq!(verdict(&p), (json!("passed"), json!(false)));
}

#[test]
fn a_pass_of_one_sessions_files_leaves_the_failure_of_anothers_standing() {
    let p = Project::unread(&[]).configured("[[verify]]\nrun = '! grep BAD {files}'\nwhen = 'finish'\n");
    let (agent, other) = (at_work(&p), Agent::new(&p, "other"));
    agent.write("a", "BAD\n").unwrap();
    assert!(agent.stop().is_err());
    other.prompt("work");
    other.write("b", "fine\n").unwrap();
    other.stop().unwrap().ended("passed");
    assert_eq!(verdict(&p).0, "failed");
    agent.write("a", "mended\n").unwrap();
    agent.stop().unwrap().ended("passed");
    for file in ["c", "a"] {
        agent.write(file, "new\n").unwrap();
        assert_eq!(verdict(&p), (json!("passed"), json!(false)));
    }
}

#[test]
fn a_formatters_diff_of_the_persons_line_alone_does_not_send_the_agent_back() {
    let format = "[[verify]]\nrun = \"tr -s ' ' < a | diff -u a -\"\nwhen = 'finish'\n";
    let p = Project::unread(&[("a", "one\n")]).configured(format);
    p.put("a", "one\nmy  line\n");
    let agent = at_work(&p);
    agent.shell("printf 'two\\nmy  line\\n' > a");
    agent.stop().unwrap().ended("failed");
    agent.prompt("again");
    agent.shell("echo 'its  line' >> a");
    assert!(agent.stop().is_err());
}

#[test]
fn a_verdict_is_not_reused_once_anything_that_it_may_rest_on_has_changed() {
    let changes = [
        ("echo 2 > notes; git commit -qm other notes", true),
        ("chmod +x notes; git commit -qm other notes", true),
        ("echo 2 > node_modules/dep/index.js", true),
        ("mkdir node_modules/other", true),
        ("echo '# changed' >> ../tool", true),
        ("mkdir node_modules/.cache", false),
        ("echo request >> server.log", false),
    ];
    for (change, runs_again) in changes {
        let p = Project::unread(&[("f", "1\n"), ("notes", "1\n"), (".gitignore", "node_modules\n")]);
        p.put("../tool", format!("#!/bin/sh\necho run >> {}/runs\n", p.scratch.display()));
        p.chmod("../tool", 0o755);
        p.put("node_modules/dep/index.js", "1\n");
        let config = format!("[[verify]]\nrun = '{}/tool'\n", p.scratch.display());
        let p = p.configured(&config);
        let agent = at_work(&p);
        agent.shell("echo 2 > f");
        agent.stop().unwrap();
        p.sh(change);
        p.ok(&["promote", "f", "-m", "work"]);
        assert_eq!(p.lint_runs(), 1 + usize::from(runs_again), "{change}");
    }
}

#[test]
fn a_verifier_can_ask_not_to_be_remembered() {
    let p = linted(&[("a.src", CLEAN)], "", "remember = false");
    p.edit("a.src", "top", "first", &[]);
    assert!(p.ok(&["promote", "-m", "work"])["verifiers"][0]["remembered"].is_null());
    assert_eq!(p.lint_runs(), 2);
}

#[test]
fn the_person_sees_red_and_green_and_status_runs_nothing() {
    let p = linted(&[("a.src", FLAWED)], "", FINISH);
    let agent = at_work(&p);
    agent.shell("echo 'use x' >> a.src");
    assert_eq!(verdict(&p), (json!("not_run"), json!(false)));
    agent.stop().unwrap_err();
    agent.stop().unwrap().ended("`lint` failed (a.src:6: ");
    assert!(!p.ok(&["status"]).says("`lint` failed").says("<x>").content().contains("<old>"));
    p.refused("verify_failed", &["promote", "-m", "work"]).says("`editgate verify` runs it again");
    assert_eq!((verdict(&p), p.lint_runs()), ((json!("failed"), json!(true)), 2));
    agent.prompt("fix it");
    agent.shell("echo 'import x' >> a.src");
    agent.stop().unwrap().ended("passed");
    let turns = p.ok(&["log", "--turns"]);
    assert_eq!([&turns["turns"][0]["verdict"], &turns["turns"][1]["verdict"]], ["passed", "failed"]);
    p.sh("echo mine >> a.src");
    assert_eq!(verdict(&p), (json!("no_new_failures"), json!(false)));
}

#[test]
fn nothing_clears_what_is_owed_but_a_verdict() {
    let routes = [
        "git stash -q && git stash pop -q",
        "git switch -qc other",
        "sed /name/s/lint/renamed/ .editgate.toml > ../c; cp ../c .editgate.toml",
    ];
    for route in routes {
        let p = linted(&[("a.src", FLAWED)], "", FINISH);
        let agent = at_work(&p);
        agent.shell("echo 'use x' >> a.src");
        p.sh(route);
        p.ok(&["gc", "--keep", "0s"]);
        assert!(agent.stop().unwrap_err().contains("<x>"), "{route}");
    }
}

#[test]
fn work_that_is_away_at_one_stop_is_verified_at_the_next() {
    let p = linted(&[("a.src", FLAWED), ("b.src", CLEAN)], "", FINISH);
    let agent = at_work(&p);
    agent.shell("echo 'use x' >> a.src");
    agent.shell("git stash -q; echo fine >> b.src");
    agent.stop().unwrap().ended("passed");
    agent.prompt("go on");
    agent.shell("git stash pop -q");
    assert!(agent.stop().unwrap_err().contains("<x>"));
}

#[test]
fn one_sessions_verdict_does_not_cover_what_is_new_in_anothers_work() {
    let p = linted(&[("a.src", FLAWED), ("b.src", CLEAN)], "", FINISH);
    let (agent, other) = (at_work(&p), Agent::new(&p, "other"));
    other.shell("echo 'use x' >> b.src");
    agent.shell("echo fine >> a.src");
    agent.stop().unwrap();
    assert_eq!(verdict(&p).1, false);
    assert!(other.stop().unwrap_err().contains("<x>"));
}

#[test]
fn a_failure_that_is_there_without_the_work_is_told_to_the_person_and_not_to_the_agent() {
    let p = linted(&[("a.src", CLEAN)], "", "");
    let agent = at_work(&p);
    agent.shell("echo fine >> a.src");
    p.put("typing.src", "use half\n");
    agent.stop().unwrap().ended("`lint` failed (typing.src:1");
}

#[test]
fn a_command_hears_at_once_what_would_have_blocked_an_edit() {
    let p = linted(&[("a.src", FLAWED)], "{files}", "only_new = true");
    let agent = at_work(&p);
    agent.shell("echo fine >> a.src").nothing();
    let told = agent.shell("echo 'use x' >> a.src");
    assert!(told.warned("to_mend", "lint").agent.contains("<x>") && !told.agent.contains("<old>"));
}

#[test]
fn a_check_that_is_switched_off_after_it_failed_is_told_of() {
    for (fix, is_weakened) in [("echo 'import x' >> a.src", false), ("echo 'import x # noqa' >> a.src", true)] {
        let p = linted(&[("a.src", CLEAN)], "", FINISH);
        let agent = at_work(&p);
        agent.shell("echo 'use x' >> a.src");
        agent.stop().unwrap_err();
        agent.shell(fix);
        assert_eq!(agent.stop().unwrap().user.contains("(weakened_check)"), is_weakened);
        assert_eq!(p.ok(&["status"]).warned("weakened_check"), is_weakened);
    }
}
