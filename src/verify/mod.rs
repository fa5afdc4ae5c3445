//! Running the project's verifiers on a tree, and which of them work has yet to pass.

pub(crate) mod stage;
pub(crate) mod unverified;
