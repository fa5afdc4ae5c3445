//! `check`: judging a git diff, whoever made it, by the gate's guards and verifiers. It changes nothing.

mod provenance;
mod range;
mod subject;
mod verifiers;

use std::collections::BTreeSet;

use crate::base::words::one_line;
use crate::base::{Error, Guard, Notice, Optional, OrLog, ProjectPath, Result, SystemError, VerifierReport};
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
    gate: &'a Gate,
    project: &'a Project,
    subject: Subject<'a>,
    permits: Permits,
    /// Whether content that did not come through the gate is a finding.
    is_gated: bool,
    has_consulted: bool,
    report: Report,
}

pub(crate) fn check(caller: &Caller, request: &CheckRequest) -> Answer<Report> {
    let mut range = None;
    let project = match &request.diff {
        GitDiff::Range(given) => Project::discover_with(&caller.directory, |root| match root.join(".git").exists() {
            true => range.insert(Range::resolve(root, given)?).config(root),
            false => Config::load(root),
        }),
        _ => caller.settled(&caller.directory),
    };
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
    let never_allowed = project.config.guard.never_allow.clone();
    let report = Report { files: subject.files.len(), never_allowed, ..Report::default() };
    let mut audit =
        Audit { gate, project, subject, permits, is_gated: request.gated, has_consulted: request.gated, report };

    audit.judge_files()?;
    if request.gated {
        audit.consult(gate.history_if_any()?.ok_or(SystemError::NoHistoryToCheckBy)?)?;
    }
    if audit.report.errors().next().is_some() {
        audit.consult_once();
    }
    audit.drop_lifted();
    if request.verify {
        // What keeps a verifier from giving an answer goes into the report, beside the findings so far.
        audit.report.unfinished = audit.run_verifiers().err();
    }
    Ok(audit.report)
}

impl Audit<'_> {
    fn judge_files(&mut self) -> Result<()> {
        let mut blobs = Blobs::as_stored(self.subject.git())?;
        for file in &self.subject.files {
            self.report.findings.extend(protected(self.project, file));
            if file.new_content().is_none() {
                continue;
            }
            let mut read = |version| self.subject.read(&mut blobs, version);
            let (before, after) = (read(file.before)?, read(file.after)?);
            let Some(after) = after.filter(|_| before.is_some() == file.before.is_some()) else {
                self.report.warnings.push(Notice::TooLargeToJudge(file.path.clone()));
                continue;
            };
            // `working-tree-encoding` does not count here: git stores such a file as UTF-8.
            let declared = self.project.config.encoding_of(file.path.as_str());
            if before.as_ref().is_some_and(|before| Texts::became_binary(before, &after, declared)) {
                self.report.warnings.push(Notice::BecameBinary(file.path.clone()));
            }
            let judge = |before: Option<&[u8]>| {
                Texts::of(file.path.as_str(), before, &after, declared)
                    .map_or(Vec::new(), |texts| texts.judge(|_| true))
            };
            let mut found = judge(before.as_deref());
            // A merge answers only for what neither side had.
            if let Some(theirs) = read(file.other_side.filter(|_| !found.is_empty()))? {
                let also = judge(Some(&theirs));
                found.retain(|finding| also.iter().any(|other| other.guard == finding.guard));
            }
            let found = found.iter().map(|found| Finding::error(found.guard, &file.path, found.line, &found.message));
            self.report.findings.extend(found);
        }
        self.excuse_moved_text(&mut blobs)
    }

    /// Reads the files again, since it is rarely needed and they may not fit into memory together.
    fn excuse_moved_text(&mut self, blobs: &mut Blobs) -> Result<()> {
        let is_cut = |finding: &&Finding| finding.guard == Guard::Truncation;
        let mut cut: BTreeSet<_> = self.report.findings.iter().filter(is_cut).map(|it| it.path.clone()).collect();
        let (files, mut gained) = (if cut.is_empty() { &[][..] } else { &self.subject.files }, Gained::default());
        let mut with_texts = |file: &ChangedFile, act: &mut dyn FnMut(&Texts<'_>)| {
            let Some(after) = self.subject.read(blobs, file.new_content())? else { return Ok(()) };
            let before = self.subject.read(blobs, file.before)?;
            let (name, config) = (file.path.as_str(), &self.project.config);
            Texts::of(name, before.as_deref(), &after, config.encoding_of(name)).iter().for_each(act);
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
    fn consult(&mut self, history: History) -> Result<()> {
        let (provenance, mut blobs) = (Provenance::read(history)?, Blobs::as_stored(self.subject.git())?);
        for file in self.subject.files.iter().filter(|file| file.new_content().is_some()) {
            let lineage = provenance.lineage(&self.subject, file)?;
            self.permits.add(&file.path, lineage.iter().flat_map(|lineage| lineage.lifted.clone()));
            let has_outside_work = match &lineage {
                _ if !self.is_gated => continue,
                None => (!provenance.is_from_before_the_cut(file)?).then_some(true),
                Some(lineage) => provenance.carries_outside_work(&self.subject, &mut blobs, file, lineage)?,
            };
            let message = match has_outside_work {
                Some(false) => continue,
                Some(true) if lineage.is_none() => {
                    format!("the new content of {} did not come through editgate", file.path)
                }
                Some(true) => {
                    format!("{} has a change that did not come through editgate, besides those that did", file.path)
                }
                None => {
                    self.report.warnings.push(Notice::LineageDropped(file.path.clone()));
                    continue;
                }
            };
            self.report.findings.push(Finding::error(Guard::Ungated, &file.path, None, &message));
        }
        Ok(())
    }

    /// Reading the history is only worth its cost after a finding.
    fn consult_once(&mut self) {
        if std::mem::replace(&mut self.has_consulted, true) {
            return;
        }
        let history = self.gate.history_if_any();
        if let Err(error) = history.and_then(|history| history.map_or(Ok(()), |history| self.consult(history))) {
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
    }
}

/// Only a warning: people change these files, and `check` cannot tell who did.
fn protected(project: &Project, file: &ChangedFile) -> Option<Finding> {
    let refusal =
        [&file.path, &file.old_path].into_iter().find_map(|path| project.permit(path, Access::Write).err())?;
    let finding = Finding::error(Guard::Protected, &file.path, None, &refusal.to_string());
    Some(Finding { severity: Severity::Warning, ..finding })
}
