//! What git has checked out during a command: other commits, a merge under way, and stashes. None of it is the
//! command's own work. What the command committed is.

use gix::ObjectId;
use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::history::Revision;
use crate::project::{Project, run_git};

/// Files in git's directory that show a merge, rebase, cherry-pick or revert to have stopped half way.
const UNDER_WAY: [&str; 4] = ["MERGE_HEAD", "rebase-merge", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
const MAX_MOVES: usize = 2_000;
const MAX_STASHES: usize = 20;

/// The ids are the project's.
#[derive(Serialize, Deserialize)]
pub(super) struct GitState {
    head: Option<Revision>,
    /// The tree that a merge under way has written, conflict markers included.
    merged: Option<Revision>,
    /// Each with its parents: the commit that it was made on, the index, and perhaps the untracked files.
    stashes: Vec<Vec<Revision>>,
}

/// Git may have carried the working files from one tree to another.
pub(super) struct Checkout {
    pub from: Option<ObjectId>,
    pub to: Option<ObjectId>,
    /// If not, only the files can tell: the reflog has the same words for `reset --hard` and `reset --soft`.
    pub is_certain: bool,
}

impl GitState {
    /// Git is started only in the middle of a merge, and for a command that speaks of a stash.
    pub fn before(project: &Project, command: &str) -> GitState {
        let list = ["stash", "list", &format!("--max-count={MAX_STASHES}"), "--format=%H %P"];
        let stashes = if command.contains("stash") { ask(project, &list) } else { Vec::new() };
        let ids = |line: &[u8]| line.fields().filter_map(|id| ObjectId::from_hex(id).ok()).map(Revision).collect();
        let (head, merged) = (project.head().commit.map(Revision), merged(project).map(Revision));
        GitState { head, merged, stashes: stashes.lines().map(ids).collect() }
    }

    pub fn head(&self) -> Option<ObjectId> {
        self.head.map(|head| head.0)
    }

    /// Oldest first.
    pub fn checkouts_since(&self, project: &Project) -> Vec<Checkout> {
        let (head, start) = (project.head().commit, self.merged.or(self.head).map(|id| id.0));
        let (mut checkouts, mut open) =
            (Vec::new(), Checkout { from: start, to: start, is_certain: self.merged.is_none() });
        for (commit, action) in if head == self.head() { Vec::new() } else { moves_since(project, self.head()) } {
            if action == "commit" {
                let next = Checkout { from: Some(commit), to: Some(commit), is_certain: true };
                checkouts.push(std::mem::replace(&mut open, next));
            } else {
                (open.to, open.is_certain) = (Some(commit), open.is_certain && action != "reset");
            }
        }
        checkouts.push(Checkout { to: merged(project).or(head), ..open });
        for stash in &self.stashes {
            let id = |at: usize| stash.get(at).map(|id| id.0);
            checkouts.push(Checkout { from: id(1), to: id(0), is_certain: false });
            checkouts.push(Checkout { from: None, to: id(3), is_certain: false });
        }
        checkouts.retain(|checkout| checkout.from != checkout.to);
        checkouts
    }
}

/// Where HEAD went after it was last at `start`, oldest first, each with the first word of its reflog entry.
fn moves_since(project: &Project, start: Option<ObjectId>) -> Vec<(ObjectId, String)> {
    let most = format!("--max-count={MAX_MOVES}");
    let log = ask(project, &["log", "--walk-reflogs", "--no-show-signature", &most, "--format=%H %gs", "HEAD", "--"]);
    let entries = log.lines().filter_map(|line| {
        let mut words = line.split(|byte| matches!(byte, b' ' | b':'));
        Some((ObjectId::from_hex(words.next()?).ok()?, words.next()?.to_str_lossy().into_owned()))
    });
    let mut moves: Vec<_> = entries.collect();
    match moves.iter().position(|(commit, _)| Some(*commit) == start) {
        Some(at) => moves.truncate(at),
        None if start.is_some() => moves.clear(),
        None => {}
    }
    moves.reverse();
    // `git stash` resets HEAD to where it is.
    moves.dedup_by_key(|(commit, _)| *commit);
    moves
}

/// Git before 2.38 does not keep that tree.
fn merged(project: &Project) -> Option<ObjectId> {
    project.git.as_ref().filter(|git| UNDER_WAY.iter().any(|name| git.own.join(name).exists()))?;
    ObjectId::from_hex(ask(project, &["rev-parse", "--verify", "--quiet", "AUTO_MERGE"]).trim_ascii()).ok()
}

/// Nothing where git cannot tell. All that changed then counts as the command's, which loses nothing.
fn ask(project: &Project, args: &[&str]) -> Vec<u8> {
    project.git.as_ref().and_then(|_| run_git(project.git().args(args), b"").ok()).unwrap_or_default()
}
