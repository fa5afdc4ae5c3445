//! A weave without some authors' work, line by line. No I/O.

use super::weave::{Author, LineId, StepId, Weave};
use crate::repo::history::Kind;

/// How much of the work goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    All,
    /// What is committed stays.
    Pending,
}

/// What has become of a line that is gone.
#[derive(PartialEq, Eq)]
enum Fate {
    Overwritten,
    Deleted,
    TakenBack,
}

impl Weave {
    /// The lines that are left, and whether that was possible without touching later work.
    pub fn without(&self, is_chosen: impl Fn(&Author) -> bool, extent: Extent) -> (Vec<LineId>, bool) {
        let (mut is_live, mut is_clean) = (Vec::from_iter(self.lines.iter().map(|line| line.is_live)), true);
        for (id, step) in self.steps.iter().enumerate().rev().filter(|(id, _)| is_chosen(self.author_of(*id))) {
            let stays = |line: &LineId| {
                let (line, is_claimed) =
                    (&self.lines[*line], self.author_of(self.lines[*line].added_by).kind == Kind::Mine);
                is_claimed || extent == Extent::Pending && line.is_committed && line.added_by == id
            };
            let was_committed =
                |line: &LineId| extent == Extent::Pending && !is_live[*line] && self.lines[*line].was_committed;
            let gone = step.added.iter().filter(|line| !is_live[**line]);
            let fates: Vec<_> = gone
                .map(|line| if was_committed(line) { Fate::TakenBack } else { self.fate(*line, &is_live) })
                .collect();
            let is_back = !step.removed.is_empty() && step.removed.iter().all(|line| is_live[*line]);
            is_clean &= is_back || !fates.contains(&Fate::Overwritten);
            if !step.added.is_empty() && fates.len() == step.added.len() {
                is_clean &= is_back || step.removed.is_empty() || !fates.contains(&Fate::Deleted);
                continue;
            }
            let is_partly_committed = step.added.iter().any(stays);
            step.added.iter().filter(|line| !stays(line)).for_each(|line| is_live[*line] = false);
            for &removed in &step.removed {
                let line = &self.lines[removed];
                let is_wanted =
                    extent == Extent::All || line.is_committed || !line.was_committed && !is_partly_committed;
                is_live[removed] |= is_wanted && !self.is_removed_again(removed, id, &is_chosen);
            }
        }
        (self.order.iter().copied().filter(|id| is_live[*id]).collect(), is_clean)
    }

    /// Whether the line came back after `step`, and someone else has removed it since.
    fn is_removed_again(&self, id: LineId, step: StepId, is_chosen: impl Fn(&Author) -> bool) -> bool {
        let last = self.lines[id].removed_by;
        !self.lines[id].is_live
            && last > step
            && !is_chosen(self.author_of(last))
            && self.steps[last].removed.contains(&id)
    }

    fn fate(&self, mut id: LineId, is_live: &[bool]) -> Fate {
        for _ in 0..self.steps.len() {
            let by = self.lines[id].removed_by;
            let (added, is_revert) =
                (&self.steps[by].added, matches!(self.author_of(by).kind, Kind::Undo | Kind::Restore));
            let mut standing = added.iter().filter(|line| is_live[**line]).peekable();
            match (standing.peek().is_some(), added.first()) {
                (true, _) if standing.any(|line| self.lines[*line].added_by == by) && !is_revert => {
                    return Fate::Overwritten;
                }
                (false, Some(next)) if !self.lines[*next].is_live => id = *next,
                (false, None) if !is_revert => return Fate::Deleted,
                _ => break,
            }
        }
        Fate::TakenBack
    }
}
