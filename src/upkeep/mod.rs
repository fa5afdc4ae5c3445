//! Looking after the history and the project: checkpoints, packing, and sweeping out scratch files.

mod checkpoint;
mod gc;
mod sweep;

pub(crate) use checkpoint::{Checkpoint, checkpoint, remove_checkpoint};
#[cfg(test)]
pub(crate) use gc::empty_the_journal;
pub(crate) use gc::{Collection, gc, pack};
pub(crate) use sweep::{Swept, sweep, sweep_list};
