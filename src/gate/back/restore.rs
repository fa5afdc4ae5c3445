//! `restore`: putting files back as they were, without discarding unasked what was changed outside the gate.

use std::collections::BTreeSet;

use gix::ObjectId;

use crate::gate::lineage::{self, Event, Lineage, Reach};
use crate::gate::names::{Point, Selection, events_since};
use crate::gate::plan::{Plan, Planned};
use crate::gate::road::Trip;
use crate::gate::{Gate, report};
use crate::history::{History, Kind, Revision};
use crate::outcome::{Block, Code, Error, FileReport, Outcome, Result};
use crate::project::{Change, Content, Mode, ProjectPath, Version};
use crate::request::RestoreRequest;

/// A file to restore: what it is to hold, and the events that this undoes and that no commit has.
struct Target {
    content: Option<Content>,
    uncommitted: Lineage,
    /// Directories that the gate created for it.
    directories: Vec<ProjectPath>,
}

impl Gate {
    pub fn restore(&self, request: &RestoreRequest) -> Result<Outcome> {
        let key = self.key_for(&request.options, &("restore", &request.rev, &request.paths))?;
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
            Point::Head(head) if selection.0.is_empty() => {
                (self.targets_in_project(history, head, self.pending_and_former_names(history)?)?, "HEAD".to_owned())
            }
            Point::Head(head) => {
                (self.targets_in_project(history, head, self.named_in(history, head, &selection)?)?, "HEAD".to_owned())
            }
            Point::Project(_) if selection.0.is_empty() => {
                let message = format!(
                    "`{}` is a commit of the project, which restores only the files that are named",
                    request.rev
                );
                return Err(Error::bad_request(message, "Add the paths to restore."));
            }
            Point::Project(commit) => (
                self.targets_in_project(history, Some(commit), self.named_in(history, Some(commit), &selection)?)?,
                Revision(commit).short(),
            ),
        };
        if let Some(unknown) = selection
            .0
            .iter()
            .find(|named| !named.is_root() && !targets.iter().any(|target| target.uncommitted.path.is_within(named)))
        {
            return Err(Error::new(
                Code::NotFound,
                format!(
                    "{} has no record of {unknown}",
                    if matches!(point, Point::History(_)) { "the history" } else { &request.rev }
                ),
                "Check the path. The history holds only files that the gate touched; for others, restore from HEAD.",
            ));
        }
        let session = history.session(&self.session);
        let is_known = |file: &Lineage| {
            selection.0.contains(&file.path)
                && session.view(&file.path).is_some_and(|view| view.is_of(file.now.as_ref()))
        };
        let discards = |target: &&Target| {
            target.content != target.uncommitted.now
                && target.uncommitted.has_outside_changes()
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
        let mut targets = Vec::new();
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
            let uncommitted = if needs_no_look {
                lineage
            } else {
                lineage.since_committed(history, &commits, &|event| vec![head, event.project_head])?
            };
            targets.push(Target { content, uncommitted, directories });
        }
        Ok(targets)
    }

    /// An untracked file that the gate moved is missing under its old name just as in HEAD, yet has to go back there.
    fn pending_and_former_names(&self, history: &History) -> Result<Vec<ProjectPath>> {
        let mut paths = BTreeSet::new();
        for pending in self.pending(history, |_| true)? {
            let mut lineages = vec![&pending.lineage];
            while let Some(lineage) = lineages.pop() {
                paths.insert(lineage.path.clone());
                lineages.extend(lineage.events.iter().filter_map(|event| event.origin.as_deref()));
            }
        }
        Ok(paths.into_iter().collect())
    }

    /// The named files that the commit or the history has.
    fn named_in(&self, history: &History, commit: Option<ObjectId>, selection: &Selection) -> Result<Vec<ProjectPath>> {
        let (commits, mut paths) = (self.project.commits()?, history.known_paths()?);
        paths.retain(|path| selection.covers(path));
        for named in &selection.0 {
            paths.extend(commit.map(|commit| commits.files_under(commit, named)).transpose()?.into_iter().flatten());
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// `paths` is sorted.
    fn targets_in_project(
        &self,
        history: &History,
        commit: Option<ObjectId>,
        paths: Vec<ProjectPath>,
    ) -> Result<Vec<Target>> {
        let (commits, head) = (self.project.commits()?, self.project.head().commit);
        let (mut all_events, _) = lineage::collect(history, |path| paths.binary_search(path).is_ok(), Reach::All)?;
        let mut targets = Vec::new();
        for path in paths {
            let stored = commits.state(commit, &path)?;
            let mut events = all_events.remove(&path).unwrap_or_default();
            if stored.is_none() && events.is_empty() && history.known_state(&path)?.is_none() {
                continue;
            }
            let now = self.to_replace(&path)?;
            let last_mode = now
                .as_ref()
                .map(|now| now.mode)
                .or_else(|| Some(events.iter().rev().find_map(|event| event.after)?.mode));
            let directories = events.iter().flat_map(|event| event.directories.clone()).collect();
            let content = match stored {
                Some(stored) if commits.is_verbatim(now.as_ref().map(Content::state), Some(stored)) => now.clone(),
                Some(stored) => Some(Content {
                    mode: last_mode.unwrap_or_else(Mode::of_new_file).adjusted_to(stored.mode),
                    ..commits.checked_out(&path, stored)?
                }),
                // The commit lacks it. If the gate made it, it goes; else it goes back to how the gate found it.
                None => match events
                    .iter()
                    .rposition(|event| event.before.is_none() && matches!(event.kind, Kind::Edit | Kind::Observed))
                {
                    Some(start) if events[start].is_by_the_gate() => None,
                    Some(start)
                        if [head, events[start].project_head]
                            .iter()
                            .all(|commit| matches!(commits.state(*commit, &path), Ok(None))) =>
                    {
                        history.content(events.drain(..=start).next_back().and_then(|found| found.after))?
                    }
                    _ => now.clone(),
                },
            };
            // With no event left, the history's last word is all there is to tell an outside change by.
            let known =
                if events.is_empty() && history.boundary()?.is_some() { history.known_state(&path)? } else { None };
            let uncommitted =
                Lineage::new(&path, events, known, now, head).since_committed(history, &commits, &|_| vec![head])?;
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
