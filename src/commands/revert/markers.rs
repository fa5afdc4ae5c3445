//! Conflict markers in what an undo writes: there when they are asked for, and not when they are from the middle of a merge.

use gix::bstr::ByteSlice;
use std::collections::HashSet;

use super::reversal::Reversal;
use crate::base::{Content, Notice, Result, Revision};
use crate::content::text::{self, Hunk, Merged};
use crate::record::turn::began_in_a_merge;
use crate::repo::history::Record;

const START: &[u8] = b"<<<<<<< HEAD";
const END: &[u8] = b"\n>>>>>>> ";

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

    /// Leaves the lines with which the revisions settled a conflict of git's, unless that merge is still under way and began
    /// before their turn.
    pub fn keep_resolutions(&mut self, revisions: &[(Revision, Record)]) -> Result<Option<Notice>> {
        let (project, commits, mut paths) = (self.project, self.project.commits()?, Vec::new());
        let count = |bytes: &[u8]| bytes.lines().filter(|line| line.starts_with(START)).count();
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
                let sides = change.after.as_ref().zip(change.before.as_ref());
                change.after =
                    sides.map(|(after, now)| project.content(resolved_as(&after.bytes, &now.bytes), after.mode));
                paths.push(path.clone());
            }
        }
        Ok((!paths.is_empty()).then(|| Notice::ResolutionKept { paths, is_under_way: project.is_merging() }))
    }

    /// The same for the hunks that it rejects.
    pub fn keep_rejected_resolutions(&mut self) -> Result<Option<Notice>> {
        let ids = HashSet::<_>::from_iter(self.hunks.values().flatten().filter_map(|hunk| hunk.author.revision));
        let revisions =
            Vec::from_iter(ids.into_iter().filter_map(|id| Some((id, self.history.find_record(id).ok()??))));
        self.keep_resolutions(&revisions)
    }
}

/// `marked`, with each conflict as it is settled in `resolved`.
fn resolved_as(marked: &[u8], resolved: &[u8]) -> Vec<u8> {
    let starts = marked
        .find_iter(START)
        .map(|start| start..marked[start..].find(END).map_or(marked.len(), |end| start + end + END.len()));
    let (conflicts, mut text, mut done) = (Vec::from_iter(starts), Vec::new(), 0);
    for Hunk { before_bytes: old, after_bytes: new, .. } in text::hunks(marked, resolved) {
        if conflicts.iter().any(|conflict| old.start <= conflict.end && conflict.start <= old.end) {
            text.extend([&marked[done..old.start], &resolved[new]].concat());
            done = old.end;
        }
    }
    [&text, &marked[done..]].concat()
}
