//! Taking revisions out of the working files, in memory.

use std::collections::{BTreeMap, HashSet};

use super::{moves_of, to_replace};
use crate::base::{ProjectPath, Result, Revision};
use crate::content::change::Change;
use crate::content::text::{self, Merged};
use crate::repo::history::{FileChange, History, Kind, Record};
use crate::repo::project::Project;

/// The working files while revisions are taken out of them, newest first.
pub(super) struct Reversal<'a> {
    project: &'a Project,
    history: &'a History,
    pub files: BTreeMap<ProjectPath, Change>,
    /// Each with what is in the way.
    pub conflicts: Vec<(ProjectPath, String)>,
    /// Directories to remove if they are left empty.
    pub prune: Vec<ProjectPath>,
    /// The files that were found under a later name, each with that.
    pub followed: Vec<(ProjectPath, ProjectPath)>,
    reversed: HashSet<Revision>,
    /// The revisions walked so far, newest first, each with its moves.
    walked: Vec<(Revision, BTreeMap<ProjectPath, ProjectPath>)>,
}

impl<'a> Reversal<'a> {
    pub fn new(project: &'a Project, history: &'a History) -> Self {
        Reversal {
            project,
            history,
            files: BTreeMap::new(),
            conflicts: Vec::new(),
            prune: Vec::new(),
            followed: Vec::new(),
            reversed: HashSet::new(),
            walked: Vec::new(),
        }
    }

    pub fn take_out(&mut self, revision: Revision, record: &Record) -> Result<()> {
        let mut left = BTreeMap::new();
        for file in &record.files {
            self.load(&file.path, record.kind == Kind::Shell)?;
            left.insert(&file.path, file.clone());
        }
        let later_names = self.later_names(revision, record)?;
        self.followed.extend(later_names.clone());
        self.reversed.insert(revision);
        for (from, to) in &record.moves {
            let (Some(source), Some(target)) = (left.get(from), left.get(to)) else { continue };
            if source.after.is_some() || target.before.is_some() || self.is_there(from) {
                continue;
            }
            let both = FileChange { path: from.clone(), before: source.before, after: target.after };
            if later_names.contains_key(to) {
                // The later move is a conflict. To bring the old name back as well would double the file.
                left.remove(from);
            } else if self.is_there(to) {
                // It goes back as it is now, with whatever has been done to it since.
                self.rename(to, from);
                left.insert(from, both);
                left.remove(to);
            }
        }
        for file in left.into_values().filter(|file| file.before != file.after) {
            match later_names.get(&file.path) {
                Some(name) if file.before.is_none() => {
                    let why = format!("it has been moved to {name} since revision {}, so it stays", revision.short());
                    self.conflicts.push((file.path, why));
                }
                Some(name) => self.take_out_of_file(revision, &FileChange { path: name.clone(), ..file })?,
                None => self.take_out_of_file(revision, &file)?,
            }
        }
        Ok(())
    }

    pub fn load(&mut self, path: &ProjectPath, is_by_a_command: bool) -> Result<()> {
        if !self.files.contains_key(path) {
            let now = to_replace(self.project, path, is_by_a_command)?;
            self.files.insert(path.clone(), Change::new(path.clone(), now.clone(), now));
        }
        Ok(())
    }

    pub fn is_there(&self, path: &ProjectPath) -> bool {
        self.files.get(path).is_some_and(|change| change.after.is_some())
    }

    fn rename(&mut self, from: &ProjectPath, to: &ProjectPath) {
        let Some(source) = self.files.get_mut(from) else { return };
        let moved = (source.after.take(), source.moved_from.take().or(Some(from.clone())));
        if let Some(target) = self.files.get_mut(to) {
            (target.after, target.moved_from) = moved;
        }
    }

    /// Where later moves have taken the revision's files. That costs a walk, so it is asked only for one that differs.
    fn later_names(&mut self, revision: Revision, record: &Record) -> Result<BTreeMap<ProjectPath, ProjectPath>> {
        let may_have_moved =
            |file: &&FileChange| file.after.is_some() && self.files[&file.path].states().1 != file.after;
        let mut names: BTreeMap<_, _> =
            record.files.iter().filter(may_have_moved).map(|file| (file.path.clone(), file.path.clone())).collect();
        if names.is_empty() {
            return Ok(names);
        }
        let start = self.walked.pop().map_or_else(|| self.history.head(), |(oldest, _)| Ok(oldest))?;
        for step in self.history.walk(start)? {
            let (other, record) = step?;
            self.walked.push((other, BTreeMap::from_iter(moves_of(self.history, &record))));
            if other == revision {
                break;
            }
        }
        let later = self.walked.iter().rev().skip(1);
        for (_, moves) in later.filter(|(other, moves)| !moves.is_empty() && !self.reversed.contains(other)) {
            for name in names.values_mut() {
                *name = moves.get(name).unwrap_or(name).clone();
            }
        }
        names.values().try_for_each(|name| self.load(name, record.kind == Kind::Shell))?;
        names.retain(|was, name| was != name && self.is_there(name));
        Ok(names)
    }

    fn take_out_of_file(&mut self, revision: Revision, file: &FileChange) -> Result<()> {
        let Some(change) = self.files.get_mut(&file.path) else { return Ok(()) };
        let version = |state: Option<crate::base::State>| state.map(|state| state.version);
        let now = change.after.clone();
        let now_version = now.as_ref().map(|now| now.version);
        let mut clash = |why: String| self.conflicts.push((file.path.clone(), why));
        let mut content = if now_version == version(file.before) {
            now.clone()
        } else if now_version == version(file.after) {
            self.history.content(file.before)?
        } else {
            match (self.history.content(file.before)?, self.history.content(file.after)?, now.clone()) {
                (Some(before), Some(after), Some(now))
                    if ![&before, &after, &now].iter().any(|side| side.mode.is_symlink()) =>
                {
                    let declared = self.project.declared_encoding(&file.path, None).ok().flatten();
                    let bytes = match text::merge_in_our_endings(
                        &after.bytes,
                        &now.bytes,
                        &before.bytes,
                        declared,
                        ["now", &format!("before {}", revision.short())],
                    ) {
                        Merged::Clean(bytes) => bytes,
                        Merged::Conflict { marked, lines } => {
                            let lines: Vec<_> = lines.iter().take(20).map(ToString::to_string).collect();
                            clash(format!(
                                "later changes overlap revision {} at line {}",
                                revision.short(),
                                lines.join(", ")
                            ));
                            marked
                        }
                        Merged::Binary => {
                            clash("it is binary and has changed since, so it stays as it is".into());
                            now.bytes.to_vec()
                        }
                    };
                    Some(self.project.content(bytes, now.mode))
                }
                (before, _, now) => {
                    let since = if now.is_none() {
                        "deleted"
                    } else if before.is_none() {
                        "changed"
                    } else {
                        "replaced"
                    };
                    clash(format!("it has been {since} since revision {}, so it stays as it is", revision.short()));
                    return Ok(());
                }
            }
        };
        // The mode goes back only if the revision changed it, and nobody has since.
        if let (Some(content), Some(now), Some(before), Some(after)) = (&mut content, &now, file.before, file.after)
            && before.mode.is_symlink() == now.mode.is_symlink()
        {
            content.mode = if now.mode == after.mode { before.mode } else { now.mode };
        } else if let (Some(content), Some(before), true) =
            (&mut content, file.before, version(file.before) == version(file.after))
        {
            content.mode = before.mode;
        }
        change.after = content;
        Ok(())
    }
}
