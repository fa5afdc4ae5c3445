//! What a read of a directory shows: two levels, less what git ignores and what the policy hides.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::ProjectPath;
use crate::base::words::one_line;
use crate::repo::history::Transaction;
use crate::repo::project::Project;

const DEPTH: usize = 2;

/// A line for each entry, sorted, as the session would find them after committing `open`. It stops looking once
/// it has more than `max_lines`.
pub(super) fn list(
    project: &Arc<Project>,
    directory: &ProjectPath,
    open: Option<&Transaction>,
    max_lines: usize,
) -> BTreeSet<String> {
    let line = |path: &ProjectPath, is_directory| {
        format!("{}{}\n", one_line(path.as_str()), if is_directory { "/" } else { "" })
    };
    let (top, project) = (project.root.join(directory.as_str()), project.clone());
    let visible = move |entry: &ignore::DirEntry| {
        let path = ProjectPath::new(&entry.path().strip_prefix(&project.root).ok()?.to_string_lossy())?;
        let is_directory = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_hidden = is_directory && project.config.paths.hide.covers_dir(path.as_str());
        (!is_hidden && project.may_read(&path)).then(|| line(&path, is_directory))
    };
    let is_visible = visible.clone();
    let entries = ignore::WalkBuilder::new(top)
        .hidden(false)
        .ignore(false)
        .max_depth(Some(DEPTH))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| is_visible(entry).is_some())
        .build();
    let below = entries.flatten().filter(|entry| entry.depth() > 0).filter_map(|entry| visible(&entry));
    let held: Vec<_> = open.iter().flat_map(|open| &open.files).filter(|(path, _)| path.is_within(directory)).collect();
    let mut lines: BTreeSet<_> = below.take(max_lines + held.len() + 1).collect();
    for (path, held) in held {
        if held.after.is_none() {
            lines.remove(&line(path, false));
            continue;
        }
        let way_down = path.ancestors().filter(|above| !directory.is_within(above)).map(|above| line(&above, true));
        lines.extend(way_down.chain([line(path, false)]).take(DEPTH));
    }
    lines
}
