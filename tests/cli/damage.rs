//! Damaged files in the history are not believed, and cost no bytes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Project, Reply, finish, numbered};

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
    files_in(&history.join("gate/index")).into_iter().filter(|file| !file.ends_with("manifest")).collect()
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
    fs::remove_file(history.join("gate/index/manifest")).unwrap();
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

fn flip_byte(file: &Path, at: usize) {
    let mut bytes = fs::read(file).unwrap();
    bytes[at] ^= 0x55;
    fs::set_permissions(file, fs::Permissions::from_mode(0o600)).unwrap();
    fs::write(file, bytes).unwrap();
}

fn loose_file(history: &Path, id: &str) -> PathBuf {
    history.join("objects").join(&id[..2]).join(&id[2..])
}

/// The history's only copy of the untracked file `u` is in a pack, and damaged.
fn with_a_damaged_pack() -> Project {
    let p = Project::new(&[]);
    p.ok(&["write", "u", "--text", &numbered(3_000)]);
    p.ok(&["gc"]);
    let packs = files_in(&p.history_path().join("objects/pack"));
    let pack = packs.iter().find(|file| file.extension().unwrap() == "pack").unwrap();
    let (listing, version) = (p.history(&["verify-pack", "-v", pack.to_str().unwrap()]), p.version("u"));
    let entry = listing.lines().find(|line| line.starts_with(&version)).unwrap();
    flip_byte(pack, entry.split_whitespace().nth(4).unwrap().parse::<usize>().unwrap() + 100);
    p
}

#[test]
fn bytes_that_a_damaged_pack_lists_are_stored_again_and_gc_repairs_the_pack() {
    for change in [&["rm", "u"][..], &["append", "u", "--text", "x"], &["mv", "u", "moved"]] {
        let p = with_a_damaged_pack();
        p.ok(change);
        p.history(&["prune-packed"]);
        p.ok(&["undo"]);
        assert_eq!(p.text("u"), numbered(3_000));
        p.ok(&["gc"]);
        p.history(&["fsck", "--strict"]);
    }
}

#[test]
fn a_damaged_pack_does_not_hide_the_same_bytes_in_another_file() {
    let p = with_a_damaged_pack();
    fs::rename(p.root.join("u"), p.root.join("twin")).unwrap();
    p.ok(&["rm", "twin", "--expect", &p.version("twin")]);
    p.ok(&["undo"]);
    assert_eq!(p.text("twin"), numbered(3_000));
}

#[test]
fn a_damaged_loose_blob_is_written_again_before_a_host_replaces_the_file() {
    let damages: [fn(&Path); 2] = [|blob| fs::remove_file(blob).unwrap(), |blob| flip_byte(blob, 12)];
    for damage in damages {
        let p = Project::new(&[]);
        p.ok(&["write", "u", "--text", "only copy\n", "--session", "s"]);
        damage(&loose_file(&p.history_path(), &p.version("u")));
        let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": p.root, "tool_name": "Write",
            "tool_input": {"file_path": "u", "content": "new\n"}});
        assert!(finish(p.command(&["hook", "claude"]), event.to_string()).status.success());
        assert_eq!(p.history(&["show", "edits:u"]), "only copy");
    }
}

#[test]
fn a_branch_that_went_back_is_moved_forward_again() {
    for next in ["log", "gc"] {
        let p = Project::new(&[("f", "")]);
        p.ok(&keyed("first"));
        p.history(&["pack-refs", "--all"]);
        let second = p.ok(&keyed("second")).rev();
        p.ok(&[next]);
        fs::remove_file(p.history_path().join("refs/heads/edits")).unwrap();
        assert_eq!(p.ok(&keyed("second")).rev(), second);
        assert_eq!((p.text("f").as_str(), p.revisions("edit").len()), ("x\nx\n", 2));
    }
}

/// Three changes that have landed, the journal's path, and where the first one's commit mark starts.
fn with_a_journal() -> (Project, PathBuf, usize) {
    let p = Project::new(&[]);
    let journal = p.history_path().join("gate/journal");
    for name in ["a", "b", "c"] {
        p.ok(&["write", name, "--text", name]);
    }
    let mark = fs::read(&journal).unwrap().windows(9).position(|header| header == b"C\x14\0\0\0\0\0\0\0").unwrap();
    (p, journal, mark)
}

#[test]
fn a_journal_that_was_cut_short_rolls_back_no_committed_change() {
    let (p, journal, mark) = with_a_journal();
    fs::File::options().write(true).open(journal).unwrap().set_len(mark as u64).unwrap();
    assert!(!p.ok(&["status"]).warned("rolled_back"));
    assert_eq!((p.text("a").as_str(), p.revisions("edit").len()), ("a", 3));
}

#[test]
fn the_journal_is_replayed_past_a_damaged_frame() {
    // In the intent, in the mark's length, and in its payload.
    for offset in [-20, 3, 12] {
        let (p, journal, mark) = with_a_journal();
        let history = p.history_path();
        flip_byte(&journal, mark.strict_add_signed(offset));
        // What a power cut may take.
        fs::remove_file(loose_file(&history, &p.version("c"))).unwrap();
        fs::write(history.join("refs/heads/edits"), "").unwrap();
        reopen_journal(&history);
        assert_eq!((p.revisions("edit").len(), p.text("a").as_str()), (3, "a"));
        p.history(&["fsck", "--strict"]);
    }
}

#[test]
fn garbled_or_missing_owners_are_not_believed() {
    let p = Project::new(&[("first", "a\n"), ("second", "a\n")]);
    p.edit("first", "a", "b", &[]);
    p.edit("second", "a", "b", &[]);
    p.ok(&["gc", "--keep", "0s"]);
    let owners = p.history_path().join("gate/owners");
    fs::write(&owners, &fs::read(&owners).unwrap()[..40]).unwrap();
    assert_eq!(p.json(&["status"]).says("gate/owners").code(), "history_damaged");
    fs::remove_file(owners).unwrap();
    assert_eq!(p.json(&["status"]).says("gate/owners").code(), "history_damaged");
}

#[test]
fn a_half_written_record_of_a_read_is_read_again_once_its_writer_is_done() {
    let p = Project::new(&[("f", "one\n")]);
    let history = p.history_path();
    let session = files_in(&history.join("gate/sessions")).remove(0);
    let view = files_in(&session).into_iter().find(|file| !file.ends_with("id")).unwrap();
    let whole = fs::read_to_string(&view).unwrap();

    let mixed = whole.replace(&p.version("f")[..20], &"0".repeat(20));
    for torn in [&whole[..20], &mixed, ""] {
        let lock = fs::File::open(history.with_extension("turn")).unwrap();
        lock.lock().unwrap();
        fs::write(&view, torn).unwrap();
        let edit = p.start_until_it_waits(&["edit", "f", "--old", "one", "--new", "1", "--dry-run"]);
        fs::write(&view, &whole).unwrap();
        lock.unlock().unwrap();
        Reply::wait(edit).succeeded();
    }
}

#[test]
fn a_large_files_saved_copy_is_checked_before_the_file_is_replaced() {
    let damages: [fn(&mut Vec<u8>); 3] = [|_| {}, |bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[5000] ^= 1];
    for (number, damage) in damages.into_iter().enumerate() {
        let p = Project::new(&[("f", &numbered(20_000))]);
        p.ok(&["append", "f", "--text", "one\n"]);
        let (text, version) = (p.text("f"), p.version("f"));
        let object = p.history_path().join("objects").join(&version[..2]).join(&version[2..]);
        let mut bytes = fs::read(&object).unwrap();
        damage(&mut bytes);
        fs::remove_file(&object).and_then(|()| fs::write(&object, bytes)).unwrap();
        assert_eq!(p.ok(&["append", "f", "--text", "two\n"]).warned("history_damaged"), number > 0);
        p.ok(&["undo"]);
        assert_eq!(p.text("f"), text);
    }
}
