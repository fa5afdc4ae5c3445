mod recorded;

use std::cell::RefCell;

use proptest::prelude::*;

use super::*;

const NONE_READ: &str = "it printed no finding that can be read, where the earlier run had some";

/// The places of the new findings, or why there are none.
fn verdict(before: &Run, after: &Run) -> String {
    let place = |found: &Finding| format!("{}:{}", found.path, found.line.unwrap_or(0));
    match compare(before, after, &[]) {
        Comparison::New { new, .. } => new.iter().map(place).collect::<Vec<_>>().join(" "),
        Comparison::NothingNew => "nothing new".to_owned(),
        Comparison::Unreadable => "unreadable".to_owned(),
        Comparison::InDoubt(reason) => format!("it {reason}"),
    }
}

fn parse_in(dir: &str, output: &str, files: &[(&str, &[u8])]) -> Run {
    let asked = RefCell::new(std::collections::HashSet::new());
    let read = |path: &str| {
        assert!(asked.borrow_mut().insert(path.to_owned()), "{path} was read twice");
        assert!(path.split('/').all(|part| !matches!(part, "" | "." | "..")), "{path} is not a path from the root");
        files.iter().find(|(name, _)| *name == path).map(|(_, bytes)| bytes.to_vec())
    };
    Run::parse(output, Some(1), false, &Source { roots: &["/project", "/project/.stage/"], dir, read: &read })
}

fn parse(output: &str) -> Run {
    parse_in("", output, &[])
}

/// A run of a linter that has one message for every line with `bad` in it.
fn lint(path: &str, text: &str) -> Run {
    let faults = text.lines().zip(1..).filter(|(line, _)| line.contains("bad"));
    let output: String = faults.map(|(_, number)| format!("{path}:{number}:1: error: wrong\n")).collect();
    parse_in("", &output, &[(path, text.as_bytes())])
}

#[test]
fn a_finding_follows_its_line() {
    let before = lint("a.c", "int one(int n) {\n  x = bad(n, 1);\n  return n + x;\n}\nint two() {\n  y = 2;\n}\n");
    for (text, expected) in [
        ("\u{feff}x =  bad(n, 1);\r\n", "nothing new"),
        ("int one(int n) {\n  bad();\n  return n + x;\n}\n", "nothing new"),
        ("int one(int n) {\n  x = bad(n, 2);\n  more();\n}\n", "nothing new"),
        ("int one(int m) {\n  x = bad(m, 1);\n  return m + x;\n}\n", "nothing new"),
        ("int one(int n) {\n  x = 1;\n  return n + x;\n}\nint two() {\n  y = bad(n, 1);\n}\n", "a.c:6"),
        ("int zero() {\n  x = bad(n, 1);\n}\nint one(int n) {\n  x = bad(n, 1);\n  return n + x;\n}\n", "a.c:2"),
    ] {
        assert_eq!(verdict(&before, &lint("a.c", text)), expected, "{text}");
    }
}

#[test]
fn a_closing_brace_is_known_by_the_line_above() {
    let text = b"func a() int {\n}\nfunc b() int {\n}\n";
    let run = |path, line| parse_in("", &format!("{path}:{line}:1: missing return"), &[(path, text)]);
    assert_eq!(verdict(&run("a.go", 2), &run("a.go", 4)), "a.go:4");
    assert_eq!(verdict(&run("a.go", 2), &run("b.go", 2)), "nothing new");
}

#[test]
fn a_finding_follows_its_file() {
    let before = lint("a.c", "top\nbad one\nend\n");
    assert_eq!(verdict(&before, &lint("b.c", "other\nbad one\n")), "nothing new");
    let edited = lint("b.c", "top\nbad two\nend\n");
    assert_eq!(verdict(&before, &edited), "b.c:2");
    assert!(matches!(compare(&before, &edited, &[("a.c".into(), "b.c".into())]), Comparison::NothingNew));
    assert_eq!(verdict(&parse("a.c:1: wrong"), &parse("b.c:1: wrong")), "b.c:1");
}

#[test]
fn only_the_parts_of_a_message_that_vary_are_ignored() {
    for (before, after, is_same) in [
        ("defined on line 12", "defined on line 14", true),
        ("see /project/b.c:1:2", "see /project/.stage/b.c:7:2", true),
        ("object at 0x7f547b5bf410 after 1.5s", "object at 0x7f547b5bf999 after 20ms", true),
        ("cannot open /tmp/x1/f", "cannot open /tmp/y2/f", true),
        ("error TS2304: Cannot find name 'a'.", "error TS2552: Cannot find name 'a'. Did you mean 'b'?", true),
        ("expected 2 arguments", "expected 3 arguments", false),
        ("0x10 is too large", "0x20 is too large", false),
    ] {
        let verdict = verdict(&parse(&format!("a.c:1: {before}")), &parse(&format!("a.c:1: {after}")));
        assert_eq!(verdict == "nothing new", is_same, "{after}");
    }
}

#[test]
fn paths_are_given_from_the_root() {
    let files: [(&str, &[u8]); 3] = [("web/a b.c", b"\xff\xfe"), ("lib/c.c", b""), ("web/p/a/x.ts", b"")];
    for (line, expected) in [
        ("./a b.c:1: wrong\r\n", "web/a b.c:1"),
        ("../lib/c.c:9: wrong", "lib/c.c:9"),
        ("lib/c.c:1: wrong", "lib/c.c:1"),
        ("/project/.stage/lib/c.c:1: wrong", "lib/c.c:1"),
        ("/project-2/c.c:1: wrong", "/project-2/c.c:1"),
        ("../../c.c:1: wrong", "../../c.c:1"),
        ("p/a typecheck: x.ts(1,2): error TS1: wrong", "web/p/a/x.ts:1"),
        ("make[1]: Entering directory '/project/lib'\nc.c:1: wrong", "lib/c.c:1"),
        ("12:30:45: started\nIn file included from a.c:1:", "unreadable"),
    ] {
        assert_eq!(verdict(&Run::passed(), &parse_in("web", line, &files)), expected);
    }
}

#[test]
fn warnings_count_only_if_the_run_fails_on_them() {
    let (warning, error) = ("a.x:1: warning: odd\n", "a.x:2: error: wrong\n");
    assert_eq!(verdict(&parse(error), &parse(&format!("{warning}{error}a.x:3: note: see\n"))), "nothing new");
    assert_eq!(verdict(&Run::passed(), &parse(warning)), "a.x:1");
    assert_eq!(verdict(&parse(&format!("{warning}{error}")), &parse(warning)), "nothing new");
    assert_eq!(verdict(&parse(warning), &parse(&format!("{warning}something is wrong"))), NONE_READ);
    for output in ["a.c:1:1: warning: unused [-Wunused]\na.c:1:1: note: here", "warning: unused\n --> a.rs:1:1\n  |"] {
        assert_eq!(verdict(&parse(output), &parse(output)), "unreadable");
    }
}

#[test]
fn a_sign_of_trouble_is_a_doubt_unless_the_earlier_run_had_it() {
    let old = "a.c:1:1: error: wrong\n1 error generated.\n";
    for sign in [
        "Traceback (most recent call last):",
        "internal error",
        "Segmentation fault (core dumped)",
        "thread 'rustc' (12) panicked at compiler/x.rs:1:1:",
        "Found 0 errors in 1 file (errors prevented further checking)",
        "!!!!!! stopping after 1 failures !!!!!!",
        "a.go:9:1: too many errors",
        "a.c:(.text+0x5): undefined reference to `f'",
        "error: could not compile `b` (lib)",
        "error: could not compile `b` (lib) due to 1 previous error",
        "make: *** [Makefile:3: docs] Error 1",
        "running 2 tests\ntest a ... ok",
        "sh: 1: mypy: not found",
        "Found 3 errors.",
        "=== 2 passed, 1 error in 0.20s ===",
        "1 failed, 2 passed in 0.20s",
    ] {
        let troubled = parse(&format!("{old}{sign}\n"));
        assert!(verdict(&parse(old), &troubled).starts_with("it "), "{sign}");
        assert_eq!(verdict(&troubled, &troubled), "nothing new", "{sign}");
    }
    assert!(verdict(&parse(old), &parse("a.c:1:1: error: wrong")).contains("without the summary"));
}

#[test]
fn an_unusual_end_is_a_doubt() {
    let source = Source { roots: &[], dir: "", read: &|_| None };
    for (exit_code, is_cut) in [(Some(2), false), (None, false), (Some(1), true)] {
        let after = Run::parse("a.c:1: wrong", exit_code, is_cut, &source);
        assert!(verdict(&parse("a.c:1: wrong"), &after).starts_with("it "));
    }
}

#[test]
fn cargo_may_print_an_error_for_one_target_or_for_both() {
    let target = |name| {
        format!("error: wrong\n --> a.rs:1:1\n\nerror: could not compile `a` ({name}) due to 1 previous error\n")
    };
    assert_eq!(verdict(&parse(&target("lib")), &parse(&(target("lib test") + &target("lib")))), "nothing new");
}

#[test]
fn a_rust_test_is_known_by_its_name_and_binary() {
    let run = |binary: &str, name: &str, place: &str| {
        parse(&format!(
            "  Running x.rs (target/debug/deps/{binary}-0123456789abcdef)\n\nrunning 1 test\nfailures:\n\n\
             ---- {name} stdout ----\nthread 'x' panicked at {place}:1:\n\nfailures:\n    {name}\n\n\
             test result: FAILED. 0 passed; 1 failed; 0 ignored\n"
        ))
    };
    assert_eq!(verdict(&run("a", "t", "a.rs:1"), &run("a", "t", "b.rs:2")), "nothing new");
    assert_eq!(verdict(&run("a", "t", "a.rs:1"), &run("b", "t", "a.rs:1")), "a.rs:1");
    assert_eq!(verdict(&run("a", "a.rs - f (line 1)", "x:1"), &run("a", "a.rs - f (line 5)", "y:1")), "nothing new");
}

#[test]
fn ten_thousand_findings_with_one_message_are_compared() {
    let text = |word: &str| (0..10_000).map(|n| format!("bad {word}{n}\n")).collect::<String>();
    let (before, after) = (lint("a.c", &text("a")), lint("a.c", &text("b")));
    assert!(matches!(compare(&before, &before, &[]), Comparison::NothingNew));
    assert!(matches!(compare(&before, &after, &[]), Comparison::New { old: 0, .. }));
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n", "\n", "\r", " ", "  ", "é", "\x1b[1m", "\x1b", ":", "a.c", "../", "/project/", ":0:", ":2:1: ",
    ":99999999999999999999:", "error: ", "warning: ", "note: ", " --> a.c:1:1\n", "  1:1  error  x\n", "^", "p/a b: ",
    "running 1 test\n", "failures:\n", "test result: FAILED. 0 passed; 1 failed\n", "--- FAIL: T\n", "FAIL\tm/a\t",
    "= FAILURES =\n", "_ t _\n", "= short test summary info =\n", "FAILED a.c::t\n", " FAIL  a.c > t\n", "FAIL a.c\n",
    "  ● t\n", "  File \"a.c\", line 1\n", "SyntaxError: x", "Found 18446744073709551615 errors\n",
];

proptest! {
    #![proptest_config(crate::content::patch::seeded())]

    #[test]
    fn any_output_has_nothing_that_its_cached_copy_lacks(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..60),
        file: Vec<u8>,
    ) {
        let run = parse_in("", &pieces.concat(), &[("a.c", &file)]);
        let cached: Run = serde_json::from_str(&serde_json::to_string(&run).unwrap()).unwrap();
        let expected = if run.findings.is_empty() { "unreadable" } else { "nothing new" };
        prop_assert_eq!(verdict(&cached, &run), expected);
    }
}
