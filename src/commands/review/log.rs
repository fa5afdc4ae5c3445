//! `log` and `show`.

use std::collections::{BTreeMap, BTreeSet};

use super::Difference;
use super::names::{revision, select};
use crate::base::{HistoryError, ProjectPath, Result, Revision, SessionId, is_under};
use crate::content::request::LogRequest;
use crate::content::request::{DiffRequest, WhichTurn};
use crate::content::text::Diff;
use crate::gate::Gate;
use crate::gate::incident::{self, IncidentRecord};
use crate::record::timeline::catch_up;
use crate::record::turn::{self, Work};
use crate::repo::history::{History, Record, required_session};
use crate::repo::project::Project;
use crate::repo::vault::{Event, LostFile, Vault};
use crate::verify::owed::has_passed;
use crate::verify::verdicts::{Coverage, Ending};

const DEFAULT_LIMIT: usize = 20;
/// Counting lines means reading both sides, which a long list should not wait for.
const MAX_COUNTED_FILES: usize = 50;

#[derive(Default)]
pub(crate) struct Log {
    /// Newest first.
    pub entries: Vec<LogEntry>,
    /// Where the next page starts.
    pub next: Option<Revision>,
    /// `None` if there is no history yet.
    pub head: Option<Revision>,
    /// If a path is named: what the vault has of it, newest first.
    pub copies: Vec<Event>,
    pub shows_diffs: bool,
}

pub(crate) struct LogEntry {
    pub revision: Revision,
    pub record: Record,
    /// `None` where it would take long, would say nothing, or its old side has been dropped.
    pub diff: Option<Diff>,
    pub checkpoints: Vec<String>,
    pub is_undone: bool,
}

#[derive(Default)]
pub(crate) struct Turns {
    /// Newest first, each with whether it has been undone.
    pub turns: Vec<(Work, bool, Ending)>,
    pub has_more: bool,
    /// By turn: the private files and the refs that it has destroyed.
    pub losses: BTreeMap<String, BTreeSet<String>>,
}

pub(crate) enum Shown {
    Revision(Box<LogEntry>),
    Evidence(Box<IncidentRecord>),
    Turn(Box<Difference>),
}

pub(crate) fn log(gate: &Gate, request: &LogRequest) -> Result<Log> {
    catch_up(gate);
    let (project, limit) = (&gate.project, request.limit.unwrap_or(DEFAULT_LIMIT));
    if limit == 0 {
        return Err(HistoryError::EmptyPage.into());
    }
    if request.before.is_none() && !History::exists(project) {
        return Ok(Log::default());
    }
    let history = gate.history()?;
    let (head, selection) = (history.head()?, select(project, &history, request.path.as_slice())?);
    let by = required_session(&history, request.by.as_deref())?;
    let before = request.before.as_deref().map(|name| revision(project, &history, name)).transpose()?;
    let is_wanted = |record: &Record| {
        by.iter().all(|by| record.session.iter().any(|session| is_under(session, by)))
            && record.files.iter().any(|file| selection.covers(&file.path))
    };
    let walk = history.walk(before.unwrap_or(head))?.skip(before.is_some().into());
    let walk = walk.take_while(|step| step.as_ref().map_or(true, |(_, record)| request.is_recent(record.time)));
    let wanted = walk.filter(|step| step.as_ref().map_or(true, |(_, record)| is_wanted(record)));
    let page = wanted.take(limit.saturating_add(1)).collect::<Result<Vec<_>>>()?;
    let (next, tags) = ((page.len() > limit).then(|| page[limit - 1].0), history.checkpoints()?);
    let entry = |(revision, record): (Revision, Record)| {
        let is_first_sight = !record.is_by_a_session() && record.files.iter().all(|file| file.before.is_none());
        let is_counted = (request.patch || record.files.len() <= MAX_COUNTED_FILES) && !is_first_sight;
        let diff = is_counted.then(|| visible_diff(project, &history, &record).ok()).flatten();
        let checkpoints = tags.iter().filter(|(_, at)| *at == revision).map(|(name, _)| name.clone()).collect();
        Ok(LogEntry { revision, record, diff, checkpoints, is_undone: history.is_undone(revision)? })
    };
    let mut copies = if request.path.is_some() && before.is_none() { Vault::read(&history).events } else { Vec::new() };
    let is_there = |file: &LostFile| {
        file.old.is_saved() && ProjectPath::new(&file.path).is_some_and(|path| selection.covers(&path))
    };
    copies.iter_mut().for_each(|event| event.files.retain(is_there));
    copies.retain(|it| {
        !it.files.is_empty()
            && request.is_recent(it.time)
            && by.iter().all(|by| it.by.as_ref().is_some_and(|its| is_under(&its.session, by)))
    });
    copies.reverse();
    Ok(Log {
        copies,
        shows_diffs: request.patch,
        entries: page.into_iter().take(limit).map(entry).collect::<Result<_>>()?,
        next,
        head: Some(head),
    })
}

pub(crate) fn turns(gate: &Gate, request: &LogRequest) -> Result<Turns> {
    catch_up(gate);
    turn::warn_of_other_work_trees(gate);
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT);
    if limit == 0 {
        return Err(HistoryError::EmptyPage.into());
    }
    if request.before.is_some() {
        return Err(HistoryError::EitherOr("a turn", "a revision").into());
    }
    let Some(history) = gate.history_if_any()? else { return Ok(Turns::default()) };
    let selection = select(&gate.project, &history, request.path.as_slice())?;
    let by = required_session(&history, request.by.as_deref())?;
    let all =
        turn::all(&history, |turn| by.iter().all(|by| is_under(&turn.session, by) || is_under(by, &turn.session)))?;
    let is_recent = |work: &Work| work.revisions.iter().any(|(_, record)| request.is_recent(record.time));
    let mut wanted = all
        .take_while(|work| work.as_ref().map_or(true, is_recent))
        .filter(|work| work.as_ref().map_or(true, |work| work.paths().iter().any(|path| selection.covers(path))));
    let mut turns = with_endings(gate, &history, wanted.by_ref().take(limit))?;
    let mut losses = BTreeMap::<_, BTreeSet<_>>::new();
    for event in Vault::read(&history)
        .events
        .iter()
        .rev()
        .filter(|it| request.path.is_none() && request.is_recent(it.time) && it.losses().next().is_some())
    {
        let turn = event.by.as_ref().and_then(|by| by.turn.clone());
        let Some(turn) =
            turn.filter(|turn| by.iter().all(|by| is_under(&turn.session, by) || is_under(by, &turn.session)))
        else {
            continue;
        };
        losses.entry(turn.id.clone()).or_default().extend(event.losses().map(|(name, _)| name));
        if turns.iter().all(|(work, ..)| work.turn.id != turn.id) {
            let at = turns.iter().position(|(work, ..)| {
                work.turn.after != turn.after && history.reaches(turn.after, work.turn.after)
                    || work.turn.time < turn.time
            });
            let turn =
                history.session(&SessionId::new(&turn.session)).turn().filter(|it| it.id == turn.id).unwrap_or(turn);
            turns.insert(
                at.unwrap_or(turns.len()),
                (Work { turn, revisions: Vec::new() }, !event.is_open(), Ending::NotRun),
            );
        }
    }
    let has_more = turns.len() > limit || wanted.next().is_some();
    turns.truncate(limit);
    Ok(Turns { turns, has_more, losses })
}

/// Each with whether it has been undone.
pub(super) fn with_endings(
    gate: &Gate,
    history: &History,
    turns: impl Iterator<Item = Result<Work>>,
) -> Result<Vec<(Work, bool, Ending)>> {
    let coverage = Coverage::read(history);
    let with_state = |work: Work| {
        let (is_undone, ending) = (work.is_undone(history)?, ending_of(gate, &coverage, &work));
        Ok((work, is_undone, ending))
    };
    turns.map(|work| work.and_then(with_state)).collect()
}

/// What came of the turn when it was last verified, or else as its changes landed.
fn ending_of(gate: &Gate, coverage: &Coverage, work: &Work) -> Ending {
    let as_landed = work.revisions.iter().flat_map(|(_, record)| {
        let due = gate
            .project
            .config
            .verify
            .iter()
            .filter(|it| record.files.iter().any(|file| it.covers(file.path.as_str())));
        due.map(|verifier| if has_passed(record, verifier) { Ending::Passed } else { Ending::NotRun })
    });
    work.revisions
        .first()
        .and_then(|(newest, _)| coverage.ending_of(*newest))
        .or_else(|| as_landed.max())
        .unwrap_or(Ending::NotRun)
}

/// `name` is a revision, a turn, or the URI of recovery's evidence.
pub(crate) fn show(gate: &Gate, name: &str, stat: bool) -> Result<Shown> {
    let (project, history) = (&gate.project, gate.history()?);
    if let Some(id) = incident::id_in(name) {
        let mut record =
            IncidentRecord::load(&history, id).ok_or_else(|| HistoryError::UnknownEvidence(name.into()))?;
        if !ProjectPath::new(&record.path).is_some_and(|path| project.may_read(&path)) {
            (record.outside_diff, record.diff) = Default::default();
        }
        return Ok(Shown::Evidence(record.into()));
    }
    if names_a_turn(gate, name) {
        let request = DiffRequest { turn: Some(WhichTurn::Id(name.into())), stat, ..DiffRequest::default() };
        return super::diff(gate, &request).map(|it| Shown::Turn(it.into()));
    }
    let revision = revision(project, &history, name)?;
    let (record, is_undone) = (history.record(revision)?, history.is_undone(revision)?);
    let diff = (history.boundary()? != Some(revision)).then(|| visible_diff(project, &history, &record)).transpose()?;
    Ok(Shown::Revision(LogEntry { revision, record, diff, checkpoints: Vec::new(), is_undone }.into()))
}

/// Whether the word is the id of a turn, or its start, and no revision's name.
pub(crate) fn names_a_turn(gate: &Gate, word: &str) -> bool {
    let could_be = (4..=turn::ID_DIGITS).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_hexdigit());
    could_be
        && gate.history().is_ok_and(|history| {
            let is_turn =
                || turn::all(&history, |turn| turn.id.starts_with(word)).is_ok_and(|mut all| all.next().is_some());
            !history.resolve(word).is_ok_and(|it| it.is_some()) && is_turn()
        })
}

/// Less the files that the policy has hidden since.
fn visible_diff(project: &Project, history: &History, record: &Record) -> Result<Diff> {
    let visible = record.files.iter().filter(|file| project.may_read(&file.path));
    let changes = visible.map(|file| history.change(&file.path, file.before, file.after));
    Ok(project.discreet_diff(&changes.collect::<Result<Vec<_>>>()?, &[]))
}
