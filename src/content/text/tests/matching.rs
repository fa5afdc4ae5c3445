//! What counts as a match, and what a read lists.

use proptest::prelude::*;

use super::{document, edited, seeded, text_of};
use crate::base::Code;
use crate::front::render::{Frontend, Render};

#[test]
fn line_endings_match_each_other_and_a_pair_is_never_split() {
    assert_eq!(edited(b"a\r\nb\r\n", None, "\nb", "\nc").unwrap(), b"a\r\nc\r\n");
    assert_eq!(edited(b"a\nb\n", None, "a\r\nb", "a\r\nx").unwrap(), b"a\nx\n");
    assert_eq!(edited(b"a\r\nb\nc\r\n", None, "a\nb\r\n", "B\nB\r\n").unwrap(), b"B\nB\r\nc\r\n");
    assert_eq!(edited(b"a\r\n", None, "a\r", "b").unwrap_err().code(), Code::NoMatch);
}

#[test]
fn overlapping_matches_are_ambiguous_and_all_replaces_from_the_left() {
    let document = document("}\n}\n}\n");
    let refusal = document.replace("}\n}\n", "", false).unwrap_err();
    assert_eq!(refusal.render(Frontend::Shell).fields["matches"], serde_json::json!([1, 2]));
    assert_eq!(document.apply(&document.replace("}\n}\n", "x", true).unwrap()).unwrap(), b"x}\n");
    assert_eq!(document.replace("", "x", true).unwrap_err().code(), Code::BadRequest);
}

#[test]
fn a_file_of_one_letter_is_counted_and_replaced_in_full() {
    let text = "a".repeat(300_000);
    let document = document(&text);
    let refusal = document.replace(&text[..100_000], "b", false).unwrap_err();
    assert_eq!(refusal.render(Frontend::Shell).fields["match_count"], 200_001);
    assert_eq!(document.apply(&document.replace("a", "b", true).unwrap()).unwrap(), text.replace('a', "b").as_bytes());
    assert_eq!(document.replace("a", &text, true).unwrap_err().code(), Code::TooLarge);
}

#[test]
fn a_listing_stops_at_its_limits_and_a_cut_line_is_unseen() {
    let text = format!("\u{feff}a\r\n{}\n{}\nd", "é".repeat(2_001), "é".repeat(2_000));
    let document = document(&text);
    let whole = document.listing(1, Some(99), 9, 99_999);
    assert!(whole.text.starts_with("     1\ta\n     2\té") && whole.text.ends_with("é\n     4\td\n"));
    assert_eq!((whole.cut_lines, whole.next_line, whole.seen.first_gap(4)), (1, None, Some((2, 2))));
    assert_eq!(document.listing(1, None, 4, 99_999).next_line, None);
    assert_eq!(document.listing(2, None, 2, 99_999).next_line, Some(4));
    let short = document.listing(1, None, 9, 100);
    assert_eq!((short.text.as_str(), short.next_line, short.seen.first_gap(4)), ("     1\ta\n", Some(2), Some((2, 4))));
    assert_eq!(document.listing(usize::MAX, None, 9, 100).text, "");
}

/// The rule itself, tried at every offset.
fn naive_matches(text: &str, old: &str) -> Vec<std::ops::Range<usize>> {
    let splits_pair = |at: usize| text[..at].ends_with('\r') && text[at..].starts_with('\n');
    let edges: Vec<_> = (0..=text.len()).filter(|at| !splits_pair(*at)).collect();
    let ranges = edges.iter().flat_map(|&start| edges.iter().map(move |&end| start..end));
    ranges.filter(|at| !at.is_empty() && text[at.clone()].replace("\r\n", "\n") == old.replace("\r\n", "\n")).collect()
}

proptest! {
    #![proptest_config(seeded(1_500))]

    #[test]
    fn search_follows_the_rule_for_any_line_endings(
        text in text_of(&["a", "\n", "\r\n", "\r"], 10),
        old in text_of(&["a", "\n", "\r\n", "\r"], 3),
    ) {
        prop_assert_eq!(document(&text).matches(&old).collect::<Vec<_>>(), naive_matches(&text, &old));
    }

    #[test]
    fn search_finds_every_overlap_in_repetitive_text(
        text in text_of(&["a", "aa", "ab", "aab"], 12),
        old in text_of(&["a", "ab", "aab"], 5),
    ) {
        prop_assert_eq!(document(&text).matches(&old).collect::<Vec<_>>(), naive_matches(&text, &old));
    }
}
