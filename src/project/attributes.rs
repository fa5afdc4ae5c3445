//! The encoding that the project declares for a file.

use std::path::Path;

use super::{Project, ProjectPath};
use crate::error::{ProjectError, Result};
use crate::text::Encoding;

const ATTRIBUTE: &str = "working-tree-encoding";

impl Project {
    /// The one `given` with a request, else by `[encodings]`, else by git's `working-tree-encoding`.
    pub fn declared_encoding(&self, path: &ProjectPath, given: Option<Encoding>) -> Result<Option<Encoding>> {
        if let Some(encoding) = given.or_else(|| self.config.encoding_of(path.as_str())) {
            return Ok(Some(encoding));
        }
        let Some(label) = self.encoding_attribute(path) else { return Ok(None) };
        Encoding::for_label(&label)
            .map(Some)
            .map_err(|why| ProjectError::UnknownEncoding { path: path.clone(), label: label.clone(), why }.into())
    }

    /// For showing and judging a change, where a label that means nothing is no reason to stop.
    pub fn encoding_of(&self, change: &super::Change) -> Option<Encoding> {
        self.declared_encoding(&change.path, change.encoding).ok().flatten()
    }

    /// Reads only the attribute files above `path`: gix's own attribute stack would load the index.
    fn encoding_attribute(&self, path: &ProjectPath) -> Option<String> {
        let git = self.git.as_ref()?;
        let in_tree = std::iter::once(ProjectPath::root()).chain(path.ancestors());
        let mut files: Vec<_> = in_tree
            .map(|dir| (self.root.join(dir.as_str()).join(".gitattributes"), Some(self.root.as_path())))
            .collect();
        files.push((git.common.join("info/attributes"), None::<&Path>));
        let files: Vec<_> = files
            .into_iter()
            .filter(|(file, _)| file.symlink_metadata().is_ok_and(|metadata| metadata.is_file()))
            .filter_map(|(file, root)| Some((std::fs::read(&file).ok()?, file, root)))
            .collect();
        if !files.iter().any(|(bytes, ..)| memchr::memmem::find(bytes, ATTRIBUTE.as_bytes()).is_some()) {
            return None;
        }
        let (mut search, mut collection) = (gix::attrs::Search::default(), Default::default());
        for (bytes, file, root) in files {
            let _ = search.add_patterns_buffer(&bytes, file, root, &mut collection, true);
        }
        let mut found = gix::attrs::search::Outcome::default();
        found.initialize_with_selection(&collection, [ATTRIBUTE]);
        search.pattern_matching_relative_path(
            path.as_str().into(),
            gix::glob::pattern::Case::Sensitive,
            Some(false),
            &mut found,
        );
        let label = found.iter_selected().next()?.assignment.state.as_bstr()?.to_string();
        Some(label).filter(|label| !label.is_empty())
    }
}
