//! Putting a transaction's files in place, past writers that take no lock.
//!
//! A file is never overwritten. It is exchanged with its successor, and what was displaced is then compared with what
//! was expected; a look before the rename would miss a write in between. The displaced file stays, under the temporary
//! name, until the commit point, so taking a change back needs no free space and restores the very same inode.
//! Where the disk cannot exchange, the file is replaced by a rename, and taking that back writes its old bytes anew.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};

use super::successor::{Unnamed, fill, predecessor};
use crate::base::disk::{self, Dir, Displaced, Syncs};
use crate::base::{ChangeError, Content, Error, IoContext, Notice, ProjectPath, Result};
use crate::content::change::Change;
use crate::repo::history::{Intent, Locked};
use crate::repo::project::{DiskEntry, Project};

pub(super) struct Swap<'a> {
    pub project: &'a Project,
    pub history: &'a Locked<'a>,
    pub intent: &'a Intent,
    /// The intent's files with their bytes, in its order. Empty where only temporary files are left to remove.
    pub changes: &'a [Change],
    /// The files that this process has swapped. `None` after a crash, when only the disk can tell.
    pub swapped: Option<BTreeSet<usize>>,
}

pub(super) enum Stopped<'a> {
    /// Someone else wrote the file after it was last looked at.
    Overtaken(&'a Change),
    Failed(Error),
}

impl From<Error> for Stopped<'_> {
    fn from(error: Error) -> Self {
        Stopped::Failed(error)
    }
}

/// A name in an open directory.
pub(super) struct NameInDir {
    pub dir: Dir,
    pub name: String,
}

impl<'a> Swap<'a> {
    pub fn new(project: &'a Project, history: &'a Locked<'a>, intent: &'a Intent, changes: &'a [Change]) -> Self {
        Swap { project, history, intent, changes, swapped: None }
    }

    pub fn forward(&mut self, mut unnamed: Unnamed) -> Result<(), Stopped<'a>> {
        let (changes, mut syncs) = (self.changes, self.history.syncs_for_landing(self.project));
        self.swapped = Some(BTreeSet::new());
        let writing = |path: &ProjectPath, cause: io::Error| Error::io(format_args!("write {path}"), cause);
        unnamed.retain(|index, file| self.temporary(*index).and_then(|it| it.dir.link(file, &it.name)).is_ok());
        for (index, change) in changes.iter().enumerate().filter(|(index, _)| !unnamed.contains_key(index)) {
            if let Some(after) = &change.after {
                let written = self.write_temporary(index, after, predecessor(change), &mut syncs);
                written.map_err(|cause| writing(&change.path, cause))?;
            }
        }
        syncs.finish().cannot("sync the new files")?;
        // The syncs took a while. Looking again now keeps most late writers from ever seeing the change.
        for change in changes {
            if !is(
                &self.project.inspect_expecting(&change.path, change.before.as_ref().as_slice())?,
                change.before.as_ref(),
            ) {
                return Err(Stopped::Overtaken(change));
            }
        }
        let (removals, others): (Vec<_>, Vec<_>) =
            (0..changes.len()).partition(|index| changes[*index].after.is_none());
        removals.into_iter().try_for_each(|index| self.swap_in(index))?;
        for (directory, _) in &self.intent.vacated {
            // One that has gained a file stays. If it is in the way, the file that wants its place finds out.
            match self.place(directory).and_then(|place| place.dir.remove_dir(&place.name)) {
                Err(cause) if cause.kind() != io::ErrorKind::DirectoryNotEmpty => {
                    return Err(writing(directory, cause).into());
                }
                _ => {}
            }
        }
        for directory in &self.intent.made {
            self.place(directory)
                .and_then(|place| place.dir.make_dir(&place.name, 0o777))
                .map_err(|cause| writing(directory, cause))?;
        }
        others.into_iter().try_for_each(|index| self.swap_in(index))?;
        // On btrfs, a sync of a file without a name does not count for it once it has one.
        let mut syncs = self.history.syncs_for_landing(self.project);
        unnamed.into_values().try_for_each(|file| syncs.add(file)).cannot("sync the new files")?;
        Ok(self.sync_directories(syncs)?)
    }

    fn swap_in(&mut self, index: usize) -> Result<(), Stopped<'a>> {
        let change = &self.changes[index];
        match self.try_swap_in(index) {
            Ok(true) => Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::ResourceBusy => {
                Err(Error::from(ChangeError::MountPoint(change.path.clone())).into())
            }
            Err(cause) if !matches!(cause.kind(), io::ErrorKind::AlreadyExists | io::ErrorKind::NotFound) => {
                Err(Error::io(format_args!("write {}", change.path), cause).into())
            }
            // So exFAT refuses a name such as `a:b`.
            Err(cause)
                if cause.kind() == io::ErrorKind::NotFound
                    && change.before.is_none()
                    && self.place(&change.path).is_ok() =>
            {
                Err(Error::io(format_args!("write {}", change.path), io::ErrorKind::InvalidFilename.into()).into())
            }
            _ => Err(Stopped::Overtaken(change)),
        }
    }

    /// False if the file was not as expected; it is then back in its place.
    fn try_swap_in(&mut self, index: usize) -> io::Result<bool> {
        let change = &self.changes[index];
        let (target, temporary) = (self.place(&change.path)?, self.temporary(index)?);
        let displaced = match (&change.before, &change.after) {
            (_, None) => {
                target.dir.rename_new(&target.name, &temporary.dir, &temporary.name).map(|()| Displaced::Swapped)?
            }
            (None, _) => {
                temporary.dir.rename_new(&temporary.name, &target.dir, &target.name).map(|()| Displaced::Gone)?
            }
            _ => temporary.replace(&target)?,
        };
        self.swapped.get_or_insert_default().insert(index);
        let is_as_expected = match displaced {
            Displaced::Swapped => is(&self.look_at(&temporary, index)?, change.before.as_ref()),
            Displaced::Unnamed(file) => !self.rescue(index, file)?,
            Displaced::Gone => true,
        };
        if is_as_expected {
            return Ok(true);
        }
        match change.after {
            None => temporary.dir.rename_new(&temporary.name, &target.dir, &target.name)?,
            Some(_) => drop(temporary.replace(&target)?),
        }
        self.swapped.get_or_insert_default().remove(&index);
        Ok(false)
    }

    /// If someone has written to the displaced `file`, which has no name, copies it to the temporary one and gives true.
    fn rescue(&self, index: usize, mut file: File) -> io::Result<bool> {
        let (change, mut bytes) = (&self.changes[index], Vec::new());
        let Some(before) = &change.before else { return Ok(false) };
        // A file system may answer for such a file with an error, with nothing, or with its successor.
        let is_known = |bytes: &[u8]| [before].into_iter().chain(&change.after).any(|side| *side.bytes == *bytes);
        if file.read_to_end(&mut bytes).is_err() || bytes.is_empty() || is_known(&bytes) {
            return Ok(false);
        }
        let mut syncs = Syncs::default();
        self.write_temporary(index, &self.project.content(bytes, before.mode), Some(&change.path), &mut syncs)?;
        syncs.finish().map(|()| true)
    }

    /// Writes `content` under the file's temporary name, with the owner and extended attributes of the file `like`.
    pub fn write_temporary(
        &self,
        index: usize,
        content: &Content,
        like: Option<&ProjectPath>,
        syncs: &mut Syncs,
    ) -> io::Result<()> {
        let NameInDir { dir, name } = self.temporary(index)?;
        if content.mode.is_symlink() {
            return dir.symlink(&name, &content.bytes).and_then(|()| syncs.add_dir(dir));
        }
        let file = dir.create_new(&name, 0o600)?;
        fill(self.project, &file, content, &self.changes[index], like).and_then(|()| syncs.add(file))
    }

    pub fn sync_directories(&self, mut syncs: Syncs) -> Result<()> {
        let Intent { files, made, vacated, .. } = self.intent;
        let named =
            files.iter().map(|file| &file.path).chain(made).chain(vacated.iter().map(|(directory, _)| directory));
        let directories: BTreeSet<_> =
            named.map(ProjectPath::parent).chain(files.iter().map(|file| file.holding.clone())).collect();
        for directory in &directories {
            let dir = disk::if_present(self.project.dir.descend(directory.as_str()));
            dir.and_then(|dir| dir.map_or(Ok(()), |dir| syncs.add_dir(dir)))
                .cannot(format_args!("sync the directory {directory}"))?;
        }
        syncs.finish().cannot("sync the changed directories")
    }

    /// Removes what is under the temporary names. Bytes there that someone else wrote are kept, and `tell` says where.
    pub fn remove_temporaries(&self, tell: impl Fn(Notice)) -> Result<()> {
        for (index, file) in self.intent.files.iter().enumerate() {
            let removing = format_args!("remove a temporary file in {}", file.holding);
            let Some(temporary) = disk::if_present(self.temporary(index)).cannot(removing)? else { continue };
            let kept = match self.look_at(&temporary, index).cannot(removing)? {
                DiskEntry::Missing => continue,
                DiskEntry::File(found) if self.is_own(index, &found.content) => None,
                DiskEntry::File(found) => Some(self.keep(index, "late", &found.content)?),
                // What cannot be copied stays where it is.
                _ => {
                    let place = self.project.root.join(file.holding.as_str()).join(&temporary.name);
                    tell(Notice::Displaced { path: file.path.clone(), place, is_a_copy: false });
                    continue;
                }
            };
            temporary.dir.remove_file(&temporary.name).cannot(removing)?;
            if let Some(kept) = kept {
                tell(Notice::Displaced { path: file.path.clone(), place: kept.into(), is_a_copy: true });
            }
        }
        Ok(())
    }

    /// Whether the gate put those bytes under the temporary name: either version, or the start of one.
    fn is_own(&self, index: usize, found: &Content) -> bool {
        let file = &self.intent.files[index];
        [file.before, file.after].iter().flatten().any(|state| state.version == found.version)
            || self.is_unfinished(index, found)
    }

    pub fn is_unfinished(&self, index: usize, found: &Content) -> bool {
        let sides = self.changes.get(index).into_iter().flat_map(|change| [&change.before, &change.after]).flatten();
        // After a power cut, a file that was never synced may have its length but not its bytes.
        let written = &found.bytes[..found.bytes.iter().position(|byte| *byte == 0).unwrap_or(found.bytes.len())];
        let is_start = |whole: &Content| {
            whole.bytes.starts_with(&found.bytes)
                || (found.bytes[written.len()..].iter().all(|byte| *byte == 0) && whole.bytes.starts_with(written))
        };
        !self.swapped.as_ref().is_some_and(|swapped| swapped.contains(&index)) && sides.into_iter().any(is_start)
    }

    /// Saves bytes in the history's directory, and gives their path.
    pub fn keep(&self, index: usize, label: &str, content: &Content) -> Result<String> {
        let name = self.intent.files[index].path.name();
        let name = format!(
            "displaced/{}-{index}-{label}-{}",
            self.intent.nonce,
            &name[name.ceil_char_boundary(name.len().saturating_sub(100))..]
        );
        Ok(self.history.write_state(&name, &content.bytes, disk::Durability::Synced)?.display().to_string())
    }

    pub fn look_at(&self, place: &NameInDir, index: usize) -> io::Result<DiskEntry> {
        let likely: Vec<_> =
            self.changes.get(index).into_iter().flat_map(|change| [&change.before, &change.after]).flatten().collect();
        self.project.inspect_in(&place.dir, &place.name, &likely)
    }

    pub fn place(&self, path: &ProjectPath) -> io::Result<NameInDir> {
        Ok(NameInDir {
            dir: self.project.dir.descend(path.parent().as_str())?.on_behalf_of_its_owner(),
            name: path.name().to_owned(),
        })
    }

    pub fn temporary(&self, index: usize) -> io::Result<NameInDir> {
        let dir = self.project.dir.descend(self.intent.files[index].holding.as_str())?.on_behalf_of_its_owner();
        Ok(NameInDir { dir, name: format!(".editgate-{}-{index}.tmp", self.intent.nonce) })
    }
}

impl NameInDir {
    /// Puts this file at `target`.
    pub fn replace(&self, target: &NameInDir) -> io::Result<Displaced> {
        self.dir.displace(&self.name, &target.dir, &target.name)
    }
}

/// Whether `entry` is that content, mode included. A directory counts as no file.
pub(super) fn is(entry: &DiskEntry, content: Option<&Content>) -> bool {
    match (entry, content) {
        (DiskEntry::File(file), Some(content)) => file.content == *content,
        (DiskEntry::Missing | DiskEntry::Directory, None) => true,
        _ => false,
    }
}
