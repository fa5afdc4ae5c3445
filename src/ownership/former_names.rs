//! Where the files that the gate brought in may have come from. A command's move shows as none if it changed the file
//! too, so all that went in the revision in which a file came counts.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::lineage::{self, Event, Events, Reach};
use crate::error::Result;
use crate::history::{History, Revision};
use crate::project::ProjectPath;

pub(crate) struct FormerNames {
    pub events: Events,
    removed_by: HashMap<Revision, Vec<ProjectPath>>,
}

impl FormerNames {
    pub fn read(history: &History) -> Result<FormerNames> {
        let (events, _) = lineage::collect(history, |_| true, Reach::All)?;
        let mut removed_by = HashMap::<_, Vec<_>>::new();
        for (path, events) in &events {
            let removals = events.iter().filter(|event| event.after.is_none()).filter_map(|event| event.revision);
            removals.for_each(|revision| removed_by.entry(revision).or_default().push(path.clone()));
        }
        Ok(FormerNames { events, removed_by })
    }

    /// The names behind `events`, and those behind them, short of any that `is_committed`.
    pub fn behind<'a>(
        &'a self,
        events: impl IntoIterator<Item = &'a Event>,
        is_committed: impl Fn(&ProjectPath) -> bool,
    ) -> BTreeSet<&'a ProjectPath> {
        let (mut left, mut names, mut seen) = (Vec::from_iter(events), BTreeSet::new(), HashSet::new());
        while let Some(event) = left.pop() {
            let Some(revision) = event.revision.filter(|_| event.is_by_the_gate()) else { continue };
            let origin = event.origin.as_ref().map(|origin| &origin.path);
            if origin.is_none() && event.before.is_some() || !seen.insert((revision, origin)) {
                continue;
            }
            let went = self.removed_by.get(&revision).into_iter().flatten().filter(|_| origin.is_none());
            for name in origin.into_iter().chain(went).filter(|name| !is_committed(name)) {
                let all = self.events.get(name).map_or(&[][..], Vec::as_slice);
                let earlier = &all[..all.iter().position(|event| event.revision == Some(revision)).unwrap_or(0)];
                left.extend(&earlier[earlier.iter().rposition(|event| event.before.is_none()).unwrap_or(0)..]);
                names.insert(name);
            }
        }
        names
    }
}
