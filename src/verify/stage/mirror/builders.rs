//! Which verifiers have built something in the stage that a later one may use: from what, and whether it is still there.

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
    /// By [`Verifier::id`].
    last_runs: BTreeMap<String, LastRun>,
    #[serde(skip)]
    file: PathBuf,
}

stored!(Builders, "builders 3");

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::verify::stage) struct LastRun {
    /// Whether this run or an earlier one has written anything.
    pub makes_output: bool,
    /// A hash of the files under its `paths`. `None` if it has failed, or output has been removed since.
    pub inputs: Option<u64>,
    /// A hash of the tree, if it has failed or run out of time.
    pub failed_on: Option<u64>,
}

impl Builders {
    /// Before a host's edit, `configured` lacks those that wait for the stop. Their output can be lost all the same.
    pub fn load(home: &Path, configured: &[Verifier]) -> Builders {
        let file = home.join("builders");
        let Builders { mut last_runs, .. } = load_state(&file).unwrap_or_default();
        if last_runs.len() > MAX_BUILDERS {
            last_runs.retain(|id, _| configured.iter().any(|verifier| verifier.id() == *id));
        }
        Builders { last_runs, file }
    }

    pub fn last_run(&self, verifier: &Verifier) -> Option<LastRun> {
        self.last_runs.get(&verifier.id()).copied()
    }

    pub fn note_run(&mut self, verifier: &Verifier, run: LastRun) -> io::Result<()> {
        self.last_runs.insert(verifier.id(), run);
        save_state(&self.file, self)
    }

    /// Nothing tells whose output it was.
    pub fn note_loss(&mut self) -> io::Result<()> {
        self.last_runs.values_mut().for_each(|run| run.inputs = None);
        save_state(&self.file, self)
    }
}
