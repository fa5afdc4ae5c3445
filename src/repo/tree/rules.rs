//! Git's ignore rules, as they stand in one directory.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use gix::glob::pattern::Case;
use gix::ignore::Search;

use super::tracked::Tracked;
use crate::base::ProjectPath;
use crate::base::platform::FileKind;
use crate::base::platform::fs::read_regular;
use crate::repo::git::GitDirs;
use crate::repo::project::Project;

#[derive(Clone)]
pub(crate) enum Rules {
    Nothing(Case),
    /// Inside an ignored directory, where no rule brings anything back.
    Everything,
    Layer(Arc<Layer>),
}

pub(crate) struct Layer {
    /// How many bytes of a path from the project's root lie above the patterns' directory.
    base_bytes: usize,
    patterns: Search,
    case: Case,
    outer: Rules,
}

impl Rules {
    /// No rules yet. Those that are added ignore case if the project's git does.
    pub fn none_for(project: &Project) -> Rules {
        let folds = project.git_flag("core.ignorecase").unwrap_or(project.names.folds_case);
        Rules::Nothing(if folds { Case::Fold } else { Case::Sensitive })
    }

    /// The rules at the top of the repository at `dir`, before any `.gitignore`.
    pub fn of_repository(&self, git: Option<&GitDirs>, dir: &Path, user_excludes: &[u8]) -> Rules {
        let own = git.and_then(|git| std::fs::read(git.common.join("info/exclude")).ok()).unwrap_or_default();
        self.with(dir, user_excludes).with(dir, &own)
    }

    /// The rules inside `dir`, given that these hold around it. Its `.gitignore` is read from under `root`.
    pub fn inside(&self, root: &Path, dir: &Path) -> Rules {
        if self.ignores(dir, FileKind::Directory) { Rules::Everything } else { self.with_file_of(root, dir) }
    }

    pub fn with_file_of(&self, root: &Path, dir: &Path) -> Rules {
        self.with(dir, &read_regular(&root.join(dir).join(".gitignore")).unwrap_or_default())
    }

    fn with(&self, dir: &Path, lines: &[u8]) -> Rules {
        let mut patterns = Search::default();
        let case = match self {
            Rules::Nothing(case) => *case,
            Rules::Layer(layer) => layer.case,
            Rules::Everything => return Rules::Everything,
        };
        if lines.is_empty() || patterns.add_patterns_buffer(lines, "", None, Default::default()).is_err() {
            return self.clone();
        }
        let base_bytes = if dir.as_os_str().is_empty() { 0 } else { dir.as_os_str().len() + 1 };
        Rules::Layer(Arc::new(Layer { base_bytes, patterns, case, outer: self.clone() }))
    }

    /// `path` is relative to the project's root, and names an entry of the directory that has these rules.
    pub fn ignores(&self, path: &Path, kind: FileKind) -> bool {
        let (bytes, is_dir) = (path.as_os_str().as_encoded_bytes(), kind == FileKind::Directory);
        let mut rules = self;
        while let Rules::Layer(layer) = rules {
            let relative = bytes.get(layer.base_bytes..).filter(|relative| !relative.is_empty());
            let found = relative
                .and_then(|at| layer.patterns.pattern_matching_relative_path(at.into(), Some(is_dir), layer.case));
            if let Some(found) = found {
                return !found.pattern.is_negative();
            }
            rules = &layer.outer;
        }
        matches!(rules, Rules::Everything)
    }
}

/// The lines of `core.excludesFile`, or of its default.
pub(super) fn user_excludes(project: &Project) -> Vec<u8> {
    project.git_file("core.excludesFile", "ignore").and_then(|file| std::fs::read(file).ok()).unwrap_or_default()
}

/// Tells of single files whether git ignores them, without a scan.
pub(crate) struct Ignores<'a> {
    project: &'a Project,
    tracked: Tracked,
    /// Files that are private although no rule covers them any more.
    escaped: Vec<String>,
    /// By directory.
    rules: RefCell<HashMap<ProjectPath, Rules>>,
}

impl<'a> Ignores<'a> {
    pub fn of(project: &'a Project) -> Ignores<'a> {
        Ignores {
            project,
            escaped: crate::repo::vault::Vault::escaped_in(project),
            tracked: Tracked::new(project.git.clone(), Path::new("")),
            rules: RefCell::default(),
        }
    }

    pub fn has(&self, file: &ProjectPath) -> bool {
        let path = Path::new(file.as_str());
        (self.inside(&file.parent()).ignores(path, FileKind::Regular)
            || self.escaped.iter().any(|it| it == file.as_str()))
            && !self.tracked.has(path).unwrap_or(false)
    }

    fn inside(&self, dir: &ProjectPath) -> Rules {
        let (project, path, known) = (self.project, Path::new(dir.as_str()), self.rules.borrow().get(dir).cloned());
        known.unwrap_or_else(|| {
            let rules = match dir.is_root() {
                true => Rules::none_for(project)
                    .of_repository(project.git.as_ref(), path, &user_excludes(project))
                    .with_file_of(&project.root, path),
                false => self.inside(&dir.parent()).inside(&project.root, path),
            };
            self.rules.borrow_mut().insert(dir.clone(), rules.clone());
            rules
        })
    }
}
