//! `gc`, and the packing that is due now and then.

use std::collections::HashSet;
use std::time::Duration;

use crate::base::platform::process::Priority;
use crate::base::{IoContext, OrLog, Result, Revision, now, now_ms};
use crate::gate::{self, Gate, incident};
use crate::record::calls::{Call, Calls};
use crate::repo::history::{History, Keep, Locked, Record, Turn, Upkeep};
use crate::repo::ownership;
use crate::repo::tree::Store;
use crate::repo::vault::Vault;
use crate::verify::stage;

/// After this long without use, a session is dropped.
const IDLE: Duration = Duration::from_secs(30 * 86_400);

pub(crate) enum Collection {
    NotDue,
    Packed,
    /// So many bytes of copies have been dropped.
    Copies(u64),
    NoHistory {
        stages: usize,
    },
    Full {
        /// The history's size before and after.
        bytes: (u64, u64),
        revisions: usize,
        sessions: usize,
        stages: usize,
        /// Checkpoints that kept older revisions from being dropped.
        held_back_by: Vec<String>,
    },
}

/// The quick upkeep. It locks the history only for moments, and does nothing if it is not due. `priority` is only git's:
/// a process that holds the history's lock must not be kept waiting for the processor.
pub(crate) fn pack(gate: &Gate, priority: Priority) -> Result<Collection> {
    let is_due = History::exists(&gate.project) && locked(gate, |locked| Ok(locked.journal()?.is_due_for_packing()))?;
    let Some(upkeep) = is_due.then(|| Upkeep::if_free(&gate.project)).transpose()?.flatten() else {
        return Ok(Collection::NotDue);
    };
    empty_the_journal(gate, &upkeep, || pack_new_objects(&upkeep, priority))?;
    let collected = upkeep.collect(IDLE)?;
    locked(gate, |locked| upkeep.discard(locked, &collected)).map(|_| Collection::Packed)
}

/// If this fails, as without git, the loose objects are synced instead, so the journal still gets emptied.
fn pack_new_objects(upkeep: &Upkeep, priority: Priority) {
    upkeep.pack_new_objects(priority).or_log("pack the history");
}

pub(crate) fn empty_the_journal(gate: &Gate, upkeep: &Upkeep, pack: impl FnOnce()) -> Result<()> {
    let journal = locked(gate, |locked| upkeep.journal(locked))?;
    // After a power cut, the settling above has just written the objects again.
    pack();
    upkeep.make_durable(&journal, &gate.project)?;
    locked(gate, |locked| upkeep.forget(locked, &journal))
}

pub(crate) fn gc(gate: &Gate, keep: Option<Duration>) -> Result<Collection> {
    let stages = stage::drop_idle(&gate.project)?;
    let Some(history) = gate.history_if_any()? else { return Ok(Collection::NoHistory { stages }) };
    history.check_writable()?;
    let upkeep = Upkeep::wait_for(&gate.project, &gate.control)?;
    let (_packing, size_before) = (gate.control.activity("packing the history"), upkeep.size());
    // First, since a replay of the journal would bring back what is dropped below.
    empty_the_journal(gate, &upkeep, || pack_new_objects(&upkeep, Priority::Normal))?;
    let (collected, mut cut) = (upkeep.collect(IDLE)?, Cut::default());
    if let Some(keep) = keep {
        let until = now().saturating_sub(keep.as_secs().try_into().unwrap_or(i64::MAX));
        drop_copies(gate, until)?;
        locked(gate, |locked| {
            // The newest revision always stays, and should not be one that has a prompt or a command.
            let newest = locked.record(locked.head()?)?;
            if newest.time <= until
                && (newest.command.is_some() || newest.turn.as_ref().is_some_and(|turn| turn.label.is_some()))
            {
                let mut record = Record { message: "drop older revisions".into(), ..Record::default() };
                gate::record(gate, locked, &mut record, &[], Vec::new())?;
            }
            cut = Cut::at(locked, until)?;
            if let Some(oldest) = cut.kept.last().filter(|_| cut.dropped > 0) {
                ownership::save_before_cut(&gate.project, locked, *oldest)?;
                upkeep.cut_before(locked, *oldest, &collected)?;
            }
            drop_texts(locked, until)?;
            incident::drop_shadow_evidence(locked, until)
        })?;
        let until_ms = now_ms().saturating_sub(keep.as_millis().try_into().unwrap_or(i64::MAX));
        let is_idle =
            |call: &Call| call.began_ms <= until_ms && call.command().is_none_or(|command| !command.is_active());
        Calls::update(&History::open(&gate.project, &gate.control)?, |calls| calls.all.retain(|call| !is_idle(call)))?;
    }
    upkeep.pack_all()?;
    let sessions = locked(gate, |locked| upkeep.prune(locked).and_then(|()| upkeep.discard(locked, &collected)))?;
    let (bytes, held_back_by) = ((size_before, upkeep.size()), cut.held_back_by);
    Ok(Collection::Full { bytes, revisions: cut.dropped, sessions, stages, held_back_by })
}

/// The private and large copies from before `until`, in seconds since 1970. Gives how many bytes that frees.
pub(crate) fn drop_copies(gate: &Gate, until: i64) -> Result<u64> {
    let Some(history) = gate.history_if_any()? else { return Ok(0) };
    Vault::update(&gate.project, &history, &Store::lock(&history, &gate.control)?, |vault| {
        let before = vault.held_bytes();
        vault.forget(until);
        before - vault.held_bytes()
    })
}

/// What is kept beside the revisions that have been dropped: prompts, and ignored files' bytes.
fn drop_texts(locked: &Locked<'_>, until: i64) -> Result<()> {
    for session in locked.sessions()? {
        let old = session.turn().filter(|turn| turn.time <= until && turn.label.is_some());
        old.into_iter()
            .try_for_each(|turn| locked.session_writer(&session.id).set_turn(&Turn { label: None, ..turn }))?;
    }
    let mut needed = HashSet::new();
    if !locked.copies().versions(Keep::Private).cannot("list the copies")?.is_empty() {
        for step in locked.walk(locked.head()?)? {
            needed
                .extend(step?.1.files.iter().flat_map(|file| [file.before, file.after]).flatten().map(|it| it.version));
        }
        for path in locked.known_paths()? {
            needed.extend(locked.known_state(&path)?.map(|state| state.version));
        }
    }
    locked.copies().drop_others(Keep::Private, &needed, |_| false).cannot("drop the copies")
}

/// Opens the history anew each time, since packing moves its objects.
fn locked<T>(gate: &Gate, act: impl FnOnce(&Locked<'_>) -> Result<T>) -> Result<T> {
    act(&gate.lock(&History::open(&gate.project, &gate.control)?)?)
}

#[derive(Default)]
struct Cut {
    /// Newest first.
    kept: Vec<Revision>,
    dropped: usize,
    held_back_by: Vec<String>,
}

impl Cut {
    /// The last kept is the newest revision from before `until`: the younger ones need it for the bytes that they replaced.
    fn at(history: &History, until: i64) -> Result<Cut> {
        let walk = history.walk(history.head()?)?.map(|step| step.map(|(revision, record)| (revision, record.time)));
        let revisions = walk.collect::<Result<Vec<_>>>()?;
        let by_age = revisions.iter().rposition(|(_, time)| *time > until).map_or(0, |oldest_young| oldest_young + 1);
        let (mut last, mut held_back_by) = (by_age, Vec::new());
        for (name, revision) in history.checkpoints()? {
            if let Some(at) = revisions.iter().position(|(other, _)| *other == revision).filter(|at| *at > by_age) {
                held_back_by.push(name);
                last = last.max(at);
            }
        }
        let kept: Vec<_> = revisions.iter().take(last + 1).map(|(revision, _)| *revision).collect();
        Ok(Cut { dropped: revisions.len() - kept.len(), kept, held_back_by })
    }
}
