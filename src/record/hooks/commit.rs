//! Before a command that commits or pushes: the verifiers, on the tree that it would commit or send.

use gix::ObjectId;

use crate::base::{Error, Guard, Note, Notice, Result, Revision};
use crate::content::command::{GitAction, GitStep, Reading};
use crate::gate::Gate;
use crate::record::commits::{self, is_allowed};
use crate::repo::git::{GitDirs, Run, ScratchIndex, commit_named, on_index};
use crate::repo::history::History;
use crate::repo::project::Project;
use crate::verify::commits::Range;
use crate::verify::stage::{self, Blame, Examined, Stage, together};
use crate::verify::verdicts::{self, Accepted, Coverage};

/// With any other option, what `git add` or `git commit` would take is not known.
const ADD_OPTIONS: [&str; 8] = ["-A", "--all", "-u", "--update", "-f", "--force", "-v", "--verbose"];
const UNKNOWN_COMMITS: [&str; 4] = ["-p", "--patch", "--interactive", "--pathspec-from-file"];
/// A push of more commits is judged from here on.
const MAX_PUSHED: usize = 500;

/// An error denies the command. Whatever else goes wrong lets it go ahead, and the person is told.
pub(crate) fn judge_commits(gate: &Gate, reading: &Reading) -> Result<()> {
    let project = &*gate.project;
    let is_here = |step: &&GitStep| {
        let dir = step.directory.as_ref().and_then(|dir| dir.canonicalize().ok());
        dir.is_some_and(|dir| {
            dir.ancestors().find(|above| GitDirs::of_work_tree(above).is_some()) == Some(&project.root)
        })
    };
    let steps = Vec::from_iter(reading.git.iter().filter(is_here).take_while(|step| !step.follows_writer));
    let is_only_adding = steps.iter().all(|step| step.action == GitAction::Add);
    if is_only_adding
        || project.config.verify.is_empty()
        || stage::is_inside(project)
        || is_allowed(project, &reading.allowed)
    {
        return Ok(());
    }
    match denial(gate, &steps) {
        Ok(denial) => denial.map_or(Ok(()), Err),
        Err(error) => {
            gate.warn(Notice::CommitNotChecked(error.into()));
            Ok(())
        }
    }
}

fn denial(gate: &Gate, steps: &[&GitStep]) -> Result<Option<Error>> {
    let (project, history) = (&*gate.project, gate.history()?);
    let (head, mut stage, mut staged, mut committed) = (history.head()?, None, None, None);
    for step in steps {
        let mut parent_tree = None;
        let range = match step.action {
            GitAction::Push => pushed(gate, &history, step, committed)?,
            _ => {
                let Some(git) = &project.git else { break };
                let index = staged.take().map_or_else(|| ScratchIndex::copy_of(&git.own.join("index")), Ok)?;
                let Some(tree) = replay(project, staged.insert(index), step) else { break };
                let Some(tree) = tree else { continue };
                let (commits, at) = (project.commits()?, project.head().commit);
                let merging = std::fs::read_to_string(git.own.join("MERGE_HEAD")).unwrap_or_default();
                let parents = match at.filter(|_| step.options.iter().any(|it| it == "--amend") && committed.is_none())
                {
                    Some(amended) => commits.parents(amended),
                    None => at.into_iter().chain(merging.lines().flat_map(str::parse)).collect(),
                };
                let (base, merges) = (parents.first().copied(), Vec::from_iter((parents.len() > 1).then_some(parents)));
                parent_tree = Some(committed.replace(tree).unwrap_or_else(|| commits.tree_or_empty(base)));
                Some(Range::of(project, &history, &gate.session, (base, tree), None, &[])?.with_merges(merges))
            }
        };
        let Some(range) = range.filter(|range| range.is_owed_anything(project)) else { continue };
        let entered = stage.take().map_or_else(|| Stage::enter(project, &gate.control), Ok)?;
        let all = range.examine(project, stage.insert(entered))?;
        verdicts::note(&history, &gate.session, &all)?;
        if let Some(accepted) =
            parent_tree.and_then(|it| Accepted::after([it, range.tip].map(Revision), &gate.session, head, &all))
        {
            Coverage::update(&history, |coverage| coverage.commits.push(accepted))?;
        }
        let (new, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.blame() == Some(Blame::Work));
        if let Some(error) = together(new) {
            let is_liftable = !project.config.guard.never_allow.contains(&Guard::VerifyFailed);
            return Ok(Some(error.noting(Note::Denied { is_push: step.action == GitAction::Push, is_liftable })));
        }
        others.into_iter().filter_map(reservation).for_each(|notice| gate.warn(notice));
    }
    Ok(None)
}

/// Does the step to the index. Gives a commit's tree. The outer `None`: it is not known what the step does, or it fails.
fn replay(project: &Project, index: &ScratchIndex, step: &GitStep) -> Option<Option<ObjectId>> {
    let has = |names: &[&str]| step.options.iter().any(|option| names.contains(&option.as_str()));
    let git = |index: &ScratchIndex, words: &[&str], paths: &[String]| {
        let mut git = on_index(project, &index.file());
        git.current_dir(step.directory.as_ref()?)
            .args(words)
            .args((!paths.is_empty()).then_some("--"))
            .args(paths)
            .line()
            .ok()
    };
    let (paths, options) = (step.operands.as_ref()?, Vec::from_iter(step.options.iter().map(String::as_str)));
    if step.action == GitAction::Add {
        options.iter().all(|option| ADD_OPTIONS.contains(option)).then_some(())?;
        return git(index, &[&["add"], &options[..]].concat(), paths).map(|_| None);
    }
    (!has(&UNKNOWN_COMMITS)).then_some(())?;
    if has(&["-a", "--all"]) || !paths.is_empty() {
        git(index, &["add", "--update"], paths)?;
    }
    let mut tree = git(index, &["write-tree"], &[])?;
    // With paths, what else is staged stays out.
    if !has(&["-i", "--include"]) && (!paths.is_empty() || has(&["-o", "--only"])) {
        let only = ScratchIndex::copy_of(&index.file()).ok()?;
        git(&only, &["read-tree", "--reset", if project.head().commit.is_some() { "HEAD" } else { "--empty" }], &[])?;
        if !paths.is_empty() {
            git(&only, &["reset", "--quiet", &tree], paths)?;
        }
        tree = git(&only, &["write-tree"], &[])?;
    }
    tree.parse().ok().map(Some)
}

/// From what a remote is known to have, to what the push sends. `committed` is what the same command commits first.
fn pushed(gate: &Gate, history: &History, step: &GitStep, committed: Option<ObjectId>) -> Result<Option<Range>> {
    let (project, has) =
        (&*gate.project, |names: [&str; 2]| step.options.iter().any(|it| names.contains(&it.as_str())));
    let refspec = step.operands.as_ref().and_then(|operands| operands.get(1));
    let source = refspec.map_or("HEAD", |it| it.trim_start_matches('+').split(':').next().unwrap_or_default());
    let sends_nothing = source.is_empty() || has(["-d", "--delete"]) || refspec.is_none() && has(["--tags", "--tags"]);
    let Some(tip) = (!sends_nothing).then(|| commit_named(&project.root, source)).transpose()?.flatten() else {
        return Ok(None);
    };
    let most = format!("--max-count={MAX_PUSHED}");
    let listed =
        project.git().args(["rev-list", "--first-parent", &most, &tip.to_string(), "--not", "--remotes"]).line()?;
    let (unsent, commits) = (Vec::<ObjectId>::from_iter(listed.lines().flat_map(str::parse)), project.commits()?);
    let base = unsent.last().map_or(Some(tip), |oldest| commits.parents(*oldest).first().copied());
    let tip = committed.filter(|_| Some(tip) == project.head().commit).unwrap_or(tip);
    commits::range(gate, history, (base, tip), &unsent).map(Some)
}

/// What the person has to know of a result that does not stop the command.
fn reservation(examined: Examined) -> Option<Notice> {
    match examined.failure {
        Some((error, Blame::NotChecked)) => Some(Notice::CommitNotChecked(error.into())),
        Some((error, blame)) => Some(Notice::CommitFails { cause: error.into(), is_old: blame != Blame::Excused }),
        None => examined.is_partial.then_some(Notice::EndedEarly(examined.report.name)),
    }
}
