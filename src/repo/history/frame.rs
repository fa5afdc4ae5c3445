//! The journal's frames: a tag byte, a 64-bit length, the payload, and a CRC-32 of those three, all little-endian.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use crate::base::disk;

const HEADER_BYTES: usize = 9;

pub(super) struct Frame<'a> {
    pub tag: u8,
    pub offset: u64,
    pub payload: &'a [u8],
}

pub(super) const fn frame_bytes(payload_bytes: usize) -> u64 {
    (HEADER_BYTES + payload_bytes + 4) as u64
}

/// The sound frames. After one that is torn or damaged, it searches for the next.
pub(super) fn frames(bytes: &[u8]) -> impl Iterator<Item = Frame<'_>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let frame = (next..bytes.len()).find_map(|offset| frame_at(bytes, offset))?;
        next = frame.end() as usize;
        Some(frame)
    })
}

fn frame_at(bytes: &[u8], offset: usize) -> Option<Frame<'_>> {
    // Every tag is a printable character, which spares a search through zeros its checksums.
    let rest = bytes.get(offset..).filter(|rest| rest.first().is_some_and(u8::is_ascii_graphic))?;
    let length = usize::try_from(u64::from_le_bytes(rest.get(1..HEADER_BYTES)?.try_into().ok()?)).ok()?;
    let (framed, after) = rest.split_at_checked(length.checked_add(HEADER_BYTES)?)?;
    let frame = Frame { tag: framed[0], offset: offset as u64, payload: &framed[HEADER_BYTES..] };
    (after.get(..4)? == crc32fast::hash(framed).to_le_bytes()).then_some(frame)
}

impl Frame<'_> {
    pub fn end(&self) -> u64 {
        self.offset + frame_bytes(self.payload.len())
    }
}

/// Each frame is its tag, and its payload in two parts. Gives the number of bytes written.
pub(super) fn append(file: &File, frames: &[(u8, [&[u8]; 2])]) -> io::Result<u64> {
    let (mut out, mut length) = (BufWriter::with_capacity(64 << 10, ThroughSeam(file)), 0);
    let written = frames.iter().try_for_each(|(tag, parts)| {
        let payload_bytes = parts[0].len() + parts[1].len();
        let mut checksum = crc32fast::Hasher::new();
        for part in [&[*tag][..], &(payload_bytes as u64).to_le_bytes(), parts[0], parts[1]] {
            checksum.update(part);
            out.write_all(part)?;
        }
        length += frame_bytes(payload_bytes);
        out.write_all(&checksum.finalize().to_le_bytes())
    });
    let written = written.and_then(|()| out.flush());
    // Dropping the writer would try a failed write once more.
    drop(out.into_parts());
    written.map(|()| length)
}

struct ThroughSeam<'a>(&'a File);

impl Write for ThroughSeam<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        disk::write_all(self.0, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
