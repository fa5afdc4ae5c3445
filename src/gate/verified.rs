//! A plan that its verifiers have passed.

use std::collections::BTreeMap;

use super::plan::{Plan, carried};
use super::planned::{Planned, enforce, judge, subject, texts_of};
use super::{Gate, land};
use crate::base::{AtGate, Guard, Objection, OrLog, Result};
use crate::content::change::Change;
use crate::content::text::AddedLines;
use crate::repo::history::Locked;
use crate::repo::project::config::OnFail;
use crate::verify::stage::{AlreadyFailing, Landing, Stage};
use crate::verify::verdicts;

/// The stage, which a change waits for only if it needs it.
pub(super) struct LazyStage<'a> {
    pub gate: &'a Gate,
    pub entered: Option<Stage<'a>>,
}

impl<'a> LazyStage<'a> {
    pub fn enter(&mut self) -> Result<&mut Stage<'a>> {
        let stage = self.entered.take().map_or_else(|| Stage::enter(&self.gate.project, &self.gate.control), Ok)?;
        Ok(self.entered.insert(stage))
    }
}

#[must_use]
pub(super) struct Verified(Plan);

pub(super) enum Judged {
    Passed(Verified),
    /// The plan's `failing` verifiers want it held.
    Failing(Plan),
}

impl Verified {
    /// `hold` is what `on_fail = "hold"` comes to.
    pub fn judge(planned: Planned, stage: &mut LazyStage<'_>, hold: OnFail, is_only_tried: bool) -> Result<Judged> {
        let (gate, needs_the_stage) = (stage.gate, planned.needs_the_stage());
        let (mut plan, verifiers) = planned.into_parts();
        if needs_the_stage {
            let proposed = plan.changes.clone();
            let landing = Landing { already_failing: already_failing(&plan), hold };
            let verdict = stage.enter()?.verify(&verifiers, &mut plan.changes, landing)?;
            // A host may yet not write its edit.
            let is_in_doubt = hold == OnFail::Warn && verdict.reports.iter().any(|report| !report.status.is_good());
            if !is_only_tried && !is_in_doubt && verdict.holding.is_empty() {
                let note = |history| verdicts::note_passed(&gate.project, &history, &gate.session, &verdict);
                gate.history().and_then(note).or_log("note the verdicts");
            }
            plan.record.verifiers = verdict.reports;
            plan.record.warnings.extend(verdict.warnings);
            if !verdict.holding.is_empty() {
                return Ok(Judged::Failing(Plan { failing: verdict.holding, ..plan }));
            }
            follow_fixers(gate, &mut plan, &proposed)?;

            plan.record.deferred.extend(verdict.gaps.into_keys());
            if verdict.lifted_already_failing {
                plan.record
                    .lifted
                    .extend(plan.changes.iter().map(|change| (Guard::AlreadyFailing, change.path.clone())));
            }
            judge(&gate.project, &mut plan, |at_gate| at_gate == AtGate::Warns)?;
        }
        plan.record.warnings.extend(gate.project.sweepable(plan.written()));
        if plan.record.message.is_empty() {
            plan.record.message = subject(&plan.changes);
        }
        Ok(Judged::Passed(Verified(plan)))
    }

    pub fn plan(&self) -> &Plan {
        &self.0
    }

    /// The plan, unless something that it rests on has changed. That holds for as long as the lock does.
    pub fn confirmed(mut self, gate: &Gate, locked: &Locked<'_>) -> Result<Plan> {
        land::confirm(gate, locked, &mut self.0).map(|()| self.0)
    }
}

/// Verifiers judge all files together, so a permit for one of them counts for all.
fn already_failing(plan: &Plan) -> AlreadyFailing {
    if plan.changes.iter().chain(&plan.untouched).any(|change| plan.permits.lifts(Guard::AlreadyFailing, &change.path))
    {
        AlreadyFailing::Allow
    } else if plan.permits.is_liftable(Guard::AlreadyFailing) {
        AlreadyFailing::Refuse
    } else {
        AlreadyFailing::AlwaysRefuse
    }
}

/// Takes in what fixers made of the `proposed` changes. The diff shows it, so it counts as seen. A broken fixer may
/// well exit 0 and leave an empty file, so what it wrote has to pass the guards too.
fn follow_fixers(gate: &Gate, plan: &mut Plan, proposed: &[Change]) -> Result<()> {
    let proposed: BTreeMap<_, _> = proposed.iter().map(|change| (&change.path, &change.after)).collect();
    let fix = |change: &Change| Some(Change { before: (*proposed.get(&change.path)?).clone(), ..change.clone() });
    let fixes: Vec<_> = plan.changes.iter().filter_map(fix).filter(|fix| !fix.is_noop()).collect();
    plan.is_fixed |= !fixes.is_empty();
    for fix in fixes {
        let texts = texts_of(&gate.project, &fix, fix.before.as_ref());
        for finding in texts.iter().flat_map(|texts| texts.judge(|guard| guard.definition().at_gate != AtGate::Warns)) {
            enforce(plan, finding, &fix.path, Objection::AfterFixer)?;
        }
        if let Some(view) = plan.views.iter_mut().find(|view| view.path == fix.path && view.is_of(fix.before.as_ref()))
        {
            *view = carried(gate, view, &fix, AddedLines::Seen);
        }
    }
    plan.untouched.extend(plan.changes.extract_if(.., |change| change.is_noop()));
    Ok(())
}
