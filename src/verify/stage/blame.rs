//! Whether a failure came with the changes: the verifier's second run, without them.

use std::collections::BTreeSet;

use gix::ObjectId;

use super::contents::Contents;
use super::run::{Run, Side};
use super::trial::{Purpose, Trial};
use super::{AlreadyFailing, GitTree};
use crate::base::words::{count, excerpt};
use crate::base::{Fault, ProjectPath, Result, StageError, VerifierReport, VerifierStatus};
use crate::content::findings::{self, Comparison, Finding, compare};
use crate::repo::project::config::{OnFail, Verifier};

pub(super) const OUT_OF_TIME: &str = "ran out of time without the changes";

/// What a tree is compared with.
#[derive(Default)]
pub(super) struct Base {
    /// A git tree. Without one, it is the tree under judgement with the old side of the changes.
    pub git_tree: Option<ObjectId>,
    /// Old and new paths.
    pub renames: Vec<(ProjectPath, ProjectPath)>,
    pub allows_uncovered: bool,
    /// Whether a verifier may fail that fails here too.
    pub allows_failing: bool,
    /// The git_tree, once it has been needed.
    pub tree: Option<Contents>,
}

/// A failed run, beside the same verifier's at the base.
pub(super) struct Compared {
    pub comparison: Comparison,
    pub had_passed: bool,
    /// It has said something, and nothing that it does not say at the base.
    pub is_same: bool,
    had_ended_early: bool,
}

impl Trial<'_, '_> {
    /// For a verifier without `only_new`, all that counts is whether it passes without the changes.
    pub(super) fn blame(&mut self, verifier: &Verifier, report: VerifierReport) -> Result<StageError> {
        if !matches!(self.purpose, Purpose::Landing(_)) && !self.base.allows_failing
            || self.on_fail(verifier) == OnFail::Warn
        {
            return Ok(StageError::Failed { report, fault: Fault::Failed });
        }
        Ok(match self.run_on_base(verifier)?.map(|without| without.report.status) {
            None | Some(VerifierStatus::Passed) => StageError::Failed { report, fault: Fault::Broken },
            // The caller's deadline cut the run short, so it says nothing about the tree.
            Some(VerifierStatus::Timeout) if self.stage.control.within(verifier.timeout).is_zero() => {
                StageError::Failed { report, fault: Fault::Failed }
            }
            Some(_) => self.already_failing(report),
        })
    }

    /// Cuts the report of a failed run down to what is new. `None` if nothing is.
    pub(super) fn blame_for_new(&mut self, verifier: &Verifier, run: &mut Run) -> Result<Option<StageError>> {
        let Compared { comparison, had_passed, had_ended_early, .. } = self.compare_with_base(verifier, run)?;
        let report = &mut run.report;
        let fault = match comparison {
            Comparison::NothingNew => {
                let old = report.findings.replace(Vec::new()).filter(|_| self.purpose == Purpose::Everything);
                (report.status, report.old_findings) = (VerifierStatus::NoNewFailures, old.unwrap_or_default());
                report.output.clear();
                return Ok(None);
            }
            Comparison::New { new, old } => {
                report.findings = Some(new.iter().map(Into::into).collect());
                report.output = only(&new, old, &verifier.dir);
                let is_uncovered = had_ended_early && !run.findings.has_ended_early();
                if is_uncovered { Fault::Uncovered(new.len()) } else { Fault::New(new.len()) }
            }
            _ if had_passed => Fault::Failed,
            Comparison::InDoubt(why) => {
                report.findings = Some(Vec::new());
                Fault::InDoubt(why)
            }
            Comparison::Unreadable => return Ok(Some(self.already_failing(report.clone()))),
        };
        Ok(Some(StageError::Failed { report: report.clone(), fault }))
    }

    pub(super) fn compare_with_base(&mut self, verifier: &Verifier, run: &Run) -> Result<Compared> {
        let moves = self.changes.iter().filter_map(|change| Some((change.moved_from.as_ref()?, &change.path)));
        let moves = moves.chain(self.base.renames.iter().map(|(from, to)| (from, to)));
        let renames: Vec<_> = moves.map(|(from, to)| (from.to_string(), to.to_string())).collect();
        // A tool that follows imports reports on more than its `{files}`, so the other run has to see those too.
        let named = run.findings.findings.iter().filter_map(|finding| ProjectPath::new(&finding.path));
        let wider = BTreeSet::from_iter(named.filter(|path| !path.is_root()).chain(self.paths.iter().cloned()));
        let own = std::mem::replace(&mut self.paths, wider.into_iter().collect());
        let is_own_base = self.base.git_tree.is_none() && self.changes.is_empty();
        let without = if is_own_base { Ok(Some(run.clone())) } else { self.run_on_base(verifier) };
        self.paths = own;
        let without = without?;
        Ok(Compared {
            is_same: without.as_ref().is_some_and(|it| says_no_more(&it.report.output, &run.report.output)),
            had_ended_early: without.as_ref().is_some_and(|without| without.findings.has_ended_early()),
            had_passed: without.as_ref().is_none_or(|without| without.report.status == VerifierStatus::Passed),
            comparison: match without {
                Some(without) if without.report.status == VerifierStatus::Timeout => {
                    Comparison::InDoubt(OUT_OF_TIME.to_owned())
                }
                Some(without) => compare(&without.findings, &run.findings, &renames),
                None => compare(&findings::Run::passed(), &run.findings, &renames),
            },
        })
    }

    fn already_failing(&self, report: VerifierReport) -> StageError {
        match self.purpose {
            Purpose::Landing(landing) => StageError::AlreadyFailing {
                report,
                is_liftable: landing.already_failing != AlreadyFailing::AlwaysRefuse,
            },
            _ if self.base.allows_failing => StageError::AlreadyFailing { report, is_liftable: true },
            _ => StageError::Failed { report, fault: Fault::Failed },
        }
    }

    fn run_on_base(&mut self, verifier: &Verifier) -> Result<Option<Run>> {
        let Some(id) = self.base.git_tree else { return self.run(verifier, Side::Before) };
        let tree = match self.base.tree.take() {
            Some(tree) => tree,
            None => self.stage.git_tree(GitTree::Tree(id), &self.paths, "base")?,
        };
        let (paths, purpose, base) = (self.paths.clone(), self.purpose, Base::default());
        let (builders, failing) = (self.builders.clone(), self.failing.clone());
        let mut trial = Trial { stage: self.stage, tree, changes: Vec::new(), paths, purpose, base, builders, failing };
        let without = trial.run(verifier, Side::Before)?;
        self.base.tree = Some(trial.tree);
        Ok(without)
    }
}

/// Of a formatter's diff, only the changed lines count, since the lines around them may be new.
fn says_no_more(before: &str, after: &str) -> bool {
    let changed_lines = |output| {
        let lines = || str::lines(output).filter(|line| !line.is_empty());
        let is_a_diff =
            lines().any(|it| it.starts_with("@@ ")) && lines().all(|it| it.starts_with([' ', '+', '-', '@', '\\']));
        // A file's name may be followed by a time.
        let changed = lines().filter(|line| line.starts_with(['+', '-']));
        let changed = changed.map(|line| line.split('\t').next().filter(|_| is_a_header(line)).unwrap_or(line));
        is_a_diff.then(|| Vec::from_iter(changed))
    };
    match changed_lines(before).zip(changed_lines(after)) {
        Some((before, after)) => before == after,
        None => before == after && !after.trim().is_empty(),
    }
}

fn is_a_header(line: &str) -> bool {
    line.starts_with("--- ") || line.starts_with("+++ ")
}

/// The output of a verifier, as far as it is about `new`.
fn only(new: &[Finding], old: usize, dir: &ProjectPath) -> String {
    let place = if dir.is_root() { String::new() } else { format!("In {dir}/:\n") };
    let shown: String = new.iter().map(|finding| format!("{}\n", finding.text.trim_end())).collect();
    let rest = if old == 0 { String::new() } else { format!("({} from before not shown)\n", count(old, "finding")) };
    excerpt(&(place + &shown + &rest))
}
