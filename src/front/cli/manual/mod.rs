//! Completions and the manual page, made from the command line's definition.

#[cfg(test)]
mod reference;

use std::io;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::definition;
use super::help::GROUPS;
use crate::base::Code;

const EXIT_MEANINGS: [&str; 6] = [
    "Success",
    "A guard refused",
    "The request is wrong",
    "The caller's view is old",
    "Verification refused",
    "It could not act",
];

const ENVIRONMENT: [(&str, &str); 8] = [
    (
        "EDITGATE_SESSION",
        "The session, without --session. Next come CLAUDE_CODE_SESSION_ID, CODEX_THREAD_ID and GEMINI_SESSION_ID.",
    ),
    ("EDITGATE_DIR", "The directory that holds the history."),
    ("EDITGATE_CACHE_DIR", "The directory that holds the stages."),
    ("EDITGATE_LOCK_TIMEOUT", "How long to wait for another request before giving up as busy, such as 30s."),
    ("EDITGATE_ALLOW", "Findings that check overrides, with commas between them."),
    (
        "EDITGATE_LOG",
        "Logs waits and failures, also in the background: to this file if it is an absolute path, else to stderr.",
    ),
    ("EDITGATE_STAGE", "Set for verifiers, and for the command given to run."),
    ("NO_COLOR", "Turns off colour, unless --color always is given."),
];

pub(super) fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition(), "editgate", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page for all commands. clap_mangen would refer to a page for each, which `editgate man` could not print.
pub(super) fn page() -> io::Result<String> {
    let root = definition();
    // Without a date the fields after it would move up, and a real one would make the page differ from day to day.
    let top = Man::new(root.clone()).date("\"\"").manual("User Commands");
    let mut page = Vec::new();
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    Roff::new().control("SH", ["SYNOPSIS"]).text([roman(usage(&root))]).to_writer(&mut page)?;
    top.render_description_section(&mut page)?;
    top.render_options_section(&mut page)?;
    for (title, commands) in groups(&root) {
        Roff::new().control("SH", [&*title.to_uppercase()]).to_writer(&mut page)?;
        commands.iter().try_for_each(|command| describe(command, &mut page))?;
    }
    let mut lists = Roff::new();
    lists.control("SH", ["EXIT STATUS"]);
    for (status, meaning, codes) in exit_statuses() {
        lists
            .control("TP", [])
            .text([bold(status.to_string())])
            .text([roman(format!("{meaning}: {}.", codes.join(", ")))]);
    }
    lists.control("SH", ["ENVIRONMENT"]);
    for (name, meaning) in ENVIRONMENT {
        lists.control("TP", []).text([bold(name)]).text([roman(meaning)]);
    }
    lists.to_writer(&mut page)?;

    // Every piece starts with the same two lines, which define an apostrophe.
    let (page, preamble) = (String::from_utf8_lossy(&page), Roff::new().render());
    Ok(preamble.clone()
        + &page.replace(&preamble, "").lines().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>())
}

fn describe(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let name = command.get_bin_name().unwrap_or_default();
    Roff::new().control("SS", [name]).text([roman(usage(command))]).to_writer(page)?;
    let man = Man::new(command.clone());
    for section in [Man::render_description_section, Man::render_options_section] {
        let mut text = Vec::new();
        section(&man, &mut text)?;
        for line in String::from_utf8_lossy(&text).lines() {
            page.extend([if line.starts_with(".SH") { ".sp" } else { line }, "\n"].concat().bytes());
        }
    }
    let mut examples = Roff::new();
    examples.control("PP", []).control("nf", []);
    for line in command.get_after_help().map(ToString::to_string).unwrap_or_default().lines() {
        examples.text([roman(line)]);
    }
    examples.control("fi", []).to_writer(page)
}

/// clap_mangen's own synopsis leaves out the values that options take.
fn usage(command: &Command) -> String {
    command.clone().render_usage().to_string().trim_start_matches("Usage: ").to_owned()
}

/// The commands in the order of `--help`, each followed by its own subcommands, and with its full name.
fn groups(root: &Command) -> Vec<(&'static str, Vec<Command>)> {
    fn with_descendants(command: &Command, parent: &str) -> Vec<Command> {
        let name = format!("{parent} {}", command.get_name());
        let below = command.get_subcommands().flat_map(|inner| with_descendants(inner, &name));
        let own = command.clone().bin_name(&name).disable_help_flag(true).disable_help_subcommand(true);
        std::iter::once(own).chain(below).collect()
    }
    let commands = |names: &[&str]| {
        let found = names.iter().filter_map(|name| root.find_subcommand(name));
        found.flat_map(|command| with_descendants(command, root.get_name())).collect()
    };
    GROUPS.into_iter().map(|(title, names)| (title, commands(names))).collect()
}

fn exit_statuses() -> impl Iterator<Item = (u8, &'static str, Vec<&'static str>)> {
    (0..).zip(EXIT_MEANINGS).map(|(status, meaning)| {
        (
            status,
            meaning,
            Code::ALL.iter().filter(|code| code.exit_status() == status).map(|code| code.name()).collect(),
        )
    })
}
