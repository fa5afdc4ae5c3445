//! Every call that is specific to Unix or to one system. The rest of the crate sees only std's types and these.

#[cfg(target_os = "macos")]
mod acl;
mod attributes;
mod dir;
pub(crate) mod fs;
#[cfg(feature = "cli")]
pub(crate) mod held_signals;
pub(crate) mod mount;
pub(crate) mod process;
pub(crate) mod reaper;
#[cfg(feature = "cli")]
pub(crate) mod signals;
pub(crate) mod sync;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

pub(crate) use attributes::{Attributes, Owner, current_user, is_root};
pub(crate) use dir::{DirHandle, Listing, Open, Rename};
pub(crate) use fs::{FileKind, Stat};

/// Where a user's caches are, from the home directory.
pub(crate) const CACHES: &str = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };

/// A name or a link's target from its bytes. `OsStr::as_encoded_bytes` is the reverse.
pub(crate) fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

pub(crate) fn write_script(path: &std::path::Path, text: &str) -> std::io::Result<()> {
    use std::os::unix::fs::OpenOptionsExt;
    let mut file = std::fs::File::options().write(true).create_new(true).mode(0o700).open(path)?;
    std::io::Write::write_all(&mut file, text.as_bytes())
}

/// A path from the environment. An empty one counts as none.
pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Nanoseconds on a clock that never goes back. All processes of one boot share it.
pub(crate) fn monotonic_nanos() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// A value that changes with every boot. A different one means that unsynced writes may have been lost.
pub(crate) fn boot_id() -> String {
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

#[cfg(test)]
mod tests {
    #[test]
    fn no_other_module_makes_a_unix_call() {
        let src = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let files =
            ignore::WalkBuilder::new(&src).standard_filters(false).build().map(|file| file.unwrap().into_path());
        for file in files.filter(|file| file.is_file() && !file.starts_with(src.join("base/platform"))) {
            let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
            for word in ["os::unix", "os::fd", "rustix", "libc::", "xattr", "signal_hook"] {
                assert!(!text.contains(word), "{} uses {word}; move that call to src/base/platform", file.display());
            }
        }
    }
}
