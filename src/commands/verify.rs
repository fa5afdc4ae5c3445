//! `verify`: the configured verifiers on the working tree as it is, with the session's held changes. Nothing lands.

use crate::base::{Code, Notice, OrLog, ProjectPath, Result};
use crate::gate::{self, Gate};
use crate::record::timeline::catch_up;
use crate::verify::owed::Work;
use crate::verify::stage::{Blame, Passed, Scope, Stage, together};
use crate::verify::verdicts::{self, Coverage, Ending};

pub(crate) struct Verification {
    /// `None` if the project has no verifiers.
    pub verdict: Option<Passed>,
    pub held_files: usize,
    /// Whether anything is held or unverified. If not, no finding can count as new.
    pub has_work: bool,
}

pub(crate) fn verify(gate: &Gate) -> Result<Verification> {
    catch_up(gate);
    let verifiers = &gate.project.config.verify;
    if verifiers.is_empty() {
        return Ok(Verification { verdict: None, held_files: 0, has_work: false });
    }
    let (project, history) = (&*gate.project, gate.history_if_any()?);
    let mut stage = Stage::enter(project, &gate.control)?.afresh();
    let work = history.as_ref().map(|history| Work::of(project, history, &gate.session)).transpose()?;
    let held = history.as_ref().map(|it| gate::held_by(&it.session(&gate.session))).transpose()?.unwrap_or_default();
    let (mut trial, mut all, mut has_work) = (stage.trial(&held, Scope::All)?, Vec::new(), false);
    for verifier in verifiers {
        let mut changes = work.as_ref().map(|work| work.owed_to(verifier)).unwrap_or_default();
        for held in &held {
            match changes.iter_mut().find(|landed| landed.path == held.path) {
                Some(landed) => landed.after.clone_from(&held.after),
                None => changes.push(held.clone()),
            }
        }
        has_work |= !changes.is_empty();
        all.extend(trial.examine(verifier, &changes)?);
    }
    // What is on disk may pass only because of what is held.
    if let Some((history, work)) = history.as_ref().zip(work).filter(|_| held.is_empty()) {
        let cover = |coverage: &mut Coverage| {
            work.cover(coverage, &all);
            // Work that is away, as in a stash, has not been seen.
            let present: std::collections::BTreeSet<_> = work.own_files().flat_map(|file| file.names()).collect();
            let is_covered = |path: &ProjectPath| verifiers.iter().any(|it| it.covers(path.as_str()));
            work.end_turns(coverage, Ending::of(&all), |path| present.contains(path) || !is_covered(path));
        };
        verdicts::note(history, &gate.session, &all)
            .and_then(|()| Coverage::update(history, cover))
            .or_log("note the verdicts");
    }
    let mut passed = Passed::default();
    for examined in &mut all {
        let (report, is_excused) = (&examined.report, examined.blame() == Some(Blame::Excused));
        passed.warnings.append(&mut examined.warnings);
        passed.warnings.extend(examined.failure.take_if(|_| is_excused).map(|(error, _)| Notice::VerifierFailed {
            code: Code::VerifyFailed.name(),
            verifier: report.name.clone(),
            cause: error.into(),
            output: report.output.clone(),
        }));
        passed.reports.push(report.clone());
    }
    if let Some(mut error) = together(all) {
        (error.0.verifiers, error.0.warnings) = (passed.reports, passed.warnings.into_iter().map(Into::into).collect());
        return Err(error);
    }
    Ok(Verification { verdict: Some(passed), held_files: held.len(), has_work })
}
