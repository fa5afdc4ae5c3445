//! What agents do with their own tools and shell: turns, calls in flight, and the revisions that come of them.

pub(crate) mod checkpoint;
pub(crate) mod hooks;
pub(crate) mod shell;
pub(crate) mod turn;
