//! Whose lines stand in a removed line's place now.

use std::collections::HashMap;
use std::ops::ControlFlow::{self, Break, Continue};

use super::weave::{Line, LineId, StepId, Weave};
use crate::repo::history::Kind;

#[derive(Clone, Copy)]
pub(super) struct Heir {
    pub step: StepId,
    /// Whether other sessions' lines stood there in between.
    pub is_indirect: bool,
}

/// It keeps each step's answer, since one step may have removed all the lines of a large file.
pub(super) struct Heirs<'a> {
    weave: &'a Weave,
    /// By the step, and whether the line is committed.
    known: HashMap<(StepId, bool), Option<Heir>>,
}

impl Heirs<'_> {
    pub fn of(weave: &Weave) -> Heirs<'_> {
        Heirs { weave, known: HashMap::new() }
    }

    /// Follows what replaced a line, and what replaced that. For an uncommitted line it follows only sessions' own
    /// writing, and only as long as none of that is committed.
    pub fn of_line(&mut self, id: LineId) -> Option<Heir> {
        self.from(id, self.weave.lines[id].removed_by)
    }

    /// The same, as if `step` had removed it.
    pub fn from(&mut self, id: LineId, mut step: StepId) -> Option<Heir> {
        let (weave, is_committed, mut passed) = (self.weave, self.weave.lines[id].is_committed, Vec::new());
        let mut heir = loop {
            if let Some(known) = self.known.get(&(step, is_committed)) {
                break *known;
            }
            let next = self.next(step, is_committed);
            // Until more is known, it is its own heir. That ends a circle.
            self.known
                .insert((step, is_committed), next.break_value().unwrap_or(Some(Heir { step, is_indirect: false })));
            if let Continue(next) = next {
                passed.push((step, weave.author_of(next).session != weave.author_of(step).session));
                step = next;
            }
        };
        for (step, changes_hands) in passed.into_iter().rev() {
            heir = heir.map(|heir| Heir { is_indirect: heir.is_indirect || changes_hands, ..heir });
            self.known.insert((step, is_committed), heir);
        }
        heir
    }

    /// The step that has written over this one's lines, or else the answer.
    fn next(&self, step: StepId, is_committed: bool) -> ControlFlow<Option<Heir>, StepId> {
        let (weave, added) = (self.weave, &self.weave.steps[step].added);
        let lead = added.iter().find(|id| weave.lines[**id].is_live).or(added.first()).map(|id| &weave.lines[*id]);
        let is_open =
            |lead: &Line| lead.added_by == step && !lead.is_committed && (lead.is_live || !lead.was_committed);
        if !(is_committed || weave.author_of(step).writes() && lead.is_none_or(is_open)) {
            return Break(None);
        }
        // Rejecting some of a step's lines does not give the rest of it to whoever has written over the others.
        let is_undone = |by: StepId| weave.author_of(by).kind == Kind::Undo;
        let is_followed =
            |next: &StepId| is_undone(*next) || !added.iter().any(|id| is_undone(weave.lines[*id].removed_by));
        let next = lead.filter(|lead| !lead.is_live).map(|lead| lead.removed_by).filter(is_followed);
        next.map_or(Break(Some(Heir { step, is_indirect: false })), Continue)
    }
}
