//! The branch, checkpoints, and the names by which callers point at revisions.

use gix::ObjectId;

use super::{History, Locked, in_directory};
use crate::base::disk::Durability;
use crate::base::{HistoryError, IoContext, Result, Revision};
use crate::repo::git::Run;

pub(super) const BRANCH: &str = "refs/heads/edits";
const SPARE: &str = "gate/branch.spare";
const TAGS: &str = "refs/tags/";

impl History {
    fn refs(&self) -> gix::refs::file::Store {
        gix::refs::file::Store::at(self.path.clone(), self.hash)
    }

    pub fn head(&self) -> Result<Revision> {
        self.known_head
            .get()
            .filter(|_| self.is_locked.get() || self.is_steady.get())
            .map_or_else(|| self.read_head(), Ok)
    }

    pub(super) fn read_head(&self) -> Result<Revision> {
        let branch = self.refs().try_find(BRANCH).ok().flatten();
        self.known_head.set(branch.and_then(|branch| Some(Revision(branch.target.try_id()?.to_owned()))));
        self.known_head.get().ok_or_else(|| self.damaged("its branch `edits` is missing or unreadable"))
    }

    /// For a caller who checks afterwards that nothing has landed: the branch is not read again for each look-up.
    pub fn steadily<T>(&self, compute: impl FnOnce() -> T) -> T {
        self.known_head.take();
        self.is_steady.set(true);
        (compute(), self.is_steady.set(false)).0
    }

    /// Under the history's lock, so a `.lock` file is nobody's. One that a killed git has left goes with a synced write.
    pub(super) fn set_ref(&self, name: &str, revision: Revision, durability: Durability) -> Result<()> {
        self.known_head.take();
        let line = format!("{revision}\n");
        let write = || match durability {
            Durability::Cached => self.dir.swap_in(name, SPARE, line.as_bytes()),
            // This uses up the spare. The journal may now forget the revision in it, so no power cut may bring that back.
            Durability::Synced => {
                self.dir.remove_file(&format!("{name}.lock"))?;
                self.dir.replace_through(name, SPARE, line.as_bytes(), durability)
            }
        };
        self.written(in_directory(&self.dir, name, durability, write))
    }

    /// The oldest revision that `gc --keep` left, if it dropped any. The bytes that it replaced are gone.
    pub fn boundary(&self) -> Result<Option<Revision>> {
        let text = self.dir.read("shallow").cannot("read the history")?.unwrap_or_default();
        Ok(ObjectId::from_hex(text.trim_ascii()).ok().map(Revision))
    }

    /// The revision that git takes `name` for in the history, if any.
    pub fn resolve(&self, name: &str) -> Result<Option<Revision>> {
        self.head()?;
        let options = gix::open::Options::isolated().open_path_as_is(true);
        let repository = gix::open_opts(&self.path, options).map_err(|cause| self.damaged(cause))?;
        // The suffix makes a short id prefer a commit, but would become part of the pattern in `:/text`.
        let spelled = if name.starts_with(":/") { name.to_owned() } else { format!("{name}^{{commit}}") };
        match repository.rev_parse_single(spelled.as_str()) {
            Ok(id) => Ok(Some(Revision(id.detach()))),
            // A name may fail to resolve because something on the way to it cannot be read.
            Err(_) if name.starts_with("edits") => self.walk(self.head()?)?.find_map(Result::err).map_or(Ok(None), Err),
            Err(_) => Ok(None),
        }
    }

    pub fn checkpoints(&self) -> Result<Vec<(String, Revision)>> {
        let refs = self.refs();
        let platform = refs.iter().map_err(|cause| self.damaged(cause))?;
        let all = platform.all().cannot("read the history's checkpoints")?;
        let tag = |reference: gix::refs::Reference| {
            let name = reference.name.as_bstr().to_string().strip_prefix(TAGS)?.to_owned();
            Some((name, Revision(reference.target.try_id()?.to_owned())))
        };
        Ok(all.flatten().filter_map(tag).collect())
    }

    /// Refuses a name that git would not take for a tag, that would hide another name, or that is in use.
    pub fn check_checkpoint_name(&self, name: &str) -> Result<()> {
        let clashes = |other: &str| {
            other == name || other.starts_with(&format!("{name}/")) || name.starts_with(&format!("{other}/"))
        };
        let fault = if gix::validate::reference::name(format!("{TAGS}{name}").as_str().into()).is_err()
            || name.starts_with('-')
            || name.len() > 200
        {
            "git does not allow it as a tag"
        } else if ["edits", "HEAD", "@", "heads/edits"].contains(&name) || name.starts_with("refs/") {
            "it already names a revision"
        } else if name.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            "it could be taken for a revision's id"
        } else if self.checkpoints()?.iter().any(|(other, _)| clashes(other)) {
            "it is in use"
        } else {
            return Ok(());
        };
        Err(HistoryError::BadCheckpointName { name: name.into(), why: fault }.into())
    }
}

impl Locked<'_> {
    pub fn add_checkpoint(&self, name: &str, revision: Revision) -> Result<()> {
        self.set_ref(&format!("{TAGS}{name}"), revision, Durability::Synced)
    }

    pub fn remove_checkpoint(&self, name: &str) -> Result<()> {
        // Git does it, since a plain `git gc` may have moved the tag into `packed-refs`.
        super::upkeep::git(&self.path).args(["update-ref", "-d", &format!("{TAGS}{name}")]).run().map(drop)
    }
}
