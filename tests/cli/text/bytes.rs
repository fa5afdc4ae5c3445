//! Encodings and line endings, through the binary.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::Project;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn an_encoding_is_declared_by_flag_config_or_attribute_in_that_order() {
    let project = Project::unread(&[]);
    project.put("f", b"\xa4\n");
    project.refused("encoding", &["read", "f"]).says("0xa4").says("--encoding");
    project.put(".gitattributes", "f working-tree-encoding=ISO-8859-15\n");
    project.ok(&["read", "f"]).says("€");
    project.put(".editgate.toml", "[encodings]\nf = 'latin1'\n");
    project.ok(&["read", "f"]).says("¤");
    project.ok(&["read", "f", "--encoding", "cp866"]).says("д");
    project.no_edit("encoding", "f", "¤", "€", &[]);
    project.edit("f", "¤", "é", &[]).says("+é");
    assert_eq!(project.get("f").unwrap(), b"\xe9\n");
    project.refused("bad_request", &["read", "f", "--encoding", "klingon"]);
}

#[test]
fn every_change_keeps_a_files_encoding_bom_and_line_endings() {
    let project = Project::unread(&[]);
    project.put("f", utf16("\u{feff}a\r\nb"));
    assert_eq!(project.ok(&["read", "f"]).content(), "     1\ta\n     2\tb\n");
    project.ok(&["insert", "f", "--after-line", "2", "--text", "c\n"]);
    project.ok(&["append", "f", "--text", "\nd\n"]);
    assert_eq!(project.get("f").unwrap(), utf16("\u{feff}a\r\nb\r\nc\r\nd\r\n"));
    assert_eq!(project.ok(&["write", "f", "--text", "a\nb\nc\nd\n"]).code(), "unchanged");
    project.json_with(&["write", "f"], "\u{feff}é\n").succeeded();
    assert_eq!(project.get("f").unwrap(), utf16("\u{feff}é\r\n"));
}

#[test]
fn text_in_files_may_be_saved_the_way_windows_saves_it() {
    let project = Project::new(&[("f", "a\nb\nc\n")]);
    project.put("../old", "\u{feff}a\r\nb\r\n");
    project.put("../new", utf16("\u{feff}x\r\n"));
    project.ok(&["edit", "f", "--old-file", "../old", "--new-file", "../new"]);
    project.ok(&["append", "f", "--from", "../new"]);
    assert_eq!(project.text("f"), "x\nc\nx\n");
}

#[test]
fn text_in_files_may_be_in_the_encoding_of_its_target() {
    let project = Project::new(&[("f", "")]).configured("[encodings]\nf = 'latin1'\nwide = 'utf-16le'\n");
    project.json_with(&["append", "f"], b"caf\xe9\n").succeeded();
    project.json_with(&["edit", "f", "--old-file", "-", "--new", "è"], b"\xe9").succeeded();
    assert_eq!(project.get("f").unwrap(), b"caf\xe8\n");
    project.json_with(&["write", "wide"], utf16("a\n")).succeeded();
    project.json_with(&["append", "wide"], utf16("b\n")).succeeded();
    assert_eq!(project.get("wide").unwrap(), utf16("a\nb\n"));
    project.refused_with("binary", &["append", "wide"], "a\0b\n");
    project.refused_with("binary", &["write", "wide"], "a\0b\n");
}

#[test]
fn a_binary_file_can_only_be_read_raw_moved_and_removed() {
    let project = Project::unread(&[("bin", "a\0b"), ("f", "")]);
    project.refused("binary", &["read", "bin"]);
    assert_eq!(project.raw(&["read", "bin", "--raw"]).stdout, b"a\0b");
    project.no_edit("binary", "bin", "a", "b", &[]);
    project.refused("binary", &["append", "bin", "--text", "x"]);
    project.refused_with("binary", &["append", "f"], "\0");
    project.refused_with("encoding", &["append", "f"], b"\xe9");
    project.ok(&["mv", "bin", "moved"]);
    project.ok(&["rm", "moved"]);
}

fn text(most: usize) -> impl Strategy<Value = String> {
    let pieces = prop::sample::select(&["a", "b", "é", "\n", "\r\n", " "][..]);
    prop::collection::vec(pieces, 0..=most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_edit_changes_its_match_alone_and_a_refusal_changes_nothing(
        form in 0..4,
        [head, tail, old] in [text(8), text(8), text(2)],
        is_there: bool,
        new in prop::sample::select(&["", "x", "ü", "日"][..]),
    ) {
        let encode = |text: String| match form {
            0 => text.into_bytes(),
            1 => format!("\u{feff}{text}").into_bytes(),
            2 => utf16(&format!("\u{feff}{text}")),
            _ => text.chars().map(|character| character as u8).collect(),
        };
        let project = Project::plain();
        project.put(".editgate.toml", if form == 3 { "[encodings]\nf = 'latin1'\n" } else { "" });
        let before = encode(format!("{head}<{old}>{tail}"));
        project.put("f", &before);
        project.ok(&["read", "f"]);
        let wanted = format!("<{}{}>", old.replace("\r\n", "\n"), if is_there { "" } else { "?" });
        if !is_there || form == 3 && new == "日" {
            project.no_edit(if is_there { "encoding" } else { "no_match" }, "f", &wanted, new, &[]);
        } else {
            project.edit("f", &wanted, new, &[]);
            prop_assert_eq!(project.get("f").unwrap(), encode(format!("{head}{new}{tail}")));
        }
    }
}
