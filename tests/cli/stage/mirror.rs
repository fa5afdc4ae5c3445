//! The stage holds the working tree and the change, whatever was there before.

use std::os::unix::fs::PermissionsExt;

use super::{both_ways, output};
use crate::support::{Project, Reply, finish};

#[test]
fn whatever_a_verifier_does_is_undone_but_for_ignored_output() {
    let files = [(".gitignore", "*.o\nout/\n"), ("kept", "kept\n"), ("gone", "gone\n"), ("d/e/f", "f\n"), ("run", "")];
    both_ways(&files, "", |project| {
        project.chmod("run", 0o755);
        project.put("../outside/precious", "mine\n");
        let before = project.tree();
        project.built(&format!(
            "touch -r kept when; echo lost > kept; touch -r when kept; rm gone; mkdir gone; chmod 0 run
             rm -r d; ln -s {}/outside d; mkdir -p out new/locked/deep; touch out/a new/b.o new/c new/locked/deep/x
             mkfifo pipe; chmod 0 new/locked/deep; chmod 500 new/locked .",
            project.scratch.display()
        ));
        project.in_stage(
            "grep kept kept; grep gone gone; test -x run; test ! -L d; grep f d/e/f; test -f out/a; test -f new/b.o
             test ! -e new/c; test ! -e new/locked; test ! -e pipe; test ! -e when; touch writable",
        );
        project.remove("landed");
        assert_eq!(project.tree(), before);
        assert_eq!(std::fs::read_dir(project.scratch.join("outside")).unwrap().count(), 1);
    });
}

#[test]
fn a_file_that_was_dirty_and_is_clean_again_is_followed_even_with_its_old_mtime() {
    let project = Project::new(&[("f", "clean\n")]);
    project.shell("touch -r f ../when; echo dirty > f; touch -r ../when f");
    project.in_stage("grep dirty f");
    project.shell("echo clean > f; touch -r ../when f");
    project.in_stage("grep clean f");
}

#[test]
fn a_reverted_file_is_newer_than_all_build_output() {
    let project = Project::new(&[(".gitignore", "built\n"), ("f", "good\n")]);
    project.built("cp f built");
    project.edit("f", "good", "evil", &["--dry-run", "--verify", "true"]);
    project.in_stage("test -n \"$(find f -newer built)\"");
}

#[test]
fn a_change_that_landed_is_not_written_to_the_stage_again() {
    let project = Project::new(&[(".gitignore", "built\n"), ("f", "1\n")]);
    project.edit("f", "1", "2", &["--verify", "cp -p f built"]);
    project.in_stage("test -z \"$(find f -newer built)\"");
}

#[test]
fn a_file_in_a_cache_is_there_only_if_tracked_included_or_changed() {
    let files = [(".gitignore", "build/\n"), (".worktreeinclude", "\u{feff}build/*.pem\r\n[\r\n")];
    both_ways(&files, "include = [\"build/assets\"]\n", |project| {
        project.shell(
            "mkdir -p build/assets; cd build; touch CACHEDIR.TAG tracked junk assets/a k.pem; git add -f tracked",
        );
        let listed = project.in_stage("set +x; find build -type f | LC_ALL=C sort");
        assert!(output(&listed).ends_with("x\nbuild/assets/a\nbuild/k.pem\nbuild/tracked\n"), "{}", output(&listed));

        project.ok(&["write", "build/new", "--text", "x", "--dry-run", "--verify", "test -f build/new"]);
        project.in_stage("test ! -e build/new");
    });
}

#[test]
fn a_file_may_become_a_directory_and_a_directory_a_file() {
    both_ways(&[("a", "file\n"), ("b/c", "inner\n")], "", |project| {
        project.in_stage("true");
        project.ok(&["tx", "begin"]);
        project.ok(&["mv", "a", "t"]);
        project.ok(&["mv", "b/c", "a/c"]);
        project.ok(&["mv", "t", "b"]);
        project.refused("verify_failed", &["tx", "commit", "--verify", "test -f a && test -f b/c"]);
        project.ok(&["tx", "commit", "--verify", "grep inner a/c && grep file b"]);
    });
}

#[test]
fn a_directory_that_left_the_project_goes_with_its_build_output() {
    let project = Project::new(&[(".gitignore", "*.o\n"), ("old/a.c", "")]);
    project.built("touch old/a.o");
    project.shell("rm -r old");
    project.in_stage("test ! -e old");
}

#[test]
fn links_and_variables_that_name_the_project_lead_to_the_stage() {
    both_ways(&[("src/f", "old\n"), ("bin/tool", "#!/bin/sh\necho old\n")], "", |mut project| {
        project.chmod("bin/tool", 0o755);
        project.link("absolute", project.root.join("src"));
        project.link("../alias", &project.root);
        project.link("aliased", project.scratch.join("alias/src/f"));
        project.link("around", "../project/src/f");
        project.env.insert("SOURCES".into(), project.root.join("src").into());
        project.env.get_mut("PATH").unwrap().push(format!(":{}/bin", project.root.display()));
        let all = "for f in absolute/f aliased around $SOURCES/f; do grep -q new $f || exit 1; done";
        project.edit("src/f", "old", "new", &["--verify", all]);
        project.edit("bin/tool", "old", "new", &["--verify", "tool | grep new"]);
    });
}

#[test]
fn siblings_resolve_as_they_come_and_go() {
    both_ways(&[], "", |project| {
        project.put("../one/f", "1\n");
        project.in_stage("grep 1 ../one/f; test -d ../../$(basename \"$(dirname \"$PWD\")\")/one");
        project.shell("mv ../one ../two");
        project.in_stage("grep 1 ../two/f; test ! -L ../one");
    });
}

#[test]
fn linked_directories_are_shared_at_any_depth() {
    both_ways(&[(".gitignore", "deps/\n")], "link = [\"deps\"]\n", |project| {
        project.put("a/deps/lib", "lib\n");
        project.in_stage("grep lib a/deps/lib; touch a/deps/written; test -z \"$(git status --porcelain a)\"");
        assert!(!project.exists("a/deps/written"));
    });
}

#[test]
fn a_change_inside_a_linked_directory_stays_out_of_the_project_until_it_passes() {
    both_ways(&[(".gitignore", "node_modules\n")], "", |project| {
        project.put("node_modules/dep/a.js", "old\n");
        project.put("node_modules/dep/b.js", "other\n");
        project.ok(&["read", "node_modules/dep/a.js"]);
        project.in_stage("grep old node_modules/dep/a.js");
        let wants_old = "cd node_modules/dep && grep other b.js && grep old a.js";
        project.no_edit("verify_failed", "node_modules/dep/a.js", "old", "new", &["--verify", wants_old]);
        project.in_stage(wants_old);
    });
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn odd_names_are_copied_and_pipes_are_not() {
    both_ways(&[], "", |project| {
        project.shell("mkdir \"$(printf 'd\\377')\"; echo odd > \"$(printf 'd\\377/f\\376')\"; mkfifo pipe; ln -s nowhere dangling");
        project.in_stage("grep odd d*/f*; test ! -e pipe; test -L dangling");
    });
}

#[test]
fn a_directory_that_declares_itself_a_cache_is_kept_and_not_copied() {
    let project = Project::new(&[]);
    project.shell("mkdir target; touch target/CACHEDIR.TAG target/theirs");
    project.built("mkdir target; touch target/CACHEDIR.TAG target/ours");
    project.in_stage("test -f target/ours; test ! -e target/theirs");
}

#[test]
fn without_its_manifest_the_stage_is_built_again() {
    let project = Project::new(&[(".gitignore", "*.log\n"), ("f", "f\n")]);
    project.ok(&["write", "refused.log", "--text", "x", "--dry-run", "--verify", "true"]);
    std::fs::remove_file(project.stages()[0].join("manifest")).unwrap();
    project.in_stage("test ! -e refused.log; grep f f");
}

#[test]
fn the_stage_is_private_and_holds_neither_the_history_nor_a_cache_inside_the_project() {
    let mut project = Project::new(&[]).configured("store = \"histories\"\n");
    project.env.insert("EDITGATE_CACHE_DIR".into(), project.root.join("cache").into());
    project.ok(&["write", "f", "--text", "f"]);
    project.in_stage("test ! -e histories");
    assert!(project.exists("histories") && !project.exists("cache"));
    assert_eq!(project.stages()[0].metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(project.ok(&["doctor"]).warned("cache_in_project"));
}

#[test]
fn a_cache_directory_that_cannot_be_used_names_the_way_out() {
    let project = Project::new(&[]);
    project.put("../file", "");
    let mut command = project.command(&["--json", "write", "f", "--text", "f", "--verify", "true"]);
    command.env("EDITGATE_CACHE_DIR", project.scratch.join("file"));
    assert_eq!(Reply::of(finish(command, "")).says("EDITGATE_CACHE_DIR").code(), "io");
}

#[test]
fn gc_drops_the_stage_of_a_project_that_is_gone_and_keeps_one_in_use() {
    let (project, mut other) = (Project::new(&[("f", "")]), Project::new(&[]));
    other.env.clone_from(&project.env);
    other.in_stage("true");
    project.in_stage("true");
    project.ok(&["gc"]);
    assert_eq!(project.stages().len(), 2);
    drop(other);
    project.ok(&["gc"]);
    assert_eq!(project.stages().len(), 1);
}

#[test]
fn the_stage_of_a_removed_work_tree_goes_when_another_is_used() {
    let project = Project::new(&[("f", "")]);
    for name in ["../one", "../two"] {
        project.git(&["worktree", "add", "-q", name]);
        project.ok(&["-C", name, "append", "f", "--text", "x", "--verify", "true"]);
        assert_eq!(project.stages().len(), 1);
        project.git(&["worktree", "remove", "-f", name]);
    }
}

#[test]
fn litter_is_found_in_a_directory_that_had_long_been_left_alone() {
    let project = Project::new(&[("d/kept", ""), ("d/leaves", "")]);
    // A directory's stamp is trusted only once it is older than a tick of the file system's clock.
    project.in_stage("sleep 0.2");
    project.in_stage("true");
    project.in_stage("touch -r d ../when; touch d/litter; touch -r ../when d; rm ../when; sleep 0.2");
    project.in_stage("test ! -e d/litter; sleep 0.2");
    project.in_stage("true");
    project.remove("d/leaves");
    project.in_stage("test -f d/kept; test ! -e d/leaves");
}

#[test]
fn a_directory_in_the_cache_that_is_no_stage_stays() {
    let project = Project::new(&[]);
    project.in_stage("true");
    let foreign = project.stages()[0].with_file_name("prod");
    std::fs::create_dir(&foreign).unwrap();
    std::fs::write(foreign.join("project"), "some-name").unwrap();
    project.ok(&["gc"]);
    assert!(foreign.join("project").exists());
}
