//! `promote` and `autocommit`: the gate's pending work as an ordinary commit of the project's.

use std::collections::BTreeSet;
use std::time::Duration;

use gix::ObjectId;

use crate::disk::Lock;
use crate::error::{HistoryError, Note, OtherWork, Result, SystemError};
use crate::gate::{self, Gate};
use crate::guard::Guard;
use crate::history::{FileChange, History, Kind, Record, is_under, quoted};
use crate::log::OrLog;
use crate::ownership::{self, Pending};
use crate::project::config::Verifier;
use crate::project::{Change, Content, Head, Project, ProjectPath, State, Version, ordinary_commit};
use crate::report::{VerifierReport, Warning};
use crate::request::PromoteRequest;
use crate::review::names::{required_session, select};
use crate::stage::{self, GitTree, Revised, Stage, Verdict};
use crate::unverified::Unverified;

/// Set for git's hooks, whose own changes through the gate must not start a commit inside the commit.
const PROMOTING: &str = "EDITGATE_PROMOTING";
/// Findings to lift, with commas between them, for a `check` that runs as a hook and so takes no flags.
pub(crate) const ALLOW_VARIABLE: &str = "EDITGATE_ALLOW";

#[derive(Debug)]
pub(crate) struct Promoted {
    /// From HEAD to the working tree. Empty if nothing is pending.
    pub files: Vec<FileChange>,
    /// Where the commit went. `None` if none was made.
    pub head: Option<Head>,
    pub verifiers: Vec<VerifierReport>,
    pub warnings: Vec<Warning>,
}

pub(crate) fn promote(gate: &Gate, request: &PromoteRequest) -> Result<Promoted> {
    gate.refuse_inside_the_stage()?;
    if gate.project.git.is_none() {
        return Err(SystemError::NothingToCommitTo.into());
    }
    if request.message.trim().is_empty() && !request.dry_run {
        return Err(HistoryError::NoCommitMessage.into());
    }
    let history = gate.history()?;
    gate::refuse_transaction(&history.session(&gate.session), "it cannot promote")?;
    let (selection, known) = (select(&gate.project, &history, &request.paths)?, history.known_paths()?);
    let is_unknown = |named: &&ProjectPath| !named.is_root() && !known.iter().any(|path| path.is_within(named));
    if let Some(unknown) = selection.0.iter().find(is_unknown) {
        return Err(HistoryError::NeverChanged(unknown.clone()).into());
    }
    commit_pending(gate, |path| selection.covers(path), request, Verifier::runs_at_finish)
}

/// Promotes a change that has just landed, if the project wants that. It stays landed whatever happens here.
pub(crate) fn autocommit(gate: &Gate, landed: &Record) -> Option<Result<Promoted>> {
    let project = &gate.project;
    let is_wanted = project.config.autocommit && project.git.is_some() && std::env::var_os(PROMOTING).is_none();
    (is_wanted && landed.is_by_the_gate()).then(|| {
        if let Some(operation) = project.passing_head() {
            return Err(SystemError::GitUnderWay { operation, concludes: false }.into());
        }
        // Two commits at once would race for the branch, and one would fail.
        let turn = History::path_of(project).join("gate/autocommit");
        let _turn = Lock::acquire(&turn, "another change's commit", Duration::from_secs(600), &gate.control)?;
        let request = PromoteRequest { message: landed.message.clone(), ..PromoteRequest::default() };
        let is_deferred = |verifier: &&Verifier| landed.deferred.iter().any(|name| name == verifier.name());
        let has_skipped = project.config.verify.iter().filter(is_deferred).any(Verifier::runs_at_finish);
        let is_due = |verifier: &Verifier| has_skipped && verifier.runs_at_finish();
        let own: BTreeSet<_> = landed.files.iter().map(|file| &file.path).collect();
        let is_own = |path: &ProjectPath| own.contains(path);
        // Earlier steps that could not be committed alone may pass together with this one.
        let earlier = if has_skipped {
            Unverified::of(&[gate.history()?.session(&gate.session)])?
        } else {
            Unverified::default()
        };
        let earlier: BTreeSet<_> = earlier.paths().filter(|path| !is_own(path)).collect();
        match commit_pending(gate, |path| is_own(path) || earlier.contains(path), &request, is_due) {
            Err(_) if !earlier.is_empty() => commit_pending(gate, is_own, &request, is_due),
            together => together,
        }
    })
}

/// `is_due` picks the verifiers that the commit has to pass.
fn commit_pending(
    gate: &Gate,
    wanted: impl Fn(&ProjectPath) -> bool,
    request: &PromoteRequest,
    is_due: impl Fn(&Verifier) -> bool,
) -> Result<Promoted> {
    let project = &gate.project;
    let history = gate.history()?;
    let mut unverified = Unverified::of(&history.sessions()?)?;
    let mut found = gate.report(|history| candidates(project, history, &wanted, request.by.as_deref()))?;
    let left_out = project.uncommittable(&found.iter().map(|(file, _)| &file.lineage.path).collect::<Vec<_>>())?;
    found.retain(|(file, _)| !left_out.contains(&file.lineage.path));
    let (files, other_work): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    let paths: Vec<_> = files.iter().map(|file| &file.lineage.path).collect();
    let shared: Vec<_> =
        paths.iter().zip(other_work).filter_map(|(path, work)| Some(((*path).clone(), work?))).collect();
    if !request.force && !shared.is_empty() {
        return Err(HistoryError::OtherWork(shared).into());
    }
    let is_lifted = |guard: Guard| request.allow.contains(&guard) && project.config.permits(&[]).is_liftable(guard);
    let is_verified = !request.no_verify && !is_lifted(Guard::VerifyFailed);
    let due = Vec::from_iter(project.config.verify.iter().filter(|verifier| is_verified && is_due(verifier)).cloned());
    let verdict =
        verify(gate, &due, &files, is_lifted(Guard::AlreadyFailing)).map_err(|error| error.noting(Note::Promote))?;
    let (mut head, Verdict { reports: verifiers, mut warnings, partial, .. }) = (None, verdict);
    if !files.is_empty() && !request.dry_run {
        // A pre-commit `check` would run the verifiers after all.
        let unverified_too = request.no_verify.then_some(&Guard::VerifyFailed);
        let allowed: Vec<_> = request.allow.iter().chain(unverified_too).map(|guard| guard.name()).collect();
        let mut for_hooks = vec![(PROMOTING, "1".to_owned())];
        for_hooks.extend((!allowed.is_empty()).then(|| (ALLOW_VARIABLE, allowed.join(","))));
        warnings.extend(ordinary_commit(
            project,
            &paths,
            &request.message,
            &trailers(&files, &request.allow),
            &for_hooks,
        )?);
        head = Some(project.head());
        let has_run = |name: &String| due.iter().any(|verifier| verifier.name() == name) && !partial.contains(name);
        unverified.retain(|step| paths.contains(&&step.path) && step.deferred.iter().all(has_run));
        unverified.mark_verified(gate, &history).or_log("note the promoted files as verified");
    }
    let skipped = |path| Warning::new("skipped", format!("{path} is ignored by git, or lies in a submodule"));
    warnings.extend(left_out.iter().map(skipped));
    let change = |Pending { lineage, committed }: Pending| FileChange {
        after: lineage.now.as_ref().map(Content::state),
        before: committed,
        path: lineage.path,
    };
    Ok(Promoted { files: files.into_iter().map(change).collect(), head, verifiers, warnings })
}

/// Runs the verifiers on HEAD with just these files, which is the tree that the commit will have.
fn verify(gate: &Gate, verifiers: &[Verifier], files: &[Pending], allows_uncovered: bool) -> Result<Verdict> {
    let (project, head) = (&gate.project, gate.project.head().commit);
    let change = |file: &Pending| Change::new(file.lineage.path.clone(), None, file.lineage.now.clone());
    let changes: Vec<_> = files.iter().map(change).collect();
    if !verifiers.iter().any(|verifier| stage::applies(verifier, &changes)) {
        return Ok(Verdict::default());
    }
    let (base, renames) =
        (head.unwrap_or(ObjectId::empty_tree(project.hash)), Vec::from_iter(files.iter().flat_map(renames)));
    let revised = Revised {
        git_tree: Some(GitTree::Tree(base)),
        changes: &changes,
        paths: &[],
        base,
        renames: &renames,
        allows_uncovered,
    };
    let verdict = Stage::enter(project, &gate.control)?.verify_revised(verifiers, revised)?;
    let has_changed = |change: &&Change| !project.load(&change.path).is_ok_and(|now| now == change.after);
    match changes.iter().find(has_changed) {
        None if project.head().commit == head => Ok(verdict),
        changed => Err(HistoryError::ChangedWhileVerified(changed.map(|change| change.path.clone())).into()),
    }
}

/// The names that a file has had, each with the one that it has now.
fn renames(file: &Pending) -> impl Iterator<Item = (ProjectPath, ProjectPath)> {
    let names = std::iter::successors(Some(&file.lineage), |lineage| {
        lineage.events.iter().rev().find_map(|event| event.origin.as_deref())
    });
    let former = names.skip(1).filter(|_| file.committed.is_none());
    former.map(|former| (former.path.clone(), file.lineage.path.clone()))
}

/// The pending files that hold work of the session `by`, or of any, each with what else it holds.
fn candidates(
    project: &Project,
    history: &History,
    wanted: impl Fn(&ProjectPath) -> bool,
    by: Option<&str>,
) -> Result<Vec<(Pending, Option<OtherWork>)>> {
    let (by, pending) = (required_session(history, by)?, ownership::pending(project, history, wanted)?);
    let staged = project.staged(&pending.iter().map(|file| &file.lineage.path).collect::<Vec<_>>())?;
    let mut found = Vec::new();
    for (file, staged) in pending.into_iter().zip(staged) {
        let mut others = authors(history, &file)?;
        if by.as_ref().is_some_and(|by| others.extract_if(.., |session| is_under(session, by)).count() == 0) {
            continue;
        }
        let other_work = if file.lineage.has_outside_changes() {
            Some(OtherWork::Outside)
        } else if staged.map_or(Ok(false), |staged| is_only_staged(project, history, &file, staged))? {
            Some(OtherWork::Staged)
        } else {
            (by.is_some() && !others.is_empty()).then(|| OtherWork::Sessions(others.into_iter().collect()))
        };
        found.push((file, other_work));
    }
    Ok(found)
}

/// Whether the index has bytes for the file that neither HEAD nor the working file ever had.
fn is_only_staged(project: &Project, history: &History, file: &Pending, staged: Version) -> Result<bool> {
    let states = || file.lineage.events.iter().filter_map(|event| event.after);
    if states().chain(file.committed).any(|state| state.version == staged) {
        return Ok(false);
    }
    let commits = project.commits()?;
    for content in states().rev().filter_map(|state| history.content(Some(state)).ok()?) {
        if commits.cleans_to(&file.lineage.path, &content, State { version: staged, mode: content.mode.in_git() })? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The sessions whose work the file still shows.
fn authors(history: &History, file: &Pending) -> Result<BTreeSet<String>> {
    let mut authors = BTreeSet::new();
    for event in file.lineage.lasting().into_iter().filter(|event| event.kind != Kind::Undo) {
        if let Some(session) = &event.session
            && !event.revision.map_or(Ok(false), |revision| history.is_undone(revision))?
        {
            authors.insert(session.clone());
        }
    }
    Ok(authors)
}

/// For the overrides that `check` would otherwise raise again on the commit.
fn trailers(files: &[Pending], for_all: &[Guard]) -> Vec<String> {
    let mut trailers = BTreeSet::new();
    for lineage in files.iter().map(|file| &file.lineage) {
        let lifted = lineage.lasting().into_iter().flat_map(|event| &event.lifted);
        let codes = lifted.filter(|guard| guard.definition().in_check).chain(for_all);
        trailers.extend(codes.map(|code| format!("Editgate-Allow: {code} {}", quoted(lineage.path.as_str()))));
    }
    trailers.into_iter().collect()
}
