//! `checkpoint`: a name for the present state of the whole working tree.
//!
//! It is a tag in the history, and a snapshot beside it. The snapshot's uncommitted files become an `observed` revision
//! first, so the tag keeps their bytes. The other files' bytes are in the project's own repository.

mod since;

use serde::{Deserialize, Serialize};

use super::shell;
use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::{Content, HistoryError, Notice, Optional, Result, Revision, digest, now};
use crate::content::change::Change;
use crate::gate::{self, Gate};
use crate::repo::history::History;
use crate::repo::project::DiskEntry;
use crate::repo::tree::{self, Entry, Tree};

pub(crate) use since::Since;

/// How often the snapshot is taken while changes keep landing under it.
const ATTEMPTS: usize = 3;

pub(crate) enum Checkpoint {
    /// `is_new` says whether a revision had to be added for it.
    Added {
        name: String,
        revision: Revision,
        is_new: bool,
    },
    Removed {
        name: String,
        revision: Revision,
    },
    /// Newest first, each with its time.
    Listed(Vec<(String, Revision, i64)>),
}

/// What stands before the snapshot in a checkpoint's file.
#[derive(Serialize, Deserialize)]
struct Header {
    revision: Revision,
    time: i64,
}

stored!(Header, "checkpoint 1");

pub(crate) fn add(gate: &Gate, name: &str) -> Result<Checkpoint> {
    gate.refuse_inside_the_stage()?;
    super::timeline::catch_up(gate);
    let history = gate.history()?;
    history.check_checkpoint_name(name)?;
    let mut attempts = 1..ATTEMPTS;
    loop {
        let generation = history.generation();
        let snapshot = shell::snapshot(gate, &history)?;
        let (found, warnings) = not_in_the_history(gate, &history, &snapshot)?;
        let locked = gate.lock(&history)?;
        if locked.generation() != generation && attempts.next().is_some() {
            continue;
        }
        locked.check_checkpoint_name(name)?;
        let revision = gate::observe(gate, &locked, &found)?;
        let file = [stored::encode(&Header { revision, time: now() }), stored::encode(&snapshot)].concat();
        locked.write_state(&file_of(name), &file, Durability::Synced)?;
        locked.add_checkpoint(name, revision)?;
        drop(locked);
        warnings.into_iter().for_each(|warning| gate.warn(warning));
        return Ok(Checkpoint::Added { name: name.into(), revision, is_new: !found.is_empty() });
    }
}

/// The uncommitted files, and those that the history knows, where it has them otherwise. The latter may be ignored ones.
fn not_in_the_history(gate: &Gate, history: &History, snapshot: &Tree) -> Result<(Vec<Change>, Vec<Notice>)> {
    let (project, commits) = (&gate.project, gate.project.commits()?);
    let (mut paths, mut found, mut warnings) = (history.known_paths()?, Vec::new(), Vec::new());
    paths.extend(snapshot.uncommitted().map(|(path, _)| path));
    paths.sort();
    paths.dedup();
    for path in paths.into_iter().filter(|path| project.may_read(path)) {
        let known = history.known_state(&path)?;
        let saved = match snapshot.get(&path) {
            Some(Entry::File(file)) if known == Some(file.state()) => continue,
            Some(Entry::File(file)) => tree::content(project, history, &commits, &file),
            _ => None,
        };
        let now = match saved.is_none().then(|| project.inspect(&path)).transpose()? {
            Some(DiskEntry::File(file)) => Some(file.content),
            Some(DiskEntry::TooLarge(size)) => {
                warnings.push(Notice::failed(Optional::ReadForCheckpoint, project.too_large(&path, size)));
                continue;
            }
            _ => saved,
        };
        if now.as_ref().map(Content::state) != known {
            found.push(Change::new(path, now.clone(), now));
        }
    }
    Ok((found, warnings))
}

pub(crate) fn remove(gate: &Gate, name: &str) -> Result<Checkpoint> {
    let history = gate.history()?;
    let locked = gate.lock(&history)?;
    let found = locked.checkpoints()?.into_iter().find(|(other, _)| other == name);
    let (name, revision) = found.ok_or_else(|| HistoryError::UnknownCheckpoint(name.into()))?;
    locked.remove_checkpoint(&name)?;
    locked.remove_state(&file_of(&name)).map(|()| Checkpoint::Removed { name, revision })
}

pub(crate) fn list(gate: &Gate) -> Result<Checkpoint> {
    let Some(history) = gate.history_if_any()? else { return Ok(Checkpoint::Listed(Vec::new())) };
    let mut all = Vec::new();
    for (name, revision) in history.checkpoints()? {
        let header = history.state::<Header>(&file_of(&name)).filter(|header| header.revision == revision);
        let time =
            header.map_or_else(|| history.record(revision).map(|record| record.time), |header| Ok(header.time))?;
        all.push((name, revision, time));
    }
    all.sort_by_key(|(_, _, time)| std::cmp::Reverse(*time));
    Ok(Checkpoint::Listed(all))
}

/// `None` for a tag that has no tree beside it.
fn tree_of(history: &History, name: &str, revision: Revision) -> Result<Option<Tree>> {
    let bytes = history.read_state(&file_of(name))?.unwrap_or_default();
    let header = stored::decode_first::<Header>(&bytes).filter(|(header, _)| header.revision == revision);
    Ok(header.and_then(|(_, rest)| stored::decode(rest)))
}

fn file_of(name: &str) -> String {
    format!("checkpoints/{}", digest(name))
}
