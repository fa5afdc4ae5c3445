//! Encodings, BOMs and line endings survive a change.

use proptest::prelude::*;

use super::{document, edited, encoding, seeded, text_of, utf16};
use crate::base::Code;
use crate::content::text::{Document, Encoding, Splice};
use crate::front::render::{Frontend, Render};

#[test]
fn the_names_that_git_takes_are_known_and_name_themselves_again() {
    for (label, name) in [
        ("UTF-16LE-BOM", "UTF-16LE-BOM"),
        ("UTF-16", "UTF-16LE-BOM"),
        ("UTF-32BE", "UTF-32BE"),
        ("utf8", "UTF-8"),
        ("SHIFT-JIS", "Shift_JIS"),
        ("windows-31j", "CP932"),
        ("eucJP-ms", "CP51932"),
        ("latin5", "ISO-8859-9"),
        ("tis-620", "TIS-620"),
        ("euc-cn", "GB2312"),
        ("CP1252", "windows-1252"),
        ("windows_1251", "windows-1251"),
        ("latin-1", "ISO-8859-1"),
        ("ISO8859-15", "ISO-8859-15"),
        ("eucKR", "EUC-KR"),
    ] {
        assert_eq!(encoding(label).unwrap().name(), name);
        assert_eq!(encoding(name), encoding(label));
    }
    for label in ["klingon", "", "iso-2022-kr"] {
        assert!(Encoding::for_label(label).unwrap_err().contains("shift_jis"));
    }
}

#[test]
fn undeclared_bytes_are_refused_by_the_first_bad_one() {
    let error = Document::decode("f", b"ok\n\xe9\xff", None).unwrap_err();
    assert_eq!(error.to_string(), "f is not valid UTF-8: byte 0xe9 at offset 3 (line 2)");
    assert!(error.render(Frontend::Shell).content().contains("--encoding"));
    assert!(error.render(Frontend::Json).content().contains("\"encoding\""));
    let cut_short = Document::decode("f", b"\xff\xfea\0b", None).unwrap_err();
    assert_eq!(cut_short.to_string(), "f is not valid UTF-16LE: byte 0x62 at offset 4");
}

#[test]
fn a_failed_conversion_names_the_place_or_the_character() {
    for (label, bytes, offset) in [
        ("utf-16le", &b"a\0\0\xd8b\0"[..], 2),
        ("utf-16be", b"\0a\xdc\0", 2),
        ("utf-32le", b"a\0\0\0\0\0\x11\0", 4),
        ("utf-32be", b"\0\0\0a\0", 4),
        ("ascii", b"abc\xe9", 3),
    ] {
        assert_eq!(encoding(label).unwrap().decode(bytes), Err(offset), "{label}");
    }
    for (label, bad) in [("latin1", '€'), ("latin1", '\u{e0041}'), ("cp1252", '日')] {
        assert_eq!(encoding(label).unwrap().encode(&format!("{}{bad}é", "é&".repeat(99))), Err(bad));
    }
}

#[test]
fn a_nul_character_is_binary_in_any_encoding_and_in_new_text() {
    for bytes in [b"\x89PNG\0".to_vec(), utf16("\u{feff}a\0")] {
        assert_eq!(Document::decode("f", &bytes, None).unwrap_err().code(), Code::Binary);
    }
    assert_eq!(edited(b"a", None, "a", "\0").unwrap_err().code(), Code::Binary);
    let unmarked = utf16("text");
    let refusal = Document::decode("f", &unmarked, None).unwrap_err();
    assert!(refusal.render(Frontend::Shell).content().contains("--encoding utf-16le"));
    assert_eq!(edited(&unmarked, encoding("utf-16le"), "x", "s").unwrap(), utf16("test"));
}

#[test]
fn a_bom_wins_over_a_declaration() {
    let bytes = "\u{feff}é".as_bytes();
    assert_eq!(Document::decode("f", bytes, encoding("latin1")).unwrap().text(), "é");
}

#[test]
fn text_that_the_encoding_cannot_hold_is_refused_rather_than_approximated() {
    for (label, new) in [("latin1", "€"), ("ascii", "é"), ("cp1252", "日"), ("shift_jis", "¥"), ("iso-2022-jp", "ｱ")]
    {
        let error = edited(b"a", encoding(label), "a", new).unwrap_err();
        assert_eq!(error.code(), Code::Encoding);
        assert!(error.to_string().contains(new), "{error}");
    }
}

#[test]
fn a_character_of_the_wider_windows_encoding_needs_that_to_be_declared() {
    for (label, own, wider, extra) in [
        ("shift_jis", "ｱ日≒", "CP932", "①"),
        ("euc-jp", "ｱ日", "CP51932", "①"),
        ("euc-kr", "한", "CP949", "똠"),
        ("gb2312", "国", "GBK", "國"),
        ("iso-8859-9", "ğ", "windows-1254", "€"),
        ("tis-620", "ก", "windows-874", "€"),
    ] {
        edited(b"a", encoding(label), "a", own).unwrap();
        let refusal = edited(b"a", encoding(label), "a", extra).unwrap_err();
        assert!(refusal.render(Frontend::Shell).content().contains(wider), "{refusal}");
        let with_extra = edited(b"ab", encoding(wider), "a", extra).unwrap();
        edited(&with_extra, encoding(label), &format!("{extra}b"), &format!("{extra}c")).unwrap();
    }
}

#[test]
fn the_cr_that_a_shell_leaves_of_a_final_crlf_spoils_no_line_ending() {
    assert_eq!(edited(b"b\r\r\n", None, "b\r", "x\r").unwrap(), b"x\r\r\n");
    for (file, expected) in [("a\nb\n", "a\nx\ny\n"), ("a\r\nb\r\n", "a\r\nx\r\ny\r\n"), ("a\nb.", "a\nx\ny\r.")] {
        assert_eq!(edited(file.as_bytes(), None, "b", "x\r\ny\r").unwrap(), expected.as_bytes());
    }
}

#[test]
fn a_second_spelling_of_a_character_stays_through_an_edit_and_a_rewrite() {
    // Both 87 90 and 81 e0 are U+2252, and the encoder writes the latter.
    let bytes = b"\x87\x90 a \x87\x90\nb\n\x87\x90\n";
    let document = Document::decode("f", bytes, encoding("shift_jis")).unwrap();
    let expected = b"\x87\x90 x \x87\x90\nb\n\x87\x90\n";
    assert_eq!(document.apply(&document.replace("a", "x", false).unwrap()).unwrap(), expected);
    assert_eq!(document.apply(&document.rewrite(&document.text().replace('a', "x"))).unwrap(), expected);
}

#[test]
fn a_rewrite_keeps_the_bom_or_its_absence_and_only_a_new_file_takes_one_on() {
    let rewritten = |bytes: &[u8], declared, text| {
        let document = Document::decode("f", bytes, declared).unwrap();
        document.apply(&document.rewrite(text)).unwrap()
    };
    assert_eq!(rewritten("\u{feff}a\r\n".as_bytes(), None, "\u{feff}b\n"), "\u{feff}b\r\n".as_bytes());
    assert_eq!(rewritten(b"a\n", None, "\u{feff}b\r\n"), b"b\n");
    assert_eq!(rewritten(b"", None, "\u{feff}b\r\n"), "\u{feff}b\r\n".as_bytes());
    assert_eq!(rewritten(b"", encoding("utf-16"), "b"), utf16("\u{feff}b"));
    assert_eq!(rewritten(b"", encoding("utf-16"), "\u{feff}b"), utf16("\u{feff}b"));
    assert_eq!(rewritten(b"", encoding("utf-16le"), "b"), utf16("b"));
    assert_eq!(rewritten(b"", encoding("latin1"), "\u{feff}é"), b"\xe9");
}

#[test]
fn inserted_text_becomes_whole_lines_and_a_missing_final_newline_stays_missing() {
    for (file, after_line, text, expected) in [
        ("a\nb\n", 0, "x", "x\na\nb\n"),
        ("a\nb\n", 2, "x\r\ny\r\n", "a\nb\nx\ny\n"),
        ("a\r\nb", 1, "x\ny", "a\r\nx\r\ny\r\nb"),
        ("a\r\nb", 2, "x\n", "a\r\nb\r\nx"),
        ("a\nb\r\nc\n", 2, "x", "a\nb\r\nx\r\nc\n"),
        ("\u{feff}a\n", 0, "x", "\u{feff}x\na\n"),
        ("a", 1, "x", "a\nx"),
        ("a\r\n", 1, "x\r", "a\r\nx\r\n"),
        ("a\n", 0, "x\r", "x\na\n"),
        ("", 0, "x", "x\n"),
    ] {
        let document = document(file);
        assert_eq!(document.apply(&document.insert(after_line, text).unwrap()).unwrap(), expected.as_bytes());
    }
    assert_eq!(document("a\n").insert(2, "x").unwrap_err().code(), Code::BadRequest);
}

#[test]
fn splices_that_overlap_or_split_a_character_are_refused() {
    let splice = |range| Splice::new(range, "");
    for splices in [vec![splice(0..2), splice(0..2)], vec![splice(1..2)], vec![splice(0..9)]] {
        assert_eq!(document("éa").apply(&splices).unwrap_err().code(), Code::BadRequest);
    }
}

const JAPANESE: &[&str] = &["a", "\\", " ", "\n", "\r\n", "表", "あ", "§"];

proptest! {
    #![proptest_config(seeded(1_500))]

    #[test]
    fn bytes_outside_the_match_are_unchanged(
        label in prop::sample::select(
            &["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be", "shift_jis", "euc-jp", "gb18030"][..],
        ),
        with_bom: bool,
        [head, tail, new] in [text_of(JAPANESE, 60), text_of(JAPANESE, 12), text_of(JAPANESE, 6)],
    ) {
        let declared = encoding(label);
        let encode = |text: &str| declared.unwrap().encode(text).unwrap().into_owned();
        let bom = if with_bom { declared.unwrap().bom() } else { &[] };
        let file = |middle: &str| [bom, &encode(&head), &encode(middle), &encode(&tail)].concat();
        let outside = format!("{head}{tail}");
        let (pairs, newlines) = (outside.matches("\r\n").count(), outside.matches('\n').count());
        let styled = match (pairs, newlines) {
            (0, 1..) => new.replace("\r\n", "\n"),
            (1.., _) if pairs == newlines => new.replace("\r\n", "\n").replace('\n', "\r\n"),
            _ => new.clone(),
        };
        prop_assert_eq!(edited(&file("OLD"), declared, "OLD", &new).unwrap(), file(&styled));
    }

    #[test]
    fn any_splices_into_a_stateful_encoding_read_back_as_meant(
        pieces in prop::collection::vec([text_of(JAPANESE, 3), text_of(JAPANESE, 3), text_of(JAPANESE, 3)], 1..5),
    ) {
        let (mut before, mut after, mut splices) = (String::new(), String::new(), Vec::new());
        for [old, new, kept] in pieces {
            splices.push(Splice::new(before.len()..before.len() + old.len(), new.clone()));
            before.extend([old, kept.clone()]);
            after.extend([new, kept]);
        }
        let declared = encoding("iso-2022-jp");
        let bytes = declared.unwrap().encode(&before).unwrap();
        let changed = Document::decode("f", &bytes, declared).unwrap().apply(&splices).unwrap();
        prop_assert_eq!(declared.unwrap().decode(&changed).unwrap(), after);
    }

    #[test]
    fn any_bytes_decode_or_are_refused_and_no_splices_give_them_back(
        label in prop::sample::select(&["utf-8", "utf-16", "utf-32", "latin1", "big5", "iso-2022-jp", "euc-kr"][..]),
        bytes in prop::collection::vec(prop::sample::select(&b"\0\x1b($Bb\n\x88\xa4\xd8\xfe\xff"[..]), 0..8),
    ) {
        match Document::decode("f", &bytes, encoding(label)) {
            Ok(document) => prop_assert_eq!(&document.apply(&[]).unwrap(), &bytes),
            Err(error) => prop_assert!([Code::Binary, Code::Encoding].contains(&error.code())),
        }
    }
}
