//! Running the project's verifiers on the tree under judgement, and turning a failure into a finding.

use super::subject::Judged;
use super::{Audit, Finding, Severity};
use crate::base::{Code, Fault, Guard, Notice, ProjectPath, Refusal, Result, StageError, VerifierStatus};
use crate::repo::project::config::{OnFail, Verifier};
use crate::verify::stage::{self, GitTree, Revised, Stage};

impl Audit<'_> {
    pub(super) fn run_verifiers(&mut self) -> Result<()> {
        let project = self.project;
        let mut paths: Vec<_> =
            self.subject.files.iter().flat_map(|file| [file.path.clone(), file.old_path.clone()]).collect();
        if matches!(self.subject.source, Judged::WorkingTree) {
            paths.iter_mut().for_each(|path| *path = project.as_stored(path));
        }
        paths.dedup();
        let covered =
            |verifier: &Verifier| paths.iter().filter(|path| verifier.covers(path.as_str())).collect::<Vec<_>>();
        if project.config.verify.iter().all(|verifier| covered(verifier).is_empty()) {
            return Ok(());
        }
        if stage::is_inside(project) {
            // The turn that this would wait for is held by whoever started it.
            self.report.warnings.push(Notice::CheckInsideStage);
            return Ok(());
        }
        self.warn_of_what_verifiers_miss()?;
        let moved = self.subject.files.iter().filter(|file| file.old_path != file.path);
        let renames: Vec<_> = moved.map(|file| (file.old_path.clone(), file.path.clone())).collect();
        let base = self.subject.base;
        let at_base = Revised {
            git_tree: Some(GitTree::Tree(base)),
            changes: &[],
            paths: &paths,
            base,
            renames: &renames,
            allows_uncovered: false,
            allows_failing: false,
        };
        let mut stage = Stage::enter(project, &self.gate.control)?;
        for verifier in &project.config.verify {
            let covered = covered(verifier);
            let Some(first) = covered.first() else { continue };
            // A failure always comes back as a refusal this way, and `on_fail` decides its severity below.
            let strict = [Verifier { on_fail: OnFail::Refuse, ..verifier.clone() }];
            let mut refusal = match stage.verify_revised(&strict, Revised { git_tree: self.subject_tree(), ..at_base })
            {
                Ok(verdict) => {
                    self.report.verifiers.extend(verdict.reports);
                    self.report.warnings.extend(verdict.warnings);
                    continue;
                }
                Err(refusal) => refusal,
            };
            let Some(run) = refusal.0.verifiers.pop() else { return Err(refusal) };
            self.report.verifiers.push(run.clone());
            if run.status != VerifierStatus::Failed && verifier.on_fail != OnFail::Warn {
                return Err(refusal);
            }
            // The longest, since `a.txt` is also in `data.txt`.
            let named = covered.iter().rev().filter(|path| run.output.contains(path.as_str()));
            let mut new =
                run.findings.iter().flatten().filter_map(|new| Some((ProjectPath::new(&new.path)?, new.line)));
            let (at, line) = new.find(|(path, _)| !path.is_root()).unzip();
            let path = named.max_by_key(|path| path.as_str().len()).unwrap_or(first);
            let finding =
                Finding::error(Guard::VerifyFailed, at.as_ref().unwrap_or(path), line.flatten(), &refusal.to_string());
            let finding = Finding { detail: run.output, ..finding };
            if verifier.on_fail == OnFail::Warn {
                self.report.findings.push(Finding { severity: Severity::Warning, ..finding });
                continue;
            }
            self.consult_once();
            // What is known to be new is never excused as old.
            let is_uncovered =
                matches!(refusal.refusal(), Refusal::Stage(StageError::Failed { fault: Fault::Uncovered(_), .. }));
            let excused = (is_uncovered || run.findings.is_none_or(|new| new.is_empty()))
                && covered.iter().any(|path| self.permits.lifts(Guard::AlreadyFailing, path));
            let mut fails_at_base = || {
                let base = stage.verify_revised(&[Verifier { only_new: false, ..strict[0].clone() }], at_base);
                base.is_err_and(|refusal| refusal.code() == Code::VerifyFailed)
            };
            if !(self.permits.lifts(Guard::VerifyFailed, path) || excused && fails_at_base()) {
                self.report.findings.push(finding);
                break;
            }
            self.report.lifted += 1;
        }
        Ok(())
    }

    fn warn_of_what_verifiers_miss(&mut self) -> Result<()> {
        self.report.warnings.extend(self.subject.differing_submodules()?.into_iter().map(Notice::SubmoduleDiffers));
        for file in self.subject.files.iter().filter(|file| file.is_misnamed && file.after.is_some()) {
            let takes = |verifier: &&Verifier| stage::takes_files(verifier) && verifier.covers(file.path.as_str());
            for verifier in self.project.config.verify.iter().filter(takes) {
                self.report
                    .warnings
                    .push(Notice::Misnamed { verifier: verifier.name().into(), path: file.path.clone() });
            }
        }
        Ok(())
    }

    fn subject_tree(&self) -> Option<GitTree<'_>> {
        match &self.subject.source {
            Judged::Commit(commit) => Some(GitTree::Tree(*commit)),
            Judged::Index(index) => Some(GitTree::Index(index)),
            Judged::WorkingTree => None,
        }
    }
}
