//! `promote` and `autocommit`.

use serde_json::json;

use crate::support::{BINARY, Project, numbered};

const FAR: &str = "a\n.\n.\n.\n.\nz\n";

fn hook(p: &Project, script: &str) {
    p.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{script}\n"));
    p.chmod(".git/hooks/pre-commit", 0o755);
}

#[test]
fn it_is_an_ordinary_commit_of_the_gates_work_alone() {
    let p = Project::new(&[("f", "1\n"), ("g", "1\n"), ("gone", "x\n"), (".gitignore", "*.log\n")]);
    p.put("g", "staged\n");
    p.git(&["add", "g"]);
    p.edit("f", "1", "BANNED", &[]);
    p.ok(&["rm", "gone"]);
    for name in [":[new]*", "x.log"] {
        p.ok(&["write", name, "--text", "x\n"]);
    }
    // The hook calls the gate, which would wait forever if a lock were held.
    hook(&p, &format!("{BINARY} status && ! grep BANNED f >&2"));
    let state = p.git_state();
    p.refused("git_failed", &["promote", "-m", "work"]).says("BANNED");
    assert_eq!((p.ok(&["promote", "--dry-run"]).code(), p.git_state()), ("dry_run", state));
    p.edit("f", "BANNED", "2", &[]);
    assert!(p.ok(&["promote", "-m", "work"]).warned("skipped"));
    assert_eq!(p.git(&["show", "--name-only", "--no-renames", "--format=%s"]), "work\n\n:[new]*\nf\ngone");
    assert_eq!(p.git(&["status", "--porcelain"]), "M  g");
    assert_eq!(p.ok(&["promote", "-m", "again"]).code(), "unchanged");
}

#[test]
fn other_work_in_the_same_file_is_a_conflict() {
    let p = Project::unread(&[("f", FAR), ("mixed", FAR)]);
    for (session, old, new) in [("--session=one", "a", "A"), ("--session=two", "z", "Z")] {
        p.ok(&["read", "f", session]);
        p.edit("f", old, new, &[session]);
    }
    p.refused("conflict", &["promote", "--by", "two", "-m", "x"]).says("session one");
    p.ok(&["undo", "--by", "one"]);
    p.ok(&["promote", "--by", "two", "-m", "x"]);
    p.put("mixed", FAR.replace('a', "typed"));
    p.ok(&["read", "mixed"]);
    p.edit("mixed", "z", "Z", &[]);
    p.refused("conflict", &["promote", "-m", "x"]);
    p.ok(&["promote", "-m", "x", "--force"]);
    p.edit("mixed", "Z", "ZZ", &[]);
    p.ok(&["promote", "-m", "the typing is committed now"]);
}

#[test]
fn line_ending_conversion_is_no_outside_change() {
    let p = Project::unread(&[]);
    p.git(&["config", "core.autocrlf", "true"]);
    p.put("f", "1\r\n");
    p.commit();
    p.ok(&["read", "f"]);
    for (old, new) in [("1", "2"), ("2", "3"), ("3", "1")] {
        p.edit("f", old, new, &[]);
        assert_eq!(p.ok(&["status"])["pending"], json!(["f"]));
        p.ok(&["promote", "-m", new]);
        assert_eq!((p.git(&["show", "HEAD:f"]), p.ok(&["status"])["pending"].clone()), (new.to_owned(), json!([])));
    }
}

#[test]
fn a_persons_later_work_on_a_committed_file_is_not_pending() {
    let p = Project::new(&[("f", "1\n")]);
    p.edit("f", "1", "2", &[]);
    p.put("f", "2 and more\n");
    p.commit();
    p.put("f", "typed\n");
    assert_eq!(p.ok(&["status"])["pending"], json!([]));
}

#[test]
fn overrides_become_trailers_and_a_first_commit_works() {
    let p = Project::new(&[("plan.md", &numbered(200))]);
    p.ok(&["write", "plan.md", "--text", "short\n", "--allow", "truncation"]);
    p.git(&["checkout", "-q", "--orphan", "fresh"]);
    p.ok(&["promote", "-m", "shorten", "--force"]);
    assert_eq!(p.git(&["log", "--format=%(trailers)"]), "Editgate-Allow: truncation plan.md");
}

#[test]
fn autocommit_commits_each_change_and_a_failure_is_only_a_warning() {
    let p = Project::new(&[("f", "1\n")]).configured("autocommit = true\n");
    p.edit("f", "1", "2", &["-m", "bump"]);
    assert_eq!(
        (p.git(&["log", "-1", "--format=%s"]), p.git(&["status", "--porcelain"])),
        ("bump".into(), String::new())
    );
    p.ok(&["undo"]);
    assert_eq!(p.git(&["show", "HEAD:f"]), "1");
    hook(&p, "exit 1");
    assert!(p.edit("f", "1", "3", &[]).warned("promote_failed"));
    assert_eq!(p.git(&["status", "--porcelain"]), "M f");
}
