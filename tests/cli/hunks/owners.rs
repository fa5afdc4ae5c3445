//! `diff`, `status` and `blame`.

use serde_json::json;

use super::*;
use crate::support::Agent;

fn blamed(p: &Project, path: &str) -> Vec<(u64, String)> {
    let lines = p.ok(&["blame", path])["lines"].as_array().unwrap().clone();
    lines.iter().filter_map(|line| Some((line["line"].as_u64()?, line["session"].as_str()?.to_owned()))).collect()
}

#[test]
fn neighbouring_lines_of_other_sessions_and_turns_are_separate_hunks() {
    let p = project();
    change(&p, "ann", "f", "00005", "one");
    change(&p, "ann", "f", "00006", "two");
    change(&p, "bob", "f", "00007", "three");
    p.ok(&["turn", "Next", "--session", "bob"]);
    change(&p, "bob", "f", "00008", "four");
    by_hand(&p, "f", "00009", "typed");
    let all = hunks(&p);
    assert_eq!(field(&all, "session"), ["ann", "bob", "bob"]);
    assert_eq!([all[1]["turn"].is_null(), all[2]["turn"].is_null()], [true, false]);
    assert!(!p.ok(&["diff"]).content().contains("typed"));
}

#[test]
fn an_id_lasts_while_its_lines_do_and_two_equal_hunks_have_two() {
    let p = project();
    for line in ["line 00005", "line 00030"] {
        change(&p, "ann", "f", line, &format!("the same\n{line}"));
    }
    let first = ids(&p);
    assert_ne!(first[0], first[1]);
    p.put("f", format!("typed\n{}", p.text("f")));
    p.git(&["stash", "-q"]);
    p.ok(&["checkpoint", "away"]);
    p.git(&["stash", "pop", "-q"]);
    change(&p, "bob", "f", "00020", "other");
    p.ok(&["mv", "f", "g", "--session", "bob"]);
    p.ok(&["checkpoint", "--delete", "away"]);
    p.ok(&["gc", "--keep", "0s"]);
    p.ok(&["undo", "--hunk", &first[0]]);
    assert!(p.text("g").contains("the same\nline 00030") && !p.text("g").contains("the same\nline 00005"));
    by_hand(&p, "g", "the same", "not the same");
    p.refused("not_found", &["undo", "--hunk", &first[1]]);
}

#[test]
fn work_that_a_person_has_discarded_or_rewritten_is_not_pending() {
    let p = project();
    change(&p, "ann", "f", "00005", "one");
    change(&p, "ann", "f", "00020", "two");
    by_hand(&p, "f", "one", "00005");
    by_hand(&p, "f", "two", "mine");
    assert_eq!(p.ok(&["status"])["pending"], json!([]));
}

#[test]
fn a_deletion_keeps_its_owner_through_a_stash_that_a_command_made() {
    let p = project();
    change(&p, "ann", "f", "line 00005 of the document\n", "");
    let agent = Agent::new(&p, "bob");
    let _ = agent.shell("git stash -q");
    let _ = agent.shell("git stash pop -q");
    assert_eq!(field(&hunks(&p), "session"), ["ann"]);
}

#[test]
fn lines_keep_their_authors_through_commits_and_moves_by_anyone() {
    let p = project();
    change(&p, "ann", "f", "00005", "committed");
    p.commit();
    change(&p, "bob", "f", "00020", "pending");
    p.ok(&["--session", "carl", "record", "--", "sh", "-c", "mv f g; echo more >> g"]);
    assert_eq!(p.ok(&["status"])["pending"], json!(["f", "g"]));
    assert_eq!(field(&hunks(&p), "session"), ["carl", "bob", "carl"]);
    p.git(&["add", "-A"]);
    p.git(&["mv", "g", "h"]);
    assert_eq!(blamed(&p, "h"), [(5, "ann".into()), (20, "bob".into()), (41, "carl".into())]);
    assert_eq!(field(&hunks(&p), "path"), ["h", "h"]);
}

#[test]
fn a_block_that_a_person_cuts_and_pastes_is_still_the_sessions() {
    let p = project();
    let block = "fn new() {\n    body\n}\n\n";
    change(&p, "ann", "f", "line 00005", &format!("{block}line 00005"));
    p.put("f", numbered(40) + block);
    assert_eq!(blamed(&p, "f").iter().map(|(line, _)| *line).collect::<Vec<_>>(), [41, 42, 43, 44]);
}

#[test]
fn so_is_each_of_many_blocks_that_have_most_of_their_lines_in_common() {
    let p = Project::new(&[("f", &numbered(40))]);
    let block = |n: u64| format!("fn new_{n}() {{\n    prepare(everything);\n    finish(everything);\n}}\n");
    p.ok(&["append", "f", "--text", &String::from_iter((0..30).map(block)), "--session", "ann"]);
    // Every other block goes up among the committed lines, in reverse.
    let lines = numbered(40);
    let above = lines.split_inclusive('\n').zip(0..).map(|(line, n)| match n {
        ..15 => block(28 - 2 * n) + line,
        _ => line.to_owned(),
    });
    let text = String::from_iter(above.chain((1..30).step_by(2).map(block)));
    p.put("f", &text);
    let written = text.lines().zip(1..).filter(|(line, _)| !line.starts_with("line "));
    assert_eq!(blamed(&p, "f"), Vec::from_iter(written.map(|(_, number)| (number, "ann".to_owned()))));
}

#[test]
fn so_are_equal_lines_that_a_person_gathers_from_far_apart() {
    let p = Project::new(&[("f", &numbered(600))]);
    let part = |n| String::from_iter((0..20).map(|line| format!("own {n} {line}\n"))) + "import x\n";
    p.ok(&["append", "f", "--text", &String::from_iter((0..12).map(part)), "--session", "ann"]);
    p.put("f", "import x\n".repeat(12) + &numbered(600));
    assert_eq!(blamed(&p, "f"), Vec::from_iter((1..=12).map(|line| (line, "ann".to_owned()))));
}

#[test]
fn the_same_edit_made_again_after_an_undo_is_the_second_sessions() {
    let p = project();
    change(&p, "ann", "f", "00005", "new");
    p.ok(&["undo", "--by", "ann"]);
    change(&p, "bob", "f", "00005", "new");
    assert_eq!((field(&hunks(&p), "session"), blamed(&p, "f")), (vec!["bob".into()], vec![(5, "bob".into())]));
}

#[test]
fn a_persons_work_that_an_undo_brings_back_is_nobodys() {
    let p = project();
    by_hand(&p, "f", "00005", "typed");
    by_hand(&p, "f", "line 00020 of the document\n", "");
    p.put("notes", "untracked\n");
    p.ok(&["record", "--", "sh", "-c", "git reset -q --hard; git clean -fdq"]);
    p.ok(&["undo"]);
    assert_eq!((p.ok(&["status"])["pending"].clone(), blamed(&p, "f")), (json!([]), Vec::new()));
}

#[test]
fn a_file_that_has_grown_too_large_is_named() {
    let p = Project::new(&[("f", "1\n")]).configured("max_file_bytes = 1000\n");
    p.edit("f", "1", "2", &[]);
    p.put("f", numbered(100));
    assert!(["status", "diff"].iter().all(|command| p.ok(&[command]).warned("too_large")));
}

#[test]
fn gc_keeps_no_text_that_a_session_has_taken_out_again() {
    let p = project();
    change(&p, "ann", "f", "00005", "a-secret-token");
    change(&p, "ann", "f", "a-secret-token", "redacted");
    p.commit();
    change(&p, "ann", "f", "00020", "pending");
    p.ok(&["gc", "--keep", "0s"]);
    let owners = std::fs::read(p.history_path().join("gate/owners")).unwrap();
    assert!(!String::from_utf8_lossy(&owners).contains("secret"));
    assert_eq!(blamed(&p, "f"), [(5, "ann".into()), (20, "ann".into())]);
}

#[test]
fn a_line_deleted_by_hand_from_a_file_that_came_back_is_nobodys() {
    let removals = [&["rm", "f"][..], &["mv", "f", "g"]];
    for (removal, is_seen) in removals.into_iter().flat_map(|removal| [(removal, false), (removal, true)]) {
        let p = project();
        p.ok(&["read", "f"]);
        p.ok(removal);
        p.sh("git checkout -q f && rm -f g");
        if is_seen {
            p.ok(&["checkpoint", "seen"]);
        }
        by_hand(&p, "f", numbered(40).split_inclusive('\n').nth(4).unwrap(), "");
        assert_eq!(hunks(&p), [] as [Value; 0]);
    }
}

#[test]
fn work_under_a_name_that_a_person_gave_keeps_its_owners_through_more_moves_and_gc() {
    let p = project();
    change(&p, "ann", "f", "00001", "ann");
    p.sh("mv f g");
    change(&p, "bob", "g", "00020", "bob");
    p.sh("mv g h");
    for _ in 0..2 {
        assert_eq!([field(&hunks(&p), "session"), field(&hunks(&p), "path")], [["ann", "bob"], ["h", "h"]]);
        p.ok(&["checkpoint", "now"]);
        p.ok(&["checkpoint", "--delete", "now"]);
        p.ok(&["gc", "--keep", "0s"]);
    }
}

#[test]
fn committed_lines_of_a_file_that_a_person_has_moved_are_not_pending() {
    let p = project();
    p.sh("mv f g");
    change(&p, "ann", "g", "00001", "ann");
    p.commit();
    p.sh("mv g h");
    change(&p, "ann", "h", "00020", "later");
    p.ok(&["undo", "--all", "--pending", "--by", "ann"]);
    assert_eq!(p.text("h"), super::with(&[("00001", "ann")]));
}

#[test]
fn an_original_is_no_move_of_its_copy() {
    let p = project();
    p.put("mine", "one\ntwo\nthree\n");
    // The disk's clock is coarse.
    std::thread::sleep(std::time::Duration::from_millis(30));
    p.ok(&["write", "copy", "--text", "one\ntwo\nthree\n", "--session", "ann"]);
    p.remove("copy");
    assert_eq!(ids(&p), [""; 0]);
    change(&p, "ann", "mine", "two", "2");
    p.ok(&["undo", "--all", "--pending", "--by", "ann"]);
    assert_eq!(p.text("mine"), "one\ntwo\nthree\n");
}

#[test]
fn a_move_by_hand_is_followed_though_the_old_name_is_used_again() {
    for (is_by_a_session, is_edited) in [(false, false), (false, true), (true, false), (true, true)] {
        let p = project();
        change(&p, "ann", "f", "00001", "ann");
        p.git(&["mv", "f", "g"]);
        if is_edited {
            change(&p, "ann", "g", "00020", "more");
        }
        if is_by_a_session {
            p.ok(&["write", "f", "--text", "import g\n", "--session", "bob"]);
        } else {
            p.put("f", "import g\n");
        }
        p.ok(&["undo", "--all", "--pending", "--by", "ann"]);
        assert_eq!([p.text("f"), p.text("g")], ["import g\n".into(), super::with(&[])]);
    }
}

#[test]
fn a_file_that_is_moved_and_moved_back_keeps_the_work_under_both_names() {
    let p = project();
    change(&p, "ann", "f", "00001", "ann");
    p.sh("mv f g");
    change(&p, "bob", "g", "00020", "bob");
    p.sh("mv g f");
    assert_eq!([field(&hunks(&p), "session"), field(&hunks(&p), "path")], [["ann", "bob"], ["f", "f"]]);
}

#[test]
fn of_two_equal_files_the_one_that_was_seen_last_has_moved() {
    let p = project();
    for (session, path, then) in [("ann", "a", "rm a"), ("bob", "b", "mv b c")] {
        p.ok(&["write", path, "--text", "same\nlines\n", "--session", session]);
        p.sh(then);
    }
    assert_eq!(field(&hunks(&p), "session"), ["bob"]);
}

#[test]
fn an_original_that_a_command_has_copied_and_rewritten_stays_the_users() {
    let p = project();
    p.put("mine", "one\ntwo\nthree\n");
    for command in ["cp mine copy", "sed s/two/2/ copy > new; mv new mine"] {
        p.ok(&["record", "--session", "ann", "--", "sh", "-c", command]);
    }
    p.remove("copy");
    p.ok(&["undo", "--hunk", &ids(&p)[0]]);
    assert_eq!(p.text("mine"), "one\ntwo\nthree\n");
}

#[test]
fn a_formatted_file_has_not_moved_to_a_persons_copy() {
    let p = project();
    p.ok(&["write", "example", "--text", "host = 'db'\nport = '1'\n", "--session", "ann"]);
    p.sh("cp example local");
    by_hand(&p, "example", "'", "\"");
    assert!(!field(&hunks(&p), "path").contains(&"local".into()));
}
