//! The front ends for agents: JSON requests in every host's dialect, the MCP server, hooks, and setting hosts up.

pub(crate) mod batch;
mod call;
mod client;
mod dialect;
mod fields;
pub(crate) mod hook;
mod host;
pub(crate) mod mcp;
mod operation;
mod options;
pub(crate) mod setup;
mod stream;
mod surrogates;
pub(crate) mod tools;

pub use client::Client;
pub(crate) use client::Sessions;
pub(crate) use host::Host;
pub(crate) use stream::Requests;
