//! The gate around edits that an agent's host writes itself: judged before, recorded after, verified at the end.
//!
//! Nothing here writes a working file. What one hook leaves for the next is kept in the session's notes.

mod judge;
mod record;
mod stop;

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Gate, SessionId};
use crate::control::Control;
use crate::outcome::{Code, Outcome, Result, VerifierReport, Warning};
use crate::project::config::{HookMoment, Verifier};
use crate::project::{Config, Project, ProjectPath, State};
use crate::request::ReadRequest;

/// A host also reads through its shell, which no hook sees, and has no way to lift a guard.
const ALWAYS_LIFTED: [Code; 3] = [Code::NotRead, Code::PartialRead, Code::AlreadyFailing];

/// One file of an edit that passed, and that the host has yet to write.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Passed {
    call_id: Option<String>,
    before: Option<State>,
    after: Option<State>,
    lifted: Vec<Code>,
    verifiers: Vec<VerifierReport>,
    warnings: Vec<Warning>,
}

fn passed_note(path: &ProjectPath) -> String {
    format!("passed {path}")
}

fn moment_of(verifier: &Verifier) -> HookMoment {
    // A verifier of the whole tree would refuse the first half of every change that takes two edits.
    let judges_one_edit = crate::stage::takes_files(verifier) && !verifier.fix;
    verifier.hook.unwrap_or(if judges_one_edit { HookMoment::Edit } else { HookMoment::Stop })
}

impl Gate {
    /// A gate that has only the verifiers that `moment` may need.
    pub fn open_for_host(cwd: &Path, session: SessionId, control: Control, moment: HookMoment) -> Result<Gate> {
        let project = Project::discover_with(cwd, |root| {
            let mut config = Config::load(root)?;
            config.guard.allow.extend(ALWAYS_LIFTED);
            config.guard.never_allow.retain(|code| !ALWAYS_LIFTED.contains(code));
            config.verify.retain(|verifier| moment == HookMoment::Stop || moment_of(verifier) == moment);
            Ok(config)
        })?;
        Ok(Gate::of(project, session, control))
    }

    /// A host shows images and text in any encoding, which the gate can only take as bytes.
    pub fn note_host_read(&self, request: &ReadRequest) -> Result<Outcome> {
        match self.read(request) {
            Err(error) if matches!(error.code(), Code::Binary | Code::Encoding) => {
                self.read(&ReadRequest { raw: true, ..request.clone() })
            }
            other => other,
        }
    }
}
