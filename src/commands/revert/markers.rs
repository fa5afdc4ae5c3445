//! Conflict markers in what an undo writes: there when they are asked for, and not when they are from the middle of a merge.

use gix::bstr::ByteSlice;

use super::reversal::Reversal;
use crate::base::{Content, Notice, Result, Revision};
use crate::content::text::{self, Merged};
use crate::record::turn::began_in_a_merge;
use crate::repo::history::Record;

impl Reversal<'_> {
    /// Merges each revision's old side into the files where later lines overlap it.
    pub fn mark_conflicts(&mut self, revisions: &[(Revision, Record)]) -> Result<()> {
        for conflict in &self.conflicts {
            let Some(now) = self.files.get_mut(&conflict.path).and_then(|it| it.after.as_mut()) else { continue };
            let declared = self.project.declared_encoding(&conflict.path, None).ok().flatten();
            for (revision, record) in revisions {
                for file in record.files.iter().filter(|file| conflict.names.contains(&file.path)) {
                    let sides = self.history.content(file.before)?.zip(self.history.content(file.after)?);
                    let Some((before, after)) = sides else { continue };
                    let labels = ["now", &format!("before {}", revision.short())];
                    if let Merged::Clean(bytes) | Merged::Conflict { marked: bytes, .. } =
                        text::merge_in_our_endings(&after.bytes, &now.bytes, &before.bytes, declared, labels)
                    {
                        *now = self.project.content(bytes, now.mode);
                    }
                }
            }
        }
        Ok(())
    }

    /// Leaves the files in which the revisions settled a conflict of git's, unless that merge is still under way and began
    /// before their turn.
    pub fn keep_resolutions(&mut self, revisions: &[(Revision, Record)]) -> Result<Option<Notice>> {
        let (project, commits, mut paths) = (self.project, self.project.commits()?, Vec::new());
        let count = |bytes: &[u8]| bytes.lines().filter(|line| line.starts_with(b"<<<<<<< HEAD")).count();
        let markers = |side: &Option<Content>| side.as_ref().map_or(0, |it| count(&it.bytes));
        for (path, change) in self.files.iter_mut().filter(|(_, it)| markers(&it.after) > markers(&it.before)) {
            let oldest = revisions.iter().rfind(|(_, it)| it.files.iter().any(|file| file.path == *path));
            let Some((_, Record { turn, project: then, .. })) = oldest else { continue };
            let committed = commits.state(then.commit, path).ok().flatten().and_then(|it| commits.blob(it.version));
            let is_from_within = match project.is_merging() {
                true => turn.as_ref().is_some_and(|turn| !began_in_a_merge(self.history, turn)),
                false => then.commit != project.head().commit,
            };
            if is_from_within && committed.is_some_and(|bytes| count(&bytes) == 0) {
                change.after.clone_from(&change.before);
                paths.push(path.clone());
            }
        }
        Ok((!paths.is_empty()).then(|| Notice::ResolutionKept { paths, is_under_way: project.is_merging() }))
    }
}
