//! Running a list of verifiers on one tree: their order, fixers, and the second run without the change.

use std::path::Path;
use std::time::Instant;

use super::launch::{Finished, expand};
use super::tree::{MountMode, Tree};
use super::{AlreadyFailing, Stage, Verdict, in_stage};
use crate::error::{Code, Error, Fault, Result, StageError};
use crate::project::config::{OnFail, Verifier};
use crate::project::{Change, Content, ProjectPath};
use crate::report::{VerifierReport, VerifierStatus, Warning};
use crate::words::{excerpt, listed};

/// How often one fixer may rewrite the change before the fixers are taken to disagree.
const MAX_REWRITES: usize = 3;

pub(super) struct Trial<'s, 'a> {
    pub stage: &'s mut Stage<'a>,
    pub tree: Tree,
    pub changes: Vec<Change>,
    /// What the verifiers are chosen by and are run on. It includes the changes' paths.
    pub paths: Vec<ProjectPath>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The changes will land: a fixer's rewrites are added to them, and a failed verifier runs again without them.
    Landing(AlreadyFailing),
    /// The paths are judged as they are.
    Paths,
    /// Every file is judged as it is. A build may then update a lock file without failing.
    Everything,
}

/// The progress and result of one verifier.
#[derive(Default)]
struct VerifierState {
    report: Option<VerifierReport>,
    warning: Option<Warning>,
    /// Whether it has seen the changes as they are now.
    is_done: bool,
    is_lifted: bool,
    rewrites: usize,
}

impl Trial<'_, '_> {
    pub fn judge(&mut self, verifiers: &[Verifier]) -> Result<Verdict> {
        let mut states: Vec<VerifierState> = verifiers.iter().map(|_| VerifierState::default()).collect();
        let mut reformatted = Vec::new();
        while let Some(turn) = states.iter().position(|state| !state.is_done) {
            let verifier = &verifiers[turn];
            states[turn] = VerifierState { is_done: true, rewrites: states[turn].rewrites, ..VerifierState::default() };
            let Some(mut report) = self.run(verifier, |change| change.after.as_ref())? else { continue };
            let mut fault = None;
            if report.status == VerifierStatus::Passed {
                match self.take_rewrites(verifier, states[turn].rewrites)? {
                    Err(found) => (fault, report.status) = (Some(found), VerifierStatus::Failed),
                    Ok(paths) if paths.is_empty() => {}
                    Ok(paths) => {
                        reformatted.push(self.reformatted(verifier, &paths));
                        if matches!(self.purpose, Purpose::Landing(_)) {
                            // The others have passed bytes that will not land.
                            states.iter_mut().for_each(|state| state.is_done = false);
                            states[turn].is_done = true;
                            states[turn].rewrites += 1;
                        }
                    }
                }
            }
            states[turn].report = Some(report.clone());
            let failure = match (report.status, fault) {
                (VerifierStatus::Passed, _) => continue,
                (VerifierStatus::Timeout, _) => StageError::TimedOut { report, timeout: verifier.timeout },
                (VerifierStatus::Unavailable, _) => StageError::Unavailable(report),
                (_, None) if verifier.on_fail == OnFail::Refuse => self.blame(verifier, report)?,
                (_, fault) => StageError::Failed { report, fault: fault.unwrap_or(Fault::Failed) },
            };
            let mut error = Error::from(failure);
            let is_lifted =
                error.code() == Code::AlreadyFailing && self.purpose == Purpose::Landing(AlreadyFailing::Allow);
            if verifier.on_fail == OnFail::Refuse && !is_lifted {
                let verdict = verdict(states.into_iter().take(turn + 1), reformatted);
                (error.0.verifiers, error.0.warnings) = (verdict.reports, verdict.warnings);
                return Err(error);
            }
            let (state, code) = (&mut states[turn], if is_lifted { Code::AlreadyFailing } else { Code::VerifyFailed });
            let output = state.report.as_ref().map_or("", |report| &report.output);
            state.warning = Some(Warning::new(code.name(), format!("{error}\n{output}").trim_end()));
            state.is_lifted = is_lifted;
        }
        Ok(verdict(states.into_iter(), reformatted))
    }

    /// Runs a verifier on the tree with one side of the changes. `None` if it has nothing to run on.
    ///
    /// The stage is synced before each run, so no verifier passes because of files that an earlier one left.
    pub fn run(
        &mut self,
        verifier: &Verifier,
        side: fn(&Change) -> Option<&Content>,
    ) -> Result<Option<VerifierReport>> {
        self.tree.lay(self.changes.iter().map(|change| (&change.path, side(change))));
        let linked: Vec<_> = self
            .changes
            .iter()
            .filter(|change| change.linked_as.iter().any(|name| verifier.covers(name.as_str())))
            .map(|change| &change.path)
            .collect();
        let mut files: Vec<_> =
            self.paths.iter().filter(|path| verifier.covers(path.as_str()) || linked.contains(path)).collect();
        if files.is_empty() && self.purpose != Purpose::Everything {
            return Ok(None);
        }
        files.retain(|path| self.tree.leaf(Path::new(path.as_str())).is_some());
        let scripts = expand(&verifier.run, &files);
        if scripts.is_empty() {
            return Ok(None);
        }
        self.stage.sync(&self.tree)?;

        let _running = self.stage.control.activity(&format!("running {}", verifier.name()));
        let (launcher, began) = (self.stage.launcher(&self.tree), Instant::now());
        let mut all = Finished { exit_code: Some(0), timed_out: false, output: String::new() };
        for script in scripts {
            if all.exit_code == Some(0) {
                let finished = launcher.script(script, verifier.timeout.saturating_sub(began.elapsed()));
                let finished = in_stage(finished, "start a verifier")?;
                all = Finished { output: excerpt(&(all.output + &finished.output)), ..finished };
            }
        }
        Ok(Some(VerifierReport {
            name: verifier.name().to_owned(),
            command: verifier.run.clone(),
            status: match all.exit_code {
                _ if all.timed_out => VerifierStatus::Timeout,
                Some(0) => VerifierStatus::Passed,
                Some(126 | 127) => VerifierStatus::Unavailable,
                _ => VerifierStatus::Failed,
            },
            exit_code: all.exit_code,
            output: all.output,
            duration_ms: began.elapsed().as_millis() as u64,
            mounted: launcher.paths.mount == MountMode::Mounted,
        }))
    }

    /// Finds out whether the change caused a failure, by running the verifier without it.
    fn blame(&mut self, verifier: &Verifier, report: VerifierReport) -> Result<StageError> {
        let Purpose::Landing(already_failing) = self.purpose else {
            return Ok(StageError::Failed { report, fault: Fault::Failed });
        };
        Ok(match self.run(verifier, |change| change.before.as_ref())?.map(|without| without.status) {
            None | Some(VerifierStatus::Passed) => StageError::Failed { report, fault: Fault::Broken },
            // The caller's deadline cut the run short, so it says nothing about the tree.
            Some(VerifierStatus::Timeout) if self.stage.control.within(verifier.timeout).is_zero() => {
                StageError::Failed { report, fault: Fault::Failed }
            }
            Some(_) => {
                StageError::AlreadyFailing { report, is_liftable: already_failing != AlreadyFailing::AlwaysRefuse }
            }
        })
    }

    /// The paths that a verifier which passed has rewritten. Before a landing, the rewrites become part of the changes.
    fn take_rewrites(&mut self, verifier: &Verifier, earlier: usize) -> Result<Result<Vec<ProjectPath>, Fault>> {
        if self.purpose == Purpose::Everything && !verifier.fix {
            return Ok(Ok(Vec::new()));
        }
        let (project, mirror) = (self.stage.project, &self.stage.mirror);
        let mut rewritten = Vec::new();
        for path in &self.paths {
            if !in_stage(mirror.holds(&self.tree, Path::new(path.as_str())), "read the stage")? {
                rewritten.push(path.clone());
            }
        }
        match rewritten.first() {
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

    fn reformatted(&self, verifier: &Verifier, paths: &[ProjectPath]) -> Warning {
        let names = listed(paths.iter().map(ProjectPath::as_str), 5);
        let verb = if matches!(self.purpose, Purpose::Landing(_)) { "rewrote" } else { "would rewrite" };
        Warning::new("reformatted", format!("`{}` {verb} {names}", verifier.name()))
    }
}

fn verdict(states: impl Iterator<Item = VerifierState>, mut warnings: Vec<Warning>) -> Verdict {
    warnings.dedup();
    let mut verdict = Verdict { warnings, ..Verdict::default() };
    for state in states {
        verdict.reports.extend(state.report);
        verdict.warnings.extend(state.warning);
        verdict.lifted_already_failing |= state.is_lifted;
    }
    verdict
}
