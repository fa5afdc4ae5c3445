//! Recovery from a stale edit: one more attempt, on the current bytes, down the same road as any change.

mod breaker;
mod evidence;
mod incidents;
mod rule;

use std::time::Instant;

pub(super) use breaker::Incident;
use breaker::{Attempt, End};
use evidence::{Dossier, Evidence, Report};
use rule::Replacement;

use super::{Gate, report};
use crate::control::Control;
use crate::disk::Durability;
use crate::history::{History, Revision, digest, now};
use crate::outcome::{Code, Error, Outcome, Result};
use crate::project::config::RecoveryMode;
use crate::project::{Access, Change, Content, LastLink, ProjectPath, Version};
use crate::request::{ChangeOptions, ChangeRequest, Expectation, Expected, Operation};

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

impl Gate {
    /// `send` takes a request down the road; `stale` is how it refused `request`.
    pub(super) fn recover(
        &self,
        request: &ChangeRequest,
        stale: Error,
        send: impl FnOnce(&Gate, &ChangeRequest) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let rule = &self.project.config.recovery;
        if rule.mode == RecoveryMode::Off
            || !request.operations.iter().any(|operation| matches!(operation, Operation::Edit { .. }))
        {
            return Err(stale);
        }
        let Ok(Some(mut case)) = self.examine(request, stale.outcome()) else { return Err(stale) };
        let (mut result, mut end) = (Err(stale), End::Declined);
        let (name, reason) = match (&case.rebased, &case.now) {
            _ if case.is_breaker_open => {
                end = End::NotTried;
                ("breaker_open", "the breaker is open".to_owned())
            }
            (Err(why), _) => ("declined", why.clone()),
            (Ok(_), Some(current)) if rule.mode == RecoveryMode::On => {
                let expect = vec![Expectation { path: None, version: Expected::Prefix(current.version.to_string()) }];
                let again = ChangeRequest {
                    operations: request.operations.clone(),
                    options: ChangeOptions { expect, ..request.options.clone() },
                };
                let control = Control {
                    deadline: Some(Instant::now() + self.control.within(rule.timeout)),
                    ..self.control.clone()
                };
                result = send(&Gate { control, ..self.clone() }, &again).map_err(|error| match error.code() {
                    Code::VerifyTimeout => error.instead(format!(
                        "Read {} again and repeat the edit, which [recovery] timeout ({}) then does not limit.",
                        case.path,
                        humantime::format_duration(rule.timeout)
                    )),
                    _ => error,
                });
                match &result {
                    Ok(outcome) if outcome.fields.contains_key("replayed") => return result,
                    Ok(_) if request.options.dry_run => ("would_recover", CLEAR.to_owned()),
                    Ok(_) => {
                        end = End::Recovered;
                        ("recovered", CLEAR.to_owned())
                    }
                    Err(error) => {
                        end = if error.code().exit_status() == Code::VerifyFailed.exit_status() {
                            End::FailedVerification
                        } else {
                            End::FailedOtherwise
                        };
                        ("failed", error.to_string())
                    }
                }
            }
            (Ok(_), _) => ("would_recover", CLEAR.to_owned()),
        };
        let outcome = match &mut result {
            Ok(outcome) => outcome,
            Err(error) => error.outcome_mut(),
        };
        let history = self.history();
        // A fixer may have had the last word on what landed.
        let landed = outcome
            .files
            .first()
            .filter(|_| outcome.write_applied)
            .and_then(|file| Version::try_from(file.version.clone()?).ok());
        if let (Ok(history), Some(version), Ok(rebased)) = (&history, landed, &mut case.rebased)
            && let Some(bytes) = history.kept_bytes(version)
        {
            *rebased = Content { bytes: bytes.into(), version, mode: rebased.mode };
        }
        let dossier = self.dossier(&case, outcome, name, reason);
        let kept =
            history.and_then(|history| self.keep(&history, &case, &dossier, end, &request.options, outcome.code()));
        self.notice(kept.err().map(incidents::not_kept));
        explain(outcome, &dossier, rule.mode);
        result
    }

    fn examine(&self, request: &ChangeRequest, stale: &Outcome) -> Result<Option<Case>> {
        let Some(path) = stale.files.first().and_then(|file| ProjectPath::new(&file.path)) else { return Ok(None) };
        let history = self.history()?;
        let breaker = incidents::load(&history)?;
        let now = self.project.load(&path)?;
        let read_version = stale
            .fields
            .get("read_version")
            .and_then(|version| serde_json::from_value::<Version>(version.clone()).ok());
        let read = read_version.zip(now.as_ref()).and_then(|(version, now)| {
            Some(Content { bytes: history.kept_bytes(version)?.into(), version, mode: now.mode })
        });
        drop(history);
        let attempt = (&path, now.as_ref().map(|now| now.version), edits_of(request).0, &request.options.allow);
        let attempt_id = digest(serde_json::to_vec(&attempt).unwrap_or_default());
        let rebased = match (&read, &now) {
            _ if breaker.has_failed_before(&attempt_id) => Err("this same attempt has failed before".to_owned()),
            (Some(read), Some(now)) => self.apply_rule(request, &path, read, now),
            (_, None) => Err("the file has been deleted".to_owned()),
            (None, _) => Err("the text that was read is not known".to_owned()),
        };
        let is_breaker_open = breaker.opened.is_some() && self.project.config.recovery.mode == RecoveryMode::On;
        Ok(Some(Case { path, read, now, attempt_id, rebased, is_breaker_open }))
    }

    fn apply_rule(
        &self,
        request: &ChangeRequest,
        path: &ProjectPath,
        read: &Content,
        now: &Content,
    ) -> Result<Content, String> {
        let (rule, (edits, replaces_all)) = (&self.project.config.recovery, edits_of(request));
        let is_this_file = |given: &str| {
            self.project.resolve(given, LastLink::Follow, Access::Write).is_ok_and(|resolved| resolved == *path)
        };
        let mut named = request
            .operations
            .iter()
            .map(Operation::path)
            .chain(request.options.expect.iter().filter_map(|expect| expect.path.as_deref()));
        if edits.len() < request.operations.len() || !named.all(is_this_file) {
            return Err("the request does more than edit one file".into());
        } else if replaces_all {
            return Err("the edit replaces every match".into());
        } else if rule.paths.as_ref().is_some_and(|paths| !paths.covers(path.as_str())) {
            return Err("[recovery] paths does not cover the file".into());
        }
        let declared = self.project.declared_encoding(path, request.options.encoding).ok().flatten();
        let edits: Vec<_> = edits.into_iter().map(|(old, new)| Replacement { old, new }).collect();
        Ok(self.project.content(rule::rebase(&read.bytes, &now.bytes, &edits, declared, rule.max_lines)?, now.mode))
    }

    fn dossier(&self, case: &Case, outcome: &Outcome, name: &str, reason: String) -> Dossier {
        let rebased = case.rebased.as_ref().ok().filter(|_| !case.is_breaker_open);
        let diff = |before: Option<&Content>, after: Option<&Content>| match before.zip(after) {
            Some((before, after)) => {
                report::diff(
                    &self.project,
                    &[Change::new(case.path.clone(), Some(before.clone()), Some(after.clone()))],
                )
                .text
            }
            None => String::new(),
        };
        // A blind retry that ends the same way adds no evidence.
        let id = outcome
            .rev
            .clone()
            .unwrap_or_else(|| digest(format!("{} {name} {reason} {}", case.attempt_id, self.session)));
        let commands: Vec<_> = outcome.verifiers.iter().map(|report| report.command.as_str()).collect();
        let evidence = Evidence {
            before_digest: case.now.as_ref().map(|now| evidence::sha256(&now.bytes)),
            after_digest: rebased.map(|rebased| evidence::sha256(&rebased.bytes)),
            diff_uri: evidence::uri(&id),
            verification_command: (!commands.is_empty()).then(|| commands.join(" && ")),
            verification_exit_status: outcome
                .verifiers
                .iter()
                .map(|report| report.exit_code)
                .reduce(|first, next| if first == Some(0) { next } else { first })
                .flatten(),
        };
        let escalate = !matches!(name, "recovered" | "would_recover");
        Dossier {
            recovery: Report {
                outcome: name.to_owned(),
                reason,
                escalate,
                fingerprint: self.fingerprint(&case.path, Code::Stale),
                evidence,
            },
            path: case.path.to_string(),
            session: self.session.to_string(),
            time: now(),
            outside_diff: diff(case.read.as_ref(), case.now.as_ref()),
            diff: diff(case.now.as_ref(), rebased),
            verifiers: outcome.verifiers.clone(),
        }
    }

    fn keep(
        &self,
        history: &History,
        case: &Case,
        dossier: &Dossier,
        end: End,
        options: &ChangeOptions,
        code: Code,
    ) -> Result<()> {
        let Report { outcome, fingerprint, evidence, .. } = &dossier.recovery;
        if options.dry_run || self.control.is_cancelled() {
            return dossier.save(history, Durability::Cached);
        }
        if self.project.config.recovery.mode == RecoveryMode::Shadow {
            return dossier
                .save(history, Durability::Cached)
                .and_then(|()| incidents::count_in_shadow(history, outcome));
        }
        dossier.save(history, Durability::Synced)?;
        self.update_breaker(history, |breaker| {
            *breaker.outcomes.entry(outcome.clone()).or_default() += 1;
            // A busy lock or a full disk says nothing about the attempt itself.
            if matches!(end, End::FailedVerification | End::FailedOtherwise) && !matches!(code, Code::Busy | Code::Io) {
                breaker.remember_failure(case.attempt_id.clone());
            }
            let attempt = Attempt {
                time: dossier.time,
                session: dossier.session.clone(),
                fingerprint: fingerprint.clone(),
                end,
                evidence_uri: evidence.diff_uri.clone(),
            };
            breaker.count(attempt, &self.origin(&case.path, options.trace_id.as_deref()))
        })
    }

    /// Gives a replayed result the `recovery` that the first one had.
    pub(super) fn with_past_recovery(&self, history: &History, revision: Revision, mut outcome: Outcome) -> Outcome {
        if let Some(dossier) = Dossier::load(history, &revision.to_string()) {
            explain(&mut outcome, &dossier, RecoveryMode::On);
        }
        outcome
    }
}

const CLEAR: &str = "the old text is unique, and the outside change is clear of it";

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

/// In shadow the text is as it would be without recovery, since the caller has the same to do.
fn explain(outcome: &mut Outcome, dossier: &Dossier, mode: RecoveryMode) {
    use crate::outcome::Block;
    outcome.set_field("recovery", &dossier.recovery);
    match (mode, outcome.code()) {
        (RecoveryMode::On, Code::Stale) => {
            outcome.body.push(Block::Text(format!("It was not recovered: {}.", dossier.recovery.reason)))
        }
        (RecoveryMode::On, _) => outcome.body.extend([
            Block::Text(format!(
                "{} had changed since it was read, so the edit was tried on the current text. That change was:",
                dossier.path
            )),
            Block::Diff(dossier.outside_diff.clone()),
        ]),
        _ => {}
    }
}
