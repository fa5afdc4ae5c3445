//! What verifiers have found, and which work that covers. These are facts: losing one only has a verifier asked again.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::stage::{self, Examined, Passed};
use crate::base::disk::Durability;
use crate::base::stored::{self, Stored, stored};
use crate::base::words::shortened;
use crate::base::{
    Gap, ProjectPath, Result, Revision, SessionId, State, VerifierFinding, VerifierStatus, is_under, keep_latest,
};
use crate::repo::history::History;
use crate::repo::project::Project;

const MAX_VERDICTS: usize = 64;
const MAX_FINDINGS: usize = 100;
const MAX_OUTPUT_CHARS: usize = 600;
const MAX_COVERS: usize = 64;
const MAX_COMMITS: usize = 256;
const MAX_TURNS: usize = 1_000;

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Verdicts(Vec<Verdict>);

stored!(Verdicts, "verdicts 2");

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Verdict {
    verifier: String,
    tree: String,
    /// Whose work it was compared without.
    session: SessionId,
    /// For a failure: the newest revision then, and the files of its findings, or else those that were judged, until they pass.
    head: Option<Revision>,
    #[serde(default)]
    pub files: Vec<String>,
    pub status: VerifierStatus,
    pub gap: Option<Gap>,
    pub findings: Vec<VerifierFinding>,
    /// The start of a failure's output, if no finding can be read in it.
    pub output: String,
}

/// A verifier's newest verdict, or the one on the working tree.
pub(crate) struct Standing {
    pub name: String,
    pub verdict: Option<Verdict>,
    pub is_current: bool,
    /// Its failures, newest first. A later pass of other files leaves one standing.
    pub failures: Vec<Verdict>,
}

/// Each list has its oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub covers: Vec<Cover>,
    pub commits: Vec<Accepted>,
    /// Each turn's newest revision at the time, and what came of the work until then.
    pub turns: Vec<(Revision, Ending)>,
    pub weakened: Vec<Weakened>,
}

stored!(Coverage, "coverage 1");

/// The work in the working tree that a good verdict covers.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cover {
    pub verifier: String,
    /// That of this session and its subagents. The default session answers for all.
    pub session: SessionId,
    pub tree: String,
    /// The project's HEAD.
    pub on: Option<Revision>,
    /// The newest revision, and the ids of the pending hunks. Work that was away, as in a stash, is not among those.
    pub head: Revision,
    pub hunks: BTreeSet<String>,
}

/// A commit, as its parent's tree and its own. The same tree after another parent may have a failure that is new.
pub(crate) type Step = [Revision; 2];

/// A commit that needs no further verdict.
#[derive(Serialize, Deserialize)]
pub(crate) struct Accepted {
    step: Step,
    /// Whose work in it. The default session answers for all.
    session: SessionId,
    /// The newest revision then, if it has all of the work until then.
    head: Option<Revision>,
    /// The ids of the verifiers that have passed it.
    passed: Vec<String>,
}

impl Verdict {
    /// Whether it is a failure of work that has been undone, and none of whose files is still as it was.
    fn is_taken_back(&self, history: &History) -> bool {
        let Some(head) = self.head.filter(|head| history.is_undone(*head).unwrap_or(false)) else { return false };
        let has_changed = |path: ProjectPath| {
            let [then, now] =
                [history.state_in(head, &path), history.known_state(&path)].map(|it| Some(it.ok()??.version));
            then != now
        };
        !self.files.is_empty() && self.files.iter().all(|file| ProjectPath::new(file).is_some_and(has_changed))
    }
}

impl Accepted {
    pub fn new(step: Step, session: &SessionId) -> Accepted {
        Accepted { step, session: session.clone(), head: None, passed: Vec::new() }
    }

    pub fn passed(self, head: Option<Revision>, verifiers: impl Iterator<Item = String>) -> Accepted {
        Accepted { head, passed: verifiers.collect(), ..self }
    }

    pub fn after(step: Step, session: &SessionId, head: Option<Revision>, all: &[Examined]) -> Accepted {
        Accepted::new(step, session).passed(head, all.iter().filter(|it| it.is_good()).map(|it| it.verifier.clone()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Passed,
    NotRun,
    Failed,
}

/// A file in which a check was switched off after it had failed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Weakened {
    pub path: ProjectPath,
    pub before: Option<State>,
    /// In seconds since 1970.
    pub time: i64,
}

/// Whether what holds for `scope` holds for `session`.
pub(crate) fn answers_for(scope: &SessionId, session: &str) -> bool {
    scope.is_default() || is_under(session, scope.as_str())
}

impl Coverage {
    pub fn read(history: &History) -> Coverage {
        history.state("coverage").unwrap_or_default()
    }

    pub fn update(history: &History, change: impl FnOnce(&mut Coverage)) -> Result<()> {
        update(history, "coverage", |all: &mut Coverage| {
            change(all);
            keep_latest(&mut all.covers, MAX_COVERS);
            keep_latest(&mut all.commits, MAX_COMMITS);
            keep_latest(&mut all.turns, MAX_TURNS);
            keep_latest(&mut all.weakened, MAX_COVERS);
        })
    }

    pub fn has_commit(&self, step: Step, session: &SessionId) -> bool {
        self.commits.iter().any(|it| it.step == step && answers_for(&it.session, session.as_str()))
    }

    /// The revisions at which the verifier has passed all of the session's work, or a commit with it.
    pub fn passes(&self, session: &SessionId, verifier: &String) -> HashSet<Revision> {
        let is_for = |scope| answers_for(scope, session.as_str());
        let commits = self
            .commits
            .iter()
            .filter(|it| is_for(&it.session) && it.passed.contains(verifier))
            .filter_map(|it| it.head);
        let covers = self.covers.iter().filter(|it| is_for(&it.session) && it.verifier == *verifier).map(|it| it.head);
        let turns = self.turns.iter().filter(|(_, ending)| *ending == Ending::Passed).map(|(newest, _)| *newest);
        commits.chain(covers).chain(turns).collect()
    }

    pub fn end_turn(&mut self, newest: Revision, ending: Ending) {
        self.turns.retain(|(revision, _)| *revision != newest);
        self.turns.push((newest, ending));
    }

    pub fn ending_of(&self, newest: Revision) -> Option<Ending> {
        self.turns.iter().find(|(revision, _)| *revision == newest).map(|(_, ending)| *ending)
    }
}

impl Ending {
    /// The worst of them.
    pub fn of<'a>(all: impl IntoIterator<Item = &'a Examined>) -> Ending {
        all.into_iter().map(|it| Ending::of_one(Some(it.report.status), &it.gap)).max().unwrap_or(Ending::NotRun)
    }

    pub fn of_one(status: Option<VerifierStatus>, gap: &Option<Gap>) -> Ending {
        match status {
            Some(VerifierStatus::Failed) => Ending::Failed,
            Some(status) if status.is_good() && gap.is_none() => Ending::Passed,
            _ => Ending::NotRun,
        }
    }
}

pub(crate) fn note<'a>(
    history: &History,
    session: &SessionId,
    all: impl IntoIterator<Item = &'a Examined>,
) -> Result<()> {
    let files = |it: &Examined| {
        let found = it.findings.iter().map(|finding| finding.path.clone()).filter(|path| !path.is_empty());
        let judged = it.paths.iter().map(ToString::to_string).filter(|_| it.findings.is_empty());
        BTreeSet::from_iter(found.chain(judged).filter(|_| it.failure.is_some()))
            .into_iter()
            .take(MAX_FINDINGS)
            .collect()
    };
    let verdict = |it: &Examined| Verdict {
        verifier: it.verifier.clone(),
        tree: it.tree.clone(),
        session: session.clone(),
        head: it.failure.as_ref().and_then(|_| history.head().ok()),
        files: files(it),
        status: it.report.status,
        gap: it.gap.clone(),
        findings: it.findings.iter().take(MAX_FINDINGS).cloned().collect(),
        output: if it.failure.is_some() && it.findings.is_empty() {
            shortened(&it.report.output, MAX_OUTPUT_CHARS)
        } else {
            String::new()
        },
    };
    add(history, all.into_iter().map(|it| (verdict(it), &it.paths[..])).collect())
}

/// For a tree that is about to be written or committed.
pub(crate) fn note_passed(project: &Project, history: &History, session: &SessionId, passed: &Passed) -> Result<()> {
    let verdicts = project.config.verify.iter().filter_map(|verifier| {
        let report = passed.reports.iter().find(|it| it.name == verifier.name() && it.command == verifier.run)?;
        Some(Verdict {
            verifier: verifier.id(),
            tree: passed.tree.clone(),
            session: session.clone(),
            head: None,
            files: Vec::new(),
            status: report.status,
            gap: passed.gaps.get(&report.name).cloned(),
            findings: report.findings.iter().flatten().take(MAX_FINDINGS).cloned().collect(),
            output: String::new(),
        })
    });
    add(history, verdicts.map(|verdict| (verdict, &passed.paths[..])).collect())
}

/// Each comes with the files that were judged, unless that was all of them.
fn add(history: &History, new: Vec<(Verdict, &[ProjectPath])>) -> Result<()> {
    if new.is_empty() {
        return Ok(());
    }
    update(history, "verdicts", |Verdicts(all)| {
        for (verdict, judged) in new {
            let judged = HashSet::<_>::from_iter(judged.iter().map(ProjectPath::as_str));
            let is_mended = |old: &Verdict| match verdict.status {
                VerifierStatus::NoNewFailures => answers_for(&verdict.session, old.session.as_str()),
                status => status == VerifierStatus::Passed,
            };
            for old in all.iter_mut().filter(|old| old.verifier == verdict.verifier && is_mended(old)) {
                old.files.retain(|file| !judged.is_empty() && !judged.contains(file.as_str()));
            }
            let is_outdated = |old: &Verdict| {
                old.verifier == verdict.verifier
                    && old.tree == verdict.tree
                    && answers_for(&verdict.session, old.session.as_str())
            };
            all.retain(|old| !is_outdated(old));
            all.push(verdict);
        }
        keep_latest(all, MAX_VERDICTS);
    })
}

/// For each configured verifier. Also gives the working tree's id, if there is any verdict. It runs none.
pub(crate) fn standings(project: &Project, history: &History) -> (Vec<Standing>, Option<String>) {
    let Verdicts(mut all) = history.state("verdicts").unwrap_or_default();
    let tree =
        (!all.is_empty() && !project.config.verify.is_empty()).then(|| stage::current_tree(project).ok()).flatten();
    all.retain(|verdict| Some(&verdict.tree) == tree.as_ref() || !verdict.is_taken_back(history));
    let standings = project.config.verify.iter().map(|verifier| {
        let id = verifier.id();
        let rank = |verdict: &&Verdict| {
            let is_current = Some(&verdict.tree) == tree.as_ref();
            // What is old to one session may be new to another.
            (is_current, is_current && !verdict.status.is_good())
        };
        let own = all.iter().filter(|verdict| verdict.verifier == id);
        let verdict = own.clone().max_by_key(rank);
        Standing {
            name: verifier.name().into(),
            is_current: verdict.is_some_and(|it| rank(&it).0),
            verdict: verdict.cloned(),
            failures: own.rev().filter(|verdict| verdict.status == VerifierStatus::Failed).cloned().collect(),
        }
    });
    (standings.collect(), tree)
}

fn update<T: Stored + Default>(history: &History, name: &str, change: impl FnOnce(&mut T)) -> Result<()> {
    let locked = history.lock()?;
    let mut state = locked.state(name).unwrap_or_default();
    change(&mut state);
    locked.write_state(name, &stored::encode(&state), Durability::Cached).map(drop)
}
