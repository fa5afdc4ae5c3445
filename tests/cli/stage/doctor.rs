//! `doctor`.

use super::{both_ways, verifier};
use crate::support::Project;

#[test]
fn a_verifier_is_blind_if_it_passes_on_spoiled_files() {
    both_ways(&[("f.txt", "good\n")], &(verifier("grep good f.txt") + "paths = [\"*.txt\"]\n"), |project| {
        let before = project.tree();
        assert_eq!(project.ok(&["doctor"])["warnings"], serde_json::json!([]));
        assert_eq!(project.tree(), before);
        project.put("../installed/f.txt", "good\n");
        project.put(".editgate.toml", verifier("grep good ../installed/f.txt"));
        assert!(project.ok(&["doctor"]).warned("blind_verifier"));
    });
}

#[test]
fn an_absolute_path_is_blind_exactly_when_the_stage_is_not_mounted() {
    both_ways(&[("f.txt", "good\n")], "", |project| {
        let config = project.text(".editgate.toml") + &verifier(&format!("grep good {}/f.txt", project.root.display()));
        project.put(".editgate.toml", config);
        let report = project.ok(&["doctor"]);
        assert_eq!(report["verifiers"][0]["mounted"], !report.warned("blind_verifier"));
    });
}

#[test]
fn verifiers_that_fail_are_missing_or_match_nothing_are_named() {
    let config = verifier("false") + &verifier("no-such-program") + &verifier("true") + "paths = [\"*.none\"]\n";
    let report = Project::unread(&[("f", "")]).configured(&config).ok(&["doctor"]);
    assert!(["already_failing", "verify_unavailable", "idle_verifier"].iter().all(|code| report.warned(code)));
    assert!(!report.warned("blind_verifier"));
}

#[test]
fn a_store_that_git_clean_would_delete_is_warned_of() {
    let project = Project::unread(&[]);
    assert!(!project.ok(&["doctor"]).warned("store_in_work_tree"));
    assert!(
        project.configured("store = \"histories\"\n").ok(&["doctor"]).says("git clean").warned("store_in_work_tree")
    );
}

#[test]
fn a_lost_object_is_repaired_from_the_journal_and_older_damage_is_reported() {
    let project = Project::new(&[("f", "1\n")]);
    let rev = project.edit("f", "1", "2", &[]).rev();
    let objects = project.history_path().join("objects");
    std::fs::remove_file(objects.join(&rev[..2]).join(&rev[2..])).unwrap();
    project.ok(&["doctor"]);
    project.ok(&["show", &rev]);

    project.ok(&["gc"]);
    std::fs::remove_dir_all(objects.join("pack")).unwrap();
    assert_eq!(project.json(&["doctor"]).code(), "history_damaged");
}
