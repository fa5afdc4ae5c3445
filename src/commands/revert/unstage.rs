//! Work that is taken back leaves git's index too, or the person's next commit would have it.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::base::{Content, Notice, Optional, ProjectPath, Result, State};
use crate::commands::change::Changed;
use crate::gate::{Applied, Gate, Status};
use crate::repo::history::Kind;
use crate::repo::ownership::{self, Hunk};

pub(super) fn unstage(gate: &Gate, Changed { applied, .. }: &Changed) {
    let has_landed = matches!(applied.status, Status::Landed(_)) && !applied.is_replay && gate.project.git.is_some();
    if let Some(Err(error)) = has_landed.then(|| try_to_unstage(gate, applied)) {
        gate.warn(Notice::failed(Optional::Unstage, error));
    }
}

fn try_to_unstage(gate: &Gate, Applied { record, changes, .. }: &Applied) -> Result<()> {
    let (project, commits, head) = (&*gate.project, gate.project.commits()?, gate.project.head().commit);
    let (index, mut staged) = (project.index_entries(changes.iter().map(|it| &it.path))?, BTreeMap::new());
    for (path, state) in index {
        if state != commits.state(head, &path)? {
            staged.insert(path.clone(), state.map(|state| commits.checked_out(&path, state)).transpose()?);
        }
    }
    let Some(before) = record.parent.filter(|_| !staged.is_empty()) else { return Ok(()) };
    let (history, paths) = (gate.history()?, Vec::from_iter(staged.keys().cloned()));
    let standing = ownership::pending(project, &history, &|path| staged.contains_key(path))?.files;
    let standing = HashSet::<_>::from_iter(standing.iter().flat_map(|file| &file.hunks).map(|hunk| &hunk.id));
    let as_it_was =
        |path: &ProjectPath| Ok(changes.iter().find(|it| it.path == *path).and_then(|it| it.before.clone()));
    let then = ownership::since(project, &history, (head, before), &paths, &as_it_was)?;
    let named = HashSet::<_>::from_iter(record.undoes.iter().map(ToString::to_string).chain(record.takes_out.clone()));
    let rejected =
        then.iter().map(|file| (&file.path, Vec::from_iter(file.hunks.iter().filter(|it| named.contains(&it.id)))));
    let rejected = HashMap::<_, _>::from_iter(rejected);
    let is_gone = |path: &ProjectPath, hunk: &Hunk| {
        // The index may have an earlier state of a hunk that was rejected.
        let mut rejected = rejected.get(path).into_iter().flatten();
        let is_taken = record.kind == Kind::Restore
            || hunk.authors.iter().any(|it| {
                it.is_same_work(&hunk.author) && it.revision.is_some_and(|it| named.contains(&it.to_string()))
            })
            || rejected.any(|it| it.is_in_place_of(hunk));
        is_taken && hunk.session().is_some() && !standing.contains(&hunk.id)
    };
    let mut entries = BTreeMap::<ProjectPath, Option<Content>>::new();
    for file in ownership::since(project, &history, (head, before), &paths, &|path| Ok(staged[path].clone()))? {
        let is_gone = |hunk: &Hunk| is_gone(&file.path, hunk);
        let Some(rest) = file.without_hunks(project, &history, is_gone).filter(|_| file.hunks.iter().any(is_gone))
        else {
            continue;
        };
        entries.entry(file.path).or_default();
        entries.extend(rest.content.map(|content| (rest.path, Some(content))));
    }
    let mut states = Vec::new();
    for (path, content) in entries {
        let stored = |it: Content| {
            project
                .store(&it.bytes, Some(&path).filter(|_| !it.mode.is_symlink()))
                .map(|version| State { version, mode: it.mode })
        };
        states.push((path.clone(), content.map(stored).transpose()?));
    }
    project.stage(&states)
}
