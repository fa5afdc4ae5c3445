//! What a refusal tells the caller.

use proptest::prelude::*;

use super::{document, seeded, text_of};
use crate::front::render::{Frontend, Render};

fn refusal(file: &str, old: &str, new: &str) -> String {
    document(file).replace(old, new, false).unwrap_err().render(Frontend::Shell).content()
}

#[test]
fn a_miss_names_its_one_cause_and_no_other() {
    let cases = [
        ("tab", "all:\n\tcc x.c\n", "    cc x.c"),
        ("tab", "if a:\r\n    b()\r\n", "if a:\n\tb()\n"),
        ("trailing space", "k=1 \nz\n", "k=1\nz"),
        ("trailing space", "k=1\nz\n", "k=1  \n"),
        ("U+00A0", "10\u{a0}kg\n", "10 kg"),
        ("U+200B", "zero\u{200b}width\n", "zerowidth"),
        ("curly quote", "say \u{201c}hi\u{201d}\n", "say \"hi\""),
        ("curly quote", "it's\n", "it\u{2019}s"),
        ("typographic dash", "1\u{2013}2\n", "1-2"),
        ("normalisation", "nai\u{308}ve\n", "na\u{ef}ve"),
        ("normalisation", "\u{d55c}\n", "\u{1112}\u{1161}\u{11ab}"),
        ("letter case", "let École;\n", "let école;"),
        ("line numbers", "a();\n\nb();\n", "     1\ta();\n     2\n     3\tb();"),
        ("line numbers", "a();\nb();\n", "a();\n     2\tb();"),
        ("already applied", "x\nNEW\n", "OLD"),
        ("indentation", "{\n  b();\n}\n", "{\n    b();\n}"),
        ("blank lines", "a();\n\nb();\n", "a();\nb();"),
        ("no line break", "a();\nb();", "b();\n"),
        ("carriage return", "a();\rb();\r", "a();\nb();"),
        ("backslash escapes", "a();\nb();\n", "a();\\nb();"),
    ];
    for (cause, file, old) in cases {
        let said = refusal(file, old, "NEW");
        for (other, ..) in cases {
            assert_eq!(said.contains(other), other == cause, "{other} in:\n{said}");
        }
    }
}

#[test]
fn a_deletion_counts_as_applied_only_once_its_text_is_gone() {
    let (kept, old) = ("let total = sum(items);", "let total = sum(items);\n    debug(total);");
    assert!(!refusal(&format!("\t{kept}\n\tdebug(total);\n"), old, kept).contains("already"));
    assert!(refusal(&format!("\t{kept}\n"), old, kept).contains("already applied"));
}

#[test]
fn a_near_miss_shows_the_lines_to_retry_with() {
    let function =
        |name: &str| format!("fn {name}(input: &str) {{\n    let {name} = parse(input);\n    emit({name});\n}}\n");
    let file = ["alpha", "beta", "gamma"].map(function).join("\n");
    let said = refusal(&file, &function("beta").replace("parse", "read"), "");
    assert!(said.contains(&format!("starts at line 6:\n{}", function("beta"))), "{said}");
    assert!(said.contains("line 7: the file has `let beta = parse(input);` where the old text has `let beta = read"));

    let said = refusal(&file, &function("beta").replace("    let beta = parse(input);\n", ""), "");
    assert!(said.contains("line 7: the old text lacks the line `let beta = parse(input);`"), "{said}");
    assert!(refusal(&file, "0123456789", "").contains("Nothing in the file resembles it"));
}

#[test]
fn a_hint_has_no_line_that_the_old_text_did_not_mean() {
    let file = "import os\n\nfrom shop import cart\nfrom shop import item\nfrom shop import util\n\n\nrun(cart, 1)\n";
    let hint = |old: &str| {
        let said = refusal(file, old, "");
        Some(said.split_once("starts at line ")?.1.split("\nDifference").next()?.to_owned())
    };
    let imports = "3:\nfrom shop import cart\nfrom shop import item\nfrom shop import util";
    for old in [
        "from shop import cart\nfrom shop import item\nfrom shop import tax\nfrom shop import util\n",
        "from shop import card\nfrom shop import item\nfrom shop import utils",
        "# the shop\nfrom shop import cart\nfrom shop import item\nfrom shop import util\nprint()",
    ] {
        assert_eq!(hint(old).unwrap(), imports, "{old}");
    }
    assert_eq!(hint("run(cart, 2)").unwrap(), "8:\nrun(cart, 1)");
    assert_eq!([hint("    mp=mp,\n"), hint("from shop import tax")], [None, None]);
}

#[test]
fn a_miss_in_one_long_line_shows_only_its_surroundings() {
    let file = format!("{0}const limit=1024;{0}", "x".repeat(100_000));
    let said = refusal(&file, "const limit=2048;", "");
    assert!(said.contains("const limit=") && said.len() < 1_000, "{said}");
}

#[test]
fn an_ambiguous_match_gets_wider_text_that_is_unique() {
    let said = refusal("a {\r\n  x\r\n}\r\nb {\r\n  x\r\n}\r\n", "x", "y");
    assert!(said.contains("matches 2 times in f, at lines 2, 5"), "{said}");
    assert!(said.contains("line 5, this wider text is unique:\nb {\n  x\n"), "{said}");
}

const AWKWARD: &[&str] = &[
    "a", "B", " ", "\t", "\n", "\r\n", "\r", "\u{a0}", "é", "e\u{301}", "\u{a8}", "İ", "ﬃ", "’", "1\t", "\u{feff}",
    "😀",
];

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn any_refusal_has_a_way_out(file in text_of(AWKWARD, 20), old in text_of(AWKWARD, 5), new in text_of(AWKWARD, 2)) {
        if let Err(refusal) = document(&file).replace(&old, &new, false) {
            prop_assert!(refusal.render(Frontend::Shell).next_action.is_some());
        }
    }
}
