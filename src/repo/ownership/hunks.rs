//! The difference between a weave's committed lines and its live ones, cut where the owner changes. No I/O.

use std::collections::HashMap;
use std::ops::Range;

use super::heirs::{Heir, Heirs};
use super::locate::equal_lines;
use super::text::HEADER_LINES;
use super::weave::{Author, LineId, Step, StepId, Weave};
use crate::base::{ProjectPath, Revision, digest};

const ID_DIGITS: usize = 10;

#[derive(Clone)]
pub(crate) struct Hunk {
    /// Made of where its first line came from, and of its lines. So it is the same wherever the hunk moves, and two hunks
    /// with the same text differ.
    pub id: String,
    /// The latest of those who made it. They all have one session and turn.
    pub author: Author,
    /// Those who made it, and those whose uncommitted lines it replaced.
    pub authors: Vec<Author>,
    /// Its place among the committed lines, and among the live ones.
    pub(super) committed: Range<usize>,
    pub(super) live: Range<usize>,
    /// What its session replaced.
    pub(super) replaced: Vec<LineId>,
    /// Others' uncommitted lines that stood in its place, and those that it has taken from elsewhere in the file.
    pub(super) beneath: Vec<LineId>,
    pub(super) carried: Vec<LineId>,
    /// Where it has taken the person's lines from another file: that file, and the revision that took them out of it.
    pub moved_in: Option<(ProjectPath, Revision)>,
}

/// A line's place among those that its owner added, and among those that its remover removed.
#[derive(Clone, Default)]
pub(super) struct Numbers {
    added: Option<usize>,
    pub removed: Option<usize>,
}

/// A hunk while it is collected.
struct Open {
    committed: Range<usize>,
    live: Range<usize>,
    steps: Vec<StepId>,
    /// Each line that it removed, with whether it did so indirectly.
    removed: Vec<(LineId, bool)>,
    /// The same for uncommitted lines of others.
    beneath: Vec<(LineId, bool)>,
    /// Others' steps that had removed lines in its midst.
    enclosed: Vec<StepId>,
}

impl Weave {
    /// Whose work it is that the file has the line, unless it is committed.
    pub fn owner(&self, id: LineId) -> StepId {
        self.lines[id].moved_by.unwrap_or(self.lines[id].added_by)
    }

    /// The lines that were already gone when a session replaced those on both sides at once, each with that step. They
    /// must not cut its hunk in two, or one half would only remove lines.
    fn enclosed(&self) -> HashMap<LineId, StepId> {
        let mut enclosed = HashMap::new();
        for run in self.order.split(|id| self.lines[*id].is_live).filter(|run| run.len() > 2) {
            let remover = |at: usize| self.lines[run[at]].removed_by;
            let last: HashMap<_, _> = (0..run.len()).map(|at| (remover(at), at)).collect();
            let mut at = 0;
            while at < run.len() {
                let (step, author) = (remover(at), self.author_of(remover(at)));
                let end = if author.session.is_some() && author.writes() { last[&step] } else { at };
                enclosed.extend((at..end).filter(|at| remover(*at) < step).map(|at| (run[at], step)));
                at = end + 1;
            }
        }
        enclosed
    }

    /// The step that keeps a new file there, once none of the lines of the session that created it are left. The file
    /// then goes with that step's hunk, since a hunk of its own could be neither rejected nor committed.
    fn keeper(&self, live: &[LineId]) -> Option<StepId> {
        let (header, text) = live.split_at_checked(HEADER_LINES)?;
        let (start, first) = (header[HEADER_LINES - 1], text.first()?);
        let (step, creator) = (&self.steps[self.owner(start)], &self.author_of(self.owner(start)).session);
        let is_left = |id: &LineId| self.author_of(self.owner(*id)).session == *creator;
        let is_new = !self.lines[start].is_committed && creator.is_some() && step.added.len() > HEADER_LINES;
        (is_new && !text.iter().any(is_left)).then(|| self.owner(*first))
    }

    pub fn hunks(&self) -> Vec<Hunk> {
        let all_live = self.live();
        let keeper = self.keeper(&all_live);
        let (mut open, mut homes, enclosed) = (Vec::<Open>::new(), HashMap::new(), self.enclosed());
        let (mut committed, mut live, mut heirs) = (0, 0, Heirs::of(self));
        for &id in &self.order {
            let line = &self.lines[id];
            let (is_added, is_removed) = (line.is_live && !line.is_committed, line.is_committed && !line.is_live);
            let (mut heir, mut other) = (is_removed.then(|| heirs.of_line(id)).flatten(), None);
            if let Some(own) = &mut heir
                && let Some(around) = enclosed.get(&id).and_then(|step| heirs.from(id, *step))
            {
                other = Some(own.step).filter(|it| self.author_of(*it).session != self.author_of(around.step).session);
                *own =
                    Heir { step: around.step, is_indirect: own.is_indirect || around.is_indirect || other.is_some() };
            }
            let owner = || keeper.filter(|_| live < HEADER_LINES).unwrap_or(self.owner(id));
            if let Some(step) = heir.as_ref().map(|heir| heir.step).or(is_added.then(owner)) {
                let goes_on = open.last().is_some_and(|last| {
                    (last.committed.end, last.live.end) == (committed, live)
                        && self.author_of(last.steps[0]).is_same_work(self.author_of(step))
                });
                if !goes_on {
                    let (removed, beneath, enclosed) = Default::default();
                    open.push(Open {
                        committed: committed..committed,
                        live: live..live,
                        steps: vec![step],
                        removed,
                        beneath,
                        enclosed,
                    });
                }
                let at = open.len() - 1;
                let hunk = &mut open[at];
                hunk.steps.extend((hunk.steps.last() != Some(&step)).then_some(step));
                hunk.removed.extend(heir.map(|heir| (id, heir.is_indirect)));
                hunk.enclosed.extend(other);
                hunk.committed.end += usize::from(is_removed);
                hunk.live.end += usize::from(is_added);
                if is_added || self.steps[step].added.is_empty() {
                    homes.entry(step).or_insert(at);
                }
            }
            (committed, live) = (committed + usize::from(line.is_committed), live + usize::from(line.is_live));
        }
        for &id in &self.order {
            let line = &self.lines[id];
            let heir =
                (!line.is_live && !line.is_committed && !line.was_committed).then(|| heirs.of_line(id)).flatten();
            if let Some(Heir { step, is_indirect }) = heir
                && let Some(home) = homes.get(&step)
                && self.author_of(self.owner(id)).session != self.author_of(step).session
            {
                open[*home].beneath.push((id, is_indirect));
            }
        }
        if open.is_empty() {
            return Vec::new();
        }
        let (places, numbers) = (self.places(), self.numbers());
        let mut hunks =
            Vec::from_iter(open.into_iter().flat_map(|hunk| self.close(hunk, &all_live, &places, &numbers)));
        self.find_carried(&mut hunks, &all_live);
        hunks
    }

    /// Leaves out the lines that the hunk removes and adds again, which may cut it into several.
    fn close(&self, hunk: Open, live: &[LineId], places: &[usize], numbers: &[Numbers]) -> Vec<Hunk> {
        let (removed, added) = (&self.committed[hunk.committed.clone()], &live[hunk.live.clone()]);
        let [old, new] = [removed, added].map(|ids| Vec::from_iter(ids.iter().map(|id| self.bytes(*id))));
        let mut steps = hunk.steps.clone();
        steps.sort_unstable();
        let author = self.author_of(steps[steps.len() - 1]);
        steps.extend(hunk.beneath.iter().map(|(id, _)| self.owner(*id)).chain(hunk.enclosed.iter().copied()));
        steps.dedup_by_key(|step| self.steps[*step].author);
        let piece = |old: Range<usize>, new: Range<usize>, replaced: Vec<LineId>| Hunk {
            id: self.id_of(&removed[old.clone()], &added[new.clone()], numbers),
            author: author.clone(),
            authors: steps.iter().map(|step| self.author_of(*step).clone()).collect(),
            committed: hunk.committed.start + old.start..hunk.committed.start + old.end,
            live: hunk.live.start + new.start..hunk.live.start + new.end,
            replaced,
            beneath: hunk.beneath.iter().map(|(id, _)| *id).collect(),
            carried: Vec::new(),
            moved_in: None,
        };
        if old != new && (!hunk.enclosed.is_empty() || hunk.beneath.iter().any(|(_, is_indirect)| !is_indirect)) {
            let direct = hunk.removed.iter().chain(&hunk.beneath).filter(|(_, is_indirect)| !is_indirect);
            let mut replaced: Vec<_> = direct.map(|(id, _)| *id).collect();
            replaced.sort_by_key(|id| places[*id]);
            return vec![piece(0..old.len(), 0..new.len(), replaced)];
        }
        let (mut pieces, mut done) = (Vec::new(), (0, 0));
        for (same_old, same_new) in equal_lines(&old, &new).into_iter().chain([(old.len()..0, new.len()..0)]) {
            if done != (same_old.start, same_new.start) {
                pieces.push(piece(
                    done.0..same_old.start,
                    done.1..same_new.start,
                    removed[done.0..same_old.start].to_vec(),
                ));
            }
            done = (same_old.end, same_new.end);
        }
        pieces
    }

    /// By line.
    pub(super) fn numbers(&self) -> Vec<Numbers> {
        let mut numbers = vec![Numbers::default(); self.lines.len()];
        for (step, Step { added, removed, .. }) in self.steps.iter().enumerate() {
            for (at, &id) in added.iter().enumerate().filter(|(_, id)| self.owner(**id) == step) {
                numbers[id].added.get_or_insert(at);
            }
            for (at, &id) in removed.iter().enumerate().filter(|(_, id)| self.lines[**id].removed_by == step) {
                numbers[id].removed.get_or_insert(at);
            }
        }
        numbers
    }

    fn id_of(&self, removed: &[LineId], added: &[LineId], numbers: &[Numbers]) -> String {
        // The lines that stand for the file may have come to the hunk later.
        let is_kept =
            |last: &LineId| !self.author_of(self.owner(added[0])).is_same_work(self.author_of(self.owner(*last)));
        let added = added.get(HEADER_LINES..).filter(|text| text.last().is_some_and(is_kept)).unwrap_or(added);
        let origin = match (added.first(), removed.first()) {
            (Some(id), _) => Some((self.owner(*id), numbers[*id].added)),
            (None, id) => id.map(|id| (self.lines[*id].removed_by, numbers[*id].removed)),
        };
        let mut source = Vec::new();
        if let Some((step, at)) = origin {
            let (Author { revision, path, .. }, step) = (self.author_of(step), &self.steps[step]);
            source.extend(format!("{revision:?} {path} {} {at:?} {}", step.number, removed.len()).bytes());
        }
        source.extend(removed.iter().chain(added).flat_map(|id| self.lines[*id].key.to_le_bytes()));
        digest(source)[..ID_DIGITS].to_owned()
    }
}
