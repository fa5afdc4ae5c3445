//! What a verifier found in its last run with changes, and in its last without.
//!
//! The tree with one change is the tree without the next, so a row of edits takes one run each.
//!
//! A tree is known by its files' stamps. Those that were laid over it, and those too new for their stamp to be trusted,
//! are known by their content.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Stage;
use super::contents::Tree;
use super::run::{Run, Side};
use crate::base::file::{Content, State};
use crate::base::log::OrLog;
use crate::base::path::ProjectPath;
use crate::base::platform::fs::read_regular;
use crate::base::time::now;
use crate::content::findings;
use crate::repo::project::config::Verifier;
use crate::repo::tree::digest;

/// Ignored files and installed tools are not watched, so a run is not trusted for long.
const MAX_AGE_SECONDS: u64 = 600;
/// Reading more files than this may cost more than the run that it saves.
const MAX_BY_CONTENT: usize = 200;

pub(super) struct Memory<'s, 'a> {
    stage: &'s Stage<'a>,
    file: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    command: u64,
    by_content: BTreeMap<ProjectPath, Option<State>>,
    others: u64,
    environment: u64,
    /// In seconds since 1970.
    time: i64,
    findings: findings::Run,
}

impl<'s, 'a> Memory<'s, 'a> {
    pub fn of(stage: &'s Stage<'a>, verifier: &Verifier, side: Side) -> Memory<'s, 'a> {
        let name = digest((&verifier.run, verifier.dir.as_str(), side, env!("CARGO_PKG_VERSION")));
        Memory { stage, file: stage.home.dir.join(format!("findings-{name:016x}")) }
    }

    /// The run and its command, if it was made on the `working` tree as it is now.
    pub fn recall(&self, working: &Tree) -> Option<(u64, findings::Run)> {
        let is_at = |(path, state): (&ProjectPath, &Option<State>)| {
            let now = self.stage.project.load(path).map(|now| now.map(|now| now.version));
            now.is_ok_and(|now| now == state.map(|state| state.version))
        };
        let is_current =
            |kept: &Kept| kept.by_content.iter().all(is_at) && kept.others == others(working, &kept.by_content);
        let is_recent = |kept: &Kept| kept.environment == environment() && now().abs_diff(kept.time) < MAX_AGE_SECONDS;
        let kept = serde_json::from_slice(&read_regular(&self.file)?).ok();
        kept.filter(is_recent).filter(is_current).map(|kept| (kept.command, kept.findings))
    }

    /// The stage has to hold `tree` still.
    pub fn keep<'c>(&self, tree: &Tree, laid: impl Iterator<Item = (&'c ProjectPath, Option<&'c Content>)>, run: &Run) {
        let mut by_content: BTreeMap<_, _> =
            laid.map(|(path, content)| (path.clone(), content.map(Content::state))).collect();
        let unsettled = tree.unsettled();
        if by_content.len() + unsettled.len() > MAX_BY_CONTENT {
            return;
        }
        for path in unsettled {
            let Some(path) = path.to_str().and_then(ProjectPath::new) else { return };
            let Ok(staged) = self.stage.mirror.read(self.stage.project, &path) else { return };
            by_content.insert(path, staged.as_ref().map(Content::state));
        }
        let (others, findings) = (others(tree, &by_content), run.findings.clone());
        let kept = Kept { command: run.command, by_content, others, environment: environment(), time: now(), findings };
        let written = serde_json::to_vec(&kept).map_err(Into::into).and_then(|bytes| std::fs::write(&self.file, bytes));
        written.or_log("keep a verifier's findings");
    }
}

fn others(tree: &Tree, by_content: &BTreeMap<ProjectPath, Option<State>>) -> u64 {
    tree.digest_without(&by_content.keys().map(|path| Path::new(path.as_str())).collect())
}

/// A digest of the variables, but for those that a shell changes by itself.
fn environment() -> u64 {
    let is_passing = |name: &OsString| ["_", "PWD", "OLDPWD", "SHLVL", "EDITGATE_SESSION"].iter().any(|it| name == it);
    digest(BTreeMap::from_iter(std::env::vars_os().filter(|(name, _)| !is_passing(name))))
}
