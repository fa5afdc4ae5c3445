//! After a host's edit: a revision of what it wrote.

use std::collections::BTreeSet;

use super::{Passed, UNREPORTED, Unreported, is_due_at_stop, passed_note};
use crate::base::disk::Durability;
use crate::base::{Content, Guard, Notice, ProjectPath, Result, State, TO_MEND};
use crate::content::change::Change;
use crate::gate::{self, Gate};
use crate::repo::history::{FileChange, Kind, Locked, Record, Seen, SessionWriter, Tense, View, summary};
use crate::verify::stage;

/// What is done with the revision of an edit that was written as it passed, once no lock is held.
type AfterEdit = fn(&Gate, &Record);

/// `paths` are those that the edit named. Gives the warnings of the edit, which passed in silence.
pub(crate) fn record_edit(
    gate: &Gate,
    paths: &[String],
    call_id: Option<&str>,
    then: AfterEdit,
) -> Result<Vec<Notice>> {
    let unlocked = gate.history()?;
    let history = gate.lock(&unlocked)?;
    let session = history.session_writer(&gate.session);
    let mut record = Record { kind: Kind::Edit, ..Record::default() };
    let (mut changes, mut views, mut advice, mut is_as_passed) = (Vec::new(), Vec::new(), Vec::new(), true);
    // An edit changes a link's target, and a removal the link.
    let paths: BTreeSet<_> = paths.iter().flat_map(|given| gate.project.name_and_target(given)).collect();
    history.stop_awaiting(&gate.session, |path| paths.contains(path))?;
    for path in paths {
        let passed = take_passed(&session, &path, call_id)?;
        let Ok(now) = gate.project.load(&path) else { continue };
        let (mut known, written) = (history.known_state(&path)?, now.as_ref().map(Content::state));
        let before = passed.as_ref().map_or(known, |passed| passed.before);
        if known == written && !same_bytes(before, written) {
            known = before_it_was_found(&history, &path)?.unwrap_or(known);
        }
        let is_link = now.as_ref().is_some_and(|now| now.mode.is_symlink());
        if passed.is_none() && is_link {
            continue;
        }
        is_as_passed &= passed.as_ref().is_some_and(|passed| same_bytes(passed.after, written));
        // The host failed, or another hook has recorded it already.
        if same_bytes(before, written) || known == written {
            continue;
        }
        // No hook saw the file before the edit, so an undo would not know what to put back.
        if passed.is_none() {
            record.kind = Kind::Observed;
        }
        views.push(view_after(gate, &history, &path, passed.as_ref(), now.as_ref())?);
        if let Some(passed) = passed {
            record.lifted.extend(passed.lifted.iter().map(|code| (*code, path.clone())));
            record.verifiers.extend(passed.verifiers);
            record.warnings.extend(passed.warnings.iter().cloned());
            advice.extend(passed.warnings.into_iter().filter(|warning| warning.code() == TO_MEND));
        }
        // From what is known now: another edit of the file may have been recorded since this one passed.
        changes.push(Change::new(path, history.content(known)?, now));
    }
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    record.message = summary(&changes.iter().map(FileChange::from).collect::<Vec<_>>(), Tense::Present);
    if !is_as_passed {
        let message = format!("{}, not as it passed the gate", record.message);
        advice.extend(gate::guard_findings(&gate.project, changes.iter()));
        record = Record { kind: record.kind, message, warnings: advice, ..Record::default() };
    }
    let deferred = gate
        .project
        .config
        .verify
        .iter()
        .filter(|verifier| (!is_as_passed || is_due_at_stop(verifier)) && stage::applies(verifier, &changes));
    record.deferred = deferred.map(|verifier| verifier.name().to_owned()).collect();
    record.call_id = call_id.map(str::to_owned);
    gate::record(gate, &history, &mut record, &changes, views)?;
    drop(history);
    if is_as_passed {
        then(gate, &record);
    }
    let is_to_mend = |warning: &Notice| {
        warning.code() == TO_MEND
            || Guard::from_name(warning.code()).is_some_and(|guard| guard != Guard::AlreadyFailing)
    };
    record.warnings.retain(is_to_mend);
    Ok(record.warnings)
}

/// Records the edits that the host will not report, once their files have changed. At the end of a turn, `is_last`, the
/// rest are given up.
pub(crate) fn record_unreported(gate: &Gate, is_last: bool, then: AfterEdit) -> Result<()> {
    let Some(history) = gate.history_if_any()? else { return Ok(()) };
    let mut unreported: Unreported = history.session(&gate.session).note(UNREPORTED).unwrap_or_default();
    if unreported.is_empty() {
        return Ok(());
    }
    let has_changed = |path: &ProjectPath| match (history.known_state(path), gate.project.load(path)) {
        (Ok(known), Ok(now)) => !same_bytes(known, now.as_ref().map(Content::state)),
        _ => false,
    };
    let written: Vec<_> = unreported.extract_if(.., |(_, paths)| paths.iter().any(has_changed)).collect();
    unreported.retain(|_| !is_last);
    gate.lock(&history)?.session_writer(&gate.session).set_note(UNREPORTED, &unreported)?;
    written.into_iter().rev().try_for_each(|(call_id, paths)| {
        let full = |path: &ProjectPath| gate.project.root.join(path.as_str()).to_string_lossy().into_owned();
        record_edit(gate, &Vec::from_iter(paths.iter().map(full)), call_id.as_deref(), then).map(drop)
    })
}

/// The file before its newest revision, if that only found it: a checkpoint may come between a write and its hook.
fn before_it_was_found(history: &Locked<'_>, path: &ProjectPath) -> Result<Option<Option<State>>> {
    for step in history.walk(history.head()?)? {
        let (_, record) = step?;
        if let Some(file) = record.files.iter().find(|file| file.path == *path) {
            return Ok((!record.is_by_a_session()).then_some(file.before));
        }
    }
    Ok(None)
}

/// The session knows what it sent. If more than the host's own habits have changed that, it is stale.
fn view_after(
    gate: &Gate,
    history: &Locked<'_>,
    path: &ProjectPath,
    passed: Option<&Passed>,
    now: Option<&Content>,
) -> Result<View> {
    let known = history.session(&gate.session).view(path).unwrap_or_else(|| View::of_missing(path));
    let was_whole =
        known.version.is_some() && known.seen == Seen::Whole || passed.is_some_and(|passed| passed.before.is_none());
    let mut view = known.changed(now, if was_whole { Seen::Whole } else { Seen::nothing() }, gate.arrived);
    let sent = passed.filter(|passed| passed.after != passed.before).and_then(|passed| passed.after);
    if let (Some(sent), Some(now)) = (sent, now)
        && history.kept_bytes(sent.version).is_some_and(|sent| !lines_of(&sent).eq(lines_of(&now.bytes)))
    {
        view.version = Some(sent.version);
        return Ok(view);
    }
    now.iter().try_for_each(|now| history.keep_bytes(now, Durability::Cached))?;
    Ok(view)
}

/// The one with this id; the newest, for a host that gives its calls none.
fn take_passed(session: &SessionWriter<'_>, path: &ProjectPath, call_id: Option<&str>) -> Result<Option<Passed>> {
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
