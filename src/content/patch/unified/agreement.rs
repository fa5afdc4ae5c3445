//! A header's lines have to say the same of one file. A model may leave out what follows from the others, unless it
//! writes an `index` line, as git does.

use super::header::Header;
use super::names::{self, Side};
use crate::base::Result;
use crate::content::patch::binary::MAKE_AGAIN;
use crate::content::patch::source::bad_patch;
use crate::content::patch::{Action, FileKind};

impl Header<'_> {
    pub(super) fn check_agreement(&self, action: &Action) -> Result<()> {
        let checks: [(bool, &str, &str); 4] = [
            (
                self.names_one_file(action),
                "the header names two files, but no rename",
                "Give one name on both lines. To rename the file, put `rename from OLD` and `rename to NEW` under `diff --git`.",
            ),
            (
                self.repeats_its_names(action),
                "the header's lines name different files",
                "Give the same name on each of them.",
            ),
            (
                self.has_null_where_due(action),
                "the header's lines disagree on whether the file exists",
                "Give `--- /dev/null` with `new file mode`, `+++ /dev/null` with `deleted file mode`, and otherwise neither.",
            ),
            (
                self.keeps_its_kind(action),
                "a change of mode cannot make a link of a file, or a file of a link",
                "Delete the one and create the other, as `git diff` does.",
            ),
        ];
        let failed = checks.into_iter().find(|(holds, ..)| !holds);
        failed.map_or(Ok(()), |(_, why, mend)| Err(bad_patch(&self.last, why, mend)))
    }

    /// Binary data has no context, so only the ids show that it is for this file.
    pub(super) fn check_full_ids(&self) -> Result<()> {
        let is_full = |id: &str| [40, 64].contains(&id.len()) && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        match self.index.as_ref().and_then(|ids| ids.split_once("..")) {
            Some((old, new)) if is_full(old) && is_full(new) => Ok(()),
            _ => Err(bad_patch(&self.last, "binary data needs an `index` line with both ids in full", MAKE_AGAIN)),
        }
    }

    /// Two names may be a rename that does not say so, or two files that were compared.
    fn names_one_file(&self, action: &Action) -> bool {
        let (old, new) = match (action, &self.sides, &self.git_names) {
            (Action::Rename { .. } | Action::Copy { .. }, ..) => return true,
            (Action::Update, Some((Side { name: Some(old), .. }, Side { name: Some(new), .. })), _) => (old, new),
            (_, _, Some((old, new))) => (old, new),
            _ => return true,
        };
        match (old.split_once('/'), new.split_once('/')) {
            (Some(("a", old)), Some(("b", new))) => old == new || !self.is_from_git() && names::is_backup(old, new),
            (Some((_, old)), Some((_, new))) => old == new || !self.is_from_git(),
            _ => old == new || !self.is_from_git(),
        }
    }

    /// Git's first lines name the file too. Those of a rename or a copy have no `a/` and `b/`.
    fn repeats_its_names(&self, action: &Action) -> bool {
        let Some((old, new)) = &self.sides else { return true };
        let (stated, is_prefixed) = match (action, &self.git_names) {
            (Action::Rename { to } | Action::Copy { to }, _) => ([self.from.as_ref(), Some(to)], false),
            (_, Some((old, new))) => ([Some(old), Some(new)], true),
            _ => return true,
        };
        let is_same = |side: &str, stated: &str| {
            let is_prefixed = is_prefixed || self.index.is_none();
            [side, rest(side)].iter().any(|name| *name == stated || is_prefixed && *name == rest(stated))
        };
        let mut pairs = [old, new].into_iter().zip(stated).filter_map(|(side, stated)| side.name.as_ref().zip(stated));
        pairs.all(|(side, stated)| is_same(side, stated))
    }

    fn has_null_where_due(&self, action: &Action) -> bool {
        let Some((old, new)) = &self.sides else { return true };
        // Subversion keeps a missing file's name.
        let fits = |side: &Side, is_missing: bool| side.name.is_none() == is_missing || is_missing && side.at_epoch;
        let is_stated = self.action == *action || self.index.is_none();
        is_stated && fits(old, *action == Action::Create) && fits(new, *action == Action::Delete)
    }

    fn keeps_its_kind(&self, action: &Action) -> bool {
        let Some(git) = self.git.as_ref().filter(|_| *action != Action::Create) else { return true };
        [git.old_kind, git.new_kind].into_iter().flatten().all(|kind| (kind == FileKind::Link) == git.of_link)
    }
}

/// Without its first component.
fn rest(name: &str) -> &str {
    name.split_once('/').map_or(name, |(_, rest)| rest)
}
