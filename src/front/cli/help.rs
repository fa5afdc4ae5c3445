//! The top-level help, with the commands in groups. clap itself can only list them as one.

use std::fmt::Write;

use clap::Command;

pub(super) const GROUPS: [(&str, &[&str]); 8] = [
    ("Daily work", &["status", "review", "diff", "log", "undo", "redo", "promote"]),
    ("Set up", &["setup", "init", "trust", "doctor", "uninstall"]),
    ("Look back and go back", &["show", "blame", "sessions", "checkpoint", "restore"]),
    ("Check", &["verify", "check"]),
    (
        "Read and change files, as an agent does",
        &["read", "edit", "write", "insert", "append", "rm", "mv", "apply", "run", "record", "turn", "tx"],
    ),
    ("Serve agents", &["mcp", "call", "hook", "tools"]),
    ("Maintenance", &["gc", "sweep", "git", "breaker", "incidents"]),
    ("Documentation", &["completions", "man"]),
];

/// `-h` has only the first groups, so that it fits one screen.
const SHORT_GROUPS: usize = 2;

/// Commands that people try, and what they are after.
pub(super) const NEAR_MISSES: [(&str, &str); 8] = [
    (
        "revert rewind back",
        "`editgate undo --turn` takes back the last prompt's work, and `editgate undo REV` one revision.",
    ),
    ("reset checkout discard", "`editgate restore HEAD` takes back all of the agents' uncommitted work."),
    ("reject accept approve keep", "`editgate review` lets you keep or reject each hunk."),
    (
        "history turns list ls",
        "`editgate log --turns` lists what was done for each prompt, and `editgate log` each revision.",
    ),
    ("install start enable", "`editgate setup` sets up this project and your agents."),
    ("remove disable deinit", "`editgate uninstall` takes editgate out of this project."),
    ("test lint", "`editgate verify` runs the project's checks."),
    ("stash snapshot save", "`editgate checkpoint NAME` saves the state of the project under a name."),
];

pub(super) fn grouped(command: Command) -> Command {
    let (heading, literal) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let listing = |groups: &[(&str, &[&str])]| {
        let mut listing = String::new();
        for (title, names) in groups {
            let _ = writeln!(listing, "{heading}{title}:{heading:#}");
            for found in names.iter().filter_map(|name| command.find_subcommand(name)) {
                let about = found.get_about().unwrap_or_default();
                let _ = writeln!(listing, "  {literal}{:11}{literal:#} {about}", found.get_name());
            }
            listing.push('\n');
        }
        listing
    };
    let short = listing(&GROUPS[..SHORT_GROUPS])
        + "`editgate --help` lists all commands, and `editgate COMMAND -h` describes one.";
    let long = listing(&GROUPS).trim_end().to_owned();
    let template = "{about-with-newline}\n{usage-heading} {usage}{after-help}";
    let options = command.clone().help_template("{options}").render_long_help();
    let long = format!(
        "{long}\n\n{heading}Options:{heading:#}\n{}\n`editgate help COMMAND` describes a command, with an example.",
        options.ansi()
    );
    command.after_help(short).after_long_help(long).help_template(template)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_short_help_fits_one_screen() {
        let mut all = super::super::definition().term_width(80);
        all.build();
        let commands =
            [all.clone()].into_iter().chain(all.get_subcommands().filter(|it| it.get_name() != "help").cloned());
        let heights =
            commands.map(|it| (it.get_name().to_owned(), it.term_width(80).render_help().to_string().lines().count()));
        assert_eq!(Vec::from_iter(heights.filter(|(_, rows)| *rows > 23)), []);
    }

    #[test]
    fn every_command_is_in_a_group() {
        for command in super::super::definition().get_subcommands() {
            assert!(
                super::GROUPS.iter().any(|(_, names)| names.contains(&command.get_name())),
                "{}",
                command.get_name()
            );
        }
    }
}
