//! What a command's start and end call for, and a prompt or a stop while commands may be running.
//!
//! Nothing here stops a command, or waits for a verifier.

use std::path::{Path, PathBuf};

use super::calls::{Call, Calls, Command, End, Job, PATIENCE_MS};
use super::commits::Made;
use super::irreversible;
use super::timeline::{self, Occasion, Taken};
use crate::base::words::shortened;
use crate::base::{Notice, OrLog, ProjectPath, Result, Revision, is_under, now_ms};
use crate::content::change::Change;
use crate::content::command::{self, How, Place, Reading, Target};
use crate::gate::Gate;
use crate::repo::history::{History, Record};
use crate::repo::project::trust;
use crate::repo::project::{Access, LastLink, physical};
use crate::repo::tree::{self, Entry, Store, Tree};

/// A command may hold a whole file.
const MAX_COMMAND_CHARS: usize = 2_000;
const MAX_PRINTED_FILES: usize = 16;

#[derive(Default)]
pub(crate) struct Recorded {
    /// The session's. What is uncertain is in one of its own.
    pub revisions: Vec<(Revision, Record)>,
    /// Those that belong to no revision.
    pub warnings: Vec<Notice>,
    /// The work tree, unless the agent is in it.
    pub elsewhere: Option<PathBuf>,
    pub commits: Vec<Made>,
}

/// What a host says of a command that has returned.
#[derive(Clone, Default)]
pub(crate) struct Ending {
    pub at_ms: i64,
    pub duration_ms: Option<i64>,
    /// It goes on in the background, under this id.
    pub task: Option<String>,
}

/// Paths are also given with their links resolved, as the project's root is.
pub(crate) fn read(text: &str, directory: &Path) -> Reading {
    let (directory, home) = (directory.canonicalize().unwrap_or(directory.into()), std::env::home_dir());
    let mut reading = command::read(text, &Place { directory: &directory, home: home.as_deref() });
    let resolved = reading.targets.iter().filter_map(|target| {
        let paths = command::Paths { base: physical(&directory, &target.paths.base).ok()?, ..target.paths.clone() };
        // `rm` does not follow a link at the end.
        let is_a_link = target.how == How::Removed && target.paths.pattern.is_empty() && target.paths.base.is_symlink();
        Some(Target { paths, reach: if is_a_link { command::Reach::Part } else { target.reach }, ..*target })
    });
    reading.targets.extend(Vec::from_iter(resolved));
    reading
}

impl Recorded {
    fn of(gate: &Gate, Taken { mut revisions, mut lost, commits, mut warnings, .. }: Taken) -> Recorded {
        revisions.retain(|(_, record)| record.session.as_deref() == Some(gate.session.as_str()));
        revisions.sort_by_key(|(_, record)| !record.is_uncertain());
        lost.sort();
        lost.dedup();
        warnings.extend((!lost.is_empty()).then_some(Notice::Lost(lost)));
        Recorded { revisions, warnings, elsewhere: None, commits }
    }
}

/// The call as it is kept here.
fn with_command(gate: &Gate, history: &History, call: &Call, mut command: Command) -> Call {
    let (root, keeps_text) = (&gate.project.root, gate.project.config.record.commands);
    command.text = command.text.filter(|_| keeps_text).map(|text| shortened(&text, MAX_COMMAND_CHARS));
    let is_here = |base: &Path| base.starts_with(root) || root.starts_with(base);
    // What a script mentions may be any text at all.
    let is_a_path = |target: &Target| keeps_text || target.how != How::Mentioned || target.paths.base.exists();
    command.reading.targets.retain(|target| is_here(&target.paths.base) && is_a_path(target));
    command.reading.git.iter_mut().for_each(|step| (step.options, step.operands) = (Vec::new(), None));
    command.reading.prints.clear();
    Call { turn: history.session(&gate.session).turn(), job: Job::Command(command.into()), ..call.clone() }
}

/// Before a command that may write.
pub(crate) fn begin(gate: &Gate, history: &History, call: &Call, command: Command) -> Result<Recorded> {
    gate.refuse_inside_the_stage()?;
    trust::keep_for_command(&gate.project.root).or_log("keep the settings that a command begins with");
    let (is_by_a_hook, reading) = (call.host.is_some(), command.reading.clone());
    let call = with_command(gate, history, call, command);
    // First, so that `editgate` in its shell finds its session even if the snapshot fails.
    if !Calls::update(history, |calls| calls.begin(call.clone()))? {
        return Ok(Recorded::default());
    }
    let store = Store::lock(history, &gate.control)?;
    let taken = timeline::advance(gate, history, &store, Occasion::Start)?;
    let names_copies = irreversible::save_named(gate, history, (&store, &taken.tree), &reading, is_by_a_hook)?;
    Calls::update(history, |calls| {
        if let Some(Call { began_ms, job: Job::Command(command), .. }) = calls.find(&call) {
            (*began_ms, command.snapshot, command.names_copies) = (now_ms(), Some(taken.number), names_copies);
        }
    })?;
    Ok(Recorded::of(gate, taken))
}

/// After one. `command` stands in if its start is unknown. Without it, that gives `None`.
pub(crate) fn end(
    gate: &Gate,
    history: &History,
    call: &Call,
    ending: &Ending,
    (text, command): (&str, Option<Command>),
) -> Result<Option<Recorded>> {
    gate.refuse_inside_the_stage()?;
    super::settings::after_command(&gate.project);
    let is_known = |calls: &mut Calls| calls.find(call).map(|known| known.command().is_some());
    match is_known(&mut Calls::read(history.path())) {
        Some(false) => return Ok(Some(Recorded::default())),
        None if command.is_none() => return Ok(None),
        _ => {}
    }
    // With the lock, so that no other snapshot takes the revision that this hook is to tell of.
    let store = Store::lock(history, &gate.control)?;
    let mut began = 0;
    let unannounced = command.map(|command| Call { began_ms: 0, ..with_command(gate, history, call, command) });
    Calls::update(history, |calls| {
        let is_missing = calls.find(call).is_none();
        calls.all.extend(unannounced.filter(|_| is_missing));
        let Some(Call { began_ms, job: Job::Command(command), .. }) = calls.find(call) else { return };
        *began_ms =
            ending.duration_ms.map_or(*began_ms, |duration| (ending.at_ms.saturating_sub(duration)).max(*began_ms));
        began = *began_ms;
        command.is_unattended &= command.task.is_some();
        command.is_dormant = false;
        match &ending.task {
            Some(task) => (command.task, command.until_ms) = (Some(task.clone()), ending.at_ms + PATIENCE_MS),
            None => command.end = Some(End { at_ms: ending.at_ms, is_reported: true }),
        }
    })?;
    if began > 0 {
        irreversible::note_span(gate, history, began..ending.at_ms).or_log("note when a command ran");
    }
    let taken = timeline::advance(gate, history, &store, Occasion::End(text))?;
    let is_first = taken.is_first;
    let mut recorded = Recorded::of(gate, taken);
    recorded.warnings.extend(is_first.then_some(Notice::NoSnapshot));
    Ok(Some(recorded))
}

/// At a prompt or a stop. The session's commands are presumed to be over, except those that `go_on`.
pub(crate) fn pause(
    gate: &Gate,
    history: &History,
    occasion: Occasion<'_>,
    go_on: impl Fn(&Command) -> bool,
) -> Result<Recorded> {
    gate.refuse_inside_the_stage()?;
    let store = Store::lock(history, &gate.control)?;
    let is_own = |call: &Call| {
        call.session == gate.session
            || occasion == Occasion::Stop && is_under(call.session.as_str(), gate.session.as_str())
    };
    Calls::update(history, |calls| {
        calls.all.retain(|call| !is_own(call) || call.command().is_some() || call.is_over());
        for command in calls.commands_of(is_own) {
            if go_on(command) {
                command.task.get_or_insert_default();
            } else {
                command.presume_over()
            }
        }
    })?;
    let taken = timeline::advance(gate, history, &store, occasion)?;
    Calls::update(history, |calls| {
        calls.commands_of(is_own).for_each(|command| command.is_unattended |= command.task.is_some())
    })?;
    Ok(Recorded::of(gate, taken))
}

/// Once a command in the background has ended.
pub(crate) fn catch_up(gate: &Gate, history: &History) -> Result<Recorded> {
    Ok(Recorded::of(gate, timeline::advance(gate, history, &Store::lock(history, &gate.control)?, Occasion::Stop)?))
}

/// Before a command that prints files, which the session will then know.
pub(crate) fn note_prints(gate: &Gate, reading: &Reading) -> Result<()> {
    let named = reading.prints.iter().filter(|paths| paths.pattern.is_empty()).filter_map(|paths| paths.base.to_str());
    let paths = named.filter_map(|given| gate.project.resolve(given, LastLink::Follow, Access::Read).ok());
    let is_small =
        |path: &ProjectPath| gate.project.root.join(path.as_str()).metadata().is_ok_and(|it| it.len() < 1 << 20);
    let files =
        paths.filter(is_small).take(MAX_PRINTED_FILES).filter_map(|path| Some((gate.project.load(&path).ok()??, path)));
    let mut files = Vec::from_iter(files);
    let Some(history) = (!files.is_empty()).then(|| gate.history()).transpose()? else { return Ok(()) };
    files.retain(|(file, path)| timeline::printed(&history.session(&gate.session), path) != Some(Some(file.state())));
    let Some(locked) = (!files.is_empty()).then(|| gate.lock(&history)).transpose()? else { return Ok(()) };
    files.iter().try_for_each(|(file, path)| timeline::note_printed(&locked, &gate.session, path, Some(file)))
}

/// A snapshot for someone who needs the tree itself.
pub(crate) fn snapshot(gate: &Gate, history: &History) -> Result<Tree> {
    Ok(timeline::advance(gate, history, &Store::lock(history, &gate.control)?, Occasion::Stop)?.tree)
}

/// For a command that was not meant to change the project, and claims nothing: what has changed since `before`, other
/// than by a revision. Also gives a revision that has the old bytes.
pub(crate) fn changed_since(gate: &Gate, history: &History, before: &Tree) -> Result<(Vec<Change>, Revision)> {
    let (project, commits, mut changes) = (&gate.project, gate.project.commits()?, Vec::new());
    for difference in before.differences(&snapshot(gate, history)?) {
        let [old, new] = [&difference.before, &difference.after].map(|side| side.as_ref().and_then(Entry::file));
        let has_landed = history.known_state(&difference.path)? == new.map(|it| it.state())
            && (new.is_some() || history.removal_of(&difference.path)?.is_some());
        if old.or(new).is_some() && !has_landed && project.may_read(&difference.path) {
            changes.push(Change::new(
                difference.path,
                old.and_then(|old| tree::content(project, history, &commits, old)),
                None,
            ));
        }
    }
    let revision =
        if changes.is_empty() { history.head()? } else { crate::gate::observe(gate, &gate.lock(history)?, &changes)? };
    Ok((changes, revision))
}
