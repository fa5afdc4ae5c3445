//! A file as a list of lines. No I/O.
//!
//! Three lines stand before its text: its name, its form, and a mark where the text starts. So creating, removing,
//! renaming and `chmod` are changes of lines like any other, with an owner and a way back. A link or a binary file has one
//! line that stands for all its bytes. These lines begin with a NUL, which no text has.

use std::borrow::Cow;

use crate::base::{Content, Mode, ProjectPath, Version};
use crate::content::text::{self, Encoding};

pub(super) const HEADER_LINES: usize = 3;
const NAME: &[u8] = b"\0name ";
const FORM: &[u8] = b"\0form ";
const START: &[u8] = b"\0start";
const BYTES: &[u8] = b"\0bytes ";

/// Empty for a missing file.
#[derive(Default)]
pub(in crate::repo) struct Text<'a> {
    header: Vec<Vec<u8>>,
    body: Cow<'a, [u8]>,
    pub version: Option<Version>,
}

/// What a line stands for.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Name(&'a str),
    /// The mode as git has it, and the encoding if that is more than bytes with LF between lines.
    Form(Mode, &'a str),
    Start,
    Bytes(Version),
    Line(&'a [u8]),
}

impl<'a> Text<'a> {
    /// `mode` is the one that git would give it.
    pub fn of(path: &ProjectPath, content: &'a Content, mode: Mode, declared: Option<Encoding>) -> Text<'a> {
        let lines = text::as_lines(&content.bytes, declared).filter(|_| !mode.is_symlink());
        let form = lines.as_ref().map_or("", |(form, _)| form);
        let mut header = vec![
            [NAME, path.as_str().as_bytes()].concat(),
            [FORM, format!("{mode} {form}").as_bytes()].concat(),
            START.to_vec(),
        ];
        header.extend(lines.is_none().then(|| [BYTES, content.version.to_string().as_bytes()].concat()));
        Text { header, body: lines.map(|(_, body)| body).unwrap_or_default(), version: Some(content.version) }
    }

    pub fn lines(&self) -> Vec<&[u8]> {
        self.header.iter().map(Vec::as_slice).chain(text::byte_lines(&self.body)).collect()
    }
}

impl<'a> Part<'a> {
    pub fn of(line: &'a [u8]) -> Part<'a> {
        let after = |mark: &[u8]| str::from_utf8(line.strip_prefix(mark)?).ok();
        let form = || {
            let (mode, encoding) = after(FORM)?.split_once(' ')?;
            Some(Part::Form(mode.to_owned().try_into().ok()?, encoding))
        };
        let bytes = || Some(Part::Bytes(after(BYTES)?.to_owned().try_into().ok()?));
        let special =
            || after(NAME).map(Part::Name).or_else(form).or_else(bytes).or((line == START).then_some(Part::Start));
        line.starts_with(b"\0").then(special).flatten().unwrap_or(Part::Line(line))
    }
}

/// The parts of a file that has been put together from lines.
#[derive(Default)]
pub(super) struct Joined<'a> {
    pub name: Option<&'a str>,
    pub form: Option<(Mode, &'a str)>,
    pub is_there: bool,
    pub body: Vec<u8>,
    /// In place of a body.
    pub bytes: Option<Version>,
}

/// `None` if the lines make no file: they are of two files, or the bytes of one are no longer known.
pub(super) fn join<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> Option<Joined<'a>> {
    let mut joined = Joined::default();
    for line in lines {
        match Part::of(line) {
            Part::Name(name) => joined.name = Some(name),
            Part::Form(mode, encoding) => joined.form = Some((mode, encoding)),
            Part::Start if !joined.is_there => joined.is_there = true,
            Part::Bytes(version) if joined.bytes.is_none() => joined.bytes = Some(version),
            Part::Line(line) if !line.is_empty() => {
                // What was the last line need not be any more.
                if joined.body.last().is_some_and(|last| *last != b'\n') {
                    joined.body.extend(if line.ends_with(b"\r\n") { &b"\r\n"[..] } else { b"\n" });
                }
                joined.body.extend(line);
            }
            _ => return None,
        }
    }
    Some(joined).filter(|joined| joined.bytes.is_none() || joined.body.is_empty())
}

/// What a line is recognised by, whatever its ending. It is FNV-1a, since `gc --keep` stores it.
pub(super) fn key(line: &[u8]) -> u64 {
    let bytes = without_ending(line).iter();
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
}

pub(super) fn without_ending(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

/// Blank lines and brackets are everywhere, so alone they say nothing of where a text came from.
pub(super) fn is_telling(line: &[u8]) -> bool {
    line.iter().any(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric())
}
