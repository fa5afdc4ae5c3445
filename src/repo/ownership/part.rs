//! HEAD's file with some of the hunks, and whether that has each of their changes whole.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::file::{Made, OwnedFile};
use super::heirs::Heirs;
use super::hunks::Hunk;
use super::text::{Part, Text, join, without_ending};
use super::weave::{Author, Line, LineId, Step, StepId};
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
    /// The steps that are asked for, and of which other sessions have since replaced or removed lines. Those lines come with each.
    fn overlaid(&self, wanted: Wanted<'_>) -> Vec<(&Step, Vec<LineId>)> {
        let (weave, in_head) = (&self.weave, self.committed.as_ref().map(|it| it.stored.version));
        let is_asked = |step: StepId| weave.author_of(step).writes() && (wanted.is_asked)(weave.author_of(step));
        let others = self.hunks.iter().filter(|it| !(wanted.is_taken)(it) && it.session().is_some());
        let others = HashSet::<_>::from_iter(others.map(|hunk| hunk.author.work()));
        let mut written_back = HashMap::new();
        let mut is_overlaid = |id: &LineId| {
            let Line { added_by, removed_by, .. } = weave.lines[*id];
            let remover = weave.author_of(removed_by);
            let is_pending = || remover.committed == in_head || others.contains(&remover.work());
            weave.is_displaced(*id)
                && !*written_back.entry((added_by, removed_by)).or_insert_with(|| self.is_written_back(*id))
                && !remover.is_mixed
                && !(wanted.is_asked)(remover)
                && is_pending()
        };
        let is_own = |id: &LineId| weave.lines[*id].is_committed || is_asked(weave.owner(*id));
        let steps =
            weave.steps.iter().enumerate().filter(|(at, step)| is_asked(*at) && step.removed.iter().all(is_own));
        let with_lines = |(at, step): (StepId, &'_ Step)| {
            let is_gone_again = |id: &LineId| {
                weave.lines[*id].is_committed && !weave.lines[*id].is_live && weave.lines[*id].removed_by == at
            };
            let lines = Vec::from_iter(
                step.added.iter().copied().filter(|id| weave.lines[*id].added_by == at).filter(&mut is_overlaid),
            );
            (!lines.is_empty() || step.added.is_empty() && step.removed.iter().any(is_gone_again))
                .then_some((&weave.steps[at], lines))
        };
        steps.filter_map(with_lines).collect()
    }

    /// Who has written over the work, if the commit would have lines that are gone, in a text that the file never had.
    pub fn overlaid_by(&self, wanted: Wanted<'_>, made: &Made) -> Option<(&Author, usize)> {
        let was_written = made.content.as_ref().is_some_and(|it| self.weave.lines_of(it.version).is_some());
        let id = self.overlaid(wanted).into_iter().flat_map(|(_, lines)| lines).next().filter(|_| !was_written)?;
        Some((self.weave.author_of(self.weave.lines[id].removed_by), self.line_near(id)))
    }

    /// Whether someone else has removed a line that the `chosen` wrote.
    pub fn is_written_over(&self, is_chosen: impl Fn(&Author) -> bool) -> bool {
        let is_theirs = |step| is_chosen(self.weave.author_of(step));
        self.weave
            .lines
            .iter()
            .any(|line| !line.is_live && !line.was_committed && is_theirs(line.added_by) && !is_theirs(line.removed_by))
    }

    /// Whether the line has given way to the very text that it had replaced.
    fn is_written_back(&self, id: LineId) -> bool {
        let (weave, line) = (&self.weave, &self.weave.lines[id]);
        let (replaced, instead) = (&weave.steps[line.added_by].removed, &weave.steps[line.removed_by].added);
        let is_same = |(old, new): (&LineId, &LineId)| {
            weave.lines[*old].key == weave.lines[*new].key && weave.lines[*new].is_live
        };
        !replaced.is_empty() && replaced.len() == instead.len() && replaced.iter().zip(instead).all(is_same)
    }

    /// Whether the commit would have anything of it.
    pub fn has_part_in(&self, wanted: Wanted<'_>) -> bool {
        self.hunks.iter().any(wanted.is_taken) || self.lines_for(wanted) != self.weave.committed
    }

    fn lines_for(&self, wanted: Wanted<'_>) -> Vec<LineId> {
        let (committed, mut lines, mut done) = (&self.weave.committed, Vec::new(), 0);
        for hunk in self.hunks.iter().filter(|hunk| (wanted.is_taken)(hunk)) {
            lines.extend(committed[done..hunk.committed.start].iter().chain(&self.live[hunk.live.clone()]));
            done = hunk.committed.end;
        }
        lines.extend(&committed[done..]);
        let (weave, overlaid) = (&self.weave, self.overlaid(wanted));
        let (mut kept, taken) = (HashSet::<_>::from_iter(lines.iter().copied()), lines);
        for (step, lines) in &overlaid {
            for id in &step.removed {
                kept.remove(id);
            }
            kept.extend(lines);
        }
        if kept.len() == taken.len() && overlaid.iter().all(|(_, lines)| lines.is_empty()) {
            return taken;
        }
        // A hunk leaves out the lines that it removes and adds again. Here the work has to be whole, step by step.
        for (at, step) in weave.steps.iter().enumerate().filter(|(at, _)| (wanted.is_asked)(weave.author_of(*at))) {
            let own = step.added.iter().filter(|id| weave.lines[**id].is_live && weave.lines[**id].added_by == at);
            if own.clone().next().is_some() {
                for id in step.removed.iter().filter(|id| !weave.lines[**id].is_live) {
                    kept.remove(id);
                }
                kept.extend(own);
            }
        }
        weave.order.iter().copied().filter(|id| kept.contains(id)).collect()
    }

    /// `None` if that makes no file, as with lines of one that is not committed. It has HEAD's line endings.
    pub fn committed_with(&self, project: &Project, history: &History, wanted: Wanted<'_>) -> Option<Made> {
        let committed =
            self.committed.as_ref().map(|it| Text::of(&self.base, &it.content, it.stored.mode, self.encoding));
        let committed = committed.unwrap_or_default();
        let old = committed.lines();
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
        let in_head = HashMap::<_, _>::from_iter(self.weave.committed.iter().zip(&old));
        let ids = if self.hunks.iter().all(wanted.is_taken) {
            self.lines_for(Wanted { is_asked: &|_| false, ..wanted })
        } else {
            self.lines_for(wanted)
        };
        let lines = Vec::from_iter(
            ids.iter().map(|id| in_head.get(id).map_or_else(|| restyled(id), |line| Cow::Borrowed(**line))),
        );
        let joined =
            join(lines.iter().map(AsRef::as_ref)).filter(|joined| joined.is_there || self.committed.is_some())?;
        self.make(project, history, joined)
    }

    /// Who has adjusted, moved or removed a line of a change of which the commit would have only the rest, and where.
    pub fn torn_by(&self, wanted: Wanted<'_>) -> Option<(&Author, usize)> {
        let (weave, shapes) = (&self.weave, LazyCell::new(|| self.weave.shapes()));
        let is_whole = self.hunks.iter().all(wanted.is_taken);
        let lines = if is_whole { self.live.clone() } else { self.lines_for(wanted) };
        let included = HashSet::<_>::from_iter(lines.iter().filter(|id| !weave.lines[**id].is_committed));
        let takers =
            HashSet::<_>::from_iter(self.hunks.iter().filter(|it| (wanted.is_taken)(it)).map(|it| &it.author.session));
        let is_in = |author: &Author| (wanted.is_asked)(author) || takers.contains(&author.session) && !author.is_mixed;
        let is_left_out =
            |id: &LineId| weave.lines[*id].is_live && !weave.lines[*id].is_committed && !included.contains(id);
        let is_blank = |id: &LineId| weave.bytes(*id).trim_ascii().is_empty();
        // A bracket has no words to be known by, but its absence shows.
        let is_unbalanced = LazyCell::new(|| {
            ![&weave.committed, &self.live]
                .map(|whole| weave.open_brackets(whole))
                .contains(&weave.open_brackets(&lines))
        });
        let is_committed =
            |step: &Step| !step.added.is_empty() && step.added.iter().all(|id| weave.lines[*id].is_committed);
        let is_committed = Vec::from_iter(weave.steps.iter().map(is_committed));
        let (mut heirs, mut replacements) = (Heirs::of(weave), HashMap::new());
        // Lines that are gone come back all or not at all.
        let has_overlaid = included.iter().any(|id| !weave.lines[**id].is_live);
        for (at, step) in weave.steps.iter().enumerate().filter(|(at, _)| weave.author_of(*at).writes()) {
            let is_begun = step.added.iter().any(|id| included.contains(id) && weave.lines[*id].added_by == at);
            for id in step.added.iter().filter(|_| is_begun || (wanted.is_asked)(weave.author_of(at))) {
                let line = &weave.lines[*id];
                let (remover, instead) = (weave.author_of(line.removed_by), &weave.steps[line.removed_by].added);
                let is_taken_back = matches!(remover.kind, Kind::Undo | Kind::Restore) || is_committed[line.removed_by];
                let is_gone = !(line.is_live || line.is_committed || line.was_committed || included.contains(id));
                if !is_gone
                    || line.added_by != at
                    || is_taken_back
                    || is_in(remover)
                    || !matches!(Part::of(&line.bytes), Part::Line(_))
                {
                    continue;
                }
                let by = line.removed_by;
                let (is_replaced, words) = replacements.entry(by).or_insert_with(|| {
                    let standing = heirs.from(*id, by).map_or(instead, |heir| &weave.steps[heir.step].added);
                    (standing.iter().any(is_left_out), weave.holder_of(standing))
                });
                let is_adjusted = || *is_replaced && words(*id) || weave.moved_to(*id, &shapes).iter().any(is_left_out);
                let is_by_a_session = remover.session.is_some();
                if is_begun && (is_by_a_session || !is_blank(id))
                    || has_overlaid
                    || is_by_a_session && *is_replaced
                    || is_adjusted()
                    || weave.open_brackets(&[*id]) != 0 && *is_unbalanced
                {
                    return Some((remover, self.line_near(*id)));
                }
            }
        }
        None
    }

    /// A hunk that is not taken, and that is the other half of moving a committed line with one that is.
    pub fn other_half(&self, is_taken: impl Fn(&Hunk) -> bool) -> Option<&Hunk> {
        let mut holders = HashMap::new();
        for hunk in self.hunks.iter().filter(|hunk| hunk.session().is_some()) {
            let lines = self.weave.committed[hunk.committed.clone()].iter().chain(&self.live[hunk.live.clone()]);
            holders.extend(lines.map(|id| (*id, hunk)));
        }
        let mut ends = self
            .weave
            .moved_committed_lines()
            .into_iter()
            .filter_map(|(from, to)| holders.get(&from).zip(holders.get(&to)));
        ends.find(|(from, to)| is_taken(from) != is_taken(to)).map(|(from, to)| if is_taken(to) { *from } else { *to })
    }
}

fn ending(line: &[u8]) -> &[u8] {
    &line[without_ending(line).len()..]
}
