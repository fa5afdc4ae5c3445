//! The first promise: no change lands on bytes that its author has not seen.

use super::Draft;
use crate::gate::report;
use crate::history::{Seen, View};
use crate::outcome::{Block, Code, Error, FileReport, Result};
use crate::project::{Access, Change, Content, LastLink, Mode, Project, ProjectPath, Version};
use crate::request::{Expectation, Expected};

fn message(path: &ProjectPath) -> String {
    format!("stale edit: {path} changed since it was read")
}

/// `read` is the file as it was read, where that is known: then the refusal shows what changed.
pub(crate) fn stale(
    project: &Project,
    path: &ProjectPath,
    read: Option<Option<Content>>,
    now: Option<&Content>,
) -> Error {
    let version = now.map(|now| now.version);
    let vouch = version.map_or("none".to_owned(), |version| version.0.to_hex_with_len(12).to_string());
    let mut error = Error::new(
        Code::Stale,
        message(path),
        format!("Read {path} again, then make the change on what it holds now. If you have taken in what changed, --expect {vouch} does instead of the read."),
    )
    .in_json(format!(
        "Read {path} again, then make the change on what it holds now. If you have taken in what changed, \"expected_version\": \"{vouch}\" does instead of the read."
    ));
    error.outcome_mut().files.push(FileReport::new(path, version, None::<Version>));
    if let Some(Some(read)) = &read {
        error = error.field("read_version", read.version);
    }
    match (read, now) {
        (_, None) => error.text("It has been deleted."),
        (Some(read), Some(now)) => {
            let read = read.map(|read| Content { mode: now.mode, ..read });
            let since = Change::new(path.clone(), read, Some(now.clone()));
            error.text("Changes since the read:").block(Block::Diff(report::diff(project, &[since]).text))
        }
        (None, Some(_)) => error,
    }
}

impl Draft<'_> {
    /// Holds every `--expect` against its file, also those of files that the request does not change.
    pub(super) fn check_expectations(&mut self, paths: &[&str]) -> Result<()> {
        let changed: std::collections::HashSet<_> = paths.iter().copied().collect();
        for Expectation { path, version } in &self.options.expect {
            let given = match (path.as_deref(), paths.first()) {
                (Some(path), _) => path,
                (None, Some(first)) if changed.len() == 1 => first,
                (None, _) => {
                    return Err(Error::bad_request(
                        "a version without a path is ambiguous in a request for several files",
                        "Write it as --expect PATH=VERSION.",
                    )
                    .in_json("Put \"expected_version\" into the operation that it is for."));
                }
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
        let file = self.file(path);
        if !file.view.as_ref().is_some_and(|view| view.is_of(file.now.as_ref())) {
            let seen =
                if file.now.as_ref().is_none_or(|now| now.bytes.is_empty()) { Seen::Whole } else { Seen::nothing() };
            file.view = Some(View { seen, ..View::whole(path, file.now.as_ref()) });
            file.vouched = true;
        }
    }

    /// Refuses unless the session knows the file as it is. One that is missing, and was never read, may be created.
    pub fn require_fresh(&mut self, path: &ProjectPath) -> Result<()> {
        let (view, now) = (self.file(path).view.clone(), self.current(path));
        match view {
            Some(view) if view.is_of(now.as_ref()) => Ok(()),
            _ if self.knows_target_of(path) => {
                self.vouch(path);
                Ok(())
            }
            Some(view) => Err(stale(self.project, path, self.as_read(view.version), now.as_ref())),
            None if now.is_none() => Ok(()),
            None => {
                self.judge(path, Code::NotRead, message(path), &format!("Read {path} first, then repeat the change."))
                    .map_err(|error| error.text(format!("This session ({}) has never read it.", self.session.id)))?;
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
            None => (self.session.view(&target), self.project.load(&target)),
        };
        view.is_some_and(|view| now.is_ok_and(|now| view.is_of(now.as_ref())))
    }

    /// Refuses to replace all of a file of which the session has seen a part.
    pub fn require_whole_seen(&mut self, path: &ProjectPath, line_count: usize) -> Result<()> {
        let file = self.file(path);
        let Some(View { seen: Seen::Part(lines), .. }) = file.view.as_ref().filter(|_| !file.vouched) else {
            return Ok(());
        };
        let Some((first, last)) = lines.first_gap(line_count) else { return Ok(()) };
        self.judge(
            path,
            Code::PartialRead,
            format!("{path} would be replaced whole, but this session has not seen lines {first} to {last} of its {line_count}"),
            &format!("Change only the part that you saw with `edit`, or read the rest first (lines {first}:{last}). A line \
                 too long for a read shows whole only in `editgate read --raw`."),
        )
    }

    fn as_read(&self, version: Option<Version>) -> Option<Option<Content>> {
        let Some(version) = version else { return Some(None) };
        Some(Some(Content { bytes: self.history.kept_bytes(version)?.into(), version, mode: Mode::file(0o644) }))
    }
}
