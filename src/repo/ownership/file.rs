//! One working file with the owners of its lines, and the files that can be made of its hunks.

use std::collections::HashSet;

use gix::bstr::ByteSlice;

use super::hunks::Hunk;
use super::take_back::{Extent, Unwanted};
use super::text::{HEADER_LINES, Joined, Part, Text, join, without_ending};
use super::weave::{Author, LineId, Weave};
use crate::base::{Content, Mode, ProjectPath, State};
use crate::content::change::Change;
use crate::content::text::{self, Document, Encoding};
use crate::repo::history::History;
use crate::repo::project::{Commits, Project, folded};

const CONTEXT_LINES: usize = 3;

pub(crate) struct OwnedFile {
    pub path: ProjectPath,
    pub now: Option<Content>,
    /// Its name in HEAD. It differs if a move is pending.
    pub base: ProjectPath,
    pub committed: Option<Committed>,
    /// In file order, nobody's included.
    pub hunks: Vec<Hunk>,
    /// Directories that sessions created for it.
    pub directories: Vec<ProjectPath>,
    /// The mode that the file under `base` had when it was removed, or moved away.
    pub former_mode: Option<Mode>,
    pub(super) weave: Weave,
    pub(super) live: Vec<LineId>,
    pub(super) encoding: Option<Encoding>,
}

/// A file as a commit has it.
#[derive(Clone)]
pub(crate) struct Committed {
    pub stored: State,
    /// As the working tree would have it.
    pub content: Content,
    /// The blob has LF for each CRLF of that.
    pub is_converted: bool,
}

/// A file that has been put together from lines, and the name that it has then.
pub(crate) struct Made {
    pub path: ProjectPath,
    pub content: Option<Content>,
}

/// Why some work cannot be taken out of a file.
pub(crate) enum InTheWay {
    /// Later work overlaps it there, from 1.
    Line(usize),
    Moved(String),
    Binary,
    Changed,
    Deleted,
    Replaced,
}

/// A hunk among the lines around it.
pub(crate) struct Excerpt<'a> {
    /// Where its own lines start in the working file, from 1.
    pub line: usize,
    pub above: Vec<&'a [u8]>,
    pub replaced: Vec<Part<'a>>,
    pub added: Vec<Part<'a>>,
    pub below: Vec<&'a [u8]>,
}

impl Hunk {
    pub fn session(&self) -> Option<&str> {
        self.author.session.as_deref()
    }

    /// Whether it is the same session's, and touches the same committed lines.
    pub fn is_in_place_of(&self, other: &Hunk) -> bool {
        self.session() == other.session()
            && self.committed.start <= other.committed.end
            && other.committed.start <= self.committed.end
    }
}

impl OwnedFile {
    /// Whether it has a hunk of any session's.
    pub fn is_pending(&self) -> bool {
        self.hunks.iter().any(|hunk| hunk.session().is_some())
    }

    pub fn is_only_sessions_work(&self) -> bool {
        self.hunks.iter().all(|hunk| hunk.session().is_some() && !hunk.author.is_mixed)
    }

    /// Its name, and that in HEAD if it differs.
    pub fn names(&self) -> impl Iterator<Item = &ProjectPath> {
        std::iter::once(&self.path).chain((self.base != self.path).then_some(&self.base))
    }

    /// Whether it was not moved, and any other name that HEAD has for it is only another spelling.
    pub fn is_in_place(&self) -> bool {
        folded(self.base.as_str()) == folded(self.path.as_str()) && self.former_names().next().is_none()
    }

    /// Newest first.
    pub fn former_names(&self) -> impl Iterator<Item = ProjectPath> {
        self.weave.names().filter(|name| *name != self.path)
    }

    /// One of its lines in UTF-8.
    pub fn readable(&self, line: &[u8]) -> String {
        let decoded = self
            .encoding
            .filter(|_| str::from_utf8(line).is_err())
            .and_then(|it| Document::decode("", line, Some(it)).ok());
        decoded.map_or_else(|| String::from_utf8_lossy(line), Document::into_text).into_owned()
    }

    /// Whether it holds, or rests on, uncommitted work that is no session's.
    pub fn has_outside_changes(&self) -> bool {
        self.hunks.iter().flat_map(|hunk| &hunk.authors).any(|author| author.session.is_none() || author.is_mixed)
    }

    /// Who wrote each line of its text. For a link or a binary file, that is one line.
    pub fn blame(&self) -> impl Iterator<Item = (Option<&[u8]>, &Author)> {
        self.live.iter().filter_map(|id| {
            let author = self.weave.author_of(self.weave.lines[*id].written_by);
            match Part::of(self.weave.bytes(*id)) {
                Part::Line(line) => Some((Some(line), author)),
                Part::Bytes(_) => Some((None, author)),
                _ => None,
            }
        })
    }

    pub fn excerpt(&self, hunk: &Hunk) -> Excerpt<'_> {
        let parts = |ids: &[LineId]| Vec::from_iter(ids.iter().map(|id| Part::of(self.weave.bytes(*id))));
        let is_text = |id: &&LineId| matches!(Part::of(self.weave.bytes(**id)), Part::Line(_));
        let (start, end) = (hunk.live.start, hunk.live.end);
        let text = |ids: &[LineId]| {
            Vec::from_iter(ids.iter().filter(is_text).take(CONTEXT_LINES).map(|id| self.weave.bytes(*id)))
        };
        Excerpt {
            line: 1 + start - self.live[..start].iter().take_while(|id| !is_text(id)).count(),
            above: text(&self.live[start.saturating_sub(CONTEXT_LINES)..start]),
            replaced: parts(&hunk.replaced),
            added: parts(&self.live[hunk.live.clone()]),
            below: text(&self.live[end..]),
        }
    }

    /// The working file without the `chosen` hunks. `None` if that makes no file.
    pub fn without_hunks(&self, project: &Project, history: &History, chosen: impl Fn(&Hunk) -> bool) -> Option<Made> {
        let lines = self.weave.without_hunks(&self.live, self.hunks.iter().filter(|hunk| chosen(hunk)));
        let mut joined = self.join(&lines)?;
        // Others' lines keep a file that its creator's hunk would take along.
        joined.is_there |= !joined.body.is_empty() || joined.bytes.is_some();
        self.make(project, history, joined)
    }

    /// From the file without the `chosen` hunks, or else as it is committed, to what it is now. A move takes two changes.
    pub fn changes_by(&self, project: &Project, history: &History, chosen: impl Fn(&Hunk) -> bool) -> Vec<Change> {
        let committed = || Made { path: self.base.clone(), content: self.committed.clone().map(|it| it.content) };
        let Made { path, content } = self.without_hunks(project, history, chosen).unwrap_or_else(committed);
        if path == self.path {
            return vec![Change::new(path, content, self.now.clone())];
        }
        let moved = Change { moved_from: Some(path.clone()), ..Change::new(self.path.clone(), None, self.now.clone()) };
        vec![moved, Change::new(path, content, None)]
    }

    /// The working file without some authors' work.
    pub fn without(&self, project: &Project, history: &History, unwanted: Unwanted<'_>) -> Result<Made, InTheWay> {
        let (lines, overlap) = self.weave.without(unwanted);
        let Some((step, id)) = overlap else {
            let joined = self.join(&lines).ok_or(InTheWay::Replaced)?;
            let has_others_lines = !joined.is_there && !lines.is_empty();
            let why = if self.now.is_some() { InTheWay::Changed } else { InTheWay::Deleted };
            return self.make(project, history, joined).filter(|_| !has_others_lines).ok_or(why);
        };

        Err(match Part::of(self.weave.bytes(id)) {
            _ if self.now.is_none() && self.weave.last_move.is_none() => InTheWay::Deleted,
            Part::Name(name) => InTheWay::Moved(name.into()),
            Part::Bytes(_) => InTheWay::Binary,
            Part::Start => InTheWay::Replaced,
            Part::Line(_) if self.weave.steps[step].added.iter().all(|id| !self.is_start(*id)) => {
                InTheWay::Line(self.line_near(id))
            }
            _ => InTheWay::Changed,
        })
    }

    /// The number of the working file's line that stands at the line's place, from 1.
    pub(super) fn line_near(&self, id: LineId) -> usize {
        let places = self.weave.places();
        1 + self.live.iter().skip(HEADER_LINES).filter(|other| places[**other] < places[id]).count()
    }

    fn is_start(&self, id: LineId) -> bool {
        matches!(Part::of(self.weave.bytes(id)), Part::Start)
    }

    fn join(&self, lines: &[LineId]) -> Option<Joined<'_>> {
        let bytes = |id: &LineId| match self.weave.lines[*id].was_open_ended && lines.last() == Some(id) {
            true => without_ending(self.weave.bytes(*id)),
            false => self.weave.bytes(*id),
        };
        join(lines.iter().map(bytes))
    }

    /// The file as it would be had no session ever touched it. One that a session created is gone, whatever it holds.
    pub fn as_found(&self, project: &Project, history: &History) -> Option<Made> {
        let all =
            Unwanted { is_chosen: &|author| author.session.is_some(), is_undone: &|_| false, extent: Extent::All };
        self.make(project, history, self.join(&self.weave.without(all).0)?)
    }

    /// Whether `content` in its place would take back a hunk that is no session's, or a person's line that a session has moved
    /// or formatted.
    pub fn loses_outside_changes(&self, commits: &Commits<'_>, content: Option<&Content>) -> bool {
        let (_, kept) = self.find(commits, content);
        self.hunks.iter().any(|hunk| {
            let is_name = |id: &LineId| matches!(Part::of(self.weave.bytes(*id)), Part::Name(_));
            let added = &self.live[hunk.live.clone()];
            let loses_lines = added.iter().any(|id| !is_name(id) && !kept.contains(id));
            if hunk.session().is_none() || hunk.author.is_mixed {
                return loses_lines || self.weave.committed[hunk.committed.clone()].iter().any(|id| kept.contains(id));
            }
            let is_lost =
                |id: &&LineId| self.weave.author_of(self.weave.owner(**id)).session.is_none() && !kept.contains(id);
            let (mut beneath, lives_on) = (hunk.beneath.iter().filter(is_lost), self.weave.holder_of(added));
            loses_lines && (hunk.carried.iter().any(|id| is_lost(&id)) || beneath.any(|id| lives_on(*id)))
        })
    }

    /// Whether `content` has a line that neither HEAD nor the working file ever had.
    pub fn has_never_held(&self, commits: &Commits<'_>, content: &Content) -> bool {
        !self.find(commits, Some(content)).0
    }

    /// Whether all lines of `content` are known, and those that are.
    fn find(&self, commits: &Commits<'_>, content: Option<&Content>) -> (bool, HashSet<LineId>) {
        let text =
            content.map(|it| Text::of(&self.path, it, commits.mode_in_git(it.mode), self.encoding)).unwrap_or_default();
        let lines = text.lines();
        let found = self.weave.locate(&lines, text.version);
        let is_known = lines
            .iter()
            .zip(&found)
            .all(|(line, id)| id.is_some() || !matches!(Part::of(line), Part::Line(_) | Part::Bytes(_)));
        (is_known, found.into_iter().flatten().collect())
    }

    pub(super) fn make(&self, project: &Project, history: &History, joined: Joined<'_>) -> Option<Made> {
        let path = joined.name.and_then(ProjectPath::new).unwrap_or_else(|| self.path.clone());
        if !joined.is_there {
            return Some(Made { path, content: None });
        }
        let own_form = self.live.iter().find_map(|id| match Part::of(self.weave.bytes(*id)) {
            Part::Form(mode, encoding) => Some((mode, encoding)),
            _ => None,
        });
        let (in_git, encoding) = joined.form.or(own_form)?;
        let mode = self.now.as_ref().map(|now| now.mode).or(self.former_mode).unwrap_or_else(Mode::of_new_file);
        let mode = if own_form.is_some_and(|(own, _)| own == in_git) { mode } else { mode.adjusted_to(in_git) };
        let content = match joined.bytes {
            Some(version) => {
                let mut known = self.now.iter().chain(self.committed.iter().map(|it| &it.content));
                let known = known.find(|known| known.version == version).map(|known| known.bytes.to_vec());
                known.or_else(|| history.kept_bytes(version))?
            }
            None if mode.is_symlink() => return None,
            None => text::from_lines(encoding, joined.body)?,
        };
        Some(Made { path, content: Some(project.content(content, mode)) })
    }
}

impl Committed {
    /// What git would store of `content`, where that can be told without a filter.
    pub fn as_stored(&self, content: &Content) -> Vec<u8> {
        if self.is_converted { content.bytes.replace("\r\n", "\n") } else { content.bytes.to_vec() }
    }
}
