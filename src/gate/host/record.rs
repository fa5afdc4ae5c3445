//! After a host's edit: a revision of what it wrote.

use std::collections::BTreeSet;

use super::{Passed, passed_note, stop};
use crate::disk::Durability;
use crate::gate::Gate;
use crate::gate::report::{self, Tense};
use crate::history::{History, Kind, Record, Seen, Session, View};
use crate::outcome::{Outcome, Result};
use crate::project::{Change, Content, ProjectPath, State};

impl Gate {
    /// `paths` are those that the edit named.
    pub fn record_host_edit(&self, paths: &[String], call_id: Option<&str>) -> Result<Outcome> {
        let history = self.history()?;
        let session = history.session(&self.session);
        let mut record = Record { kind: Kind::Edit, ..Record::default() };
        let (mut changes, mut views) = (Vec::new(), Vec::new());
        for path in self.names_and_targets(paths) {
            let passed = take_passed(&session, &path, call_id)?;
            let Ok(now) = self.project.load(&path) else { continue };
            let known = history.known_state(&path)?;
            let before = passed.as_ref().map_or(known, |passed| passed.before);
            let written = now.as_ref().map(Content::state);
            let is_link = now.as_ref().is_some_and(|now| now.mode.is_symlink());
            if passed.is_none() && is_link {
                continue;
            }
            let is_as_passed = passed.as_ref().is_some_and(|passed| same_bytes(passed.after, written));
            if !is_as_passed {
                record.kind = Kind::Observed;
                if !same_bytes(before, written) {
                    stop::note_unjudged(&session, &path)?;
                }
            }
            // The host failed, or another hook has recorded it already.
            if same_bytes(before, written) || known == written {
                continue;
            }
            views.push(self.view_after(&history, &path, passed.as_ref(), now.as_ref())?);
            if let Some(passed) = passed {
                record.lifted.extend(passed.lifted.iter().map(|code| (*code, path.clone())));
                record.verifiers.extend(passed.verifiers);
                record.warnings.extend(passed.warnings);
            }
            // From what is known now: another edit of the file may have been recorded since this one passed.
            changes.push(Change::new(path, history.content(known)?, now));
        }
        if changes.is_empty() {
            return Ok(Outcome::ok("the host changed nothing"));
        }
        stop::note_changed(&session, changes.iter().map(|change| change.path.clone()))?;
        record.message = report::summary(&report::file_changes(&changes), Tense::Present);
        if record.kind == Kind::Observed {
            let message = format!("{}, not as it passed the gate", record.message);
            record = Record { kind: Kind::Observed, message, ..Record::default() };
        }
        let record = Record { session: Some(self.session.to_string()), call_id: call_id.map(str::to_owned), ..record };
        let mut revisions = history.appender(self.project.head())?;
        revisions.observe(&changes.iter().map(|change| (&change.path, change.before.as_ref())).collect::<Vec<_>>())?;
        let record = revisions.change(record, &changes)?;
        let mut outcome =
            Outcome::ok(format!("recorded as revision {}", self.record(&history, revisions, views)?.short()));
        drop(history);
        if record.is_by_the_gate() {
            self.autocommit(
                &changes.iter().map(|change| &change.path).collect::<Vec<_>>(),
                &record.message,
                &mut outcome,
            );
        }
        Ok(outcome)
    }

    /// An edit changes a link's target, and a removal the link.
    fn names_and_targets(&self, paths: &[String]) -> BTreeSet<ProjectPath> {
        paths.iter().flat_map(|given| self.project.name_and_target(given)).collect()
    }

    /// The session knows what it sent. If more than the host's own habits have changed that, it is stale.
    fn view_after(
        &self,
        history: &History,
        path: &ProjectPath,
        passed: Option<&Passed>,
        now: Option<&Content>,
    ) -> Result<View> {
        let earlier = history.session(&self.session).view(path);
        let was_whole = earlier.is_some_and(|view| view.seen == Seen::Whole)
            || passed.is_some_and(|passed| passed.before.is_none());
        let view = View { seen: if was_whole { Seen::Whole } else { Seen::nothing() }, ..View::whole(path, now) };
        let sent = passed.filter(|passed| passed.after != passed.before).and_then(|passed| passed.after);
        if let (Some(sent), Some(now)) = (sent, now)
            && history.kept_bytes(sent.version).is_some_and(|sent| !lines_of(&sent).eq(lines_of(&now.bytes)))
        {
            return Ok(View { version: Some(sent.version), ..view });
        }
        now.iter().try_for_each(|now| history.keep_bytes(now, Durability::Cached))?;
        Ok(view)
    }
}

/// The one with this id; the newest, for a host that gives its calls none.
fn take_passed(session: &Session<'_>, path: &ProjectPath, call_id: Option<&str>) -> Result<Option<Passed>> {
    let mut awaited: Vec<Passed> = session.note(&passed_note(path)).unwrap_or_default();
    let Some(at) = awaited.iter().position(|passed| passed.call_id.as_deref() == call_id) else { return Ok(None) };
    let passed = awaited.remove(at);
    session.set_note(&passed_note(path), &awaited).map(|()| Some(passed))
}

fn same_bytes(left: Option<State>, right: Option<State>) -> bool {
    left.map(|state| state.version) == right.map(|state| state.version)
}

/// Hosts differ from the gate in line endings, the final newline and the BOM.
fn lines_of(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    gix::bstr::ByteSlice::lines(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
}
