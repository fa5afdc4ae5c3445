//! What a patch does to a draft.

use std::collections::HashMap;

use super::Draft;
use super::draft::DraftFile;
use crate::base::words::excerpt;
use crate::base::{ChangeError, Content, Mode, Notice, ProjectPath, Result, TextError, Version};
use crate::content::change::Change;
use crate::content::patch::{Action, FileKind, FilePatch, Patch, Target};
use crate::content::text::AddedLines;
use crate::repo::history::Seen;
use crate::repo::project::{Access, LastLink};

/// Where a patch's paths start: empty for the current directory, else the project's root and a slash.
struct Base(String);

impl Base {
    fn join(&self, name: &str) -> String {
        if name.starts_with('/') { name.to_owned() } else { format!("{}{name}", self.0) }
    }
}

impl Draft<'_> {
    pub(super) fn patch(&mut self, patch: &Patch) -> Result<()> {
        let base = self.base_of(patch);
        let mut files = patch.files.as_slice();
        if let Some(left_out) = files.iter().map(|file| &file.left_out).find(|lines| !lines.is_empty()) {
            let message = format!("this is left out, since the diff only names it:\n{}", left_out.join("\n"));
            self.warnings.push(Notice::worded("skipped", excerpt(&message)));
        }
        while !files.is_empty() {
            let together;
            (together, files) = files.split_at(self.simultaneous(&base, files));
            self.patch_together(&base, together)?;
        }
        Ok(())
    }

    /// Git writes paths from the root. A model that imitates it in a subdirectory may not.
    fn base_of(&self, patch: &Patch) -> Base {
        let (root, here) = (Base(format!("{}/", self.project.root.display())), Base(String::new()));
        let is_only_here = |file: &FilePatch| self.holds(&here.join(&file.path)) && !self.holds(&root.join(&file.path));
        let from_git = patch.files.iter().all(|file| file.git.is_some());
        if from_git && self.project.cwd != self.project.root && !patch.files.iter().any(is_only_here) {
            root
        } else {
            here
        }
    }

    /// Whether anything stands at `given`, as earlier operations have left it.
    fn holds(&self, given: &str) -> bool {
        self.resolve(given, LastLink::Keep, Access::Read).is_ok_and(|path| self.is_present(&path))
    }

    /// How many of `files` describe one step from the same tree. Git lists those by name, in no order that could be
    /// followed: a file may be renamed onto one that is renamed away further down.
    fn simultaneous(&self, base: &Base, files: &[FilePatch]) -> usize {
        let mut earlier: HashMap<&str, &Action> = HashMap::new();
        for (at, file) in files.iter().enumerate() {
            let builds_on_earlier = match (earlier.get(file.path.as_str()), &file.action) {
                (None, _) | (Some(Action::Delete | Action::Rename { .. }), Action::Create) => false,
                (Some(Action::Update), Action::Rename { .. }) => true,
                (Some(_), Action::Rename { .. } | Action::Copy { .. }) => !self.holds(&base.join(&file.path)),
                (Some(_), _) => true,
            };
            if file.git.is_none() || builds_on_earlier {
                return at.max(1);
            }
            if !matches!(file.action, Action::Copy { .. }) {
                earlier.insert(&file.path, &file.action);
            }
            earlier.extend(file.destination().map(|to| (to, &Action::Create)));
        }
        files.len()
    }

    /// First takes hold of every source, then clears away what goes, and only then fills names.
    fn patch_together(&mut self, base: &Base, files: &[FilePatch]) -> Result<()> {
        let mut sources = Vec::new();
        for file in files {
            file.destination().map_or(Ok(()), |to| self.refuse_respelled_directory(&file.path, to))?;
            sources.push(self.source_of(base, file)?);
        }
        for (file, source) in files.iter().zip(&sources) {
            if let (Action::Delete | Action::Rename { .. }, Some((path, _))) = (&file.action, source) {
                self.remove(path)?;
                self.prune.extend(path.ancestors().filter(|_| file.removes_emptied_directories()));
            }
        }
        for (file, source) in files.iter().zip(sources) {
            match (&file.action, source) {
                (Action::Rename { to } | Action::Copy { to }, Some((from, mut source))) => {
                    let path = self.open_vacant(&base.join(to))?;
                    let is_copy = matches!(file.action, Action::Copy { .. });
                    source.view.take_if(|view| !view.is_of(source.now.as_ref()));
                    self.place(&from, source, &path)?;
                    self.file(&path).moved_from.take_if(|_| is_copy);
                    self.patch_bytes(&path, file)?;
                }
                (Action::Delete, _) => {}
                _ => self.patch_in_place(base, file)?,
            }
        }
        Ok(())
    }

    /// The file that is deleted, renamed or copied, as it is now.
    fn source_of(&mut self, base: &Base, file: &FilePatch) -> Result<Option<(ProjectPath, DraftFile)>> {
        let given = self.named_by(base, file);
        let path = match file.action {
            Action::Delete | Action::Rename { .. } => {
                let path = self.open_patched(&given, LastLink::Keep, file)?;
                self.require_as_known(&path)?;
                path
            }
            Action::Copy { .. } => {
                let path = self.resolve(&given, LastLink::Keep, Access::Read)?;
                self.load(&path)?;
                path
            }
            _ => return Ok(None),
        };
        let content = self.existing(&path)?;
        file.check_kind(content.mode.is_symlink())?;
        if file.action == Action::Delete && file.describes_the_file() {
            self.patched(&path, &content.bytes, file)?;
        }
        Ok(Some((path.clone(), self.file(&path).clone())))
    }

    fn patch_in_place(&mut self, base: &Base, file: &FilePatch) -> Result<()> {
        let given = self.named_by(base, file);
        let last = if file.is_of_link() { LastLink::Keep } else { LastLink::Follow };
        let is_new =
            file.action == Action::Update && file.starts_from_nothing() && !file.has_ids() && !self.holds(&given);
        let is_link = |path: ProjectPath| {
            self.peek(&path).map_or_else(
                || self.project.root.join(path.as_str()).is_symlink(),
                |it| it.now.as_ref().is_some_and(|now| now.mode.is_symlink()),
            )
        };
        let is_exact = file.action == Action::Update && file.git.is_some() && (file.has_ids() || !file.has_body());
        if is_exact && !file.is_of_link() && self.resolve(&given, LastLink::Keep, Access::Read).is_ok_and(is_link) {
            return Err(TextError::NotForALink(file.path.clone()).into());
        }
        match if is_new { &Action::Create } else { &file.action } {
            Action::Create => {
                let path = self.open_vacant(&given)?;
                self.patch_bytes(&path, file)
            }
            Action::Write => {
                let path = self.open(&given, last)?;
                self.write(&path, &file.new_text()?)
            }
            Action::Append => {
                let path = self.open(&given, last)?;
                if self.current(&path).is_none() {
                    self.require_fresh(&path)?;
                }
                self.patch_bytes(&path, file)
            }
            Action::Move { to } => {
                let from = self.open_existing(&given, LastLink::Keep)?;
                let to = self.open_target(&from, &base.join(to))?;
                if file.has_body() {
                    let path = self.open_existing(&given, last)?;
                    self.patch_bytes(&path, file)?;
                }
                if let Some(replaced) = self.current(&to).filter(|_| from != to) {
                    self.require_fresh(&to)?;
                    self.require_whole_seen(&to, crate::content::text::line_count(&replaced.bytes))?;
                }
                self.rename(&from, &to)
            }
            _ => {
                let path = self.open_patched(&given, last, file)?;
                file.check_kind(self.existing(&path)?.mode.is_symlink())?;
                if !file.is_placed_by_text() {
                    self.require_as_known(&path)?;
                }
                self.patch_bytes(&path, file)
            }
        }
    }

    /// The first of the header's names that exists.
    fn named_by(&self, base: &Base, file: &FilePatch) -> String {
        let mut names = [&file.path].into_iter().chain(&file.other_paths).map(|name| base.join(name));
        names.find(|name| file.other_paths.is_empty() || self.holds(name)).unwrap_or_else(|| base.join(&file.path))
    }

    /// Opens a file that has to exist. An `index` line that names its version vouches for it.
    fn open_patched(&mut self, given: &str, last: LastLink, file: &FilePatch) -> Result<ProjectPath> {
        let path = self.open(given, last)?;
        let named = file.git.as_ref().and_then(|git| git.old_id.as_ref());
        if self.current(&path).zip(named).is_some_and(|(now, id)| now.version.to_string().starts_with(id)) {
            self.vouch(&path);
        }
        self.open_existing(given, last)
    }

    fn open_vacant(&mut self, given: &str) -> Result<ProjectPath> {
        let path = self.open(given, LastLink::Keep)?;
        if self.current(&path).is_some() {
            return Err(ChangeError::PatchTargetTaken(path).into());
        }
        self.require_fresh(&path)?;
        self.require_as_known(&path)?;
        Ok(path)
    }

    fn patched(&mut self, path: &ProjectPath, bytes: &[u8], file: &FilePatch) -> Result<Vec<u8>> {
        let id_of = |bytes: &[u8]| Version::of(self.project.hash, bytes).to_string();
        let (encoding, max_bytes) = (self.encoding(path)?, self.project.config.max_file_bytes);
        let applied = file.apply(&Target { name: path.as_str(), bytes, encoding, max_bytes, id_of: &id_of })?;
        self.warnings.extend(applied.warnings);
        Ok(applied.bytes)
    }

    /// Gives the file the patch's bytes and mode. A missing file counts as empty.
    fn patch_bytes(&mut self, path: &ProjectPath, file: &FilePatch) -> Result<()> {
        self.make_room(path)?;
        self.require_writable(path)?;
        let before = self.current(path);
        let own_mode = before.as_ref().map_or_else(Mode::of_new_file, |before| before.mode);
        let mode = match file.new_kind {
            None => own_mode,
            Some(FileKind::Plain) => own_mode.adjusted_to(Mode::file(0o644)),
            Some(FileKind::Executable) => own_mode.adjusted_to(Mode::file(0o755)),
            Some(FileKind::Link) => Mode::SYMLINK,
        };
        let after = match &before {
            Some(before) if !file.has_body() => Content { mode, ..before.clone() },
            _ => self
                .project
                .content(self.patched(path, before.as_ref().map_or(&[], |before| &before.bytes), file)?, mode),
        };
        if mode.is_symlink() && (after.bytes.is_empty() || after.bytes.contains(&0)) {
            return Err(ChangeError::BadLinkTarget(path.clone()).into());
        }
        let change = Change { encoding: self.options.encoding, ..Change::new(path.clone(), before, Some(after)) };
        let view = self.file(path).view.clone();
        let seen = view.map_or(Seen::Whole, |view| super::carried(self.gate, &view, &change, AddedLines::Seen).seen);
        self.set(path, change.after, seen)
    }
}
