//! The commits that were made during a session's commands, and those of them that no verdict covers.

use std::collections::{BTreeMap, HashSet};

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use crate::base::stored::stored;
use crate::base::{Guard, Notice, ProjectPath, Result, Revision, SessionId, keep_latest, root_of};
use crate::gate::Gate;
use crate::repo::git::Run;
use crate::repo::history::History;
use crate::repo::project::Project;
use crate::repo::tree::{Entry, Tree};
use crate::verify::commits::{Range, differing};
use crate::verify::verdicts::{Accepted, Coverage, Step};

const NOTE: &str = "commits";
const MAX_COMMITS: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Made {
    pub commit: Revision,
    /// HEAD before it, if it took in working files, as opposed to other commits.
    pub onto: Option<Revision>,
    /// Files that the command has written, committed and left behind by a checkout, all between two snapshots.
    pub unseen: Vec<ProjectPath>,
    /// The newest revision then.
    pub at: Option<Revision>,
}

// Oldest first. A subagent's are noted for its parent.
stored!(Vec<Made>, "commits 1");

impl Made {
    pub(super) fn find_unseen(&mut self, project: &Project, snapshots: [&Tree; 2]) -> Result<()> {
        let (Some(onto), commits) = (self.onto, project.commits()?) else { return Ok(()) };
        self.unseen = differing(project, Some(onto.0), self.commit.0)?;
        self.unseen.retain(|path| {
            let stored = commits.state(Some(self.commit.0), path).ok().flatten().map(|it| it.version);
            let seen =
                |tree: &Tree| tree.get(path).as_ref().and_then(Entry::file).map(|it| it.blob().unwrap_or(it.version));
            snapshots.into_iter().all(|tree| seen(tree) != stored)
        });
        Ok(())
    }
}

/// Commits that follow one another.
pub(crate) struct Chain {
    pub range: Range,
    pub steps: Vec<Step>,
}

/// Whether a commit may go ahead although it fails, by the project's settings or by the codes that a command gives.
pub(crate) fn is_allowed(project: &Project, codes: &std::collections::BTreeSet<String>) -> bool {
    let (guards, guard) = (&project.config.guard, Guard::VerifyFailed);
    !guards.never_allow.contains(&guard) && (guards.allow.contains(&guard) || codes.contains(guard.name()))
}

/// A person's commit may be among them. Only the session's own lines in it are ever judged.
pub(super) fn note_made(gate: &Gate, history: &History, calls: &Calls, new: &[Made]) -> Result<()> {
    let project = &gate.project;
    for (call, command) in calls.commands().filter(|(_, command)| !new.is_empty() && command.is_active()) {
        let session = SessionId::new(root_of(call.session.as_str()));
        if !command.reading.allowed.is_empty() && is_allowed(project, &command.reading.allowed) {
            let commits = project.commits()?;
            let steps = new.iter().filter_map(|made| commits.step_of(made.commit.0)).map(Accepted::unchecked);
            Coverage::update(history, |coverage| coverage.commits.extend(steps))?;
        }
        let locked = gate.lock(history)?;
        let mut all: Vec<Made> = locked.session(&session).note(NOTE).unwrap_or_default();
        all.retain(|old| new.iter().all(|made| made.commit != old.commit));
        let at = Some(locked.head()?);
        all.extend(new.iter().map(|made| Made { at, ..made.clone() }));
        keep_latest(&mut all, MAX_COMMITS);
        locked.session_writer(&session).set_note(NOTE, &all)?;
    }
    Ok(())
}

/// If the note is damaged, HEAD stands in.
fn made_by(gate: &Gate, history: &History) -> Vec<Made> {
    let session = history.session(&SessionId::new(root_of(gate.session.as_str())));
    let head = || gate.project.head().commit.filter(|_| session.has_note(NOTE)).map(Revision);
    session.note(NOTE).unwrap_or_else(|| {
        Vec::from_iter(head().map(|commit| Made { commit, onto: None, unseen: Vec::new(), at: None }))
    })
}

/// The session's work from `base` to `tip`. `between` has the commits on the way.
pub(crate) fn range(
    gate: &Gate,
    history: &History,
    (base, tip): (Option<ObjectId>, ObjectId),
    between: &[ObjectId],
) -> Result<Range> {
    let (commits, mut own) = (gate.project.commits()?, made_by(gate, history));
    own.retain(|made| between.contains(&made.commit.0));
    let merges = own.iter().map(|made| commits.parents(made.commit.0)).filter(|parents| parents.len() > 1).collect();
    let made_at = own.iter().find(|made| made.commit.0 == tip).and_then(|made| made.at);
    let unseen = Vec::from_iter(own.into_iter().flat_map(|made| made.unseen));
    Ok(Range::of(&gate.project, history, &gate.session, (base, tip), made_at, &unseen)?.with_merges(merges))
}

/// For each branch that has a commit of the session's which no verdict covers: from before that, to the session's last.
pub(crate) fn uncovered(gate: &Gate, history: &History) -> Result<Vec<Chain>> {
    let (project, made) = (&*gate.project, made_by(gate, history));
    if made.is_empty() || project.config.verify.is_empty() {
        return Ok(Vec::new());
    }
    let (commits, coverage) = (project.commits()?, Coverage::read(history));
    let mut steps =
        BTreeMap::from_iter(made.iter().filter_map(|it| Some((it.commit.0, commits.step_of(it.commit.0)?))));
    if steps.values().all(|step| coverage.has_commit(*step, &gate.session)) {
        return Ok(Vec::new());
    }
    let ids = String::from_iter(steps.keys().map(|id| format!("{id}\n")));
    let gone = project
        .git()
        .args(["rev-list", "--stdin", "--not", "--branches", "--remotes", "HEAD"])
        .run_with(ids.as_bytes())?;
    let gone = HashSet::<ObjectId>::from_iter(String::from_utf8_lossy(&gone).lines().flat_map(str::parse));
    steps.retain(|id, _| !gone.contains(id));
    let parents = HashSet::<_>::from_iter(steps.keys().flat_map(|id| commits.parents(*id)));
    let mut chains = Vec::new();
    for tip in steps.keys().filter(|id| !parents.contains(*id)) {
        let earlier = |id: &ObjectId| commits.parents(*id).first().copied().filter(|it| steps.contains_key(it));
        let mut chain = Vec::from_iter(std::iter::successors(Some(*tip), earlier));
        while chain.pop_if(|id| coverage.has_commit(steps[id], &gate.session)).is_some() {}
        let Some(oldest) = chain.last() else { continue };
        let range = range(gate, history, (commits.parents(*oldest).first().copied(), *tip), &chain)?;
        chains.push(Chain { range, steps: chain.iter().map(|id| steps[id]).collect() });
    }
    Ok(chains)
}

/// A warning for each of the session's new commits that has taken in work which is not its own.
pub(crate) fn foreign_work(gate: &Gate, history: &History, new: &[Made]) -> Result<Vec<Notice>> {
    let (session, mut warnings) = (SessionId::new(root_of(gate.session.as_str())), Vec::new());
    for Made { commit, onto, unseen, .. } in new.iter().filter(|made| made.onto.is_some()).take(5) {
        let paths = Range::of(&gate.project, history, &session, (onto.map(|it| it.0), commit.0), None, unseen)?.foreign;
        warnings.extend((!paths.is_empty()).then_some(Notice::ForeignWork { commit: *commit, paths }));
    }
    Ok(warnings)
}
