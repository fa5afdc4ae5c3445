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
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux can mount"))]
    pub access: Access,
}

/// What becomes of writes through a bind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Writable,
    /// They go to `upper`. `work` is an empty directory on the same file system. It cannot be made if
    /// something is mounted beneath `from`, which an overlay would hide.
    Overlay {
        upper: PathBuf,
        work: PathBuf,
    },
}

/// Whether this process may make `binds`. Only trying tells: some systems grant the namespace and deny the mount.
pub(crate) fn can_bind(binds: &[Bind]) -> bool {
    let mut probe = Command::new("/bin/sh");
    if bind_for(&mut probe, binds, Path::new("/")).is_err() {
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
    use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change};
    use rustix::process::{chdir, getegid, geteuid};
    use rustix::thread::{UnshareFlags, unshare_unsafe};

    fn set(file: &CStr, value: &str) -> io::Result<()> {
        rustix::io::write(rustix::fs::open(file, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, value.as_bytes())?;
        Ok(())
    }

    let c_path = |path: &Path| CString::new(path.as_os_str().as_bytes()).map_err(io::Error::from);
    let is_plain = binds.iter().all(|bind| bind.access == Access::Writable);
    let mounts = if is_plain { Vec::new() } else { mount_points()? };
    let prepare = |bind: &Bind| {
        let overlay = match &bind.access {
            Access::Overlay { .. }
                if mounts.iter().any(|mount| mount.starts_with(&bind.from) && *mount != bind.from) =>
            {
                return Err(io::ErrorKind::Unsupported.into());
            }
            Access::Overlay { upper, work } => Some(CString::new(overlay_options(&bind.from, upper, work))?),
            _ => None,
        };
        Ok((c_path(&bind.from)?, c_path(&bind.onto)?, overlay))
    };
    let binds: Vec<_> = binds.iter().map(prepare).collect::<io::Result<_>>()?;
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
        for (from, onto, overlay) in &binds {
            match overlay {
                Some(options) => {
                    mount(c"overlay", onto.as_c_str(), c"overlay", MountFlags::empty(), options.as_c_str())?
                }
                None => mount_bind_recursive(from.as_c_str(), onto.as_c_str())?,
            }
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

/// `userxattr` lets it work in a user namespace. Without `volatile`, unmounting would sync the whole file system.
#[cfg(target_os = "linux")]
fn overlay_options(lower: &Path, upper: &Path, work: &Path) -> Vec<u8> {
    let mut options = b"userxattr,volatile".to_vec();
    for (name, dir) in [(",lowerdir=", lower), (",upperdir=", upper), (",workdir=", work)] {
        options.extend(name.as_bytes());
        for &byte in dir.as_os_str().as_encoded_bytes() {
            options.extend(br",:\".contains(&byte).then_some(b'\\'));
            options.push(byte);
        }
    }
    options
}

/// This process's mount points.
#[cfg(target_os = "linux")]
fn mount_points() -> io::Result<Vec<PathBuf>> {
    use gix::bstr::ByteSlice;

    let table = std::fs::read("/proc/self/mountinfo")?;
    let fields = table.lines().filter_map(|line| line.split_str(" ").nth(4));
    let unescaped =
        |field: &[u8]| field.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\012", "\n").replace(r"\134", "\\");
    Ok(fields.map(|field| super::os_str(&unescaped(field)).into()).collect())
}
