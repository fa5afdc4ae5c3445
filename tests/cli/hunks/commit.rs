//! `promote --split` and `--hunk`, and what `promote` does about hooks, kills and files that git will not take.

use super::*;
use crate::support::{Barrier, Reply};

fn hook(p: &Project, name: &str, script: &str) {
    p.put(&format!(".git/hooks/{name}"), format!("#!/bin/sh\n{script}\n"));
    p.chmod(&format!(".git/hooks/{name}"), 0o755);
}

fn committed(p: &Project) -> String {
    p.git(&["show", "HEAD:f"]) + "\n"
}

#[test]
fn each_sessions_hunks_are_committed_alone_and_staged_lines_stay_staged() {
    let p = project();
    by_hand(&p, "f", "00038", "staged");
    p.git(&["add", "f"]);
    change(&p, "ann", "f", "00005", "anns");
    change(&p, "bob", "f", "00006", "bobs");
    change(&p, "bob", "f", "00020", "later");
    let tree = p.tree();
    p.refused("conflict", &["promote", "--by", "ann", "-m", "x"]).says("--split");
    p.ok(&["promote", "--by", "ann", "--split", "-m", "x"]);
    assert_eq!(committed(&p), with(&[("00005", "anns")]));
    p.ok(&["promote", "--hunk", &ids(&p)[1], "-m", "x"]);
    assert_eq!(committed(&p), with(&[("00005", "anns"), ("00020", "later")]));
    assert_eq!((p.tree(), p.git(&["diff", "--cached", "--numstat"])), (tree, "1\t1\tf".into()));
}

#[test]
fn a_hunk_that_rests_on_other_uncommitted_work_is_a_conflict() {
    let p = project();
    change(&p, "ann", "f", "00005", "anns");
    change(&p, "bob", "f", "anns", "bobs");
    p.refused("conflict", &["promote", "--by", "bob", "--split", "-m", "x"]).says(&ids(&p)[0]);
    p.ok(&["promote", "--split", "-m", "both sessions' work"]);
    p.put("notes", "untracked\n");
    p.ok(&["append", "notes", "--text", "more\n"]);
    p.refused("conflict", &["promote", "--split", "-m", "x"]);
}

#[test]
fn part_of_a_file_is_committed_through_line_ending_conversion_and_filters() {
    for (attributes, stored) in [("f text eol=crlf\n", "A\n.\nz\n"), ("f filter=shout\n", "A\r\n.\r\nZ\r\n")] {
        let p = Project::unread(&[(".gitattributes", attributes)]);
        p.git(&["config", "filter.shout.clean", "tr a-z A-Z"]);
        p.git(&["config", "filter.shout.smudge", "tr A-Z a-z"]);
        p.put("f", "b\r\n.\r\nz\r\n");
        p.commit();
        change(&p, "ann", "f", "b", "A");
        change(&p, "bob", "f", "z", "y");
        p.ok(&["promote", "--by", "ann", "--split", "-m", "x"]);
        assert_eq!(p.git(&["show", "HEAD:f"]), stored.trim_end());
    }
}

#[test]
fn the_verifiers_see_only_the_hunks_that_are_committed() {
    let p = project().configured("[[verify]]\nrun = \"! grep BAD f\"\nwhen = \"finish\"\n");
    change(&p, "ann", "f", "00005", "good");
    change(&p, "bob", "f", "00020", "BAD");
    p.refused("verify_failed", &["promote", "--by", "bob", "--split", "-m", "x"]);
    p.ok(&["promote", "--by", "ann", "--split", "-m", "x"]);
}

#[test]
fn other_sessions_wait_while_a_hook_has_stashed_their_work() {
    let p = Project::unread(&[("f", "0\n"), ("g", "0\n")]);
    let barrier = Barrier::new(&p, "hook");
    hook(&p, "pre-commit", &format!("cp g ../aside; git checkout -q -- g; {}; cp ../aside g", barrier.shell()));
    change(&p, "ann", "f", "0", "1");
    change(&p, "bob", "g", "0", "1");
    let promote = p.start(&["promote", "--by", "ann", "-m", "x"]);
    barrier.wait_for_arrival();
    let append = p.start_until_it_waits(&["append", "g", "--text", "2\n", "--session", "bob"]);
    barrier.release();
    [promote, append].into_iter().for_each(|child| drop(Reply::wait(child).succeeded()));
    assert_eq!(p.text("g"), "1\n2\n");
}

#[test]
fn the_next_request_mends_the_index_after_a_kill() {
    let p = project();
    let barrier = Barrier::new(&p, "hook");
    hook(&p, "post-commit", &barrier.shell());
    change(&p, "ann", "f", "00005", "new");
    let mut promote = p.start(&["promote", "-m", "x"]);
    barrier.wait_for_arrival();
    promote.kill().and_then(|()| promote.wait()).unwrap();
    barrier.release();
    assert_eq!(p.git(&["status", "--porcelain"]), "MM f");
    p.ok(&["status"]);
    assert_eq!(p.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_file_that_git_will_not_take_does_not_stop_the_rest() {
    let p = Project::new(&[(".gitattributes", "*.big filter=broken\n"), ("f", "0\n"), ("local", "0\n")]);
    p.git(&["config", "filter.broken.clean", "false"]);
    p.git(&["config", "filter.broken.required", "true"]);
    p.git(&["update-index", "--skip-worktree", "local"]);
    p.ok(&["record", "--", "sh", "-c", "echo 1 | tee f local > a.big"]);
    let reply = p.ok(&["promote", "-m", "x"]);
    reply.says("git would not take a.big").says("local is ignored by git, lies in a submodule, or is marked");
    assert_eq!(p.git(&["show", "--name-only", "--format="]), "f");
}

#[test]
fn an_override_is_a_trailer_whatever_the_message_and_gits_settings() {
    let p = Project::new(&[("a", &numbered(200)), ("b", &numbered(201))]);
    p.git(&["config", "trailer.ifExists", "replace"]);
    for name in ["a", "b"] {
        p.ok(&["write", name, "--text", "short\n", "--allow", "truncation"]);
    }
    p.ok(&["promote", "-m", "subject\n\nbody\n---\nmore\n\nReviewed-by: someone"]);
    p.ok(&["check", "--range", "HEAD~1..HEAD"]);
    assert_eq!(p.git(&["log", "-1", "--format=%(trailers)"]).lines().count(), 3);
}

#[test]
fn sessions_that_promote_at_once_all_get_their_commit() {
    let (p, sessions) = (project(), ["a", "b", "c", "d"]);
    for (at, session) in sessions.into_iter().enumerate() {
        change(&p, session, "f", &format!("0001{at}"), session);
    }
    std::thread::scope(|scope| {
        for session in sessions {
            let p = &p;
            scope.spawn(move || drop(p.ok(&["promote", "--by", session, "--split", "-m", session])));
        }
    });
    assert_eq!((committed(&p), p.git(&["status", "--porcelain"])), (p.text("f"), String::new()));
    assert_eq!(p.git(&["rev-list", "--count", "HEAD"]), "5");
}

#[test]
fn a_hook_that_formats_and_stages_everything_takes_in_none_of_the_persons_work() {
    let p = Project::unread(&[("f", &numbered(40)), ("g", "0\n")]);
    hook(&p, "pre-commit", "echo run >> ../runs; sed 's/ *$//' f > t; mv t f; echo made > stamp; git add -A");
    hook(&p, "commit-msg", "echo 'Checked: yes' >> \"$1\"");
    change(&p, "ann", "f", "00005 of the document", "anns  ");
    p.sh("echo 'mine  ' >> f; echo mine > g; echo mine > notes");
    assert!(p.ok(&["promote", "--split", "-m", "x"]).warned("skipped"));
    assert_eq!(committed(&p), with(&[("00005 of the document", "anns")]));
    assert_eq!(p.git(&["show", "--name-only", "--format=%B"]), "x\nChecked: yes\n\n\nf\nstamp");
    assert_eq!((p.git(&["status", "--porcelain"]), p.text("../runs")), ("M f\n M g\n?? notes".into(), "run\n".into()));
}

#[test]
fn a_hook_that_sorts_or_stages_a_repository_takes_in_none_of_the_persons_work() {
    let p = Project::unread(&[("f", "b\nc\nd\ne\nf\ng\nx\n")]);
    p.sh("git init -q sub; git -C sub -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m 1; git add sub 2>/dev/null; git commit -qm sub");
    p.sh("git -C sub -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m 2; cp -R sub nested");
    hook(&p, "pre-commit", "sort -o f f; git add -A");
    change(&p, "ann", "f", "x", "y");
    by_hand(&p, "f", "d\n", "d\na\n");
    p.ok(&["promote", "--split", "-m", "x"]);
    assert_eq!(
        (committed(&p).as_str(), p.git(&["show", "--name-only", "--format="]).as_str()),
        ("b\nc\nd\ne\nf\ng\ny\n", "f")
    );
}

#[test]
fn what_a_failing_hook_has_fixed_is_committed_at_the_next_try() {
    let p = Project::unread(&[("f", "c\nb\n")]);
    hook(&p, "pre-commit", "sort -c f || { sort -o f f; exit 1; }");
    run(&p, "ann", "echo a >> f");
    assert_eq!(p.json(&["promote", "-m", "x"]).says("again").code(), "git_failed");
    p.ok(&["promote", "-m", "x"]);
    assert_eq!(committed(&p), "a\nb\nc\n");
}

#[test]
fn what_the_person_saves_while_a_slow_hook_fails_stays_theirs() {
    let p = Project::unread(&[("f", "a\nb\nc\nd\n")]);
    let barrier = Barrier::new(&p, "hook");
    hook(&p, "pre-commit", &format!("{}; sleep 2; exit 1", barrier.shell()));
    change(&p, "ann", "f", "a", "anns");
    let promote = p.start(&["promote", "-m", "x"]);
    barrier.wait_for_arrival();
    by_hand(&p, "f", "d\n", "d\nmine\n");
    barrier.release();
    assert_eq!(Reply::wait(promote).code(), "git_failed");
    p.ok(&["undo", "--all", "--by", "ann"]);
    assert_eq!(p.text("f"), "a\nb\nc\nd\nmine\n");
}
