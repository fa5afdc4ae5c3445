//! `promote` and `autocommit`: the gate's pending work as an ordinary commit of the project's.

mod choose;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use gix::ObjectId;

use crate::base::disk::{Lock, Right};
use crate::base::{
    Content, Error, Guard, HistoryError, Note, Notice, OrLog, ProjectPath, Refusal, Result, SessionId, SystemError,
    VerifierReport,
};
use crate::commands::review;
use crate::commands::review::names::select;
use crate::content::change::Change;
use crate::content::request::PromoteRequest;
use crate::content::text::has_no_new_words;
use crate::gate::{self, Gate};
use crate::record::timeline::catch_up;
use crate::repo::git::Head;
use crate::repo::history::{FileChange, History, Kind, Record, Tense, quoted, summary};
use crate::repo::ownership::{self, Author, OwnedFile};
use crate::repo::project::config::Verifier;
use crate::repo::project::{Commit, Committing, PROMOTING, ToCommit};
use crate::verify::owed::Work;
use crate::verify::stage::{self, GitTree, Passed, Revised, Stage};
use crate::verify::verdicts::{self, Accepted, Coverage, Ending, Step};
use choose::{Choice, Chosen, choose};

/// Findings to lift, with commas between them, for a `check` that runs as a hook and so takes no flags.
pub(crate) const ALLOW_VARIABLE: &str = "EDITGATE_ALLOW";
const MAX_EARLIER_STEPS: usize = 50;
const MAX_RETRIES: usize = 16;
/// As for a command: while hooks take longer than this, the person has time to save a file.
const QUICK: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Promoted {
    /// From HEAD to the commit. Empty if nothing is pending.
    pub files: Vec<FileChange>,
    /// Where the commit went. `None` if none was made.
    pub head: Option<Head>,
    pub verifiers: Vec<VerifierReport>,
    pub warnings: Vec<Notice>,
}

pub(crate) fn promote(gate: &Gate, request: &PromoteRequest) -> Result<Promoted> {
    catch_up(gate);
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
    let is_unknown = |named: &&ProjectPath| {
        !named.is_root() && known.binary_search(named).is_err() && !known.iter().any(|path| path.is_within(named))
    };
    let unknown = selection.0.iter().find(is_unknown);
    // A file that was moved by hand is pending under a name that the history does not know.
    if let Some(unknown) = unknown
        && ownership::pending(&gate.project, &history, &|path| path.is_within(unknown))?.files.is_empty()
    {
        return Err(HistoryError::NeverChanged(unknown.clone()).into());
    }
    let mut request = request.clone();
    if request.kept {
        let pending = ownership::pending(&gate.project, &history, &|path| selection.covers(path))?.files;
        let kept = BTreeSet::from_iter(review::kept(&history));
        let ids = pending.iter().flat_map(|file| &file.hunks).filter(|it| it.session().is_some()).map(|it| &it.id);
        request.hunks = ids.filter(|id| kept.contains(*id)).cloned().collect();
        if request.hunks.is_empty() {
            return Err(HistoryError::NothingKept.into());
        }
    }
    let request = &request;
    let attempt = || commit_pending(gate, &|path| selection.covers(path), request);
    // Another commit may get in first. Without a slow verifier to wait for, it costs little to start again from that one.
    let retries = if gate.project.config.verify.iter().any(Verifier::runs_at_finish) { 0 } else { MAX_RETRIES };
    for _ in 0..retries {
        match attempt() {
            Err(error) if matches!(error.refusal(), Refusal::History(HistoryError::ChangedWhileVerified(None))) => {}
            result => return result,
        }
    }
    attempt()
}

/// Promotes a change that has just landed, if the project wants that. It stays landed whatever happens here.
pub(crate) fn autocommit(gate: &Gate, landed: &Record) -> Option<Result<Promoted>> {
    let project = &gate.project;
    let is_wanted = project.config.autocommit && project.git.is_some() && std::env::var_os(PROMOTING).is_none();
    (is_wanted && landed.is_by_a_session()).then(|| {
        if let Some(operation) = project.passing_head() {
            return Err(SystemError::GitUnderWay { operation, concludes: false }.into());
        }
        let _lock =
            Lock::acquire(Right::Autocommit, &History::path_of(project).join("gate/autocommit"), &gate.control)?;
        // An undo's message may quote a prompt or a command.
        let message = if landed.kind == Kind::Undo {
            format!("undo: {}", summary(&landed.files, Tense::Present))
        } else {
            landed.message.clone()
        };
        let request = PromoteRequest { message, ..PromoteRequest::default() };
        let own: BTreeSet<_> = landed.files.iter().map(|file| &file.path).collect();
        let is_own = |path: &ProjectPath| own.contains(path);
        // Earlier steps that could not be committed alone may pass together with this one.
        let (history, mut earlier) = (gate.history()?, BTreeSet::new());
        let steps = if project.config.verify.is_empty() { 0 } else { MAX_EARLIER_STEPS };
        for (_, record) in
            history.walk_session(gate.session.as_str())?.take(steps).flatten().filter(|(_, it)| it.kind != Kind::Shell)
        {
            earlier.extend(record.files.into_iter().map(|file| file.path).filter(|path| !is_own(path)));
        }
        // Not where someone else has been at work since.
        let is_only_its = |file: &OwnedFile| file.hunks.iter().all(|it| it.session() == Some(gate.session.as_str()));
        if !earlier.is_empty() {
            let pending = ownership::pending(project, &history, &|path| earlier.contains(path))?.files;
            earlier = pending.iter().filter(|file| is_only_its(file)).flat_map(OwnedFile::names).cloned().collect();
        }
        match commit_pending(gate, &|path| is_own(path) || earlier.contains(path), &request) {
            Err(_) if !earlier.is_empty() => commit_pending(gate, &is_own, &request),
            together => together,
        }
    })
}

fn commit_pending(gate: &Gate, wanted: ownership::Paths<'_>, request: &PromoteRequest) -> Result<Promoted> {
    let (project, head_before) = (&gate.project, gate.project.head().commit);
    let Choice { mut files, mut warnings } = gate.report(|history| choose(project, history, &wanted, request))?;
    let left_out = project.uncommittable(&Vec::from_iter(files.iter().map(|file| &file.to_commit.path)))?;
    files.retain(|file| !left_out.contains(&file.to_commit.path));
    warnings.extend(left_out.into_iter().map(Notice::Uncommittable));
    let shared = Vec::from_iter(
        files.iter_mut().filter_map(|file| Some((file.to_commit.path.clone(), file.other_work.take()?))),
    );
    if !request.force && !shared.is_empty() {
        return Err(HistoryError::OtherWork(shared).into());
    }
    let git_dir = project.git.as_ref().map(|git| &git.own).filter(|_| !files.is_empty() && !request.dry_run);
    let mut commit = git_dir.map(|git_dir| Commit::begin(project, git_dir)).transpose()?;
    if let Some(commit) = &mut commit {
        let refused = commit.add(&Vec::from_iter(files.iter().map(Chosen::files)));
        let are_all = refused.len() == files.len();
        for (at, error) in refused.into_iter().rev() {
            let said = match error.refusal() {
                _ if are_all => return Err(error),
                Refusal::System(SystemError::GitFailed { output, .. }) => output.trim(),
                _ => "",
            };
            warnings.push(Notice::GitRefused { path: files.remove(at).to_commit.path, said: said.into() });
        }
    }

    let is_lifted = |guard: Guard| request.allow.contains(&guard) && project.config.permits(&[]).is_liftable(guard);
    let is_verified = !request.no_verify && !is_lifted(Guard::VerifyFailed);
    let due = if is_verified { &project.config.verify[..] } else { &[] };
    let mut verdict =
        verify(gate, due, &files, is_lifted(Guard::AlreadyFailing)).map_err(|error| error.noting(Note::Promote))?;
    let verified_at = Instant::now();
    warnings.append(&mut verdict.warnings);
    let (history, everyone) = (gate.history()?, SessionId::default());
    let work = (commit.is_some() && !verdict.reports.is_empty())
        .then(|| Work::of(project, &history, &everyone))
        .transpose()?;
    let mut head = None;
    if let Some((commit, git_dir)) = commit.zip(git_dir) {
        // A hook that stashes the tree would spoil a verifier's run, and may need the stage itself.
        let stage = project.pre_commit_hooks().map(|_| Stage::enter(project, &gate.control)).transpose()?;
        let committing = Committing::begin(project, git_dir, &gate.control)?;
        if project.head().commit != head_before {
            return Err(HistoryError::ChangedWhileVerified(None).into());
        }
        let wait_for_landing = || history.lock().map(|_| drop(stage));
        let _shown = gate.control.activity_of_git("running git commit, with its hooks");
        let finished = commit.finish(&message(request, &files), &for_hooks(request), committing, wait_for_landing);
        warnings.extend(finished.map_err(|error| noting_fixes(gate, &history, &files, verified_at.elapsed(), error))?);
        head = Some(project.head());
        let whole: BTreeSet<_> =
            files.iter().filter(|file| file.to_commit.is_whole).flat_map(Chosen::files).map(|it| it.path).collect();
        let has_passed = verdict.gaps.is_empty() && verdict.reports.iter().all(|report| report.status.is_good());
        let note = |coverage: &mut Coverage| {
            let step = project.head().commit.and_then(|commit| project.commits().ok()?.step_of(commit));
            let passed_at = |[_, tree]: Step| work.as_ref().filter(|_| has_passed)?.head_if_all_in(tree.0);
            coverage.commits.extend(step.map(|step| {
                Accepted::new(step, &SessionId::default())
                    .passed(passed_at(step), project.config.verify.iter().map(Verifier::id))
            }));
            work.iter()
                .filter(|_| has_passed)
                .for_each(|it| it.end_turns(coverage, Ending::Passed, |path| whole.contains(path)));
        };
        if !project.config.verify.is_empty() {
            let noted = verdicts::note_passed(project, &history, &gate.session, &verdict);
            noted.and_then(|()| Coverage::update(&history, note)).or_log("note the verdicts");
        }
    }
    let mut files: Vec<_> = files.iter().flat_map(Chosen::changes).collect();
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(Promoted { files, head, verifiers: verdict.reports, warnings })
}

/// A hook that fails may have fixed files first. That is part of the work in them, so that the next try commits it.
/// New words are no fix if the hooks `took` long.
fn noting_fixes(gate: &Gate, history: &History, files: &[Chosen], took: Duration, error: Error) -> Error {
    let mut fixed = Vec::new();
    for Chosen { to_commit: ToCommit { path, content, .. }, author, .. } in
        files.iter().filter(|it| it.to_commit.is_whole)
    {
        let (Ok(now @ Some(_)), Some(Author { session: Some(session), turn, .. })) = (gate.project.load(path), author)
        else {
            continue;
        };
        let sides = content.as_ref().zip(now.as_ref());
        let is_a_fix = sides.is_some_and(|(old, new)| took <= QUICK || has_no_new_words(&old.bytes, &new.bytes));
        let change = Change::new(path.clone(), content.clone(), now);
        if !change.is_noop() && is_a_fix {
            let message = format!("a commit hook fixed {path}");
            let mut record = Record { kind: Kind::Shell, turn: turn.clone(), message, ..Record::default() };
            let gate = gate.on_behalf_of(&SessionId::new(session));
            let recorded =
                gate.lock(history).and_then(|locked| gate::record(&gate, &locked, &mut record, &[change], Vec::new()));
            fixed.extend(recorded.or_log("record a hook's fix").map(|_| path.clone()));
        }
    }
    if fixed.is_empty() { error } else { error.noting(Note::FixedByHook(fixed)) }
}

impl Chosen {
    /// The file, and the removal of its old name if it has a new one.
    fn files(&self) -> Vec<ToCommit> {
        let moved_from = Some(&self.base.0).filter(|base| **base != self.to_commit.path);
        let removal =
            moved_from.map(|path| ToCommit { path: path.clone(), content: None, as_stored: None, is_whole: true });
        removal.into_iter().chain([self.to_commit.clone()]).collect()
    }

    fn changes(&self) -> impl Iterator<Item = FileChange> {
        self.files().into_iter().map(|ToCommit { path, content, .. }| FileChange {
            before: self.base.1.filter(|_| path == self.base.0),
            after: content.as_ref().map(Content::state),
            path,
        })
    }
}

/// Runs the verifiers on HEAD with just these files, which is the tree that the commit will have.
fn verify(gate: &Gate, verifiers: &[Verifier], files: &[Chosen], allows_uncovered: bool) -> Result<Passed> {
    let project = &gate.project;
    let changes =
        Vec::from_iter(files.iter().flat_map(Chosen::files).map(|file| Change::new(file.path, None, file.content)));
    if !verifiers.iter().any(|verifier| stage::applies(verifier, &changes)) {
        return Ok(Passed::default());
    }
    let renames = files.iter().flat_map(|file| {
        let names = file.former_names.iter().chain([&file.base.0]).filter(|name| **name != file.to_commit.path);
        names.map(|name| (name.clone(), file.to_commit.path.clone()))
    });
    let (base, renames) =
        (project.head().commit.unwrap_or(ObjectId::empty_tree(project.hash)), Vec::from_iter(renames));
    let revised = Revised {
        git_tree: Some(GitTree::Tree(base)),
        changes: &changes,
        paths: &[],
        base,
        renames: &renames,
        allows_uncovered,
        // A change that has landed with that permit takes it along.
        allows_failing: allows_uncovered || files.iter().any(|file| file.lifted.contains(&Guard::AlreadyFailing)),
    };
    let verdict = Stage::enter(project, &gate.control)?.verify_revised(verifiers, revised)?;
    let has_changed =
        |file: &&ToCommit| file.is_whole && !project.load(&file.path).is_ok_and(|now| now == file.content);
    match files.iter().map(|file| &file.to_commit).find(has_changed) {
        Some(changed) => Err(HistoryError::ChangedWhileVerified(Some(changed.path.clone())).into()),
        None => Ok(verdict),
    }
}

fn for_hooks(request: &PromoteRequest) -> Vec<(&'static str, String)> {
    // A pre-commit `check` would run the verifiers after all.
    let unverified_too = request.no_verify.then_some(&Guard::VerifyFailed);
    let allowed: Vec<_> = request.allow.iter().chain(unverified_too).map(|guard| guard.name()).collect();
    let allowed = (!allowed.is_empty()).then(|| (ALLOW_VARIABLE, allowed.join(",")));
    [(PROMOTING, "1".to_owned())].into_iter().chain(allowed).collect()
}

/// With a trailer for each override that `check` would otherwise raise again on the commit. They are written here, since
/// `git commit --trailer` obeys settings that drop or move them.
fn message(request: &PromoteRequest, files: &[Chosen]) -> String {
    let mut trailers = BTreeSet::new();
    for file in files {
        let codes = file.lifted.iter().filter(|guard| guard.definition().in_check).chain(&request.allow);
        for code in codes {
            trailers.extend(
                file.files().iter().map(|file| format!("Editgate-Allow: {code} {}\n", quoted(file.path.as_str()))),
            );
        }
    }
    let message = request.message.trim_end();
    let is_trailer = |line: &str| {
        line.split_once(": ")
            .is_some_and(|(key, _)| !key.is_empty() && key.bytes().all(|it| it == b'-' || it.is_ascii_alphanumeric()))
    };
    let ends_in_trailers = message.rsplit_once("\n\n").is_some_and(|(_, last)| last.lines().all(is_trailer));
    let gap = if ends_in_trailers || trailers.is_empty() { "\n" } else { "\n\n" };
    format!("{message}{gap}{}", String::from_iter(trailers))
}
