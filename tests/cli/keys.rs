//! The digest of a request under an idempotency key, which histories store.
//!
//! The expected digests are those that release 0.1.0 wrote. They must never change: a request that is repeated after an
//! upgrade would be refused with `key_reused`.

use std::time::UNIX_EPOCH;

use serde_json::json;

use crate::support::Project;

fn project() -> Project {
    let project = Project::new(&[("f", "a\nb\nc\n"), ("g", "g\n"), ("sub/dir/f", "a\n")]);
    project.put("bin", (0..=255).collect::<Vec<u8>>());
    project.configured("[sweep]\npaths = [\"drafts\"]\nolder_than = \"30d\"\n")
}

#[track_caller]
fn assert_digest(project: &Project, args: &[&str], stdin: &str, expected: &str) {
    project.json_with(args, stdin).succeeded();
    let commit = String::from_utf8(project.raw(&["git", "log", "-1", "--format=%B"]).stdout).unwrap();
    let trailer = commit.lines().find_map(|line| line.strip_prefix("Editgate-Key: "));
    assert_eq!(trailer.unwrap_or(&commit), format!("{expected} k"), "{args:?} {stdin}");
}

#[track_caller]
fn assert_command(project: &Project, args: &[&str], expected: &str) {
    assert_digest(project, &[args, &["--key", "k"]].concat(), "", expected);
}

#[track_caller]
fn assert_patch(patch: &str, expected: &str) {
    assert_digest(&project(), &["apply", "--key", "k"], patch, expected);
}

#[test]
fn operations_keep_their_digests() {
    let edit = ["edit", "f", "--old", "a", "--new", "\"é\"\t\\\u{1b}/"];
    assert_command(&project(), &edit, "e5a939a030f35d06e9e25e630cd21430");
    assert_command(&project(), &["append", "f", "--text", "d\n"], "39abec2931845c11dbb9fae763ab2db2");
    assert_command(&project(), &["rm", "f"], "1d91b6891914152ccf9bfeb48ce44044");
    assert_command(&project(), &["mv", "f", "h"], "1bb7882ec986930f674e3be2ebebd586");
    let list = json!([
        {"op": "write", "path": "new", "content": "é\n"},
        {"op": "insert", "path": "f", "after_line": 1, "content": "x\n"},
        {"op": "edit", "path": "g", "old_string": "g", "new_string": "h", "replace_all": true},
        {"name": "Edit", "input": {"file_path": "created", "old_string": "", "new_string": "x\n"}},
    ]);
    assert_patch(&list.to_string(), "311dea886b4078015b1a350837c41e49");
}

#[test]
fn a_request_from_a_subdirectory_keeps_its_digest() {
    assert_command(&project(), &["-C", "sub/dir", "rm", "f"], "1d0421464657799447370057a9178f67");
}

#[test]
fn unified_diffs_keep_their_digests() {
    let update = "--- f.orig\n+++ f\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n";
    assert_patch(update, "d535dd207fd42d001faa4cb07b8b8672");
    let create = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n";
    let delete = "--- a/g\n+++ /dev/null\n@@ -1 +0,0 @@\n-g\n";
    assert_patch(&format!("{create}{delete}"), "8c57fed13f0b6bc628d61ba5fd510f87");
    let miscounted = "--- a/f\n+++ b/f\n@@ -1,4 +1,4 @@\n a\n-b\n+B\n c\n";
    assert_patch(&format!("```diff\n{miscounted}{delete}```\n"), "f6fab82632c93ef264ef8dc3f1a36ae4");
}

#[test]
fn git_diffs_keep_their_digests() {
    let rename = "diff --git a/f b/h\nsimilarity index 100%\nrename from f\nrename to h\n";
    assert_patch(rename, "f69f9ceaf6dc1945044871873d61777c");
    let copy = "diff --git a/f b/h\nsimilarity index 100%\ncopy from f\ncopy to h\n";
    assert_patch(copy, "37929a173a72b0812740696d8435a87b");
    let mode = "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n";
    assert_patch(mode, "a41eae1993c82f6c13a7faff8d479c7e");
    let link = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+f\n\
        \\ No newline at end of file\n";
    assert_patch(link, "cddd14979f9c29661fdb1aaa0d15ba2c");
    let literal = "diff --git a/new b/new\nnew file mode 100644\n\
        index 0000000000000000000000000000000000000000..bdc955b7b2e610ad5a72302b139a2e6cb325519a\n\
        GIT binary patch\nliteral 2\nJcmZQz1ONa700IC2\n\nliteral 0\nHcmV?d00001\n\n";
    assert_patch(literal, "51e86f33fd42db7adae6cdf76efb388d");
    let delta = "diff --git a/bin b/bin\n\
        index c86626638e0bc8cf47ca49bb1525b40e9737ee64..f6826cd9537f39aafac11069f8e5f60a2e35461b 100644\n\
        GIT binary patch\ndelta 8\nPcmZo*YGhi#$XEdY3L^p_\n\ndelta 6\nNcmZo<YG7Kx2ml6M0jB@}\n\n";
    assert_patch(delta, "af3c068ead766e7b2c5f12bc1d131b98");
}

#[test]
fn codex_patches_keep_their_digests() {
    let patch = "*** Begin Patch\n*** Add File: new\n+x\n*** Delete File: g\n*** Update File: f\n*** Move to: h\n\
        @@ a\n b\n-c\n+C\n*** End of File\n*** Update File: sub/dir/f\n-a\n+A\n\n*** End Patch\n";
    assert_patch(patch, "f4689c8442c21e08c5b45595931edd01");
}

#[test]
fn search_replace_blocks_keep_their_digests() {
    let update = "f\n<<<<<<< SEARCH\nb\n=======\nB\n>>>>>>> REPLACE\n";
    assert_patch(update, "064b9043aa1fd3e08a0fda33f8e2aa46");
    let create = "new.md\n<<<<<<< SEARCH\n=======\nHeading\n=======\n>>>>>>> REPLACE\n";
    assert_patch(create, "7db20b355d14a0e39338e0724710b9e3");
}

/// A project with the checkpoints `before` and `after` around one edit.
fn edited() -> Project {
    let project = project();
    project.edit("g", "g", "h", &[]);
    project.ok(&["checkpoint", "before"]);
    project.edit("f", "a", "A", &[]);
    project.ok(&["checkpoint", "after"]);
    project
}

#[test]
fn undo_and_restore_keep_their_digests() {
    assert_command(&edited(), &["undo"], "7be7e88b9838345392af159ea9aab735");
    assert_command(&edited(), &["undo", "after"], "e79c83bf83ccb00da12d9d0381102872");
    assert_command(&edited(), &["undo", "--all", "--by", "default"], "cfd6ef96af5a2836f7b0471c40eda8d3");
    let undo_edit = json!({"command": "undo_edit", "path": "f", "key": "k"}).to_string();
    assert_digest(&edited(), &["call"], &undo_edit, "aed3ef7b78ab7e7bfa4efc4a32df7c8e");
    assert_command(&edited(), &["restore", "before"], "ad5403ba958a2c153c240d8a517a0592");
    assert_command(&edited(), &["restore", "before", "f", "g"], "dfcd08bb29c84df3011f5b840b37258e");
}

#[test]
fn run_commit_and_sweep_keep_their_digests() {
    let run = ["run", "--key", "k", "--", "sh", "-c", "echo é > new"];
    assert_digest(&project(), &run, "", "dccf62209da242d741ce80ae4b69a1c2");

    let held = project();
    held.ok(&["tx", "begin", "--session", "one"]);
    held.ok(&["append", "f", "--text", "d\n", "--session", "one"]);
    assert_command(&held, &["tx", "commit", "--session", "one"], "a8a3ff24782dcf15617d71b6a555b167");

    let littered = project();
    littered.put("drafts/old", "x\n");
    std::fs::File::open(littered.root.join("drafts/old")).unwrap().set_modified(UNIX_EPOCH).unwrap();
    assert_command(&littered, &["sweep", "--apply"], "779c204202f6783294cbdbd6f279d03f");
}
