//! Starting a command in the stage: its mounts, its environment, its process group and its output.

mod environment;
mod files;
mod output;
mod process;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

pub(super) use environment::STAGE_VARIABLE;
pub(super) use files::{PLACEHOLDER, Script, expand};
use process::Leftovers;
pub(crate) use process::{Finished, shell};

use super::mirror::Place;
use super::tree::{Tree, View};
use crate::control::Control;
use crate::disk::platform::mount::bind_for;
use crate::outcome::excerpt;
use crate::project::Project;

/// A stage that holds `tree`.
pub(super) struct Launcher<'a> {
    pub project: &'a Project,
    pub place: &'a Place,
    pub tree: &'a Tree,
    pub control: &'a Control,
}

impl Launcher<'_> {
    /// Runs `script` at the root.
    pub fn script(&self, script: Script, timeout: Duration) -> io::Result<Finished> {
        let mut command = process::sh(&script.text);
        self.enter(&mut command, Path::new(""))?;
        command.envs(script.variables);
        self.finish(command, timeout)
    }

    /// Runs a program with its arguments in `dir`, which is relative to the root.
    pub fn program(&self, words: &[OsString], dir: &Path, timeout: Duration) -> io::Result<Finished> {
        // The shell looks for the program from inside the mount, and words a missing one in the usual way.
        let mut command = process::sh("exec \"$@\"");
        command.arg("sh").args(words.iter().map(|word| self.redirected(word)));
        self.enter(&mut command, dir)?;
        self.finish(command, timeout)
    }

    /// Without a mount, an argument that is an absolute path would let the program write to the project itself.
    fn redirected(&self, word: &OsStr) -> OsString {
        let option = word.to_str().and_then(|word| word.split_once('=')).filter(|(name, _)| name.starts_with("--"));
        let (option, path) = option.map_or((String::new(), word), |(name, path)| (format!("{name}="), path.as_ref()));
        match self.place.staged_path(Path::new(path)).filter(|_| self.place.view == View::Apart) {
            Some(staged) => [option.as_ref(), staged.as_os_str()].into_iter().collect(),
            None => word.to_owned(),
        }
    }

    fn enter(&self, command: &mut Command, dir: &Path) -> io::Result<()> {
        let cwd: std::path::PathBuf = self.place.visible_root().join(dir).components().collect();
        match self.place.view {
            View::Mounted => bind_for(command, &self.place.binds(self.project, self.tree), &cwd)?,
            View::Apart => drop(command.current_dir(&cwd)),
        }
        environment::prepare(command, self.place, &cwd)
    }

    fn finish(&self, command: Command, timeout: Duration) -> io::Result<Finished> {
        // What it leaves running could write to the stage during the next verifier.
        let mut finished = process::run(command, b"", timeout, self.control, Leftovers::Killed)?;
        // Whoever reads the output works on the project's paths.
        let (tree, root) = (self.place.tree.to_string_lossy(), self.place.root.to_string_lossy());
        finished.output = excerpt(&finished.output.replace(&*tree, &root));
        Ok(finished)
    }
}
