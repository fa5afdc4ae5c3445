//! When a file changed, as closely as the disk tells.

use serde::{Deserialize, Serialize};

use crate::base::ProjectPath;
use crate::base::platform::Stat;
use crate::repo::project::Project;

/// The disk's clock lags behind the system's by up to this.
pub(super) const TICK_MS: i64 = 20;

/// Milliseconds since 1970.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct When {
    pub earliest: i64,
    pub latest: i64,
}

impl When {
    /// For a file that has changed between two snapshots. A write can keep the mtime, but not the ctime.
    pub fn of_change(project: &Project, path: &ProjectPath, between: When) -> When {
        let ctime = |path: &ProjectPath| {
            let (seconds, nanos) = Stat::at(&project.root.join(path.as_str())).ok()??.ctime;
            let earliest = seconds.saturating_mul(1_000).saturating_add(nanos / 1_000_000);
            // Some disks keep only every other second.
            Some(When { earliest, latest: earliest.saturating_add(if nanos == 0 { 2_000 } else { TICK_MS }) })
        };
        let is_between = |time: &When| time.latest >= between.earliest && time.earliest <= between.latest;
        // A file that has gone, or has come with its directory, has changed the ctime of a directory above it.
        let above = || {
            let dirs = std::iter::successors(Some(path.parent()), |dir| (!dir.is_root()).then(|| dir.parent()));
            dirs.filter_map(|dir| ctime(&dir)).find(is_between).map(|time| When { latest: time.latest, ..between })
        };
        ctime(path).filter(is_between).or_else(above).unwrap_or(between)
    }
}
