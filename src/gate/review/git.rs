//! `git`: git's own commands on the history, as long as they only read it.

use std::process::Command;

use crate::gate::Gate;
use crate::outcome::{Code, Error, Result};
use crate::project::git_command;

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

impl Gate {
    /// The command to run. It holds no lock, so a pager may stay open.
    pub fn git_on_history(&self, args: &[String]) -> Result<Command> {
        let words: Vec<_> =
            args.iter().map(String::as_str).skip_while(|word| HARMLESS_OPTIONS.contains(word)).collect();
        // Git takes any unambiguous start of a long option for it.
        let has = |rest: &[&str], option: &str| rest.iter().any(|word| word.len() > 2 && option.starts_with(word));
        let only_reads = match words.as_slice() {
            [] => return Err(Error::bad_request("no git command is given", "Add one, as in `editgate git log -p`.")),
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
            return Err(Error::new(
                Code::Protected,
                format!("`git {}` is not known to only read the history, which the gate alone writes", words.join(" ")),
                "Use a command that reads, such as log, show, diff, blame or push. `undo`, `restore`, `checkpoint` and `gc` change the history.",
            ));
        }
        let mut git = git_command(&self.project.cwd);
        git.arg("--git-dir").arg(self.history()?.path()).args(args);
        Ok(git)
    }
}
