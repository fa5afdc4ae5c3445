//! Guarded, verified and reversible file edits for coding agents.
//!
//! [`Client`] takes the JSON requests of `editgate call` and answers with an [`Outcome`], whose [`Code`] says what came
//! of it. [`run`] is the whole command line. The manual, in `docs/`, describes both.
#![warn(missing_docs)]

mod agent;
mod audit;
mod cli;
mod control;
mod disk;
mod gate;
mod guard;
mod history;
mod outcome;
mod patch;
mod platform;
mod project;
mod request;
mod stage;
mod text;

pub use agent::Client;
pub use cli::run;
pub use outcome::{Code, Outcome};
