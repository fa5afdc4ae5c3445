//! A verifier finds the project's ignored files, and gives the verdict that it would give there.

use super::{both_ways, verifier};
use crate::support::Project;

#[test]
fn ignored_files_follow_the_project_and_are_not_changed() {
    both_ways(&[(".gitignore", "*.gen\nout/\n*.db\n")], "", |project| {
        project.shell(
            "mkdir -p only out/deep out/tree; echo 1 | tee only/a.gen out/deep/b out/c a.db; touch out/tree/.git",
        );
        project.built("grep 1 only/a.gen; grep 1 out/deep/b; test ! -e out/tree; echo 2 > a.db; rm -r out");
        project.in_stage("grep 1 a.db; grep 1 out/c");
        project.shell("grep 1 a.db; echo 3 > out/deep/b; rm only/a.gen out/c");
        project.in_stage("grep 3 out/deep/b; test ! -e only/a.gen; test ! -e out/c");
        project
            .refused("verify_failed", &["rm", "out/deep/b", "--allow", "not_read", "--verify", "test -f out/deep/b"]);
    });
}

#[test]
fn a_verdict_is_not_reused_once_an_ignored_file_has_changed() {
    let project = Project::new(&[(".gitignore", "version\n"), ("f", "1\n")]).configured(&verifier("grep good version"));
    project.put("version", "good\n");
    project.edit("f", "1", "2", &["--dry-run"]);
    project.put("version", "bad\n");
    project.no_edit("already_failing", "f", "1", "2", &[]);
}

#[test]
fn a_large_directory_is_read_and_keeps_its_build_output() {
    both_ways(&[(".gitignore", "data\n")], "", |project| {
        project.shell("mkdir data; cd data; seq 5001 | xargs touch");
        project.built("test -f data/5001; touch data/built");
        project.in_stage("test -f data/built; touch data/dry");
        project.built("test -f data/built; test ! -e data/dry");
        assert!(!project.exists("data/built"));
    });
}

#[test]
fn the_projects_build_output_is_older_than_the_change_and_names_the_stage() {
    both_ways(&[(".gitignore", "build\n"), ("f", "good\n")], "", |project| {
        project.edit("f", "good", "evil", &["--dry-run", "--verify", "true"]);
        project.shell("mkdir build; cp f build; echo \"cp '$PWD/f' '$PWD/build'\" > build/rule");
        let make = "test -z \"$(find f -newer build/f)\" || sh build/rule; grep good build/f";
        project.no_edit("verify_failed", "f", "good", "evil", &["--verify", make]);
        assert_eq!(project.text("build/f"), "good\n");
    });
}

#[test]
fn an_environment_of_any_name_or_place_imports_the_change_and_stays_as_it_is() {
    for (place, setup) in [("env", "echo '*' > env/.gitignore"), ("../env", "true"), ("../env", "ln -s ../env .venv")] {
        let python = if setup.starts_with("ln") { ".venv/bin/python" } else { "python" };
        let project = Project::new(&[(".gitignore", ".venv\n"), ("src/app.py", "v=1\n")]);
        let mut project = project.configured("[stage]\nmount = \"never\"\n");
        project.shell(&format!("python3 -m venv --without-pip {place}; {setup}"));
        project.shell(&format!("echo \"$PWD/src\" > \"$(echo {place}/lib/*/site-packages)/app.pth\""));
        let env = project.root.join(place).canonicalize().unwrap();
        project.env.insert("PATH".into(), format!("{}/bin:/usr/bin:/bin", env.display()).into());
        if place == "../env" && python == "python" {
            project.env.insert("VIRTUAL_ENV".into(), env.clone().into());
        }
        let script = format!("{python} -IB -c 'import app, sys; open(sys.prefix + \"/made\", \"w\"); assert app.v'");
        project.no_edit("verify_failed", "src/app.py", "v=1", "v=0", &["--verify", &script]);
        assert!(!env.join("made").exists());
    }
}

#[test]
fn a_verifier_that_looks_past_an_unmounted_stage_has_not_checked_the_change() {
    let project = Project::new(&[("app.py", "v=1\n")]).configured("[stage]\nmount = \"never\"\n");
    project.put("check.sh", format!("grep v=1 {}/app.py", project.root.display()));
    project.put("../root", project.root.to_str().unwrap());
    for script in ["sh check.sh", "cd \"$(cat ../root)\"; python3 -Sc 'import app'"] {
        project.no_edit("verify_unavailable", "app.py", "v=1", "v=0", &["--verify", script]).says("not checked");
    }
}

#[test]
fn a_hidden_file_is_never_among_the_files() {
    let config = "[paths]\nhide = [\"secret\"]\n".to_owned()
        + &verifier("! grep TOKEN {files} /dev/null")
        + "paths = [\"*t\"]\n";
    let project = Project::unread(&[("secret", "TOKEN\n"), ("a.txt", "")]).configured(&config);
    project.ok(&["verify"]);
    project.ok(&["run", "ln", "-s", "secret", "link.txt"]);
}

#[test]
fn build_output_of_another_branch_is_older_than_the_sources() {
    for fill in ["true", "seq 5001 | xargs touch"] {
        both_ways(&[(".gitignore", "out\n"), ("lib", "one\n")], "", |project| {
            project.built("true");
            project.shell(&format!("mkdir out; echo two > out/lib; cd out; {fill}"));
            project.shell("until test -n \"$(find lib -newer out/lib)\"; do touch lib; done");
            project.in_stage("find lib -newer out/lib | grep lib");
        });
    }
}

#[test]
fn a_verdict_is_not_reused_after_a_change_deep_in_a_large_directory() {
    let project = Project::new(&[(".gitignore", "gen\n"), ("f", "1\n")]).configured(&verifier("grep good gen/api/v"));
    project.shell("mkdir -p gen/api; cd gen; seq 5001 | xargs touch; echo good > api/v");
    project.edit("f", "1", "2", &["--dry-run"]);
    project.put("gen/api/v", "bad\n");
    project.no_edit("already_failing", "f", "1", "2", &[]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_too_large_to_copy_is_there_and_is_not_changed_unnoticed() {
    both_ways(&[(".gitignore", "model\n"), ("f", "1\n")], "", |project| {
        project.shell("fallocate -l 1025M model");
        project.built("head -c 1 model | wc -c | grep 1");
        let reply = project.json(&["edit", "f", "--old", "1", "--new", "2", "--verify", "echo x > model"]);
        if project.root.join("model").metadata().unwrap().len() == 2 {
            assert_eq!(reply.says("too large to copy").says("a file of its own").code(), "verify_unavailable");
        }
    });
}

#[test]
fn a_verifiers_journal_is_not_left_beside_the_projects_database() {
    both_ways(&[(".gitignore", "a.db*\nvar\n")], "", |project| {
        project.shell("mkdir var; echo 1 | tee a.db var/b.db");
        project.built("touch a.db-wal a.db-shm var/b.db-journal");
        project.put("a.db", "2\n");
        project.in_stage("grep 2 a.db; test ! -e a.db-wal; test ! -e a.db-shm; test ! -e var/b.db-journal");
    });
}

#[test]
fn a_copy_has_no_pid_files_and_keeps_modes_and_data() {
    both_ways(&[(".gitignore", "*.pid\nvar\n")], "", |project| {
        project.shell("mkdir -m 700 var; touch a.pid var/b.pid; echo \"$PWD/x\" > var/a.csv; cksum var/a.csv > sum");
        project.in_stage("test ! -e a.pid; test ! -e var/b.pid");
        project.in_stage("ls -ld var | grep ^drwx------; cksum var/a.csv | cmp - sum");
    });
}

#[test]
fn a_conda_environment_is_packages() {
    for env in ["env", ".pixi/envs/default"] {
        both_ways(&[(".gitignore", "env\n.pixi\n")], "", |project| {
            project.shell(&format!("mkdir -p {env}/conda-meta; cd {env}; touch CACHEDIR.TAG tool"));
            project.built(&format!("test -f {env}/tool; touch {env}/made"));
            project.in_stage(&format!("test ! -e {env}/made"));
        });
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_stage_that_does_not_fit_leaves_the_disk_free() {
    let project = Project::new(&[(".gitignore", "data\n")]).configured("[stage]\nmount = \"never\"\n");
    project.shell("mkdir data ../small; for n in $(seq 12); do head -c 2M /dev/zero > data/$n; done");
    let script = r#"mount -t tmpfs -o size=20M small ../small && echo mounted || exit
        EDITGATE_CACHE_DIR=$PWD/../small "$0" write new --text x --verify true 2>&1
        echo "left: $(find ../small -size +1M | wc -l)""#;
    let mut command = project.program("unshare", &["-rm", "sh", "-c", script, env!("CARGO_BIN_EXE_editgate")]);
    let said = command.output().map(|output| String::from_utf8(output.stdout).unwrap()).unwrap_or_default();
    assert!(!said.starts_with("mounted") || said.contains("no room") && said.contains("left: 0"), "{said}");
}
