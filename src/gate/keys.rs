//! Idempotency keys. A key is a trailer of its revision, so it is exactly as durable, and lasts as long.

use super::{Applied, Gate, Status};
use crate::base::{ChangeError, KeyOwner, Result};
use crate::content::change::Change;
use crate::content::request::{ChangeOptions, Keyed};
use crate::repo::history::{History, Key, Record};

const MAX_KEY_BYTES: usize = 4096;

/// The request's key, if it has one. Options do not tell one request from another, since a retry may well name another
/// version or lift a guard.
pub(crate) fn key_for(gate: &Gate, options: &ChangeOptions, request: Keyed<'_>) -> Result<Option<Key>> {
    let project = &gate.project;
    let name = match (&options.key, &options.trace_id, &options.call_id) {
        (Some(key), ..) => key.clone(),
        (None, Some(trace), Some(call)) if !trace.is_empty() && !call.is_empty() => {
            format!("{trace}:{call}:{}", project.config.recovery.version)
        }
        _ => return Ok(None),
    };
    if name.is_empty() || name.len() > MAX_KEY_BYTES {
        return Err(ChangeError::KeyLength { bytes: name.len(), max_bytes: MAX_KEY_BYTES }.into());
    }
    // Relative paths mean other files from another directory.
    let directory = project.cwd.strip_prefix(&project.root).map(|path| path.to_string_lossy()).unwrap_or_default();
    Ok(Some(Key { name, request: request.digest(&directory) }))
}

/// The first result, if a revision was made under the key.
pub(crate) fn replay(gate: &Gate, history: &History, key: Option<&Key>) -> Result<Option<Applied>> {
    let Some(key) = key else { return Ok(None) };
    let Some(revision) = history.revision_of_key(&key.name)? else { return Ok(None) };
    let Some(record) = history.find_record(revision)? else { return Ok(None) };
    if !record.keys.contains(key) {
        return Err(ChangeError::KeyReused { key: key.name.clone(), by: KeyOwner::Revision(revision) }.into());
    }
    // The replaced bytes may have been dropped. That the change landed is what counts.
    let changes: Result<_> =
        record.files.iter().map(|file| history.change(&file.path, file.before, file.after)).collect();
    let first = Applied::new(&gate.project, Status::Landed(revision), record, changes.unwrap_or_default());
    Ok(Some(Applied { is_replay: true, ..first }))
}

/// The first result, if the open transaction holds a change under the key.
pub(super) fn replay_held(gate: &Gate, history: &History, key: Option<&Key>) -> Result<Option<Applied>> {
    let (Some(key), session) = (key, history.session(&gate.session)) else { return Ok(None) };
    let Some(open) = session.transaction()? else { return Ok(None) };
    let Some(held) = open.keys.iter().find(|held| held.key.name == key.name) else { return Ok(None) };
    if held.key != *key {
        return Err(ChangeError::KeyReused { key: key.name.clone(), by: KeyOwner::HeldChange }.into());
    }
    let changes = held.files.iter().map(|(path, before, after)| {
        Ok(Change::new(path.clone(), session.held_content(*before)?, session.held_content(*after)?))
    });
    let status = Status::Held(open.changed().count());
    let first = Applied::new(&gate.project, status, Record::default(), changes.collect::<Result<_>>()?);
    Ok(Some(Applied { is_replay: true, failing: open.failing, ..first }))
}
