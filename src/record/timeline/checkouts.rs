//! What git has checked out between two snapshots: other commits, a merge under way, and stashes. None of it is a
//! command's own work. What a command committed is, by cherry-pick or revert too.
//!
//! All of this is told from git's state, and nothing from a command's words.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::base::Revision;
use crate::record::commits::Made;
use crate::repo::git::Run;
use crate::repo::project::{Commits, Project};
use crate::repo::tree::{Stamp, quick_hash};

/// Files in git's directory that show a merge or a rebase to have stopped half way.
const UNDER_WAY: [&str; 2] = ["MERGE_HEAD", "rebase-merge"];
/// What the reflog calls the making of a commit.
const COMMITTING: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];
/// And that of a commit whose changes are not new.
const REMAKING: [&str; 6] = ["(pick):", "(continue):", "(squash):", "(fixup):", "(reword):", ": Merge made by"];
const MAX_MOVES: usize = 2_000;
const MAX_STASHES: usize = 20;

/// The ids are the project's.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct GitState {
    head: Option<Revision>,
    /// The size of HEAD's reflog, which shows moves that end where they began. 0 with reftables.
    reflog_bytes: u64,
    /// The tree that a merge under way has written, conflict markers included.
    merged: Option<Revision>,
    /// Newest first.
    stashes: Vec<Revision>,
    /// A hash of what says which files a sparse checkout leaves out.
    pub sparse: u64,
}

/// Git may have carried the working files from one tree to another.
pub(super) struct Checkout {
    pub from: Option<ObjectId>,
    pub to: Option<ObjectId>,
    pub proof: Proof,
    /// The commit whose file git starts from where the working one is missing, if that is not `from`.
    pub onto: Option<ObjectId>,
}

/// What it takes to believe that git has carried a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Proof {
    Nothing,
    /// The file has come closer. The reflog has the same words for `reset --hard` and `reset --soft`.
    Likeness,
    /// The file has all of the change. A stash that has been applied shows in no other way.
    Whole,
}

impl GitState {
    /// Git is started only in the middle of a merge, and for reftables.
    pub fn now(project: &Project) -> GitState {
        let Some(git) = &project.git else { return GitState::default() };
        let stashes = match std::fs::read(git.common.join("logs/refs/stash")) {
            Ok(log) => Vec::from_iter(log.lines().rev().filter_map(|line| Some(line.fields().nth(1)?.to_vec()))),
            Err(_) if git.common.join("reftable").is_dir() => {
                ask(project, &["stash", "list", "--format=%H"]).lines().map(<[u8]>::to_vec).collect()
            }
            Err(_) => Vec::new(),
        };
        GitState {
            head: project.head().commit.map(Revision),
            reflog_bytes: reflog(project).and_then(|file| file.metadata().ok()).map_or(0, |file| file.len()),
            merged: merged(project).map(Revision),
            stashes: stashes
                .iter()
                .take(MAX_STASHES)
                .filter_map(|id| ObjectId::from_hex(id).ok().map(Revision))
                .collect(),
            sparse: quick_hash(["info/sparse-checkout", "config.worktree"].map(|name| Stamp::at(&git.own.join(name)))),
        }
    }

    pub fn has_stashes(&self) -> bool {
        !self.stashes.is_empty()
    }

    pub fn has_lost_a_stash(&self, now: &GitState) -> bool {
        self.stashes.iter().any(|stash| !now.stashes.contains(stash))
    }

    pub fn merged(&self) -> Option<ObjectId> {
        self.merged.map(|tree| tree.0)
    }

    /// What each stash has changed, and its untracked files. One that is gone `now` has been popped or dropped.
    pub fn stashes(&self, commits: &Commits<'_>, now: &GitState) -> Vec<Checkout> {
        let of_stash = |stash: &Revision| {
            let (parents, proof) =
                (commits.parents(stash.0), if now.stashes.contains(stash) { Proof::Whole } else { Proof::Likeness });
            let untracked = parents.get(2).map(|files| Checkout { from: None, to: Some(*files), proof, onto: None });
            [Checkout { from: parents.first().copied(), to: Some(stash.0), proof, onto: now.head() }]
                .into_iter()
                .chain(untracked)
        };
        self.stashes.iter().flat_map(of_stash).collect()
    }

    pub fn head(&self) -> Option<ObjectId> {
        self.head.map(|head| head.0)
    }

    /// From `self`, which is of the time `then_ms`, to `now`. Oldest first.
    pub fn checkouts_until(&self, project: &Project, now: &GitState, then_ms: i64) -> Vec<Checkout> {
        let (start, proof) =
            (self.merged().or(self.head()), if self.merged.is_none() { Proof::Nothing } else { Proof::Likeness });
        let (mut checkouts, mut open) = (Vec::new(), Checkout { from: start, to: start, proof, onto: None });
        for (commit, words) in self.moves_until(project, now, then_ms) {
            let action = action_in(&words);
            if COMMITTING.contains(&action) {
                let next = Checkout { from: Some(commit), to: Some(commit), proof: Proof::Nothing, onto: None };
                checkouts.push(std::mem::replace(&mut open, next));
            } else {
                (open.to, open.proof) = (Some(commit), if action == "reset" { Proof::Likeness } else { open.proof });
            }
        }
        checkouts.push(Checkout { to: now.merged().or(now.head()), ..open });
        checkouts.retain(|checkout| checkout.from != checkout.to);
        checkouts
    }

    /// The commits that have been made here meanwhile, oldest first.
    pub fn commits_until(&self, project: &Project, now: &GitState, then_ms: i64) -> Vec<Made> {
        let (mut made, mut head) = (Vec::new(), self.head().unwrap_or(ObjectId::empty_tree(project.hash)));
        for (commit, words) in self.moves_until(project, now, then_ms) {
            if COMMITTING.contains(&action_in(&words)) || REMAKING.iter().any(|it| words.contains(it)) {
                let is_of_files = action_in(&words) == COMMITTING[0] && !words.starts_with("commit (merge)");
                made.push(Made::new(commit, is_of_files.then_some(head)));
            }
            head = commit;
        }
        made
    }

    fn moves_until(&self, project: &Project, now: &GitState, then_ms: i64) -> Vec<(ObjectId, String)> {
        let entries = self.new_reflog_entries(project);
        let mut moves =
            if now.head != self.head || entries > 1 { moves_since(project, self.head(), entries) } else { Vec::new() };
        if moves.is_empty() && now.head != self.head && has_only_committed(project, self.head(), then_ms) {
            moves.extend(now.head().map(|head| (head, COMMITTING[0].to_owned())));
        }
        // So is work that is committed on a branch which is then deleted.
        let is_left_behind = |pair: &[(ObjectId, String)]| {
            COMMITTING.contains(&action_in(&pair[0].1))
                && action_in(&pair[1].1) == "checkout"
                && project.is_orphaned(pair[0].0)
        };
        if let Some(last) = moves.windows(2).rposition(is_left_behind) {
            let first = moves[..last]
                .iter()
                .rposition(|(_, words)| !COMMITTING.contains(&action_in(words)))
                .map_or(0, |at| at + 1);
            moves.drain(first..=last);
        }
        moves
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

/// Where HEAD went from `start`, oldest first, each with the words of its reflog entry. There are `count` entries,
/// unless git has rewritten the reflog or keeps it in reftables.
fn moves_since(project: &Project, start: Option<ObjectId>, count: usize) -> Vec<(ObjectId, String)> {
    let most = format!("--max-count={MAX_MOVES}");
    let log = ask(project, &["log", "--walk-reflogs", "--no-show-signature", &most, "--format=%H %gs", "HEAD", "--"]);
    let entries = log.lines().filter_map(|line| {
        let (id, words) = line.split_once_str(" ")?;
        Some((ObjectId::from_hex(id).ok()?, words.to_str_lossy().into_owned()))
    });
    let entries: Vec<_> = entries.collect();
    let is_start = |at: &usize| entries.get(*at).map(|(commit, _)| *commit) == start;
    let count = [count].into_iter().chain(0..=entries.len()).find(is_start).unwrap_or(0);
    let mut moves: Vec<(ObjectId, String)> = Vec::new();
    for (commit, words) in entries.into_iter().take(count).rev() {
        // Work that is committed and then reset away is as lost as if it had never been committed.
        while action_in(&words) == "reset"
            && moves.pop_if(|(last, words)| *last != commit && COMMITTING.contains(&action_in(words))).is_some()
        {
        }
        // `git stash` resets HEAD to where it is.
        if moves.last().map(|(last, _)| *last).or(start) != Some(commit) {
            moves.push((commit, words));
        }
    }
    moves
}

fn action_in(words: &str) -> &str {
    words.split([' ', ':']).next().unwrap_or_default()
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

/// For a repository without a reflog: whether all that HEAD has gained lies on `start`, is new, and is on no other branch.
fn has_only_committed(project: &Project, start: Option<ObjectId>, since_ms: i64) -> bool {
    let own = format!("--exclude={}", project.head().branch.unwrap_or_default());
    let range = start.map_or("HEAD".to_owned(), |start| format!("{start}..HEAD"));
    let log =
        ask(project, &["log", "--no-show-signature", "--format=%ct %P", &range, "--not", &own, "--branches", "--"]);
    let commits = Vec::from_iter(log.lines().map(|line| Vec::from_iter(line.fields().map(ByteSlice::to_str_lossy))));
    let is_new = |words: &Vec<_>| {
        words.len() <= 2
            && words.first().is_some_and(|time: &std::borrow::Cow<'_, str>| {
                time.parse().is_ok_and(|time: i64| time >= since_ms / 1_000)
            })
    };
    commits.iter().all(is_new)
        && commits.last().is_some_and(|oldest| oldest.get(1).and_then(|id| id.parse().ok()) == start)
}
