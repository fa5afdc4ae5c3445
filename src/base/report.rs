//! What comes with a result or a refusal: warnings, verifiers' reports and recovery's. The history stores them as they
//! are serialised, so these names are part of its format. No I/O.

use serde::{Deserialize, Serialize};

/// Something to know that did not stop the request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// Its kind, such as `reformatted`.
    pub code: String,
    /// What happened.
    pub message: String,
}

/// One run of a verifier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VerifierReport {
    /// Its name in the config, or else its command.
    pub name: String,
    /// The shell command.
    pub command: String,
    /// How it ended.
    pub status: VerifierStatus,
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    /// Its stdout and stderr, cut to 16 KB.
    pub output: String,
    /// How long it ran.
    pub duration_ms: u64,
    /// Whether it saw the stage at the project's own path.
    pub mounted: bool,
    /// What is new, if it has `only_new` and did not pass. `output` then holds no more than these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<VerifierFinding>>,
    /// From `verify`, if there are no new ones: the findings from before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub old_findings: Vec<VerifierFinding>,
    /// It has not run again, since it had run on the same files.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub remembered: bool,
}

/// A diagnostic or a failed test in a verifier's output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VerifierFinding {
    /// From the project's root. Empty for a test that names no file.
    pub path: String,
    /// Counted from 1.
    pub line: Option<usize>,
    /// What the verifier says is wrong.
    pub message: String,
}

/// How a verifier ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum VerifierStatus {
    /// It exited with 0.
    Passed,
    /// It found a fault.
    Failed,
    /// It was stopped at its time limit.
    Timeout,
    /// It could not be started.
    Unavailable,
    /// It found only what it finds without the change too. That is no pass: an old error may hide a new one.
    NoNewFailures,
}

/// What recovery made of a stale edit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RecoveryReport {
    pub outcome: RecoveryOutcome,
    pub reason: String,
    pub escalate: bool,
    pub fingerprint: String,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RecoveryOutcome {
    BreakerOpen,
    Declined,
    Failed,
    Recovered,
    WouldRecover,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub before_digest: Option<String>,
    pub after_digest: Option<String>,
    pub diff_uri: String,
    pub verification_command: Option<String>,
    pub verification_exit_status: Option<i32>,
}

/// The report, with what it takes to explain it.
#[derive(Clone, Debug)]
pub(crate) struct Recovery {
    pub report: RecoveryReport,
    pub path: String,
    /// What changed outside the gate since the read.
    pub outside_diff: String,
    /// Recovery only watched, so the caller has the same to do as without it.
    pub is_shadow: bool,
    /// `[recovery] timeout`.
    pub timeout: std::time::Duration,
}

impl VerifierStatus {
    /// Whether it has found nothing new.
    pub(crate) fn is_good(self) -> bool {
        matches!(self, VerifierStatus::Passed | VerifierStatus::NoNewFailures)
    }
}

impl VerifierReport {
    /// How long it ran, for people.
    pub(crate) fn duration(&self) -> String {
        match self.duration_ms {
            millis @ ..1_000 => format!("{millis} ms"),
            millis => format!("{:.1} s", millis as f64 / 1e3),
        }
    }
}

/// The name under which a variant without data is serialised.
pub(crate) fn name_of(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(Into::into)).unwrap_or_default()
}
