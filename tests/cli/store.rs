//! Where the history lives, its upkeep, and damage to it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Project, Reply, finish};

#[test]
fn it_is_private_and_holds_only_touched_files() {
    let p = Project::new(&[("f", "1\n"), ("only-read", "x\n")]);
    p.edit("f", "1", "2", &[]);
    assert_eq!(p.history(&["ls-tree", "-r", "--name-only", "edits"]), "f");
    assert_eq!(p.history_path().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn each_worktree_has_its_own_and_it_outlives_the_worktree() {
    let p = Project::new(&[]);
    p.git(&["worktree", "add", "-q", "../side"]);
    let rev = p.ok(&["-C", "../side", "write", "f", "--text", "x\n"]).rev();
    let store = p.ok(&["-C", "../side", "status"]).str("history").to_owned();
    assert_eq!(p.ok(&["log"])["revisions"], json!([]));
    p.git(&["worktree", "remove", "--force", "../side"]);
    assert_eq!(p.git(&["--git-dir", &store, "show", &format!("{rev}:f")]), "x");
}

#[test]
fn it_follows_a_project_that_is_moved_wherever_it_is_stored() {
    let outside_git = Project::plain();
    outside_git.put(".editgate.toml", "");
    let stored_at = |store: &str| Project::unread(&[]).configured(&format!("store = \"{store}\"\n"));
    for mut p in [Project::unread(&[]), outside_git, stored_at("../histories"), stored_at("var/history")] {
        p.put("f", "1\n");
        p.ok(&["append", "f", "--text", "2\n"]);
        p.refused(
            "protected",
            &[
                "write",
                p.history_path().join("HEAD").strip_prefix(&p.root).map_or(".git/x", |inside| inside.to_str().unwrap()),
                "--text",
                "x",
            ],
        );
        fs::rename(&p.root, p.scratch.join("moved")).unwrap();
        p.root = p.scratch.join("moved");
        p.ok(&["undo"]);
        assert_eq!(p.text("f"), "1\n");
    }
}

#[test]
fn editgate_dir_keeps_it_out_of_a_git_directory_that_cannot_take_it() {
    let mut p = Project::unread(&[("f", "1\n")]);
    p.put(".git/editgate", "in the way, for root too");
    p.json(&["read", "f"]).says("EDITGATE_DIR");
    p.env.insert("EDITGATE_DIR".into(), p.scratch.join("stores").into());
    p.ok(&["read", "f"]);
    p.edit("f", "1", "2", &[]);
    assert!(p.history_path().starts_with(p.scratch.join("stores")));
}

#[test]
fn gc_keeps_ids_reads_and_checkpoints() {
    let p = Project::new(&[("f", "0\n"), ("g", "read\n")]);
    let revs: Vec<_> = (0..4).map(|n| p.edit("f", &n.to_string(), &(n + 1).to_string(), &[]).rev()).collect();
    p.ok(&["checkpoint", "kept"]);
    let last = p.edit("f", "4", "5", &[]).rev();
    p.ok(&["gc", "--keep", "1h"]);
    assert_eq!(p.revisions("edit").len(), 5);
    assert!(p.ok(&["gc", "--keep", "0s"]).warned("checkpoint"));
    assert_eq!(p.revisions("edit"), [last, revs[3].clone()]);
    p.refused("unknown_revision", &["restore", &revs[0]]);
    p.history(&["fsck", "--strict"]);
    p.ok(&["show", "kept"]);
    p.ok(&["diff"]);
    p.ok(&["undo"]);
    p.refused("nothing_to_undo", &["undo"]);
    p.put("g", "typed\n");
    p.no_edit("stale", "g", "read", "x", &[]).says("-read\n+typed");
    p.ok(&["checkpoint", "--delete", "kept"]);
    p.ok(&["gc", "--keep", "0s"]);
    assert_eq!(p.history(&["rev-list", "--count", "edits"]), "1");
}

#[test]
fn creations_and_overrides_outlast_their_dropped_revisions() {
    let p = Project::new(&[("long", &"x".repeat(2_000))]);
    p.ok(&["write", "long", "--text", "x", "--allow", "truncation"]);
    p.ok(&["write", "first", "--text", "x"]);
    p.ok(&["write", "last", "--text", "x"]);
    p.ok(&["gc", "--keep", "0s"]);
    p.ok(&["promote", "long", "-m", "Shorten"]);
    assert!(p.git(&["log", "-1"]).contains("Editgate-Allow: truncation long"));
    p.ok(&["restore", "HEAD"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_project_keeps_its_history_when_it_enters_git() {
    let p = Project::plain();
    p.put(".editgate.toml", "");
    let rev = p.ok(&["write", "f", "--text", "x"]).rev();
    let p = p.init(&[], &[]);
    assert_eq!(p.revisions("edit"), [rev]);
    p.ok(&["undo"]);
    p.ok(&["promote", "-m", "Remove f"]);
    assert_eq!(p.git(&["ls-files"]), ".editgate.toml");
}

#[test]
fn it_packs_by_itself_beside_further_edits() {
    let p = Project::new(&[("f", "")]);
    let history = p.history_path();
    let requests = format!("{}\n", json!({"op": "append", "path": "f", "content": "x\n"})).repeat(100);
    let has_pack = || {
        fs::read_dir(history.join("objects/pack"))
            .unwrap()
            .flatten()
            .any(|entry| entry.path().extension().is_some_and(|end| end == "idx"))
    };
    let mut edits = 0;
    while !has_pack() {
        assert!(finish(p.command(&["call"]), &requests).status.success() && edits < 20_000);
        edits += 100;
    }
    p.ok(&["gc"]);
    assert_eq!(p.history(&["rev-list", "--count", "edits"]), (edits + 2).to_string());
    p.history(&["fsck", "--strict"]);
}

#[test]
fn damage_costs_no_working_file_and_has_a_way_out() {
    let p = Project::new(&[("f", "1\n")]);
    p.edit("f", "1", "2", &[]);
    let (history, edit) = (p.history_path(), ["edit", "f", "--old", "2", "--new", "3"]);
    fs::write(history.join("refs/heads/edits"), "").unwrap();
    assert_eq!((p.json(&edit).code(), p.text("f").as_str()), ("history_damaged", "2\n"));
    p.ok(&["doctor"]);
    assert_eq!(p.revisions("edit").len(), 1);

    p.ok(&["gc"]);
    fs::remove_dir_all(history.join("objects")).unwrap();
    let refusal = p.json(&edit);
    assert_eq!((refusal.code(), p.text("f").as_str()), ("history_damaged", "2\n"));
    let way_out = refusal.str("next_action").split('`').find(|part| part.starts_with("mv ")).unwrap();
    assert!(finish(p.program("sh", &["-c", way_out]), "").status.success());
    p.ok(&["read", "f"]);
    p.ok(&edit);
}

#[test]
fn leftovers_of_a_crash_do_not_block_or_spoil_a_change() {
    let p = Project::new(&[("f", "1\n"), ("next", "2\n")]);
    let (history, version) = (p.history_path(), p.version("next"));
    fs::write(history.join("refs/heads/edits.lock"), "").unwrap();
    fs::create_dir_all(history.join("objects").join(&version[..2])).unwrap();
    fs::write(history.join("objects").join(&version[..2]).join(&version[2..]), "").unwrap();
    p.edit("f", "1", "2", &[]);
    p.history(&["fsck", "--strict"]);
}

#[test]
fn a_backup_made_of_hard_links_keeps_its_branch() {
    let p = Project::new(&[("f", "1\n")]);
    p.edit("f", "1", "2", &[]);
    let (branch, backup) = (p.history_path().join("refs/heads/edits"), p.root.with_file_name("backup"));
    fs::hard_link(&branch, &backup).unwrap();
    let then = fs::read(&backup).unwrap();
    for (old, new) in [("2", "3"), ("3", "4"), ("4", "5")] {
        p.edit("f", old, new, &[]);
    }
    assert_ne!(fs::read(&branch).unwrap(), then);
    assert_eq!(fs::read(&backup).unwrap(), then);
}

#[test]
fn a_newer_format_is_refused_clearly() {
    let p = Project::new(&[("f", "1\n")]);
    fs::write(p.history_path().join("gate/format"), "3\n").unwrap();
    Reply::wait(p.start(&["rm", "f"])).says("Upgrade editgate");
    assert!(p.exists("f"));
}

#[test]
fn a_new_worktree_does_not_inherit_the_history_of_its_namesake() {
    let p = Project::new(&[]);
    for _ in 0..2 {
        p.git(&["worktree", "add", "-q", "--detach", "../side"]);
        p.ok(&["-C", "../side", "tx", "begin"]);
        p.git(&["worktree", "remove", "--force", "../side"]);
    }
}

#[test]
fn a_lost_index_is_rebuilt() {
    let p = Project::new(&[("f", "")]);
    let append = ["append", "f", "--text", "x\n", "--key", "k"];
    p.ok(&append);
    p.ok(&["gc"]);
    fs::remove_dir_all(p.history_path().join("gate/index")).unwrap();
    assert_eq!(p.ok(&append)["replayed"], true);
}

#[test]
fn a_failure_that_no_result_carries_goes_to_the_log() {
    let mut p = Project::new(&[("f", "")]);
    let log = p.scratch.join("log");
    p.env.insert("EDITGATE_LOG".into(), log.clone().into());
    // Packing is due after this, and is left to the command below.
    let upkeep = std::fs::File::create(p.history_path().join("gate/upkeep")).unwrap();
    upkeep.lock().unwrap();
    let appends = r#"{"op": "append", "path": "f", "content": "x"}"#.repeat(256);
    assert!(crate::support::finish(p.command(&["call"]), appends).status.success());
    upkeep.unlock().unwrap();
    p.env.insert("PATH".into(), "/nowhere".into());
    p.ok(&["gc", "--auto"]);
    assert!(std::fs::read_to_string(log).unwrap().contains("cannot pack the history: cannot run git"));
}
