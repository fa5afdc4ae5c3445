//! What is a finding, and what is not.

use super::{NONE, errors, of_severity};
use crate::support::{Project, numbered};

#[test]
fn each_kind_of_damage_is_found_in_the_working_tree_the_index_and_a_range() {
    let (long, cut) = (numbered(200), "a();\n// ... rest unchanged\n");
    let cases: [(&str, &[u8], &[u8], &str); 12] = [
        ("as-latin1", "café\n".as_bytes(), b"caf\xe9\n", "encoding_changed"),
        ("bom-gained", b"a\n", b"\xef\xbb\xbfa\n", "encoding_changed"),
        ("bom-lost", b"\xff\xfea\0\n\0", b"a\0\n\0", "encoding_changed"),
        ("c.json", b"\xef\xbb\xbf{}\r\n", b"\xef\xbb\xbf{\r\n", "syntax"),
        ("crlf", b"a\r\nb\r\n", b"a\nB\n", "line_endings_changed"),
        ("f.js", b"a();\nb(\xe9);\nc();\n", cut.as_bytes(), "placeholder"),
        ("latin", b"v=1 \xe9\n", "v=2 \u{fffd}\n".as_bytes(), "encoding_changed"),
        ("marked", b"x\n", b"<<<<<<< ours\nx\n=======\ny\n>>>>>>> theirs\n", "conflict_marker"),
        ("mixed", b"a\nb\n", b"a\nx\r\nb\n", "line_endings_changed"),
        ("normalised", b"a\r\nb\n", b"a\nb\n", "line_endings_changed"),
        ("pasted", b"", b"     1\ta\n     2\tb\n     3\tc\n", "line_numbers"),
        ("plan.md", long.as_bytes(), b"x\n", "truncation"),
    ];
    let project = Project::unread(&[]);
    cases.iter().for_each(|(path, before, ..)| project.put(path, before));
    project.commit();
    cases.iter().for_each(|(path, _, after, _)| project.put(path, after));
    let mut expected = cases.map(|(path, .., code)| format!("{code} {path}"));
    expected.sort();

    assert_eq!(errors(&project, &[]), NONE);
    assert_eq!(errors(&project, &["--worktree"]), expected);
    project.git(&["add", "-A"]);
    assert_eq!(errors(&project, &["--staged"]), expected);
    project.commit();
    assert_eq!(errors(&project, &["--range", "HEAD~1.."]), expected);
    assert!(!project.exists(".git/editgate"));
}

#[test]
fn renames_deletions_links_binaries_and_look_alikes_raise_nothing() {
    let (long, other) = (numbered(200), numbered(300).replace("line", "row"));
    let marked = format!("<<<<<<< kept as a fixture\n{other}");
    let project = Project::unread(&[
        ("gone", &long),
        ("moved", &marked),
        ("image", &format!("\0{long}")),
        ("now-a-link", &long.to_uppercase()),
        ("odd-line", "a\nb\r\nc\n"),
        ("legacy", "a\n"),
        ("had-one", "\u{fffd}\n"),
    ]);
    project.remove("gone");
    project.remove("moved");
    project.put("new/name", marked + "more\n");
    project.put("image", "\0");
    project.remove("now-a-link");
    project.link("now-a-link", "image");
    project.put("odd-line", "a\nc\n");
    project.put("legacy", b"a\n\xe9\n");
    project.put("had-one", "still \u{fffd}\n");
    project.put("title.md", "Title\n=======\n<<<<<<< SEARCH\n>>>>>>> REPLACE\n");
    project.git(&["init", "-q", "nested"]);
    assert_eq!(errors(&project, &["--worktree"]), NONE);
}

#[test]
fn the_working_tree_includes_untracked_files_and_no_ignored_ones() {
    let project = Project::unread(&[(".gitignore", "ignored\n")]);
    project.put("untracked", ">>>>>>> theirs\n");
    project.put("ignored", ">>>>>>> theirs\n");
    project.put("sub/f", "");
    assert_eq!(errors(&project, &["-C", "sub", "--worktree"]), ["conflict_marker untracked"]);
}

#[test]
fn a_protected_file_and_one_over_the_limit_are_warnings() {
    let project = Project::unread(&[("a.lock", "1\n"), ("big", &numbered(200))])
        .configured("max_file_bytes = 1000\n[paths]\nprotect = ['*.lock']\n");
    project.put("a.lock", "2\n");
    project.put("big", "");
    let reply = project.ok(&["check", "--worktree"]);
    assert_eq!(of_severity(&reply, "warning"), ["protected a.lock"]);
    assert!(reply.warned("too_large"));
}

#[test]
fn a_text_that_became_binary_is_warned_of() {
    let project = Project::unread(&[("text", "a\n"), ("image", "\0a"), ("empty", "")]);
    project.put("image", "\0b");
    project.put("empty", "\0");
    assert!(!project.ok(&["check", "--worktree"]).warned("binary"));
    project.put("text", "a\nb\0\n\0");
    assert!(project.ok(&["check", "--worktree"]).warned("binary"));
}

#[test]
fn a_merge_is_not_blamed_for_the_other_side_of_a_file_that_both_changed() {
    let project = Project::unread(&[("plan.md", &numbered(200))]);
    project.git(&["checkout", "-qb", "other"]);
    project.put("plan.md", numbered(20));
    project.commit();
    project.git(&["checkout", "-q", "main"]);
    project.put("plan.md", "title\n".to_owned() + &numbered(200));
    project.commit();
    project.git(&["merge", "--no-commit", "other"]);
    assert_eq!(errors(&project, &[]), NONE);
}

#[test]
fn a_merge_is_not_blamed_for_the_other_side_and_an_unmerged_index_says_so() {
    let project = Project::unread(&[("plan.md", &numbered(200)), ("f", "0\n")]);
    project.git(&["checkout", "-qb", "other"]);
    project.put("plan.md", "short\n");
    project.put("f", "1\n");
    project.commit();
    project.git(&["checkout", "-q", "main"]);
    project.put("f", "2\n");
    project.commit();
    assert!(!project.program("git", &["merge", "other"]).output().unwrap().status.success());
    project.refused("conflict", &["check"]).says("f is unmerged");
    project.git(&["add", "f"]);
    assert_eq!(errors(&project, &[]), ["conflict_marker f"]);
}
