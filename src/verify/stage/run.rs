//! One run of one verifier.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use super::contents::MountMode;
use super::in_stage;
use super::launch::{Finished, expand};
use super::trial::{Purpose, Trial};
use crate::base::platform::fs::read_regular;
use crate::base::{Content, Result, VerifierReport, VerifierStatus};
use crate::content::change::Change;
use crate::content::findings::{self, Source};
use crate::repo::project::config::Verifier;
use crate::repo::tree::quick_hash;

/// The content that a run sees at a changed path.
#[derive(Clone, Copy, Hash)]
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

pub(super) struct Run {
    pub report: VerifierReport,
    /// Read only from a failure of a verifier with `only_new`.
    pub findings: findings::Run,
    /// A digest of the command, with its files and its directory.
    pub command: u64,
}

impl Trial<'_, '_> {
    /// Runs a verifier on the tree with one side of the changes. `None` if it has nothing to run on.
    ///
    /// The stage is synced before each run, so no verifier passes because of files that an earlier one left.
    pub(super) fn run(&mut self, verifier: &Verifier, side: Side) -> Result<Option<Run>> {
        self.tree.lay(self.changes.iter().map(|change| (&change.path, side.of(change))));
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
        files.retain(|path| self.tree.leaf(Path::new(path.as_str())).is_some());
        let (scripts, dir) = (expand(&verifier.run, &files, &verifier.dir), Path::new(verifier.dir.as_str()));
        let is_removed = !dir.as_os_str().is_empty() && self.tree.removed.iter().any(|path| path.starts_with(dir));
        if scripts.is_empty() {
            return Ok(None);
        }
        self.stage.sync(&self.tree)?;
        let has_dir = self.stage.path().join(dir).is_dir();
        if !has_dir && is_removed {
            return Ok(None);
        }

        let _running = self.stage.control.activity(&format!("running {}", verifier.name()));
        let (launcher, began, command) = (self.stage.launcher(&self.tree), Instant::now(), quick_hash((&scripts, dir)));
        let mut all = match has_dir {
            true => Finished::at_once(0, ""),
            false => Finished::at_once(127, &format!("its dir, {}, is missing or ignored by git", verifier.dir)),
        };
        for script in scripts {
            // Old findings in the first files must not keep it from the rest.
            if all.exit_code == Some(0) || verifier.only_new && status(&all) == VerifierStatus::Failed {
                let finished = launcher.script(script, dir, verifier.timeout.saturating_sub(began.elapsed()));
                all = all.followed_by(in_stage(finished, "start a verifier")?);
            }
        }
        let has_findings = verifier.only_new && status(&all) == VerifierStatus::Failed;
        let findings = if has_findings { self.findings_in(&all, verifier) } else { findings::Run::passed() };
        let report = VerifierReport {
            name: verifier.name().to_owned(),
            command: verifier.run.clone(),
            status: status(&all),
            exit_code: all.exit_code,
            output: all.output,
            duration_ms: began.elapsed().as_millis() as u64,
            mounted: launcher.paths.mount == MountMode::Mounted,
            findings: has_findings.then(|| findings.findings.iter().map(Into::into).collect()),
        };
        Ok(Some(Run { report, findings, command }))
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
