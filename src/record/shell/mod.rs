//! Recording what a command changes in the real project: a snapshot before it, one after, and a revision of the difference.
//!
//! `watch` follows the commands that are running. `claim` works out which changes are a command's own, with `checkouts`
//! for what git did. `judge` holds them against the path policy and the guards.
//!
//! Nothing here stops a command, or waits for a verifier.

mod checkouts;
mod claim;
mod judge;
mod watch;

use crate::base::disk::Durability;
use crate::base::words::{first_line, shortened};
use crate::base::{Notice, OrLog, Result, Revision};
use crate::content::change::Change;
use crate::gate::{self, Gate};
use crate::repo::git::Head;
use crate::repo::history::{FileChange, History, Kind, Locked, Record, Tense, summary};
use crate::repo::project::Config;
use crate::verify::stage;
use claim::Claim;
pub(crate) use watch::{Watcher, as_last_known};

/// A command may hold a whole file.
const MAX_COMMAND_CHARS: usize = 2_000;

pub(crate) struct Command {
    pub text: String,
    /// The same at its start and its end.
    pub id: String,
    /// A process that lives for as long as the command does, if there is one.
    pub process: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Recorded {
    /// One, or none if nothing changed. What another command may have done is in one of its own.
    pub revisions: Vec<(Revision, Record)>,
    /// Those that belong to no revision.
    pub warnings: Vec<Notice>,
}

pub(crate) fn begin(gate: &Gate, command: &Command) -> Result<()> {
    gate.refuse_inside_the_stage()?;
    let history = gate.history()?;
    Config::keep_for_command(&gate.project.root).or_log("keep the settings that a command begins with");
    // Taken before the snapshot, so that no revision falls between the two.
    let head = history.head()?;
    let mut watcher = Watcher::look(gate, &history)?;
    watcher.start(gate, command, head);
    watcher.save(gate, &history)
}

pub(crate) fn end(gate: &Gate, command: &Command) -> Result<Recorded> {
    gate.refuse_inside_the_stage()?;
    let history = gate.history()?;
    let mut watcher = Watcher::look(gate, &history)?;
    let mut recorded = Recorded::default();
    if let Some(running) = watcher.finish(&gate.session, command) {
        let generation = history.generation();
        let mut claim = Claim::of(gate, &history, &running, &watcher.snapshot)?;
        if !claim.is_empty() {
            let locked = gate.lock(&history)?;
            if locked.generation() != generation {
                claim = Claim::of(gate, &history, &running, &watcher.snapshot)?;
            }
            recorded.revisions = add_revisions(gate, &locked, command, &mut claim)?;
        }
        watcher.take_as_seen(&gate.session, command, &running, &claim.own);
        recorded.warnings.extend((!claim.lost.is_empty()).then_some(Notice::Lost(claim.lost)));
    } else if watcher.finish_unknown(gate, &history)? {
        recorded.warnings.push(Notice::NoSnapshot);
    }
    watcher.save(gate, &history).map(|()| recorded)
}

/// For a command that was not meant to change the project, so that whatever did may as well be a person's work. It claims
/// nothing. Gives those changes, and a revision that has their old bytes.
pub(crate) fn end_unclaimed(gate: &Gate, command: &Command) -> Result<(Vec<Change>, Revision)> {
    let history = gate.history()?;
    let mut watcher = Watcher::look(gate, &history)?;
    let running = watcher.finish(&gate.session, command);
    let claim = running.map(|running| Claim::of(gate, &history, &running, &watcher.snapshot)).transpose()?;
    let Claim { certain, uncertain, to_save, .. } = claim.unwrap_or_default();
    let changes = [certain.changes, uncertain.changes].concat();
    if !changes.is_empty() || !to_save.is_empty() {
        let locked = gate.lock(&history)?;
        [&to_save, &changes].into_iter().try_for_each(|old| observe_old_bytes(gate, &locked, old))?;
    }
    watcher.save(gate, &history)?;
    Ok((changes, history.head()?))
}

/// Gives up on the session's commands that a host has announced and not reported the end of.
pub(crate) fn abandon(gate: &Gate, history: &History) -> Result<()> {
    if stage::is_inside(&gate.project) || !watch::is_announced(history, &gate.session) {
        return Ok(());
    }
    let mut watcher = Watcher::look(gate, history)?;
    watcher.abandon(&gate.session);
    watcher.save(gate, history)
}

/// A host's edit is recorded from the file as the history last saw it, so where one is under way, that is put back.
fn observe_old_bytes(gate: &Gate, locked: &Locked<'_>, old: &[Change]) -> Result<()> {
    let (awaited, mut newest) = (locked.awaited_edits(), Vec::new());
    for Change { path, .. } in old.iter().filter(|old| awaited.iter().any(|edit| edit.path == old.path)) {
        let known = locked.content(locked.known_state(path)?)?;
        newest.push(Change::new(path.clone(), known.clone(), known));
    }
    [old, &newest].into_iter().filter(|it| !it.is_empty()).try_for_each(|it| gate::observe(gate, locked, it).map(drop))
}

fn add_revisions(
    gate: &Gate,
    locked: &Locked<'_>,
    command: &Command,
    claim: &mut Claim,
) -> Result<Vec<(Revision, Record)>> {
    let (config, mut revisions) = (&gate.project.config, Vec::new());
    observe_old_bytes(gate, locked, &claim.to_save)?;
    for part in [&mut claim.uncertain, &mut claim.certain].into_iter().filter(|part| !part.changes.is_empty()) {
        let files = || summary(&Vec::from_iter(part.changes.iter().map(FileChange::from)), Tense::Present);
        let text = config.record.commands.then(|| shortened(&command.text, MAX_COMMAND_CHARS));
        let verifiers = config.verify.iter().filter(|verifier| stage::applies(verifier, &part.changes));
        let mut record = Record {
            kind: Kind::Shell,
            message: text.as_deref().and_then(first_line).unwrap_or_else(files),
            command: text,
            project: Head { commit: claim.committed_on, branch: None },
            directories: claim.directories.iter().cloned().collect(),
            deferred: verifiers.map(|verifier| verifier.name().to_owned()).collect(),
            overlapped: std::mem::take(&mut part.overlapped).into_iter().collect(),
            warnings: std::mem::take(&mut part.warnings),
            ..Record::default()
        };
        revisions.push((gate::record(gate, locked, &mut record, &part.changes, Vec::new())?, record));
    }
    let session = locked.session_writer(&gate.session);
    for (view, content) in &claim.views {
        content.iter().try_for_each(|content| locked.keep_bytes(content, Durability::Cached))?;
        session.set_view(view)?;
    }
    Ok(revisions)
}
