//! Building new revisions in memory. Nothing is written until the journal takes them.

use std::collections::HashMap;

use gix::ObjectId;
use gix::objs::{self, FindExt, Write as _};

use super::objects::{Compressor, Loose};
use super::{Fact, FileChange, History, Kind, Record, Revision, record};
use crate::outcome::Result;
use crate::project::{Change, Content, Head, Mode, ProjectPath, State, Version, tree_entry};

pub(crate) struct Appender<'a> {
    history: &'a History,
    /// Holds new trees and commits in memory.
    odb: gix::odb::memory::Proxy<gix::odb::Handle>,
    compressor: Compressor,
    blobs: Vec<Loose>,
    tree: ObjectId,
    project: Head,
    pub(super) facts: Vec<Fact>,
    pub(super) parent: Revision,
    pub head: Revision,
}

impl History {
    /// `project` is where the project's own HEAD is now.
    pub fn appender(&self, project: Head) -> Result<Appender<'_>> {
        let head = self.head()?;
        Ok(Appender {
            history: self,
            odb: gix::odb::memory::Proxy::new(self.odb()?.clone(), self.hash),
            compressor: Compressor::new(),
            blobs: Vec::new(),
            tree: self.tree_of(head)?,
            project,
            facts: Vec::new(),
            parent: head,
            head,
        })
    }
}

/// Those that were asked for, and those that show: a file removed here, and the same bytes created there.
fn moves_in(changes: &[Change]) -> Vec<(ProjectPath, ProjectPath)> {
    let removed = changes.iter().filter(|change| change.after.is_none());
    let removed: HashMap<_, _> =
        removed.filter_map(|change| Some((change.before.as_ref()?.version, &change.path))).collect();
    let source = |change: &Change| {
        let alike =
            change.after.as_ref().filter(|_| change.before.is_none()).and_then(|after| removed.get(&after.version));
        Some((change.moved_from.as_ref().or(alike.copied())?.clone(), change.path.clone()))
    };
    changes.iter().filter_map(source).collect()
}

impl Appender<'_> {
    pub fn is_empty(&self) -> bool {
        self.head == self.parent
    }

    /// Adds a revision of kind `observed` for those of the files that the history has otherwise, if any.
    pub fn observe(&mut self, files: &[(&ProjectPath, Option<&Content>)]) -> Result<()> {
        let mut unseen = Vec::new();
        for (path, content) in files {
            let (before, after) = (self.known_state(path)?, content.map(Content::state));
            if before != after {
                unseen.push((FileChange { path: (*path).clone(), before, after }, *content));
            }
            // What the history still has where this file or its directories now stand is gone as well.
            for other in self.in_the_way_of(path)? {
                if !files.iter().any(|(path, _)| **path == other) && !unseen.iter().any(|(file, _)| file.path == other)
                {
                    unseen.push((FileChange { before: self.known_state(&other)?, after: None, path: other }, None));
                }
            }
        }
        let message = match unseen.as_slice() {
            [] => return Ok(()),
            [(file, _)] => format!("found {}", file.path),
            several => format!("found {} files", several.len()),
        };
        self.add(Record { kind: Kind::Observed, message, ..Record::default() }, unseen).map(drop)
    }

    /// Adds the revision of a change, whose old side has been observed. Gives the record as it was completed.
    pub fn change(&mut self, record: Record, changes: &[Change]) -> Result<Record> {
        let files = changes.iter().map(|change| (FileChange::from(change), change.after.as_ref()));
        let previous =
            record.session.as_deref().map(|session| self.history.last_of_session(session)).transpose()?.flatten();
        self.add(Record { previous, moves: moves_in(changes), ..record }, files.collect())
    }

    fn entry(&self, path: &ProjectPath) -> Result<Option<(objs::tree::EntryKind, ObjectId)>> {
        tree_entry(&self.odb, self.tree, path).map_err(|cause| self.history.damaged(cause))
    }

    fn known_state(&self, path: &ProjectPath) -> Result<Option<State>> {
        let state =
            self.entry(path)?.and_then(|(kind, id)| Some(State { version: Version(id), mode: Mode::from_git(kind)? }));
        self.history.with_full_mode(path, state)
    }

    /// Files in the tree above or below `path`.
    fn in_the_way_of(&self, path: &ProjectPath) -> Result<Vec<ProjectPath>> {
        let is_tree =
            |entry: Option<(objs::tree::EntryKind, _)>| entry.map(|(kind, _)| kind == objs::tree::EntryKind::Tree);
        match is_tree(self.entry(path)?) {
            Some(false) => Ok(Vec::new()),
            Some(true) => {
                let mut below = self.history.known_paths()?;
                below.retain(|other| {
                    other.is_within(path) && self.entry(other).is_ok_and(|entry| is_tree(entry) == Some(false))
                });
                Ok(below)
            }
            None => Ok(path
                .ancestors()
                .filter(|above| self.entry(above).is_ok_and(|entry| is_tree(entry) == Some(false)))
                .collect()),
        }
    }

    fn add(&mut self, record: Record, files: Vec<(FileChange, Option<&Content>)>) -> Result<Record> {
        let history = self.history;
        for content in files.iter().filter_map(|(_, content)| *content) {
            let bytes = history.written(self.compressor.loose(objs::Kind::Blob, &content.bytes))?;
            self.blobs.push(Loose { id: content.version.0, bytes });
        }
        let files: Vec<_> = files.into_iter().map(|(file, _)| file).collect();
        self.tree = self.edited_tree(&files).map_err(|cause| history.damaged(cause))?;
        let record =
            Record { files, time: super::now(), parent: Some(self.head), project: self.project.clone(), ..record };
        let commit = record::commit(self.tree, record.parent, record.to_message(), record.time);
        self.head = Revision(self.odb.write(&commit).map_err(|cause| history.damaged(cause))?);
        self.facts.extend(Fact::of(self.head, &record));
        Ok(record)
    }

    fn edited_tree(&self, files: &[FileChange]) -> Result<ObjectId, gix::Error> {
        use objs::tree::EntryKind;
        let root = self.odb.find_tree(&self.tree, &mut Vec::new())?.into();
        let mut editor = objs::tree::Editor::new(root, &self.odb, self.history.hash);
        // Removals go first, since a new file may take the place of a directory, or the other way round.
        for file in files.iter().filter(|file| file.after.is_none()) {
            editor.remove(file.path.as_str().split('/'))?;
        }
        for (path, state) in files.iter().filter_map(|file| Some((&file.path, file.after?))) {
            let kind = match state.mode {
                Mode::SYMLINK => EntryKind::Link,
                mode if mode.is_executable() => EntryKind::BlobExecutable,
                _ => EntryKind::Blob,
            };
            editor.upsert(path.as_str().split('/'), kind, state.version.0)?;
        }
        editor.write(|tree| self.odb.write(tree))
    }

    pub(super) fn take_objects(&mut self) -> Result<Vec<Loose>> {
        let mut objects = std::mem::take(&mut self.blobs);
        for (id, (kind, data)) in self.odb.take_object_memory().unwrap_or_default().iter() {
            objects.push(Loose { id: *id, bytes: self.history.written(self.compressor.loose(*kind, data))? });
        }
        // Hash order would make the sequence of writes differ from run to run.
        objects.sort_by_key(|object| object.id);
        objects.dedup_by_key(|object| object.id);
        Ok(objects)
    }
}
