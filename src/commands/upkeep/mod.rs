//! Looking after the history and the project: packing, and sweeping out scratch files.

mod gc;
mod sweep;

#[cfg(test)]
pub(crate) use gc::empty_the_journal;
pub(crate) use gc::{Collection, drop_copies, gc, pack};
pub(crate) use sweep::{Swept, sweep, sweep_list};
