//! A plan that has passed the guards.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Gate;
use super::land::{self, Layout};
use super::plan::{Checks, Exemption, Plan, Planner};
use crate::base::{AtGate, Content, Finding, Guard, Notice, Objection, ProjectPath, Result};
use crate::content::change::Change;
use crate::content::guard::{Gained, Texts};
use crate::repo::history::{FileChange, Locked, Tense, summary};
use crate::repo::project::Project;
use crate::repo::project::config::{Verifier, When};
use crate::verify::stage;

#[must_use]
pub(super) struct Planned {
    plan: Plan,
    verifiers: Vec<Verifier>,
}

impl Planned {
    /// Runs the guards that are still due, and chooses the verifiers that run at `moment`.
    pub fn new(planner: &Planner<'_>, mut plan: Plan, moment: When) -> Result<Planned> {
        let (gate, options) = (planner.gate, planner.options);
        Layout::of(&gate.project, &plan.changes, &plan.prune)?;
        let mut verifiers = Vec::new();
        if !matches!(plan.checks, Checks::Exempt(_)) {
            let commands = plan.verify.iter().filter(|held| !options.verify.contains(held)).chain(&options.verify);
            verifiers.extend(gate.project.config.verify.iter().cloned());
            verifiers.extend(commands.map(|command| Verifier::running(command)));
        }
        let is_deferred = |verifier: &Verifier| verifier.when == When::Finish && moment == When::Edit;
        verifiers.retain(|verifier| !is_deferred(verifier));
        // A revert is never refused, but what it breaks is still the session's to mend.
        let is_skipped =
            |it: &Verifier| is_deferred(it) || plan.checks == Checks::Exempt(Exemption::Revert) && it.runs_at_finish();
        let deferred =
            gate.project.config.verify.iter().filter(|it| is_skipped(it) && stage::applies(it, &plan.changes));
        plan.record.deferred = deferred.map(|verifier| verifier.name().to_owned()).collect();
        let record = &mut plan.record;
        record.session = Some(gate.session.to_string());
        record.turn = plan.is_in_turn.then(|| planner.session().turn()).flatten();
        (record.trace_id, record.call_id) = (options.trace_id.clone(), options.call_id.clone());
        if let Some(message) = options.message.as_ref().filter(|message| !message.trim().is_empty()) {
            record.message.clone_from(message);
        }
        let mut planned = Planned { plan, verifiers };
        let (checks, needs_the_stage) = (planned.plan.checks, planned.needs_the_stage());
        if !matches!(checks, Checks::Exempt(_)) {
            judge(&gate.project, &mut planned.plan, |at_gate| match at_gate {
                // A fixer may yet mend what they warn of.
                AtGate::Warns => !needs_the_stage,
                AtGate::Refuses => checks != Checks::AtCommit,
                _ => true,
            })?;
        }
        Ok(planned)
    }

    pub fn needs_the_stage(&self) -> bool {
        self.verifiers.iter().any(|verifier| stage::applies(verifier, &self.plan.changes))
    }

    pub fn confirm(&mut self, gate: &Gate, locked: &Locked<'_>) -> Result<()> {
        land::confirm(gate, locked, &mut self.plan)
    }

    pub fn into_parts(self) -> (Plan, Vec<Verifier>) {
        (self.plan, self.verifiers)
    }
}

/// Runs the `wanted` guards on each file's net change.
pub(super) fn judge(project: &Project, plan: &mut Plan, wanted: impl Fn(AtGate) -> bool) -> Result<()> {
    let all = plan.changes.iter().chain(&plan.untouched);
    let before: BTreeMap<_, _> = all.map(|change| (&change.path, change.before.as_ref())).collect();
    let with_source = |change: &'_ Change| {
        change.moved_from.as_ref().and_then(|from| before.get(from).copied()).unwrap_or(change.before.as_ref()).cloned()
    };
    let sides: Vec<_> = plan.changes.iter().map(|change| (change, with_source(change))).collect();
    let is_commit = plan.checks == Checks::AtCommit && wanted(AtGate::RefusesAtCommit);
    let is_due = |guard: Guard, path: &ProjectPath| {
        wanted(guard.definition().at_gate) || guard == Guard::Truncation && is_commit && plan.cut.contains(path)
    };
    let mut findings = findings_in_all(project, &sides, is_due);
    findings.sort_by_key(|(finding, _)| finding.guard.definition().at_gate);
    for (finding, path) in findings {
        if finding.guard == Guard::Truncation
            && plan.checks == Checks::Step
            && !plan.permits.lifts(finding.guard, &path)
        {
            plan.record.warnings.push(Notice::CutWhileHeld(finding));
            plan.cut.insert(path);
        } else {
            enforce(plan, finding, &path, Objection::Content)?;
        }
    }
    Ok(())
}

/// `changes` are made together. Each comes with the text that it started from.
fn findings_in_all(
    project: &Project,
    changes: &[(&Change, Option<Content>)],
    is_due: impl Fn(Guard, &ProjectPath) -> bool,
) -> Vec<(Finding, ProjectPath)> {
    let all = || {
        changes.iter().filter_map(|(change, before)| Some((&change.path, texts_of(project, change, before.as_ref())?)))
    };
    let gained = LazyCell::new(|| {
        let mut gained = Gained::default();
        let removed = changes.iter().filter(|(change, _)| change.after.is_none());
        let removed = BTreeSet::from_iter(removed.filter_map(|(change, _)| Some(change.before.as_ref()?.version)));
        for (change, start) in changes {
            // A file that was only renamed has gained nothing.
            let renamed = start.as_ref().filter(|start| removed.contains(&start.version));
            texts_of(project, change, renamed.or(change.before.as_ref())).iter().for_each(|texts| gained.add(texts));
        }
        gained
    });
    let mut findings = Vec::new();
    for (path, texts) in all() {
        let mut found = texts.judge(|guard| is_due(guard, path));
        found
            .retain(|finding| finding.guard != Guard::Truncation || changes.len() == 1 || !gained.accounts_for(&texts));
        findings.extend(found.into_iter().map(|finding| (finding, path.clone())));
    }
    findings
}

/// What the guards find in changes that another program has written, where it is too late to refuse.
pub(crate) fn guard_findings<'a>(
    project: &'a Project,
    changes: impl Iterator<Item = &'a Change>,
) -> impl Iterator<Item = Notice> {
    let (permits, changes) = (project.config.permits(&[]), Vec::from_iter(changes.map(|it| (it, it.before.clone()))));
    let findings = findings_in_all(project, &changes, |guard, path| !permits.lifts(guard, path));
    findings.into_iter().map(|(finding, _)| Notice::Guard(finding))
}

/// Refuses, warns, or notes that the guard was lifted.
pub(super) fn enforce(
    plan: &mut Plan,
    finding: Finding,
    path: &ProjectPath,
    objection: fn(Finding) -> Objection,
) -> Result<()> {
    if finding.guard.definition().at_gate == AtGate::Warns && !plan.permits.lifts(finding.guard, path) {
        plan.record.warnings.push(Notice::Guard(finding));
    } else {
        plan.record.lifted.push(plan.permits.overrule(objection(finding), path)?);
    }
    Ok(())
}

/// Nothing if the change removes the file, leaves its bytes as they were, or gives it bytes that are not text.
pub(super) fn texts_of<'a>(project: &Project, change: &'a Change, before: Option<&'a Content>) -> Option<Texts<'a>> {
    fn bytes(content: Option<&Content>) -> Option<&[u8]> {
        content.filter(|content| !content.mode.is_symlink()).map(|content| content.bytes.as_slice())
    }
    let after = change.after.as_ref().filter(|after| before.is_none_or(|before| before.version != after.version));
    Texts::of(change.path.as_str(), bytes(before), bytes(after)?, project.encoding_of(change))
}

/// The revision's subject, if nobody gave one.
pub(super) fn subject(changes: &[Change]) -> String {
    summary(&changes.iter().map(FileChange::from).collect::<Vec<_>>(), Tense::Present)
}
