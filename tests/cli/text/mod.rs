//! Edits that damage nothing, and refusals that say what to do.

mod bytes;
mod detours;
mod files;
mod guards;
mod limits;
mod policy;
