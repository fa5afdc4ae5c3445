//! `promote` and `autocommit`.

use serde_json::json;

use crate::support::{BINARY, Barrier, Project, numbered};

const FAR: &str = "a\n.\n.\n.\n.\nz\n";

fn hook(p: &Project, script: &str) {
    p.put(".git/hooks/pre-commit", format!("#!/bin/sh\n{script}\n"));
    p.chmod(".git/hooks/pre-commit", 0o755);
}

#[test]
fn a_hook_may_stage_more_files_and_leave_a_job_running() {
    let p = Project::new(&[("f", "1\n"), ("generated", "1\n")]);
    let job = Barrier::new(&p, "job");
    hook(&p, &format!("echo 2 > generated; git add generated; ({}) &", job.shell()));
    p.edit("f", "1", "2", &[]);
    p.ok(&["promote", "-m", "Count on"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
    job.wait_for_arrival();
    job.release();
    hook(&p, "echo first; echo second > /dev/stderr; exit 1");
    p.edit("f", "2", "3", &[]);
    p.refused("git_failed", &["promote", "-m", "Count on"]).says("first\nsecond");
}

#[test]
fn under_autocrlf_only_the_uncommitted_of_many_files_is_pending() {
    let p = Project::unread(&[]);
    p.git(&["config", "core.autocrlf", "true"]);
    p.ok(&["run", "--", "sh", "-c", r#"for f in a b '"c'; do printf '1\r\n' > $f; done"#]);
    p.ok(&["promote", "-m", "Start"]);
    p.ok(&["append", "b", "--text", "2\n"]);
    p.ok(&["status"]).says("1 file pending");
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

#[test]
fn removing_a_file_that_was_modified_is_pending() {
    let p = Project::unread(&[("f", "1\n")]);
    p.put("f", "typed\n");
    p.ok(&["rm", "f", "--allow", "not_read"]);
    assert_eq!(p.ok(&["status"])["pending"], json!(["f"]));
}

#[test]
fn work_stays_pending_when_head_moves_under_it() {
    let p = Project::new(&[("f", FAR)]);
    p.edit("f", "z", "Z", &[]);
    p.git(&["stash", "-q"]);
    p.put("f", FAR.replace('a', "pulled"));
    p.commit();
    p.git(&["stash", "pop", "-q"]);
    p.ok(&["diff"]).says("+Z");
    p.commit();
    p.put("f", p.text("f").replace("pulled", "typed"));
    assert_eq!(p.ok(&["status"])["pending"], json!([]));
}

#[test]
fn work_stays_pending_when_its_revisions_are_dropped() {
    let p = Project::new(&[("a", "1\n"), ("b", "1\n")]);
    p.edit("a", "1", "A", &[]);
    p.edit("b", "1", "B", &[]);
    for _ in 0..2 {
        p.ok(&["append", "c", "--text", "x\n"]);
        p.ok(&["gc", "--keep", "0s"]);
    }
    p.ok(&["diff"]).says("-1\n+A").says("-1\n+B");
    p.ok(&["restore", "HEAD", "b"]);
    p.ok(&["promote", "-m", "x"]);
    assert_eq!((p.git(&["status", "--porcelain"]), p.text("b")), (String::new(), "1\n".into()));
}

#[test]
fn a_file_and_a_directory_may_have_changed_places() {
    let p = Project::new(&[("a", "1\n"), ("d/x", "2\n")]);
    let batch = json!([{"op": "rm", "path": "a"}, {"op": "mv", "path": "d/x", "to": "a/x"}, {"op": "write", "path": "d", "content": "3\n"}]);
    p.json_with(&["apply"], batch.to_string()).succeeded();
    p.ok(&["promote", "-m", "x"]);
    assert_eq!(
        (p.git(&["ls-tree", "-r", "--name-only", "HEAD"]), p.git(&["status", "--porcelain"])),
        ("a/x\nd".into(), String::new())
    );
}

#[test]
fn staged_bytes_and_operations_under_way_are_not_disturbed() {
    let p = Project::new(&[("f", "1\n")]);
    p.put("f", "only staged\n");
    p.git(&["add", "f"]);
    p.put("f", "1\n");
    p.edit("f", "1", "2", &[]);
    p.refused("conflict", &["promote", "-m", "x"]);
    p.git(&["add", "f"]);
    p.edit("f", "2", "3", &[]);
    p.ok(&["promote", "-m", "x"]);
    p.git(&["revert", "-n", "HEAD"]);
    p.ok(&["write", "g", "--text", "x\n"]);
    p.refused("git_failed", &["promote", "-m", "x"]).says("revert");
}

#[test]
fn an_untracked_file_that_was_removed_and_brought_back_is_not_committed() {
    let p = Project::unread(&[]).configured("autocommit = true\n");
    p.put("scratch", "x\n");
    p.ok(&["rm", "scratch", "--allow", "not_read"]);
    assert_eq!(p.ok(&["undo"])["warnings"], json!([]));
    assert_eq!(p.git(&["status", "--porcelain"]), "?? scratch");
}
