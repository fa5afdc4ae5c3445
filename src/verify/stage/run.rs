//! One run of one verifier.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::build::may_build;
use super::in_stage;
use super::launch::{Finished, Script, expand};
use super::memory::surroundings;
use super::trial::{Purpose, Trial};
use crate::base::platform::fs::read_regular;
use crate::base::{Content, ProjectPath, Result, VerifierReport, VerifierStatus, digest, now};
use crate::content::change::Change;
use crate::content::findings::{self, Source};
use crate::repo::project::config::Verifier;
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
    /// An earlier verifier that has failed to build this tree, so that its output may be old.
    #[serde(skip)]
    pub failed_build: Option<VerifierReport>,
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
                let run = self.build_and_run(verifier, &scripts)?;
                if self.stage.mirror.is_exact && run.rewritten.is_empty() {
                    self.stage.memory.keep(verifier, key, &run);
                }
                run
            }
        };
        let has_findings = verifier.only_new && run.report.status == VerifierStatus::Failed;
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

    /// The stage has to be synced.
    pub(super) fn run_afresh(&mut self, verifier: &Verifier, scripts: &[Script]) -> Result<Run> {
        let dir = Path::new(verifier.dir.as_str());
        let has_dir = self.stage.path().join(dir).is_dir();
        in_stage(self.stage.mirror.begin_run(&self.tree), "update the stage")?;

        let began_building = may_build(verifier).then(|| self.stage.mirror.disk_time()).transpose();
        let began_building = in_stage(began_building, "update the stage")?;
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
            self.rebuild_for(verifier)?;
            let run = self.run_afresh(verifier, scripts)?;
            return in_stage(self.stage.mirror.choose_after_copies(&run.report), "update the stage").map(|()| run);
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
        began_building.map(|since| self.note_build(verifier, &report, since)).transpose()?;
        let (mut rewritten, was_index_read) = (Vec::new(), self.stage.mirror.paths.was_index_read());
        // A build may update a lock file.
        for path in self.paths.iter().filter(|_| self.purpose != Purpose::Everything || verifier.fix) {
            if !in_stage(self.stage.mirror.holds(&self.tree, Path::new(path.as_str())), "read the stage")? {
                rewritten.push(path.clone());
            }
        }
        let tracked = was_index_read.then(|| self.tracked());
        Ok(Run { report, findings, time: now(), tracked, rewritten, failed_build: None })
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

fn status(finished: &Finished) -> VerifierStatus {
    match finished.exit_code {
        _ if finished.timed_out => VerifierStatus::Timeout,
        Some(0) => VerifierStatus::Passed,
        Some(126 | 127) => VerifierStatus::Unavailable,
        _ => VerifierStatus::Failed,
    }
}
