//! Where a work tree's repository is, and where its HEAD is.

use std::path::{Path, PathBuf};
use std::process::Command;

use gix::ObjectId;

use super::{Run, git_command};
use crate::base::{IoContext, Result};
use crate::repo::project::Project;

/// How many git follows, one to the next.
const MAX_SYMBOLIC_REFS: usize = 5;

/// Both absolute, and without links if the work tree's path is. They differ in a linked worktree.
#[derive(Clone, Debug)]
pub(crate) struct GitDirs {
    pub own: PathBuf,
    pub common: PathBuf,
}

/// Where the project's HEAD is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    /// The short name; `None` when detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<ObjectId>,
}

impl GitDirs {
    pub fn of_work_tree(dir: &Path) -> Option<GitDirs> {
        let dot_git = dir.join(".git");
        let own = match dot_git.symlink_metadata().ok()? {
            found if found.is_dir() => dot_git,
            _ if dot_git.is_dir() => dot_git.canonicalize().ok()?,
            _ => gix::discover::path::from_gitdir_file(&dot_git).ok()?.canonicalize().ok()?,
        };
        own.join("HEAD").symlink_metadata().ok()?;
        let common = match gix::discover::path::from_plain_file(&own.join("commondir")) {
            Some(Ok(common)) => own.join(common).canonicalize().ok()?,
            _ => own.clone(),
        };
        Some(GitDirs { own, common })
    }

    pub fn object_format(&self) -> Result<gix::hash::Kind> {
        let is_sha256 = self.setting("extensions.objectformat")?.as_deref() == Some("sha256");
        Ok(if is_sha256 { gix::hash::Kind::Sha256 } else { gix::hash::Kind::Sha1 })
    }

    /// A keyword from the repository's own config file, in lower case.
    fn setting(&self, name: &str) -> Result<Option<String>> {
        let file = self.common.join("config");
        let bytes =
            crate::base::disk::if_present(std::fs::read(&file)).cannot(format_args!("read {}", file.display()))?;
        let metadata = gix::config::file::Metadata::api();
        let config =
            gix::config::File::from_bytes_no_includes(&bytes.unwrap_or_default(), metadata, Default::default());
        Ok(config.ok().and_then(|config| Some(config.string(name)?.to_string().to_ascii_lowercase())))
    }
}

impl Project {
    /// Empty outside git, and where git cannot tell.
    pub fn head(&self) -> Head {
        let Some(git) = &self.git else { return Head::default() };
        if git.common.join("reftable").is_dir() {
            return self.head_by_git();
        }
        let refs = gix::refs::file::Store::for_linked_worktree(git.own.clone(), git.common.clone(), self.hash);
        let find = |name: &gix::bstr::BStr| Some(refs.try_find(name).ok()??.target);
        let (mut head, mut target) = (Head::default(), find("HEAD".into()));
        for _ in 0..=MAX_SYMBOLIC_REFS {
            match target.take() {
                Some(gix::refs::Target::Object(commit)) => head.commit = Some(commit),
                Some(gix::refs::Target::Symbolic(name)) => {
                    (head.branch, target) = (Some(name.shorten().to_string()), find(name.as_bstr()))
                }
                None => break,
            }
        }
        head
    }

    /// gix cannot read a reftable.
    fn head_by_git(&self) -> Head {
        let ask = |args: &[&str]| self.git().args(args).line().ok();
        match ask(&["rev-parse", "HEAD", "--abbrev-ref", "HEAD"]).as_deref().and_then(|lines| lines.split_once('\n')) {
            Some((commit, branch)) => {
                Head { branch: (branch != "HEAD").then(|| branch.to_owned()), commit: commit.parse().ok() }
            }
            None => Head { branch: ask(&["symbolic-ref", "--short", "HEAD"]), commit: None },
        }
    }

    /// `git`, at the project's root.
    pub fn git(&self) -> Command {
        git_command(&self.root)
    }
}
