//! `checkpoint`: a name for the present state.

use crate::error::{HistoryError, Result};
use crate::gate::{self, Gate};
use crate::history::Revision;
use crate::project::{Change, Content, DiskEntry};
use crate::report::Warning;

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
}

pub(crate) fn checkpoint(gate: &Gate, name: &str) -> Result<Checkpoint> {
    gate.refuse_inside_the_stage()?;
    let (project, history) = (&gate.project, gate.history()?);
    let locked = gate.lock(&history)?;
    locked.check_checkpoint_name(name)?;
    let mut found = Vec::new();
    for path in locked.known_paths()?.into_iter().filter(|path| project.may_read(path)) {
        let now = match project.inspect(&path)? {
            DiskEntry::File(file) => Some(file.content),
            DiskEntry::TooLarge(size) => {
                let message = format!("{}, so the checkpoint has it as last seen", project.too_large(&path, size));
                gate.warn(Warning::new("too_large", message));
                continue;
            }
            _ => None,
        };
        if now.as_ref().map(Content::state) != locked.known_state(&path)? {
            found.push(Change::new(path, now.clone(), now));
        }
    }
    let revision = gate::observe(gate, &locked, &found)?;
    locked.add_checkpoint(name, revision)?;
    Ok(Checkpoint::Added { name: name.into(), revision, is_new: !found.is_empty() })
}

pub(crate) fn remove_checkpoint(gate: &Gate, name: &str) -> Result<Checkpoint> {
    let history = gate.history()?;
    let locked = gate.lock(&history)?;
    let found = locked.checkpoints()?.into_iter().find(|(other, _)| other == name);
    let (name, revision) = found.ok_or_else(|| HistoryError::UnknownCheckpoint(name.into()))?;
    locked.remove_checkpoint(&name).map(|()| Checkpoint::Removed { name, revision })
}
