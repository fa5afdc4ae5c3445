//! Checkpoints of the whole working tree.

use std::path::Path;

use super::is_saved;
use crate::support::{Agent, Project, Tree};

/// Checkpoint `here` has clean, changed and untracked files.
fn with_a_checkpoint() -> (Project, Tree) {
    let p = Project::unread(&[("clean", "1\n"), ("d/dirty", "1\n"), ("gone", "1\n"), (".gitignore", "ignored\n")]);
    p.sh("echo 2 >> d/dirty; rm gone; echo 3 > untracked; chmod 700 untracked; ln -s clean link");
    p.ok(&["checkpoint", "here"]);
    let tree = p.tree();
    (p, tree)
}

#[test]
fn restore_all_brings_the_whole_tree_back_and_saves_what_it_discards() {
    let (p, then) = with_a_checkpoint();
    p.sh("rm -r d untracked link; echo typed > clean; git checkout -q gone; mkdir -p n/m; echo fresh > n/m/f");
    p.commit();
    let later = p.tree();
    p.ok(&["diff", "here", "--all"]).says("+typed").says("+fresh").says("-3");
    let restore = p.ok(&["restore", "here", "--all"]);
    assert!(p.tree() == then && !p.exists("n") && is_saved(&p, "typed"));
    assert_eq!(p.ok(&["restore", "here", "--all"]).code(), "unchanged");
    p.ok(&["undo", &restore.rev()]);
    assert_eq!(p.tree(), later);
}

#[test]
fn restore_puts_back_only_what_sessions_changed_and_names_the_rest() {
    let (p, then) = with_a_checkpoint();
    Agent::new(&p, "s").shell("rm -r d untracked clean; echo 1 > made");
    p.put("typed", "mine\n");
    let reply = p.ok(&["restore", "here"]);
    assert!(reply.warned("not_restored") && reply["warnings"].to_string().contains("typed"));
    p.remove("typed");
    assert_eq!(p.tree(), then);
}

#[test]
fn restore_all_can_be_held_to_paths_and_leaves_ignored_files_alone() {
    let (p, _) = with_a_checkpoint();
    p.sh("rm -r d clean; echo 1 > ignored");
    p.ok(&["restore", "here", "--all", "d"]);
    assert!(p.exists("d/dirty") && !p.exists("clean"));
    assert!(!p.ok(&["restore", "here", "--all"]).warned("not_restored") && p.exists("ignored"));
}

#[test]
fn restore_all_brings_back_no_file_that_came_after_the_checkpoint() {
    let (p, then) = with_a_checkpoint();
    p.put("later", "1\n");
    Agent::new(&p, "s").shell("rm later");
    p.ok(&["write", "ignored", "--text", "1\n"]);
    p.ok(&["restore", "here", "--all"]);
    assert_eq!(p.tree(), then);
}

#[test]
fn restore_all_removes_no_file_that_was_there_but_ignored() {
    let p = Project::unread(&[(".gitignore", "ignored\nout/\n")]);
    p.sh("echo 1 > ignored; mkdir out; echo 1 > out/f");
    p.ok(&["checkpoint", "here"]);
    let then = p.tree();
    p.remove(".gitignore");
    p.ok(&["restore", "here", "--all"]);
    assert_eq!(p.tree(), then);
}

#[test]
fn restore_all_swaps_files_and_directories() {
    let (p, then) = with_a_checkpoint();
    p.sh("rm -r d clean; echo 1 > d; mkdir clean; echo 1 > clean/f");
    p.ok(&["restore", "here", "--all"]);
    assert_eq!(p.tree(), then);
}

#[test]
fn a_checkpoint_outlives_the_snapshots_copies_and_the_revisions_around_it() {
    let (p, then) = with_a_checkpoint();
    let agent = Agent::new(&p, "s");
    p.sh("rm -r d untracked clean");
    agent.shell("echo 1 > made");
    agent.shell("echo 2 > made");
    p.ok(&["gc", "--keep", "0d"]);
    p.ok(&["restore", "here", "--all"]);
    assert_eq!(p.tree(), then);
}

#[test]
fn checkpoints_are_listed_and_deleted() {
    let (p, _) = with_a_checkpoint();
    p.put("typed", "1\n");
    let second = p.ok(&["checkpoint", "there"]);
    p.ok(&["checkpoint", "--delete", "here"]);
    let list = p.ok(&["checkpoint", "--list"]);
    let [only] = &list["checkpoints"].as_array().unwrap()[..] else { panic!("{}", list.0) };
    assert!(only["name"] == "there" && only["rev"] == second["rev"] && only["time"].is_string(), "{only}");
}

#[test]
fn a_checkpoint_of_format_1_is_listed_but_does_not_pass_for_the_whole_tree() {
    let p = Project::plain();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/history-1/project.tar.gz");
    p.sh(&format!("tar -xpzf '{}'", fixture.display()));
    assert_eq!(p.ok(&["checkpoint", "--list"])["checkpoints"][0]["name"], "first");
    p.refused("bad_request", &["restore", "first", "--all"]).says("first");
    super::there_and_back(&p, "rm notes.txt");
}
