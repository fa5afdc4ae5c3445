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

pub use base::error::{Code, Error};
pub use base::guard::Guard;
pub use base::report::{VerifierFinding, VerifierReport, VerifierStatus, Warning};
pub use front::api::{Change, ChangeResult, ChangedFile, Client, ReadResult};
#[cfg(feature = "cli")]
pub use front::cli::run;
pub use front::render::Outcome;
