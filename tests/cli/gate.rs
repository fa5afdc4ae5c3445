//! The main job: read, guarded edit, isolated verification, commit, restore.

use serde_json::json;

use crate::support::{Barrier, Project, REJECTS_BAD, Reply, finish, numbered};

#[test]
fn a_change_is_a_revision_that_restore_takes_back_and_git_state_stays() {
    let p = Project::unread(&[("src/a.txt", "one\ntwo\n")]);
    let state = p.git_state();
    let read = p.ok(&["read", "src/a.txt"]);
    assert_eq!(
        (read.content(), &read["files"][0]["version"]),
        ("     1\tone\n     2\ttwo\n", &json!(p.version("src/a.txt")))
    );
    let first = p.edit("src/a.txt", "one", "1", &["-m", "first step"]);
    first.says("no verifier is configured").says("-one\n+1\n").says(&first.rev()[..10]);
    let second = p.edit("src/a.txt", "two", "2", &[]);
    assert_eq!(p.revisions("edit"), [second.rev(), first.rev()]);
    assert_eq!(p.history(&["log", "-1", "--format=%s", &first.rev()]), "first step");
    p.ok(&["restore", &first.rev()[..10]]);
    assert_eq!(p.text("src/a.txt"), "1\ntwo\n");
    p.ok(&["restore", &format!("{}~1", first.rev())]);
    assert_eq!(p.text("src/a.txt"), "one\ntwo\n");
    p.history(&["fsck", "--strict"]);
    assert_eq!(p.git_state(), state);
}

#[test]
fn a_stale_edit_shows_what_changed_and_a_blind_retry_fails_again() {
    let p = Project::new(&[("f", "a=1\nb=2\n")]);
    p.put("f", "a = 1\nb=2\n");
    p.no_edit("stale", "f", "absent", "x", &["--allow", "not_read"]);
    let refusal = p.no_edit("stale", "f", "b=2", "b=3", &[]);
    assert_eq!(refusal.says("+a = 1").str("message"), "stale edit: f changed since it was read");
    p.edit("f", "b=2", "b=3", &["--expect", &refusal["files"][0]["version"].as_str().unwrap()[..7]]);
    p.edit("f", "b=3", "b=4", &[]);
    p.refused("partial_read", &["write", "f", "--text", "b=5\n"]);
}

#[test]
fn only_the_sessions_own_reads_count() {
    let p = Project::unread(&[("f", "x\n")]);
    p.no_edit("not_read", "f", "x", "y", &[]).says("has not been read in this session");
    p.ok(&["read", "f", "--session", "../any string"]);
    p.no_edit("not_read", "f", "x", "y", &["--session", "other"]);
    let mut edit = p.command(&["--json", "edit", "f", "--old", "x", "--new", "y"]);
    edit.env("CODEX_THREAD_ID", "other").env("EDITGATE_SESSION", "../any string");
    Reply::of(finish(edit, "")).succeeded();
}

#[test]
fn content_decides_and_not_the_inode_or_the_time() {
    let p = Project::new(&[("f", "x=1\n"), ("g", "x=1\n")]);
    p.remove("f");
    p.put("f", "x=1\n");
    p.edit("f", "1", "2", &[]);
    let modified = p.root.join("g").metadata().unwrap().modified().unwrap();
    p.put("g", "x=9\n");
    std::fs::File::open(p.root.join("g")).unwrap().set_modified(modified).unwrap();
    p.refused("stale", &["write", "g", "--text", "x=2\n"]);
}

#[test]
fn a_file_that_came_or_went_since_the_read_is_stale() {
    let p = Project::new(&[("f", "x\n")]);
    p.remove("f");
    for command in ["write", "append"] {
        p.refused("stale", &[command, "f", "--text", "y\n"]);
    }
    p.refused("not_found", &["read", "f"]);
    p.put("f", "typed\n");
    p.refused("stale", &["write", "f", "--text", "y\n"]);
    p.refused("stale", &["write", "f", "--text", "y\n", "--expect", "none"]);
    p.remove("f");
    p.ok(&["write", "f", "--text", "y\n"]);
}

#[test]
fn an_expected_version_of_another_file_is_a_condition() {
    let p = Project::new(&[("f", "1\n"), ("g", "1\n")]);
    let expect = format!("g={}", p.version("g"));
    p.edit("f", "1", "2", &["--expect", &expect]);
    p.put("g", "typed\n");
    assert_eq!(p.no_edit("stale", "f", "2", "3", &["--expect", &expect])["files"][0]["path"], "g");
    p.no_edit("bad_request", "f", "2", "3", &["--expect", "abc"]);
}

#[test]
fn the_match_is_exact_literal_and_single() {
    let p = Project::new(&[("f", "go()\nx\ngo()\n")]);
    assert_eq!(p.no_edit("ambiguous", "f", "go()", "stop()", &[])["matches"], json!([1, 3]));
    p.no_edit("no_match", "f", "gone()", "x", &[]);
    p.no_edit("bad_request", "f", "", "x", &["--all"]);
    assert_eq!(p.edit("f", "x", "x", &[]).code(), "unchanged");
    p.edit("f", "go()", "--json $& \\1", &["--all"]);
    assert_eq!(p.text("f"), "--json $& \\1\nx\n--json $& \\1\n");
}

#[test]
fn files_are_created_added_to_moved_and_removed() {
    let p = Project::new(&[]);
    p.json_with(&["write", "a/b/f"], "1\n3\n").succeeded();
    p.ok(&["insert", "a/b/f", "--after-line", "1", "--text", "2"]);
    p.ok(&["append", "a/b/f", "--text", "4\n"]);
    p.ok(&["write", "other", "--text", "o\n"]);
    p.refused("exists", &["mv", "a/b/f", "other"]);
    p.refused("exists", &["mv", "other", "a"]);
    p.refused("not_a_file", &["write", "other/below", "--text", "x"]);
    p.refused("not_a_file", &["rm", "a"]);
    p.chmod("a/b/f", 0o750);
    p.ok(&["mv", "a/b/f", "g"]).says("moved a/b/f to g");
    p.ok(&["rm", "other"]);
    assert_eq!(p.tree().into_iter().collect::<Vec<_>>(), [("g".to_owned(), (b"1\n2\n3\n4\n".to_vec(), 0o750))]);
}

#[test]
fn a_write_with_no_text_does_not_empty_the_file() {
    let p = Project::new(&[("f", "x\n")]);
    assert_eq!(Reply::wait(p.start(&["write", "f"])).code(), "bad_request");
    assert_eq!(p.text("f"), "x\n");
}

#[test]
fn a_failed_verifier_or_a_dry_run_lands_nothing() {
    let p = Project::new(&[("f.txt", "good\n")]).configured(REJECTS_BAD);
    p.no_edit("verify_failed", "f.txt", "good", "BAD", &[]).says("f.txt:1:BAD");
    p.no_edit("already_failing", "f.txt", "good", "fine", &["--verify", "false"]);
    assert_eq!(p.edit("f.txt", "good", "fine", &["--dry-run"]).code(), "dry_run");
    assert_eq!(p.text("f.txt"), "good\n");
    assert_eq!(p.edit("f.txt", "good", "fine", &[]).says("verified by")["verifiers"][0]["status"], "passed");
}

#[test]
fn a_change_is_invisible_while_verified_and_its_version_is_compared_again() {
    let p = Project::new(&[("f", "old\n"), ("g", "1\n")]);
    let barrier = Barrier::new(&p, "verify");
    let running = p.start(&["edit", "f", "--old", "old", "--new", "new", "--verify", &barrier.shell()]);
    barrier.wait_for_arrival();
    assert_eq!(p.text("f"), "old\n");
    p.edit("g", "1", "2", &[]);
    p.put("f", "old\ntyped\n");
    // Not even the session's own read of the new bytes helps a request that was written before it.
    p.ok(&["read", "f"]);
    barrier.release();
    assert_eq!(Reply::wait(running).code(), "stale");
    assert_eq!(p.text("f"), "old\ntyped\n");
}

#[test]
fn text_goes_to_stdout_refusals_to_stderr_and_paths_are_from_the_root() {
    let p = Project::unread(&[("d/f", "x\n")]);
    let refusal = p.raw(&["edit", "d/f", "--old", "x", "--new", "y"]);
    assert_eq!((refusal.status.code(), refusal.stdout.len()), (Some(3), 0));
    assert!(refusal.stderr.starts_with(b"stale edit: d/f changed since it was read\n"));
    assert_eq!(p.ok(&["-C", "d", "read", "f"])["files"][0]["path"], "d/f");
    let coloured =
        p.raw(&["edit", p.root.join("d/f").to_str().unwrap(), "--old", "x", "--new", "y", "--color", "always"]);
    assert!(String::from_utf8(coloured.stdout).unwrap().contains("\x1b[32m+y\x1b[0m"));
    p.refused("bad_request", &["edit", "d/f", "--old", "y"]).says("--new");
    p.refused("no_project", &["-C", "..", "read", "f"]).says("editgate init");
}

#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
#[test]
fn a_result_that_cannot_be_printed_is_exit_5_and_the_key_tells() {
    let p = Project::new(&[("f", "")]);
    let append = ["append", "f", "--text", "x\n", "--key", "k"];
    let output = p.command(&append).stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(5));
    assert_eq!((p.ok(&append)["replayed"].clone(), p.text("f")), (json!(true), "x\n".to_owned()));
}

#[test]
fn reads_are_cut_paged_and_list_directories() {
    let p = Project::unread(&[("long", &numbered(2500)), ("d/e/f/deep", ""), ("d/.env", ""), ("short", "a\n")])
        .configured("[paths]\nhide = [\".env\"]\n");
    let first = p.ok(&["read", "long", "short"]);
    first.says("--lines 2001:").says("not shown");
    p.no_edit("not_read", "short", "a", "b", &[]);
    assert_eq!(p.ok(&["read", "long", "--lines", "2500:9999"]).content(), "  2500\tline 02500 of the document\n");
    p.refused("bad_request", &["read", "long", "--lines", "2501:"]);
    assert_eq!(p.ok(&["read", "d"]).content(), "d/e/\nd/e/f/\n");
}

#[test]
fn it_needs_no_identity_and_no_commit_and_ignores_foreign_git_variables() {
    let mut p = Project::plain();
    p.git(&["init", "-q"]);
    p.git(&["init", "-q", "../other"]);
    p.env.insert("GIT_DIR".into(), p.scratch.join("other/.git").into());
    p.put("f", "1\n");
    p.ok(&["read", "f"]);
    p.edit("f", "1", "2", &["--verify", "test -z \"$GIT_DIR\""]);
    assert!(p.history_path().starts_with(p.root.join(".git")) && !p.exists("../other/.git/editgate"));
}

#[test]
fn a_verifier_is_chosen_by_a_links_name_too() {
    let p = Project::new(&[("common/f", "good\n"), ("src/keep", "")])
        .configured("[[verify]]\nrun = \"! grep BAD {files}\"\npaths = [\"src\"]\n");
    p.link("src/f", "../common/f");
    p.no_edit("verify_failed", "src/f", "good", "BAD", &[]);
    p.ok(&["tx", "begin"]);
    p.edit("src/f", "good", "BAD", &[]);
    p.refused("verify_failed", &["tx", "commit"]);
}

#[test]
fn a_fixer_that_empties_the_file_does_not_land() {
    let p = Project::new(&[("f", &numbered(200))]).configured("[[verify]]\nrun = \": > {files}\"\nfix = true\n");
    p.no_edit("truncation", "f", "line 00001", "x", &[]).says("fixer");
}
