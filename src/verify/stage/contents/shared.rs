//! What stands in the stage for a dependency directory that it shares with the project.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use super::{File, Folder, MountMode, Node, Origin, Role, TreeEntry};
use crate::base::platform::{FileKind, Listing};
use crate::repo::project::physical;
use crate::repo::tree::Rules;
use crate::repo::tree::{Moment, Stamp};

/// Directories that are copied because their real path matters: pnpm's scripts find their package from it, and `tsc` will not write a declaration
/// that names a type from outside the project.
const COPIED: [&str; 2] = [".bin", "@types"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packages {
    Linked,
    Copied,
}

pub(super) fn stand_in(root: &Path, dir: &Path, mount: MountMode) -> io::Result<TreeEntry> {
    let real = root.join(dir);
    let node = match mount {
        MountMode::Mounted => Node::Folder(Folder { rules: Some(Rules::Everything), ..Folder::default() }),
        // Behind one link to the whole directory, a workspace's links would lead back to the project's sources.
        MountMode::Unmounted if leads_to_sources(root, &real, &real)? => {
            Node::Folder(entry_by_entry(&real, Packages::Linked)?)
        }
        MountMode::Unmounted => Node::Link(real),
    };
    Ok(TreeEntry { node, role: Role::Shared })
}

/// Like `stand_in`, for a `link` to such a directory in an unmounted stage. `None` if the link can be copied as is.
pub(super) fn stand_in_for_link(root: &Path, link: &Path) -> io::Result<Option<TreeEntry>> {
    let Some(real) = root.join(link).canonicalize().ok().filter(|real| real.is_dir()) else { return Ok(None) };
    if !leads_to_sources(root, &real, &real)? {
        return Ok(None);
    }
    let mut folder = entry_by_entry(&real, Packages::Linked)?;
    resolve_links(&mut folder, &real, &|target| target.starts_with(root) && !target.starts_with(&real));
    Ok(Some(TreeEntry { node: Node::Folder(folder), role: Role::Shared }))
}

/// Relative links were written for `dir`, which is not where the stage has them.
fn resolve_links(folder: &mut Folder, dir: &Path, is_source: &dyn Fn(&Path) -> bool) {
    for (name, entry) in &mut folder.entries {
        match &mut entry.node {
            Node::Folder(inner) => resolve_links(inner, &dir.join(name), is_source),
            Node::Link(target) if entry.role == Role::Included => {
                *target = physical(dir, Path::new(name)).unwrap_or_else(|_| dir.join(name));
                entry.role = if is_source(target) { Role::Included } else { Role::Shared };
            }
            _ => {}
        }
    }
}

/// Package managers put workspace links at the top, in an `@scope` and in `.bin`.
fn may_hold_links(name: &OsStr, kind: FileKind) -> bool {
    kind == FileKind::Directory && (name == ".bin" || name.as_encoded_bytes().starts_with(b"@"))
}

fn leads_to_sources(root: &Path, shared: &Path, dir: &Path) -> io::Result<bool> {
    for (name, kind) in Listing::of(dir)?.entries {
        let is_source = |target: std::path::PathBuf| target.starts_with(root) && !target.starts_with(shared);
        if kind == FileKind::Symlink && physical(dir, Path::new(&name)).is_ok_and(is_source)
            || may_hold_links(&name, kind) && leads_to_sources(root, shared, &dir.join(&name))?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Links are made again as they are, so relative ones now lead into the stage. Packages are linked to the project's.
fn entry_by_entry(dir: &Path, packages: Packages) -> io::Result<Folder> {
    let (listing, now) = (Listing::of(dir)?, Moment::now());
    let mut folder = Folder { rules: Some(Rules::Everything), ..Folder::default() };
    for (name, kind) in &listing.entries {
        let real = dir.join(name);
        let (node, role) = match *kind {
            FileKind::Symlink => (Node::Link(real.read_link()?), Role::Included),
            FileKind::Directory if packages == Packages::Copied || COPIED.iter().any(|copied| name == copied) => {
                (Node::Folder(entry_by_entry(&real, Packages::Copied)?), Role::Shared)
            }
            _ if may_hold_links(name, *kind) => (Node::Folder(entry_by_entry(&real, packages)?), Role::Shared),
            FileKind::Regular if packages == Packages::Copied => {
                let Some(stat) = listing.stat(name)? else { continue };
                let is_settled = Moment::when_settled(&stat) < now;
                (Node::File(File { origin: Origin::Working, stamp: Stamp::of(&stat), is_settled }), Role::Included)
            }
            _ => (Node::Link(real), Role::Shared),
        };
        folder.entries.insert(name.clone(), TreeEntry { node, role });
    }
    Ok(folder)
}
