//! Faults for tests, injected where the seam changes the disk. They hold for one thread.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::power::Platter;
pub(crate) use super::power::{Image, Survives};
use crate::base::platform::sync::{Depth, sync};

pub(crate) enum Fault {
    /// This step fails, as on a full disk.
    Error,
    /// Neither this step nor any later one happens, as after a kill.
    Crash,
    /// Someone else acts just before this step.
    Outsider(Box<dyn FnOnce()>),
}

#[derive(Default)]
struct Machine {
    /// The fault, and how many steps come before it.
    due: Option<(usize, Fault)>,
    has_crashed: bool,
    platter: Option<Platter>,
    boots: u32,
    lacks_unnamed_files: bool,
    swaps_only_rename: bool,
    /// Of its first boot.
    time: Option<SystemTime>,
}

thread_local! {
    static MACHINE: RefCell<Machine> = RefCell::default();
}

pub(super) fn step() -> io::Result<()> {
    let fault = MACHINE.with_borrow_mut(|machine| match machine.due.take() {
        _ if machine.has_crashed => Some(Fault::Crash),
        Some((0, fault)) => {
            machine.has_crashed = matches!(fault, Fault::Crash);
            Some(fault)
        }
        later => {
            machine.due = later.map(|(steps, fault)| (steps - 1, fault));
            None
        }
    });
    match fault {
        Some(Fault::Outsider(act)) => act(),
        Some(_) => return Err(io::ErrorKind::StorageFull.into()),
        None => {}
    }
    Ok(())
}

pub(super) fn flush(file: &File, depth: Depth) -> io::Result<()> {
    MACHINE.with_borrow_mut(|machine| match &mut machine.platter {
        Some(platter) => platter.take_in(file),
        None => sync(file, depth),
    })
}

pub(super) fn allow_unnamed() -> io::Result<()> {
    if MACHINE.with_borrow(|machine| machine.lacks_unnamed_files) {
        Err(io::ErrorKind::Unsupported.into())
    } else {
        Ok(())
    }
}

/// As on macOS.
pub(crate) fn without_unnamed_files() {
    MACHINE.with_borrow_mut(|machine| machine.lacks_unnamed_files = true);
}

pub(super) fn swaps_only_rename() -> bool {
    MACHINE.with_borrow(|machine| machine.swaps_only_rename)
}

/// As FAT32 on macOS is reported to.
pub(crate) fn with_swaps_that_only_rename() {
    MACHINE.with_borrow_mut(|machine| machine.swaps_only_rename = true);
}

pub(super) fn boot_id() -> Option<String> {
    MACHINE.with_borrow(|machine| machine.platter.as_ref().map(|_| machine.boots.to_string()))
}

/// A simulated machine's clock stands still. The time decides a commit's id, and so whether a directory has to be made
/// for it: with a running clock, the same number would name different steps from run to run.
pub(crate) fn time() -> Option<SystemTime> {
    MACHINE.with_borrow(|machine| machine.time)
}

/// Runs `act` with `fault` at its step number `at`. `None` if it had no such step.
pub(crate) fn inject<T>(at: usize, fault: Fault, act: impl FnOnce() -> T) -> Option<T> {
    MACHINE.with_borrow_mut(|machine| machine.due = Some((at, fault)));
    let result = act();
    MACHINE.with_borrow_mut(|machine| {
        machine.has_crashed = false;
        machine.due.take().is_none().then_some(result)
    })
}

/// Boots a simulated machine, on which all that is under `root` now is durable, and later only what gets synced.
pub(crate) fn boot(root: &Path) {
    MACHINE.with_borrow_mut(|machine| {
        (machine.platter, machine.boots) = (Some(Platter::of(root)), machine.boots + 1);
        machine.time.get_or_insert_with(SystemTime::now);
    });
}

/// What the disk would hold if the power went now.
pub(crate) fn after_a_power_cut(root: &Path, survives: Survives) -> Image {
    MACHINE.with_borrow(|machine| machine.platter.as_ref().expect("the machine was booted").image(root, survives))
}
