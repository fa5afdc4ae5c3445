//! What the project's attributes say of a file: its encoding, and whether it is filtered.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use gix::glob::pattern::Case;

use super::Project;
use crate::base::{ProjectError, ProjectPath, Result};
use crate::content::change::Change;
use crate::content::text::Encoding;

const ENCODING: &str = "working-tree-encoding";

/// Each file's bytes, its path, and whether it is in the working tree. Later ones override earlier ones.
pub(super) type AttributeFiles = Arc<[(Vec<u8>, PathBuf, bool)]>;

impl Project {
    /// The one `given` with a request, else by `[encodings]`, else by git's `working-tree-encoding`.
    pub fn declared_encoding(&self, path: &ProjectPath, given: Option<Encoding>) -> Result<Option<Encoding>> {
        if let Some(encoding) = given.or_else(|| self.config.encoding_of(path.as_str())) {
            return Ok(Some(encoding));
        }
        let Some(label) = self.attributes_of(path, &[ENCODING]).pop().filter(|label| !label.is_empty()) else {
            return Ok(None);
        };
        Encoding::for_label(&label)
            .map(Some)
            .map_err(|why| ProjectError::UnknownEncoding { path: path.clone(), label: label.clone(), why }.into())
    }

    /// For showing and judging a change, where a label that means nothing is no reason to stop.
    pub fn encoding_of(&self, change: &Change) -> Option<Encoding> {
        self.declared_encoding(&change.path, change.encoding).ok().flatten()
    }

    /// Whether git stores other bytes than the working file has, line endings aside.
    pub fn has_filter(&self, path: &ProjectPath) -> bool {
        !self.attributes_of(path, &["filter", "ident", ENCODING]).is_empty()
    }

    /// Forgets what it has learnt of names, links and attributes, for when working files have changed.
    pub fn forget_the_disk(&self) {
        self.names.forget();
        self.attribute_files.lock().unwrap_or_else(PoisonError::into_inner).clear();
        self.settings_files.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// Only those that apply in `dir`: gix's own attribute stack would load the index.
    fn attribute_files_for(&self, dir: ProjectPath) -> AttributeFiles {
        let Some(git) = &self.git else { return Arc::default() };
        let read = |dir: &ProjectPath| {
            let of_the_user = self.git_file("core.attributesFile", "attributes").and_then(|it| it.canonicalize().ok());
            let dirs =
                [ProjectPath::root()].into_iter().chain(dir.ancestors()).chain((!dir.is_root()).then(|| dir.clone()));
            let in_tree = dirs.map(|dir| (self.root.join(dir.as_str()).join(".gitattributes"), true));
            let files = of_the_user.map(|file| (file, false)).into_iter().chain(in_tree);
            files
                .chain([(git.common.join("info/attributes"), false)])
                .filter(|(file, _)| file.symlink_metadata().is_ok_and(|metadata| metadata.is_file()))
                .filter_map(|(file, is_in_tree)| Some((std::fs::read(&file).ok()?, file, is_in_tree)))
                .collect()
        };
        self.attribute_files.lock().unwrap_or_else(PoisonError::into_inner).entry(dir).or_insert_with_key(read).clone()
    }

    /// The values of those that are set.
    fn attributes_of(&self, path: &ProjectPath, names: &[&'static str]) -> Vec<String> {
        let files = self.attribute_files_for(path.parent());
        if !files
            .iter()
            .any(|(bytes, ..)| names.iter().any(|name| memchr::memmem::find(bytes, name.as_bytes()).is_some()))
        {
            return Vec::new();
        }
        let (mut search, mut collection) = (gix::attrs::Search::default(), Default::default());
        for (bytes, file, is_in_tree) in files.iter() {
            let root = is_in_tree.then_some(self.root.as_path());
            let takes_macros = root.is_none() || file.parent() == root;
            let _ = search.add_patterns_buffer(bytes, file.clone(), root, &mut collection, takes_macros);
        }
        let mut found = gix::attrs::search::Outcome::default();
        found.initialize_with_selection(&collection, names.iter().copied());
        search.pattern_matching_relative_path(
            path.as_str().into(),
            if self.git_flag("core.ignorecase") == Some(true) { Case::Fold } else { Case::Sensitive },
            Some(false),
            &mut found,
        );
        let states = found.iter_selected().map(|found| found.assignment.state).filter(|state| state.is_set());
        states.map(|state| state.as_bstr().map(ToString::to_string).unwrap_or_default()).collect()
    }
}
