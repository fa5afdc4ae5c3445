//! `GIT binary patch`: deflated bytes in base 85, which are the new file or a delta from the old one.

use serde::Serialize;

use super::source::{Line, bad_patch, bad_patch_at, cut_off};
use crate::base::{Result, TextError};

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const MAKE_AGAIN: &str = "Make the patch again with `git diff --binary`, and pass it on unchanged.";

#[derive(Clone, Debug, Serialize)]
pub(super) struct BinaryPatch {
    line: usize,
    form: Form,
    inflated_bytes: usize,
    deflated: Vec<u8>,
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
    // The reverse patch, which is not needed.
    block(lines)?;
    Ok(forward)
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
    *lines = rest.get(length + 1..).unwrap_or_default();
    Ok(Some(BinaryPatch { line: header.number, form, inflated_bytes, deflated }))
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
    pub fn apply(&self, old: &[u8], max_bytes: u64) -> Result<Vec<u8>> {
        let damaged = || bad_patch_at(self.line, "the binary data is damaged, cut off or for another file", MAKE_AGAIN);
        let within_limit = |size: usize| match size as u64 <= max_bytes {
            true => Ok(size),
            false => Err(TextError::BinaryPatchTooLarge { line: self.line, bytes: size, max_bytes }),
        };
        let mut data = vec![0; within_limit(self.inflated_bytes)?];
        let (filled, status) = zlib_rs::decompress_slice(&mut data, &self.deflated, zlib_rs::InflateConfig::default());
        if status != zlib_rs::ReturnCode::Ok || filled.len() != self.inflated_bytes {
            return Err(damaged());
        }
        if self.form == Form::Literal {
            return Ok(data);
        }
        let mut delta = data.as_slice();
        take_size(&mut delta).filter(|size| *size == old.len()).ok_or_else(damaged)?;
        let size = within_limit(take_size(&mut delta).ok_or_else(damaged)?)?;
        follow(delta, old, size).ok_or_else(damaged)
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
