//! When the agent stops: the verifiers that judge the whole tree, on what the host has changed since they last passed.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::gate::Gate;
use crate::history::{Session, hex};
use crate::outcome::{Outcome, Result};
use crate::project::{OWN_DIR, ProjectPath};
use crate::stage::{self, Scope, Stage};

const NOTE: &str = "unverified";
const MAX_REPORTED: usize = 32;
/// A larger file counts by its size and time, which at worst reports a failure once more.
const MAX_HASHED_BYTES: u64 = 1 << 20;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Unverified {
    paths: BTreeSet<ProjectPath>,
    /// Trees whose failure the agent has been told of, newest first. Telling it again would never let it stop.
    reported: Vec<String>,
}

pub(super) fn note_changed(session: &Session<'_>, paths: impl Iterator<Item = ProjectPath>) -> Result<()> {
    let mut unverified: Unverified = session.note(NOTE).unwrap_or_default();
    unverified.paths.extend(paths);
    session.set_note(NOTE, &unverified)
}

impl Gate {
    pub fn verify_host_edits(&self) -> Result<Outcome> {
        let verifiers = &self.project.config.verify;
        let noted = self.history_if_any()?.and_then(|history| history.session(&self.session).note(NOTE));
        let unverified: Unverified = noted.unwrap_or_default();
        let paths = Vec::from_iter(unverified.paths.iter().cloned());
        let is_due = verifiers.iter().any(|verifier| paths.iter().any(|path| verifier.covers(path.as_str())));
        if !is_due || stage::is_inside(&self.project) {
            return Ok(Outcome::ok("nothing is left to verify"));
        }
        let tree = (!unverified.reported.is_empty()).then(|| self.tree_digest(&paths));
        if tree.as_ref().is_some_and(|tree| unverified.reported.contains(tree)) {
            return Ok(Outcome::ok("this tree's failure has been reported"));
        }
        let verdict = Stage::enter(&self.project, &self.control)?.verify_as_is(verifiers, &[], Scope::Paths(&paths));
        let tree = verdict.is_err().then(|| tree.unwrap_or_else(|| self.tree_digest(&paths)));
        let history = self.history()?;
        let session = history.session(&self.session);
        let mut noted: Unverified = session.note(NOTE).unwrap_or_default();
        match tree {
            Some(tree) => {
                noted.reported.truncate(MAX_REPORTED - 1);
                noted.reported.insert(0, tree);
            }
            None => noted.paths.retain(|path| !unverified.paths.contains(path)),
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
            let Some(stat) = path.symlink_metadata().ok().filter(|stat| !stat.is_dir()) else { continue };
            let content = if stat.is_file() && stat.len() <= MAX_HASHED_BYTES {
                std::fs::read(&path).unwrap_or_default()
            } else {
                format!("{} {} {}", stat.len(), stat.mtime(), stat.mtime_nsec()).into_bytes()
            };
            tree.update(
                Sha256::new_with_prefix(path.as_os_str().as_bytes()).chain_update(stat.mode().to_le_bytes()).finalize(),
            );
            tree.update(Sha256::digest(content));
        }
        hex(&tree.finalize())
    }
}
