//! Showing one directory at another's path, to one child process and its descendants only.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// `from` appears at `onto`, with whatever is mounted beneath it.
#[derive(Clone, Debug)]
pub(crate) struct Bind {
    pub from: PathBuf,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux can mount"))]
    pub onto: PathBuf,
}

/// Whether this process may make `bind`. Only trying tells: some systems grant the namespace and deny the mount.
pub(crate) fn can_bind(bind: Bind) -> bool {
    let mut probe = Command::new("/bin/sh");
    if bind_for(&mut probe, &[bind], Path::new("/")).is_err() {
        return false;
    }
    // SAFETY: `_exit` is async-signal-safe. Leaving here saves the `exec`, which would prove nothing more.
    unsafe { probe.pre_exec(|| libc::_exit(0)) };
    probe.status().is_ok_and(|status| status.success())
}

/// Makes `command` start in `cwd`, in a mount namespace of its own that has `binds`, made in order.
#[cfg(target_os = "linux")]
pub(crate) fn bind_for(command: &mut Command, binds: &[Bind], cwd: &Path) -> io::Result<()> {
    use std::ffi::{CStr, CString};
    use std::os::unix::ffi::OsStrExt;

    use rustix::fs::{Mode, OFlags};
    use rustix::mount::{MountPropagationFlags, mount_bind_recursive, mount_change};
    use rustix::process::{chdir, getegid, geteuid};
    use rustix::thread::{UnshareFlags, unshare_unsafe};

    fn set(file: &CStr, value: &str) -> io::Result<()> {
        rustix::io::write(rustix::fs::open(file, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, value.as_bytes())?;
        Ok(())
    }

    let c_path = |path: &Path| CString::new(path.as_os_str().as_bytes()).map_err(io::Error::from);
    let binds: Vec<_> =
        binds.iter().map(|bind| Ok((c_path(&bind.from)?, c_path(&bind.onto)?))).collect::<io::Result<_>>()?;
    let cwd = c_path(cwd)?;
    let [user, group] = [geteuid().as_raw(), getegid().as_raw()].map(|id| format!("{id} {id} 1"));
    let is_root = geteuid().is_root();
    let enter = move || {
        // SAFETY: neither flag unshares the table of file descriptors.
        match unsafe { unshare_unsafe(UnshareFlags::NEWNS) } {
            Ok(()) => {}
            // In a user namespace root would lose its rights over other users' files.
            Err(denied) if is_root => return Err(denied.into()),
            Err(_) => {
                // SAFETY: as above.
                unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS) }?;
                set(c"/proc/self/setgroups", "deny")?;
                set(c"/proc/self/uid_map", &user)?;
                set(c"/proc/self/gid_map", &group)?;
            }
        }
        // Without this, a shared mount would carry the binds out to every other process.
        mount_change(c"/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
        for (from, onto) in &binds {
            mount_bind_recursive(from.as_c_str(), onto.as_c_str())?;
        }
        Ok(chdir(cwd.as_c_str())?)
    };
    // SAFETY: between fork and exec, `enter` only makes system calls, on strings that were allocated beforehand.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn bind_for(_: &mut Command, _: &[Bind], _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Makes mounts in the namespace that `command` has entered read-only, as far as the system allows.
#[cfg(target_os = "linux")]
pub(crate) fn remount_read_only(command: &mut Command, dirs: impl Iterator<Item = PathBuf>) {
    use std::os::unix::ffi::OsStringExt;

    use rustix::mount::{MountFlags, mount_remount};

    let dirs: Vec<_> = dirs.filter_map(|dir| std::ffi::CString::new(dir.into_os_string().into_vec()).ok()).collect();
    let remount = move || {
        for dir in &dirs {
            // A user namespace may not drop these, and `statvfs` has them at the same bits.
            let locked = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
            let present = rustix::fs::statvfs(dir.as_c_str()).map_or(0, |found| found.f_flag.bits() as u32);
            let flags = MountFlags::from_bits_retain(present) & locked | MountFlags::BIND | MountFlags::RDONLY;
            let _ = mount_remount(dir.as_c_str(), flags, c"");
        }
        Ok(())
    };
    // SAFETY: between fork and exec, `remount` only makes system calls, on strings that were allocated beforehand.
    unsafe { command.pre_exec(remount) };
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn remount_read_only(_: &mut Command, _: impl Iterator<Item = PathBuf>) {}
