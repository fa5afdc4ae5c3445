//! Git as teams have it: sparse and partial clones, unusual settings, and pre-commit in CI.

use serde_json::json;

use crate::support::{Agent, Project, Reply, finish};

#[test]
fn a_file_that_a_sparse_checkout_leaves_out_is_neither_new_nor_removed() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let p = Project::new(&[("a/f", "1\n"), ("b/f", "tracked\n"), ("c/f", "x\n")]);
        p.edit("b/f", "tracked", "changed", &[]);
        p.commit();
        let agent = Agent::new(&p, "s");
        agent.shell(&format!("git sparse-checkout init --cone {index}; git sparse-checkout set a"));
        agent.shell("git sparse-checkout add c");
        assert_eq!((p.revisions("shell").len(), &p.ok(&["status"])["pending"]), (0, &json!([])));
        for request in
            [&["read", "b/f"][..], &["write", "b/f", "--text", "x"], &["write", "b", "--text", "x"], &["undo"]]
        {
            p.refused("not_found", request).says("git sparse-checkout add b");
        }
        p.refused("not_found", &["write", "b/f/g", "--text", "x"]).says("b/f ").says("git sparse-checkout add b`");
        p.ok(&["write", "b/new", "--text", "x"]);
        p.ok(&["restore", "HEAD"]);
        assert!(!p.exists("b/f"));
    }
}

#[test]
fn check_needs_no_blob_that_the_change_does_not_touch() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let files = [
            ("a/f", "1\n"),
            ("a/g", "same\n"),
            ("b/f", "other\n"),
            ("b/g", "same\n"),
            ("b/.gitattributes", "* text\n"),
        ];
        let mut p = Project::unread(&files).configured("[[verify]]\nrun = 'grep 2 a/f'\n");
        p.git(&["config", "uploadpack.allowFilter", "true"]);
        p.git(&["clone", "-q", "--sparse", "--filter=blob:none", &format!("file://{}", p.root.display()), "../clone"]);
        p.root = p.scratch.join("clone");
        p.sh(&format!("git sparse-checkout init --cone {index}; git sparse-checkout set a"));
        p.sh("mv ../project ../away; echo 2 > a/f; git add a");
        assert_eq!(p.ok(&["check"])["verifiers"][0]["status"], "passed");
        p.git(&["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-qm", "work"]);
        p.ok(&["check", "--range", "HEAD~..HEAD"]);
    }
}

#[test]
fn check_downloads_no_lfs_object_that_the_change_does_not_touch() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "ab".repeat(32));
    let p = Project::unread(&[("big", &pointer), (".gitattributes", "big filter=lfs\n")]);
    let p = p.configured("[[verify]]\nrun = 'grep oid big'\n");
    p.git(&["config", "filter.lfs.smudge", "test -n \"$GIT_LFS_SKIP_SMUDGE\" && cat || echo downloaded"]);
    p.sh("rm big; echo x > f; git add f");
    p.ok(&["check"]);
}

#[test]
fn check_judges_the_range_that_pre_commit_names() {
    let mut p = Project::unread(&[("d.json", "{}")]);
    p.put("d.json", "{,");
    p.commit();
    p.env.extend([("PRE_COMMIT_FROM_REF".into(), "HEAD~".into()), ("PRE_COMMIT_TO_REF".into(), "HEAD".into())]);
    p.refused("findings", &["check"]);
    p.ok(&["check", "--staged"]);
}

#[test]
fn settings_are_read_as_git_reads_them() {
    let cases = [
        ("git config core.fileMode no; chmod +x f", "f"),
        ("git config --unset core.fileMode; git config --global core.fileMode 0; chmod +x f", "f"),
        (
            "git config -f ../more core.fileMode no; git config --unset core.fileMode; git config --global includeIf.onbranch:main.path $PWD/../more; chmod +x f",
            "f",
        ),
        ("git config core.symlinks off; rm link; git checkout -q .", "link"),
        ("git symbolic-ref refs/heads/alias refs/heads/main; git symbolic-ref HEAD refs/heads/alias", "f"),
    ];
    for (setting, path) in cases {
        let p = Project::unread(&[("f", "1\n")]);
        p.link("link", "f");
        p.commit();
        p.sh(setting);
        p.ok(&["append", path, "--text", "2"]);
        p.ok(&["promote", "-m", "work"]);
        assert_eq!(p.git(&["show", "--summary", "--format="]) + &p.git(&["status", "-s"]), "", "{setting}");
    }
    let p = Project::unread(&[]);
    p.put("../home/.config/git/attributes", "*.txt working-tree-encoding=latin1\n");
    p.put("f.txt", b"\xe9");
    p.ok(&["read", "f.txt"]).says("é");
}

#[test]
fn the_stage_has_the_projects_newest_refs_and_the_environments_settings() {
    let p = Project::unread(&[("f", "")]);
    let (first, second) = (p.git(&["rev-parse", "HEAD"]), p.commit());
    for commit in [first, second] {
        p.git(&["update-ref", "refs/remotes/origin/topic/x", &commit]);
        p.ok(&["run", "--", "git", "rev-parse", "origin/topic/x"]).says(&commit);
    }
    let mut command = p.command(&["--json", "run", "--", "git", "config", "url.mirror.insteadOf"]);
    command.envs([
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "url.mirror.insteadOf"),
        ("GIT_CONFIG_VALUE_0", "x"),
    ]);
    Reply::of(finish(command, "")).succeeded();
}

#[test]
fn braces_in_a_sarif_message_are_doubled() {
    let p = Project::unread(&[]).configured("[[verify]]\nrun = 'cat f; false'\n");
    p.sh("echo '{0}' > f; git add f");
    assert!(String::from_utf8(p.raw(&["check", "--format", "sarif"]).stdout).unwrap().contains("{{0}}"));
}
