//! `gc`, and the packing that is due now and then.

use std::time::Duration;

use crate::base::platform::process::Priority;
use crate::base::{OrLog, Result, Revision, now};
use crate::gate::{Gate, incident};
use crate::repo::history::{History, Locked, Upkeep};
use crate::repo::ownership;
use crate::verify::stage;

/// After this long without use, a session or a stage is dropped.
const IDLE: Duration = Duration::from_secs(30 * 86_400);

pub(crate) enum Collection {
    NotDue,
    Packed,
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
    let stages = stage::drop_idle(&gate.project, IDLE)?;
    let Some(history) = gate.history_if_any()? else { return Ok(Collection::NoHistory { stages }) };
    history.check_writable()?;
    let upkeep = Upkeep::wait_for(&gate.project, &gate.control)?;
    let (_packing, size_before) = (gate.control.activity("packing the history"), upkeep.size());
    // First, since a replay of the journal would bring back what is dropped below.
    empty_the_journal(gate, &upkeep, || pack_new_objects(&upkeep, Priority::Normal))?;
    let (collected, mut cut) = (upkeep.collect(IDLE)?, Cut::default());
    if let Some(keep) = keep {
        let until = now().saturating_sub(keep.as_secs().try_into().unwrap_or(i64::MAX));
        locked(gate, |locked| {
            cut = Cut::at(locked, until)?;
            if let Some(oldest) = cut.kept.last().filter(|_| cut.dropped > 0) {
                ownership::save_before_cut(&gate.project, locked, *oldest)?;
                upkeep.cut_before(locked, *oldest, &collected)?;
            }
            incident::drop_shadow_evidence(locked, until)
        })?;
    }
    upkeep.pack_all()?;
    let sessions = locked(gate, |locked| upkeep.prune(locked).and_then(|()| upkeep.discard(locked, &collected)))?;
    let (bytes, held_back_by) = ((size_before, upkeep.size()), cut.held_back_by);
    Ok(Collection::Full { bytes, revisions: cut.dropped, sessions, stages, held_back_by })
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
