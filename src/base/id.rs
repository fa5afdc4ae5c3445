//! Revisions' ids, and names that are made from a text or from nothing.

use std::fmt;

use gix::ObjectId;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::words::hex;

/// The id of a commit in the history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Revision(pub ObjectId);

impl Revision {
    pub fn short(self) -> String {
        self.0.to_hex_with_len(10).to_string()
    }
}

impl TryFrom<String> for Revision {
    type Error = String;

    fn try_from(hex: String) -> Result<Self, String> {
        ObjectId::from_hex(hex.as_bytes()).map(Revision).map_err(|_| format!("`{hex}` is not a revision"))
    }
}

impl From<Revision> for String {
    fn from(revision: Revision) -> String {
        revision.to_string()
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A file name for any text.
pub(crate) fn digest(text: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(text)[..16])
}

/// 32 hex digits that differ from call to call.
pub(crate) fn fresh_id() -> String {
    digest(format!("{:?} {}", std::time::SystemTime::now(), std::process::id()))
}
