//! Three-way merges of files in any supported encoding.

use std::borrow::Cow;

use gix::diff::blob::InternedInput;
use gix::merge::blob::Resolution;
use gix::merge::blob::builtin_driver::{self, text::Labels};
use memchr::memchr;

use super::lines::byte_lines;
use super::{Document, Encoding, LineEndings, Splice};

const WITH_BOM: &str = " with a BOM";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Merged {
    Clean(Vec<u8>),
    /// `lines` are where the conflicts start in `marked`, from 1.
    Conflict {
        marked: Vec<u8>,
        lines: Vec<usize>,
    },
    /// Both sides changed a file that has no lines to merge.
    Binary,
}

/// Merges as `git merge-file` does. `labels` name our side and theirs in conflict markers.
pub(crate) fn merge(base: &[u8], ours: &[u8], theirs: &[u8], declared: Option<Encoding>, labels: [&str; 2]) -> Merged {
    if base == ours {
        return Merged::Clean(theirs.to_vec());
    }
    if base == theirs || ours == theirs {
        return Merged::Clean(ours.to_vec());
    }
    merge_lines([base, ours, theirs], declared, labels).unwrap_or(Merged::Binary)
}

/// The same, after giving the other two our style of line ending if they share another: a checkout under `autocrlf`
/// changes every line, and none of the text.
pub(crate) fn merge_in_our_endings(
    base: &[u8],
    ours: &[u8],
    theirs: &[u8],
    declared: Option<Encoding>,
    labels: [&str; 2],
) -> Merged {
    use LineEndings::{Crlf, Lf};
    let converted = || {
        // Any single-byte encoding serves to find the endings of text that nobody declared.
        let decode = |bytes| {
            Document::decode("", bytes, declared).or_else(|_| Document::decode("", bytes, Some(Encoding::LATIN_1))).ok()
        };
        let (style, others) = (decode(ours)?.line_endings(), [decode(base)?, decode(theirs)?]);
        let theirs = others[0].line_endings();
        if !matches!((style, theirs), (Lf, Crlf) | (Crlf, Lf)) || others[1].line_endings() != theirs {
            return None;
        }
        let [base, theirs] =
            others.map(|other| other.apply(&[Splice::new(0..other.text().len(), style.apply(other.text()))]).ok());
        base.zip(theirs)
    };
    match converted() {
        Some((base, theirs)) => merge(&base, ours, &theirs, declared, labels),
        None => merge(base, ours, theirs, declared, labels),
    }
}

fn merge_lines(files: [&[u8]; 3], declared: Option<Encoding>, labels: [&str; 2]) -> Option<Merged> {
    // The BOM and the encoding merge apart from the lines, or a conflict on line 1 would push the BOM down.
    let [base_form, our_form, their_form] = files.map(|bytes| Encoding::of(bytes, declared));
    let (encoding, bom_bytes) = if our_form == base_form { their_form } else { our_form };
    let [base, ours, theirs] = files.map(|bytes| mergeable(bytes, declared));
    let (base, ours, theirs) = (base?, ours?, theirs?);

    let mut text = Vec::new();
    let names = Labels { ancestor: None, current: Some(labels[0].into()), other: Some(labels[1].into()) };
    let mut input = InternedInput::default();
    let resolution = builtin_driver::text(&mut text, &mut input, names, &ours, &base, &theirs, Default::default());

    let bytes = in_form(&text, encoding, bom_bytes > 0)?;
    if resolution != Resolution::Conflict {
        return Some(Merged::Clean(bytes));
    }
    let marker = format!("<<<<<<< {}", labels[0]);
    let starts = (1..).zip(byte_lines(&text)).filter(|(_, line)| line.trim_ascii_end() == marker.trim_end().as_bytes());
    Some(Merged::Conflict { marked: bytes, lines: starts.map(|(number, _)| number).collect() })
}

/// The text with LF at its lines' ends, and what it takes to make the same bytes of it again: its encoding, if it has a
/// BOM or is wide. `None` for a binary file.
pub(crate) fn as_lines(bytes: &[u8], declared: Option<Encoding>) -> Option<(String, Cow<'_, [u8]>)> {
    let form = match Encoding::of(bytes, declared) {
        (encoding, 0) if !encoding.is_wide() => String::new(),
        (encoding, bom_bytes) => format!("{}{}", encoding.name(), if bom_bytes > 0 { WITH_BOM } else { "" }),
    };
    Some((form, mergeable(bytes, declared)?))
}

pub(crate) fn from_lines(form: &str, text: Vec<u8>) -> Option<Vec<u8>> {
    if form.is_empty() {
        return Some(text);
    }
    let encoding = Encoding::for_label(form.trim_end_matches(WITH_BOM)).ok()?;
    in_form(&text, encoding, form.ends_with(WITH_BOM))
}

/// The reverse of [`mergeable`].
fn in_form(text: &[u8], encoding: Encoding, has_bom: bool) -> Option<Vec<u8>> {
    let body = if encoding.is_wide() { encoding.encode(str::from_utf8(text).ok()?).ok()? } else { Cow::from(text) };
    Some([if has_bom { encoding.bom() } else { &[] }, &body].concat())
}

/// The text in a form whose lines end in the byte LF. Only UTF-16 and UTF-32 need converting, which loses nothing.
fn mergeable(bytes: &[u8], declared: Option<Encoding>) -> Option<Cow<'_, [u8]>> {
    let (encoding, bom_bytes) = Encoding::of(bytes, declared);
    let body = &bytes[bom_bytes..];
    let text: Cow<[u8]> =
        if encoding.is_wide() { encoding.decode(body).ok()?.into_owned().into_bytes().into() } else { body.into() };
    memchr(0, &text).is_none().then_some(text)
}
