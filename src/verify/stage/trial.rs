//! Running a list of verifiers on one tree: their order, fixers, and what comes of each failure.

use super::blame::Base;
use super::build::{has_built, may_build};
use super::contents::Contents;
use super::run::Side;
use super::{AlreadyFailing, Landing, Passed, Stage};
use crate::base::words::excerpt;
use crate::base::{
    Code, Content, Error, Fault, Gap, Note, Notice, ProjectPath, Result, StageError, TO_MEND, VerifierReport,
    VerifierStatus,
};
use crate::content::change::Change;
use crate::repo::project::config::{OnFail, Verifier, When};

/// How often one fixer may rewrite the change before the fixers are taken to disagree.
const MAX_REWRITES: usize = 3;

pub(crate) struct Trial<'s, 'a> {
    pub(super) stage: &'s mut Stage<'a>,
    pub(super) tree: Contents,
    pub(super) changes: Vec<Change>,
    /// What the verifiers are chosen by and are run on. It includes the changes' paths.
    pub(super) paths: Vec<ProjectPath>,
    pub(super) purpose: Purpose,
    pub(super) base: Base,
    /// Those that have run to their end so far, and may have built what a later one uses.
    pub(super) builders: Vec<Verifier>,
    /// The ids of those that are not run again for a later one, since their failure is known.
    pub(super) failing: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The changes will land: a fixer's rewrites are added to them, and a failed verifier runs again without them.
    Landing(Landing),
    /// The paths are judged as they are.
    Paths,
    /// Every file is judged as it is. A build may then update a lock file without failing.
    Everything,
}

/// The progress and result of one verifier.
#[derive(Default)]
struct VerifierState {
    report: Option<VerifierReport>,
    warning: Option<Notice>,
    /// Whether it has seen the changes as they are now.
    is_done: bool,
    is_lifted: bool,
    is_holding: bool,
    gap: Option<Gap>,
    rewrites: usize,
}

impl Trial<'_, '_> {
    pub fn lay(&mut self, changes: &[Change]) {
        self.tree.lay(changes.iter().map(|change| (&change.path, change.after.as_ref())));
    }

    /// Of the tree with the changes.
    pub fn tree_id(&mut self) -> String {
        self.tree.lay(self.changes.iter().map(|change| (&change.path, change.after.as_ref())));
        self.tree.id()
    }

    pub fn judge(&mut self, verifiers: &[Verifier]) -> Result<Passed> {
        let mut states: Vec<VerifierState> = verifiers.iter().map(|_| VerifierState::default()).collect();
        let (mut warnings, mut last_rewrite) = (Vec::new(), None);
        while let Some(turn) = states.iter().position(|state| !state.is_done) {
            let verifier = &verifiers[turn];
            states[turn] = VerifierState { is_done: true, rewrites: states[turn].rewrites, ..VerifierState::default() };
            let Some(mut run) = self.run(verifier, Side::After)? else { continue };
            if let Some(VerifierReport { name, output, .. }) =
                run.failed_build.as_ref().filter(|_| !run.report.status.is_good())
            {
                run.report.output =
                    excerpt(&format!("{}\n`{name}` has failed before it:\n{output}", run.report.output));
            }
            if !has_built(verifier, run.report.status) {
                self.failing.push(verifier.id());
            } else if may_build(verifier) && self.builders.iter().all(|other| other.id() != verifier.id()) {
                self.builders.push(verifier.clone());
            }
            let mut failure = match run.report.status {
                VerifierStatus::Timeout => {
                    Some(StageError::TimedOut { report: run.report.clone(), timeout: verifier.timeout })
                }
                VerifierStatus::Unavailable => Some(StageError::Unavailable(run.report.clone())),
                VerifierStatus::Failed if !verifier.only_new => Some(self.blame(verifier, run.report.clone())?),
                _ => None,
            };
            if failure.is_none() {
                // Before the run without the changes, which puts other bytes into the stage.
                match self.take_rewrites(verifier, std::mem::take(&mut run.rewritten), states[turn].rewrites)? {
                    Err(fault) => {
                        run.report.status = VerifierStatus::Failed;
                        failure = Some(StageError::Failed { report: run.report.clone(), fault });
                    }
                    Ok(paths) if paths.is_empty() => {}
                    Ok(paths) => {
                        let has_landed = matches!(self.purpose, Purpose::Landing(_));
                        if last_rewrite.replace((turn, paths.clone())) != Some((turn, paths.clone())) {
                            warnings.push(Notice::Reformatted { verifier: verifier.name().into(), paths, has_landed });
                        }
                        if has_landed {
                            // The others have passed bytes that will not land.
                            states.iter_mut().for_each(|state| state.is_done = false);
                            states[turn].is_done = true;
                            states[turn].rewrites += 1;
                        }
                    }
                }
            }
            if failure.is_none() && run.report.status == VerifierStatus::Failed {
                failure = self.blame_for_new(verifier, &mut run)?;
            }
            if run.report.status == VerifierStatus::NoNewFailures {
                states[turn].warning =
                    Some(Notice::OldFindings { verifier: verifier.name().into(), count: run.findings.findings.len() });
                states[turn].gap = run.findings.has_ended_early().then_some(Gap::EndedEarly);
            }
            if let Some(build) = run.failed_build.filter(|_| run.report.status.is_good()) {
                states[turn].gap = Some(Gap::After(build.name.clone()));
                states[turn].warning = Some(Notice::OldOutput { verifier: verifier.name().into(), build });
            }
            states[turn].report = Some(run.report);
            if let Some(failure) = failure
                && let Err(mut error) = self.weigh(verifier, failure, &mut states[turn])
            {
                let verdict = verdict(states.into_iter().take(turn + 1), warnings);
                error.0.verifiers = verdict.reports;
                error.0.warnings = verdict.warnings.into_iter().map(Into::into).collect();
                return Err(error);
            }
        }
        Ok(verdict(states.into_iter(), warnings))
    }

    /// What `on_fail` comes to here.
    pub(super) fn on_fail(&self, verifier: &Verifier) -> OnFail {
        match (verifier.on_fail, self.purpose) {
            (OnFail::Hold, Purpose::Landing(landing)) => landing.hold,
            (OnFail::Hold, _) => OnFail::Refuse,
            (on_fail, _) => on_fail,
        }
    }

    /// Refuses, holds or warns.
    fn weigh(&self, verifier: &Verifier, failure: StageError, state: &mut VerifierState) -> Result<()> {
        let is_for_later_changes = match &failure {
            StageError::Failed { fault, .. } => fault.is_in_the_code(),
            other => matches!(other, StageError::AlreadyFailing { .. }),
        };
        let may_be_old = matches!(
            failure,
            StageError::AlreadyFailing { .. } | StageError::Failed { fault: Fault::Uncovered(_), .. }
        );
        let is_allowed = self.base.allows_uncovered
            || self.base.allows_failing && matches!(failure, StageError::AlreadyFailing { .. });
        let error = Error::from(failure);
        state.is_lifted = may_be_old
            && self.on_fail(verifier) != OnFail::Warn
            && (is_allowed
                || matches!(self.purpose, Purpose::Landing(Landing { already_failing: AlreadyFailing::Allow, .. })));
        let warning = |code, cause: Error, output: &str| Notice::VerifierFailed {
            code,
            verifier: verifier.name().into(),
            cause: cause.into(),
            output: output.into(),
        };
        let code = match self.on_fail(verifier) {
            _ if state.is_lifted => Code::AlreadyFailing.name(),
            OnFail::Warn if verifier.on_fail == OnFail::Hold => TO_MEND,
            OnFail::Warn => Code::VerifyFailed.name(),
            OnFail::Hold if is_for_later_changes => {
                state.is_holding = true;
                state.warning = may_be_old.then(|| warning(Code::AlreadyFailing.name(), error, ""));
                return Ok(());
            }
            _ if is_for_later_changes => return Err(self.naming_the_key(verifier, error)),
            _ => return Err(error),
        };
        let output = state.report.as_ref().map_or("", |report| &report.output);
        state.warning = Some(warning(code, error, output));
        Ok(())
    }

    /// A config that holds or defers anything has been thought about, and what still refuses there is meant to.
    fn naming_the_key(&self, verifier: &Verifier, error: Error) -> Error {
        let configured = &self.stage.project.config.verify;
        let is_stepwise = |other: &Verifier| other.on_fail == OnFail::Hold || other.when == When::Finish;
        match error.code() {
            _ if !matches!(self.purpose, Purpose::Landing(_)) => error,
            _ if !configured.iter().any(|other| other.run == verifier.run) => error,
            Code::AlreadyFailing if !verifier.only_new => error.noting(Note::OnlyNewWouldHelp),
            Code::VerifyFailed if !configured.iter().any(is_stepwise) => error.noting(Note::HoldWouldHelp),
            _ => error,
        }
    }

    /// The paths that a verifier has rewritten. Before a landing, the rewrites become part of the changes.
    fn take_rewrites(
        &mut self,
        verifier: &Verifier,
        rewritten: Vec<ProjectPath>,
        earlier: usize,
    ) -> Result<Result<Vec<ProjectPath>, Fault>> {
        let (project, mirror) = (self.stage.project, &self.stage.mirror);
        match rewritten.first() {
            None => return Ok(Ok(rewritten)),
            Some(path) if !verifier.fix => return Ok(Err(Fault::Rewrote(path.clone()))),
            Some(_) if earlier == MAX_REWRITES => return Ok(Err(Fault::Unsettled)),
            _ if !matches!(self.purpose, Purpose::Landing(_)) => return Ok(Ok(rewritten)),
            _ => {}
        }
        let mut changes = self.changes.clone();
        for change in changes.iter_mut().filter(|change| rewritten.binary_search(&change.path).is_ok()) {
            match (&mut change.after, mirror.read(project, &change.path)?) {
                (Some(after), Some(fixed)) if !after.mode.is_symlink() && !fixed.mode.is_symlink() => {
                    *after = Content { mode: after.mode, ..fixed };
                }
                _ => return Ok(Err(Fault::Replaced(change.path.clone()))),
            }
        }
        self.changes = changes;
        Ok(Ok(rewritten))
    }
}

fn verdict(states: impl Iterator<Item = VerifierState>, warnings: Vec<Notice>) -> Passed {
    let mut verdict = Passed { warnings, ..Passed::default() };
    for state in states {
        verdict.holding.extend(state.report.iter().filter(|_| state.is_holding).map(|report| report.name.clone()));
        verdict.gaps.extend(state.report.as_ref().map(|report| report.name.clone()).zip(state.gap));
        verdict.reports.extend(state.report);
        verdict.warnings.extend(state.warning);
        verdict.lifted_already_failing |= state.is_lifted;
    }
    verdict
}
