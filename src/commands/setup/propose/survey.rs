//! What every ecosystem asks of the project: its parts, their files and their tools.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Part, Proposal, Proposals, Tool};
use crate::base::ProjectPath;
use crate::repo::project::Patterns;

/// Each part costs `init` three builds. More of one kind than this need a config written for them.
const MAX_PARTS: usize = 12;
#[rustfmt::skip]
const SAMPLES: &[&str] = &[
    "example", "examples", "samples", "templates", "fixtures", "__fixtures__", "testdata", "test", "tests", "__tests__",
    "fuzz", "third_party", "third-party", "vendor", "node_modules",
];

pub(super) struct Survey<'a> {
    root: &'a Path,
    pub files: &'a [ProjectPath],
    pub proposals: Proposals,
}

impl<'a> Survey<'a> {
    pub fn new(root: &'a Path, files: &'a [ProjectPath]) -> Self {
        Survey { root, files, proposals: Proposals::default() }
    }

    /// Proposes nothing without a command, or without a source file for it.
    pub fn add(&mut self, part: &Part, tool: &Tool<'_>, commands: impl IntoIterator<Item = impl Into<String>>) {
        let commands: Vec<_> = commands.into_iter().map(Into::into).collect();
        if commands.is_empty() || self.first_in(&part.dir, tool.sources).is_none() {
            return;
        }
        let scope = if tool.manifests.is_empty() { &part.dir } else { &part.scope };
        let prefix = if scope.is_root() { String::new() } else { format!("{}/**/", escaped(scope.as_str())) };
        self.proposals.verifiers.push(Proposal {
            name: if part.dir.is_root() { tool.name.to_owned() } else { format!("{} in {}", tool.name, part.dir) },
            role: tool.role,
            found: part.manifest.clone(),
            dir: part.dir.clone(),
            commands,
            paths: tool.sources.iter().chain(tool.manifests).map(|pattern| format!("{prefix}{pattern}")).collect(),
        });
    }

    /// As [`Survey::add`] for a command that takes `{files}`, which gets only those on which the project runs `program`.
    pub fn add_per_file(&mut self, part: &Part, tool: &Tool<'_>, program: &str, command: Option<String>) {
        let (each, before) = (self.tasks(part, program), self.proposals.verifiers.len());
        let each = Vec::from_iter(each.iter().map(|task| task.paths(self, part)));
        self.add(part, tool, command);
        let named = BTreeSet::from_iter(each.iter().flatten().filter_map(|path| resolve(&part.dir, path)));
        if let Some(added) = self
            .proposals
            .verifiers
            .get_mut(before)
            .filter(|_| !named.is_empty() && each.iter().all(|it| !it.is_empty()))
        {
            let patterns = |path: &ProjectPath| match self.files.binary_search(path) {
                Ok(_) => vec![format!("/{}", escaped(path.as_str()))],
                Err(_) => tool.sources.iter().map(|source| format!("{}/**/{source}", escaped(path.as_str()))).collect(),
            };
            added.paths = named.iter().flat_map(patterns).collect();
        }
    }

    /// The directories that have one of `markers`, outermost first, without those that an outer one `covers`.
    pub fn parts(&mut self, markers: &[&str], covers: impl Fn(&Self, &Part, &Part) -> bool) -> Vec<Part> {
        let mut found: Vec<_> = self.named(markers).into_iter().map(Part::of).collect();
        let rank = |part: &Part| markers.iter().position(|marker| *marker == part.manifest.name());
        found.sort_by_key(|part| (part.manifest.ancestors().count(), part.dir.clone(), rank(part)));
        found.dedup_by_key(|part| part.dir.clone());
        let mut parts: Vec<Part> = Vec::new();
        for part in found {
            if !parts.iter().any(|outer| part.dir.is_within(&outer.dir) && covers(self, outer, &part)) {
                parts.push(part);
            }
        }
        self.proposals.left_out.extend(parts.drain(MAX_PARTS.min(parts.len())..).map(|part| part.manifest));
        parts
    }

    /// Widens the part's scope to what its manifests name by a `../` path, such as a crate or module beside it.
    pub fn with_neighbours(&self, mut part: Part, manifests: &[&str]) -> Part {
        for manifest in self.named(manifests).into_iter().filter(|manifest| manifest.is_within(&part.dir)) {
            let text = self.text(manifest);
            let words = text.split(|next: char| !next.is_alphanumeric() && !"./_-".contains(next));
            for path in words.filter(|word| word.contains("../")).filter_map(|word| resolve(&manifest.parent(), word)) {
                while !path.is_within(&part.scope) {
                    part.scope = part.scope.parent();
                }
            }
        }
        part
    }

    /// The project's own files that match `patterns`.
    pub fn named(&self, patterns: &[&str]) -> Vec<&'a ProjectPath> {
        let patterns = Patterns::new(patterns).unwrap_or_default();
        let is_own = |file: &ProjectPath| !is_sample(file) && !is_in_other_repository(self.root, file);
        self.files.iter().filter(|file| patterns.covers(file.name()) && is_own(file)).collect()
    }

    pub fn first_in(&self, dir: &ProjectPath, patterns: &[&str]) -> Option<&'a ProjectPath> {
        let patterns = Patterns::new(patterns).ok()?;
        self.files.iter().find(|file| file.is_within(dir) && patterns.covers(file.name()))
    }

    pub fn file(&self, dir: &ProjectPath, name: &str) -> Option<&'a ProjectPath> {
        self.files.binary_search(&resolve(dir, name)?).ok().map(|at| &self.files[at])
    }

    pub fn text(&self, file: &ProjectPath) -> String {
        let bytes = std::fs::read(self.root.join(file.as_str())).unwrap_or_default();
        encoding_rs::UTF_8.decode(&bytes).0.into_owned()
    }

    /// The first of `dir`'s files that has the text that it is paired with.
    pub fn saying(&self, dir: &ProjectPath, signs: &[(&str, &str)]) -> Option<&'a ProjectPath> {
        signs.iter().find_map(|(name, sign)| self.file(dir, name).filter(|file| self.text(file).contains(sign)))
    }

    /// How to call a tool from `dir`. The project's own copy comes before one on the `PATH`.
    pub fn tool(&self, dir: &ProjectPath, bin: &str, name: &str) -> Option<String> {
        self.own_tool(dir, bin, name).or_else(|| is_installed(name).then(|| name.to_owned()))
    }

    /// Notes that `found` uses the program `name`, if there is no `command` for it.
    pub fn require(&mut self, name: &str, found: &ProjectPath, command: Option<String>) -> Option<String> {
        if command.is_none() {
            self.proposals.missing.entry(name.to_owned()).or_insert_with(|| found.clone());
        }
        command
    }

    /// Whether a program that `part` needs is on the `PATH`.
    pub fn has(&mut self, name: &str, part: &Part) -> bool {
        self.require(name, &part.manifest, is_installed(name).then(String::new)).is_some()
    }

    /// The nearest `bin/name` in or above `dir`, as a path from `dir`.
    pub fn own_tool(&self, dir: &ProjectPath, bin: &str, name: &str) -> Option<String> {
        let mut paths = upwards(dir).enumerate().map(|(steps, above)| (steps, self.root.join(above.as_str())));
        let (steps, _) = paths.find(|(_, above)| is_program(&above.join(bin).join(name)))?;
        Some(format!("{}{bin}/{name}", "../".repeat(steps)))
    }
}

/// Whether `file` is in a directory of examples, test data or others' code, or in a hidden one.
pub(in crate::commands::setup) fn is_sample(file: &ProjectPath) -> bool {
    file.parent().as_str().split('/').any(|name| SAMPLES.contains(&name) || name.starts_with('.'))
}

pub(in crate::commands::setup) fn is_in_other_repository(root: &Path, file: &ProjectPath) -> bool {
    file.ancestors().any(|dir| root.join(dir.as_str()).join(".git").exists())
}

/// `dir` and the directories above it, with the root.
pub(super) fn upwards(dir: &ProjectPath) -> impl Iterator<Item = ProjectPath> {
    std::iter::successors(Some(dir.clone()), |dir| (!dir.is_root()).then(|| dir.parent()))
}

/// `None` if it leaves the project.
pub(super) fn resolve(dir: &ProjectPath, relative: &str) -> Option<ProjectPath> {
    relative.split('/').try_fold(dir.clone(), |path, step| match step {
        "" | "." => Some(path),
        ".." => (!path.is_root()).then(|| path.parent()),
        name => path.join(name),
    })
}

pub(super) fn is_installed(name: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|dir| is_program(&dir.join(name)))
}

fn is_program(path: &Path) -> bool {
    path.is_file() && crate::base::platform::fs::is_executable(path)
}

/// A pattern that matches only `path`.
fn escaped(path: &str) -> String {
    path.chars().flat_map(|next| r"\*?[]{}!#".contains(next).then_some('\\').into_iter().chain([next])).collect()
}
