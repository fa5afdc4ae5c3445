//! What is kept of every attempt at recovery. It lies beside the history's git files, so `git gc` leaves it alone.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Attempt, End};
use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::words::hex;
use crate::base::{RecoveryOutcome, RecoveryReport, Result, VerifierReport};
use crate::repo::history::{History, Locked};

const SCHEME: &str = "editgate://evidence/";
const DIRECTORY: &str = "evidence";

#[derive(Serialize, Deserialize)]
pub(crate) struct IncidentRecord {
    pub recovery: RecoveryReport,
    pub path: String,
    pub session: String,
    pub time: i64,
    /// What changed outside the gate since the read.
    pub outside_diff: String,
    /// What the attempt did, or would have done.
    pub diff: String,
    pub verifiers: Vec<VerifierReport>,
}

stored!(IncidentRecord, "evidence 1");

pub(crate) fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex(&Sha256::digest(bytes)))
}

pub(crate) fn uri(id: &str) -> String {
    format!("{SCHEME}{id}")
}

/// `None` if `name` is no evidence URI.
pub(crate) fn id_in(name: &str) -> Option<&str> {
    name.strip_prefix(SCHEME)
}

impl IncidentRecord {
    pub fn save(&self, locked: &Locked<'_>, durability: Durability) -> Result<()> {
        let name = format!("{DIRECTORY}/{}", self.recovery.evidence.diff_uri.trim_start_matches(SCHEME));
        locked.write_state(&name, &stored::encode(self), durability).map(drop)
    }

    pub fn load(history: &History, id: &str) -> Option<IncidentRecord> {
        let id = Some(id).filter(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
        history.state(&format!("{DIRECTORY}/{id}"))
    }

    /// As the breaker counts it.
    pub fn attempt(&self, end: End) -> Attempt {
        let (fingerprint, evidence_uri) = (self.recovery.fingerprint.clone(), self.recovery.evidence.diff_uri.clone());
        Attempt { time: self.time, session: self.session.clone(), fingerprint, end, evidence_uri }
    }
}

/// Drops the evidence, up to the time `until`, of edits that were not tried again and that the breaker does not name.
/// Shadow mode leaves some for every stale edit.
pub(crate) fn drop_shadow_evidence(locked: &Locked<'_>, until: i64) -> Result<()> {
    let breaker = super::load(locked)?;
    let named: std::collections::HashSet<_> = breaker.evidence_uris().collect();
    for id in locked.list_states(DIRECTORY)? {
        let is_shadow = |record: IncidentRecord| {
            record.time <= until
                && matches!(record.recovery.outcome, RecoveryOutcome::WouldRecover | RecoveryOutcome::Declined)
        };
        if !named.contains(&uri(&id)) && IncidentRecord::load(locked, &id).is_none_or(is_shadow) {
            locked.remove_state(&format!("{DIRECTORY}/{id}"))?;
        }
    }
    Ok(())
}
