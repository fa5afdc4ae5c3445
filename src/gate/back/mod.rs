//! The ways back. Both add a revision, obey the path policy, and skip the content guards and the verifiers.

mod from_commit;
mod restore;
mod reversal;
mod undo;

use super::Gate;
use crate::outcome::Result;
use crate::project::{Access, Content, Entry, ProjectPath};

impl Gate {
    /// The working file that a way back would replace. A directory is none, and the layout decides whether it can go.
    fn to_replace(&self, path: &ProjectPath) -> Result<Option<Content>> {
        self.project.permit(path, Access::Write)?;
        match self.project.inspect(path)? {
            Entry::Directory => Ok(None),
            entry => Ok(self.project.file_in(entry, path)?.map(|file| file.content)),
        }
    }
}
