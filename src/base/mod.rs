//! What every other folder needs: ids and paths, refusals and warnings as data, and the disk and the system.

pub(crate) mod control;
pub(crate) mod disk;
pub(crate) mod error;
pub(crate) mod log;
pub(crate) mod platform;
pub(crate) mod report;
pub(crate) mod words;
