//! Taking back a transaction that has not reached its commit point. Every step can be repeated after a crash.

use std::io;

use super::swap::{Swap, is};
use crate::base::disk::{self, Syncs};
use crate::base::{Content, IoContext, LeftAlone, Notice, Result};
use crate::repo::project::DiskEntry;

impl Swap<'_> {
    pub(super) fn reverse(&self, tell: impl Fn(Notice)) -> Result<Vec<LeftAlone>> {
        self.project.forget_the_disk();
        let touched =
            (0..self.changes.len()).filter(|index| self.swapped.as_ref().is_none_or(|swapped| swapped.contains(index)));
        let (removals, others): (Vec<_>, Vec<_>) = touched.partition(|index| self.changes[*index].after.is_none());
        let mut left_alone = Vec::new();
        let mut put_back = |index: usize| -> Result<()> {
            let change = &self.changes[index];
            if !self.put_back(index).cannot(format_args!("put {} back", change.path))? {
                let old_bytes = change.before.as_ref().map(|before| self.keep(index, "old", before)).transpose()?;
                let version = self.project.load(&change.path).ok().flatten().map(|now| now.version);
                left_alone.push(LeftAlone { path: change.path.clone(), version, old_bytes });
            }
            Ok(())
        };
        others.into_iter().try_for_each(&mut put_back)?;
        for directory in self.intent.made.iter().rev() {
            match disk::if_present(self.place(directory).and_then(|place| place.dir.remove_dir(&place.name))) {
                Err(cause) if cause.kind() == io::ErrorKind::DirectoryNotEmpty => {}
                other => drop(other.cannot(format_args!("remove the directory {directory}"))?),
            }
        }
        for (directory, mode) in self.intent.vacated.iter().rev() {
            disk::if_present(self.place(directory).and_then(|place| place.dir.make_dir(&place.name, *mode)))
                .cannot(format_args!("put the directory {directory} back"))?;
        }
        removals.into_iter().try_for_each(&mut put_back)?;
        self.project.forget_the_disk();
        self.remove_temporaries(tell)?;
        self.sync_directories(Syncs::default())?;
        Ok(left_alone)
    }

    /// False if the file is at neither version.
    fn put_back(&self, index: usize) -> io::Result<bool> {
        let change = &self.changes[index];
        let Some(target) = disk::if_present(self.place(&change.path))? else { return Ok(change.before.is_none()) };
        let is_there = self.project.as_stored(&change.path).name() == change.path.name();
        let now = if is_there { self.look_at(&target, index)? } else { DiskEntry::Missing };
        let has_bytes_of = |content: &Option<Content>| matches!((&now, content), (DiskEntry::File(file), Some(content)) if file.content.version == content.version);
        if is(&now, change.before.as_ref()) || (has_bytes_of(&change.before) && !is(&now, change.after.as_ref())) {
            return Ok(true);
        }
        if !(has_bytes_of(&change.after) || matches!((&now, &change.after), (DiskEntry::Missing, None))) {
            return Ok(false);
        }
        let temporary = self.temporary(index)?;
        let Some(before) = &change.before else {
            return target.dir.rename(&target.name, &temporary.dir, &temporary.name).map(|()| true);
        };
        let is_displaced = match self.look_at(&temporary, index)? {
            DiskEntry::Missing => false,
            DiskEntry::File(found) if found.content == *before => true,
            DiskEntry::File(found) => {
                Some(found.content.version) != change.after.as_ref().map(|after| after.version)
                    && !self.is_unfinished(index, &found.content)
            }
            _ => true,
        };
        if !is_displaced {
            temporary.dir.remove_file(&temporary.name)?;
            let mut syncs = Syncs::default();
            self.write_temporary(index, before, Some(&change.path), &mut syncs).and_then(|()| syncs.finish())?;
        } else if self.swapped.is_none() {
            // An earlier attempt may have written it, and died before its sync.
            temporary.dir.open_if_regular(&temporary.name)?.map_or(Ok(()), |file| disk::sync(&file))?;
        }
        match change.after {
            None => temporary.dir.rename_new(&temporary.name, &target.dir, &target.name)?,
            Some(_) => drop(temporary.replace(&target)?),
        }
        Ok(true)
    }
}
