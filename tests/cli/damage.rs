//! Damaged files in the history are not believed, and cost no bytes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Project;

fn files_in(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn replace_in(file: &Path, old: &str, new: &str) {
    fs::write(file, fs::read_to_string(file).unwrap().replace(old, new)).unwrap();
}

#[test]
fn a_garbled_transaction_does_not_land_and_gc_keeps_what_it_holds() {
    let p = Project::new(&[]);
    let gate = p.history_path().join("gate");
    p.ok(&["tx", "begin"]);
    p.ok(&["write", "right", "--text", "held\n"]);
    replace_in(&files_in(&gate.join("sessions"))[0].join("tx"), "right", "wrong");
    p.refused("history_damaged", &["tx", "commit"]);

    let held = &files_in(&gate.join("blobs"))[0];
    fs::File::open(held).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    p.ok(&["gc"]);
    assert!(held.exists());
    p.ok(&["tx", "abort"]);
    p.ok(&["gc"]);
    assert!(!held.exists());
}

#[test]
fn a_garbled_copy_of_a_read_file_is_replaced_when_another_session_reads_it() {
    let p = Project::new(&[("f", "read\n")]);
    fs::write(p.history_path().join("gate/blobs").join(p.version("f")), "XXXX\n").unwrap();
    p.ok(&["read", "f", "--session", "other"]);
    p.put("f", "typed\n");
    p.no_edit("stale", "f", "read", "x", &[]).says("-read\n+typed");
}

fn shards_in(history: &Path) -> Vec<PathBuf> {
    files_in(&history.join("gate/index")).into_iter().filter(|file| file.extension().is_none()).collect()
}

/// As after a restart, the next command replays the journal.
fn reopen_journal(history: &Path) {
    let journal = fs::File::options().write(true).open(history.join("gate/journal")).unwrap();
    journal.set_len(journal.metadata().unwrap().len() - 1).unwrap();
}

fn keyed(key: &str) -> [&str; 6] {
    ["append", "f", "--text", "x\n", "--key", key]
}

#[test]
fn a_damaged_shard_is_rebuilt_also_after_packing() {
    let damages: [fn(&Path); 5] = [
        |shard| fs::write(shard, "").unwrap(),
        |shard| fs::remove_file(shard).unwrap(),
        |shard| replace_in(shard, "key ", "kex "),
        |shard| replace_in(shard, "\"f\"", "\"g\""),
        |shard| {
            let text = fs::read_to_string(shard).unwrap();
            fs::write(shard, &text[..=text.trim_end().rfind('\n').unwrap()]).unwrap();
        },
    ];
    for (damage, next) in damages.iter().flat_map(|damage| [(damage, "log"), (damage, "gc")]) {
        let p = Project::new(&[("f", "")]);
        p.ok(&keyed("k"));
        shards_in(&p.history_path()).iter().for_each(|shard| damage(shard));
        p.ok(&[next]);
        assert_eq!(p.ok(&keyed("k"))["replayed"], true);
        p.ok(&["diff"]).says("+x");
        p.ok(&["undo"]);
    }
}

#[test]
fn replaying_the_journal_does_not_make_an_older_index_current() {
    let p = Project::new(&[("f", "")]);
    p.ok(&keyed("first"));
    let history = p.history_path();
    let older: Vec<_> =
        files_in(&history.join("gate/index")).into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect();
    p.ok(&keyed("packed"));
    p.ok(&["gc"]);
    p.ok(&keyed("in the journal"));
    shards_in(&history).iter().for_each(|shard| fs::remove_file(shard).unwrap());
    older.iter().for_each(|(bytes, file)| fs::write(file, bytes).unwrap());
    reopen_journal(&history);
    assert_eq!(p.ok(&keyed("packed"))["replayed"], true);
}

#[test]
fn a_rebuild_keeps_what_dropped_revisions_said() {
    let p = Project::new(&[("dir/long", &"x".repeat(2_000)), ("removed", "y")]);
    p.chmod("dir/long", 0o640);
    p.ok(&["write", "dir/long", "--text", "x", "--allow", "truncation"]);
    p.ok(&["rm", "removed"]);
    p.ok(&["write", "last", "--text", "x"]);
    p.ok(&["gc", "--keep", "0s"]);
    let history = p.history_path();
    fs::remove_file(history.join("gate/index/manifest.json")).unwrap();
    // With another mode on record, the checkpoint would observe the file again.
    assert!(p.ok(&["checkpoint", "same"])["rev"].is_null());
    assert!(shards_in(&history).iter().any(|shard| fs::read_to_string(shard).unwrap().contains("lifted ")));

    fs::remove_dir_all(history.join("gate/index")).unwrap();
    p.ok(&["diff"]).says("3 files pending").says("dir/long").says("-y");
}

#[test]
fn an_index_that_cannot_be_written_is_rebuilt_in_memory() {
    let p = Project::new(&[("f", "")]);
    p.ok(&keyed("k"));
    let index = p.history_path().join("gate/index");
    fs::remove_dir_all(&index).unwrap();
    fs::write(&index, "in the way, for root too").unwrap();
    p.ok(&["diff"]).says("+x");
}
