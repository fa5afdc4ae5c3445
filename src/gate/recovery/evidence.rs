//! What is kept of every attempt. It lies beside the history's git files, so `gc` leaves it alone.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::disk::Durability;
use crate::gate::Gate;
use crate::history::{History, hex};
use crate::outcome::{Block, Code, Error, Outcome, Result, VerifierReport};

const SCHEME: &str = "editgate://evidence/";

/// The `recovery` field of a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Report {
    pub outcome: String,
    pub reason: String,
    pub escalate: bool,
    pub fingerprint: String,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub before_digest: Option<String>,
    pub after_digest: Option<String>,
    pub diff_uri: String,
    pub verification_command: Option<String>,
    pub verification_exit_status: Option<i32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Dossier {
    pub recovery: Report,
    pub path: String,
    pub session: String,
    pub time: i64,
    /// What changed outside the gate since the read.
    pub outside_diff: String,
    /// What the attempt did, or would have done.
    pub diff: String,
    pub verifiers: Vec<VerifierReport>,
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    format!("sha256:{}", hex(&Sha256::digest(bytes)))
}

pub(super) fn uri(id: &str) -> String {
    format!("{SCHEME}{id}")
}

impl Dossier {
    pub fn save(&self, history: &History, durability: Durability) -> Result<()> {
        let id = self.recovery.evidence.diff_uri.trim_start_matches(SCHEME);
        history
            .write_state_as(&format!("evidence/{id}"), &serde_json::to_vec(self).unwrap_or_default(), durability)
            .map(drop)
    }

    pub fn load(history: &History, id: &str) -> Option<Dossier> {
        let id = Some(id).filter(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
        serde_json::from_slice(&history.read_state(&format!("evidence/{id}")).ok()??).ok()
    }
}

impl Gate {
    /// `None` if `name` is no evidence URI.
    pub(in crate::gate) fn show_evidence(&self, history: &History, name: &str) -> Option<Result<Outcome>> {
        let Some(dossier) = Dossier::load(history, name.strip_prefix(SCHEME)?) else {
            return Some(Err(Error::new(
                Code::NotFound,
                format!("this project has no evidence at {name}"),
                "Take a URI from `editgate incidents`.",
            )));
        };
        let Dossier { recovery, path, session, time, outside_diff, diff, verifiers } = dossier;
        let mut outcome = Outcome::ok(format!("{} for {path}: {}", recovery.outcome, recovery.reason)).text(format!(
            "session {session}, {}, fingerprint {}",
            crate::gate::review::timestamp(time),
            recovery.fingerprint
        ));
        let is_visible = crate::project::ProjectPath::new(&path)
            .is_some_and(|path| self.project.permit(&path, crate::project::Access::Read).is_ok());
        for (title, diff) in [("\nChanged outside the gate:", outside_diff), ("\nThe attempt:", diff)] {
            if is_visible && !diff.is_empty() {
                outcome = outcome.text(title).block(Block::Diff(diff));
            }
        }
        for report in &verifiers {
            outcome = outcome.text(format!("\n$ {}\n{}", report.command, report.output));
        }
        Some(Ok(Outcome { verifiers, ..outcome.field("recovery", recovery) }))
    }
}
