//! Getting writes onto the disk.

use std::fs::File;
use std::io;

use super::fs::is_unsupported;

/// How far a sync has to go. Only macOS tells them apart; elsewhere each is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Into the device's cache.
    Handed,
    /// All that the device has been handed is stored before anything that it is handed later.
    Ordered,
    /// All that it has been handed is stored.
    Stored,
}

pub(crate) const HAS_BARRIERS: bool = cfg!(target_os = "macos");

/// Where a file system has no such sync, it does the best that it has, which may be nothing.
pub(crate) fn sync(file: &File, depth: Depth) -> io::Result<()> {
    match beyond_the_cache(file, depth).unwrap_or_else(|| Ok(rustix::io::retry_on_intr(|| rustix::fs::fsync(file))?)) {
        Err(cause) if is_unsupported(&cause) => {
            crate::base::log::log(format_args!("this file system cannot sync: {cause}"));
            Ok(())
        }
        other => other,
    }
}

/// `None` if `fsync` has to do.
#[cfg(target_os = "macos")]
fn beyond_the_cache(file: &File, depth: Depth) -> Option<io::Result<()>> {
    let commands: &[_] = match depth {
        Depth::Handed => &[],
        Depth::Ordered => &[libc::F_BARRIERFSYNC, libc::F_FULLFSYNC],
        Depth::Stored => &[libc::F_FULLFSYNC],
    };
    commands.iter().find_map(|command| {
        loop {
            // SAFETY: the descriptor is open, and these commands take no argument.
            if unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), *command) } != -1 {
                return Some(Ok(()));
            }
            match io::Error::last_os_error() {
                cause if cause.kind() == io::ErrorKind::Interrupted => {}
                cause if is_unsupported(&cause) || cause.raw_os_error() == Some(libc::ENOTTY) => return None,
                cause => return Some(Err(cause)),
            }
        }
    })
}

#[cfg(not(target_os = "macos"))]
fn beyond_the_cache(_: &File, _: Depth) -> Option<io::Result<()>> {
    None
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn what_cannot_be_synced_is_no_failure() {
        let null = std::fs::File::open("/dev/null").unwrap();
        assert!(null.sync_all().is_err());
        super::sync(&null, super::Depth::Stored).unwrap();
    }
}
