//! Guarded, verified and reversible file edits for coding agents.
#![allow(dead_code, unused_imports)]

mod control;
mod disk;
mod guard;
mod outcome;
mod patch;
mod project;
mod request;
mod stage;
mod text;

pub use outcome::{Code, Outcome};
