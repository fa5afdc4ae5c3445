//! How a caller follows and stops a request that takes long.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::base::error::{Result, SystemError};

/// Shows what a request waits for. The library never prints; a front end brings this.
pub(crate) trait Progress: Send + Sync + std::fmt::Debug + std::panic::RefUnwindSafe {
    fn begin(&self, what: &str);
    fn end(&self);
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Control {
    /// Set by a signal or by the client. Waits and verifiers end; a landing that has begun goes through.
    pub cancelled: Arc<AtomicBool>,
    /// No wait and no verifier goes on past this.
    pub deadline: Option<Instant>,
    pub progress: Option<Arc<dyn Progress>>,
    /// When the request came in, if it has waited in a front end's queue since.
    pub arrived: Option<Tick>,
}

/// A moment by the system's monotonic clock, which all processes share and which nobody sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) struct Tick(u64);

impl Tick {
    pub fn now() -> Tick {
        Tick(crate::base::platform::monotonic_nanos())
    }

    /// A tick that seems to lie in the future is from before a restart, and so after nothing.
    pub fn is_after(self, other: Tick) -> bool {
        self > other && self <= Tick::now()
    }

    pub fn next(self) -> Tick {
        Tick(self.0 + 1)
    }

    /// The later of the two. Only `self` may be from before a restart.
    pub fn or_later(self, other: Tick) -> Tick {
        if self.is_after(other) { self } else { other }
    }
}

/// Ends the display of an activity when dropped.
#[must_use]
pub(crate) struct Activity<'a>(Option<&'a dyn Progress>);

impl Control {
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Refuses if the caller no longer wants the request done.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            Err(SystemError::Cancelled.into())
        } else if self.within(Duration::MAX).is_zero() {
            Err(SystemError::PastDeadline.into())
        } else {
            Ok(())
        }
    }

    /// `limit`, or the time left until the deadline if that is shorter.
    pub fn within(&self, limit: Duration) -> Duration {
        self.deadline.map_or(limit, |deadline| limit.min(deadline.saturating_duration_since(Instant::now())))
    }

    pub fn activity(&self, what: &str) -> Activity<'_> {
        let progress = self.progress.as_deref();
        if let Some(progress) = progress {
            progress.begin(what);
        }
        Activity(progress)
    }
}

impl Drop for Activity<'_> {
    fn drop(&mut self) {
        if let Some(progress) = self.0 {
            progress.end();
        }
    }
}
