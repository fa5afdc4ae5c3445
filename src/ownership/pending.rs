//! Pending files: those that hold work of the gate's which the project's HEAD lacks.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::former_names::FormerNames;
use super::lineage::{self, Event, Lineage, Reach};
use crate::disk::Durability;
use crate::error::Result;
use crate::guard::Guard;
use crate::history::{History, Kind, Locked, Record, Revision};
use crate::project::{Commits, Content, DiskEntry, Project, ProjectPath, State};
use crate::text::{self, Merged};

/// What was pending when `gc --keep` dropped the revisions that say so.
const AT_THE_CUT: &str = "pending";
/// A field of each entry in that file: a CRC-32 of all of the file without these fields. Earlier releases wrote none, and
/// ignore it there, whereas they would refuse it anywhere else.
const CHECKSUM: &str = "crc";

pub(crate) struct Pending {
    /// Only the events since it was last as committed.
    pub lineage: Lineage,
    pub committed: Option<State>,
}

/// A pending file's dropped events, taken together.
#[derive(Serialize, Deserialize)]
pub(crate) struct Dropped {
    committed: Option<State>,
    project_head: Option<Revision>,
    session: Option<String>,
    has_outside_changes: bool,
    #[serde(default)]
    lifted: BTreeSet<Guard>,
    /// The gate made the file out of nothing, so removing it takes nobody's work.
    #[serde(default)]
    pub is_a_creation: bool,
}

pub(crate) fn dropped(history: &History) -> Result<BTreeMap<ProjectPath, Dropped>> {
    // To take it for empty would make pending work vanish from `status` and `promote`.
    let unreadable = || history.damaged(format_args!("gate/{AT_THE_CUT} is missing or corrupt"));
    match history.read_state(AT_THE_CUT)? {
        None if history.boundary()?.is_none() => Ok(BTreeMap::new()),
        saved => saved.and_then(|bytes| decode(&bytes)).ok_or_else(unreadable),
    }
}

fn encode(dropped: &BTreeMap<ProjectPath, Dropped>) -> String {
    let mut file = json!(dropped);
    let sum = checksum(&file);
    for entry in entries(&mut file) {
        entry.insert(CHECKSUM.into(), sum.clone());
    }
    file.to_string()
}

fn decode(bytes: &[u8]) -> Option<BTreeMap<ProjectPath, Dropped>> {
    let mut file: Value = serde_json::from_slice(bytes).ok()?;
    let stated: Vec<_> = entries(&mut file).filter_map(|entry| entry.shift_remove(CHECKSUM)).collect();
    let sum = checksum(&file);
    serde_json::from_value(file).ok().filter(|_| stated.iter().all(|stated| *stated == sum))
}

fn entries(file: &mut Value) -> impl Iterator<Item = &mut Map<String, Value>> {
    file.as_object_mut().into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut)
}

fn checksum(file: &Value) -> Value {
    crc32fast::hash(file.to_string().as_bytes()).into()
}

/// The pending files among the `wanted`.
pub(crate) fn pending(
    project: &Project,
    history: &History,
    wanted: impl Fn(&ProjectPath) -> bool,
) -> Result<Vec<Pending>> {
    let (commits, head) = (project.commits()?, project.head().commit);
    let mut candidates = BTreeMap::new();
    for path in history.known_paths()?.into_iter().filter(|path| wanted(path) && project.may_read(path)) {
        let now = match project.inspect(&path) {
            Ok(DiskEntry::File(file)) => Some(file.content),
            Ok(DiskEntry::Missing | DiskEntry::Directory) => None,
            _ => continue,
        };
        let committed = commits.state(head, &path)?;
        if !commits.is_verbatim(now.as_ref().map(Content::state), committed) {
            candidates.insert(path, (now, committed));
        }
    }
    let mut unexplained: BTreeSet<_> = candidates.keys().collect();
    let mut explains_all = |record: &Record| {
        for file in record
            .files
            .iter()
            .filter(|file| file.before.is_some() || !matches!(record.kind, Kind::Undo | Kind::Restore))
        {
            if candidates.get(&file.path).is_some_and(|(_, committed)| commits.is_verbatim(file.before, *committed)) {
                unexplained.remove(&file.path);
            }
        }
        unexplained.is_empty()
    };
    let (mut events, has_reached) =
        lineage::collect(history, |path| candidates.contains_key(path), Reach::Through(&mut explains_all))?;
    let mut dropped = if has_reached { BTreeMap::new() } else { dropped(history)? };
    commits.learn_line_endings(candidates.iter().filter_map(|(path, (now, _))| Some((path, now.as_ref()?))));
    let mut pending = Vec::new();
    for (path, (now, committed)) in candidates {
        let mut events = events.remove(&path).unwrap_or_default();
        if let Some(dropped) = dropped.remove(&path) {
            let after = events.first().map_or_else(|| history.known_state(&path), |first| Ok(first.before))?;
            events.insert(0, dropped.up_to(after));
        }
        let mut lineage =
            Lineage::new(&path, events, None, now, head).since_committed(history, &commits, &|_| vec![head])?;
        drop_what_went_in(history, &commits, &mut lineage, committed);
        if !lineage::runs(&lineage.events).is_empty() {
            pending.push(Pending { lineage, committed });
        }
    }
    Ok(pending)
}

/// Where someone else changed the file and HEAD's copy has moved since, no version tells whether the gate's earlier
/// work went into that commit. The text does: the work is pending only if the file has it and HEAD could gain it.
fn drop_what_went_in(history: &History, commits: &Commits<'_>, lineage: &mut Lineage, committed: Option<State>) {
    let path = &lineage.path;
    let has_moved_on = |pair: &[Event]| {
        !pair[1].is_by_the_gate() && commits.state(pair[0].project_head, path).is_ok_and(|then| then != committed)
    };
    let Some(last) = lineage.events.windows(2).rposition(has_moved_on) else { return };
    let in_head = committed.and_then(|committed| commits.checked_out(path, committed).ok());
    let is_outstanding = |(before, after)| {
        let (before, after) = (history.content(before).ok()??, history.content(after).ok()??);
        let gains = |file: &Content| match text::merge(&before.bytes, &file.bytes, &after.bytes, None, ["", ""]) {
            Merged::Clean(merged) => Some(merged != *file.bytes),
            _ => None,
        };
        Some(gains(in_head.as_ref()?)? && !gains(lineage.now.as_ref()?)?)
    };
    if !lineage::runs(&lineage.events[..=last]).into_iter().any(|run| is_outstanding(run) == Some(true)) {
        lineage.events.drain(..=last);
    }
}

/// Keeps files pending whose revisions are about to be dropped: all before those that are `kept`.
pub(crate) fn remember_pending(project: &Project, history: &Locked<'_>, kept: impl Fn(Revision) -> bool) -> Result<()> {
    let (earlier, names, mut dropped) = (dropped(history)?, FormerNames::read(history)?, BTreeMap::new());
    for Pending { mut lineage, committed } in pending(project, history, |_| true)? {
        let stays = |event: &Event| event.revision.map_or(!event.is_by_the_gate(), &kept);
        lineage.events.truncate(lineage.events.iter().position(stays).unwrap_or(lineage.events.len()));
        if let Some(last) = lineage.events.iter().rfind(|event| event.is_by_the_gate()) {
            let (project_head, session) = (last.project_head.map(Revision), last.session.clone());
            let has_outside_changes = lineage.has_outside_changes();
            let lifted = lineage.lasting().into_iter().flat_map(|event| event.lifted.clone()).collect();
            let all = names.events.get(&lineage.path).map_or(&[][..], Vec::as_slice);
            let is_a_creation = committed.is_none()
                && earlier.get(&lineage.path).is_none_or(|earlier| earlier.is_a_creation)
                && !has_outside_changes
                && all.iter().all(Event::is_by_the_gate)
                && names.behind(all, |_| false).is_empty();
            dropped.insert(
                lineage.path,
                Dropped { committed, project_head, session, has_outside_changes, lifted, is_a_creation },
            );
        }
    }
    history.write_state(AT_THE_CUT, encode(&dropped).as_bytes(), Durability::Synced).map(drop)
}

impl Dropped {
    fn up_to(self, after: Option<State>) -> Event {
        Event {
            kind: Kind::Edit,
            session: self.session,
            project_head: self.project_head.map(|commit| commit.0),
            before: self.committed,
            after,
            lifted: self.lifted.into_iter().collect(),
            carries_outside_changes: self.has_outside_changes,
            ..Event::default()
        }
    }
}
