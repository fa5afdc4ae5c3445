//! Before a command that commits or pushes: the verifiers, on the tree that it would commit or send.

use gix::ObjectId;

use crate::base::{Error, Gap, Guard, Note, Notice, Result, Revision};
use crate::content::command::{GitAction, GitStep, Reading};
use crate::gate::Gate;
use crate::record::commits;
use crate::repo::git::{Run, ScratchIndex, commit_named, on_index};
use crate::repo::history::History;
use crate::repo::project::Project;
use crate::verify::commits::Range;
use crate::verify::owed::Work;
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
    let is_here = |step: &&GitStep| commits::work_tree_of(step).as_ref() == Some(&project.root);
    let steps = Vec::from_iter(reading.git.iter().filter(is_here).take_while(|step| !step.follows_writer));
    let is_only_adding = steps.iter().all(|step| step.action == GitAction::Add);
    if is_only_adding
        || project.config.verify.is_empty()
        || stage::is_inside(project)
        || project.config.guard.lets(Guard::VerifyFailed, &reading.allowed)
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
    let work = Work::of(project, &history, &gate.session)?;
    let (mut stage, mut staged, mut committed, mut ranges) = (None, None, None, Vec::new());
    for step in steps {
        match step.action {
            GitAction::Push => {
                for tip in sources(project, step)? {
                    ranges.push((pushed(gate, &history, tip, committed)?, None));
                }
            }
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
                let parent_tree = committed.replace(tree).unwrap_or_else(|| commits.tree_or_empty(base));
                let mut unseen = project
                    .uncommittable(&Vec::from_iter(&project.differing(at, tree)?))?
                    .into_iter()
                    .collect::<Vec<_>>();
                unseen.extend(commits::only_in_git(project, at, tree)?);
                let range = Range::of(project, &history, &gate.session, (base, tree), None, &unseen)?;
                ranges.push((range.with_merges(merges), Some(parent_tree)));
            }
        }
    }
    for (range, parent_tree) in ranges.into_iter().filter(|(range, _)| range.is_owed_anything(project)) {
        let entered = stage.take().map_or_else(|| Stage::enter(project, &gate.control), Ok)?;
        let all = range.examine(project, stage.insert(entered))?;
        verdicts::note(&history, &gate.session, &all)?;
        let is_settled =
            |it: &Examined| it.gap.is_none() && !matches!(it.blame(), Some(Blame::Work | Blame::NotChecked));
        if let Some(parent_tree) = parent_tree.filter(|_| all.iter().all(is_settled)) {
            let head = work.head_if_all_in(range.tip);
            let accepted = Accepted::after([parent_tree, range.tip].map(Revision), &gate.session, head, &all);
            Coverage::update(&history, |coverage| coverage.commits.push(accepted))?;
        }
        let (new, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.blame() == Some(Blame::Work));
        if let Some(error) = together(new) {
            let is_liftable = !project.config.guard.never_allow.contains(&Guard::VerifyFailed);
            return Ok(Some(error.noting(Note::Denied { is_push: parent_tree.is_none(), is_liftable })));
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

/// The commits that a push sends, as far as no remote is known to have them.
fn sources(project: &Project, step: &GitStep) -> Result<Vec<ObjectId>> {
    let has = |names: &[&str]| step.options.iter().any(|it| names.contains(&it.as_str()));
    let refspecs = step.operands.iter().flatten().skip(1);
    let mut names = Vec::from_iter(refspecs.map(|it| it.trim_start_matches('+').split(':').next().unwrap_or_default()));
    let mut groups = Vec::from_iter(has(&["--all", "--branches", "--mirror"]).then_some("--branches"));
    groups.extend(has(&["--tags", "--mirror"]).then_some("--tags"));
    names.extend((names.is_empty() && groups.is_empty()).then_some("HEAD"));
    names.retain(|name| !name.is_empty() && !has(&["-d", "--delete"]));
    let mut tips = Vec::new();
    for name in names {
        tips.extend(commit_named(&project.root, name)?);
    }
    if !groups.is_empty() {
        let list = |more: &[&str]| project.git().arg("rev-list").args(&groups).args(more).line();
        let (all, unsent) =
            (list(&["--no-walk"])?, list(&["--max-count", &MAX_PUSHED.to_string(), "--not", "--remotes"])?);
        tips.extend(all.lines().filter(|tip| unsent.contains(tip)).flat_map(str::parse::<ObjectId>));
    }
    Ok(tips)
}

/// From what a remote is known to have, to `tip`. `committed` is what the same command commits first.
fn pushed(gate: &Gate, history: &History, tip: ObjectId, committed: Option<ObjectId>) -> Result<Range> {
    let project = &*gate.project;
    let most = format!("--max-count={MAX_PUSHED}");
    let listed =
        project.git().args(["rev-list", "--first-parent", &most, &tip.to_string(), "--not", "--remotes"]).line()?;
    let (unsent, commits) = (Vec::<ObjectId>::from_iter(listed.lines().flat_map(str::parse)), project.commits()?);
    let base = unsent.last().map_or(Some(tip), |oldest| commits.parents(*oldest).first().copied());
    let tip = committed.filter(|_| Some(tip) == project.head().commit).unwrap_or(tip);
    commits::range(gate, history, (base, tip), &unsent)
}

/// What the person has to know of a result that does not stop the command.
fn reservation(examined: Examined) -> Option<Notice> {
    match examined.failure {
        Some((error, Blame::NotChecked)) => Some(Notice::CommitNotChecked(error.into())),
        Some((error, blame)) => Some(Notice::CommitFails { cause: error.into(), is_old: blame != Blame::Excused }),
        None => match examined.gap? {
            Gap::EndedEarly => Some(Notice::EndedEarly(examined.report.name)),
            Gap::After(_) => examined.warnings.into_iter().find(|it| matches!(it, Notice::OldOutput { .. })),
        },
    }
}
