//! Files of other users, which only root can make.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;

use libtest_mimic::Trial;

use crate::need::{LINUX, MOUNT_NAMESPACES, ROOT};
use crate::support::{BINARY, Project, Reply, finish};

pub fn tests() -> Vec<Trial> {
    tests! {
        what_root_creates_belongs_to_the_directorys_owner: [ROOT],
        an_owner_may_edit_a_file_of_a_foreign_group_and_is_told_if_that_loses_rights: [ROOT, LINUX],
        what_root_writes_in_a_users_history_stays_that_users: [ROOT],
        a_history_in_format_1_is_read_without_the_right_to_write_and_upgraded_around_roots_files: [ROOT, LINUX],
        a_history_in_format_1_is_upgraded_in_a_lower_layer_of_an_overlay: [MOUNT_NAMESPACES],
        an_unreadable_file_in_a_submodule_does_not_stop_a_check_of_the_index: [ROOT],
        a_users_verifier_changes_no_ignored_file_and_is_not_stopped_by_one_of_roots: [ROOT],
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

const UNPACK: &str = concat!("tar -xpf '", env!("CARGO_MANIFEST_DIR"), "/fixtures/history-1-turns/project.tar.gz'");

fn as_user(p: &Project, args: &[&str]) -> Reply {
    let mut command = p.program(p.scratch.join("editgate"), &[&["--json"], args].concat());
    command.uid(USER).gid(USER);
    Reply::of(finish(command, ""))
}

fn a_history_in_format_1_is_read_without_the_right_to_write_and_upgraded_around_roots_files() {
    let p = Project::plain();
    p.sh(&format!("{UNPACK}; cp {BINARY} ../editgate; chown -R {USER} ..; chmod -R a-w .git/editgate"));
    as_user(&p, &["log"]).succeeded().says("keyed.txt");
    p.sh("chmod -R u+w .git/editgate; cd .git/editgate/main.git/objects/info; rm -f packs; umask 077; : > packs");
    as_user(&p, &["write", "another.txt", "--text", "x"]).succeeded();
}

fn a_history_in_format_1_is_upgraded_in_a_lower_layer_of_an_overlay() {
    let p = Project::plain();
    let script = format!(
        "mount -t tmpfs none .; cd \"$PWD\"; mkdir low up work top; (cd low; {UNPACK} --no-same-owner)
        mount -t overlay none -o lowerdir=low,upperdir=up,workdir=work,redirect_dir=off top; cd top
        {BINARY} write another.txt --text x; {BINARY} log | grep keyed.txt; grep 2 .git/editgate/main.git/gate/format"
    );
    let output = finish(p.program("unshare", &["-m", "sh", "-ec", &script]), "");
    assert!(output.status.success(), "{output:?}");
}

fn an_unreadable_file_in_a_submodule_does_not_stop_a_check_of_the_index() {
    let p = Project::unread(&[("f", "1\n")]).configured("[[verify]]\nrun = 'true'\n");
    p.sh("git clone -q . sub; git add sub 2>/dev/null; git commit -qm sub; echo 2 > f; git add f; chmod 0 sub/f");
    p.sh(&format!("cp {BINARY} ../editgate; chown -R {USER} .."));
    as_user(&p, &["check", "--staged"]).succeeded();
}

fn a_users_verifier_changes_no_ignored_file_and_is_not_stopped_by_one_of_roots() {
    for mount in ["auto", "never"] {
        let config = format!("[stage]\nmount = '{mount}'\n");
        let p = Project::unread(&[(".gitignore", "node_modules\nout\n"), ("f", "")]).configured(&config);
        p.sh("mkdir -p node_modules/a out/closed; echo 1 | tee node_modules/a/f out/f out/closed/f out/secret");
        p.sh(&format!(
            "cp {BINARY} ../editgate; chown -R {USER} ..; cd out; chown 0 closed secret; chmod 700 closed secret"
        ));
        let script = "grep 1 node_modules/a/f && echo 2 | tee node_modules/a/f out/f";
        for _ in 0..2 {
            as_user(&p, &["append", "f", "--text", "x", "--verify", script]).succeeded();
        }
        assert_eq!([p.text("node_modules/a/f"), p.text("out/f")], ["1\n", "1\n"]);
    }
}
