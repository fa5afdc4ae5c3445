//! A session's changes that have landed, and that some verifier has yet to see.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Record, Session, SessionWriter};
use crate::base::stored::stored;
use crate::base::{ProjectPath, Result, State};

const NOTE: &str = "deferred";

/// One or more changes of a file, with nobody else's between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Deferred {
    pub path: ProjectPath,
    pub before: Option<State>,
    pub after: Option<State>,
    pub moved_from: Option<ProjectPath>,
    /// The names of the verifiers that have yet to see it.
    pub deferred: BTreeSet<String>,
    /// Of the last change, in seconds since 1970.
    pub time: i64,
    #[serde(default)]
    pub is_uncertain: bool,
}

stored!(Vec<Deferred>, "deferred 1");

impl Deferred {
    /// None if the revision was verified in full.
    pub fn all_of(record: &Record) -> Vec<Deferred> {
        let sources: BTreeMap<_, _> = record.moves.iter().map(|(from, to)| (to, from)).collect();
        let files = record.files.iter().filter(|_| !record.deferred.is_empty());
        let steps = files.map(|file| Deferred {
            path: file.path.clone(),
            before: file.before,
            after: file.after,
            moved_from: sources.get(&file.path).map(|from| (*from).clone()),
            deferred: record.deferred.iter().cloned().collect(),
            time: record.time,
            is_uncertain: record.is_uncertain(),
        });
        steps.collect()
    }
}

impl Session<'_> {
    /// Each file's oldest first.
    pub fn unverified(&self) -> Result<Vec<Deferred>> {
        match self.note(NOTE) {
            Some(steps) => Ok(steps),
            // The note is damaged, so it is not known what has been verified since.
            None if self.has_note(NOTE) => {
                let records = self.history.walk_session(self.id.as_str())?.collect::<Result<Vec<_>>>()?;
                Ok(records.iter().rev().flat_map(|(_, record)| Deferred::all_of(record)).collect())
            }
            None => Ok(Vec::new()),
        }
    }
}

impl SessionWriter<'_> {
    /// Adding the same steps twice is harmless.
    pub(super) fn add_unverified(&self, added: &[Deferred]) -> Result<()> {
        if added.is_empty() {
            return Ok(());
        }
        let mut steps = self.unverified()?;
        let newest: BTreeMap<_, _> = steps.iter().enumerate().map(|(at, step)| (step.path.clone(), at)).collect();
        for step in added {
            match newest.get(&step.path).map(|at| &mut steps[*at]) {
                Some(last) if last.after == step.before && last.is_uncertain == step.is_uncertain => {
                    (last.after, last.time) = (step.after, step.time);
                    last.deferred.extend(step.deferred.iter().cloned());
                    last.moved_from = step.moved_from.clone().or(last.moved_from.take());
                }
                Some(last) if (last.after, last.time) == (step.after, step.time) => {}
                _ => steps.push(step.clone()),
            }
        }
        self.set_note(NOTE, &steps)
    }

    pub fn forget_unverified(&self, is_verified: impl Fn(&Deferred) -> bool) -> Result<()> {
        let mut steps = self.unverified()?;
        let any = steps.extract_if(.., |step| is_verified(step)).count() > 0;
        if any { self.set_note(NOTE, &steps) } else { Ok(()) }
    }
}
