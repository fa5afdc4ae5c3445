//! Users and groups, and a file's owner and extended attributes, which include access control lists.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, fchown};

use rustix::process::{getegid, geteuid};
use serde::{Deserialize, Serialize};
use xattr::FileExt;

use super::fs::is_unsupported;

/// What stands for an access control list on macOS, where that is no extended attribute.
const ACL: &[u8] = b"editgate.acl";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Owner {
    pub user: u32,
    pub group: u32,
}

/// This process's effective user.
pub(crate) fn current_user() -> u32 {
    geteuid().as_raw()
}

pub(crate) fn is_root() -> bool {
    geteuid().is_root()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attributes {
    user: u32,
    group: u32,
    /// Names and values.
    extended: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Attributes {
    pub fn of(file: &File) -> io::Result<Attributes> {
        let mut extended = Vec::new();
        for name in names(file)? {
            extended.extend(file.get_xattr(OsStr::from_bytes(&name))?.map(|value| (name, value)));
        }
        #[cfg(target_os = "macos")]
        extended.extend(super::acl::get(file).map(|text| (ACL.to_vec(), text)));
        let metadata = file.metadata()?;
        Ok(Attributes { user: metadata.uid(), group: metadata.gid(), extended })
    }

    /// Whether a file that this process creates gets them anyway.
    pub fn are_ordinary(&self) -> bool {
        (self.user, self.group) == (geteuid().as_raw(), getegid().as_raw())
            && self.extended.iter().all(|(name, _)| is_assigned_by_the_system(name))
    }

    /// Gives `file` these, but for a group that this user is not in. A change of owner clears the set-id bits, so its mode has to be set afterwards.
    pub fn give_to(&self, file: &File) -> io::Result<()> {
        let has = file.metadata()?;
        let is_owner_right = (has.uid(), has.gid()) == (self.user, self.group);
        let owned = if is_owner_right { Ok(()) } else { fchown(file, Some(self.user), Some(self.group)) };
        // A new file inherits its directory's default access list, which the old one may not have had.
        for inherited in names(file)?.iter().filter(|name| !self.extended.iter().any(|(own, _)| own == *name)) {
            let _ = file.remove_xattr(OsStr::from_bytes(inherited));
        }
        for (name, value) in self.extended.iter().filter(|(name, _)| name != ACL) {
            match file.set_xattr(OsStr::from_bytes(name), value) {
                Err(error) if !is_assigned_by_the_system(name) => return Err(error),
                _ => {}
            }
        }
        #[cfg(target_os = "macos")]
        super::acl::set(file, self.extended.iter().find(|(name, _)| name == ACL).map(|(_, text)| text.as_slice()))?;
        if has.uid() == self.user { Ok(()) } else { owned }
    }
}

fn names(file: &File) -> io::Result<Vec<Vec<u8>>> {
    match file.list_xattr() {
        Err(error) if is_unsupported(&error) => Ok(Vec::new()),
        other => Ok(other?.map(OsStringExt::into_vec).collect()),
    }
}

/// Extended attributes such as security labels, which a user may not set, and which a new file gets by itself.
fn is_assigned_by_the_system(name: &[u8]) -> bool {
    ["security.", "system.nfs4", "com.apple."].iter().any(|start| name.starts_with(start.as_bytes()))
}
