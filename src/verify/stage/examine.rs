//! One verifier on a tree that stays as it is. A failure is data here, with whether some work has brought it.

use gix::ObjectId;

use super::blame::OUT_OF_TIME;
use super::run::Side;
use super::trial::{Purpose, Trial};
use crate::base::{
    Error, Fault, Gap, Note, Notice, ProjectPath, Refusal, Result, StageError, VerifierFinding, VerifierReport,
    VerifierStatus,
};
use crate::content::change::Change;
use crate::content::findings::Comparison;
use crate::repo::project::config::{OnFail, Verifier};

pub(crate) struct Examined {
    /// [`Verifier::id`]
    pub verifier: String,
    pub tree: String,
    pub report: VerifierReport,
    /// The new ones, or all that can be read if the verifier has no `only_new`.
    pub findings: Vec<VerifierFinding>,
    /// The files that it was asked about, unless that was all of them.
    pub paths: Vec<ProjectPath>,
    pub warnings: Vec<Notice>,
    pub gap: Option<Gap>,
    pub failure: Option<(Error, Blame)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blame {
    Work,
    /// It fails in the same way without the work.
    Earlier,
    /// It fails without the work too, and the two failures cannot be compared.
    Unknown,
    /// It could not run, or not to its end.
    NotChecked,
    /// It has `on_fail = "warn"`.
    Excused,
}

impl Examined {
    pub fn is_good(&self) -> bool {
        self.failure.is_none() && self.gap.is_none()
    }

    pub fn blame(&self) -> Option<Blame> {
        self.failure.as_ref().map(|(_, blame)| *blame)
    }
}

impl Trial<'_, '_> {
    /// `work` leads from the tree without it to this one. `None` if the verifier has nothing to run on.
    pub fn examine(&mut self, verifier: &Verifier, work: &[Change]) -> Result<Option<Examined>> {
        if self.purpose != Purpose::Everything {
            self.paths = work.iter().map(|change| change.path.clone()).collect();
            self.paths.sort();
        }
        (self.changes, self.base.git_tree) = (work.to_vec(), None);
        self.examine_as_set(verifier)
    }

    /// The same for all that differs from a commit, at `paths`.
    pub fn examine_against(
        &mut self,
        verifier: &Verifier,
        commit: ObjectId,
        paths: &[ProjectPath],
    ) -> Result<Option<Examined>> {
        self.base.tree.take_if(|_| self.base.git_tree != Some(commit));
        (self.changes, self.paths, self.base.git_tree) = (Vec::new(), paths.to_vec(), Some(commit));
        self.examine_as_set(verifier)
    }

    fn examine_as_set(&mut self, verifier: &Verifier) -> Result<Option<Examined>> {
        let strict = Verifier { on_fail: OnFail::Refuse, ..verifier.clone() };
        let (report, warnings, gap, error) = match self.judge(std::slice::from_ref(&strict)) {
            Ok(mut passed) => (passed.reports.pop(), passed.warnings, passed.gaps.into_values().next(), None),
            Err(mut error) if !error.verifiers().is_empty() => (error.0.verifiers.pop(), Vec::new(), None, Some(error)),
            Err(error) => return Err(error),
        };
        let Some(report) = report else { return Ok(None) };
        let mut findings = report.findings.clone().unwrap_or_default();
        let blame = match error.as_ref().map(Error::refusal) {
            _ if verifier.on_fail == OnFail::Warn => Blame::Excused,
            _ if report.status != VerifierStatus::Failed => Blame::NotChecked,
            Some(Refusal::Stage(StageError::Failed { fault: Fault::InDoubt(why), .. })) if why == OUT_OF_TIME => {
                Blame::NotChecked
            }
            // Both runs are remembered within the request, unless they are a fixer's.
            Some(Refusal::Stage(StageError::Failed { fault: Fault::Failed, .. })) => {
                self.blame_by_findings(&strict, &mut findings)?
            }
            _ => Blame::Work,
        };
        let (verifier, tree, failure) = (verifier.id(), self.tree_id(), error.map(|error| (error, blame)));
        let paths = if self.purpose == Purpose::Everything { Vec::new() } else { self.paths.clone() };
        Ok(Some(Examined { verifier, tree, report, findings, paths, warnings, gap, failure }))
    }

    fn blame_by_findings(&mut self, verifier: &Verifier, findings: &mut Vec<VerifierFinding>) -> Result<Blame> {
        let Some(run) = self.run(verifier, Side::After)? else { return Ok(Blame::Work) };
        *findings = run.findings.findings.iter().map(Into::into).collect();
        if self.purpose == Purpose::Everything {
            return Ok(Blame::Unknown);
        }
        let compared = self.compare_with_base(verifier, &run)?;
        Ok(match compared.comparison {
            Comparison::NothingNew if !run.findings.has_ended_early() => Blame::Earlier,
            Comparison::InDoubt(why) if why == OUT_OF_TIME => Blame::NotChecked,
            Comparison::Unreadable if compared.is_same && !compared.had_passed => Blame::Earlier,
            Comparison::NothingNew | Comparison::Unreadable if !compared.had_passed => Blame::Unknown,
            _ => Blame::Work,
        })
    }
}

/// One refusal with all the failures.
pub(crate) fn together(all: impl IntoIterator<Item = Examined>) -> Option<Error> {
    let mut failures = all.into_iter().filter_map(|it| Some((it.failure?.0, it.report)));
    let (mut first, report) = failures.next()?;
    first.0.verifiers = vec![report];
    for (error, report) in failures {
        first.0.verifiers.push(report);
        first = first.noting(Note::AlsoFailed(error));
    }
    Some(first)
}
