//! A session's open transaction: changes that have passed the guards, and wait to land together.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Key, Session, SessionWriter, View};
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

    pub fn end_transaction(&self) -> Result<()> {
        let dir = &self.history.dir;
        self.history
            .written(dir.remove_file(&self.transaction_file()).and_then(|()| dir.descend(&self.directory)?.sync()))
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    HistoryError::TransactionDamaged(cause.to_string()).into()
}
