//! Commands that look at the history and change nothing.

mod diff;
mod git;
mod log;
mod status;

use std::time::{Duration, UNIX_EPOCH};

use crate::history::now;
use crate::outcome::count;

/// RFC 3339, in UTC.
pub(super) fn timestamp(seconds: i64) -> String {
    const YEAR_9999: i64 = 253_402_300_799;
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds.clamp(0, YEAR_9999) as u64)).to_string()
}

/// `just now`, `5 minutes ago`.
pub(super) fn ago(seconds: i64) -> String {
    const UNITS: [(i64, &str); 5] =
        [(365 * 86_400, "year"), (30 * 86_400, "month"), (86_400, "day"), (3_600, "hour"), (60, "minute")];
    let age = now().saturating_sub(seconds);
    UNITS
        .iter()
        .find(|(unit, _)| age >= *unit)
        .map_or("just now".to_owned(), |(unit, name)| format!("{} ago", count((age / unit) as usize, name)))
}

/// The `+n -m` at the end of a line.
fn size_spans(diff: &crate::text::Diff) -> [(crate::outcome::Tone, String); 2] {
    use crate::outcome::Tone;
    [(Tone::Added, format!("  +{}", diff.added)), (Tone::Removed, format!(" -{}", diff.removed))]
}
