//! The two clocks: the time of day, and the one that orders requests.

/// Seconds since 1970.
pub(crate) fn now() -> i64 {
    since_1970().as_secs() as i64
}

/// No file that is written from now on gets an earlier time. The disk's clock lags by up to a tick.
pub(crate) fn now_on_disk_ms() -> i64 {
    now_ms() - 10
}

fn since_1970() -> std::time::Duration {
    let time = std::time::SystemTime::now();
    #[cfg(test)]
    let time = super::disk::fault::time().unwrap_or(time);
    time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default()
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

pub(crate) fn now_ms() -> i64 {
    since_1970().as_millis() as i64
}
