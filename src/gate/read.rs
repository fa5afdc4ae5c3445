//! `read`: showing files, and noting for the session what it has seen.

use base64::Engine;

use super::Gate;
use crate::disk::Durability;
use crate::history::{History, Seen, Session, Transaction, View};
use crate::outcome::{Code, Error, FileReport, Layout, Outcome, Result, count};
use crate::project::{Access, Content, Entry, LastLink, ProjectPath, Version};
use crate::request::{MAX_REQUEST_BYTES, MAX_REQUEST_FILES, ReadRequest, request_too_large};
use crate::text::{Document, MAX_READ_BYTES, MAX_READ_LINES};

/// One request's output, and what is left of its limits.
struct Reading<'a> {
    request: &'a ReadRequest,
    outcome: Outcome,
    raw: Vec<u8>,
    lines_left: usize,
    bytes_left: usize,
    /// Noted only once the whole request has succeeded, since a refusal shows nothing.
    seen: Vec<(View, Option<Content>)>,
}

impl Gate {
    pub fn read(&self, request: &ReadRequest) -> Result<Outcome> {
        if request.paths.is_empty() {
            return Err(Error::bad_request("no file is named", "Give the path of a file or a directory."));
        }
        if request.paths.len() > MAX_REQUEST_FILES {
            return Err(request_too_large());
        }
        let history = self.history()?;
        let session = history.session(&self.session);
        let point = request.rev.as_deref().map(|rev| self.point(&history, rev)).transpose()?;
        let mut open = if point.is_none() { session.transaction()? } else { None };
        let outcome = Outcome { layout: Layout::BodyOnly, ..Outcome::ok("") };
        let mut reading = Reading {
            request,
            outcome,
            raw: Vec::new(),
            lines_left: MAX_READ_LINES,
            bytes_left: MAX_READ_BYTES,
            seen: Vec::new(),
        };
        for given in &request.paths {
            let resolve = |last| {
                self.project.resolve_over(given, last, Access::Read, &|path| session.held_link(open.as_ref(), path))
            };
            let path = resolve(LastLink::Follow)?;
            let held = open.as_ref().and_then(|open| open.files.get(&path));
            let content = match (&point, held) {
                (Some(point), _) => self.content_at(&history, point, &path)?,
                (None, Some(held)) => session.held_content(held.after)?,
                (None, None) => match self.project.inspect(&path)? {
                    entry if !request.raw && is_directory(&entry, &path, open.as_ref()) => {
                        reading.show_directory(&path, self.list(&path, open.as_ref(), reading.lines_left));
                        reading.seen.extend(self.link_named(resolve(LastLink::Keep)?, &path));
                        continue;
                    }
                    entry => self.project.file_in(entry, &path)?.map(|file| file.content),
                },
            };
            let Some(content) = content else {
                if point.is_none() {
                    note(&history, &session, &mut open, vec![(View::whole(&path, None), None)])?;
                }
                return Err(not_found(&path, request.rev.as_deref()));
            };
            let declared = if request.raw { None } else { self.project.declared_encoding(&path, request.encoding)? };
            let earlier = held.and_then(|held| held.view.clone()).or_else(|| session.view(&path));
            reading.show(&path, content, earlier, declared)?;
            reading.seen.extend(self.link_named(resolve(LastLink::Keep)?, &path));
        }
        if point.is_none() {
            reading.outcome.warnings = self.sweepable(reading.seen.iter().map(|(view, _)| &view.path));
            note(&history, &session, &mut open, std::mem::take(&mut reading.seen))?;
        }
        Ok(reading.finish())
    }

    /// A read through a link is a read of the link too.
    fn link_named(&self, name: ProjectPath, target: &ProjectPath) -> Option<(View, Option<Content>)> {
        let link = Some(&name).filter(|name| *name != target).and_then(|name| self.project.load(name).ok()?)?;
        Some((View::whole(&name, Some(&link)), Some(link)))
    }
}

impl Reading<'_> {
    fn show_directory(&mut self, path: &ProjectPath, lines: impl IntoIterator<Item = String>) {
        let (mut text, mut truncated) = (String::new(), false);
        for line in lines {
            truncated = self.lines_left == 0 || line.len() > self.bytes_left;
            if truncated {
                text += "[the list is cut here: read a directory further down]\n";
                break;
            }
            (self.lines_left, self.bytes_left) = (self.lines_left - 1, self.bytes_left - line.len());
            text += &line;
        }
        self.add(path, None, text, truncated);
    }

    fn show(
        &mut self,
        path: &ProjectPath,
        content: Content,
        earlier: Option<View>,
        declared: Option<crate::text::Encoding>,
    ) -> Result<()> {
        let earlier = earlier.filter(|view| view.is_of(Some(&content))).map(|view| view.seen);
        // Bytes of a version that the session knows already have been kept.
        let to_keep = earlier.is_none().then(|| content.clone());
        let whole = View::whole(path, Some(&content));
        if self.request.raw {
            if (self.raw.len() + content.bytes.len()) as u64 > MAX_REQUEST_BYTES && !self.raw.is_empty() {
                return Err(request_too_large());
            }
            self.raw.extend_from_slice(&content.bytes);
            self.add(path, Some(content.version), String::new(), false);
            self.seen.push((whole, to_keep));
            return Ok(());
        }
        let document = Document::decode(path.as_str(), &content.bytes, declared)?;
        let line_count = document.line_count();
        let start = self.request.tail.map_or(1, |tail| line_count.saturating_sub(tail) + 1);
        let (first, last) = self.request.lines.map_or((start, None), |lines| (lines.first, lines.last));
        if first > line_count.max(1) {
            let message = format!("{path} has {}, so there is no line {first}", count(line_count, "line"));
            return Err(Error::bad_request(message, format!("Ask for lines within 1:{}.", line_count.max(1))));
        }
        let mut listing = document.listing(first, last, self.lines_left, self.bytes_left);
        if listing.next_line == Some(first) {
            self.add(path, None, "[not shown, since the output is full: read this file by itself]\n".into(), true);
            return Ok(());
        }
        self.lines_left = self.lines_left.saturating_sub(listing.text.matches('\n').count());
        self.bytes_left =
            if listing.next_line.is_some() { 0 } else { self.bytes_left.saturating_sub(listing.text.len()) };
        if listing.cut_lines > 0 {
            listing.text += &format!(
                "[{} cut short: `edit` matches in the whole line, and --raw prints it]\n",
                count(listing.cut_lines, "long line")
            );
        }
        if let Some(next) = listing.next_line {
            listing.text += &format!(
                "[output stops before line {next} of {line_count}: go on with --lines {next}: (in JSON, \"lines\": \"{next}:\")]\n"
            );
        }
        let seen = match earlier {
            Some(Seen::Whole) => Seen::Whole,
            Some(Seen::Part(mut lines)) => {
                lines.add(&listing.seen);
                Seen::of(lines, line_count)
            }
            None => Seen::of(listing.seen, line_count),
        };
        self.add(path, Some(content.version), listing.text, listing.cut_lines > 0 || listing.next_line.is_some());
        self.seen.push((View { seen, ..whole }, to_keep));
        Ok(())
    }

    fn add(&mut self, path: &ProjectPath, version: Option<Version>, text: String, truncated: bool) {
        let heading = if self.request.paths.len() > 1 { format!("==> {path} <==\n") } else { String::new() };
        self.outcome.body.push(crate::outcome::Block::Text(heading + &text));
        self.outcome
            .files
            .push(FileReport { truncated: Some(truncated), ..FileReport::new(path, version, None::<Version>) });
    }

    fn finish(mut self) -> Outcome {
        let what = match self.outcome.files.as_slice() {
            [one] => one.path.clone(),
            several => count(several.len(), "file"),
        };
        self.outcome.message = crate::outcome::one_line(&format!("read {what}"));
        if self.request.raw {
            if str::from_utf8(&self.raw).is_err() {
                self.outcome.set_field("content_base64", base64::engine::general_purpose::STANDARD.encode(&self.raw));
            }
            self.outcome.raw = Some(self.raw);
        }
        self.outcome
    }
}

/// A held file makes directories of the names above it.
fn is_directory(entry: &Entry, path: &ProjectPath, open: Option<&Transaction>) -> bool {
    let mut held = open.iter().flat_map(|open| &open.files);
    matches!(entry, Entry::Directory) || held.any(|(file, held)| held.after.is_some() && file.is_within(path))
}

fn note(
    history: &History,
    session: &Session<'_>,
    open: &mut Option<Transaction>,
    seen: Vec<(View, Option<Content>)>,
) -> Result<()> {
    let mut holds_one = false;
    for (view, content) in seen {
        if let Some(held) = open.as_mut().and_then(|open| open.files.get_mut(&view.path)) {
            holds_one |= held.view.replace(view.clone()) != Some(view);
            continue;
        }
        content.iter().try_for_each(|content| history.keep_bytes(content, Durability::Cached))?;
        session.set_view(&view)?;
    }
    open.iter().filter(|_| holds_one).try_for_each(|open| session.save_transaction(open))
}

fn not_found(path: &ProjectPath, rev: Option<&str>) -> Error {
    let mut error = match rev {
        Some(rev) => Error::new(
            Code::NotFound,
            format!("{path} is not in revision {rev}"),
            "Check the path, or find a revision that has it with `log`.",
        ),
        None => Error::new(
            Code::NotFound,
            format!("{path} does not exist"),
            "Check the path by reading its directory, or create the file with `write`.",
        ),
    };
    error.outcome_mut().files.push(FileReport::new(path, None::<Version>, None::<Version>));
    error
}
