//! A git project with a counter on the first line of one file, and each tool's way of counting it up.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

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
            let path = subject.root.join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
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

    /// Claude Code's hooks around a shell command that changes one file.
    pub fn hooked_command(&self) {
        let write = || std::fs::write(self.root.join("d0/e0/f0.txt"), self.step().1).unwrap();
        self.hooked("Bash", &json!({"command": "a command"}), write);
    }

    /// The same around its own edit tool.
    pub fn hooked_edit(&self) {
        let (file, new) = (self.root.join(FILE), self.step().1);
        let text = std::fs::read_to_string(&file).unwrap();
        let old = text.lines().next().unwrap();
        let write = || std::fs::write(&file, text.replacen(old, &new, 1)).unwrap();
        self.hooked("Edit", &json!({"file_path": file, "old_string": old, "new_string": new}), write);
    }

    fn hooked(&self, tool: &str, input: &Value, act: impl FnOnce()) {
        let hook = |event: &str| {
            let event = json!({
                "hook_event_name": event, "session_id": "default", "cwd": self.root,
                "tool_name": tool, "tool_input": input, "tool_use_id": "call",
            });
            self.feed(EDITGATE, &["hook", "claude"], &event.to_string());
        };
        hook("PreToolUse");
        act();
        hook("PostToolUse");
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
