//! Laying changes over a tree, in memory. No I/O.

use std::path::{Path, PathBuf};

use super::{Directory, Entry, Item, Name, Role, Rules, SavedFile, Source, Stamp, Tree};
use crate::base::{Content, ProjectPath};

/// Where the bytes of a file are that is not the working tree's.
pub(crate) enum Laid {
    Bytes(Content),
    File(PathBuf),
}

impl Tree {
    /// Puts each content at its path; `None` removes the file.
    pub fn lay<'a>(&mut self, files: impl Iterator<Item = (&'a ProjectPath, Option<&'a Content>)> + Clone) {
        // Removals first, since a file may give way to a directory, and the reverse.
        for (path, _) in files.clone().filter(|(_, content)| content.is_none()) {
            self.remove_file(Path::new(path.as_str()));
        }
        for (path, content) in files.filter_map(|(path, content)| Some((path, content?))) {
            self.put_file(Path::new(path.as_str()), Role::Source, content, Laid::Bytes(content.clone()));
        }
    }

    pub fn laid_at(&self, path: &Path) -> Option<&Laid> {
        self.laid.get(path)
    }

    pub fn put_file(&mut self, path: &Path, role: Role, content: &Content, laid: Laid) {
        self.put_laid(path, role, Entry::File(SavedFile::of(content, Source::Copy, Stamp::UNKNOWN)), laid);
    }

    pub fn put_laid(&mut self, path: &Path, role: Role, entry: Entry, laid: Laid) {
        self.put(path, role, entry);
        self.laid.insert(path.to_owned(), laid);
    }

    /// An empty one.
    pub fn put_directory(&mut self, path: &Path, role: Role, rules: Option<Rules>) {
        self.put(path, role, Entry::Directory);
        self.directories.insert(Name(path.into()), Directory { rules, ..Directory::default() });
    }

    /// Makes the directories above `path`, in place of whatever else has their names.
    pub fn put(&mut self, path: &Path, role: Role, entry: Entry) {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return };
        if self.directory(parent).is_none() {
            self.put_directory(parent, Role::Source, None);
        }
        if self.directory(path).is_some() {
            self.directories.retain(|other, _| !Path::new(&**other).starts_with(path));
        }
        self.laid.remove(path);
        let (items, item) = (self.items_mut(parent), Item { name: Name(name.into()), role, entry });
        match items.binary_search_by(|other| other.name.cmp(&item.name)) {
            Ok(at) => items[at] = item,
            Err(at) => items.insert(at, item),
        }
    }

    /// Takes out the files that are not `kept`, and the directories that have no file left and are not `kept` themselves.
    pub fn retain(&mut self, is_kept: impl Fn(&Path, &Item) -> bool) {
        // A directory sorts before all that lies under it.
        for dir in Vec::from_iter(self.directories.keys().rev().map(|dir| PathBuf::from(&**dir))) {
            let mut items = std::mem::take(self.items_mut(&dir));
            items.retain(|item| {
                let path = dir.join(&item.name);
                let is_kept =
                    is_kept(&path, item) || self.directory(&path).is_some_and(|it| it.present().next().is_some());
                if !is_kept {
                    self.directories.remove(path.as_os_str());
                }
                is_kept
            });
            *self.items_mut(&dir) = items;
        }
    }

    /// Also removes the directories that this leaves empty.
    fn remove_file(&mut self, path: &Path) {
        let mut gone = self.leaf(path).map(|_| path);
        while let Some((parent, name)) = gone.and_then(|gone| gone.parent().zip(gone.file_name())) {
            self.directories.remove(parent.join(name).as_os_str());
            let items = self.items_mut(parent);
            if let Ok(at) = items.binary_search_by(|item| (*item.name).cmp(name)) {
                items.remove(at);
            }
            gone = Some(parent).filter(|_| !items.iter().any(|item| item.entry.is_present()));
        }
    }

    fn items_mut(&mut self, dir: &Path) -> &mut Vec<Item> {
        let directory = self.directories.entry(Name(dir.into())).or_default();
        directory.items();
        directory.id = None;
        directory.decoded.get_mut().expect("it has just been decoded")
    }
}
