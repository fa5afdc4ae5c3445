//! Text pasted from a read with its line numbers still on.

use super::Texts;
use crate::base::{Finding, Guard};

const NUMBER_WIDTH: usize = 6;
const MIN_LINES: usize = 3;

pub(super) fn line_numbers(texts: &Texts<'_>) -> Option<Finding> {
    let (name, before, after, hunks) = (texts.name, texts.old_text(), texts.new_text(), texts.hunks());
    let line = hunks.iter().filter(|hunk| hunk.after.len() >= MIN_LINES).find_map(|hunk| {
        let start = numbered_run(&after[hunk.after_bytes.clone()])?;
        // Where the lines replaced or the line above have such numbers, they are the file's own format.
        let above = before[..hunk.before_bytes.start].lines().next_back();
        let mut neighbours = before[hunk.before_bytes.clone()].lines().chain(above);
        neighbours.all(|line| padded_number(line).is_none()).then_some(hunk.after.start + start + 1)
    })?;
    Some(Finding {
        guard: Guard::LineNumbers,
        line: Some(line),
        message: format!("the new text in {name} has the line numbers of a read, from line {line} on"),
        mend: "Remove the number and the tab from the start of each line.".into(),
    })
}

/// The index of the first line that counts up, if such lines make up the text. A heading or a trailer may come along
/// with a paste, whereas a page that quotes a listing has more to say.
fn numbered_run(added: &str) -> Option<usize> {
    let (mut first, mut numbered, mut others) = (None, 0, 0);
    let (mut run, mut longest) = (0, 0);
    let mut above = "";
    for (index, line) in added.lines().enumerate() {
        match padded_number(line) {
            Some(number) if number > 0 && follows(above, number) => {
                first.get_or_insert(index.saturating_sub(1));
                if run == 0 {
                    others -= 1;
                    numbered += 1;
                    run = 1;
                }
                numbered += 1;
                run += 1;
                longest = run.max(longest);
            }
            _ => {
                others += usize::from(!line.trim().is_empty());
                run = 0;
            }
        }
        above = line;
    }
    first.filter(|_| longest >= MIN_LINES && others * 4 <= numbered)
}

/// The first line of a paste may have lost its padding, or have landed behind text that was there.
fn follows(above: &str, number: usize) -> bool {
    let previous = number - 1;
    padded_number(above) == Some(previous)
        || above.starts_with(&format!("{previous}\t"))
        || above.contains(&format!("{previous:>NUMBER_WIDTH$}\t"))
}

/// Without padding it could be a table with a column of ids. A blank line may have lost its tab, and some
/// hosts' reads have an arrow for it.
fn padded_number(line: &str) -> Option<usize> {
    let (number, rest) = line.split_at_checked(NUMBER_WIDTH)?;
    let digits = number.strip_prefix(' ')?.trim_start_matches(' ');
    let is_numbered =
        digits.bytes().all(|digit| digit.is_ascii_digit()) && (rest.is_empty() || rest.starts_with(['\t', '→']));
    digits.parse().ok().filter(|_| is_numbered)
}
