//! Patches from their text to a file's bytes. Those that git makes are tested through the binary, against git.

use proptest::prelude::*;

use super::*;
use crate::front::render::{Frontend, Render};

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default() }
}

fn files(patch: &[u8]) -> Result<Vec<FilePatch>> {
    let patch = as_written(patch)?;
    let format = Format::detect(&patch).unwrap_or(Format::Unified);
    Ok(format.parse(&patch)?.into_iter().flat_map(|patch| patch.files).collect())
}

/// Applies every part of `patch` to one file. Gives its text with any warnings' codes, or the refusal's code and line.
fn patched(file: &str, patch: &str) -> String {
    let apply = |(bytes, mut codes): (Vec<u8>, String), part: &FilePatch| {
        let target = Target { name: "f", bytes: &bytes, encoding: None, max_bytes: 1 << 20, id_of: &|_| String::new() };
        let applied = part.apply(&target)?;
        codes.extend(applied.warnings.iter().map(|warning| format!("[{}]", warning.code())));
        Ok((applied.bytes, codes))
    };
    match files(patch.as_bytes()).and_then(|parts| parts.iter().try_fold((file.into(), String::new()), apply)) {
        Ok((bytes, codes)) => String::from_utf8(bytes).unwrap() + &codes,
        Err(error) => match error.render(Frontend::Shell).fields.get("line") {
            Some(line) => format!("{} {line}", error.code()),
            None => error.code().to_string(),
        },
    }
}

#[track_caller]
fn check(wrap: fn(&str) -> String, cases: &[(&str, &str, &str)]) {
    for (file, body, expected) in cases {
        assert_eq!(patched(file, &wrap(body)), *expected, "{body:?} on {file:?}");
    }
}

fn unified(hunks: &str) -> String {
    format!("--- a/f\n+++ b/f\n{hunks}")
}

fn codex(chunks: &str) -> String {
    format!("*** Begin Patch\n*** Update File: f\n{chunks}*** End Patch\n")
}

fn block(old: &str, new: &str) -> String {
    format!("<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n")
}

#[test]
fn a_hunk_lands_at_its_stated_line_else_at_its_only_match() {
    check(
        unified,
        &[
            ("x\nx\nx\n", "@@ -2 +2 @@\n-x\n+y\n", "x\ny\nx\n"),
            ("a\nx\nb\n", "@@ -9 +9 @@\n-x\n+y\n", "a\ny\nb\n"),
            ("x\na\nx\n", "@@ -2 +2 @@\n-x\n+y\n", "ambiguous"),
            ("a\nb\n", "@@ ... @@\n-b\n+B\n@@ ... @@\n-a\n+A\n", "A\nB\n"),
            ("a\nb\n", "@@ -1,0 +2 @@\n+new\n", "a\nnew\nb\n"),
            ("a\n", "@@ -7,0 +8 @@\n+new\n", "no_match"),
            ("  a\n", "@@ -1 +1 @@\n-a\n+b\n", "no_match"),
            ("a\n", "@@ -1 +1 @@\n-a\n+b\n@@ -1 +1 @@\n-a\n+c\n", "bad_patch 6"),
            ("-- a\n", "@@ -1 +1 @@\n--- a\n+++ b\n", "++ b\n"),
        ],
    );
}

#[test]
fn a_final_newline_changes_only_where_the_patch_says() {
    check(
        unified,
        &[
            ("a\nb", "@@ -2 +2 @@\n-b\n+c\n", "a\nc"),
            ("a\nb", "@@ -2 +1,0 @@\n-b\n", "a"),
            ("a\r\nb", "@@ -2 +2,2 @@\n b\n+c\n", "a\r\nb\r\nc"),
            ("a\nb", "@@ -2 +2 @@\n-b\n\\ No newline at end of file\n+b\n", "a\nb\n"),
            ("a\r\n", "@@ -1 +1 @@\n-a\n+a\n\\ Kein Zeilenumbruch\n", "a"),
        ],
    );
}

#[test]
fn line_endings_and_the_bom_follow_the_file_unless_the_patch_shows_its_own() {
    check(
        unified,
        &[
            ("\u{feff}a\r\nb\r\n", "@@ -1 +1,2 @@\n-a\n+x\n+y\n", "\u{feff}x\r\ny\r\nb\r\n"),
            ("a\r\nb\r\n", "@@ -1,2 +1,2 @@\n-a\r\n-b\r\n+a\n+b\n", "a\nb\n"),
            ("\u{feff}a\n", "@@ -1 +1 @@\n-\u{feff}a\n+a\n", "a\n"),
        ],
    );
    let saved_on_windows = |hunks: &str| format!("\u{feff}{}", unified(hunks).replace('\n', "\r\n"));
    check(|hunks| unified(hunks).replace('\n', "\r"), &[("a\n", "@@ -1 +1 @@\n-a\n+b\n", "b\n")]);
    check(saved_on_windows, &[("a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+c\n", "a\n\nc\n")]);
}

#[test]
fn wrong_counts_are_forgiven_and_lose_no_line() {
    check(
        unified,
        &[
            ("a\nb\nc\n", "@@ -1,9 +1,9 @@\n a\n-b\n+B\n c\n", "a\nB\nc\n"),
            ("a\nb\nc\n", "@@ -1,9 +1,9 @@\n-a\n+A\n", "A\nb\nc\n"),
            ("a\n\nc\n", "@@ -1 +1 @@\n-a\n+A\n\n-c\n+C\n", "A\n\nC\n"),
            ("a\nb\n", "@@ -1,2 +1,2 @@\n-a\n+A\n--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n+B\n", "A\nB\n"),
            ("a\n", "@@ -1 +1 @@\n-a\n+A\n\n- I renamed it.\n- Nothing else.\n", "A\n"),
            ("a\n", "@@ -1 +1 @@\n-a\n+A\n\n- I renamed it, since\n  it was small.\n", "A\n"),
            ("a\n", "@@ -1 +1 @@\n-a\n+A\n-- \n2.47.3\n\n", "A\n"),
            ("a\nb\nc\n", "@@ -1,3 +1,3 @@\n-a\n+A\nb\n-c\n+C\n", "bad_patch 6"),
        ],
    );
}

#[test]
fn a_patch_that_was_cut_off_is_refused_with_its_line() {
    let file = "a\nb\nc\nd\n";
    check(
        unified,
        &[
            (file, "", "bad_patch 2"),
            (file, "@@ -1,3", "bad_patch 3"),
            (file, "@@ -1,3 +1,3 @@\n a\n", "bad_patch 4"),
            (file, "@@ -1,3 +1,3 @@\n a\n-b\n", "bad_patch 5"),
            (file, "@@ -1,3 +1,4 @@\n a\n-b\n+B\n", "bad_patch 6"),
            (file, "@@ -1 +1 @@\n-a\n+A\n--- a/g\n", "bad_patch 6"),
        ],
    );
    check(
        str::to_owned,
        &[
            (file, "```diff\n--- a/f\n+++ b/f\n@@ -40,9 +40,9 @@\n-a\n+A\n", "bad_patch 6"),
            (file, "*** Begin Patch\n*** Update File: f\n@@\n-a\n+A\n", "bad_patch 5"),
            (file, "f\n<<<<<<< SEARCH\na\n=======\nA\n", "bad_patch 5"),
        ],
    );
}

#[test]
fn a_codex_chunk_matches_once_after_its_anchors_and_the_chunk_before() {
    let classes = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n";
    check(
        codex,
        &[
            (classes, "@@\n-    x\n+    y\n", "ambiguous"),
            (
                classes,
                "@@ class B:\n@@   def f():\n-    x\n+    y\n",
                "class A:\n  def f():\n    x\nclass B:\n  def f():\n    y\n",
            ),
            (classes, "@@   def f():\n+    y\n", "ambiguous"),
            (classes, "@@ class C:\n-    x\n", "no_match"),
            ("x\na\nx\n", "@@\n-a\n+b\n@@\n-x\n+y\n", "x\nb\ny\n"),
            ("a\nb\n", "@@\n-b\n@@\n-a\n", "no_match"),
            ("x\nx\n", "@@\n-x\n+y\n*** End of File\n", "x\ny\n"),
            ("x\nx\n", "@@\n-x\n\n\n\n", "ambiguous"),
            ("a\nb\n", "@@ a\n+new\n", "a\nnew\nb\n"),
            ("a\nb", "@@\n+new\n", "a\nb\nnew"),
            ("a\nb\n", "@@ -1,0 +2 @@\n+new\n", "bad_patch 3"),
            ("a\nb\n", "@@ -1 +1,2 @@\n a\n+new\n", "a\nnew\nb\n"),
            ("a\nb\n", "-a\n+A\n\n@@\n-b\n+B\n\n", "A\nB\n"),
        ],
    );
}

#[test]
fn a_loose_codex_match_must_be_the_only_one_and_keeps_the_files_context() {
    check(
        codex,
        &[
            ("\t\u{201c}a\u{201d} \nb\n", "@@\n \"a\"\n-b\n+c\n", "\t\u{201c}a\u{201d} \nc\n[loose_match]"),
            ("a \na\n", "@@\n-a\n+b\n", "a \nb\n"),
            ("a \na  \n", "@@\n-a\n+b\n", "ambiguous"),
        ],
    );
}

#[test]
fn search_blocks_match_whole_lines_and_see_earlier_blocks() {
    let named = |blocks: &[String]| format!("f\n{}", blocks.concat());
    assert_eq!(patched("a\nab\n", &named(&[block("a\n", "b\n"), block("b\n", "c\n")])), "c\nab\n");
    assert_eq!(patched("ab\n", &named(&[block("a\n", "b\n")])), "no_match");
    assert_eq!(patched("a\na\n", &named(&[block("a\n", "b\n")])), "ambiguous");
    assert_eq!(patched("a\r\n", &named(&[block("", "b\n")])), "a\r\nb\r\n");
    assert_eq!(patched("Title\n=====\n", &named(&[block("Title\n=====\n", "Name\n=====\n")])), "Name\n=====\n");
    assert_eq!(patched("a\n", &named(&[block("a\n", "Install\n=======\n")])), "bad_patch 6");
    assert_eq!(patched("a\n", &block("a\n", "b\n")), "bad_patch 1");
}

#[test]
fn file_names_are_read_as_tools_and_models_write_them() {
    let hunk = "@@ -1 +1 @@\n-a\n+b\n";
    let cases = [
        (format!("--- \"a/\\346\\227\\245 \\\"x\\\"\"\n+++ \"b/\\346\\227\\245 \\\"x\\\"\"\n{hunk}"), "\u{65e5} \"x\""),
        (format!("--- f.orig\t2024-01-01 00:00:00\n+++ f\t2024-01-02 00:00:00\n{hunk}"), "f"),
        (format!("--- old/my file  2024-01-01 00:00:00\n+++ new/my file  2024-01-02 00:00:00\n{hunk}"), "my file"),
        (format!("diff --git b/f b/f\n--- b/f\n+++ b/f\n{hunk}"), "b/f"),
        ("diff --git i/a b w/a b\nold mode 100644\nnew mode 100755\n".to_owned(), "a b"),
        (format!("**`src/a.py`**:\n\n```python\n{}```\n", block("a\n", "b\n")), "src/a.py"),
        (format!("Now create `new.py`:\n{}", block("", "b\n")), "new.py"),
        (format!("a.py\n{}\nAnd then this.\n{}", block("a\n", "b\n"), block("b\n", "c\n")), "a.py"),
    ];
    for (patch, path) in cases {
        assert_eq!(files(patch.as_bytes()).unwrap().last().unwrap().path, path, "{patch}");
    }
}

#[test]
fn changes_in_a_second_format_are_refused_rather_than_skipped() {
    assert_eq!(patched("a\n", &(codex("-a\n+b\n") + &unified("@@ -1 +1 @@\n-b\n+c\n"))), "bad_patch 6");
}

#[test]
fn a_cut_shows_whatever_follows_it_but_a_miscount_is_still_forgiven() {
    let file = "a\nb\nc\nd\n";
    check(
        unified,
        &[
            (file, "@@ -1,4 +1,4 @@\n a\n-b\n-c\n[truncated]\n", "bad_patch 6"),
            (file, "@@ -1,4 +1,4 @@\n a\n[truncated]\n", "bad_patch 4"),
            (file, "@@ -1,2 +1,2 @@\n a\n-b\n@@ -4 +4 @@\n-d\n+D\n", "bad_patch 5"),
            (file, "@@ -1,3 +1,4 @@\n a\n-b\n+B\n@@ -4 +4 @@\n-d\n+D\n", "a\nB\nc\nD\n"),
            ("", "@@ -0,0 +1,4 @@\n+import os\ndef f():\n    return 1\nf()\n", "bad_patch 4"),
        ],
    );
    check(
        |hunks| format!("```diff\n{}```\n\n- A note.\n", unified(hunks)),
        &[
            (file, "@@ -1,4 +1,4 @@\n a\n-b\n-c\n", "bad_patch 7"),
            (file, "@@ -1,4 +1,4 @@\n a\n-b\n+B\n", "a\nB\nc\nd\n"),
            ("", "@@ -0,0 +1,40 @@\n+a\n", "bad_patch 5"),
            ("", "@@ -0,0 +1,3 @@\n+a\n+b\n", "a\nb\n"),
        ],
    );
    assert_eq!(patched("", "--- /dev/null\n+++ b/f\n[truncated]\n"), "bad_patch 2");
}

#[test]
fn no_part_of_a_patch_passes_for_prose() {
    let hunk = "@@ -1 +1 @@\n-a\n+A\n";
    check(
        unified,
        &[
            ("a\nb\n-- c\ne\n", "@@ -1,4 +1,4 @@\n-a\n+A\nb\n--- c\n+-- C\n e\n", "bad_patch 6"),
            ("a\nb\n * c\ne\n", "@@ -1,4 +1,3 @@\n-a\n+A\nb\n- * c\n e\n", "bad_patch 6"),
            ("a\n```\nc\n```\n", "@@ -1,4 +1,4 @@\n-a\n+A\n```\n-c\n+C\n```\n", "bad_patch 6"),
        ],
    );
    for (patch, expected) in [
        (format!("```diff\n{}```\nThen:\n```diff\n-b\n+B\n```\n", unified(hunk)), "bad_patch 10"),
        (format!("```\n{}```\nThen:\n```\n-b\n+B\n```\n", unified(hunk)), "bad_patch 11"),
        (format!("{{\"op\": \"rm\", \"path\": \"g\"}}\n{}", unified(hunk)), "bad_patch 1"),
        (unified(hunk) + "\n**g.py**\n@@ -2 +2 @@\n-b\n+B\n", "bad_patch 8"),
        (unified(hunk) + "\nFurther down:\n@@ -2 +2 @@\n-b\n+B\n", "A\nB\n"),
        (unified(hunk) + "\n2. Then:\n\n   --- a/g\n   +++ b/g\n   @@ -1 +1 @@\n   -a\n", "bad_patch 9"),
        (format!("f\n{}g\n<<<<<<<SEARCH\na\n=======\n>>>>>>>REPLACE\n", block("b\n", "B\n")), "bad_patch 8"),
        (format!("f\n{}g\n```python\n", block("b\n", "B\n")), "bad_patch 8"),
        ("1. f\n   <<<<<<< SEARCH\n   =======\n   if c:\n     d\n   >>>>>>> REPLACE\n".into(), "a\nb\nif c:\n  d\n"),
        (codex("-a\n+A\n") + "@@\n-b\n+B\n", "bad_patch 6"),
        (codex("-a\n+A\n") + "-b\n*** End Patch\n", "bad_patch 7"),
        (format!("f\n{}{hunk}", block("b\n", "B\n")), "bad_patch 7"),
        (format!("```diff\n{}```\nRun:\n```\nls -l\n```\n+ A note.\n", unified(hunk)), "A\nb\n"),
    ] {
        assert_eq!(patched("a\nb\n", &patch), expected, "{patch}");
    }
}

#[test]
fn a_block_goes_to_the_file_that_the_text_above_names_or_is_refused() {
    let path = |above: &str, old| {
        let patch = format!("a.py\n{}\n{above}\n{}", block("a\n", "b\n"), block(old, "c\n"));
        files(patch.as_bytes()).map_or_else(|error| error.code().to_string(), |files| files[1].path.clone())
    };
    let named = "Add a new file, src/n.py.|src/n.py\nThis is the helper.|```python src/n.py|```python:src/n.py|Create src/n.py|\
        ### 2. src/n.py|- src/n.py|\"src/n.py\"|File: src/n.py|src/n.py (new file)|<file>src/n.py</file>|src/n.py\nLike so:\n```python";
    for (above, old) in named.split('|').flat_map(|above| [(above, ""), (above, "x\n")]) {
        // A line that may be a name with spaces is tried first, but only on a file that exists.
        let found = path(above, old);
        assert!(found == "src/n.py" || !old.is_empty() && found.ends_with(" src/n.py"), "{above}: {found}");
    }
    for (above, expected) in
        [("Dockerfile:", "Dockerfile"), ("`my notes.txt`", "my notes.txt"), ("```\n```python", "a.py")]
    {
        assert_eq!(path(above, ""), expected);
    }
    for above in
        ["And then this.", "Notes:", "my notes.txt", "Create `n.py` next to `a.py`:", "Now for b.py.\nAdd this."]
    {
        assert_eq!(path(above, ""), "bad_patch", "{above}");
    }
    assert_eq!(path("Now for b.py.\nSwap the import.", "x\n"), "bad_patch");
}

#[test]
fn a_block_that_starts_with_two_dividers_only_makes_a_new_file() {
    let patch = format!("f\n{}", block("", "Title\n=======\n"));
    assert_eq!(patched("", &patch), "Title\n=======\n");
    assert_eq!(patched("=======\nTitle\n", &patch), "bad_patch 5");
}

#[test]
fn an_empty_line_after_a_chunk_that_only_adds_is_no_context() {
    check(
        codex,
        &[
            ("a\n\nb\n", "@@\n+new\n\n", "a\n\nb\nnew\n"),
            ("a\nb\n\nc\n", "@@ a\n+new\n\n", "a\nnew\nb\n\nc\n"),
            ("a\n\nb\n", "@@\n+new\n \n", "a\nnew\n\nb\n"),
        ],
    );
}

#[test]
fn a_stray_cr_or_bom_in_a_hunk_changes_neither_in_the_file() {
    check(
        unified,
        &[
            ("\u{feff}a\r\n", "@@ -0,0 +1 @@\n+N\r\n", "\u{feff}N\r\na\r\n"),
            ("\u{feff}a\n", "@@ -1 +1,2 @@\n+N\n \u{feff}a\n", "\u{feff}N\na\n"),
            ("\u{feff}a\n", "@@ -7 +7 @@\n-\u{feff}a\n+\u{feff}b\n", "\u{feff}b\n"),
            ("a\r\nb\r\n", "@@ -1,2 +1,3 @@\n a\r\n+N\n b\r\n", "a\r\nN\r\nb\r\n"),
            ("a\nb\n", "@@ -1,2 +1,3 @@\n a\n+N\r\n b\n", "a\nN\nb\n"),
            ("", "@@ -0,0 +1 @@\n+N\r\n", "N\r\n"),
        ],
    );
}

#[test]
fn two_names_without_a_rename_are_refused() {
    assert_eq!(patched("a\n", "diff --git a/f b/g\n--- a/f\n+++ b/g\n@@ -1 +1 @@\n-a\n+A\n"), "bad_patch 3");
    assert_eq!(patched("a\n", "--- a/f\n+++ b/g\n@@ -1 +1 @@\n-a\n+A\n"), "bad_patch 2");
}

#[test]
fn an_empty_line_in_a_new_file_is_added_if_the_counts_say_so() {
    check(
        |hunk| format!("--- /dev/null\n+++ b/f\n{hunk}"),
        &[("", "@@ -0,0 +1,3 @@\n+a\n\n+b\n", "a\n\nb\n"), ("", "@@ -0,0 +1,2 @@\n+a\n\n+b\n", "bad_patch 5")],
    );
}

/// Lines of every format, for inputs that get deep into the parsers.
const PIECES: &str = "diff --git a/f b/f|--- a/f|+++ b/f|--- /dev/null|@@ -1,2 +1,2 @@|@@ -0,0 +1 @@|@@|@@ a| a|-a|+b|a||\\|```|\
    rename from f|rename to \"g|new file mode 100644|GIT binary patch|literal 1|delta 3|Icmd;L0000|-- |\u{e9}\r|\
    *** Begin Patch|*** End Patch|*** Update File: f|*** Add File: f|*** Move to: g|*** End of File|\
    <<<<<<< SEARCH|=======|>>>>>>> REPLACE";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_format_gives_the_text_that_it_describes(
        rows in prop::collection::vec((prop::sample::select(&[' ', '-', '+'][..]), "[ab +-]{0,3}"), 0..8),
        ending in prop::sample::select(&["\n", "\r\n"][..]),
    ) {
        let side = |other| -> String { rows.iter().filter(|row| row.0 != other).map(|row| format!("{}\n", row.1)).collect() };
        let (old, new) = (format!("top\n{}", side('+')), format!("TOP\n{}", side('-')));
        let lines: String = rows.iter().map(|(sign, text)| format!("{sign}{text}\n")).collect();
        let header = format!("@@ -1,{} +1,{} @@", old.lines().count(), new.lines().count());
        let patches = [
            unified(&format!("{header}\n-top\n+TOP\n{lines}")),
            codex(&format!("@@\n-top\n+TOP\n{lines}")),
            format!("f\n{}", block(&old, &new)),
        ];
        for patch in patches {
            prop_assert_eq!(patched(&old.replace('\n', ending), &patch), new.replace('\n', ending), "{}", patch);
        }
    }

    #[test]
    fn any_mix_of_lines_is_applied_or_refused_with_a_code_of_patches(
        pieces in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..10),
    ) {
        let mix = pieces.join("\n");
        for patch in [unified(&format!("@@\n{mix}")), codex(&format!("{mix}\n")), format!("f\n{}", block(&mix, "")), mix] {
            let result = patched("a\nb\na", &patch);
            prop_assert!(!result.starts_with("bad_request"), "{result}: {patch}");
        }
    }
}
