//! `restore`: putting files back as they were, without discarding unasked what was changed outside the gate.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use gix::ObjectId;

use crate::gate::lineage::{self, Event, Lineage};
use crate::gate::names::{Point, Selection, events_since};
use crate::gate::plan::{Plan, Planned};
use crate::gate::road::Trip;
use crate::gate::{Gate, report};
use crate::history::{History, Kind, Revision};
use crate::outcome::{Block, Code, Error, FileReport, Outcome, Result};
use crate::project::{Change, Content, ProjectPath, Version};
use crate::request::{Keyed, RestoreRequest};

/// A file to restore: what it is to hold, and the events that this undoes and that no commit has.
pub(super) struct Target {
    pub content: Option<Content>,
    pub uncommitted: Lineage,
    /// Directories that the gate created for it.
    pub directories: Vec<ProjectPath>,
}

impl Gate {
    pub fn restore(&self, request: &RestoreRequest) -> Result<Outcome> {
        let key = self.key_for(&request.options, Keyed::Restore { rev: &request.rev, paths: &request.paths })?;
        self.travel(Trip { options: &request.options, key, stage: None }, |history| self.plan_restore(history, request))
    }

    fn plan_restore(&self, history: &History, request: &RestoreRequest) -> Result<Planned> {
        self.refuse_open_transaction(history, "it cannot restore")?;
        let point = self.point(history, &request.rev)?;
        if let Some(expected) = &request.expect_head {
            self.require_head(history, expected)?;
        }
        let selection = self.select(history, &request.paths)?;
        let (mut targets, name) = match point {
            Point::History(revision) => (self.targets_in_history(history, revision, &selection)?, revision.short()),
            Point::Head(head) => (self.targets_in_head(history, head, &selection)?, "HEAD".to_owned()),
            Point::Project(_) if selection.0.is_empty() => {
                let message = format!(
                    "`{}` is a commit of the project, which restores only the files that are named",
                    request.rev
                );
                return Err(Error::bad_request(message, "Add the paths to restore."));
            }
            Point::Project(commit) => (self.targets_in_commit(history, commit, &selection)?, Revision(commit).short()),
        };
        if let Some(unknown) = selection
            .0
            .iter()
            .find(|named| !named.is_root() && !targets.iter().any(|target| target.uncommitted.path.is_within(named)))
        {
            let (place, next_action) = match point {
                Point::History(_) => (
                    "the history",
                    "Check the path. The history holds only files that the gate touched; for others, restore from HEAD.",
                ),
                _ => (request.rev.as_str(), "Check the path, or name a revision that has it."),
            };
            return Err(Error::new(Code::NotFound, format!("{place} has no record of {unknown}"), next_action));
        }
        let session = history.session(&self.session);
        let is_known = |file: &Lineage| {
            selection.0.contains(&file.path)
                && session.view(&file.path).is_some_and(|view| view.is_of(file.now.as_ref()))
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
        if !request.force && !endangered.is_empty() {
            return Err(self.would_discard(&endangered));
        }
        let prune = targets.iter_mut().flat_map(|target| std::mem::take(&mut target.directories)).collect();
        let changes = targets
            .into_iter()
            .map(|target| Change::new(target.uncommitted.path, target.uncommitted.now, target.content));
        let mut plan = Plan { prune, ..Plan::new(Kind::Restore, changes.collect()) };
        plan.record.message = format!("restore {name}");
        Ok(plan.keeping_fresh(&self.project, &session).into())
    }

    fn require_head(&self, history: &History, expected: &str) -> Result<()> {
        let head = history.head()?;
        if self.revision(history, expected)? == head {
            return Ok(());
        }
        let look = "Look at the newer revisions with `log`, then repeat this with";
        Err(Error::new(
            Code::Stale,
            format!("the history has moved on from {expected} to {}", head.short()),
            format!("{look} --expect-head {}.", head.short()),
        )
        .in_json(format!("{look} \"expected_head\": \"{head}\"."))
        .field("head", head))
    }

    fn targets_in_history(&self, history: &History, revision: Revision, selection: &Selection) -> Result<Vec<Target>> {
        let mut events = events_since(history, revision, |path| selection.covers(path))?;
        if selection.0.is_empty() {
            events.retain(|_, events| events.iter().any(Event::is_by_the_gate));
        } else {
            for path in history.known_paths()?.into_iter().filter(|path| selection.covers(path)) {
                events.entry(path).or_default();
            }
        }
        let (commits, head) = (self.project.commits()?, self.project.head().commit);
        let (mut targets, held) = (Vec::new(), RefCell::new(HashMap::new()));
        // Work in a commit that has since been reset away is uncommitted again.
        let still_held = |commit: &ObjectId| {
            Some(*commit) == head || *held.borrow_mut().entry(*commit).or_insert_with(|| self.project.holds(*commit))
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
            let now = self.to_replace(&path)?;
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

    fn would_discard(&self, endangered: &[&Target]) -> Error {
        let changes: Vec<_> = endangered
            .iter()
            .map(|target| {
                Change::new(target.uncommitted.path.clone(), target.uncommitted.now.clone(), target.content.clone())
            })
            .collect();
        let names: Vec<_> = changes.iter().map(|change| change.path.as_str()).collect();
        let others = "To keep them, use `undo`, which reverses only the gate's work. To discard them, read each file and name it";
        let mut error = Error::new(
            Code::Stale,
            format!("restoring would discard uncommitted changes made outside the gate to {}", names.join(", ")),
            format!("{others}, or pass --force, which saves them in the history first."),
        )
        .in_json(format!("{others} in \"paths\"."))
        .text("What it would do to them:")
        .block(Block::Diff(report::diff(&self.project, &changes).text));
        let now = |change: &Change| {
            FileReport::new(&change.path, change.before.as_ref().map(|now| now.version), None::<Version>)
        };
        error.outcome_mut().files = changes.iter().map(now).collect();
        error
    }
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
