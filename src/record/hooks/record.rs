//! After a host's edit: a revision of what it wrote, and of no more than that.

use std::collections::BTreeSet;

use crate::base::disk::Durability;
use crate::base::{Content, Guard, Notice, ProjectPath, Result, State, TO_MEND};
use crate::content::change::Change;
use crate::content::text::{self, Hunk, is_only_layout};
use crate::gate::{self, Gate};
use crate::record::calls::{Call, Calls, Passed};
use crate::repo::history::{FileChange, History, Kind, Locked, Record, Seen, Tense, View, summary};
use crate::repo::project::Project;
use crate::repo::project::config::OnFail;
use crate::verify::stage;

/// What is done with the revision of an edit that was written as it passed, once no lock is held.
type AfterEdit = fn(&Gate, &Record);

/// How much of what an edit was to do a file has.
struct OwnPart {
    /// The file with all else that has changed, but not the edit as the host made it. `None` if nothing else has.
    without: Option<Vec<u8>>,
    /// None of it is there.
    is_missing: bool,
    /// Its lines are there as they were sent, but for their layout.
    is_intact: bool,
}

/// `paths` are those that the edit named. Gives the warnings of the edit, which passed in silence.
pub(crate) fn record_edit(gate: &Gate, call: &Call, paths: &[String], then: AfterEdit) -> Result<Vec<Notice>> {
    // An edit changes a link's target, and a removal the link.
    let paths: BTreeSet<_> = paths.iter().flat_map(|given| gate.project.name_and_target(given)).collect();
    // A host that gives its calls no id may have changed the input meanwhile.
    let is_like = |other: &Call| {
        other.session == call.session
            && other.id == call.id
            && other.edited().iter().any(|file| paths.contains(&file.path))
    };
    let find = |calls: &Calls| {
        calls.all.iter().rfind(|other| other.is(call)).or_else(|| calls.all.iter().rfind(|it| is_like(it))).cloned()
    };
    record(gate, &gate.history()?, &|calls| find(calls).unwrap_or_else(|| call.clone()), paths.clone(), then)
}

/// Records those of the `wanted` edits that have been written, though no event has said so.
pub(crate) fn record_written(
    gate: &Gate,
    history: &History,
    calls: &Calls,
    wanted: impl Fn(&Call) -> bool,
    then: AfterEdit,
) -> Result<Vec<Notice>> {
    let (project, mut warnings) = (&gate.project, Vec::new());
    let is_there = |file: &Passed| project.load(&file.path).is_ok_and(|now| is_written(history, file, now.as_ref()));
    for call in calls.all.iter().filter(|call| wanted(call) && call.edited().iter().any(is_there)) {
        let mut over = call.clone();
        over.finish();
        let find = |calls: &Calls| calls.all.iter().rfind(|other| other.is(call)).unwrap_or(&over).clone();
        warnings.extend(record(&gate.on_behalf_of(&call.session), history, &find, BTreeSet::new(), then)?);
    }
    Ok(warnings)
}

/// Whether the edit is in the file as it is `now`.
pub(crate) fn is_written(history: &History, file: &Passed, now: Option<&Content>) -> bool {
    let has_changed = !same_bytes(file.before, file.after) && !same_bytes(file.before, now.map(Content::state));
    has_changed && OwnPart::of(history, file, now).is_intact
}

/// `find` is asked once the history is locked, so that only one process records the call.
fn record(
    gate: &Gate,
    unlocked: &History,
    find: &dyn Fn(&Calls) -> Call,
    mut paths: BTreeSet<ProjectPath>,
    then: AfterEdit,
) -> Result<Vec<Notice>> {
    let (project, history) = (&gate.project, gate.lock(unlocked)?);
    let call = find(&Calls::read(history.path()));
    if call.is_over() {
        return Ok(Vec::new());
    }
    let turn = call.turn.clone().or_else(|| history.session(&gate.session).turn());
    let mut record = Record { kind: Kind::Edit, turn, ..Record::default() };
    let (mut changes, mut views, mut advice, mut is_as_passed) = (Vec::new(), Vec::new(), Vec::new(), true);
    paths.extend(call.edited().iter().map(|file| file.path.clone()));
    for path in paths {
        let passed = call.edited().iter().find(|file| file.path == path);
        let Ok(now) = project.load(&path) else { continue };
        let (known, written) = (history.known_state(&path)?, now.as_ref().map(Content::state));
        if passed.is_none() && now.as_ref().is_some_and(|now| now.mode.is_symlink()) {
            continue;
        }
        is_as_passed &= passed.is_some_and(|passed| same_bytes(passed.after, written));
        // The host has failed, or has not touched this file.
        if same_bytes(passed.map_or(known, |passed| passed.before), written) {
            continue;
        }
        let (own, is_missing) =
            passed.map(|passed| own_change(project, &history, passed, &now)).transpose()?.flatten().unzip();
        record.is_doubtful |= is_missing == Some(true);
        let change =
            own.map_or_else(|| history.content(known).map(|known| Change::new(path.clone(), known, now.clone())), Ok)?;
        if change.is_noop() {
            continue;
        }
        views.push(view_after(gate, &history, &path, passed, now.as_ref())?);
        match passed {
            Some(passed) => {
                record.lifted.extend(passed.lifted.iter().map(|code| (*code, path.clone())));
                record.verifiers.extend(passed.verifiers.iter().cloned());
                record.warnings.extend(passed.warnings.iter().cloned());
                advice.extend(passed.warnings.iter().filter(|warning| warning.code() == TO_MEND).cloned());
            }
            // No hook saw the file before the edit, so an undo would not know what to put back.
            None => record.kind = Kind::Observed,
        }
        changes.push(change);
    }
    if !changes.is_empty() {
        record.message = summary(&changes.iter().map(FileChange::from).collect::<Vec<_>>(), Tense::Present);
        if !is_as_passed {
            let message = format!("{}, not as it passed the gate", record.message);
            advice.extend(gate::guard_findings(project, changes.iter()));
            let Record { kind, turn, is_doubtful, .. } = record;
            record = Record { kind, turn, is_doubtful, message, warnings: advice, ..Record::default() };
        }
        // A host's edit cannot be held, so a pass of one edit does not settle a `hold` verifier.
        let held = project.config.verify.iter().filter(|it| it.on_fail == OnFail::Hold && stage::applies(it, &changes));
        record.deferred = held.map(|verifier| verifier.name().to_owned()).collect();
        record.call_id.clone_from(&call.id);
        gate::record(gate, &history, &mut record, &changes, views)?;
    }
    Calls::update(&history, |calls| calls.find(&call).into_iter().for_each(Call::finish))?;
    drop(history);
    if is_as_passed && !changes.is_empty() {
        then(gate, &record);
    }
    let is_to_mend = |warning: &Notice| {
        warning.code() == TO_MEND
            || Guard::from_name(warning.code()).is_some_and(|guard| guard != Guard::AlreadyFailing)
    };
    record.warnings.retain(is_to_mend);
    Ok(record.warnings)
}

/// Up to the file as it is `now`, with whether the edit is missing from that, so that anyone may have made the change.
/// `None` if it is not known what the host was to do.
fn own_change(
    project: &Project,
    history: &History,
    passed: &Passed,
    now: &Option<Content>,
) -> Result<Option<(Change, bool)>> {
    let (before, own) = (history.content(passed.before)?, OwnPart::of(history, passed, now.as_ref()));
    let mode = before.as_ref().or(now.as_ref()).map(|file| file.mode).filter(|_| !own.is_missing);
    let without = own.without.zip(mode).map(|(bytes, mode)| project.content(bytes, mode)).or(before);
    let change = Change::new(passed.path.clone(), without, now.clone());
    Ok((!same_bytes(passed.before, passed.after)).then_some((change, own.is_missing)))
}

impl OwnPart {
    /// What differs within the edit's own lines is the host's doing, as when it has matched loosely. So are its habits.
    fn of(history: &History, passed: &Passed, now: Option<&Content>) -> OwnPart {
        let whole = |is_intact| OwnPart { without: None, is_missing: false, is_intact };
        if same_bytes(passed.after, now.map(Content::state)) {
            return whole(true);
        }
        let bytes = |state: Option<State>| history.kept_bytes(state?.version);
        let (Some(sent), Some(now)) = (bytes(passed.after), now) else { return whole(false) };
        let before = bytes(passed.before).unwrap_or_default();
        let (edited, mut without, mut done, mut is_intact) = (text::hunks(&before, &sent), Vec::new(), None, true);
        for Hunk { before: lines, before_bytes, after_bytes, .. } in text::hunks(&sent, &now.bytes) {
            let (old, new) = (&sent[before_bytes.clone()], &now.bytes[after_bytes]);
            let touching = &edited[edited.partition_point(|it| it.after.end < lines.start)
                ..edited.partition_point(|it| it.after.start <= lines.end)];
            let is_within =
                touching.iter().any(|it| it.after.start < lines.end && lines.start < it.after.end || it.after == lines);
            let is_harmless = lines_of(old).eq(lines_of(new)) || !touching.is_empty() && is_only_layout(old, new);
            is_intact &= is_harmless || !is_within;
            if !is_harmless && !is_within {
                let above = edited[..edited.partition_point(|it| it.after.end <= lines.start)].last();
                let start = above
                    .map_or(before_bytes.start, |it| it.before_bytes.end + (before_bytes.start - it.after_bytes.end));
                without.extend([&before[done.unwrap_or(0)..start], new].concat());
                done = Some(start + old.len());
            }
        }
        let without = done.map(|done| [&without, &before[done..]].concat());
        let is_missing = passed.before.is_some() && *without.as_ref().unwrap_or(&before) == *now.bytes;
        OwnPart { without, is_missing, is_intact: is_intact && !is_missing }
    }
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

fn same_bytes(left: Option<State>, right: Option<State>) -> bool {
    left.map(|state| state.version) == right.map(|state| state.version)
}

/// Hosts differ from the gate in line endings, the final newline and the BOM.
fn lines_of(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    gix::bstr::ByteSlice::lines(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
}
