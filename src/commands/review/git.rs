//! `git`: git's own commands on the history, as long as they only read it.

use std::process::Command;

use crate::base::{HistoryError, Notice, Result};
use crate::gate::Gate;
use crate::repo::git::git_command;

/// Listed rather than their opposite, since git gains commands and users define aliases.
const READING: &[&str] = &[
    "--version",
    "annotate",
    "archive",
    "blame",
    "bundle",
    "cat-file",
    "cherry",
    "count-objects",
    "describe",
    "diff",
    "diff-tree",
    "fast-export",
    "for-each-ref",
    "format-patch",
    "fsck",
    "grep",
    "help",
    "log",
    "ls-remote",
    "ls-tree",
    "merge-base",
    "name-rev",
    "push",
    "range-diff",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-branch",
    "show-ref",
    "verify-pack",
    "version",
    "whatchanged",
];
const HARMLESS_OPTIONS: &[&str] = &["--no-pager", "-P", "--paginate", "-p", "--literal-pathspecs"];

/// The command to run. It holds no lock, so a pager may stay open.
pub(crate) fn git_on_history(gate: &Gate, args: &[String]) -> Result<Command> {
    let words: Vec<_> = args.iter().map(String::as_str).skip_while(|word| HARMLESS_OPTIONS.contains(word)).collect();
    // Git takes any unambiguous start of a long option for it.
    let has = |rest: &[&str], option: &str| rest.iter().any(|word| word.len() > 2 && option.starts_with(word));
    let only_reads = match words.as_slice() {
        [] => return Err(HistoryError::NoGitCommand.into()),
        ["fsck", rest @ ..] => !has(rest, "--lost-found"),
        ["bundle", rest @ ..] => !rest.contains(&"unbundle"),
        ["push", rest @ ..] => {
            !has(rest, "--set-upstream")
                && !rest.iter().any(|word| !word.starts_with("--") && word.starts_with('-') && word.contains('u'))
        }
        ["tag" | "branch", rest @ ..] => match rest {
            ["-l" | "--list", patterns @ ..] => !patterns.iter().any(|word| word.starts_with('-')),
            _ => rest.iter().all(|word| matches!(*word, "-v" | "-a" | "-n")) && words[..] != ["tag", "-a"],
        },
        [command, ..] => READING.contains(command),
    };
    if !only_reads {
        return Err(HistoryError::WritingGitCommand(words.join(" ")).into());
    }
    if matches!(words[..], ["push", ..] | ["bundle", "create", ..]) {
        let (history, mut prompts, mut commands, mut revisions) =
            (gate.history()?, std::collections::HashSet::new(), 0, 0);
        for (_, record) in history.walk(history.head()?)?.flatten() {
            prompts.extend(record.turn.filter(|turn| turn.label.is_some()).map(|turn| turn.id));
            (commands, revisions) = (commands + usize::from(record.command.is_some()), revisions + 1);
        }
        gate.warn(Notice::Pushing { revisions, prompts: prompts.len(), commands });
    }
    let mut git = git_command(&gate.project.cwd);
    git.arg("--git-dir").arg(gate.history()?.path()).args(args);
    Ok(git)
}
