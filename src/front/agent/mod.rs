//! The front ends for agents: JSON requests in every host's dialect, the MCP server, and hook events.

mod answer;
pub(crate) mod batch;
mod call;
mod dialect;
mod fields;
pub(crate) mod hook;
mod input;
mod json;
#[cfg(feature = "mcp")]
pub(crate) mod mcp;
mod once;
mod operation;
mod options;
mod stream;
mod surrogates;
pub(crate) mod tools;

pub(crate) use answer::{SessionChoice, answer};
pub(crate) use input::Input;
pub(crate) use stream::Requests;
