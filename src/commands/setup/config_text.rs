//! The text of a first `.editgate.toml`. No I/O.

use super::init::{Choice, Style};
use super::proof::{Proof, Sight};
use super::propose::Proposal;
use super::stepwise::Pace;
use crate::base::VerifierStatus;
use crate::base::words::count;

const HEADER: &str = "\
# Settings for editgate. After changing them, `editgate doctor` tries every verifier.

# A change lands only if the verifiers whose `paths` it touches pass on a copy of the project that has the change.
# {files} stands for the changed files. `fix = true` marks a formatter, whose rewrite joins the change.
# With `only_new`, only the failures that a change brings count.
";

const STEPWISE: &str = "\
# With `on_fail = \"hold\"`, a change that fails waits for the changes that fix it.
# With `when = \"finish\"`, a verifier runs once a piece of work is complete, not for each change.
";

const EXAMPLE: &str = "
# [[verify]]
# run = \"make check\"
# paths = [\"src\"]
";

const RECOVERY: &str = "
# An edit of a file that changed since it was read is merged, where that is safe.
[recovery]
mode = \"on\"
";

const FOOTER: &str = "
# [paths]
# protect = [\"*.lock\"]  # may be read, not changed
# hide = [\".env\"]       # neither
";

pub(super) fn config_text(style: Style, choices: &[Choice], tests: &[Proposal]) -> String {
    let if_stepwise = |text| if style == Style::Stepwise { text } else { "" };
    let mut text = HEADER.to_owned() + if_stepwise(STEPWISE);
    text.extend(choices.iter().map(chosen));
    for proposal in tests {
        let note = "The tests. They run once a piece of work is complete.";
        let keys = "only_new = true\nwhen = \"finish\"\n";
        text += &commented(note, &(table(proposal, &proposal.commands[0]) + keys));
    }
    text += if choices.iter().any(Choice::is_active) { "" } else { EXAMPLE };
    text + if_stepwise(RECOVERY) + FOOTER
}

fn chosen(choice: &Choice) -> String {
    let mut table = table(&choice.proposal, &choice.proof.report.command);
    table += if choice.only_new { "only_new = true\n" } else { "" };
    table.extend(choice.pace.map(|pace| format!("{}\n", pace.setting())));
    let found = format!("For {:?}.", choice.proposal.found.as_str());
    if !choice.is_active() {
        return commented(&format!("{found} When it was tried, it {}.", fault(&choice.proof)), &table);
    }
    let old = match choice.proof.old_findings {
        0 => String::new(),
        old => format!(" It had {} when this was written.", count(old, "finding")),
    };
    let pace = match choice.pace {
        _ if choice.always_waits() => " It runs once a piece of work is complete.",
        Some(Pace::Hold(_)) => " A warm run took under 2 seconds.",
        Some(Pace::Finish(_)) => " A warm run took 2 seconds or more.",
        None if choice.proposal.role.is_syntax() => " Broken syntax is refused at once.",
        None => "",
    };
    format!("\n# {found}{old}{pace}\n{table}")
}

/// Completes "it ...", for a verifier that is not sound.
fn fault(proof: &Proof) -> &'static str {
    match (proof.sight, proof.report.status) {
        (Sight::Fails, VerifierStatus::Unavailable) => "could not be started",
        (Sight::Fails, VerifierStatus::Timeout) | (Sight::HangsOnSpoiled, _) => "ran out of time",
        (Sight::Fails, _) if proof.old_findings == 0 => "failed, with no finding that can be read",
        (Sight::Fails, _) => "failed",
        _ => "did not notice broken files",
    }
}

fn table(proposal: &Proposal, command: &str) -> String {
    let [name, run, dir] = [proposal.name.as_str(), command, proposal.dir.as_str()].map(toml::Value::from);
    let dir = if proposal.dir.is_root() { String::new() } else { format!("dir = {dir}\n") };
    format!("[[verify]]\nname = {name}\n{dir}run = {run}\npaths = {}\n", toml::Value::from(proposal.paths.clone()))
}

fn commented(note: &str, table: &str) -> String {
    [note].into_iter().chain(table.lines()).fold("\n".to_owned(), |text, line| text + "# " + line + "\n")
}
