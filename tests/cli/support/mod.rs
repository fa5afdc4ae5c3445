//! A throwaway project with an empty environment, and the binary run in it.

mod agent;
mod barrier;
pub mod check;
mod reply;
mod server;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::BufRead;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

pub use agent::{Agent, Call, HOSTS, Told};
pub use barrier::Barrier;
pub use reply::Reply;
pub use server::Server;

pub const BINARY: &str = env!("CARGO_BIN_EXE_editgate");

/// A verifier that fails on the word BAD in any `.txt` file.
pub const REJECTS_BAD: &str = "[[verify]]\nrun = \"! grep -rn BAD --include=*.txt .\"\n";

/// Each file's bytes (a link's target) and mode.
pub type Tree = BTreeMap<String, (Vec<u8>, u32)>;

pub struct Project {
    /// Holds the project, the home directory, and whatever else a test needs.
    pub scratch: PathBuf,
    pub root: PathBuf,
    pub env: BTreeMap<String, OsString>,
    _guard: tempfile::TempDir,
}

impl Project {
    /// An empty directory that is not in git.
    pub fn plain() -> Project {
        Project::plain_in(&std::env::temp_dir())
    }

    pub fn plain_in(directory: &Path) -> Project {
        let guard = tempfile::tempdir_in(directory).unwrap();
        let scratch = guard.path().canonicalize().unwrap();
        let (root, home) = (scratch.join("project"), scratch.join("home"));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        let mut env = BTreeMap::from([
            ("PATH".to_owned(), std::env::var_os("PATH").unwrap()),
            ("HOME".to_owned(), home.into()),
            ("LANG".to_owned(), "C.UTF-8".into()),
            ("GIT_CONFIG_NOSYSTEM".to_owned(), "1".into()),
        ]);
        for (name, default) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo"), ("PYENV_ROOT", ".pyenv")] {
            let default = || std::env::home_dir().unwrap_or_default().join(default).into();
            env.insert(name.to_owned(), std::env::var_os(name).unwrap_or_else(default));
        }
        Project { scratch, root, env, _guard: guard }
    }

    /// A git repository with the files committed, none of them read.
    pub fn unread(files: &[(&str, &str)]) -> Project {
        Project::plain().init(&[], files)
    }

    /// The same, with each file read by session `default`.
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project::unread(files);
        for (path, _) in files {
            project.ok(&["read", &format!("./{path}")]);
        }
        project
    }

    pub fn init(self, git_init: &[&str], files: &[(&str, &str)]) -> Project {
        self.git(&[&["init", "-q", "-b", "main"], git_init].concat());
        self.git(&["config", "user.name", "Test"]);
        self.git(&["config", "user.email", "test@example.invalid"]);
        files.iter().for_each(|(path, text)| self.put(path, text));
        self.commit();
        self
    }

    /// Commits `.editgate.toml`.
    pub fn configured(self, config: &str) -> Project {
        self.put(".editgate.toml", config);
        self.commit();
        self
    }

    pub fn commit(&self) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "work"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Writes a file past the gate.
    pub fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).unwrap();
    }

    pub fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    pub fn get(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(self.root.join(path)).ok()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.get(path).unwrap_or_else(|| panic!("{path} is missing"))).unwrap()
    }

    pub fn mode(&self, path: &str) -> u32 {
        self.root.join(path).metadata().unwrap().permissions().mode() & 0o7777
    }

    pub fn tree(&self) -> Tree {
        let (mut tree, mut directories) = (Tree::new(), vec![self.root.clone()]);
        while let Some(directory) = directories.pop() {
            for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
                let (path, metadata) = (entry.path(), entry.metadata().unwrap());
                let name = path.strip_prefix(&self.root).unwrap().to_string_lossy().into_owned();
                if entry.file_name() == ".git" || entry.file_name() == ".editgate" {
                    continue;
                } else if metadata.is_dir() {
                    directories.push(path);
                } else if metadata.is_symlink() {
                    tree.insert(name, (path.read_link().unwrap().as_os_str().as_bytes().to_vec(), 0));
                } else if metadata.is_file() {
                    tree.insert(name, (fs::read(path).unwrap(), metadata.permissions().mode() & 0o7777));
                }
            }
        }
        tree
    }

    /// All of the project's git state that the gate promises to leave alone.
    pub fn git_state(&self) -> (String, Option<Vec<u8>>, Option<Vec<u8>>) {
        let refs = self.git(&["for-each-ref"]) + &self.git(&["rev-parse", "HEAD"]) + &self.git(&["worktree", "list"]);
        (refs, self.get(".git/index"), self.get(".git/config"))
    }

    /// Any program, at the root, in the project's environment.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.root).env_clear().envs(&self.env);
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = finish(self.program("git", args), b"");
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn version(&self, path: &str) -> String {
        self.git(&["hash-object", "--no-filters", "--", path])
    }

    /// editgate, to be given more settings before [`finish`] or [`Reply::of`].
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(BINARY, args)
    }

    /// editgate without `--json`.
    pub fn raw(&self, args: &[&str]) -> Output {
        finish(self.command(args), b"")
    }

    /// Starts editgate with `--json`; [`Reply::wait`] ends it.
    pub fn start(&self, args: &[&str]) -> Child {
        let mut command = self.command(&[&["--json"], args].concat());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The same, and returns once its log says that it waits for a lock.
    pub fn start_until_it_waits(&self, args: &[&str]) -> Child {
        let mut command = self.command(&[&["--json"], args].concat());
        command.env("EDITGATE_LOG", "1").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut log = std::io::BufReader::new(child.stderr.as_mut().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("waiting for")), "{args:?} did not wait");
        child
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Reply {
        self.json_with(args, b"")
    }

    #[track_caller]
    pub fn json_with(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Reply {
        Reply::of(finish(self.command(&[&["--json"], args].concat()), stdin))
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Reply {
        self.json(args).succeeded()
    }

    /// The command fails with `code`, and changes neither files nor history.
    #[track_caller]
    pub fn refused(&self, code: &str, args: &[&str]) -> Reply {
        self.refused_with(code, args, b"")
    }

    #[track_caller]
    pub fn refused_with(&self, code: &str, args: &[&str], stdin: impl AsRef<[u8]>) -> Reply {
        let state = || (self.tree(), self.json(&["log", "-n", "1"])["revisions"][0]["rev"].clone());
        let before = state();
        let reply = self.json_with(args, stdin);
        assert_eq!(reply.code(), code, "{args:?}: {}", reply.content());
        assert!(state() == before, "{args:?} was refused, yet changed something");
        reply
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str, more: &[&str]) -> Reply {
        self.ok(&[&["edit", path, "--old", old, "--new", new], more].concat())
    }

    #[track_caller]
    pub fn no_edit(&self, code: &str, path: &str, old: &str, new: &str, more: &[&str]) -> Reply {
        self.refused(code, &[&["edit", path, "--old", old, "--new", new], more].concat())
    }

    /// Runs `script` as the verifier of a change that does not land, and expects it to pass.
    #[track_caller]
    pub fn in_stage(&self, script: &str) -> Reply {
        self.ok(&["write", "probe", "--text", "probe\n", "--dry-run", "--verify", &format!("set -ex; {script}")])
    }

    /// The ids of the revisions of one kind, newest first.
    pub fn revisions(&self, kind: &str) -> Vec<String> {
        let log = self.ok(&["log", "-n", "100"]);
        let of_kind = log["revisions"].as_array().unwrap().iter().filter(|entry| entry["kind"] == kind);
        of_kind.map(|entry| entry["rev"].as_str().unwrap().to_owned()).collect()
    }

    pub fn history_path(&self) -> PathBuf {
        self.ok(&["status"]).str("history").into()
    }

    /// Plain git on the history.
    #[track_caller]
    pub fn history(&self, args: &[&str]) -> String {
        self.git(&[&["--git-dir", self.history_path().to_str().unwrap()], args].concat())
    }
}

/// Runs a command to its end. The time limit only keeps a hang from stalling the suite.
pub fn finish(command: Command, stdin: impl AsRef<[u8]>) -> Output {
    let mut command = assert_cmd::Command::from_std(command);
    command.write_stdin(stdin.as_ref()).timeout(std::time::Duration::from_secs(300)).output().unwrap()
}

/// `count` lines that all differ.
pub fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number:05} of the document\n")).collect()
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Those of a model test, unless `EDITGATE_MODEL_SEEDS` gives others.
pub fn seeds(default: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(given) = std::env::var("EDITGATE_MODEL_SEEDS") else { return default };
    let (first, end) = given.split_once("..").expect("a range, such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}
