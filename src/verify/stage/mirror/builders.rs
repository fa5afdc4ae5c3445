//! Which verifiers have run in the stage, and so may have built what a later one uses: from which tree, and whether that
//! is still there.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::stored::stored;
use crate::repo::project::config::Verifier;
use crate::verify::stage::fs::{load_state, save_state};

/// Beyond this, most are commands of `--verify`, which the next request does not have.
const MAX_BUILDERS: usize = 256;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::verify::stage) struct Builders {
    /// By [`Verifier::id`]: the id of the tree that it last ran on. `None` if output has been removed since.
    built_from: BTreeMap<String, Option<String>>,
    #[serde(skip)]
    file: PathBuf,
}

stored!(Builders, "builders 2");

impl Builders {
    /// Before a host's edit, `configured` lacks those that wait for the stop. Their output can be lost all the same.
    pub fn load(home: &Path, configured: &[Verifier]) -> Builders {
        let file = home.join("builders");
        let Builders { mut built_from, .. } = load_state(&file).unwrap_or_default();
        if built_from.len() > MAX_BUILDERS {
            built_from.retain(|id, _| configured.iter().any(|verifier| verifier.id() == *id));
        }
        Builders { built_from, file }
    }

    pub fn has_lost_output(&self, verifier: &Verifier) -> bool {
        self.built_from.get(&verifier.id()) == Some(&None)
    }

    pub fn has_built_another_tree(&self, verifier: &Verifier, tree: &str) -> bool {
        matches!(self.built_from.get(&verifier.id()), Some(Some(other)) if other != tree)
    }

    pub fn note_built(&mut self, verifier: &Verifier, tree: &str) -> io::Result<()> {
        self.built_from.insert(verifier.id(), Some(tree.to_owned()));
        save_state(&self.file, self)
    }

    /// Nothing tells whose output it was.
    pub fn note_loss(&mut self) -> io::Result<()> {
        self.built_from.values_mut().for_each(|tree| *tree = None);
        save_state(&self.file, self)
    }
}
