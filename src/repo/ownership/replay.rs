//! From the history's revisions and the project's commits to a weave for each file.

use std::collections::{BTreeMap, HashMap, HashSet};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::file::Committed;
use super::moves;
use super::take_back::{Extent, Unwanted};
use super::text::{Text, key};
use super::weave::{Author, LineId, Weave};
use crate::base::{Content, Mode, ProjectPath, Result, Revision, State, Version};
use crate::content::text::Encoding;
use crate::repo::history::{FileChange, History, Kind, Record};
use crate::repo::project::{Commits, Project};

/// One revision's part in the files that are followed.
pub(in crate::repo) struct Followed {
    pub revision: Option<Revision>,
    pub record: Record,
    /// From each new name to the old.
    pub moves: BTreeMap<ProjectPath, ProjectPath>,
    pub is_mixed: bool,
}

/// What has been under one name.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::repo) struct Track {
    pub weave: Weave,
    pub state: Option<State>,
    /// The mode that the file had when it last went away.
    pub former_mode: Option<Mode>,
    pub directories: Vec<ProjectPath>,
    /// When a session last created it.
    pub created_ms: Option<i64>,
    /// The name and the file whose lines are marked as committed, unless they have to be marked anew.
    #[serde(skip)]
    pub marked: Option<(ProjectPath, Option<Committed>)>,
}

pub(in crate::repo) struct Replay<'a> {
    pub project: &'a Project,
    pub history: &'a History,
    pub commits: &'a Commits<'a>,
    pub tracks: BTreeMap<ProjectPath, Track>,
    pub encodings: HashMap<ProjectPath, Option<Encoding>>,
}

/// Walks back from `from` to `until`, following the files across moves. Gives the revisions oldest first.
///
/// `recent` has files with their state now. One is taken out, and is no longer followed, once sessions' edits alone are
/// seen to lead there from HEAD's version: nothing older can matter to its hunks then. Those are given too.
pub(super) fn follow(
    history: &History,
    (from, until): (Revision, Option<Revision>),
    mut paths: HashSet<ProjectPath>,
    mut recent: HashMap<&ProjectPath, Option<State>>,
    is_committed: impl Fn(&ProjectPath, Option<State>) -> bool,
) -> Result<(Vec<Followed>, HashSet<ProjectPath>)> {
    let (mut followed, mut explained) = (Vec::new(), HashSet::new());
    let mut walk = history.walk(from)?;
    while let Some((revision, mut record)) = (!paths.is_empty()).then(|| walk.next()).flatten().transpose()? {
        if Some(revision) == until {
            break;
        }
        if !record.files.iter().any(|file| paths.contains(&file.path)) {
            continue;
        }
        let mut moves = moves::in_revision(history, &record, |path| paths.contains(path));
        moves.retain(|to, from| paths.contains(to) || paths.contains(from));
        for name in moves.iter().flat_map(|(to, from)| [to, from]) {
            recent.remove(name);
            paths.insert(name.clone());
        }
        record.files.retain(|file| paths.contains(&file.path));
        for FileChange { path, before, after } in &record.files {
            let Some((path, _)) = recent.remove_entry(path).filter(|(_, now)| now == after) else { continue };
            if !matches!(record.kind, Kind::Edit | Kind::Shell) {
                continue;
            } else if is_committed(path, *before) && (before.is_some() || history.removal_of(path)?.is_none()) {
                paths.remove(path);
                explained.insert(path.clone());
            } else {
                recent.insert(path, *before);
            }
        }
        let is_mixed = record.is_uncertain();
        let record = Record { verifiers: Vec::new(), warnings: Vec::new(), ..record };
        followed.push(Followed { revision: Some(revision), record, moves, is_mixed });
    }
    followed.reverse();
    Ok((followed, explained))
}

impl Replay<'_> {
    /// `content` gives the bytes of a file's new side.
    pub fn apply(&mut self, step: &Followed, content: &dyn Fn(&FileChange) -> Result<Option<Content>>) -> Result<()> {
        let (record, head) = (&step.record, step.record.project.commit);
        let lifted = record.lifted_by_path();
        let author = |path: &ProjectPath, committed: Option<Version>| Author {
            session: record.session.clone().filter(|_| record.is_by_a_session()),
            turn: record.turn.clone().filter(|_| record.is_by_a_session()),
            revision: step.revision,
            kind: record.kind,
            lifted: lifted.get(path).cloned().unwrap_or_default(),
            is_mixed: step.is_mixed,
            path: path.to_string(),
            committed,
        };
        for file in record.files.iter().filter(|file| record.kind != Kind::Observed || file.before.is_some()) {
            if self.tracks.get(&file.path).and_then(|track| track.state) != file.before {
                // The revisions before this one are not followed, or have been dropped.
                let found = self.in_commit(head, file).or_else(|| self.content(file.before, &file.path));
                self.change(&file.path, Author::default(), found.as_ref(), record);
            }
        }
        let mut moving = Vec::new();
        for (to, from) in &step.moves {
            self.mark(from, head, &|_| true);
            let mut left = Track::default();
            left.weave.note_move(author(from, self.blob(head, from)), self.blob(head, from));
            let track = self.tracks.remove(from).unwrap_or_default();
            left.former_mode = track.former_mode.or(track.state.map(|state| state.mode));
            moving.push((to, track));
            self.tracks.insert(from.clone(), left);
        }
        for (to, mut track) in moving {
            track.weave.note_move(author(to, self.blob(head, to)), self.blob(head, to));
            let replaced = self.tracks.remove(to).unwrap_or_default();
            track.former_mode = replaced.former_mode.or(replaced.state.map(|state| state.mode));
            self.tracks.insert(to.clone(), track);
        }
        for file in &record.files {
            self.change(&file.path, author(&file.path, self.blob(head, &file.path)), content(file)?.as_ref(), record);
            let track = self.tracks.entry(file.path.clone()).or_default();
            track.directories.extend(record.directories_above(&file.path));
            track.created_ms = record.created_ms(file).or(track.created_ms);
        }
        Ok(())
    }

    fn change(&mut self, path: &ProjectPath, author: Author, content: Option<&Content>, record: &Record) {
        let head = record.project.commit;
        // Lines from outside may have come with the commit, so it is looked for among them.
        let is_outside = author.session.is_none() && author.kind != Kind::Mine;
        if !is_outside {
            self.mark(path, head, &|_| true);
        }
        let (encoding, in_head) = (self.encoding(path), self.blob(head, path));
        let text =
            content.map(|it| Text::of(path, it, self.commits.mode_in_git(it.mode), encoding)).unwrap_or_default();
        let track = self.tracks.entry(path.clone()).or_default();
        let known = (author.kind == Kind::Undo).then(|| left_by_undo(self.history, &track.weave, record, &text));
        let first_step = track.weave.change(author, &text, known.flatten());
        match (std::mem::replace(&mut track.state, content.map(Content::state)), content) {
            (Some(before), None) => track.former_mode = track.former_mode.or(Some(before.mode)),
            (_, Some(now)) if Some(now.version) == in_head => track.former_mode = None,
            _ => {}
        }
        if is_outside {
            track.marked = None;
            self.mark(path, head, &|_| true);
        }
        self.tracks.entry(path.clone()).or_default().weave.settle(first_step);
    }

    /// Marks the lines that `head` has: under the file's name, or else under a former one that `may_stand_for_it`. A commit
    /// that a rebase has done away with leaves the marks as they are.
    pub fn mark(&mut self, path: &ProjectPath, head: Option<ObjectId>, may_stand_for_it: super::Paths<'_>) {
        let Ok(own) = self.commits.state(head, path) else { return };
        let (encoding, commits) = (self.encoding(path), self.commits);
        let track = self.tracks.entry(path.clone()).or_default();
        let in_head = |name: ProjectPath| Some((name.clone(), Some(commits.state(head, &name).ok()??)));
        let former = || {
            let mut names =
                track.weave.names().filter(|name| track.weave.last_move.is_some() && may_stand_for_it(name));
            names.find_map(|name| {
                let otherwise = || in_head(commits.other_spelling(head, &name).filter(|_| name != *path)?);
                Some((name.clone(), in_head(name.clone()).or_else(otherwise)?))
            })
        };
        let former = own.is_none().then(former).flatten();
        // If the disk and git spell one name differently, that is no change.
        let in_git = (own.is_none() && former.is_none()).then(|| commits.other_spelling(head, path)).flatten();
        let is_removed = || track.weave.last_move.is_none() && !self.project.has_any_spelling(path);
        let in_git = in_git.filter(|name| track.state.is_some() && may_stand_for_it(name) || is_removed());
        let name = former.as_ref().map_or(path, |(name, _)| name).clone();
        let (base, stored) = former.map(|(_, found)| found).or_else(|| in_head(in_git?)).unwrap_or((path.clone(), own));
        let is_same = |(name, committed): &(_, Option<Committed>)| {
            *name == base && committed.as_ref().map(|it| it.stored) == stored
        };
        if track.marked.as_ref().is_some_and(is_same) {
            return;
        }
        let committed = stored.map(|stored| committed(self.project, commits, &track.weave, &base, stored));
        let text =
            committed.as_ref().map(|it| Text::of(&name, &it.content, commits.mode_in_git(it.stored.mode), encoding));
        track.weave.mark_committed(&text.unwrap_or_default(), own.map(|own| own.version));
        track.marked = Some((base, committed));
    }

    /// From the history, or else from the project, which may have what `gc --keep` has dropped.
    pub fn content(&self, state: Option<State>, path: &ProjectPath) -> Option<Content> {
        let from_git = |state: State| self.commits.checked_out(path, State { mode: state.mode.in_git(), ..state }).ok();
        self.history.content(state).unwrap_or_else(|_| Some(Content { mode: state?.mode, ..from_git(state?)? }))
    }

    /// The old side, if `head` has just those bytes. The project's packs are quicker to read than the history's loose files.
    fn in_commit(&self, head: Option<ObjectId>, file: &FileChange) -> Option<Content> {
        let state = file.before.filter(|before| Some(before.version) == self.blob(head, &file.path))?;
        let content = self.project.content(self.commits.blob(state.version)?, state.mode);
        (content.version == state.version).then_some(content)
    }

    pub fn encoding(&mut self, path: &ProjectPath) -> Option<Encoding> {
        *self.encodings.entry(path.clone()).or_insert_with(|| self.project.declared_encoding(path, None).ok().flatten())
    }

    fn blob(&self, head: Option<ObjectId>, path: &ProjectPath) -> Option<Version> {
        Some(self.commits.state(head, path).ok()??.version)
    }
}

/// A stored file as the working tree would have it. Git is asked only if the path has a filter. Bytes that cannot be had
/// count as one line that nobody has seen.
fn committed(project: &Project, commits: &Commits<'_>, weave: &Weave, path: &ProjectPath, stored: State) -> Committed {
    let is_verbatim = weave.lines_of(stored.version).is_some() || stored.mode.is_symlink();
    if let Some(content) =
        (!is_verbatim && project.has_filter(path)).then(|| commits.checked_out(path, stored).ok()).flatten()
    {
        return Committed { stored, content, is_converted: false };
    }
    let bytes = commits.blob(stored.version).unwrap_or_else(|| vec![0]);
    let has_crlf = || {
        weave.lines.iter().rfind(|line| line.bytes.ends_with(b"\n")).is_some_and(|line| line.bytes.ends_with(b"\r\n"))
    };
    if !is_verbatim && has_crlf() && !bytes.contains_str("\r\n") && !bytes.contains(&0) {
        return Committed {
            stored,
            content: project.content(bytes.replace("\n", "\r\n"), stored.mode),
            is_converted: true,
        };
    }
    Committed {
        stored,
        content: Content { bytes: bytes.into(), version: stored.version, mode: stored.mode },
        is_converted: false,
    }
}

/// The lines that an undo has left, found by working it out again. A comparison could not tell among equal lines.
fn left_by_undo(history: &History, weave: &Weave, undo: &Record, text: &Text<'_>) -> Option<Vec<LineId>> {
    let (named, places) = (HashSet::<_>::from_iter(&undo.takes_out), weave.places());
    let is_chosen = &|author: &Author| {
        author.revision.is_some_and(|it| undo.undoes.contains(&it) || named.contains(&it.to_string()))
    };
    let is_undone = &|author: &Author| author.is_undone(history);
    let of_revisions = |extent| weave.without(Unwanted { is_chosen, is_undone, extent }).0;
    let of_hunks = || weave.without_hunks(&weave.live(), weave.hunks().iter().filter(|it| named.contains(&it.id)));
    let keys = Vec::from_iter(text.lines().into_iter().map(key));
    let is_the_text = |lines: &Vec<LineId>| {
        lines.iter().map(|id| &weave.lines[*id].key).eq(&keys) && lines.is_sorted_by_key(|id| places[*id])
    };
    [Extent::All, Extent::Pending].into_iter().map(of_revisions).chain(std::iter::once_with(of_hunks)).find(is_the_text)
}

impl Author {
    /// Also if an undo found nothing left of it.
    pub fn is_undone(&self, history: &History) -> bool {
        self.revision.is_some_and(|revision| {
            history.is_undone(revision).unwrap_or(false) || history.was_found_gone(revision).unwrap_or(false)
        })
    }
}
