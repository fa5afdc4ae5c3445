//! Diffs and merges, with git as the oracle.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use proptest::prelude::*;

use super::{encoding, seeded, text_of, utf16};
use crate::base::words::EXCERPT_BYTES;
use crate::content::text::{Diff, Merged, Side, diff, hunks, merge};

const LINES: &[&str] = &["a\n", "b\n", "c\n", "d\n", "e\n", "f\r\n", "\n", "g"];

fn diff_of(old: &[u8], new: &[u8]) -> Diff {
    diff(Some(Side { name: "f", bytes: old }), Some(Side { name: "f", bytes: new }), None)
}

fn git(dir: &Path, arguments: &[&str]) -> Output {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    git.current_dir(dir).args(arguments).output().unwrap()
}

#[test]
fn an_odd_name_is_quoted_as_git_reads_it() {
    let label = |name| crate::content::text::diff_label("a", Some(name));
    assert_eq!(["é f", "\t\"", "\x1bé"].map(label), ["a/é f", r#""a/\t\"""#, r#""a/\033\303\251""#]);
}

#[test]
fn a_diff_shows_new_binary_and_wide_files() {
    let new = diff(None, Some(Side { name: "a\nb", bytes: b"x" }), None);
    assert_eq!(new.text, "--- /dev/null\n+++ \"b/a\\nb\"\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n");
    assert_eq!(diff_of(b"a\0", b"b").text, "Binary files a/f and b/f differ\n");
    assert!(diff_of(&utf16("\u{feff}é\n"), &utf16("\u{feff}ü\n")).text.ends_with("@@ -1 +1 @@\n-é\n+ü\n"));
    assert!(diff_of("\u{feff}a\n".as_bytes(), b"a\n").text.contains("from UTF-8 with a BOM to UTF-8"));
    assert_eq!(diff_of(b"a", b"a"), Diff::default());
}

#[test]
fn a_long_diff_keeps_its_head_its_tail_and_its_counts() {
    let text: String = (1..=40_000).map(|number| format!("line {number}\n")).collect();
    let diff = diff_of(b"", text.as_bytes());
    assert!(
        diff.text.len() <= EXCERPT_BYTES && diff.text.contains("+line 1\n") && diff.text.ends_with("+line 40000\n")
    );
    let shown = diff.text.matches("\n+line").count();
    assert!(diff.text.contains(&format!("[... {} lines left out ...]", 40_000 - shown)));
    assert_eq!((diff.added, diff.removed), (40_000, 0));
}

#[test]
fn a_long_line_is_shown_around_its_difference() {
    let line = |value| format!("{0}v={value};{0}\n", "é".repeat(50_000));
    let text = diff_of(line(1).as_bytes(), line(2).as_bytes()).text;
    assert!(text.contains("év=1;é") && text.contains("év=2;é") && text.len() < 2_000 && !text.contains('\u{fffd}'));
}

#[test]
fn changes_far_apart_in_a_long_file_stay_apart() {
    let middle: String = (0..51_000).map(|number| format!("{number}\n")).collect();
    let found = hunks(format!("a\n{middle}z\n").as_bytes(), format!("b\nc\n{middle}y\n").as_bytes());
    let lines: Vec<_> = found.into_iter().map(|hunk| (hunk.before, hunk.after)).collect();
    assert_eq!(lines, [(0..1, 0..2), (51_001..51_002, 51_002..51_003)]);
}

#[test]
fn a_merge_keeps_the_encoding_the_bom_and_the_line_endings_in_its_markers() {
    let [base, ours, theirs] = ["a", "b", "c"].map(|first| utf16(&format!("\u{feff}{first}\r\nz\r\n")));
    let marked = utf16("\u{feff}<<<<<<< now\r\nb\r\n=======\r\nc\r\n>>>>>>> undone\r\nz\r\n");
    assert_eq!(merge(&base, &ours, &theirs, None, ["now", "undone"]), Merged::Conflict { marked, lines: vec![1] });
    for declared in [None, encoding("latin1")] {
        let merged = merge(b"a\n\xe9\nz\n", b"A\n\xe9\nz\n", b"a\n\xe9\nZ\n", declared, ["", ""]);
        assert_eq!(merged, Merged::Clean(b"A\n\xe9\nZ\n".to_vec()));
    }
    assert_eq!(merge(b"\0a", b"\0b", b"\0c", None, ["", ""]), Merged::Binary);
    assert_eq!(merge(b"\0a", b"\0a", b"\0c", None, ["", ""]), Merged::Clean(b"\0c".to_vec()));
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn git_applies_a_diff(parts in prop::collection::vec([text_of(LINES, 9), text_of(LINES, 2), text_of(LINES, 2)], 1..4)) {
        let [old, new] = [1, 2].map(|side| parts.iter().flat_map(|part| [&*part[0], &part[side]]).collect::<String>());
        prop_assume!(old != new);
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("f"), &old).unwrap();
        fs::write(dir.path().join("patch"), diff_of(old.as_bytes(), new.as_bytes()).text).unwrap();
        prop_assert!(git(dir.path(), &["apply", "patch"]).status.success());
        prop_assert_eq!(fs::read_to_string(dir.path().join("f")).unwrap(), new);
    }

    #[test]
    fn a_merge_is_what_git_merge_file_makes(
        parts in prop::collection::vec((text_of(LINES, 4), 0..3_usize, text_of(LINES, 2), text_of(LINES, 2)), 1..6),
    ) {
        let [base, ours, theirs] = [None, Some(1), Some(2)].map(|side| {
            let pieces = parts.iter().map(|(kept, who, ours, theirs)| match side {
                Some(1) if *who != 2 => ours,
                Some(2) if *who == 2 => theirs,
                _ => kept,
            });
            pieces.zip(&parts).flat_map(|(piece, (kept, ..))| [kept.as_str(), piece]).collect::<String>()
        });
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in [("base", &base), ("ours", &ours), ("theirs", &theirs)] {
            fs::write(dir.path().join(name), text).unwrap();
        }
        let git = git(dir.path(), &["merge-file", "-p", "ours", "base", "theirs"]);
        let (bytes, conflicts) = match merge(base.as_bytes(), ours.as_bytes(), theirs.as_bytes(), None, ["ours", "theirs"]) {
            Merged::Clean(bytes) => (bytes, 0),
            Merged::Conflict { marked, lines } => (marked, lines.len()),
            Merged::Binary => unreachable!("the lines have no NUL"),
        };
        prop_assert_eq!((String::from_utf8(bytes), Some(conflicts as i32)), (String::from_utf8(git.stdout), git.status.code()));
    }
}
