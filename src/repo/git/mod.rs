//! Running git. Reading and editing need none of it; `docs/architecture.md` lists the jobs that do.

mod blobs;
mod dirs;
mod scratch;
mod trees;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use gix::ObjectId;

use crate::base::{IoContext, ProjectPath, Result, SystemError, Version};

pub(crate) use blobs::Blobs;
pub(crate) use dirs::{GitDirs, Head};
pub(crate) use scratch::{ScratchIndex, on_index};
pub(crate) use trees::{Trees, objects_of};

/// `GIT_DIR` and its kin: what ties a git process to one repository. Config that is given through the environment is not
/// among them: CI systems pass `safe.directory` and identities that way.
pub(crate) const GIT_VARIABLES: [&str; 15] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// `git` in `dir`, tied to no other repository, and refreshing no index on its own.
pub(crate) fn git_command(dir: &Path) -> Command {
    let mut command = Command::new("git");
    for variable in GIT_VARIABLES {
        command.env_remove(variable);
    }
    command.current_dir(dir).env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// Running a git command to its end. A failure is `git_failed`, with git's own words.
pub(crate) trait Run {
    /// Gives its standard output.
    fn run_with(&mut self, stdin: &[u8]) -> Result<Vec<u8>>;

    fn run(&mut self) -> Result<Vec<u8>> {
        self.run_with(b"")
    }

    fn line(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.run()?.trim_ascii()).into_owned())
    }

    /// For a command that lists names with `-z`.
    fn paths(&mut self) -> Result<Vec<ProjectPath>> {
        Ok(fields(&self.run()?).filter_map(|name| ProjectPath::new(str::from_utf8(name).ok()?)).collect())
    }
}

impl Run for Command {
    fn run_with(&mut self, stdin: &[u8]) -> Result<Vec<u8>> {
        run(self.stderr(Stdio::piped()), stdin, |stderr| stderr)
    }
}

/// The parts of what git prints with `-z`.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// The id of `bytes` as `git add` would store them at `path`, or else as they are. `more` can say to write the blob.
pub(crate) fn hash_object(
    mut git: Command,
    more: &[&str],
    path: Option<&ProjectPath>,
    bytes: &[u8],
) -> Result<Version> {
    let filters = path.map_or("--no-filters".to_owned(), |path| format!("--path={path}"));
    let id = git.args(["hash-object", "--stdin", &filters]).args(more).run_with(bytes)?;
    ObjectId::from_hex(id.trim_ascii()).map(Version).map_err(std::io::Error::other).cannot("read git's answer")
}

/// The one line that git answers, or nothing if the answer is no. A repository that git cannot use is an error.
pub(crate) fn ask(root: &Path, arguments: &[&str]) -> Result<Option<String>> {
    match git_command(root).args(arguments).line() {
        Ok(line) => Ok(Some(line)),
        Err(_) => git_command(root).args(["rev-parse", "--git-dir"]).run().map(|_| None),
    }
}

/// The commit that git takes `name` for, if any.
pub(crate) fn commit_named(root: &Path, name: &str) -> Result<Option<ObjectId>> {
    let resolve = |name: &str| ask(root, &["rev-parse", "--quiet", "--verify", "--end-of-options", name]);
    // The suffix would become part of the pattern in `:/text`.
    let commit = if name.starts_with(":/") { resolve(name) } else { resolve(&format!("{name}^{{commit}}")) };
    Ok(commit?.and_then(|hex| hex.parse().ok()))
}

/// Runs a git command that runs hooks. They get git's stderr, and a job that one leaves in the background would
/// keep that pipe from ending. So a NUL, written once git has gone, marks the end of what it said.
pub(crate) fn run_with_hooks(command: &mut Command) -> Result<Vec<u8>> {
    let (reader, mut writer) = std::io::pipe().cannot("create a pipe")?;
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let (mut reader, mut said) = (BufReader::new(reader), Vec::new());
        let _ = reader.read_until(0, &mut said);
        said.pop_if(|last| *last == 0);
        let _ = sender.send(said);
        std::io::copy(&mut reader, &mut std::io::sink())
    });
    command.stderr(writer.try_clone().cannot("create a pipe")?);
    run(command, b"", |_| writer.write_all(b"\0").ok().and_then(|()| receiver.recv().ok()).unwrap_or_default())
}

/// `stderr` turns what was captured into what git said.
fn run(command: &mut Command, stdin: &[u8], stderr: impl FnOnce(Vec<u8>) -> Vec<u8>) -> Result<Vec<u8>> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(SystemError::GitMissing)?;
    let input = child.stdin.take().filter(|_| !stdin.is_empty());
    let output = std::thread::scope(|scope| {
        if let Some(mut input) = input {
            // If git stops reading, its exit status says why.
            scope.spawn(move || drop(input.write_all(stdin)));
        }
        child.wait_with_output()
    })
    .map_err(SystemError::GitMissing)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let words = command.get_args().map(|word| word.to_string_lossy());
    let verb = words.into_iter().find(|word| !word.starts_with('-') && !word.contains(['=', '/'])).unwrap_or_default();
    let stderr = stderr(output.stderr);
    let said = String::from_utf8_lossy(if stderr.is_empty() { &output.stdout } else { &stderr });
    Err(SystemError::GitFailed { verb: verb.into(), status: output.status, output: said.into() }.into())
}
