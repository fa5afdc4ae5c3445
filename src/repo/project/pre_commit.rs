//! The project's pre-commit hook, kept from putting other uncommitted work into a commit with `git add`.
//!
//! Git is given hooks of ours, each of which starts the project's. If the pre-commit hook has changed what is staged, ours
//! stops the commit. What it staged of others' work is then taken out again, and git commits without that hook.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Commits;
use super::{Project, ToCommit};
use crate::base::Version;
use crate::base::platform::{self, fs::is_executable, os_str};
use crate::base::{Content, IoContext, ProjectPath, Result, State};
use crate::content::text::without_other_work;

use crate::repo::git::{self, Run};

const START: &str =
    "#!/bin/sh\nGIT_CONFIG_PARAMETERS=$EDITGATE_GIT_CONFIG\n\"$EDITGATE_HOOKS/${0##*/}\" \"$@\" || exit\n";
const STOP_IF_CHANGED: &str = "[ \"$(git write-tree)\" = \"$EDITGATE_TREE\" ] || { rm \"$0\"; exit 1; }\n";
const NAME: &str = "pre-commit";

pub(super) struct PreCommit<'a> {
    project: &'a Project,
    index: &'a Path,
    theirs: PathBuf,
    ours: tempfile::TempDir,
    /// What is to be committed.
    tree: String,
    /// The files that differ from that, and what those hold of which the commit has a part.
    dirty: BTreeSet<Vec<u8>>,
    working: HashMap<&'a ProjectPath, Content>,
}

impl Project {
    /// The directory of git's hooks, if it has one to run before a commit.
    pub fn pre_commit_hooks(&self) -> Option<PathBuf> {
        let path = self.git().args(["rev-parse", "--git-path", "hooks"]).run().ok()?;
        Some(self.root.join(os_str(path.trim_ascii_end()))).filter(|hooks| is_executable(&hooks.join(NAME)))
    }
}

impl<'a> PreCommit<'a> {
    /// `None` if there is no such hook, or nothing that it could take in.
    pub fn of(project: &'a Project, index: &'a Path, files: &'a [ToCommit]) -> Result<Option<PreCommit<'a>>> {
        let Some((theirs, git)) = project.pre_commit_hooks().zip(project.git.as_ref()) else { return Ok(None) };
        let others = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        let names = git::on_index(project, index).args(others).run()?;
        let dirty =
            BTreeSet::from_iter(git::fields(&names).map(|name| name.strip_suffix(b"/").unwrap_or(name).to_vec()));
        if dirty.is_empty() {
            return Ok(None);
        }
        // A temporary directory may not allow programs to run.
        let ours =
            tempfile::Builder::new().prefix("editgate-hooks-").tempdir_in(&git.own).cannot("prepare git's hooks")?;
        for hook in
            std::fs::read_dir(&theirs).cannot("list git's hooks")?.flatten().filter(|it| is_executable(&it.path()))
        {
            let text = [START, if hook.file_name() == NAME { STOP_IF_CHANGED } else { "" }].concat();
            platform::write_script(&ours.path().join(hook.file_name()), &text).cannot("prepare git's hooks")?;
        }
        let partial = files.iter().map(|file| &file.path).filter(|path| dirty.contains(path.as_str().as_bytes()));
        let working = partial.filter_map(|path| Some((path, project.load(path).ok()??))).collect();
        let tree = git::on_index(project, index).arg("write-tree").line()?;
        Ok(Some(PreCommit { project, index, theirs, ours, tree, dirty, working }))
    }

    /// Before git's subcommand.
    pub fn arrange(&self, git: &mut Command) {
        git.arg("-c").arg(OsString::from_iter(["core.hooksPath=".as_ref(), self.ours.path().as_os_str()]));
        git.env("EDITGATE_GIT_CONFIG", std::env::var_os("GIT_CONFIG_PARAMETERS").unwrap_or_default());
        git.env("EDITGATE_HOOKS", &self.theirs).env("EDITGATE_TREE", &self.tree);
    }

    pub fn has_stopped_the_commit(&self) -> bool {
        !self.ours.path().join(NAME).exists()
    }

    /// Keeps what the hook has made of the commit's own work. Gives the files in which it had staged more.
    pub fn take_out_other_work(&self) -> Result<Vec<ProjectPath>> {
        let git = || git::on_index(self.project, self.index);
        let changed = git()
            .args([
                "diff-index",
                "--cached",
                "--raw",
                "--no-abbrev",
                "--no-renames",
                "--ignore-submodules=none",
                "-z",
                &self.tree,
            ])
            .run()?;
        let (commits, mut lines, mut paths) = (self.project.commits()?, Vec::new(), Vec::new());
        for entry in Vec::from_iter(git::fields(&changed)).chunks_exact(2).filter(|entry| self.dirty.contains(entry[1]))
        {
            let (facts, path) =
                (String::from_utf8_lossy(entry[0]), ProjectPath::new(&String::from_utf8_lossy(entry[1])));
            let [mode, _, meant, staged, _] = Vec::from_iter(facts.trim_start_matches(':').split(' '))[..] else {
                continue;
            };
            let formatted = path.as_ref().and_then(|path| self.formatted(&commits, path, mode, [meant, staged]));
            let id = formatted.map_or(meant.to_owned(), |id| id.to_string());
            lines.extend([format!("{mode} {id}\t").as_bytes(), entry[1], b"\0"].concat());
            paths.extend(path.filter(|_| id != staged));
        }
        git().args(["update-index", "--add", "--replace", "-z", "--index-info"]).run_with(&lines).map(|_| paths)
    }

    /// The commit's part of a file with what the hook did to the working file, unless that brings other work along.
    fn formatted(&self, commits: &Commits<'_>, path: &ProjectPath, mode: &str, blobs: [&str; 2]) -> Option<Version> {
        let state =
            |id: &str| Some(State { version: id.to_owned().try_into().ok()?, mode: mode.to_owned().try_into().ok()? });
        let working = &self.working.get(path).filter(|it| !it.mode.is_symlink())?.bytes;
        let [meant, staged] = blobs.map(|id| commits.checked_out(path, state(id)?).ok());
        let (meant, staged) = (meant?.bytes, staged?.bytes);
        self.project.store(&without_other_work(working, &meant, &staged)?, Some(path)).ok()
    }
}
