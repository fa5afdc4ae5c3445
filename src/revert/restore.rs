//! `restore`: putting files back as they were, without discarding unasked what was changed outside the gate.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use gix::ObjectId;

use super::from_commit::{targets_in_commit, targets_in_head};
use super::to_replace;
use crate::change::{Changed, submit};
use crate::checkpoint::Since;
use crate::error::{Error, HistoryError, Result};
use crate::gate::{self, ChangeContext, Exemption, Gate, InTransaction, Plan, Planner};
use crate::history::{History, Kind, Revision};
use crate::ownership::lineage::{self, Event, Lineage};
use crate::project::{Access, Change, Content, Project, ProjectPath, Version};
use crate::report::Warning;
use crate::request::{Keyed, RestoreRequest};
use crate::review::names::{Point, Selection, events_since, point, revision, select};
use crate::words::listed;

/// A file to restore: what it is to hold, and the events that this undoes and that no commit has.
pub(super) struct Target {
    pub content: Option<Content>,
    pub uncommitted: Lineage,
    /// Directories that the gate created for it.
    pub directories: Vec<ProjectPath>,
}

pub(crate) fn restore(gate: &Gate, request: &RestoreRequest) -> Result<Changed> {
    let (options, in_transaction) = (&request.options, InTransaction::Refuse("it cannot restore"));
    let (rev, paths) = (&request.rev, &request.paths);
    let key = gate::key_for(
        gate,
        options,
        if request.all { Keyed::RestoreAll { rev, paths } } else { Keyed::Restore { rev, paths } },
    )?;
    submit(gate, ChangeContext { options, key, in_transaction, stage: None }, |planner| plan(planner, request))
}

fn plan(planner: &Planner<'_>, request: &RestoreRequest) -> Result<Plan> {
    let (project, history) = (&planner.gate.project, planner.history);
    // The history says which files to restore, so a change that lands from here on could be taken back only in part.
    let head = history.head()?;
    let point = point(project, history, &request.rev)?;
    if let Some(expected) = &request.expect_head
        && revision(project, history, expected)? != head
    {
        return Err(HistoryError::HeadMoved { expected: expected.clone(), head }.into());
    }
    let selection = select(project, history, &request.paths)?;
    let since = match request.all {
        true => Some(Since::required(project, history, &request.rev, |path| selection.covers(path))?),
        false => Since::checkpoint(project, history, &request.rev, |path| selection.covers(path))?,
    };
    let (mut targets, name) = match point {
        Point::History(revision) => (targets_in_history(project, history, revision, &selection)?, revision.short()),
        Point::Head(head) => (targets_in_head(project, history, head, &selection)?, "HEAD".to_owned()),
        Point::Project(_) if selection.0.is_empty() => {
            return Err(HistoryError::RestoreNeedsPaths(request.rev.clone()).into());
        }
        Point::Project(commit) => (targets_in_commit(project, history, commit, &selection)?, Revision(commit).short()),
    };
    if let Some(unknown) = selection.0.iter().find(|named| {
        !request.all && !named.is_root() && !targets.iter().any(|target| target.uncommitted.path.is_within(named))
    }) {
        let commit = (!matches!(point, Point::History(_))).then(|| request.rev.clone());
        return Err(HistoryError::NothingToRestore { path: unknown.clone(), commit }.into());
    }
    let arrived = planner.gate.arrived;
    let base = |path: &ProjectPath| {
        planner.session().view(path)?.as_of(arrived).filter(|view| view.known_instead_at(arrived).is_none())
    };
    let is_known = |file: &Lineage| {
        selection.0.contains(&file.path) && base(&file.path).is_some_and(|view| view.is_of(file.now.as_ref()))
    };
    let restored: BTreeMap<_, _> = targets
        .iter()
        .filter_map(|target| Some((&target.uncommitted.path, target.content.as_ref()?.version)))
        .collect();
    let discards = |target: &&Target| {
        target.content != target.uncommitted.now
            && target.uncommitted.lasting().into_iter().any(|event| loses_outside_work(event, &restored))
            && !is_known(&target.uncommitted)
    };
    let endangered: Vec<_> = targets.iter().filter(discards).collect();
    if !request.force && !request.all && !endangered.is_empty() {
        return Err(would_discard(project, &endangered));
    }
    let is_by_a_command = |target: &&Target| target.uncommitted.events.iter().any(|event| event.kind == Kind::Shell);
    let by_commands: Vec<_> = targets.iter().filter(is_by_a_command).map(|it| it.uncommitted.path.clone()).collect();
    let mut prune: Vec<_> = targets.iter_mut().flat_map(|target| std::mem::take(&mut target.directories)).collect();
    let change = |target: Target| Change::new(target.uncommitted.path, target.uncommitted.now, target.content);
    let mut changes: BTreeMap<_, _> = targets.into_iter().map(change).map(|it| (it.path.clone(), it)).collect();
    if let Some(since) = since.as_ref().filter(|_| request.all) {
        // The history has a file that it first saw later as it was then, and the checkpoint knows better.
        changes.retain(|path, _| !since.knows(path));
        let loaded = since.load(project, history)?;
        for Change { path, before: then, after: now, .. } in loaded.changes {
            if project.permit(&path, Access::Write).is_ok() || by_commands.contains(&path) {
                changes.insert(path.clone(), Change::new(path, now, then));
            }
        }
        prune.extend(loaded.new_directories);
    }
    let changes = Vec::from_iter(changes.into_values());
    let left = since.map(|since| since.left_after(project, &changes)).unwrap_or_default();
    let mut plan = planner.plan(Kind::Restore, changes).exempt(Exemption::Revert);
    (plan.prune, plan.head, plan.record.message) = (prune, Some(head), format!("restore {name}"));
    if !left.is_empty() {
        let why = if request.all {
            "they are protected, or one side is not saved"
        } else {
            "only what sessions changed is put back, unless the whole tree is asked for"
        };
        let message = format!("these still differ from the checkpoint, since {why}: {}", listed(left.iter(), 20));
        plan.record.warnings.push(Warning::new("not_restored", message));
    }
    Ok(plan)
}

fn targets_in_history(
    project: &Project,
    history: &History,
    revision: Revision,
    selection: &Selection,
) -> Result<Vec<Target>> {
    let mut events = events_since(history, revision, |path| selection.covers(path))?;
    if selection.0.is_empty() {
        events.retain(|_, events| events.iter().any(Event::is_by_the_gate));
    } else {
        for path in history.known_paths()?.into_iter().filter(|path| selection.covers(path)) {
            events.entry(path).or_default();
        }
    }
    let (commits, head) = (project.commits()?, project.head().commit);
    let (mut targets, held) = (Vec::new(), RefCell::new(HashMap::new()));
    // Work in a commit that has since been reset away is uncommitted again.
    let still_held = |commit: &ObjectId| {
        Some(*commit) == head || *held.borrow_mut().entry(*commit).or_insert_with(|| project.holds(*commit))
    };
    let commits_after = |event: &Event| match event.project_head {
        Some(commit) if !still_held(&commit) => vec![head],
        then => vec![head, then],
    };
    for (path, mut events) in events {
        let known = history.known_state(&path)?;
        let state = if events.is_empty() { known } else { lineage::state_before(&events) };
        if events.first().is_some_and(|first| first.before != state) {
            events.remove(0);
        }
        let now = to_replace(project, &path, events.iter().any(|event| event.kind == Kind::Shell))?;
        // A file that was absent then, and that the gate has not touched since, is not the gate's to remove.
        let stays = now.as_ref().map(Content::state) == state || (state.is_none() && events.is_empty());
        let content = if stays { now.clone() } else { history.content(state)? };
        let directories = events.iter().flat_map(|event| event.directories.clone()).collect();
        let lineage = Lineage::new(&path, events, known, now, head);
        let needs_no_look =
            stays || lineage.events.iter().all(|event| event.is_by_the_gate() && event.origin.is_none());
        let uncommitted =
            if needs_no_look { lineage } else { lineage.since_committed(history, &commits, &commits_after)? };
        targets.push(Target { content, uncommitted, directories });
    }
    Ok(targets)
}

fn would_discard(project: &Project, endangered: &[&Target]) -> Error {
    let changes: Vec<_> = endangered
        .iter()
        .map(|target| {
            Change::new(target.uncommitted.path.clone(), target.uncommitted.now.clone(), target.content.clone())
        })
        .collect();
    let now = |change: &Change| (change.path.clone(), change.before.as_ref().map(|now| now.version));
    HistoryError::WouldDiscard { files: changes.iter().map(now).collect(), diff: project.diff(&changes).text }.into()
}

/// What a move brought along is not lost if it is `restored` under the name that it had.
fn loses_outside_work(event: &Event, restored: &BTreeMap<&ProjectPath, Version>) -> bool {
    let mut origins = Vec::from_iter(event.origin.as_deref().filter(|_| event.carries_outside_changes));
    if origins.is_empty() {
        return !event.is_by_the_gate() || event.carries_outside_changes;
    }
    while let Some(origin) = origins.pop() {
        let last_outside = origin.events.iter().rfind(|event| !event.is_by_the_gate());
        if last_outside.is_some_and(|last| last.after.map(|state| state.version) != restored.get(&origin.path).copied())
        {
            return true;
        }
        origins.extend(origin.events.iter().filter_map(|event| event.origin.as_deref()));
    }
    false
}
