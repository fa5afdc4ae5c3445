//! `verify`: the configured verifiers on the working tree as it is, with the session's held changes. Nothing lands.

use super::Gate;
use super::hold::held_changes;
use crate::outcome::{Error, Outcome, Result, VerifierReport, VerifierStatus, count};
use crate::project::{CONFIG_FILE, Change};
use crate::stage::{self, Scope, Stage};

impl Gate {
    pub fn verify(&self) -> Result<Outcome> {
        let verifiers = &self.project.config.verify;
        if verifiers.is_empty() {
            let hint = format!("`editgate init` writes a {CONFIG_FILE} with verifiers that suit the project.");
            return Ok(Outcome::ok("no verifier is configured").text(hint));
        }
        let mut stage = self.enter_stage()?;
        let held = self.held()?;
        let with_held =
            if held.is_empty() { String::new() } else { format!(" with {}", count(held.len(), "held file")) };
        let verdict = stage.verify_as_is(verifiers, &held, Scope::All)?;

        let passed = verdict.reports.iter().filter(|report| report.status == VerifierStatus::Passed).count();
        let message = match verdict.reports.len() {
            0 => "no verifier has a file to run on".to_owned(),
            ran if ran == passed => format!("{} passed on the working tree{with_held}", count(ran, "verifier")),
            ran => format!("{passed} of {} passed on the working tree{with_held}", count(ran, "verifier")),
        };
        let outcome = verdict.reports.iter().map(line_for).fold(Outcome::ok(message), Outcome::text);
        Ok(Outcome { verifiers: verdict.reports, warnings: verdict.warnings, ..outcome })
    }

    /// The stage, for a command that lands nothing.
    pub(super) fn enter_stage(&self) -> Result<Stage<'_>> {
        if stage::is_inside(&self.project) {
            return Err(Error::bad_request(
                "verifiers were asked for from inside the stage, where they would start themselves again",
                "Have the verifier run its tools directly.",
            ));
        }
        Stage::enter(&self.project, &self.control)
    }

    fn held(&self) -> Result<Vec<Change>> {
        let Some(history) = self.history_if_any()? else { return Ok(Vec::new()) };
        let session = history.session(&self.session);
        let mut held = session.transaction()?.map_or(Ok(Vec::new()), |open| held_changes(&session, &open))?;
        held.retain(|change| !change.is_noop());
        Ok(held)
    }
}

fn line_for(report: &VerifierReport) -> String {
    let status = if report.status == VerifierStatus::Passed { "passed" } else { "failed" };
    format!("  {status}  {} ({})", report.name, report.duration())
}
