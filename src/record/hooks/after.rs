//! After a command: the verifiers that would have judged the same change as an edit.

use std::collections::BTreeMap;

use super::told::Told;
use super::waits_for_stop;
use crate::base::{Notice, Result, Revision, TO_MEND};
use crate::content::change::Change;
use crate::gate::Gate;
use crate::repo::history::{History, Record};
use crate::repo::project::config::OnFail;
use crate::verify::stage::{self, Blame, Scope, Stage};

/// Beyond this, the command is a generator's or a formatter's, and Stop will see to it.
const MAX_FILES: usize = 200;

/// Gives what the agent is to know. It does not wait for another's verifier.
pub(crate) fn judge_command(gate: &Gate, history: &History, revisions: &[(Revision, Record)]) -> Result<Vec<Notice>> {
    let (project, mut changes) = (&*gate.project, BTreeMap::<_, Change>::new());
    let mut due =
        Vec::from_iter(project.config.verify.iter().filter(|it| !waits_for_stop(it) && it.on_fail != OnFail::Warn));
    let files = revisions.iter().filter(|(_, record)| !record.is_uncertain()).flat_map(|(_, record)| &record.files);
    let files = Vec::from_iter(files.filter(|file| due.iter().any(|verifier| verifier.covers(file.path.as_str()))));
    for file in files.iter().filter(|_| files.len() <= MAX_FILES) {
        let change = history.change(&file.path, file.before, file.after)?;
        changes.entry(&file.path).and_modify(|earlier| earlier.after.clone_from(&change.after)).or_insert(change);
    }
    let changes = Vec::from_iter(changes.into_values());
    due.retain(|verifier| stage::applies(verifier, &changes));
    if due.is_empty() || !Stage::is_free(project) {
        return Ok(Vec::new());
    }
    let (mut stage, mut warnings) = (Stage::enter(project, &gate.control)?, Vec::new());
    let mut trial = stage.trial(&changes, Scope::Paths(&[]))?;
    for verifier in due {
        let Some(examined) = trial.examine(verifier, &changes)? else { continue };
        let Some((error, Blame::Work)) = examined.failure else { continue };
        let (verifier, output) = (examined.report.name, examined.report.output);
        warnings.push(Notice::VerifierFailed { code: TO_MEND, verifier, cause: error.into(), output });
        Told::note_failure(gate, history)?;
    }
    Ok(warnings)
}
