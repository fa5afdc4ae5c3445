//! Recovery from a stale edit: one more attempt, on the current bytes, with the guards and verifiers of any change.

mod breaker;
mod rule;

use std::time::Instant;

use crate::base::disk::Durability;
use crate::base::{
    ChangeError, Code, Content, Error, Evidence, Note, Notice, Optional, OrLog, ProjectPath, Recovery, RecoveryOutcome,
    RecoveryReport, Refusal, Result, VerifierReport, digest, name_of, now,
};
use crate::commands::change::Changed;
use crate::content::change::Change;
use crate::content::request::{ChangeOptions, ChangeRequest, Expectation, Expected, Operation};
use crate::gate::incident::{self, End, IncidentRecord, Origin};
use crate::gate::{Gate, Status};
use crate::repo::project::config::RecoveryMode;
use crate::repo::project::{Access, LastLink, Project};

pub(crate) use breaker::{BreakerStatus, Incidents, Reset, breaker_status, incidents, reset_breaker};

const CLEAR: &str = "the old text is unique, and the outside change is clear of it";

/// A stale refusal, and what the rule makes of it.
struct Case {
    path: ProjectPath,
    read: Option<Content>,
    now: Option<Content>,
    /// The same edits and overrides on the same bytes are the same attempt.
    attempt_id: String,
    /// The file with the edits made, or why they are not to be.
    rebased: Result<Content, String>,
    is_breaker_open: bool,
}

/// Has `send` make the change, and if that is stale and the rule allows it, once more.
pub(crate) fn with_recovery(
    gate: &Gate,
    request: &ChangeRequest,
    send: impl Fn(&Gate, &ChangeRequest) -> Result<Changed>,
) -> Result<Changed> {
    let rule = &gate.project.config.recovery;
    let stale = match send(gate, request) {
        Ok(changed) => return Ok(with_past_recovery(gate, changed)),
        Err(error) if rule.mode == RecoveryMode::Off || edits_of(request).0.is_empty() => return Err(error),
        // What is stale is an earlier change, which this one has joined.
        Err(error) if error.0.notes.iter().any(|note| matches!(note, Note::Held { .. })) => return Err(error),
        Err(error) => error,
    };
    let Some(mut case) = examine(gate, request, &stale).or_log("examine a stale edit").flatten() else {
        return Err(stale);
    };
    let mut result = Err(stale);
    let (outcome, end, reason) = match (&case.rebased, &case.now) {
        _ if case.is_breaker_open => (RecoveryOutcome::BreakerOpen, End::NotTried, "the breaker is open".to_owned()),
        (Err(why), _) => (RecoveryOutcome::Declined, End::Declined, why.clone()),
        (Ok(_), Some(current)) if rule.mode == RecoveryMode::On => {
            let expect = vec![Expectation { path: None, version: Expected::Prefix(current.version.to_string()) }];
            let options = ChangeOptions { expect, ..request.options.clone() };
            let again = ChangeRequest { operations: request.operations.clone(), options };
            result = send(&gate.until(Instant::now() + gate.control.within(rule.timeout)), &again);
            match &result {
                Ok(changed) if changed.applied.is_replay => return result.map(|first| with_past_recovery(gate, first)),
                Ok(_) if request.options.dry_run => (RecoveryOutcome::WouldRecover, End::Declined, CLEAR.to_owned()),
                Ok(changed) => {
                    // A fixer may have had the last word on what landed.
                    let landed = changed.applied.changes.first().and_then(|change| change.after.clone());
                    case.rebased = landed.map_or(case.rebased, Ok);
                    (RecoveryOutcome::Recovered, End::Recovered, CLEAR.to_owned())
                }
                Err(error) if error.code().exit_status() == Code::VerifyFailed.exit_status() => {
                    (RecoveryOutcome::Failed, End::FailedVerification, error.to_string())
                }
                Err(error) => (RecoveryOutcome::Failed, End::FailedOtherwise, error.to_string()),
            }
        }
        (Ok(_), _) => (RecoveryOutcome::WouldRecover, End::Declined, CLEAR.to_owned()),
    };
    let record = record_of(gate, &case, &result, outcome, reason);
    let code = result.as_ref().map_or_else(Error::code, |_| Code::Ok);
    keep(gate, &case, &record, end, &request.options, code)
        .unwrap_or_else(|error| gate.warn(Notice::failed(Optional::KeepIncident, error)));
    let recovery = explanation(&gate.project, record, rule.mode == RecoveryMode::Shadow);
    match result {
        Ok(changed) => Ok(Changed { recovery: Some(recovery), ..changed }),
        Err(error) => Err(error.noting(Note::Recovery(recovery.into()))),
    }
}

/// `None` unless the refusal is of a stale file.
fn examine(gate: &Gate, request: &ChangeRequest, refusal: &Error) -> Result<Option<Case>> {
    let Refusal::Change(ChangeError::Stale { path, read, .. }) = refusal.refusal() else { return Ok(None) };
    let (project, history) = (&gate.project, gate.history()?);
    let (breaker, now) = (incident::load(&history)?, project.load(path)?);
    let read = read.zip(now.as_ref()).and_then(|(version, now)| {
        Some(Content { bytes: history.kept_bytes(version)?.into(), version, mode: now.mode })
    });
    let attempt = (path, now.as_ref().map(|now| now.version), edits_of(request).0, &request.options.allow);
    let attempt_id = digest(serde_json::to_vec(&attempt).unwrap_or_default());
    let rebased = match (&read, &now) {
        _ if breaker.has_failed_before(&attempt_id) => Err("this same attempt has failed before".to_owned()),
        (Some(read), Some(now)) => apply_rule(project, request, path, read, now),
        (_, None) => Err("the file has been deleted".to_owned()),
        (None, _) => Err("the text that was read is not known".to_owned()),
    };
    let is_breaker_open = breaker.opened.is_some() && project.config.recovery.mode == RecoveryMode::On;
    Ok(Some(Case { path: path.clone(), read, now, attempt_id, rebased, is_breaker_open }))
}

fn apply_rule(
    project: &Project,
    request: &ChangeRequest,
    path: &ProjectPath,
    read: &Content,
    now: &Content,
) -> Result<Content, String> {
    let (rule, (edits, replaces_all)) = (&project.config.recovery, edits_of(request));
    let is_this_file =
        |given| project.resolve(given, LastLink::Follow, Access::Write).is_ok_and(|found| found == *path);
    let expected = request.options.expect.iter().filter_map(|expect| expect.path.as_deref());
    if edits.len() < request.operations.len()
        || !request.operations.iter().map(Operation::path).chain(expected).all(is_this_file)
    {
        return Err("the request does more than edit one file".into());
    } else if replaces_all {
        return Err("the edit replaces every match".into());
    } else if rule.paths.as_ref().is_some_and(|paths| !paths.covers(path.as_str())) {
        return Err("[recovery] paths does not cover the file".into());
    }
    let declared = project.declared_encoding(path, request.options.encoding).ok().flatten();
    Ok(project.content(rule::rebase(&read.bytes, &now.bytes, &edits, declared, rule.max_lines)?, now.mode))
}

fn record_of(
    gate: &Gate,
    case: &Case,
    result: &Result<Changed>,
    outcome: RecoveryOutcome,
    reason: String,
) -> IncidentRecord {
    let rebased = case.rebased.as_ref().ok().filter(|_| !case.is_breaker_open);
    let diff = |before: Option<&Content>, after: Option<&Content>| match before.and(after) {
        Some(_) => gate.project.diff(&[Change::new(case.path.clone(), before.cloned(), after.cloned())]).text,
        None => String::new(),
    };
    let id = match result.as_ref().map(|changed| changed.applied.status) {
        Ok(Status::Landed(revision)) => revision.to_string(),
        // A blind retry that ends the same way adds no evidence.
        _ => digest(format!("{} {} {reason} {}", case.attempt_id, name_of(outcome), gate.session)),
    };
    let verifiers: &[VerifierReport] =
        result.as_ref().map_or_else(Error::verifiers, |changed| &changed.applied.record.verifiers);
    let commands: Vec<_> = verifiers.iter().map(|report| report.command.as_str()).collect();
    let exit_codes = verifiers.iter().map(|report| report.exit_code);
    let evidence = Evidence {
        before_digest: case.now.as_ref().map(|now| incident::sha256(&now.bytes)),
        after_digest: rebased.map(|rebased| incident::sha256(&rebased.bytes)),
        diff_uri: incident::uri(&id),
        verification_command: (!commands.is_empty()).then(|| commands.join(" && ")),
        verification_exit_status: exit_codes
            .reduce(|first, next| if first == Some(0) { next } else { first })
            .flatten(),
    };
    let escalate = !matches!(outcome, RecoveryOutcome::Recovered | RecoveryOutcome::WouldRecover);
    let fingerprint = Origin::of(&gate.project, &case.path, None).fingerprint(Code::Stale);
    IncidentRecord {
        recovery: RecoveryReport { outcome, reason, escalate, fingerprint, evidence },
        path: case.path.to_string(),
        session: gate.session.to_string(),
        time: now(),
        outside_diff: diff(case.read.as_ref(), case.now.as_ref()),
        diff: diff(case.now.as_ref(), rebased),
        verifiers: verifiers.to_vec(),
    }
}

fn keep(
    gate: &Gate,
    case: &Case,
    record: &IncidentRecord,
    end: End,
    options: &ChangeOptions,
    code: Code,
) -> Result<()> {
    let (history, outcome) = (gate.history()?, record.recovery.outcome);
    let locked = gate.lock(&history)?;
    if options.dry_run || gate.control.is_cancelled() {
        return record.save(&locked, Durability::Cached);
    }
    if gate.project.config.recovery.mode == RecoveryMode::Shadow {
        return record.save(&locked, Durability::Cached).and_then(|()| incident::count_in_shadow(&locked, outcome));
    }
    record.save(&locked, Durability::Synced)?;
    let count = |breaker: &mut incident::Breaker| {
        *breaker.outcomes.entry(outcome).or_default() += 1;
        // A busy lock or a full disk says nothing about the attempt itself.
        if outcome == RecoveryOutcome::Failed && !matches!(code, Code::Busy | Code::Io) {
            breaker.remember_failure(case.attempt_id.clone());
        }
        breaker.count(record.attempt(end), &Origin::of(&gate.project, &case.path, options.trace_id.as_deref()))
    };
    incident::update(&locked, |raised| gate.raise(raised), count)
}

/// Gives a replayed result the recovery that the first one had.
fn with_past_recovery(gate: &Gate, changed: Changed) -> Changed {
    let (Status::Landed(revision), true) = (changed.applied.status, changed.applied.is_replay) else { return changed };
    let record = gate.history().ok().and_then(|history| IncidentRecord::load(&history, &revision.to_string()));
    Changed { recovery: record.map(|record| explanation(&gate.project, record, false)), ..changed }
}

fn explanation(project: &Project, record: IncidentRecord, is_shadow: bool) -> Recovery {
    let IncidentRecord { recovery: report, path, outside_diff, .. } = record;
    Recovery { report, path, outside_diff, is_shadow, timeout: project.config.recovery.timeout }
}

/// Each edit's old and new text, and whether any replaces all matches.
fn edits_of(request: &ChangeRequest) -> (Vec<(&str, &str)>, bool) {
    let (mut edits, mut replaces_all) = (Vec::new(), false);
    for operation in &request.operations {
        if let Operation::Edit { old, new, all, .. } = operation {
            edits.push((old.as_str(), new.as_str()));
            replaces_all |= all;
        }
    }
    (edits, replaces_all)
}
