//! The encodings in which files can be read and written: their names, their BOMs, and strict conversion both ways.
//!
//! gix converts Unicode, ASCII and Latin-1. encoding_rs converts the rest, because gix follows iconv there: it refuses
//! files that editors write, such as EUC-JP with `①`, and reads a backslash in Shift_JIS as `¥`.

use std::borrow::Cow;

use encoding_rs::DecoderResult;
use gix::filter::plumbing::encoding::Encoding::{Ascii, Iso8859_1, Utf8, Utf16Be, Utf16Le, Utf32Be, Utf32Le};
use gix::filter::plumbing::encoding::{self as gix_encoding, convert, convert::ConversionError};

use super::subset::Subset;

pub(super) const BOM: char = '\u{feff}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Encoding {
    pub(super) scheme: Scheme,
    /// Whether a new file starts with a BOM, as git demands of `UTF-16` and forbids for `UTF-16LE`.
    pub(super) starts_with_bom: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scheme {
    /// Every character has one spelling, and no state is kept between characters.
    Simple(gix_encoding::Encoding),
    Legacy(&'static encoding_rs::Encoding, Option<&'static Subset>),
}

impl Encoding {
    pub const UTF_8: Encoding = Encoding { scheme: Scheme::Simple(Utf8), starts_with_bom: false };
    pub const LATIN_1: Encoding = Encoding { scheme: Scheme::Simple(Iso8859_1), starts_with_bom: false };

    /// Takes the names of the WHATWG standard and of iconv, which git uses. The error says which names there are.
    pub fn for_label(label: &str) -> Result<Encoding, String> {
        let mut key = label.trim().to_ascii_lowercase();
        key.retain(|character| !matches!(character, '-' | '_' | ' '));
        let (simple, starts_with_bom) = match key.as_str() {
            "utf8" => (Utf8, false),
            "utf8bom" | "utf8sig" => (Utf8, true),
            "utf16" | "utf16lebom" | "ucs2" | "unicode" => (Utf16Le, true),
            "utf16le" | "ucs2le" => (Utf16Le, false),
            "utf16bebom" => (Utf16Be, true),
            "utf16be" | "ucs2be" => (Utf16Be, false),
            "utf32" | "utf32lebom" => (Utf32Le, true),
            "utf32le" => (Utf32Le, false),
            "utf32bebom" => (Utf32Be, true),
            "utf32be" => (Utf32Be, false),
            // encoding_rs follows browsers in taking these two for windows-1252, and would put a `€` into them.
            "ascii" | "usascii" => (Ascii, false),
            "latin1" | "l1" | "iso88591" | "cp819" => (Iso8859_1, false),
            _ => match legacy(label, &key) {
                Some(found) if found == encoding_rs::UTF_8 => (Utf8, false),
                Some(found) if found == encoding_rs::UTF_16LE => (Utf16Le, false),
                Some(found) if found == encoding_rs::UTF_16BE => (Utf16Be, false),
                Some(found) => {
                    return Ok(Encoding {
                        scheme: Scheme::Legacy(found, Subset::for_key(&key)),
                        starts_with_bom: false,
                    });
                }
                None => {
                    return Err(format!(
                        "unknown encoding `{label}`; known ones include utf-8, utf-16le, utf-32be, latin1, \
                         windows-1252, iso-8859-2, koi8-r, shift_jis, euc-jp, euc-kr, gbk and big5"
                    ));
                }
            },
        };
        Ok(Encoding { scheme: Scheme::Simple(simple), starts_with_bom })
    }

    /// [`Encoding::for_label`] turns it back into this encoding.
    pub fn name(self) -> &'static str {
        match (self.scheme, self.starts_with_bom) {
            (Scheme::Simple(Utf8), true) => "UTF-8-BOM",
            (Scheme::Simple(Utf16Le), true) => "UTF-16LE-BOM",
            (Scheme::Simple(Utf16Be), true) => "UTF-16BE-BOM",
            (Scheme::Simple(Utf32Le), true) => "UTF-32LE-BOM",
            (Scheme::Simple(Utf32Be), true) => "UTF-32BE-BOM",
            (Scheme::Simple(Ascii), _) => "US-ASCII",
            (Scheme::Simple(simple), _) => simple.name(),
            (Scheme::Legacy(_, Some(subset)), _) => subset.name,
            (Scheme::Legacy(encoding, None), _) => Subset::name_of_whole(encoding),
        }
    }

    /// The encoding of a file and the length of its BOM, which wins over a declaration.
    pub fn of(bytes: &[u8], declared: Option<Encoding>) -> (Encoding, usize) {
        // UTF-32LE comes before UTF-16LE, whose BOM it starts with.
        [Utf8, Utf32Le, Utf32Be, Utf16Le, Utf16Be]
            .map(|simple| Encoding { scheme: Scheme::Simple(simple), starts_with_bom: false })
            .into_iter()
            .find(|encoding| bytes.starts_with(encoding.bom()))
            .map_or((declared.unwrap_or(Encoding::UTF_8), 0), |encoding| (encoding, encoding.bom().len()))
    }

    /// Empty for an encoding that has none.
    pub(super) fn bom(self) -> &'static [u8] {
        match self.scheme {
            Scheme::Simple(Utf8) => b"\xef\xbb\xbf",
            Scheme::Simple(Utf16Le) => b"\xff\xfe",
            Scheme::Simple(Utf16Be) => b"\xfe\xff",
            Scheme::Simple(Utf32Le) => b"\xff\xfe\0\0",
            Scheme::Simple(Utf32Be) => b"\0\0\xfe\xff",
            _ => b"",
        }
    }

    /// Whether ASCII takes more than one byte, so that zero bytes are ordinary.
    pub(super) fn is_wide(self) -> bool {
        matches!(self.scheme, Scheme::Simple(Utf16Le | Utf16Be | Utf32Le | Utf32Be))
    }

    /// The error is the offset of the first bad byte.
    pub(super) fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>, usize> {
        match self.scheme {
            Scheme::Simple(Utf8) => str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| error.valid_up_to()),
            Scheme::Simple(simple) => convert(bytes, simple, Utf8)
                .map(|text| String::from_utf8(text).expect("it was converted to UTF-8").into())
                .map_err(|error| error.downcast_any_ref::<ConversionError>().map_or(0, |cause| cause.offset as usize)),
            Scheme::Legacy(encoding, _) => decode_with(encoding, bytes),
        }
    }

    /// The error is the first character that the encoding cannot hold.
    pub(super) fn encode(self, text: &str) -> Result<Cow<'_, [u8]>, char> {
        let narrow = |highest: u8| {
            text.chars()
                .map(|character| u8::try_from(character).ok().filter(|byte| *byte <= highest).ok_or(character))
                .collect()
        };
        match self.scheme {
            Scheme::Simple(Utf8) => Ok(text.as_bytes().into()),
            // gix, like iconv, would silently drop tag characters (U+E0000 and on) from these two.
            Scheme::Simple(Ascii) => narrow(0x7f),
            Scheme::Simple(Iso8859_1) => narrow(0xff),
            Scheme::Simple(wide) => Ok(convert(text.as_bytes(), Utf8, wide).expect("it holds all of Unicode").into()),
            Scheme::Legacy(encoding, subset) => {
                // What does not fit comes back as something else: `&#26085;` for `日`, or in Shift_JIS a backslash for `¥`.
                let bytes = encoding.encode(text).0;
                let back = encoding.decode_without_bom_handling(&bytes).0;
                let lost = text.chars().zip(back.chars()).find_map(|(given, held)| (given != held).then_some(given));
                lost.or_else(|| subset?.first_beyond(encoding, text)).map_or(Ok(bytes), Err)
            }
        }
    }
}

/// `key` is the label in lower case and without separators.
fn legacy(label: &str, key: &str) -> Option<&'static encoding_rs::Encoding> {
    let standard = match key {
        "shiftjis" | "cp932" | "windows31j" | "sjiswin" => "shift_jis",
        "eucjp" | "eucjpms" | "cp51932" => "euc-jp",
        "iso2022jp" => "iso-2022-jp",
        "euckr" | "cp949" | "uhc" => "euc-kr",
        "cp936" | "euccn" => "gbk",
        "cp950" => "big5",
        "cp874" => "windows-874",
        "macroman" => "macintosh",
        "maccyrillic" => "x-mac-cyrillic",
        "koi8u" => "koi8-u",
        "latin9" => "iso-8859-15",
        _ => &key.replace("windows", "cp"),
    };
    [label, standard].iter().find_map(|name| encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()))
}

fn decode_with<'a>(encoding: &'static encoding_rs::Encoding, bytes: &[u8]) -> Result<Cow<'a, str>, usize> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let (mut text, mut done) = (String::new(), 0);
    loop {
        text.reserve(bytes.len() - done + 16);
        let (result, read) = decoder.decode_to_string_without_replacement(&bytes[done..], &mut text, true);
        done += read;
        match result {
            DecoderResult::InputEmpty => return Ok(text.into()),
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(bad, after) => {
                return Err(done.saturating_sub(usize::from(bad) + usize::from(after)));
            }
        }
    }
}
