//! The files of one request while its operations are applied to them in memory.

use std::collections::{BTreeMap, BTreeSet};

use super::{Plan, Planner};
use crate::base::words::spelled_out;
use crate::base::{ChangeError, Content, Guard, Notice, Objection, ProjectPath, Result};
use crate::content::change::Change;
use crate::content::guard::Permits;
use crate::content::request::{ChangeOptions, MAX_NEW_DEPTH, MAX_REQUEST_FILES};
use crate::content::text::Encoding;
use crate::gate::Gate;
use crate::repo::history::{History, Kind, Seen, Session, Transaction, View};
use crate::repo::project::{Access, DiskEntry, LastLink, Project, Unlanded};

pub(crate) struct Draft<'a> {
    pub(super) gate: &'a Gate,
    pub(super) project: &'a Project,
    pub(super) history: &'a History,
    pub(super) session: Session<'a>,
    pub(super) options: &'a ChangeOptions,
    /// Its files stand in for those on disk.
    open: Option<&'a Transaction>,
    files: BTreeMap<ProjectPath, DraftFile>,
    names: Unlanded,
    permits: Permits,
    lifted: BTreeSet<(Guard, ProjectPath)>,
    pub(super) warnings: Vec<Notice>,
    /// Directories to remove if the request leaves them empty.
    pub(super) prune: BTreeSet<ProjectPath>,
}

#[derive(Clone, Default)]
pub(super) struct DraftFile {
    /// As the request found it: on disk, or held.
    pub start: Option<Content>,
    pub now: Option<Content>,
    pub moved_from: Option<ProjectPath>,
    pub linked_as: Vec<ProjectPath>,
    /// What the session knew when the request arrived. It follows `now` for as long as the session is fresh.
    pub view: Option<View>,
    /// What the session knows by now, which may be more.
    pub latest: Option<View>,
    /// The caller answers for all of the file in this request, whatever the session has seen.
    pub vouched: bool,
    /// The request names the file's version or needs none, so it does not matter when the session learned it.
    pub is_pinned: bool,
    /// A directory stands here, which only the removal of all its files can make room for.
    pub is_directory: bool,
    pub read_only: Option<&'static str>,
    pub has_other_names: bool,
}

impl<'a> Draft<'a> {
    pub(super) fn new(planner: &'a Planner<'a>) -> Self {
        let Planner { gate, history, options, transaction: open } = *planner;
        let (session, permits, (files, lifted, warnings)) = (planner.session(), planner.permits(), Default::default());
        let names = open.map(|open| open.names(&gate.project)).unwrap_or_default();
        let (project, prune) = (&gate.project, BTreeSet::new());
        Draft { gate, project, history, session, options, open, files, names, permits, lifted, warnings, prune }
    }

    /// Resolves a caller's path under the path policy, and loads the file.
    pub fn open(&mut self, given: &str, last: LastLink) -> Result<ProjectPath> {
        let path = self.resolve(given, last, Access::Write)?;
        self.load(&path)?;
        if let Some(spelled) = self.project.as_spelled(given).filter(|spelled| *spelled != path) {
            self.file(&path).linked_as.push(spelled);
        }
        if given.ends_with('/') && !self.file(&path).is_directory {
            return Err(ChangeError::NamesADirectory(given.into()).into());
        }
        Ok(path)
    }

    pub(super) fn resolve(&self, given: &str, last: LastLink, access: Access) -> Result<ProjectPath> {
        let found = self.project.resolve_over(given, last, access, &|path| match self.files.get(path) {
            Some(file) => Some(file.now.clone().filter(|now| now.mode.is_symlink())),
            None => self.session.held_link(self.open, path),
        });
        Ok(self.names.meaning(found?, given))
    }

    pub(super) fn load(&mut self, path: &ProjectPath) -> Result<()> {
        if self.files.contains_key(path) {
            return Ok(());
        }
        if self.files.len() >= MAX_REQUEST_FILES {
            return Err(ChangeError::TooLarge.into());
        }
        let mut file = DraftFile::default();
        if let Some(held) = self.open.and_then(|open| open.files.get(path)) {
            (file.start, file.latest) = (self.session.held_content(held.after)?, held.view.clone());
        } else {
            match self.project.inspect(path)? {
                DiskEntry::Directory => file.is_directory = true,
                DiskEntry::Missing if self.project.is_left_out(path) => {
                    return Err(self.project.left_out(path));
                }
                entry => {
                    if let Some(found) = self.project.file_in(entry, path)? {
                        file.read_only = self.project.why_read_only(path, &found);
                        (file.start, file.has_other_names) = (Some(found.content), found.has_other_names);
                    }
                }
            }
        }
        file.latest = file.latest.or_else(|| self.session.view(path));
        file.view = file.latest.as_ref().and_then(|latest| latest.as_of(self.gate.arrived));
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
            (None, None) => self.project.has(path),
        }
    }

    /// The file as earlier operations have left it.
    pub fn current(&mut self, path: &ProjectPath) -> Option<Content> {
        self.file(path).now.clone()
    }

    pub fn existing(&mut self, path: &ProjectPath) -> Result<Content> {
        self.refuse_directory(path)?;
        self.current(path).ok_or_else(|| self.project.noting_lookalike(path, ChangeError::Missing(path.clone())))
    }

    pub(super) fn refuse_directory(&mut self, path: &ProjectPath) -> Result<()> {
        let file = self.file(path);
        if file.is_directory && file.now.is_none() {
            self.project.file_in(DiskEntry::Directory, path).map(drop)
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
    pub(super) fn object(&mut self, path: &ProjectPath, objection: Objection) -> Result<()> {
        self.lifted.insert(self.permits.overrule(objection, path)?);
        Ok(())
    }

    pub(super) fn require_writable(&mut self, path: &ProjectPath) -> Result<()> {
        match self.file(path).read_only {
            Some(why) => Err(ChangeError::ReadOnly { path: path.clone(), why }.into()),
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
        let depth = path.as_str().matches('/').count();
        if depth > MAX_NEW_DEPTH && content.is_some() && !self.project.has(&path.parent()) {
            return Err(ChangeError::TooDeep { depth }.into());
        }
        self.names.note(self.project, path, content.is_some());
        let (arrived, file) = (self.gate.arrived, self.file(path));
        let known = file.view.clone().unwrap_or_else(|| View::of_missing(path));
        if known.is_of(file.now.as_ref()) {
            file.view = Some(known.changed(content.as_ref(), seen, arrived));
        }
        file.now = content;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Plan> {
        let files = std::mem::take(&mut self.files);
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
            let is_rewritten = !change.is_noop() && change.after.as_ref().is_some_and(|after| !after.mode.is_symlink());
            if source.has_other_names && is_rewritten {
                self.object(path, Objection::HardLink(change.moved_from.as_ref().unwrap_or(path).clone()))?;
            }
            // Listing a directory takes time, and a plain name has no twin that a reader could not tell from it.
            let is_plain = path.name().bytes().all(|byte| byte.is_ascii_graphic());
            if let Some(twin) = (file.start.is_none() && file.now.is_some() && !is_plain)
                .then(|| self.project.lookalike(path))
                .flatten()
                && files.get(&twin).is_none_or(|twin| twin.now.is_some())
            {
                let message = format!("{path} is a new file, though it looks like {}", spelled_out(twin.as_str()));
                self.warnings.push(Notice::worded("lookalike", message));
            }
            views.extend(file.view.clone().filter(|view| view.is_of(file.now.as_ref())));
            changes.push(change);
        }
        let mut plan =
            Plan { views, prune: Vec::from_iter(self.prune), ..Plan::new(Kind::Edit, changes, self.permits) };
        (plan.record.lifted, plan.record.warnings) = (Vec::from_iter(self.lifted), self.warnings);
        Ok(plan)
    }
}
