//! Seen lines through changes.

use proptest::prelude::*;

use super::{document, seeded};
use crate::content::text::{AddedLines, LineSet, Splice};

fn set(lines: impl IntoIterator<Item = usize>) -> LineSet {
    let mut set = LineSet::default();
    lines.into_iter().for_each(|line| set.push(line, line));
    set
}

#[test]
fn reads_add_up() {
    let mut seen = set([3, 4]);
    assert_eq!(seen.first_gap(9), Some((1, 2)));
    seen.add(&set([1, 2, 3, 8]));
    assert_eq!(seen.first_gap(9), Some((5, 7)));
    assert!(seen.covers(4) && !seen.covers(5) && LineSet::default().covers(0));
}

#[test]
fn a_line_supplied_whole_is_seen_and_one_supplied_in_part_only_if_it_was() {
    let document = document("one\ntwo\nthree\nfour");
    let after = |seen: &[usize], old, new| {
        set(seen.iter().copied()).after_splices(&document, &document.replace(old, new, false).unwrap())
    };
    assert_eq!(after(&[4], "two", "2\n2"), set([2, 3, 5]));
    assert_eq!(after(&[], "tw", "a\nb\nc"), set([2, 3]));
    assert_eq!(after(&[2], "tw", "a\nb"), set([2, 3]));
    assert_eq!(after(&[1, 2, 4], "o\nth", ""), set([1, 3]));
    assert_eq!(LineSet::default().after_splices(&document, &document.insert(4, "x").unwrap()), set([5]));
    assert_eq!(LineSet::default().after_splices(&document, &document.append("x\ny")), set([5]));
    assert_eq!(LineSet::default().after_splices(&document, &document.rewrite("x\ny\n")), set([1, 2]));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn seen_lines_move_with_their_text(lines in prop::collection::vec((any::<bool>(), any::<bool>(), 0..3_usize), 0..12)) {
        let (mut before, mut after, mut splices) = (String::new(), String::new(), Vec::new());
        for (number, &(seen, kept, added)) in lines.iter().enumerate() {
            let line = format!("{} {number}\n", if seen { "seen" } else { "hidden" });
            let text = format!("added {number}\n").repeat(added);
            after.extend([&*text, if kept { &line } else { "" }]);
            splices.push(Splice::new(before.len()..before.len() + if kept { 0 } else { line.len() }, text));
            before += &line;
        }
        let starting = |text: &str, words: &[&str]| {
            set((1..).zip(text.lines()).filter(|(_, line)| words.iter().any(|word| line.starts_with(word))).map(|(n, _)| n))
        };
        let seen = starting(&before, &["seen"]);
        prop_assert_eq!(seen.after_splices(&document(&before), &splices), starting(&after, &["seen", "added"]));
        prop_assert_eq!(seen.across(&before, &after, AddedLines::Seen), starting(&after, &["seen", "added"]));
        prop_assert_eq!(seen.across(&before, &after, AddedLines::Unseen), starting(&after, &["seen"]));
    }
}
