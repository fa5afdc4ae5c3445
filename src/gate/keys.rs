//! Idempotency keys. A key is a trailer of its revision, so it is exactly as durable, and lasts as long.

use super::{Gate, report};
use crate::history::{History, Key, Transaction};
use crate::outcome::{Code, Error, Outcome, Result, one_line};
use crate::project::Change;
use crate::request::{ChangeOptions, Keyed};

const MAX_KEY_BYTES: usize = 4096;

impl Gate {
    /// The request's key, if it has one.
    pub(super) fn key_for(&self, options: &ChangeOptions, request: Keyed) -> Result<Option<Key>> {
        let name = match (&options.key, &options.trace_id, &options.call_id) {
            (Some(key), ..) => key.clone(),
            (None, Some(trace), Some(call)) if !trace.is_empty() && !call.is_empty() => {
                format!("{trace}:{call}:{}", self.project.config.recovery.version)
            }
            _ => return Ok(None),
        };
        if name.is_empty() || name.len() > MAX_KEY_BYTES {
            let message = format!("a key has 1 to {MAX_KEY_BYTES} bytes, and this one has {}", name.len());
            return Err(Error::bad_request(message, "Give a key that names this one request, or none."));
        }
        // Relative paths mean other files from another directory.
        let directory =
            self.project.cwd.strip_prefix(&self.project.root).map(|path| path.to_string_lossy()).unwrap_or_default();
        Ok(Some(Key { name, request: request.digest(&directory) }))
    }

    /// The first result, if a revision was made under the key.
    pub(super) fn replay(&self, history: &History, key: Option<&Key>) -> Result<Option<Outcome>> {
        let Some(key) = key else { return Ok(None) };
        let Some(revision) = history.revision_of_key(&key.name)? else { return Ok(None) };
        let Some(record) = history.find_record(revision)? else { return Ok(None) };
        if !record.keys.contains(key) {
            return Err(reused(key, &format!("revision {}", revision.short())));
        }
        let changes: Result<Vec<_>> =
            record.files.iter().map(|file| history.change(&file.path, file.before, file.after)).collect();
        let outcome = match changes {
            Ok(changes) => report::landed(&self.project, revision, &record, &changes),
            // The replaced bytes may have been dropped. That the change landed is what counts.
            Err(_) => report::landed_without_diff(&self.project, revision, &record),
        };
        Ok(Some(replayed(self.with_past_recovery(history, revision, outcome))))
    }

    /// The first result, if the open transaction holds a change under the key.
    pub(super) fn replay_held(
        &self,
        history: &History,
        open: Option<&Transaction>,
        key: Option<&Key>,
    ) -> Result<Option<Outcome>> {
        let (Some(open), Some(key)) = (open, key) else { return Ok(None) };
        let Some(held) = open.keys.iter().find(|held| held.key.name == key.name) else { return Ok(None) };
        if held.key != *key {
            return Err(reused(key, "a change that the open transaction holds"));
        }
        let session = history.session(&self.session);
        let changes = held.files.iter().map(|(path, before, after)| {
            Ok(Change::new(path.clone(), session.held_content(*before)?, session.held_content(*after)?))
        });
        Ok(Some(replayed(report::held(&self.project, &changes.collect::<Result<Vec<_>>>()?, open))))
    }
}

fn replayed(outcome: Outcome) -> Outcome {
    outcome
        .field("replayed", true)
        .text("This is the result of an earlier request with the same key. Nothing was done again.")
}

pub(super) fn reused(key: &Key, by: &str) -> Error {
    Error::new(
        Code::KeyReused,
        format!("the key `{}` was used for another request: {by}", one_line(&key.name)),
        "Repeat this request with a --key (or --call-id) of its own.",
    )
    .in_json("Repeat this request with a \"key\" (or \"call_id\") of its own.")
}
