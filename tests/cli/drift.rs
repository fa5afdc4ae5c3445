//! Diffs that git has made, on files that have drifted since, with `git apply` as the oracle.
//!
//! `EDITGATE_DRIFT_CASES=5000` runs more cases than the usual few.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{Project, finish};

/// Few different lines, so that hunks match in several places.
fn changed(rng: &mut TestRng, text: &str, changes: usize) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    for _ in 0..changes {
        let at = [0, lines.len(), rng.random_range(0..=lines.len())][rng.random_range(0..3)];
        if rng.random_bool(0.4) && !lines.is_empty() {
            lines.remove(at.min(lines.len() - 1));
        }
        if rng.random_bool(0.7) {
            lines.insert(at.min(lines.len()), format!("line {}", rng.random_range(0..8)));
        }
    }
    let has_newline = text.ends_with('\n') || text.is_empty();
    lines.join("\n") + if !lines.is_empty() && has_newline != rng.random_bool(0.1) { "\n" } else { "" }
}

#[test]
fn what_git_refuses_is_refused_and_what_lands_is_what_git_makes() {
    let cases = std::env::var("EDITGATE_DRIFT_CASES").map_or(250, |cases| cases.parse().unwrap());
    let (p, mut rng) = (Project::unread(&[]), TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]));
    let (mut landed, mut refused) = (0, 0);
    for _ in 0..cases {
        let length = rng.random_range(0..40);
        let old = changed(&mut rng, "", length);
        let new = rng.random_bool(0.9).then(|| changed(&mut rng, &old, 2));
        p.put("f", &old);
        p.git(&["add", "f"]);
        new.as_ref().map_or_else(|| p.remove("f"), |new| p.put("f", new));
        let options = [["-U3", "--binary"], ["-U1", "--full-index"]][rng.random_range(0..2)];
        let diff = finish(p.program("git", &[&["diff"], &options[..]].concat()), "").stdout;
        let drifted = match rng.random_range(0..4) {
            0 => new.unwrap_or_default(),
            changes => changed(&mut rng, &old, changes - 1),
        };
        p.put("f", &drifted);
        let by_git = finish(p.program("git", &["apply"]), &diff).status.success().then(|| p.get("f"));
        p.put("f", &drifted);
        p.ok(&["read", "f"]);
        let reply = p.json_with(&["apply"], &diff);
        let story = format!("{}\non {drifted:?}: {}", String::from_utf8_lossy(&diff), reply.content());
        if reply["is_error"] == true {
            assert!(drifted != old || diff.is_empty(), "{story}");
            refused += usize::from(by_git.is_none());
        } else {
            assert_eq!(Some(p.get("f")), by_git, "{story}");
            landed += 1;
        }
    }
    assert!(landed > cases / 10 && refused > cases / 10, "{landed} landed, {refused} refused");
}

#[test]
fn a_models_hunk_needs_no_context_after_it_but_does_not_land_twice() {
    for hunk in ["@@ -1,2 +1,3 @@\n a\n b\n+new\n", "@@ ... @@\n+new\n c\n", "@@ -2,0 +3 @@\n+new\n"] {
        let (p, diff) = (Project::new(&[("f", "a\nb\nc\n")]), format!("--- a/f\n+++ b/f\n{hunk}"));
        p.json_with(&["apply"], &diff).succeeded();
        assert_eq!(p.text("f"), "a\nb\nnew\nc\n");
        p.refused_with("no_match", &["apply"], &diff).says("already applied");
    }
}

#[test]
fn a_git_diff_does_not_land_again_on_a_copy_of_its_old_lines() {
    let block = "1\n2\n3\n4\n5\n6\n7\n8\n";
    let p = Project::new(&[("f", &format!("top\n{block}{block}"))]);
    let changed = p.text("f").replacen('4', "X", 1);
    p.put("f", &changed);
    let diff = p.git(&["diff"]) + "\n";
    p.git(&["restore", "f"]);
    p.json_with(&["apply"], &diff).succeeded();
    p.refused_with("no_match", &["apply"], &diff).says("already applied");
    assert_eq!(p.text("f"), changed);
    let (start, rest) = diff.split_once("index ").unwrap();
    p.refused_with("no_match", &["apply"], format!("{start}index 1234567{}", &rest[7..])).says("already applied");
    // A model may copy the header of the diff that it has just seen.
    let header = diff.split_once("@@").unwrap().0;
    p.json_with(&["apply"], format!("{header}@@ -14,4 +14,3 @@\n 5\n 6\n 7\n-8\n")).succeeded();
    assert_eq!(p.text("f") + "8\n", changed);
}

#[test]
fn a_deletion_without_lines_is_only_for_the_file_that_it_names() {
    let p = Project::new(&[("f", "a\n"), ("empty", "")]);
    let deletion = |name| format!("diff --git a/{name} b/{name}\ndeleted file mode 100644\n");
    for rest in ["", "index e69de29..0000000\n", "index 1234567..0000000\nBinary files a/f and /dev/null differ\n"] {
        assert!(p.json_with(&["apply"], deletion("f") + rest)["is_error"] == true && p.exists("f"), "{rest}");
    }
    p.json_with(&["apply"], deletion("empty")).succeeded();
    assert!(!p.exists("empty"));
}

#[test]
fn gits_diff_of_a_file_is_not_for_a_link_or_for_nothing() {
    let p = Project::new(&[("target", "a\n")]);
    p.link("f", "target");
    p.ok(&["read", "f"]);
    p.refused_with("no_match", &["apply"], "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n");
    p.refused_with("no_match", &["apply"], "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-other\n");
    p.refused_with(
        "not_found",
        &["apply"],
        "diff --git a/g b/g\nindex e69de29..7898192 100644\n--- a/g\n+++ b/g\n@@ -0,0 +1 @@\n+a\n",
    );
}

#[test]
fn a_header_has_to_name_one_file() {
    let p = Project::unread(&[]);
    let body = "new file mode 100644\n--- /dev/null\n+++ b/two\n@@ -0,0 +1 @@\n+hi\n";
    p.refused_with("bad_patch", &["apply"], format!("diff --git a/one b/one\n{body}"));
    let diff = "--- a/x\ty\t1970-01-01 00:00:00 +0000\n+++ b/x\ty\t2020-01-02 03:04:05 +0000\n@@ -0,0 +1 @@\n+hi\n";
    p.json_with(&["apply"], diff).succeeded();
    assert_eq!(p.text("x\ty"), "hi\n");
}

#[test]
fn what_mercurial_subversion_and_aider_write_applies() {
    let p = Project::new(&[("gone", "x\n"), ("script", "x\n"), ("f", "a\n")]);
    p.json_with(&["apply"], "# HG changeset patch\n\ndiff --git a/new b/new\nnew file mode 100644\n").succeeded();
    let entry =
        |name: &str, old, new| format!("Index: {name}\n{}\n--- {name}\t({old})\n+++ {name}\t({new})\n", "=".repeat(67));
    let property = |name: &str, which| {
        format!(
            "\nProperty changes on: {name}\n{}\nAdded: {which}\n## -0,0 +1 ##\n+*\n\\ No newline at end of property\n",
            "_".repeat(67)
        )
    };
    let diff = [
        entry("gone", "revision 1", "nonexistent") + "@@ -1 +0,0 @@\n-x\n",
        entry("script", "revision 1", "working copy") + &property("script", "svn:executable"),
        entry("f", "revision 1", "working copy") + "@@ -1 +1 @@\n-a\n+b\n" + &property("f", "svn:keywords"),
    ];
    assert!(p.json_with(&["apply"], diff.concat()).succeeded().says("svn:keywords of f").warned("skipped"));
    for (tag, old, new) in [("source", "b", "c"), ("pre", "c", "d")] {
        let block =
            format!("Now this.\n\nf\n<{tag}>text\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n</{tag}>\n");
        p.json_with(&["apply"], block).succeeded();
    }
    assert_eq!(
        (p.text("new"), p.exists("gone"), p.mode("script") & 0o100, p.text("f")),
        ("".into(), false, 0o100, "d\n".into())
    );
}
