//! The commits that were made during a session's commands, and those of them that no verdict covers.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use crate::base::OrLog;
use crate::base::disk::Durability;
use crate::base::stored::{self, stored};
use crate::base::{Guard, Notice, ProjectPath, Result, Revision, SessionId, keep_latest, root_of};
use crate::content::command::{GitAction, GitStep, Reading};
use crate::gate::Gate;
use crate::repo::git::{GitDirs, Run, commit_named};
use crate::repo::history::History;
use crate::repo::project::Project;
use crate::repo::tree::{Entry, Tree};
use crate::verify::commits::Range;
use crate::verify::verdicts::{Accepted, Coverage, Step};

const NOTE: &str = "commits";
const BY_AGENTS: &str = "agents-commits";
const MAX_COMMITS: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Made {
    pub commit: Revision,
    /// HEAD before it, if it took in working files, as opposed to other commits.
    pub onto: Option<Revision>,
    /// Files that no snapshot has seen as it has them: a checkout has left them behind, or only the index had the change.
    pub unseen: Vec<ProjectPath>,
    /// The newest revision then.
    pub at: Option<Revision>,
    /// The other work tree in which it was made. That one answers for it, as long as it can.
    pub elsewhere: Option<PathBuf>,
    /// The id of the turn.
    pub turn: Option<String>,
}

// Oldest first. A subagent's are noted for its parent.
stored!(Vec<Made>, "commits 1");

impl Made {
    pub(super) fn new(commit: ObjectId, onto: Option<ObjectId>) -> Made {
        Made {
            commit: Revision(commit),
            onto: onto.map(Revision),
            unseen: Vec::new(),
            at: None,
            elsewhere: None,
            turn: None,
        }
    }

    pub(super) fn find_unseen(
        &mut self,
        project: &Project,
        snapshots: [&Tree; 2],
        head: Option<ObjectId>,
    ) -> Result<()> {
        let (Some(Revision(onto)), commit, commits) = (self.onto, self.commit.0, project.commits()?) else {
            return Ok(());
        };
        if head.is_some_and(|head| project.contains(head, commit)) {
            self.unseen = if head == Some(commit) { only_in_git(project, Some(onto), commit)? } else { Vec::new() };
            return Ok(());
        }
        self.unseen = project.differing(Some(onto), commit)?;
        self.unseen.retain(|path| {
            let stored = commits.state(Some(commit), path).ok().flatten().map(|it| it.version);
            let seen =
                |tree: &Tree| tree.get(path).as_ref().and_then(Entry::file).map(|it| it.blob().unwrap_or(it.version));
            snapshots.into_iter().all(|tree| seen(tree) != stored)
        });
        Ok(())
    }
}

/// The files that `tip` changes although the working ones are as `base` has them, as after `git rm --cached`.
pub(crate) fn only_in_git(project: &Project, base: Option<ObjectId>, tip: ObjectId) -> Result<Vec<ProjectPath>> {
    let (commits, mut paths) = (project.commits()?, project.differing(base, tip)?);
    paths.retain(|path| match (project.load(path), commits.state(base, path)) {
        (Ok(Some(now)), Ok(then)) => commits.is_verbatim(Some(now.state()), then),
        _ => false,
    });
    Ok(paths)
}

pub(crate) fn work_tree_of(step: &GitStep) -> Option<PathBuf> {
    let dir = step.directory.as_ref()?.canonicalize().ok()?;
    dir.ancestors().find(|above| GitDirs::of_work_tree(above).is_some()).map(Into::into)
}

/// What a command has committed in the repository's other work trees, whose histories go when they do.
fn made_elsewhere(
    project: &Project,
    reading: &Reading,
    (began_ms, before): (i64, Option<ObjectId>),
) -> Result<Vec<Made>> {
    let common = |git: &GitDirs| git.common.canonicalize().ok();
    let is_related =
        |root: &PathBuf| GitDirs::of_work_tree(root).as_ref().map(common) == project.git.as_ref().map(common);
    let roots = reading.git.iter().filter(|step| step.action == GitAction::Commit).filter_map(work_tree_of);
    let mut made = Vec::new();
    for root in BTreeSet::from_iter(roots.filter(|root| *root != project.root && is_related(root))) {
        let (Some(tip), commits) = (commit_named(&root, "HEAD")?, project.commits()?) else { continue };
        let (since, mut git) = (format!("--max-age={}", began_ms / 1_000), project.git());
        git.args(["rev-list", "--first-parent", "--reverse", "--max-count=20", &since, &tip.to_string()]);
        for commit in git.args(before.map(|it| format!("^{it}"))).line()?.lines().flat_map(str::parse) {
            let onto = commits.parents(commit).first().copied();
            made.push(Made {
                unseen: project.differing(onto, commit)?,
                elsewhere: Some(root.clone()),
                ..Made::new(commit, onto)
            });
        }
    }
    Ok(made)
}

/// Commits that follow one another.
pub(crate) struct Chain {
    pub range: Range,
    pub steps: Vec<Step>,
}

/// A person's commit may be among them. Only the session's own lines in it are ever judged.
pub(super) fn note_made(
    gate: &Gate,
    history: &History,
    calls: &Calls,
    here: &[Made],
    before: Option<ObjectId>,
) -> Result<()> {
    let project = &gate.project;
    if !here.is_empty() {
        let locked = gate.lock(history)?;
        let mut all = locked.state::<ByAgents>(BY_AGENTS).unwrap_or_default();
        all.0.extend(here.iter().map(|made| made.commit));
        keep_latest(&mut all.0, MAX_COMMITS);
        locked.write_state(BY_AGENTS, &stored::encode(&all), Durability::Cached)?;
    }
    for (call, command) in calls.commands().filter(|(_, command)| command.is_active()) {
        let elsewhere = made_elsewhere(project, &command.reading, (call.began_ms, before)).or_log("look for commits");
        let (new, session) =
            ([here, &elsewhere.unwrap_or_default()].concat(), SessionId::new(root_of(call.session.as_str())));
        if !new.is_empty()
            && !command.reading.allowed.is_empty()
            && project.config.guard.lets(Guard::VerifyFailed, &command.reading.allowed)
        {
            let commits = project.commits()?;
            let steps = new.iter().filter_map(|made| commits.step_of(made.commit.0));
            Coverage::update(history, |coverage| coverage.commits.extend(steps.map(|it| Accepted::new(it, &session))))?;
        }
        let turn = call.turn.as_ref().map(|turn| turn.id.clone());
        note_for(
            gate,
            history,
            &session,
            &Vec::from_iter(new.into_iter().map(|made| Made { turn: turn.clone(), ..made })),
        )?;
    }
    Ok(())
}

fn note_for(gate: &Gate, history: &History, session: &SessionId, new: &[Made]) -> Result<()> {
    let Some(locked) = (!new.is_empty()).then(|| gate.lock(history)).transpose()? else { return Ok(()) };
    let mut all: Vec<Made> = locked.session(session).note(NOTE).unwrap_or_default();
    all.retain(|old| new.iter().all(|made| made.commit != old.commit));
    let at = Some(locked.head()?);
    all.extend(new.iter().map(|made| Made { at, ..made.clone() }));
    keep_latest(&mut all, MAX_COMMITS);
    locked.session_writer(session).set_note(NOTE, &all)
}

/// If the note is damaged, HEAD stands in.
fn made_by(gate: &Gate, history: &History) -> Vec<Made> {
    let session = history.session(&SessionId::new(root_of(gate.session.as_str())));
    let head = || gate.project.head().commit.filter(|_| session.has_note(NOTE)).map(|commit| Made::new(commit, None));
    let (mut made, calls) = (session.note(NOTE).unwrap_or_else(|| Vec::from_iter(head())), Calls::read(history.path()));
    let answers = |root: &PathBuf| root.exists() && calls.elsewhere(&gate.session).any(|known| known == root);
    made.retain(|made| !made.elsewhere.as_ref().is_some_and(answers));
    made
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

/// For each branch that has a commit of the session's which no verdict covers: from before that, to the session's last,
/// or to HEAD if that has it. Someone may have mended it since.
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
        let tip = project.head().commit.filter(|head| project.contains(*head, *tip)).unwrap_or(*tip);
        let range = range(gate, history, (commits.parents(*oldest).first().copied(), tip), &chain)?;
        chains.push(Chain { range, steps: chain.iter().map(|id| steps[id]).collect() });
    }
    Ok(chains)
}

/// A warning for each of the session's new commits that has taken in work which is not its own.
pub(crate) fn foreign_work(gate: &Gate, history: &History, new: &[Made]) -> Result<Vec<Notice>> {
    let (session, mut warnings) = (SessionId::new(root_of(gate.session.as_str())), Vec::new());
    for Made { commit, onto, unseen, .. } in new.iter().filter(|made| made.onto.is_some()).take(5) {
        let Range { foreign: paths, others, .. } =
            Range::of(&gate.project, history, &session, (onto.map(|it| it.0), commit.0), None, unseen)?;
        // Their work is no longer pending, and has yet to pass.
        for other in others {
            note_for(gate, history, &SessionId::new(&other), &[Made::new(commit.0, onto.map(|it| it.0))])?;
        }
        warnings.extend((!paths.is_empty()).then_some(Notice::ForeignWork { commit: *commit, paths }));
    }
    Ok(warnings)
}

/// Whether it was made during one of the session's commands since its turn began.
pub(super) fn is_of_this_turn(gate: &Gate, history: &History, commit: Revision) -> bool {
    let turn = history.session(&gate.session).turn().map(|turn| turn.id);
    made_by(gate, history).iter().any(|made| made.commit == commit && made.turn == turn)
}

/// The newest commits that were made during a session's command, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct ByAgents(Vec<Revision>);

stored!(ByAgents, "agents-commits 1");

pub(crate) fn made_by_agents(history: &History) -> HashSet<ObjectId> {
    history.state::<ByAgents>(BY_AGENTS).unwrap_or_default().0.into_iter().map(|it| it.0).collect()
}
