//! Makes any text safe and short enough for a message, a trailer or a terminal. No I/O.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt::Write;

use serde_json::Value;

/// The most that a diff, a hint or a verifier's output takes up in a result.
pub(crate) const EXCERPT_BYTES: usize = 16_000;
const LABEL_CHARS: usize = 200;
const MESSAGE_BYTES: usize = 1_000;

/// Control characters, and the overrides that reorder text on the screen.
fn drives_terminal(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with every character that a terminal would obey spelled out, newline and tab excepted.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(drives_terminal) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for character in text.chars() {
        if drives_terminal(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

/// `text` as one printable line of modest length.
pub(crate) fn one_line(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MESSAGE_BYTES)];
    let line = printable(kept).replace('\n', "\\n");
    if kept.len() < text.len() { line + "..." } else { line }
}

/// One line of JSON, newline included. Beyond what JSON demands, it escapes the characters that a terminal obeys
/// or that a line splitter takes for a line end.
pub(crate) fn json_line(value: &Value) -> String {
    let compact = value.to_string();
    let mut line = String::with_capacity(compact.len() + 1);
    for character in compact.chars() {
        if drives_terminal(character) || matches!(character, '\u{2028}' | '\u{2029}') {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line.push('\n');
    line
}

/// Seconds since 1970 in RFC 3339, in UTC.
pub(crate) fn timestamp(seconds: i64) -> String {
    const YEAR_9999: i64 = 253_402_300_799;
    let since = std::time::Duration::from_secs(seconds.clamp(0, YEAR_9999) as u64);
    humantime::format_rfc3339_seconds(std::time::UNIX_EPOCH + since).to_string()
}

/// A word as a shell needs it.
pub(crate) fn shell_quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or_default()
}

/// A program and its arguments as a shell needs them.
pub(crate) fn as_typed(words: &[OsString]) -> String {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_else(|_| words.join(" "))
}

pub(crate) fn shortened(text: &str, most_chars: usize) -> String {
    text.chars().take(most_chars).collect()
}

/// The first line that is not blank, cut to the length of a label.
pub(crate) fn first_line(text: &str) -> Option<String> {
    text.lines().map(str::trim).find(|line| !line.is_empty()).map(|line| shortened(line, LABEL_CHARS))
}

/// Cuts `text` to [`EXCERPT_BYTES`], keeping its head and its tail.
pub(crate) fn excerpt(text: &str) -> String {
    if text.len() <= EXCERPT_BYTES {
        return text.to_owned();
    }
    let half = (EXCERPT_BYTES - 64) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    // At the end of a line, unless that gives up much.
    let head = head.rsplit_once('\n').filter(|(_, cut)| cut.len() < half / 8).map_or(head, |(lines, _)| lines);
    let tail = tail.split_once('\n').filter(|(cut, _)| cut.len() < half / 8).map_or(tail, |(_, lines)| lines);
    format!("{head}\n[... {} bytes left out ...]\n{tail}", text.len() - head.len() - tail.len())
}

/// A name, with the code of each character that is not ASCII: `café (with U+00E9)`.
pub(crate) fn spelled_out(name: &str) -> String {
    let codes = Vec::from_iter(name.chars().filter(|c| !c.is_ascii()).map(|c| format!("U+{:04X}", u32::from(c))));
    if codes.is_empty() { name.to_owned() } else { format!("{name} (with {})", listed(codes.iter(), 5)) }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and 3 more`.
pub(crate) fn listed<T: std::fmt::Display>(items: impl ExactSizeIterator<Item = T>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let names = items.take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{names} and {more} more") } else { names }
}

pub(crate) fn in_bytes(bytes: u64) -> String {
    let unit = ["GiB", "MiB", "KiB"].into_iter().zip([30, 20, 10]).find(|(_, shift)| bytes >> shift > 0);
    unit.map_or(count(bytes as usize, "byte"), |(name, shift)| {
        format!("{:.1} {name}", bytes as f64 / (1_u64 << shift) as f64)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_excerpt_keeps_whole_lines_where_it_can_and_whole_characters_always() {
        let cut = super::excerpt(&"+a line\n".repeat(5_001));
        assert_eq!(cut.lines().filter(|line| *line != "+a line").count(), 1);
        assert!((15_000..=super::EXCERPT_BYTES).contains(&super::excerpt(&"\u{65e5}".repeat(9_000)).len()));
    }
}
