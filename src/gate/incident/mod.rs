//! Recovery's records: the breaker, incidents and evidence, and telling the rule's owner.

mod breaker;
mod evidence;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::words::json_line;
use crate::base::{
    ChangeError, Code, CommandFault, Control, Error, Evidence, Notice, ProjectPath, RecoveryOutcome, RecoveryReport,
    Refusal, Result, SessionId, digest, name_of, now,
};
use crate::repo::history::{History, Locked};
use crate::repo::project::Project;
use crate::repo::project::config::RecoveryMode;
use crate::verify::stage;

pub(crate) use breaker::{Attempt, Breaker, End, Incident, Origin, Reason, Review};
pub(crate) use evidence::{IncidentRecord, drop_shadow_evidence, id_in, sha256, uri};

const STATE: &str = "breaker";
/// Apart from the breaker, since every stale edit writes it, and without a sync.
const SHADOW: &str = "shadow";
/// The caller's result waits for `incident_command`.
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);

stored!(BTreeMap<RecoveryOutcome, u64>, "shadow 1");

pub(crate) fn load(history: &History) -> Result<Breaker> {
    let parse = |bytes: Vec<u8>| stored::decode(&bytes).unwrap_or_else(Breaker::unreadable);
    Ok(history.read_state(STATE)?.map_or_else(Breaker::default, parse))
}

/// Changes the breaker. `raise` gets the incidents once they are durable, or could not be made so.
pub(crate) fn update(
    locked: &Locked<'_>,
    raise: impl FnOnce(Vec<Incident>),
    update: impl FnOnce(&mut Breaker) -> Vec<Incident>,
) -> Result<()> {
    let mut breaker = load(locked)?;
    let raised = update(&mut breaker);
    let saved = locked.write_state(STATE, &stored::encode(&breaker), Durability::Synced);
    raise(raised);
    saved.map(drop)
}

pub(crate) fn shadow_outcomes(history: &History) -> BTreeMap<RecoveryOutcome, u64> {
    let mut counts = BTreeMap::from([(RecoveryOutcome::WouldRecover, 0), (RecoveryOutcome::Declined, 0)]);
    counts.append(&mut history.state(SHADOW).unwrap_or_default());
    counts
}

pub(crate) fn count_in_shadow(locked: &Locked<'_>, outcome: RecoveryOutcome) -> Result<()> {
    let mut counts = shadow_outcomes(locked);
    let count = counts.entry(outcome).or_default();
    *count = count.saturating_add(1);
    locked.write_state(SHADOW, &stored::encode(&counts), Durability::Cached).map(drop)
}

impl Origin {
    pub fn of(project: &Project, path: &ProjectPath, trace_id: Option<&str>) -> Origin {
        let rule = &project.config.recovery;
        let (rule_id, rule_version, owner) = (rule.id.clone(), rule.version.clone(), rule.owner.clone());
        Origin { rule_id, rule_version, owner, trace_id: trace_id.map(Into::into), path: path.to_string() }
    }

    pub fn fingerprint(&self, code: Code) -> String {
        digest(json!([self.rule_id, self.rule_version, self.path, code]).to_string())[..16].to_owned()
    }
}

/// It is an incident in any mode, and opens the breaker under `on`.
pub(crate) fn note_failed_rollback(
    project: &Project,
    locked: &Locked<'_>,
    session: &SessionId,
    origin: Origin,
    error: &Error,
    raise: impl FnOnce(Vec<Incident>),
) -> Result<()> {
    let mut reason = error.to_string();
    if let Refusal::Change(ChangeError::RollbackLeftFiles(files)) = error.refusal() {
        let kept = files.iter().filter_map(|file| Some((&file.path, file.old_bytes.as_ref()?)));
        reason.extend(kept.map(|(path, kept)| format!("; {path} was left alone, and its old bytes are at {kept}")));
    }
    let evidence = Evidence { diff_uri: uri(&digest(&reason)), ..Evidence::default() };
    let fingerprint = origin.fingerprint(Code::RollbackFailed);
    let recovery = RecoveryReport { outcome: RecoveryOutcome::Failed, reason, escalate: true, fingerprint, evidence };
    let (outside_diff, diff, verifiers) = Default::default();
    let (path, session) = (origin.path.clone(), session.to_string());
    let record = IncidentRecord { recovery, path, session, time: now(), outside_diff, diff, verifiers };
    let counted = update(locked, raise, |breaker| {
        let attempt = record.attempt(End::FailedRollback);
        let mut raised = Vec::from_iter(breaker.raise(Reason::RollbackFailed, &attempt, &origin));
        if project.config.recovery.mode == RecoveryMode::On {
            raised.extend(breaker.count(attempt, &origin));
        }
        raised
    });
    counted.and(record.save(locked, Durability::Synced))
}

/// Runs `incident_command`, and gives the warnings for the caller.
pub(crate) fn tell(project: &Project, control: &Control, incident: &Incident) -> Vec<Notice> {
    let (rule, mut warnings) = (&project.config.recovery, vec![Notice::Incident(name_of(incident.reason))]);
    let Some(command) = &rule.incident_command else { return warnings };
    let patience = COMMAND_PATIENCE.min(rule.timeout);
    let fault = match stage::shell(command, &project.root, json_line(&json!(incident)).as_bytes(), patience, control) {
        Ok(finished) if finished.exit_code == Some(0) => return warnings,
        Ok(finished) if finished.timed_out => CommandFault::TimedOut(patience),
        Ok(finished) => CommandFault::Failed(finished.output),
        Err(cause) => CommandFault::NotStarted(cause.into()),
    };
    warnings.push(Notice::IncidentCommand(fault));
    warnings
}
