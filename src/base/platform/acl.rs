//! A file's access control list on macOS, as text.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use super::fs::is_unsupported;

const ACL_TYPE_EXTENDED: c_int = 0x100;

unsafe extern "C" {
    fn acl_get_fd_np(fd: c_int, kind: c_int) -> *mut c_void;
    fn acl_set_fd_np(fd: c_int, acl: *mut c_void, kind: c_int) -> c_int;
    fn acl_to_text(acl: *mut c_void, length: *mut isize) -> *mut c_char;
    fn acl_from_text(text: *const c_char) -> *mut c_void;
    fn acl_init(count: c_int) -> *mut c_void;
    fn acl_free(object: *mut c_void) -> c_int;
}

/// What one of those functions has allocated. It is never null.
struct Owned(*mut c_void);

impl Owned {
    fn of(object: *mut c_void) -> Option<Owned> {
        (!object.is_null()).then(|| Owned(object))
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: it is freed once.
        unsafe { acl_free(self.0) };
    }
}

pub(super) fn get(file: &File) -> Option<Vec<u8>> {
    // SAFETY: the descriptor is open, the list is valid, and its text ends in a NUL.
    unsafe {
        let list = Owned::of(acl_get_fd_np(file.as_raw_fd(), ACL_TYPE_EXTENDED))?;
        let text = Owned::of(acl_to_text(list.0, std::ptr::null_mut()).cast())?;
        Some(CStr::from_ptr(text.0.cast()).to_bytes().to_vec())
    }
}

/// With `None`, takes away a list that the file has inherited.
pub(super) fn set(file: &File, text: Option<&[u8]>) -> io::Result<()> {
    if get(file).as_deref() == text {
        return Ok(());
    }
    let text = text.map(CString::new).transpose()?;
    // SAFETY: the text ends in a NUL.
    let list = unsafe { text.as_ref().map_or_else(|| acl_init(0), |text| acl_from_text(text.as_ptr())) };
    let list = Owned::of(list).ok_or_else(io::Error::last_os_error)?;
    // SAFETY: the descriptor is open, and the list is valid.
    let has_failed = unsafe { acl_set_fd_np(file.as_raw_fd(), list.0, ACL_TYPE_EXTENDED) } != 0;
    has_failed.then(io::Error::last_os_error).filter(|cause| !is_unsupported(cause)).map_or(Ok(()), Err)
}
