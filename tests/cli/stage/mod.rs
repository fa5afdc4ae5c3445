//! The stage and the commands that use it. Most tests run twice: mounted where the system allows, and not.

mod doctor;
mod git;
mod ignored;
mod init;
mod leftovers;
mod mirror;
mod processes;
mod run;
mod shared;
mod snapshot;
mod toolchains;
mod verifiers;

use std::path::PathBuf;

use crate::support::{Project, Reply};

/// Runs `test` on a new project for each setting of `mount`. `config` continues the `[stage]` table.
fn both_ways(files: &[(&str, &str)], config: &str, test: impl Fn(Project)) {
    for mount in ["auto", "never"] {
        println!("mount = {mount}");
        test(Project::new(files).configured(&format!("[stage]\nmount = \"{mount}\"\n{config}")));
    }
}

/// A `[[verify]]` table, to which more keys may be appended.
fn verifier(command: &str) -> String {
    format!("[[verify]]\nrun = '''{command} '''\n")
}

impl Project {
    /// Runs `script` in the project itself.
    #[track_caller]
    fn shell(&self, script: &str) {
        let output = self.program("sh", &["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// Runs `script` as the verifier of a change that lands, so that its build output stays.
    #[track_caller]
    fn built(&self, script: &str) {
        self.ok(&["append", "landed", "--text", "x\n", "--verify", &format!("set -ex; {script}")]);
    }

    fn stages(&self) -> Vec<PathBuf> {
        let caches = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        let stages = self.scratch.join("home").join(caches).join("editgate/stages");
        std::fs::read_dir(stages).unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

fn output(reply: &Reply) -> &str {
    reply["verifiers"][0]["output"].as_str().unwrap()
}
