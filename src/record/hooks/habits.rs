//! Where a host does more than its call says. The gate has to judge what will really be written.

use std::path::{Path, PathBuf};

const SINGLE: [char; 2] = ['\u{2018}', '\u{2019}'];
const DOUBLE: [char; 2] = ['\u{201c}', '\u{201d}'];

/// The old and new text of an `Edit` of Claude Code's in `text`. Straight quotes match curly ones there, which the new text
/// then gets too, and text that is deleted takes the line break after it along.
pub(crate) fn as_claude_edits(text: &str, old: &str, new: &str) -> (String, String) {
    let text = text.replace("\r\n", "\n");
    let (mut old, mut new) = (old.to_owned(), new.to_owned());
    if let Some(found) = (!text.contains(&old)).then(|| find_with_any_quotes(&text, &old)).flatten() {
        for (straight, curly) in [('"', DOUBLE), ('\'', SINGLE)].into_iter().filter(|(_, it)| found.contains(*it)) {
            new = curled(&new, straight, curly);
        }
        old = found;
    }
    if new.is_empty() && !old.ends_with('\n') && text.matches(&old).count() == text.matches(&format!("{old}\n")).count()
    {
        old.extend(text.contains(&old).then_some('\n'));
    }
    (old, new)
}

fn find_with_any_quotes(text: &str, wanted: &str) -> Option<String> {
    let straight = |text: &str| text.replace(SINGLE, "'").replace(DOUBLE, "\"");
    let plain = straight(text);
    let start = plain[..plain.find(&straight(wanted))?].chars().count();
    Some(text.chars().skip(start).take(wanted.chars().count()).collect())
}

fn curled(text: &str, straight: char, [opening, closing]: [char; 2]) -> String {
    let before = [' '].into_iter().chain(text.chars());
    let opens = |before: char| before.is_whitespace() || "([{\u{2013}\u{2014}".contains(before);
    let curl = |(own, before)| match own == straight {
        true if opens(before) => opening,
        true => closing,
        false => own,
    };
    text.chars().zip(before).map(curl).collect()
}

/// The file that Gemini CLI takes `given` for. It drops an `@` that names nothing, and decodes a URL's escapes.
pub(crate) fn as_gemini_resolves(directory: &Path, given: &str) -> PathBuf {
    let given = given.replace('\0', "");
    let is_literal = |rest: &str| {
        let first = rest.split('/').next().filter(|first| !first.is_empty());
        directory.join(&given).exists() || first.is_some_and(|first| directory.join(format!("@{first}")).exists())
    };
    let stripped =
        given.strip_prefix('@').filter(|rest| !is_literal(rest)).map(|rest| rest.trim_start_matches(['/', '\\']));
    let path = directory.join(stripped.filter(|rest| !rest.is_empty()).unwrap_or(&given));
    let is_escape =
        |rest: &str| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    let encoded = path.to_str().filter(|text| text.split('%').skip(1).all(is_escape));
    let decoded = encoded.and_then(|text| percent_encoding::percent_decode_str(text).decode_utf8().ok());
    decoded.map_or(path.clone(), |text| text.into_owned().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_takes_the_files_quotes_and_an_emptied_line() {
        let edit = |text, old, new| <[String; 2]>::from(as_claude_edits(text, old, new));
        assert_eq!(edit("é “a” b\n", "\"a\"", "\"it's\""), ["“a”", "“it's”"]);
        assert_eq!(edit("‘a’\n", "'a'", "'it's'"), ["‘a’", "‘it’s’"]);
        assert_eq!(edit("a\r\nb\r\n", "a", ""), ["a\n", ""]);
        assert_eq!(edit("a b\n", "a", ""), ["a", ""]);
        assert_eq!(edit("a\n", "\"missing\"", ""), ["\"missing\"", ""]);
    }

    #[test]
    fn a_path_loses_an_at_sign_that_names_nothing_and_its_escapes() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("@types")).unwrap();
        let cases =
            [("@a", "a"), ("@/a", "a"), ("@types/a", "@types/a"), ("a%2Eb", "a.b"), ("a%2E%", "a%2E%"), ("%ff", "%ff")];
        for (given, meant) in cases {
            assert_eq!(as_gemini_resolves(root.path(), given), root.path().join(meant));
        }
    }
}
