//! What a session has been told of its failures. Telling it the same again would never let it stop.

use serde::{Deserialize, Serialize};

use crate::base::stored::stored;
use crate::base::{Result, Revision};
use crate::gate::Gate;
use crate::repo::history::History;

const NOTE: &str = "told";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Told {
    /// What failed at the last stop, and the session's newest certain revision then.
    pub(super) failures: Vec<String>,
    pub(super) newest: Option<Revision>,
    /// A digest of the work that was owed at the last stop, if every verifier gave an answer.
    pub(super) answered: Option<String>,
    /// The turn of that stop.
    pub(super) turn: Option<String>,
    /// A digest of the held changes that it was reminded of.
    pub(super) held: Option<String>,
    /// The history's head when it first heard of a failure that has not been seen to go away.
    pub(super) failing_since: Option<Revision>,
}

stored!(Told, "told 2");

impl Told {
    pub(super) fn read(gate: &Gate, history: &History) -> Told {
        history.session(&gate.session).note(NOTE).unwrap_or_default()
    }

    pub(super) fn write(&self, gate: &Gate, history: &History) -> Result<()> {
        gate.lock(history)?.session_writer(&gate.session).set_note(NOTE, self)
    }

    pub fn note_failure(gate: &Gate, history: &History) -> Result<()> {
        let told = Told::read(gate, history);
        told.failing_since
            .map_or_else(|| Told { failing_since: Some(history.head()?), ..told }.write(gate, history), |_| Ok(()))
    }
}
