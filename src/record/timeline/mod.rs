//! The one timeline of snapshots. Every difference between two is kept first, and given an owner second.
//!
//! `carry` takes out what git and editgate are known to have done, with `checkouts` for git's part. `sort` makes pieces of
//! the rest, `whose` says whose each is, and `land` adds the revisions. A piece stays open while its command is running,
//! since the command's end may bring evidence.
//!
//! The revisions land before the snapshot is saved. So after a kill the next snapshot finds the same differences, and
//! those revisions explain them.

mod carry;
mod checkouts;
mod land;
mod moment;
mod private;
mod sort;
mod unseen;
mod warnings;
mod whose;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::calls::Calls;
use super::commits::Made;
use crate::base::stored::stored;
use crate::base::{Notice, OrLog, ProjectPath, Result, Revision, SessionId, State, Version, keep_latest, now_ms};
use crate::gate::Gate;
use crate::repo::history::{History, Record};
use crate::repo::project::PROMOTING;
use crate::repo::tree::{self, Entry, SavedFile, Store, Tree};
use crate::repo::vault::Vault;
use checkouts::GitState;
use moment::When;
use sort::Sorted;
use unseen::Unseen;

pub(crate) use unseen::{as_last_known, note_printed, printed};

const MAX_AWAY: usize = 256;

/// What is saved with the last snapshot.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Timeline {
    /// When the snapshot began. It is later than any before it, and so is also its number.
    time_ms: i64,
    /// The snapshot has all that the revisions up to this one did to the files, and nothing of later ones.
    head: Option<Revision>,
    git: GitState,
    /// Each file's oldest first. A piece ends where the next begins, and the last at the snapshot.
    open: BTreeMap<ProjectPath, Vec<Piece>>,
    /// The directories that have come with them.
    made: Vec<ProjectPath>,
    away: Vec<Away>,
    unseen: Vec<Unseen>,
}

stored!(Timeline, "timeline 1", is_binary = true);

/// A change to a file that has no owner yet.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Piece {
    /// The file without it.
    base: Option<State>,
    was_committed: bool,
    /// The project's HEAD on which it was made.
    on: Option<Revision>,
    when: When,
    /// The number of the last snapshot before it.
    snapshot: i64,
}

/// Uncommitted work that has been taken out of a file, and that is not the work of whoever puts it back.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Away {
    path: ProjectPath,
    work: SavedFile,
    left: Option<SavedFile>,
}

/// Why a snapshot is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion<'a> {
    /// The session gets a prompt, or is about to run a command.
    Start,
    /// Its command with this text has ended.
    End(&'a str),
    Stop,
    /// Someone needs the answer now, so nothing stays open.
    Question,
}

/// A snapshot that has been taken and settled.
pub(crate) struct Taken {
    pub tree: Tree,
    pub number: i64,
    /// There was none before it.
    pub is_first: bool,
    pub revisions: Vec<(Revision, Record)>,
    /// What the session's commands, which are now over, may have destroyed for good.
    pub lost: Vec<ProjectPath>,
    /// The commits that have been made during anyone's command.
    pub commits: Vec<Made>,
    /// Of what the session has destroyed, and the vault has.
    pub warnings: Vec<Notice>,
}

/// `store` is the right to take it.
pub(crate) fn advance(gate: &Gate, history: &History, store: &Store, occasion: Occasion<'_>) -> Result<Taken> {
    let (project, saved) = (&*gate.project, tree::last::<Timeline>(history));
    let (is_first, (last_tree, last)) = (saved.is_none(), saved.unwrap_or_default());
    let (vault_before, mut private) = (Vault::read(history), Vec::new());
    let mut vault = vault_before.clone();
    let mut look = |cache: &Tree| {
        // Git moves HEAD after it has written the files, and so does a landing.
        let (time_ms, head, git) = (now_ms().max(last.time_ms + 1), Some(history.head()?), GitState::now(project));
        let (escaped, copies) = (vault.escaped(), Some(history.copies()));
        let mut tree = Tree::snapshot(project, cache, copies, &escaped)?;
        let mut differences = last_tree.differences(&tree);
        let created = differences
            .iter()
            .filter(|it| !is_first && !matches!(it.before, Some(Entry::File(_))) && it.after.is_some());
        let (changed, failed) =
            vault.look(project, history, &tree, &Vec::from_iter(created.map(|it| it.path.as_str())))?;
        private.extend(changed);
        failed.into_iter().for_each(|(paths, cause)| gate.warn(Notice::CannotCopy { paths, cause: cause.to_string() }));
        if vault.escaped() != escaped {
            vault.publish_escaped(history)?;
        }
        if vault.escaped().iter().any(|path| !escaped.contains(path)) {
            tree = Tree::snapshot(project, &tree, copies, &vault.escaped())?;
            differences = last_tree.differences(&tree);
        }
        // An edit is announced before it is written.
        let calls = Calls::update(history, |calls| {
            calls.look_for_ends();
            calls.clone()
        })?;
        let next = Timeline { time_ms, head, git, ..last.clone() };
        let sorted = Sorted::of(gate, history, (&last, next), (&tree, differences, is_first), calls, occasion)?;
        Result::<_>::Ok((tree, sorted))
    };
    let generation = history.generation();
    let (mut tree, mut sorted) = look(&last_tree)?;
    let mut revisions = Vec::new();
    if sorted.has_news() {
        let locked = gate.lock(history)?;
        if locked.generation() != generation || generation.is_none() {
            (tree, sorted) = look(&tree)?;
        }
        revisions = sorted.land(gate, &locked)?;
        sorted.next.head = Some(locked.head()?);
    }
    let Sorted { mut next, differences, calls, mut lost, .. } = sorted;
    let is_anyone_there = !is_first && calls.has_active_command();
    let mut commits =
        if is_anyone_there { last.git.commits_until(project, &next.git, last.time_ms) } else { Vec::new() };
    for made in &mut commits {
        made.find_unseen(project, [&last_tree, &tree], next.git.head()).or_log("look at a commit");
    }
    super::commits::note_made(gate, history, &calls, &commits, last.git.head())?;
    let between = When { earliest: last.time_ms.min(now_ms()), latest: now_ms() };
    let seen = private::Seen {
        gate,
        history,
        calls: &calls,
        occasion,
        between,
        last: &last_tree,
        revisions: &revisions,
        commits: &commits,
    };
    let warnings = seen.keep(&mut vault, private, &mut lost)?;
    vault.save(project, history, &vault_before)?;
    warnings::newly_left_out(project, &differences).into_iter().for_each(|warning| gate.warn(warning));
    next.forget_seen(&tree);
    keep_latest(&mut next.away, MAX_AWAY);
    if occasion == Occasion::Start {
        next.note_session(&gate.session);
    }
    let is_same = differences.is_empty() && !is_first && Timeline { time_ms: last.time_ms, ..next.clone() } == last;
    let (began_ms, number) =
        (next.time_ms, if is_same && !tree.is_worth_saving() { last.time_ms } else { next.time_ms });
    if number != last.time_ms {
        store.save(&tree, &next)?;
        store.keep_only(history, &next.versions_needed(&tree))?;
    }
    let lost = Calls::update(history, |now| now.settle(&calls, (began_ms, &lost), &gate.session, occasion))?;
    Ok(Taken { tree, number, is_first, revisions, lost, commits, warnings })
}

impl Timeline {
    fn versions_needed(&self, tree: &Tree) -> HashSet<Version> {
        let of_pieces = self.open.values().flatten().filter_map(|piece| Some(piece.base?.version));
        let unseen =
            self.unseen.iter().flat_map(|unseen| &unseen.files).filter_map(|(_, file)| Some(file.as_ref()?.version));
        tree.uncommitted().map(|(_, file)| file.version).chain(of_pieces).chain(unseen).collect()
    }
}

impl Calls {
    /// After a snapshot that `began_ms`, at which the calls were as `judged`. Gives what `session`'s ended ones have lost.
    fn settle(
        &mut self,
        judged: &Calls,
        (began_ms, lost): (i64, &[(usize, ProjectPath)]),
        session: &SessionId,
        occasion: Occasion<'_>,
    ) -> Vec<ProjectPath> {
        let mut to_tell = Vec::new();
        for (at, then) in
            judged.all.iter().enumerate().filter(|(_, call)| call.command().is_some_and(|it| it.is_active()))
        {
            let Some(call) = self.find(then).filter(|call| call.began_ms == then.began_ms) else { continue };
            let super::calls::Job::Command(command) = &mut call.job else { continue };
            command.lost.extend(lost.iter().filter(|(its, _)| *its == at).map(|(_, path)| path.clone()));
            keep_latest(&mut command.lost, MAX_AWAY);
            command.is_dormant |= command.until_ms <= began_ms;
            command.is_unattended |= occasion == Occasion::Question && call.session != *session;
            if call.session == *session && !command.is_awaited() {
                to_tell.append(&mut command.lost);
            }
            if command.end.is_some_and(|end| end.is_reported) {
                call.finish();
            } else if command.end.take().is_some() {
                // The event may still come.
                command.is_dormant = true;
            }
        }
        to_tell
    }
}

/// For a command that reports or reverses work: takes a snapshot first, if a call may have changed what no event has told of.
pub(crate) fn catch_up(gate: &Gate) {
    let calls = Calls::read(&History::path_of(&gate.project));
    let has_commands = calls.has_active_command();
    let catch_up = || {
        let history = gate.history()?;
        super::hooks::record_written(gate, &history, &calls, |_| true, |_, _| {})?;
        has_commands
            .then(|| advance(gate, &history, &Store::lock(&history, &gate.control)?, Occasion::Question))
            .transpose()
    };
    // A commit's hook may ask while a snapshot waits for that commit.
    let may_wait = !crate::verify::stage::is_inside(&gate.project) && std::env::var_os(PROMOTING).is_none();
    if may_wait && (has_commands || calls.all.iter().any(|call| !call.edited().is_empty())) {
        catch_up().or_log("record the calls in flight");
    }
}
