//! What a file has beyond its bytes and mode: an owner, and extended attributes, access control lists among them.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, fchown};

use serde::{Deserialize, Serialize};
use xattr::FileExt;

use super::platform;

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
        let metadata = file.metadata()?;
        Ok(Attributes { user: metadata.uid(), group: metadata.gid(), extended })
    }

    /// Whether a file that this process creates gets them anyway.
    pub fn are_ordinary(&self) -> bool {
        (self.user, self.group) == (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw())
            && self.extended.iter().all(|(name, _)| platform::is_assigned_by_the_system(name))
    }

    /// Gives `file` exactly these. A change of owner clears the set-id bits, so its mode has to be set afterwards.
    pub fn give_to(&self, file: &File) -> io::Result<()> {
        let has = file.metadata()?;
        let is_owner_right = (has.uid(), has.gid()) == (self.user, self.group);
        let owned = if is_owner_right { Ok(()) } else { fchown(file, Some(self.user), Some(self.group)) };
        // A new file inherits its directory's default access list, which the old one may not have had.
        for inherited in names(file)?.iter().filter(|name| !self.extended.iter().any(|(own, _)| own == *name)) {
            let _ = file.remove_xattr(OsStr::from_bytes(inherited));
        }
        for (name, value) in &self.extended {
            match file.set_xattr(OsStr::from_bytes(name), value) {
                Err(error) if !platform::is_assigned_by_the_system(name) => return Err(error),
                _ => {}
            }
        }
        owned
    }
}

fn names(file: &File) -> io::Result<Vec<Vec<u8>>> {
    match file.list_xattr() {
        Err(error) if platform::is_unsupported(&error) => Ok(Vec::new()),
        other => Ok(other?.map(OsStringExt::into_vec).collect()),
    }
}
