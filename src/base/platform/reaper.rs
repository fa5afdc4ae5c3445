//! Ending all that a command has started, also daemons that have left its process group and its session.

use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

/// Puts a process above `command` that adopts its orphans, kills them when it exits, and then ends as it did.
///
/// That process leaves the command's group, so it also does its work when the group is killed.
#[cfg(target_os = "linux")]
pub(crate) fn end_descendants_with(command: &mut Command) {
    use std::io;
    use std::os::unix::process::CommandExt;

    let split = || {
        // Where that is refused, the process group is all that can be ended.
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        // SAFETY: this process has one thread, and both sides only make system calls from here on.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => Ok(()),
            child => reap(child),
        }
    };
    // SAFETY: between fork and exec, `split` allocates nothing and takes no lock.
    unsafe { command.pre_exec(split) };
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn end_descendants_with(_: &mut Command) {}

#[cfg(target_os = "linux")]
fn reap(child: libc::pid_t) -> ! {
    let mut status = 0;
    // SAFETY: these are plain system calls, and nothing uses the descriptors again, since this never returns.
    unsafe {
        // The signal handlers are those of the program that this library is in, and would use its descriptors.
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
        libc::setpgid(0, 0);
        // Among them are the parent's locks, and the pipe on which it waits for the `exec`.
        if libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0) != 0 {
            for descriptor in 0..libc::sysconf(libc::_SC_OPEN_MAX).clamp(1 << 10, 1 << 16) {
                libc::close(descriptor as _);
            }
        }
        loop {
            match libc::wait(&mut status) {
                -1 if std::io::Error::last_os_error().kind() != std::io::ErrorKind::Interrupted => libc::_exit(1),
                ended if ended == child => break,
                _ => {}
            }
        }
        // Each death hands over the next generation.
        while kill_children() {
            libc::wait(std::ptr::null_mut());
        }
        if libc::WIFSIGNALED(status) {
            libc::kill(libc::getpid(), libc::SIGKILL);
        }
        libc::_exit(libc::WEXITSTATUS(status))
    }
}

/// Whether there was one to kill. A child keeps its id until it is waited for, so no other process can be hit.
#[cfg(target_os = "linux")]
fn kill_children() -> bool {
    use rustix::fs::{Mode, OFlags, open};

    let mut list = [0; 4096];
    let file = open(c"/proc/thread-self/children", OFlags::RDONLY, Mode::empty());
    let length = file.and_then(|file| rustix::io::read(file, &mut list[..])).unwrap_or(0);
    let ids = list[..length].split_inclusive(|byte| *byte == b' ').filter_map(|id| id.strip_suffix(b" "));
    ids.filter_map(|id| str::from_utf8(id).ok()).filter(|id| kill(id)).count() > 0
}

/// macOS lets no process adopt orphans. There, this kills those whose environment gives `variable` the value `path`.
pub(crate) fn end_marked(variable: &str, path: &Path) {
    let list = || Command::new("/bin/ps").args(["-xEww", "-o", "pid=", "-o", "command="]).output().ok();
    let Some(listed) = cfg!(target_os = "macos").then(list).flatten() else { return };
    let mark = format!(" {variable}={} ", path.display());
    for line in String::from_utf8_lossy(&listed.stdout).lines().filter(|line| format!("{line} ").contains(&mark)) {
        line.split_whitespace().next().map(kill);
    }
}

fn kill(id: &str) -> bool {
    let id = id.parse().ok().filter(|id| *id > 1).and_then(Pid::from_raw);
    id.is_some_and(|id| kill_process(id, Signal::KILL).is_ok())
}
