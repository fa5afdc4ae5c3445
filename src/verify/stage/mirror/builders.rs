//! Which verifiers have run in the stage, and so may have built what a later one uses, and whether that is still there.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::platform::fs::read_regular;
use crate::base::stored::{self, stored};
use crate::repo::project::config::Verifier;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::verify::stage) struct Builders {
    /// By [`Verifier::id`]: whether output has been removed since it last ran.
    is_lost: BTreeMap<String, bool>,
    #[serde(skip)]
    file: PathBuf,
}

stored!(Builders, "builders 1");

impl Builders {
    pub fn load(home: &Path, configured: &[Verifier]) -> Builders {
        let file = home.join("builders");
        let Builders { mut is_lost, .. } = read_regular(&file).and_then(|it| stored::decode(&it)).unwrap_or_default();
        is_lost.retain(|id, _| configured.iter().any(|verifier| verifier.id() == *id));
        Builders { is_lost, file }
    }

    pub fn has_lost_output(&self, verifier: &Verifier) -> bool {
        self.is_lost.get(&verifier.id()) == Some(&true)
    }

    pub fn note_built(&mut self, verifier: &Verifier) -> io::Result<()> {
        if self.is_lost.insert(verifier.id(), false) == Some(false) { Ok(()) } else { self.save() }
    }

    /// Nothing tells whose output it was.
    pub fn note_loss(&mut self) -> io::Result<()> {
        self.is_lost.values_mut().for_each(|is_lost| *is_lost = true);
        self.save()
    }

    fn save(&self) -> io::Result<()> {
        let next = self.file.with_extension("next");
        std::fs::write(&next, stored::encode(self)).and_then(|()| std::fs::rename(next, &self.file))
    }
}
