//! One run of one verifier.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::launch::{Finished, Script, expand};
use super::memory::surroundings;
use super::trial::{Purpose, Trial};
use super::{in_stage, takes_files};
use crate::base::platform::fs::read_regular;
use crate::base::{Content, ProjectPath, Result, VerifierReport, VerifierStatus, digest, now};
use crate::content::change::Change;
use crate::content::findings::{self, Source};
use crate::repo::project::config::{OnFail, Verifier, When};
use crate::repo::project::physical;
use crate::repo::tree::{quick_hash, read_index};

/// How the output starts of a verifier that would look, or has looked, past the stage.
pub(crate) const NOT_CHECKED: &str = "not checked: ";
pub(crate) const LENT_FILE_CHANGED: &str = "is too large to copy, and has changed in the project";

/// The content that a run sees at a changed path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Before,
    After,
}

impl Side {
    pub fn of(self, change: &Change) -> Option<&Content> {
        match self {
            Side::Before => change.before.as_ref(),
            Side::After => change.after.as_ref(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Run {
    pub report: VerifierReport,
    /// Those of a failure.
    pub findings: findings::Run,
    /// In seconds since 1970.
    pub time: i64,
    /// A hash of the names in git's index, if it has read that. `git grep` does not see a file until it is added.
    pub tracked: Option<u64>,
    /// The files under judgement that it has changed. Such a run is not remembered.
    #[serde(skip)]
    pub rewritten: Vec<ProjectPath>,
}

impl Run {
    /// If not, it is the failure of an earlier verifier that had to build again.
    pub fn is_of(&self, verifier: &Verifier) -> bool {
        self.report.name == verifier.name()
    }
}

impl Trial<'_, '_> {
    /// Runs a verifier on the tree with one side of the changes. `None` if it has nothing to run on.
    ///
    /// The stage is synced before each run, so no verifier passes because of files that an earlier one left.
    pub(super) fn run(&mut self, verifier: &Verifier, side: Side) -> Result<Option<Run>> {
        self.tree.lay(self.changes.iter().map(|change| (&change.path, side.of(change))));
        self.tree.set_judged(&self.changes);
        let linked: HashSet<_> = self
            .changes
            .iter()
            .filter(|change| change.linked_as.iter().any(|name| verifier.covers(name.as_str())))
            .map(|change| &change.path)
            .collect();
        let mut files: Vec<_> =
            self.paths.iter().filter(|path| verifier.covers(path.as_str()) || linked.contains(path)).collect();
        if files.is_empty() && self.purpose != Purpose::Everything {
            return Ok(None);
        }
        files.retain(|path| self.may_hand_over(path));
        let (scripts, dir) = (expand(&verifier.run, &files, &verifier.dir), Path::new(verifier.dir.as_str()));
        let is_removed = !dir.as_os_str().is_empty() && self.tree.removed.iter().any(|path| path.starts_with(dir));
        if scripts.is_empty() {
            return Ok(None);
        }
        let is_dir_missing = self.tree.directory(dir).is_none() && self.tree.leaf(dir).is_none();
        // The changes may be what brings its directory.
        if is_dir_missing && (is_removed || side == Side::Before) {
            return Ok(None);
        }
        // With `only_new`, old findings in the first files must not keep it from the rest.
        let goes_on = verifier.only_new && scripts.len() > 1;
        let what = (self.tree.id(), self.tree.beyond_id(&files), &scripts, dir, goes_on, self.stage.is_mounted());
        let what = (what, self.tree.ignored_stamp);
        let key = digest(format!("{what:?} {}", surroundings(self.stage.project, &verifier.run)));
        let recalled = self.stage.memory.recall(verifier, &key);
        let mut run = match recalled.filter(|run| run.tracked.is_none_or(|then| then == self.tracked())) {
            Some(run) => run,
            None => {
                if let Some(failed) = self.rebuild_for(verifier)? {
                    return Ok(Some(failed));
                }
                let run = self.run_afresh(verifier, &scripts)?;
                if self.stage.mirror.is_exact && run.rewritten.is_empty() && run.is_of(verifier) {
                    self.stage.memory.keep(verifier, key, &run);
                }
                run
            }
        };
        let has_findings = verifier.only_new && run.is_of(verifier) && run.report.status == VerifierStatus::Failed;
        run.report.findings = has_findings.then(|| run.findings.findings.iter().map(Into::into).collect());
        Ok(Some(run))
    }

    /// Whether the tree has the file, and it may be in `{files}`. A tool would quote the lines of a hidden one.
    fn may_hand_over(&self, path: &ProjectPath) -> bool {
        let (project, file) = (self.stage.project, Path::new(path.as_str()));
        let Some(item) = self.tree.leaf(file) else { return false };
        let behind = item.is_link().then(|| self.tree.link_target(&project.root, file, item)).flatten();
        let behind = behind.and_then(|target| physical(&project.root.join(path.parent().as_str()), &target).ok());
        let behind = behind.as_ref().and_then(|target| target.strip_prefix(&project.root).ok());
        [file].into_iter().chain(behind).all(|file| !project.config.paths.hide.covers(&file.to_string_lossy()))
    }

    /// Syncs the stage. The verifiers before this one that may have lost their output make it again, whatever their
    /// `paths`, and so do those whose output is of another tree. If one fails, its run is returned, and stands for this one's.
    fn rebuild_for(&mut self, verifier: &Verifier) -> Result<Option<Run>> {
        self.stage.sync(&self.tree)?;
        let (project, passed) = (self.stage.project, self.builders.clone());
        let is_earlier = |other: &&Verifier| (&other.run, &other.dir) != (&verifier.run, &verifier.dir);
        let is_due = |other: &&Verifier| other.when != When::Finish || verifier.when == When::Finish;
        let configured = project.config.verify.iter().take_while(is_earlier).filter(is_due);
        for builder in configured.chain(passed.iter().take_while(is_earlier)) {
            if self.failing.contains(&builder.id())
                || !self.stage.path().join(builder.dir.as_str()).is_dir()
                || !self.stage.mirror.builders.has_lost_output(builder) && !self.is_outdated_for(verifier, builder)
            {
                continue;
            }
            let run = self.run_afresh(builder, &expand(&builder.run, &[], &builder.dir))?;
            if !has_built(builder, run.report.status) && builder.on_fail != OnFail::Warn {
                return Ok(Some(Run { rewritten: Vec::new(), ..run }));
            }
            self.stage.sync(&self.tree)?;
        }
        Ok(None)
    }

    /// Whether `verifier` could be given what `builder` has made of other versions of the files under judgement: since its
    /// verdict on these was remembered, or since only one of the two has run without the changes.
    fn is_outdated_for(&self, verifier: &Verifier, builder: &Verifier) -> bool {
        let (mirror, tree, id) = (&self.stage.mirror, &self.tree, builder.id());
        // One that judges a single step of a host's does not wait for the whole project.
        let waits =
            !takes_files(verifier) || verifier.when == When::Finish || self.builders.iter().any(|it| it.id() == id);
        waits
            && mirror.builders.has_built_another_tree(builder, &mirror.tree_id)
            && self.paths.iter().any(|path| builder.covers(path.as_str()))
            && self.stage.threads.install(|| mirror.has_output(tree))
    }

    /// The stage has to be synced.
    fn run_afresh(&mut self, verifier: &Verifier, scripts: &[Script]) -> Result<Run> {
        let dir = Path::new(verifier.dir.as_str());
        let has_dir = self.stage.path().join(dir).is_dir();
        in_stage(self.stage.mirror.begin_run(&self.tree), "update the stage")?;

        let running = self.stage.control.activity(&format!("running {}", verifier.name()));
        let (launcher, began) = (self.stage.launcher(&self.tree), Instant::now());
        let not_checked = |why: String| Finished::at_once(126, &format!("{NOT_CHECKED}{why}"));
        let lent = self.stage.mirror.lent();
        let mut all = match launcher.would_escape(&verifier.run, dir) {
            Some(why) => not_checked(why),
            None if has_dir => Finished::at_once(0, ""),
            None => Finished::at_once(127, &format!("its dir, {}, is missing", verifier.dir)),
        };
        for script in scripts {
            if all.exit_code == Some(0) || verifier.only_new && status(&all) == VerifierStatus::Failed {
                let timeout = verifier.timeout.saturating_sub(began.elapsed());
                let binds = self.stage.mirror.overlay_binds();
                let finished = binds.and_then(|binds| launcher.script(script.clone(), dir, timeout, &binds));
                all = all.followed_by(in_stage(finished, "start a verifier")?);
            }
        }
        let changed = lent.iter().zip(self.stage.mirror.lent()).find(|(then, now)| *then != now);
        let changed = changed.map(|((file, _), _)| format!("{} {LENT_FILE_CHANGED}", file.display()));
        let all = launcher.has_escaped().or(changed).map_or(all, not_checked);
        let (duration_ms, mirror) = (began.elapsed().as_millis() as u64, &mut self.stage.mirror);
        drop(running);
        let status = status(&all);
        in_stage(mirror.end_run(&self.tree, status, &self.paths), "update the stage")?;
        if status == VerifierStatus::Failed && in_stage(mirror.tries_copies(&all.output), "update the stage")? {
            let run = self.rebuild_for(verifier)?.map_or_else(|| self.run_afresh(verifier, scripts), Ok)?;
            return in_stage(self.stage.mirror.choose_after_copies(&run.report), "update the stage").map(|()| run);
        }
        if has_built(verifier, status) && may_build(verifier) {
            in_stage(mirror.builders.note_built(verifier, &mirror.tree_id), "update the stage")?;
        }
        let findings =
            if status == VerifierStatus::Failed { self.findings_in(&all, verifier) } else { findings::Run::passed() };
        let report = VerifierReport {
            name: verifier.name().to_owned(),
            command: verifier.run.clone(),
            status,
            exit_code: all.exit_code,
            output: all.output,
            duration_ms,
            mounted: self.stage.is_mounted(),
            findings: None,
            old_findings: Vec::new(),
            remembered: false,
        };
        let (mut rewritten, was_index_read) = (Vec::new(), self.stage.mirror.paths.was_index_read());
        // A build may update a lock file.
        for path in self.paths.iter().filter(|_| self.purpose != Purpose::Everything || verifier.fix) {
            if !in_stage(self.stage.mirror.holds(&self.tree, Path::new(path.as_str())), "read the stage")? {
                rewritten.push(path.clone());
            }
        }
        let tracked = was_index_read.then(|| self.tracked());
        Ok(Run { report, findings, time: now(), tracked, rewritten })
    }

    fn tracked(&self) -> u64 {
        let index = self.tree.index.as_ref().and_then(|file| read_index(file, self.stage.project.hash).ok());
        quick_hash(index.as_ref().map(|index| Vec::from_iter(index.entries().iter().map(|it| it.path(index)))))
    }

    fn findings_in(&self, finished: &Finished, verifier: &Verifier) -> findings::Run {
        let root = self.stage.project.root.to_string_lossy();
        let read = |path: &str| read_regular(&self.stage.path().join(path));
        let source = Source { roots: &[&root], dir: verifier.dir.as_str(), read: &read };
        let output = finished.whole.as_ref().unwrap_or(&finished.output);
        findings::Run::parse(output, finished.exit_code, finished.whole.is_none(), &source)
    }
}

/// Whether it runs on the whole project, and so can be run again for what it builds.
pub(super) fn may_build(verifier: &Verifier) -> bool {
    !verifier.fix && !takes_files(verifier)
}

/// Whether a run has gone as far as it usually does.
pub(super) fn has_built(verifier: &Verifier, status: VerifierStatus) -> bool {
    status == VerifierStatus::Passed || status == VerifierStatus::Failed && verifier.only_new
}

fn status(finished: &Finished) -> VerifierStatus {
    match finished.exit_code {
        _ if finished.timed_out => VerifierStatus::Timeout,
        Some(0) => VerifierStatus::Passed,
        Some(126 | 127) => VerifierStatus::Unavailable,
        _ => VerifierStatus::Failed,
    }
}
