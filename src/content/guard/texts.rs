//! The two sides of a change to one file, as the guards see them.

use std::borrow::Cow;
use std::cell::OnceCell;

use memchr::{memchr, memmem};

use crate::content::text::{Document, Encoding, Hunk, hunks};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
pub(super) const REPLACEMENT: &str = "\u{fffd}";

/// One version of a text file.
pub(crate) struct Text<'a> {
    pub text: Cow<'a, str>,
    bytes: &'a [u8],
    /// The encoding that its BOM names.
    pub(super) bom: Option<Encoding>,
    pub(super) is_decodable: bool,
}

pub(crate) struct Texts<'a> {
    pub(super) name: &'a str,
    /// `None` for a file that is new, or was no text.
    pub(super) before: Option<Text<'a>>,
    pub(super) after: Text<'a>,
    hunks: OnceCell<Vec<Hunk>>,
}

impl<'a> Text<'a> {
    /// Nothing for a binary file. Bytes in an unknown encoding still have lines, so they are judged as far as they go.
    pub fn of(bytes: &'a [u8], declared: Option<Encoding>) -> Option<Text<'a>> {
        if bytes.starts_with(LFS_POINTER) {
            return None;
        }
        let (encoding, bom_bytes) = Encoding::of(bytes, None);
        let (text, is_decodable) = match Document::decode("", bytes, declared) {
            Ok(document) => (document.into_text(), true),
            Err(_) if memchr(0, bytes).is_some() => return None,
            Err(_) => (String::from_utf8_lossy(&bytes[bom_bytes..]), false),
        };
        Some(Text { text, bytes, bom: (bom_bytes > 0).then_some(encoding), is_decodable })
    }

    /// Those in the file, as opposed to those that stand for undecodable bytes in `text`.
    pub(super) fn replacement_characters(&self) -> usize {
        memmem::find_iter(if self.is_decodable { self.text.as_bytes() } else { self.bytes }, REPLACEMENT).count()
    }
}

impl<'a> Texts<'a> {
    /// `None` unless the new side is text.
    pub fn of(name: &'a str, before: Option<&'a [u8]>, after: &'a [u8], declared: Option<Encoding>) -> Option<Self> {
        let before = before.and_then(|bytes| Text::of(bytes, declared));
        // UTF-16 that lost its BOM looks binary, so the old encoding gets a try.
        let after = Text::of(after, declared).or_else(|| Text::of(after, before.as_ref()?.bom))?;
        Some(Texts { name, before, after, hunks: OnceCell::new() })
    }

    /// Binary files raise no finding, but this may be a text that was overwritten with zeroes, or had UTF-16 appended.
    pub fn became_binary(before: &[u8], after: &[u8], declared: Option<Encoding>) -> bool {
        memchr(0, after).is_some()
            && Text::of(before, declared).is_some_and(|before| {
                before.is_decodable && !before.text.is_empty() && Text::of(after, declared.or(before.bom)).is_none()
            })
    }

    /// Empty for a new file.
    pub(super) fn old_text(&self) -> &str {
        self.before.as_ref().map_or("", |before| &before.text)
    }

    pub(super) fn new_text(&self) -> &str {
        &self.after.text
    }

    pub(super) fn hunks(&self) -> &[Hunk] {
        self.hunks.get_or_init(|| hunks(self.old_text().as_bytes(), self.new_text().as_bytes()))
    }

    /// The new lines, each with its number and its ending.
    pub(super) fn added(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = |hunk: &Hunk| self.new_text()[hunk.after_bytes.clone()].split_inclusive('\n');
        self.hunks().iter().flat_map(move |hunk| (hunk.after.start + 1..).zip(lines(hunk)))
    }

    pub(super) fn removed(&self) -> impl Iterator<Item = &str> {
        self.hunks().iter().flat_map(|hunk| self.old_text()[hunk.before_bytes.clone()].split_inclusive('\n'))
    }
}
