//! `restore`: putting files back as they were, without discarding unasked what was changed outside the gate.

use std::collections::BTreeMap;

use super::targets::{self, Target, Targets};
use super::{reverts_commit, taken_from};
use crate::base::{HistoryError, Notice, ProjectPath, Result, Revision};
use crate::commands::change::{Changed, submit};
use crate::commands::review::names::{Point, Selection, point, revision, select};
use crate::content::change::Change;
use crate::content::request::{Keyed, RestoreRequest};
use crate::gate::{self, ChangeContext, Exemption, Gate, InTransaction, Plan, Planner};
use crate::record::checkpoint::Since;
use crate::record::timeline::catch_up;
use crate::repo::history::Kind;
use crate::repo::ownership;
use crate::repo::project::Access;

pub(crate) fn restore(gate: &Gate, request: &RestoreRequest) -> Result<Changed> {
    catch_up(gate);
    if let Some(changed) = super::private::restore(gate, request)? {
        return Ok(changed);
    }
    let (options, in_transaction) = (&request.options, InTransaction::Refuse("it cannot restore"));
    let key = gate::key_for(gate, options, Keyed::Restore(request))?;
    submit(gate, ChangeContext { options, key, in_transaction, stage: None }, |planner| plan(planner, request))
        .inspect(|it| super::unstage::unstage(gate, it))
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
        Point::History(revision) => (targets::in_history(project, history, revision, &selection)?, revision.short()),
        Point::Head(head) => (targets::in_commit(project, history, head, &selection)?, "HEAD".to_owned()),
        Point::Project(_) if selection.0.is_empty() => {
            return Err(HistoryError::RestoreNeedsPaths(request.rev.clone()).into());
        }
        Point::Project(commit) => {
            (targets::in_commit(project, history, Some(commit), &selection)?, Revision(commit).short())
        }
    };
    let mut prune = Vec::new();
    if let Some(since) = since.as_ref().filter(|_| request.all) {
        prune = add_whole_tree(planner, since, &mut targets)?;
    } else {
        let is_unknown = |named: &&ProjectPath| !named.is_root() && !targets.keys().any(|path| path.is_within(named));
        if let Some(unknown) = selection.0.iter().find(is_unknown) {
            let commit = (!matches!(point, Point::History(_))).then(|| request.rev.clone());
            return Err(HistoryError::NothingToRestore { path: unknown.clone(), commit }.into());
        }
        if !request.force {
            refuse_to_discard(planner, &targets, &selection)?;
        }
    }
    let changes = Vec::from_iter(targets.iter().map(|(path, target)| target.change(path)));
    let left = since.map(|since| since.left_after(project, &changes)).unwrap_or_default();
    let mut plan = planner.plan(Kind::Restore, changes).exempt(Exemption::Revert);
    prune.extend(targets.values().flat_map(|target| target.directories.clone()));
    (plan.prune, plan.head, plan.record.message) = (prune, Some(head), format!("restore {name}"));
    let work =
        targets.iter().flat_map(|(path, target)| target.sessions.iter().map(move |session| (session.as_str(), path)));
    plan.record.taken_from = taken_from(&plan.changes, work);
    plan.record.warnings.extend(reverts_commit(project, &plan.changes, |path| targets.get(path)?.head_then)?);
    if !left.is_empty() {
        plan.record.warnings.push(Notice::NotRestored { paths: left, is_whole_tree: request.all });
    }
    Ok(plan)
}

/// Gives the directories that the checkpoint does not have.
fn add_whole_tree(planner: &Planner<'_>, since: &Since, targets: &mut Targets) -> Result<Vec<ProjectPath>> {
    // The history has a file that it first saw later as it was then. The checkpoint knows better.
    for (path, target) in targets.iter_mut() {
        match since.had(path) {
            Some(true) => target.content.clone_from(&target.now),
            Some(false) => target.content = None,
            None => {}
        }
    }
    let (project, loaded) = (&planner.gate.project, since.load(&planner.gate.project, planner.history)?);
    for Change { path, before: then, after: now, .. } in loaded.changes {
        if targets.contains_key(&path) || project.permit(&path, Access::Write).is_ok() {
            let target = targets.entry(path).or_default();
            (target.now, target.content) = (now, then);
        }
    }
    Ok(loaded.new_directories)
}

fn refuse_to_discard(planner: &Planner<'_>, targets: &Targets, selection: &Selection) -> Result<()> {
    let (project, arrived) = (&planner.gate.project, planner.gate.arrived);
    let is_known = |path: &ProjectPath, target: &Target| {
        let view =
            || planner.session().view(path)?.as_of(arrived).filter(|view| view.known_instead_at(arrived).is_none());
        selection.0.contains(path) && view().is_some_and(|view| view.is_of(target.now.as_ref()))
    };
    let in_doubt =
        targets.iter().filter(|(path, it)| it.may_hold_outside_changes && it.content != it.now && !is_known(path, it));
    let in_doubt: BTreeMap<_, _> = in_doubt.map(|(path, target)| (path.clone(), target.now.clone())).collect();
    let (commits, mut endangered) = (project.commits()?, Vec::new());
    for file in ownership::of_files(project, planner.history, in_doubt.clone())? {
        let Some(target) = targets.get(&file.path).filter(|_| in_doubt.contains_key(&file.path)) else { continue };
        // What a move brought along is not lost if it is restored under a name that it had.
        let elsewhere = || file.former_names().find_map(|name| targets.get(&name)?.content.as_ref());
        if target.has_moved_lines || file.loses_outside_changes(&commits, target.content.as_ref().or_else(elsewhere)) {
            endangered.push(target.change(&file.path));
        }
    }
    if endangered.is_empty() {
        return Ok(());
    }
    let now = |change: &Change| (change.path.clone(), change.before.as_ref().map(|now| now.version));
    Err(HistoryError::WouldDiscard {
        files: endangered.iter().map(now).collect(),
        diff: project.diff(&endangered).text,
    }
    .into())
}
