//! How a caller follows and stops a request that takes long.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::base::error::{Result, SystemError};
use crate::base::time::Tick;

/// Shows what a request waits for. The library never prints; a front end brings this.
pub(crate) trait Progress: Send + Sync + std::fmt::Debug + std::panic::RefUnwindSafe {
    /// Activities nest. During a `shared` one, another program may be using the terminal.
    fn begin(&self, what: &str, is_shared: bool);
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
        Activity(self.progress.as_deref().inspect(|progress| progress.begin(what, false)))
    }

    /// Git may ask for a passphrase meanwhile.
    pub fn activity_of_git(&self, what: &str) -> Activity<'_> {
        Activity(self.progress.as_deref().inspect(|progress| progress.begin(what, true)))
    }
}

impl Drop for Activity<'_> {
    fn drop(&mut self) {
        if let Some(progress) = self.0 {
            progress.end();
        }
    }
}
