//! A person's uncommitted lines that a session has removed, or moved to another file.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::file::OwnedFile;
use super::text::Part;
use super::weave::{Author, LineId, Weave};
use crate::base::{ProjectPath, Result};
use crate::repo::history::History;
use crate::repo::project::Project;

/// A shorter line may well have been written twice. It counts only if it is one of few that a file has lost.
const TELLING_BYTES: usize = 12;
const FEW_LINES: usize = 3;

/// Marks the hunks that hold such lines. That takes a walk through their turns, so reports do without it.
pub(crate) fn note_moved_in(project: &Project, history: &History, files: &mut [OwnedFile]) -> Result<()> {
    let authors = || files.iter().flat_map(|file| &file.hunks).map(|it| &it.author).filter(|it| it.session.is_some());
    let mut ahead =
        HashSet::<_>::from_iter(authors().filter_map(|it| it.turn.as_ref().map(|it| it.after).or(it.revision)));
    let (sessions, commits) = (HashSet::<_>::from_iter(authors().map(|it| &it.session)), project.commits()?);
    let (mut walk, mut sources) = (history.walk(history.head()?)?, BTreeSet::new());
    while let Some((revision, record)) = (!ahead.is_empty()).then(|| walk.next()).flatten().transpose()? {
        ahead.remove(&revision);
        // The person's changes are saved just before a session's, or in its revision's old side.
        for file in record.files.into_iter().filter(|_| sessions.contains(&record.session)) {
            let committed = commits.state(record.project.commit, &file.path).unwrap_or_default();
            sources
                .extend((file.before.is_some() && !commits.is_verbatim(file.before, committed)).then_some(file.path));
        }
    }
    if sources.iter().all(|source| files.iter().all(|file| file.path == *source)) {
        return Ok(());
    }
    let (at, sources) = ((project.head().commit, history.head()?), Vec::from_iter(sources));
    let (sources, mut loose) =
        (super::since(project, history, at, &sources, &|path| project.load(path))?, HashMap::new());
    for OwnedFile { path, weave, .. } in &sources {
        let shapes = std::cell::LazyCell::new(|| weave.shapes());
        let displaced =
            Vec::from_iter((0..weave.lines.len()).filter(|id| weave.is_displaced(*id) && !weave.shape(*id).is_empty()));
        for &id in &displaced {
            let (shape, is_the_persons) = (weave.shape(id), weave.author_of(weave.owner(id)).session.is_none());
            if is_the_persons
                && (shape.concat().len() >= TELLING_BYTES || displaced.len() <= FEW_LINES)
                && !shapes.contains_key(&shape)
            {
                loose.insert(shape, (path, weave.author_of(weave.lines[id].removed_by)));
            }
        }
    }
    for OwnedFile { path, weave, live, hunks, .. } in files.iter_mut().filter(|_| !loose.is_empty()) {
        for hunk in hunks {
            let mut found = live[hunk.live.clone()].iter().filter_map(|id| loose.get(&weave.shape(*id)));
            let found = found.find(|(from, by)| *from != path && by.is_same_work(&hunk.author));
            hunk.moved_in = found.and_then(|(from, by)| Some(((*from).clone(), by.revision?)));
            hunk.authors.extend(found.map(|_| Author::default()));
        }
    }
    Ok(())
}

/// Those of the `files` that have lost such lines, each with who last removed some. Lines that live on in a `pending` file,
/// moved or adjusted, are not lost.
pub(crate) fn removed_work(
    project: &Project,
    history: &History,
    files: &[ProjectPath],
    pending: &[OwnedFile],
) -> Result<Vec<(ProjectPath, Author)>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let files =
        super::since(project, history, (project.head().commit, history.head()?), files, &|path| project.load(path))?;
    let mut lost = Vec::new();
    for OwnedFile { path, weave, live, hunks, .. } in &files {
        let (mut kept, is_gits) = (HashSet::<LineId>::new(), weave.of_conflicts());
        for hunk in hunks {
            let lives_on = weave.holder_of(&live[hunk.live.clone()]);
            kept.extend(hunk.carried.iter().chain(hunk.beneath.iter().filter(|id| lives_on(**id))));
        }
        let is_lost = |id: &LineId| {
            let (line, is_bytes) = (&weave.lines[*id], matches!(Part::of(weave.bytes(*id)), Part::Bytes(_)));
            weave.is_displaced(*id)
                && weave.author_of(weave.owner(*id)).session.is_none()
                && !kept.contains(id)
                && !is_gits(*id)
                && !weave.author_of(line.removed_by).is_mixed
                && (is_bytes || !weave.shape(*id).is_empty())
        };
        let ids = Vec::from_iter((0..weave.lines.len()).filter(is_lost));
        lost.extend((!ids.is_empty()).then_some((path, weave, ids)));
    }
    if lost.is_empty() {
        return Ok(Vec::new());
    }
    let added = pending
        .iter()
        .flat_map(|it| it.hunks.iter().flat_map(|hunk| &it.live[hunk.live.clone()]).map(|id| it.weave.shape(*id)));
    let added = HashSet::<_>::from_iter(added.filter(|shape| !shape.is_empty()));
    let last = |(path, weave, ids): (&ProjectPath, &Weave, Vec<LineId>)| {
        let step = ids
            .into_iter()
            .filter(|id| !added.contains(&weave.shape(*id)))
            .map(|id| weave.lines[id].removed_by)
            .max()?;
        Some((path.clone(), weave.author_of(step).clone()))
    };
    Ok(lost.into_iter().filter_map(last).collect())
}
