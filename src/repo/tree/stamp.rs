//! Telling that a file has not changed without reading it.

use std::hash::{BuildHasher, Hash};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::base::platform::Stat;

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// A hash of the `lstat` fields that change when a file does. A write can keep the size and the mtime, but not the ctime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp(pub u64);

impl Stamp {
    /// Matches no file.
    pub const UNKNOWN: Stamp = Stamp(0);

    pub fn of(stat: &Stat) -> Stamp {
        let times = [stat.mtime.0, stat.mtime.1, stat.ctime.0, stat.ctime.1];
        Stamp(quick_hash((stat.inode, stat.size, stat.mode, times)))
    }

    pub fn at(path: &Path) -> Stamp {
        Stat::at(path).ok().flatten().map_or(Stamp::UNKNOWN, |stat| Stamp::of(&stat))
    }
}

/// Nanoseconds since the epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(i128);

impl Moment {
    pub fn now() -> Moment {
        Moment(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i128)
    }

    /// The time after which any write changes the file's stamp. An earlier one may fall into the same clock tick.
    pub fn when_settled(stat: &Stat) -> Moment {
        let tick = if stat.ctime.1 == 0 { 2 * NANOS_PER_SECOND } else { NANOS_PER_SECOND / 20 };
        Moment(i128::from(stat.ctime.0) * NANOS_PER_SECOND + i128::from(stat.ctime.1) + tick)
    }
}

/// The same in every process of one build. It is only for caches, where another build's value is merely a miss.
pub(crate) fn quick_hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
