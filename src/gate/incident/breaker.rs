//! The breaker and its incidents, as a state that events move on. No I/O, and no clock but the one passed in.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::RecoveryOutcome;
use crate::base::stored::stored;

const VERIFICATION_FAILURES: usize = 2;
const VERIFICATION_WINDOW_SECONDS: i64 = 10 * 60;
const MATCHING_FAILURES: usize = 3;
/// How many attempts are remembered, which bounds the state's size.
const MEMORY: usize = 1_000;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Breaker {
    pub opened: Option<Opened>,
    pub last_review: Option<Review>,
    /// Counts by outcome, under mode `on`.
    pub outcomes: BTreeMap<RecoveryOutcome, u64>,
    pub incidents: Vec<Incident>,
    /// How many incidents were raised before the last reset.
    reviewed_incidents: usize,
    /// Since the last reset.
    attempts: Vec<Attempt>,
    /// These outlast a reset.
    recovered_fingerprints: Vec<String>,
    failed_attempts: Vec<String>,
}

stored!(Breaker, "breaker 1");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Opened {
    pub time: i64,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Review {
    pub time: i64,
    pub by: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub time: i64,
    pub session: String,
    pub fingerprint: String,
    pub end: End,
    pub evidence_uri: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum End {
    Recovered,
    Declined,
    FailedVerification,
    FailedOtherwise,
    /// The breaker was open.
    NotTried,
    FailedRollback,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    BreakerOpen,
    Recurred,
    RollbackFailed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Incident {
    pub reason: Reason,
    #[serde(flatten)]
    pub origin: Origin,
    pub failure_fingerprint: String,
    /// With this fingerprint, since the last reset.
    pub attempts: usize,
    pub evidence_uris: Vec<String>,
    pub time: String,
}

/// What an incident says of where it comes from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub rule_id: String,
    pub rule_version: String,
    pub owner: Option<String>,
    pub trace_id: Option<String>,
    pub path: String,
}

impl Breaker {
    /// What stands in for a state that cannot be read: recovery stays off until someone has looked.
    pub fn unreadable() -> Breaker {
        Breaker {
            opened: Some(Opened { time: 0, reason: "its saved state could not be read".into() }),
            ..Breaker::default()
        }
    }

    pub fn evidence_uris(&self) -> impl Iterator<Item = &String> {
        let of_incidents = self.incidents.iter().flat_map(|incident| &incident.evidence_uris);
        of_incidents.chain(self.attempts.iter().map(|attempt| &attempt.evidence_uri))
    }

    pub fn has_failed_before(&self, attempt: &str) -> bool {
        self.failed_attempts.iter().any(|failed| failed == attempt)
    }

    pub fn remember_failure(&mut self, attempt: String) {
        remember(&mut self.failed_attempts, attempt);
    }

    /// Counts an attempt, and gives the incidents that it raises.
    pub fn count(&mut self, attempt: Attempt, origin: &Origin) -> Vec<Incident> {
        let has_recurred = self.recovered_fingerprints.contains(&attempt.fingerprint);
        if attempt.end == End::Recovered && !has_recurred {
            remember(&mut self.recovered_fingerprints, attempt.fingerprint.clone());
        }
        remember(&mut self.attempts, attempt.clone());
        let mut raised: Vec<_> =
            has_recurred.then(|| self.raise(Reason::Recurred, &attempt, origin)).flatten().into_iter().collect();
        if self.opened.is_none()
            && let Some(reason) = self.trigger(&attempt)
        {
            self.opened = Some(Opened { time: attempt.time, reason });
            raised.extend(self.raise(Reason::BreakerOpen, &attempt, origin));
        }
        raised
    }

    fn trigger(&self, last: &Attempt) -> Option<String> {
        let is_recent_failure = |attempt: &&Attempt| {
            attempt.end == End::FailedVerification && last.time - attempt.time <= VERIFICATION_WINDOW_SECONDS
        };
        let is_matching_failure = |attempt: &&Attempt| {
            matches!(attempt.end, End::Declined | End::FailedVerification | End::FailedOtherwise)
                && (&attempt.session, &attempt.fingerprint) == (&last.session, &last.fingerprint)
        };
        if last.end == End::FailedRollback {
            Some("a rollback failed".into())
        } else if self.attempts.iter().filter(is_recent_failure).count() >= VERIFICATION_FAILURES {
            Some(format!(
                "{VERIFICATION_FAILURES} recoveries failed verification within {} minutes",
                VERIFICATION_WINDOW_SECONDS / 60
            ))
        } else if self.attempts.iter().filter(is_matching_failure).count() >= MATCHING_FAILURES {
            Some(format!(
                "{MATCHING_FAILURES} recoveries with one fingerprint were declined or failed in session {}",
                last.session
            ))
        } else {
            None
        }
    }

    /// `None` if there has been one with this reason and fingerprint since the last reset.
    pub fn raise(&mut self, reason: Reason, attempt: &Attempt, origin: &Origin) -> Option<Incident> {
        let mut unreviewed = self.incidents.iter().skip(self.reviewed_incidents);
        if unreviewed.any(|earlier| earlier.reason == reason && earlier.failure_fingerprint == attempt.fingerprint) {
            return None;
        }
        let matching = || self.attempts.iter().filter(|other| other.fingerprint == attempt.fingerprint);
        let failed_checks =
            self.attempts.iter().filter(|other| reason == Reason::BreakerOpen && other.end == End::FailedVerification);
        let mut evidence_uris: Vec<_> =
            matching().chain(failed_checks).chain([attempt]).map(|other| other.evidence_uri.clone()).collect();
        evidence_uris.sort();
        evidence_uris.dedup();
        let incident = Incident {
            reason,
            origin: origin.clone(),
            failure_fingerprint: attempt.fingerprint.clone(),
            attempts: matching().count().max(1),
            evidence_uris,
            time: crate::base::words::timestamp(attempt.time),
        };
        self.incidents.push(incident.clone());
        Some(incident)
    }

    /// How long until it may be reset without force.
    pub fn cooling_for(&self, cooldown: Duration, now: i64) -> Duration {
        let open_for = self.opened.as_ref().map(|opened| Duration::from_secs((now - opened.time).max(0) as u64));
        open_for.map_or(Duration::ZERO, |open_for| cooldown.saturating_sub(open_for))
    }

    pub fn reset(&mut self, review: Review) {
        (self.opened, self.last_review, self.reviewed_incidents) = (None, Some(review), self.incidents.len());
        self.attempts.clear();
    }
}

fn remember<T>(list: &mut Vec<T>, item: T) {
    list.push(item);
    list.drain(..list.len().saturating_sub(MEMORY));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(breaker: &mut Breaker, time: i64, session: &str, fingerprint: &str, end: End) -> Vec<Reason> {
        let attempt = Attempt {
            time,
            session: session.into(),
            fingerprint: fingerprint.into(),
            end,
            evidence_uri: time.to_string(),
        };
        breaker.count(attempt, &Origin::default()).iter().map(|incident| incident.reason).collect()
    }

    #[test]
    fn failed_verifications_open_it_only_within_ten_minutes() {
        let mut breaker = Breaker::default();
        assert_eq!(count(&mut breaker, 0, "a", "f", End::FailedVerification), []);
        assert_eq!(count(&mut breaker, 601, "b", "g", End::FailedVerification), []);
        assert_eq!(count(&mut breaker, 1_201, "c", "h", End::FailedVerification), [Reason::BreakerOpen]);
    }

    #[test]
    fn matching_failures_count_by_session_and_fingerprint_at_any_distance() {
        let mut breaker = Breaker::default();
        for (time, session, fingerprint) in [(0, "a", "f"), (1, "b", "f"), (2, "a", "g"), (90_000, "a", "f")] {
            assert_eq!(count(&mut breaker, time, session, fingerprint, End::Declined), []);
        }
        assert_eq!(count(&mut breaker, 200_000, "a", "f", End::FailedOtherwise), [Reason::BreakerOpen]);
        assert_eq!((breaker.incidents[0].attempts, breaker.incidents[0].evidence_uris.len()), (4, 4));
    }

    #[test]
    fn the_cooldown_runs_from_the_opening_and_time_alone_closes_nothing() {
        let (mut breaker, hour) = (Breaker::default(), Duration::from_secs(3_600));
        count(&mut breaker, 1_000, "a", "f", End::FailedRollback);
        count(&mut breaker, 4_000, "a", "f", End::NotTried);
        assert_eq!(breaker.cooling_for(hour, 4_599), Duration::from_secs(1));
        assert_eq!(breaker.cooling_for(hour, 4_600), Duration::ZERO);
        assert_eq!(breaker.cooling_for(hour, 0), hour, "a clock that was set back");
        assert!(breaker.opened.is_some());
    }

    #[test]
    fn an_incident_is_raised_once_until_the_next_reset() {
        let mut breaker = Breaker::default();
        let raised: Vec<_> = (0..3).map(|time| count(&mut breaker, time, "a", "f", End::Recovered)).collect();
        assert_eq!(raised, [vec![], vec![Reason::Recurred], vec![]]);
        breaker.reset(Review { time: 3, by: "owner".into() });
        assert_eq!(count(&mut breaker, 4, "a", "f", End::Recovered), [Reason::Recurred]);
    }
}
