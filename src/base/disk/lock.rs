//! Every lock that editgate takes, and their order. Each is a kernel lock with a bounded wait. It ends with its process,
//! so there is never one to remove by hand.

use std::cell::RefCell;
use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::base::control::Control;
use crate::base::error::{Error, IoContext, Result, SystemError};
use crate::base::platform::fs::write_options;

const CANCEL_POLL: Duration = Duration::from_millis(50);

/// What a lock is for. A thread waits for one only while all that it holds stand above it here, so there is no deadlock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Right {
    /// Two commits at once would race for the branch.
    Autocommit,
    /// Callers with different caches have different stages, and meet only at the project's own directory.
    Verify,
    /// The stage's files.
    Stage,
    Upkeep,
    /// The next snapshot. It is apart from the history's, so that a scan holds up no edit.
    Snapshot,
    /// Only for fairness: a change that has lost one race keeps the others waiting. Reads do not take it.
    Writers,
    /// A commit of `promote`, with git's hooks.
    Commit,
    /// Working files, revisions and sessions. It is held for milliseconds.
    History,
    /// The table of calls in flight.
    Calls,
}

thread_local! {
    static HELD: RefCell<Vec<Right>> = const { RefCell::new(Vec::new()) };
}

/// Held until dropped.
#[derive(Debug)]
#[must_use]
pub(crate) struct Lock(File, Right);

impl Right {
    /// What completes "waiting for ...", and for how many seconds.
    fn wait(self) -> (&'static str, u64) {
        match self {
            Right::Autocommit => ("another change's commit", 600),
            Right::Verify | Right::Stage => ("another change's verifiers", 1_800),
            Right::Upkeep => ("the history to be packed", 600),
            Right::Snapshot => ("another snapshot of the working tree", 30),
            Right::Writers | Right::History => ("another change to land", 60),
            Right::Commit => ("a commit and its hooks", 600),
            Right::Calls => ("another hook", 30),
        }
    }
}

impl Lock {
    /// Takes the lock at `path`, or gives up with `busy`.
    pub fn acquire(right: Right, path: &Path, control: &Control) -> Result<Lock> {
        debug_assert!(HELD.with_borrow(|held| held.iter().all(|held| *held < right)), "{right:?} is out of order");
        let (holder, seconds) = right.wait();
        let doing = format_args!("lock {}", path.display());
        let file = open(path).cannot(doing)?;
        match file.try_lock() {
            Ok(()) => return Ok(Lock::held(file, right)),
            Err(TryLockError::Error(cause)) => return Err(Error::io(doing, cause)),
            Err(TryLockError::WouldBlock) => {}
        }
        let patience = control.within(patience_from_environment()?.unwrap_or(Duration::from_secs(seconds)));
        crate::base::log::log(format_args!("waiting for {holder}"));
        let _waiting = control.activity(&format!("waiting for {holder}"));
        // Polling would starve a waiter under load, so a thread blocks in the kernel's queue. If nobody listens any
        // more when it gets the lock, the failed send drops it.
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || drop(sender.send(file.lock().map(|()| file)))).cannot(doing)?;
        let began = Instant::now();
        while began.elapsed() < patience && !control.is_cancelled() {
            match receiver.recv_timeout(CANCEL_POLL) {
                Ok(locked) => return Ok(Lock::held(locked.cannot(doing)?, right)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Err(SystemError::Busy { holder: holder.into(), waited: began.elapsed() }.into())
    }

    fn held(file: File, right: Right) -> Lock {
        HELD.with_borrow_mut(|held| held.push(right));
        Lock(file, right)
    }

    /// Takes the lock only if it is free.
    pub fn if_free(right: Right, path: &Path) -> io::Result<Option<Lock>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock::held(file, right))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread forked a moment ago shares the descriptor.
        let _ = self.0.unlock();
        HELD.with_borrow_mut(|held| held.retain(|held| *held != self.1));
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
