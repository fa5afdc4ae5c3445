//! Repositories of every make.

use super::{NONE, errors};
use crate::support::check::{finds_truncation_and_verifies, made_with};
use crate::support::{Project, REJECTS_BAD};

#[test]
fn it_works_with_sha256_and_with_a_split_index() {
    finds_truncation_and_verifies(&made_with(&["--object-format=sha256"]));
    let split = made_with(&[]);
    split.git(&["config", "core.splitIndex", "true"]);
    split.git(&["update-index", "--split-index"]);
    finds_truncation_and_verifies(&split);
}

#[test]
fn it_works_in_a_linked_worktree() {
    let mut project = made_with(&[]);
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.root = project.scratch.join("linked");
    finds_truncation_and_verifies(&project);
}

#[test]
fn it_works_before_the_first_commit() {
    let project = Project::plain();
    project.git(&["init", "-q"]);
    assert_eq!(errors(&project, &[]), NONE);
    project.put(".editgate.toml", REJECTS_BAD);
    project.put("f.txt", "<<<<<<< BAD\n");
    project.git(&["add", "-A"]);
    assert_eq!(errors(&project, &[]), ["conflict_marker f.txt", "verify_failed f.txt"]);
}

#[test]
fn a_partial_clone_fetches_what_it_lacks_and_a_shallow_one_says_how() {
    let project = made_with(&[]);
    project.put("plan.md", "x\n");
    project.commit();
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", project.root.display());
    project.git(&["clone", "-q", "--filter=blob:none", &url, "../partial"]);
    assert_eq!(errors(&project, &["-C", "../partial", "--range", "HEAD~1..HEAD"]), ["truncation plan.md"]);

    project.git(&["clone", "-q", "--depth=1", &url, "../shallow"]);
    project.ok(&["-C", "../shallow", "check"]);
    let refusal = project.refused("unknown_revision", &["-C", "../shallow", "check", "--range", "HEAD~1..HEAD"]);
    refusal.says("git fetch --unshallow").says("fetch-depth: 0");
    project.git(&["branch", "base", "HEAD~1"]);
    let advice = refusal.str("next_action").split('`').nth(1).unwrap();
    assert!(project.program("sh", &["-c", &format!("cd ../shallow && {advice} -q")]).status().unwrap().success());
    assert_eq!(errors(&project, &["-C", "../shallow", "--range", "origin/base..HEAD"]), ["truncation plan.md"]);
}

#[test]
fn a_wrong_range_and_a_project_outside_git_are_refused() {
    let project = made_with(&[]);
    project.refused("bad_request", &["check", "--range", "main"]);
    project.refused("bad_request", &["check", "--staged", "--worktree"]);
    project.refused("unknown_revision", &["check", "--range=--all..HEAD"]);
    let plain = Project::plain();
    plain.put(".editgate.toml", "");
    plain.refused("bad_request", &["check", "--range", "a..b"]).says("editgate verify");
}
