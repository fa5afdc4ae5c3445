//! Which guards are lifted: by the config, the request, a held change, a commit's trailer or the history.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::{Guard, Objection, ProjectPath, Refusal, Result};

#[derive(Clone, Debug, Default)]
pub(crate) struct Permits {
    everywhere: BTreeSet<Guard>,
    by_path: BTreeMap<ProjectPath, BTreeSet<Guard>>,
    /// These win over all of the above.
    never: Vec<Guard>,
}

impl Permits {
    pub fn new(everywhere: impl IntoIterator<Item = Guard>, never: &[Guard]) -> Permits {
        Permits { everywhere: everywhere.into_iter().collect(), by_path: BTreeMap::new(), never: never.into() }
    }

    pub fn add(&mut self, path: &ProjectPath, guards: impl IntoIterator<Item = Guard>) {
        self.by_path.entry(path.clone()).or_default().extend(guards);
    }

    /// Those that were added for this path alone.
    pub fn added_for(&self, path: &ProjectPath) -> Vec<Guard> {
        self.by_path.get(path).into_iter().flatten().copied().collect()
    }

    pub fn is_liftable(&self, guard: Guard) -> bool {
        !self.never.contains(&guard)
    }

    pub fn lifts(&self, guard: Guard, path: &ProjectPath) -> bool {
        self.is_liftable(guard)
            && (self.everywhere.contains(&guard) || self.by_path.get(path).is_some_and(|own| own.contains(&guard)))
    }

    /// Refuses, unless the guard is lifted. Then it gives what the revision has to record.
    pub fn overrule(&self, objection: Objection, path: &ProjectPath) -> Result<(Guard, ProjectPath)> {
        let guard = objection.guard();
        match self.lifts(guard, path) {
            true => Ok((guard, path.clone())),
            false => Err(Refusal::Guard { objection, is_liftable: self.is_liftable(guard) }.into()),
        }
    }
}
