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
