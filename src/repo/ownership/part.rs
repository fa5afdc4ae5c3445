//! HEAD's file with some of the hunks, and whether that has each of their changes whole.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;

use super::file::{Made, OwnedFile};
use super::hunks::Hunk;
use super::text::{Part, Text, join, without_ending};
use super::weave::{Author, LineId};
use crate::repo::history::{History, Kind};
use crate::repo::project::Project;

/// What a commit is to have of a file.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub is_taken: &'a dyn Fn(&Hunk) -> bool,
    /// The work that is asked for as a whole, with its lines that other sessions have replaced since.
    pub is_asked: &'a dyn Fn(&Author) -> bool,
}

impl OwnedFile {
    /// Whether it is another session's, and what it replaced is only committed lines and work that is asked for.
    pub fn is_over(&self, hunk: &Hunk, wanted: Wanted<'_>) -> bool {
        let is_own_or_asked = |author: &Author| author.session == hunk.author.session || (wanted.is_asked)(author);
        !(wanted.is_taken)(hunk)
            && hunk.session().is_some()
            && !hunk.author.is_mixed
            && !hunk.beneath.is_empty()
            && hunk.carried.is_empty()
            && hunk.beneath.iter().all(|id| hunk.replaced.contains(id))
            && hunk.authors.iter().all(is_own_or_asked)
    }

    /// The lines that the commit has in place of each hunk's committed ones.
    fn parts<'a>(&'a self, wanted: Wanted<'a>) -> impl Iterator<Item = (&'a Hunk, &'a [LineId])> {
        self.hunks.iter().filter_map(move |hunk| match (wanted.is_taken)(hunk) {
            true => Some((hunk, &self.live[hunk.live.clone()])),
            false => self.is_over(hunk, wanted).then_some((hunk, &hunk.replaced[..])),
        })
    }

    /// `None` if that makes no file, as with lines of one that is not committed. It has HEAD's line endings.
    pub fn committed_with(&self, project: &Project, history: &History, wanted: Wanted<'_>) -> Option<Made> {
        let committed =
            self.committed.as_ref().map(|it| Text::of(&self.base, &it.content, it.stored.mode, self.encoding));
        let committed = committed.unwrap_or_default();
        let (old, mut lines, mut done) = (committed.lines(), Vec::new(), 0);
        let kept = || old.iter().zip(&self.weave.committed).filter(|(_, id)| self.weave.lines[**id].is_live);
        let mut converted =
            kept().map(|(old, id)| (ending(old), ending(self.weave.bytes(*id)))).filter(|(old, now)| old != now);
        if converted.clone().next().is_none() && self.hunks.iter().all(wanted.is_taken) {
            return Some(Made { path: self.path.clone(), content: self.now.clone() });
        }
        let style = converted.find(|(old, now)| !old.is_empty() && !now.is_empty()).map(|(old, _)| old);
        let restyled = |id: &LineId| match (self.weave.bytes(*id), style) {
            (line, Some(style)) if line.ends_with(b"\n") => Cow::Owned([without_ending(line), style].concat()),
            (line, _) => Cow::Borrowed(line),
        };
        for (hunk, new) in self.parts(wanted) {
            lines.extend(old.get(done..hunk.committed.start)?.iter().copied().map(Cow::Borrowed));
            lines.extend(new.iter().map(restyled));
            done = hunk.committed.end;
        }
        lines.extend(old.get(done..)?.iter().copied().map(Cow::Borrowed));
        let joined =
            join(lines.iter().map(AsRef::as_ref)).filter(|joined| joined.is_there || self.committed.is_some())?;
        self.make(project, history, joined)
    }

    /// Who has adjusted, moved or removed a line of a change of which the commit would have only the rest, and where.
    pub fn torn_by(&self, wanted: Wanted<'_>) -> Option<(&Author, usize)> {
        let (weave, shapes) = (&self.weave, LazyCell::new(|| self.weave.shapes()));
        let included = HashSet::<_>::from_iter(self.parts(wanted).flat_map(|(_, lines)| lines));
        let takers = Vec::from_iter(self.hunks.iter().filter(|it| (wanted.is_taken)(it)).map(|it| &it.author));
        let is_in = |author: &Author| {
            (wanted.is_asked)(author) || takers.iter().any(|it| it.session == author.session && !author.is_mixed)
        };
        let is_left_out =
            |id: &LineId| weave.lines[*id].is_live && !weave.lines[*id].is_committed && !included.contains(id);
        for (at, step) in weave.steps.iter().enumerate().filter(|(at, _)| weave.author_of(*at).writes()) {
            let is_begun = step.added.iter().any(|id| included.contains(id) && weave.lines[*id].added_by == at);
            for id in step.added.iter().filter(|_| is_begun || (wanted.is_asked)(weave.author_of(at))) {
                let line = &weave.lines[*id];
                let (remover, instead) = (weave.author_of(line.removed_by), &weave.steps[line.removed_by].added);
                let is_taken_back = matches!(remover.kind, Kind::Undo | Kind::Restore)
                    || !instead.is_empty() && instead.iter().all(|id| weave.lines[*id].is_committed);
                let is_gone = !(line.is_live || line.is_committed || line.was_committed || included.contains(id));
                if !is_gone
                    || line.added_by != at
                    || is_taken_back
                    || is_in(remover)
                    || !matches!(Part::of(&line.bytes), Part::Line(_))
                {
                    continue;
                }
                let standing =
                    weave.heir_from(*id, line.removed_by).map_or(instead, |heir| &weave.steps[heir.step].added);
                let standing = Vec::from_iter(standing.iter().copied().filter(is_left_out));
                let is_adjusted =
                    || weave.lives_on_in(*id, &standing) || weave.moved_to(*id, &shapes).iter().any(is_left_out);
                if is_begun && (remover.session.is_some() || !weave.shape(*id).is_empty()) || is_adjusted() {
                    return Some((remover, self.line_near(*id)));
                }
            }
        }
        None
    }

    /// A hunk that is not taken, and that is the other half of moving a committed line with one that is.
    pub fn other_half(&self, is_taken: impl Fn(&Hunk) -> bool) -> Option<&Hunk> {
        let (weave, shapes) = (&self.weave, self.weave.shapes());
        let holder = |to: LineId| self.hunks.iter().find(|hunk| self.live[hunk.live.clone()].contains(&to));
        self.hunks.iter().filter(|hunk| hunk.session().is_some()).find_map(|from| {
            let is_single = |id: &&LineId| {
                weave.committed.iter().filter(|it| weave.lines[**it].key == weave.lines[**id].key).count() == 1
            };
            let moved =
                weave.committed[from.committed.clone()].iter().filter(|id| weave.moved_to(**id, &shapes).is_some());
            let mut holders = moved.filter(is_single).filter_map(|id| holder(weave.moved_to(*id, &shapes)?));
            holders.find(|to| is_taken(to) != is_taken(from)).map(|to| if is_taken(to) { from } else { to })
        })
    }
}

fn ending(line: &[u8]) -> &[u8] {
    &line[without_ending(line).len()..]
}
