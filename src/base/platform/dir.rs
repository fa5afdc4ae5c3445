//! Open directories. Names are relative to the directory, and their last component is never followed.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{self, AtFlags, FileType, Gid, OFlags, Uid};

use super::fs::{NO_LINK, READ, is_unsupported, mode};
use super::{FileKind, Owner, Stat, os_str};

const DIRECTORY: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

/// The system calls behind `disk::Dir`. Other modules use that, so that tests can inject faults.
#[derive(Debug)]
pub(crate) struct DirHandle {
    pub file: File,
    /// Who gets the files and directories that are created through it, if not this process's user.
    pub new_owner: Option<Owner>,
    /// Why nothing may be written through it.
    pub refusal: Option<io::ErrorKind>,
}

/// How to open a file. The number is the permissions that it gets if it is created.
#[derive(Clone, Copy)]
pub(crate) enum Open {
    Read,
    CreateNew(u32),
    Write(u32),
    ReadAndAppend(u32),
}

/// A rename that not every file system has.
#[derive(Clone, Copy)]
pub(crate) enum Rename {
    NoReplace,
    Exchange,
}

impl DirHandle {
    pub fn open(path: &Path) -> io::Result<DirHandle> {
        Ok(DirHandle { file: fs::open(path, DIRECTORY, mode(0))?.into(), new_owner: None, refusal: None })
    }

    pub fn open_dir(&self, name: &str) -> io::Result<DirHandle> {
        Ok(DirHandle { file: fs::openat(&self.file, name, DIRECTORY | NO_LINK, mode(0))?.into(), ..*self })
    }

    pub fn open_file(&self, name: &str, how: Open) -> io::Result<File> {
        let (flags, permissions) = match how {
            Open::Read => (READ, 0),
            Open::CreateNew(permissions) => (OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL, permissions),
            Open::Write(permissions) => (OFlags::WRONLY | OFlags::CREATE, permissions),
            Open::ReadAndAppend(permissions) => (OFlags::RDWR | OFlags::CREATE | OFlags::APPEND, permissions),
        };
        let file = fs::openat(&self.file, name, flags | NO_LINK, mode(permissions))?.into();
        Ok(if flags.contains(OFlags::CREATE) { self.given_away(file) } else { file })
    }

    /// A file that has no name until `link` gives it one, and that a crash leaves no trace of. Only Linux has them.
    #[cfg(target_os = "linux")]
    pub fn create_unnamed(&self, permissions: u32) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(self.given_away(fs::openat(&self.file, ".", flags, mode(permissions))?.into()))
    }

    #[cfg(target_os = "linux")]
    pub fn link(&self, unnamed: &File, name: &str) -> io::Result<()> {
        Ok(fs::linkat(fs::CWD, super::fs::path_of(unnamed), &self.file, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn create_unnamed(&self, _: u32) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    #[cfg(not(target_os = "linux"))]
    pub fn link(&self, _: &File, _: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// This fails on a file system without owners, where it does not matter.
    fn given_away(&self, file: File) -> File {
        if let Some(owner) = self.new_owner {
            let _ = std::os::unix::fs::fchown(&file, Some(owner.user), Some(owner.group));
        }
        file
    }

    fn give_away(&self, name: &str) {
        if let Some(Owner { user, group }) = self.new_owner {
            let (user, group) = (Some(Uid::from_raw(user)), Some(Gid::from_raw(group)));
            let _ = fs::chownat(&self.file, name, user, group, AtFlags::SYMLINK_NOFOLLOW);
        }
    }

    pub fn stat(&self, name: &str) -> io::Result<Option<Stat>> {
        Stat::in_dir(&self.file, name)
    }

    pub fn may_write(&self, name: &str) -> bool {
        fs::accessat(&self.file, name, fs::Access::WRITE_OK, AtFlags::EACCESS).is_ok()
    }

    pub fn is_mount_point(&self, name: &str) -> bool {
        // A bind mount may be on the same device.
        #[cfg(target_os = "linux")]
        if fs::statx(&self.file, name, AtFlags::SYMLINK_NOFOLLOW, fs::StatxFlags::empty())
            .is_ok_and(|found| found.stx_attributes.contains(fs::StatxAttributes::MOUNT_ROOT))
        {
            return true;
        }
        let device = |name| fs::statat(&self.file, name, AtFlags::SYMLINK_NOFOLLOW).map(|found| found.st_dev);
        device(name).is_ok_and(|its| device(".") != Ok(its))
    }

    pub fn read_link(&self, name: &str) -> io::Result<Vec<u8>> {
        Ok(fs::readlinkat(&self.file, name, Vec::new())?.into_bytes())
    }

    /// Unsorted, and with `.` and `..`. Bytes that are not UTF-8 are replaced.
    pub fn into_names(self) -> io::Result<Vec<String>> {
        fs::Dir::new(self.file)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    pub fn symlink(&self, name: &str, target: &[u8]) -> io::Result<()> {
        Ok(fs::symlinkat(target, &self.file, name).map(|()| self.give_away(name))?)
    }

    pub fn hard_link(&self, name: &str, other: &DirHandle) -> io::Result<()> {
        Ok(fs::linkat(&self.file, name, &other.file, name, AtFlags::empty())?)
    }

    pub fn make_dir(&self, name: &str, permissions: u32) -> io::Result<()> {
        Ok(fs::mkdirat(&self.file, name, mode(permissions)).map(|()| self.give_away(name))?)
    }

    #[cfg(target_os = "linux")]
    pub fn spread_subdirectories(&self) {
        let _ =
            fs::ioctl_getflags(&self.file).and_then(|flags| fs::ioctl_setflags(&self.file, flags | fs::IFlags::TOPDIR));
    }

    #[cfg(not(target_os = "linux"))]
    pub fn spread_subdirectories(&self) {}

    pub fn remove(&self, name: &str, kind: FileKind) -> io::Result<()> {
        let flags = if kind == FileKind::Directory { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        Ok(fs::unlinkat(&self.file, name, flags)?)
    }

    pub fn rename(&self, name: &str, to: &DirHandle, to_name: &str) -> io::Result<()> {
        Ok(fs::renameat(&self.file, name, &to.file, to_name)?)
    }

    /// Returns false, having done nothing, where the system or the file system cannot do it.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    pub fn try_rename(&self, name: &str, to: &DirHandle, to_name: &str, how: Rename) -> io::Result<bool> {
        let flags = match how {
            Rename::NoReplace => fs::RenameFlags::NOREPLACE,
            Rename::Exchange => fs::RenameFlags::EXCHANGE,
        };
        match fs::renameat_with(&self.file, name, &to.file, to_name, flags).map_err(Into::into) {
            Err(error) if is_unsupported(&error) => Ok(false),
            other => other.map(|()| true),
        }
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    pub fn try_rename(&self, _: &str, _: &DirHandle, _: &str, _: Rename) -> io::Result<bool> {
        Ok(false)
    }
}

/// An open directory with its entries, sorted by name.
pub(crate) struct Listing {
    dir: fs::Dir,
    pub entries: Vec<(OsString, FileKind)>,
}

impl Listing {
    pub fn of(path: &Path) -> io::Result<Listing> {
        let mut listing = Listing::unread(path)?;
        listing.read().map(|()| listing)
    }

    /// Without entries, for a caller who knows the names.
    pub fn unread(path: &Path) -> io::Result<Listing> {
        Ok(Listing { dir: fs::Dir::new(fs::open(path, DIRECTORY | NO_LINK, mode(0))?)?, entries: Vec::new() })
    }

    /// For one that is `unread`.
    pub fn read(&mut self) -> io::Result<()> {
        while let Some(entry) = self.dir.read() {
            let entry = entry?;
            let name = os_str(entry.file_name().to_bytes());
            let kind = match entry.file_type() {
                _ if name == "." || name == ".." => continue,
                FileType::Unknown => self.stat(name)?.map_or(FileKind::Other, |stat| stat.kind()),
                kind => FileKind::of(kind),
            };
            self.entries.push((name.to_owned(), kind));
        }
        self.entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(())
    }

    pub fn own_stat(&self) -> io::Result<Stat> {
        Ok(Stat::new(self.dir.stat()?))
    }

    /// Whether its file system is known to set a directory's ctime with each change of its entries. FAT, FUSE and network
    /// file systems are not, and overlayfs has only the time of its top layer.
    pub fn has_reliable_times(&self) -> bool {
        #[cfg(target_os = "linux")]
        let is_known = |found: fs::StatFs| {
            use libc::{BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC, TMPFS_MAGIC, XFS_SUPER_MAGIC};
            [EXT4_SUPER_MAGIC as u32, XFS_SUPER_MAGIC as u32, BTRFS_SUPER_MAGIC as u32, TMPFS_MAGIC as u32]
                .contains(&(found.f_type as u32))
        };
        #[cfg(not(target_os = "linux"))]
        let is_known = |found: fs::StatFs| found.f_fstypename.starts_with(&b"apfs\0".map(|byte| byte as _));
        self.dir.statfs().is_ok_and(is_known)
    }

    pub fn kind(&self, name: impl AsRef<OsStr>) -> Option<FileKind> {
        let found = self.entries.binary_search_by(|(listed, _)| listed.as_os_str().cmp(name.as_ref()));
        found.ok().map(|index| self.entries[index].1)
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Option<Stat>> {
        Stat::in_dir(self.dir.fd()?, name)
    }
}
