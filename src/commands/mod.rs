//! The commands, by what they do: each a function from a typed request to a typed result. They may call each other.

pub(crate) mod change;
pub(crate) mod check;
pub(crate) mod promote;
pub(crate) mod read;
pub(crate) mod recovery;
pub(crate) mod revert;
pub(crate) mod review;
pub(crate) mod setup;
pub(crate) mod trust;
pub(crate) mod upkeep;
pub(crate) mod verify;
