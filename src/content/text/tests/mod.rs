//! Unit and property tests of the text core, and what they share.

mod bytes;
mod diffs;
mod hints;
mod matching;
mod seen;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Document, Encoding};
use crate::base::Result;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

/// Up to `most` of the `pieces` in a row. Few pieces make for many repeats and near misses.
fn text_of(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..=most).prop_map(|pieces| pieces.concat())
}

fn encoding(label: &str) -> Option<Encoding> {
    Some(Encoding::for_label(label).unwrap())
}

fn document(text: &str) -> Document<'_> {
    Document::decode("f", text.as_bytes(), None).unwrap()
}

fn edited(bytes: &[u8], declared: Option<Encoding>, old: &str, new: &str) -> Result<Vec<u8>> {
    let document = Document::decode("f", bytes, declared)?;
    document.apply(&document.replace(old, new, false)?)
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
