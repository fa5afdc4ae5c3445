//! The runs of real tools in `fixtures/findings`, whose README describes the files.

use std::collections::HashMap;
use std::path::Path;

use super::*;

/// The files of a case, and the place of the line that is marked as its new fault.
fn tree(sources: &str, case: &str) -> (HashMap<String, String>, String) {
    let (mut files, mut fault) = (HashMap::new(), String::new());
    for file in sources.split("\n-- ").skip(1) {
        let (path, body) = file.split_once(" --\n").unwrap();
        let mut lines = Vec::new();
        for line in body.lines() {
            match regex!(r"^\[([a-z-]+)(!?)\] (.*)").captures(line).map(|mark| mark.extract().1) {
                None => lines.push(line),
                Some([name, bang, text]) if name == case => {
                    lines.push(text);
                    if bang == "!" {
                        fault = format!("{path}:{}", lines.len());
                    }
                }
                Some(_) => {}
            }
        }
        files.insert(path.to_owned(), lines.join("\n"));
    }
    (files, fault)
}

/// Each case of `DIRECTORY/TOOL`, with its run and the place of its new fault.
fn runs(tool: &str) -> HashMap<String, (Run, String)> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/findings").join(tool).with_extension("out");
    let sources = std::fs::read_to_string(path.with_file_name("sources.txt")).unwrap();
    let recorded = format!("\n{}", std::fs::read_to_string(path).unwrap());
    let run = |record: &str| {
        let (heading, output) = record.split_once('\n').unwrap();
        let (case, exit_code) = heading.split_once(' ').unwrap();
        let (files, fault) = tree(&sources, if case == "colour" { "added" } else { case });
        let read = |path: &str| files.get(path).map(|text| text.clone().into_bytes());
        let source = Source { roots: &["/project"], dir: "", read: &read };
        (case.to_owned(), (Run::parse(output, exit_code.parse().ok(), false, &source), fault))
    };
    recorded.split("\n@@ ").skip(1).map(run).collect()
}

/// Checks the cases that every tool has, and the verdicts on the `others`.
fn check(tool: &str, others: &[(&str, &str)]) {
    let runs = runs(tool);
    let judge = |case: &str| verdict(&runs["before"].0, &runs[case].0);
    assert_eq!(judge("moved"), "nothing new", "{tool}");
    for case in ["added", "doubled", "colour"].into_iter().filter(|case| *case != "colour" || runs.contains_key(*case))
    {
        let (run, fault) = &runs[case];
        assert_eq!(&judge(case), fault, "{tool}, {case}");
        assert!(run.findings.iter().all(|found| !found.text.is_empty() && !found.text.contains('\x1b')), "{tool}");
    }
    for case in ["added", "doubled"] {
        assert_eq!(verdict(&runs[case].0, &runs["before"].0), "nothing new", "{tool}, {case} taken back");
    }
    for (case, expected) in others {
        assert_eq!(judge(case), *expected, "{tool}, {case}");
    }
}

#[test]
fn rustc_and_cargo() {
    for tool in ["cargo/cargo", "cargo/short"] {
        check(tool, &[("manifest", "crates/a/Cargo.toml:5"), ("syntax", "crates/a/src/lib.rs:6")]);
    }
    check("cargo/rustc", &[]);
}

#[test]
fn cargo_test() {
    for tool in ["cargo-test/cargo", "cargo-test/quiet"] {
        check(tool, &[("abort", NONE_READ), ("exit", NONE_READ), ("link", NONE_READ)]);
    }
}

#[test]
fn go() {
    check("go/build", &[("import", "a/a.go:2")]);
    check("go-vet/vet", &[("types", "a/a.go:7")]);
    let panic = ("panic", "it stopped early in the tests of example.com/m");
    let others = [panic, ("build", "b/b_test.go:4"), ("namesake", "b/b_test.go:5")];
    check("go-test/test", &[&others[..], &[("exit", "it also printed \"FAIL example.com/m/b\"")]].concat());
    check("go-test/verbose", &[&others[..], &[("exit", "it stopped early in the tests of example.com/m/b")]].concat());
}

#[test]
fn gcc_and_clang() {
    for tool in ["cc/gcc", "cc/clang", "cc/make", "cc/cmake", "cc/ninja"] {
        check(tool, &[("include", "src/a.c:1")]);
    }
}

#[test]
fn javac() {
    for tool in ["javac/javac", "javac/maven", "javac/gradle"] {
        check(tool, &[]);
    }
}

#[test]
fn tsc() {
    for tool in ["tsc", "pretty", "tsc5", "tsc5-pretty", "incremental", "pnpm", "turbo"] {
        check(
            &format!("tsc/{tool}"),
            &[("config", "it also printed \"error : Cannot read file 'packages/a/missing.json'\"")],
        );
    }
}

#[test]
fn eslint() {
    check("eslint/eslint", &[("crash", NONE_READ), ("syntax", "src/my file.js:6")]);
    let runs = runs("eslint/warnings");
    for case in ["added", "doubled"] {
        assert_eq!(verdict(&runs["before"].0, &runs[case].0), runs[case].1);
    }
    assert_eq!(verdict(&runs["before"].0, &runs["moved"].0), "src/my file.js:1");
}

#[test]
fn python_checkers() {
    for tool in ["ruff", "ruff-concise", "mypy", "pyright", "pyright-warnings"] {
        let runs = runs(&format!("python/{tool}"));
        assert!(verdict(&runs["before"].0, &runs["syntax"].0).starts_with("pkg/m.py:7"), "{tool}");
        check(&format!("python/{tool}"), &[]);
    }
    check("py-compile/py-compile", &[("indent", "a.py:2")]);
}

#[test]
fn pytest() {
    for tool in ["pytest/pytest", "pytest/quiet"] {
        check(tool, &[("collection", "tests/test_a.py:2"), ("fixture", "tests/test_a.py:7"), ("exit", NONE_READ)]);
    }
}

#[test]
fn jest_and_vitest() {
    check("jest/jest", &[("suite", "src/b.test.js:1"), ("unhandled", "src/b.test.js:2")]);
    check("jest/vitest", &[("suite", "src/b.test.js:1"), ("unhandled", "it also printed \"Error: stop\"")]);
}

#[test]
fn grep() {
    check("grep/grep", &[]);
}
