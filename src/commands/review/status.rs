//! `status` and `sessions`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Turns;
use super::diff::pending_changes;
use super::recent::{Recent, Removed, WorkTree, held_by, other_work_trees};
use crate::base::{Notice, ProjectPath, Result, Revision, SessionId, VerifierStatus, now};
use crate::commands::recovery::BreakerStatus;
use crate::content::change::Change;
use crate::content::text::Diff;
use crate::content::weakening::weakens;
use crate::gate::Gate;
use crate::record::timeline::catch_up;
use crate::repo::history::{History, View};
use crate::repo::ownership::{self, OwnedFile};
use crate::repo::project::DiskEntry;
use crate::repo::project::config::OnFail;
use crate::verify::owed::Work;
use crate::verify::stage;
use crate::verify::verdicts::{self, Coverage, Standing, Weakened};

const WEAKENED_SECONDS: i64 = 4 * 24 * 60 * 60;

pub(crate) struct Status {
    pub history: PathBuf,
    pub head: Revision,
    pub session: SessionId,
    /// The files of the open transaction.
    pub held: Option<Vec<ProjectPath>>,
    /// Files that some verifier has yet to see, of the session and its subagents.
    pub unverified: Vec<ProjectPath>,
    pub verdicts: Vec<Standing>,
    pub breaker: BreakerStatus,
    pub pending: Vec<ProjectPath>,
    /// More about the first [`Status::DETAILED`] of those.
    pub details: Vec<PendingDetails>,
    /// Files that have changed since the session read them.
    pub stale: Vec<ProjectPath>,
    /// Since the person's last commit.
    pub turns: Turns,
    pub removed: Vec<Removed>,
    /// What any session holds.
    pub held_by: Vec<(SessionId, Vec<ProjectPath>)>,
    pub elsewhere: Vec<WorkTree>,
    pub warnings: Vec<Notice>,
}

pub(crate) struct PendingDetails {
    pub diff: Diff,
    pub is_removed: bool,
    pub has_outside_changes: bool,
    pub is_uncertain: bool,
}

/// Most recently active first.
pub(crate) struct Sessions(pub Vec<SessionSummary>);

pub(crate) struct SessionSummary {
    pub id: SessionId,
    pub time: i64,
    pub revisions: usize,
    pub paths: BTreeSet<ProjectPath>,
    pub has_transaction: bool,
}

impl Status {
    pub const DETAILED: usize = 200;
}

pub(crate) fn status(gate: &Gate) -> Result<Status> {
    catch_up(gate);
    let project = &gate.project;
    let is_stale = |view: &View| match project.inspect(&view.path) {
        Ok(DiskEntry::File(file)) => !view.is_of(Some(&file.content)),
        _ => view.version.is_some(),
    };
    gate.report(|history| {
        let (head, session) = (history.head()?, history.session(&gate.session));
        let pending = ownership::pending(project, history, &|_| true)?;
        let (open, recent) = (session.transaction()?, Recent::of(gate, history, &pending.files)?);
        let names = pending.files.iter().flat_map(|file| file.names().map(move |name| (name, file)));
        let mut names = Vec::from_iter(names.filter(|(name, file)| **name == file.path || !file.is_in_place()));
        names.sort_by_key(|(name, _)| *name);
        let details = |(name, file): &(&ProjectPath, &OwnedFile)| {
            let mut changes = pending_changes(project, history, file, |_| true);
            changes.retain(|change| change.path == **name || file.is_in_place());
            let is_removed = file.now.is_none() || **name != file.path;
            let is_uncertain = file.hunks.iter().any(|hunk| hunk.author.is_mixed);
            PendingDetails {
                diff: project.diff(&changes),
                is_removed,
                is_uncertain,
                has_outside_changes: file.has_outside_changes(),
            }
        };
        let details = names.iter().take(Status::DETAILED).map(details).collect();
        let names = names.iter().map(|(name, _)| (*name).clone()).collect();
        let (verdicts, unverified) = standing(gate, history, (head, pending.files))?;
        let stale = session.views()?.into_iter().filter(|view| project.may_read(&view.path) && is_stale(view));
        Ok(Status {
            history: history.path().into(),
            head,
            turns: recent.turns,
            removed: recent.removed,
            held_by: held_by(history)?,
            elsewhere: other_work_trees(gate),
            session: gate.session.clone(),
            held: open.map(|open| open.files.into_keys().collect()),
            unverified,
            verdicts,
            breaker: BreakerStatus::of(project, Some(history))?,
            details,
            pending: names,
            warnings: pending
                .warnings
                .into_iter()
                .chain(weakened_checks(gate, history))
                .chain(crate::commands::trust::warning(project))
                .collect(),
            stale: stale.map(|view| view.path).collect(),
        })
    })
}

/// The verdicts, and the files that some verifier has yet to pass.
fn standing(
    gate: &Gate,
    history: &History,
    pending: (Revision, Vec<OwnedFile>),
) -> Result<(Vec<Standing>, Vec<ProjectPath>)> {
    let (project, everyone) = (&*gate.project, SessionId::default());
    let ((mut standings, tree), mut unverified) = (verdicts::standings(project, history), BTreeSet::new());
    let mut work = Work::among(project, history, &everyone, pending)?;
    work.tree = tree;
    for (verifier, standing) in project.config.verify.iter().zip(&mut standings) {
        let status = standing.verdict.as_ref().filter(|_| standing.is_current).map(|verdict| verdict.status);
        let has_gap = standing.verdict.as_ref().is_some_and(|verdict| verdict.gap.is_some());
        if status == Some(VerifierStatus::Passed) && !has_gap && !stage::takes_files(verifier) {
            continue;
        }
        // A pass of some files, or of one session's work, is no verdict on the rest.
        work.session = &everyone;
        let owed = BTreeSet::from_iter(work.owed_to(verifier).into_iter().map(|change| change.path.to_string()));
        standing.is_current &= has_gap || !status.is_some_and(VerifierStatus::is_good) || owed.is_empty();
        let failure = standing.failures.iter().find(|failure| failure.files.iter().any(|file| owed.contains(file)));
        if let Some(failure) = failure.filter(|_| !standing.is_current && stage::takes_files(verifier)) {
            standing.verdict = Some(failure.clone());
        }
        work.session = &gate.session;
        let owed = work.owed_to(verifier).into_iter().map(|change| change.path);
        unverified.extend(owed.filter(|path| verifier.covers(path.as_str()) && verifier.on_fail != OnFail::Warn));
    }
    Ok((standings, Vec::from_iter(unverified)))
}

/// For some days, unless it has been put right.
fn weakened_checks(gate: &Gate, history: &History) -> Vec<Notice> {
    let is_still_so = |it: &Weakened| {
        let change = history
            .content(it.before)
            .and_then(|before| Ok(Change::new(it.path.clone(), before, gate.project.load(&it.path)?)));
        now() - it.time < WEAKENED_SECONDS && change.is_ok_and(|change| weakens(&change))
    };
    let paths = BTreeSet::from_iter(Coverage::read(history).weakened.into_iter().filter(is_still_so).map(|it| it.path));
    paths.into_iter().map(Notice::WeakenedCheck).collect()
}

pub(crate) fn sessions(gate: &Gate) -> Result<Sessions> {
    let (Some(history), mut all) = (gate.history_if_any()?, Vec::new()) else { return Ok(Sessions(Vec::new())) };
    for session in history.sessions()? {
        let (mut paths, mut time, mut revisions) = (BTreeSet::new(), session.last_active(), 0);
        for step in history.walk_session(session.id.as_str())? {
            let (_, record) = step?;
            (time, revisions) = (time.max(record.time), revisions + 1);
            paths.extend(record.files.into_iter().map(|file| file.path));
        }
        all.push(SessionSummary { has_transaction: session.has_transaction(), id: session.id, time, revisions, paths });
    }
    all.sort_by(|a, b| b.time.cmp(&a.time).then_with(|| a.id.as_str().cmp(b.id.as_str())));
    Ok(Sessions(all))
}
