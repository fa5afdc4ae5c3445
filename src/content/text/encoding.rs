//! The encodings in which files can be read and written: their names, their BOMs, and strict conversion both ways.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, EncoderResult};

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
    Utf8,
    Utf16(Endian),
    Utf32(Endian),
    /// encoding_rs follows browsers in taking these two for windows-1252, and would put a `€` into them.
    Ascii,
    Latin1,
    Legacy(&'static encoding_rs::Encoding, Option<&'static Subset>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Endian {
    Little,
    Big,
}

impl Encoding {
    pub const UTF_8: Encoding = Encoding { scheme: Scheme::Utf8, starts_with_bom: false };
    pub const LATIN_1: Encoding = Encoding { scheme: Scheme::Latin1, starts_with_bom: false };

    /// Takes the names of the WHATWG standard and of iconv, which git uses. The error says which names there are.
    pub fn for_label(label: &str) -> Result<Encoding, String> {
        use Endian::*;
        let mut key = label.trim().to_ascii_lowercase();
        key.retain(|character| !matches!(character, '-' | '_' | ' '));
        let (scheme, starts_with_bom) = match key.as_str() {
            "utf8" => (Scheme::Utf8, false),
            "utf8bom" | "utf8sig" => (Scheme::Utf8, true),
            "utf16" | "utf16lebom" | "ucs2" | "unicode" => (Scheme::Utf16(Little), true),
            "utf16le" | "ucs2le" => (Scheme::Utf16(Little), false),
            "utf16bebom" => (Scheme::Utf16(Big), true),
            "utf16be" | "ucs2be" => (Scheme::Utf16(Big), false),
            "utf32" | "utf32lebom" => (Scheme::Utf32(Little), true),
            "utf32le" => (Scheme::Utf32(Little), false),
            "utf32bebom" => (Scheme::Utf32(Big), true),
            "utf32be" => (Scheme::Utf32(Big), false),
            "ascii" | "usascii" => (Scheme::Ascii, false),
            "latin1" | "l1" | "iso88591" | "cp819" => (Scheme::Latin1, false),
            _ => match legacy(label, &key) {
                Some(found) if found == encoding_rs::UTF_8 => (Scheme::Utf8, false),
                Some(found) if found == encoding_rs::UTF_16LE => (Scheme::Utf16(Little), false),
                Some(found) if found == encoding_rs::UTF_16BE => (Scheme::Utf16(Big), false),
                Some(found) => (Scheme::Legacy(found, Subset::for_key(&key)), false),
                None => {
                    return Err(format!(
                        "unknown encoding `{label}`; known ones include utf-8, utf-16le, utf-32be, latin1, \
                         windows-1252, iso-8859-2, koi8-r, shift_jis, euc-jp, euc-kr, gbk and big5"
                    ));
                }
            },
        };
        Ok(Encoding { scheme, starts_with_bom })
    }

    /// [`Encoding::for_label`] turns it back into this encoding.
    pub fn name(self) -> &'static str {
        let (plain, with_bom) = match self.scheme {
            Scheme::Utf8 => ("UTF-8", "UTF-8-BOM"),
            Scheme::Utf16(Endian::Little) => ("UTF-16LE", "UTF-16LE-BOM"),
            Scheme::Utf16(Endian::Big) => ("UTF-16BE", "UTF-16BE-BOM"),
            Scheme::Utf32(Endian::Little) => ("UTF-32LE", "UTF-32LE-BOM"),
            Scheme::Utf32(Endian::Big) => ("UTF-32BE", "UTF-32BE-BOM"),
            Scheme::Ascii => return "US-ASCII",
            Scheme::Latin1 => return "ISO-8859-1",
            Scheme::Legacy(_, Some(subset)) => return subset.name,
            Scheme::Legacy(encoding, None) => return Subset::name_of_whole(encoding),
        };
        if self.starts_with_bom { with_bom } else { plain }
    }

    /// The encoding of a file and the length of its BOM, which wins over a declaration.
    pub fn of(bytes: &[u8], declared: Option<Encoding>) -> (Encoding, usize) {
        use Endian::*;
        // UTF-32LE comes before UTF-16LE, whose BOM it starts with.
        [Scheme::Utf8, Scheme::Utf32(Little), Scheme::Utf32(Big), Scheme::Utf16(Little), Scheme::Utf16(Big)]
            .map(|scheme| Encoding { scheme, starts_with_bom: false })
            .into_iter()
            .find(|encoding| bytes.starts_with(encoding.bom()))
            .map_or((declared.unwrap_or(Encoding::UTF_8), 0), |encoding| (encoding, encoding.bom().len()))
    }

    /// Empty for an encoding that has none.
    pub(super) fn bom(self) -> &'static [u8] {
        match self.scheme {
            Scheme::Utf8 => b"\xef\xbb\xbf",
            Scheme::Utf16(Endian::Little) => b"\xff\xfe",
            Scheme::Utf16(Endian::Big) => b"\xfe\xff",
            Scheme::Utf32(Endian::Little) => b"\xff\xfe\0\0",
            Scheme::Utf32(Endian::Big) => b"\0\0\xfe\xff",
            Scheme::Ascii | Scheme::Latin1 | Scheme::Legacy(..) => b"",
        }
    }

    /// Whether ASCII takes more than one byte, so that zero bytes are ordinary.
    pub(super) fn is_wide(self) -> bool {
        matches!(self.scheme, Scheme::Utf16(_) | Scheme::Utf32(_))
    }

    /// The error is the offset of the first bad byte.
    pub(super) fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>, usize> {
        match self.scheme {
            Scheme::Utf8 => str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| error.valid_up_to()),
            Scheme::Utf16(Endian::Little) => decode_with(encoding_rs::UTF_16LE, bytes),
            Scheme::Utf16(Endian::Big) => decode_with(encoding_rs::UTF_16BE, bytes),
            Scheme::Utf32(endian) => (bytes.chunks(4).enumerate())
                .map(|(index, unit)| {
                    let read = if endian == Endian::Little { u32::from_le_bytes } else { u32::from_be_bytes };
                    unit.try_into().ok().map(read).and_then(char::from_u32).ok_or(index * 4)
                })
                .collect::<Result<String, usize>>()
                .map(Cow::Owned),
            Scheme::Ascii => match bytes.iter().position(|byte| !byte.is_ascii()) {
                Some(offset) => Err(offset),
                None => Encoding::UTF_8.decode(bytes),
            },
            Scheme::Latin1 => Ok(encoding_rs::mem::decode_latin1(bytes)),
            Scheme::Legacy(encoding, _) => decode_with(encoding, bytes),
        }
    }

    /// The error is the first character that the encoding cannot hold.
    pub(super) fn encode(self, text: &str) -> Result<Cow<'_, [u8]>, char> {
        let narrow = |highest: u8| {
            text.chars()
                .map(move |character| u8::try_from(character).ok().filter(|byte| *byte <= highest).ok_or(character))
        };
        Ok(Cow::Owned(match self.scheme {
            Scheme::Utf8 => return Ok(text.as_bytes().into()),
            Scheme::Utf16(Endian::Little) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Scheme::Utf16(Endian::Big) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Scheme::Utf32(Endian::Little) => text.chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            Scheme::Utf32(Endian::Big) => text.chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
            Scheme::Ascii => narrow(0x7f).collect::<Result<_, _>>()?,
            Scheme::Latin1 => narrow(0xff).collect::<Result<_, _>>()?,
            Scheme::Legacy(encoding, subset) => {
                let bytes = encode_with(encoding, text)?;
                subset.and_then(|subset| subset.first_beyond(encoding, text)).map_or(Ok(bytes), Err)?
            }
        }))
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

fn encode_with(encoding: &'static encoding_rs::Encoding, text: &str) -> Result<Vec<u8>, char> {
    let mut encoder = encoding.new_encoder();
    let (mut bytes, mut done) = (Vec::new(), 0);
    loop {
        bytes.reserve(text.len() - done + 16);
        let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(&text[done..], &mut bytes, true);
        done += read;
        match result {
            EncoderResult::InputEmpty => break,
            EncoderResult::OutputFull => {}
            EncoderResult::Unmappable(character) => return Err(character),
        }
    }
    // Some encoders write a look-alike without saying so: Shift_JIS turns `¥` into a backslash.
    let back = encoding.decode_without_bom_handling(&bytes).0;
    match text.chars().zip(back.chars()).find(|(given, held)| given != held) {
        Some((character, _)) => Err(character),
        None => Ok(bytes),
    }
}
