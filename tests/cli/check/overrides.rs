//! What lifts a finding, and `--gated`.

use super::{NONE, errors};
use crate::support::{BINARY, Project, numbered};

fn hooked(project: Project) -> Project {
    project.put(".git/hooks/pre-commit", format!("#!/bin/sh\nexec '{BINARY}' check\n"));
    project.chmod(".git/hooks/pre-commit", 0o755);
    project
}

#[test]
fn a_flag_or_the_config_lifts_a_finding_unless_the_config_forbids_it() {
    let project = Project::unread(&[("plan.md", &numbered(200)), ("w", "a\r\n")]);
    project.put("plan.md", "x\n");
    project.put("w", "a\n");
    project.git(&["add", "-A"]);
    assert_eq!(errors(&project, &["--allow", "line_endings_changed"]), ["truncation plan.md"]);
    project.put(".editgate.toml", "[guard]\nallow = ['truncation']\n");
    assert_eq!(errors(&project, &[]), ["line_endings_changed w"]);
    project.put(".editgate.toml", "[guard]\nnever_allow = ['truncation']\n");
    assert!(errors(&project, &["--allow", "truncation"]).contains(&"truncation plan.md".into()));
    project.refused("bad_request", &["check", "--allow", "everything"]).says("conflict_marker");
}

#[test]
fn a_trailer_lifts_one_code_for_one_path() {
    let names = ["with space", "quo\"te", "in-the-body", "other-code"];
    let project = Project::unread(&names.map(|name| (name, "a\r\n")));
    names.iter().for_each(|name| project.put(name, "a\n"));
    let message = "Convert\n\nEditgate-Allow: line_endings_changed in-the-body\n\n\
        Editgate-Allow: line_endings_changed with space\nEditgate-Allow: line_endings_changed \"quo\\\"te\"\n\
        Editgate-Allow: truncation other-code\n";
    project.git(&["commit", "-qam", message]);
    project.commit();
    let left = ["line_endings_changed in-the-body", "line_endings_changed other-code"];
    assert_eq!(errors(&project, &["--range", "HEAD~2..HEAD"]), left);
}

#[test]
fn the_historys_override_lasts_through_the_gates_edits_and_no_others() {
    let project = Project::new(&[("plan.md", &numbered(200))]);
    project.ok(&["write", "plan.md", "--text", "meant\n", "--allow", "truncation"]);
    let undo = project.ok(&["undo"]).rev();
    project.ok(&["undo", &undo]);
    assert_eq!(errors(&project, &["--worktree"]), NONE);
    project.ok(&["read", "plan.md"]);
    project.edit("plan.md", "meant", "still", &[]);
    assert_eq!(errors(&project, &["--worktree"]), NONE);
    project.put("plan.md", "by hand\n");
    assert_eq!(errors(&project, &["--worktree"]), ["truncation plan.md"]);
}

#[test]
fn as_a_hook_it_sees_the_commits_own_index_and_lets_promote_carry_an_override() {
    let project = hooked(Project::new(&[("plan.md", &numbered(200)), ("f", "1\n")]));
    project.put("plan.md", "x\n");
    project.put("f", "2\n");
    assert!(!project.program("git", &["commit", "-am", "oops"]).output().unwrap().status.success());
    project.git(&["add", "plan.md"]);
    project.git(&["commit", "-m", "only f", "f"]);
    project.git(&["checkout", "HEAD", "plan.md"]);

    project.ok(&["write", "plan.md", "--text", "meant\n", "--allow", "truncation"]);
    project.ok(&["promote", "-m", "Shorten"]);
    project.git(&["clone", "-q", ".", "../clone"]);
    project.ok(&["-C", "../clone", "check", "--range", "HEAD~1..HEAD"]);
    project.refused("bad_request", &["-C", "../clone", "check", "--gated"]).says("history");
}

#[test]
fn a_finding_that_is_meant_gets_past_the_hook_by_promotes_flag_or_the_environment() {
    let mut project = hooked(Project::new(&[("f", "a\r\n")]));
    project.ok(&["run", "--", "sh", "-c", "echo a > f"]);
    project.refused("git_failed", &["promote", "-m", "Convert"]).says("--allow line_endings_changed");
    project.ok(&["promote", "-m", "Convert", "--allow", "line_endings_changed"]);
    assert_eq!(errors(&project, &["--range", "HEAD~1..HEAD"]), NONE);
    project.put("f", "a\r\n");
    project.env.insert("EDITGATE_ALLOW".into(), "syntax,line_endings_changed".into());
    project.commit();
    project.env.insert("EDITGATE_ALLOW".into(), "all".into());
    project.refused("bad_request", &["check"]).says("EDITGATE_ALLOW");
}

#[test]
fn as_a_hook_under_autocommit_it_gets_its_turn_in_the_stage() {
    let mut project = hooked(Project::new(&[("f", "1\n")]).configured("autocommit = true\n[[verify]]\nrun = 'true'\n"));
    project.env.insert("EDITGATE_LOCK_TIMEOUT".into(), "1s".into());
    assert!(!project.edit("f", "1", "2", &[]).warned("promote_failed"));
    assert_eq!(project.git(&["show", "HEAD:f"]), "2");
}

#[test]
fn gated_still_answers_after_old_revisions_were_dropped() {
    let project = Project::new(&[("f", "1\n"), ("earlier", "1\n")]);
    project.edit("earlier", "1", "2", &[]);
    project.edit("f", "1", "2", &[]);
    project.edit("f", "2", "3", &[]);
    project.ok(&["gc", "--keep", "0s"]);
    project.git(&["add", "f", "earlier"]);
    assert!(project.ok(&["check", "--gated"]).warned("ungated"));
    project.sh("echo mine >> earlier; git add earlier");
    project.refused("findings", &["check", "--gated"]);
}

#[test]
fn gated_finds_outside_changes_even_under_a_later_edit() {
    let names = ["edited", "outside", "outside-after", "outside-before", "overwritten", "moved"];
    let project = Project::unread(&[]);
    names.iter().for_each(|name| project.put(name, format!("a\n{name}\nz\n")));
    project.commit();
    for name in ["outside", "outside-before", "overwritten"] {
        project.put(name, format!("by hand\n{name}\nz\n"));
    }
    project.ok(&[&["read"], &names[..]].concat());
    for name in ["edited", "outside-after", "outside-before", "moved"] {
        project.edit(name, "z", "Z", &[]);
    }
    project.put("outside-after", "by hand\n");
    project.ok(&["write", "overwritten", "--text", "all new\n"]);
    project.ok(&["mv", "moved", "elsewhere"]);
    project.ok(&["write", "created", "--text", "new\n"]);
    let ungated = ["ungated outside", "ungated outside-after", "ungated outside-before"];
    assert_eq!(errors(&project, &["--worktree", "--gated"]), ungated);
    project.commit();
    assert_eq!(errors(&project, &["--range", "HEAD~1..HEAD", "--gated"]), ungated);
}

#[test]
fn the_history_counts_although_git_stores_other_line_endings() {
    let project = Project::unread(&[]);
    project.git(&["config", "core.autocrlf", "true"]);
    project.put("plan.md", numbered(200).replace('\n', "\r\n"));
    project.put("f", "a\r\nb\r\n");
    project.commit();
    project.ok(&["read", "plan.md", "f"]);
    project.ok(&["write", "plan.md", "--text", "meant\n", "--allow", "truncation"]);
    project.edit("f", "a", "A", &[]);
    assert_eq!(errors(&project, &["--worktree", "--gated"]), NONE);
    project.git(&["add", "-A"]);
    assert_eq!(errors(&project, &["--gated"]), NONE);
}
