//! Takes changes that a command made in the stage into a draft, so that they meet the same policy and guards.

use std::collections::HashMap;

use super::Draft;
use crate::base::Result;
use crate::content::change::Change;
use crate::repo::project::Access;

impl Draft<'_> {
    /// It needs no reads: each change's `before` is the version that was staged.
    pub fn adopt_all(&mut self, changes: &[Change]) -> Result<()> {
        // Policy comes before versions, for all of the files.
        changes.iter().try_for_each(|change| self.project.permit(&change.path, Access::Write))?;
        let paths: Vec<_> = changes.iter().map(|change| self.project.root.join(change.path.as_str())).collect();
        let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        self.check_expectations(&paths.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;

        let removed = changes.iter().filter(|change| change.after.is_none());
        let mut removed: HashMap<_, _> =
            removed.filter_map(|change| Some((change.before.as_ref()?.version, &change.path))).collect();
        for change in changes {
            self.adopt(&change.path, change.before.as_ref(), change.after.clone())?;
            if let (None, Some(after)) = (&change.before, &change.after) {
                self.file(&change.path).moved_from = removed.remove(&after.version).cloned();
            }
        }
        Ok(())
    }
}
