//! Finishing or taking back what an interrupted landing left, before any command looks at the project.

use super::swap::Swap;
use crate::base::{ChangeError, Error, Notice, Optional, OrLog, ProjectPath, Result};
use crate::gate::{Gate, incident};
use crate::repo::history::{Journal, JournalEntry, Locked};

/// Also repairs every recent revision from the journal.
pub(crate) fn settle(gate: &Gate, locked: &Locked<'_>) -> Result<()> {
    let mut journal = locked.journal()?;
    let replayed = journal.replay()?;
    for entry in &replayed.committed {
        // The change has landed, so a temporary file that will not go must not block every later command.
        if let Err(error) =
            Swap::new(&gate.project, locked, &entry.intent, &[]).remove_temporaries(|warning| gate.warn(warning))
        {
            gate.warn(Notice::failed(Optional::RemoveTemporaries, error));
        }
    }
    let Some(entry) = replayed.interrupted else { return journal.close() };
    let changes = entry.intent.files.iter().map(|file| locked.change(&file.path, file.before, file.after));
    let changes = changes.collect::<Result<Vec<_>>>()?;
    take_back(gate, &mut journal, &entry, &Swap::new(&gate.project, locked, &entry.intent, &changes))?;
    if !changes.is_empty() {
        gate.warn(Notice::RolledBack { files: changes.len(), session: entry.intent.session.clone() });
    }
    Ok(())
}

/// Reverses the files, and then forgets the intent. If they cannot be reversed it stays, for the next command.
pub(super) fn take_back(gate: &Gate, journal: &mut Journal<'_>, entry: &JournalEntry, swap: &Swap<'_>) -> Result<()> {
    let failed = |path: ProjectPath, failure: ChangeError| {
        let error = Error::from(failure);
        let origin = incident::Origin::of(&gate.project, &path, entry.intent.trace_id.as_deref());
        let noted =
            incident::note_failed_rollback(&gate.project, swap.history, &gate.session, origin, &error, |raised| {
                gate.raise(raised)
            });
        noted.unwrap_or_else(|cause| gate.warn(Notice::failed(Optional::KeepIncident, cause)));
        error
    };
    let left_alone = swap.reverse(|warning| gate.warn(warning)).map_err(|cause| {
        let path = swap.changes.first().map_or_else(ProjectPath::root, |change| change.path.clone());
        failed(path, ChangeError::RollbackFailed(cause))
    })?;
    // Noted first, so that a crash here cannot swallow it.
    let first = left_alone.first().map(|file| file.path.clone());
    let error = first.map(|path| failed(path, ChangeError::RollbackLeftFiles(left_alone)));
    // Should this fail, the next command finds the files old already.
    journal.abandon(entry).and_then(|()| journal.close()).or_log("close the journal after a rollback");
    error.map_or(Ok(()), Err)
}
