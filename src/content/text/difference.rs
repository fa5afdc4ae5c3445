//! Naming how the text in a file differs from the old text that missed it.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use unicode_normalization::UnicodeNormalization;

use super::fold::{fold, is_curly_quote, is_invisible, is_typographic_dash, simplify};
use super::hunks::common_prefix;

const COMPARED_LINES: usize = 400;
const QUOTED_CHARS: usize = 100;
const MAX_DIFFERENCES: usize = 6;

/// A sentence for each kind of difference, at the first line that has it. `found` starts on `first_line` of its file.
pub(super) fn differences(found: &str, old: &str, first_line: usize) -> Vec<String> {
    let [file, given] = [found, old].map(|text| text.lines().take(COMPARED_LINES).collect::<Vec<_>>());
    let [file_keys, given_keys] = [&file, &given].map(|lines| lines.iter().map(|line| fold(line)).collect::<Vec<_>>());
    let mut named: Vec<(usize, String)> = Vec::new();
    let mut note = |index: usize, difference: String| {
        if named.len() < MAX_DIFFERENCES && named.iter().all(|(_, known)| *known != difference) {
            named.push((first_line + index, difference));
        }
    };
    let rewrapped = file_keys.concat() == given_keys.concat();
    for change in capture_diff_slices(Algorithm::Myers, &file_keys, &given_keys) {
        let (tag, in_file, in_given) = change.as_tag_tuple();
        match tag {
            DiffTag::Equal => {
                for (index, other) in in_file.zip(in_given) {
                    lookalikes(file[index], given[other]).into_iter().for_each(|difference| note(index, difference));
                }
            }
            _ if rewrapped && found.contains('\r') => {
                note(in_file.start, "the file breaks its lines with U+000D, a lone carriage return".into());
            }
            _ if rewrapped => note(in_file.start, "the line breaks or blank lines differ".into()),
            DiffTag::Delete => {
                note(in_file.start, format!("the old text lacks the line {}", quote(file[in_file.start].trim(), 0)));
            }
            DiffTag::Insert => {
                note(in_file.start, format!("the file lacks the line {}", quote(given[in_given.start].trim(), 0)));
            }
            DiffTag::Replace => {
                let (ours, theirs) = (file[in_file.start].trim(), given[in_given.start].trim());
                let at = common_prefix(ours.as_bytes(), theirs.as_bytes());
                note(
                    in_file.start,
                    format!("the file has {} where the old text has {}", quote(ours, at), quote(theirs, at)),
                );
            }
        }
    }
    if rewrapped && old.ends_with('\n') && !found.ends_with('\n') {
        note(file.len().saturating_sub(1), "the file has no line break where the old text ends with one".into());
    }
    named.into_iter().map(|(line, difference)| format!("line {line}: {difference}")).collect()
}

/// The differences between two lines that fold to the same.
fn lookalikes(file: &str, given: &str) -> Vec<String> {
    if file == given {
        return Vec::new();
    }
    // Who has more of something, and who has less.
    let sides = |measure: &dyn Fn(&str) -> usize| match measure(file).cmp(&measure(given)) {
        std::cmp::Ordering::Greater => Some(("the file", "the old text")),
        std::cmp::Ordering::Less => Some(("the old text", "the file")),
        std::cmp::Ordering::Equal => None,
    };
    let holders = |kind: &dyn Fn(char) -> bool| sides(&|line| line.matches(kind).count());
    let mut found = Vec::new();
    if let Some((more, less)) = sides(&|line| line.len() - line.trim_end_matches([' ', '\t']).len()) {
        found.push(format!("{more} has a trailing space that {less} lacks"));
    }
    if let Some((more, less)) = holders(&|character| character == '\t') {
        found.push(format!("{more} has a tab where {less} has spaces or nothing"));
    }
    let is_odd =
        |character: &char| is_invisible(*character) || character.is_whitespace() && !" \t".contains(*character);
    let mut odd: Vec<_> = file.chars().chain(given.chars()).filter(is_odd).collect();
    odd.sort_unstable();
    odd.dedup();
    for character in odd {
        if let Some((more, less)) = holders(&|other| other == character) {
            let kind = match character {
                '\u{a0}' => "a no-break space",
                '\r' => "a lone carriage return",
                _ if character.is_whitespace() => "an unusual space",
                _ => "an invisible character",
            };
            found.push(format!("{more} has U+{:04X}, {kind}, and {less} does not", u32::from(character)));
        }
    }
    if let Some((more, less)) = holders(&is_curly_quote) {
        found.push(format!("{more} has a curly quote where {less} has a straight one"));
    }
    if let Some((more, less)) = holders(&is_typographic_dash) {
        found.push(format!("{more} has a typographic dash where {less} has a hyphen"));
    }
    if let Some((more, less)) = sides(&|line| visible(line).nfkd().count() - visible(line).count()) {
        found.push(format!("Unicode normalisation differs: {more} has as one character what {less} has as several"));
    }
    if simplified(file) != simplified(given) {
        found.push("the letter case differs".into());
    }
    if found.is_empty() {
        let indent = |line: &str| line.chars().take_while(|character| character.is_whitespace()).count();
        let at = common_prefix(file.as_bytes(), given.as_bytes());
        found.push(match sides(&indent) {
            Some((more, less)) => format!("{more} has deeper indentation than {less}"),
            None => format!("the file has {} where the old text has {}", quote(file, at), quote(given, at)),
        });
    }
    found
}

fn visible(line: &str) -> impl Iterator<Item = char> {
    line.chars().filter(|character| !character.is_whitespace())
}

fn simplified(line: &str) -> String {
    let mut simple = String::new();
    line.chars().for_each(|character| simplify(character, |part| simple.push(part)));
    simple
}

/// `line` in backquotes; of a long one, the part around `focus`.
fn quote(line: &str, focus: usize) -> String {
    let start = if line.len() <= QUOTED_CHARS { 0 } else { line.floor_char_boundary(focus.saturating_sub(40)) };
    let shown: String = line[start..].chars().take(QUOTED_CHARS).collect();
    let dots = |cut: bool| if cut { "..." } else { "" };
    format!("`{}{shown}{}`", dots(start > 0), dots(start + shown.len() < line.len()))
}
