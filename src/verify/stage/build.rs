//! Having earlier verifiers build what a later one may use, whatever their `paths`.
//!
//! Nothing says which verifier uses whose output. So all output is kept up to date with the files that it was built from.

use super::launch::{Script, expand};
use super::mirror::LastRun;
use super::run::Run;
use super::trial::Trial;
use super::{in_stage, takes_files};
use crate::base::{Result, VerifierReport, VerifierStatus};
use crate::repo::project::config::{Verifier, When};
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
        let mut failed_build = self.rebuild_for(verifier)?;
        let (mut run, mut is_outdated) = (self.run_afresh(verifier, scripts)?, false);
        let has_failed = matches!(run.report.status, VerifierStatus::Failed | VerifierStatus::Unavailable);
        // One that has never run here may build what is missing. Most build nothing, so they are tried only now.
        for builder in self.builders_before(verifier).into_iter().filter(|_| has_failed) {
            if self.waits_for(verifier, &builder) && self.last_run(&builder).is_none() {
                let (failure, makes_output) = (self.build(&builder)?, self.makes_output(&builder));
                failed_build = failure.filter(|_| makes_output).or(failed_build);
                // What a fixer has written has gone from the stage.
                is_outdated |= makes_output || !run.rewritten.is_empty();
            }
        }
        if is_outdated {
            run = self.run_afresh(verifier, scripts)?;
        }
        Ok(Run { failed_build, ..run })
    }

    /// Syncs the stage, and has output built again that is gone, or is of other files. Gives a build that has failed.
    pub(super) fn rebuild_for(&mut self, verifier: &Verifier) -> Result<Option<VerifierReport>> {
        self.stage.sync(&self.tree)?;
        let mut failed_build = None;
        for builder in self.builders_before(verifier) {
            let is_due = |last: LastRun| match last.inputs {
                Some(inputs) => self.waits_for(verifier, &builder) && inputs != self.inputs_of(&builder),
                None => last
                    .failed_on
                    .is_none_or(|tree| self.waits_for(verifier, &builder) && tree != quick_hash(self.tree.id())),
            };
            if self.last_run(&builder).filter(|last| last.makes_output).is_some_and(is_due) {
                failed_build = self.build(&builder)?.or(failed_build);
            }
        }
        Ok(failed_build)
    }

    /// After a run that began at `since`, by the disk's clock.
    pub(super) fn note_build(&mut self, builder: &Verifier, status: VerifierStatus, since: (i64, i64)) -> Result<()> {
        let (mirror, tree, id) = (&self.stage.mirror, &self.tree, builder.id());
        // The last one has nobody to build for, so no time is spent on finding out.
        let is_followed = self.stage.project.config.verify.iter().rev().skip(1).any(|other| other.id() == id);
        let makes_output = self.makes_output(builder)
            || if is_followed {
                self.stage.threads.install(|| mirror.has_output(tree, since))
            } else {
                has_built(builder, status)
            };
        if status == VerifierStatus::Timeout && !makes_output {
            // It may only not have got that far.
            return Ok(());
        }
        let inputs = (makes_output && has_built(builder, status)).then(|| self.inputs_of(builder));
        let failed_on = (!has_built(builder, status)).then(|| quick_hash(tree.id()));
        let run = LastRun { makes_output, inputs, failed_on };
        in_stage(self.stage.mirror.builders.note_run(builder, run), "update the stage")
    }

    /// Leaves the stage synced. Gives the report if it fails.
    fn build(&mut self, builder: &Verifier) -> Result<Option<VerifierReport>> {
        self.stage.sync(&self.tree)?;
        let Run { report, .. } = self.run_afresh(builder, &expand(&builder.run, &[], &builder.dir))?;
        self.stage.sync(&self.tree).map(|()| Some(report).filter(|it| !has_built(builder, it.status)))
    }

    fn makes_output(&self, builder: &Verifier) -> bool {
        self.last_run(builder).is_some_and(|last| last.makes_output)
    }

    fn last_run(&self, builder: &Verifier) -> Option<LastRun> {
        self.stage.mirror.builders.last_run(builder)
    }

    fn builders_before(&self, verifier: &Verifier) -> Vec<Verifier> {
        let is_earlier = |other: &&Verifier| (&other.run, &other.dir) != (&verifier.run, &verifier.dir);
        let is_due = |other: &&Verifier| other.when != When::Finish || verifier.when == When::Finish;
        let configured = self.stage.project.config.verify.iter().take_while(is_earlier).filter(is_due);
        let can_run = |it: &&Verifier| {
            may_build(it) && !self.failing.contains(&it.id()) && self.stage.path().join(it.dir.as_str()).is_dir()
        };
        configured.chain(self.builders.iter().take_while(is_earlier)).filter(can_run).cloned().collect()
    }

    /// One that judges a single step of a host's does not wait for the whole project.
    fn waits_for(&self, verifier: &Verifier, builder: &Verifier) -> bool {
        !takes_files(verifier)
            || verifier.when == When::Finish
            || self.builders.iter().any(|it| it.id() == builder.id())
    }

    fn inputs_of(&self, builder: &Verifier) -> u64 {
        if builder.paths.is_none() {
            return quick_hash(self.tree.id());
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
