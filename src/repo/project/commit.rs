//! Committing to the project, and only when asked: an ordinary `git commit`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use gix::index::entry::Flags;

use super::Project;
use super::committing::Committing;
use super::pre_commit::PreCommit;
use crate::base::{Content, Error, IoContext, Notice, Optional, ProjectPath, Result, State, SystemError, Version};
use crate::repo::git::{self, Run, ScratchIndex, run_with_hooks};

/// Files in the git directory, and the operation that each stands for.
const CONCLUDED_BY_A_COMMIT: [(&str, &str); 4] =
    [("MERGE_HEAD", "merge"), ("SQUASH_MSG", "merge"), ("REVERT_HEAD", "revert"), ("CHERRY_PICK_HEAD", "cherry-pick")];
const ON_A_PASSING_HEAD: [(&str, &str); 3] =
    [("rebase-merge", "rebase"), ("rebase-apply", "rebase"), ("BISECT_LOG", "bisect")];

/// One file of a commit.
#[derive(Clone)]
pub(crate) struct ToCommit {
    pub path: ProjectPath,
    /// In the working tree's form. `None` removes the file.
    pub content: Option<Content>,
    /// In git's, if that is known.
    pub as_stored: Option<Content>,
    /// Whether it is all of the working file.
    pub is_whole: bool,
}

/// A commit in the making. Git works on an index of its own, so that a failure leaves the real one as it was.
pub(crate) struct Commit<'a> {
    project: &'a Project,
    scratch: ScratchIndex,
    files: Vec<ToCommit>,
}

impl Project {
    fn operation_in_progress(&self, markers: &[(&str, &'static str)]) -> Option<&'static str> {
        let git = self.git.as_ref()?;
        markers.iter().find(|(file, _)| git.own.join(file).exists()).map(|(_, operation)| *operation)
    }

    /// Whether git may have stopped at a conflict.
    pub fn is_merging(&self) -> bool {
        self.operation_in_progress(&[&CONCLUDED_BY_A_COMMIT[..], &ON_A_PASSING_HEAD[..2]].concat()).is_some()
    }

    /// The operation, such as a rebase, whose abort would drop a commit made now.
    pub fn passing_head(&self) -> Option<&'static str> {
        self.operation_in_progress(&ON_A_PASSING_HEAD)
    }

    /// Those of `paths` that a commit is not to take: untracked files that git ignores, files in submodules, and files whose
    /// changes git has been told to overlook.
    pub fn uncommittable(&self, paths: &[&ProjectPath]) -> Result<BTreeSet<ProjectPath>> {
        let (commits, head, mut found) = (self.commits()?, self.head().commit, BTreeSet::new());
        let (index, mut asked) = (self.index()?, Vec::new());
        for path in paths {
            let entry = index.as_ref().and_then(|index| index.entry_by_path(path.as_str().into()));
            let is_overlooked =
                entry.is_some_and(|entry| entry.flags.intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID));
            if is_overlooked || commits.is_in_submodule(head, path)? || self.is_in_another_repository(path) {
                found.insert((*path).clone());
            } else if commits.state(head, path)?.is_none() {
                asked.extend(format!("./{path}\0").bytes());
            }
        }
        if !asked.is_empty() {
            // It exits with 1 when none is ignored. Any real fault shows again in the commit.
            let ignored = self.git().args(["check-ignore", "-z", "--stdin"]).run_with(&asked).unwrap_or_default();
            found.extend(
                git::fields(&ignored)
                    .filter_map(|name| ProjectPath::new(str::from_utf8(name).ok()?.strip_prefix("./")?)),
            );
        }
        Ok(found)
    }

    /// Writes a blob, through the filters of `path` if one is given.
    pub fn store(&self, bytes: &[u8], path: Option<&ProjectPath>) -> Result<Version> {
        git::hash_object(self.git(), &["-w"], path, bytes)
    }

    /// What the index has for each of `paths`, but for those that are in conflict.
    pub fn index_entries<'a>(
        &self,
        paths: impl Iterator<Item = &'a ProjectPath>,
    ) -> Result<Vec<(ProjectPath, Option<State>)>> {
        let index = self.index()?;
        let entry =
            |path: &ProjectPath| match index.as_ref().and_then(|index| index.entry_by_path(path.as_str().into())) {
                Some(entry) if entry.stage_raw() != 0 => None,
                Some(entry) => {
                    let mode = format!("{:o}", entry.mode.bits()).try_into().ok()?;
                    Some((path.clone(), Some(State { version: Version(entry.id), mode })))
                }
                None => Some((path.clone(), None)),
            };
        Ok(paths.filter_map(entry).collect())
    }

    /// Sets entries of the real index.
    pub fn stage(&self, entries: &[(ProjectPath, Option<State>)]) -> Result<()> {
        if !entries.is_empty() {
            let lines = Vec::from_iter(entries.iter().flat_map(|(path, state)| self.index_line(path, *state)));
            self.git().args(["update-index", "--add", "--replace", "-z", "--index-info"]).run_with(&lines)?;
            // Without this, tools that do not refresh the index take the files for modified. It fails if any really is.
            let _ = self.git().args(["update-index", "-q", "--unmerged", "--refresh"]).run();
        }
        Ok(())
    }

    /// A line for `git update-index --index-info -z`.
    pub(super) fn index_line(&self, path: &ProjectPath, state: Option<State>) -> Vec<u8> {
        let state = state
            .map_or(format!("0 {}", self.hash.null()), |state| format!("{} {}", state.mode.in_git(), state.version));
        format!("{state}\t{path}\0").into_bytes()
    }
}

impl<'a> Commit<'a> {
    /// Starts from HEAD, so that other staged work stays out of it.
    pub fn begin(project: &'a Project, git_dir: &Path) -> Result<Commit<'a>> {
        // Another `promote` holds it only for a moment, and this one waits for that anyway.
        let is_locked = || git_dir.join("index.lock").exists();
        if is_locked() && !project.is_committing() && is_locked() {
            return Err(SystemError::IndexLocked(git_dir.join("index.lock")).into());
        }
        if let Some(operation) = project.operation_in_progress(&CONCLUDED_BY_A_COMMIT) {
            return Err(SystemError::GitUnderWay { operation, concludes: true }.into());
        }
        let commit = Commit { project, scratch: ScratchIndex::copy_of(&git_dir.join("index"))?, files: Vec::new() };
        let start: &[_] = if project.head().commit.is_some() { &["--reset", "HEAD"] } else { &["--empty"] };
        commit.git().arg("read-tree").args(start).run().map(|_| commit)
    }

    /// Adds groups of files that belong together. Gives those that git would not take, by their place, with why.
    pub fn add(&mut self, groups: &[Vec<ToCommit>]) -> Vec<(usize, Error)> {
        if self.try_to_add(&groups.concat()).is_ok() {
            return Vec::new();
        }
        groups.iter().enumerate().filter_map(|(at, group)| Some((at, self.try_to_add(group).err()?))).collect()
    }

    fn try_to_add(&mut self, files: &[ToCommit]) -> Result<()> {
        let (project, mut working, mut given, mut verbatim) = (self.project, Vec::new(), Vec::new(), Vec::new());
        for ToCommit { path, content, as_stored, is_whole } in files {
            match (content, as_stored) {
                (None, _) => given.extend(project.index_line(path, None)),
                (_, Some(content)) => {
                    verbatim.push(content);
                    given.extend(project.index_line(path, Some(content.state())));
                }
                // Only a file that git reads itself is converted by all of its rules.
                (now, _) if *is_whole && project.load(path).is_ok_and(|found| found == *now) => {
                    working.extend(format!("{path}\0").bytes())
                }
                (Some(content), _) => {
                    let version = project.store(&content.bytes, Some(path).filter(|_| !content.mode.is_symlink()))?;
                    given.extend(project.index_line(path, Some(State { version, mode: content.mode })));
                }
            }
        }
        self.store_verbatim(&verbatim)?;
        for (how, input) in
            [("--index-info", given), ("--stdin", working)].iter().filter(|(_, input)| !input.is_empty())
        {
            self.git().args(["update-index", "--add", "--replace", "-z", how]).run_with(input)?;
        }
        self.files.extend_from_slice(files);
        Ok(())
    }

    /// Writes the blobs with one process, which takes them only as files.
    fn store_verbatim(&self, contents: &[&Content]) -> Result<()> {
        let mut names = Vec::new();
        for content in contents {
            let file = self.scratch.dir().join(content.version.to_string());
            std::fs::write(&file, &*content.bytes).cannot("write a temporary file")?;
            names.extend([file.as_os_str().as_encoded_bytes(), b"\n"].concat());
        }
        let store = || self.git().args(["hash-object", "-w", "--no-filters", "--stdin-paths"]).run_with(&names);
        (!contents.is_empty()).then(store).transpose().map(drop)
    }

    /// Commits with hooks and signing, and brings the real index in line. `for_hooks` is added to the environment.
    /// `has_begun` is called once other requests wait.
    pub fn finish(
        self,
        message: &str,
        for_hooks: &[(&str, String)],
        mut committing: Committing<'_>,
        has_begun: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Notice>> {
        let file = self.scratch.dir().join("message");
        std::fs::File::create(&file)
            .and_then(|mut file| file.write_all(message.replace('\0', " ").as_bytes()))
            .cannot("write the message")?;
        let parent = self.project.head().commit;
        committing.announce(parent, &self.files)?;
        let (mut git, index, mut warnings) = (self.project.git(), self.scratch.file(), Vec::new());
        let commit = |()| {
            let hook = PreCommit::of(self.project, &index, &self.files)?;
            hook.iter().for_each(|hook| hook.arrange(&mut git));
            git.env("GIT_INDEX_FILE", &index).envs(for_hooks.iter().cloned());
            git.args(["commit", "--quiet", "--file"]).arg(&file);
            let result = run_with_hooks(&mut git);
            let Some(hook) = hook.filter(PreCommit::has_stopped_the_commit) else { return result };
            let left_out = hook.take_out_other_work()?;
            warnings.extend((!left_out.is_empty()).then_some(Notice::KeptFromHook(left_out)));
            run_with_hooks(&mut git)
        };
        let failure = has_begun().and_then(commit).err();
        let (is_made, updated) = (self.project.head().commit != parent, committing.conclude());
        let unfinished = match failure {
            Some(error) if !is_made => return Err(error),
            failure => failure.map(|error| Notice::failed(Optional::FinishCommit, error)),
        };
        Ok(warnings
            .into_iter()
            .chain(unfinished)
            .chain(updated.err().map(|error| Notice::failed(Optional::UpdateIndex, error)))
            .collect())
    }

    fn git(&self) -> Command {
        git::on_index(self.project, &self.scratch.file())
    }
}
