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

mod agent;
mod api;
mod change;
mod check;
mod checkpoint;
#[cfg(feature = "cli")]
mod cli;
mod control;
mod disk;
mod error;
mod findings;
mod gate;
mod guard;
mod history;
mod hooks;
mod incident;
mod log;
mod ownership;
mod patch;
mod platform;
mod project;
mod promote;
mod read;
mod recovery;
mod render;
mod report;
mod request;
mod revert;
mod review;
mod setup;
mod shell;
mod snapshot;
mod stage;
mod text;
mod turn;
mod unverified;
mod upkeep;
mod verify;
mod words;

pub use api::{Change, ChangeResult, ChangedFile, Client, ReadResult};
#[cfg(feature = "cli")]
pub use cli::run;
pub use error::{Code, Error};
pub use guard::Guard;
pub use render::Outcome;
pub use report::{VerifierFinding, VerifierReport, VerifierStatus, Warning};
