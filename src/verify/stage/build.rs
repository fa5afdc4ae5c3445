//! Having earlier verifiers build what a later one may use, whatever their `paths`.
//!
//! Nothing says which verifier uses whose output. So all output is kept up to date with the files that it was built from.

use super::launch::{Script, expand};
use super::mirror::{LastRun, Output};
use super::run::Run;
use super::trial::Trial;
use super::{in_stage, takes_files};
use crate::base::{Result, VerifierReport, VerifierStatus};
use crate::repo::project::config::{OnFail, Verifier, When};
use crate::repo::tree::{Entry, quick_hash};

/// Whether it runs on the whole project, and so can be run again for what it builds.
pub(super) fn may_build(verifier: &Verifier) -> bool {
    !verifier.fix && !takes_files(verifier)
}

/// Whether a run has gone as far as it usually does.
pub(super) fn has_built(verifier: &Verifier, status: VerifierStatus) -> bool {
    status == VerifierStatus::Passed || status == VerifierStatus::Failed && verifier.only_new
}

impl Trial<'_, '_> {
    pub(super) fn build_and_run(&mut self, verifier: &Verifier, scripts: &[Script]) -> Result<Run> {
        self.rebuild_for(verifier)?;
        let (mut run, mut is_outdated) = (self.run_afresh(verifier, scripts)?, false);
        let has_failed = matches!(run.report.status, VerifierStatus::Failed | VerifierStatus::Unavailable);
        // One that has not run here, or last failed, may build what is missing. Most build nothing, so they are tried only now.
        for builder in self.builders_before(verifier).into_iter().filter(|_| has_failed) {
            let has_failed_elsewhere = |last: &LastRun| last.failure.is_some() && !self.is_current(&builder, last);
            if self.waits_for(verifier, &builder) && self.last_run(&builder).is_none_or(has_failed_elsewhere) {
                self.build(&builder)?;
                // What a fixer has written has gone from the stage.
                is_outdated |= self.last_output(&builder).is_some() || !run.rewritten.is_empty();
            }
        }
        if is_outdated {
            run = self.run_afresh(verifier, scripts)?;
        }
        Ok(Run { failed_build: self.failed_build(verifier).cloned(), ..run })
    }

    /// An earlier verifier whose output may be old or missing, since it has not got to its end.
    fn failed_build(&self, verifier: &Verifier) -> Option<&VerifierReport> {
        self.earlier(verifier).filter(|builder| self.waits_for(verifier, builder)).find_map(|builder| {
            let (last, is_judged) = (self.last_run(builder)?, self.failing.contains(&builder.id()));
            let report = last.failure.as_ref()?;
            let counts = match report.status {
                // Its failure stands beside the later verdict, for as long as that does.
                VerifierStatus::Failed if is_judged && builder.remember => false,
                // These are expected to fail, and to build all the same.
                VerifierStatus::Failed if builder.only_new || builder.on_fail == OnFail::Warn => false,
                _ => last.output != Output::Nothing || is_judged && report.status == VerifierStatus::Timeout,
            };
            counts.then_some(report)
        })
    }

    /// Syncs the stage, and has output built again that is gone, or is of other files.
    pub(super) fn rebuild_for(&mut self, verifier: &Verifier) -> Result<()> {
        self.stage.sync(&self.tree)?;
        for builder in self.builders_before(verifier) {
            let is_due =
                |last: &LastRun| last.is_lost || self.waits_for(verifier, &builder) && !self.is_current(&builder, last);
            if self.last_output(&builder).is_some_and(is_due) {
                self.build(&builder)?;
            }
        }
        Ok(())
    }

    /// After a run that began at `since`, by the disk's clock.
    pub(super) fn note_build(&mut self, builder: &Verifier, report: &VerifierReport, since: (i64, i64)) -> Result<()> {
        let (mirror, tree, id) = (&self.stage.mirror, &self.tree, builder.id());
        // The last one has nobody to build for, so no time is spent on finding out.
        let is_followed = self.stage.project.config.verify.iter().rev().skip(1).any(|other| other.id() == id);
        let written = match is_followed {
            true => self.stage.threads.install(|| mirror.output_since(tree, since)),
            false if has_built(builder, report.status) => Output::Lasting,
            false => Output::Nothing,
        };
        let output = self.last_run(builder).map_or(written, |last| last.output.min(Output::Lasting).max(written));
        let failure = (report.status != VerifierStatus::Passed).then(|| report.clone());
        let has_ended = matches!(report.status, VerifierStatus::Passed | VerifierStatus::Failed);
        // One that passes and writes nothing is never run for another, so nobody asks for its inputs.
        let may_run_again = output != Output::Nothing || failure.is_some();
        let inputs = (has_ended && may_run_again).then(|| self.inputs_of(builder, failure.is_some()));
        let run = LastRun { output, inputs, is_lost: false, failure };
        in_stage(self.stage.mirror.builders.note_run(builder, run), "update the stage")
    }

    /// Leaves the stage synced.
    fn build(&mut self, builder: &Verifier) -> Result<()> {
        self.stage.sync(&self.tree)?;
        let Run { report, .. } = self.run_afresh(builder, &expand(&builder.run, &[], &builder.dir))?;
        self.failing.extend((report.status == VerifierStatus::Timeout).then(|| builder.id()));
        self.stage.sync(&self.tree)
    }

    fn last_run(&self, builder: &Verifier) -> Option<&LastRun> {
        self.stage.mirror.builders.last_run(builder)
    }

    /// Its last run, if it has ever written anything.
    fn last_output(&self, builder: &Verifier) -> Option<&LastRun> {
        self.last_run(builder).filter(|last| last.output != Output::Nothing)
    }

    fn is_current(&self, builder: &Verifier, last: &LastRun) -> bool {
        last.inputs == Some(self.inputs_of(builder, last.failure.is_some()))
    }

    fn builders_before(&self, verifier: &Verifier) -> Vec<Verifier> {
        self.earlier(verifier).filter(|builder| !self.failing.contains(&builder.id())).cloned().collect()
    }

    /// Those that may build for it, also if they are known to fail.
    fn earlier(&self, verifier: &Verifier) -> impl Iterator<Item = &Verifier> {
        let is_earlier = |other: &&Verifier| (&other.run, &other.dir) != (&verifier.run, &verifier.dir);
        let is_due = |other: &&Verifier| other.when != When::Finish || verifier.when == When::Finish;
        let configured = self.stage.project.config.verify.iter().take_while(is_earlier).filter(is_due);
        let can_run = |it: &&Verifier| may_build(it) && self.stage.path().join(it.dir.as_str()).is_dir();
        configured.chain(self.builders.iter().take_while(is_earlier)).filter(can_run)
    }

    /// One that judges a single step of a host's does not wait for the whole project.
    fn waits_for(&self, verifier: &Verifier, builder: &Verifier) -> bool {
        !takes_files(verifier)
            || verifier.when == When::Finish
            || self.builders.iter().any(|it| it.id() == builder.id())
    }

    /// Anything may mend a failure, whatever `paths` says.
    fn inputs_of(&self, builder: &Verifier, has_failed: bool) -> u64 {
        if builder.paths.is_none() || has_failed {
            return quick_hash((self.tree.id(), self.tree.ignored_stamp));
        }
        let items = self.tree.directories().flat_map(|(dir, it)| it.present().map(move |item| (dir, item)));
        let files = items.filter(|(_, item)| item.entry != Entry::Directory);
        files.fold(0, |hash, (dir, item)| match dir.join(&item.name) {
            path if builder.covers(&path.to_string_lossy()) => {
                quick_hash((hash, path, item.entry.file().map(|file| file.version)))
            }
            _ => hash,
        })
    }
}
