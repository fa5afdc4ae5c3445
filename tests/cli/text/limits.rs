//! Bounded input and output, and content that must not reach the terminal.

use crate::support::{Project, numbered};

#[test]
fn a_long_read_stops_and_says_how_to_go_on() {
    let project =
        Project::unread(&[("long", &numbered(2_001)), ("wide", &format!("{}\n", "x".repeat(999)).repeat(200))]);
    let long = project.ok(&["read", "long"]);
    assert_eq!(long.says("--lines 2001:")["files"][0]["truncated"], true);
    assert_eq!(project.ok(&["read", "long", "--lines", "2:9999"])["files"][0]["truncated"], false);
    assert!(project.ok(&["read", "wide", "long"]).content().len() < 101_000);
}

#[test]
fn results_stay_short_for_one_huge_line() {
    let project = Project::new(&[("min.js", &format!("{}v=1", "x".repeat(500_000)))]);
    assert!(project.edit("min.js", "v=1", "v=2", &[]).says("xv=2").content().len() < 4_000);
    let missed = "x".repeat(50_000) + "y";
    assert!(project.no_edit("no_match", "min.js", &missed, "", &[]).content().len() < 17_000);
    assert!(project.no_edit("ambiguous", "min.js", "xx", "", &[]).0.to_string().len() < 17_000);
}

#[test]
fn what_is_over_a_limit_is_refused_without_being_loaded() {
    let project = Project::new(&[("f", "aaaa\n")]).configured("max_file_bytes = 10\n");
    project.no_edit("too_large", "f", "a", "bbb", &["--all"]);
    project.refused("too_large", &["write", "new", "--text", "12345678901"]);
    project.ok(&["write", "new", "--text", "1234567890"]);
    std::fs::File::create(project.root.join("huge")).unwrap().set_len(1 << 40).unwrap();
    for args in [&["read", "huge"][..], &["rm", "huge"], &["write", "g", "--from", "huge"]] {
        assert_eq!(project.json(args).code(), "too_large");
    }
}

#[test]
fn file_content_and_names_cannot_drive_the_terminal() {
    let (name, text) = ("\x1b[2Jf", "a \x1b]0;title\x07 \u{9b}2J \u{202e} b\rc\n");
    let project = Project::unread(&[(name, text)]);
    for args in [
        &["read", name][..],
        &["read", "."],
        &["edit", name, "--old", "a title b", "--new", "x"],
        &["edit", name, "--old", " ", "--new", "x"],
        &["edit", name, "--old", "a ", "--new", "x ", "-m", text],
        &["show", "edits"],
        &["log"],
        &["diff"],
        &["status"],
        &["--json", "read", name],
    ] {
        let output = project.raw(args);
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            !shown.is_empty() && !shown.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}', '\r']),
            "{args:?}: {shown:?}"
        );
    }
    project.ok(&["read", name]).says(text.trim_start_matches('a').trim_end());
}
