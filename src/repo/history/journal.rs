//! The journal: one file that makes a revision durable with two syncs, however many objects it has.
//!
//! A landing appends its objects and its intent, and later a commit mark, which is the commit point. The loose
//! objects, the branch and the index are written without a sync, since [`Journal::replay`] can write them again.
//! A closing mark says that this boot has seen them all; while the file ends in one, nobody reads the rest.
//! Packing makes git's own files durable, and then empties the journal.

use std::fs::File;
use std::io;

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::frame::{self, Frame, frame_bytes, frames};
use super::objects::{Loose, NewObjects};
use super::refs::BRANCH;
use super::{Appender, Fact, History, Locked, View};
use crate::base::disk::{self, Dir, Durability, Syncs};
use crate::base::platform::fs::read_at;
use crate::base::{OrLog, ProjectPath, Result, Revision, SessionId, State, digest};

pub(super) const FILE: &str = "gate/journal";
const OBJECT: u8 = b'O';
const INTENT: u8 = b'I';
const COMMIT: u8 = b'C';
const CLOSE: u8 = b'.';
const BOOT_BYTES: usize = 32;
const CLOSE_BYTES: usize = frame_bytes(BOOT_BYTES + 4) as usize;
const PACK_AFTER_LANDINGS: u32 = 256;
const PACK_AFTER_BYTES: u64 = 32 << 20;

/// What a landing is about to do to the working tree and the session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Intent {
    /// Makes the names of its temporary files unique.
    pub nonce: String,
    pub files: Vec<IntentFile>,
    /// Directories to create, outermost first.
    pub made: Vec<ProjectPath>,
    /// Directories to remove, innermost first, with their permissions.
    pub vacated: Vec<(ProjectPath, u32)>,
    pub session: SessionId,
    pub trace_id: Option<String>,
    pub views: Vec<View>,
    /// The id of the transaction that it commits.
    pub closes: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct IntentFile {
    pub path: ProjectPath,
    pub before: Option<State>,
    pub after: Option<State>,
    /// Where its temporary file is: the nearest directory that exists both before and after.
    pub holding: ProjectPath,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JournalEntry {
    parent: Revision,
    head: Revision,
    facts: Vec<Fact>,
    pub intent: Intent,
    /// Where its frame starts.
    #[serde(skip)]
    offset: u64,
}

/// What [`Journal::replay`] leaves to the caller, since it concerns working files.
pub(crate) struct Replayed {
    pub committed: Vec<JournalEntry>,
    pub interrupted: Option<JournalEntry>,
}

pub(crate) struct Journal<'a> {
    history: &'a Locked<'a>,
    file: File,
    /// Why the file is open only for reading.
    refused: Option<io::ErrorKind>,
    length: u64,
    /// How many landings it holds; `None` unless it ended in this boot's closing mark.
    landings: Option<u32>,
}

/// Why a commit mark is not durable.
pub(crate) enum Unmarked {
    /// It is not in the journal: the change has not landed.
    Absent(crate::base::Error),
    /// It could be neither synced nor taken out again: the change has landed, and may not survive a power cut.
    Unsynced(crate::base::Error),
}

impl History {
    /// Changes with every landing. `None` while one is under way, or has yet to be settled.
    pub fn generation(&self) -> Option<u64> {
        let file = self.dir.open_to_read(FILE).ok()?;
        let length = file.metadata().ok()?.len();
        closed_after(&file, length).map(|_| length)
    }

    /// The generation, unless [`Journal::replay`] has something to do.
    pub fn settled_generation(&self) -> Option<u64> {
        self.generation().filter(|_| self.head_before_rewind().is_none())
    }
}

impl Locked<'_> {
    pub fn journal(&self) -> Result<Journal<'_>> {
        let (file, refused) = match self.dir.open_to_append(FILE) {
            // A history that this user may only read can still be looked at.
            Err(cause) => {
                let kind = cause.kind();
                (self.written(self.dir.open_to_read(FILE).map_err(|_| cause))?, Some(kind))
            }
            Ok(file) => (file, None),
        };
        let length = self.written(file.metadata())?.len();
        Ok(Journal { history: self, landings: closed_after(&file, length), file, refused, length })
    }
}

/// The number of landings, if the journal ends in this boot's closing mark.
fn closed_after(file: &File, length: u64) -> Option<u32> {
    Some(u32::from_le_bytes(closing_mark(file, length)?.strip_prefix(boot().as_bytes())?.try_into().ok()?))
}

fn closing_mark(file: &File, length: u64) -> Option<Vec<u8>> {
    let mut tail = [0; CLOSE_BYTES];
    read_at(file, &mut tail, length.checked_sub(CLOSE_BYTES as u64)?).ok().filter(|read| *read == CLOSE_BYTES)?;
    frames(&tail).next().filter(|frame| frame.tag == CLOSE).map(|mark| mark.payload.to_vec())
}

impl Journal<'_> {
    /// Whether it cannot be written, and no landing was under way when it last was. That may have been before a restart.
    pub fn is_read_only_and_closed(&self) -> bool {
        self.refused.is_some() && closing_mark(&self.file, self.length).is_some()
    }

    pub fn is_due_for_packing(&self) -> bool {
        self.landings >= Some(PACK_AFTER_LANDINGS) || self.length >= PACK_AFTER_BYTES
    }

    /// Makes the new revisions' objects and the intent durable. After this, [`Journal::abandon`] or a commit is due.
    /// `syncs` are waited for at the same time.
    pub fn begin(
        &mut self,
        revisions: Appender<'_>,
        objects: &NewObjects,
        intent: Intent,
        mut syncs: Syncs,
    ) -> Result<JournalEntry> {
        let mut entry =
            JournalEntry { parent: revisions.parent, head: revisions.head, facts: revisions.facts, intent, offset: 0 };
        let json = self.history.written(serde_json::to_vec(&entry).map_err(io::Error::other))?;
        let start = self.length;
        let mut frames: Vec<_> =
            objects.0.iter().map(|object| (OBJECT, [object.id.as_bytes(), &object.bytes])).collect();
        frames.push((INTENT, [&json, &[]]));
        let appended = self.append(&frames).and_then(|()| syncs.add(self.file.try_clone()?));
        if let Err(cause) = appended.and_then(|()| syncs.finish()) {
            // If this fails too, the next command finds an intent on which nothing was done.
            self.cut(start).or_log("take an unfinished entry out of the journal");
            return self.history.written(Err(cause));
        }
        entry.offset = self.length - frame_bytes(json.len());
        Ok(entry)
    }

    /// The commit point.
    pub fn commit(&mut self, entry: &JournalEntry) -> Result<(), Unmarked> {
        let (history, start) = (self.history, self.length);
        history.written(self.append(&[(COMMIT, [entry.head.0.as_bytes(), &[]])])).map_err(Unmarked::Absent)?;
        history.written(disk::sync(&self.file)).map_err(|error| match self.cut(start) {
            Ok(()) => Unmarked::Absent(error),
            Err(_) if self.length == start => Unmarked::Absent(error),
            Err(_) => Unmarked::Unsynced(error),
        })?;
        self.landings = self.landings.map(|landings| landings.saturating_add(1));
        Ok(())
    }

    /// Shows a committed entry to git, and to the session.
    pub fn publish(&self, entry: &JournalEntry) -> Result<()> {
        self.history.set_ref(BRANCH, entry.head, Durability::Cached)?;
        self.history.note_facts(&entry.facts, &[entry.parent], entry.head)?;
        self.history.session_writer(&entry.intent.session).follow(&entry.intent)
    }

    /// Takes out an intent whose files are all old again. Its objects stay, since their loose files may be unsynced.
    pub fn abandon(&mut self, entry: &JournalEntry) -> Result<()> {
        self.history.written(self.cut(entry.offset))
    }

    pub fn close(&mut self) -> Result<()> {
        let landings = *self.landings.get_or_insert(0);
        self.history.written(self.append(&[(CLOSE, [boot().as_bytes(), &landings.to_le_bytes()])]))
    }

    /// For a journal that has just been replaced by `settled`, whose landings need no replay.
    pub(super) fn close_with(&mut self, settled: &[u8]) -> Result<()> {
        self.landings = Some(frames(settled).filter(|frame| frame.tag == COMMIT).count() as u32);
        self.close()
    }

    /// Writes again whatever a crash may have taken from the revisions in the journal, and drops a torn end.
    pub fn replay(&mut self) -> Result<Replayed> {
        let history = self.history;
        let bytes = history.written(history.dir.read(FILE))?.unwrap_or_default();
        let (mut committed, mut interrupted, mut end, mut closed) =
            (Vec::<JournalEntry>::new(), None::<JournalEntry>, 0, false);
        let malformed = || history.damaged("the journal is malformed");
        let frames: Vec<_> = frames(&bytes).collect();
        // All before a commit mark was synced, so a gap there is damage. A later gap is where a write was torn.
        let synced = frames.iter().rfind(|frame| frame.tag == COMMIT).map_or(0, |mark| mark.offset);
        for frame in &frames {
            if frame.offset > end.max(synced) {
                break;
            }
            match frame.tag {
                OBJECT => history.written(frame.object(history.hash).ok_or_else(malformed)?.write(&history.dir))?,
                INTENT => {
                    let entry = frame.entry().ok_or_else(malformed)?;
                    // Only a committed revision gets a successor, even if its mark is unreadable now.
                    committed.extend(interrupted.take().filter(|earlier| earlier.head == entry.parent));
                    interrupted = Some(entry);
                }
                COMMIT => committed.extend(interrupted.take()),
                _ => {}
            }
            closed = frame.tag == CLOSE || (closed && frame.tag != COMMIT);
            end = frame.end();
        }
        // What is published from here on has to be durable first, and so does a history that was just created.
        history.written(self.shorten(end).and_then(|()| self.sync_with_names()))?;
        if let Some(newer) = history.head_before_rewind() {
            history.set_ref(BRANCH, newer, Durability::Synced)?;
        }
        let head = history.head().ok();
        let is_on_branch = |entry: &mut JournalEntry| {
            head.is_some_and(|head| head != entry.parent && history.reaches(head, entry.head))
        };
        if let Some(entry) = interrupted.take_if(is_on_branch) {
            // The branch moves only after the mark is durable, so the mark was there, and has been damaged since.
            history.written(self.append(&[(COMMIT, [entry.head.0.as_bytes(), &[]])]))?;
            committed.push(entry);
        }
        if let Some(last) = committed.last() {
            // A branch that is elsewhere was moved on purpose, or is ahead of a damaged journal.
            if head.is_none_or(|head| head == last.head || committed.iter().any(|entry| entry.parent == head)) {
                history.set_ref(BRANCH, last.head, Durability::Cached)?;
                // Only entries that follow each other without a gap have all the facts since their parents.
                let chain = committed.chunk_by(|older, newer| older.head == newer.parent).last().unwrap_or_default();
                let parents: Vec<_> = chain.iter().map(|entry| entry.parent).collect();
                history.note_facts(chain.iter().flat_map(|entry| &entry.facts), &parents, last.head)?;
            }
            if !closed {
                history.session_writer(&last.intent.session).follow(&last.intent)?;
            }
        }
        self.landings = Some(committed.len() as u32);
        Ok(Replayed { committed, interrupted })
    }

    fn sync_with_names(&self) -> io::Result<()> {
        let mut syncs = Syncs::default();
        syncs.add(self.file.try_clone()?)?;
        syncs.add_dir(self.history.dir.descend("gate")?)?;
        // The directory above the histories' own may be one that this user cannot read.
        let above = self.history.path.ancestors().skip(1).take(2);
        above.filter_map(|dir| Dir::open(dir).ok()).try_for_each(|dir| syncs.add_dir(dir))?;
        syncs.finish()
    }

    fn append(&mut self, frames: &[(u8, [&[u8]; 2])]) -> io::Result<()> {
        self.refused.map_or(Ok(()), Err)?;
        self.length += frame::append(&self.file, frames)?;
        Ok(())
    }

    fn cut(&mut self, length: u64) -> io::Result<()> {
        self.shorten(length).and_then(|()| disk::sync(&self.file))
    }

    fn shorten(&mut self, length: u64) -> io::Result<()> {
        self.refused.map_or(Ok(()), Err)?;
        disk::truncate(&self.file, length).map(|()| self.length = length)
    }
}

fn boot() -> String {
    digest(disk::boot_id())
}

impl Frame<'_> {
    pub(super) fn object(&self, hash: gix::hash::Kind) -> Option<Loose> {
        let (id, bytes) = self.payload.split_at_checked(hash.len_in_bytes()).filter(|_| self.tag == OBJECT)?;
        Some(Loose { id: ObjectId::try_from(id).ok()?, bytes: bytes.to_vec() })
    }

    pub(super) fn entry(&self) -> Option<JournalEntry> {
        let entry: JournalEntry = serde_json::from_slice(Some(self.payload).filter(|_| self.tag == INTENT)?).ok()?;
        Some(JournalEntry { offset: self.offset, ..entry })
    }
}
