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
