//! Disks that differ from the usual Linux one.

mod any;
mod folding;
