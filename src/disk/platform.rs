//! Every call that differs between systems, each with its portable fallback.

pub(crate) mod mount;

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

use rustix::fs::{self, Stat};
use rustix::io::Errno;

/// Whether names that differ only in letter case are usually one file.
pub(crate) const FOLDS_CASE: bool = cfg!(target_os = "macos");

/// Where a user's caches are, from the home directory.
pub(crate) const CACHES: &str = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };

pub(crate) fn mode(bits: u32) -> fs::Mode {
    fs::Mode::from_bits_truncate(bits as fs::RawMode)
}

#[allow(clippy::unnecessary_cast, reason = "the field has 16 bits on macOS")]
pub(crate) fn permissions(stat: &Stat) -> u32 {
    stat.st_mode as u32 & 0o7777
}

pub(crate) fn umask() -> u32 {
    static UMASK: OnceLock<u32> = OnceLock::new();
    *UMASK.get_or_init(|| {
        // Reading it means setting it. A thread that creates a file in between gets too few rights, not too many.
        let mask = rustix::process::umask(mode(0o077));
        rustix::process::umask(mask);
        #[allow(clippy::unnecessary_cast, reason = "a mode has 16 bits on macOS")]
        let bits = mask.bits() as u32;
        bits
    })
}

pub(super) fn is_unsupported(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported
        || [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP].map(Some).contains(&Errno::from_io_error(error))
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(super) fn exchange(dir: &File, name: &str, with: &File, with_name: &str) -> io::Result<()> {
    Ok(fs::renameat_with(dir, name, with, with_name, fs::RenameFlags::EXCHANGE)?)
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
pub(super) fn rename_new(dir: &File, name: &str, to: &File, to_name: &str) -> io::Result<()> {
    Ok(fs::renameat_with(dir, name, to, to_name, fs::RenameFlags::NOREPLACE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(super) fn exchange(_: &File, _: &str, _: &File, _: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(super) use exchange as rename_new;

/// Something that differs after every boot, by which the journal knows that unsynced writes may be gone.
pub(crate) fn boot_id() -> String {
    #[cfg(test)]
    if let Some(simulated) = super::fault::boot_id() {
        return simulated;
    }
    static BOOT_ID: OnceLock<String> = OnceLock::new();
    // Without one, no two processes agree, and each checks the journal: slower, but safe.
    let of_this_process = || format!("{} {:?}", std::process::id(), std::time::SystemTime::now());
    BOOT_ID.get_or_init(|| system_boot_id().unwrap_or_else(of_this_process)).clone()
}

#[cfg(not(target_os = "macos"))]
fn system_boot_id() -> Option<String> {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()
}

#[cfg(target_os = "macos")]
fn system_boot_id() -> Option<String> {
    let mut id = [0u8; 64];
    let mut length = id.len();
    // SAFETY: the name is NUL-terminated, and `length` is the size of the buffer that receives the value.
    let status = unsafe {
        libc::sysctlbyname(
            c"kern.bootsessionuuid".as_ptr(),
            id.as_mut_ptr().cast(),
            &mut length,
            std::ptr::null_mut(),
            0,
        )
    };
    (status == 0).then(|| String::from_utf8_lossy(&id).into_owned())
}

/// Extended attributes such as security labels, which a user may not set, and which a new file gets by itself.
pub(super) fn is_assigned_by_the_system(name: &[u8]) -> bool {
    ["security.", "system.nfs4", "com.apple."].iter().any(|start| name.starts_with(start.as_bytes()))
}

/// Whether this process was started with `signal` ignored, as `nohup` does.
pub(crate) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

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
