//! Mounts inside the project, and sparse files.

use libtest_mimic::Trial;

use crate::need::{HOLES, MOUNT_NAMESPACES, USER_NAMESPACES};
use crate::support::{BINARY, Project, Reply, finish};

pub fn tests() -> Vec<Trial> {
    tests! {
        a_file_that_is_a_mount_point_is_refused_for_that: [MOUNT_NAMESPACES],
        a_diff_may_empty_a_directory_that_is_a_mount_point: [USER_NAMESPACES],
        a_dry_run_leaves_mounts_in_a_shared_directory_alone_whatever_their_flags: [USER_NAMESPACES],
        what_cannot_be_read_in_a_shared_directory_does_not_count_as_removed: [USER_NAMESPACES],
        a_directory_that_cannot_have_an_overlay_is_copied: [USER_NAMESPACES],
        a_file_with_holes_takes_no_room_in_the_stage: [HOLES],
    }
}

/// Runs `script`, with editgate as `$0`, in a user and mount namespace of its own.
fn with_own_mounts(project: &Project, script: &str) -> Reply {
    Reply::of(finish(project.program("unshare", &["-Urm", "sh", "-ec", script, BINARY]), b""))
}

fn a_file_that_is_a_mount_point_is_refused_for_that() {
    let p = Project::new(&[("f", "a\n"), ("g", "a\n")]);
    let script = "mount --bind g f && exec \"$0\" --json edit f --old a --new b";
    let reply = Reply::of(finish(p.program("unshare", &["-m", "sh", "-c", script, BINARY]), ""));
    assert_eq!((reply.says("mount point").code(), p.text("g")), ("read_only", "a\n".into()));
}

fn a_diff_may_empty_a_directory_that_is_a_mount_point() {
    let p = Project::new(&[("volume/f", "a\n")]);
    p.put("../patch", "--- a/volume/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n");
    with_own_mounts(&p, "mount --bind volume volume; \"$0\" --json apply ../patch").succeeded();
    assert!(p.exists("volume") && !p.exists("volume/f"));
}

fn a_dry_run_leaves_mounts_in_a_shared_directory_alone_whatever_their_flags() {
    let project = Project::new(&[(".gitignore", "node_modules/\n")]);
    // The second user namespace locks the flags of these mounts.
    let script = r#"
        mkdir node_modules; mount -t tmpfs -o nosuid,nodev,noexec,noatime none node_modules
        mkdir -p 'node_modules/a b/hidden'; mount -t tmpfs none 'node_modules/a b/hidden'
        mount -t tmpfs -o strictatime,nodiratime none 'node_modules/a b'
        touch node_modules/file; mount --bind .gitignore node_modules/file
        unshare -Ur "$0" --json run --dry-run -- sh -ec '
            touch node_modules/.new "node_modules/a b/new"; echo more >> node_modules/file'
        test ! -e node_modules/.new; test ! -e 'node_modules/a b/new'
    "#;
    assert!(with_own_mounts(&project, script).succeeded().warned("shared_changed"));
    assert_eq!(project.text(".gitignore"), "node_modules/\n");
}

fn what_cannot_be_read_in_a_shared_directory_does_not_count_as_removed() {
    let project = Project::new(&[(".gitignore", "node_modules/\n")]);
    let script = r#"
        mkdir -p node_modules/closed/inner; mount -t tmpfs none node_modules/closed/inner
        chmod 0 node_modules/closed; trap 'chmod 700 node_modules/closed' EXIT
        setpriv --bounding-set -dac_override,-dac_read_search "$0" --json run touch new
    "#;
    assert!(!with_own_mounts(&project, script).succeeded().warned("shared_changed") && project.exists("new"));
}

fn a_directory_that_cannot_have_an_overlay_is_copied() {
    let project = Project::new(&[(".gitignore", "node_modules/\n")]);
    let script = r#"
        mkdir -p node_modules/inner; mount -t tmpfs none node_modules/inner; echo 1 > node_modules/inner/f
        "$0" --json run -- sh -ec 'grep -q 1 node_modules/inner/f; echo 2 > node_modules/inner/f'
        grep -q 1 node_modules/inner/f || echo changed
    "#;
    let reply = with_own_mounts(&project, script);
    assert!(reply.succeeded().warned("shared_changed"));
}

fn a_file_with_holes_takes_no_room_in_the_stage() {
    let mut p = Project::new(&[("f", "x\n")]);
    p.env.insert("EDITGATE_CACHE_DIR".into(), p.scratch.join("stages").into());
    p.sh("printf start > disk.img; dd if=/dev/zero of=disk.img bs=1 count=0 seek=60000000 2> /dev/null; printf end >> disk.img");
    let sum = String::from_utf8(finish(p.program("cksum", &["disk.img"]), "").stdout).unwrap();
    let verifier =
        format!("test \"$(cksum disk.img)\" = '{}' && test $(du -k disk.img | cut -f1) -lt 1000", sum.trim());
    p.ok(&["append", "f", "--text", "y", "--verify", &verifier]);
}
