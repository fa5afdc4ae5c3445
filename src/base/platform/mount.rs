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
    /// Also applies to the mounts beneath it.
    ReadOnly,
    /// They go to `upper`. That and `work` are new, empty directories on one file system. It cannot be made if
    /// something is mounted beneath `from`, which an overlay would hide.
    Overlay {
        upper: PathBuf,
        work: PathBuf,
    },
}

/// A child can report only an error number before `exec`. This bit in it marks a failure to make a bind read-only.
const NOT_READ_ONLY: i32 = 1 << 16;

/// The cause, if `error` says that a command did not start because one of its binds could not be made read-only.
pub(crate) fn read_only_failure(error: &io::Error) -> Option<io::Error> {
    let number = error.raw_os_error().filter(|number| number & NOT_READ_ONLY != 0)?;
    Some(io::Error::from_raw_os_error(number & !NOT_READ_ONLY))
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
    let marked = |cause: io::Error| io::Error::from_raw_os_error(cause.raw_os_error().unwrap_or(0) | NOT_READ_ONLY);
    let is_plain = binds.iter().all(|bind| bind.access == Access::Writable);
    let mounts = if is_plain { Vec::new() } else { mount_points().map_err(marked)? };
    let prepare = |bind: &Bind| {
        // A remount changes one mount only, so each one beneath the bind needs its own.
        let beneath = mounts.iter().filter_map(|mount| Some(bind.onto.join(mount.strip_prefix(&bind.from).ok()?)));
        let read_only = std::iter::once(bind.onto.clone()).chain(beneath).filter(|_| bind.access == Access::ReadOnly);
        let read_only: Vec<_> = read_only.map(|path| c_path(&path)).collect::<io::Result<_>>()?;
        let overlay = match &bind.access {
            Access::Overlay { .. }
                if mounts.iter().any(|mount| mount.starts_with(&bind.from) && *mount != bind.from) =>
            {
                return Err(io::ErrorKind::Unsupported.into());
            }
            Access::Overlay { upper, work } => Some(CString::new(overlay_options(&bind.from, upper, work))?),
            _ => None,
        };
        Ok((c_path(&bind.from)?, c_path(&bind.onto)?, overlay, read_only))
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
        for (from, onto, overlay, read_only) in &binds {
            match overlay {
                Some(options) => {
                    mount(c"overlay", onto.as_c_str(), c"overlay", MountFlags::empty(), options.as_c_str())?
                }
                None => mount_bind_recursive(from.as_c_str(), onto.as_c_str())?,
            }
            read_only.iter().try_for_each(|mount| remount_read_only(mount)).map_err(marked)?;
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

/// This process's mount points, each before those beneath it.
#[cfg(target_os = "linux")]
fn mount_points() -> io::Result<Vec<PathBuf>> {
    use gix::bstr::ByteSlice;

    let table = std::fs::read("/proc/self/mountinfo")?;
    let fields = table.lines().filter_map(|line| line.split_str(" ").nth(4));
    let unescaped =
        |field: &[u8]| field.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\012", "\n").replace(r"\134", "\\");
    let mut points: Vec<PathBuf> = fields.map(|field| super::os_str(&unescaped(field)).into()).collect();
    points.sort();
    Ok(points)
}

/// Allocates nothing, so it may run between fork and exec.
#[cfg(target_os = "linux")]
fn remount_read_only(mount: &std::ffi::CStr) -> io::Result<()> {
    use rustix::mount::{MountFlags, mount_remount};

    // A mount that a later one hides is still listed. Its path is then missing, or in a mount that is read-only by now.
    let Some(found) = super::fs::if_present(rustix::fs::statvfs(mount).map_err(Into::into))? else { return Ok(()) };
    // `statvfs` has the flags that are used here at the same bits as `mount`.
    let present = MountFlags::from_bits_retain(found.f_flag.bits() as u32);
    if present.contains(MountFlags::RDONLY) {
        return Ok(());
    }
    // A user namespace may not drop these. Nor may it change the atime flags, which the kernel keeps if none is given.
    let locked = present & (MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC);
    Ok(mount_remount(mount, locked | MountFlags::BIND | MountFlags::RDONLY, c"")?)
}
