//! `undo` and `restore`. Both add a revision and obey the path policy, and both skip the content guards and the verifiers.

mod from_commit;
mod restore;
mod reversal;
mod to_undo;
mod undo;

pub(crate) use restore::restore;
pub(crate) use undo::undo;

use crate::error::Result;
use crate::project::{Access, Content, DiskEntry, Project, ProjectPath};

/// The working file that would be replaced. A directory is none, and the landing decides whether it can go.
/// A command has no regard for the path policy, so what it changed may be put back.
fn to_replace(project: &Project, path: &ProjectPath, was_changed_by_a_command: bool) -> Result<Option<Content>> {
    project.permit(path, if was_changed_by_a_command { Access::Read } else { Access::Write })?;
    match project.inspect(path)? {
        DiskEntry::Directory => Ok(None),
        entry => Ok(project.file_in(entry, path)?.map(|file| file.content)),
    }
}
