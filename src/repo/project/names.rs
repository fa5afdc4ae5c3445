//! One name for each file, on disks that take several spellings for it.
//!
//! A file's name is the spelling that its directory lists. A caller's other spellings are turned into that one, and any other
//! that the history or git has counts as missing, as it would on a disk that tells names apart. The disk is asked, since
//! Linux mounts such disks too, and a Mac can have the other kind.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{CONFIG_FILE, Project};
use crate::base::platform::{Listing, Stat};
use crate::base::{Error, Note, ProjectPath};

#[derive(Debug, Default)]
pub(crate) struct Names {
    /// Whether the project's root ignores letter case.
    pub folds_case: bool,
    /// For each directory that has been listed, its names by their [`looks`].
    listings: Mutex<HashMap<PathBuf, HashMap<String, Vec<String>>>>,
}

/// The same for all spellings that some disk takes for one name.
pub(crate) fn folded(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_uppercase().to_lowercase().nfc().collect() }
}

/// The same for names that a reader takes for one.
fn looks(name: &str) -> String {
    let is_invisible = |c: &char| matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}');
    folded(&name.nfkc().filter(|c| !is_invisible(c)).collect::<String>())
}

fn other_spellings(name: &str) -> impl Iterator<Item = String> {
    let cases = [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|other| other != name);
    let forms = (!name.is_ascii())
        .then(|| [name.nfc().collect(), name.nfd().collect(), name.to_uppercase(), name.to_lowercase()]);
    cases.into_iter().chain(forms.into_iter().flatten()).filter(move |other| other != name)
}

fn inode(dir: &Path, name: &str) -> Option<u64> {
    Some(Stat::at(&dir.join(name)).ok()??.inode)
}

impl Names {
    pub(super) fn of(root: &Path) -> Names {
        let names = Names::default();
        let is_found_otherwise = |name: &&str| names.stored(root, &name.to_ascii_uppercase()).is_some();
        Names { folds_case: [".git", CONFIG_FILE].iter().any(is_found_otherwise), ..names }
    }

    /// `path` from `base`, as its directories spell it. It has no links.
    pub fn respelled(&self, base: &Path, path: &Path) -> PathBuf {
        path.iter().fold(base.to_owned(), |dir, name| match name.to_str().and_then(|name| self.stored(&dir, name)) {
            Some(stored) => dir.join(stored),
            None => dir.join(name),
        })
    }

    /// What `dir` calls the entry that `name` leads to, if it calls it otherwise.
    fn stored(&self, dir: &Path, name: &str) -> Option<String> {
        // Most disks say no at once, so no directory is listed there.
        if !self.folds_case {
            other_spellings(name).find_map(|other| inode(dir, &other))?;
        }
        let wanted = inode(dir, name)?;
        if self.alike(dir, name).iter().any(|listed| listed == name) {
            return None;
        }
        self.forget_listing(dir);
        let listed = self.alike(dir, name).into_iter().filter(|listed| folded(listed) == folded(name));
        listed.max_by_key(|listed| (listed == name, inode(dir, listed) == Some(wanted))).filter(|listed| listed != name)
    }

    fn alike(&self, dir: &Path, name: &str) -> Vec<String> {
        let list = || {
            let mut names: HashMap<_, Vec<_>> = HashMap::new();
            let entries = Listing::of(dir).map(|listing| listing.entries).unwrap_or_default();
            for name in entries.into_iter().filter_map(|(name, _)| name.into_string().ok()) {
                names.entry(looks(&name)).or_default().push(name);
            }
            names
        };
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        listings.entry(dir.to_owned()).or_insert_with(list).get(&looks(name)).cloned().unwrap_or_default()
    }

    fn forget_listing(&self, dir: &Path) {
        self.listings.lock().unwrap_or_else(PoisonError::into_inner).remove(dir);
    }

    /// For whoever has renamed something.
    pub fn forget(&self) {
        self.listings.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

impl Project {
    /// The name of what `name` leads to in `dir`, which is absolute, if that is another.
    pub(super) fn true_name(&self, dir: &Path, name: &OsStr) -> Option<String> {
        let name = name.to_str().filter(|name| !self.root.starts_with(dir.join(name)))?;
        let stored = self.names.stored(dir, name);
        self.composed(dir, stored.as_deref().unwrap_or(name)).or(stored).filter(|other| other != name)
    }

    /// What git calls an entry that `dir` lists as `name`, if it composes accents that are stored apart from their letters.
    pub fn composed(&self, dir: &Path, name: &str) -> Option<String> {
        let is_due =
            !is_nfc(name) && dir.starts_with(&self.root) && self.git_flag("core.precomposeunicode") == Some(true);
        let composed = is_due.then(|| name.nfc().collect::<String>())?;
        (inode(dir, &composed).is_some() && !self.names.alike(dir, name).contains(&composed)).then_some(composed)
    }

    /// `path` with the disk's own name for each part of it that exists.
    pub fn as_stored(&self, path: &ProjectPath) -> ProjectPath {
        if !self.names.folds_case && path.as_str().is_ascii() {
            return path.clone();
        }
        path.as_str().split('/').fold(ProjectPath::root(), |dir, name| {
            let stored = self.true_name(&self.root.join(dir.as_str()), name.as_ref());
            dir.join(stored.as_deref().unwrap_or(name)).unwrap_or(dir)
        })
    }

    /// Whether anything has exactly this name.
    pub fn has(&self, path: &ProjectPath) -> bool {
        self.has_any_spelling(path) && self.as_stored(path) == *path
    }

    pub fn has_any_spelling(&self, path: &ProjectPath) -> bool {
        self.root.join(path.as_str()).symlink_metadata().is_ok()
    }

    /// For a refusal because `path` is missing.
    pub fn noting_lookalike(&self, path: &ProjectPath, refusal: impl Into<Error>) -> Error {
        self.lookalike(path).into_iter().fold(refusal.into(), |error, twin| error.noting(Note::Lookalike(twin)))
    }

    /// Another file beside `path` whose name looks the same.
    pub fn lookalike(&self, path: &ProjectPath) -> Option<ProjectPath> {
        let alike = self.names.alike(&self.root.join(path.parent().as_str()), path.name());
        let mut others = alike.into_iter().filter_map(|name| Some(self.as_stored(&path.parent().join(&name)?)));
        others.find(|other| other != path && self.may_read(other))
    }
}

/// The names of changes that have not landed, which the disk cannot be asked about.
#[derive(Default)]
pub(crate) struct Unlanded {
    /// Files and their directories, by their folded names.
    present: HashMap<String, ProjectPath>,
    removed: BTreeSet<ProjectPath>,
}

impl Unlanded {
    pub fn note(&mut self, project: &Project, path: &ProjectPath, is_present: bool) {
        let key = project.names.folds_case.then(|| folded(path.as_str()));
        match key {
            None => {}
            Some(_) if is_present => {
                self.present.extend(path.ancestors().chain([path.clone()]).map(|name| (folded(name.as_str()), name)))
            }
            Some(key) => {
                if self.present.get(&key) == Some(path) {
                    self.present.remove(&key);
                }
                self.removed.insert(path.clone());
            }
        }
    }

    /// What `given` means, of which the disk has made `path`. A name that has become free can be spelled anew.
    pub fn meaning(&self, path: ProjectPath, given: &str) -> ProjectPath {
        if self.present.is_empty() && self.removed.is_empty() {
            return path;
        } else if let Some(present) = self.present.get(&folded(path.as_str())) {
            return present.clone();
        }
        let mut above = path.ancestors().rev().filter_map(|above| {
            self.present.get(&folded(above.as_str()))?.join(&path.as_str()[above.as_str().len() + 1..])
        });
        let found = above.next().unwrap_or(path.clone());
        if self.removed.contains(&path) { found.respelled_as(given) } else { found }
    }
}

impl ProjectPath {
    /// With its last part as `given` ends, if that is another spelling of it.
    pub fn respelled_as(self, given: &str) -> ProjectPath {
        let name = given.rsplit('/').next().filter(|name| folded(name) == folded(self.name()));
        name.and_then(|name| self.parent().join(name)).unwrap_or(self)
    }
}
