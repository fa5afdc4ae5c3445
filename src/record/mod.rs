//! What agents do with their own tools and shell. Events only say when to look, and who was there.
//!
//! `calls` is the table of calls in flight. `timeline` takes the snapshots, keeps every difference between two, and then
//! finds its owner in that table. `shell` and `hooks` are the steps that a command's and an edit's events call for.

pub(crate) mod calls;
pub(crate) mod checkpoint;
pub(crate) mod commits;
pub(crate) mod hooks;
pub(crate) mod host;
pub(crate) mod irreversible;
pub(crate) mod settings;
pub(crate) mod shell;
pub(crate) mod timeline;
pub(crate) mod turn;
