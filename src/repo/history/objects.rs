//! Reading revisions, trees and blobs, and writing loose objects.

use std::io::{self, BufRead, Read, Write};

use gix::objs::{self, Find};
use gix::{ObjectId, zlib};

use super::{History, Keep, Record, in_directory};
use crate::base::disk::{self, Dir, Durability};
use crate::base::{Content, Mode, ProjectPath, Result, Revision, State, Version};
use crate::content::change::Change;
use crate::repo::git;

/// An object as its loose file has it.
pub(super) struct Loose {
    pub id: ObjectId,
    pub bytes: Vec<u8>,
}

/// Setting up zlib costs more than compressing a small object. So the first few bytes of a revision are left uncompressed
/// until the history is packed, and one zlib serves all the rest. gix's `deflate::Write` would set one up for each object:
/// it gives up its output only when it is consumed.
pub(super) struct Compressor {
    plain_bytes_left: u16,
    zlib: Option<zlib::stream::deflate::Compress>,
}

impl Compressor {
    pub fn new() -> Compressor {
        Compressor { plain_bytes_left: 32 << 10, zlib: None }
    }

    pub fn blob(&mut self, version: Version, data: &[u8]) -> io::Result<Loose> {
        Ok(Loose { id: version.0, bytes: self.loose(objs::Kind::Blob, data)? })
    }

    pub fn loose(&mut self, kind: objs::Kind, data: &[u8]) -> io::Result<Vec<u8>> {
        use zlib::stream::deflate::{Compress, FlushCompress};
        let header = objs::encode::loose_header(kind, data.len() as u64);
        if let Some(length) = u16::try_from(header.len() + data.len()).ok().filter(|it| *it <= self.plain_bytes_left) {
            self.plain_bytes_left -= length;
            // zlib's header, one last block of the kind `stored`, and the checksum.
            let sum = [&header, data].into_iter().fold(1, zlib_rs::adler32::adler32).to_be_bytes();
            return Ok(
                [&[0x78, 1, 1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), &header, data, &sum].concat()
            );
        }
        let zlib = self.zlib.get_or_insert_with(|| Compress::new(zlib::Compression::BEST_SPEED));
        zlib.reset();
        let (mut loose, mut piece) = (Vec::new(), [0; 16 << 10]);
        for (mut input, flush) in [(header.as_slice(), FlushCompress::None), (data, FlushCompress::Finish)] {
            loop {
                let (read, written) = (zlib.total_in(), zlib.total_out());
                let status = zlib.compress(input, &mut piece, flush).map_err(io::Error::other)?;
                input = &input[(zlib.total_in() - read) as usize..];
                loose.write_all(&piece[..(zlib.total_out() - written) as usize])?;
                if status == zlib::Status::StreamEnd || (input.is_empty() && flush == FlushCompress::None) {
                    break;
                }
            }
        }
        Ok(loose)
    }
}

fn inflates_to(mut compressed: impl BufRead, mut wanted: impl Read) -> io::Result<bool> {
    let (mut state, mut piece, mut expected) = (zlib::Decompress::new(), [0; 8 << 10], [0; 8 << 10]);
    loop {
        let (read, written) = (state.total_in(), state.total_out());
        let status = state.decompress(compressed.fill_buf()?, &mut piece, zlib::FlushDecompress::None);
        let (read, written) = ((state.total_in() - read) as usize, (state.total_out() - written) as usize);
        compressed.consume(read);
        wanted.read_exact(&mut expected[..written])?;
        match status {
            _ if piece[..written] != expected[..written] => return Ok(false),
            Ok(zlib::Status::StreamEnd) => {
                return Ok(wanted.read(&mut expected)? == 0 && compressed.fill_buf()?.is_empty());
            }
            Ok(_) if read + written > 0 => {}
            _ => return Ok(false),
        }
    }
}

pub(super) fn loose_name(id: &gix::oid) -> String {
    let hex = id.to_string();
    format!("objects/{}/{}", &hex[..2], &hex[2..])
}

impl History {
    pub(super) fn odb(&self) -> Result<&gix::odb::Handle> {
        if let Some(odb) = self.odb.get() {
            return Ok(odb);
        }
        let odb = git::objects_of(&self.path, self.hash).map_err(|cause| self.damaged(cause))?;
        Ok(self.odb.get_or_init(|| odb))
    }

    /// The object's bytes; `None` if there is no such object.
    fn object(&self, id: &gix::oid, kind: objs::Kind) -> Result<Option<Vec<u8>>> {
        if id.kind() != self.hash {
            return Err(self.damaged("its object format is not the project's"));
        }
        let mut buffer = Vec::new();
        let length = match self.odb()?.try_find(id, &mut buffer) {
            Ok(Some(found)) if found.kind == kind => found.data.len(),
            Ok(Some(_)) => return Err(self.damaged(format_args!("{id} is not a {kind}"))),
            Ok(None) => return Ok(None),
            Err(cause) => return Err(self.damaged(format_args!("the {kind} {id} cannot be read ({cause})"))),
        };
        buffer.truncate(length);
        Ok(Some(buffer))
    }

    /// A revision's tree and record; `None` if `gc --keep` dropped it.
    fn find_commit(&self, revision: Revision) -> Result<Option<(ObjectId, Record)>> {
        let Some(bytes) = self.object(&revision.0, objs::Kind::Commit)? else {
            return if self.boundary()?.is_some() { Ok(None) } else { Err(self.missing(revision)) };
        };
        let parse = || {
            let commit = objs::CommitRef::from_bytes(&bytes, self.hash).ok()?;
            let record = Record::from_message(&String::from_utf8_lossy(commit.message))?;
            let (time, parent) = (commit.time().ok()?.seconds, commit.parents().next().map(Revision));
            Some((commit.tree(), Record { time, parent, ..record }))
        };
        parse().map(Some).ok_or_else(|| self.damaged(format_args!("revision {revision} is malformed")))
    }

    fn missing(&self, revision: Revision) -> crate::base::Error {
        self.damaged(format_args!("revision {revision} is missing"))
    }

    /// `None` if `gc --keep` dropped it.
    pub fn find_record(&self, revision: Revision) -> Result<Option<Record>> {
        Ok(self.find_commit(revision)?.map(|(_, record)| record))
    }

    pub fn record(&self, revision: Revision) -> Result<Record> {
        self.find_record(revision)?.ok_or_else(|| self.missing(revision))
    }

    pub(super) fn tree_of(&self, revision: Revision) -> Result<ObjectId> {
        if let Some((_, tree)) = self.last_tree.get().filter(|(of, _)| *of == revision) {
            return Ok(tree);
        }
        let (tree, _) = self.find_commit(revision)?.ok_or_else(|| self.missing(revision))?;
        self.last_tree.set(Some((revision, tree)));
        Ok(tree)
    }

    /// `from` and the revisions before it, newest first, down to the root commit or as far as `gc` kept them.
    pub fn walk(&self, from: Revision) -> Result<impl Iterator<Item = Result<(Revision, Record)>>> {
        let (boundary, mut next) = (self.boundary()?, Some(from));
        Ok(std::iter::from_fn(move || {
            let revision = next.take()?;
            let record = self.record(revision);
            next = record.as_ref().ok().and_then(|record| record.parent).filter(|_| Some(revision) != boundary);
            Some(record.map(|record| (revision, record)))
        }))
    }

    /// Whether `revision` is `from` or one before it, as far as they can be read.
    pub fn reaches(&self, from: Revision, revision: Revision) -> bool {
        from == revision || self.walk(from).is_ok_and(|walk| walk.flatten().any(|(other, _)| other == revision))
    }

    /// A session's revisions, newest first, without a look at anybody else's.
    pub fn walk_session(&self, session: &str) -> Result<impl Iterator<Item = Result<(Revision, Record)>>> {
        let mut next = self.last_of_session(session)?;
        Ok(std::iter::from_fn(move || {
            let revision = next.take()?;
            let record = self.find_record(revision).transpose()?;
            next = record.as_ref().ok().and_then(|record| record.previous);
            Some(record.map(|record| (revision, record)))
        }))
    }

    /// A file in a revision's tree, with the mode that git has for it.
    pub fn state_in(&self, revision: Revision, path: &ProjectPath) -> Result<Option<State>> {
        let entry =
            self.trees.entry(self.odb()?, self.tree_of(revision)?, path).map_err(|cause| self.damaged(cause))?;
        Ok(entry.and_then(|(kind, id)| Some(State { version: Version(id), mode: mode_in_tree(kind)? })))
    }

    /// Every file in a revision's tree, with the mode that git has for it.
    pub(super) fn files_in(&self, revision: Revision) -> Result<Vec<(ProjectPath, Mode)>> {
        use gix::traverse::tree::{Recorder, depthfirst};
        let mut found = Recorder::default();
        depthfirst(self.tree_of(revision)?, depthfirst::State::default(), self.odb()?, &mut found)
            .map_err(|cause| self.damaged(cause))?;
        let files = found.records.iter().filter_map(|entry| {
            Some((ProjectPath::new(&entry.filepath.to_string())?, mode_in_tree(entry.mode.kind())?))
        });
        Ok(files.collect())
    }

    /// `None` if the history does not have that version.
    pub(super) fn find_blob(&self, version: Version) -> Result<Option<Vec<u8>>> {
        let is_sound = |bytes: &Vec<u8>| Version::of(self.hash, bytes) == version;
        let fault = match self.object(&version.0, objs::Kind::Blob) {
            Ok(Some(bytes)) if is_sound(&bytes) => return Ok(Some(bytes)),
            Ok(Some(_)) => Err(self.damaged(format_args!("the blob {version} is corrupt"))),
            other => other,
        };
        [Keep::Rescued, Keep::Private]
            .into_iter()
            .find_map(|keep| self.copies().get(keep, version))
            .map_or(fault, |bytes| Ok(Some(bytes)))
    }

    pub fn has_blob(&self, version: Version) -> bool {
        matches!(self.find_blob(version), Ok(Some(_)))
    }

    /// Whether git would read exactly these bytes from a loose file. It compares piece by piece, in little memory.
    pub(super) fn has_sound_loose_blob(&self, content: &Content) -> bool {
        let may_hide_it = |name: &String| {
            let index = gix::odb::pack::index::File::at(self.path().join("objects/pack").join(name), self.hash);
            !index.is_ok_and(|index| index.lookup(content.version.0).is_none())
        };
        let header = objs::encode::loose_header(objs::Kind::Blob, content.bytes.len() as u64);
        self.dir.open_to_read(&loose_name(&content.version.0)).is_ok_and(|file| {
            inflates_to(io::BufReader::new(file), Read::chain(header.as_slice(), content.bytes.as_slice()))
                .unwrap_or(false)
        }) && self
            .dir
            .list("objects/pack")
            .is_ok_and(|all| !all.iter().filter(|name| name.ends_with(".idx")).any(may_hide_it))
    }

    /// Durably stores bytes whose blob is missing or damaged.
    pub(super) fn rescue(&self, content: &Content) -> Result<()> {
        self.written(self.copies().put(Keep::Rescued, content.version, &content.bytes, Durability::Synced))?;
        self.written(Compressor::new().blob(content.version, &content.bytes).and_then(|blob| blob.write(&self.dir)))
    }

    /// The bytes of a state that a revision names. That they are missing is an error, never an absent file.
    pub fn content(&self, state: Option<State>) -> Result<Option<Content>> {
        let Some(State { version, mode }) = state else { return Ok(None) };
        let bytes =
            self.find_blob(version)?.ok_or_else(|| self.damaged(format_args!("the blob {version} is missing")))?;
        Ok(Some(Content { bytes: bytes.into(), version, mode }))
    }

    pub fn change(&self, path: &ProjectPath, before: Option<State>, after: Option<State>) -> Result<Change> {
        Ok(Change::new(path.clone(), self.content(before)?, self.content(after)?))
    }
}

impl Loose {
    pub fn write(&self, history: &Dir) -> io::Result<()> {
        Unpublished::write(history, std::slice::from_ref(self))?.publish()
    }
}

/// Loose objects under temporary names, which git ignores. Dropping it removes them.
pub(super) struct Unpublished<'a> {
    history: &'a Dir,
    /// Each with the name that it is to have.
    files: Vec<(String, String)>,
}

impl<'a> Unpublished<'a> {
    /// Leaves out an object whose file is already just that: one that a crash left empty is no object.
    pub fn write(history: &'a Dir, objects: &[Loose]) -> io::Result<Unpublished<'a>> {
        let mut written = Unpublished { history, files: Vec::new() };
        for object in objects {
            let name = loose_name(&object.id);
            if history.read(&name).is_ok_and(|present| present.as_ref() == Some(&object.bytes)) {
                continue;
            }
            // Beside its place, so that the directory is made now, and git does not remove it as empty.
            let hex = object.id.to_string();
            let temporary = format!("objects/{}/tmp_obj_{}", &hex[..2], &hex[2..]);
            let write = || history.write_temporary(&temporary, &object.bytes, Durability::Cached);
            in_directory(history, &name, Durability::Cached, write)?;
            written.files.push((temporary, name));
        }
        Ok(written)
    }

    pub fn publish(mut self) -> io::Result<()> {
        while let Some((temporary, name)) = self.files.last() {
            self.history.rename(temporary, self.history, name)?;
            self.files.pop();
        }
        Ok(())
    }
}

/// Removes those that a crash has left behind. The caller holds the history's lock.
pub(super) fn remove_unpublished(history: &Dir) -> io::Result<()> {
    for directory in history.list("objects")?.into_iter().filter(|name| name.len() == 2) {
        let names = history.list(&format!("objects/{directory}"))?;
        for name in names.iter().filter(|name| name.starts_with("tmp_obj_")) {
            history.remove_file(&format!("objects/{directory}/{name}"))?;
        }
    }
    Ok(())
}

impl Drop for Unpublished<'_> {
    fn drop(&mut self) {
        self.files.iter().for_each(|(temporary, _)| drop(self.history.remove_file(temporary)));
    }
}

/// The objects of the revisions that are about to land.
pub(crate) struct NewObjects(pub(super) Vec<Loose>);

impl NewObjects {
    /// Writes their files while `land` waits for the disk. It is given the function that shows them to git, which it may
    /// call once the journal has them: before that, a power cut could leave one empty for good.
    pub fn write_during<T>(
        &self,
        history: &History,
        land: impl FnOnce(Box<dyn FnOnce() -> Result<()> + '_>) -> T,
    ) -> T {
        let dir = &history.dir;
        disk::in_background(
            || Unpublished::write(dir, &self.0),
            |written| land(Box::new(|| history.written(written().and_then(Unpublished::publish)))),
        )
    }
}

/// What stands for the mode of a file whose bytes are no git object.
pub(super) fn private_mode() -> Mode {
    Mode::file(0o600)
}

pub(super) fn mode_in_tree(kind: objs::tree::EntryKind) -> Option<Mode> {
    Mode::from_git(kind).or((kind == objs::tree::EntryKind::Commit).then(private_mode))
}
