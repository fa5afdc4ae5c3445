//! What each operation does to a draft.

use super::Draft;
use super::draft::DraftFile;
use crate::base::{ChangeError, Content, Error, Mode, Note, ProjectPath, Result};
use crate::content::request::Operation;
use crate::content::text::{Document, Splice, as_utf8};
use crate::repo::history::Seen;
use crate::repo::project::{LastLink, folded};

impl Draft<'_> {
    pub fn apply_all(&mut self, operations: &[Operation]) -> Result<()> {
        let numbered = |index: usize, error: Error| match operations.len() {
            1 => error,
            count => error.noting(Note::Operation { index, count }),
        };
        let is_empty = |operation: &Operation| matches!(operation, Operation::Edit { old, .. } if old.is_empty());
        if let Some(index) = operations.iter().position(is_empty) {
            return Err(numbered(index, ChangeError::EmptyOldText.into()));
        }
        self.check_expectations(&operations.iter().flat_map(Operation::sources).collect::<Vec<_>>())?;
        operations
            .iter()
            .enumerate()
            .try_for_each(|(index, operation)| self.apply(operation).map_err(|error| numbered(index, error)))
    }

    fn apply(&mut self, operation: &Operation) -> Result<()> {
        match operation {
            Operation::Edit { path, old, new, all } => {
                let path = self.open_existing(path, LastLink::Follow)?;
                self.splice(&path, |document| document.replace(old, new, *all))
            }
            Operation::Insert { path, after_line, text } => {
                let path = self.open_existing(path, LastLink::Follow)?;
                self.require_as_known(&path)?;
                self.splice(&path, |document| document.insert(*after_line, text))
            }
            Operation::Append { path, text } => {
                let path = self.open(path, LastLink::Follow)?;
                if self.current(&path).is_none() {
                    self.require_fresh(&path)?;
                }
                self.splice(&path, |document| Ok(document.append(text)))
            }
            Operation::Write { path, content } => {
                let path = self.open(path, LastLink::Follow)?;
                self.write(&path, content)
            }
            Operation::Remove { path } => {
                let path = self.open_existing(path, LastLink::Keep)?;
                self.remove(&path)
            }
            Operation::Move { from, to } => {
                self.refuse_respelled_directory(from, to)?;
                let from = self.open(from, LastLink::Keep)?;
                let to = self.open_target(&from, to)?;
                self.require_existing(&from)?;
                if from != to && (self.current(&to).is_some() || self.make_room(&to).is_err()) {
                    return Err(ChangeError::MoveTargetTaken(to).into());
                }
                self.rename(&from, &to)
            }
            Operation::Patch(patch) => self.patch(patch),
        }
    }

    /// Opens a file that has to exist, and that the session has to know as it is.
    pub fn open_existing(&mut self, given: &str, last: LastLink) -> Result<ProjectPath> {
        let path = self.open(given, last)?;
        self.require_existing(&path)?;
        Ok(path)
    }

    /// Opens the name that `from` moves to, which may be another spelling of its own.
    pub(super) fn open_target(&mut self, from: &ProjectPath, given: &str) -> Result<ProjectPath> {
        let path = self.open(given, LastLink::Keep)?;
        let path = if path == *from { path.respelled_as(given) } else { path };
        self.load(&path).map(|()| path)
    }

    /// Such a move would change nothing.
    pub(super) fn refuse_respelled_directory(&self, from: &str, to: &str) -> Result<()> {
        let [old, new] = [from, to].map(|given| given.rsplit_once('/').unwrap_or(("", given)));
        let is_respelled =
            self.project.names.folds_case && old.0 != new.0 && old.1 == new.1 && folded(from) == folded(to);
        if is_respelled { Err(ChangeError::DirectoryRespelled(to.into()).into()) } else { Ok(()) }
    }

    fn require_existing(&mut self, path: &ProjectPath) -> Result<()> {
        self.refuse_directory(path)?;
        self.require_fresh(path)?;
        self.existing(path).map(drop)
    }

    pub(super) fn make_room(&mut self, path: &ProjectPath) -> Result<()> {
        if self.file(path).is_directory && !self.removes_under(path) { self.refuse_directory(path) } else { Ok(()) }
    }

    /// Changes parts of the file's text. A missing file counts as empty, and is created.
    pub fn splice(
        &mut self,
        path: &ProjectPath,
        locate: impl FnOnce(&Document<'_>) -> Result<Vec<Splice>>,
    ) -> Result<()> {
        self.make_room(path)?;
        self.require_writable(path)?;
        let (now, declared) = (self.current(path), self.encoding(path)?);
        let document = Document::decode(path.as_str(), now.as_ref().map_or(&[], |now| &now.bytes), declared)?;
        let splices = locate(&document)?;
        // Many matches of a long replacement could make more than memory holds, so the size is known first.
        let (added, removed) = Splice::each(&splices)
            .fold((0, 0), |(added, removed), (range, text)| (added + text.len(), removed + range.len()));
        let least_bytes = (document.text().len() + added - removed) as u64 / 4;
        if least_bytes > self.project.config.max_file_bytes {
            return Err(self.project.too_large(path, least_bytes * 4));
        }
        let bytes = document.apply(&splices)?;
        let seen = match self.file(path).view.as_ref().map(|view| &view.seen) {
            Some(Seen::Part(lines)) => Seen::Part(lines.after_splices(&document, &splices)),
            _ => Seen::Whole,
        };
        let content = self.project.content(bytes, now.as_ref().map_or_else(Mode::of_new_file, |now| now.mode));
        self.set(path, Some(content), seen)
    }

    /// Creates the file, or replaces all of its text. `given` is UTF-8, or bytes as a file was saved.
    pub fn write(&mut self, path: &ProjectPath, given: &[u8]) -> Result<()> {
        self.make_room(path)?;
        self.require_fresh(path)?;
        self.require_writable(path)?;
        if given.len() as u64 / 4 > self.project.config.max_file_bytes {
            return Err(self.project.too_large(path, given.len() as u64));
        }
        let (now, declared) = (self.current(path), self.encoding(path)?);
        let document = Document::decode(path.as_str(), now.as_ref().map_or(&[], |now| &now.bytes), declared)?;
        let bytes = match as_utf8(given) {
            Some(text) => document.apply(&document.rewrite(text))?,
            None => {
                let saved = Document::decode("the new text", given, declared)?;
                if now.as_ref().is_none_or(|now| now.bytes.is_empty()) {
                    given.to_vec()
                } else {
                    document.apply(&document.rewrite(saved.text()))?
                }
            }
        };
        let content = self.project.content(bytes, now.as_ref().map_or_else(Mode::of_new_file, |now| now.mode));
        if now.as_ref() != Some(&content) {
            self.require_whole_seen(path, document.line_count())?;
        }
        self.set(path, Some(content), Seen::Whole)
    }

    pub fn remove(&mut self, path: &ProjectPath) -> Result<()> {
        self.require_as_known(path)?;
        self.require_writable(path)?;
        self.file(path).moved_from = None;
        self.set(path, None, Seen::Whole)
    }

    /// Moves a file that exists, over whatever `to` holds. The session has to know both as they are.
    pub fn rename(&mut self, from: &ProjectPath, to: &ProjectPath) -> Result<()> {
        if from == to {
            return Ok(());
        }
        let source = self.file(from).clone();
        self.remove(from)?;
        self.place(from, source, to)
    }

    /// Puts `source`, which is what `from` was, over whatever `to` holds.
    pub(super) fn place(&mut self, from: &ProjectPath, source: DraftFile, to: &ProjectPath) -> Result<()> {
        self.make_room(to)?;
        self.require_fresh(to)?;
        self.require_as_known(to)?;
        self.require_writable(to)?;
        self.set(to, source.now, source.view.map_or_else(Seen::nothing, |view| view.seen))?;
        let target = self.file(to);
        target.moved_from = source.moved_from.or_else(|| source.start.is_some().then(|| from.clone()));
        target.vouched = source.vouched;
        Ok(())
    }

    /// Takes on a change that was worked out elsewhere, on bytes that the session need not have read. If it had, it
    /// stays fresh. `before` has to be what the file holds.
    pub fn adopt(&mut self, path: &ProjectPath, before: Option<&Content>, after: Option<Content>) -> Result<()> {
        self.project.permit(path, crate::repo::project::Access::Write)?;
        self.load(path)?;
        let now = self.current(path);
        if now.as_ref().map(|now| now.version) != before.map(|before| before.version) {
            return Err(super::stale(self.project, path, Some(before.cloned()), now.as_ref()));
        }
        self.require_writable(path)?;
        let change = crate::content::change::Change {
            encoding: self.options.encoding,
            ..crate::content::change::Change::new(path.clone(), now, after)
        };
        let view = self.file(path).view.take().filter(|view| view.is_of(change.before.as_ref()));
        self.set(path, change.after.clone(), Seen::Whole)?;
        self.file(path).view =
            view.map(|view| super::carried(self.gate, &view, &change, crate::content::text::AddedLines::Unseen));
        Ok(())
    }
}
