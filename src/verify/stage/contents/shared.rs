//! What stands in the stage for a dependency directory that it shares with the project.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::MountMode;
use crate::base::Mode;
use crate::base::platform::{FileKind, Listing};
use crate::repo::project::{Project, physical};
use crate::repo::tree::{Entry, Laid, LeftOut, Role, Rules, Stamp, Tree};

/// Directories that are copied because their real path matters: pnpm's scripts find their package from it, and `tsc`
/// will not write a declaration that names a type from outside the project.
const COPIED: [&str; 2] = [".bin", "@types"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packages {
    Linked,
    Copied,
}

struct StandIn<'a> {
    project: &'a Project,
    tree: &'a mut Tree,
    /// The directory that is shared, if the project has only a link to it.
    elsewhere: Option<&'a Path>,
}

pub(super) fn put_stand_in(project: &Project, tree: &mut Tree, dir: &Path, mount: MountMode) -> io::Result<()> {
    let (real, mut stand_in) = (project.root.join(dir), StandIn { project, tree, elsewhere: None });
    match mount {
        MountMode::Mounted => stand_in.tree.put_directory(dir, Role::Shared, Some(Rules::Everything)),
        // Behind one link to the whole directory, a workspace's links would lead back to the project's sources.
        MountMode::Unmounted if leads_to_sources(&project.root, &real, &real)? => {
            stand_in.entry_by_entry(dir, &real, Packages::Linked)?
        }
        MountMode::Unmounted => stand_in.link(dir, real, Role::Shared),
    }
    Ok(())
}

/// The directory that `link` leads to, if an unmounted stage cannot have the link as it is.
pub(super) fn behind_link(root: &Path, link: &Path) -> io::Result<Option<PathBuf>> {
    let Some(real) = root.join(link).canonicalize().ok().filter(|real| real.is_dir()) else { return Ok(None) };
    Ok(leads_to_sources(root, &real, &real)?.then_some(real))
}

pub(super) fn put_stand_in_for_link(project: &Project, tree: &mut Tree, link: &Path, real: &Path) -> io::Result<()> {
    StandIn { project, tree, elsewhere: Some(real) }.entry_by_entry(link, real, Packages::Linked)
}

impl StandIn<'_> {
    /// Links are made again as they are, so relative ones now lead into the stage. Packages are linked to the project's.
    fn entry_by_entry(&mut self, dir: &Path, real: &Path, packages: Packages) -> io::Result<()> {
        self.tree.put_directory(dir, Role::Shared, Some(Rules::Everything));
        for (name, kind) in Listing::of(real)?.entries {
            let (path, inner) = (dir.join(&name), real.join(&name));
            match (kind, self.elsewhere) {
                (FileKind::Symlink, None) => self.link(&path, inner.read_link()?, Role::Ignored),
                // Relative links were written for a place that is not where the stage has them.
                (FileKind::Symlink, Some(shared)) => {
                    let target = physical(real, Path::new(&name)).unwrap_or(inner);
                    let is_source = target.starts_with(&self.project.root) && !target.starts_with(shared);
                    self.link(&path, target, if is_source { Role::Ignored } else { Role::Shared });
                }
                (FileKind::Directory, _)
                    if packages == Packages::Copied || COPIED.iter().any(|copied| name == *copied) =>
                {
                    self.entry_by_entry(&path, &inner, Packages::Copied)?
                }
                _ if may_hold_links(&name, kind) => self.entry_by_entry(&path, &inner, packages)?,
                (FileKind::Regular, _) if packages == Packages::Copied => {
                    self.tree.put(&path, Role::Ignored, Entry::LeftOut(LeftOut::Unread { stamp: Stamp::at(&inner) }))
                }
                _ => self.link(&path, inner, Role::Shared),
            }
        }
        Ok(())
    }

    fn link(&mut self, path: &Path, target: PathBuf, role: Role) {
        let content = self.project.content(target.into_os_string().into_encoded_bytes(), Mode::SYMLINK);
        self.tree.put_file(path, role, &content, Laid::Bytes(content.clone()));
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
