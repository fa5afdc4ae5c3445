//! `when = "finish"`, and what `promote` verifies.

use serde_json::json;

use super::{CLEAN, FLAWED, linted};

const ONLY_NEW: &str = "when = 'finish'\nonly_new = true";

#[test]
fn an_edit_names_what_it_skipped_until_that_passes() {
    let project = linted(&[("a.src", CLEAN), ("notes", "1\n")], "", "when = 'finish'\n[[verify]]\nrun = 'true'");
    assert!(project.edit("notes", "1", "2", &[])["deferred"].is_null());
    let landed = project.edit("a.src", "top", "import x", &[]);
    assert_eq!((landed["deferred"].clone(), project.lint_runs()), (json!(["lint"]), 0));
    assert!(!landed.content().contains("verified"), "{}", landed.content());
    project.refused("verify_failed", &["verify"]);
    assert_eq!(project.listed("default", "unverified"), json!(["a.src"]));
    project.edit("a.src", "bottom", "use x", &[]);
    project.ok(&["verify"]);
    assert_eq!(project.listed("default", "unverified"), json!([]));
}

#[test]
fn a_transactions_commit_and_check_run_it() {
    let project = linted(&[("a.src", CLEAN)], "", "when = 'finish'");
    project.ok(&["tx", "begin"]);
    project.edit("a.src", "top", "import x", &[]);
    project.refused("verify_failed", &["tx", "commit"]);
    project.ok(&["tx", "abort"]);
    project.edit("a.src", "top", "import x", &[]);
    assert_eq!(project.json(&["check", "--worktree"])["findings"][0]["code"], "verify_failed");
}

#[test]
fn promote_verifies_exactly_what_it_would_commit() {
    let project = linted(&[("a.src", CLEAN), ("b.src", CLEAN)], "", "when = 'finish'");
    project.edit("a.src", "top", "import x", &[]);
    project.edit("b.src", "top", "use x", &[]);
    project.put("half-typed.src", "use nothing\n");
    let head = project.git_state();
    project.refused("verify_failed", &["promote", "a.src", "-m", "half"]).says("--no-verify");
    project.refused("verify_failed", &["promote", "a.src", "--dry-run"]);
    assert!(project.git_state() == head);
    assert_eq!(project.ok(&["promote", "-m", "whole"])["verifiers"][0]["status"], "passed");
    assert_eq!(project.listed("default", "unverified"), json!([]));
    project.edit("a.src", "middle", "use y", &[]);
    project.ok(&["promote", "--no-verify", "-m", "anyway"]);
    assert_eq!(project.listed("default", "verdicts")[0]["current"], false);
}

#[test]
fn promote_and_check_compare_with_head_across_a_move() {
    let project = linted(&[("a.src", FLAWED)], "", ONLY_NEW);
    project.ok(&["mv", "a.src", "b.src"]);
    project.ok(&["mv", "b.src", "c.src"]);
    project.edit("c.src", "middle", "use fresh", &[]);
    let refused = project.refused("verify_failed", &["promote", "-m", "m"]);
    assert_eq!(refused["verifiers"][0]["findings"].as_array().unwrap().len(), 1, "{}", refused.content());
    project.git(&["add", "-A"]);
    let found = project.json(&["check", "--staged"])["findings"][0].clone();
    assert_eq!((&found["path"], &found["line"]), (&json!("c.src"), &json!(3)), "{found}");
    project.edit("c.src", "use fresh", "centre", &[]);
    project.git(&["add", "-A"]);
    project.ok(&["check", "--staged"]);
    project.ok(&["promote", "-m", "m"]);
}

#[test]
fn a_session_answers_for_its_own_work_and_its_subagents_and_nobody_elses() {
    let long = format!("{CLEAN}1\n2\n3\n");
    let project = linted(&[("a.src", &long), ("b.src", CLEAN)], "", ONLY_NEW);
    project.ok(&["--session", "s", "read", "a.src"]);
    project.edit("a.src", "top", "first", &["--session", "s"]);
    project.put("a.src", project.text("a.src") + "use persons\n");
    project.ok(&["--session", "other", "append", "b.src", "--text", "use others\n"]);
    project.ok(&["--session", "s/sub", "write", "c.src", "--text", "use subs\n"]);
    let reason = project.stop_reason().unwrap();
    assert!(reason.contains("<subs>") && !reason.contains("<persons>") && !reason.contains("<others>"), "{reason}");
    project.ok(&["--session", "s/sub", "undo"]);
    assert_eq!(project.stop_reason(), None);
    let all = project.refused("verify_failed", &["verify"]);
    assert!(!all.says("<others>").content().contains("<persons>"));
}

#[test]
fn a_damaged_state_file_does_not_pass_for_nothing_to_verify() {
    let project = linted(&[("a.src", CLEAN)], "", ONLY_NEW);
    project.ok(&["--session", "s", "append", "a.src", "--text", "use x\n"]);
    project.refused("verify_failed", &["verify"]);
    let script = "for file in gate/verdicts gate/coverage gate/runs/*; do echo damaged >\"$file\"; done";
    assert!(project.program("sh", &["-ec", script]).current_dir(project.history_path()).status().unwrap().success());
    assert!(project.stop_reason().unwrap().contains("<x>"));
}

#[test]
fn an_undo_is_never_refused_but_has_to_be_verified() {
    let project = linted(&[("a.src", CLEAN)], "", ONLY_NEW);
    project.edit("a.src", "top", "import x", &[]);
    project.edit("a.src", "bottom", "use x", &[]);
    project.ok(&["verify"]);
    assert_eq!(project.ok(&["undo"])["deferred"], json!(["lint"]));
    project.refused("verify_failed", &["verify"]);
}

#[test]
fn autocommit_needs_the_verifiers_that_a_hosts_edit_has_skipped() {
    let project = linted(&[("a.src", CLEAN)], "", "");
    project.put(".editgate.toml", format!("autocommit = true\n{}", project.text(".editgate.toml")));
    project.host_edit("a.src", "top", "use x");
    assert!(!project.git(&["show", "HEAD:a.src"]).contains("use x"));
    assert!(project.stop_reason().unwrap().contains("<x>"));
}

#[test]
fn autocommit_waits_for_the_step_that_completes_the_work() {
    for keys in ["when = 'finish'", "on_fail = 'hold'"] {
        let project = linted(&[("a.src", CLEAN), ("b.src", CLEAN)], "", keys);
        project.put(".editgate.toml", format!("autocommit = true\n{}", project.text(".editgate.toml")));
        let head = project.git(&["rev-parse", "HEAD"]);
        project.host_edit("a.src", "top", "use x");
        assert_eq!(project.git(&["rev-parse", "HEAD"]), head);
        project.host_edit("b.src", "top", "import x");
        assert_eq!(project.git(&["diff", "--name-only", &head, "HEAD"]), "a.src\nb.src");
    }
}

#[test]
fn a_step_that_waits_keeps_no_other_change_from_its_autocommit() {
    let project = linted(&[("a.src", CLEAN), ("b.src", CLEAN), ("notes", "1\n")], "", "when = 'finish'");
    project.put(".editgate.toml", format!("autocommit = true\n{}", project.text(".editgate.toml")));
    assert!(project.edit("a.src", "top", "use x", &[]).warned("promote_failed"));
    project.edit("notes", "1", "2", &[]);
    project.edit("b.src", "top", "first", &[]);
    assert_eq!(project.listed("default", "pending"), json!(["a.src"]));
}
