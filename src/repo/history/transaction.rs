//! A session's open transaction: changes that have passed the guards, and wait to land together.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Key, Session, SessionWriter, Turn, View};
use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::{Content, Error, Guard, HistoryError, IoContext, ProjectPath, Result, State, Version};
use crate::repo::project::{Project, Unlanded};

pub(super) const FILE: &str = "tx";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Transaction {
    pub id: String,
    pub files: BTreeMap<ProjectPath, Held>,
    pub keys: Vec<HeldKey>,
    /// The extra verifiers of held changes, which run at the commit.
    pub verify: Vec<String>,
    /// The names of the `hold` verifiers that it waits for, if it was they that opened it. It lands once they pass.
    #[serde(default)]
    pub failing: Vec<String>,
    /// Directories to remove if its commit leaves them empty.
    #[serde(default)]
    pub prune: BTreeSet<ProjectPath>,
}

stored!(Transaction, "transaction 1");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Held {
    /// The working file when it was first held.
    pub before: Option<State>,
    pub after: Option<State>,
    pub moved_from: Option<ProjectPath>,
    pub linked_as: BTreeSet<ProjectPath>,
    /// Covers the session's own view while the file is held, so that dropping the file puts that back.
    pub view: Option<View>,
    pub lifted: BTreeSet<Guard>,
    /// The guards that its changes lift, some of which count only at the commit.
    pub allowed: BTreeSet<Guard>,
    /// The extra verifiers of its changes.
    #[serde(default)]
    pub verify: BTreeSet<String>,
    #[serde(default)]
    pub relies_on: Vec<Condition>,
    /// A change has taken most of its text, so `truncation` is due at the commit.
    #[serde(default)]
    pub is_cut: bool,
    /// The turns that have changed it, each with what was held before that.
    #[serde(default)]
    pub turns: Vec<(Turn, Option<State>)>,
}

/// A file that a change left alone, but whose version it named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub path: ProjectPath,
    pub version: Option<Version>,
    /// The version was a held one, which is as good as the working file's for as long as the file stays held.
    pub was_held: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeldKey {
    pub key: Key,
    /// The files of its request, as the first result gave them.
    pub files: Vec<(ProjectPath, Option<State>, Option<State>)>,
}

impl Transaction {
    pub fn names(&self, project: &Project) -> Unlanded {
        let mut names = Unlanded::default();
        self.files.iter().for_each(|(path, held)| names.note(project, path, held.after.is_some()));
        names
    }

    /// Drops the files, and gives them. Half a move would lose a file or double it, so the other end goes too.
    pub fn drop_files(&mut self, mut dropped: Vec<ProjectPath>) -> Vec<ProjectPath> {
        while let Some(other) = self.files.iter().find_map(|(path, held)| {
            let from = held.moved_from.as_ref()?;
            match (dropped.contains(path), dropped.contains(from)) {
                (true, false) => Some(from.clone()),
                (false, true) => Some(path.clone()),
                _ => None,
            }
        }) {
            dropped.push(other);
        }
        let theirs =
            Vec::from_iter(dropped.iter().filter_map(|path| self.files.remove(path)).flat_map(|held| held.verify));
        self.verify.retain(|command| {
            !theirs.contains(command) || self.files.values().any(|held| held.verify.contains(command))
        });
        self.keys.retain(|held| !held.files.iter().any(|(path, ..)| dropped.contains(path)));
        dropped
    }

    /// Puts the `wanted` files back to what was held before `turn`, or drops them. Gives those that this changes.
    pub fn take_back(&mut self, wanted: impl Fn(&ProjectPath) -> bool, turn: Option<&Turn>) -> Vec<ProjectPath> {
        let (mut dropped, mut set_back) = (Vec::new(), Vec::new());
        for (path, held) in self.files.iter_mut().filter(|(path, _)| wanted(path)) {
            let at = turn.map_or(Some(0), |turn| held.turns.iter().position(|(its, _)| its.id == turn.id));
            match at.map(|at| {
                held.turns.get(at).filter(|(_, then)| *then != held.before && turn.is_some()).map(|it| (at, it.1))
            }) {
                Some(Some((at, then))) if then.is_some() && held.after.is_some() => {
                    held.turns.truncate(at);
                    (held.after, held.view) = (then, None);
                    set_back.push(path.clone());
                }
                Some(_) => dropped.push(path.clone()),
                None => {}
            }
        }
        self.keys.retain(|held| !held.files.iter().any(|(path, ..)| set_back.contains(path)));
        [set_back, self.drop_files(dropped)].concat()
    }

    /// A file in which a later turn has held more on top of this one's change.
    pub fn built_on(&self, turn: &Turn) -> Option<&ProjectPath> {
        self.files
            .iter()
            .find(|(_, held)| held.turns.iter().rev().skip(1).any(|(its, _)| its.id == turn.id))
            .map(|it| it.0)
    }

    /// Whether verifiers opened it, and it holds nothing any more. Nobody would think of ending it.
    pub fn is_spent(&self) -> bool {
        self.files.is_empty() && !self.failing.is_empty()
    }

    /// The files that its commit would change.
    pub fn changed(&self) -> impl Iterator<Item = (&ProjectPath, &Held)> {
        self.files.iter().filter(|(_, held)| held.before != held.after)
    }
}

impl Session<'_> {
    fn transaction_file(&self) -> String {
        format!("{}/{FILE}", self.directory)
    }

    pub fn has_transaction(&self) -> bool {
        matches!(self.history.dir.stat(&self.transaction_file()), Ok(Some(_)))
    }

    pub fn transaction(&self) -> Result<Option<Transaction>> {
        let Some(bytes) = self.history.dir.read(&self.transaction_file()).cannot("read the open transaction")? else {
            return Ok(None);
        };
        stored::decode(&bytes).map(Some).ok_or_else(|| damaged("its file is corrupt"))
    }

    /// The overlay by which paths are resolved in a transaction.
    pub fn held_link(&self, open: Option<&Transaction>, path: &ProjectPath) -> Option<Option<Content>> {
        self.held_content(open?.files.get(path)?.after.filter(|after| after.mode.is_symlink())).ok()
    }

    pub fn held_content(&self, state: Option<State>) -> Result<Option<Content>> {
        let Some(State { version, mode }) = state else { return Ok(None) };
        let bytes = self
            .history
            .kept_bytes(version)
            .ok_or_else(|| damaged(format_args!("the bytes of {version} are missing")))?;
        Ok(Some(Content { bytes: bytes.into(), version, mode }))
    }
}

impl SessionWriter<'_> {
    /// The bytes that it names have to be kept first.
    pub fn save_transaction(&self, transaction: &Transaction) -> Result<()> {
        if !self.has_transaction() {
            self.create(Durability::Synced)?;
        }
        self.history.written(self.history.dir.replace(
            &self.transaction_file(),
            &stored::encode(transaction),
            Durability::Synced,
        ))
    }

    pub fn save_or_end(&self, transaction: &Transaction) -> Result<()> {
        if transaction.is_spent() { self.end_transaction() } else { self.save_transaction(transaction) }
    }

    pub fn end_transaction(&self) -> Result<()> {
        let dir = &self.history.dir;
        self.history
            .written(dir.remove_file(&self.transaction_file()).and_then(|()| dir.descend(&self.directory)?.sync()))
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    HistoryError::TransactionDamaged(cause.to_string()).into()
}
