//! `undo`: reversing revisions by three-way merge, so that later work by others stays.

use std::collections::BTreeMap;

use super::reversal::Reversal;
use crate::gate::Gate;
use crate::gate::names::session_by;
use crate::gate::plan::{Plan, Planned};
use crate::gate::road::Trip;
use crate::history::{History, Kind, Record, Revision};
use crate::outcome::{Code, Error, FileReport, Outcome, Result, Warning, count};
use crate::project::{Change, Content, ProjectPath, Version};
use crate::request::{Keyed, UndoRequest};

impl Gate {
    pub fn undo(&self, request: &UndoRequest) -> Result<Outcome> {
        if request.rev.is_some() && request.all {
            return Err(Error::bad_request(
                "`undo` takes either one revision or all of a session's",
                "Leave out one of the two.",
            ));
        }
        if request.all && request.by.is_none() && self.session.is_default() {
            let message = "session `default` is shared by every caller that names none, so undoing all of it has to be asked for by name";
            return Err(Error::bad_request(message, "Add --by default, or --by with an id from `editgate sessions`.")
                .in_json("Add \"by\": \"default\", or another session's id."));
        }
        let whose = request.by.as_deref().or(request.rev.is_none().then(|| self.session.as_str()));
        let (rev, path) = (request.rev.as_deref(), request.path.as_deref());
        let key = self.key_for(&request.options, Keyed::Undo { rev, all: request.all, by: whose, path })?;
        self.travel(Trip { options: &request.options, key, stage: None }, |history| self.plan_undo(history, request))
    }

    fn plan_undo(&self, history: &History, request: &UndoRequest) -> Result<Planned> {
        self.refuse_open_transaction(history, "it cannot undo")?;
        let revisions = match &request.rev {
            Some(name) => vec![self.named_for_undo(history, name)?],
            None => self.last_of_the_session(history, request)?,
        };
        let mut reversal = Reversal::new(self, history);
        revisions.iter().try_for_each(|(revision, record)| reversal.take_out(*revision, record))?;
        let Reversal { files, conflicts, .. } = reversal;
        if !conflicts.is_empty() && (!request.markers || files.values().all(Change::is_noop)) {
            let error = conflict(&conflicts, &files);
            return Err(if request.markers {
                error.instead("There is no text to mark. Undo the later change first, or change those files yourself.")
            } else {
                error
            });
        }
        let prune = revisions.iter().flat_map(|(_, record)| record.directories.clone()).collect();
        let mut plan = Plan { prune, ..Plan::new(Kind::Undo, files.into_values().collect()) };
        plan.record.undoes = revisions.iter().map(|(revision, _)| *revision).collect();
        plan.record.warnings =
            conflicts.iter().map(|(path, why)| Warning::new("conflict", format!("{path}: {why}"))).collect();
        plan.record.message = match revisions.as_slice() {
            [(revision, record)] => format!("undo {}: {}", revision.short(), record.subject()),
            several => format!(
                "undo {} of session {}",
                count(several.len(), "revision"),
                several[0].1.session.as_deref().unwrap_or_default()
            ),
        };
        if plan.changes.is_empty() && !request.options.dry_run {
            // Someone took it out by hand. Without a note, every further `undo` would stop at it again.
            history.note_found_gone(&plan.record.undoes)?;
        }
        Ok(plan.keeping_fresh(&self.project, &history.session(&self.session)).into())
    }

    fn named_for_undo(&self, history: &History, name: &str) -> Result<(Revision, Record)> {
        let revision = self.revision(history, name)?;
        let (record, short) = (history.record(revision)?, revision.short());
        if !record.is_by_the_gate() {
            let message = format!("revision {short} only records what the gate found, so it cannot be undone");
            Err(Error::bad_request(
                message,
                "Undo a revision that the gate made, or go back to an earlier state with `restore`.",
            ))
        } else if history.is_undone(revision)? {
            Err(Error::new(
                Code::NothingToUndo,
                format!("revision {short} has been undone already"),
                "To bring it back, undo the revision that undid it; `log` lists it.",
            ))
        } else if history.boundary()? == Some(revision) {
            Err(Error::new(
                Code::NothingToUndo,
                format!("`gc --keep` dropped what revision {short} replaced"),
                "Restore its files from a commit of the project's.",
            ))
        } else {
            Ok((revision, record))
        }
    }

    /// Whether an earlier `undo` found the revision's work gone, and it has not come back, as out of a stash.
    fn is_still_gone(&self, history: &History, revision: Revision, record: &Record) -> Result<bool> {
        if !history.was_found_gone(revision)? {
            return Ok(false);
        }
        let mut reversal = Reversal::new(self, history);
        reversal.take_out(revision, record)?;
        Ok(reversal.files.values().all(Change::is_noop))
    }

    /// Newest first, and never empty.
    fn last_of_the_session(&self, history: &History, request: &UndoRequest) -> Result<Vec<(Revision, Record)>> {
        let session = match &request.by {
            Some(prefix) => session_by(history, prefix)?.unwrap_or_else(|| prefix.clone()),
            None => self.session.to_string(),
        };
        let selection = self.select(history, request.path.as_slice())?;
        let (mut found, boundary) = (Vec::new(), history.boundary()?);
        for step in history.walk_session(&session)? {
            let (revision, record) = step?;
            let is_wanted = record.kind != Kind::Undo
                && Some(revision) != boundary
                && record.files.iter().any(|file| selection.covers(&file.path));
            if is_wanted
                && !history.is_undone(revision)?
                && (request.all || !self.is_still_gone(history, revision, &record)?)
            {
                found.push((revision, record));
                if !request.all {
                    break;
                }
            }
        }
        if found.is_empty() {
            return Err(Error::new(
                Code::NothingToUndo,
                format!("session {session} has no change left to undo"),
                "Name a revision from `editgate log`, or another session from `editgate sessions` with --by.",
            )
            .in_json("Give a revision from `log` as \"rev\"."));
        }
        Ok(found)
    }
}

fn conflict(conflicts: &[(ProjectPath, String)], files: &BTreeMap<ProjectPath, Change>) -> Error {
    let mut paths: Vec<_> = conflicts.iter().map(|(path, _)| path).collect();
    paths.sort();
    paths.dedup();
    let names: Vec<_> = paths.iter().map(|path| path.as_str()).collect();
    let mut error = Error::new(
        Code::Conflict,
        format!("cannot undo without losing later work in {}", names.join(", ")),
        "Undo the later change first, or pass --markers to get conflict markers in the text and settle them by hand.",
    )
    .in_json("Undo the later change first, or read the file and reverse the change with `edit`.");
    for (path, why) in conflicts.iter().take(100) {
        error = error.text(format!("  {path}: {why}"));
    }
    let version_of =
        |path: &ProjectPath| files.get(path).and_then(|change| change.before.as_ref()).map(|now: &Content| now.version);
    error.outcome_mut().files =
        paths.into_iter().map(|path| FileReport::new(path, version_of(path), None::<Version>)).collect();
    error
}
