//! The vault's part in `undo` and `restore`: ignored files, large data, other repositories, branches, tags and stashes.
//!
//! None of it makes an undo a conflict. What has changed since is left, and named.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use super::to_undo::{session_of, turn_meant};
use super::{Undo, has_no_revision, in_transaction, nothing};
use crate::base::platform::FileKind;
use crate::base::{HistoryError, Notice, OrLog, ProjectPath, Result, Revision, is_under};
use crate::commands::change::Changed;
use crate::commands::review::names::{Selection, select};
use crate::content::change::Change;
use crate::content::request::{ChangeOptions, RestoreRequest, UndoRequest, WhichTurn};
use crate::content::text::{Merged, merge};
use crate::gate::{Gate, InTransaction};
use crate::record::shell;
use crate::repo::git::Run;
use crate::repo::history::{History, Kind, Turn};
use crate::repo::project::Project;
use crate::repo::tree::Store;
use crate::repo::vault::JOURNALS;
use crate::repo::vault::{By, Event, LostFile, LostRef, Vault};

/// The newest turn that `is_meant`, and that has destroyed something which only the vault has.
pub(super) fn newest_turn(history: &History, is_meant: impl Fn(&Turn) -> bool) -> Option<Turn> {
    let open = Vault::read(history).events.into_iter().rev().filter(Event::is_open);
    open.filter_map(|event| event.by?.turn).find(is_meant)
}

/// Runs `undo` for the revisions. The refs go back before that, since the revisions were made on their commits.
pub(super) fn around(gate: &Gate, request: &UndoRequest, undo: Undo) -> Result<Changed> {
    let is_of_lines = !request.hunks.is_empty() || request.pending || request.touching.is_some();
    let Some(history) = gate.history_if_any()?.filter(|_| !is_of_lines) else { return undo(gate, request) };
    let events = Vault::read(&history).events;
    if events.iter().all(|event| event.by.is_none()) {
        return undo(gate, request);
    }
    let turn = request.turn.as_ref().and_then(|_| turn_meant(gate, request));
    let request = &UndoRequest {
        turn: turn.as_ref().map(|it| WhichTurn::Id(it.id.clone())).or(request.turn.clone()),
        ..request.clone()
    };
    let session = session_of(gate, &history, request)?;
    let dry_run = ChangeOptions { dry_run: true, ..ChangeOptions::default() };
    let trial = undo(gate, &UndoRequest { options: dry_run, ..request.clone() });
    let is_last = request.rev.is_none() && request.turn.is_none() && !request.all;
    let undone = trial.as_ref().map_or(&[][..], |it| &it.applied.record.undoes);
    // The session's last command may have made no revision.
    let is_after_them =
        |by: &By| by.revision.is_none() && undone.iter().all(|revision| history.reaches(by.head, *revision));
    let is_own = |by: &By| is_under(&by.session, &session);
    let alone = events
        .iter()
        .rfind(|it| is_last && it.is_open() && it.by.as_ref().is_some_and(|by| by.is_certain && is_own(by)));
    let alone = alone.filter(|event| event.by.as_ref().is_some_and(is_after_them));
    let is_meant = |event: &Event| match (&event.by, alone) {
        (None, _) => false,
        (_, Some(alone)) => event == alone,
        (Some(by), _) if request.turn.is_some() => {
            by.turn.as_ref().zip(turn.as_ref()).is_some_and(|(its, turn)| its.id == turn.id)
        }
        (Some(by), _) if request.all => is_own(by),
        (Some(by), _) => by.revision.is_some_and(|revision: Revision| undone.contains(&revision)),
    };
    let names = Vec::from_iter(events.iter().filter(|event| is_meant(event)).map(Event::name));

    let is_open = events.iter().any(|event| is_meant(event) && event.is_open());
    if names.is_empty() || alone.is_none() && trial.is_err() && !(has_no_revision(&trial) && is_open) {
        return undo(gate, request);
    }
    let selection = select(&gate.project, &history, &request.paths)?;
    let (is_dry_run, is_forced) = (request.options.dry_run, request.rev.is_some());
    let mut work = Work { gate, history: &history, names, selection, is_dry_run, is_forced, done: Vec::new() };
    let nothing = nothing(gate, &request.options, Kind::Undo, in_transaction(request))?;
    let head = gate.project.head().commit;
    work.refs()?;
    if let Some((trial, head)) =
        trial.ok().zip(head).filter(|(_, head)| alone.is_none() && gate.project.head().commit != Some(*head))
    {
        make_way(&gate.project, &trial.applied.changes, head)?;
    }
    let result = if alone.is_some() {
        Ok(nothing)
    } else {
        Some(undo(gate, request)).filter(|it| !has_no_revision(it)).unwrap_or(Ok(nothing))
    };
    let changed = result.inspect_err(|_| {
        work.done.iter().for_each(|it| gate.warn(Notice::worded("brought_back", format!("{it} is back"))))
    })?;
    work.files(false)?;
    Ok(Changed { brought_back: work.done, is_dry_run, ..changed })
}

/// Where uncommitted work overlapped the commits that have just come back, its revision has the whole file as it was. So that
/// file, which git has just checked out, is put as `head` had it again, for the revision's reversal to start from.
fn make_way(project: &Project, reversal: &[Change], head: gix::ObjectId) -> Result<()> {
    for change in reversal {
        let (Some(before), Some(after), Ok(Some(now))) = (&change.before, &change.after, project.load(&change.path))
        else {
            continue;
        };
        if now != *before && !matches!(merge(&before.bytes, &now.bytes, &after.bytes, None, ["", ""]), Merged::Clean(_))
        {
            let source = format!("--source={head}");
            project
                .git()
                .args(["--literal-pathspecs", "restore", "--worktree", &source, "--", change.path.as_str()])
                .run()?;
        }
    }
    Ok(())
}

/// `None` if the request names no copies.
pub(super) fn restore(gate: &Gate, request: &RestoreRequest) -> Result<Option<Changed>> {
    let Some(history) = gate.history_if_any()?.filter(|_| request.rev.starts_with("copy-")) else { return Ok(None) };
    let selection = select(&gate.project, &history, &request.paths)?;
    let Some(event) = Vault::read(&history).events.into_iter().find(|event| event.name() == request.rev) else {
        return Ok(None);
    };
    let paths = Vec::from_iter(event.files.iter().filter_map(|it| ProjectPath::new(&it.path)));
    if let Some(path) = selection.0.iter().find(|named| !paths.iter().any(|it| it.is_within(named))) {
        return Err(HistoryError::NothingToRestore { path: path.clone(), commit: Some(request.rev.clone()) }.into());
    }
    let changed = nothing(gate, &request.options, Kind::Restore, InTransaction::Refuse("it cannot restore"))?;
    let (names, is_dry_run) = (vec![event.name()], request.options.dry_run);
    let mut work = Work { gate, history: &history, names, selection, is_dry_run, is_forced: true, done: Vec::new() };
    work.files(true)?;
    Ok(Some(Changed { brought_back: work.done, is_dry_run, ..changed }))
}

struct Work<'a> {
    gate: &'a Gate,
    history: &'a History,
    /// Of the events.
    names: Vec<String>,
    selection: Selection,
    is_dry_run: bool,
    /// Whether those count that may be someone else's.
    is_forced: bool,
    done: Vec<String>,
}

impl Work<'_> {
    /// After a snapshot, so that the vault has what is about to be replaced.
    fn update(&mut self, change: impl FnOnce(&mut Self, &mut Vault)) -> Result<()> {
        let (gate, history, is_dry_run) = (self.gate, self.history, self.is_dry_run);
        shell::snapshot(gate, history)?;
        let store = Store::lock(history, &gate.control)?;
        Vault::update(&gate.project, history, &store, |vault| {
            let before = is_dry_run.then(|| vault.clone());
            change(self, vault);
            before.into_iter().for_each(|before| *vault = before);
        })
    }

    /// Their places, newest first, each with whether it counts.
    fn events(&self, vault: &Vault) -> Vec<(usize, bool)> {
        let meant = vault.events.iter().enumerate().rev().filter(|(_, event)| self.names.contains(&event.name()));
        meant.map(|(at, event)| (at, self.is_forced || event.by.as_ref().is_some_and(|by| by.is_certain))).collect()
    }

    fn refs(&mut self) -> Result<()> {
        self.update(|work, vault| {
            let project = &work.gate.project;
            for (at, counts) in work.events(vault).into_iter().filter(|_| work.selection.0.is_empty()) {
                for (place, lost) in vault.events[at].refs.clone().iter().enumerate().filter(|(_, it)| !it.is_undone) {
                    let result =
                        if counts { vault.put_ref_back(project, lost, work.is_dry_run) } else { Err(UNCERTAIN) };
                    vault.events[at].refs[place].is_undone = !counts || result.err().is_none_or(LostRef::is_final);
                    match result {
                        Ok(()) => work.done.push(lost.label()),
                        Err(why) => work.gate.warn(Notice::NotBroughtBack { names: vec![lost.label()], why, id: None }),
                    }
                }
            }
            // What this has moved is nobody's loss.
            vault.look_at_refs(project).or_log("look at the branches");
        })
    }

    /// With `is_restore`, whatever has happened to them since.
    fn files(&mut self, is_restore: bool) -> Result<()> {
        self.update(|work, vault| {
            let project = &work.gate.project;
            let (mut wanted, mut left) = (BTreeMap::<String, LostFile>::new(), BTreeMap::<_, BTreeSet<_>>::new());
            for (at, counts) in work.events(vault) {
                let id = vault.events[at].name();
                for place in 0..vault.events[at].files.len() {
                    let file = vault.events[at].files[place].clone();
                    let is_selected = work.selection.0.is_empty()
                        || ProjectPath::new(&file.path).is_some_and(|it| work.selection.covers(&it));
                    if !is_selected || file.is_undone && !is_restore {
                        continue;
                    }
                    let current =
                        wanted.get(&file.path).map(|it| &it.old).or(vault.current(&file.path)).map(|it| it.id);
                    let (above, name) = file.path.rsplit_once('/').unwrap_or(("", &file.path));
                    let there = || project.dir.descend(above).and_then(|dir| dir.stat(name)).ok().flatten();
                    let is_there = current.is_none() && there().is_some_and(|it| it.kind() != FileKind::Directory);
                    let why = match () {
                        () if current == Some(file.old.id) => None,
                        () if file.old.is_absent() => current.map(|_| ("it is new, and no revision has it", None)),
                        () if !file.old.is_saved() && file.moved_to.is_none() => {
                            Some(("it was too large to save", None))
                        }
                        () if !counts => Some((UNCERTAIN, Some(id.clone()))),
                        () if !is_restore && (current != file.after || is_there) => {
                            Some(("it has changed since", Some(id.clone())))
                        }
                        () => wanted.insert(file.path.clone(), file.clone()).and(None),
                    };
                    if let Some(why) = why {
                        left.entry(why).or_default().insert(file.path.clone());
                    }
                    vault.events[at].files[place].is_undone = true;
                }
            }
            let named = BTreeSet::from_iter(left.values().flatten().cloned());
            let mut torn = BTreeSet::from_iter(named.iter().map(|path| database(path)));
            let has_another_log = |path: &&String| {
                let log = format!("{path}-wal");
                !wanted.contains_key(&log) && project.root.join(log).exists()
            };
            torn.extend(wanted.keys().filter(has_another_log).cloned());
            let parts = wanted.extract_if(.., |path, _| !is_restore && torn.contains(&database(path)));
            for (path, _) in parts.filter(|(path, _)| !named.contains(path)) {
                left.entry((TORN, None)).or_default().insert(path);
            }
            let (mut replaced, mut in_the_way) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
            for file in wanted.values() {
                match if work.is_dry_run { Ok(None) } else { vault.put_back(project, work.history, file) } {
                    Ok(old) => {
                        replaced.extend(old);
                        work.done.push(file.path.clone());
                    }
                    Err(cause) => {
                        let (is_it, mut id) =
                            (|it: &&mut LostFile| it.path == file.path && it.old.id == file.old.id, None);
                        for event in &mut vault.events {
                            if let Some(failed) = event.files.iter_mut().find(is_it) {
                                failed.is_undone = false;
                                id = Some(event.name());
                            }
                        }
                        match id.filter(|_| matches!(cause.kind(), ErrorKind::IsADirectory | ErrorKind::NotADirectory))
                        {
                            Some(id) => in_the_way.entry(id).or_default().push(file.path.clone()),
                            None => work.gate.warn(Notice::worded(
                                "not_restored",
                                format!("cannot bring back {}: {cause}", file.path),
                            )),
                        }
                    }
                }
            }
            vault.add(None, replaced, Vec::new());
            in_the_way.into_iter().for_each(|(id, names)| work.gate.warn(Notice::InTheWayOfCopies { names, id }));
            for ((why, id), names) in left {
                work.gate.warn(Notice::NotBroughtBack { names: Vec::from_iter(names), why, id });
            }
        })
    }
}

/// A SQLite file is only whole together with its log.
fn database(path: &str) -> String {
    JOURNALS.iter().find_map(|end| path.strip_suffix(end)).unwrap_or(path).to_owned()
}

const UNCERTAIN: &str = "someone else may have changed it";
const TORN: &str = "a database is only whole with the -wal file of the same time; `editgate log PATH` lists the copies";
