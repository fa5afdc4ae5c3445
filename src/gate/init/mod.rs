//! `init`: writes a first `.editgate.toml`, with verifiers that it has tried in the stage.

mod propose;

use std::fmt::Write;

use propose::{Proposal, Weight, propose};

use super::Gate;
use super::doctor::{Proof, row};
use crate::disk;
use crate::outcome::{Code, Error, FileReport, IoContext, Outcome, Result, count};
use crate::project::config::Verifier;
use crate::project::{CONFIG_FILE, Mode, Patterns, Version};
use crate::stage::Stage;

const HEADER: &str = "\
# Settings for editgate. After changing them, `editgate doctor` tries every verifier.

# A change lands only if the verifiers whose `paths` it touches pass on a copy of the project that has the change.
# {files} stands for the changed files. `fix = true` marks a formatter, whose rewrite joins the change.
";

const EXAMPLE: &str = "
# [[verify]]
# run = \"make check\"
# paths = [\"src\"]
";

const FOOTER: &str = "
# [paths]
# protect = [\"*.lock\"]  # may be read, not changed
# hide = [\".env\"]       # neither

# [stage]
# include = [\".env\"]    # ignored files that verifiers need
";

impl Gate {
    pub fn init(&self) -> Result<Outcome> {
        let project = &self.project;
        if project.root.join(CONFIG_FILE).symlink_metadata().is_ok() {
            return Err(already_there());
        }
        let mut stage = self.enter_stage()?;
        let proposals = propose(&project.root, &stage.warm()?);
        let mut outcome = self.describe_stage(&stage, Outcome::ok(""));
        let (mut text, mut active) = (HEADER.to_owned(), 0);
        for proposal in &proposals {
            if proposal.weight == Weight::Suggested {
                let note =
                    "The tests, if they are quick. With \"warn\", a failure is reported and the change still lands.";
                text += &commented(note, &(table(proposal, &proposal.commands[0]) + "on_fail = \"warn\"\n"));
                continue;
            }
            match try_out(proposal, &mut stage)? {
                (_, Proof::NoFiles) => {}
                (command, Proof::Fails(_)) if proposal.weight == Weight::IfPassing => {
                    text += &commented("This did not pass when it was tried.", &table(proposal, command));
                    outcome = outcome
                        .text(row("verifier", &format!("{}: does not pass, so it is commented out", proposal.name)));
                }
                (command, proof) => {
                    let _ = write!(text, "\n{}", table(proposal, command));
                    outcome = proof.tell(&proposal.name, outcome);
                    active += 1;
                }
            }
        }
        text += if active == 0 { EXAMPLE } else { "" };
        text += FOOTER;
        self.create_config(&text)?;

        outcome.message = match active {
            0 => format!("wrote {CONFIG_FILE}, with no verifier: found no installed tool that suits; name one there"),
            _ => format!("wrote {CONFIG_FILE}, with {}", count(active, "verifier")),
        };
        outcome.files.push(FileReport::new(
            CONFIG_FILE,
            Some(Version::of(project.hash, text.as_bytes())),
            None::<Version>,
        ));
        Ok(Outcome { write_applied: true, ..outcome })
    }

    /// Not by the road, whose policy protects this file from every request.
    fn create_config(&self, text: &str) -> Result<()> {
        let dir = &self.project.dir;
        let file = match dir.create_new(CONFIG_FILE, Mode::of_new_file().permissions()) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => return Err(already_there()),
            other => other.cannot(format_args!("create {CONFIG_FILE}"))?,
        };
        let written = disk::write_all(&file, text.as_bytes()).and_then(|()| disk::sync(&file));
        written.inspect_err(|_| drop(dir.remove_file(CONFIG_FILE))).cannot(format_args!("write {CONFIG_FILE}"))
    }
}

/// The first command that passes and sees the stage; failing that, the first.
fn try_out<'p>(proposal: &'p Proposal, stage: &mut Stage<'_>) -> Result<(&'p str, Proof)> {
    let mut first = None;
    for command in &proposal.commands {
        let (name, paths) = (Some(proposal.name.clone()), Patterns::new(&proposal.paths).ok());
        match Proof::of(&Verifier { name, paths, ..Verifier::running(command) }, stage)? {
            proof @ Proof::Sees(_) => return Ok((command, proof)),
            proof => first = first.or(Some((command.as_str(), proof))),
        }
    }
    Ok(first.unwrap_or(("", Proof::NoFiles)))
}

fn table(proposal: &Proposal, command: &str) -> String {
    let [name, run] = [proposal.name.as_str(), command].map(toml::Value::from);
    format!("[[verify]]\nname = {name}\nrun = {run}\npaths = {}\n", toml::Value::from(proposal.paths.clone()))
}

fn commented(note: &str, table: &str) -> String {
    [note].into_iter().chain(table.lines()).fold("\n".to_owned(), |text, line| text + "# " + line + "\n")
}

fn already_there() -> Error {
    Error::new(
        Code::Exists,
        format!("{CONFIG_FILE} already exists, and stays as it is"),
        "Run `editgate doctor` to try its verifiers. For a new one, move it away first.",
    )
}
