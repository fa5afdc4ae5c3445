//! Holds signals back while a full screen is open, so that the terminal can be put back before they take effect.

use std::sync::atomic::{AtomicU32, Ordering};

use libc::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};

/// SIGCONT is among them because the shell has had the terminal since a SIGSTOP, which cannot be caught.
const HELD: [i32; 7] = [SIGWINCH, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP];

/// A bit for each signal that has come.
static RECEIVED: AtomicU32 = AtomicU32::new(0);

/// Dropping it gives each signal its former action, and raises those that came. `signal_hook` cannot do the first.
pub(crate) struct HeldSignals([(i32, libc::sigaction); HELD.len()]);

impl HeldSignals {
    pub fn hold() -> HeldSignals {
        extern "C" fn note(signal: i32) {
            RECEIVED.fetch_or(1 << signal, Ordering::Relaxed);
        }
        // SAFETY: all zeroes are a valid `sigaction`, and the handler only writes to an atomic.
        HeldSignals(HELD.map(|signal| unsafe {
            let (mut action, mut former): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
            action.sa_sigaction = note as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_RESTART;
            libc::sigaction(signal, &action, &mut former);
            (signal, former)
        }))
    }

    /// Whether the terminal's size has changed since the last call.
    pub fn take_resize(&self) -> bool {
        take(SIGWINCH)
    }

    /// Whether any other signal has come.
    pub fn is_waiting(&self) -> bool {
        RECEIVED.load(Ordering::Relaxed) & !(1 << SIGWINCH) != 0
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        for (signal, former) in &self.0 {
            // SAFETY: `former` is what the system gave for this signal.
            unsafe { libc::sigaction(*signal, former, std::ptr::null_mut()) };
        }
        for signal in HELD.into_iter().filter(|signal| take(*signal)) {
            let _ = signal_hook::low_level::raise(signal);
        }
    }
}

fn take(signal: i32) -> bool {
    RECEIVED.fetch_and(!(1 << signal), Ordering::Relaxed) & (1 << signal) != 0
}

/// Sends this process's group the signal that a terminal sends for Ctrl-Z when it is not in raw mode.
pub(crate) fn suspend_job() {
    let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
}
