//! Branches, tags and stashes that have been deleted or moved off their commits, and putting them back.

use std::collections::BTreeSet;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Vault, walk};
use crate::base::platform::FileKind;
use crate::base::{Content, ProjectPath, Result, Revision};
use crate::content::text::{Merged, merge};
use crate::repo::git::Run;
use crate::repo::project::Project;
use crate::repo::tree::{Moment, Stamp, quick_hash};

/// Where git keeps them, in its directory.
const PLACES: [&str; 5] = ["refs/heads", "refs/tags", "packed-refs", "logs/refs/stash", "reftable"];

const MOVED: &str = "it has moved since";
const PRUNED: &str = "git has pruned its commits";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Refs {
    /// Of git's files for them. 0 matches nothing.
    stamp: u64,
    named: BTreeMap<String, Revision>,
    /// With their messages, newest first.
    stashes: Vec<(String, Revision)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LostRef {
    /// Its full name, or a stash's message.
    name: String,
    is_stash: bool,
    pub old: Revision,
    pub new: Option<Revision>,
    /// Where it was before the command went on to commit working files, which may be anyone's.
    pub beneath: Option<Revision>,
    pub is_undone: bool,
}

impl Vault {
    /// Git is asked only if its files have changed.
    pub fn look_at_refs(&mut self, project: &Project) -> Result<Vec<LostRef>> {
        let Some(git) = &project.git else { return Ok(Vec::new()) };
        let (mut stamp, mut contents, began) = (1, Vec::new(), Moment::now());
        for place in PLACES {
            walk(&git.common.join(place), &mut |path, stat| {
                // A stamp may not show a second write within one tick of the disk's clock.
                contents.extend(
                    (stat.kind() == FileKind::Regular && Moment::when_settled(stat) >= began)
                        .then(|| std::fs::read(path).ok()),
                );
                stamp = quick_hash((stamp, path, Stamp::of(stat)));
                true
            });
        }
        let stamp = quick_hash((stamp, contents));
        if stamp == self.refs.stamp {
            return Ok(Vec::new());
        }
        let list = |words: &[&str]| -> Result<Vec<_>> {
            let pair = |line: &str| {
                line.split_once(' ').and_then(|(id, name)| Some((name.to_owned(), Revision(id.parse().ok()?))))
            };
            Ok(project.git().args(words).line()?.lines().filter_map(pair).collect())
        };
        let mut named = BTreeMap::from_iter(list(&[
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/heads",
            "refs/tags",
            "refs/stash",
        ])?);
        let stashes = named.remove("refs/stash").map(|_| list(&["stash", "list", "--format=%H %gs"])).transpose()?;
        let before = std::mem::replace(&mut self.refs, Refs { stamp, named, stashes: stashes.unwrap_or_default() });
        let (now, mut lost) = (&self.refs, Vec::new());
        for (name, old) in before.named.iter().filter(|(name, old)| now.named.get(*name) != Some(old)) {
            let new = now.named.get(name).copied();
            let is_renamed =
                || new.is_none() && now.named.iter().any(|(other, id)| id == old && !before.named.contains_key(other));
            let has_only_gained =
                || new.is_some_and(|new| name.starts_with("refs/heads/") && project.contains(new.0, old.0));
            if !is_renamed() && !has_only_gained() {
                lost.push(LostRef {
                    name: name.clone(),
                    is_stash: false,
                    old: *old,
                    new,
                    beneath: None,
                    is_undone: false,
                });
            }
        }
        let dropped = before
            .stashes
            .into_iter()
            .rev()
            .filter(|(_, id)| now.stashes.iter().all(|(_, other)| other != id) && !was_applied(project, *id));
        lost.extend(dropped.map(|(name, old)| LostRef {
            name,
            is_stash: true,
            old,
            new: None,
            beneath: None,
            is_undone: false,
        }));
        Ok(lost)
    }

    /// A turn that has moved a branch off its commits may go on to commit there. `onto` says what a commit of its was made on.
    pub fn follow_refs(&mut self, turn: &str, onto: impl Fn(&Revision) -> Option<Revision>) {
        let own = self.events.iter_mut().filter(|event| event.turn().is_some_and(|it| it.id == turn));
        for lost in own.flat_map(|event| &mut event.refs).filter(|it| !it.is_undone) {
            let now = self.refs.named.get(&lost.name).copied().filter(|now| Some(*now) != lost.new);
            if std::iter::successors(now, &onto).take(100).any(|it| Some(it) == lost.new) {
                (lost.beneath, lost.new) = (lost.beneath.or(lost.new), now);
            }
        }
    }

    /// Says why not, if it stays as it is. With `is_dry_run` it only tells.
    pub fn put_ref_back(&mut self, project: &Project, lost: &LostRef, is_dry_run: bool) -> Result<(), &'static str> {
        let (git, old) = (|words: &[&str]| project.git().args(words).run().map(drop), lost.old.to_string());
        git(&["cat-file", "-e", &old]).map_err(|_| PRUNED)?;
        if lost.is_stash {
            let is_there = is_dry_run || self.refs.stashes.iter().any(|(_, id)| *id == lost.old);
            return if is_there {
                Ok(())
            } else {
                git(&["stash", "store", "-m", &lost.name, &old]).map_err(|_| "git refused")
            };
        }
        if self.refs.named.get(&lost.name) != lost.new.as_ref() {
            return Err(MOVED);
        }
        let (new, at) = (
            lost.new.map_or(String::new(), |new| new.to_string()),
            project.git().args(["for-each-ref", "--format=%(worktreepath)", &lost.name]).line(),
        );
        let update = || git(&["update-ref", "-m", "editgate: undo", &lost.name, &old, &new]);
        match at.unwrap_or_default() {
            _ if is_dry_run => Ok(()),
            place if place.is_empty() => update().map_err(|_| "git refused"),
            place if std::path::Path::new(&place).canonicalize().ok().as_ref() != Some(&project.root) => {
                Err("another work tree has it checked out")
            }
            _ => check_out(project, lost).and_then(|()| update().map_err(|_| "git refused")),
        }?;
        self.refs.named.insert(lost.name.clone(), lost.old);
        Ok(())
    }
}

/// Brings the index and the files to the old commit. What else is staged stays so.
fn check_out(project: &Project, lost: &LostRef) -> Result<(), &'static str> {
    let is_merging = project.git.as_ref().is_some_and(|git| {
        ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"].iter().any(|name| git.own.join(name).exists())
    });
    let Some(new) = lost.new.filter(|_| !is_merging) else { return Err("git is in the middle of a merge") };
    // With `-i` in the index alone, and with `-u` in the files too.
    let carry = |how, from: Revision, to: Revision| {
        let _ = project.git().args(["update-index", "-q", "--refresh"]).run();
        project.git().args(["read-tree", "-m", how, &from.to_string(), &to.to_string()]).run().is_ok()
    };
    let (from, in_the_way) = (lost.beneath.unwrap_or(new), Err("uncommitted changes are in the way"));
    if !carry("-i", new, from) {
        return in_the_way;
    }
    // After a soft or a mixed reset, the files are already as they were. Those that were then committed again may have changed since.
    let changed_by = |to: Revision| BTreeSet::from_iter(project.differing(Some(from.0), to.0).unwrap_or_default());
    let has_the_files = || has_all(project, Some(from), lost.old) || changed_by(lost.old).is_subset(&changed_by(new));
    if carry("-u", from, lost.old) || has_the_files() && carry("-i", from, lost.old) {
        return Ok(());
    }
    carry("-i", from, new);
    in_the_way
}

impl LostRef {
    /// Whether a later try would be refused for the same reason.
    pub fn is_final(why: &str) -> bool {
        [MOVED, PRUNED].contains(&why)
    }

    /// With the commit that it had.
    pub fn label(&self) -> String {
        let kinds = [("refs/heads/", "branch"), ("refs/tags/", "tag")];
        let named = kinds
            .into_iter()
            .filter(|_| !self.is_stash)
            .find_map(|(start, kind)| Some(format!("{kind} {}", self.name.strip_prefix(start)?)));
        format!("{} ({})", named.unwrap_or_else(|| format!("the stash \"{}\"", self.name)), self.old.short())
    }

    /// Whether no branch, tag or remote leads to its commit any more.
    pub fn is_orphaned(&self, project: &Project) -> bool {
        project.is_orphaned(self.old.0)
    }
}

impl Project {
    pub fn is_orphaned(&self, commit: gix::ObjectId) -> bool {
        let words =
            ["rev-list", "--max-count=1", &commit.to_string(), "--not", "--branches", "--tags", "--remotes", "HEAD"];
        self.git().args(words).line().is_ok_and(|line| !line.is_empty())
    }
}

fn was_applied(project: &Project, stash: Revision) -> bool {
    let parents = project.commits().map(|commits| commits.parents(stash.0)).unwrap_or_default();
    let untracked = parents.get(2).is_none_or(|files| has_all(project, None, Revision(*files)));
    !parents.is_empty() && untracked && has_all(project, Some(Revision(parents[0])), stash)
}

/// Whether the working files have all the changes from one commit to another.
fn has_all(project: &Project, from: Option<Revision>, to: Revision) -> bool {
    let from = from.map(|it| it.0);
    let (Ok(commits), Ok(paths)) = (project.commits(), project.differing(from, to.0)) else { return false };
    let side = |commit, path: &ProjectPath| {
        commits.state(commit, path).ok()?.and_then(|it| commits.checked_out(path, it).ok())
    };
    let bytes = |file: &Option<Content>| file.as_ref().map(|it| it.bytes.to_vec());
    paths.iter().all(|path| {
        match [side(from, path), side(Some(to.0), path), project.load(path).ok().flatten()].each_ref().map(bytes) {
            [Some(from), Some(to), Some(now)] => merge(&from, &now, &to, None, ["", ""]) == Merged::Clean(now.clone()),
            [_, to, now] => to == now,
        }
    })
}
