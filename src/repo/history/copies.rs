//! Plain copies of files' bytes, named by their versions. They are no git objects, so git neither prunes nor pushes them.
//!
//! A copy is checked against its version whenever it is read.

use std::collections::HashSet;
use std::io;

use super::{History, in_directory};
use crate::base::disk::{Dir, Durability};
use crate::base::platform::Stat;
use crate::base::{Content, Result, Version};

/// Why a copy is kept, which decides who drops it.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    /// A session has read or holds it. Upkeep drops it once none does.
    ForSession,
    /// No commit has a working file's bytes. A later snapshot drops it.
    ForSnapshot,
    /// Its blob was found damaged. A new loose object is not enough: packs are read first, and `git repack` removes a
    /// loose object that any pack lists.
    Rescued,
    /// A revision has it for a file that git ignores. `gc --keep` drops it with the last such revision.
    Private,
}

#[derive(Clone, Copy)]
pub(crate) struct Copies<'a> {
    pub(super) history: &'a Dir,
    pub(super) hash: gix::hash::Kind,
}

impl Keep {
    fn directory(self) -> &'static str {
        match self {
            Keep::ForSession => "gate/blobs",
            Keep::ForSnapshot => "gate/snapshot/copies",
            Keep::Rescued => "gate/rescued",
            Keep::Private => "gate/private",
        }
    }
}

impl Copies<'_> {
    pub fn put(self, keep: Keep, version: Version, bytes: &[u8], durability: Durability) -> io::Result<()> {
        let (dir, name) = (self.history, format!("{}/{version}", keep.directory()));
        in_directory(dir, &name, Durability::Synced, || match (durability, dir.read(&name)) {
            (Durability::Cached, Ok(Some(kept))) if kept == bytes => Ok(()),
            // Two threads may write the same copy at once, which does no harm in place.
            (Durability::Cached, Ok(kept)) if kept.as_ref().is_none_or(|kept| kept.len() <= bytes.len()) => {
                dir.overwrite(&name, bytes)
            }
            _ => dir.replace(&name, bytes, durability),
        })
    }

    pub fn get(self, keep: Keep, version: Version) -> Option<Vec<u8>> {
        let bytes = self.history.read(&format!("{}/{version}", keep.directory())).ok()?;
        bytes.filter(|bytes| Version::of(self.hash, bytes) == version)
    }

    pub fn versions(self, keep: Keep) -> io::Result<Vec<Version>> {
        Ok(self.history.list(keep.directory())?.into_iter().filter_map(|name| name.try_into().ok()).collect())
    }

    /// Removes the copies, and what an interrupted write has left, unless they are `needed` or `is_too_new`.
    pub fn drop_others(
        self,
        keep: Keep,
        needed: &HashSet<Version>,
        is_too_new: impl Fn(Stat) -> bool,
    ) -> io::Result<()> {
        let mut names = self.history.list(keep.directory())?;
        names.retain(|name| !Version::try_from(name.clone()).is_ok_and(|version| needed.contains(&version)));
        for name in names.iter().map(|name| format!("{}/{name}", keep.directory())) {
            if !self.history.stat(&name)?.is_none_or(&is_too_new) {
                self.history.remove_file(&name)?;
            }
        }
        Ok(())
    }
}

impl History {
    pub fn copies(&self) -> Copies<'_> {
        Copies { history: &self.dir, hash: self.hash }
    }

    /// Keeps bytes that a session has read or holds.
    pub fn keep_bytes(&self, content: &Content, durability: Durability) -> Result<()> {
        self.written(self.copies().put(Keep::ForSession, content.version, &content.bytes, durability))
    }

    /// The bytes of a version that was read, held, snapshotted or landed, if they are still there.
    pub fn kept_bytes(&self, version: Version) -> Option<Vec<u8>> {
        let copy = [Keep::ForSession, Keep::ForSnapshot].into_iter().find_map(|keep| self.copies().get(keep, version));
        copy.or_else(|| self.find_blob(version).ok()?)
    }
}
