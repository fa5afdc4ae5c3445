//! Batches, `tx` and keys.

use serde_json::json;

use crate::support::{Barrier, Project, Reply};

const AGREE: &str = "[[verify]]\nrun = \"cmp a b\"\n";

#[test]
fn a_held_changes_conditions_and_verifiers_last_until_it_is_dropped() {
    let p = Project::new(&[("a", "1\n"), ("b", "1\n")]);
    p.ok(&["tx", "begin"]);
    p.edit("a", "1", "2", &["--expect", &format!("b={}", p.version("b")), "--verify", "false"]);
    p.ok(&["write", "c", "--text", "x"]);
    p.refused("already_failing", &["tx", "commit"]).says("commit with --allow");
    p.put("b", "typed\n");
    p.refused("stale", &["tx", "commit"]).says("tx drop a");
    p.ok(&["tx", "drop", "a"]);
    p.ok(&["tx", "commit"]);
    assert_eq!((p.text("a"), p.text("c")), ("1\n".into(), "x".into()));
}

#[test]
fn a_condition_on_a_held_version_fails_once_that_is_dropped() {
    let p = Project::new(&[("a", "1\n"), ("b", "1\n")]);
    p.ok(&["tx", "begin"]);
    let held = p.edit("b", "1", "2", &[]);
    p.edit("a", "1", "2", &["--expect", &format!("b={}", held["files"][0]["version"].as_str().unwrap())]);
    p.ok(&["tx", "commit", "--dry-run"]);
    p.ok(&["tx", "drop", "b"]);
    p.refused("stale", &["tx", "commit"]);
}

#[test]
fn a_held_move_takes_a_later_mode_along() {
    let p = Project::new(&[("a", "1\n")]);
    p.ok(&["tx", "begin"]);
    p.ok(&["mv", "a", "b"]);
    p.chmod("a", 0o600);
    p.ok(&["tx", "commit"]);
    assert_eq!(p.mode("b"), 0o600);
}

#[test]
fn a_batch_is_one_revision_or_nothing() {
    let p = Project::new(&[("a", "1\n"), ("b", "1\n")]);
    let mut batch = vec![
        json!({"op": "edit", "path": "a", "old_string": "1", "new_string": "2"}),
        json!({"op": "rm", "path": "b"}),
        json!({"op": "write", "path": "b/c", "content": "new\n"}),
        json!({"op": "edit", "path": "a", "old_string": "1", "new_string": "3"}),
    ];
    p.refused_with("no_match", &["apply"], json!(batch).to_string()).says("change 4 of 4");
    batch.pop();
    p.json_with(&["apply"], json!(batch).to_string()).succeeded();
    assert_eq!((p.text("a"), p.text("b/c"), p.revisions("edit").len()), ("2\n".into(), "new\n".into(), 1));
    p.ok(&["undo"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn files_swap_names_with_their_modes_and_raise_no_truncation() {
    let long = "long\n".repeat(1_000);
    let p = Project::new(&[("a", &long), ("b", "short\n")]);
    p.chmod("a", 0o700);
    let moves = [("a", "t"), ("b", "a"), ("t", "b")].map(|(from, to)| json!({"op": "mv", "path": from, "to": to}));
    p.json_with(&["apply"], json!(moves).to_string()).succeeded();
    assert_eq!((p.text("a"), p.text("b"), p.mode("b"), p.exists("t")), ("short\n".into(), long, 0o700, false));
}

#[test]
fn a_link_that_the_batch_removed_is_not_followed() {
    let p = Project::new(&[("target", "kept\n")]);
    p.link("link", "target");
    let batch = json!([{"op": "rm", "path": "link"}, {"op": "write", "path": "link", "content": "own\n"}]);
    p.json_with(&["apply"], batch.to_string()).succeeded();
    assert_eq!((p.text("target"), p.text("link")), ("kept\n".into(), "own\n".into()));
}

#[test]
fn held_changes_are_the_sessions_alone_and_are_verified_once() {
    let p = Project::new(&[("a", "1\n"), ("b", "1\n")]).configured(AGREE);
    p.no_edit("verify_failed", "a", "1", "2", &[]).says("tx begin");
    p.ok(&["tx", "begin"]);
    assert_eq!(p.edit("a", "1", "2", &[]).says("not on disk yet").code(), "held");
    assert_eq!(p.raw(&["read", "a", "--raw"]).stdout, b"2\n");
    assert_eq!(p.raw(&["read", "a", "--raw", "--session", "other"]).stdout, b"1\n");
    p.refused("verify_failed", &["tx", "commit"]).says("still open");
    for command in [&["tx", "begin"][..], &["undo"], &["restore", "HEAD"], &["promote", "-m", "x"]] {
        p.refused("tx_open", command);
    }
    assert_eq!(p.edit("b", "1", "2", &["--dry-run"])["verifiers"][0]["status"], "passed");
    p.edit("b", "1", "2", &[]);
    p.ok(&["tx", "diff"]).says("+++ b/a").says("+++ b/b");
    p.history(&["gc", "-q", "--prune=now"]);
    p.ok(&["gc", "--keep", "0s"]);
    p.ok(&["tx", "commit", "-m", "both"]);
    assert_eq!((p.text("a"), p.text("b"), p.revisions("edit").len()), ("2\n".into(), "2\n".into(), 1));
    p.ok(&["tx", "begin"]);
    assert_eq!(p.edit("a", "2", "3", &[]).code(), "held");
}

#[test]
fn syntax_waits_for_the_commit_and_an_allowance_comes_along() {
    let p = Project::new(&[("a.json", "{}\n"), ("b.json", "{}\n")]);
    p.ok(&["tx", "begin"]);
    p.edit("a.json", "{", "[{", &[]);
    p.edit("b.json", "}", "", &["--allow", "syntax"]);
    p.refused("syntax", &["tx", "commit"]).says("a.json");
    p.edit("a.json", "}", "}]", &[]);
    p.ok(&["show", &p.ok(&["tx", "commit"]).rev()]).says("syntax for b.json");
}

#[test]
fn abort_and_drop_put_reads_back_and_free_keys() {
    let p = Project::new(&[("a", "1\n"), ("b", "1\n"), ("c", "1\n")]);
    p.ok(&["tx", "begin"]);
    p.edit("a", "1", "2", &["--key", "k"]);
    assert_eq!(p.edit("a", "1", "2", &["--key", "k"])["replayed"], true);
    p.ok(&["tx", "abort"]);
    p.ok(&["tx", "begin"]);
    p.edit("a", "1", "3", &["--key", "k"]);
    p.edit("b", "1", "3", &[]);
    p.ok(&["mv", "c", "d"]);
    p.put("b", "typed\n");
    p.refused("stale", &["tx", "commit"]).says("tx drop b");
    p.ok(&["tx", "drop", "b", "d"]);
    p.no_edit("stale", "b", "typed", "x", &[]);
    let rev = p.ok(&["tx", "commit"]).rev();
    assert_eq!((p.text("a"), p.text("b"), p.text("c")), ("3\n".into(), "typed\n".into(), "1\n".into()));
    assert_eq!(p.edit("a", "1", "3", &["--key", "k"]).rev(), rev);
}

#[test]
fn a_change_held_during_the_commits_verification_is_not_lost() {
    let p = Project::new(&[("a", "1\n"), ("b", "1\n")]);
    let barrier = Barrier::new(&p, "verify");
    p.ok(&["tx", "begin"]);
    p.edit("a", "1", "2", &[]);
    let commit = p.start(&["tx", "commit", "--verify", &format!("grep -q 2 b || {{ {}; }}", barrier.shell())]);
    barrier.wait_for_arrival();
    p.edit("b", "1", "2", &[]);
    barrier.release();
    Reply::wait(commit).succeeded();
    assert_eq!((p.text("a"), p.text("b")), ("2\n".into(), "2\n".into()));
}

#[test]
fn a_key_replays_its_result_for_any_session_and_lasts_as_long_as_its_revision() {
    let p = Project::new(&[("f", "")]);
    let append = ["append", "f", "--text", "x\n", "--key", "k"];
    p.refused("already_failing", &[&append[..], &["--verify", "false"]].concat());
    let first = p.ok(&append);
    p.ok(&["gc"]);
    let again = p.ok(&[&append[..], &["--session", "other"]].concat());
    assert_eq!((&again["replayed"], &again["rev"], &again["files"]), (&json!(true), &first["rev"], &first["files"]));
    p.refused("key_reused", &["append", "f", "--text", "y\n", "--key", "k"]);
    for _ in 0..2 {
        p.ok(&["append", "f", "--text", "z\n", "--trace-id", "t", "--call-id", "c"]);
    }
    p.refused("key_reused", &["rm", "f", "--key", "t:c:1.0.0"]);
    assert_eq!(p.text("f"), "x\nz\n");
    p.ok(&["gc", "--keep", "0s"]);
    assert!(p.ok(&append)["replayed"].is_null());
}

#[test]
fn a_commits_key_does_not_answer_for_a_later_transaction() {
    let p = Project::new(&[]);
    let commit = ["tx", "commit", "--key", "k"];
    p.ok(&["tx", "begin"]);
    p.ok(&["write", "a", "--text", "x"]);
    assert_eq!(p.ok(&commit).rev(), p.ok(&commit).rev());
    p.ok(&["tx", "begin"]);
    p.ok(&["write", "b", "--text", "x"]);
    p.refused("key_reused", &commit);
}

#[test]
fn a_commit_does_not_land_a_transaction_begun_while_it_was_verified() {
    let p = Project::new(&[]);
    let barrier = Barrier::new(&p, "verify");
    p.ok(&["tx", "begin"]);
    p.ok(&["write", "a", "--text", "x"]);
    let commit = p.start(&["tx", "commit", "--verify", &barrier.shell()]);
    barrier.wait_for_arrival();
    for command in [&["tx", "abort"][..], &["tx", "begin"], &["write", "half", "--text", "x"]] {
        p.ok(command);
    }
    barrier.release();
    assert_eq!((Reply::wait(commit).code(), p.tree().len()), ("bad_request", 0));
}

#[test]
fn a_file_that_became_read_only_or_linked_while_held_is_refused() {
    let p = Project::new(&[("f", "1\n")]);
    p.ok(&["tx", "begin"]);
    p.edit("f", "1", "2", &[]);
    p.chmod("f", 0o444);
    p.refused("read_only", &["tx", "commit"]);
    p.chmod("f", 0o644);
    std::fs::hard_link(p.root.join("f"), p.root.join("twin")).unwrap();
    p.refused("hard_link", &["tx", "commit"]);
    p.ok(&["tx", "commit", "--allow", "hard_link"]);
}

#[test]
fn a_directory_is_listed_as_the_transaction_will_leave_it() {
    let p = Project::new(&[("d/old", "1\n")]);
    p.ok(&["tx", "begin"]);
    p.ok(&["mv", "d/old", "d/e/f/new"]);
    assert_eq!([p.ok(&["read", "d"]).content(), p.ok(&["read", "d/e/f"]).content()], ["d/e/\nd/e/f/\n", "d/e/f/new\n"]);
}

#[test]
fn a_guard_that_a_held_change_lifted_stays_lifted_for_a_fixer() {
    let p = Project::new(&[("f", &crate::support::numbered(200))])
        .configured("[[verify]]\nrun = 'echo short > f'\nfix = true\n");
    for (allow, code) in [("placeholder", "truncation"), ("truncation", "ok")] {
        p.ok(&["tx", "begin"]);
        p.edit("f", "line 00001", "first", &["--allow", allow]);
        assert_eq!(p.json(&["tx", "commit"]).code(), code);
        p.json(&["tx", "abort"]);
    }
    assert_eq!(p.text("f"), "short\n");
}
