//! A patch's text as numbered lines, and refusals that point at one.

use std::borrow::Cow;

use crate::base::{Error, Result, TextError};

pub(super) const BOM: &[u8] = b"\xef\xbb\xbf";

/// Bytes rather than text, since git writes each file's lines in that file's own encoding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    pub number: usize,
    /// Without its LF, but with a CR before that.
    pub raw: &'a [u8],
    /// Only the last line can lack its LF.
    pub terminated: bool,
}

impl<'a> Line<'a> {
    pub fn text(&self) -> &'a [u8] {
        self.raw.strip_suffix(b"\r").unwrap_or(self.raw)
    }

    pub fn trimmed(&self) -> &'a [u8] {
        self.raw.trim_ascii()
    }

    pub fn is_blank(&self) -> bool {
        self.trimmed().is_empty()
    }

    pub fn after(&self, prefix: &str) -> Option<&'a [u8]> {
        self.text().strip_prefix(prefix.as_bytes())
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        self.raw.starts_with(prefix.as_bytes())
    }

    /// The line as a file's content. If `marker`, a line of the patch's own syntax, ends in CRLF, then the patch was
    /// saved that way and the CR is not the file's.
    pub fn content(&self, marker: &Line) -> &'a [u8] {
        if marker.raw.ends_with(b"\r") { self.text() } else { self.raw }
    }

    /// `name`, a part of this line, as a path.
    pub fn path(&self, name: &[u8]) -> Result<String> {
        match str::from_utf8(name) {
            Ok("") => Err(bad_patch(self, "the file's name is missing", "Name the file on that line.")),
            Ok(name) => Ok(name.to_owned()),
            Err(_) => Err(bad_patch(self, "the file's name is not UTF-8", "Rename the file to a UTF-8 name first.")),
        }
    }
}

pub(super) fn lines(text: &[u8]) -> Vec<Line<'_>> {
    let line = |(index, line): (usize, _)| {
        let raw = <[u8]>::strip_suffix(line, b"\n");
        Line { number: index + 1, raw: raw.unwrap_or(line), terminated: raw.is_some() }
    };
    text.split_inclusive(|byte| *byte == b'\n').enumerate().map(line).collect()
}

/// Undoes how a patch was saved: a BOM, the UTF-16 that PowerShell's `>` writes, and lines that all end in a lone CR.
pub(crate) fn as_written(saved: &[u8]) -> Result<Cow<'_, [u8]>> {
    let mut text = without_bom(saved)?;
    if !text.contains(&b'\n') && text.contains(&b'\r') {
        text.to_mut().iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    Ok(text)
}

fn without_bom(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    match encoding_rs::Encoding::for_bom(bytes) {
        None => Ok(bytes.into()),
        Some((encoding, length)) if encoding == encoding_rs::UTF_8 => Ok(bytes[length..].into()),
        Some((encoding, length)) => encoding
            .decode_without_bom_handling_and_without_replacement(&bytes[length..])
            .filter(|text| !text.starts_with('\0'))
            .map(|text| text.into_owned().into_bytes().into())
            .ok_or_else(|| TextError::PatchEncoding.into()),
    }
}

/// Whether a Markdown code block opens or closes here.
pub(super) fn is_fence(line: &[u8]) -> bool {
    line.starts_with(b"```") || line.starts_with(b"~~~")
}

/// Whether it is a tag such as `<source>python` or `</source>`, which aider asks for where files hold backticks.
pub(super) fn is_tag_fence(line: &[u8]) -> bool {
    let parts =
        line.strip_prefix(b"<").and_then(|line| str::from_utf8(line).ok()?.trim_start_matches('/').split_once('>'));
    parts.is_some_and(|(tag, language)| {
        ["source", "code", "pre", "codeblock", "sourcecode"].contains(&tag) && !language.contains(['<', ' ', '.', '/'])
    })
}

pub(super) fn bad_patch(line: &Line, why: &str, mend: &str) -> Error {
    let text = Some(String::from_utf8_lossy(line.text()).into_owned());
    TextError::BadPatch { line: line.number, text, why: why.into(), mend: mend.into() }.into()
}

pub(super) fn bad_patch_at(line: usize, why: &str, mend: &str) -> Error {
    TextError::BadPatch { line, text: None, why: why.into(), mend: mend.into() }.into()
}

/// `missing` completes "before ...".
pub(super) fn cut_off(line: &Line, missing: &str) -> Error {
    bad_patch(
        line,
        &format!("the patch is cut off before {missing}"),
        "Send the whole patch again; if it is long, send it as several smaller ones.",
    )
}
