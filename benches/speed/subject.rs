//! A git project with a counter on the first line of one file, and each tool's way of counting it up.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

pub const EDITGATE: &str = env!("CARGO_BIN_EXE_editgate");
pub const FILE: &str = "a/b/c/f.txt";

pub struct Subject {
    pub root: PathBuf,
    count: AtomicUsize,
    scratch: tempfile::TempDir,
}

pub fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|directory| directory.join(program).is_file())
}

fn numbered(lines: usize, word: &str) -> String {
    (1..=lines).map(|number| format!("{word} {number:05} of the document\n")).collect()
}

impl Subject {
    pub fn new(files: usize, lines: usize) -> Subject {
        // The system's temporary directory may be in memory, where a sync costs nothing.
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let subject = Subject {
            root: scratch.path().canonicalize().unwrap().join("project"),
            count: AtomicUsize::new(0),
            scratch,
        };
        let others =
            (0..files).map(|n| (format!("d{}/e{}/f{n}.txt", n / 1000, n / 25 % 40), numbered(8, &format!("file{n}"))));
        for (path, text) in others.chain([(FILE.to_owned(), format!("count=0;\n{}", numbered(lines, "line")))]) {
            subject.put(&path, &text);
        }
        let config = "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n";
        std::fs::write(subject.scratch.path().join(".gitconfig"), config).unwrap();
        for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "start"], &["repack", "-adq"]] {
            subject.run("git", args);
        }
        subject.run(EDITGATE, &["read", FILE]);
        subject.run("sync", &[]);
        subject
    }

    pub fn put(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.scratch.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) {
        let output = self.command(program, args).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn feed(&self, program: &str, args: &[&str], stdin: &str) {
        let mut child = self.command(program, args).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success(), "{program} failed");
    }

    /// The next edit's old and new text.
    pub fn step(&self) -> (String, String) {
        let count = self.count.fetch_add(1, Ordering::Relaxed);
        (format!("count={count};"), format!("count={};", count + 1))
    }

    pub fn edit(&self, more: &[&str]) {
        let (old, new) = self.step();
        self.run(EDITGATE, &[&["edit", FILE, "--old", &old, "--new", &new], more].concat());
    }

    pub fn git_status(&self) {
        self.run("git", &["status", "--porcelain"]);
    }

    pub fn apply_add_commit(&self) {
        let (old, new) = self.step();
        self.feed(
            "git",
            &["apply", "--unidiff-zero"],
            &format!("--- a/{FILE}\n+++ b/{FILE}\n@@ -1 +1 @@\n-{old}\n+{new}\n"),
        );
        self.run("git", &["add", FILE]);
        self.run("git", &["commit", "-qm", "edit"]);
    }

    pub fn sed(&self) {
        let (old, new) = self.step();
        self.run("sed", &["-i", "-e", &format!("s/{old}/{new}/"), FILE]);
    }

    pub fn patchloom(&self) {
        let (old, new) = self.step();
        self.run("patchloom", &["replace", &old, "--new", &new, FILE, "--apply"]);
    }
}
