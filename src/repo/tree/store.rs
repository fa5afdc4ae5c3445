//! The last snapshot, under `gate/snapshot` in the history.
//!
//! None of it is synced. A snapshot that is lost or torn is taken anew, and a copy is checked against its version.
//! A power cut may also bring back an earlier snapshot, without its copies. The revisions since explain what they can.

use std::collections::HashSet;

use super::{SavedFile, Tree, in_git};
use crate::base::disk::{Dir, Lock, Right};
use crate::base::stored::{self, Stored};
use crate::base::{Content, Control, IoContext, Result, Version};
use crate::repo::history::{History, Keep};
use crate::repo::project::{Commits, Project};

pub(super) const LAST: &str = "snapshot/last";
pub(super) const SAVING: &str = "save a snapshot of the working tree";

/// The right to take the next snapshot.
pub(crate) struct Store {
    dir: Dir,
    _lock: Lock,
}

impl Store {
    pub fn lock(history: &History, control: &Control) -> Result<Store> {
        let dir = history.state_directory("snapshot")?;
        Ok(Store { dir, _lock: Lock::acquire(Right::Snapshot, &history.path().join("gate/snapshot/lock"), control)? })
    }

    /// Replaces the last snapshot. `with` is saved in the same step, so that the two always agree.
    pub fn save(&self, snapshot: &Tree, with: &impl Stored) -> Result<()> {
        let mut bytes = snapshot.encode_as_cache();
        bytes.extend(stored::encode(with));
        self.dir.swap_in("last", "last.spare", &bytes).cannot(SAVING)
    }

    /// Removes the copies of all other versions.
    pub fn keep_only(&self, history: &History, needed: &HashSet<Version>) -> Result<()> {
        history.copies().drop_others(Keep::ForSnapshot, needed, |_| false).cannot(SAVING)
    }
}

/// The last snapshot, with what was saved with it. `None` if there is none that is whole.
pub(crate) fn last<T: Stored + Default>(history: &History) -> Option<(Tree, T)> {
    let bytes = history.read_state(LAST).ok()??;
    Tree::decode_cache(&bytes).map(|(tree, rest)| (tree, stored::decode(rest).unwrap_or_default()))
}

/// A file as a snapshot had it. `None` if its bytes are gone, as when git has pruned them.
pub(crate) fn content(
    project: &Project,
    history: &History,
    commits: &Commits<'_>,
    file: &SavedFile,
) -> Option<Content> {
    let sound = |bytes| Some(project.content(bytes, file.state().mode)).filter(|found| found.version == file.version);
    in_git::bytes(project, commits, file).and_then(sound).or_else(|| sound(history.kept_bytes(file.version)?))
}
