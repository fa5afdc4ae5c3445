//! File status, permissions, and operations on a path or an open file.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::OnceLock;

use rustix::fs::{self, Access, AtFlags, FileType, OFlags, SeekFrom};
use rustix::io::Errno;

use super::Owner;

/// Does not block if the file has been replaced by a pipe.
pub(super) const READ: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
pub(super) const NO_LINK: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum FileKind {
    Regular,
    Directory,
    Symlink,
    CharacterDevice,
    Other,
}

impl FileKind {
    pub(super) fn of(raw: FileType) -> FileKind {
        match raw {
            FileType::RegularFile => FileKind::Regular,
            FileType::Directory => FileKind::Directory,
            FileType::Symlink => FileKind::Symlink,
            FileType::CharacterDevice => FileKind::CharacterDevice,
            _ => FileKind::Other,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stat {
    /// The kind and the permissions together.
    pub mode: u32,
    pub size: u64,
    pub bytes_on_disk: u64,
    pub device: u64,
    pub inode: u64,
    pub links: u64,
    pub owner: Owner,
    /// Seconds since the epoch, and nanoseconds.
    pub mtime: (i64, i64),
    pub ctime: (i64, i64),
}

impl Stat {
    pub fn of(file: &File) -> io::Result<Stat> {
        Ok(Stat::new(fs::fstat(file)?))
    }

    /// `None` if nothing is there. A link is not followed.
    pub fn at(path: &Path) -> io::Result<Option<Stat>> {
        Stat::in_dir(fs::CWD, path)
    }

    pub(super) fn in_dir(dir: impl AsFd, name: impl rustix::path::Arg) -> io::Result<Option<Stat>> {
        if_present(fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW).map(Stat::new).map_err(Into::into))
    }

    pub(super) fn new(raw: fs::Stat) -> Stat {
        Stat {
            mode: raw.st_mode as _,
            size: raw.st_size as _,
            bytes_on_disk: raw.st_blocks as u64 * 512,
            device: raw.st_dev as _,
            inode: raw.st_ino as _,
            links: raw.st_nlink as _,
            owner: Owner { user: raw.st_uid, group: raw.st_gid },
            mtime: (raw.st_mtime as _, raw.st_mtime_nsec as _),
            ctime: (raw.st_ctime as _, raw.st_ctime_nsec as _),
        }
    }

    pub fn kind(&self) -> FileKind {
        FileKind::of(FileType::from_raw_mode(self.mode as _))
    }

    pub fn permissions(&self) -> u32 {
        self.mode & 0o7777
    }
}

pub(crate) fn inode(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Opens a regular file. Anything else counts as missing, and a pipe does not block.
pub(crate) fn open_regular(path: &Path) -> io::Result<Option<(File, Stat)>> {
    let opened = fs::open(path, READ | NO_LINK, mode(0)).map(File::from);
    let Some(file) = if_present(opened.map_err(Into::into))? else { return Ok(None) };
    let stat = Stat::of(&file)?;
    Ok((stat.kind() == FileKind::Regular).then_some((file, stat)))
}

pub(crate) fn read_regular(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut open_regular(path).ok()??.0, &mut bytes).ok()?;
    Some(bytes)
}

/// Copies into an empty file. Holes stay holes, and `io::copy` reflinks where it can.
pub(crate) fn copy(mut from: &File, mut to: &File) -> io::Result<()> {
    let Stat { size, bytes_on_disk, .. } = Stat::of(from)?;
    let mut done = 0;
    while let Some(data) = (bytes_on_disk < size).then(|| fs::seek(from, SeekFrom::Data(done))) {
        let start = match data {
            Ok(start) => start,
            Err(Errno::NXIO) => return to.set_len(size.max(done)),
            // This disk cannot tell where its holes are.
            Err(_) => break,
        };
        done = fs::seek(from, SeekFrom::Hole(start))?;
        [from, to].iter().try_for_each(|file| fs::seek(file, SeekFrom::Start(start)).map(drop))?;
        io::copy(&mut io::Read::take(from, done - start), &mut to)?;
    }
    fs::seek(from, SeekFrom::Start(done))?;
    io::copy(&mut from, &mut to).map(drop)
}

/// Makes `to` share the bytes of `from`, where the disk can.
pub(crate) fn clone(from: &File, to: &File) -> bool {
    #[cfg(target_os = "linux")]
    return fs::ioctl_ficlone(to, from).is_ok();
    #[cfg(not(target_os = "linux"))]
    return (from, to, false).2;
}

/// Makes the new file `path` share the bytes of `from`, where the disk can.
#[cfg(target_os = "macos")]
pub(crate) fn clone_to(from: &File, path: &Path) -> Option<File> {
    fs::fclonefileat(from, fs::CWD, path, fs::CloneFlags::empty()).ok()?;
    File::open(path).inspect_err(|_| drop(std::fs::remove_file(path))).ok()
}

#[cfg(not(target_os = "macos"))]
pub(crate) fn clone_to(from: &File, path: &Path) -> Option<File> {
    let to = write_options(0o600).create_new(true).open(path).ok()?;
    clone(from, &to).then_some(to).or_else(|| std::fs::remove_file(path).ok().and(None))
}

/// Makes the new file `path`, as a clone where the disk can. On Linux, [`copy`] sees to that.
pub(crate) fn copy_to(from: &File, path: &Path) -> io::Result<File> {
    if let Some(clone) = cfg!(target_os = "macos").then(|| clone_to(from, path)).flatten() {
        return Ok(clone);
    }
    let to = write_options(0o600).create_new(true).open(path)?;
    copy(from, &to).map(|()| to)
}

/// On the disk that has `file`.
pub(crate) fn free_bytes(file: &File) -> io::Result<u64> {
    Ok(fs::fstatvfs(file).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))?)
}

/// `None` for what is missing, and for what this user may not read.
pub(crate) fn if_readable<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        other => if_present(other),
    }
}

/// Adds the path to an error from deep inside a walk.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}

pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    rustix::io::retry_on_intr(|| rustix::io::pread(file, &mut *buffer, offset)).map_err(Into::into)
}

/// Options to open a file for writing. If that creates it, it gets `permissions`.
pub(crate) fn write_options(permissions: u32) -> OpenOptions {
    File::options().write(true).mode(permissions).clone()
}

pub(crate) fn create_dir_all(path: &Path, permissions: u32) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(permissions).create(path)
}

pub(crate) fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

pub(crate) fn permissions(bits: u32) -> Permissions {
    Permissions::from_mode(bits)
}

pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    Ok(fs::access(path, Access::WRITE_OK)?)
}

pub(crate) fn is_executable(path: &Path) -> bool {
    fs::access(path, Access::EXEC_OK).is_ok()
}

/// A path that leads to an open file.
#[cfg(not(target_os = "macos"))]
pub(crate) fn path_of(file: &File) -> std::path::PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into()
}

#[cfg(all(test, target_os = "macos"))]
pub(crate) fn path_of(file: &File) -> std::path::PathBuf {
    super::os_str(fs::getpath(file).unwrap_or_default().as_bytes()).into()
}

pub(super) fn mode(bits: u32) -> fs::Mode {
    fs::Mode::from_bits_truncate(bits as fs::RawMode)
}

pub(crate) fn umask() -> u32 {
    static UMASK: OnceLock<u32> = OnceLock::new();
    *UMASK.get_or_init(|| {
        // Reading it means setting it. A thread that creates a file in between gets too few rights, not too many.
        let mask = rustix::process::umask(mode(0o077));
        rustix::process::umask(mask);
        mask.bits() as _
    })
}

pub(crate) fn too_many_links() -> io::Error {
    Errno::LOOP.into()
}

pub(super) fn is_unsupported(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported
        || [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP]
            .map(Some)
            .contains(&Errno::from_io_error(error))
}

/// Turns "there is no such thing" into `None`, also when a file or a link stands where the path has a directory.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP)) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

pub(crate) fn same_bytes(mut one: impl io::Read, mut other: impl io::Read) -> io::Result<bool> {
    use io::Read;
    const PIECE_BYTES: u64 = 128 << 10;
    let (mut piece, mut other_piece) = (Vec::new(), Vec::new());
    loop {
        piece.clear();
        other_piece.clear();
        one.by_ref().take(PIECE_BYTES).read_to_end(&mut piece)?;
        other.by_ref().take(PIECE_BYTES).read_to_end(&mut other_piece)?;
        if piece != other_piece || (piece.len() as u64) < PIECE_BYTES {
            return Ok(piece == other_piece);
        }
    }
}
