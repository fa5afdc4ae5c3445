//! Knowing a directory's names without listing it again.
//!
//! Adding, removing or renaming an entry changes its directory's stamp. Not every file system keeps to that, and a name that
//! is missed is a file that is not saved, so only those that are known to are believed.

use std::io;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::{Moment, Stamp, Tree};
use crate::base::platform::{FileKind, Listing, os_str};
use crate::base::stored::{self, stored};

/// The entries that a directory has for as long as it has this stamp, and until the machine restarts.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listed {
    pub stamp: Stamp,
    entries: Arc<ByteBuf>,
}

/// In the order of a tree's directories.
#[derive(Serialize, Deserialize)]
struct Listings(Vec<Option<Listed>>);

stored!(Listings, "listings 1", is_binary = true);

impl Tree {
    /// With all that spares the next scan work, which a checkpoint does not need.
    pub fn encode_as_cache(&self) -> Vec<u8> {
        let mut bytes = stored::encode(self);
        bytes.extend(stored::encode(&Listings(self.directories.values().map(|it| it.listed.clone()).collect())));
        bytes
    }

    /// Also gives what follows it.
    pub fn decode_cache(bytes: &[u8]) -> Option<(Tree, &[u8])> {
        let (mut tree, rest) = stored::decode_first::<Tree>(bytes)?;
        let (Listings(listings), rest) = stored::decode_first(rest).unwrap_or((Listings(Vec::new()), rest));
        tree.directories.values_mut().zip(listings).for_each(|(directory, listed)| directory.listed = listed);
        Some((tree, rest))
    }
}

pub(super) struct Lister {
    /// The project's, if its directories' stamps can be believed.
    device: Option<u64>,
    began: Moment,
}

impl Lister {
    pub fn new(root: &Path, began: Moment) -> Lister {
        let root = Listing::unread(root).ok().filter(Listing::has_reliable_times);
        Lister { device: root.and_then(|root| Some(root.own_stat().ok()?.device)), began }
    }

    /// Also gives what may stand for the listing the next time.
    pub fn list(&self, dir: &Path, last: Option<&Listed>) -> io::Result<(Listing, Option<Listed>)> {
        let mut listing = Listing::unread(dir)?;
        let stat = self.device.and_then(|device| listing.own_stat().ok().filter(|stat| stat.device == device));
        let stamp = stat.filter(|stat| Moment::when_settled(stat) < self.began).as_ref().map(Stamp::of);
        if let Some(last) = last.filter(|last| Some(last.stamp) == stamp)
            && let Ok(entries) = postcard::from_bytes::<Vec<(&[u8], FileKind)>>(&last.entries)
        {
            listing.entries = Vec::from_iter(entries.into_iter().map(|(name, kind)| (os_str(name).into(), kind)));
            return Ok((listing, Some(last.clone())));
        }
        listing.read()?;
        let listed = stamp.and_then(|stamp| {
            let entries = listing.entries.iter().map(|(name, kind)| (Bytes::new(name.as_encoded_bytes()), kind));
            Some(Listed { stamp, entries: Arc::new(postcard::to_stdvec(&Vec::from_iter(entries)).ok()?.into()) })
        });
        Ok((listing, listed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::platform::Stat;

    fn lister_once_settled(dir: &Path) -> Lister {
        while Moment::now() <= Moment::when_settled(&Stat::at(dir).unwrap().unwrap()) {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        Lister::new(dir, Moment::now())
    }

    #[test]
    fn what_was_listed_stands_only_for_as_long_as_the_entries_do() {
        let scratch = tempfile::tempdir().unwrap();
        let (dir, mut last) = (scratch.path(), None);
        for change in ["touch a b", "touch c", "rm a", "mv b d", "rm c; mkdir c", "rm d; ln -s c d", "mkfifo e"] {
            let script = format!("{change}; touch -t 202001010000 .");
            assert!(
                std::process::Command::new("sh").args(["-c", &script]).current_dir(dir).status().unwrap().success()
            );
            let lister = lister_once_settled(dir);
            for _ in 0..2 {
                let (listing, listed) = lister.list(dir, last.as_ref()).unwrap();
                assert_eq!(listing.entries, Listing::of(dir).unwrap().entries, "after {change}");
                assert_eq!(listed.is_some(), lister.device.is_some());
                last = listed;
            }
        }
    }

    #[test]
    fn a_directory_that_has_just_changed_or_is_on_another_device_is_listed_each_time() {
        let (began, scratch) = (Moment::now(), tempfile::tempdir().unwrap());
        let dir = scratch.path();
        assert!(Lister::new(dir, began).list(dir, None).unwrap().1.is_none());
        let lister = lister_once_settled(dir);
        let elsewhere = Lister { device: lister.device.map(|device| device + 1), ..lister };
        assert!(elsewhere.list(dir, None).unwrap().1.is_none());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_system_that_does_not_date_its_directories_is_not_believed() {
        assert_eq!(Lister::new(Path::new("/proc"), Moment::now()).device, None);
    }
}
