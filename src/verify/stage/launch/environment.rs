//! The environment of a command in the stage: nothing in it may lead a tool to the project, or to the project's caches.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::quoting::protect;
use crate::repo::git::GIT_VARIABLES;
use crate::verify::stage::contents::{Contents, MountMode};
use crate::verify::stage::fs::{ensure_dir, ensure_file};
use crate::verify::stage::mirror::StagePaths;

pub(in crate::verify::stage) const STAGE_VARIABLE: &str = "EDITGATE_STAGE";

const HOOK_VARIABLE: &str = "EDITGATE_PYTHON_HOOK";

/// Output shared with the project would pass for fresh on both sides.
const SHARED_OUTPUT: [&str; 4] =
    ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "PYTHONPYCACHEPREFIX"];

/// `cwd` is as the command will see it.
pub(super) fn prepare(command: &mut Command, paths: &StagePaths, tree: &Contents, cwd: &Path) -> io::Result<()> {
    if paths.mount == MountMode::Unmounted {
        redirect_paths(command, paths, tree)?;
        // Outside git there is no `.git` in the stage to stop the search for one.
        command.env("GIT_CEILING_DIRECTORIES", paths.tree.parent().unwrap_or(&paths.home));
    }
    for name in GIT_VARIABLES.iter().chain(&SHARED_OUTPUT) {
        command.env_remove(name);
    }
    // Without a copy of the environment, only the import hook keeps Python in the stage. Its bytecode shows if that fails.
    let is_environment = |dir: &PathBuf| paths.root.join(dir).join("pyvenv.cfg").exists();
    if paths.mount == MountMode::Unmounted && paths.environment.is_none() && !tree.shared.iter().any(is_environment) {
        command.env("PYTHONPYCACHEPREFIX", paths.bytecode()).env_remove("PYTHONDONTWRITEBYTECODE");
    }
    super::cargo::keep_output_apart(command, paths, tree);
    command.env(STAGE_VARIABLE, paths.visible_root()).env("PWD", cwd).env_remove("OLDPWD");
    Ok(())
}

/// Points every variable that names something of the project's, such as `PATH` or `GOWORK`, at the stage's copy.
fn redirect_paths(command: &mut Command, paths: &StagePaths, tree: &Contents) -> io::Result<()> {
    let python = paths.home.join("python");
    ensure_dir(&python)?;
    ensure_file(&python.join("sitecustomize.py"), include_bytes!("sitecustomize.py"))?;
    // What the stage lacks is ignored output, and may be used where it is, unless the change is what took it away.
    let is_removed = |staged: &Path| tree.removed.iter().any(|path| paths.tree.join(path).starts_with(staged));
    let moved = |path: PathBuf| match paths.staged_path(&path) {
        Some(staged) if staged.symlink_metadata().is_ok() || is_removed(&staged) => staged.components().collect(),
        _ => match paths.environment.as_ref().and_then(|outside| path.strip_prefix(outside).ok()) {
            Some(rest) => paths.own_environment().join(rest).components().collect(),
            None => path,
        },
    };
    let mut python_path = OsString::from(&python);
    for (name, value) in std::env::vars_os() {
        let is_kept = name == "HOME" || name.as_encoded_bytes().starts_with(b"EDITGATE_");
        let Ok(value) = std::env::join_paths(std::env::split_paths(&value).map(moved)) else { continue };
        if name == "PYTHONPATH" && !value.is_empty() {
            python_path.extend([":".into(), value]);
        } else if !is_kept {
            command.env(name, value);
        }
    }
    command.env("PYTHONPATH", python_path).env(HOOK_VARIABLE, python).env("EDITGATE_PROJECT", &paths.root);
    Ok(())
}

/// Puts the import hook first in each `PYTHONPATH` that `script` sets itself.
pub(super) fn keeping_python_hook(script: &str) -> String {
    const ASSIGNMENT: &str = "PYTHONPATH=";
    const LEADING: [&str; 10] = ["env", "export", "exec", "time", "if", "then", "else", "do", "!", "{"];
    let (mut text, mut done) = (String::new(), 0);
    for (at, _) in script.match_indices(ASSIGNMENT) {
        let (before, end) = (&script[..at], at + ASSIGNMENT.len());
        let command = before.rsplit([';', '&', '|', '(', '`', '\n']).next().unwrap_or(before);
        let command = ["-c '", "-c \""].iter().fold(command, |text, shell| text.rsplit(shell).next().unwrap_or(text));
        // Anywhere else it may be text, such as a pattern to search for.
        if (command.is_empty() || command.ends_with([' ', '\t']))
            && command.split_whitespace().all(|word| LEADING.contains(&word) || word.contains('='))
        {
            let has_value = script[end..].starts_with(|next: char| !next.is_whitespace() && next != ';');
            let hook = protect(before, &format!("\"${HOOK_VARIABLE}\""));
            text.extend([&script[done..end], &hook, if has_value { ":" } else { "" }]);
            done = end;
        }
    }
    text + &script[done..]
}
