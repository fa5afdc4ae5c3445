//! Judging the two versions of one file: the gate's guards, and the damage that only a change made around the gate
//! can do. No I/O.

use std::borrow::Cow;
use std::collections::HashSet;

use memchr::{memchr, memmem};

use super::rule::{Finding, Rule};
use crate::guard;
use crate::project::ProjectPath;
use crate::text::{Document, Encoding, Hunk, LineEndings, hunks, line_at};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
const REPLACEMENT: &str = "\u{fffd}";

/// One version of a text file.
pub(super) struct Text<'a> {
    pub text: Cow<'a, str>,
    /// The encoding that its BOM names.
    bom: Option<Encoding>,
    is_decodable: bool,
    /// Those in the file, as opposed to those that stand for undecodable bytes in `text`.
    replacement_characters: usize,
}

impl<'a> Text<'a> {
    /// Nothing for a binary file. Bytes in an unknown encoding still have lines, so they are judged as far as they go.
    pub fn of(bytes: &'a [u8], declared: Option<Encoding>) -> Option<Text<'a>> {
        if bytes.starts_with(LFS_POINTER) {
            return None;
        }
        let (encoding, bom_bytes) = Encoding::of(bytes, None);
        let bom = (bom_bytes > 0).then_some(encoding);
        let replacements = |bytes: &[u8]| memmem::find_iter(bytes, REPLACEMENT).count();
        match Document::decode("", bytes, declared).map(Document::into_text) {
            Ok(text) => {
                Some(Text { replacement_characters: replacements(text.as_bytes()), text, bom, is_decodable: true })
            }
            Err(_) if memchr(0, bytes).is_some() => None,
            Err(_) => {
                let text = String::from_utf8_lossy(&bytes[bom_bytes..]);
                Some(Text { text, bom, is_decodable: false, replacement_characters: replacements(bytes) })
            }
        }
    }
}

/// Binary files raise no finding, but this may be a text that was overwritten with zeroes, or had UTF-16 appended.
pub(super) fn became_binary(before: &[u8], after: &[u8], declared: Option<Encoding>) -> bool {
    memchr(0, after).is_some()
        && Text::of(before, declared).is_some_and(|before| {
            before.is_decodable && !before.text.is_empty() && Text::of(after, declared.or(before.bom)).is_none()
        })
}

pub(super) fn judge(
    path: &ProjectPath,
    before: Option<&[u8]>,
    after: &[u8],
    declared: Option<Encoding>,
) -> Vec<Finding> {
    let before = before.and_then(|bytes| Text::of(bytes, declared));
    // UTF-16 that lost its BOM looks binary, so the old encoding gets a try.
    let old_encoding = before.as_ref().and_then(|before| before.bom);
    let Some(after) = Text::of(after, declared).or_else(|| Text::of(after, old_encoding)) else { return Vec::new() };
    let (name, old_text) = (path.as_str(), before.as_ref().map(|before| &*before.text));

    let guards =
        guard::content(name, old_text, &after.text).into_iter().chain(guard::syntax(name, old_text, &after.text));
    let mut findings: Vec<_> =
        guards.map(|found| Finding::error(Rule::Gate(found.code), path, found.line, &found.message)).collect();
    let hunks = hunks(old_text.unwrap_or_default().as_bytes(), after.text.as_bytes());
    let change = Change { path, before: old_text.unwrap_or_default(), after: &after.text, hunks };
    findings.extend(change.conflict_marker());
    findings.extend(before.as_ref().and_then(|before| change.encoding(before, &after)));
    findings.extend(change.line_endings());
    findings
}

struct Change<'a> {
    path: &'a ProjectPath,
    before: &'a str,
    after: &'a str,
    hunks: Vec<Hunk>,
}

impl Change<'_> {
    /// Each with its ending and its number.
    fn added(&self) -> impl Iterator<Item = (usize, &str)> {
        self.hunks
            .iter()
            .flat_map(|hunk| (hunk.after.start + 1..).zip(self.after[hunk.after_bytes.clone()].split_inclusive('\n')))
    }

    fn removed(&self) -> impl Iterator<Item = &str> {
        self.hunks.iter().flat_map(|hunk| self.before[hunk.before_bytes.clone()].split_inclusive('\n'))
    }

    /// `=======` alone underlines headings, so only the outer markers count.
    fn conflict_marker(&self) -> Option<Finding> {
        let is_marker = |line: &str| {
            let label = line.strip_prefix("<<<<<<<").or_else(|| line.strip_prefix(">>>>>>>"));
            label.is_some_and(|label| {
                label.starts_with([' ', '\r', '\n']) && !["SEARCH", "REPLACE"].contains(&label.trim())
            })
        };
        let markers: Vec<_> = self.added().filter(|(_, line)| is_marker(line)).collect();
        let (line, _) =
            markers.first().filter(|_| markers.len() > self.removed().filter(|line| is_marker(line)).count())?;
        let message = format!("{} has a merge conflict's marker at line {line}", self.path);
        Some(Finding::error(Rule::ConflictMarker, self.path, Some(*line), &message))
    }

    fn encoding(&self, before: &Text<'_>, after: &Text<'_>) -> Option<Finding> {
        let both_have_text = !self.before.is_empty() && !self.after.is_empty();
        let (line, what) = match (before.bom, after.bom) {
            (Some(old), None) if both_have_text => (1, format!("lost its {} BOM", old.name())),
            (None, Some(new)) if both_have_text => (1, format!("gained a {} BOM", new.name())),
            (Some(old), Some(new)) if old != new => (1, format!("went from {} to {}", old.name(), new.name())),
            // Pure ASCII is in any encoding, so what is added to it changes none.
            _ if before.is_decodable && !after.is_decodable && !self.before.is_ascii() => {
                let line = line_at(self.after.as_bytes(), self.after.find(REPLACEMENT)?);
                (line, format!("is no longer in its encoding, from line {line} on"))
            }
            _ if after.replacement_characters > before.replacement_characters => {
                let added = self.added().find(|(_, line)| line.contains(REPLACEMENT)).map(|(number, _)| number);
                let line = added.or_else(|| Some(line_at(self.after.as_bytes(), self.after.find(REPLACEMENT)?)))?;
                (
                    line,
                    format!("has a new U+FFFD at line {line}, which a tool writes for bytes that it could not decode"),
                )
            }
            _ => return None,
        };
        Some(Finding::error(Rule::EncodingChanged, self.path, Some(line), &format!("{} {what}", self.path)))
    }

    fn line_endings(&self) -> Option<Finding> {
        use LineEndings::*;
        let (old, new) = (LineEndings::of(self.before), LineEndings::of(self.after));
        let mut added = self.added().filter(|(_, line)| line.ends_with('\n'));
        let (line, _) = match (old, new) {
            (Lf, Crlf | Mixed) | (Crlf, Lf | Mixed) => added.find(|(_, line)| LineEndings::of(line) != old)?,
            // A mixed file also gets one style by losing its odd lines, which converts nothing.
            (Mixed, Lf | Crlf) => {
                let odd = self.removed().filter(|line| line.ends_with('\n') && LineEndings::of(line) != new);
                let converted: HashSet<_> = odd.map(|line| new.apply(line)).collect();
                added.find(|(_, line)| converted.contains(*line))?
            }
            _ => return Option::None,
        };
        let name = |style| match style {
            Lf => "LF",
            Crlf => "CRLF",
            None | Mixed => "mixed",
        };
        let message = format!("the line endings of {} changed from {} to {}", self.path, name(old), name(new));
        Some(Finding::error(Rule::LineEndingsChanged, self.path, Some(line), &message))
    }
}
