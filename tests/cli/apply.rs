//! `apply`: patches that git and `diff` really wrote, held against their own trees, and the guards on all formats.

use serde_json::json;

use crate::support::{Project, REJECTS_BAD, Reply, finish, numbered};

fn output_of(project: &Project, program: &str, args: &[&str]) -> Vec<u8> {
    finish(project.program(program, args), b"").stdout
}

#[track_caller]
fn apply(project: &Project, flags: &[&str], patch: impl AsRef<[u8]>) -> Reply {
    project.json_with(&[&["apply"], flags].concat(), patch).succeeded()
}

#[test]
fn a_hunk_from_line_zero_makes_its_file_and_what_diff_left_out_is_named() {
    let project = Project::new(&[]);
    let reply = apply(&project, &[], "--- a/new\n+++ b/new\n@@ -0,0 +1 @@\n+a\nOnly in b: other\n");
    assert!(reply.says("Only in b: other").warned("skipped"));
    assert_eq!(project.text("new"), "a\n");
    project.refused_with("not_found", &["apply"], "--- a/typo\n+++ b/typo\n@@ -3,0 +4 @@\n+a\n");
}

/// Lets `change` loose on the project, takes it back with git, then replays and undoes it through the gate.
#[track_caller]
fn replay(project: &Project, diff_flags: &[&str], change: impl FnOnce()) {
    project.commit();
    let before = project.tree();
    change();
    project.commit();
    let after = project.tree();
    let patch = output_of(project, "git", &[&["diff", "--binary", "HEAD^", "HEAD"], diff_flags].concat());
    project.git(&["reset", "-q", "--hard", "HEAD^"]);
    apply(project, &["--allow", "not_read"], &patch);
    assert_eq!(project.tree(), after, "{}", String::from_utf8_lossy(&patch));
    project.ok(&["undo"]);
    assert_eq!(project.tree(), before);
}

fn codex(sections: &str) -> String {
    format!("*** Begin Patch\n{sections}*** End Patch\n")
}

#[test]
fn a_git_diff_gives_gits_tree_whatever_happens_to_the_bytes() {
    let project = Project::unread(&[]);
    let large: Vec<u8> = (0..4_000_u32).flat_map(|number| number.wrapping_mul(2_654_435_761).to_le_bytes()).collect();
    let larger = [&large[..9_000], b"\0new", &large[9_000..]].concat();
    let files: [(&str, &[u8], &[u8]); 11] = [
        ("crlf", b"a\r\nb\r\n", b"a\r\nB\r\n"),
        ("to lf", b"a\r\nb\r\n", b"a\nb\n"),
        ("to crlf", b"a\nb", b"a\r\nb\r"),
        ("bom lost", b"\xef\xbb\xbfa\n", b"a\n"),
        ("latin1", b"caf\xe9\nx\n", b"caf\xe9\n\xe0\n"),
        ("newline gained", b"a", b"a\n"),
        ("emptied", b"a\n", b""),
        ("\u{65e5}\t\"q\"", b"", b"a\n"),
        ("a patch", b"-- a\n", b"++ b\n@@ -1 +1 @@\n*** Begin Patch\n```\n"),
        ("binary", b"\0a", b"\0b"),
        ("delta", &large, &larger),
    ];
    files.iter().for_each(|(path, before, _)| project.put(path, before));
    replay(&project, &[], || files.iter().for_each(|(path, _, after)| project.put(path, after)));
}

#[test]
fn a_git_diff_gives_gits_tree_whatever_happens_to_names_and_kinds() {
    let text = numbered(30);
    let project = Project::unread(&[
        ("to dir", "x\n"),
        ("to file/f", "y\n"),
        ("to link", "z\n"),
        ("empty", ""),
        ("run", "r\n"),
        ("source", &text),
    ]);
    project.link("link", "run");
    project.link("to plain", "run");
    replay(&project, &["-C", "-C"], || {
        ["to dir", "to file/f", "to link", "empty", "link", "to plain"].iter().for_each(|path| project.remove(path));
        std::fs::remove_dir(project.root.join("to file")).unwrap();
        project.put("to dir/f", "1\n");
        project.put("to file", "2\n");
        project.put("to plain", "3\n");
        project.put("new/empty", "");
        project.link("to link", "source");
        project.link("link", "nowhere");
        project.chmod("run", 0o755);
        project.put("z copy", text.replace("00002", "two"));
        project.put("source", text.replace("00003", "three"));
    });
}

#[test]
fn two_files_swap_names_in_one_git_diff() {
    let (first, second) = (numbered(60), "another text altogether\n".repeat(60));
    let project = Project::unread(&[("a", &first), ("b", &second)]);
    replay(&project, &["-B", "-M"], || {
        project.put("a", &second);
        project.put("b", first.replace("00003", "three"));
    });
}

#[test]
fn a_series_of_mails_applies_in_order() {
    let project = Project::new(&[("f", &numbered(9))]);
    project.put("f", numbered(10));
    project.git(&["commit", "-qam", "Grow\n\n- a list\n+ a sum\n@@ a note"]);
    project.git(&["mv", "f", "g"]);
    project.commit();
    project.put("g", numbered(11));
    project.commit();
    let (expected, mails) = (project.tree(), output_of(&project, "git", &["format-patch", "--stdout", "-3"]));
    project.git(&["reset", "-q", "--hard", "HEAD~3"]);
    apply(&project, &[], mails);
    assert_eq!((project.tree(), project.revisions("edit").len()), (expected, 1));
}

#[test]
fn a_recursive_diff_creates_changes_and_deletes() {
    let project = Project::new(&[("f", "a\n"), ("gone", "x\n")]);
    for (path, text) in [("old/f", "a\n"), ("old/gone", "x\n"), ("new/f", "b\n"), ("new/d/made", "y\n")] {
        project.put(&format!("../{path}"), text);
    }
    apply(&project, &[], output_of(&project, "sh", &["-c", "cd .. && diff -Nru old new"]));
    assert_eq!(
        (project.text("f"), project.text("d/made"), project.exists("gone")),
        ("b\n".into(), "y\n".into(), false)
    );
}

#[test]
fn an_index_line_vouches_only_for_the_version_that_it_names() {
    let project = Project::unread(&[("sub/f", &numbered(20))]);
    project.put("sub/f", numbered(21));
    let patch = output_of(&project, "git", &["diff"]);
    project.put("sub/f", format!("typed\n{}", numbered(20)));
    project.refused_with("not_read", &["apply"], &patch);
    project.put("sub/f", numbered(20));
    apply(&project, &["-C", "sub"], &patch);
    assert_eq!(project.text("sub/f"), numbered(21));
}

#[test]
fn a_git_diff_cut_anywhere_never_lands_a_part_in_silence() {
    let text = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\nm\n";
    let project = Project::new(&[("f", text)]);
    project.put("f", text.replace('b', "BB").replace('m', "MM"));
    let (whole, patch) = (project.version("f"), String::from_utf8(output_of(&project, "git", &["diff"])).unwrap());
    project.put("f", text);
    let requests: String = (0..patch.len())
        .map(|end| format!("{}\n", json!({"op": "apply", "patch": patch[..end], "dry_run": true})))
        .collect();
    let results = String::from_utf8(finish(project.command(&["call"]), requests).stdout).unwrap();
    assert_eq!(results.lines().count(), patch.len());
    for (end, result) in results.lines().enumerate() {
        let result = Reply(serde_json::from_str(result).unwrap());
        let is_known =
            result.code() == "bad_patch" || result.warned("index_mismatch") || result["files"][0]["version"] == whole;
        assert!(is_known, "{:?}: {}", &patch[..end], result.content());
    }
}

#[test]
fn what_a_patch_cannot_carry_is_refused_by_name() {
    let project = Project::unread(&[("bin", "\0a")]);
    project.put("bin", "\0b");
    project.refused_with("bad_patch", &["apply"], output_of(&project, "git", &["diff"])).says("--binary");
    let binary = output_of(&project, "git", &["diff", "--binary"]);
    project.put("bin", "\0c");
    project.refused_with("no_match", &["apply", "--allow", "not_read"], binary).says("another version");
    let submodule = "diff --git a/s b/s\nindex 1111111..2222222 160000\n--- a/s\n+++ b/s\n@@ -1 +1 @@\n-x\n+y\n";
    project.refused_with("bad_patch", &["apply"], submodule).says("submodule");
}

#[test]
fn every_guard_applies_to_a_patch_and_a_late_refusal_lands_nothing() {
    let project =
        Project::new(&[("long", &numbered(200)), ("a.json", "{}\n"), ("a.txt", "1\n")]).configured(REJECTS_BAD);
    project.put("unread", "x\n");
    let cases = [
        ("truncation", "*** Add File: long\n+short\n"),
        ("syntax", "*** Update File: a.json\n-{}\n+{\n"),
        ("verify_failed", "*** Update File: a.txt\n-1\n+BAD\n"),
        ("protected", "*** Add File: .git/hooks/x\n+x\n"),
        ("outside_project", "*** Update File: a.txt\n*** Move to: ../a.txt\n-1\n+2\n"),
        ("not_read", "*** Add File: unread\n+y\n"),
        ("not_read", "*** Update File: a.txt\n*** Move to: unread\n-1\n+2\n"),
        ("not_found", "*** Delete File: missing\n"),
    ];
    for (code, section) in cases {
        project.refused_with(code, &["apply"], codex(&format!("*** Add File: first\n+x\n{section}")));
    }
    project.refused_with("exists", &["apply"], "--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+x\n");
    project.refused_with(
        "no_match",
        &["apply"],
        "--- a/long\n+++ /dev/null\n@@ -1 +0,0 @@\n-line 00001 of the document\n",
    );
}

#[test]
fn a_patch_saved_as_utf16_changes_a_file_in_its_own_encoding() {
    let project = Project::unread(&[]).configured("[encodings]\n\"*.txt\" = \"latin1\"\n");
    project.put("a.txt", b"caf\xe9\r\n");
    project.ok(&["read", "a.txt"]);
    let patch = "\u{feff}--- a/a.txt\r\n+++ b/a.txt\r\n@@ -1 +1,2 @@\r\n caf\u{e9}\r\n+th\u{e9}\r\n";
    apply(&project, &[], patch.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(project.get("a.txt").unwrap(), b"caf\xe9\r\nth\xe9\r\n");
}

#[test]
fn json_operations_land_as_one_revision_from_an_array_or_from_lines() {
    let project = Project::unread(&[("a", "1\n")]);
    let edit = json!({"op": "edit", "path": "a", "old_string": "1", "new_string": "2", "expected_version": project.version("a")});
    let rename = json!({"op": "mv", "path": "a", "to": "b"});
    let cut = project.refused_with("bad_patch", &["apply"], format!("{edit}\n{{\"op\": \"mv\", \"pa"));
    assert_eq!(cut["line"], 2);
    project.refused_with("bad_request", &["apply"], format!("{edit}\n{{\"op\": \"status\"}}"));
    assert_eq!(apply(&project, &["--dry-run"], format!("{edit}\r\n{rename}\r\n")).code(), "dry_run");
    apply(&project, &[], format!("[Note] Do this:\n```json\n{:#}\n```\n", json!([edit, rename])));
    assert_eq!((project.text("b"), project.exists("a"), project.revisions("edit").len()), ("2\n".into(), false, 1));
}

#[test]
fn an_operation_lifts_a_guard_for_its_own_file_alone() {
    let project = Project::new(&[("a", &numbered(200)), ("b", &numbered(200)), ("c.json", "{}")]);
    let write = |path: &str, allow: &[&str]| json!({"op": "write", "path": path, "content": "x", "allow": allow});
    let refusal = project.refused_with(
        "truncation",
        &["apply"],
        json!([write("a", &["truncation"]), write("b", &[])]).to_string(),
    );
    assert!(refusal.str("message").contains("b "));
    project.refused_with("syntax", &["apply"], json!([write("new", &["syntax"]), write("c.json", &[])]).to_string());
    project.ok(&["tx", "begin"]);
    apply(&project, &[], json!([write("a", &["truncation"]), write("c.json", &["syntax"])]).to_string());
    project.ok(&["tx", "commit"]);
    assert_eq!((project.text("a"), project.text("c.json")), ("x".into(), "x".into()));
}

#[test]
fn a_note_after_a_cut_git_diff_does_not_hide_the_cut() {
    let project = Project::new(&[("f", &numbered(40))]);
    project.put("f", numbered(40).replace("00005", "A").replace("00035", "B"));
    let patch = project.git(&["diff"]);
    project.put("f", numbered(40));
    let half = format!("{}... [truncated]\n", &patch[..patch.rfind("@@ -").unwrap()]);
    assert!(apply(&project, &["--dry-run"], half).warned("index_mismatch"));
    project.put("new", numbered(40));
    project.git(&["add", "new"]);
    let start: String = project.git(&["diff", "--cached"]).split_inclusive('\n').take(10).collect();
    project.remove("new");
    assert_eq!(project.refused_with("bad_patch", &["apply"], start + "... [truncated]\n")["line"], 10);
}
