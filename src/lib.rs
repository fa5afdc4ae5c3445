//! Guarded, verified and reversible file edits for coding agents.
//!
//! A [`Client`] reads and changes a project's files for one session, with typed requests or with the JSON of
//! `editgate call`. `examples/harness.rs` shows it in an agent's loop, and the manual, in `docs/`, describes the rules.
//!
//! The default features are the front ends: `cli` brings the command line and clap, and `mcp` the server, tokio and
//! rmcp. A program that embeds the library sets `default-features = false`.
#![warn(missing_docs)]
// Commands such as `init` and `check` have no caller then. The default build has no such excuse.
#![cfg_attr(not(feature = "mcp"), allow(dead_code, unused_imports))]

mod base;
mod commands;
mod content;
mod front;
mod gate;
mod record;
mod repo;
mod verify;

pub use base::{Code, Error, Guard, VerifierFinding, VerifierReport, VerifierStatus, Warning};
pub use front::api::{Change, ChangeResult, ChangedFile, Client, ReadResult};
#[cfg(feature = "cli")]
pub use front::cli::run;
pub use front::render::Outcome;

#[cfg(test)]
mod tests {
    /// Each uses only those before it.
    const FOLDERS: [&str; 8] = ["base", "content", "repo", "verify", "gate", "record", "commands", "front"];

    #[test]
    fn a_folder_uses_only_those_before_it() {
        let src = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let folders = src.read_dir().unwrap().flatten().filter(|entry| entry.path().is_dir());
        assert_eq!(folders.count(), FOLDERS.len(), "a new folder needs its place in the order");
        for (at, folder) in FOLDERS.iter().enumerate() {
            let files = ignore::WalkBuilder::new(src.join(folder)).standard_filters(false).build().flatten();
            for file in files.filter(|file| file.path().is_file()) {
                let name = file.path().strip_prefix(&src).unwrap().to_str().unwrap();
                let text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
                let code = if name.contains("/tests") { "" } else { text.split("\nmod tests {").next().unwrap() };
                for later in FOLDERS[at + 1..].iter().chain(&["{"]) {
                    assert!(!code.contains(&format!("crate::{later}")), "{name} uses crate::{later}");
                }
            }
        }
    }
}
