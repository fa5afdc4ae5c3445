//! Several syncs for the price of one wait.

use std::fs::File;
use std::io;
use std::sync::LazyLock;

use super::{Dir, flush, step};
use crate::base::platform::Stat;
use crate::base::platform::process::max_open_files;
use crate::base::platform::sync::{Depth, HAS_BARRIERS};

/// How many files are open, and synced side by side. A landing has twice as many open, and the program may need most of its limit itself.
pub(crate) static MAX_AT_ONCE: LazyLock<usize> = LazyLock::new(|| (max_open_files() / 16).clamp(16, 256));

/// Files and directories that are to be synced, in no order.
#[derive(Default)]
#[must_use]
pub(crate) struct Syncs {
    files: Vec<File>,
    /// If they only have to be stored before later writes: the device of those.
    ahead_of: Option<u64>,
}

impl Syncs {
    /// For what only has to be stored before anything that is later written under `places`. A barrier does that, if the
    /// system has them and all is on one device.
    pub fn ahead_of(places: [&Dir; 2]) -> Syncs {
        let [one, other] = places.map(|dir| HAS_BARRIERS.then(|| device(&dir.0.file)).flatten());
        Syncs { files: Vec::new(), ahead_of: one.filter(|_| one == other) }
    }

    pub fn add(&mut self, file: File) -> io::Result<()> {
        if self.files.len() == *MAX_AT_ONCE {
            self.wait()?;
        }
        self.files.push(file);
        Ok(())
    }

    pub fn add_dir(&mut self, dir: Dir) -> io::Result<()> {
        self.add(dir.0.file)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.wait()
    }

    fn wait(&mut self) -> io::Result<()> {
        let files = std::mem::take(&mut self.files);
        if HAS_BARRIERS || cfg!(test) { self.in_turn(&files) } else { side_by_side(&files) }
    }

    /// The sync of a device's last file speaks for all that it has been handed.
    fn in_turn(&self, files: &[File]) -> io::Result<()> {
        let devices = Vec::from_iter(files.iter().map(device));
        files.iter().zip(&devices).enumerate().try_for_each(|(at, (file, device))| {
            let depth = match device {
                Some(_) if devices[at + 1..].contains(device) => Depth::Handed,
                Some(_) if *device == self.ahead_of => Depth::Ordered,
                _ => Depth::Stored,
            };
            step().and_then(|()| flush(file, depth))
        })
    }
}

fn device(file: &File) -> Option<u64> {
    Some(Stat::of(file).ok()?.device)
}

fn side_by_side(files: &[File]) -> io::Result<()> {
    const STACK_BYTES: usize = 64 << 10;
    let Some((own, others)) = files.split_first() else { return Ok(()) };
    std::thread::scope(|scope| {
        let start = |file| {
            (
                file,
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || flush(file, Depth::Stored)),
            )
        };
        let threads: Vec<_> = others.iter().map(start).collect();
        threads.into_iter().fold(flush(own, Depth::Stored), |result, (file, thread)| {
            result.and(thread.ok().and_then(|it| it.join().ok()).unwrap_or_else(|| flush(file, Depth::Stored)))
        })
    })
}
