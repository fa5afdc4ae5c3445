//! A path that is known to lie inside the project.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Relative to the project root, with `/`, and without `.`, `..` or empty components. The root itself is empty.
///
/// It says nothing of policy: a caller's path comes from `Project::resolve`, and a stored one passes `Project::permit`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ProjectPath(String);

impl ProjectPath {
    pub fn root() -> Self {
        ProjectPath(String::new())
    }

    /// Takes a path in normal form, as git and the gate's own records have them.
    pub fn new(path: &str) -> Option<Self> {
        let normal = path.split('/').all(|name| !matches!(name, "" | "." | "..")) && !path.contains('\0');
        (normal || path.is_empty()).then(|| ProjectPath(path.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The last component; `.` for the root.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(".")
    }

    /// The directory that holds it. The root is its own.
    pub fn parent(&self) -> ProjectPath {
        ProjectPath(self.0.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned())
    }

    /// The directories above it, outermost first, without the root.
    pub fn ancestors(&self) -> impl DoubleEndedIterator<Item = ProjectPath> {
        self.0.match_indices('/').map(|(end, _)| ProjectPath(self.0[..end].to_owned()))
    }

    pub fn join(&self, name: &str) -> Option<ProjectPath> {
        if self.is_root() { ProjectPath::new(name) } else { ProjectPath::new(&format!("{}/{name}", self.0)) }
    }

    /// Whether it is named like a file that a landing is about to swap in, or has displaced.
    pub fn is_temporary(&self) -> bool {
        self.name().starts_with(".editgate-") && self.0.ends_with(".tmp")
    }

    /// Whether it is `other`, or lies under it.
    pub fn is_within(&self, other: &ProjectPath) -> bool {
        other.is_root() || self.0.strip_prefix(&other.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl TryFrom<String> for ProjectPath {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        ProjectPath::new(&path).ok_or_else(|| format!("`{path}` is not a path inside a project"))
    }
}

impl fmt::Display for ProjectPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_root() { "." } else { &self.0 })
    }
}
