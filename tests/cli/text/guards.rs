//! The guards that can be lifted, through the binary.

use crate::support::{Project, numbered};

#[test]
fn each_content_guard_names_its_flag_and_the_revision_records_its_use() {
    let long = numbered(200);
    for (code, name, before, after) in [
        ("truncation", "f", long.as_str(), "x\n"),
        ("placeholder", "f", "a();\nb();\nc();\n", "a();\n// ... rest unchanged\n"),
        ("line_numbers", "f", "a\nb\nc\n", "     1\ta\n     2\tb\n     3\tc\n"),
        ("syntax", "f.yml", "a: 1\n", "a: [\n"),
    ] {
        let project = Project::new(&[(name, before)]);
        let refusal = project.refused(code, &["write", name, "--text", after]);
        assert!(refusal.str("next_action").contains(&format!("--allow {code}")));
        project.no_edit(code, name, before, after, &["--allow", "hard_link"]);
        let revision = project.ok(&["write", name, "--text", after, "--allow", code]).rev();
        assert!(project.history(&["show", "-s", &revision]).contains(&format!("Editgate-Allow: {code} {name}")));
    }
}

#[test]
fn the_config_lifts_a_guard_for_every_change_or_for_none() {
    let config = "[guard]\nallow = ['not_read']\nnever_allow = ['truncation']\n";
    let project = Project::unread(&[("f", &numbered(200))]).configured(config);
    project.edit("f", "line 00001", "x", &[]);
    project.ok(&["read", "f"]);
    let refusal = project.refused("truncation", &["write", "f", "--text", "x\n", "--allow", "truncation"]);
    assert!(!refusal.str("next_action").contains("--allow truncation"));
}

#[test]
fn seen_lines_add_up_move_with_edits_and_include_what_was_supplied() {
    let project = Project::unread(&[("f", &numbered(10))]);
    let rewrite = ["write", "f", "--text", "new\n", "--dry-run"];
    project.ok(&["read", "f", "--lines", "1:4"]);
    project.ok(&["insert", "f", "--after-line", "0", "--text", "a\nb\n"]);
    project.edit("f", "line 00005 of the document", "supplied", &[]);
    project.ok(&["read", "f", "--lines", "9:"]);
    project.refused("partial_read", &rewrite).says("8");
    project.edit("f", "00006", "six", &[]);
    project.refused("partial_read", &[&rewrite[..], &["--expect", &project.version("f")]].concat());
    project.ok(&["read", "f", "--lines", "8:8"]);
    project.ok(&rewrite);
}

#[test]
fn a_file_of_which_no_line_fitted_into_the_output_has_not_been_read() {
    let line = "x".repeat(990) + "\n";
    let project = Project::unread(&[("first", &line.repeat(100)), ("second", &line)]);
    project.ok(&["read", "first", "second"]).says("not shown");
    project.no_edit("not_read", "second", "x", "y", &["--all"]);
}

#[test]
fn a_cut_line_is_unseen_until_it_is_read_raw() {
    let project = Project::new(&[("f", &"x".repeat(2_001))]);
    let rewrite = ["write", "f", "--text", &"y".repeat(2_001)];
    project.refused("partial_read", &rewrite).says("--raw");
    assert!(project.raw(&["read", "f", "--raw"]).status.success());
    project.ok(&rewrite);
}

#[test]
fn the_version_is_judged_before_the_match_and_the_match_before_the_content() {
    let project = Project::new(&[("f.json", "[1, 1]\n")]);
    assert_eq!(project.no_edit("ambiguous", "f.json", "1", "{", &[])["matches"], serde_json::json!([1, 1]));
    project.no_edit("syntax", "f.json", "1", "{", &["--all"]);
    project.put("f.json", "[]\n");
    project.no_edit("stale", "f.json", "1", "{", &[]);
}

#[test]
fn what_check_would_refuse_draws_a_warning_and_one_permit_serves_both() {
    let commands = [
        ("conflict_marker", "printf '<<<<<<< ours\\n' >> f"),
        ("line_endings_changed", "printf 'é\\r\\n' > f"),
        ("encoding_changed", "printf '\\357\\273\\277é\\n' > f"),
    ];
    for (guard, command) in commands {
        let p = Project::new(&[("f", "é\n")]);
        assert!(p.ok(&["run", "--", "sh", "-c", command]).warned(guard), "{guard}");
        assert_eq!(p.json(&["check", "--worktree"])["findings"][0]["code"], guard);
        p.ok(&["undo"]);
        assert!(!p.ok(&["run", "--allow", guard, "--", "sh", "-c", command]).warned(guard));
        p.ok(&["check", "--worktree"]);
        p.ok(&["promote", "-m", "Meant"]);
        p.ok(&["check", "--range", "HEAD~1..HEAD"]);
    }
}
