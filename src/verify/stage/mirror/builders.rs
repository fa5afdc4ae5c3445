//! Which verifiers have built something in the stage that a later one may use: from what, and whether it is still there.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::VerifierReport;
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

stored!(Builders, "builders 5");

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::verify::stage) struct LastRun {
    /// What this run or an earlier one has written.
    pub output: Output,
    /// A hash of the files under its `paths`, or of the whole tree unless it has passed. `None` if the run says nothing
    /// of the next tree, even if that is the same.
    pub inputs: Option<u64>,
    /// Whether output has been removed since.
    pub is_lost: bool,
    /// Unless it has passed.
    pub failure: Option<VerifierReport>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::verify::stage) enum Output {
    #[default]
    Nothing,
    Lasting,
    /// This run has written in a shared directory, where that may go before the next tree.
    Fleeting,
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

    pub fn last_run(&self, verifier: &Verifier) -> Option<&LastRun> {
        self.last_runs.get(&verifier.id())
    }

    pub fn note_run(&mut self, verifier: &Verifier, run: LastRun) -> io::Result<()> {
        self.last_runs.insert(verifier.id(), run);
        save_state(&self.file, self)
    }

    /// It need not be saved, since each request begins with a new tree.
    pub fn note_new_tree(&mut self) {
        self.last_runs.values_mut().filter(|run| run.output == Output::Fleeting).for_each(|run| run.inputs = None);
    }

    /// Nothing tells whose output it was.
    pub fn note_loss(&mut self) -> io::Result<()> {
        self.last_runs.values_mut().for_each(|run| run.is_lost = true);
        save_state(&self.file, self)
    }
}
