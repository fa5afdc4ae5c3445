//! `init`: writes a first `.editgate.toml`, with verifiers that it has tried in the stage.

use std::fmt::Write;

use super::doctor::{Proof, StageFacts};
use super::propose::{Proposal, Weight, propose};
use crate::disk;
use crate::error::{IoContext, ProjectError, Result};
use crate::gate::Gate;
use crate::log::OrLog;
use crate::project::config::Verifier;
use crate::project::{CONFIG_FILE, Mode, Patterns, Project, Version};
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

pub(crate) struct Initialised {
    pub version: Version,
    pub stage: StageFacts,
    /// Each verifier that was tried, by name. One without a proof did not pass, and is commented out.
    pub verifiers: Vec<(String, Option<Proof>)>,
}

pub(crate) fn init(gate: &Gate) -> Result<Initialised> {
    let project = &gate.project;
    if project.root.join(CONFIG_FILE).symlink_metadata().is_ok() {
        return Err(ProjectError::AlreadyInitialised.into());
    }
    let mut stage = Stage::enter(project, &gate.control)?;
    let proposals = propose(&project.root, &stage.warm()?);
    let (facts, mut text, mut verifiers) = (StageFacts::of(project, &stage), HEADER.to_owned(), Vec::new());
    for proposal in &proposals {
        if proposal.weight == Weight::Suggested {
            let note = "The tests, if they are quick. With \"warn\", a failure is reported and the change still lands.";
            text += &commented(note, &(table(proposal, &proposal.commands[0]) + "on_fail = \"warn\"\n"));
            continue;
        }
        match try_out(proposal, &mut stage)? {
            (_, Proof::NoFiles) => {}
            (command, Proof::Fails(_)) if proposal.weight == Weight::IfPassing => {
                text += &commented("This did not pass when it was tried.", &table(proposal, command));
                verifiers.push((proposal.name.clone(), None));
            }
            (command, proof) => {
                let _ = write!(text, "\n{}", table(proposal, command));
                verifiers.push((proposal.name.clone(), Some(proof)));
            }
        }
    }
    text += if verifiers.iter().all(|(_, proof)| proof.is_none()) { EXAMPLE } else { "" };
    text += FOOTER;
    create_config(project, &text)?;
    Ok(Initialised { version: Version::of(project.hash, text.as_bytes()), stage: facts, verifiers })
}

/// Past the write path, which would start a history for it.
fn create_config(project: &Project, text: &str) -> Result<()> {
    let dir = &project.dir;
    let file = match dir.create_new(CONFIG_FILE, Mode::of_new_file().permissions()) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
            return Err(ProjectError::AlreadyInitialised.into());
        }
        other => other.cannot(format_args!("create {CONFIG_FILE}"))?,
    };
    let written = disk::write_all(&file, text.as_bytes()).and_then(|()| disk::sync(&file));
    if written.is_err() {
        dir.remove_file(CONFIG_FILE).or_log("remove the unfinished config");
    }
    written.cannot(format_args!("write {CONFIG_FILE}"))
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
