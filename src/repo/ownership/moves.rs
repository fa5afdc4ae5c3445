//! Moves that no revision names, such as by a command that edited the file too. The lines tell.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::text::{is_telling, key};
use crate::base::{Content, ProjectPath, Result, State};
use crate::repo::history::{History, Record};
use crate::repo::project::Project;

/// More removed files than this are not searched.
const MAX_SOURCES: usize = 2_000;
/// How many sources are weighed for one new name.
const MAX_CANDIDATES: usize = 32;
/// Files that have less of their lines in common are different files.
pub(super) const ENOUGH_PERCENT: usize = 50;

/// From each new name to the old. `wanted` are the new names that matter.
pub(crate) fn in_revision(
    history: &History,
    record: &Record,
    wanted: impl Fn(&ProjectPath) -> bool,
) -> BTreeMap<ProjectPath, ProjectPath> {
    let mut moves: BTreeMap<_, _> = record.moves.iter().map(|(from, to)| (to.clone(), from.clone())).collect();
    let named: HashSet<_> = record.moves.iter().flat_map(|(from, to)| [from, to]).collect();
    let others = || record.files.iter().filter(|file| !named.contains(&file.path));
    let removed: Vec<_> =
        others().filter(|file| file.after.is_none()).filter_map(|it| Some((it.path.clone(), it.before?))).collect();
    let mut created = others().filter(|file| file.before.is_none() && wanted(&file.path)).peekable();
    if !removed.is_empty() && created.peek().is_some() {
        let mut sources = Sources::default();
        sources.extend(removed, |state| history.content(Some(state)).ok()?.map(|it| it.bytes.to_vec()));
        let created = created.filter_map(|file| Some((file.path.clone(), history.content(file.after).ok()??)));
        moves.extend(sources.assign(created, |_, _, _, _| Some(())).into_iter().map(|(to, (from, _))| (to, from)));
    }
    moves
}

/// The files that are gone without a session having removed them, each as it was last seen.
pub(super) fn vanished(
    project: &Project,
    history: &History,
    known: &[ProjectPath],
) -> Result<Vec<(ProjectPath, State)>> {
    let (mut found, mut removals) = (Vec::new(), HashMap::new());
    for path in known.iter().filter(|path| !project.has(path) && !project.is_left_out(path)) {
        let mut last = history.known_state(path)?;
        if let Some(revision) = last.is_none().then(|| history.removal_of(path)).transpose()?.flatten() {
            let observed = removals.entry(revision).or_insert_with(|| {
                let record = history.find_record(revision).ok().flatten().filter(|record| !record.is_by_a_session());
                HashMap::<_, _>::from_iter(
                    record.into_iter().flat_map(|it| it.files).map(|file| (file.path, file.before)),
                )
            });
            last = observed.get(path).copied().flatten();
        }
        found.extend(last.map(|state| (path.clone(), state)));
    }
    Ok(found)
}

/// Files that are gone, by their lines.
#[derive(Default)]
pub(super) struct Sources {
    /// Each with how many different lines it has.
    files: Vec<(ProjectPath, State, usize)>,
    holders: HashMap<u64, Vec<usize>>,
}

impl Sources {
    pub fn extend(&mut self, files: Vec<(ProjectPath, State)>, bytes: impl Fn(State) -> Option<Vec<u8>>) {
        let has_room = self.files.len() + files.len() <= MAX_SOURCES;
        for (path, state) in files.into_iter().filter(|_| has_room) {
            let keys = keys(&bytes(state).unwrap_or_default());
            keys.iter().for_each(|key| self.holders.entry(*key).or_default().push(self.files.len()));
            self.files.push((path, state, keys.len()));
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &ProjectPath> {
        self.files.iter().map(|(path, ..)| path)
    }

    /// Those that have at least half of their lines in common with `content`, each with that share in percent.
    pub fn like(&self, content: &Content) -> impl Iterator<Item = (usize, &ProjectPath, State)> + use<'_> {
        let (keys, mut common) = (keys(&content.bytes), BTreeMap::<usize, usize>::new());
        let holders = keys.iter().filter_map(|key| self.holders.get(key)).flatten();
        holders.for_each(|source| *common.entry(*source).or_default() += 1);
        let share = move |(source, common): (usize, usize)| {
            let (path, state, size) = &self.files[source];
            (common * 100 / keys.len().max(*size), path, *state)
        };
        common.into_iter().map(share).filter(|(percent, ..)| *percent >= ENOUGH_PERCENT)
    }

    /// From each of `created` to the source that is most like it, and of equal ones to that with the highest `rank`. That is
    /// given the new name, the source and their likeness, and is `None` for a move that cannot be. No source is given twice.
    pub fn assign<Rank: Ord>(
        &self,
        created: impl Iterator<Item = (ProjectPath, Content)>,
        rank: impl Fn(&ProjectPath, &ProjectPath, State, usize) -> Option<Rank>,
    ) -> BTreeMap<ProjectPath, (ProjectPath, State)> {
        let mut scored = Vec::new();
        for (to, content) in created {
            let mut like: Vec<_> = self.like(&content).collect();
            like.sort_by_key(|(percent, from, _)| Reverse((*percent, from.name() == to.name())));
            for (percent, from, state) in like.into_iter().take(MAX_CANDIDATES) {
                let score = rank(&to, from, state, percent).map(|rank| (percent, from.name() == to.name(), rank));
                scored.extend(score.map(|score| (score, to.clone(), from, state)));
            }
        }
        scored.sort_by(|one, other| other.0.cmp(&one.0));
        let (mut moves, mut taken) = (BTreeMap::new(), HashSet::new());
        for (_, to, from, state) in scored {
            if !moves.contains_key(&to) && taken.insert(from) {
                moves.insert(to, (from.clone(), state));
            }
        }
        moves
    }
}

/// The share of their lines that two files have in common, in percent.
pub(super) fn likeness(one: &[u8], other: &[u8]) -> usize {
    let (one, other) = (keys(one), keys(other));
    (one.intersection(&other).count() * 100).checked_div(one.len().max(other.len())).unwrap_or(100)
}

fn keys(bytes: &[u8]) -> BTreeSet<u64> {
    bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| is_telling(line)).map(key).collect()
}
