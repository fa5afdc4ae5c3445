//! Work that has landed without some of its verifiers, and what the working tree would be without it.

use std::collections::BTreeMap;

use crate::base::{Content, ProjectPath, Result, SessionId, is_under};
use crate::content::change::Change;
use crate::content::text::{Merged, merge};
use crate::repo::history::{Deferred, History, Locked, Session};
use crate::repo::project::Project;

#[derive(Default)]
pub(crate) struct Unverified {
    /// Each file's oldest first.
    steps: BTreeMap<ProjectPath, Vec<(SessionId, Deferred)>>,
}

/// The session and its subagents. The default session is a person's, who answers for all.
pub(crate) fn sessions_under<'h>(history: &'h History, id: &SessionId) -> Result<Vec<Session<'h>>> {
    let mut all = history.sessions()?;
    all.retain(|other| id.is_default() || is_under(other.id.as_str(), id.as_str()));
    Ok(all)
}

impl Unverified {
    pub fn of(sessions: &[Session<'_>]) -> Result<Unverified> {
        let mut steps: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for session in sessions {
            for step in session.unverified()? {
                steps.entry(step.path.clone()).or_default().push((session.id.clone(), step));
            }
        }
        for of_file in steps.values_mut() {
            of_file.sort_by_key(|(_, step)| step.time);
            // Within one second, the bytes tell which came first.
            for at in 1..of_file.len() {
                let (earlier, later) = (&of_file[at - 1], &of_file[at]);
                let is_in_order = earlier.0 == later.0 || earlier.1.after == later.1.before;
                if !is_in_order && earlier.1.time == later.1.time && later.1.after == earlier.1.before {
                    of_file.swap(at - 1, at);
                }
            }
        }
        Ok(Unverified { steps })
    }

    pub fn paths(&self) -> impl Iterator<Item = &ProjectPath> {
        self.steps.keys()
    }

    /// Whether the verifier of that name has yet to see the file.
    pub fn awaits(&self, path: &ProjectPath, verifier: &str) -> bool {
        self.steps.get(path).into_iter().flatten().any(|(_, step)| step.deferred.contains(verifier))
    }

    /// Leaves out each file that has a step which is not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&Deferred) -> bool) {
        self.steps.retain(|_, steps| steps.iter().all(|(_, step)| is_wanted(step)));
    }

    /// From each file as it would be without the work, to what it is now. Work that has been taken back is left out.
    pub fn changes(&self, project: &Project, history: &History) -> Vec<Change> {
        let change = |(path, steps): (&ProjectPath, &Vec<(SessionId, Deferred)>)| {
            let now = project.load(path).ok()?;
            let before = steps.iter().rev().fold(now.clone(), |then, (_, step)| without(project, history, step, then));
            let moved_from = steps.iter().find_map(|(_, step)| step.moved_from.clone());
            Some(Change { moved_from, ..Change::new(path.clone(), before, now) }).filter(|change| !change.is_noop())
        };
        self.steps.iter().filter_map(change).collect()
    }

    pub fn uncertain_paths(&self) -> Vec<ProjectPath> {
        let uncertain = self.steps.iter().filter(|(_, steps)| steps.iter().any(|(_, step)| step.is_uncertain));
        uncertain.map(|(path, _)| path.clone()).collect()
    }

    /// The same, to each file as it would be without its uncertain changes. `None` if there are none.
    pub fn certain_changes(&self, project: &Project, history: &History) -> Option<Vec<Change>> {
        let mut changes = (!self.uncertain_paths().is_empty()).then(|| self.changes(project, history))?;
        for change in &mut changes {
            let uncertain = self.steps[&change.path].iter().rev().filter(|(_, step)| step.is_uncertain);
            change.after = uncertain.fold(change.after.take(), |then, (_, step)| without(project, history, step, then));
        }
        Some(changes)
    }

    /// What has landed since this was read stays unverified.
    pub fn mark_verified<'h>(&self, lock: impl FnOnce() -> Result<Locked<'h>>) -> Result<()> {
        let mut sessions: Vec<_> = self.steps.values().flatten().map(|(id, _)| id).collect();
        sessions.sort_by_key(|id| id.as_str());
        sessions.dedup();
        if sessions.is_empty() {
            return Ok(());
        }
        let locked = lock()?;
        let is_verified =
            |step: &Deferred| self.steps.get(&step.path).into_iter().flatten().any(|(_, seen)| seen == step);
        sessions.into_iter().try_for_each(|id| locked.session_writer(id).forget_unverified(is_verified))
    }
}

/// Where others' later changes are in the way they go too, so that what they brought counts as new.
fn without(project: &Project, history: &History, step: &Deferred, now: Option<Content>) -> Option<Content> {
    let [before, after] = [step.before, step.after].map(|state| history.content(state).ok().flatten());
    let (Some(older), Some(after), Some(now)) = (&before, after, now) else { return before };
    let declared = project.declared_encoding(&step.path, None).ok().flatten();
    match merge(&after.bytes, &now.bytes, &older.bytes, declared, ["", ""]) {
        Merged::Clean(bytes) if !older.mode.is_symlink() => Some(project.content(bytes, older.mode)),
        _ => before,
    }
}
