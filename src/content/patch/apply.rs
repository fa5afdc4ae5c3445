//! A file's bytes after its patch.
//!
//! There are two readings of a unified diff. What `git diff` wrote is about bytes: it may change line endings, a BOM
//! or text in no known encoding. What a model wrote is about text, and has to follow the file's own conventions. The
//! first reading is taken where the patch proves or shows that it is meant.

use std::collections::HashSet;

use super::drift::{self, Origin};
use super::hunk::{Hunk, LineKind, NeedsEmpty, Next};
use super::locate::{self, Cause, Miss, Placed};
use super::search::{Haystack, Leniency};
use super::source::{BOM, bad_patch_at};
use super::{Action, Body, FileKind, FilePatch, search_replace};
use crate::base::{Error, HunkMiss, Note, Notice, Result, TextError};
use crate::content::text::{Document, Encoding, Splice};

/// The file that a patch is applied to. A missing one has no bytes.
pub(crate) struct Target<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub encoding: Option<Encoding>,
    pub max_bytes: u64,
    /// The blob id of some bytes, in hex.
    pub id_of: &'a dyn Fn(&[u8]) -> String,
}

impl Target<'_> {
    /// Whether `id`, from an `index` line, is that of `bytes`.
    fn has_id(&self, bytes: &[u8], id: &Option<String>) -> bool {
        id.as_ref().is_some_and(|id| (self.id_of)(bytes).starts_with(id))
    }
}

#[derive(Debug)]
pub(crate) struct Applied {
    pub bytes: Vec<u8>,
    pub warnings: Vec<Notice>,
}

impl FilePatch {
    pub fn apply(&self, target: &Target) -> Result<Applied> {
        self.check_is_empty(target)?;
        self.check_is_not_applied(target)?;
        let mut warnings = Vec::new();
        let bytes = match &self.body {
            Body::Binary(binary) => {
                self.check_old_id(target)?;
                let new_id = self.git.as_ref().and_then(|git| git.new_id.as_ref());
                let is_promised = |new: &[u8]| {
                    new_id.map_or(new.is_empty(), |id| (target.id_of)(new).starts_with(id))
                        && (new.is_empty() || self.action != Action::Delete)
                };
                binary.apply(target.bytes, target.max_bytes, is_promised)?
            }
            Body::Unified(hunks) if hunks.is_empty() && self.action == Action::Delete => {
                self.check_old_id(target)?;
                // That is how git and Mercurial delete an empty file.
                if self.git.as_ref().is_some_and(|git| git.old_id.is_none()) {
                    self.check_nothing_stays(target.name, target.bytes, &Haystack::new(target.bytes))?;
                }
                Vec::new()
            }
            Body::Unified(hunks) => match self.on_bytes(hunks, target, &mut warnings)? {
                Some(bytes) => bytes,
                None => {
                    let hunks = Vec::from_iter(hunks.iter().map(|hunk| without_bom(hunk, target.bytes)));
                    self.on_text(&hunks, target, &mut warnings)?
                }
            },
            Body::Codex(hunks) => self.on_text(hunks, target, &mut warnings)?,
            Body::SearchReplace(hunk) => self.on_text(std::slice::from_ref(hunk), target, &mut warnings)?,
        };
        Ok(Applied { bytes, warnings })
    }

    /// The whole text of a file that is written anew.
    pub fn new_text(&self) -> Result<Vec<u8>> {
        let nothing = Target { name: &self.path, bytes: &[], encoding: None, max_bytes: 0, id_of: &|_| String::new() };
        Ok(self.apply(&nothing)?.bytes)
    }

    /// Whether a deletion says what the file holds, by its lines or by its id.
    pub fn describes_the_file(&self) -> bool {
        self.has_body() || self.git.is_some()
    }

    fn check_is_empty(&self, target: &Target) -> Result<()> {
        let hunk = match &self.body {
            Body::Unified(hunks) => hunks.first(),
            Body::SearchReplace(hunk) => Some(hunk),
            _ => None,
        };
        match hunk.and_then(|hunk| hunk.needs_empty).filter(|_| !target.bytes.is_empty()) {
            None => Ok(()),
            Some(NeedsEmpty::SecondDivider(line)) => Err(search_replace::second_divider(line)),
            Some(NeedsEmpty::Creation) => Err(TextError::NotEmpty(target.name.into()).into()),
        }
    }

    /// The hunks alone may fit again, where the file has their old lines twice.
    fn check_is_not_applied(&self, target: &Target) -> Result<()> {
        let (Body::Unified(hunks), Some(git)) = (&self.body, &self.git) else { return Ok(()) };

        if !target.has_id(target.bytes, &git.new_id) {
            return Ok(());
        }
        let file = Haystack::new(target.bytes);
        let fits = |hunk: &Hunk| {
            hunk.stated_start.is_some_and(|start| file.matches_at(start, &hunk.old_lines(), Leniency::Nothing))
        };
        // A diff that leaves some changes out, as with `-w`, does not lead back to its old id.
        let is_proof = |before: &Vec<u8>| target.has_id(before, &git.old_id) || !hunks.iter().all(fits);
        match drift::reversed(hunks, &file).filter(|before| before != target.bytes && is_proof(before)) {
            Some(_) => Err(TextError::IsTheResult(target.name.into()).into()),
            None => Ok(()),
        }
    }

    /// Binary data, or a deletion without lines, has no context that could show it to be for other bytes.
    fn check_old_id(&self, target: &Target) -> Result<()> {
        match self.git.as_ref().and_then(|git| git.old_id.as_ref()) {
            Some(id) if !(target.id_of)(target.bytes).starts_with(id) => {
                Err(TextError::BinaryPatchVersion { name: target.name.into(), id: id.clone() }.into())
            }
            _ => Ok(()),
        }
    }

    fn origin(&self, target: &Target) -> Origin {
        let git = self.git.clone().unwrap_or_default();
        let is_old = |bytes: &[u8]| target.has_id(bytes, &git.old_id);
        let is_whole_file = match &self.body {
            Body::Unified(hunks) if hunks.len() == 1 && hunks[0].stated_start == Some(0) => {
                let mut old =
                    Vec::from_iter(hunks[0].old_lines().into_iter().flat_map(|it| it.iter().chain(b"\n")).copied());
                old.pop_if(|_| hunks[0].lacks_old_newline);
                is_old(&old)
            }
            _ => false,
        };
        let is_by_a_tool = self.is_stamped || self.has_ids();
        Origin { is_by_a_tool, is_of_this_file: is_old(target.bytes), is_whole_file }
    }

    fn on_bytes(&self, hunks: &[Hunk], target: &Target, warnings: &mut Vec<Notice>) -> Result<Option<Vec<u8>>> {
        let git = self.git.clone().unwrap_or_default();
        let lines = || hunks.iter().flat_map(|hunk| &hunk.rows).map(|row| row.text.as_slice());
        let is_foreign = |bytes: &[u8]| str::from_utf8(bytes).is_err();
        let shows_bytes = git.of_link
            || git.new_kind == Some(FileKind::Link)
            || lines().any(|line| is_foreign(line) || target.bytes.is_empty() && line.ends_with(b"\r"))
            || hunks.iter().any(|hunk| changes_bom(hunk, target.bytes) || changes_endings(hunk));
        if !shows_bytes && git.new_id.is_none() && self.action != Action::Delete {
            return Ok(None);
        }
        let file = Haystack::new(target.bytes);
        let placed = drift::place(hunks, &file, Leniency::Nothing, self.origin(target));
        let Ok((replacements, placed)) = placed.and_then(|placed| Ok((locate::replacements(&placed, &file)?, placed)))
        else {
            return Ok(None);
        };
        let (mut bytes, mut done) = (Vec::with_capacity(target.bytes.len()), 0);
        for (range, text) in replacements {
            bytes.extend_from_slice(&target.bytes[done..range.start]);
            bytes.extend(text);
            done = range.end;
        }
        bytes.extend_from_slice(&target.bytes[done..]);

        if target.has_id(&bytes, &git.new_id) || self.action == Action::Delete && bytes.is_empty() {
            return Ok(Some(bytes));
        }
        if git.new_id.is_some() && (self.action == Action::Create || target.has_id(target.bytes, &git.old_id)) {
            // A model makes up the id of a new file, and closes its fence. It cannot make up the old id.
            let is_open = |next| next == Next::Nothing || next == Next::ClosingFence && self.action != Action::Create;
            let mut ends = hunks.iter().filter_map(|hunk| hunk.open_end);
            if let Some(end) = ends.find(|end| end.mid_line || end.is_short() && is_open(end.next)) {
                return Err(cut_off(end.last_line));
            }
            warnings.push(Notice::IndexMismatch(target.name.to_string()));
        }
        // Foreign bytes in a UTF-8 file are more likely a patch that was saved in the wrong encoding.
        let would_spoil = !target.bytes.is_empty() && is_foreign(&bytes) && !is_foreign(target.bytes);
        let is_for_other_encoding = (target.encoding.is_some() || is_foreign(target.bytes)) && !lines().any(is_foreign);
        if !shows_bytes || would_spoil || bytes.contains(&0) || is_for_other_encoding {
            return Ok(None);
        }
        check_whole(&placed, &file)?;
        self.check_nothing_stays(target.name, &bytes, &file).map(|()| Some(bytes))
    }

    fn on_text(&self, hunks: &[Hunk], target: &Target, warnings: &mut Vec<Notice>) -> Result<Vec<u8>> {
        let document = Document::decode(target.name, target.bytes, target.encoding)?;
        if let Some(hunk) = hunks.iter().find(|hunk| hunk.rows.iter().any(|row| str::from_utf8(&row.text).is_err())) {
            return Err(TextError::HunkEncoding { name: target.name.into(), line: hunk.line }.into());
        }
        let file = Haystack::new(document.text().as_bytes());
        let refusal = |miss| refusal(miss, target.name, &document, &file);
        let placed = match (&self.body, &self.action) {
            (_, Action::Append) => Ok(hunks.iter().map(|hunk| locate::at_end(hunk, &file)).collect()),
            (Body::Codex(_), _) => locate::in_order(hunks, &file),
            (Body::Unified(_), _) => drift::place(hunks, &file, Leniency::LineEnding, self.origin(target)),
            _ => hunks.iter().map(|hunk| locate::by_line(hunk, &file, Leniency::LineEnding)).collect(),
        };
        let placed: Vec<_> = placed.map_err(refusal)?;
        check_whole(&placed, &file)?;
        warnings.extend(placed.iter().filter_map(|placed| loose_match(placed, target.name)).take(10));
        let splice = |(range, text): (_, Vec<u8>)| Splice::new(range, document.styled(&String::from_utf8_lossy(&text)));
        let splices: Vec<_> = locate::replacements(&placed, &file).map_err(refusal)?.into_iter().map(splice).collect();
        let bytes = document.apply(&splices)?;
        if self.action == Action::Delete {
            let left = Document::decode(target.name, &bytes, target.encoding)?;
            self.check_nothing_stays(target.name, left.text().as_bytes(), &file)?;
        }
        Ok(bytes)
    }

    fn check_nothing_stays(&self, name: &str, left: &[u8], file: &Haystack) -> Result<()> {
        if self.action != Action::Delete || left.is_empty() {
            return Ok(());
        }
        Err(TextError::PartialDeletion { name: name.into(), line_count: file.line_count() }.into())
    }
}

/// Whether it removes the line that has the BOM and gives it to no other, or gives one to a file that has none.
fn changes_bom(hunk: &Hunk, file: &[u8]) -> bool {
    let first =
        |other_side| hunk.rows.iter().find(|row| row.kind != other_side).filter(|row| row.text.starts_with(BOM));
    match (first(LineKind::Added), first(LineKind::Removed)) {
        (Some(old), None) => old.kind == LineKind::Removed,
        (None, Some(new)) => new.kind == LineKind::Added && !file.starts_with(BOM),
        _ => false,
    }
}

/// Whether a line comes back with the other ending. A CR that only some new lines have, or lack, is a slip.
fn changes_endings(hunk: &Hunk) -> bool {
    let of = |kind| hunk.rows.iter().filter(move |row| row.kind == kind).map(|row| row.text.as_slice());
    let (removed, added): (HashSet<_>, HashSet<_>) = (of(LineKind::Removed).collect(), of(LineKind::Added).collect());
    let loses_cr = |from: &HashSet<&[u8]>, to: &HashSet<&[u8]>| {
        from.difference(to).filter_map(|line| line.strip_suffix(b"\r")).any(|line| to.contains(line))
    };
    loses_cr(&removed, &added) || loses_cr(&added, &removed)
}

/// In a diff a BOM is part of the first line. In a document it is not, and stays as it is.
fn without_bom(hunk: &Hunk, file: &[u8]) -> Hunk {
    let is_at_top = hunk.stated_start == Some(0) || hunk.old_lines().first().is_some_and(|line| file.starts_with(line));
    let mut hunk = hunk.clone();
    for other_side in [LineKind::Added, LineKind::Removed] {
        if let Some(row) = hunk.rows.iter_mut().find(|row| row.kind != other_side && is_at_top)
            && row.text.starts_with(BOM)
        {
            row.text.drain(..BOM.len());
        }
    }
    hunk
}

fn check_whole(placed: &[Placed], file: &Haystack) -> Result<()> {
    let cut = placed.iter().find(|placed| placed.hunk.looks_cut_off(file.line_count() - placed.start));
    cut.and_then(|placed| placed.hunk.open_end).map_or(Ok(()), |end| Err(cut_off(end.last_line)))
}

fn cut_off(line: usize) -> Error {
    bad_patch_at(
        line,
        "the patch is cut off before the end of this hunk",
        "Send the whole patch again. If this is all of it, correct the hunk's line counts, start each of its lines with a space, `-` or `+`, and end it with a newline.",
    )
}

fn loose_match(placed: &Placed, name: &str) -> Option<Notice> {
    let ignored = match placed.leniency {
        Leniency::Nothing | Leniency::LineEnding => return None,
        Leniency::TrailingSpace => "trailing space",
        Leniency::Indentation => "indentation",
        Leniency::Punctuation => "typographic dashes, quotes and spaces",
    };
    Some(Notice::LooseMatch { name: name.into(), patch_line: placed.hunk.line, line: placed.start + 1, ignored })
}

fn joined(lines: &[&[u8]]) -> String {
    lines.iter().flat_map(|line| [String::from_utf8_lossy(line), "\n".into()]).collect()
}

fn refusal(Miss { hunk, cause }: Miss, name: &str, document: &Document, file: &Haystack) -> Error {
    let old = hunk.old_lines();
    let ends_in_half_a_line = || {
        hunk.rows.last().is_some_and(|row| row.kind == LineKind::Kept)
            && joined(&old)
                .strip_suffix('\n')
                .is_some_and(|old| !old.is_empty() && document.matches(old).next().is_some())
    };
    let (error, miss) = match cause {
        Cause::NoMatch
            if let Some(end) =
                hunk.open_end.filter(|end| end.mid_line && (end.is_short() || ends_in_half_a_line())) =>
        {
            return cut_off(end.last_line);
        }
        Cause::NoMatch => {
            // Context alone would be found, and pass for a change that is already applied.
            let adds = hunk.rows.iter().any(|row| row.kind == LineKind::Added);
            let (old, new) = (joined(&old), if adds { joined(&hunk.new_lines()) } else { String::new() });
            let error = document.no_match(old.trim_end_matches(['\r', '\n']), new.trim_end_matches(['\r', '\n']), true);
            (error, HunkMiss::OldLines)
        }
        Cause::NoAnchor(anchor) => {
            let anchor = String::from_utf8_lossy(anchor);
            (document.no_match(&anchor, "", true), HunkMiss::Anchor(anchor.into()))
        }
        Cause::OutOfPlace(start) => {
            (TextError::OutOfPlace { name: name.into(), line: start + 1 }.into(), HunkMiss::Other)
        }
        Cause::NotAtEdge { is_start } => (TextError::NotAtEdge { name: name.into(), is_start }.into(), HunkMiss::Other),
        Cause::FinalNewline { file_lacks_it } => {
            (TextError::FinalNewline { name: name.into(), file_lacks_it }.into(), HunkMiss::Other)
        }
        Cause::Applied => (TextError::AlreadyApplied { name: name.into(), line: hunk.line }.into(), HunkMiss::Other),
        Cause::NoPlace => {
            (TextError::NoPlace { name: name.into(), line_count: file.line_count() }.into(), HunkMiss::Other)
        }
        Cause::Ambiguous(starts) => {
            let end = |start: usize| file.offset(file.line_count().min(start + old.len().max(1)));
            (document.ambiguous(starts.iter().map(|start| file.offset(*start)..end(*start))), HunkMiss::Other)
        }
        Cause::Overlap => {
            return bad_patch_at(
                hunk.line,
                "this hunk changes lines that another changes too",
                "Make one hunk of the two.",
            );
        }
    };
    error.noting(Note::Hunk { line: hunk.line, miss })
}
