//! Turns: a session's work for one prompt. Each revision names its turn, so the history alone says what a turn did.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::calls::{Calls, Command};
use super::shell::Recorded;
use super::timeline::Occasion;
use crate::base::words::first_line;
use crate::base::{HistoryError, Notice, ProjectPath, Result, Revision, SessionId, fresh_id, is_under, now};
use crate::content::request::WhichTurn;
use crate::gate::Gate;
use crate::record::shell;
use crate::repo::history::{History, Kind, Record, Turn, required_session};
use crate::repo::ownership::{self, OwnedFile};
use crate::repo::project::Project;

pub(crate) const ID_DIGITS: usize = 10;
/// The session's note of its last turn that began while git had stopped at a conflict.
const IN_MERGE: &str = "merge";

/// A turn that changed something.
pub(crate) struct Work {
    pub turn: Turn,
    /// Newest first.
    pub revisions: Vec<(Revision, Record)>,
}

pub(crate) struct Begun {
    pub turn: Turn,
    /// The revisions by which others have taken back work of the session's since its last turn began, oldest first, each
    /// with those files.
    pub taken_back: Vec<(Revision, Record, BTreeSet<ProjectPath>)>,
    /// What its commands have changed without an event to tell of it.
    pub recorded: Recorded,
}

/// Ends the session's turn, and begins the next. The session's commands are presumed to be over, except those that `go_on`.
pub(crate) fn begin(gate: &Gate, prompt: Option<&str>, go_on: impl Fn(&Command) -> bool) -> Result<Begun> {
    gate.refuse_inside_the_stage()?;
    let history = gate.history()?;
    let recorded = shell::pause(gate, &history, Occasion::Start, go_on);
    let label = prompt.filter(|_| gate.project.config.record.prompts).and_then(first_line);
    let (id, session, locked) = (fresh_id()[..ID_DIGITS].to_owned(), gate.session.to_string(), gate.lock(&history)?);
    let turn = Turn { id, session, label, time: now(), after: locked.head()? };
    let last = locked.session(&gate.session).turn();
    locked.session_writer(&gate.session).set_turn(&turn)?;
    if gate.project.is_merging() {
        locked.session_writer(&gate.session).set_note(IN_MERGE, &Turn { label: None, ..turn.clone() })?;
    }
    drop(locked);
    // The turn has begun even if there is no snapshot.
    let recorded = recorded?;
    let (is_own, mut taken_back) = (|session: &str| is_under(session, &turn.session), Vec::new());
    if last.is_some() || history.last_of_session(&turn.session)?.is_some() {
        for step in history.walk(turn.after)? {
            let (revision, record) = step?;
            if last.as_ref().is_some_and(|last| last.after == revision) {
                break;
            }
            let paths =
                record.taken_from.iter().filter(|(session, path)| is_own(session) && gate.project.may_read(path));
            let paths: BTreeSet<_> = paths.map(|(_, path)| path.clone()).collect();
            if !paths.is_empty() && !record.session.as_deref().is_some_and(is_own) && !history.is_undone(revision)? {
                taken_back.insert(0, (revision, record, paths));
            }
        }
    }
    Ok(Begun { turn, taken_back, recorded })
}

pub(crate) fn began_in_a_merge(history: &History, turn: &Turn) -> bool {
    history.session(&SessionId::new(&turn.session)).note(IN_MERGE).is_some_and(|noted: Turn| noted.id == turn.id)
}

pub(crate) fn current(gate: &Gate) -> Result<Option<Turn>> {
    Ok(gate.history_if_any()?.and_then(|history| history.session(&gate.session).turn()))
}

/// Goes on here with a turn that began in another work tree, unless this one has seen that prompt or a later one.
pub(crate) fn join(gate: &Gate, turn: Turn) -> Result<()> {
    let (history, session) = (gate.history()?, SessionId::new(&turn.session));
    let locked = gate.lock(&history)?;
    if locked.session(&session).turn().is_some_and(|own| own.id == turn.id || own.time >= turn.time) {
        return Ok(());
    }
    locked.session_writer(&session).set_turn(&Turn { after: locked.head()?, ..turn })
}

/// The `wanted` turns, starting with the one that changed something last. It walks only as far as it is read.
pub(crate) fn all(history: &History, wanted: impl Fn(&Turn) -> bool) -> Result<impl Iterator<Item = Result<Work>>> {
    let (mut walk, mut found, mut passed) = (history.walk(history.head()?)?, VecDeque::<Work>::new(), HashMap::new());
    Ok(std::iter::from_fn(move || {
        while found.front().is_none_or(|first| !passed.contains_key(&first.turn.after)) {
            let (revision, record) = match walk.next() {
                Some(Ok(step)) => step,
                Some(Err(error)) => return Some(Err(error)),
                None => break,
            };
            passed.insert(revision, passed.len());
            let Some(turn) = record.turn.clone().filter(&wanted) else { continue };
            match found.iter_mut().find(|work| work.turn.id == turn.id) {
                Some(work) => work.revisions.push((revision, record)),
                None => found.push_back(Work { turn, revisions: vec![(revision, record)] }),
            }
        }
        // A command in the background may have outlasted later turns of its session's.
        let session = found.front()?.turn.session.clone();
        let own = found.iter().enumerate().filter(|(_, work)| work.turn.session == session);
        let age = |turn: &Turn| (passed.get(&turn.after).copied().unwrap_or(usize::MAX), std::cmp::Reverse(turn.time));
        let (newest, _) = own.min_by_key(|(at, work)| (age(&work.turn), *at))?;
        found.remove(newest).map(Ok)
    }))
}

/// The turn with that id, or else the newest of the session that `is_open`. Session `default` is a person's, who means any.
pub(crate) fn find(
    gate: &Gate,
    history: &History,
    which: &WhichTurn,
    by: Option<&str>,
    is_open: impl Fn(&Work) -> Result<bool>,
) -> Result<Work> {
    let by = required_session(history, by)?;
    if let WhichTurn::Id(id) = which {
        let is_named =
            |turn: &Turn| !id.is_empty() && turn.id.starts_with(id) && by.iter().all(|by| is_under(&turn.session, by));
        let mut named = all(history, is_named)?.take(if id.len() < ID_DIGITS { 2 } else { 1 });
        return match (named.next().transpose()?, named.next()) {
            (Some(work), None) => Ok(work),
            (first, _) => Err(HistoryError::UnknownTurn { id: id.clone(), is_ambiguous: first.is_some() }.into()),
        };
    }
    let session = by.or_else(|| (!gate.session.is_default()).then(|| gate.session.to_string()));
    // A subagent's turn is its parent's.
    let is_theirs = |turn: &Turn| session.iter().all(|id| is_under(&turn.session, id) || is_under(id, &turn.session));
    for work in all(history, is_theirs)? {
        let work = work?;
        if is_open(&work)? {
            return Ok(work);
        }
    }
    Err(HistoryError::NoTurnLeft(session.clone()).into())
}

pub(crate) fn left_out_as_uncertain(revision: Revision, record: &Record) -> Notice {
    let paths = record.files.iter().map(|file| file.path.clone()).collect();
    Notice::Uncertain { revision, paths, sessions: record.session.iter().chain(&record.overlapped).cloned().collect() }
}

impl Work {
    pub fn paths(&self) -> BTreeSet<&ProjectPath> {
        self.revisions.iter().flat_map(|(_, record)| &record.files).map(|file| &file.path).collect()
    }

    /// The commit that it began on.
    pub fn base(&self) -> Option<gix::ObjectId> {
        self.revisions.last().and_then(|(_, oldest)| oldest.project.commit)
    }

    /// Its `wanted` files as they are now, with their hunks against that commit.
    pub fn files(
        &self,
        project: &Project,
        history: &History,
        wanted: impl Fn(&ProjectPath) -> bool,
    ) -> Result<Vec<OwnedFile>> {
        let paths = Vec::from_iter(self.paths().into_iter().filter(|path| wanted(path)).cloned());
        ownership::since(project, history, (self.base(), history.head()?), &paths, &|path| project.load(path))
    }

    /// The revisions that have to be reversed for the turn to be gone, newest first. An undo of earlier work is one of
    /// them. An undo within the turn, and what it took back, are not.
    pub fn standing(&self, history: &History) -> Result<Vec<(Revision, Record)>> {
        let own: HashSet<_> = self.revisions.iter().map(|(revision, _)| revision).collect();
        let (mut standing, mut brought_back) = (Vec::new(), HashSet::<&Revision>::new());
        for (revision, record) in &self.revisions {
            let is_within = record.kind == Kind::Undo && record.undoes.iter().all(|undone| own.contains(undone));
            if !is_within && (brought_back.contains(revision) || !history.is_undone(*revision)?) {
                brought_back.extend(&record.undoes);
                standing.push((*revision, record.clone()));
            }
        }
        Ok(standing)
    }

    /// Whether only what may be another session's work is left of it, after some of it has been undone.
    pub fn is_undone(&self, history: &History) -> Result<bool> {
        let standing = self.standing(history)?;
        Ok(standing.len() < self.revisions.len() && standing.iter().all(|(_, it)| !it.is_surely_of(&self.turn.session)))
    }
}

/// For a report on turns, since `undo --turn` reaches further than that.
pub(crate) fn warn_of_other_work_trees(gate: &Gate) {
    let roots =
        BTreeSet::from_iter(Calls::read(&History::path_of(&gate.project)).elsewhere.into_iter().map(|(_, root)| root));
    roots.into_iter().filter(|root| root.is_dir()).for_each(|root| gate.warn(Notice::WorkedElsewhere(root)));
}
