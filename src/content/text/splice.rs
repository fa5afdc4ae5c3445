//! Putting new text into a file's original bytes. What a change does not touch is copied, never encoded again:
//! legacy encodings have characters with two spellings, and ISO-2022-JP has states.

use std::ops::Range;

use gix::filter::plumbing::encoding::Encoding::{Iso8859_1, Utf16Be, Utf16Le, Utf32Be, Utf32Le};
use memchr::{memchr, memrchr};

use super::encoding::{BOM, Scheme};
use super::hunks::{common_prefix, common_suffix, hunks};
use super::{Document, Hunk};
use crate::base::{Error, Result, TextError};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Splice {
    /// In [`Document::text`].
    pub range: Range<usize>,
    /// Written as it is.
    pub text: String,
    /// Where further ranges of that length start, which get the same text. There may be millions.
    pub(super) repeats: Vec<usize>,
}

impl Splice {
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Splice {
        Splice { range, text: text.into(), repeats: Vec::new() }
    }

    /// Every range that `splices` replace, with its new text.
    pub fn each(splices: &[Splice]) -> impl Iterator<Item = (Range<usize>, &str)> {
        splices.iter().flat_map(|Splice { range, text, repeats }| {
            let repeated = repeats.iter().map(|start| *start..start + range.len());
            std::iter::once(range.clone()).chain(repeated).map(|range| (range, text.as_str()))
        })
    }
}

impl Document<'_> {
    /// The file's bytes after `splices`, which are in order and do not overlap.
    pub fn apply(&self, splices: &[Splice]) -> Result<Vec<u8>> {
        self.check(splices)?;
        let added: usize = Splice::each(splices).map(|(_, text)| text.len()).sum();
        let mut bytes = Vec::with_capacity(self.bom.len() + self.body.len() + added);
        bytes.extend_from_slice(self.bom);
        let first = splices.iter().find(|splice| !splice.text.is_empty());
        if self.is_blank() && self.encoding.starts_with_bom && first.is_some_and(|first| !first.text.starts_with(BOM)) {
            bytes.extend_from_slice(self.encoding.bom());
        }
        let Scheme::Legacy(legacy, _) = self.encoding.scheme else {
            let mut done = 0;
            let mut offset = 0;
            for (range, new) in Splice::each(splices) {
                let kept = self.encoded_len(done..range.start);
                bytes.extend_from_slice(&self.body[offset..offset + kept]);
                bytes.extend_from_slice(&self.encoding.encode(new).map_err(|bad| self.cannot_hold(bad))?);
                offset += kept + self.encoded_len(range.clone());
                done = range.end;
            }
            bytes.extend_from_slice(&self.body[offset..]);
            return Ok(bytes);
        };
        self.splice_legacy(legacy, splices, &mut bytes)?;
        if self.encoding.decode(&bytes).ok().as_deref() != Some(&self.spliced_text(splices)) {
            return Err(TextError::SplitSequence { name: self.name.into(), encoding: self.encoding.name() }.into());
        }
        Ok(bytes)
    }

    /// Whether the file has no bytes at all.
    pub(super) fn is_blank(&self) -> bool {
        self.bom.is_empty() && self.body.is_empty()
    }

    fn check(&self, splices: &[Splice]) -> Result<()> {
        let mut done = 0;
        for (range, new) in Splice::each(splices) {
            if range.start < done || self.text().get(range.clone()).is_none() {
                return Err(TextError::Overlap(self.name.into()).into());
            }
            if memchr(0, new.as_bytes()).is_some() {
                return Err(TextError::WouldBeBinary(self.name.into()).into());
            }
            done = range.end;
        }
        Ok(())
    }

    fn spliced_text(&self, splices: &[Splice]) -> String {
        let (mut text, mut done) = (String::with_capacity(self.text().len()), 0);
        for (range, new) in Splice::each(splices) {
            text.extend([&self.text()[done..range.start], new]);
            done = range.end;
        }
        text + &self.text()[done..]
    }

    /// For the encodings in which every character has one spelling.
    fn encoded_len(&self, range: Range<usize>) -> usize {
        let text = &self.text()[range];
        match self.encoding.scheme {
            Scheme::Simple(Utf16Le | Utf16Be) => text.encode_utf16().count() * 2,
            Scheme::Simple(Utf32Le | Utf32Be) => text.chars().count() * 4,
            Scheme::Simple(Iso8859_1) => text.chars().count(),
            _ => text.len(),
        }
    }

    fn splice_legacy(
        &self,
        legacy: &'static encoding_rs::Encoding,
        splices: &[Splice],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut source = Source { decoder: legacy.new_decoder_without_bom_handling(), rest: self.body, text_offset: 0 };
        let mut sink = Sink { out, stateful: legacy == encoding_rs::ISO_2022_JP, state: ASCII_STATE };
        let mut source_state = ASCII_STATE;
        for (range, text) in Splice::each(splices).flat_map(|(range, new)| self.narrowed(range, new)) {
            let kept = source.take_to(range.start);
            sink.push(kept, source_state);
            source_state = state_after(source.take_to(range.end), state_after(kept, source_state));
            let encoded = self.encoding.encode(text).map_err(|bad| self.cannot_hold(bad))?;
            sink.push(encoded.strip_suffix(&ASCII_STATE).filter(|_| sink.stateful).unwrap_or(&encoded), ASCII_STATE);
        }
        sink.push(source.rest, source_state);
        sink.switch_to(state_after(source.rest, source_state));
        Ok(())
    }

    /// The parts of a splice that differ from what they replace.
    fn narrowed<'s>(&self, range: Range<usize>, text: &'s str) -> Vec<(Range<usize>, &'s str)> {
        let replaced = &self.text()[range.clone()];
        let narrow = |hunk: Hunk| {
            let (old, new) = (&replaced[hunk.before_bytes.clone()], &text[hunk.after_bytes]);
            let head = old.floor_char_boundary(common_prefix(old.as_bytes(), new.as_bytes()));
            let tail = common_suffix(&old.as_bytes()[head..], &new.as_bytes()[head..]);
            let tail = old.len() - old.ceil_char_boundary(old.len() - tail);
            let start = range.start + hunk.before_bytes.start;
            (start + head..start + old.len() - tail, &new[head..new.len() - tail])
        };
        hunks(replaced.as_bytes(), text.as_bytes()).into_iter().map(narrow).collect()
    }

    fn cannot_hold(&self, character: char) -> Error {
        let encoding = self.encoding.name();
        let wider = match self.encoding.scheme {
            Scheme::Legacy(whole, Some(subset)) if !whole.encode(&character.to_string()).2 => Some(subset.wider),
            _ => None,
        };
        TextError::Unencodable { name: self.name.into(), encoding, character, wider }.into()
    }
}

/// A file's bytes, handed out by offsets in its text.
struct Source<'a> {
    decoder: encoding_rs::Decoder,
    rest: &'a [u8],
    text_offset: usize,
}

impl<'a> Source<'a> {
    /// The fewest bytes that bring the text up to `target`.
    fn take_to(&mut self, target: usize) -> &'a [u8] {
        const STEP_BYTES: usize = 128;
        let mut scratch = [0; STEP_BYTES * 4];
        let start = self.rest;
        while self.text_offset < target && !self.rest.is_empty() {
            // A byte yields at most three of UTF-8, so this step cannot pass the target.
            let step = ((target - self.text_offset).saturating_sub(8) / 4).clamp(1, STEP_BYTES).min(self.rest.len());
            let (_, read, written, _) = self.decoder.decode_to_utf8(&self.rest[..step], &mut scratch, false);
            self.rest = &self.rest[read..];
            self.text_offset += written;
        }
        &start[..start.len() - self.rest.len()]
    }
}

/// The escape sequence that selects a character set in ISO-2022-JP.
type State = [u8; 3];

const ESCAPE: u8 = 0x1b;
const ASCII_STATE: State = *b"\x1b(B";

fn state_after(bytes: &[u8], before: State) -> State {
    memrchr(ESCAPE, bytes).and_then(|at| bytes[at..].first_chunk().copied()).unwrap_or(before)
}

/// Joins pieces of encoded text, each of which assumes a state.
struct Sink<'a> {
    out: &'a mut Vec<u8>,
    stateful: bool,
    state: State,
}

impl Sink<'_> {
    fn push(&mut self, piece: &[u8], assumed: State) {
        // Two escape sequences in a row are an error, so none goes before a piece that brings its own.
        if piece.first().is_some_and(|byte| *byte != ESCAPE) {
            self.switch_to(assumed);
        }
        self.out.extend_from_slice(piece);
        self.state = state_after(piece, self.state);
    }

    fn switch_to(&mut self, state: State) {
        if self.stateful && self.state != state {
            self.out.extend_from_slice(&state);
            self.state = state;
        }
    }
}
