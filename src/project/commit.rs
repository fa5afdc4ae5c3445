//! The one change that the gate makes to the project's git state, and only when asked: an ordinary `git commit`.

use std::collections::BTreeSet;
use std::io::Write;

use gix::ObjectId;

use super::git::run_git_with_hooks;
use super::{Project, ProjectPath, run_git};
use crate::error::{IoContext, Result, SystemError};
use crate::report::Warning;

const FROM_STDIN: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];

/// Files in the git directory, and the operation that each stands for.
const CONCLUDED_BY_A_COMMIT: [(&str, &str); 4] =
    [("MERGE_HEAD", "merge"), ("SQUASH_MSG", "merge"), ("REVERT_HEAD", "revert"), ("CHERRY_PICK_HEAD", "cherry-pick")];
const ON_A_PASSING_HEAD: [(&str, &str); 3] =
    [("rebase-merge", "rebase"), ("rebase-apply", "rebase"), ("BISECT_LOG", "bisect")];

impl Project {
    fn operation_in_progress(&self, markers: &[(&str, &'static str)]) -> Option<&'static str> {
        let git = self.git.as_ref()?;
        markers.iter().find(|(file, _)| git.own.join(file).exists()).map(|(_, operation)| *operation)
    }

    /// The operation, such as a rebase, whose abort would drop a commit made now.
    pub fn passing_head(&self) -> Option<&'static str> {
        self.operation_in_progress(&ON_A_PASSING_HEAD)
    }

    /// Files that a hook has put into the commit after `parent`, and of which the index still has the parent's version.
    fn added_by_hooks(&self, parent: Option<ObjectId>, asked: &[&ProjectPath]) -> Result<Vec<ProjectPath>> {
        let from = parent.unwrap_or(ObjectId::empty_tree(self.hash)).to_string();
        let names = run_git(self.git().args(["diff-tree", "-r", "-z", "--name-only", &from, "HEAD", "--"]), b"")?;
        let asked: BTreeSet<_> = asked.iter().copied().collect();
        let others: Vec<_> = (names.split(|byte| *byte == 0))
            .filter_map(|name| ProjectPath::new(str::from_utf8(name).ok()?))
            .filter(|path| !path.is_root() && !asked.contains(path))
            .collect();
        if others.is_empty() {
            return Ok(others);
        }
        let (commits, staged) = (self.commits()?, self.staged(&Vec::from_iter(&others))?);
        let is_unstaged = |(path, staged): &(ProjectPath, _)| {
            commits.state(parent, path).is_ok_and(|state| state.map(|state| state.version) == *staged)
        };
        Ok(others.into_iter().zip(staged).filter(is_unstaged).map(|(path, _)| path).collect())
    }

    /// Those of `paths` that a commit cannot take: untracked files that git ignores, and files in submodules.
    pub fn uncommittable(&self, paths: &[&ProjectPath]) -> Result<BTreeSet<ProjectPath>> {
        let (commits, head, mut found) = (self.commits()?, self.head().commit, BTreeSet::new());
        let mut asked = Vec::new();
        for path in paths {
            if commits.is_in_submodule(head, path)? || self.is_in_another_repository(path) {
                found.insert((*path).clone());
            } else if commits.state(head, path)?.is_none() {
                asked.extend(format!("./{path}\0").bytes());
            }
        }
        if !asked.is_empty() {
            // It exits with 1 when none is ignored. Any real fault shows again in the commit.
            let ignored = run_git(self.git().args(["check-ignore", "-z", "--stdin"]), &asked).unwrap_or_default();
            found.extend(
                ignored
                    .split(|byte| *byte == 0)
                    .filter_map(|name| ProjectPath::new(str::from_utf8(name).ok()?.strip_prefix("./")?)),
            );
        }
        Ok(found)
    }
}

/// Commits just `paths`, as they are in the working tree, with hooks, filters and signing. `for_hooks` is added to the
/// environment. Git works on a copy of the index, so that a failure or a kill leaves the real one as it was.
pub(crate) fn ordinary_commit(
    project: &Project,
    paths: &[&ProjectPath],
    message: &str,
    trailers: &[String],
    for_hooks: &[(&str, String)],
) -> Result<Option<Warning>> {
    let Some(git_dir) = project.git.as_ref().map(|git| &git.own) else { return Ok(None) };
    if git_dir.join("index.lock").exists() {
        return Err(SystemError::IndexLocked(git_dir.join("index.lock")).into());
    }
    if let Some(operation) = project.operation_in_progress(&CONCLUDED_BY_A_COMMIT) {
        return Err(SystemError::GitUnderWay { operation, concludes: true }.into());
    }
    let scratch = tempfile::Builder::new().prefix("editgate-").tempdir().cannot("create a temporary directory")?;
    let (index, message_file) = (scratch.path().join("index"), scratch.path().join("message"));
    let prepare = || {
        if let Some(mut real) = crate::disk::if_present(std::fs::File::open(git_dir.join("index")))? {
            let mut copy = std::fs::File::create(&index)?;
            std::io::copy(&mut real, &mut copy)?;
            // Git distrusts entries as new as the index itself, so the copy must not look newer.
            copy.set_modified(real.metadata()?.modified()?)?;
        }
        std::fs::File::create(&message_file)?.write_all(message.replace('\0', " ").as_bytes())
    };
    prepare().cannot("copy the project's index")?;
    // Magic on each path rather than `--literal-pathspecs`, which the hooks would inherit.
    let pathspecs = |paths: &[&ProjectPath]| {
        paths.iter().flat_map(|path| format!(":(literal){path}\0").into_bytes()).collect::<Vec<_>>()
    };
    let on_copy = || {
        let mut git = project.git();
        git.env("GIT_INDEX_FILE", &index).envs(for_hooks.iter().cloned());
        git
    };
    let present: Vec<_> = paths
        .iter()
        .copied()
        .filter(|path| project.root.join(path.as_str()).symlink_metadata().is_ok_and(|found| !found.is_dir()))
        .collect();
    if !present.is_empty() {
        run_git(on_copy().args(["add", "--force", "--intent-to-add"]).args(FROM_STDIN), &pathspecs(&present))?;
    }
    let mut commit = on_copy();
    commit.args(["commit", "--quiet", "--only", "--file"]).arg(&message_file).args(FROM_STDIN);
    // A file that became a directory goes as its files come. Named itself, git would take it for a submodule.
    let above: BTreeSet<_> = present.iter().flat_map(|path| path.ancestors()).collect();
    let named: Vec<_> = paths.iter().copied().filter(|path| !above.contains(path)).collect();
    let parent = project.head().commit;
    run_git_with_hooks(commit.args(trailers.iter().flat_map(|trailer| ["--trailer", trailer])), &pathspecs(&named))?;
    let added = project.added_by_hooks(parent, paths).unwrap_or_default();
    let committed: Vec<_> = paths.iter().copied().chain(&added).collect();
    let updated = run_git(project.git().args(["reset", "--quiet"]).args(FROM_STDIN), &pathspecs(&committed));
    Ok(updated.err().map(|error| {
        Warning::new(
            "git_failed",
            format!(
                "the commit was made, but the index still has the old files; `git reset` on them mends that: {error}"
            ),
        )
    }))
}
