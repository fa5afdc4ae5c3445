//! Packing, emptying the journal, and dropping what nobody needs any more.
//!
//! The slow steps take no [`Locked`], so they hold up no edit. They cannot race with one either: packing never
//! prunes, and a landing writes every object that it needs, whether or not a pack has it.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::objects::{Compressor, loose_name};
use super::refs::BRANCH;
use super::session::{SESSIONS, last_modified, views_in};
use super::{Copies, History, Keep, Locked, Transaction, frame, journal, transaction};
use crate::base::disk::{self, Dir, Durability, Lock, Right};
use crate::base::platform::Stat;
use crate::base::platform::process::Priority;
use crate::base::{
    Control, HistoryError, IoContext, OrLog, Refusal, Result, Revision, SystemError, Version, now, stored,
};
use crate::repo::git::{Run, git_command};
use crate::repo::project::Project;

const LOCK_FILE: &str = "gate/upkeep";

/// The right to do upkeep, which one process has at a time.
pub(crate) struct Upkeep {
    path: PathBuf,
    dir: Dir,
    hash: gix::hash::Kind,
    _lock: Lock,
}

/// Sessions and kept bytes that looked unneeded at `time`.
pub(crate) struct Collected {
    time: i64,
    idle_since: i64,
    sessions: Vec<String>,
    /// Any kept bytes may be the only copy of what such a one holds.
    has_damaged_transaction: bool,
    live: HashSet<Version>,
}

/// `git` on the history, whatever the user's config says about hooks, syncing and bare repositories.
pub(super) fn git(history: &Path) -> Command {
    let mut command = git_command(history);
    command.arg("--git-dir=.").args([
        "-c",
        "core.fsync=all",
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        "repack.updateServerInfo=false",
    ]);
    command
}

impl History {
    /// Has git read every object and follow every link between them.
    pub fn check_objects(&self) -> Result<()> {
        git(&self.path).args(["fsck", "--no-dangling", "--no-progress"]).run().map(drop).map_err(
            |failure| match failure.refusal() {
                Refusal::System(SystemError::GitFailed { output, .. }) => {
                    HistoryError::BeyondRepair { history: self.path.clone(), findings: output.clone() }.into()
                }
                _ => failure,
            },
        )
    }
}

impl Upkeep {
    pub fn if_free(project: &Project) -> Result<Option<Upkeep>> {
        let path = History::path_of(project);
        Lock::if_free(Right::Upkeep, &path.join(LOCK_FILE))
            .cannot("lock the history for upkeep")?
            .map(|lock| Upkeep::new(project, lock))
            .transpose()
    }

    pub fn wait_for(project: &Project, control: &Control) -> Result<Upkeep> {
        let lock = History::path_of(project).join(LOCK_FILE);
        Upkeep::new(project, Lock::acquire(Right::Upkeep, &lock, control)?)
    }

    fn new(project: &Project, lock: Lock) -> Result<Upkeep> {
        let path = History::path_of(project);
        Ok(Upkeep { dir: super::open(&path).cannot("open the history")?, path, hash: project.hash, _lock: lock })
    }

    /// The journal as it is now. The caller has settled it, so it ends in a closing mark.
    pub fn journal(&self, _settled: &Locked<'_>) -> Result<Vec<u8>> {
        Ok(self.dir.read(journal::FILE).cannot("read the journal")?.unwrap_or_default())
    }

    /// Packs the loose objects, and merges packs only as far as keeps their number logarithmic.
    pub fn pack_new_objects(&self, priority: Priority) -> Result<()> {
        let mut git = git(&self.path);
        git.args(["repack", "-d", "-q", "--geometric=2", "--threads=1", "--no-write-bitmap-index"]);
        priority.of(&mut git).run().map(drop)
    }

    /// Packs all that is reachable into one pack.
    pub fn pack_all(&self) -> Result<()> {
        // Git takes a loose object in place of a damaged packed one, so this repairs the pack.
        let copies = Copies { history: &self.dir, hash: self.hash };
        let unpack = |version| {
            let Some(bytes) = copies.get(Keep::Rescued, version) else { return Ok(()) };
            Compressor::new().blob(version, &bytes)?.write(&self.dir)
        };
        copies
            .versions(Keep::Rescued)
            .and_then(|all| all.into_iter().try_for_each(unpack))
            .cannot("repair the history")?;
        git(&self.path).args(["repack", "-a", "-d", "-f", "-q", "--no-write-bitmap-index"]).run().map(drop)
    }

    /// Removes unreachable loose objects. With the history locked, none of them is part of a landing.
    pub fn prune(&self, _locked: &Locked<'_>) -> Result<()> {
        git(&self.path).args(["prune", "--expire=now"]).run().map(drop)
    }

    /// Syncs all that `journal` vouches for: its objects, loose or packed, and the removal of its temporary files.
    pub fn make_durable(&self, journal: &[u8], project: &Project) -> Result<()> {
        let sync = || {
            let mut syncs = disk::Syncs::default();
            let mut sync_file =
                |name: &str| disk::if_present(self.dir.open_to_read(name))?.map_or(Ok(()), |file| syncs.add(file));
            let (mut directories, mut working) =
                (BTreeSet::from(["objects".to_owned(), "objects/pack".to_owned()]), BTreeSet::new());
            for frame in frame::frames(journal) {
                if let Some(object) = frame.object(self.hash) {
                    let name = loose_name(&object.id);
                    sync_file(&name)?;
                    directories.extend(name.rsplit_once('/').map(|(above, _)| above.to_owned()));
                }
                working.extend(frame.entry().into_iter().flat_map(|entry| entry.intent.files).map(|file| file.holding));
            }
            self.dir.list("objects/pack")?.iter().try_for_each(|name| sync_file(&format!("objects/pack/{name}")))?;
            directories.iter().try_for_each(|name| sync_file(name))?;
            working
                .iter()
                .filter_map(|path| project.dir.descend(path.as_str()).ok())
                .try_for_each(|dir| syncs.add_dir(dir))?;
            syncs.finish()
        };
        sync().cannot("sync the history")
    }

    /// Takes `journal`, now durable, off the front of the journal.
    pub fn forget(&self, history: &Locked<'_>, journal: &[u8]) -> Result<()> {
        history.set_ref(BRANCH, history.head()?, Durability::Synced)?;
        history.compact_index()?;
        super::objects::remove_unpublished(&self.dir).or_log("remove temporary objects");
        super::upgrade::tidy_up(&self.path).or_log("remove what an upgrade has left");
        let current = self.journal(history)?;
        let Some(rest) = current.strip_prefix(journal) else { return Ok(()) };
        history.written(self.dir.replace(journal::FILE, rest, Durability::Synced))?;
        history.journal()?.close_with(rest)
    }

    /// Finds sessions that have been idle for `idle`, and kept bytes that no other session names.
    pub fn collect(&self, idle: Duration) -> Result<Collected> {
        let time = now();
        let idle_since = time.saturating_sub(idle.as_secs().try_into().unwrap_or(i64::MAX));
        let collect = || {
            let (mut sessions, mut live, mut has_damaged_transaction) = (Vec::new(), HashSet::new(), false);
            for session in self.dir.list(SESSIONS)?.iter().map(|name| format!("{SESSIONS}/{name}")) {
                if self.is_idle(&session, idle_since) {
                    sessions.push(session);
                    continue;
                }
                live.extend(views_in(&self.dir, &session)?.iter().filter_map(|view| view.version));
                let file = self.dir.read(&format!("{session}/{}", transaction::FILE))?;
                let open: Option<Transaction> = file.as_deref().and_then(stored::decode);
                has_damaged_transaction |= file.is_some() && open.is_none();
                for open in open.iter() {
                    let held = open
                        .files
                        .values()
                        .flat_map(|held| held.turns.iter().map(|it| it.1).chain([held.before, held.after]));
                    let keyed =
                        open.keys.iter().flat_map(|key| &key.files).flat_map(|(_, before, after)| [*before, *after]);
                    live.extend(held.chain(keyed).flatten().map(|state| state.version));
                }
            }
            io::Result::Ok(Collected { time, idle_since, sessions, has_damaged_transaction, live })
        };
        collect().cannot("look through the sessions")
    }

    fn is_idle(&self, session: &str, since: i64) -> bool {
        matches!(self.dir.stat(&format!("{session}/{}", transaction::FILE)), Ok(None))
            && last_modified(&self.dir, session) < since
    }

    /// Removes what was collected and has not been used since. Gives the number of sessions.
    pub fn discard(&self, history: &Locked<'_>, collected: &Collected) -> Result<usize> {
        let idle: Vec<_> =
            collected.sessions.iter().filter(|session| self.is_idle(session, collected.idle_since)).collect();
        for session in &idle {
            history.written(std::fs::remove_dir_all(self.path.join(session)))?;
        }
        // A file's time comes from a coarser clock than `time` did, and may lag behind it.
        let is_too_new = |stat: Stat| collected.has_damaged_transaction || stat.mtime.0 >= collected.time - 1;
        history.written(history.copies().drop_others(Keep::ForSession, &collected.live, is_too_new))?;
        Ok(idle.len())
    }

    /// Makes `oldest` the first revision, as in a shallow clone. What live sessions have read is taken out first.
    pub fn cut_before(&self, history: &Locked<'_>, oldest: Revision, collected: &Collected) -> Result<()> {
        for version in &collected.live {
            if let Some(bytes) = history.kept_bytes(*version) {
                history.written(history.copies().put(Keep::ForSession, *version, &bytes, Durability::Cached))?;
            }
        }
        history.written(self.dir.replace("shallow", format!("{oldest}\n").as_bytes(), Durability::Synced))
    }

    /// Bytes on disk.
    pub fn size(&self) -> u64 {
        let entries = ignore::WalkBuilder::new(&self.path).standard_filters(false).build().flatten();
        entries.filter_map(|entry| Some(Stat::at(entry.path()).ok()??.bytes_on_disk)).sum()
    }
}
