//! The digest that tells requests under one idempotency key apart. `docs/architecture.md` states its format.
//!
//! Histories store digests, so the format must not change. It has the names, the order and the types of the
//! fields of [`Operation`] and of the types of `patch`; `tests/cli/keys.rs` fails if one of those changes. A new
//! field has to be skipped whenever it has its default value.

use std::ffi::OsString;
use std::io::{self, BufWriter};

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::{Operation, RestoreRequest, UndoRequest, WhichTurn};

/// The part of a request that its key stands for. Options are left out, since a retry may well come with another
/// `--expect` or `--allow`.
pub(crate) enum Keyed<'a> {
    Change(&'a [Operation]),
    /// With the session whose work it takes back.
    Undo(&'a UndoRequest, Option<&'a str>),
    Restore(&'a RestoreRequest),
    Run(&'a [OsString]),
    Commit {
        session: &'a str,
    },
    Sweep,
}

impl Keyed<'_> {
    /// 32 hex digits. `directory` is the working directory relative to the project's root, and empty at the root.
    pub fn digest(&self, directory: &str) -> String {
        let mut hasher = HashWriter(Sha256::new());
        serde_json::to_writer(BufWriter::new(&mut hasher), &(directory, self))
            .expect("a request has no map keys to reject, and hashing cannot fail");
        crate::base::words::hex(&hasher.0.finalize()[..16])
    }
}

impl Serialize for Keyed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Keyed::Change(operations) => operations.serialize(serializer),
            Keyed::Undo(UndoRequest { rev, all, turn, touching, hunks, paths, pending, .. }, by) => {
                let turn = turn.as_ref().map(|turn| if let WhichTurn::Id(id) = turn { id } else { WhichTurn::LAST });
                match (turn, hunks.len() + paths.len(), pending) {
                    (None, 0, false) => ("undo", rev, all, by, touching).serialize(serializer),
                    _ => ("undo part", rev, all, by, turn, hunks, paths, pending).serialize(serializer),
                }
            }
            Keyed::Restore(RestoreRequest { rev, paths, all, .. }) => {
                (if *all { "restore all" } else { "restore" }, rev, paths).serialize(serializer)
            }
            Keyed::Run(words) => {
                let words: Vec<_> = words.iter().map(|word| Word { bytes: word.as_encoded_bytes() }).collect();
                ("run", words).serialize(serializer)
            }
            Keyed::Commit { session } => ("tx commit", session).serialize(serializer),
            Keyed::Sweep => "sweep".serialize(serializer),
        }
    }
}

/// A program's name or one of its arguments.
#[derive(Serialize)]
struct Word<'a> {
    #[serde(rename = "Unix")]
    bytes: &'a [u8],
}

struct HashWriter(Sha256);

impl io::Write for HashWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
