//! For `check`, the stage holds exactly an index or a commit, however the working tree differs.

use super::{both_ways, verifier};
use crate::support::Project;

/// Stages a change, so that there is something to check, and has `script` verify it.
#[track_caller]
fn in_snapshot(project: &Project, script: &str) {
    let config = project.text(".editgate.toml");
    project.put(".editgate.toml", config.clone() + &verifier(&format!("set -ex; {script}")));
    project.git(&["add", ".editgate.toml"]);
    assert_eq!(project.ok(&["check", "--staged"])["verifiers"][0]["status"], "passed");
    project.put(".editgate.toml", config);
}

#[test]
fn the_index_wins_over_working_files_that_git_was_told_not_to_look_at() {
    let files = [(".gitignore", "node_modules\n.env\n"), ("assumed", "1\n"), ("deleted", "1\n"), ("tool", "")];
    both_ways(&files, "include = [\".env\"]\n", |project| {
        project.shell(
            "git update-index --assume-unchanged assumed; echo 2 > assumed; rm deleted; chmod +x tool
             ln -s assumed link; git add link; rm link; echo x > intended; git add -N intended
             mkdir node_modules; touch untracked .env node_modules/dep",
        );
        project.in_stage("test -f untracked");
        in_snapshot(
            &project,
            "grep 1 assumed; grep 1 deleted; test ! -x tool; test -L link; test ! -e intended; test ! -e untracked
             test -f .env; test -f node_modules/dep",
        );
        project.in_stage("grep 2 assumed; test ! -e deleted; test ! -e link; test -x tool");
    });
}

#[test]
fn blobs_pass_through_the_projects_filters() {
    both_ways(&[(".gitattributes", "*.up filter=up\n")], "", |project| {
        project.git(&["config", "filter.up.clean", "tr a-z A-Z"]);
        project.git(&["config", "filter.up.smudge", "tr A-Z a-z"]);
        project.shell("echo staged > f.up; git add f.up; echo later > f.up");
        in_snapshot(&project, "grep staged f.up");
    });
}

#[test]
fn a_sparse_checkout_is_verified_whole() {
    both_ways(&[("in/f", "in\n"), ("out/f", "out\n")], "", |project| {
        project.git(&["sparse-checkout", "init", "--cone", "--sparse-index"]);
        project.git(&["sparse-checkout", "set", "in"]);
        assert!(!project.exists("out"));
        in_snapshot(&project, "grep in in/f; grep out out/f");
    });
}

#[test]
fn files_that_are_the_same_in_the_index_are_not_built_again() {
    let project = Project::new(&[(".gitignore", "built\n"), ("f", "1\n")]).configured("");
    project.in_stage("cp -p f built");
    in_snapshot(&project, "test -z \"$(find f -newer built)\"");
    project.in_stage("test -z \"$(find f -newer built)\"");
}
