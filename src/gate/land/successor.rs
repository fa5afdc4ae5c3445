//! Writing a file's new version beside it, with the owner, attributes and mode that it is to have.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use crate::base::disk::{self, MAX_AT_ONCE, Syncs};
use crate::base::platform::fs::permissions;
use crate::base::{Content, OrLog, ProjectPath};
use crate::content::change::Change;
use crate::repo::history::Intent;
use crate::repo::project::Project;

/// Files that are written and synced, and have no name yet, by their place in the intent.
pub(super) type Unnamed = BTreeMap<usize, File>;

/// A temporary file must not get its name before the journal has it, or a power cut could leave it behind. Without a name it
/// can be synced together with the journal. What cannot be written so is left for the usual way, which reports why.
pub(super) fn write_unnamed(project: &Project, intent: &Intent, changes: &[Change], syncs: &mut Syncs) -> Unnamed {
    let mut write = |index: usize, change: &Change, after: &Content| {
        let dir = project.dir.descend(intent.files[index].holding.as_str())?.on_behalf_of_its_owner();
        let file = dir.create_unnamed(0o600)?;
        fill(project, &file, after, change, predecessor(change))?;
        syncs.add(file.try_clone()?).map(|()| (index, file))
    };
    let files = changes[..intent.files.len()].iter().enumerate();
    let files =
        files.filter_map(|(at, change)| Some((at, change, change.after.as_ref().filter(|it| !it.mode.is_symlink())?)));
    files.take(*MAX_AT_ONCE / 2).map_while(|(at, change, after)| write(at, change, after).ok()).collect()
}

/// The file whose owner and extended attributes the new version takes over.
pub(super) fn predecessor(change: &Change) -> Option<&ProjectPath> {
    change.moved_from.as_ref().or(change.before.as_ref().map(|_| &change.path))
}

pub(super) fn fill(
    project: &Project,
    file: &File,
    content: &Content,
    change: &Change,
    like: Option<&ProjectPath>,
) -> io::Result<()> {
    disk::write_all(file, &content.bytes)?;
    if let Some(attributes) = like.map(|path| project.attributes(path)).transpose()?.flatten() {
        attributes.give_to(file)?;
    } else if let Some(former) = &change.attributes {
        // An undo must not fail because this user cannot give a file away.
        former.give_to(file).or_log("give a file its former owner and attributes");
    }
    file.set_permissions(permissions(content.mode.permissions()))
}
