//! A weave without some authors' work, or without some hunks. No I/O.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::hunks::Hunk;
use super::text::Part;
use super::weave::{Author, LineId, StepId, Weave};
use crate::repo::history::Kind;

/// How much of the work goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    All,
    /// What is committed stays.
    Pending,
}

/// Whose work is to be taken out.
#[derive(Clone, Copy)]
pub(crate) struct Unwanted<'a> {
    pub is_chosen: &'a dyn Fn(&Author) -> bool,
    /// Their lines do not come back when the work that had removed them goes.
    pub is_undone: &'a dyn Fn(&Author) -> bool,
    pub extent: Extent,
}

/// Later work that rests on a step: that step, and the line of it which is gone, or what stands in its place.
pub(super) type Overlap = (StepId, LineId);

/// What has become of a line that is gone.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Overwritten(LineId),
    Deleted(LineId),
    TakenBack,
}

/// The steps of which no added line is left, with those lines. Many small steps may ask about one large one.
#[derive(Default)]
struct Emptied {
    steps: HashSet<StepId>,
    lines: HashSet<LineId>,
}

impl Weave {
    /// The lines that are left, and the later work that is in the way, if any is.
    pub(super) fn without(&self, unwanted: Unwanted<'_>) -> (Vec<LineId>, Option<Overlap>) {
        let Unwanted { is_chosen, is_undone, extent } = unwanted;
        let (mut is_live, mut overlap) = (Vec::from_iter(self.lines.iter().map(|line| line.is_live)), None);
        let (shapes, places, mut revived) = (LazyCell::new(|| self.shapes()), self.places(), HashSet::new());
        let (numbers, mut emptied) = (LazyCell::new(|| self.numbers()), Emptied::default());
        for (id, step) in self.steps.iter().enumerate().rev() {
            let author = self.author_of(id);
            let is_meant = is_chosen(author);
            if !(is_meant || step.added.iter().any(|line| revived.contains(line)) && is_undone(author)) {
                continue;
            }
            let stays = |line: &LineId| {
                let is_claimed = self.author_of(self.lines[*line].added_by).kind == Kind::Mine;
                let is_committed = self.lines[*line].is_committed && self.lines[*line].added_by == id;
                is_claimed || extent == Extent::Pending && is_committed || !is_meant && self.lines[*line].is_live
            };
            let mut by_remover = HashMap::new();
            let replaced = LazyCell::new(|| HashSet::from_iter(step.removed.iter().map(|old| self.lines[*old].key)));
            let mut fate_of = |line: LineId| match *by_remover
                .entry(self.lines[line].removed_by)
                .or_insert_with(|| self.fate(line, (id, &replaced), &is_live, &mut emptied))
            {
                Fate::Deleted(last) if self.lines[last].removed_by == self.lines[line].removed_by => {
                    Fate::Deleted(line)
                }
                fate => fate,
            };
            let fate = |line: &LineId| match fate_of(*line) {
                _ if extent == Extent::Pending && self.lines[*line].was_committed => Fate::TakenBack,
                Fate::Deleted(last) => {
                    let moved = self.moved_to(last, &shapes).filter(|to| is_live[*to]);
                    moved.map_or(Fate::Deleted(last), Fate::Overwritten)
                }
                fate => fate,
            };
            let fates = Vec::from_iter(step.added.iter().filter(|line| !is_live[**line]).map(fate));
            let is_all_gone = !step.added.is_empty() && fates.len() == step.added.len();
            let is_back = !step.removed.is_empty() && step.removed.iter().all(|line| is_live[*line]);
            let in_the_way = fates.iter().find_map(|fate| match fate {
                Fate::Overwritten(line) => Some(*line),
                Fate::Deleted(line) if is_all_gone && !step.removed.is_empty() => Some(*line),
                _ => None,
            });
            let in_the_way = in_the_way
                .or_else(|| self.successor_of_removed(id, &is_live))
                .or_else(|| self.gone_around(id, &is_live, &places));
            overlap = in_the_way.filter(|_| is_meant && !is_back).map(|line| (id, line)).or(overlap);
            if is_all_gone {
                continue;
            }
            let is_partly_committed = step.added.iter().any(stays);
            step.added.iter().filter(|line| !stays(line)).for_each(|line| is_live[*line] = false);
            for &removed in &step.removed {
                let line = &self.lines[removed];
                let is_wanted =
                    extent == Extent::All || line.is_committed || !line.was_committed && !is_partly_committed;
                // It came back after this step, and someone else has removed it since.
                let is_removed_again = || {
                    !line.is_live
                        && line.removed_by > id
                        && !is_chosen(self.author_of(line.removed_by))
                        && numbers[removed].removed.is_some()
                };
                if is_wanted && !is_live[removed] && !is_removed_again() {
                    is_live[removed] = true;
                    if emptied.lines.contains(&removed) {
                        emptied = Emptied::default();
                    }
                    revived.extend(author.writes().then_some(removed));
                }
            }
        }
        (self.order.iter().copied().filter(|id| is_live[*id]).collect(), overlap)
    }

    /// The live lines with what the `chosen` hunks replaced in their place, and what they carried where it was.
    pub(super) fn without_hunks<'a>(&self, live: &[LineId], chosen: impl Iterator<Item = &'a Hunk>) -> Vec<LineId> {
        let (mut lines, mut carried, mut done) = (Vec::new(), Vec::<LineId>::new(), 0);
        for hunk in chosen {
            lines.extend(live[done..hunk.live.start].iter().chain(&hunk.replaced));
            carried.extend(&hunk.carried);
            done = hunk.live.end;
        }
        lines.extend(&live[done..]);
        // A move goes back as a whole, so that its line is neither lost nor doubled.
        let (there, mut doubles) = (HashSet::<_>::from_iter(lines.iter().copied()), HashSet::new());
        for (from, to) in self.moved_committed_lines() {
            match (there.contains(&from), there.contains(&to)) {
                (true, true) => drop(doubles.insert(to)),
                (false, false) => carried.push(from),
                _ => {}
            }
        }
        lines.retain(|id| !doubles.contains(id));
        self.with_lines_back(&lines, carried)
    }

    /// Each of the `gone` lines comes to stand where it was.
    pub(super) fn with_lines_back(&self, lines: &[LineId], mut gone: Vec<LineId>) -> Vec<LineId> {
        let (places, there) = (self.places(), LazyCell::new(|| HashSet::<_>::from_iter(lines)));
        gone.retain(|id| !there.contains(id));
        gone.sort_by_key(|id| std::cmp::Reverse(places[*id]));
        let mut all = Vec::new();
        for &id in lines {
            all.extend(std::iter::from_fn(|| gone.pop_if(|next| places[*next] < places[id])).chain([id]));
        }
        all.extend(gone.into_iter().rev());
        all
    }

    /// If the step removed the file, and another one has its name now: where that starts.
    fn successor_of_removed(&self, step: StepId, is_live: &[bool]) -> Option<LineId> {
        let removed = &self.steps[step].removed;
        let start = removed.iter().copied().find(|id| matches!(Part::of(self.bytes(*id)), Part::Start))?;
        let text = Vec::from_iter(removed.iter().filter(|id| !self.shape(**id).is_empty()));
        let has_other_text = || (0..self.lines.len()).any(|id| is_live[id] && self.lines[id].added_by > step);
        (is_live[start] && !text.iter().any(|id| is_live[**id]) && has_other_text()).then_some(start)
    }

    /// If the step only removed lines, and one later step has removed those on both sides: one of these.
    fn gone_around(&self, step: StepId, is_live: &[bool], places: &[usize]) -> Option<LineId> {
        let removed = Some(&self.steps[step]).filter(|it| it.added.is_empty()).map(|it| &it.removed)?;
        let was_there = |id: &&LineId| {
            let line = &self.lines[**id];
            line.added_by < step && (line.is_live || line.removed_by > step)
        };
        let above = *self.order[..places[*removed.first()?]].iter().rfind(was_there)?;
        let below = *self.order[places[*removed.last()?] + 1..].iter().find(was_there)?;
        let (by, is_text) = (self.lines[above].removed_by, matches!(Part::of(self.bytes(above)), Part::Line(_)));
        let is_written = !matches!(self.author_of(by).kind, Kind::Undo | Kind::Restore);
        (is_text && is_written && !is_live[above] && !is_live[below] && self.lines[below].removed_by == by)
            .then_some(above)
    }

    /// Of a line that `step` added in place of those with the keys `replaced`.
    fn fate(
        &self,
        mut id: LineId,
        (step, replaced): (StepId, &HashSet<u64>),
        is_live: &[bool],
        emptied: &mut Emptied,
    ) -> Fate {
        let was_replaced = |line: LineId| replaced.contains(&self.lines[line].key);
        for _ in 0..self.steps.len() {
            let by = self.lines[id].removed_by;
            let (added, is_revert) =
                (&self.steps[by].added, matches!(self.author_of(by).kind, Kind::Undo | Kind::Restore));
            let standing = || added.iter().copied().filter(|line| is_live[*line]);
            let is_written_back =
                || standing().all(was_replaced) && standing().count() == self.steps[step].removed.len();
            let first = (!emptied.steps.contains(&by)).then(|| standing().next()).flatten();
            if first.is_none() && emptied.steps.insert(by) {
                emptied.lines.extend(added);
            }
            match (first, added.first()) {
                (Some(_), _) if is_revert || is_written_back() => break,
                (Some(_), _) => {
                    let written = standing().find(|line| self.lines[*line].added_by == by);
                    return written.map_or(Fate::TakenBack, Fate::Overwritten);
                }
                (None, Some(next)) if !self.lines[*next].is_live => id = *next,
                (None, None) if !is_revert => return Fate::Deleted(id),
                _ => break,
            }
        }
        Fate::TakenBack
    }
}
