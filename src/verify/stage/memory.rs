//! What a verifier found in its last run with changes, and in its last without.
//!
//! The tree with one change is the tree without the next, so a row of edits takes one run each.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Stage;
use super::run::{Run, Side};
use crate::base::platform::fs::read_regular;
use crate::base::stored::{self, stored};
use crate::base::{OrLog, now};
use crate::content::findings;
use crate::repo::project::config::Verifier;
use crate::repo::tree::{TreeId, quick_hash};

/// Ignored files and installed tools are not watched, so a run is not trusted for long.
const MAX_AGE_SECONDS: u64 = 600;

pub(super) struct Memory(PathBuf);

#[derive(Serialize, Deserialize)]
struct Kept {
    command: u64,
    tree: TreeId,
    environment: u64,
    /// In seconds since 1970.
    time: i64,
    findings: findings::Run,
}

stored!(Kept, "findings 1");

impl Memory {
    pub fn of(stage: &Stage<'_>, verifier: &Verifier, side: Side) -> Memory {
        let name = quick_hash((&verifier.run, verifier.dir.as_str(), side, env!("CARGO_PKG_VERSION")));
        Memory(stage.home.dir.join(format!("findings-{name:016x}")))
    }

    /// The run and its command, if it was made on `tree`.
    pub fn recall(&self, tree: TreeId) -> Option<(u64, findings::Run)> {
        let kept: Kept = stored::decode(&read_regular(&self.0)?)?;
        let is_recent = kept.environment == environment() && now().abs_diff(kept.time) < MAX_AGE_SECONDS;
        (is_recent && kept.tree == tree).then_some((kept.command, kept.findings))
    }

    pub fn keep(&self, tree: TreeId, run: &Run) {
        let (command, findings) = (run.command, run.findings.clone());
        let kept = Kept { command, tree, environment: environment(), time: now(), findings };
        std::fs::write(&self.0, stored::encode(&kept)).or_log("keep a verifier's findings");
    }
}

/// A digest of the variables, but for those that a shell changes by itself.
fn environment() -> u64 {
    let is_passing = |name: &OsString| ["_", "PWD", "OLDPWD", "SHLVL", "EDITGATE_SESSION"].iter().any(|it| name == it);
    quick_hash(BTreeMap::from_iter(std::env::vars_os().filter(|(name, _)| !is_passing(name))))
}
