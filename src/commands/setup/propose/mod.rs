//! Which verifiers suit a project, going by its files and by the tools that are installed. It only reads.

mod compiled;
mod node;
mod python;
mod survey;
mod tasks;
mod typescript;

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::ProjectPath;
use crate::base::words::shell_quoted;
use crate::repo::project::Patterns;
use survey::{Survey, upwards};

pub(super) use survey::{is_in_other_repository, is_sample};

/// Build output that stays in the stage from one run to the next. The tag makes it count as ignored in any project.
const CACHE: &str = ".editgate-cache";
const MAKE_CACHE: &str = "mkdir -p .editgate-cache && touch .editgate-cache/CACHEDIR.TAG";

#[derive(Debug)]
pub(crate) struct Proposal {
    pub name: String,
    pub role: Role,
    /// The file that shows that the project uses the tool.
    pub found: ProjectPath,
    pub dir: ProjectPath,
    /// Best first.
    pub commands: Vec<String>,
    pub paths: Vec<String>,
}

/// In the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Syntax,
    /// A syntax check that is wrong for some dialects, as node's is for JSX. It has to pass today.
    PlainSyntax,
    Linter,
    Compiler,
    /// A formatter's check, which only a stepwise config has. It has to pass today.
    Format,
    /// A test suite, which may be slow or reach the network. Only `--stepwise` runs it.
    Tests,
}

#[derive(Default)]
pub(super) struct Proposals {
    pub verifiers: Vec<Proposal>,
    /// The manifests of the parts that got none, because the project has too many.
    pub left_out: Vec<ProjectPath>,
    /// The programs that the project uses but that are not installed, each with a file that shows its use.
    pub missing: BTreeMap<String, ProjectPath>,
}

/// A row of the tables in the modules below.
struct Tool<'a> {
    name: &'a str,
    role: Role,
    sources: &'a [&'a str],
    /// Empty for a command that takes `{files}`, which would be given them.
    manifests: &'a [&'a str],
}

/// A directory that is built or checked on its own.
#[derive(Clone, Debug)]
struct Part {
    manifest: ProjectPath,
    dir: ProjectPath,
    /// `dir`, or the directory above it that also holds the parts that it uses.
    scope: ProjectPath,
}

/// `files` is sorted.
pub(super) fn propose(root: &Path, files: &[ProjectPath]) -> Proposals {
    let mut survey = Survey::new(root, files);
    compiled::propose(&mut survey);
    node::propose(&mut survey);
    python::propose(&mut survey);
    survey.proposals.verifiers.sort_by_key(|proposal| proposal.role);
    survey.proposals
}

/// The files that configure a tool, as opposed to those that it checks.
pub(super) fn manifests() -> Patterns {
    let lists = compiled::manifests().chain([node::MANIFESTS, node::ESLINT_CONFIGS, python::MANIFESTS]);
    Patterns::new(lists.flatten()).expect("the patterns are constants")
}

impl Role {
    pub fn is_syntax(self) -> bool {
        matches!(self, Role::Syntax | Role::PlainSyntax)
    }
}

impl Part {
    fn of(manifest: &ProjectPath) -> Part {
        Part { manifest: manifest.clone(), dir: manifest.parent(), scope: manifest.parent() }
    }

    /// The whole project, because of `file`.
    fn root(file: &ProjectPath) -> Part {
        Part { manifest: file.clone(), dir: ProjectPath::root(), scope: ProjectPath::root() }
    }

    /// `path` as a shell word, from the part's directory.
    fn word(&self, path: &ProjectPath) -> String {
        let common = upwards(&self.dir).enumerate().find(|(_, dir)| path.is_within(dir));
        let (steps, dir) = common.expect("the root holds every path");
        shell_quoted(&("../".repeat(steps) + path.as_str()[dir.as_str().len()..].trim_start_matches('/'))).into_owned()
    }
}
