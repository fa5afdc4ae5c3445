//! Makes `../sibling` resolve from a stage that is not mounted: every directory above it has links to the entries of
//! the corresponding directory above the project.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::base::platform::{FileKind, Listing};
use crate::verify::stage::fs::{ensure_dir, ensure_link, remove};

pub(super) fn link(root: &Path, tree: &Path) -> io::Result<()> {
    for (inner, (real, staged)) in root.ancestors().zip(root.ancestors().zip(tree.ancestors()).skip(1)) {
        // Through a link to an outer `.git`, git in the stage could reach a real repository.
        let is_sibling = |name: &std::ffi::OsStr| Some(name) != inner.file_name() && name != ".git";
        ensure_dir(staged)?;
        let (wanted, present) = (Listing::of(real).ok(), Listing::of(staged)?);
        for (name, _) in present.entries.iter().filter(|(name, _)| Some(&**name) != inner.file_name()) {
            if !is_sibling(name) || wanted.as_ref().and_then(|wanted| wanted.kind(name)).is_none() {
                remove(&staged.join(name))?;
            }
        }
        for (name, _) in wanted.iter().flat_map(|wanted| &wanted.entries).filter(|(name, _)| is_sibling(name)) {
            if present.kind(name) != Some(FileKind::Symlink) {
                ensure_link(&staged.join(name), &real.join(name))?;
            }
        }
    }
    Ok(())
}

/// Every entry above the stage, by its path from the root, with its target if it is a link.
pub(super) fn present(root: &Path, tree: &Path) -> BTreeMap<PathBuf, Option<PathBuf>> {
    let (mut found, mut up) = (BTreeMap::new(), PathBuf::new());
    for (_, staged) in root.ancestors().zip(tree.ancestors()).skip(1) {
        up.push("..");
        let entries = Listing::of(staged).map(|listing| listing.entries).unwrap_or_default();
        found.extend(entries.iter().map(|(name, _)| (up.join(name), staged.join(name).read_link().ok())));
    }
    found
}
