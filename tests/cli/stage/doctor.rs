//! `doctor`.

use super::{both_ways, verifier};
use crate::support::Project;

fn codes(reply: &crate::support::Reply) -> Vec<&str> {
    reply["warnings"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}

#[test]
fn a_verifier_is_blind_if_it_passes_on_spoiled_files() {
    both_ways(&[("f.txt", "good\n")], &(verifier("grep good f.txt") + "paths = [\"*.txt\"]\n"), |project| {
        let before = project.tree();
        assert_eq!(codes(&project.ok(&["doctor"])), ["no_agent"]);
        assert_eq!(project.tree(), before);
        project.put("../installed/f.txt", "good\n");
        project.put(".editgate.toml", verifier("grep good ../installed/f.txt"));
        assert!(project.ok(&["doctor"]).warned("blind_verifier"));
    });
}

#[test]
fn a_search_for_a_forbidden_pattern_is_blind_only_if_it_looks_elsewhere() {
    let script = "#!/bin/sh\n# Don't commit these.\nif grep -rq 'XX*Y' src; then exit 1; fi\n";
    let project = Project::unread(&[("src/f.txt", "good\n"), ("lint.sh", script), ("words", "one\ntwo\n")]);
    project.put("../installed/f.txt", "good\n");
    let warnings = |command: &str| {
        project.put(".editgate.toml", verifier(command) + "paths = [\"*.txt\"]\n");
        let report = project.ok(&["doctor"]);
        codes(&report)
            .into_iter()
            .filter(|code| *code != "no_agent")
            .map(|code| format!("{code:?}"))
            .collect::<String>()
    };
    for honest in [
        "! grep -n TODO {files}",
        "! grep -rqF 'dbg!(' src",
        r"! grep -r 'print(\|^x\{3\}$' src",
        r"! grep -rE '^(<{7}|>{7}) [0-9a-f]+' src",
        r#"! git grep -n -e"[[:space:]]\+$" -- '*.txt'"#,
        r#"test -z "$(grep -l 'a.*b[0-9]' {files})""#,
        "! grep -f words {files}",
        "sh lint.sh",
    ] {
        assert_eq!(warnings(honest), "", "{honest}");
    }
    for blind in ["! grep -r TODO ../installed", "grep -r TODO src; true", "! grep -q TODO words"] {
        assert_eq!(warnings(blind), "\"blind_verifier\"", "{blind}");
    }
    assert_eq!(warnings(r"! grep -P '(?<=a)b{2}' {files}"), "\"unproven_verifier\"");
}

#[test]
fn a_verifier_that_reads_only_its_manifest_is_blind() {
    let config = verifier("grep -q '{}' tsconfig.json") + "paths = [\"*.ts\", \"tsconfig.json\"]\n";
    let project = Project::unread(&[("tsconfig.json", "{}\n"), ("a.ts", "")]).configured(&config);
    assert!(project.ok(&["doctor"]).warned("blind_verifier"));
}

#[test]
fn old_findings_are_sound_under_only_new_if_spoiled_files_change_them() {
    let table = |command| verifier(command) + "paths = [\"*.txt\"]\n";
    let project = Project::unread(&[("f.txt", "good\nbad\nbad\n")]).configured(&table("! grep -Hnv good f.txt"));
    assert!(project.ok(&["doctor"]).says("2 findings; with `only_new = true`").warned("already_failing"));
    project.put(".editgate.toml", table("! grep -Hnv good f.txt") + "only_new = true\n");
    assert_eq!(codes(project.ok(&["doctor"]).says("2 old findings")), ["no_agent"]);
    project.put(".editgate.toml", table("echo f.txt:2: error: bad; false") + "only_new = true\n");
    assert!(project.ok(&["doctor"]).warned("blind_verifier"));
    project.put(".editgate.toml", table("false") + "only_new = true\n");
    assert!(project.ok(&["doctor"]).warned("already_failing"));
}

#[test]
fn a_config_below_the_root_is_warned_of_unless_it_is_meant_for_another_project() {
    let project = Project::unread(&[(".gitignore", "ignored\n"), ("tests/fixtures/a/.editgate.toml", "")]);
    project.git(&["init", "-q", "nested"]);
    for dir in [".", "ignored", "nested"] {
        project.put(&format!("{dir}/.editgate.toml"), "");
    }
    assert!(!project.ok(&["doctor"]).warned("unread_config"));
    project.put("web/app/.editgate.toml", "");
    assert!(project.ok(&["doctor"]).says("web/app/.editgate.toml").warned("unread_config"));
}

#[test]
fn an_absolute_path_in_a_command_leads_to_the_stage() {
    both_ways(&[("f.txt", "good\n")], "", |project| {
        let config = project.text(".editgate.toml") + &verifier(&format!("grep good {}/f.txt", project.root.display()));
        project.put(".editgate.toml", config);
        let report = project.ok(&["doctor"]);
        assert!(!report.warned("blind_verifier"));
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
