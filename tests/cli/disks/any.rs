//! Names, owners and mounts on the temporary directory's own disk. What needs root or Linux skips without.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;

use crate::support::{BINARY, Project, Reply, finish, is_root};

const USER: u32 = 12_345;

#[test]
fn a_name_that_only_looks_the_same_is_pointed_out() {
    let p = Project::unread(&[("plan\u{a0}b", "x\n")]);
    p.refused("not_found", &["read", "plan b"]).says("U+00A0");
    p.no_edit("not_found", "plan b", "x", "y", &[]).says("U+00A0");
    assert!(p.ok(&["write", "plan b", "--text", "x"]).warned("lookalike"));
    assert!(!p.ok(&["write", "plan c", "--text", "x"]).warned("lookalike"));
}

#[test]
fn what_root_creates_belongs_to_the_directorys_owner() {
    let p = Project::unread(&[]);
    if is_root() {
        chown(&p.root, Some(USER), Some(USER)).unwrap();
        p.ok(&["write", "d/new", "--text", "x"]);
        assert_eq!(["d", "d/new"].map(|path| p.root.join(path).metadata().unwrap().uid()), [USER; 2]);
    }
}

#[test]
fn an_owner_may_edit_a_file_of_a_foreign_group_and_is_told_if_that_loses_rights() {
    let p = Project::unread(&[("plain", "a\n"), ("shared", "a\n")]);
    if !is_root() || cfg!(target_os = "macos") {
        return;
    }
    p.chmod("shared", 0o660);
    p.sh(&format!("cp {BINARY} ../editgate; chown -R {USER} .."));
    for path in ["plain", "shared"] {
        let mut command = p.program(p.scratch.join("editgate"), &["--json", "append", path, "--text", "b"]);
        command.uid(USER).gid(USER);
        assert_eq!(Reply::of(finish(command, "")).succeeded().warned("group_changed"), path == "shared");
    }
}

#[test]
fn a_file_that_is_a_mount_point_is_refused_for_that() {
    let p = Project::new(&[("f", "a\n"), ("g", "a\n")]);
    if is_root() && finish(p.program("sh", &["-c", "unshare -m true"]), "").status.success() {
        let script = "mount --bind g f && exec \"$0\" --json edit f --old a --new b";
        let reply = Reply::of(finish(p.program("unshare", &["-m", "sh", "-c", script, BINARY]), ""));
        assert_eq!((reply.says("mount point").code(), p.text("g")), ("read_only", "a\n".into()));
    }
}

#[test]
fn without_a_mount_a_command_that_finds_the_project_is_refused_or_seen() {
    let p = Project::unread(&[("f", "one\n")]).configured("[stage]\nmount = 'never'\n");
    p.link("../my link", &p.root);
    let link = p.scratch.join("my link");
    for path in [format!("'{}/f'", link.display()), format!("{}/f", link.display()).replace(' ', "\\ ")] {
        p.refused("bad_request", &["run", "--dry-run", "--", "sh", "-c", &format!("echo two > {path}")]);
    }
    p.put("script", format!("echo two > '{}/f'", link.display()));
    let reply = p.ok(&["run", "--dry-run", "--", "sh", "script"]);
    assert!(reply.warned("project_changed"));
    assert_eq!(p.ok(&["status"])["pending"], serde_json::json!([]), "it may as well be a person's work");
    let advice = reply.content().split('`').find_map(|part| part.strip_prefix("editgate restore")).unwrap();
    p.ok(&Vec::from_iter(["restore"].into_iter().chain(advice.replace("PATH", "f").split_whitespace())));
    assert_eq!(p.text("f"), "one\n");
}
