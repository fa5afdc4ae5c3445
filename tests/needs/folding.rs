//! A disk that ignores case: the temporary directory on a Mac, or else `EDITGATE_FOLDING_DIR`.

use libtest_mimic::Trial;
use serde_json::json;

use crate::need::{ACCENT_FOLDING, CASE_FOLDING, CASE_SENSITIVE_TMP, on_folding_disk};
use crate::support::{Agent, Project, numbered};

pub fn tests() -> Vec<Trial> {
    tests! {
        every_spelling_is_one_file_for_the_session_the_history_and_git: [CASE_FOLDING],
        two_spellings_in_one_request_or_transaction_are_one_file: [CASE_FOLDING],
        the_policy_covers_every_spelling_also_of_a_file_that_is_not_there: [CASE_FOLDING],
        the_verifier_sees_the_change_on_either_kind_of_stage: [CASE_FOLDING],
        a_change_of_case_lands_can_be_taken_back_and_committed_however_it_is_made: [CASE_FOLDING],
        a_directory_gets_its_old_spelling_back: [CASE_FOLDING],
        an_undo_does_not_write_over_a_file_that_has_taken_the_name_in_another_spelling: [CASE_FOLDING],
        names_that_git_spells_otherwise_than_the_disk_are_no_change: [CASE_FOLDING],
        moves_and_removals_are_committed_under_the_names_that_git_has: [CASE_FOLDING],
        no_second_spelling_of_a_directory_lands: [CASE_FOLDING],
        a_stage_that_cannot_hold_two_of_the_projects_names_is_not_used: [CASE_FOLDING, CASE_SENSITIVE_TMP],
        an_accent_is_the_same_whether_or_not_it_is_stored_apart: [CASE_FOLDING, ACCENT_FOLDING],
    }
}

fn project(files: &[(&str, &str)]) -> Project {
    on_folding_disk().init(&[], files)
}

fn names(project: &Project) -> Vec<String> {
    project.tree().into_keys().collect()
}

fn committed(project: &Project) -> String {
    project.git(&["ls-tree", "-r", "--name-only", "HEAD"]).replace('\n', " ")
}

fn every_spelling_is_one_file_for_the_session_the_history_and_git() {
    let p = project(&[("src/Lib.py", "a\n")]);
    p.ok(&["read", "SRC/lib.py"]);
    let absolute = p.scratch.join("PROJECT/src/LIB.PY");
    assert_eq!(p.edit(absolute.to_str().unwrap(), "a", "b", &[])["files"][0]["path"], "src/Lib.py");
    p.ok(&["-C", "../PROJECT/Src", "write", "new.py", "--text", "x"]);
    assert_eq!(p.ok(&["status"])["pending"], json!(["src/Lib.py", "src/new.py"]));
    p.ok(&["promote", "-m", "work", "src/lib.py", "SRC/NEW.py"]);
    assert_eq!([committed(&p), p.git(&["status", "-s"])], ["src/Lib.py src/new.py", ""]);
}

fn two_spellings_in_one_request_or_transaction_are_one_file() {
    let p = project(&[("b", "0\n")]);
    let append = |path, text| json!({"op": "append", "path": path, "content": text});
    let all =
        json!([append("b", "1\n"), append("B", "2\n"), append("d/n", "1\n"), append("D/N", "2\n"), append("D/m", "")]);
    p.json_with(&["apply"], all.to_string()).succeeded();
    assert_eq!([p.text("b"), p.text("d/n")], ["0\n1\n2\n", "1\n2\n"]);
    p.ok(&["tx", "begin"]);
    p.ok(&["write", "held", "--text", "1\n"]);
    p.ok(&["read", "HELD"]).says("1");
    p.edit("Held", "1", "2", &[]);
    p.ok(&["tx", "commit"]);
    assert_eq!(p.ok(&["status"])["pending"], json!(["b", "d/m", "d/n", "held"]));
}

fn the_policy_covers_every_spelling_also_of_a_file_that_is_not_there() {
    let p = project(&[(".ENV", "x"), ("É.key", "x")]);
    let p = p.configured("[paths]\nhide = ['.env', 'é.key', 'secrets']\nprotect = ['Cargo.lock']\n");
    for path in [".env", ".ENV", "É.KEY", "Secrets/new"] {
        p.refused("protected", &["read", path]);
    }
    for path in ["cargo.LOCK", ".Claude/Settings.json", ".EDITGATE.toml"] {
        p.refused("protected", &["append", path, "--text", "x"]);
    }
}

fn the_verifier_sees_the_change_on_either_kind_of_stage() {
    let elsewhere = tempfile::tempdir().unwrap();
    for is_elsewhere in [true, false] {
        let p = project(&[("src/lib.py", "a\n")]);
        let mut p = p.configured("[[verify]]\nrun = '! grep -r BAD src'\npaths = ['*.py']\n");
        p.env.extend(is_elsewhere.then(|| ("EDITGATE_CACHE_DIR".into(), elsewhere.path().into())));
        for path in ["SRC/lib.py", "Src/NEW.PY"] {
            p.refused("verify_failed", &["append", path, "--text", "BAD"]);
        }
    }
}

fn a_change_of_case_lands_can_be_taken_back_and_committed_however_it_is_made() {
    let patch = "diff --git a/README.md b/Readme.md\nrename from README.md\nrename to Readme.md\n";
    let ways: [&[&str]; 4] = [
        &["mv", "readme.md", "Readme.md"],
        &["apply"],
        &["record", "--", "sh", "-c", "mv README.md t; mv t Readme.md"],
        &["run", "--", "sh", "-c", "mv README.md t; mv t Readme.md"],
    ];
    for way in ways {
        let p = project(&[("README.md", &numbered(9))]);
        let mut p = p.configured("[[verify]]\nrun = 'ls | grep -qx Readme.md'\n");
        p.env.insert("EDITGATE_SESSION".into(), "s".into());
        for back in [&["undo", "--all"][..], &["restore", "HEAD"], &["promote", "-m", "rename"]] {
            p.ok(&["read", "README.md"]);
            p.json_with(way, patch).succeeded();
            assert_eq!(names(&p), [".editgate.toml", "Readme.md"], "{way:?}");
            p.ok(back);
            assert_eq!(names(&p).join(" "), committed(&p), "{way:?} {back:?}");
            assert_eq!([p.text("readme.md"), p.git(&["status", "-s"])], [numbered(9), "".into()]);
        }
        assert_eq!(committed(&p), ".editgate.toml Readme.md");
    }
}

fn a_directory_gets_its_old_spelling_back() {
    let p = project(&[("src/a", "1\n")]);
    let agent = Agent::new(&p, "s");
    agent.shell("mv src t; mv t SRC");
    p.ok(&["undo", "--by", "s"]);
    assert_eq!(names(&p), ["src/a"]);
}

fn an_undo_does_not_write_over_a_file_that_has_taken_the_name_in_another_spelling() {
    let p = project(&[("notes", "old\n")]);
    p.ok(&["read", "notes"]);
    p.ok(&["rm", "notes"]);
    p.put("NOTES", "mine\n");
    p.refused("exists", &["undo"]).says("NOTES");
}

fn names_that_git_spells_otherwise_than_the_disk_are_no_change() {
    let p = project(&[("src/lib", &numbered(9)), ("src/kept", "x\n")]);
    let p = p.configured("[sweep]\npaths = ['src']\nolder_than = '0s'\n");
    p.sh("mv src t; mv t SRC");
    p.ok(&["read", "src/lib"]);
    p.edit("src/lib", "00002", "two", &[]);
    let (diff, status) = (p.ok(&["diff"]), p.ok(&["status"]));
    assert_eq!([&diff["hunks"], &diff["files"], &status["pending"]].map(|it| it.as_array().unwrap().len()), [1; 3]);
    p.ok(&["promote", "-m", "work"]);
    assert_eq!([committed(&p), p.git(&["status", "-s"])], [".editgate.toml src/kept src/lib", ""]);
    assert_eq!(p.ok(&["status"])["pending"], json!([]));
    p.ok(&["sweep", "--apply"]);
    assert!(p.exists("src/kept"));
    p.ok(&["rm", "src/kept", "--allow", "not_read"]);
    p.ok(&["write", "src/new", "--text", "new\n"]);
    p.ok(&["promote", "-m", "work"]);
    assert_eq!([committed(&p), p.git(&["status", "-s"])], [".editgate.toml src/lib src/new", ""]);
    assert_eq!(p.ok(&["status"])["pending"], json!([]));
    let p = p.configured("[[verify]]\nrun = '! grep BAD {files}'\ndir = 'src'\n");
    // FUSE keeps the size of each spelling for a second.
    p.sh("echo BAD | tee SRC/lib src/lib");
    p.refused("findings", &["check", "--worktree"]);
}

fn moves_and_removals_are_committed_under_the_names_that_git_has() {
    let files = [("Src/a", "1\n"), ("Src/kept", "2\n"), ("README", "3\n"), ("NOTES", "4\n")];
    let p = project(&files);
    p.sh("mv Src t; mv t src; mv README t; mv t readme; mv NOTES t; mv t notes");
    p.ok(&["read", "src/a", "readme", "notes"]);
    p.ok(&["mv", "src/a", "src/b"]);
    p.ok(&["mv", "notes", "other"]);
    p.ok(&["rm", "readme"]);
    p.ok(&["write", "src/new", "--text", "new\n"]);
    assert_eq!(p.ok(&["promote", "-m", "work"])["files"].as_array().unwrap().len(), 6);
    assert_eq!(committed(&p), "Src/b Src/kept Src/new other");
    assert_eq!(p.ok(&["status"])["pending"], json!([]));
}

fn no_second_spelling_of_a_directory_lands() {
    let (mut p, cache) = (project(&[("Src/a", "1\n")]), tempfile::tempdir().unwrap());
    p.ok(&["read", "Src/a"]);
    p.refused("exists", &["mv", "Src/a", "src/a"]).says("editgate run");
    p.env.insert("EDITGATE_CACHE_DIR".into(), cache.path().into());
    for command in ["mkdir -p src; echo 1 > src/b", "mkdir -p D d; echo 1 > D/x; echo 2 > d/y"] {
        let reply = p.json(&["run", "--", "sh", "-c", command]);
        let mut paths = reply["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().to_owned());
        assert!(reply.code() == "exists" || paths.all(|path| names(&p).contains(&path)), "{}", reply.content());
    }
}

fn a_stage_that_cannot_hold_two_of_the_projects_names_is_not_used() {
    let (folding, mut p) = (project(&[]), Project::unread(&[("f", "1\n"), ("F", "2\n")]));
    p.env.insert("EDITGATE_CACHE_DIR".into(), folding.scratch.clone().into());
    p.refused("io", &["run", "--", "true"]).says("EDITGATE_CACHE_DIR");
}

fn an_accent_is_the_same_whether_or_not_it_is_stored_apart() {
    let p = project(&[("caf\u{e9}", "a\n")]);
    p.git(&["config", "core.precomposeunicode", "true"]);
    p.sh("mv caf\u{e9} t; mv t cafe\u{301}");
    let agent = Agent::new(&p, "s");
    agent.shell("echo b >> caf\u{e9}");
    p.ok(&["append", "cafe\u{301}", "--text", "c\n", "--session", "s"]);
    assert_eq!(p.ok(&["status"])["pending"], json!(["caf\u{e9}"]));
    p.ok(&["undo", "--all", "--by", "s"]);
    assert_eq!(p.text("caf\u{e9}"), "a\n");
}
