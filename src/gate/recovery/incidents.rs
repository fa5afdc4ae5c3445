//! The breaker's state on disk, the commands that show and reset it, and telling the rule's owner.

use std::collections::BTreeMap;
use std::sync::PoisonError;
use std::time::Duration;

use serde_json::{Value, json};

use super::breaker::{Attempt, Breaker, End, Incident, Origin, Reason, Review};
use super::evidence::{self, Dossier, Evidence, Report};
use crate::disk::Durability;
use crate::gate::Gate;
use crate::gate::review::{ago, timestamp};
use crate::history::{History, digest, now};
use crate::outcome::{Code, Error, Outcome, Result, Terms, Warning, count, json_line, one_line};
use crate::project::ProjectPath;
use crate::project::config::RecoveryMode;
use crate::stage;

const STATE: &str = "breaker";
/// Apart from the breaker, since every stale edit writes it, and without a sync.
const SHADOW: &str = "shadow";
/// The caller's result waits for `incident_command`.
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);

pub(super) fn load(history: &History) -> Result<Breaker> {
    Ok(history.read_state(STATE)?.map_or_else(Breaker::default, |bytes| {
        serde_json::from_slice(&bytes).unwrap_or_else(|_| Breaker::unreadable())
    }))
}

fn shadow_outcomes(history: &History) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::from([("would_recover".to_owned(), 0), ("declined".to_owned(), 0)]);
    counts.append(
        &mut history
            .read_state(SHADOW)
            .ok()
            .flatten()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default(),
    );
    counts
}

pub(super) fn count_in_shadow(history: &History, outcome: &str) -> Result<()> {
    let mut counts = shadow_outcomes(history);
    *counts.entry(outcome.to_owned()).or_default() += 1;
    history.write_state_as(SHADOW, &serde_json::to_vec(&counts).unwrap_or_default(), Durability::Cached).map(drop)
}

impl Gate {
    /// Changes the breaker. Incidents are durable before anyone is told of them.
    pub(super) fn update_breaker(
        &self,
        history: &History,
        update: impl FnOnce(&mut Breaker) -> Vec<Incident>,
    ) -> Result<()> {
        let mut breaker = load(history)?;
        let raised = update(&mut breaker);
        let saved = history.write_state(STATE, &serde_json::to_vec(&breaker).unwrap_or_default());
        self.incidents_to_tell.lock().unwrap_or_else(PoisonError::into_inner).extend(raised);
        saved.map(drop)
    }

    pub(super) fn origin(&self, path: &ProjectPath, trace_id: Option<&str>) -> Origin {
        let rule = &self.project.config.recovery;
        Origin {
            rule_id: rule.id.clone(),
            rule_version: rule.version.clone(),
            owner: rule.owner.clone(),
            trace_id: trace_id.map(Into::into),
            path: path.to_string(),
        }
    }

    pub(super) fn fingerprint(&self, path: &ProjectPath, code: Code) -> String {
        let rule = &self.project.config.recovery;
        digest(json!([rule.id, rule.version, path, code]).to_string())[..16].to_owned()
    }

    /// It is an incident in any mode, and opens the breaker under `on`.
    pub(in crate::gate) fn note_failed_rollback(
        &self,
        history: &History,
        path: &ProjectPath,
        trace_id: Option<&str>,
        error: &Error,
    ) {
        let (fingerprint, time) = (self.fingerprint(path, Code::RollbackFailed), now());
        let reason = error.outcome().content(Terms::Flags);
        let evidence = Evidence { diff_uri: evidence::uri(&digest(&reason)), ..Evidence::default() };
        let attempt = Attempt {
            time,
            session: self.session.to_string(),
            fingerprint: fingerprint.clone(),
            end: End::FailedRollback,
            evidence_uri: evidence.diff_uri.clone(),
        };
        let recovery = Report { outcome: "failed".into(), reason, escalate: true, fingerprint, evidence };
        let dossier = Dossier {
            recovery,
            path: path.to_string(),
            session: attempt.session.clone(),
            time,
            outside_diff: String::new(),
            diff: String::new(),
            verifiers: Vec::new(),
        };
        let origin = self.origin(path, trace_id);
        let counted = self.update_breaker(history, |breaker| {
            let mut raised: Vec<_> = breaker.raise(Reason::RollbackFailed, &attempt, &origin).into_iter().collect();
            if self.project.config.recovery.mode == RecoveryMode::On {
                raised.extend(breaker.count(attempt, &origin));
            }
            raised
        });
        self.notice(counted.and(dossier.save(history, Durability::Synced)).err().map(not_kept));
    }

    /// Runs `incident_command` for what this request raised. No lock is held, so the command may call the gate.
    pub(in crate::gate) fn tell_of_incidents(&self) {
        let raised = std::mem::take(&mut *self.incidents_to_tell.lock().unwrap_or_else(PoisonError::into_inner));
        let rule = &self.project.config.recovery;
        for incident in raised {
            let (json, patience) = (json!(incident), COMMAND_PATIENCE.min(rule.timeout));
            self.notice([Warning::new(
                "incident",
                format!(
                    "raised an incident ({}); `editgate incidents` lists it",
                    json["reason"].as_str().unwrap_or_default()
                ),
            )]);
            let Some(command) = &rule.incident_command else { continue };
            let fault =
                match stage::shell(command, &self.project.root, json_line(&json).as_bytes(), patience, &self.control) {
                    Ok(finished) if finished.exit_code == Some(0) => continue,
                    Ok(finished) if finished.timed_out => {
                        format!("was ended after {}", humantime::format_duration(patience))
                    }
                    Ok(finished) => format!("failed: {}", one_line(finished.output.trim())),
                    Err(cause) => format!("could not be started: {cause}"),
                };
            self.notice([Warning::new(
                "incident_command_failed",
                format!("the incident is kept, but incident_command {fault}"),
            )]);
        }
    }

    /// The `breaker` field.
    pub(in crate::gate) fn breaker_field(&self, history: Option<&History>) -> Result<Value> {
        let (breaker, rule) = (history.map(load).transpose()?.unwrap_or_default(), &self.project.config.recovery);
        Ok(json!({
            "open": breaker.opened.is_some(),
            "reason": breaker.opened.as_ref().map(|opened| &opened.reason),
            "opened_at": breaker.opened.as_ref().map(|opened| timestamp(opened.time)),
            "cooldown_left_seconds": breaker.cooling_for(rule.cooldown, now()).as_secs(),
            "mode": match rule.mode { RecoveryMode::Off => "off", RecoveryMode::Shadow => "shadow", RecoveryMode::On => "on" },
            "outcomes": breaker.outcomes,
            "shadow": history.map(shadow_outcomes).unwrap_or_default(),
            "reviewed_by": breaker.last_review.as_ref().map(|review| &review.by),
            "reviewed_at": breaker.last_review.as_ref().map(|review| timestamp(review.time)),
        }))
    }

    pub fn breaker_status(&self) -> Result<Outcome> {
        let field = self.breaker_field(self.history_if_any()?.as_ref())?;
        let mode = field["mode"].as_str().unwrap_or_default();
        let mut outcome = Outcome::ok(match field["reason"].as_str() {
            Some(reason) => format!("the breaker is open, so no stale edit is recovered: {reason}"),
            None => format!("the breaker is closed; recovery mode is {mode}"),
        });
        for (label, name) in [("in shadow", "shadow"), ("when on", "outcomes")] {
            let counts: Vec<_> = field[name]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(outcome, number)| format!("{number} {outcome}"))
                .collect();
            if !counts.is_empty() {
                outcome = outcome.text(format!("{label}: {}", counts.join(", ")));
            }
        }
        if field["open"] == true {
            outcome = outcome
                .text("Look at `editgate incidents`, then close it with `editgate breaker reset --reviewed-by NAME`.");
        }
        Ok(outcome.field("breaker", field))
    }

    pub fn reset_breaker(&self, reviewed_by: &str, force: bool) -> Result<Outcome> {
        self.refuse_inside_the_stage()?;
        if reviewed_by.trim().is_empty() {
            return Err(Error::bad_request(
                "--reviewed-by is empty",
                "Give the name of whoever looked at the incidents.",
            ));
        }
        let history = self.history()?;
        let breaker = load(&history)?;
        let left = breaker.cooling_for(self.project.config.recovery.cooldown, now());
        if let Some(opened) = breaker.opened.filter(|_| !force && !left.is_zero()) {
            let message = format!(
                "the breaker opened {}, and cools down for another {}",
                ago(opened.time),
                humantime::format_duration(left)
            );
            return Err(Error::new(
                Code::CoolingDown,
                message,
                "Reset it once that time has passed, or now with --force.",
            ));
        }
        self.update_breaker(&history, |breaker| {
            breaker.reset(Review { time: now(), by: reviewed_by.to_owned() });
            Vec::new()
        })?;
        Ok(Outcome::ok(format!("the breaker is closed, reviewed by {reviewed_by}"))
            .field("breaker", self.breaker_field(Some(&history))?))
    }

    pub fn incidents(&self) -> Result<Outcome> {
        let incidents = self.history_if_any()?.as_ref().map(load).transpose()?.unwrap_or_default().incidents;
        let mut outcome = Outcome::ok(count(incidents.len(), "incident"));
        for incident in &incidents {
            let reason = json!(incident.reason);
            let (path, attempts) = (one_line(&incident.origin.path), count(incident.attempts, "attempt"));
            outcome = outcome.text(format!(
                "{}  {}  {path}, after {attempts}",
                incident.time,
                reason.as_str().unwrap_or_default()
            ));
            outcome = incident
                .evidence_uris
                .iter()
                .fold(outcome, |outcome, uri| outcome.text(format!("  editgate show {uri}")));
        }
        Ok(outcome.field("incidents", incidents))
    }
}

pub(super) fn not_kept(error: Error) -> Warning {
    Warning::new(error.code().name(), format!("recovery's records could not be kept: {error}"))
}
