//! From `BASE..HEAD` to commits, BASE's config, and the overrides that the commits between them carry.

use std::path::Path;

use gix::ObjectId;

use crate::base::{Error, Guard, Note, ProjectError, ProjectPath, Result, SystemError};
use crate::repo::git::{Run, ask, commit_named, git_command};
use crate::repo::history::unquoted;
use crate::repo::project::{CONFIG_FILE, Config};

#[derive(Clone, Debug)]
pub(super) struct Range {
    pub base: ObjectId,
    pub head: ObjectId,
    pub merge_base: ObjectId,
}

impl Range {
    /// Three dots mean the same as two, and a missing end is `HEAD`, as for git.
    pub fn resolve(root: &Path, given: &str) -> Result<Range> {
        let (base, head) = given
            .split_once("...")
            .or_else(|| given.split_once(".."))
            .ok_or_else(|| SystemError::NotARange(given.into()))?;
        let (base, head) = (commit(root, base)?, commit(root, head)?);
        let merge_base = ask(root, &["merge-base", &base.to_string(), &head.to_string()])?
            .and_then(|hex| hex.parse().ok())
            .ok_or_else(|| SystemError::NoMergeBase { range: given.into(), is_shallow: is_shallow(root) })?;
        Ok(Range { base, head, merge_base })
    }

    /// A change under review must not be able to switch off its own checks.
    pub fn config(&self, root: &Path) -> Result<Config> {
        let query = format!("{}:{CONFIG_FILE}\n", self.base);
        let answer = git_command(root).args(["cat-file", "--batch", "--follow-symlinks"]).run_with(query.as_bytes())?;
        let (header, rest) = answer.split_at(memchr::memchr(b'\n', &answer).map_or(0, |end| end + 1));
        let in_base = |error: Error| error.noting(Note::BaseConfig);
        match String::from_utf8_lossy(header).split_whitespace().nth(1) {
            Some("missing") => Ok(Config::default()),
            Some("blob") => Config::parse(rest.strip_suffix(b"\n").unwrap_or(rest)).map_err(in_base),
            _ => Err(in_base(ProjectError::BaseConfigNotAFile.into())),
        }
    }

    /// Each `Editgate-Allow: CODE PATH`. Git decides what is a trailer, so one quoted in a message's body is not.
    pub fn overrides(&self, root: &Path) -> Result<Vec<(Guard, ProjectPath)>> {
        let format = "--format=%(trailers:key=Editgate-Allow,valueonly,unfold)";
        let commits = format!("{}..{}", self.base, self.head);
        let values = git_command(root).args(["rev-list", "--encoding=UTF-8", format, &commits, "--"]).run()?;
        let parse = |value: &str| {
            let (code, path) = value.trim().split_once(' ')?;
            Some((Guard::from_name(code)?, ProjectPath::new(&unquoted(path.trim_start())?)?))
        };
        Ok(String::from_utf8_lossy(&values).lines().filter_map(parse).collect())
    }
}

fn commit(root: &Path, name: &str) -> Result<ObjectId> {
    let name = if name.is_empty() { "HEAD" } else { name };
    commit_named(root, name)?
        .ok_or_else(|| SystemError::UnknownCommit { name: name.into(), is_shallow: is_shallow(root) }.into())
}

fn is_shallow(root: &Path) -> bool {
    ask(root, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer.as_deref() == Some("true"))
}
