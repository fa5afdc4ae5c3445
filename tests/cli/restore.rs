//! `restore` and `checkpoint`.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::Project;

#[test]
fn an_untracked_file_comes_back_as_it_was_found_however_the_gate_replaced_it() {
    let (mv, head): (&[&str], &[&str]) = (&["mv", "u", "v"], &["restore", "HEAD"]);
    let journeys: [&[&[&str]]; 7] = [
        &[mv, &["run", "--", "sh", "-c", "mv v w; echo more >> w"], head],
        &[&["run", "--", "sh", "-c", "mv u v; echo more >> v"], &["restore", "HEAD", "v"]],
        &[&["rm", "u"], &["write", "u", "--text", "the agent's"], head],
        &[&["run", "--", "sh", "-c", "mv u v; echo more >> v"], head],
        &[mv, head],
        &[mv, &["restore", "HEAD", "v"]],
        &[mv, &["mv", "v", "w"], &["write", "u", "--text", "the agent's"], head],
    ];
    for journey in journeys {
        let p = Project::new(&[]);
        p.put("u", "precious\n");
        let found = p.tree();
        p.ok(&["read", "u"]);
        journey.iter().for_each(|command| drop(p.ok(command)));
        assert_eq!(p.tree(), found, "{journey:?}");
    }
}

#[test]
fn a_file_comes_back_with_its_own_mode_and_only_under_its_committed_name() {
    let p = Project::new(&[("other", "2\n")]);
    p.put("found", "1\n");
    p.chmod("found", 0o600);
    p.ok(&["mv", "found", "f", "--allow=not_read"]);
    p.commit();
    let committed = p.tree();
    p.ok(&["mv", "f", "g"]);
    p.ok(&["mv", "other", "f"]);
    p.ok(&["restore", "HEAD"]);
    assert_eq!(p.tree(), committed);
}

#[test]
fn an_untracked_file_goes_back_as_found_even_if_those_revisions_were_dropped() {
    for replacement in [&["run", "--", "sh", "-c", "mv u v; echo more >> v"][..], &["mv", "u", "v"]] {
        let p = Project::new(&[]);
        p.put("u", "precious\n");
        p.ok(&["read", "u"]);
        p.ok(replacement);
        p.ok(&["write", "last", "--text", "x"]);
        p.ok(&["gc", "--keep", "0s"]);
        p.ok(&["restore", "HEAD"]);
        assert_eq!((p.text("u"), p.exists("v")), ("precious\n".into(), false));
    }
}

#[test]
fn what_a_person_added_to_an_untracked_file_is_not_lost_with_its_move() {
    let p = Project::new(&[]);
    for text in ["found\n", "found\ntyped\n"] {
        p.put("u", text);
        p.ok(&["read", "u"]);
        p.edit("u", "found", "edited", &[]);
    }
    p.ok(&["mv", "u", "v"]);
    p.ok(&["restore", "HEAD"]);
    assert_eq!((p.text("u"), p.exists("v")), ("found\ntyped\n".into(), false));
}

#[test]
fn work_in_a_commit_that_was_reset_away_is_uncommitted_again() {
    let p = Project::new(&[("f", "1\n")]);
    p.ok(&["checkpoint", "@start"]);
    p.edit("f", "1", "2", &[]);
    p.put("f", "2\ntyped\n");
    p.commit();
    p.ok(&["read", "f"]);
    p.edit("f", "2", "3", &[]);
    p.ok(&["restore", "@start", "--dry-run"]);
    p.git(&["reset", "-q", "HEAD~"]);
    p.refused("stale", &["restore", "@start"]);
}

#[test]
fn a_mode_that_git_is_told_to_ignore_stays() {
    let p = Project::new(&[("f", "1\n")]);
    p.git(&["config", "core.fileMode", "false"]);
    p.chmod("f", 0o755);
    p.edit("f", "1", "2", &[]);
    p.ok(&["restore", "HEAD"]);
    assert_eq!((p.text("f"), p.mode("f")), ("1\n".into(), 0o755));
}

#[test]
fn a_file_that_was_known_to_be_missing_is_not_read_from_later() {
    let p = Project::new(&[("f", "1\n")]);
    let removal = p.ok(&["rm", "f"]).rev();
    p.put("f", "later\n");
    p.ok(&["checkpoint", "later"]);
    p.refused("not_found", &["read", "f", "--rev", &removal]);
}

#[test]
fn an_outside_change_is_discarded_only_when_known_or_forced_and_is_saved_first() {
    let p = Project::new(&[("f", "1\n.\n")]);
    let start = p.edit("f", "1", "2", &[]).rev() + "~1";
    p.put("f", "2\ntyped\n");
    p.refused("stale", &["restore", &start]).says("-typed");
    p.refused("stale", &["restore", &start, "f"]);
    p.ok(&["read", "f"]);
    p.edit("f", "2", "3", &[]);
    p.refused("stale", &["restore", &start]);
    assert_eq!(p.ok(&["restore", &start, "f", "--dry-run"]).code(), "dry_run");
    p.put("f", "typed again\n");
    p.ok(&["restore", &start, "--force"]);
    assert_eq!(p.text("f"), "1\n.\n");
    p.ok(&["read", "f"]);
    p.edit("f", "1", "4", &[]);
    p.ok(&["restore", &start]);
    p.ok(&["restore", &format!("{}~1", p.revisions("restore")[1])]);
    assert_eq!(p.text("f"), "typed again\n");
}

#[test]
fn an_outside_change_that_is_committed_needs_no_force() {
    let p = Project::new(&[("f", "1\n")]);
    let rev = p.edit("f", "1", "2", &[]).rev();
    p.put("f", "pulled\n");
    p.commit();
    p.ok(&["restore", &format!("{rev}~1")]);
    assert_eq!(p.text("f"), "1\n");
}

#[test]
fn a_moved_head_and_unknown_names_are_refused() {
    let p = Project::new(&[("f", "1\n"), ("untouched", "1\n")]);
    let first = p.edit("f", "1", "2", &[]).rev();
    let second = p.edit("f", "2", "3", &[]).rev();
    p.refused("stale", &["restore", &first, "--expect-head", &first]);
    for name in ["nowhere", "edits~9", "--force=", "", "edits:f"] {
        p.refused("unknown_revision", &["restore", "--", name]);
    }
    p.refused("not_found", &["restore", &first, "untouched"]);
    p.ok(&["restore", &first, "--expect-head", &second]);
}

#[test]
fn a_checkpoint_covers_outside_changes_modes_and_files_first_touched_later() {
    let p = Project::new(&[("early", "1\n"), ("late", "1\n")]);
    p.edit("early", "1", "2", &[]);
    p.chmod("early", 0o640);
    p.put("key", "secret\n");
    p.chmod("key", 0o600);
    p.ok(&["checkpoint", "safe"]);
    let before = p.tree();
    p.ok(&["read", "key"]);
    for file in ["early", "late", "key"] {
        p.ok(&["rm", file]);
    }
    p.ok(&["write", "d/new", "--text", "x\n"]);
    assert_eq!(p.raw(&["read", "late", "--rev", "safe", "--raw"]).stdout, b"1\n");
    p.ok(&["restore", "safe"]);
    assert_eq!((p.tree(), p.exists("d")), (before, false));
    for name in ["safe", "safe/x", "edits", "HEAD", "cafe", "a b"] {
        p.refused("bad_request", &["checkpoint", name]);
    }
}

#[test]
fn from_head_only_the_gates_work_goes_and_filters_apply() {
    let p = Project::new(&[(".gitattributes", "f text eol=crlf\n"), ("f", "1\r\n"), ("mine", "1\n")]);
    p.edit("f", "1", "2", &[]);
    p.commit();
    p.edit("f", "2", "3", &[]);
    p.put("mine", "typed\n");
    p.put("notes", "untracked\n");
    p.ok(&["append", "notes", "--text", "more\n"]);
    p.ok(&["write", "made", "--text", "x\n"]);
    p.ok(&["restore", "HEAD"]);
    assert_eq!([p.text("f"), p.text("mine"), p.text("notes")], ["2\r\n", "typed\n", "untracked\n"]);
    assert!(!p.exists("made"));
    p.refused("bad_request", &["restore", "HEAD~1"]);
    p.refused("stale", &["restore", "HEAD", "mine"]);
    p.refused("not_found", &["restore", "HEAD~1", "nothing"]);
    p.ok(&["restore", "HEAD~1", "f"]);
    assert_eq!(p.text("f"), "1\r\n");
}

#[test]
fn a_missing_object_is_an_error_and_no_reason_to_delete() {
    let p = Project::new(&[("f", "1\n")]);
    let (old, rev) = (p.version("f"), p.edit("f", "1", "2", &[]).rev());
    std::fs::remove_file(p.history_path().join("objects").join(&old[..2]).join(&old[2..])).unwrap();
    p.refused("history_damaged", &["restore", &format!("{rev}~1")]).says("editgate doctor");
    p.refused("history_damaged", &["undo"]);
    p.ok(&["doctor"]);
    p.ok(&["undo"]);
    assert_eq!(p.text("f"), "1\n");
}

#[test]
fn any_earlier_revision_comes_back_byte_for_byte_and_mode_for_mode() {
    const NAMES: [&str; 6] = ["a", "a/b", "d/e/f", "d", "[x] \u{65e5}", "-n"];
    let step = (
        0..7u8,
        0..NAMES.len(),
        0..NAMES.len(),
        prop::collection::vec(any::<u8>(), 0..20),
        prop::sample::select(&["600", "755", "664", "4711"][..]),
    );
    let config = Config {
        cases: 5,
        max_shrink_iters: 30,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    };
    let cases = (prop::collection::vec(step, 24), prop::collection::vec(any::<prop::sample::Index>(), 10));
    let result = TestRunner::new(config).run(&cases, |(steps, picks)| {
        let p = Project::new(&[("a", "first\r\n"), ("d/e/f", "no final newline")]);
        let mut states = vec![(p.ok(&["status"]).str("head").to_owned(), p.tree())];
        for (kind, one, other, bytes, mode) in steps {
            let (one, other, text) =
                (format!("./{}", NAMES[one]), format!("./{}", NAMES[other]), format!("{bytes:?}\n"));
            p.put("../bytes", &bytes);
            let source = p.scratch.join("bytes");
            p.raw(&["read", "--raw", &one]);
            let reply = p.json(&match kind {
                0 | 1 => vec!["write", &one, "--text", &text],
                2 => vec!["rm", &one],
                3 => vec!["mv", &one, &other],
                4 => vec!["run", "--", "cp", source.to_str().unwrap(), &one],
                5 => vec!["run", "--", "sh", "-c", "test -f \"$2\" && chmod \"$1\" \"$2\"", "sh", mode, &one],
                _ => vec!["undo"],
            });
            if reply["rev"].is_string() {
                states.push((reply.rev(), p.tree()));
            }
        }
        prop_assert!(states.len() > 4);
        for (rev, tree) in picks.iter().map(|pick| pick.get(&states)) {
            p.ok(&["restore", rev]);
            prop_assert_eq!(&p.tree(), tree);
        }
        p.history(&["fsck", "--strict"]);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn an_outside_change_is_followed_across_moves() {
    let p = Project::new(&[("a", "1\n"), (".gitignore", ".env\n")]);
    p.put(".env", "secret\n");
    p.ok(&["read", ".env"]);
    let start = p.ok(&["mv", ".env", "env.bak"]).rev() + "~1";
    p.refused("conflict", &["promote", "-m", "x"]);
    p.ok(&["restore", "HEAD"]);
    assert_eq!((p.text(".env"), p.exists("env.bak")), ("secret\n".into(), false));

    p.ok(&["mv", "a", "b"]);
    p.ok(&["restore", &start]);
    p.ok(&["mv", "a", "b"]);
    p.put("b", "typed\n");
    p.ok(&["read", "b"]);
    p.ok(&["mv", "b", "c"]);
    p.refused("stale", &["restore", &start]);
    p.refused("stale", &["restore", "HEAD"]);
}
