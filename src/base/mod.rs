//! What every other folder needs: ids and paths, refusals and warnings as data, and the disk and the system.

mod control;
pub(crate) mod disk;
mod error;
mod file;
mod guard;
mod id;
mod log;
mod notice;
mod path;
pub(crate) mod platform;
mod report;
mod session;
pub(crate) mod stored;
mod time;
pub(crate) mod words;

pub use error::{Code, Error};
pub use guard::Guard;
pub use report::{VerifierFinding, VerifierReport, VerifierStatus, Warning};
pub(crate) use {
    control::*, error::*, file::*, guard::*, id::*, log::*, notice::*, path::*, report::*, session::*, time::*,
};

/// Bounds a list that has its oldest first.
pub(crate) fn keep_latest<T>(list: &mut Vec<T>, most: usize) {
    list.drain(..list.len().saturating_sub(most));
}
