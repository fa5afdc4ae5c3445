//! The gate around edits that an agent's host writes itself: judged before, recorded after, verified at the end.
//!
//! Nothing here writes a working file. What one hook leaves for the next is in the table of calls.

mod after;
mod commit;
pub(crate) mod habits;
mod hidden;
mod judge;
mod record;
mod stop;
mod told;

use std::path::Path;

use crate::base::{Guard, Result};
use crate::gate::Caller;
use crate::repo::project::Project;
use crate::repo::project::config::{HookMoment, Verifier, When};

pub(crate) use after::judge_command;
pub(crate) use commit::judge_commits;
pub(crate) use hidden::refuse_hidden;
pub(crate) use judge::{judge_edit, judge_paths};
pub(crate) use record::{is_written, record_edit, record_written};
pub(crate) use stop::verify_work;
pub(crate) use told::Told;

/// A host also reads through its shell, which no hook sees, and has no way to lift a guard.
const ALWAYS_LIFTED: [Guard; 3] = [Guard::NotRead, Guard::PartialRead, Guard::AlreadyFailing];

/// Whether it is left out when the host makes an edit.
fn waits_for_stop(verifier: &Verifier) -> bool {
    // A verifier of the whole tree would refuse the first half of every change that takes two edits.
    let judges_one_edit = crate::verify::stage::takes_files(verifier) && !verifier.fix;
    verifier.when == When::Finish || verifier.hook.map_or(!judges_one_edit, |moment| moment == HookMoment::Stop)
}

/// The project as hooks see it. Before an edit, it has only the verifiers that judge one.
pub(crate) fn project_at(caller: &Caller, cwd: &Path, is_before_edit: bool) -> Result<Project> {
    Project::discover_with(cwd, |root| {
        let mut config = caller.obeys.load(root)?;
        config.guard.allow.extend(ALWAYS_LIFTED);
        config.guard.never_allow.retain(|guard| !ALWAYS_LIFTED.contains(guard));
        config.verify.retain(|verifier| !(is_before_edit && waits_for_stop(verifier)));
        Ok(config)
    })
}
