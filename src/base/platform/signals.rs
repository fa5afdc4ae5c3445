//! Signal handlers. They belong to the whole process, so only the command line sets them.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

/// Makes SIGINT, SIGTERM and SIGHUP set `cancelled`, and put their number in `received`. A second one kills.
pub(crate) fn install_handlers(cancelled: &Arc<AtomicBool>, received: &Arc<AtomicUsize>) {
    for signal in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|signal| !is_ignored(*signal)) {
        let _ = signal_hook::flag::register_conditional_default(signal, cancelled.clone());
        let _ = signal_hook::flag::register_usize(signal, received.clone(), signal as usize);
        let _ = signal_hook::flag::register(signal, cancelled.clone());
    }
    // A write over the limit on file size is then an error to report, not the end of the process.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

/// Runs `command` to its end, and outlives the signals that end it. The terminal sends its own to the command too; SIGTERM
/// and SIGHUP are passed on.
pub(crate) fn run_and_relay(command: &mut Command) -> io::Result<ExitStatus> {
    let caught = [SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGXFSZ].into_iter().filter(|signal| !is_ignored(*signal));
    let mut signals = Signals::new(caught.chain([SIGCHLD]))?;
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for signal in signals.wait().filter(|signal| [SIGTERM, SIGHUP].contains(signal)) {
            let _ = kill_process(Pid::from_child(&child), if signal == SIGTERM { Signal::TERM } else { Signal::HUP });
        }
    }
}

/// As a shell reports it.
pub(crate) fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// A shell stops a loop or a script only if its child died of the signal.
pub(crate) fn die_if_interrupted(status: ExitStatus) {
    if let Some(signal @ (SIGINT | SIGTERM | SIGHUP)) = status.signal() {
        die_of(signal as usize);
    }
}

/// Ends this process as the signal would have without a handler.
pub(crate) fn die_of(signal: usize) {
    let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
}

/// Whether this process was started with `signal` ignored, as `nohup` does.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
