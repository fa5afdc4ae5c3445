//! For `status`: what agents have done since the person's last commit, and what waits in other sessions and work trees.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::Turns;
use super::log::with_endings;
use crate::base::{ProjectPath, Result, SessionId};
use crate::gate::Gate;
use crate::record::timeline::catch_up;
use crate::record::{commits, turn};
use crate::repo::history::{History, Record};
use crate::repo::ownership;
use crate::repo::ownership::OwnedFile;
use crate::repo::project::Project;
use crate::repo::vault::Vault;

const MAX_TURNS: usize = 20;
const MAX_REVISIONS: usize = 500;

pub(super) struct Recent {
    pub turns: Turns,
    pub removed: Vec<Removed>,
}

/// Uncommitted work of the person's that a session has removed, and that is still missing.
pub(crate) struct Removed {
    pub name: String,
    pub session: String,
    /// The revision that did it, or the name of the copy.
    pub rev: String,
    pub is_a_copy: bool,
}

pub(crate) struct WorkTree {
    pub root: PathBuf,
    /// How many files.
    pub pending: usize,
    pub held: usize,
    pub is_uncertain: bool,
}

impl Recent {
    /// A turn with work among the `pending` files is listed however old it is.
    pub fn of(gate: &Gate, history: &History, pending: &[OwnedFile]) -> Result<Recent> {
        let (project, commits, by_agents) = (&*gate.project, gate.project.commits()?, commits::made_by_agents(history));
        let beneath =
            |commit: &Option<_>| Some(commits.parents(commit.filter(|it| by_agents.contains(it))?).first().copied());
        let heads = HashSet::<_>::from_iter(std::iter::successors(Some(project.head().commit), beneath));
        let is_recent = |record: &Record| heads.contains(&record.project.commit);
        let (mut oldest, mut turns) = (BTreeMap::new(), HashSet::new());
        for (_, record) in history
            .walk(history.head()?)?
            .take(MAX_REVISIONS)
            .flatten()
            .filter(|(_, it)| it.is_by_a_session())
            .take_while(|(_, it)| is_recent(it))
        {
            turns.extend(record.turn.map(|turn| turn.id));
            oldest.extend(record.files.into_iter().map(|file| (file.path, (file.before, record.project.commit))));
        }
        // Where a session has worked on a file that was not as committed, or someone has changed one since.
        let mut shared = Vec::new();
        for (_, record) in history
            .walk(history.head()?)?
            .take(MAX_REVISIONS)
            .flatten()
            .take_while(|(_, it)| is_recent(it))
            .filter(|(_, it)| !it.is_by_a_session())
        {
            shared.extend(
                record
                    .files
                    .into_iter()
                    .filter(|it| it.before.is_some() && oldest.contains_key(&it.path))
                    .map(|it| it.path),
            );
        }
        let was_changed =
            |path, before, head| !commits.is_verbatim(before, commits.state(head, path).unwrap_or_default());
        shared.extend(
            oldest
                .iter()
                .filter(|(path, (before, head))| was_changed(path, *before, *head))
                .map(|(path, _)| path.clone()),
        );
        shared.sort();
        shared.dedup();
        let mut removed = Vec::new();
        for (path, by) in ownership::removed_work(project, history, &shared, pending)? {
            let (session, rev) = (by.session.unwrap_or_default(), by.revision.map(|it| it.short()));
            let is_new = by.turn.is_none_or(|turn| turns.contains(&turn.id));
            removed.extend(rev.filter(|_| is_new).map(|rev| Removed {
                name: path.to_string(),
                session,
                rev,
                is_a_copy: false,
            }));
        }
        let since =
            heads.iter().flatten().find(|it| !by_agents.contains(*it)).and_then(|it| commits.time_of(*it)).unwrap_or(0);
        for event in Vault::read(history).events.iter().rev().filter(|event| event.is_open() && event.time >= since) {
            let (Some(by), name) = (&event.by, Vec::from_iter(event.losses().map(|(name, _)| name)).join(", ")) else {
                continue;
            };
            let is_lost = !name.is_empty() && !event.files.is_empty();
            removed.extend(is_lost.then(|| Removed {
                name,
                session: by.session.clone(),
                rev: event.name(),
                is_a_copy: true,
            }));
        }
        turns.extend(
            pending.iter().flat_map(|file| &file.hunks).filter_map(|hunk| Some(hunk.author.turn.as_ref()?.id.clone())),
        );
        let all = turn::all(history, |turn| turns.contains(&turn.id))?.take(turns.len().min(MAX_TURNS));
        let turns =
            Turns { turns: with_endings(gate, history, all)?, has_more: turns.len() > MAX_TURNS, ..Turns::default() };
        Ok(Recent { turns, removed })
    }
}

pub(super) fn held_by(history: &History) -> Result<Vec<(SessionId, Vec<ProjectPath>)>> {
    let each = history.sessions()?.into_iter().filter_map(|session| {
        let paths = Vec::from_iter(session.transaction().ok()??.changed().map(|(path, _)| path.clone()));
        (!paths.is_empty()).then_some((session.id, paths))
    });
    Ok(each.collect())
}

/// Those in which a session has work that is not committed.
pub(super) fn other_work_trees(gate: &Gate) -> Vec<WorkTree> {
    let look = |root: PathBuf| {
        let other = gate.in_project(Project::discover(&root).ok().filter(|it| it.root != gate.project.root)?);
        let history = other.history_if_any().ok()??;
        catch_up(&other);
        let files = ownership::pending(&other.project, &history, &|_| true).ok()?.files;
        let held = held_by(&history).ok()?.iter().map(|(_, paths)| paths.len()).sum();
        let is_uncertain = files.iter().flat_map(|file| &file.hunks).any(|hunk| hunk.author.is_mixed);
        (files.len() + held > 0).then(|| WorkTree {
            root: other.project.root.clone(),
            pending: files.len(),
            held,
            is_uncertain,
        })
    };
    gate.project.work_trees().into_iter().filter_map(look).collect()
}
