//! The last snapshot and its copies, under `gate/snapshot` in the history.
//!
//! None of it is synced. A snapshot that is lost or torn is taken anew, and a copy is checked against its version.

use std::collections::HashSet;
use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{SavedFile, Snapshot, in_git};
use crate::base::control::Control;
use crate::base::disk::{self, Dir, Lock, Right};
use crate::base::error::{IoContext, Result};
use crate::base::file::{Content, Version};
use crate::repo::history::History;
use crate::repo::project::{Commits, Project};

const DIRECTORY: &str = "snapshot";
const LAST: &str = "last";
const COPIES: &str = "copies";
const FORMAT: &[u8] = b"editgate snapshot 1\n";
const SAVING: &str = "save a snapshot of the working tree";

/// The right to take the next snapshot. It is a lock of its own, so a scan holds up no edit.
pub(crate) struct Store {
    dir: Dir,
    _lock: Lock,
}

impl Store {
    pub fn lock(history: &History, control: &Control) -> Result<Store> {
        let dir = history.state_directory(DIRECTORY)?;
        dir.make_dir(COPIES, 0o700).cannot(SAVING)?;
        let path = history.path().join("gate").join(DIRECTORY).join("lock");
        Ok(Store { dir, _lock: Lock::acquire(Right::Snapshot, &path, control)? })
    }

    /// Replaces the last snapshot. `with` is saved in the same step, so that the two always agree.
    pub fn save(&self, snapshot: &Snapshot, with: &impl Serialize) -> Result<()> {
        self.dir.swap_in(LAST, &encode(&(snapshot, with))?).cannot(SAVING)
    }

    pub(super) fn copy(&self, content: &Content) -> Result<()> {
        let name = format!("{COPIES}/{}", content.version);
        if self.dir.read(&name).is_ok_and(|copy| copy.is_some_and(|copy| copy == *content.bytes)) {
            return Ok(());
        }
        // Two threads may write the same copy at once, which does no harm in place.
        let write = || {
            self.dir.overwrite(&name, &content.bytes)?;
            disk::truncate(&self.dir.open_to_append(&name)?, content.bytes.len() as u64)
        };
        write().cannot(SAVING)
    }

    /// Removes the copies of all other versions.
    pub fn keep_only(&self, needed: &HashSet<Version>) -> Result<()> {
        let mut names = self.dir.list(COPIES).cannot(SAVING)?;
        names.retain(|name| !Version::try_from(name.clone()).is_ok_and(|version| needed.contains(&version)));
        names.iter().try_for_each(|name| self.dir.remove_file(&format!("{COPIES}/{name}"))).cannot(SAVING)
    }
}

/// The last snapshot, with the start of what was saved with it. `None` if there is none that is whole.
pub(crate) fn last<T: DeserializeOwned>(history: &History) -> Option<(Snapshot, T)> {
    decode(&history.read_state(&format!("{DIRECTORY}/{LAST}")).ok()??)
}

/// A file as a snapshot had it. `None` if its bytes are gone, as when git has pruned them.
pub(crate) fn content(
    project: &Project,
    history: &History,
    commits: &Commits<'_>,
    file: &SavedFile,
) -> Option<Content> {
    let sound = |bytes| Some(project.content(bytes, file.state().mode)).filter(|found| found.version == file.version);
    (in_git::bytes(project, commits, file).and_then(sound))
        .or_else(|| sound(history.read_state(&format!("{DIRECTORY}/{COPIES}/{}", file.version)).ok()??))
        .or_else(|| sound(history.kept_bytes(file.version)?))
}

/// A line that names the format, the value in postcard's encoding, and a CRC-32 of both.
pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = postcard::to_extend(value, FORMAT.to_vec()).map_err(io::Error::other).cannot(SAVING)?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (body, _) = bytes.split_last_chunk().filter(|(body, sum)| crc32fast::hash(body).to_le_bytes() == **sum)?;
    postcard::from_bytes(body.strip_prefix(FORMAT)?).ok()
}
