//! The files of one request while its operations are applied to them in memory.

use std::collections::{BTreeMap, BTreeSet};

use super::{Permits, Plan, content};
use crate::gate::Gate;
use crate::guard;
use crate::history::{History, Kind, Seen, Session, Transaction, View};
use crate::outcome::{Code, Error, Result, Warning};
use crate::project::{Access, Change, Content, Entry, LastLink, Project, ProjectPath};
use crate::request::{ChangeOptions, MAX_REQUEST_FILES, request_too_large};
use crate::text::Encoding;

pub(crate) struct Draft<'a> {
    pub(super) project: &'a Project,
    pub(super) history: &'a History,
    pub(super) session: Session<'a>,
    pub(super) options: &'a ChangeOptions,
    open: Option<&'a Transaction>,
    files: BTreeMap<ProjectPath, DraftFile>,
    allowed: BTreeMap<ProjectPath, Vec<Code>>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Default)]
pub(super) struct DraftFile {
    /// As the request found it: on disk, or held.
    pub start: Option<Content>,
    pub now: Option<Content>,
    pub moved_from: Option<ProjectPath>,
    pub linked_as: Vec<ProjectPath>,
    /// What the session knows. It follows `now` for as long as the session is fresh.
    pub view: Option<View>,
    /// The caller answers for all of the file in this request, whatever the session has seen.
    pub vouched: bool,
    /// A directory stands here, which only the removal of all its files can make room for.
    pub is_directory: bool,
    pub read_only: Option<&'static str>,
    pub has_other_names: bool,
    pub lifted: BTreeSet<Code>,
}

impl<'a> Draft<'a> {
    /// `open` is the session's transaction, whose files stand in for those on disk.
    pub fn new(
        gate: &'a Gate,
        history: &'a History,
        options: &'a ChangeOptions,
        open: Option<&'a Transaction>,
    ) -> Self {
        let session = history.session(&gate.session);
        let mut allowed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (given, code) in &options.allow_for {
            gate.project.name_and_target(given).for_each(|path| allowed.entry(path).or_default().push(*code));
        }
        Draft {
            project: &gate.project,
            history,
            session,
            options,
            open,
            files: BTreeMap::new(),
            allowed,
            warnings: Vec::new(),
        }
    }

    /// Resolves a caller's path under the path policy, and loads the file.
    pub fn open(&mut self, given: &str, last: LastLink) -> Result<ProjectPath> {
        let path = self.resolve(given, last, Access::Write)?;
        self.load(&path)?;
        if let Some(spelled) = self.project.as_spelled(given).filter(|spelled| *spelled != path) {
            self.file(&path).linked_as.push(spelled);
        }
        if given.ends_with('/') && !self.file(&path).is_directory {
            return Err(Error::new(Code::NotAFile, format!("{given} names a directory"), "Give the file's own name."));
        }
        Ok(path)
    }

    pub(super) fn resolve(&self, given: &str, last: LastLink, access: Access) -> Result<ProjectPath> {
        self.project.resolve_over(given, last, access, &|path| match self.files.get(path) {
            Some(file) => Some(file.now.clone().filter(|now| now.mode.is_symlink())),
            None => self.session.held_link(self.open, path),
        })
    }

    pub(super) fn load(&mut self, path: &ProjectPath) -> Result<()> {
        if self.files.contains_key(path) {
            return Ok(());
        }
        if self.files.len() >= MAX_REQUEST_FILES {
            return Err(request_too_large());
        }
        let mut file = DraftFile::default();
        if let Some(held) = self.open.and_then(|open| open.files.get(path)) {
            (file.start, file.view) = (self.session.held_content(held.after)?, held.view.clone());
        } else {
            match self.project.inspect(path)? {
                Entry::Directory => file.is_directory = true,
                entry => {
                    if let Some(found) = self.project.file_in(entry, path)? {
                        (file.start, file.read_only, file.has_other_names) =
                            (Some(found.content), found.read_only, found.has_other_names);
                    }
                }
            }
        }
        file.view = file.view.or_else(|| self.session.view(path));
        file.now.clone_from(&file.start);
        self.files.insert(path.clone(), file);
        Ok(())
    }

    /// A file that has been opened.
    pub(super) fn file(&mut self, path: &ProjectPath) -> &mut DraftFile {
        self.files.entry(path.clone()).or_default()
    }

    pub(super) fn peek(&self, path: &ProjectPath) -> Option<&DraftFile> {
        self.files.get(path)
    }

    /// Whether anything stands at `path`, which need not have been opened.
    pub(super) fn is_present(&self, path: &ProjectPath) -> bool {
        match (self.files.get(path), self.open.and_then(|open| open.files.get(path))) {
            (Some(file), _) => file.now.is_some(),
            (None, Some(held)) => held.after.is_some(),
            (None, None) => self.project.root.join(path.as_str()).symlink_metadata().is_ok(),
        }
    }

    /// The file as earlier operations have left it.
    pub fn current(&mut self, path: &ProjectPath) -> Option<Content> {
        self.file(path).now.clone()
    }

    pub fn existing(&mut self, path: &ProjectPath) -> Result<Content> {
        self.refuse_directory(path)?;
        self.current(path).ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("{path} does not exist"),
                "Check the path, or create the file with `write`.",
            )
        })
    }

    pub(super) fn refuse_directory(&mut self, path: &ProjectPath) -> Result<()> {
        let file = self.file(path);
        if file.is_directory && file.now.is_none() {
            self.project.file_in(Entry::Directory, path).map(drop)
        } else {
            Ok(())
        }
    }

    /// Whether this request or the open transaction removes a file under `directory`.
    pub(super) fn removes_under(&self, directory: &ProjectPath) -> bool {
        let held = self
            .open
            .iter()
            .flat_map(|open| &open.files)
            .filter(|(_, held)| held.before.is_some() && held.after.is_none());
        let drafted = self.files.iter().filter(|(_, file)| file.start.is_some() && file.now.is_none());
        held.map(|(path, _)| path).chain(drafted.map(|(path, _)| path)).any(|path| path.is_within(directory))
    }

    pub fn encoding(&self, path: &ProjectPath) -> Result<Option<Encoding>> {
        self.project.declared_encoding(path, self.options.encoding)
    }

    /// Refuses, unless the guard is lifted; then the revision records that.
    pub(super) fn judge(&mut self, path: &ProjectPath, code: Code, message: impl AsRef<str>, mend: &str) -> Result<()> {
        let allowed: Vec<_> =
            self.allowed.get(path).into_iter().flatten().chain(&self.options.allow).copied().collect();
        Permits::new(self.project, &allowed).judge(code, message, mend)?;
        self.file(path).lifted.insert(code);
        Ok(())
    }

    pub(super) fn require_writable(&mut self, path: &ProjectPath) -> Result<()> {
        match self.file(path).read_only {
            Some(why) => Err(read_only(path, why)),
            None => Ok(()),
        }
    }

    /// Gives the file new content. `seen` is what the session has seen of it, should it be fresh.
    pub fn set(&mut self, path: &ProjectPath, content: Option<Content>, seen: Seen) -> Result<()> {
        if let Some(size) = content
            .as_ref()
            .map(|content| content.bytes.len() as u64)
            .filter(|size| *size > self.project.config.max_file_bytes)
        {
            return Err(self.project.too_large(path, size));
        }
        let file = self.file(path);
        let is_fresh = file.view.as_ref().map_or(file.now.is_none(), |view| view.is_of(file.now.as_ref()));
        if is_fresh {
            file.view = Some(View { seen, ..View::whole(path, content.as_ref()) });
        }
        file.now = content;
        Ok(())
    }

    /// Runs the guards that judge each file's net change. [`Plan::checked`] is still due.
    pub fn finish(mut self) -> Result<Plan> {
        let files = self.files.clone();
        let (mut changes, mut views) = (Vec::new(), Vec::new());
        for (path, file) in &files {
            let moved_from = file.moved_from.clone().filter(|from| from != path && file.now.is_some());
            let source = moved_from.as_ref().and_then(|from| files.get(from)).unwrap_or(file);
            let change = Change {
                moved_from,
                linked_as: file.linked_as.clone(),
                encoding: self.options.encoding,
                ..Change::new(path.clone(), file.start.clone(), file.now.clone())
            };
            if !change.is_noop() {
                if source.has_other_names && change.after.as_ref().is_some_and(|after| !after.mode.is_symlink()) {
                    let (message, mend) = has_other_names(change.moved_from.as_ref().unwrap_or(path));
                    self.judge(path, Code::HardLink, message, mend)?;
                }
                for finding in content::judge_texts(self.project, &change, source.start.as_ref(), guard::content)
                    .unwrap_or_default()
                {
                    self.judge(path, finding.code, finding.message, &finding.mend)?;
                }
            }
            views.extend(file.view.clone().filter(|view| view.is_of(file.now.as_ref())));
            changes.push(change);
        }
        let mut plan = Plan { views, allowed: self.allowed, ..Plan::new(Kind::Edit, changes) };
        plan.record.lifted =
            self.files.iter().flat_map(|(path, file)| file.lifted.iter().map(|code| (*code, path.clone()))).collect();
        plan.record.warnings = self.warnings;
        Ok(plan)
    }
}

pub(crate) fn read_only(path: &ProjectPath, why: &str) -> Error {
    Error::new(
        Code::ReadOnly,
        format!("{path} is read-only: {why}"),
        "Change another file, or have its owner make this one writable.",
    )
}

/// The message of `hard_link`, and how to pass.
pub(crate) fn has_other_names(path: &ProjectPath) -> (String, &'static str) {
    let message = format!("{path} has other names (hard links), which would no longer be the same file");
    (message, "Find them with `find . -samefile FILE`, and decide whether they should change too.")
}
