//! Text inside bytes: decoding, line endings, matching, miss hints, diffs and merges. No I/O.

mod encoding;

pub(crate) use encoding::Encoding;
