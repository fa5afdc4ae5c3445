//! Moves that no revision names: by a command that edited the file too, and by hand. The lines tell.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::text::{is_telling, key};
use crate::error::Result;
use crate::history::{History, Record};
use crate::project::{Content, Project, ProjectPath, State};

/// More removed files than this are not searched.
const MAX_SOURCES: usize = 2_000;

/// From each new name to the old. `wanted` are the new names that matter.
pub(super) fn in_revision(
    history: &History,
    record: &Record,
    wanted: impl Fn(&ProjectPath) -> bool,
) -> BTreeMap<ProjectPath, ProjectPath> {
    let mut moves: BTreeMap<_, _> = record.moves.iter().map(|(from, to)| (to.clone(), from.clone())).collect();
    let named: HashSet<_> = record.moves.iter().flat_map(|(from, to)| [from, to]).collect();
    let others = || record.files.iter().filter(|file| !named.contains(&file.path));
    let removed: Vec<_> =
        others().filter(|file| file.after.is_none()).filter_map(|it| Some((&it.path, it.before?))).collect();
    if !removed.is_empty() {
        let created = others().filter(|file| file.before.is_none() && wanted(&file.path));
        let created = created.filter_map(|file| Some((file.path.clone(), history.content(file.after).ok()??)));
        moves.extend(similar(history, &removed, created.collect()));
    }
    moves
}

/// The files that are gone without a session having removed them, each as it was last seen.
pub(super) fn vanished<'a>(
    project: &Project,
    history: &History,
    known: &'a [ProjectPath],
) -> Result<Vec<(&'a ProjectPath, State)>> {
    let (mut found, mut removals) = (Vec::new(), HashMap::new());
    for path in known.iter().filter(|path| project.root.join(path.as_str()).symlink_metadata().is_err()) {
        let mut last = history.known_state(path)?;
        if let Some(revision) = last.is_none().then(|| history.removal_of(path)).transpose()?.flatten() {
            let observed = removals.entry(revision).or_insert_with(|| {
                let record = history.find_record(revision).ok().flatten().filter(|record| !record.is_by_the_gate());
                HashMap::<_, _>::from_iter(
                    record.into_iter().flat_map(|it| it.files).map(|file| (file.path, file.before)),
                )
            });
            last = observed.get(path).copied().flatten();
        }
        found.extend(last.map(|state| (path, state)));
    }
    Ok(found)
}

/// From each of `created` to the one of `removed` that has at least half of their lines in common with it.
pub(super) fn similar(
    history: &History,
    removed: &[(&ProjectPath, State)],
    created: Vec<(ProjectPath, Content)>,
) -> BTreeMap<ProjectPath, ProjectPath> {
    if created.is_empty() || removed.len() > MAX_SOURCES {
        return BTreeMap::new();
    }
    let keys = |content: &Content| -> BTreeSet<u64> {
        content.bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| is_telling(line)).map(key).collect()
    };
    let (mut holders, mut sizes) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (source, (_, state)) in removed.iter().enumerate() {
        let keys = history.content(Some(*state)).ok().flatten().as_ref().map(keys).unwrap_or_default();
        sizes.push(keys.len());
        keys.into_iter().for_each(|key| holders.entry(key).or_default().push(source));
    }
    let mut scored = Vec::new();
    for (path, content) in &created {
        let (keys, mut common) = (keys(content), BTreeMap::<usize, usize>::new());
        keys.iter()
            .filter_map(|key| holders.get(key))
            .flatten()
            .for_each(|source| *common.entry(*source).or_default() += 1);
        let percent = |(source, common): (usize, usize)| (common * 100 / keys.len().max(sizes[source]), source, path);
        scored.extend(common.into_iter().map(percent).filter(|(percent, ..)| *percent >= 50));
    }
    scored.sort_by_key(|(percent, ..)| std::cmp::Reverse(*percent));
    let (mut moves, mut taken) = (BTreeMap::new(), HashSet::new());
    for (_, source, path) in scored {
        if !moves.contains_key(path) && taken.insert(source) {
            moves.insert(path.clone(), removed[source].0.clone());
        }
    }
    moves
}
