//! What the caller is told when a verifier does not pass. No I/O.

use crate::outcome::{Code, Error, VerifierReport, VerifierStatus, Warning};
use crate::project::ProjectPath;
use crate::project::config::Verifier;

/// Why a verifier did not pass.
#[derive(Debug)]
pub(super) enum Fault {
    /// It failed, and nobody asked whether it did before.
    Failed,
    /// It passes, or is skipped, without the change.
    Broken,
    AlreadyFailing,
    TimedOut,
    Unavailable,
    /// It is no fixer, and changed this file's bytes.
    Rewrote(ProjectPath),
    /// It is a fixer, and did more to this file than rewrite it.
    Replaced(ProjectPath),
    /// It is a fixer, and keeps undoing another's work.
    Unsettled,
}

impl Fault {
    pub fn of(status: VerifierStatus) -> Option<Fault> {
        match status {
            VerifierStatus::Passed => None,
            VerifierStatus::Failed => Some(Fault::Failed),
            VerifierStatus::Timeout => Some(Fault::TimedOut),
            VerifierStatus::Unavailable => Some(Fault::Unavailable),
        }
    }

    fn message(&self, report: &VerifierReport) -> String {
        let ending = report.exit_code.map_or("ended by a signal".into(), |code| format!("exit {code}"));
        let what = match self {
            Fault::Failed => format!("failed ({ending})"),
            Fault::Broken => format!("fails with this change ({ending})"),
            Fault::AlreadyFailing => format!("fails without this change too ({ending})"),
            Fault::TimedOut => format!("was stopped at its time limit, after {}", report.duration()),
            Fault::Unavailable => format!("could not be started ({ending})"),
            Fault::Rewrote(path) => format!("changed {path}, so it did not verify what would land"),
            Fault::Replaced(path) => format!("did more to {path} than rewrite it"),
            Fault::Unsettled => "and another fixer keep rewriting each other's result".into(),
        };
        format!("verifier `{}` {what}", report.name)
    }

    /// For a fault that does not stop the change.
    pub fn warning(&self, report: &VerifierReport) -> Warning {
        let code = if matches!(self, Fault::AlreadyFailing) { Code::AlreadyFailing } else { Code::VerifyFailed };
        Warning::new(code.name(), format!("{}\n{}", self.message(report), report.output).trim_end())
    }

    pub fn refusal(&self, verifier: &Verifier, report: &VerifierReport) -> Error {
        let message = self.message(report);
        let together = |mend: &str, begin: &str, commit: &str| {
            format!("{mend} If it only passes together with other changes, make them all between {begin} and {commit}.")
        };
        let in_flags = |mend: &str| together(mend, "`editgate tx begin`", "`editgate tx commit`");
        let in_json = |mend: &str| together(mend, "tx begin (op \"tx\", \"action\": \"begin\")", "tx commit");
        let error = match self {
            Fault::Failed => {
                Error::new(Code::VerifyFailed, message, "Mend what the output reports, then verify again.")
            }
            Fault::Broken => {
                let mend = "Nothing was written. Correct the change by the output above, and send it again.";
                Error::new(Code::VerifyFailed, message, in_flags(mend)).in_json(in_json(mend))
            }
            Fault::AlreadyFailing => {
                let mend = "Nothing was written. Make the change mend the failure above as well.";
                let (flags, json) = (in_flags(mend), in_json(mend));
                Error::new(
                    Code::AlreadyFailing,
                    message,
                    format!("{flags} To land it anyway, add --allow already_failing."),
                )
                .in_json(format!("{json} To land it anyway, add \"allow\": [\"already_failing\"]."))
            }
            Fault::TimedOut => Error::new(
                Code::VerifyTimeout,
                message,
                format!(
                    "Look for an endless loop or wait in the change. A first build is slow and is kept, so trying again \
                     may do; else have the verifier's timeout ({}) raised in .editgate.toml.",
                    humantime::format_duration(verifier.timeout)
                ),
            ),
            Fault::Unavailable => Error::new(
                Code::VerifyUnavailable,
                message,
                "If the change is to a script that the verifier runs, correct it. Otherwise install the program or correct \
                 the command; if git ignores the program's directory, have it listed under [stage] link in .editgate.toml.",
            ),
            Fault::Rewrote(_) => Error::new(
                Code::VerifyFailed,
                message,
                "Make the change the way the verifier leaves it. If the verifier is a formatter, have it marked \
                 `fix = true` in .editgate.toml.",
            ),
            Fault::Replaced(_) | Fault::Unsettled => Error::new(
                Code::VerifyFailed,
                message,
                "Write the files the way the fixers want them, or have the fixers corrected in .editgate.toml.",
            ),
        };
        if report.output.is_empty() { error } else { error.text(&report.output) }
    }
}

pub(super) fn interrupted() -> Error {
    Error::new(Code::VerifyUnavailable, "interrupted before it was verified", "Nothing was written. Send it again.")
}
