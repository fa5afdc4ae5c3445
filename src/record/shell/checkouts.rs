//! What git has checked out during a command: other commits, a merge under way, and stashes. None of it is the
//! command's own work. What the command committed is, by cherry-pick or revert too.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::base::Revision;
use crate::repo::git::Run;
use crate::repo::project::Project;

/// Files in git's directory that show a merge or a rebase to have stopped half way.
const UNDER_WAY: [&str; 2] = ["MERGE_HEAD", "rebase-merge"];
/// What the reflog calls the making of a commit.
const COMMITTING: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];
const MAX_MOVES: usize = 2_000;
const MAX_STASHES: usize = 20;

/// The ids are the project's.
#[derive(Serialize, Deserialize)]
pub(super) struct GitState {
    head: Option<Revision>,
    /// The size of HEAD's reflog, which shows moves that end where they began. 0 with reftables.
    reflog_bytes: u64,
    /// The tree that a merge under way has written, conflict markers included.
    merged: Option<Revision>,
    /// Each with its parents: the commit that it was made on, the index, and perhaps the untracked files.
    stashes: Vec<Vec<Revision>>,
    /// The command may bring in files that a sparse checkout had left out.
    pub names_sparse_checkout: bool,
}

/// Git may have carried the working files from one tree to another.
pub(super) struct Checkout {
    pub from: Option<ObjectId>,
    pub to: Option<ObjectId>,
    /// If not, only the files can tell: the reflog has the same words for `reset --hard` and `reset --soft`.
    pub is_certain: bool,
    /// The commit whose file git starts from where the working one is missing, if that is not `from`.
    pub onto: Option<ObjectId>,
}

impl GitState {
    /// Git is started only in the middle of a merge, and for a command that may apply a stash.
    pub fn before(project: &Project, command: &str) -> GitState {
        let list = ["stash", "list", &format!("--max-count={MAX_STASHES}"), "--format=%H %P"];
        let may_apply = command.contains("stash") && ["pop", "apply", "branch"].iter().any(|it| command.contains(it));
        let stashes = if may_apply { ask(project, &list) } else { Vec::new() };
        let ids = |line: &[u8]| line.fields().filter_map(|id| ObjectId::from_hex(id).ok()).map(Revision).collect();
        let (head, merged) = (project.head().commit.map(Revision), merged(project).map(Revision));
        let reflog_bytes = reflog(project).and_then(|file| file.metadata().ok()).map_or(0, |file| file.len());
        GitState {
            head,
            reflog_bytes,
            merged,
            stashes: stashes.lines().map(ids).collect(),
            names_sparse_checkout: command.contains("sparse-checkout"),
        }
    }

    pub fn head(&self) -> Option<ObjectId> {
        self.head.map(|head| head.0)
    }

    /// Oldest first.
    pub fn checkouts_since(&self, project: &Project) -> Vec<Checkout> {
        let (head, start) = (project.head().commit, self.merged.or(self.head).map(|id| id.0));
        let (mut checkouts, mut open) =
            (Vec::new(), Checkout { from: start, to: start, is_certain: self.merged.is_none(), onto: None });
        let entries = self.new_reflog_entries(project);
        let has_moved = head != self.head() || entries > 1;
        for (commit, action) in if has_moved { moves_since(project, self.head(), entries) } else { Vec::new() } {
            if COMMITTING.contains(&action.as_str()) {
                let next = Checkout { from: Some(commit), to: Some(commit), is_certain: true, onto: None };
                checkouts.push(std::mem::replace(&mut open, next));
            } else {
                (open.to, open.is_certain) = (Some(commit), open.is_certain && action != "reset");
            }
        }
        checkouts.push(Checkout { to: merged(project).or(head), ..open });
        for stash in &self.stashes {
            let id = |at: usize| stash.get(at).map(|id| id.0);
            checkouts.push(Checkout { from: id(1), to: id(0), is_certain: false, onto: head });
            checkouts.push(Checkout { from: None, to: id(3), is_certain: false, onto: None });
        }
        checkouts.retain(|checkout| checkout.from != checkout.to);
        checkouts
    }

    fn new_reflog_entries(&self, project: &Project) -> usize {
        let mut new = Vec::new();
        if let Some(mut file) = reflog(project).and_then(|file| File::open(file).ok()) {
            let _ = file.seek(SeekFrom::Start(self.reflog_bytes)).and_then(|_| file.read_to_end(&mut new));
        }
        new.lines().count()
    }
}

fn reflog(project: &Project) -> Option<PathBuf> {
    Some(project.git.as_ref()?.own.join("logs/HEAD"))
}

/// Where HEAD went from `start`, oldest first, each with the first word of its reflog entry. There are `count` entries,
/// unless git has rewritten the reflog or keeps it in reftables.
fn moves_since(project: &Project, start: Option<ObjectId>, count: usize) -> Vec<(ObjectId, String)> {
    let most = format!("--max-count={MAX_MOVES}");
    let log = ask(project, &["log", "--walk-reflogs", "--no-show-signature", &most, "--format=%H %gs", "HEAD", "--"]);
    let entries = log.lines().filter_map(|line| {
        let mut words = line.split(|byte| matches!(byte, b' ' | b':'));
        Some((ObjectId::from_hex(words.next()?).ok()?, words.next()?.to_str_lossy().into_owned()))
    });
    let entries: Vec<_> = entries.collect();
    let is_start = |at: &usize| entries.get(*at).map(|(commit, _)| *commit) == start;
    let count = [count].into_iter().chain(0..=entries.len()).find(is_start).unwrap_or(0);
    let mut moves: Vec<(ObjectId, String)> = Vec::new();
    for (commit, action) in entries.into_iter().take(count).rev() {
        // Work that is committed and then reset away is as lost as if it had never been committed.
        while action == "reset"
            && moves.pop_if(|(last, action)| *last != commit && COMMITTING.contains(&action.as_str())).is_some()
        {
        }
        // `git stash` resets HEAD to where it is.
        if moves.last().map(|(last, _)| *last).or(start) != Some(commit) {
            moves.push((commit, action));
        }
    }
    moves
}

/// Git before 2.38 does not keep that tree.
fn merged(project: &Project) -> Option<ObjectId> {
    project.git.as_ref().filter(|git| UNDER_WAY.iter().any(|name| git.own.join(name).exists()))?;
    ObjectId::from_hex(ask(project, &["rev-parse", "--verify", "--quiet", "AUTO_MERGE"]).trim_ascii()).ok()
}

/// Nothing where git cannot tell. All that changed then counts as the command's, which loses nothing.
fn ask(project: &Project, args: &[&str]) -> Vec<u8> {
    project.git.as_ref().and_then(|_| project.git().args(args).run().ok()).unwrap_or_default()
}
