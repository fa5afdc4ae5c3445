//! The directories that the stage shares with the project: no command changes the project's own.

use super::run::run;
use super::{both_ways, verifier};
use crate::support::{Barrier, Project, REJECTS_BAD};

/// Does what pnpm does when it cannot link to its store: starts one in the project, and installs anew from that.
const PNPM: &str = r#"
    mkdir -p .pnpm-store; echo dep > .pnpm-store/dep
    rm -rf node_modules/.pnpm node_modules/dep
    echo "storeDir: $PWD/.pnpm-store" > node_modules/.modules.yaml
    for name in dep "$@"; do
        mkdir -p node_modules/.pnpm/$name; cp .pnpm-store/dep node_modules/.pnpm/$name/index.js
        ln -s .pnpm/$name node_modules/$name
    done
    for name in "$@"; do echo $name >> manifest; done
"#;

/// Runs `test` on a project with installed packages, and checks that they are the same afterwards.
fn with_packages(config: &str, test: impl Fn(&Project)) {
    let files = [(".gitignore", "node_modules\n.venv\n"), ("pnpm", PNPM), ("manifest", "dep\n"), ("a.txt", "ok\n")];
    both_ways(&files, config, |project| {
        project.put("node_modules/.modules.yaml", "storeDir: home\n");
        project.put("node_modules/.pnpm/dep/index.js", "dep\n");
        project.put("node_modules/@scope/one/index.js", "one\n");
        project.put(".venv/lib/site-packages/own-1.dist-info/RECORD", "own\n");
        project.put(".venv/lib/site-packages/dep.py", "dep\n");
        project.link("node_modules/dep", ".pnpm/dep");
        let installed = || {
            let list = "find node_modules .venv | sort; find node_modules .venv -type f -exec cksum {} + | sort";
            String::from_utf8(project.program("sh", &["-ec", list]).output().unwrap().stdout).unwrap()
        };
        let before = installed();
        test(&project);
        assert_eq!(installed(), before);
    });
}

#[test]
fn a_command_that_installs_or_removes_packages_is_refused_with_advice() {
    with_packages("", |project| {
        let refusal = project.refused("bad_request", &["run", "sh", "pnpm", "new"]);
        refusal.says("node_modules/new").says("editgate record -- sh pnpm new");
        project.refused("bad_request", &run("rm -r node_modules/@scope/one")).says("node_modules/@scope/one");
        project.refused("bad_request", &run("rm node_modules/dep; ln -s @scope/one node_modules/dep"));
        project.refused("bad_request", &run("rm .venv/lib/site-packages/dep.py")).says("dep.py");
    });
}

#[test]
fn no_verifier_changes_the_packages_and_only_the_next_one_sees_its_writes() {
    let config = verifier(
        "! test -e node_modules/new && sh pnpm new && git checkout -q manifest && echo >> .venv/lib/site-packages/dep.py",
    ) + &verifier("test -e node_modules/new && ! grep BAD a.txt");
    with_packages(&config, |project| {
        project.edit("a.txt", "ok", "dry", &["--dry-run"]);
        project.no_edit("verify_failed", "a.txt", "ok", "BAD", &[]);
        project.edit("a.txt", "ok", "one", &[]);
        project.edit("a.txt", "one", "two", &[]);
    });
}

#[test]
fn a_verifier_keeps_its_caches_among_the_packages_and_may_install_afresh() {
    with_packages("", |project| {
        let caches = "node_modules/.cache .venv/lib/site-packages/__pycache__";
        project.built(&format!("for dir in {caches}; do mkdir $dir; touch $dir/a; done"));
        project.built(&format!("for dir in {caches}; do test -f $dir/a; done"));
        project.built("rm -rf node_modules; mkdir node_modules");
        project.in_stage("grep dep node_modules/dep/index.js");
    });
}

#[test]
fn a_reinstall_is_discarded_and_its_store_does_not_land() {
    with_packages("", |project| {
        let reply = project.ok(&["run", "sh", "pnpm"]);
        assert!(reply.says("editgate record -- sh pnpm").warned("shared_changed"));
        assert_eq!(reply.code(), "unchanged");
    });
}

#[test]
fn a_command_that_fails_or_is_refused_afterwards_leaves_the_packages_alone() {
    with_packages(REJECTS_BAD, |project| {
        project.refused("command_failed", &run("sh pnpm new; false")).says("editgate record");
        project
            .refused("command_failed", &run("echo unexpected store for node_modules; false"))
            .says("editgate record");
        project.refused("verify_failed", &run("sh pnpm; echo BAD > a.txt"));
        project.refused("command_failed", &["run", "--timeout", "300ms", "sh", "-c", "sh pnpm; sleep 900"]);
        project.json(&run("rm -rf node_modules .venv"));
        project.json(&["run", "--dry-run", "sh", "pnpm", "new"]);
        project.ok(&run("grep home node_modules/.modules.yaml; test ! -e node_modules/new"));
    });
}

#[test]
fn killing_the_gate_leaves_the_packages_alone() {
    with_packages("", |project| {
        let barrier = Barrier::new(project, "command");
        let mut gate = project.start(&run(&format!("sh pnpm new; {}", barrier.shell())));
        barrier.wait_for_arrival();
        gate.kill().unwrap();
        gate.wait().unwrap();
        project.ok(&run("grep home node_modules/.modules.yaml; test ! -e node_modules/new"));
    });
}

#[test]
fn tools_may_write_caches_and_reinstall_the_project() {
    with_packages("", |project| {
        let caches = "mkdir -p node_modules/.cache/tool node_modules/.vite .venv/lib/site-packages/__pycache__
                      cp node_modules/dep/index.js node_modules/.cache/tool/x; cp node_modules/.cache/tool/x a.txt";
        assert!(!project.ok(&run(caches)).warned("shared_changed"));
        assert_eq!(project.text("a.txt"), "dep\n");
        project.ok(&run("echo 2 > a.txt; cd .venv/lib/site-packages; rm -r own-1.dist-info; mkdir own-2.dist-info"));
        assert_eq!(project.text("a.txt"), "2\n");
    });
}

#[test]
fn each_command_and_verifier_sees_the_directory_as_the_project_has_it() {
    both_ways(&[(".gitignore", "/a,b:c/deps\n"), ("a,b:c/f", "")], "link = [\"deps\"]\n", |project| {
        project.put("a,b:c/deps/kept", "1\n");
        project.put("a,b:c/deps/gone", "1\n");
        let unseen = "cd a*/deps; cp -p kept old; echo 2 > kept; touch -r old kept; touch ../../made";
        project.ok(&["run", "--verify", "grep 1 a*/deps/kept", "sh", "-ec", unseen]);
        project.ok(&run("cd a*/deps; grep 1 kept; test ! -e old"));
        project.shell("cd a*/deps; cp -p kept new; echo 3 > kept; touch -r new kept; rm gone");
        project.ok(&run("cd a*/deps; grep 3 kept; grep 1 new; test ! -e gone"));
        project.ok(&run("mv a,b:c moved"));
        assert!(project.exists("moved/f") && !project.exists("moved/deps"));
    });
}

#[test]
fn a_script_that_names_its_environment_by_an_absolute_path_stays_in_the_stage() {
    both_ways(&[(".gitignore", ".venv\n")], "", |project| {
        project.put(".venv/lib/site-packages/dep.py", "");
        project.put(".venv/bin/pip", format!("rm '{}/.venv/lib/site-packages/dep.py'\n", project.root.display()));
        project.refused("bad_request", &["run", "sh", ".venv/bin/pip"]).says("dep.py");
        assert!(project.exists(".venv/lib/site-packages/dep.py"));
    });
}

#[test]
fn a_failure_that_only_mentions_an_overlays_error_keeps_the_overlays() {
    with_packages(&verifier("grep ok a.txt || { echo EXDEV; false; }"), |project| {
        project.no_edit("verify_failed", "a.txt", "ok", "no", &[]);
        assert!(!project.stages()[0].join("no-overlays").exists());
    });
}
