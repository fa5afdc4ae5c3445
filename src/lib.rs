//! Guarded, verified and reversible file edits for coding agents.
#![allow(dead_code, unused_imports)]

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
mod project;
mod request;
mod stage;
mod text;

pub use agent::Client;
pub use cli::run;
pub use outcome::{Code, Outcome};
