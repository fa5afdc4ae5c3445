//! A change to one file, and which of several changes are renames. No I/O.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::base::disk::Attributes;
use crate::base::{Content, ProjectPath, State};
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

/// The files that were created with the very bytes of one that was removed, each with that one, by their places in
/// `files`. No removed file is given twice.
pub(crate) fn exact_renames<T>(
    files: &[T],
    states: impl Fn(&T) -> (Option<State>, Option<State>),
) -> BTreeMap<usize, usize> {
    let (mut removed, mut created) = (HashMap::<_, VecDeque<_>>::new(), Vec::new());
    for (at, file) in files.iter().enumerate() {
        match states(file) {
            (Some(before), None) => removed.entry(before.version).or_default().push_back(at),
            (None, Some(after)) => created.push((at, after.version)),
            _ => {}
        }
    }
    created.into_iter().filter_map(|(at, version)| Some((at, removed.get_mut(&version)?.pop_front()?))).collect()
}
