//! What each guard refuses, and the look-alikes that it must let through.

use super::Texts;
use crate::base::{AtGate, Finding, Guard};

const CODE: &str = "fn a() {\n    b();\n    c();\n    d();\n}\n";

fn findings(name: &str, before: Option<&str>, after: &str, at_gate: AtGate) -> Vec<Finding> {
    Texts::of(name, before.map(str::as_bytes), after.as_bytes(), None)
        .unwrap()
        .judge(|guard| guard.definition().at_gate == at_gate)
}

fn found(name: &str, before: &str, after: &str) -> Vec<(Guard, Option<usize>)> {
    findings(name, Some(before), after, AtGate::Refuses)
        .into_iter()
        .map(|finding| (finding.guard, finding.line))
        .collect()
}

fn syntax(name: &str, before: Option<&str>, after: &str) -> Option<Finding> {
    findings(name, before, after, AtGate::RefusesAtCommit).pop()
}

#[test]
fn a_guard_that_refuses_has_a_code_of_its_name() {
    for guard in Guard::all().filter(|guard| guard.definition().at_gate <= AtGate::RefusesAtCommit) {
        assert_eq!(guard.code().name(), guard.name());
    }
}

#[test]
fn truncation_counts_characters_and_starts_at_two_thousand() {
    let refused = |had, left| found("f", &"é".repeat(had), &"x".repeat(left)) == [(Guard::Truncation, None)];
    assert!(refused(2_000, 999) && refused(2_001, 1_000));
    assert!(!refused(2_000, 1_000) && !refused(1_999, 0));
}

#[test]
fn a_comment_that_stands_for_removed_lines_is_a_placeholder() {
    for comment in [
        "// ... rest unchanged",
        "// ... rest of the code unchanged",
        "# ... existing code ...",
        "/* remaining methods unchanged */",
        "// rest of the file remains the same",
        "// Rest of the code here",
        "// ... rest of the handleSubmit function ...",
        "// … other imports",
        "// ... (previous code)",
        "// ... keep existing code (imports and state)",
        "// keep existing implementation",
        "// (unchanged)",
        "// ...",
        "// ... 40 more lines",
        "// ... code ...",
        "# -- snip --",
        "// Everything else stays the same.",
        "// code omitted for brevity",
        "// Existing code goes here",
        "// same as before",
        "# rest of the code remains as it is",
        "# ... f2 through f8 unchanged ...",
        "# Keep the rest of the functions as they are",
        "<!-- ... rest of the template ... -->",
        "{/* ... existing JSX ... */}",
        "-- ... remaining queries unchanged",
        "; rest of config unchanged",
        "[... rest of the document unchanged ...]",
        "... (remaining sections omitted)",
    ] {
        let after = format!("fn a() {{\n    b();\n    {comment}\n}}\n");
        assert_eq!(found("f", CODE, &after), [(Guard::Placeholder, Some(3))], "{comment}");
    }
}

#[test]
fn an_ordinary_comment_is_no_placeholder() {
    for line in [
        "const { a, ...rest } = b; // the rest is passed on",
        "...rest,",
        "...",
        "[...rest]",
        "[...existing, ...other]",
        "(...rest) => same",
        "// the rest is passed on",
        "// Skip the rest of the line.",
        "// Other bits of the register are unchanged.",
        "// The remaining bytes are the checksum",
        "// existing entries are overwritten",
        "// Wait for the other thread...",
        "// ... and then flush it.",
        "# Loading...",
        "// returns the input unchanged",
        "// TODO: more tests",
        "// only the header is written here, and the caller sees to it that\n    // the rest is unchanged",
    ] {
        assert_eq!(found("f", CODE, &format!("fn a() {{\n    b();\n    {line}\n}}\n")), [], "{line}");
    }
    assert_eq!(found("f.md", "a\nb\nc\n", "a\n## Rest of the file\n"), []);
}

#[test]
fn a_comment_on_a_line_that_takes_anothers_place_is_no_placeholder() {
    let commented = |comment| found("f", CODE, &CODE.replace("c();", &format!("{comment}\n    e();")));
    for comment in ["# File is unchanged", "// keep existing config", "// text is truncated"] {
        assert_eq!(commented(comment), [], "{comment}");
    }
    for comment in ["// rest of the code unchanged", "# existing methods unchanged", "// keep existing code"] {
        assert_eq!(commented(comment), [(Guard::Placeholder, Some(3))], "{comment}");
    }
}

#[test]
fn an_example_in_a_manual_may_leave_things_out_unless_it_shrinks() {
    let (before, comment) = ("```js\na();\nb();\n```\n", "// other configs...");
    assert_eq!(found("f.md", before, &format!("```js\n{comment}\nc();\nd();\n```\n")), []);
    assert_eq!(found("f.md", before, &format!("```js\n{comment}\n```\n")), [(Guard::Placeholder, Some(2))]);
}

#[test]
fn a_placeholder_has_to_be_new_and_to_replace_something() {
    let comment = "// ... existing code ...";
    assert_eq!(found("f", CODE, &CODE.replace("b();", &format!("b();\n{comment}"))), []);
    assert_eq!(found("f", "a();", &format!("a();\n{comment}")), []);
    assert_eq!(found("f", &format!("a\n{comment}\nb\n"), &format!("x\n  {comment}\ny\n")), []);
    assert_eq!(found("f", &format!("a\n{comment}\n"), "a\n// ... rest unchanged\n"), []);
    assert_eq!(findings("f", None, comment, AtGate::Refuses), []);
    let behind_a_brace = format!("{comment}\nfn a() {{\n}}\n");
    assert_eq!(found("f", CODE, &behind_a_brace), [(Guard::Placeholder, Some(1))]);
}

#[test]
fn pasted_line_numbers_are_found_however_the_paste_begins() {
    let refused = [(Guard::LineNumbers, Some(2))];
    for pasted in [
        "     9\ta\n    10\tb\n    11\tc\n",
        "     9→a\n    10→b\n    11→c\n",
        "9\ta\n    10\n    11\tc",
        "x =      9\ta\r\n    10\tb\r\n    11\tc\r\n",
        "     1\ta\n     2\tb\n     3\tc\n     4\td\n[more lines follow]\n",
    ] {
        assert_eq!(found("f", "top\nold\n", &format!("top\n{pasted}")), refused, "{pasted}");
    }
    assert_eq!(findings("f", None, "     1\ta\n     2\tb\n     3\tc\n", AtGate::Refuses)[0].guard, Guard::LineNumbers);
}

#[test]
fn tables_short_pastes_and_quoted_listings_are_not_line_numbers() {
    for text in [
        "1\ta\n2\tb\n3\tc\n",
        "100001\ta\n100002\tb\n100003\tc\n",
        "     1\ta\n     2\tb\n",
        "     7\ta\n     3\tb\n     1\tc\n",
        "A read prints:\n```\n     1\ta\n     2\tb\n     3\tc\n```\n",
    ] {
        assert_eq!(findings("f", None, text, AtGate::Refuses), [], "{text}");
    }
    assert_eq!(found("f", "     1\ta\n", "     1\ta\n     2\tb\n     3\tc\n     4\td\n"), []);
}

#[test]
fn a_file_that_parsed_has_to_go_on_parsing() {
    for (name, before, after, line) in [
        ("a.json", "{}", "{\n\"a\": 1,\n}", 2),
        ("a.JSON", "{} // c", "{\n'a': 1}", 2),
        ("a.json", "[1,]", "[1 2,]", 1),
        ("a.json", "{}", "{} {}", 1),
        ("a.json", "{}", "{} /* open", 1),
        ("a.json", "{}", "", 1),
        ("tsconfig.json", "{}", "{,}", 1),
        ("a.toml", "a = 1", "a = 1\na = 2", 2),
        ("pyproject.toml", "", "\na = {\nb = 1 }", 2),
        ("lib/pyproject.toml", "", "a = { b = 1, }", 1),
        ("a.yml", "a: [\n]", "a: [\n]\nb: \"1", 3),
        ("a.yml", "", "a: [\nb: 1\nc: 2\n", 3),
        ("a.yml", "", "a: \"x\nb: \"y\"\n", 2),
        ("a.yml", "a: 1", "a:\n  b: [b, b]\n  c: {b: b}\n  b: 2", 4),
        ("a.yml", "a: 1\na: 2", "a: 1\na: ]", 2),
        ("a.yml", "a: 1", "a: 1\n  b: 2", 2),
        ("a.yaml", "a: 1", "a: 1\n---\nb: *nowhere", 3),
    ] {
        assert_eq!(syntax(name, Some(before), after).and_then(|finding| finding.line), Some(line), "{after}");
    }
}

#[test]
fn comments_dialects_and_files_that_never_parsed_pass() {
    for (name, before, after) in [
        ("a.json", Some("{}"), "{ /* é */ \"a\": \"//\" // c\r\n}"),
        ("a.json", Some("[1,]"), "[1,2, /* c */ ]"),
        ("Cargo.toml", Some(""), "a = {\nb = 1,\n}"),
        ("pyproject.toml", Some(""), "[t]\na = { b = [\n1,\n], c = '''\n{,}\n''' } # {\n"),
        ("a.yml", Some(""), "a: [\n]\nb: {\n}\nc: [\n1,\n'2'\n]\nd:\n  e: [\n  1,\n  2\n  ]\n"),
        ("a.yml", Some(""), "é: \"x\\\"\n\n  y\n\"\nb:\n  c: 'x''\n y'\n  d: 1\n"),
        ("web/tsconfig.app.json", Some("{}"), "{\"a\": 1,}"),
        ("a.json", Some("{"), "{{"),
        ("a.json", None, "{"),
        ("a.yml", Some("a: 1\na: 2"), "a: 1\na: 3"),
        ("a.yml", Some(""), "- {1: a, '1': a, <<: {}, <<: {}}\n- 1: a\n---\n1: a"),
        ("a.jsonl", Some("{}"), "{}\n{}"),
        ("a.yaml", Some("a: 1"), "web:\n  command: [\n    \"npm\",\n    \"start\"\n  ]\n  env: {\n    a: \"b\"\n  }\n"),
        ("a.yaml", Some("a: 1"), "a: !Ref b\nc: ${{ d }}\n<<: {e: &f 1, g: *f}\n"),
    ] {
        assert_eq!(syntax(name, before, after), None, "{after}");
    }
}

#[test]
fn large_json_saved_as_yaml_is_judged_like_small() {
    let before = format!("{{\n\"list\": [\n{}0],\n\"end\": 1\n}}\n", "1,\n".repeat(40_000));
    let line = |after: &str| syntax("a.yaml", Some(&before), after).and_then(|finding| finding.line);
    assert_eq!(line(&before.replace("\"end\": 1", "\"end\": 2")), None);
    assert_eq!(line(&before.replace("\"end\"", "\"list\"")), Some(40_004));
    assert_eq!(syntax("a.yaml", Some("a: 1"), "[a, b]: c"), None);
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let (open, close) = ("[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(syntax("a.json", Some("1"), &format!("// c\n{open}{close}")), None);
    assert!(syntax("a.json", Some("1"), &open).is_some());
    assert!(syntax("a.toml", Some(""), &format!("a = {open}")).is_some());
    assert!(syntax("a.toml", Some(""), &format!("{}b = ", "a.".repeat(100_000))).is_some());
    assert!(syntax("a.yaml", Some(""), &open).is_some());
    assert_eq!(syntax("a.yaml", Some(""), &"- ".repeat(100_000)), None);
}
