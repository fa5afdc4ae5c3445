//! `check`: judging a git diff, whoever made it, by the gate's guards and verifiers. It changes nothing.

mod blobs;
mod content;
mod overrides;
mod provenance;
mod range;
mod report;
mod rule;
mod subject;
mod verifiers;

use std::path::Path;

use blobs::Blobs;
use overrides::Overrides;
use provenance::Provenance;
use range::Range;
pub(crate) use report::{Report, github, sarif};
pub(crate) use rule::Rule;
use rule::{Finding, Severity};
use subject::{ChangedFile, Subject};

use crate::control::Control;
use crate::gate::{Gate, SessionId};
use crate::history::History;
use crate::outcome::{Code, Error, Result, Warning};
use crate::project::{Access, Config, Project, Version};

#[derive(Clone, Debug)]
pub(crate) struct CheckRequest {
    pub diff: GitDiff,
    pub verify: bool,
    pub gated: bool,
    pub allow: Vec<Rule>,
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
    overrides: Overrides<'a>,
    report: Report,
}

pub(crate) fn check(cwd: &Path, request: &CheckRequest, session: SessionId, control: &Control) -> Result<Report> {
    let mut range = None;
    let project = Project::discover_with(cwd, |root| match &request.diff {
        GitDiff::Range(given) if root.join(".git").exists() => range.insert(Range::resolve(root, given)?).config(root),
        _ => Config::load(root),
    })?;
    let gate = Gate::of(project, session, control.clone());
    let project = gate.project();
    let git = project.git.as_ref().ok_or_else(|| {
        let message = format!("`check` judges a git diff, and {} is not a git work tree", project.root.display());
        Error::bad_request(message, "Run it in a git repository, or run the verifiers alone with `editgate verify`.")
    })?;
    // This settles an interrupted landing before the working tree is judged. Only overrides depend on the history, so
    // one that cannot be opened is reported where it is missed.
    let _ = gate.history_if_any();

    let subject = match (&range, &request.diff) {
        (Some(range), _) => Subject::of_range(project, range)?,
        (None, GitDiff::WorkingTree) => Subject::of_working_tree(project, git)?,
        (None, _) => Subject::of_index(project, git)?,
    };
    let trailers = range.map(|range| range.overrides(&project.root)).transpose()?.unwrap_or_default();
    let overrides = Overrides::new(&project.config.guard, &request.allow, trailers);
    let report = Report { files: subject.files.len(), ..Report::default() };
    let mut audit = Audit { project, subject, overrides, report };

    audit.judge_files()?;
    if request.gated {
        audit.consult(gate.history_if_any()?.ok_or_else(no_history)?, Consult::AlsoForUngated)?;
    }
    let mut consulted = request.gated;
    let mut consult_once = |audit: &mut Audit<'_>| {
        if !std::mem::replace(&mut consulted, true) {
            audit.consult_if_possible(&gate);
        }
    };
    if audit.report.has_errors() {
        consult_once(&mut audit);
    }
    audit.drop_lifted();
    if request.verify {
        audit.run_verifiers(control, consult_once);
    }
    audit.report.warnings.extend(gate.take_notices());
    Ok(audit.report)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Consult {
    ForOverrides,
    AlsoForUngated,
}

impl Audit<'_> {
    fn judge_files(&mut self) -> Result<()> {
        let mut blobs = self.blobs()?;
        for file in &self.subject.files {
            self.report.findings.extend(protected(self.project, file));
            let Some(after) = file.new_content() else { continue };
            let mut read = |version: Option<Version>| version.map(|version| blobs.read(version)).transpose();
            match (read(file.before)?, read(Some(after))?.flatten()) {
                (Some(None), _) | (_, None) => {
                    let message = format!("{} is over max_file_bytes, so its content was not judged", file.path);
                    self.report.warnings.push(Warning::new(Code::TooLarge.name(), message));
                }
                (before, Some(after)) => {
                    // `working-tree-encoding` does not count here: git stores such a file as UTF-8.
                    let declared = self.project.config.encoding_of(file.path.as_str());
                    let before = before.flatten();
                    if before.as_ref().is_some_and(|before| content::became_binary(before, &after, declared)) {
                        let message = format!("{} was text and now has NUL bytes, so it was not judged", file.path);
                        self.report.warnings.push(Warning::new(Code::Binary.name(), message));
                    }
                    let mut found = content::judge(&file.path, before.as_deref(), &after, declared);
                    // A merge answers only for what neither side had.
                    if let Some(theirs) = read(file.other_side.filter(|_| !found.is_empty()))?.flatten() {
                        let also = content::judge(&file.path, Some(&theirs), &after, declared);
                        found.retain(|finding| also.iter().any(|other| other.rule == finding.rule));
                    }
                    self.report.findings.extend(found);
                }
            }
        }
        Ok(())
    }

    /// Learns the overrides that the history recorded.
    fn consult(&mut self, history: History, purpose: Consult) -> Result<()> {
        let (provenance, mut blobs) = (Provenance::read(history)?, self.blobs()?);
        for file in self.subject.files.iter().filter(|file| file.new_content().is_some()) {
            let lineage = provenance.lineage(&self.subject, file)?;
            self.overrides.record(&file.path, lineage.iter().flat_map(|lineage| &lineage.lifted));
            let message = match &lineage {
                _ if purpose == Consult::ForOverrides => continue,
                None => format!("the new content of {} did not come through the gate", file.path),
                Some(lineage) if provenance.carries_outside_work(&mut blobs, file, lineage)? => {
                    format!("{} has a change that did not come through the gate, besides those that did", file.path)
                }
                Some(_) => continue,
            };
            self.report.findings.push(Finding::error(Rule::Ungated, &file.path, None, &message));
        }
        Ok(())
    }

    fn consult_if_possible(&mut self, gate: &Gate) {
        let consult =
            |history: Option<History>| history.map_or(Ok(()), |history| self.consult(history, Consult::ForOverrides));
        if let Err(error) = gate.history_if_any().and_then(consult) {
            let message = format!("overrides recorded in the history do not count: {error}");
            self.report.warnings.push(Warning::new(error.code().name(), message));
        }
    }

    fn drop_lifted(&mut self) {
        let renames = self.subject.files.iter().filter(|file| file.old_path != file.path);
        renames.for_each(|file| self.overrides.follow_rename(&file.old_path, &file.path));
        let found = self.report.findings.len();
        self.report.findings.retain(|finding| !self.overrides.lifts(finding.rule, &finding.path));
        self.report.lifted += found - self.report.findings.len();
        self.report.never_allowed.clone_from(&self.project.config.guard.never_allow);
    }

    fn blobs(&self) -> Result<Blobs> {
        Blobs::open(self.subject.git(), self.project.config.max_file_bytes)
    }
}

/// Only a warning: people change these files, and `check` cannot tell who did.
fn protected(project: &Project, file: &ChangedFile) -> Option<Finding> {
    let refusal =
        [&file.path, &file.old_path].into_iter().find_map(|path| project.permit(path, Access::Write).err())?;
    let finding = Finding::error(Rule::Gate(Code::Protected), &file.path, None, &refusal.to_string());
    Some(Finding { severity: Severity::Warning, ..finding })
}

fn no_history() -> Error {
    Error::bad_request(
        "--gated needs the gate's history, and this work tree has none",
        "Run it in the work tree where the edits were made, or leave out --gated. A clone does not bring the history.",
    )
}
