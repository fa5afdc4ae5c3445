//! Starting a command in the stage: its mounts, its environment, its process group and its output.

mod cargo;
mod environment;
mod escapes;
mod files;
mod output;
mod process;
mod quoting;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::contents::{Contents, MountMode};
use super::mirror::{StagePaths, is_same_directory};
use super::relocate::relocated;
use crate::base::Control;
use crate::base::platform::mount::{Bind, bind_for};
use crate::base::platform::process::sh;
use crate::base::platform::reaper;
use crate::base::words::excerpt;
use crate::repo::project::Project;
use process::Leftovers;

pub(super) use environment::STAGE_VARIABLE;
pub(super) use files::{PLACEHOLDER, Script, expand};
pub(crate) use process::{Finished, shell};

/// How far into a text another name of the project's root is looked for.
const MAX_ROOT_CHARS: usize = 512;

/// A stage that holds `tree`.
pub(super) struct Launcher<'a> {
    pub project: &'a Project,
    pub paths: &'a StagePaths,
    pub tree: &'a Contents,
    pub control: &'a Control,
}

impl Launcher<'_> {
    /// Runs `script` in `dir`, which is relative to the root.
    pub fn script(&self, script: Script, dir: &Path, timeout: Duration, shared: &[Bind]) -> io::Result<Finished> {
        let mut command = match self.paths.mount {
            MountMode::Mounted => sh(&script.text),
            MountMode::Unmounted => {
                let moved = relocated(script.text.as_bytes(), &self.paths.root, &self.paths.tree);
                let text = moved.and_then(|text| String::from_utf8(text).ok()).unwrap_or(script.text);
                sh(&environment::keeping_python_hook(&text))
            }
        };
        self.enter(&mut command, dir, shared)?;
        command.envs(script.variables);
        self.finish(command, timeout)
    }

    /// Runs a program with its arguments in `dir`, which is relative to the root.
    pub fn program(&self, words: &[OsString], dir: &Path, timeout: Duration, shared: &[Bind]) -> io::Result<Finished> {
        // The shell looks for the program from inside the mount, and reports a missing one in the usual way.
        let mut command = sh("exec \"$@\"");
        command.arg("sh").args(words.iter().map(|word| self.redirected(word)));
        self.enter(&mut command, dir, shared)?;
        self.finish(command, timeout)
    }

    /// Whether an argument, such as a script, has the project's absolute path inside it. Putting the stage's there
    /// would be wrong wherever the path is text to search for or to write.
    pub fn reaches_project(&self, word: &OsStr) -> bool {
        let is_in_name = |next: char| next.is_alphanumeric() || "._-+@~".contains(next);
        let (word, root) = (self.redirected(word), self.paths.root.to_string_lossy());
        let word = word.to_string_lossy();
        let starts = word.match_indices('/').map(|(at, _)| word.split_at(at));
        let mut paths =
            starts.filter(|(before, _)| !before.ends_with(|last| is_in_name(last) || "/*})".contains(last)));
        self.paths.mount == MountMode::Unmounted
            && paths.any(|(_, path)| {
                // A name may have spaces, and the shell's quotes around any part of it.
                let plain: String = path.chars().filter(|next| !"\\'\"".contains(*next)).take(MAX_ROOT_CHARS).collect();
                let ends = plain.char_indices().filter(|(at, next)| *at > 0 && !is_in_name(*next)).map(|(at, _)| at);
                let mut starts = ends.chain([plain.len()]).map(|end| Path::new(&plain[..end]));
                path.strip_prefix(&*root).is_some_and(|rest| !rest.starts_with(is_in_name))
                    || starts.any(|start| is_same_directory(start, &self.paths.root))
            })
    }

    /// Without a mount, an argument that is an absolute path would let the program write to the project itself.
    fn redirected(&self, word: &OsStr) -> OsString {
        let option = word.to_str().and_then(|word| word.split_once('=')).filter(|(name, _)| name.starts_with("--"));
        let (option, path) = option.map_or((String::new(), word), |(name, path)| (format!("{name}="), path.as_ref()));
        match self.paths.staged_path(Path::new(path)).filter(|_| self.paths.mount == MountMode::Unmounted) {
            Some(staged) => [option.as_ref(), staged.as_os_str()].into_iter().collect(),
            None => word.to_owned(),
        }
    }

    fn enter(&self, command: &mut Command, dir: &Path, shared: &[Bind]) -> io::Result<()> {
        let cwd: std::path::PathBuf = self.paths.visible_root().join(dir).components().collect();
        match self.paths.mount {
            MountMode::Mounted => bind_for(command, &self.paths.binds(self.project, shared), &cwd)?,
            MountMode::Unmounted => drop(command.current_dir(&cwd)),
        }
        environment::prepare(command, self.paths, self.tree, &cwd)
    }

    fn finish(&self, mut command: Command, timeout: Duration) -> io::Result<Finished> {
        // What it leaves running could write to the stage during the next verifier, or answer the user from there.
        reaper::end_descendants_with(&mut command);
        let finished = process::run(command, b"", timeout, self.control, Leftovers::Killed);
        reaper::end_marked(STAGE_VARIABLE, self.paths.visible_root());
        let mut finished = finished?;
        // Whoever reads the output works on the project's paths.
        let (tree, root) = (self.paths.tree.to_string_lossy(), self.paths.root.to_string_lossy());
        finished.output = excerpt(&finished.output.replace(&*tree, &root));
        finished.whole = finished.whole.map(|whole| whole.replace(&*tree, &root));
        Ok(finished)
    }
}
