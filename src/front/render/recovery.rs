//! Recovery in words: an attempt, its evidence, the breaker and incidents.

use serde_json::{Value, json};

use super::{Frontend, Outcome, Render};
use crate::base::words::{count, one_line, timestamp};
use crate::base::{Code, Recovery, name_of};
use crate::commands::recovery::{BreakerStatus, Incidents, Reset};
use crate::gate::incident::IncidentRecord;

/// Adds to the result of an edit what recovery did about it.
pub(super) fn explain(
    outcome: Outcome,
    Recovery { report, path, outside_diff, is_shadow, timeout }: &Recovery,
) -> Outcome {
    let outcome = outcome.field("recovery", report);
    let outcome = match outcome.code {
        _ if *is_shadow => return outcome,
        Code::Stale => return outcome.text(format!("It was not recovered: {}.", report.reason)),
        Code::VerifyTimeout => outcome.next(format!(
            "Read {path} again and repeat the edit, which [recovery] timeout ({}) then does not limit.",
            humantime::format_duration(*timeout)
        )),
        _ => outcome,
    };
    outcome
        .text(format!(
            "{path} had changed since it was read, so the edit was tried on the current text. That change was:"
        ))
        .diff(outside_diff)
}

impl Render for IncidentRecord {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let IncidentRecord { recovery, path, session, time, outside_diff, diff, verifiers } = self;
        let mut outcome = Outcome::ok(format!("{} for {path}: {}", name_of(recovery.outcome), recovery.reason))
            .text(format!("session {session}, {}, fingerprint {}", timestamp(*time), recovery.fingerprint));
        for (title, diff) in [("\nChanged by someone else:", outside_diff), ("\nThe attempt:", diff)] {
            if !diff.is_empty() {
                outcome = outcome.text(title).diff(diff);
            }
        }
        outcome
            .texts(verifiers.iter().map(|report| format!("\n$ {}\n{}", report.command, report.output)))
            .with_reports(verifiers, &[])
            .field("recovery", recovery)
    }
}

pub(super) fn breaker_field(BreakerStatus { breaker, mode, cooling_for, shadow }: &BreakerStatus) -> Value {
    json!({
        "open": breaker.opened.is_some(),
        "reason": breaker.opened.as_ref().map(|opened| &opened.reason),
        "opened_at": breaker.opened.as_ref().map(|opened| timestamp(opened.time)),
        "cooldown_left_seconds": cooling_for.as_secs(),
        "mode": mode,
        "outcomes": breaker.outcomes,
        "shadow": shadow,
        "reviewed_by": breaker.last_review.as_ref().map(|review| &review.by),
        "reviewed_at": breaker.last_review.as_ref().map(|review| timestamp(review.time)),
    })
}

impl Render for BreakerStatus {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let mut outcome = Outcome::ok(match &self.breaker.opened {
            Some(opened) => format!("the breaker is open, so no stale edit is recovered: {}", opened.reason),
            None => format!("the breaker is closed; recovery mode is {}", name_of(self.mode)),
        });
        for (label, counts) in [("in shadow", &self.shadow), ("when on", &self.breaker.outcomes)] {
            let counts: Vec<_> =
                counts.iter().map(|(outcome, number)| format!("{number} {}", name_of(outcome))).collect();
            outcome = outcome.texts((!counts.is_empty()).then(|| format!("{label}: {}", counts.join(", "))));
        }
        let close = "Look at `editgate incidents`, then close it with `editgate breaker reset --reviewed-by NAME`.";
        outcome.texts(self.breaker.opened.as_ref().map(|_| close)).field("breaker", breaker_field(self))
    }
}

impl Render for Reset {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let reviewer = self.0.breaker.last_review.as_ref().map_or("", |review| &review.by);
        Outcome::ok(format!("the breaker is closed, reviewed by {reviewer}")).field("breaker", breaker_field(&self.0))
    }
}

impl Render for Incidents {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let mut outcome = Outcome::ok(count(self.0.len(), "incident"));
        for incident in &self.0 {
            let (path, attempts) = (one_line(&incident.origin.path), count(incident.attempts, "attempt"));
            outcome = outcome
                .text(format!("{}  {}  {path}, after {attempts}", incident.time, name_of(incident.reason)))
                .texts(incident.evidence_uris.iter().map(|uri| format!("  editgate show {uri}")));
        }
        outcome.field("incidents", &self.0)
    }
}
