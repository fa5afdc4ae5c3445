//! Which files `[sweep]` takes for scratch, whatever their age.

use super::config::Sweep;
use super::{Access, Patterns, Project};
use crate::base::{Notice, OrLog, ProjectPath, Result};

impl Project {
    /// Those of `paths` that the rule covers.
    pub fn scratch(&self, rule: &Sweep, mut paths: Vec<ProjectPath>) -> Result<Vec<ProjectPath>> {
        paths.retain(|path| rule.paths.covers(path.as_str()));
        // Each entry counts both as a name from the root and as a pattern: keeping too much does no harm.
        for entry in rule.keep.iter().filter(|_| !paths.is_empty()).collect::<Vec<_>>() {
            let name = entry.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
            let mut pattern = Patterns::new([entry.trim_end_matches('/')]).unwrap_or_default();
            if self.names.folds_case {
                pattern.ignore_case();
            }
            let named = ProjectPath::new(&name).map(|named| self.as_stored(&named));
            paths.retain(|path| {
                !named.as_ref().is_some_and(|named| path.is_within(named)) && !pattern.covers(path.as_str())
            });
        }
        paths.retain(|path| self.permit(path, Access::Write).is_ok());
        self.untracked(paths)
    }

    /// A warning for each of the files that a sweep could one day take.
    pub fn sweepable<'a>(&self, paths: impl IntoIterator<Item = &'a ProjectPath>) -> Vec<Notice> {
        let Some(rule) = &self.config.sweep else { return Vec::new() };

        let scratch = self.scratch(rule, paths.into_iter().cloned().collect()).or_log("tell which files are scratch");
        scratch.into_iter().flatten().map(|path| Notice::Sweepable(path, rule.older_than)).collect()
    }
}
