//! The top-level help, with the commands in groups. clap itself can only list them as one.

use std::fmt::Write;

use clap::Command;

pub(super) const GROUPS: [(&str, &[&str]); 8] = [
    ("Daily work", &["status", "review", "diff", "undo", "promote"]),
    ("Set up", &["init", "setup", "doctor"]),
    ("Look back and go back", &["log", "show", "blame", "sessions", "checkpoint", "restore"]),
    ("Check", &["verify", "check"]),
    (
        "Read and change files, as an agent does",
        &["read", "edit", "write", "insert", "append", "rm", "mv", "apply", "run", "record", "turn", "tx"],
    ),
    ("Serve agents", &["mcp", "call", "hook", "tools"]),
    ("Maintenance", &["gc", "sweep", "git", "breaker", "incidents"]),
    ("Documentation", &["completions", "man"]),
];

pub(super) fn grouped(command: Command) -> Command {
    let (heading, literal) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut listing = String::new();
    for (title, names) in GROUPS {
        let _ = writeln!(listing, "{heading}{title}:{heading:#}");
        for found in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let _ = writeln!(
                listing,
                "  {literal}{:12}{literal:#} {}",
                found.get_name(),
                found.get_about().unwrap_or_default()
            );
        }
        listing.push('\n');
    }
    command.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{listing}{heading}Options:{heading:#}\n{{options}}\n\n\
         `editgate help COMMAND` describes a command, with an example."
    ))
}

#[cfg(test)]
mod tests {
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
