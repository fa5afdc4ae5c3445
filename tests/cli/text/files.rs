//! What a file is besides its bytes: mode, owner, extended attributes and other names.

use std::os::unix::fs::MetadataExt;

use crate::support::{Project, is_root};

#[test]
fn mode_owner_and_extended_attributes_stay() {
    let project = Project::new(&[("f", "a\n")]);
    let path = project.root.join("f");
    if is_root() {
        std::os::unix::fs::chown(&path, Some(1234), Some(5678)).unwrap();
    }
    project.chmod("f", 0o2750);
    // Not every file system has them.
    let _ = xattr::set(&path, "user.note", b"kept");
    let facts = || {
        let metadata = path.metadata().unwrap();
        (metadata.mode(), metadata.uid(), metadata.gid(), xattr::get(&path, "user.note").ok())
    };
    let before = facts();
    project.edit("f", "a", "b", &[]);
    assert_eq!(facts(), before);
    project.ok(&["mv", "f", "g"]);
    project.ok(&["mv", "g", "f"]);
    assert_eq!(facts(), before);
}

#[test]
fn a_read_only_file_is_refused_to_root_too() {
    let project = Project::new(&[("f", "a\n")]);
    project.chmod("f", 0o444);
    project.no_edit("read_only", "f", "a", "b", &[]);
    for change in [&["write", "f", "--text", "b"][..], &["append", "f", "--text", "b"], &["rm", "f"]] {
        project.refused("read_only", change);
    }
}

#[test]
fn a_hard_link_is_refused_until_allowed_and_then_only_one_name_changes() {
    let project = Project::new(&[("f", "a\n")]);
    std::fs::hard_link(project.root.join("f"), project.root.join("twin")).unwrap();
    project.no_edit("hard_link", "f", "a", "b", &[]).says("--allow hard_link");
    project.edit("f", "a", "b", &["--allow", "hard_link"]);
    assert_eq!([project.text("f"), project.text("twin")], ["b\n", "a\n"]);
}

#[test]
fn a_symlink_is_followed_and_kept_and_rm_and_mv_act_on_the_link() {
    let project = Project::unread(&[("real", "a\n")]);
    project.link("link", "real");
    project.ok(&["read", "link"]);
    project.edit("real", "a", "b", &[]);
    project.edit("link", "b", "c", &[]);
    project.ok(&["mv", "link", "moved"]);
    assert_eq!(project.root.join("moved").read_link().unwrap().to_str(), Some("real"));
    project.ok(&["rm", "moved"]);
    assert_eq!((project.exists("moved"), project.text("real").as_str()), (false, "c\n"));
}

#[test]
fn a_pipe_a_directory_and_a_loop_of_links_are_not_files() {
    let project = Project::unread(&[("dir/f", "")]);
    assert!(project.program("mkfifo", &["pipe"]).status().unwrap().success());
    project.link("loop", "loop");
    project.refused("not_a_file", &["read", "pipe"]);
    for path in ["pipe", "dir", "loop"] {
        project.refused("not_a_file", &["write", path, "--text", "x"]);
    }
}
