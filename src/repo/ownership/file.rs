//! One working file with the owners of its lines, and the files that can be made of its hunks.

use std::collections::HashSet;

use gix::bstr::ByteSlice;

use super::hunks::Hunk;
use super::take_back::Extent;
use super::text::{Joined, Part, Text, join};
use super::weave::{Author, LineId, Weave};
use crate::base::{Content, Mode, ProjectPath, Revision, State};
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
}

impl OwnedFile {
    /// Whether it has a hunk of any session's.
    pub fn is_pending(&self) -> bool {
        self.hunks.iter().any(|hunk| hunk.session().is_some())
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

    pub fn was_changed_by(&self, revision: Revision) -> bool {
        self.weave.authors.iter().any(|author| author.revision == Some(revision))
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

    /// The working file with what the `chosen` hunks replaced in their place. `None` if that makes no file.
    pub fn without_hunks(&self, project: &Project, history: &History, chosen: impl Fn(&Hunk) -> bool) -> Option<Made> {
        let (mut lines, mut done) = (Vec::new(), 0);
        for hunk in self.hunks.iter().filter(|hunk| chosen(hunk)) {
            lines.extend(self.live[done..hunk.live.start].iter().chain(&hunk.replaced));
            done = hunk.live.end;
        }
        lines.extend(&self.live[done..]);
        let mut joined = join(lines.iter().map(|id| self.weave.bytes(*id)))?;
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

    /// HEAD's file with only the `chosen` hunks. `None` if that makes no file, as with lines of one that is not committed.
    pub fn committed_with(&self, project: &Project, history: &History, chosen: impl Fn(&Hunk) -> bool) -> Option<Made> {
        if self.hunks.iter().all(&chosen) {
            return Some(Made { path: self.path.clone(), content: self.now.clone() });
        }
        let committed =
            self.committed.as_ref().map(|it| Text::of(&self.base, &it.content, it.stored.mode, self.encoding));
        let committed = committed.unwrap_or_default();
        let (old, mut lines, mut done) = (committed.lines(), Vec::new(), 0);
        for hunk in self.hunks.iter().filter(|hunk| chosen(hunk)) {
            lines.extend(old.get(done..hunk.committed.start)?);
            lines.extend(self.live[hunk.live.clone()].iter().map(|id| self.weave.bytes(*id)));
            done = hunk.committed.end;
        }
        lines.extend(old.get(done..)?);
        let joined = join(lines).filter(|joined| joined.is_there || self.committed.is_some())?;
        self.make(project, history, joined)
    }

    /// The working file without the `chosen` authors' work. `None` if later work rests on theirs.
    pub fn without(
        &self,
        project: &Project,
        history: &History,
        extent: Extent,
        chosen: impl Fn(&Author) -> bool,
    ) -> Option<Made> {
        let (lines, is_clean) = self.weave.without(chosen, extent);
        let joined = join(lines.iter().map(|id| self.weave.bytes(*id))).filter(|_| is_clean)?;
        (joined.is_there || lines.is_empty()).then(|| self.make(project, history, joined))?
    }

    /// The file as it would be had no session ever touched it. One that a session created is gone, whatever it holds.
    pub fn as_found(&self, project: &Project, history: &History) -> Option<Made> {
        let (lines, _) = self.weave.without(|author| author.session.is_some(), Extent::All);
        self.make(project, history, join(lines.iter().map(|id| self.weave.bytes(*id)))?)
    }

    /// Whether `content` in its place would take back a hunk that is no session's.
    pub fn loses_outside_changes(&self, commits: &Commits<'_>, content: Option<&Content>) -> bool {
        let (_, kept) = self.find(commits, content);
        self.hunks.iter().filter(|hunk| hunk.session().is_none() || hunk.author.is_mixed).any(|hunk| {
            let is_name = |id: &&LineId| matches!(Part::of(self.weave.bytes(**id)), Part::Name(_));
            let mut added = self.live[hunk.live.clone()].iter().filter(|id| !is_name(id));
            added.any(|id| !kept.contains(id))
                || self.weave.committed[hunk.committed.clone()].iter().any(|id| kept.contains(id))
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

    fn make(&self, project: &Project, history: &History, joined: Joined<'_>) -> Option<Made> {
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
