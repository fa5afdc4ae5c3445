//! Checks that nothing a plan rests on has changed since the plan was made.

use crate::base::{ChangeError, HistoryError, Objection, Result};
use crate::content::change::Change;
use crate::content::guard::Permits;
use crate::gate::Gate;
use crate::gate::plan::{Checks, Plan, stale};
use crate::repo::history::Locked;
use crate::repo::project::{DiskEntry, Project, WorkingFile};

pub(in crate::gate) fn confirm(gate: &Gate, locked: &Locked<'_>, plan: &mut Plan) -> Result<()> {
    if let Some(expected) = plan.head
        && let head = locked.head()?
        && head != expected
    {
        return Err(HistoryError::HeadMoved { expected: expected.short(), head }.into());
    }
    let permits = (!matches!(plan.checks, Checks::Exempt(_))).then_some(&plan.permits);
    plan.changes
        .iter_mut()
        .chain(&mut plan.untouched)
        .try_for_each(|change| confirm_file(&gate.project, change, permits))
}

/// Refuses unless the file still has the change's old bytes and, given `permits`, may still be replaced. A new mode is
/// kept.
pub(in crate::gate) fn confirm_file(project: &Project, change: &mut Change, permits: Option<&Permits>) -> Result<()> {
    let file = file_now(project, change)?;
    let now = file.as_ref().map(|file| file.content.clone());
    if now.as_ref().map(|now| now.version) != change.before.as_ref().map(|before| before.version) {
        return Err(stale(project, &change.path, Some(change.before.clone()), now.as_ref()));
    }
    if let (Some(file), Some(permits), false) = (file, permits, change.is_noop()) {
        if let Some(why) = project.why_read_only(&change.path, &file) {
            return Err(ChangeError::ReadOnly { path: change.path.clone(), why }.into());
        }
        if file.has_other_names && change.after.as_ref().is_some_and(|after| !after.mode.is_symlink()) {
            permits.overrule(Objection::HardLink(change.path.clone()), &change.path)?;
        }
    }
    if let (Some(now), Some(before), Some(after)) = (&now, &change.before, &mut change.after)
        && after.mode == before.mode
    {
        after.mode = now.mode;
    }
    change.before = now;
    Ok(())
}

pub(super) fn file_now(project: &Project, change: &Change) -> Result<Option<WorkingFile>> {
    match project.inspect_expecting(&change.path, change.before.as_ref().as_slice())? {
        DiskEntry::Directory => Ok(None),
        entry => project.file_in(entry, &change.path),
    }
}
