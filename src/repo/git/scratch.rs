//! An index that is not the project's, so that git can work on one and leave the real one as it was.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::disk::if_present;
use crate::base::{IoContext, Result};
use crate::repo::project::Project;

/// It lies in a temporary directory, which has room for other files too.
pub(crate) struct ScratchIndex(tempfile::TempDir);

impl ScratchIndex {
    pub fn empty() -> Result<ScratchIndex> {
        tempfile::Builder::new().prefix("editgate-").tempdir().map(ScratchIndex).cannot("create a temporary directory")
    }

    /// A copy keeps what the index knows of the working files, and of a sparse checkout.
    pub fn copy_of(index: &Path) -> Result<ScratchIndex> {
        let scratch = ScratchIndex::empty()?;
        let copy = || {
            let Some(mut original) = if_present(File::open(index))? else { return Ok(()) };
            let mut copy = File::create(scratch.file())?;
            io::copy(&mut original, &mut copy)?;
            // Git distrusts entries as new as the index itself, so the copy must not look newer.
            copy.set_modified(original.metadata()?.modified()?)
        };
        copy().cannot("copy the index to a temporary directory").map(|()| scratch)
    }

    pub fn dir(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self) -> PathBuf {
        self.dir().join("index")
    }
}

/// Git on `index`. It runs no hook, and does not put half of a split index into the project.
pub(crate) fn on_index(project: &Project, index: &Path) -> Command {
    let mut git = project.git();
    git.args(["-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]);
    git.env("GIT_INDEX_FILE", index);
    git
}
