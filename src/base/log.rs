//! `EDITGATE_LOG`: a place for what no result can carry: waits for a lock, and failures of work in the background.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use crate::base::words::one_line;

pub(crate) trait OrLog<T> {
    /// For a step that the request can do without. `doing` completes "cannot ...".
    fn or_log(self, doing: &str) -> Option<T>;
}

impl<T, E: Display> OrLog<T> for Result<T, E> {
    fn or_log(self, doing: &str) -> Option<T> {
        self.inspect_err(|cause| log(format_args!("cannot {doing}: {cause}"))).ok()
    }
}

/// An absolute path names a file to append to. Any other value means stderr, so that `debug` makes no file.
pub(crate) fn log(message: impl Display) {
    let Some(target) = std::env::var_os("EDITGATE_LOG").filter(|target| !target.is_empty()) else { return };
    let time = humantime::format_rfc3339_millis(std::time::SystemTime::now().max(std::time::UNIX_EPOCH));
    let line = format!("{time} editgate[{}]: {}\n", std::process::id(), one_line(&message.to_string()));
    let to_file = || std::fs::File::options().append(true).create(true).open(&target)?.write_all(line.as_bytes());
    if !Path::new(&target).is_absolute() || to_file().is_err() {
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}
