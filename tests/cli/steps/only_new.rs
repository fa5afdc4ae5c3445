//! `only_new`. What real tools print is tested beside the code that reads it.

use serde_json::json;

use super::{CLEAN, FLAWED, linted};
use crate::support::Project;

const ONLY_NEW: &str = "only_new = true";

#[test]
fn old_findings_may_move_or_go_and_only_new_ones_are_shown() {
    let project = linted(&[("a.src", FLAWED)], "", ONLY_NEW);
    let shifted = project.edit("a.src", "top", "top\nand\nmore", &[]);
    assert!(shifted.warned("already_failing") && !shifted.content().contains("verified"), "{}", shifted.content());
    assert_eq!(shifted["verifiers"][0]["status"], "no_new_failures");
    let new = project.no_edit("verify_failed", "a.src", "middle", "use fresh", &["--allow", "already_failing"]);
    assert!(!new.says("<fresh>").says("2 findings from before").content().contains("<old"));
    assert_eq!(
        new["verifiers"][0]["findings"],
        json!([{"path": "a.src", "line": 5, "message": "error: undefined <fresh>"}])
    );
    project.no_edit("verify_failed", "a.src", "bottom", "use old", &[]);
    project.no_edit("verify_failed", "a.src", "use older", "use another", &[]);
    project.ok(&["mv", "a.src", "dir/b.src"]);
    project.edit("dir/b.src", "use older\n", "", &[]);
}

#[test]
fn what_cannot_be_compared_does_not_pass() {
    let project = linted(&[("a.src", FLAWED)], "", ONLY_NEW);
    project.no_edit("verify_failed", "a.src", "top", "crash", &[]).says("internal error");
    project.put("b.src", "crash\n");
    project.no_edit("already_failing", "a.src", "top", "first", &[]);
    project.refused("verify_failed", &["verify"]);
}

#[test]
fn a_new_finding_is_seen_among_more_than_a_result_can_show() {
    let many: String = (0..3000).map(|n| format!("use name{n}\n")).collect();
    let project = linted(&[("a.src", &many)], "", ONLY_NEW);
    project.no_edit("verify_failed", "a.src", "use name1500\n", "use fresh\n", &[]).says("<fresh>");
    project.edit("a.src", "use name1500\n", "", &[]);
}

fn after_a_row_of_edits() -> Project {
    let project = linted(&[("a.src", CLEAN), ("b.src", FLAWED)], "", ONLY_NEW);
    for (number, path) in ["a.src", "b.src", "a.src", "a.src"].into_iter().enumerate() {
        project.edit(path, "middle", &format!("middle\n{number}"), &[]);
    }
    project
}

#[test]
fn a_row_of_edits_takes_one_run_each_and_one_more() {
    assert_eq!(after_a_row_of_edits().lint_runs(), 5);
}

#[test]
fn findings_that_someone_has_mended_meanwhile_are_no_longer_old() {
    for path in ["a.src", "b.src", "new.src"] {
        let project = after_a_row_of_edits();
        project.put(path, String::from_utf8(project.get(path).unwrap_or_default()).unwrap() + "import old\n");
        project.ok(&["read", path]);
        project.no_edit("verify_failed", path, "import old\n", "", &[]).says("<old>");
    }
}

#[test]
fn a_verifier_that_only_warns_warns_of_what_is_new() {
    let project = linted(&[("a.src", FLAWED)], "", "only_new = true\non_fail = 'warn'");
    assert!(!project.edit("a.src", "top", "first", &[]).warned("verify_failed"));
    assert!(!project.edit("a.src", "middle", "use fresh", &[]).says("<fresh>").content().contains("<old>"));
}

#[test]
fn someones_half_typed_line_stops_no_edit_and_excuses_none() {
    let project = linted(&[("a.src", CLEAN)], "", "only_new = true\non_fail = 'hold'");
    project.put("b.src", "unfinished\n");
    assert_eq!(project.edit("a.src", "top", "use x", &[])["deferred"], json!(["lint"]));
    project.ok(&["verify"]);
    project.put("b.src", "done\n");
    project.refused("verify_failed", &["verify"]).says("<x>");
}

#[test]
fn mending_an_error_that_hid_old_ones_can_be_allowed() {
    let project = linted(&[("a.src", FLAWED), ("b.src", "unfinished\n")], "", ONLY_NEW);
    project.no_edit("verify_failed", "b.src", "unfinished", "done", &[]).says("--allow already_failing");
    project.edit("b.src", "unfinished", "done", &["--allow", "already_failing"]);
    project.put(".editgate.toml", project.text(".editgate.toml") + "when = 'finish'\n");
    project.refused("verify_failed", &["promote", "-m", "m"]).says("--allow already_failing");
    project.ok(&["promote", "-m", "m", "--allow", "already_failing"]);
}

#[test]
fn a_new_file_is_not_blamed_for_old_findings_in_what_it_pulls_in() {
    let project = linted(&[("a.src", FLAWED)], "$(printf \"%s\\n\" ./a.src {files} | sort -u)", ONLY_NEW);
    project.ok(&["write", "new.src", "--text", CLEAN]);
}

#[test]
fn so_does_a_row_of_held_steps() {
    let project = linted(&[("a.src", FLAWED)], "", "only_new = true\non_fail = 'hold'");
    for step in ["use x", "use y", "import x"] {
        assert_eq!(project.ok(&["append", "a.src", "--text", &format!("{step}\n")]).code(), "held");
    }
    assert_eq!((project.ok(&["append", "a.src", "--text", "import y\n"]).code(), project.lint_runs()), ("ok", 5));
}
