//! Files of other users, which only root can make.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;

use libtest_mimic::Trial;

use crate::need::{LINUX, ROOT};
use crate::support::{BINARY, Project, Reply, finish};

pub fn tests() -> Vec<Trial> {
    tests! {
        what_root_creates_belongs_to_the_directorys_owner: [ROOT],
        an_owner_may_edit_a_file_of_a_foreign_group_and_is_told_if_that_loses_rights: [ROOT, LINUX],
        what_root_writes_in_a_users_history_stays_that_users: [ROOT],
    }
}

const USER: u32 = 12_345;

fn what_root_creates_belongs_to_the_directorys_owner() {
    let p = Project::unread(&[]);
    chown(&p.root, Some(USER), Some(USER)).unwrap();
    p.ok(&["write", "d/new", "--text", "x"]);
    assert_eq!(["d", "d/new"].map(|path| p.root.join(path).metadata().unwrap().uid()), [USER; 2]);
}

fn an_owner_may_edit_a_file_of_a_foreign_group_and_is_told_if_that_loses_rights() {
    let p = Project::unread(&[("plain", "a\n"), ("shared", "a\n")]);
    p.chmod("shared", 0o660);
    p.sh(&format!("cp {BINARY} ../editgate; chown -R {USER} .."));
    for path in ["plain", "shared"] {
        let mut command = p.program(p.scratch.join("editgate"), &["--json", "append", path, "--text", "b"]);
        command.uid(USER).gid(USER);
        assert_eq!(Reply::of(finish(command, "")).succeeded().warned("group_changed"), path == "shared");
    }
}

fn what_root_writes_in_a_users_history_stays_that_users() {
    let p = Project::unread(&[("f", "")]);
    chown(&p.root, Some(65534), Some(65534)).unwrap();
    let history = p.root.join(".git/editgate/main.git");
    p.ok(&["append", "f", "--text", "x\n"]);
    let user = p.root.metadata().unwrap().uid().to_string();
    let foreign = finish(p.program("find", &[history.to_str().unwrap(), "!", "-user", &user]), "");
    assert_eq!((foreign.status.code(), String::from_utf8(foreign.stdout).unwrap()), (Some(0), String::new()));
}
