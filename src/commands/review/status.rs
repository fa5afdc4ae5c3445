//! `status` and `sessions`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::diff::pending_changes;
use crate::base::{Notice, ProjectPath, Result, Revision, SessionId};
use crate::commands::recovery::BreakerStatus;
use crate::content::text::Diff;
use crate::gate::Gate;
use crate::record::timeline::catch_up;
use crate::repo::history::{Record, View};
use crate::repo::ownership::{self, OwnedFile};
use crate::repo::project::DiskEntry;
use crate::verify::unverified::{Unverified, sessions_under};

pub(crate) struct Status {
    pub history: PathBuf,
    pub head: (Revision, Record),
    pub session: SessionId,
    /// The files of the open transaction.
    pub held: Option<Vec<ProjectPath>>,
    /// Files that some verifier has yet to see, of the session and its subagents.
    pub unverified: Vec<ProjectPath>,
    pub breaker: BreakerStatus,
    pub pending: Vec<ProjectPath>,
    /// More about the first [`Status::DETAILED`] of those.
    pub details: Vec<PendingDetails>,
    /// Files that have changed since the session read them.
    pub stale: Vec<ProjectPath>,
    pub warnings: Vec<Notice>,
}

pub(crate) struct PendingDetails {
    pub diff: Diff,
    pub is_removed: bool,
    pub has_outside_changes: bool,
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
        let (newest, open) = (history.record(head)?, session.transaction()?);
        let pending = ownership::pending(project, history, |_| true)?;
        let names = pending.files.iter().flat_map(|file| file.names().map(move |name| (name, file)));
        let mut names = Vec::from_iter(names.filter(|(name, file)| **name == file.path || !file.is_in_place()));
        names.sort_by_key(|(name, _)| *name);
        let details = |(name, file): &(&ProjectPath, &OwnedFile)| {
            let changes =
                if **name == file.path { pending_changes(project, history, file, |_| true) } else { Vec::new() };
            let is_removed = file.now.is_none() || **name != file.path;
            PendingDetails { diff: project.diff(&changes), is_removed, has_outside_changes: file.has_outside_changes() }
        };
        let unverified = Unverified::of(&sessions_under(history, &gate.session)?)?;
        let stale = session.views()?.into_iter().filter(|view| project.may_read(&view.path) && is_stale(view));
        Ok(Status {
            history: history.path().into(),
            head: (head, newest),
            session: gate.session.clone(),
            held: open.map(|open| open.files.into_keys().collect()),
            unverified: unverified.changes(project, history).into_iter().map(|change| change.path).collect(),
            breaker: BreakerStatus::of(project, Some(history))?,
            details: names.iter().take(Status::DETAILED).map(details).collect(),
            pending: names.iter().map(|(name, _)| (*name).clone()).collect(),
            warnings: pending.warnings.clone(),
            stale: stale.map(|view| view.path).collect(),
        })
    })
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
