//! Histories that earlier releases wrote, which every later one has to open whole.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Agent, Project, Reply, finish};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

fn unpacked(name: &str) -> Project {
    let (p, archive) = (Project::plain(), fixture(name).join("project.tar.gz"));
    assert!(finish(p.program("tar", &["-xpzf", archive.to_str().unwrap()]), "").status.success());
    p
}

/// Fields that results have gained since do not count.
fn has_all_of(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => then.iter().all(|(name, then)| has_all_of(&now[name], then)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| has_all_of(now, then))
        }
        _ => now == then,
    }
}

#[track_caller]
fn answers_as_it_did(p: &Project) {
    for line in std::fs::read_to_string(fixture("history-1-turns/answers.jsonl")).unwrap().lines() {
        let (command, field, then): (String, String, Value) = serde_json::from_str(line).unwrap();
        let now = &p.ok(&Vec::from_iter(command.split(' ')))[&field];
        // What an earlier release has verified is not carried over, so more may be owed.
        let is_among = |path| now.as_array().is_some_and(|all| all.contains(path));
        assert!(
            if field == "unverified" { then.as_array().unwrap().iter().all(is_among) } else { has_all_of(now, &then) },
            "{command}:\n{now}\n{then}"
        );
    }
}

#[test]
fn a_history_in_format_1_opens_replays_undoes_and_restores() {
    let p = unpacked("history-1");
    let log = p.ok(&["log"]);
    let kinds: Vec<_> =
        log["revisions"].as_array().unwrap().iter().map(|entry| entry["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["edit", "undo", "edit", "edit", "observed", "edit", "observed", "edit", "observed"]);
    p.history(&["fsck", "--strict"]);
    p.ok(&["show", "first"]).says("Shout").says("grep -q ONE notes.txt");

    let replay = p.ok(&["append", "notes.txt", "--text", "six\n", "--key", "sixth"]);
    assert_eq!(
        (&replay["replayed"], p.text("notes.txt")),
        (&json!(true), "ONE\ntwo\nthree\ntyped\nfive\nsix\n".into())
    );
    p.ok(&["tx", "commit", "--session", "holder"]);
    assert_eq!(p.text("held.txt"), "held\n");
    p.edit("notes.txt", "six", "6", &["--session", "reader", "--dry-run"]);

    p.ok(&["undo", "--all", "--by", "one"]);
    assert_eq!(p.text("notes.txt"), "one\ntwo\nthree\ntyped\nfive\nsix\n");
    p.ok(&["restore", "first", "--force"]);
    assert_eq!(
        (p.text("notes.txt"), p.text("run.sh"), p.mode("run.sh")),
        ("ONE\ntwo\nthree\nfour\nfive\n".into(), "exit\r\n".into(), 0o750)
    );
    assert!(!p.exists("bin") && !p.exists("held.txt"));
}

#[test]
fn a_history_with_turns_a_checkpoint_and_a_cut_opens_whole() {
    let p = unpacked("history-1-turns");
    answers_as_it_did(&p);
    assert_eq!(p.text(".git/editgate/main.git/gate/format"), "2\n");
    p.history(&["fsck", "--strict"]);
    p.ok(&["breaker", "status"]).says("1 would_recover");
    assert!(Agent::new(&p, "second").stop().unwrap_err().contains("new.txt:BAD"));
    p.ok(&["undo", "--turn", "--by", "second"]);
    assert_eq!(
        p.ok(&["--session", "keyed", "write", "keyed.txt", "--text", "once", "--key", "only"])["replayed"],
        true
    );
    p.edit("same.txt", "kept", "read", &["--session", "reader"]);
    p.ok(&["tx", "commit", "--session", "holder"]);
    assert_eq!((p.text("held.txt"), p.exists("new.txt")), ("held".into(), false));

    p.remove("untracked.txt");
    p.ok(&["restore", "before", "--all", "--force"]);
    assert_eq!(
        (p.text("notes.txt"), p.text("untracked.txt")),
        ("ONE\ntwo\ntyped\nfour\nfive\n".into(), "mine\n".into())
    );
}

#[test]
fn a_cut_that_kept_only_a_summary_of_each_file_keeps_its_pending_work_unless_that_is_garbled() {
    let (summaries, owners) = (".git/editgate/main.git/gate/pending", ".git/editgate/main.git/gate/owners");
    let p = unpacked("history-1-turns");
    p.remove(owners);
    assert_eq!(p.ok(&["status"])["pending"], json!(["keyed.txt", "list.txt", "new.txt", "notes.txt", "old.txt"]));

    let p = unpacked("history-1-turns");
    p.remove(owners);
    p.put(summaries, p.text(summaries).replace("first", "firsu"));
    assert_eq!(p.json(&["status"]).code(), "history_damaged");
}

#[test]
fn an_upgrade_waits_for_a_running_process_and_is_made_once() {
    for lock in ["main.turn", "main.git/gate/upkeep", "main.git/gate/snapshot/lock"] {
        let p = unpacked("history-1-turns");
        let held = std::fs::File::open(p.root.join(".git/editgate").join(lock)).unwrap();
        held.lock().unwrap();
        let waiting = [(); 2].map(|()| p.start_until_it_waits(&["status"]));
        assert_eq!(p.text(".git/editgate/main.git/gate/format"), "1\n");
        drop(held);
        waiting.into_iter().for_each(|status| drop(Reply::wait(status).succeeded()));
        answers_as_it_did(&p);
    }
}

#[test]
fn an_upgrade_that_was_killed_is_made_again_and_gc_removes_what_it_left() {
    let p = unpacked("history-1-turns");
    p.sh("cd .git/editgate && mkdir -p main.upgrade/gate main.next/gate && echo 2 > main.next/gate/format");
    answers_as_it_did(&p);
    // On a disk that cannot swap, with the old directory half emptied.
    p.sh("cd .git/editgate && cp -Rp main.git main.next && rm -r main.git/gate");
    answers_as_it_did(&p);
    p.sh("cd .git/editgate && cp -R main.git main.upgrade");
    p.ok(&["gc"]);
    assert!(!p.exists(".git/editgate/main.upgrade") && !p.exists(".git/editgate/main.next"));
    p.sh("ls -d .git/editgate/main.interrupted-*");
}

#[test]
fn a_history_that_cannot_be_upgraded_is_read_and_not_written() {
    let p = unpacked("history-1-turns");
    // Permissions would not stop root.
    p.put(".git/editgate/main.upgrade", "in the way");
    answers_as_it_did(&p);
    let checkpoints = p.ok(&["checkpoint", "--list"]);
    let name = checkpoints["checkpoints"][0]["name"].as_str().unwrap();
    for args in
        [&["tx", "begin"][..], &["write", "other.txt", "--text", "x"], &["gc"], &["checkpoint", "--delete", name]]
    {
        p.json(args).says("cannot upgrade the history").says("main.upgrade");
    }
    assert_eq!(p.ok(&["checkpoint", "--list"]).0, checkpoints.0);
    assert_eq!((p.text(".git/editgate/main.git/gate/format"), p.exists("other.txt")), ("1\n".into(), false));
}
