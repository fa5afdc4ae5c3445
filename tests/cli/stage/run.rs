//! `run`: a command's changes get the guards, the verifiers and the undo of any other.

use super::both_ways;
use crate::support::{Barrier, Project, REJECTS_BAD, Reply, finish, numbered};

pub(super) fn run(script: &str) -> [&str; 5] {
    ["run", "--", "sh", "-ec", script]
}

#[test]
fn every_kind_of_change_lands_as_one_revision_that_undo_reverses() {
    let files = [
        (".gitignore", "*.o\n"),
        ("edited", "1\n"),
        ("old/moved", "m\n"),
        ("tool", ""),
        ("file", "f\n"),
        ("dir/f", "d\n"),
    ];
    both_ways(&files, "", |project| {
        let before = project.tree();
        let script =
            "printf '\\0\\377' > edited; mv old new; chmod +x tool; rm file; mkdir file; touch file/in x.o; mkfifo pipe
                      mv dir real; ln -s real dir; ln -s \"$PWD/tool\" link; echo said";
        project.ok(&[&["--session", "unread"], &run(script)[..]].concat()).says("said");
        let paths: Vec<_> = project.tree().into_keys().filter(|path| !path.starts_with('.')).collect();
        assert_eq!(paths, ["dir", "edited", "file/in", "link", "new/moved", "real/f", "tool"]);
        assert_eq!((project.get("edited").unwrap(), project.mode("tool") & 0o100), (b"\0\xff".to_vec(), 0o100));
        assert_eq!(project.root.join("link").read_link().unwrap(), project.root.join("tool"));
        assert!(!project.exists("old"));
        project.ok(&["undo", "--session", "unread"]);
        assert_eq!(project.tree(), before);
    });
}

#[test]
fn failures_guards_policy_and_verifiers_all_refuse() {
    let project = Project::unread(&[("a.txt", "ok\n"), ("plan.md", &numbered(200)), ("a.json", "{}"), ("fixed", "")])
        .configured(REJECTS_BAD);
    project.chmod("fixed", 0o444);
    project.refused("command_failed", &run("echo x > a.txt; echo why; exit 1")).says("why");
    project.refused("command_failed", &["run", "no-such-program"]).says("installed");
    project.refused("command_failed", &["run", "--timeout", "10ms", "sleep", "900"]).says("--timeout");
    project.refused("verify_failed", &run("echo BAD > a.txt"));
    project.refused("truncation", &run(": > plan.md"));
    project.refused("syntax", &run("echo { > a.json"));
    project.refused("protected", &run("rm .editgate.toml"));
    project.refused("read_only", &run("rm -f fixed"));
    project.refused("stale", &["run", "--expect", "a.txt=0000000", "--", "cp", "a.json", "a.txt"]);
    assert_eq!(project.ok(&run("touch a.txt")).code(), "unchanged");
    assert_eq!(project.ok(&["run", "--dry-run", "rm", "a.txt"]).code(), "dry_run");
    project.ok(&["run", "--allow", "truncation", "cp", "a.txt", "plan.md"]);
    project.ok(&["tx", "begin"]);
    project.refused("tx_open", &run("true"));
}

#[test]
fn it_keeps_a_fresh_session_fresh_and_makes_no_other_so() {
    let project = Project::new(&[("read", "1\n")]);
    project.put("unread", "1\n");
    project.ok(&run("echo 2 | tee read unread created"));
    project.edit("read", "2", "3", &[]);
    project.no_edit("not_read", "unread", "2", "3", &[]);
    project.no_edit("not_read", "created", "2", "3", &[]);
}

#[test]
fn it_starts_in_the_current_directory_and_absolute_arguments_stay_in_the_stage() {
    both_ways(&[("d/f", "ok\n"), ("d/bad", "BAD\n"), ("g.txt", "ok\n")], REJECTS_BAD, |project| {
        project.ok(&["-C", "d", "run", "cp", "f", "copy"]);
        assert_eq!(project.text("d/copy"), "ok\n");
        project.refused("verify_failed", &["run", "cp", "d/bad", project.root.join("g.txt").to_str().unwrap()]);
    });
}

#[test]
fn a_file_that_changed_meanwhile_is_stale_only_if_the_command_changed_it_too() {
    for (meanwhile, code) in [("f", "stale"), ("new", "stale"), ("other", "ok")] {
        let project = Project::new(&[("f", "1\n"), ("other", "1\n")]);
        let barrier = Barrier::new(&project, "command");
        let running = project.start(&run(&format!("echo 2 > f; echo 2 > new; {}", barrier.shell())));
        barrier.wait_for_arrival();
        project.put(meanwhile, "typed\n");
        barrier.release();
        assert_eq!((Reply::wait(running).code(), project.text(meanwhile).as_str()), (code, "typed\n"));
    }
}

#[test]
fn a_repeated_key_does_not_run_the_command_again() {
    let project = Project::new(&[("f", "")]);
    let script = format!("echo x >> f; echo x >> {}/runs", project.scratch.display());
    let keyed = |script| Reply::of(finish(project.command(&["--json", "run", "--key", "k", "sh", "-c", script]), ""));
    assert_eq!(keyed(&script).rev(), keyed(&script).rev());
    assert_eq!((project.text("f"), project.text("../runs")), ("x\n".into(), "x\n".into()));
    assert_eq!(keyed("true").code(), "key_reused");
}

#[test]
fn build_output_never_lands_whichever_way_the_command_changes_the_ignore_rules() {
    let project = Project::new(&[(".gitignore", "old\n")]);
    project.built("touch old");
    let landed = project.ok(&run("echo new > .gitignore; touch new; mkdir __pycache__; touch __pycache__/a.pyc"));
    assert_eq!(landed["files"].as_array().unwrap().len(), 1, "{}", landed.content());
}

#[test]
fn ignored_files_of_a_command_satisfy_no_verifier() {
    let config = super::verifier("test -f util || test -f build/util || grep -q util build/old");
    both_ways(&[(".gitignore", "build/\n"), ("util", "util\n")], &config, |project| {
        let moved = "mkdir -p build; mv util build/";
        assert!(project.refused("verify_failed", &run(moved)).says("build/util").warned("not_landed"));
        project.built("test ! -e build; mkdir build; touch build/old build/kept");
        project.refused("verify_failed", &run(moved));
        project.refused("verify_failed", &run("mv util build/old"));
        project.refused("command_failed", &run("cp util build/failed; false"));
        project.ok(&["run", "--dry-run", "cp", "util", "build/dry"]);
        project.in_stage("test \"$(ls build)\" = kept");
    });
}

#[test]
fn a_command_whose_gate_was_killed_leaves_nothing_in_the_stage() {
    let project = Project::new(&[(".gitignore", "out\n")]);
    let barrier = Barrier::new(&project, "command");
    let mut gate = project.start(&run(&format!("touch out; {}", barrier.shell())));
    barrier.wait_for_arrival();
    gate.kill().unwrap();
    gate.wait().unwrap();
    project.in_stage("test ! -e out");
}

#[test]
fn a_change_to_an_included_file_is_reported_and_new_sources_and_caches_are_not() {
    both_ways(&[(".gitignore", ".env\n")], "include = [\".env\"]\n", |project| {
        project.put(".env", "1\n");
        assert!(project.ok(&run("echo 2 > .env")).says(".env").warned("not_landed"));
        assert!(!project.ok(&run("mkdir a __pycache__; touch a/b a.b __pycache__/a.pyc")).warned("not_landed"));
        assert_eq!(project.text(".env"), "1\n");
    });
}

#[test]
fn a_shared_directory_never_lands_and_a_write_to_it_is_reported() {
    both_ways(&[(".gitignore", "node_modules/\n"), ("web/f", "f\n")], "", |project| {
        project.put("web/node_modules/dep", "dep\n");
        project.json(&["run", "--dry-run", "rm", "-rf", "web"]);
        assert_eq!(project.text("web/node_modules/dep"), "dep\n");
        assert!(project.json(&run("mkdir web/node_modules/new; false")).warned("shared_changed"));
        project.ok(&run("mv web front"));
        assert!(project.exists("front/f") && !project.exists("front/node_modules"));
    });
}

#[test]
fn without_a_mount_a_command_that_leaves_the_stage_is_refused() {
    let project = Project::new(&[("a", "ok\n")]).configured("[stage]\nmount = \"never\"\n");
    project.put("../outside", "outside\n");
    project.link("../alias", &project.root);
    project.refused("bad_request", &run("mv a ../a")).says("../a");
    project.refused("bad_request", &run("mv ../outside ."));
    for root in [project.root.clone(), project.scratch.join("alias")] {
        project.refused("bad_request", &run(&format!("echo BAD >{}/a", root.display()))).says("relative");
    }
    project.ok(&run(&format!("cp ../outside b; echo {}-other > a", project.root.display())));
}
