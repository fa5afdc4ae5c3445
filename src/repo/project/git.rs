//! The project's own git repository, which the gate reads and, but for `promote`, never changes.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gix::ObjectId;

use super::Project;
use crate::base::error::{IoContext, Result, SystemError};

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

/// How many git follows, one to the next.
const MAX_SYMBOLIC_REFS: usize = 5;

/// Both absolute, without links. They differ in a linked worktree.
#[derive(Clone, Debug)]
pub(crate) struct GitDirs {
    pub own: PathBuf,
    pub common: PathBuf,
}

/// Where the project's HEAD is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    /// The short name; `None` when detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<ObjectId>,
}

impl GitDirs {
    pub fn of_work_tree(dir: &Path) -> Option<GitDirs> {
        let dot_git = dir.join(".git");
        let own = if dot_git.metadata().ok()?.is_dir() {
            dot_git
        } else {
            gix::discover::path::from_gitdir_file(&dot_git).ok()?
        };
        own.join("HEAD").symlink_metadata().ok()?;
        let own = own.canonicalize().ok()?;
        let common = match gix::discover::path::from_plain_file(&own.join("commondir")) {
            Some(Ok(common)) => own.join(common).canonicalize().ok()?,
            _ => own.clone(),
        };
        Some(GitDirs { own, common })
    }

    pub fn object_format(&self) -> Result<gix::hash::Kind> {
        let is_sha256 = self.setting("extensions.objectformat")?.as_deref() == Some("sha256");
        Ok(if is_sha256 { gix::hash::Kind::Sha256 } else { gix::hash::Kind::Sha1 })
    }

    /// A keyword from the repository's own config file, in lower case.
    fn setting(&self, name: &str) -> Result<Option<String>> {
        let file = self.common.join("config");
        let bytes =
            crate::base::disk::if_present(std::fs::read(&file)).cannot(format_args!("read {}", file.display()))?;
        let metadata = gix::config::file::Metadata::api();
        let config =
            gix::config::File::from_bytes_no_includes(&bytes.unwrap_or_default(), metadata, Default::default());
        Ok(config.ok().and_then(|config| Some(config.string(name)?.to_string().to_ascii_lowercase())))
    }
}

impl Project {
    /// Empty outside git, and where git cannot tell.
    pub fn head(&self) -> Head {
        let Some(git) = &self.git else { return Head::default() };
        if git.common.join("reftable").is_dir() {
            return self.head_by_git();
        }
        let refs = gix::refs::file::Store::for_linked_worktree(git.own.clone(), git.common.clone(), self.hash);
        let find = |name: &gix::bstr::BStr| Some(refs.try_find(name).ok()??.target);
        let (mut head, mut target) = (Head::default(), find("HEAD".into()));
        for _ in 0..=MAX_SYMBOLIC_REFS {
            match target.take() {
                Some(gix::refs::Target::Object(commit)) => head.commit = Some(commit),
                Some(gix::refs::Target::Symbolic(name)) => {
                    (head.branch, target) = (Some(name.shorten().to_string()), find(name.as_bstr()))
                }
                None => break,
            }
        }
        head
    }

    /// gix cannot read a reftable.
    fn head_by_git(&self) -> Head {
        let ask =
            |args: &[&str]| Some(String::from_utf8_lossy(&run_git(self.git().args(args), b"").ok()?).into_owned());
        match ask(&["rev-parse", "HEAD", "--abbrev-ref", "HEAD"])
            .as_deref()
            .and_then(|lines| lines.trim().split_once('\n'))
        {
            Some((commit, branch)) => Head {
                branch: (branch != "HEAD").then(|| branch.to_owned()),
                commit: ObjectId::from_hex(commit.as_bytes()).ok(),
            },
            None => Head {
                branch: ask(&["symbolic-ref", "--short", "HEAD"]).map(|name| name.trim().to_owned()),
                commit: None,
            },
        }
    }

    /// `git`, at the project's root.
    pub fn git(&self) -> Command {
        git_command(&self.root)
    }
}

/// `git` in `dir`, tied to no other repository, and refreshing no index on its own.
pub(crate) fn git_command(dir: &Path) -> Command {
    let mut command = Command::new("git");
    for variable in GIT_VARIABLES {
        command.env_remove(variable);
    }
    command.current_dir(dir).env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// Runs a git command to its end, and gives its standard output. A failure is `git_failed`, with git's own words.
pub(crate) fn run_git(command: &mut Command, stdin: &[u8]) -> Result<Vec<u8>> {
    run(command.stderr(Stdio::piped()), stdin, |stderr| stderr)
}

/// The same for a command that runs hooks. They get git's stderr, and a job that one leaves in the background would
/// keep that pipe from ending. So a NUL, written once git has gone, marks the end of what it said.
pub(super) fn run_git_with_hooks(command: &mut Command, stdin: &[u8]) -> Result<Vec<u8>> {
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
    run(command, stdin, |_| writer.write_all(b"\0").ok().and_then(|()| receiver.recv().ok()).unwrap_or_default())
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
