//! Processes, process groups, pipes and the terminal.

use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

pub(crate) fn sh(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg0("sh").arg("-c").arg(script);
    command
}

/// Starts `command` in the process group of `leader`, or with `None` in a new one.
pub(crate) fn spawn_in_group(command: &mut Command, leader: Option<&Child>) -> io::Result<Child> {
    command.process_group(leader.map_or(0, |leader| leader.id() as i32)).spawn()
}

pub(crate) fn terminate_group(leader: &Child) {
    let _ = kill_process_group(Pid::from_child(leader), Signal::TERM);
}

pub(crate) fn kill_group(leader: &Child) {
    let _ = kill_process_group(Pid::from_child(leader), Signal::KILL);
}

/// Whether there is a process with this id, whoever owns it.
pub(crate) fn is_alive(id: u32) -> bool {
    let pid = i32::try_from(id).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

pub(crate) fn max_open_files() -> usize {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
}

pub(crate) fn parent() -> u32 {
    std::os::unix::process::parent_id()
}

/// Whether the process with this id has started this one, directly or not.
pub(crate) fn is_ancestor(id: u32) -> bool {
    const MAX_DEPTH: usize = 64;
    id > 1 && std::iter::successors(Some(parent()), |child| parent_of(*child)).take(MAX_DEPTH).any(|other| other == id)
}

#[cfg(not(target_os = "macos"))]
fn parent_of(id: u32) -> Option<u32> {
    let stat = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

#[cfg(target_os = "macos")]
fn parent_of(id: u32) -> Option<u32> {
    let (mut info, size) =
        (std::mem::MaybeUninit::<libc::proc_bsdinfo>::uninit(), size_of::<libc::proc_bsdinfo>() as i32);
    // SAFETY: the buffer has that size.
    let filled = unsafe { libc::proc_pidinfo(id as i32, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size) };
    // SAFETY: the call has filled all of it.
    (filled == size).then(|| unsafe { info.assume_init() }.pbi_ppid)
}

/// Replaces this process with `command`. Returns only if that fails.
pub(crate) fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Priority {
    Normal,
    /// Not the lowest, at which a process gets next to no time beside a build.
    Low,
}

impl Priority {
    pub fn of(self, command: &mut Command) -> &mut Command {
        if self == Priority::Low {
            // SAFETY: between fork and exec, it only makes system calls.
            unsafe { command.pre_exec(|| rustix::process::nice(10).map(drop).or(Ok(()))) };
        }
        command
    }
}

/// Waits up to `timeout` for one of `pipes` to have data or to be closed, and tells of each whether it has.
pub(crate) fn wait_readable<'a>(
    pipes: impl Iterator<Item = &'a PipeReader>,
    timeout: Duration,
) -> io::Result<Vec<bool>> {
    let mut pipes: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    rustix::io::retry_on_intr(|| poll(&mut pipes, Timespec::try_from(timeout).ok().as_ref()))?;
    Ok(pipes.iter().map(|pipe| !pipe.revents().is_empty()).collect())
}

/// Reads standard input without buffering. `None` if nothing came within `timeout`; a signal is `Interrupted`.
pub(crate) fn read_stdin(buffer: &mut [u8], timeout: Duration) -> io::Result<Option<usize>> {
    let stdin = io::stdin();
    let ready = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Timespec::try_from(timeout).ok().as_ref())?;
    Ok((ready > 0).then(|| rustix::io::read(&stdin, buffer)).transpose()?)
}

pub(crate) fn stdin() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// The width of the terminal on standard error, or 0 if it is unknown.
pub(crate) fn terminal_columns() -> usize {
    rustix::termios::tcgetwinsize(io::stderr()).map_or(0, |size| usize::from(size.ws_col))
}

/// Detaches `command` from the controlling terminal.
///
/// A prompt on the terminal would stop a background group for good; without a terminal, it fails at once. A session
/// of its own would do the same, but would take the command out of its process group.
pub(crate) fn leave_terminal(command: &mut Command) {
    let Ok(terminal) = File::open("/dev/tty") else { return };
    let leave = move || {
        // SAFETY: the descriptor is open, and this request takes no argument.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY as _) };
        Ok(())
    };
    // SAFETY: between fork and exec, `leave` makes one system call.
    unsafe { command.pre_exec(leave) };
}
