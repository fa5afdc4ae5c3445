//! The road from a plan to a landed revision, and the order in which its two locks are taken.
//!
//! A change without verifiers is planned and landed under one hold of the history's lock. One with verifiers first
//! takes the stage's turn and keeps it until it has landed, but lets go of the history while they run. Nobody waits
//! for the stage while holding the history, so the two cannot deadlock.

use super::plan::{Plan, Planned};
use super::{Gate, report};
use crate::history::{History, Key, Record};
use crate::outcome::{Code, Error, Outcome, Result};
use crate::request::ChangeOptions;
use crate::stage::{self, Stage, Verdict};

/// How often a plan is made again because its ground moved while verifiers ran.
const MAX_REPLANS: usize = 3;

/// What goes with a plan.
pub(super) struct Trip<'a> {
    pub options: &'a ChangeOptions,
    pub key: Option<Key>,
    /// The stage, if the caller already has the turn.
    pub stage: Option<Stage<'a>>,
}

impl Gate {
    /// `make_plan` runs with the history locked, and may run more than once.
    pub(super) fn travel<'a>(
        &'a self,
        trip: Trip<'a>,
        mut make_plan: impl FnMut(&History) -> Result<Planned>,
    ) -> Result<Outcome> {
        self.refuse_inside_the_stage()?;
        let Trip { options, key, mut stage } = trip;
        let mut replans = 0;
        loop {
            let mut history = self.history()?;
            if let Some(first) = self.replay(&history, key.as_ref())? {
                return Ok(first);
            }
            let mut plan = match make_plan(&history)? {
                Planned::Done(outcome) => return Ok(*outcome),
                Planned::Land(plan) => *plan,
            };
            let mut verdict = Verdict::default();
            if plan.verifiers.iter().any(|verifier| stage::applies(verifier, &plan.changes)) {
                drop(history);
                let Some(stage) = &mut stage else {
                    // Others may land while this waits for its turn, so it plans again once it has it.
                    stage = Some(Stage::enter(&self.project, &self.control)?);
                    continue;
                };
                verdict = self.verify_plan(stage, &mut plan, options)?;
                history = self.history()?;
                if let Some(first) = self.replay(&history, key.as_ref())? {
                    return Ok(first);
                }
                match self.confirm(&history, &mut plan) {
                    Ok(()) => {}
                    Err(error) if replans < MAX_REPLANS && plan.may_be_made_again(&error) => {
                        replans += 1;
                        continue;
                    }
                    Err(mut error) => {
                        error.outcome_mut().verifiers = verdict.reports;
                        return Err(error);
                    }
                }
            }
            plan.record.keys.extend(key);
            return self.arrive(history, stage, plan, verdict, options);
        }
    }

    pub(super) fn refuse_inside_the_stage(&self) -> Result<()> {
        if stage::is_inside(&self.project) {
            return Err(Error::bad_request(
                "a change was asked of the gate from inside its stage",
                "Write the file directly: `editgate run` and verifiers with fix = true land what they change.",
            ));
        }
        Ok(())
    }

    fn verify_plan(&self, stage: &mut Stage<'_>, plan: &mut Plan, options: &ChangeOptions) -> Result<Verdict> {
        let proposed = plan.changes.clone();
        let verdict = stage
            .verify(&plan.verifiers, &mut plan.changes, plan.already_failing)
            .map_err(|error| self.without_forbidden_advice(error))?;
        plan.follow_fixers(&self.project, &proposed, &options.allow)?;
        if verdict.lifted_already_failing {
            plan.record.lifted.extend(plan.changes.iter().map(|change| (Code::AlreadyFailing, change.path.clone())));
        }
        Ok(verdict)
    }

    fn without_forbidden_advice(&self, error: Error) -> Error {
        match error.code() {
            code if self.project.config.guard.never_allow.contains(&code) => error.instead(format!(
                "Mend what the verifier reports in the same change. This project never lifts {code}."
            )),
            _ => error,
        }
    }

    fn arrive(
        &self,
        history: History,
        stage: Option<Stage<'_>>,
        mut plan: Plan,
        verdict: Verdict,
        options: &ChangeOptions,
    ) -> Result<Outcome> {
        plan.record = Record {
            message: options
                .message
                .clone()
                .filter(|message| !message.trim().is_empty())
                .unwrap_or_else(|| plan.subject()),
            session: Some(self.session.to_string()),
            trace_id: options.trace_id.clone(),
            call_id: options.call_id.clone(),
            verifiers: verdict.reports,
            ..plan.record
        };
        plan.record.warnings.extend(verdict.warnings);
        plan.record.warnings.extend(
            self.sweepable(plan.changes.iter().filter(|change| change.after.is_some()).map(|change| &change.path)),
        );
        if plan.changes.is_empty() {
            if !options.dry_run {
                plan.settle_session(&history.session(&self.session))?;
            }
            return Ok(report::unchanged(&plan));
        }
        if options.dry_run {
            return Ok(report::dry_run(&self.project, &plan));
        }
        if self.control.is_cancelled() {
            return Err(Error::new(Code::Busy, "cancelled before anything was changed", "Send the request again."));
        }
        let revision = self.land(&history, &mut plan)?;
        // The commit's hooks may want both, as `editgate check` does.
        drop((history, stage));
        let mut outcome = report::landed(&self.project, revision, &plan.record, &plan.changes);
        if plan.record.is_by_the_gate() {
            self.autocommit(
                &plan.changes.iter().map(|change| &change.path).collect::<Vec<_>>(),
                &plan.record.message,
                &mut outcome,
            );
        }
        Ok(outcome)
    }
}
