//! `check`: judging a git diff, whoever made it, by the gate's guards and verifiers. It changes nothing.

mod provenance;
mod range;
mod subject;
mod verifiers;

use std::collections::BTreeSet;

use crate::base::words::one_line;
use crate::base::{Error, Guard, Notice, Optional, OrLog, ProjectPath, Result, SystemError, VerifierReport, Version};
use crate::content::guard::{Gained, Permits, Texts};
use crate::gate::{Answer, Caller, Gate};
use crate::repo::git::Blobs;
use crate::repo::history::History;
use crate::repo::project::{Access, Config, Project};
use provenance::Provenance;
use range::Range;
use subject::{ChangedFile, Subject};

#[derive(Clone, Debug)]
pub(crate) struct CheckRequest {
    pub diff: GitDiff,
    pub verify: bool,
    pub gated: bool,
    pub allow: Vec<Guard>,
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    pub files: usize,
    pub findings: Vec<Finding>,
    pub lifted: usize,
    pub verifiers: Vec<VerifierReport>,
    pub warnings: Vec<Notice>,
    /// Why the verifiers gave no answer.
    pub unfinished: Option<Error>,
    /// So that no override is proposed that would not count.
    pub never_allowed: Vec<Guard>,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub guard: Guard,
    pub path: ProjectPath,
    pub line: Option<usize>,
    pub severity: Severity,
    pub message: String,
    /// A verifier's output.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Error,
    Warning,
}

impl Report {
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }
}

impl Finding {
    fn error(guard: Guard, path: &ProjectPath, line: Option<usize>, message: &str) -> Finding {
        let (severity, message) = (Severity::Error, one_line(message));
        Finding { guard, path: path.clone(), line, severity, message, detail: String::new() }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum GitDiff {
    Staged,
    WorkingTree,
    /// `BASE..HEAD`, as the caller wrote it.
    Range(String),
}

/// One run of `check`.
struct Audit<'a> {
    project: &'a Project,
    subject: Subject<'a>,
    permits: Permits,
    report: Report,
}

pub(crate) fn check(caller: &Caller, request: &CheckRequest) -> Answer<Report> {
    let mut range = None;
    let project = Project::discover_with(&caller.directory, |root| match &request.diff {
        GitDiff::Range(given) if root.join(".git").exists() => range.insert(Range::resolve(root, given)?).config(root),
        _ => Config::load(root),
    });
    caller.ask_in(project, |gate| audit(gate, request, range))
}

fn audit(gate: &Gate, request: &CheckRequest, range: Option<Range>) -> Result<Report> {
    let project = &*gate.project;
    let git = project.git.as_ref().ok_or_else(|| SystemError::NothingToCheck(project.root.clone()))?;
    // This settles an interrupted landing before the working tree is judged. Only overrides depend on the history, so
    // one that cannot be opened is reported where it is missed.
    gate.history_if_any().or_log("open the history");

    let subject = match (&range, &request.diff) {
        (Some(range), _) => Subject::of_range(project, range)?,
        (None, GitDiff::WorkingTree) => Subject::of_working_tree(project, git)?,
        (None, _) => Subject::of_index(project, git)?,
    };
    let trailers = range.map(|range| range.overrides(&project.root)).transpose()?.unwrap_or_default();
    let mut permits = project.config.permits(&request.allow);
    // The commits under review do not get to excuse themselves from the verifiers.
    for (guard, path) in trailers.into_iter().filter(|(guard, _)| *guard != Guard::VerifyFailed) {
        permits.add(&path, [guard]);
    }
    let report = Report { files: subject.files.len(), ..Report::default() };
    let mut audit = Audit { project, subject, permits, report };

    audit.judge_files()?;
    if request.gated {
        audit.consult(gate.history_if_any()?.ok_or(SystemError::NoHistoryToCheckBy)?, Consult::AlsoForUngated)?;
    }
    let mut consulted = request.gated;
    let mut consult_once = |audit: &mut Audit<'_>| {
        if !std::mem::replace(&mut consulted, true) {
            audit.consult_if_possible(gate);
        }
    };
    if audit.report.errors().next().is_some() {
        consult_once(&mut audit);
    }
    audit.drop_lifted();
    if request.verify {
        audit.run_verifiers(&gate.control, consult_once);
    }
    Ok(audit.report)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Consult {
    ForOverrides,
    AlsoForUngated,
}

impl Audit<'_> {
    fn judge_files(&mut self) -> Result<()> {
        let mut blobs = Blobs::as_stored(self.subject.git())?;
        for file in &self.subject.files {
            self.report.findings.extend(protected(self.project, file));
            let Some(after) = file.new_content() else { continue };
            let mut read = |version: Option<Version>| {
                version.map(|version| blobs.read(version, self.project.config.max_file_bytes)).transpose()
            };
            match (read(file.before)?, read(Some(after))?.flatten()) {
                (Some(None), _) | (_, None) => self.report.warnings.push(Notice::TooLargeToJudge(file.path.clone())),
                (before, Some(after)) => {
                    // `working-tree-encoding` does not count here: git stores such a file as UTF-8.
                    let declared = self.project.config.encoding_of(file.path.as_str());
                    let before = before.flatten();
                    if before.as_ref().is_some_and(|before| Texts::became_binary(before, &after, declared)) {
                        self.report.warnings.push(Notice::BecameBinary(file.path.clone()));
                    }
                    let mut found = judge(&file.path, before.as_deref(), &after, declared);
                    // A merge answers only for what neither side had.
                    if let Some(theirs) = read(file.other_side.filter(|_| !found.is_empty()))?.flatten() {
                        let also = judge(&file.path, Some(&theirs), &after, declared);
                        found.retain(|finding| also.iter().any(|other| other.guard == finding.guard));
                    }
                    self.report.findings.extend(found);
                }
            }
        }
        self.excuse_moved_text(&mut blobs)
    }

    /// Reads the files again, since it is rarely needed and they may not fit into memory together.
    fn excuse_moved_text(&mut self, blobs: &mut Blobs) -> Result<()> {
        let is_cut = |finding: &&Finding| finding.guard == Guard::Truncation;
        let mut cut: BTreeSet<_> = self.report.findings.iter().filter(is_cut).map(|it| it.path.clone()).collect();
        let (files, mut gained) = (if cut.is_empty() { &[][..] } else { &self.subject.files }, Gained::default());
        let mut with_texts = |file: &ChangedFile, act: &mut dyn FnMut(&Texts<'_>)| {
            let mut read = |version: Option<Version>| {
                version.map_or(Ok(None), |version| blobs.read(version, self.project.config.max_file_bytes))
            };
            let (before, after) =
                (read(file.before.filter(|_| file.new_content().is_some()))?, read(file.new_content())?);
            let (name, config) = (file.path.as_str(), &self.project.config);
            let texts =
                after.as_ref().and_then(|after| Texts::of(name, before.as_deref(), after, config.encoding_of(name)));
            texts.iter().for_each(act);
            Result::<_>::Ok(())
        };
        files.iter().try_for_each(|file| with_texts(file, &mut |texts| gained.add(texts)))?;
        for file in files {
            if cut.contains(&file.path) {
                with_texts(file, &mut |texts| cut.retain(|path| *path != file.path || !gained.accounts_for(texts)))?;
            }
        }
        self.report.findings.retain(|finding| !is_cut(&finding) || cut.contains(&finding.path));
        Ok(())
    }

    /// Learns the overrides that the history recorded.
    fn consult(&mut self, history: History, purpose: Consult) -> Result<()> {
        let (provenance, mut blobs) = (Provenance::read(history)?, Blobs::as_stored(self.subject.git())?);
        for file in self.subject.files.iter().filter(|file| file.new_content().is_some()) {
            let lineage = provenance.lineage(&self.subject, file)?;
            self.permits.add(&file.path, lineage.iter().flat_map(|lineage| lineage.lifted.clone()));
            let message = match &lineage {
                _ if purpose == Consult::ForOverrides => continue,
                None => format!("the new content of {} did not come through editgate", file.path),
                Some(lineage) => match provenance.carries_outside_work(
                    &mut blobs,
                    self.project.config.max_file_bytes,
                    file,
                    lineage,
                )? {
                    Some(false) => continue,
                    Some(true) => {
                        format!("{} has a change that did not come through editgate, besides those that did", file.path)
                    }
                    None => {
                        self.report.warnings.push(Notice::LineageDropped(file.path.clone()));
                        continue;
                    }
                },
            };
            self.report.findings.push(Finding::error(Guard::Ungated, &file.path, None, &message));
        }
        Ok(())
    }

    fn consult_if_possible(&mut self, gate: &Gate) {
        let consult =
            |history: Option<History>| history.map_or(Ok(()), |history| self.consult(history, Consult::ForOverrides));
        if let Err(error) = gate.history_if_any().and_then(consult) {
            self.report.warnings.push(Notice::failed(Optional::ReadOverrides, error));
        }
    }

    fn drop_lifted(&mut self) {
        // A trailer names the path that the file had in its commit.
        for file in self.subject.files.iter().filter(|file| file.old_path != file.path) {
            self.permits.add(&file.path, self.permits.added_for(&file.old_path));
        }
        let found = self.report.findings.len();
        self.report.findings.retain(|finding| !self.permits.lifts(finding.guard, &finding.path));
        self.report.lifted += found - self.report.findings.len();
        self.report.never_allowed.clone_from(&self.project.config.guard.never_allow);
    }
}

/// Only a warning: people change these files, and `check` cannot tell who did.
fn protected(project: &Project, file: &ChangedFile) -> Option<Finding> {
    let refusal =
        [&file.path, &file.old_path].into_iter().find_map(|path| project.permit(path, Access::Write).err())?;
    let finding = Finding::error(Guard::Protected, &file.path, None, &refusal.to_string());
    Some(Finding { severity: Severity::Warning, ..finding })
}

fn judge(
    path: &ProjectPath,
    before: Option<&[u8]>,
    after: &[u8],
    declared: Option<crate::content::text::Encoding>,
) -> Vec<Finding> {
    let found = Texts::of(path.as_str(), before, after, declared).into_iter().flat_map(|texts| texts.judge(|_| true));
    found.map(|found| Finding::error(found.guard, path, found.line, &found.message)).collect()
}
