//! `read`: showing files, and noting for the session what it has seen.

mod listing;

use crate::base::disk::Durability;
use crate::base::{ChangeError, Code, Content, Notice, ProjectError, ProjectPath, Result, Version};
use crate::commands::review::names::{Point, content_at, point};
use crate::content::request::{MAX_REQUEST_BYTES, MAX_REQUEST_FILES, ReadRequest};
use crate::content::text::{Document, Listing, MAX_READ_BYTES, MAX_READ_LINES};
use crate::gate::Gate;
use crate::repo::history::{History, Locked, Seen, Transaction, View};
use crate::repo::project::{Access, DiskEntry, LastLink};

pub(crate) struct Shown {
    pub files: Vec<(ProjectPath, Body)>,
    /// The files' exact bytes, if those were asked for.
    pub raw: Option<Vec<u8>>,
    pub warnings: Vec<Notice>,
}

pub(crate) enum Body {
    Lines {
        version: Version,
        listing: Listing,
        line_count: usize,
    },
    Raw(Version),
    Directory {
        entries: String,
        is_cut: bool,
    },
    /// The files before it have filled the output.
    NoRoom,
}

/// One request's output, and what is left of its limits.
struct Reading<'a> {
    gate: &'a Gate,
    request: &'a ReadRequest,
    history: &'a History,
    open: Option<Transaction>,
    shown: Shown,
    lines_left: usize,
    bytes_left: usize,
    /// Noted only once the whole request has succeeded, since a refusal shows nothing. Bytes of a version that the
    /// session knows already have been kept, so they are not here.
    seen: Vec<(View, Option<Content>)>,
}

pub(crate) fn read(gate: &Gate, request: &ReadRequest) -> Result<Shown> {
    if request.paths.is_empty() {
        return Err(ProjectError::NothingToRead.into());
    }
    if request.paths.len() > MAX_REQUEST_FILES {
        return Err(ChangeError::TooLarge.into());
    }
    if let Some(rev) = &request.rev {
        return gate.report(|history| {
            let (point, mut reading) =
                (point(&gate.project, history, rev)?, Reading::new(gate, request, history, None));
            request.paths.iter().try_for_each(|given| reading.add_at(&point, given)).map(|()| reading.shown)
        });
    }
    // Under the lock, no read sees a transaction half landed.
    let history = History::open(&gate.project, &gate.control)?;
    let locked = gate.lock(&history)?;
    let mut reading = Reading::new(gate, request, &history, history.session(&gate.session).transaction()?);
    request.paths.iter().try_for_each(|given| reading.add(&locked, given))?;
    reading.shown.warnings = gate.project.sweepable(reading.seen.iter().map(|(view, _)| &view.path));
    reading.note(&locked).map(|()| reading.shown)
}

impl<'a> Reading<'a> {
    fn new(gate: &'a Gate, request: &'a ReadRequest, history: &'a History, open: Option<Transaction>) -> Self {
        let shown = Shown { files: Vec::new(), raw: request.raw.then(Vec::new), warnings: Vec::new() };
        let (lines_left, bytes_left) = (MAX_READ_LINES, request.max_bytes.unwrap_or(MAX_READ_BYTES));
        Reading { gate, request, history, open, shown, lines_left, bytes_left, seen: Vec::new() }
    }

    fn add_at(&mut self, point: &Point, given: &str) -> Result<()> {
        let path = self.resolve(given, LastLink::Follow)?;
        let missing = || ProjectError::NotThereToRead { path: path.clone(), rev: self.request.rev.clone() };
        self.show(&path, &content_at(&self.gate.project, self.history, point, &path)?.ok_or_else(missing)?)
    }

    fn add(&mut self, locked: &Locked<'_>, given: &str) -> Result<()> {
        let (project, path) = (&self.gate.project, self.resolve(given, LastLink::Follow)?);
        let content = match self.open.as_ref().and_then(|open| open.files.get(&path)) {
            Some(held) => self.history.session(&self.gate.session).held_content(held.after)?,
            None => match project.inspect(&path)? {
                entry if !self.request.raw && is_directory(&entry, &path, self.open.as_ref()) => {
                    self.show_directory(&path);
                    return self.see_link(given, &path);
                }
                DiskEntry::Missing if project.is_left_out(&path) => return Err(project.left_out(&path)),
                entry => project.file_in(entry, &path)?.map(|file| file.content),
            },
        };
        let Some(content) = content else {
            // That it is missing is all that this request shows.
            self.seen.clear();
            self.see(&path, None, |_| Seen::Whole);
            let missing =
                project.noting_lookalike(&path, ProjectError::NotThereToRead { path: path.clone(), rev: None });
            return self.note(locked).and(Err(missing));
        };
        self.show(&path, &content)?;
        self.see_link(given, &path)
    }

    fn resolve(&self, given: &str, last: LastLink) -> Result<ProjectPath> {
        let session = self.history.session(&self.gate.session);
        let (project, open) = (&self.gate.project, self.open.as_ref());
        let found = project.resolve_over(given, last, Access::Read, &|path| session.held_link(open, path))?;
        Ok(open.map(|open| open.names(project)).unwrap_or_default().meaning(found, given))
    }

    fn show_directory(&mut self, path: &ProjectPath) {
        let (mut entries, mut is_cut) = (String::new(), false);
        for line in listing::list(&self.gate.project, path, self.open.as_ref(), self.lines_left) {
            is_cut = self.lines_left == 0 || line.len() > self.bytes_left;
            if is_cut {
                break;
            }
            (self.lines_left, self.bytes_left) = (self.lines_left - 1, self.bytes_left - line.len());
            entries += &line;
        }
        self.shown.files.push((path.clone(), Body::Directory { entries, is_cut }));
    }

    fn show(&mut self, path: &ProjectPath, content: &Content) -> Result<()> {
        if let Some(raw) = &mut self.shown.raw {
            if (raw.len() + content.bytes.len()) as u64 > MAX_REQUEST_BYTES && !raw.is_empty() {
                return Err(ChangeError::TooLarge.into());
            }
            raw.extend_from_slice(&content.bytes);
            self.shown.files.push((path.clone(), Body::Raw(content.version)));
            self.see(path, Some(content), |_| Seen::Whole);
            return Ok(());
        }
        let declared = self.gate.project.declared_encoding(path, self.request.encoding)?;
        let document = Document::decode(path.as_str(), &content.bytes, declared)?;
        let line_count = document.line_count();
        let start = self.request.tail.map_or(1, |tail| line_count.saturating_sub(tail) + 1);
        let (first, last) = self.request.lines.map_or((start, None), |lines| (lines.first, lines.last));
        if first > line_count.max(1) {
            return Err(ProjectError::NoSuchLine { path: path.clone(), line: first, line_count }.into());
        }
        let listing = document.listing(first, last, self.lines_left, self.bytes_left);
        if listing.next_line == Some(first) {
            self.shown.files.push((path.clone(), Body::NoRoom));
            return Ok(());
        }
        self.lines_left = self.lines_left.saturating_sub(listing.text.matches('\n').count());
        self.bytes_left =
            if listing.next_line.is_some() { 0 } else { self.bytes_left.saturating_sub(listing.text.len()) };
        self.see(path, Some(content), |earlier| match earlier {
            Seen::Whole => Seen::Whole,
            Seen::Part(mut lines) => {
                lines.add(&listing.seen);
                Seen::of(lines, line_count)
            }
        });
        self.shown.files.push((path.clone(), Body::Lines { version: content.version, listing, line_count }));
        Ok(())
    }

    /// `widen` adds what this request shows to what the session had seen of this version.
    fn see(&mut self, path: &ProjectPath, file: Option<&Content>, widen: impl FnOnce(Seen) -> Seen) {
        let held = self.open.as_ref().and_then(|open| open.files.get(path)?.view.clone());
        let known = held.or_else(|| self.history.session(&self.gate.session).view(path));
        let earlier = known.as_ref().filter(|known| known.is_of(file)).map(|known| known.seen.clone());
        let to_keep = file.filter(|_| earlier.is_none()).cloned();
        let seen = widen(earlier.unwrap_or_else(Seen::nothing));
        self.seen.push((View::shown(path, known, file, seen, self.gate.arrived), to_keep));
    }

    /// A read through a link is a read of the link too.
    fn see_link(&mut self, given: &str, target: &ProjectPath) -> Result<()> {
        let name = self.resolve(given, LastLink::Keep)?;
        if let Some(link) = (name != *target).then(|| self.gate.project.load(&name).ok()?).flatten() {
            self.see(&name, Some(&link), |_| Seen::Whole);
        }
        Ok(())
    }

    fn note(&mut self, locked: &Locked<'_>) -> Result<()> {
        let (session, mut holds_one) = (locked.session_writer(&self.gate.session), false);
        for (view, content) in self.seen.drain(..) {
            if let Some(held) = self.open.as_mut().and_then(|open| open.files.get_mut(&view.path)) {
                holds_one |= held.view.replace(view.clone()) != Some(view);
                continue;
            }
            content.iter().try_for_each(|content| locked.keep_bytes(content, Durability::Cached))?;
            session.set_view(&view)?;
        }
        self.open.iter().filter(|_| holds_one).try_for_each(|open| session.save_transaction(open))
    }
}

/// A held file makes directories of the names above it.
fn is_directory(entry: &DiskEntry, path: &ProjectPath, open: Option<&Transaction>) -> bool {
    let mut held = open.iter().flat_map(|open| &open.files);
    matches!(entry, DiskEntry::Directory) || held.any(|(file, held)| held.after.is_some() && file.is_within(path))
}

/// A host shows images and text in any encoding, which the gate can only take as bytes.
pub(crate) fn note_hosts_read(gate: &Gate, request: &ReadRequest) -> Result<()> {
    match read(gate, request) {
        Err(error) if matches!(error.code(), Code::Binary | Code::Encoding) => {
            read(gate, &ReadRequest { raw: true, ..request.clone() }).map(drop)
        }
        other => other.map(drop),
    }
}
