//! A kernel lock with a bounded wait. It ends with its process, so there is never one to remove by hand.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::base::control::Control;
use crate::base::error::{Error, IoContext, Result, SystemError};
use crate::base::platform::fs::write_options;

const CANCEL_POLL: Duration = Duration::from_millis(50);

/// Held until dropped.
#[derive(Debug)]
#[must_use]
pub(crate) struct Lock(File);

impl Lock {
    /// Takes the lock at `path`, or gives up with `busy` after `patience`. `holder` completes "waiting for ...".
    pub fn acquire(path: &Path, holder: &str, patience: Duration, control: &Control) -> Result<Lock> {
        let doing = format_args!("lock {}", path.display());
        let file = open(path).cannot(doing)?;
        match file.try_lock() {
            Ok(()) => return Ok(Lock(file)),
            Err(TryLockError::Error(cause)) => return Err(Error::io(doing, cause)),
            Err(TryLockError::WouldBlock) => {}
        }
        let patience = control.within(patience_from_environment()?.unwrap_or(patience));
        crate::base::log::log(format_args!("waiting for {holder}"));
        let _waiting = control.activity(&format!("waiting for {holder}"));
        // Polling would starve a waiter under load, so a thread blocks in the kernel's queue. If nobody listens any
        // more when it gets the lock, the failed send drops it.
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || drop(sender.send(file.lock().map(|()| Lock(file))))).cannot(doing)?;
        let began = Instant::now();
        while began.elapsed() < patience && !control.is_cancelled() {
            match receiver.recv_timeout(CANCEL_POLL) {
                Ok(locked) => return locked.cannot(doing),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Err(SystemError::Busy { holder: holder.into(), waited: began.elapsed() }.into())
    }

    /// Takes the lock only if it is free.
    pub fn if_free(path: &Path) -> io::Result<Option<Lock>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread forked a moment ago shares the descriptor.
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> io::Result<File> {
    let writable = write_options(0o644).create(true).truncate(false).open(path);
    // A directory can be locked too, and so can a file that this user may only read.
    writable.or_else(|cause| File::open(path).map_err(|_| cause))
}

fn patience_from_environment() -> Result<Option<Duration>> {
    let Some(text) = std::env::var("EDITGATE_LOCK_TIMEOUT").ok().filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    humantime::parse_duration(&text)
        .map(Some)
        .map_err(|cause| SystemError::BadLockTimeout { value: text.clone(), why: cause.to_string() }.into())
}
