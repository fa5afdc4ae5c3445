//! From `BASE..HEAD` to commits, BASE's config, and the overrides that the commits between them carry.

use std::path::Path;

use gix::ObjectId;

use super::Rule;
use crate::history::unquoted;
use crate::outcome::{Code, Error, Result};
use crate::project::{CONFIG_FILE, Config, git_command, run_git};

/// The refspec is needed, since `clone --depth` also limits the remote to one branch.
const FETCH: &str = "This is a shallow clone: fetch the rest with \
                     `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'` \
                     (in GitHub Actions, give actions/checkout `fetch-depth: 0`)";

#[derive(Clone, Debug)]
pub(super) struct Range {
    pub base: ObjectId,
    pub head: ObjectId,
    pub merge_base: ObjectId,
}

impl Range {
    /// Three dots mean the same as two, and a missing end is `HEAD`, as for git.
    pub fn resolve(root: &Path, given: &str) -> Result<Range> {
        let (base, head) = given.split_once("...").or_else(|| given.split_once("..")).ok_or_else(|| {
            Error::bad_request(
                format!("`{given}` is not a range"),
                "Give --range BASE..HEAD, such as origin/main..HEAD.",
            )
        })?;
        let (base, head) = (commit(root, base)?, commit(root, head)?);
        let merge_base =
            ask(root, &["merge-base", &base.to_string(), &head.to_string()])?.and_then(parse_id).ok_or_else(|| {
                unknown(
                    root,
                    format!("the two ends of {given} have no commit in common"),
                    "name a BASE that HEAD branched from",
                )
            })?;
        Ok(Range { base, head, merge_base })
    }

    /// A change under review must not be able to switch off its own checks.
    pub fn config(&self, root: &Path) -> Result<Config> {
        let query = format!("{}:{CONFIG_FILE}\n", self.base);
        let answer = run_git(git_command(root).args(["cat-file", "--batch", "--follow-symlinks"]), query.as_bytes())?;
        let (header, rest) = answer.split_at(memchr::memchr(b'\n', &answer).map_or(0, |end| end + 1));
        let in_base = |error: Error| {
            error.instead(format!("Correct {CONFIG_FILE} on the base branch: a range is judged by the config of BASE."))
        };
        match String::from_utf8_lossy(header).split_whitespace().nth(1) {
            Some("missing") => Ok(Config::default()),
            Some("blob") => Config::parse(rest.strip_suffix(b"\n").unwrap_or(rest)).map_err(in_base),
            _ => Err(in_base(Error::new(Code::BadConfig, format!("{CONFIG_FILE} in BASE is not a file"), ""))),
        }
    }

    /// Each `Editgate-Allow: CODE PATH`. Git decides what is a trailer, so one quoted in a message's body is not.
    pub fn overrides(&self, root: &Path) -> Result<Vec<(Rule, String)>> {
        let format = "--format=%(trailers:key=Editgate-Allow,valueonly,unfold)";
        let commits = format!("{}..{}", self.base, self.head);
        let values = run_git(git_command(root).args(["rev-list", "--encoding=UTF-8", format, &commits, "--"]), b"")?;
        let parse = |value: &str| {
            let (code, path) = value.trim().split_once(' ')?;
            Some((Rule::liftable(code).ok()?, unquoted(path.trim_start())?))
        };
        Ok(String::from_utf8_lossy(&values).lines().filter_map(parse).collect())
    }
}

fn commit(root: &Path, name: &str) -> Result<ObjectId> {
    let name = if name.is_empty() { "HEAD" } else { name };
    commit_named(root, name)?.ok_or_else(|| {
        unknown(
            root,
            format!("the project has no commit `{name}`"),
            "name a commit that is here, or `git fetch` it first",
        )
    })
}

pub(super) fn commit_named(root: &Path, name: &str) -> Result<Option<ObjectId>> {
    let commit = format!("{name}^{{commit}}");
    Ok(ask(root, &["rev-parse", "--quiet", "--verify", "--end-of-options", &commit])?.and_then(parse_id))
}

fn parse_id(hex: String) -> Option<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).ok()
}

/// The one line that git answers, or nothing if the answer is no. A repository that git cannot use is an error.
fn ask(root: &Path, arguments: &[&str]) -> Result<Option<String>> {
    match run_git(git_command(root).args(arguments), b"") {
        Ok(line) => Ok(Some(String::from_utf8_lossy(&line).trim().to_owned())),
        Err(_) => run_git(git_command(root).args(["rev-parse", "--git-dir"]), b"").map(|_| None),
    }
}

fn unknown(root: &Path, message: String, mend: &str) -> Error {
    let shallow =
        ask(root, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer.as_deref() == Some("true"));
    let action = if shallow { format!("{FETCH}, and {mend}.") } else { format!("In --range, {mend}.") };
    Error::new(Code::UnknownRevision, message, action)
}
