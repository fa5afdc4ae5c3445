//! A file's bytes together with the text that they hold.

use std::borrow::Cow;
use std::cell::OnceCell;

use memchr::memchr;

use super::lines::{self, LineEndings};
use super::{Encoding, line_at};
use crate::base::{Error, Result, TextError};

#[derive(Debug)]
pub(crate) struct Document<'a> {
    pub(super) name: &'a str,
    pub(super) bom: &'a [u8],
    /// The bytes after the BOM.
    pub(super) body: &'a [u8],
    pub(super) encoding: Encoding,
    text: Cow<'a, str>,
    endings: OnceCell<LineEndings>,
    with_lf: OnceCell<String>,
}

impl<'a> Document<'a> {
    /// `name` is for messages. A missing file is decoded from no bytes.
    pub fn decode(name: &'a str, bytes: &'a [u8], declared: Option<Encoding>) -> Result<Document<'a>> {
        let (encoding, bom_bytes) = Encoding::of(bytes, declared);
        let (bom, body) = bytes.split_at(bom_bytes);
        if !encoding.is_wide()
            && let Some(offset) = memchr(0, body)
        {
            return Err(binary(name, body, offset));
        }
        let text = encoding.decode(body).map_err(|offset| undecodable(name, bytes, encoding, bom_bytes + offset))?;
        if encoding.is_wide()
            && let Some(offset) = memchr(0, text.as_bytes())
        {
            return Err(binary(name, text.as_bytes(), offset));
        }
        Ok(Document { name, bom, body, encoding, text, endings: OnceCell::new(), with_lf: OnceCell::new() })
    }

    /// Without the BOM, and with the line endings of the file.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> Cow<'a, str> {
        self.text
    }

    pub fn line_count(&self) -> usize {
        lines::line_count(self.text.as_bytes())
    }

    pub fn line_endings(&self) -> LineEndings {
        *self.endings.get_or_init(|| LineEndings::of(&self.text))
    }

    /// New text in the file's style of line ending; as given, where the file has no one style.
    pub fn styled<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if text.contains('\n') { self.line_endings().apply(text) } else { text.into() }
    }

    /// The text with every CRLF as LF.
    pub(super) fn text_with_lf(&self) -> &str {
        match self.line_endings() {
            LineEndings::None | LineEndings::Lf => &self.text,
            LineEndings::Crlf | LineEndings::Mixed => self.with_lf.get_or_init(|| lines::with_lf(&self.text).into()),
        }
    }
}

fn binary(name: &str, bytes: &[u8], offset: usize) -> Error {
    TextError::Binary { name: name.into(), line: line_at(bytes, offset), likely_encoding: unmarked_utf16(bytes) }.into()
}

/// `bytes` as UTF-8, unless they are ASCII saved as UTF-16 without a BOM, which is valid UTF-8 too.
pub(crate) fn as_utf8(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|_| unmarked_utf16(bytes).is_none())
}

/// Mostly-ASCII text in UTF-16 has a zero as every other byte.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static str> {
    let units = bytes[..bytes.len().min(64)].as_chunks::<2>().0;
    let ascii_at = |low: usize| units.len() >= 2 && units.iter().all(|unit| unit[1 - low] == 0 && unit[low] >= b'\t');
    [(0, "utf-16le"), (1, "utf-16be")].into_iter().find(|(low, _)| ascii_at(*low)).map(|(_, label)| label)
}

fn undecodable(name: &str, bytes: &[u8], encoding: Encoding, offset: usize) -> Error {
    let byte = bytes.get(offset).copied().unwrap_or_default();
    let (line, has_bom) = ((!encoding.is_wide()).then(|| line_at(bytes, offset)), Encoding::of(bytes, None).1 > 0);
    TextError::Undecodable { name: name.into(), encoding: encoding.name(), byte, offset, line, has_bom }.into()
}
