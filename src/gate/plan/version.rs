//! The first promise: no change lands on bytes that its author has not seen.

use std::collections::HashSet;

use super::Draft;
use crate::base::{ChangeError, Content, Error, Mode, Objection, ProjectPath, Result, Version};
use crate::content::change::Change;
use crate::content::request::{Expectation, Expected};
use crate::repo::history::{Seen, View};
use crate::repo::project::{Access, LastLink, Project};

/// `read` is the file as it was read, where that is known: then the refusal shows what changed.
pub(crate) fn stale(
    project: &Project,
    path: &ProjectPath,
    read: Option<Option<Content>>,
    now: Option<&Content>,
) -> Error {
    let version = read.as_ref().and_then(|read| Some(read.as_ref()?.version));
    let diff = read.zip(now).map(|(read, now)| {
        let read = read.map(|read| Content { mode: now.mode, ..read });
        project.diff(&[Change::new(path.clone(), read, Some(now.clone()))]).text
    });
    ChangeError::Stale {
        path: path.clone(),
        read: version,
        now: now.map(|now| now.version),
        diff,
        by_later_request: false,
    }
    .into()
}

impl Draft<'_> {
    /// Holds every expected version against its file, also those of files that the request does not change.
    pub(super) fn check_expectations(&mut self, paths: &[&str]) -> Result<()> {
        let changed: HashSet<_> = paths.iter().copied().collect();
        for Expectation { path, version } in &self.options.expect {
            let given = match (path.as_deref(), paths.first()) {
                (Some(path), _) => path,
                (None, Some(first)) if changed.iter().all(|other| self.is_same_file(first, other)) => first,
                (None, _) => return Err(ChangeError::VersionWithoutPath.into()),
            };
            let name = self.resolve(
                given,
                LastLink::Keep,
                if changed.contains(given) { Access::Write } else { Access::Read },
            )?;
            self.load(&name)?;
            // A link answers to its own version, and to its target's.
            if self.current(&name).is_some_and(|link| link.mode.is_symlink() && !version.matches(Some(link.version))) {
                let target = self.resolve(given, LastLink::Follow, Access::Read)?;
                self.load(&target)?;
                self.expect(&target, version)?;
            } else {
                self.expect(&name, version)?;
            }
        }
        Ok(())
    }

    fn is_same_file(&self, given: &str, other: &str) -> bool {
        let file = |given| self.resolve(given, LastLink::Follow, Access::Read).ok();
        given == other || file(given).is_some_and(|path| Some(path) == file(other))
    }

    /// Lets the caller vouch for the file, if `expected` is its version.
    pub fn expect(&mut self, path: &ProjectPath, expected: &Expected) -> Result<()> {
        let now = self.current(path);
        if !expected.matches(now.as_ref().map(|now| now.version)) {
            let in_full = match expected {
                Expected::Missing => Some(None),
                Expected::Prefix(hex) => {
                    let read = self
                        .file(path)
                        .view
                        .as_ref()
                        .and_then(|view| view.version)
                        .filter(|read| expected.matches(Some(*read)));
                    read.or_else(|| hex.clone().try_into().ok()).map(Some)
                }
            };
            return Err(stale(self.project, path, in_full.and_then(|version| self.as_read(version)), now.as_ref()));
        }
        self.vouch(path);
        Ok(())
    }

    /// Makes the session fresh without its having seen a line. What it is known to have seen of this version stands.
    pub fn vouch(&mut self, path: &ProjectPath) {
        // The two differ when recovery sends a request again.
        let (sent, arrived) = (self.gate.control.arrived.unwrap_or(self.gate.arrived), self.gate.arrived);
        let file = self.file(path);
        file.is_pinned = true;
        let now = file.now.as_ref();
        if !file.view.as_ref().is_some_and(|view| view.is_of(now)) {
            let seen = match file.latest.as_ref().filter(|latest| latest.is_of(now)) {
                Some(latest) => latest.seen.clone(),
                None if now.is_none_or(|now| now.bytes.is_empty()) => Seen::Whole,
                None => Seen::nothing(),
            };
            (file.view, file.vouched) =
                (Some(View::after_learning(path, file.view.take(), now, seen, sent).answered_at(arrived)), true);
        }
    }

    /// Refuses unless the request is based on the file as it is. One that is missing, and was never read, may be created.
    pub fn require_fresh(&mut self, path: &ProjectPath) -> Result<()> {
        let (view, now) = (self.file(path).view.clone(), self.current(path));
        let arrived = self.gate.arrived;
        let is_reread = self.file(path).latest.as_ref().is_some_and(|latest| latest.is_newer_than(arrived));
        match view {
            Some(view) if view.is_of(now.as_ref()) => Ok(()),
            _ if self.knows_target_of(path) => {
                self.vouch(path);
                Ok(())
            }
            Some(view) => Err(stale(self.project, path, self.as_read(view.version), now.as_ref())),
            None if is_reread => Err(stale(self.project, path, None, now.as_ref())),
            None if now.is_none() => Ok(()),
            None => {
                self.object(path, Objection::NotRead { path: path.clone(), session: self.session.id.clone() })?;
                self.vouch(path);
                Ok(())
            }
        }
    }

    /// Whether `path` is a link whose target the session knows, since a read of either name counts for both.
    fn knows_target_of(&mut self, path: &ProjectPath) -> bool {
        if !self.current(path).is_some_and(|now| now.mode.is_symlink()) {
            return false;
        }
        let link = self.project.root.join(path.as_str());
        let Ok(target) = self.resolve(&link.to_string_lossy(), LastLink::Follow, Access::Read) else { return false };
        let (view, now) = match self.peek(&target) {
            Some(file) => (file.view.clone(), Ok(file.now.clone())),
            None => {
                (self.session.view(&target).and_then(|view| view.as_of(self.gate.arrived)), self.project.load(&target))
            }
        };
        view.is_some_and(|view| now.is_ok_and(|now| view.is_of(now.as_ref())))
    }

    /// Refuses unless the file is as the request's author knew it. This is for every change but an edit by text and an
    /// append, since only those two leave alone what has been written since.
    pub(super) fn require_as_known(&mut self, path: &ProjectPath) -> Result<()> {
        let arrived = self.gate.arrived;
        let Some(file) = self.peek(path).filter(|file| !file.is_pinned) else { return Ok(()) };
        let Some(view) = &file.view else { return Ok(()) };
        if view.was_changed_after(arrived) {
            let now = file.start.as_ref().map(|now| now.version);
            return Err(
                ChangeError::Stale { path: path.clone(), read: None, now, diff: None, by_later_request: true }.into()
            );
        }
        match view.known_instead_at(arrived) {
            Some(known) => Err(stale(self.project, path, self.as_read(known), file.start.as_ref())),
            None => Ok(()),
        }
    }

    /// Refuses to replace all of a file of which the request's author had seen a part.
    pub fn require_whole_seen(&mut self, path: &ProjectPath, line_count: usize) -> Result<()> {
        self.require_as_known(path)?;
        let (project, arrived, file) = (self.project, self.gate.arrived, self.file(path));
        let Some(view) = file.view.as_ref().filter(|_| !file.vouched) else { return Ok(()) };
        // A later read has shown lines that this request's author had not seen.
        if view.was_updated_after(arrived) && file.now.is_some() {
            return Err(stale(project, path, None, file.now.as_ref()));
        }
        let Seen::Part(lines) = &view.seen else { return Ok(()) };
        let Some(unseen) = lines.first_gap(line_count) else { return Ok(()) };
        self.object(path, Objection::PartialRead { path: path.clone(), unseen, line_count })
    }

    fn as_read(&self, version: Option<Version>) -> Option<Option<Content>> {
        let Some(version) = version else { return Some(None) };
        Some(Some(Content { bytes: self.history.kept_bytes(version)?.into(), version, mode: Mode::file(0o644) }))
    }
}
