//! What has been decided, where the person is, and what each key does to that. No I/O.

use super::keys::Key;
use super::rows::Rows;
use crate::commands::review::{Decisions, ShownHunk};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decision {
    Kept,
    Rejected,
    Skipped,
    Mine,
}

pub(super) enum Ending {
    Apply,
    Cancel,
}

pub(super) struct Review<'a> {
    /// Never empty.
    pub hunks: &'a [ShownHunk],
    /// One for each hunk.
    pub decided: Vec<Option<Decision>>,
    /// The hunks of each turn, by their positions. A session's hunks outside any turn count as one turn.
    pub turns: Vec<Vec<usize>>,
    /// For each hunk, its turn's position in `turns`.
    pub turn_of: Vec<usize>,
    /// The position of the hunk on the screen.
    pub current: usize,
    /// The first of its rows that is in view.
    scroll: usize,
    /// For each decision made, the hunk and what it had before.
    earlier: Vec<(usize, Option<Decision>)>,
    /// The rows of one hunk, with its position.
    laid_out: Option<(usize, Rows)>,
    /// The columns and rows that a hunk had when the screen was last drawn.
    width: usize,
    height: usize,
}

impl<'a> Review<'a> {
    pub fn new(hunks: &'a [ShownHunk]) -> Review<'a> {
        let turn = |at: &usize| match &hunks[*at].turn {
            Some(turn) => (turn.time, &turn.id),
            None => (i64::MAX, &hunks[*at].session),
        };
        let mut by_turn: Vec<_> = (0..hunks.len()).collect();
        by_turn.sort_by_key(turn);
        let turns: Vec<_> = by_turn.chunk_by(|a, b| turn(a) == turn(b)).map(<[usize]>::to_vec).collect();
        let mut turn_of = vec![0; hunks.len()];
        for (number, positions) in turns.iter().enumerate() {
            positions.iter().for_each(|at| turn_of[*at] = number);
        }
        let (decided, earlier) = (vec![None; hunks.len()], Vec::new());
        Review { hunks, decided, turns, turn_of, current: 0, scroll: 0, earlier, laid_out: None, width: 0, height: 0 }
    }

    pub fn hunk(&self) -> &'a ShownHunk {
        &self.hunks[self.current]
    }

    pub fn count(&self, decision: Option<Decision>) -> usize {
        self.decided.iter().filter(|made| **made == decision).count()
    }

    /// Whether to decide on the current hunk ends the review.
    pub fn is_at_last(&self) -> bool {
        self.count(None) == usize::from(self.decided[self.current].is_none())
    }

    pub fn decisions(&self) -> Decisions {
        let ids = |decision| {
            let hunks = self.hunks.iter().zip(&self.decided).filter(|(_, made)| **made == Some(decision));
            hunks.map(|(hunk, _)| hunk.id.clone()).collect()
        };
        Decisions { kept: ids(Decision::Kept), rejected: ids(Decision::Rejected), mine: ids(Decision::Mine) }
    }

    pub fn set_width(&mut self, width: usize) {
        if std::mem::replace(&mut self.width, width) != width {
            self.laid_out = None;
        }
    }

    /// Sets how many rows are in view, and gives the first of them.
    pub fn set_height(&mut self, height: usize) -> usize {
        self.height = height;
        self.scroll_to(self.scroll);
        self.scroll
    }

    /// The current hunk's rows.
    pub fn rows(&mut self) -> &Rows {
        let (at, hunk, width) = (self.current, self.hunk(), self.width);
        self.laid_out.take_if(|(position, _)| *position != at);
        &self.laid_out.get_or_insert_with(|| (at, Rows::new(hunk, width))).1
    }

    pub fn press(&mut self, key: Key) -> Option<Ending> {
        // One row stays in view, to read on from.
        let page = self.height.saturating_sub(1).max(1);
        let starts_file = |at: &usize| *at == 0 || self.hunks[at - 1].path != self.hunks[*at].path;
        match key {
            Key::Keep => return self.decide(Decision::Kept),
            Key::Reject => return self.decide(Decision::Rejected),
            Key::Skip => return self.decide(Decision::Skipped),
            Key::Mine => return self.decide(Decision::Mine),
            Key::Apply => return Some(Ending::Apply),
            Key::Cancel => return Some(Ending::Cancel),
            Key::Undo => {
                let (at, decision) = self.earlier.pop()?;
                self.decided[at] = decision;
                self.go_to(at);
            }
            Key::PreviousFile => self.go_to((0..self.current).rfind(starts_file)?),
            Key::NextFile => self.go_to((self.current + 1..self.hunks.len()).find(starts_file)?),
            Key::Up if self.scroll > 0 => self.scroll -= 1,
            Key::Down if self.scroll < self.max_scroll() => self.scroll += 1,
            Key::Up | Key::PreviousHunk => self.go_to(self.current.checked_sub(1)?),
            Key::Down | Key::NextHunk => self.go_to(self.next()?),
            Key::PageUp => self.scroll_to(self.scroll.saturating_sub(page)),
            Key::PageDown => self.scroll_to(self.scroll + page),
            Key::Top => self.scroll_to(0),
            Key::Bottom => self.scroll_to(usize::MAX),
            Key::Suspend => {}
        }
        None
    }

    /// Goes on to the next hunk, and from the end of the list to the first that was passed without a decision.
    fn decide(&mut self, decision: Decision) -> Option<Ending> {
        self.earlier.push((self.current, self.decided[self.current].replace(decision)));
        let Some(undecided) = self.decided.iter().position(Option::is_none) else { return Some(Ending::Apply) };
        self.go_to(self.next().unwrap_or(undecided));
        None
    }

    fn next(&self) -> Option<usize> {
        Some(self.current + 1).filter(|next| *next < self.hunks.len())
    }

    fn go_to(&mut self, position: usize) {
        (self.current, self.scroll) = (position, 0);
    }

    fn scroll_to(&mut self, row: usize) {
        self.scroll = row.min(self.max_scroll());
    }

    fn max_scroll(&mut self) -> usize {
        self.rows().len().saturating_sub(self.height)
    }
}
