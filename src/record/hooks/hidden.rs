//! Before a host's read or a command that prints files: `[paths] hide`.

use std::path::PathBuf;

use crate::base::{ProjectError, Protection, Refusal, Result};
use crate::content::command::Paths;
use crate::repo::project::{Access, LastLink, Project};

/// How many names a pattern is tried on.
const MAX_NAMES: usize = 20_000;

pub(crate) fn refuse_hidden(project: &Project, shown: &[Paths]) -> Result<()> {
    let files = shown.iter().take_while(|_| !project.config.paths.hide.lines().is_empty()).flat_map(expanded);
    for file in files {
        match file.to_str().map(|file| project.resolve(file, LastLink::Follow, Access::Read)) {
            Some(Err(error))
                if matches!(
                    error.refusal(),
                    Refusal::Project(ProjectError::Protected { by: Protection::Hidden, .. })
                ) =>
            {
                return Err(error);
            }
            Some(Ok(path)) if file.is_dir() && project.config.paths.hide.covers_dir(path.as_str()) => {
                return Err(ProjectError::Protected { path, by: Protection::Hidden }.into());
            }
            _ => {}
        }
    }
    Ok(())
}

fn expanded(paths: &Paths) -> Vec<PathBuf> {
    let (mut found, mut ahead, mut left) = (Vec::new(), vec![paths.base.clone()], MAX_NAMES);
    while let Some(path) = ahead.pop() {
        let is_skipped = path != paths.base
            && (path.is_symlink() || [".git", "node_modules"].iter().any(|name| path.ends_with(name)));
        let entries = (!is_skipped && paths.may_match_below(&path)).then(|| path.read_dir().ok()).flatten();
        let names = Vec::from_iter(entries.into_iter().flatten().flatten().take(left).map(|entry| entry.path()));
        left -= names.len();
        ahead.extend(names);
        found.extend((paths.pattern.is_empty() || paths.matches(&path)).then_some(path));
    }
    found
}
