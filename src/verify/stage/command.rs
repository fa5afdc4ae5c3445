//! `run`'s command in the stage: what it changed, and what it did that will not land.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Finished, Stage, in_stage};
use crate::base::words::as_typed;
use crate::base::{Content, Notice, Result, StageError};
use crate::content::change::Change;

pub(crate) struct Ran {
    pub finished: Finished,
    /// What it did to files that are not ignored, if it succeeded.
    pub changes: Vec<Change>,
    pub warnings: Vec<Notice>,
    /// Whether it wrote to a shared directory, or its output names one.
    pub involves_shared: bool,
}

impl Stage<'_> {
    /// Runs a program in the stage's copy of the current directory, with the `held` changes laid over it.
    pub fn run(&mut self, words: &[OsString], timeout: Duration, held: &[Change]) -> Result<Ran> {
        let mut tree = self.survey(&Vec::from_iter(held.iter().map(|change| change.path.clone())))?;
        tree.lay(held.iter().map(|change| (&change.path, change.after.as_ref())));
        self.sync(&tree)?;
        let dir = self.project.cwd.strip_prefix(&self.project.root).unwrap_or(Path::new(""));
        if !self.mirror.paths.tree.join(dir).is_dir() {
            return Err(StageError::IgnoredDirectory(dir.into()).into());
        }
        if words.iter().any(|word| self.launcher(&tree).reaches_project(word)) {
            return Err(StageError::ArgumentReachesProject(self.project.root.clone()).into());
        }
        let _running = self.control.activity(&format!("running {}", words.join(" ".as_ref()).display()));
        let (before, watched) = (self.mirror.baseline(&tree), self.mirror.watch_shared(&tree));
        let binds =
            in_stage(self.mirror.begin_command().and_then(|()| self.mirror.overlay_binds()), "update the stage")?;
        let finished = in_stage(self.launcher(&tree).program(words, dir, timeout, &binds), "start the command");
        let writes = in_stage(self.threads.install(|| self.mirror.shared_writes(watched)), "read the stage")?;
        let packages: Vec<_> =
            writes.iter().filter(|write| write.is_package()).map(|write| write.path.clone()).collect();
        let has_succeeded = finished.as_ref().is_ok_and(|finished| finished.exit_code == Some(0));
        let may_land = has_succeeded && packages.is_empty();
        let changes = may_land.then(|| self.threads.install(|| self.mirror.harvest(self.project, &tree, held)));
        let swept = self.threads.install(|| self.mirror.sweep(&tree, &before));
        let (finished, changes) = (finished?, changes.transpose()?.unwrap_or_default());
        let mut swept = in_stage(swept, "clear the stage")?;

        if has_succeeded && !packages.is_empty() {
            return Err(StageError::ChangedPackages { command: as_typed(words), packages }.into());
        }
        if has_succeeded && !swept.above.is_empty() {
            return Err(StageError::ChangedOutside(swept.above).into());
        }
        let mut warnings = Vec::new();
        let is_change = |path: &str| changes.binary_search_by(|change| change.path.as_str().cmp(path)).is_ok();
        swept.files.retain(|path| !path.to_str().is_some_and(is_change));
        if has_succeeded && !swept.files.is_empty() {
            warnings.push(Notice::IgnoredNotLanded(swept.files));
        }
        let stage_path = self.mirror.paths.tree.as_os_str().as_encoded_bytes();
        let names_the_stage = |content: &Option<Content>| {
            content.as_ref().is_some_and(|content| memchr::memmem::find(&content.bytes, stage_path).is_some())
        };
        let naming = changes.iter().filter(|change| names_the_stage(&change.after) && !names_the_stage(&change.before));
        let naming: Vec<PathBuf> = naming.map(|change| change.path.as_str().into()).collect();
        warnings.extend((!naming.is_empty()).then_some(Notice::StagePathWritten(naming)));
        let is_written = |dir: &&PathBuf| writes.iter().any(|write| write.path.starts_with(dir));
        let written: Vec<_> = tree.shared.iter().filter(is_written).cloned().collect();
        if !written.is_empty() {
            warnings.push(Notice::SharedDiscarded { dirs: written, command: as_typed(words) });
        }
        warnings.extend((!swept.shared.is_empty()).then_some(Notice::SharedChanged(swept.shared)));
        let mut names = tree.shared.iter().filter_map(|dir| dir.file_name()?.to_str());
        let involves_shared = !writes.is_empty() || names.any(|name| finished.output.contains(name));
        Ok(Ran { finished, changes, warnings, involves_shared })
    }
}
