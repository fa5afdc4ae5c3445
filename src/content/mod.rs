//! Text, patches, guards and verifiers' findings, and the requests that carry them. No I/O.

pub(crate) mod change;
pub(crate) mod command;
pub(crate) mod findings;
pub(crate) mod guard;
pub(crate) mod patch;
pub(crate) mod request;
pub(crate) mod text;
pub(crate) mod weakening;
