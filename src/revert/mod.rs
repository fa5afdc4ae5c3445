//! `undo` and `restore`. Both add a revision and obey the path policy, and both skip the content guards and the verifiers.

mod from_commit;
mod restore;
mod reversal;
mod undo;

pub(crate) use restore::restore;
pub(crate) use undo::undo;

use crate::error::Result;
use crate::project::{Access, Content, DiskEntry, Project, ProjectPath};

/// The working file that would be replaced. A directory is none, and the landing decides whether it can go.
fn to_replace(project: &Project, path: &ProjectPath) -> Result<Option<Content>> {
    project.permit(path, Access::Write)?;
    match project.inspect(path)? {
        DiskEntry::Directory => Ok(None),
        entry => Ok(project.file_in(entry, path)?.map(|file| file.content)),
    }
}
