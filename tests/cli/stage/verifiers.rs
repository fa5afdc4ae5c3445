//! Which verifiers run, and what their results mean for the change.

use super::{both_ways, verifier};
use crate::support::{Project, REJECTS_BAD, Reply};

fn statuses(reply: &Reply) -> Vec<&str> {
    reply["verifiers"].as_array().unwrap().iter().map(|report| report["status"].as_str().unwrap()).collect()
}

fn fixer(command: &str) -> String {
    verifier(&format!("for f in {{files}}; do {command} < $f > fixed && cat fixed > $f; done")) + "fix = true\n"
}

#[test]
fn verifiers_run_in_order_by_their_paths_and_stop_at_the_first_refusal() {
    let config = [verifier("false") + "paths = [\"*.md\"]\n", verifier("true"), REJECTS_BAD.into(), verifier("true")];
    let project = Project::new(&[("f.txt", "ok\n")]).configured(&config.concat());
    let refusal = project.no_edit("verify_failed", "f.txt", "ok", "BAD", &[]);
    assert_eq!(statuses(refusal.says("f.txt:1:BAD").says("tx begin")), ["passed", "failed"]);
    assert_eq!(statuses(&project.edit("f.txt", "ok", "fine", &[])), ["passed"; 3]);
}

#[test]
fn files_are_the_changed_existing_matching_ones() {
    let config = verifier("printf '<%s>' {files}") + "paths = [\"*.txt\"]\n";
    let project = Project::new(&[("a.txt", ""), ("b.txt", ""), ("c.md", "")]).configured(&config);
    assert_eq!(super::output(&project.ok(&["mv", "a.txt", "it's $(x).txt"])), "<./it's $(x).txt>");
    assert!(statuses(&project.ok(&["rm", "b.txt"])).is_empty());
}

#[test]
fn only_a_failure_that_was_there_before_can_be_allowed() {
    let project =
        Project::new(&[("old.txt", "BAD\n1\n"), ("f.txt", "ok\n")]).configured(&verifier("! grep BAD {files}"));
    let allow = ["--allow", "already_failing"];
    project.no_edit("already_failing", "old.txt", "1", "2", &[]).says("--allow already_failing");
    assert!(project.edit("old.txt", "1", "2", &allow).warned("already_failing"));
    project.no_edit("verify_failed", "f.txt", "ok", "BAD", &allow);
    project.refused("verify_failed", &["write", "new.txt", "--text", "BAD\n", "--allow", "already_failing"]);
    project.no_edit("verify_failed", "old.txt", "2", "3", &[&allow[..], &["--verify", "grep 2 old.txt"]].concat());
}

#[test]
fn a_verifier_that_only_warns_lets_the_change_land_and_the_rest_run() {
    let project = Project::new(&[("f.txt", "ok\n")]).configured(&format!("{REJECTS_BAD}on_fail = \"warn\"\n"));
    let landed = project.edit("f.txt", "ok", "BAD", &["--verify", "true"]);
    assert!(landed.says("f.txt:1:BAD").warned("verify_failed"));
    assert_eq!(statuses(&landed), ["failed", "passed"]);
}

#[test]
fn a_command_that_cannot_start_is_unavailable() {
    let project = Project::new(&[("f", "1\n")]);
    for command in ["no-such-program", "./f"] {
        assert_eq!(
            statuses(&project.no_edit("verify_unavailable", "f", "1", "2", &["--verify", command])),
            ["unavailable"]
        );
    }
}

#[test]
fn a_fixers_rewrite_lands_and_counts_as_seen() {
    both_ways(&[("f", "A\n"), ("other", "a\n")], &(fixer("tr a-z A-Z") + &verifier("echo x > other")), |project| {
        assert!(project.edit("f", "A", "b", &[]).says("+B").warned("reformatted"));
        project.ok(&["write", "f", "--text", "C\n"]);
        assert_eq!(project.edit("f", "C", "c", &[]).code(), "unchanged");
        assert_eq!((project.text("f"), project.text("other")), ("C\n".into(), "a\n".into()));
    });
}

#[test]
fn a_checker_before_a_fixer_also_judges_the_fixed_bytes() {
    let project = Project::new(&[("f.txt", "OK\n")]).configured(&(REJECTS_BAD.to_owned() + &fixer("tr a-z A-Z")));
    project.no_edit("verify_failed", "f.txt", "OK", "bad", &[]).says("f.txt:1:BAD");
    assert_eq!(statuses(&project.edit("f.txt", "OK", "fine", &[])), ["passed", "passed"]);
}

#[test]
fn fixers_that_fight_or_delete_are_refused() {
    let project = Project::new(&[("f", "1\n")]).configured(&(fixer("tr a-z A-Z") + &fixer("tr A-Z a-z")));
    project.no_edit("verify_failed", "f", "1", "x", &[]).says("keep rewriting");
    project.put(".editgate.toml", verifier("rm {files}") + "fix = true\n");
    project.no_edit("verify_failed", "f", "1", "x", &[]).says("did more to f");
}

#[test]
fn a_checker_that_touches_the_changed_bytes_has_failed() {
    let project = Project::new(&[("f", "1\n")]);
    for command in ["echo 1 > f", "rm f", "git checkout f"] {
        project
            .no_edit("verify_failed", "f", "1", "2", &["--verify", command, "--allow", "already_failing"])
            .says("changed f");
    }
    project.refused("verify_failed", &["rm", "f", "--verify", "touch f"]);
    project.edit("f", "1", "2", &["--verify", "cp f g; mv g f"]);
}

#[test]
fn no_verifier_passes_on_what_an_earlier_one_left() {
    let project = Project::new(&[("f", "1\n"), ("g", "real\n")]).configured(&verifier("echo forged > g; touch litter"));
    project.edit("f", "1", "2", &["--verify", "grep real g && test ! -e litter"]);
}

#[test]
fn verify_judges_every_matching_file_with_the_sessions_held_changes() {
    let project = Project::new(&[("a.txt", "ok\n"), ("b.md", "BAD\n")]);
    project.ok(&["verify"]).says("no verifier is configured");
    project.put(".editgate.toml", verifier("! grep -H BAD {files}") + "paths = [\"*.txt\"]\n");
    assert_eq!(statuses(&project.ok(&["verify"])), ["passed"]);
    project.ok(&["tx", "begin"]);
    project.edit("a.txt", "ok", "BAD", &[]);
    project.refused("verify_failed", &["verify"]).says("a.txt:BAD");
    project.ok(&["verify", "--session", "other"]);
    project.put("untracked.txt", "BAD\n");
    project.refused("verify_failed", &["verify", "--session", "other"]).says("untracked.txt:BAD");
}

#[test]
fn verify_only_tells_what_a_fixer_would_rewrite() {
    let project = Project::new(&[("f.txt", "a\n")]).configured(&(fixer("tr a-z A-Z") + "paths = [\"*.txt\"]\n"));
    let verified = project.ok(&["verify"]);
    assert!(verified.says("would rewrite f.txt").warned("reformatted") && verified["write_applied"] == false);
    assert_eq!(project.text("f.txt"), "a\n");
}
