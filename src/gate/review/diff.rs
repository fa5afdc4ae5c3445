//! `diff`: the gate's changes, without anybody else's.

use crate::gate::lineage::{self, Event, Events, Reach};
use crate::gate::names::{Point, events_since, required_session};
use crate::gate::{Gate, report};
use crate::history::{History, Kind};
use crate::outcome::{Block, Code, Outcome, Result, count};
use crate::project::{Access, Change, ProjectPath, State};
use crate::request::DiffRequest;

impl Gate {
    pub fn diff(&self, request: &DiffRequest) -> Result<Outcome> {
        let history = self.history()?;
        let point = request.rev.as_deref().map(|name| self.point(&history, name)).transpose()?;
        let (selection, by) =
            (self.select(&history, &request.paths)?, required_session(&history, request.by.as_deref())?);
        let wanted = |path: &ProjectPath| selection.covers(path) && self.project.permit(path, Access::Read).is_ok();
        let events: Events = match point {
            Some(Point::History(revision)) => events_since(&history, revision, wanted)?,
            Some(Point::Project(commit)) => {
                // Work since a commit is work done on top of it, or of a later one.
                let later = self.project.commits_since(commit)?;
                let (mut events, _) = lineage::collect(&history, wanted, Reach::All)?;
                events.values_mut().for_each(|events| {
                    events.retain(|event| event.project_head.is_some_and(|head| later.contains(&head)))
                });
                events
            }
            None | Some(Point::Head(_)) => self
                .pending(&history, wanted)?
                .into_iter()
                .map(|file| (file.lineage.path, file.lineage.events))
                .collect(),
        };
        let mut changes = Vec::new();
        for (path, events) in &events {
            changes.extend(self.stretches(&history, path, events, by.as_deref())?);
        }
        let diff = report::diff(&self.project, &changes);
        let mut files: Vec<_> = changes.iter().map(Change::report).collect();
        files.dedup_by(|later, earlier| {
            let is_same = later.path == earlier.path;
            if is_same {
                earlier.version = later.version.take();
            }
            is_same
        });
        let scope = request.rev.as_ref().map_or("pending".to_owned(), |rev| format!("changed since {rev}"));
        let whose = by.map_or(String::new(), |by| format!(" by session {by}"));
        let message = if files.is_empty() {
            format!("nothing {scope}{whose}")
        } else {
            format!("{} {scope}{whose} (+{} -{})", count(files.len(), "file"), diff.added, diff.removed)
        };
        Ok(Outcome { files, ..Outcome::ok(message) }.block(Block::Diff(diff.text)))
    }

    /// For `diff [REV] [PATH...]`: whether the first word is a path rather than a revision.
    pub fn names_a_path(&self, word: &str) -> Result<bool> {
        let history = self.history()?;
        match self.point(&history, word) {
            Err(error) if error.code() == Code::UnknownRevision => {
                let Ok(selection) = self.select(&history, &[word.to_owned()]) else { return Ok(true) };
                Ok(self.project.cwd.join(word).exists()
                    || history.known_paths()?.iter().any(|path| selection.covers(path)))
            }
            other => other.map(|_| false),
        }
    }

    /// One change for each unbroken run of the gate's events, so that what others did in between shows in none of them.
    /// For one session, what has been undone is left out too.
    pub(super) fn stretches(
        &self,
        history: &History,
        path: &ProjectPath,
        events: &[Event],
        by: Option<&str>,
    ) -> Result<Vec<Change>> {
        let mut counted = Vec::new();
        for event in events {
            let is_undone = || event.revision.map_or(Ok(false), |revision| history.is_undone(revision));
            if by.is_none() || (event.session.as_deref() == by && event.kind != Kind::Undo && !is_undone()?) {
                counted.push(event);
            }
        }
        let mut changes = Vec::new();
        for (before, after) in lineage::runs(counted) {
            match history.change(path, before, after) {
                // `gc --keep` has dropped the old side. If it was committed, the project still has it.
                Err(_) if history.boundary()?.is_some() => {
                    let before = before
                        .map(|stored| {
                            self.project.commits()?.checked_out(path, State { mode: stored.mode.in_git(), ..stored })
                        })
                        .transpose();
                    changes.extend(
                        before
                            .ok()
                            .zip(history.content(after).ok())
                            .map(|(before, after)| Change::new(path.clone(), before, after)),
                    );
                }
                change => changes.push(change?),
            }
        }
        Ok(changes)
    }
}
