//! The front ends, and `render`, which has the words and flags for all of them.

pub(crate) mod agent;
pub(crate) mod api;
#[cfg(feature = "cli")]
pub(crate) mod cli;
pub(crate) mod render;
