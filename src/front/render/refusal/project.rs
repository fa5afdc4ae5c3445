//! Refusals about the project, its config and its files.

use super::say;
use crate::base::ProjectError::{self, *};
use crate::base::Protection;
use crate::base::words::{count, one_line};
use crate::front::render::{FileReport, Frontend, Outcome};
use crate::repo::project::CONFIG_FILE;

pub(super) fn words(error: &ProjectError, to: Frontend<'_>) -> Outcome {
    match error {
        NoProject(cwd) => say(
            format!("{} is in no git work tree, and under no {CONFIG_FILE}", cwd.display()),
            "Change to the project (or pass -C DIR), or run `editgate init` to make this directory one.",
        ),
        NotADirectory(path) => {
            say(format!("{} is not a directory", path.display()), "Name a directory inside the project.")
        }
        ConfigUnreadable(why) => say(format!("{CONFIG_FILE}: {why}"), "Make it a readable text file, or remove it."),
        ConfigInvalid { why, line: None } => say(format!("{CONFIG_FILE}: {why}"), format!("Correct {CONFIG_FILE}.")),
        ConfigInvalid { why, line: Some((line, text)) } => {
            say(format!("{CONFIG_FILE} line {line}: {why}"), format!("Correct line {line} of {CONFIG_FILE}."))
                .text(format!("{line:>6}\t{}", one_line(text)))
                .field("line", line)
        }
        BaseConfigNotAFile => say(format!("{CONFIG_FILE} in BASE is not a file"), "Make it one."),
        SettingsInvalid { path, why } => say(
            format!("cannot change {path}: {why}"),
            format!("Correct {path}, or move it away, then run this again."),
        ),
        NoUserSettings { is_of_a_host: true } => say(
            "the directory of the user's settings is not known",
            "Set HOME, and the host's own variable if it has one, to an absolute path.",
        ),
        NoUserSettings { .. } => {
            say("only an agent's host can be set up for all projects", "Run it without --user, in each project.")
        }
        BadPath(fault) => say(format!("the path {fault}"), "Give the path of a file in the project."),
        Unresolvable { given, cause } => {
            say(format!("cannot resolve {given}: {cause}"), "Fix the link, or name the file itself.")
        }
        Outside { given, root } => {
            say(format!("{given} leads outside the project"), format!("Name a path under {}.", root.display()))
        }
        NameNotUtf8(given) => say(format!("{given} leads to a name that is not UTF-8"), "Rename it to a UTF-8 name."),
        Protected { path, by } => {
            const ASK: &str = "Work on other files, or ask the project's owner to change [paths] in .editgate.toml.";
            let (why, next_action) = match by {
                Protection::Internal => (
                    "it belongs to git or to the history",
                    "Work on the project's files; git and editgate have commands for their own.",
                ),
                Protection::Settings => {
                    ("it configures editgate", "Work on other files, and ask the project's owner to make this change.")
                }
                Protection::Hidden => ("[paths] hide covers it", ASK),
                Protection::Protected => ("[paths] protect covers it", ASK),
                Protection::NotWritable => ("[paths] write does not cover it", ASK),
            };
            say(format!("{path} is protected: {why}"), next_action)
        }
        OnlyThePerson(command) => say(
            format!("`editgate {command}` is not for an agent to run"),
            "Ask your user to run it in a terminal of their own.",
        ),
        IsDirectory(path) => say(format!("{path} is a directory"), "Name a file in it."),
        IsSpecial(path) => say(format!("{path} is a pipe, a socket or a device"), "Name a regular file."),
        FileTooLarge { path, bytes, max_bytes } => say(
            format!("{path}: {bytes} bytes is over the limit of {max_bytes}"),
            "Use a tool made for files of that size, or have max_file_bytes raised in .editgate.toml.",
        ),
        UnknownEncoding { path, label, why } => say(
            format!("{path} has working-tree-encoding={label}: {why}"),
            to.pick(
                "Name its encoding with --encoding NAME, or under [encodings] in .editgate.toml.",
                "Name its encoding in the \"encoding\" field, or under [encodings] in .editgate.toml.",
            ),
        ),
        NothingToRead => say("no file is named", "Give the path of a file or a directory."),
        LeftOut(path) => say(
            format!("git tracks something at {path} that this sparse checkout leaves out"),
            format!(
                "Run `git sparse-checkout add {}` in the project's root first.",
                crate::base::words::shell_quoted(path.ancestors().last().as_ref().unwrap_or(path).as_str())
            ),
        ),
        NotThereToRead { path, rev } => match rev {
            Some(rev) => say(
                format!("{path} is not in revision {rev}"),
                "Check the path, or find a revision that has it with `log`.",
            ),
            None => say(
                format!("{path} does not exist"),
                "Check the path by reading its directory, or create the file with `write`.",
            ),
        }
        .with_files([FileReport::new(path, None)]),
        NoSuchLine { path, line, line_count } => say(
            format!("{path} has {}, so there is no line {line}", count(*line_count, "line")),
            format!("Ask for lines within 1:{}.", line_count.max(&1)),
        ),
        AlreadyInitialised => say(
            format!("{CONFIG_FILE} already exists, and stays as it is"),
            "Run `editgate doctor` to try its verifiers. For a new one, move it away first.",
        ),
    }
}
