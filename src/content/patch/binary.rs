//! `GIT binary patch`: deflated bytes in base 85, which are the new file or a delta from the old one.

use serde::Serialize;

use super::source::{Line, bad_patch, bad_patch_at, cut_off};
use crate::base::{Error, Result, TextError};

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
pub(super) const MAKE_AGAIN: &str = "Make the patch again with `git diff --binary`, and pass it on unchanged.";

#[derive(Clone, Debug, Serialize)]
pub(super) struct BinaryPatch {
    line: usize,
    form: Form,
    inflated_bytes: usize,
    deflated: Vec<u8>,
    /// From the new file to the old one. It only shows that the patch is whole.
    #[serde(skip)]
    reverse: Option<Box<BinaryPatch>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
enum Form {
    Literal,
    Delta,
}

/// Takes the patch off `lines`, which start with its heading.
pub(super) fn parse(lines: &mut &[Line]) -> Result<BinaryPatch> {
    let heading = lines[0];
    *lines = &lines[1..];
    let forward = block(lines)?.ok_or_else(|| cut_off(lines.first().unwrap_or(&heading), "the binary data"))?;
    Ok(BinaryPatch { reverse: block(lines)?.map(Box::new), ..forward })
}

pub(super) fn opens_block(line: &Line) -> bool {
    let size = line.after("literal ").or_else(|| line.after("delta "));
    size.is_some_and(|size| size.iter().all(u8::is_ascii_digit))
}

fn block(lines: &mut &[Line]) -> Result<Option<BinaryPatch>> {
    let [header, rest @ ..] = *lines else { return Ok(None) };
    let (form, size) = match (header.after("literal "), header.after("delta ")) {
        (Some(size), _) => (Form::Literal, size),
        (_, Some(size)) => (Form::Delta, size),
        _ => return Ok(None),
    };
    let damaged = |line| bad_patch(line, "the binary data is damaged or cut off", MAKE_AGAIN);
    let inflated_bytes = str::from_utf8(size).ok().and_then(|size| size.parse().ok()).ok_or_else(|| damaged(header))?;
    let length = rest.iter().take_while(|line| !line.is_blank()).count();
    let mut deflated = Vec::new();
    for line in &rest[..length] {
        deflated.extend(decode(line.text()).ok_or_else(|| damaged(line))?);
    }
    let unclosed = || cut_off(rest.last().unwrap_or(header), "the empty line that ends the binary data");
    *lines = rest.get(length + 1..).ok_or_else(unclosed)?;
    Ok(Some(BinaryPatch { line: header.number, form, inflated_bytes, deflated, reverse: None }))
}

/// A letter for the number of bytes, then five digits for each four of them.
fn decode(line: &[u8]) -> Option<Vec<u8>> {
    let (letter, digits) = line.split_first()?;
    let length = memchr::memchr(*letter, &DIGITS[10..62])? + 1;
    if digits.len() != length.div_ceil(4) * 5 {
        return None;
    }
    let mut bytes = Vec::new();
    for group in digits.chunks(5) {
        let push = |sum: u32, digit: &u8| sum.checked_mul(85)?.checked_add(memchr::memchr(*digit, DIGITS)? as u32);
        bytes.extend(group.iter().try_fold(0, push)?.to_be_bytes());
    }
    bytes.truncate(length);
    Some(bytes)
}

impl BinaryPatch {
    /// Git always writes the reverse too. Mercurial writes only the whole new file.
    pub fn check_has_reverse(&self, may_be_mercurial: bool) -> Result<()> {
        if self.reverse.is_some() || may_be_mercurial && self.form == Form::Literal {
            return Ok(());
        }
        Err(bad_patch_at(self.line, "the patch is cut off before the second half of this binary data", MAKE_AGAIN))
    }

    /// `is_promised` says whether some bytes are the version on the `index` line.
    pub fn apply(&self, old: &[u8], max_bytes: u64, is_promised: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>> {
        self.reverse.iter().try_for_each(|reverse| reverse.inflate(max_bytes).map(drop))?;
        let mut new = self.inflate(max_bytes)?;
        if self.form == Form::Delta {
            let mut delta = new.as_slice();
            take_size(&mut delta).filter(|size| *size == old.len()).ok_or_else(|| self.damaged())?;
            let size = self.within(take_size(&mut delta).ok_or_else(|| self.damaged())?, max_bytes)?;
            new = follow(delta, old, size).ok_or_else(|| self.damaged())?;
        }
        if is_promised(&new) { Ok(new) } else { Err(self.damaged()) }
    }

    fn inflate(&self, max_bytes: u64) -> Result<Vec<u8>> {
        let mut data = vec![0; self.within(self.inflated_bytes, max_bytes)?];
        let (filled, status) = zlib_rs::decompress_slice(&mut data, &self.deflated, zlib_rs::InflateConfig::default());
        let is_whole = status == zlib_rs::ReturnCode::Ok && filled.len() == self.inflated_bytes;
        if is_whole { Ok(data) } else { Err(self.damaged()) }
    }

    fn within(&self, bytes: usize, max_bytes: u64) -> Result<usize> {
        match bytes as u64 <= max_bytes {
            true => Ok(bytes),
            false => Err(TextError::BinaryPatchTooLarge { line: self.line, bytes, max_bytes }.into()),
        }
    }

    fn damaged(&self) -> Error {
        bad_patch_at(self.line, "the binary data is damaged, cut off or for another file", MAKE_AGAIN)
    }
}

/// Seven bits a byte, lowest first.
fn take_size(delta: &mut &[u8]) -> Option<usize> {
    let length = delta.iter().take(8).position(|byte| byte & 0x80 == 0)? + 1;
    let size = delta.split_off(..length)?.iter().rev().fold(0, |size, byte| size << 7 | u64::from(byte & 0x7f));
    size.try_into().ok()
}

/// Each instruction copies a range of `old`, or the bytes that follow it.
fn follow(mut delta: &[u8], old: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut new = Vec::new();
    while let Some(&instruction) = delta.split_off_first() {
        let piece = if instruction & 0x80 == 0 {
            delta.split_off(..usize::from(instruction))?
        } else {
            let mut number = |bits: std::ops::Range<u8>| {
                let mut present = bits.clone().filter(|bit| instruction >> bit & 1 == 1);
                present.try_fold(0, |sum, bit| {
                    Some(sum | usize::from(*delta.split_off_first()?) << (8 * (bit - bits.start)))
                })
            };
            let (offset, length) = (number(0..4)?, number(4..7)?);
            old.get(offset..)?.get(..if length == 0 { 0x10000 } else { length })?
        };
        if new.len() + piece.len() > size {
            return None;
        }
        new.extend_from_slice(piece);
    }
    (new.len() == size).then_some(new)
}
