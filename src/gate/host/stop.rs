//! When the agent stops: the verifiers that judge the whole tree, on what the host has changed since they last passed,
//! and those of single edits on files that it wrote otherwise than they passed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::moment_of;
use crate::gate::Gate;
use crate::history::{Session, hex};
use crate::outcome::{Outcome, Result};
use crate::platform::{FileKind, Stat};
use crate::project::config::HookMoment;
use crate::project::{OWN_DIR, ProjectPath};
use crate::stage::{self, Scope, Stage, Verdict};

const NOTE: &str = "unverified";
const MAX_REPORTED: usize = 32;
/// A larger file counts by its size and time, which at worst reports a failure once more.
const MAX_HASHED_BYTES: u64 = 1 << 20;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Unverified {
    paths: BTreeSet<ProjectPath>,
    /// Those of them whose bytes were not the ones that passed before the edit.
    #[serde(default)]
    unjudged: BTreeSet<ProjectPath>,
    /// Trees whose failure the agent has been told of, newest first. Telling it again would never let it stop.
    reported: Vec<String>,
}

pub(super) fn note_changed(session: &Session<'_>, paths: impl Iterator<Item = ProjectPath>) -> Result<()> {
    let mut unverified: Unverified = session.note(NOTE).unwrap_or_default();
    unverified.paths.extend(paths);
    session.set_note(NOTE, &unverified)
}

pub(super) fn note_unjudged(session: &Session<'_>, path: &ProjectPath) -> Result<()> {
    let mut unverified: Unverified = session.note(NOTE).unwrap_or_default();
    unverified.paths.insert(path.clone());
    unverified.unjudged.insert(path.clone());
    session.set_note(NOTE, &unverified)
}

impl Gate {
    pub fn verify_host_edits(&self) -> Result<Outcome> {
        let noted = self.history_if_any()?.and_then(|history| history.session(&self.session).note(NOTE));
        let unverified: Unverified = noted.unwrap_or_default();
        let paths = Vec::from_iter(unverified.paths.iter().cloned());
        let unjudged = Vec::from_iter(unverified.unjudged.iter().cloned());
        let (of_edits, of_tree): (Vec<_>, Vec<_>) =
            self.project.config.verify.iter().cloned().partition(|verifier| moment_of(verifier) == HookMoment::Edit);
        let mut due = vec![(of_edits, &unjudged), (of_tree, &paths)];
        due.retain(|(verifiers, paths)| {
            verifiers.iter().any(|verifier| paths.iter().any(|path| verifier.covers(path.as_str())))
        });
        if due.is_empty() || stage::is_inside(&self.project) {
            return Ok(Outcome::ok("nothing is left to verify"));
        }
        let tree = (!unverified.reported.is_empty()).then(|| self.tree_digest(&paths));
        if tree.as_ref().is_some_and(|tree| unverified.reported.contains(tree)) {
            return Ok(Outcome::ok("this tree's failure has been reported"));
        }
        let mut stage = Stage::enter(&self.project, &self.control)?;
        let verdict: Result<Verdict> = due.iter().try_fold(Verdict::default(), |mut all, (verifiers, paths)| {
            let verdict = stage.verify_as_is(verifiers, &[], Scope::Paths(paths))?;
            all.reports.extend(verdict.reports);
            all.warnings.extend(verdict.warnings);
            Ok(all)
        });
        drop(stage);
        let tree = verdict.is_err().then(|| tree.unwrap_or_else(|| self.tree_digest(&paths)));
        let history = self.history()?;
        let session = history.session(&self.session);
        let mut noted: Unverified = session.note(NOTE).unwrap_or_default();
        match tree {
            Some(tree) => {
                noted.reported.truncate(MAX_REPORTED - 1);
                noted.reported.insert(0, tree);
            }
            None => {
                noted.unjudged.retain(|path| !unverified.unjudged.contains(path));
                noted.paths.retain(|path| !unverified.paths.contains(path) || noted.unjudged.contains(path));
            }
        }
        session.set_note(NOTE, &noted)?;
        verdict.map(|verdict| Outcome {
            verifiers: verdict.reports,
            warnings: verdict.warnings,
            ..Outcome::ok("verified")
        })
    }

    /// Of the files that git does not ignore, and of `changed`, which it may.
    fn tree_digest(&self, changed: &[ProjectPath]) -> String {
        let (root, store) = (&self.project.root, crate::history::History::path_of(&self.project));
        let walk = ignore::WalkBuilder::new(root)
            .hidden(false)
            .ignore(false)
            .require_git(false)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(move |entry| {
                entry.file_name() != ".git" && entry.file_name() != OWN_DIR && entry.path() != store
            })
            .build();
        let listed: BTreeSet<_> = walk
            .flatten()
            .map(ignore::DirEntry::into_path)
            .chain(changed.iter().map(|path| root.join(path.as_str())))
            .collect();
        let mut tree = Sha256::new();
        for path in listed {
            let Some(stat) = Stat::at(&path).ok().flatten().filter(|stat| stat.kind() != FileKind::Directory) else {
                continue;
            };
            let content = if stat.kind() == FileKind::Regular && stat.size <= MAX_HASHED_BYTES {
                std::fs::read(&path).unwrap_or_default()
            } else {
                format!("{} {} {}", stat.size, stat.mtime.0, stat.mtime.1).into_bytes()
            };
            tree.update(
                Sha256::new_with_prefix(path.as_os_str().as_encoded_bytes())
                    .chain_update(stat.mode.to_le_bytes())
                    .finalize(),
            );
            tree.update(Sha256::digest(content));
        }
        hex(&tree.finalize())
    }
}
