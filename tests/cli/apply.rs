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

/// The dry run's result for each patch.
fn tried(project: &Project, patches: &[String]) -> Vec<Reply> {
    let request =
        |patch| format!("{}\n", json!({"op": "apply", "patch": patch, "dry_run": true, "allow": ["not_read"]}));
    let output = finish(project.command(&["call"]), String::from_iter(patches.iter().map(request))).stdout;
    let results =
        Vec::from_iter(String::from_utf8(output).unwrap().lines().map(|it| Reply(serde_json::from_str(it).unwrap())));
    assert_eq!(results.len(), patches.len());
    results
}

/// Git's diff of what the shell text does, which is then taken back.
fn diff_of(project: &Project, change: &str) -> String {
    project.sh(&format!("{change}; git add -A"));
    let diff = output_of(project, "git", &["diff", "--cached", "--binary", "-C", "-C"]);
    project.git(&["reset", "-q", "--hard"]);
    String::from_utf8(diff).unwrap()
}

#[test]
fn a_diff_cut_at_any_byte_of_a_binary_file_is_refused_with_or_without_a_note() {
    let project = Project::unread(&[("small", "\0old"), ("large", &format!("\0{}", numbered(50)))]);
    let changes = [
        "printf '\\0new' > small",
        "printf '\\0new' > made",
        "rm small",
        "echo more >> large",
        "mv large moved; echo more >> moved",
        "printf '\\0new' > small; chmod +x small",
    ];
    for change in changes {
        let whole = diff_of(&project, change);
        // These are the whole diff of an empty file, or of a change of mode.
        let is_a_diff = |cut: &&str| cut.ends_with("new file mode 100644\n") || cut.ends_with("new mode 100755\n");
        let cuts = Vec::from_iter((0..whole.len()).map(|end| &whole[..end]).filter(|cut| !is_a_diff(cut)));
        let noted = cuts.iter().filter(|cut| cut.contains("\nindex ")).map(|cut| format!("{cut}\n[truncated]\n"));
        let noted = noted.filter(|cut| !cut.starts_with(&whole));
        let patches = Vec::from_iter(cuts.iter().map(|cut| cut.to_string()).chain(noted));
        for (patch, result) in patches.iter().zip(tried(&project, &patches)) {
            assert_eq!(result["is_error"], true, "{patch:?}");
        }
        assert_eq!(tried(&project, &[whole])[0].code(), "dry_run");
    }
}

#[test]
fn mercurials_binary_data_needs_no_reverse() {
    let project = Project::unread(&[("f", "\0old")]);
    let of_git = diff_of(&project, "printf '\\0new' > f");
    apply(&project, &[], of_git[..of_git.rfind("literal").unwrap()].replace(" 100644", ""));
    assert_eq!(project.text("f"), "\0new");
}

#[test]
fn a_header_that_git_refuses_is_refused() {
    const STRAYS: &str = "new file mode 100644|deleted file mode 100644|old mode 120000|new mode 120000|rename from f|\
        rename to other|copy from f|copy to other|--- /dev/null|+++ /dev/null|+++ b/other|index 1234567..89abcde 120000|noise";
    let project = Project::unread(&[("f", &numbered(9)), ("bin", "\0old"), ("z", "z\n")]);
    let last = diff_of(&project, "echo more >> z");
    let changes = [
        "echo more >> f",
        "echo new > g",
        "rm f",
        "mv f g; echo more >> g",
        "cp f g",
        "chmod +x f",
        "echo more >> bin",
    ];
    for change in changes {
        let whole = diff_of(&project, change);
        let lines = Vec::from_iter(whole.lines());
        let mut patches = Vec::new();
        for (at, line) in
            lines.iter().enumerate().take_while(|(_, it)| !it.starts_with("@@") && !it.starts_with("literal"))
        {
            let garbled =
                (0..line.len()).flat_map(|at| ["", "x"].map(|new| [&line[..at], new, &line[at + 1..], "\n"].concat()));
            let with_strays = STRAYS.split('|').map(|stray| format!("{line}\n{stray}\n"));
            let text = |lines: &[&str]| String::from_iter(lines.iter().map(|line| format!("{line}\n")));
            let variants = garbled.chain(with_strays).chain([String::new()]);
            patches.extend(variants.map(|new| text(&lines[..at]) + &new + &text(&lines[at + 1..]) + &last));
        }
        for (patch, _) in
            patches.iter().zip(tried(&project, &patches)).filter(|(_, result)| result["is_error"] == false)
        {
            assert!(finish(project.program("git", &["apply", "--check"]), patch).status.success(), "{patch}");
        }
    }
}

#[test]
fn a_backups_name_with_a_prefix_means_the_file_but_a_longer_name_does_not() {
    let project = Project::new(&[("f.js", "a\n"), ("f.js.orig", "a\n"), ("f.jsx", "a\n")]);
    let from = |old: &str| format!("--- a/{old}\n+++ b/f.js\n@@ -1 +1 @@\n-a\n+b\n");
    project.refused_with("bad_patch", &["apply"], from("f.jsx"));
    apply(&project, &[], from("f.js.orig"));
    assert_eq!([project.text("f.js"), project.text("f.js.orig")], ["b\n", "a\n"]);
}

#[test]
fn a_diff_takes_a_directory_along_with_its_last_file_also_in_a_transaction() {
    for is_held in [false, true] {
        let project = Project::new(&[("a/b/gone", "1\n"), ("c/moved", "2\n"), ("d/gone", "3\n"), ("d/stays", "4\n")]);
        let (before, patch) = (project.tree(), diff_of(&project, "rm a/b/gone d/gone; mv c/moved moved"));
        if is_held {
            project.ok(&["tx", "begin"]);
        }
        apply(&project, &[], patch);
        if is_held {
            project.ok(&["tx", "commit"]);
        }
        assert_eq!(["a", "c", "d"].map(|path| project.exists(path)), [false, false, true]);
        project.ok(&["undo"]);
        assert_eq!(project.tree(), before);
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
