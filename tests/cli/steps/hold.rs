//! `on_fail = "hold"`.

use serde_json::json;

use super::{CLEAN, FLAWED, linted};
use crate::support::Project;

fn holding() -> Project {
    linted(&[("a.src", CLEAN), ("b.src", CLEAN), ("notes", "1\n")], "", "on_fail = 'hold'")
}

#[test]
fn steps_that_only_pass_together_land_as_one_revision() {
    let project = holding();
    let first = project.edit("a.src", "top", "import x", &[]);
    first.says("nothing is on disk").says("unused <x>");
    assert_eq!((first.code(), project.text("a.src").as_str()), ("held", CLEAN));
    project.ok(&["read", "a.src"]).says("import x");
    assert_eq!(project.edit("b.src", "top", "use y", &[]).code(), "held");
    assert_eq!(project.edit("notes", "1", "2", &[]).code(), "ok");
    assert_eq!(project.listed("default", "held"), json!(["a.src", "b.src"]));
    project.edit("b.src", "use y", "use x", &[]).says("verified by `lint`");
    assert_eq!((project.revisions("edit").len(), project.listed("default", "tx_open")), (2, json!(false)));
    project.ok(&["undo"]);
    assert_eq!([project.text("a.src"), project.text("b.src"), project.text("notes")], [CLEAN, CLEAN, "2\n"]);
}

#[test]
fn taking_a_held_change_back_in_any_way_ends_the_wait() {
    let project = holding();
    let revert = ["edit", "a.src", "--old", "use x", "--new", "top"];
    for way in [&["tx", "abort"][..], &["tx", "drop", "a.src"], &revert] {
        project.edit("a.src", "top", "use x", &[]);
        project.refused("verify_failed", &["tx", "commit"]);
        project.refused("tx_open", &["undo"]);
        project.ok(way);
        assert_eq!((project.listed("default", "tx_open"), project.text("a.src").as_str()), (json!(false), CLEAN));
    }
}

#[test]
fn a_verifier_that_refuses_keeps_a_step_out_of_what_is_held() {
    let project = linted(&[("a.src", CLEAN)], "", "on_fail = 'hold'\n[[verify]]\nrun = '! grep BAD {files}'");
    project.no_edit("verify_failed", "a.src", "top", "use x\nBAD", &[]);
    assert_eq!(project.listed("default", "tx_open"), false);
    project.edit("a.src", "top", "use x", &[]);
    project.no_edit("verify_failed", "a.src", "bottom", "BAD", &[]);
    project.edit("a.src", "middle", "import x", &[]);
    assert_eq!(project.text("a.src"), "use x\nimport x\nbottom\n");
}

#[test]
fn a_held_file_that_someone_saves_is_not_overwritten() {
    let project = holding();
    project.edit("a.src", "top", "use x", &[]);
    project.put("a.src", "theirs\n");
    project.no_edit("stale", "b.src", "top", "import x", &[]).says("tx drop a.src");
    project.ok(&["tx", "drop", "a.src"]);
    assert_eq!(project.edit("b.src", "top", "first", &[]).code(), "ok");
}

#[test]
fn a_repeated_key_gives_the_first_result_before_and_after_the_landing() {
    let project = holding();
    let first = || project.edit("a.src", "top", "use x", &["--key", "one"]);
    assert_eq!((first().code(), first()["replayed"].clone()), ("held", json!(true)));
    let landed = project.edit("b.src", "top", "import x", &["--key", "two"]).rev();
    assert_eq!(
        [first().rev(), project.edit("b.src", "top", "import x", &["--key", "two"]).rev()],
        [landed.as_str(); 2]
    );
}

#[test]
fn a_dry_run_holds_nothing_and_a_commands_dry_run_sees_what_is_held() {
    let project = holding();
    project.no_edit("verify_failed", "a.src", "top", "use x", &["--dry-run"]);
    assert_eq!(project.ok(&["run", "--", "sh", "-c", "echo use x >>a.src; rm notes"]).code(), "held");
    project.refused("tx_open", &["run", "--", "true"]);
    let test = project.ok(&["run", "--dry-run", "--", "sh", "-c", "grep 'use x' a.src && test ! -e notes"]);
    assert_eq!(test.code(), "unchanged");
    project.ok(&["run", "--dry-run", "--", "sh", "-c", "echo import x >>a.src"]).says("+use x\n+import x");
    assert_eq!(project.text("a.src"), CLEAN);
}

#[test]
fn a_failure_that_was_there_before_holds_and_the_advice_lands_it() {
    let project = linted(&[("a.src", CLEAN), ("b.src", FLAWED)], "", "on_fail = 'hold'");
    project.edit("a.src", "top", "first", &[]).says("tx commit --allow already_failing");
    project.ok(&["tx", "commit", "--allow", "already_failing"]);
    assert!(project.text("a.src").starts_with("first"));
}

#[test]
fn the_agent_is_stopped_once_for_what_it_or_a_subagent_holds() {
    let project = holding();
    project.ok(&["--session", "other", "append", "b.src", "--text", "use y\n"]);
    assert_eq!(project.stop_reason(), None);
    project.ok(&["--session", "s/sub", "append", "a.src", "--text", "use x\n"]);
    let reason = project.stop_reason().unwrap();
    assert!(reason.contains("a.src") && reason.contains("--session s/sub") && !reason.contains("b.src"), "{reason}");
    assert_eq!(project.stop_reason(), None);
}

#[test]
fn a_hosts_edit_gets_advice_and_is_judged_at_the_end() {
    let project = linted(&[("a.src", FLAWED)], "{files}", "on_fail = 'hold'\nonly_new = true");
    let advice = project.host_edit("a.src", "top", "import x");
    assert!(advice.contains("additionalContext") && advice.contains("<x>") && !advice.contains("<old>"), "{advice}");
    assert_eq!(project.host_edit("a.src", "middle", "centre"), "");
    assert!(project.stop_reason().unwrap().contains("unused <x>"));
    project.host_edit("a.src", "bottom", "use x");
    assert_eq!((project.stop_reason(), project.listed("s", "unverified")), (None, json!([])));
}
