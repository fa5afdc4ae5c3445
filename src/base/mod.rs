//! What every other folder needs: ids and paths, refusals and warnings as data, and the disk and the system.

pub(crate) mod control;
pub(crate) mod disk;
pub(crate) mod error;
pub(crate) mod file;
pub(crate) mod guard;
pub(crate) mod id;
pub(crate) mod log;
pub(crate) mod notice;
pub(crate) mod path;
pub(crate) mod platform;
pub(crate) mod report;
pub(crate) mod session;
pub(crate) mod stored;
pub(crate) mod time;
pub(crate) mod words;
