//! A change to one file.

use crate::base::disk::Attributes;
use crate::base::file::{Content, State};
use crate::base::path::ProjectPath;
use crate::content::text::Encoding;

/// One file's part in a transaction. `None` is a missing file.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub path: ProjectPath,
    pub before: Option<Content>,
    pub after: Option<Content>,
    /// The working file that `after` was moved from, whose owner and extended attributes it keeps.
    pub moved_from: Option<ProjectPath>,
    /// For a file that is brought back: those that it had when it was removed.
    pub attributes: Option<Attributes>,
    /// The names by which the request reached it through links. Verifiers are chosen by these too.
    pub linked_as: Vec<ProjectPath>,
    /// The encoding that the request gave, over what the project declares.
    pub encoding: Option<Encoding>,
}

impl Change {
    pub fn new(path: ProjectPath, before: Option<Content>, after: Option<Content>) -> Change {
        Change { path, before, after, moved_from: None, attributes: None, linked_as: Vec::new(), encoding: None }
    }

    pub fn is_noop(&self) -> bool {
        self.before == self.after
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.path).chain(&self.linked_as).map(ProjectPath::as_str)
    }

    pub fn states(&self) -> (Option<State>, Option<State>) {
        (self.before.as_ref().map(Content::state), self.after.as_ref().map(Content::state))
    }
}
