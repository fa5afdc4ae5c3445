//! Building new revisions in memory. Nothing is written until the journal takes them, except a new copy of a blob that
//! turns out to be damaged.

use std::collections::HashSet;
use std::collections::hash_map::{Entry, HashMap};

use gix::ObjectId;
use gix::objs::{self, Find, FindExt, Write as _};

use super::objects::{Compressor, Loose, NewObjects, mode_in_tree};
use super::{Fact, FileChange, History, Keep, Kind, Locked, Record, record};
use crate::base::disk::{self, Durability};
use crate::base::{Content, Mode, ProjectPath, Result, Revision, State, Version, now};
use crate::content::change::{Change, exact_renames};
use crate::repo::git::Head;
use crate::repo::project::Project;
use crate::repo::tree::Ignores;

/// Below this, starting a thread costs more than it saves.
const THREAD_FROM_BYTES: usize = 64 << 10;

pub(crate) struct Appender<'a> {
    history: &'a History,
    /// Holds new trees and commits in memory.
    odb: gix::odb::memory::Proxy<gix::odb::Handle>,
    compressor: Compressor,
    blobs: HashMap<Version, Loose>,
    /// The files that git ignores. Their bytes go to a plain copy, and the tree only has their versions, as links.
    private: HashSet<ProjectPath>,
    tree: ObjectId,
    project: Head,
    pub(super) facts: Vec<Fact>,
    pub(super) parent: Revision,
    pub head: Revision,
    /// Files whose saved copy could not be read, and was stored again.
    pub rescued: Vec<ProjectPath>,
}

impl Locked<'_> {
    /// `project` is where the project's own HEAD is now.
    pub fn appender(&self, project: Head) -> Result<Appender<'_>> {
        let (head, mut odb) = (self.head()?, self.odb()?.clone());
        // Each tree is read once to look a file up, and once to be edited.
        odb.set_object_cache(|| Box::new(gix::odb::pack::cache::object::MemoryCappedHashmap::new(4 << 20)));
        Ok(Appender {
            history: self,
            odb: gix::odb::memory::Proxy::new(odb, self.hash),
            compressor: Compressor::new(),
            blobs: HashMap::new(),
            private: HashSet::new(),
            tree: self.tree_of(head)?,
            project,
            facts: Vec::new(),
            parent: head,
            head,
            rescued: Vec::new(),
        })
    }
}

/// Those that were asked for, and those that show: a file removed here, and the same bytes created there.
fn moves_in(changes: &[Change]) -> Vec<(ProjectPath, ProjectPath)> {
    let asked = changes.iter().filter_map(|change| Some((change.moved_from.clone()?, change.path.clone())));
    let mut moves = Vec::from_iter(asked);
    let named = HashSet::<_>::from_iter(moves.iter().flat_map(|(from, to)| [from, to]));
    let others = Vec::from_iter(changes.iter().filter(|change| !named.contains(&change.path)));
    let shown = exact_renames(&others, |change| change.states());
    moves.extend(shown.into_iter().map(|(to, from)| (others[from].path.clone(), others[to].path.clone())));
    moves
}

impl Appender<'_> {
    pub fn is_empty(&self) -> bool {
        self.head == self.parent
    }

    /// Adds a revision of kind `observed` for the old side of `changes`, where the history has it otherwise, and makes
    /// sure that it can give all of those bytes back. With `is_change_next`, it compresses the new side meanwhile.
    pub fn observe(&mut self, project: &Project, changes: &[Change], is_change_next: bool) -> Result<()> {
        let files: &[_] = &Vec::from_iter(changes.iter().map(|change| (&change.path, change.before.as_ref())));
        let ignores = Ignores::of(project);
        let is_link =
            |change: &Change| [&change.before, &change.after].into_iter().flatten().any(|side| side.mode.is_symlink());
        let private = changes.iter().filter(|change| !is_link(change) && ignores.has(&change.path));
        self.private.extend(private.map(|change| change.path.clone()));
        let new = changes
            .iter()
            .filter(|change| is_change_next && !self.private.contains(&change.path))
            .filter_map(|change| Some((&change.path, change.after.as_ref()?)));
        let new: Vec<_> = new.collect();
        let (mut unseen, mut listed) = (Vec::new(), HashSet::<_>::from_iter(files.iter().map(|it| it.0.clone())));
        let mut copies: Vec<_> = new.iter().map(|(path, content)| (*path, *content, false)).collect();
        for (path, content) in files {
            let (before, after) = (self.known_state(path)?, content.map(Content::state));
            match content {
                Some(content) if self.private.contains(*path) => self.keep_private(content)?,
                _ => copies.extend(content.map(|content| (*path, content, before == after))),
            }
            if before != after {
                unseen.push((FileChange { path: (*path).clone(), before, after }, *content));
            }
            // What the history still has where this file or its directories now stand is gone as well.
            for other in self.in_the_way_of(path)? {
                if listed.insert(other.clone()) {
                    unseen.push((FileChange { before: self.known_state(&other)?, after: None, path: other }, None));
                }
            }
        }
        if new.iter().map(|(_, content)| content.bytes.len()).sum::<usize>() < THREAD_FROM_BYTES {
            self.rescue_damaged(&copies)?;
        } else {
            let compress = || -> std::io::Result<Vec<_>> {
                let mut compressor = Compressor::new();
                new.iter().map(|(_, new)| Ok((new.version, compressor.blob(new.version, &new.bytes)?))).collect()
            };
            let (blobs, checked) = disk::concurrently(compress, || self.rescue_damaged(&copies));
            self.blobs.extend(checked.and(self.history.written(blobs))?);
        }
        let message = match unseen.as_slice() {
            [] => return Ok(()),
            [(file, _)] => format!("found {}", file.path),
            several => format!("found {} files", several.len()),
        };
        let made_ms = unseen.iter().filter_map(|(file, _)| project.made_ms(&file.path)).max();
        self.add(Record { kind: Kind::Observed, message, made_ms, ..Record::default() }, unseen).map(drop)
    }

    fn keep_private(&self, content: &Content) -> Result<()> {
        let copies = self.history.copies();
        if copies.get(Keep::Private, content.version).is_some() {
            return Ok(());
        }
        self.history.written(copies.put(Keep::Private, content.version, &content.bytes, Durability::Synced))
    }

    /// Reads each content's blob, and stores the content again unless the bytes are equal. The flag says that the blob
    /// has to exist. One that is about to be written need not, but a damaged pack that has it would hide the new one.
    fn rescue_damaged(&mut self, copies: &[(&ProjectPath, &Content, bool)]) -> Result<()> {
        let (mut odb, mut buffer) = (self.history.odb()?.clone(), Vec::new());
        // Most new blobs are absent, and each miss would list the packs again.
        odb.refresh_never();
        for (path, content, must_exist) in copies {
            if content.bytes.len() >= THREAD_FROM_BYTES && self.history.has_sound_loose_blob(content) {
                continue;
            }
            let is_sound = odb.try_find(&content.version.0, &mut buffer).is_ok_and(|found| {
                found.map_or(!must_exist, |blob| blob.kind == objs::Kind::Blob && blob.data == *content.bytes)
            });
            if !is_sound && !matches!(self.history.find_blob(content.version), Ok(Some(_))) {
                self.history.rescue(content)?;
                self.rescued.push((*path).clone());
            }
        }
        Ok(())
    }

    /// Adds the revision of a change, whose old side has been observed. Gives the record as it was completed.
    pub fn change(&mut self, record: Record, changes: &[Change]) -> Result<Record> {
        let files = changes.iter().map(|change| (FileChange::from(change), change.after.as_ref()));
        let previous =
            record.session.as_deref().map(|session| self.history.last_of_session(session)).transpose()?.flatten();
        self.add(Record { previous, moves: moves_in(changes), ..record }, files.collect())
    }

    fn entry(&self, path: &ProjectPath) -> Result<Option<(objs::tree::EntryKind, ObjectId)>> {
        self.history.trees.entry(&self.odb, self.tree, path).map_err(|cause| self.history.damaged(cause))
    }

    fn known_state(&self, path: &ProjectPath) -> Result<Option<State>> {
        let state =
            self.entry(path)?.and_then(|(kind, id)| Some(State { version: Version(id), mode: mode_in_tree(kind)? }));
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
        for (path, content) in files.iter().filter_map(|(file, content)| Some((&file.path, (*content)?))) {
            if self.private.contains(path) {
                self.keep_private(content)?;
            } else if let Entry::Vacant(slot) = self.blobs.entry(content.version) {
                slot.insert(history.written(self.compressor.blob(content.version, &content.bytes))?);
            }
        }
        let files: Vec<_> = files.into_iter().map(|(file, _)| file).collect();
        self.tree = self.edited_tree(&files).map_err(|cause| history.damaged(cause))?;
        let record = Record { files, time: now(), parent: Some(self.head), project: self.project.clone(), ..record };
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
                _ if self.private.contains(path) => EntryKind::Commit,
                mode if mode.is_executable() => EntryKind::BlobExecutable,
                _ => EntryKind::Blob,
            };
            editor.upsert(path.as_str().split('/'), kind, state.version.0)?;
        }
        editor.write(|tree| self.odb.write(tree))
    }

    pub fn take_objects(&mut self) -> Result<NewObjects> {
        let mut objects: Vec<_> = std::mem::take(&mut self.blobs).into_values().collect();
        for (id, (kind, data)) in self.odb.take_object_memory().unwrap_or_default().iter() {
            objects.push(Loose { id: *id, bytes: self.history.written(self.compressor.loose(*kind, data))? });
        }
        // Hash order would make the sequence of writes differ from run to run.
        objects.sort_by_key(|object| object.id);
        objects.dedup_by_key(|object| object.id);
        Ok(NewObjects(objects))
    }
}
