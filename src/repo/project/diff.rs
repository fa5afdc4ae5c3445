//! Several files' changes as one unified diff. No I/O but for the files' declared encodings.

use std::collections::HashMap;

use super::Project;
use crate::base::{Content, ProjectPath};
use crate::content::change::{Change, exact_renames};
use crate::content::text::{self, Diff, Side};
use crate::repo::tree::Ignores;

impl Project {
    /// As [`Project::diff`], without the lines of files that git ignores, unless they are `named`.
    pub fn discreet_diff(&self, changes: &[Change], named: &[ProjectPath]) -> Diff {
        let ignores = Ignores::of(self);
        let (private, shown): (Vec<_>, Vec<_>) =
            changes.iter().cloned().partition(|it| !named.contains(&it.path) && ignores.has(&it.path));
        let mut diff = self.diff(&shown);
        diff.text.extend(
            private.iter().map(|it| format!("{} is ignored by git, so its lines are shown only by name\n", it.path)),
        );
        diff
    }

    /// A file that moved unchanged takes two lines.
    pub fn diff(&self, changes: &[Change]) -> Diff {
        let mut moves = HashMap::new();
        for (to, from) in exact_renames(changes, Change::states) {
            let (to, from) = (&changes[to], &changes[from]);
            if to.after == from.before {
                moves.extend([(&from.path, None), (&to.path, Some(&from.path))]);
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
