//! Failures of the system and of the project's git.

use std::io::ErrorKind::*;

use super::say;
use crate::base::Movable;
use crate::base::SystemError::{self, *};
use crate::base::words::excerpt;
use crate::front::render::Outcome;

pub(super) fn words(error: &SystemError) -> Outcome {
    match error {
        Io { doing, cause, place } => say(
            format!("cannot {doing}: {cause}"),
            match (place, cause.kind()) {
                (Some(Movable::History), ReadOnlyFilesystem | PermissionDenied) => {
                    "In an agent's sandbox, use editgate's MCP tools or the host's own. Otherwise set EDITGATE_DIR, or `store` \
                     in .editgate.toml, to a directory that this user may write."
                }
                (Some(Movable::History), _) => {
                    "Set EDITGATE_DIR, or `store` in .editgate.toml, to a directory that this user may write."
                }
                (Some(Movable::Stage), _) => {
                    "Set EDITGATE_CACHE_DIR to a directory outside the project that this user may write."
                }
                (_, StorageFull | QuotaExceeded) => "Free some disk space, then try again.",
                (_, FileTooLarge) => "Raise the limit on file size (ulimit -f), then try again.",
                (_, ReadOnlyFilesystem) => "Make the disk writable, or leave the sandbox that keeps it read-only.",
                (_, PermissionDenied) => "Give this user access to it, then try again.",
                _ => "Remove the cause, then try again.",
            },
        ),
        Busy { holder, waited } => say(
            format!("gave up after {} s of waiting for {holder}", waited.as_secs()),
            "Try again once it has finished. EDITGATE_LOCK_TIMEOUT sets how long to wait.",
        ),
        Cancelled => say("cancelled before anything was changed", "Send the request again."),
        PastDeadline => say("the deadline passed before anything was changed", "Send the request again."),
        BadLockTimeout { value, why } => {
            say(format!("EDITGATE_LOCK_TIMEOUT is `{value}`: {why}"), "Set it to a duration such as 30s.")
        }
        GitMissing(cause) => say(format!("cannot run git: {cause}"), "Install git, or put it on the PATH."),
        GitFailed { verb, status, output } => {
            say(format!("git {verb} failed ({status})"), "Fix what git reports, then try again.").text(excerpt(output))
        }
        IndexUnreadable(why) => {
            say(format!("cannot read the project's index: {why}"), "Run `git status` to see what git makes of it.")
        }
        IndexLocked(lock) => say(
            format!("another git command holds {}", lock.display()),
            "Try again when it has finished; if none is running, remove that file.",
        ),
        CommitUnreadable { path, commit, why } => say(
            format!("cannot look up {path} in the project's commit {commit}: {why}"),
            "Run `git fsck` in the project, or fetch what a partial clone lacks.",
        ),
        BlobUnreadable(cause) => say(
            format!("git cat-file failed: {cause}"),
            "In a partial clone, make its remote reachable; otherwise run `git fsck`. Then try again.",
        ),
        GitUnderWay { operation, concludes: true } => say(
            format!("a git {operation} is under way, which this commit would disturb"),
            format!("Finish or abort the {operation} first."),
        ),
        GitUnderWay { operation, .. } => {
            say(format!("a git {operation} is under way"), format!("Finish the {operation} first."))
        }
        NothingToCommitTo => {
            say("the project is not in git, so there is no branch to commit to", "Run `git init` first.")
        }
        NothingToCheck(root) => say(
            format!("`check` judges a git diff, and {} is not a git work tree", root.display()),
            "Run it in a git repository, or run the verifiers alone with `editgate verify`.",
        ),
        NoHistoryToCheckBy => say(
            "--gated needs editgate's history, and this work tree has none",
            "Run it in the work tree where the edits were made, or leave out --gated. A clone does not bring the history.",
        ),
        UnmergedIndex(path) => say(
            format!("{path} is unmerged, so the index is not yet a tree to judge"),
            "Resolve the conflicts and `git add` the files, or judge them as they are with --worktree.",
        ),
        NotARange(given) => {
            say(format!("`{given}` is not a range"), "Give --range BASE..HEAD, such as origin/main..HEAD.")
        }
        UnknownCommit { name, is_shallow } => say(
            format!("the project has no commit `{name}`"),
            in_range(*is_shallow, "name a commit that is here, or `git fetch` it first"),
        ),
        NoMergeBase { range, is_shallow } => say(
            format!("the two ends of {range} have no commit in common"),
            in_range(*is_shallow, "name a BASE that HEAD branched from"),
        ),
    }
}

fn in_range(is_shallow: bool, mend: &str) -> String {
    // The refspec is needed, since `clone --depth` also limits the remote to one branch.
    const FETCH: &str = "This is a shallow clone: fetch the rest with \
                         `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'` \
                         (in GitHub Actions, give actions/checkout `fetch-depth: 0`)";
    if is_shallow { format!("{FETCH}, and {mend}.") } else { format!("In --range, {mend}.") }
}
