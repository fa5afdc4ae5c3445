//! What git's subcommands do: nothing, change the paths that they name, or lead to a commit or a push.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::among;
use super::arguments::{Arguments, hides_options, may_have};
use super::target::{How, Reach};
use super::walk::Walk;
use super::words::{UNKNOWN_WORDS, is_literal, wild};

const READERS: &str = "blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files diff-index \
    diff-tree for-each-ref grep log ls-files ls-tree merge-base name-rev range-diff rev-list rev-parse shortlog show \
    show-ref status version";

/// Subcommands that only read if one of these words comes first. `.` stands for no word.
const READERS_WITH: &[(&str, &str)] = &[
    ("stash", "list show"),
    ("worktree", "list"),
    ("remote", ". -v get-url"),
    ("reflog", ". show"),
    ("submodule", ". status"),
    ("config", "get list -l --list --get --get-all --get-regexp"),
];

/// With only these options, `branch` and `tag` list. The first ones make an operand a pattern or a commit.
const LISTING: &str = "-l --list --contains --no-contains --merged --no-merged --points-at";
const LISTING_STYLE: &str = "-a -r -v -n --all --remotes --verbose --show-current --sort --format --color --no-color";

const COMMIT_VALUES: &str = "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer --cleanup \
    --reuse-message --reedit-message --template --pathspec-from-file";
const MAX_STEPS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum GitAction {
    Add,
    Commit,
    Push,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GitStep {
    pub action: GitAction,
    /// None if the text does not say, or points git at another repository or index.
    pub directory: Option<PathBuf>,
    /// Without their values, and with bundles taken apart: `-am text` is `-a` and `-m`.
    pub options: Vec<String>,
    /// Pathspecs, or a remote and refspecs. None if the shell has yet to expand one.
    pub operands: Option<Vec<String>>,
    /// Something that is no such step may write before it, so the files are not yet as it will find them.
    pub follows_writer: bool,
}

impl Walk {
    pub fn git(&mut self, words: &[String], input: &str) {
        let (global, rest) = Arguments::leading(words, "-C -c --git-dir --work-tree --namespace");
        global.values("-C --work-tree").iter().for_each(|directory| self.enter(directory));
        self.reading.may_write |= !global.has_only("-C -P --no-pager --no-optional-locks --version")
            || words[..words.len() - rest.len()].iter().any(|word| word.contains(UNKNOWN_WORDS));
        let Some((subcommand, words)) = rest.split_first() else { return };
        let (action, valued) = match subcommand.as_str() {
            "add" | "stage" => (GitAction::Add, ""),
            "commit" => (GitAction::Commit, COMMIT_VALUES),
            "push" => (GitAction::Push, "-o --push-option --repo"),
            "apply" | "am" => {
                self.doubt();
                return self.patch(input);
            }
            _ if only_reads(subcommand, words) => return,
            _ => {
                let before = if self.spend(100 * self.reading.targets.len()) {
                    self.reading.targets.clone()
                } else {
                    Default::default()
                };
                self.git_writer(subcommand, words);
                if !among(subcommand, "clean worktree")
                    || subcommand == "clean" && !Arguments::new(words, "-e").has("-x -X")
                {
                    let new = self.reading.targets.difference(&before).map(|target| target.paths.clone());
                    self.reading.spares_ignored.extend(Vec::from_iter(new));
                }
                return self.reading.runs_git = true;
            }
        };
        self.reading.may_write = true;
        // Its hooks may run anything.
        self.reading.runs_others |= action != GitAction::Add;
        self.reading.runs_git |= action == GitAction::Commit;
        let arguments = Arguments::new(words, valued);
        if arguments.has("--dry-run --help") || (action != GitAction::Commit && arguments.has("-n")) {
            return;
        }
        let is_elsewhere = global.has("--git-dir --work-tree")
            || ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().any(|name| self.variables.contains_key(*name));
        let directory = self.absolute(".").filter(|path| is_literal(path) && !is_elsewhere).map(PathBuf::from);
        self.reading.git.push(GitStep {
            action,
            directory,
            operands: arguments.operands.iter().map(|word| is_literal(word).then(|| (*word).into())).collect(),
            options: arguments.options.into_iter().map(|(name, _)| name).collect(),
            follows_writer: self.has_written,
        });
        self.reading.is_incomplete |= self.reading.git.len() > MAX_STEPS;
        self.reading.git.truncate(MAX_STEPS);
    }

    /// One that names no path, such as `stash` or `reset --hard`, gets no target: it would claim every file.
    fn git_writer(&mut self, subcommand: &str, words: &[String]) {
        self.doubt();
        let arguments = Arguments::new(words, "-b -B -e -m -s --exclude --message --source --output");
        self.write_all(&arguments.values("--output"), How::Overwritten, Reach::Itself);
        let after_dashes = words.iter().position(|word| word == "--").map(|at| words.len() - at - 1);
        let operands = &arguments.operands[..];
        let pathspecs = after_dashes.map(|count| &operands[operands.len().saturating_sub(count)..]);
        let (paths, how) = match (subcommand, operands) {
            _ if arguments.has("-n --dry-run --cached") => return,
            ("mv", _) => return self.transfer("mv", words),
            ("worktree", ["remove", path]) => {
                return self.write(
                    path,
                    How::Removed,
                    if arguments.has("-f --force") { Reach::Tree } else { Reach::Part },
                );
            }
            ("rm", _) => (operands, How::Removed),
            ("clean", []) => (&["."][..], How::Removed),
            ("clean", _) => (operands, How::Removed),
            ("restore", _) if arguments.has("-S --staged") && !arguments.has("-W --worktree") => return,
            // A branch is taken for a path too, which is harmless where there is no such path.
            ("restore" | "checkout", _) if !arguments.has("-b -B") => (pathspecs.unwrap_or(operands), How::Overwritten),
            ("stash", _) => (pathspecs.unwrap_or_default(), How::Changed),
            _ => return,
        };
        for path in paths {
            self.write(&path.chars().map(wild).collect::<String>(), how, Reach::Part);
            self.write(path, how, Reach::Part);
        }
    }
}

fn only_reads(subcommand: &str, words: &[String]) -> bool {
    if among(subcommand, "branch tag") {
        let arguments = Arguments::new(words, "--sort --format");
        return arguments.has_only(&format!("{LISTING} {LISTING_STYLE}"))
            && (arguments.operands.is_empty() || arguments.has(LISTING))
            && !hides_options(words);
    }
    let first = words.first().map_or(".", String::as_str);
    let is_listed = |(name, firsts): &(&str, &str)| *name == subcommand && among(first, firsts);
    (among(subcommand, READERS) || READERS_WITH.iter().any(is_listed))
        && (subcommand != "remote" || first != "-v" || words.len() == 1)
        && !may_have(words, "--output --ext-diff --help")
        && !(subcommand == "grep" && may_have(words, "-O --open-files-in-pager"))
}
