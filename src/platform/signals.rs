//! Signal handlers. They belong to the whole process, so only the command line sets them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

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
