//! Several files' changes as one unified diff. No I/O but for the files' declared encodings.

use std::collections::HashMap;

use super::Project;
use crate::base::file::Content;
use crate::content::change::Change;
use crate::content::text::{self, Diff, Side};

impl Project {
    /// A file that moved unchanged takes two lines.
    pub fn diff(&self, changes: &[Change]) -> Diff {
        let mut removed: HashMap<_, Vec<_>> = HashMap::new();
        for change in changes.iter().rev().filter(|change| change.after.is_none()) {
            removed
                .entry(change.before.as_ref().map(|before| (before.version, before.mode)))
                .or_default()
                .push(&change.path);
        }
        let mut moves = HashMap::new();
        for change in changes.iter().filter(|change| change.before.is_none()) {
            if let Some(from) =
                removed.get_mut(&change.after.as_ref().map(|after| (after.version, after.mode))).and_then(Vec::pop)
            {
                moves.extend([(from, None), (&change.path, Some(from))]);
            }
        }
        let mut all = Diff::default();
        for change in changes {
            let name = change.path.as_str();
            match (moves.get(&change.path), &change.before, &change.after) {
                (Some(None), ..) => continue,
                (Some(Some(from)), ..) => {
                    all.text += &format!("rename from {from}\nrename to {name}\n");
                    continue;
                }
                (None, Some(before), Some(after)) if before.mode != after.mode => {
                    all.text += &format!("mode of {name}: {} to {}\n", before.mode, after.mode);
                }
                _ => {}
            }
            fn side<'a>(name: &'a str, content: &'a Option<Content>) -> Option<Side<'a>> {
                content.as_ref().map(|content| Side { name, bytes: &content.bytes })
            }
            let declared = self.encoding_of(change);
            let one = text::diff(side(name, &change.before), side(name, &change.after), declared);
            all.text += &one.text;
            all.added += one.added;
            all.removed += one.removed;
        }
        all
    }
}
