//! What has become of a line that was moved, laid out anew or adjusted. It is still part of the change that it came from.
//! No I/O.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::hunks::Hunk;
use super::text::Part;
use super::weave::{LineId, Weave};
use crate::content::text::words;

/// A line's words, which moving and formatting leave as they are.
pub(super) type Shape<'a> = Vec<&'a [u8]>;

/// The live lines by their shapes. `None` where several have one.
pub(super) type Shapes<'a> = HashMap<Shape<'a>, Option<LineId>>;

impl Weave {
    /// Empty for a line that says nothing of where it came from.
    pub(super) fn shape(&self, id: LineId) -> Shape<'_> {
        if let Part::Line(line) = Part::of(self.bytes(id)) { words(line).collect() } else { Vec::new() }
    }

    pub(super) fn shapes(&self) -> Shapes<'_> {
        let mut shapes = Shapes::new();
        for id in self.live() {
            shapes.entry(self.shape(id)).and_modify(|one| *one = None).or_insert(Some(id));
        }
        shapes.remove(&Shape::new());
        shapes
    }

    /// The line that the work which removed this one has put elsewhere, if no other is like it.
    pub(super) fn moved_to(&self, id: LineId, shapes: &Shapes<'_>) -> Option<LineId> {
        let (line, to) = (&self.lines[id], (*shapes.get(&self.shape(id))?)?);
        let (remover, writer) = (line.removed_by, self.lines[to].added_by);
        let is_one_change = self.steps[remover].author == self.steps[writer].author
            || self.author_of(remover).session.is_some()
                && self.author_of(remover).is_same_work(self.author_of(writer));
        (to > id && is_one_change).then_some(to)
    }

    /// Tells whether `lines` have most of a line's words.
    pub(super) fn holder_of<'a>(&'a self, lines: &'a [LineId]) -> impl Fn(LineId) -> bool + 'a {
        let theirs = LazyCell::new(|| self.words_of(lines));
        move |id| {
            let shape = self.shape(id);
            2 * shape.iter().filter(|word| theirs.contains(*word)).count() > shape.len()
        }
    }

    /// How many more brackets the lines open than they close.
    pub(super) fn open_brackets(&self, lines: &[LineId]) -> isize {
        let text = lines.iter().map(|id| self.bytes(*id)).filter(|bytes| matches!(Part::of(bytes), Part::Line(_)));
        text.flatten().map(|byte| isize::from(b"([{".contains(byte)) - isize::from(b")]}".contains(byte))).sum()
    }

    fn words_of(&self, lines: &[LineId]) -> HashSet<&[u8]> {
        lines.iter().flat_map(|id| self.shape(*id)).collect()
    }

    /// The committed lines that one change has moved, each with the line that it is now.
    pub(super) fn moved_committed_lines(&self) -> Vec<(LineId, LineId)> {
        let (shapes, mut counts) = (LazyCell::new(|| self.shapes()), HashMap::<_, usize>::new());
        self.committed.iter().for_each(|id| *counts.entry(self.lines[*id].key).or_default() += 1);
        let gone =
            self.committed.iter().copied().filter(|id| !self.lines[*id].is_live && counts[&self.lines[*id].key] == 1);
        let moves = gone.filter_map(|id| Some((id, self.moved_to(id, &shapes)?)));
        moves
            .filter(|(id, to)| !self.lines[*to].is_committed && self.lines[*to].added_by != self.lines[*id].removed_by)
            .collect()
    }

    /// Whether git wrote it, in a file that has conflict markers.
    pub(super) fn of_conflicts(&self) -> impl Fn(LineId) -> bool {
        let marked = self
            .lines
            .iter()
            .filter(|line| line.bytes.starts_with(b"<<<<<<< "))
            .map(|line| self.steps[line.added_by].author);
        let authors = HashSet::<_>::from_iter(marked);
        move |id| authors.contains(&self.steps[self.lines[id].added_by].author)
    }

    /// Whether it is an uncommitted line that another's session has removed.
    pub(super) fn is_displaced(&self, id: LineId) -> bool {
        let line = &self.lines[id];
        let remover = self.author_of(line.removed_by);
        !(line.is_live || line.is_committed || line.was_committed)
            && remover.writes()
            && remover.session.is_some()
            && remover.session != self.author_of(self.owner(id)).session
    }

    /// Gives each hunk the displaced lines that it holds at another place.
    pub(super) fn find_carried(&self, hunks: &mut [Hunk], live: &[LineId]) {
        let displaced = Vec::from_iter(self.order.iter().copied().filter(|id| self.is_displaced(*id)));
        if displaced.is_empty() {
            return;
        }
        let (shapes, mut holders, mut homes) = (self.shapes(), HashMap::new(), HashMap::new());
        // With each word of a hunk, the latest author who wrote it there.
        let (mut by_word, mut latest) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, usize>::new());
        for (at, hunk) in hunks.iter().enumerate() {
            holders.extend(live[hunk.live.clone()].iter().map(|id| (*id, at)));
            homes.extend(hunk.beneath.iter().map(|id| (*id, at)));
            for place in hunk.live.clone() {
                let author = self.steps[self.owner(live[place])].author;
                for word in self.words_of(&live[place..=place]) {
                    by_word.entry((&hunk.author.session, word)).or_default().push((at, place));
                    latest.entry((at, word)).and_modify(|last| *last = author.max(*last)).or_insert(author);
                }
            }
        }
        // A person's line that is not in the hunk in its place may have been joined with another, or broken into several.
        let merged_into = |id: LineId| {
            let (shape, remover) = (self.shape(id), self.lines[id].removed_by);
            let places = shape.iter().map(|word| by_word.get(&(&self.author_of(remover).session, *word)));
            let places = places.collect::<Option<Vec<_>>>()?;
            let has_it = |&&(at, place): &&(usize, usize)| {
                let (lines, width) = (&hunks[at].live, shape.len().min(hunks[at].live.len()));
                // This rules out most places, without splitting a line.
                let is_near = |all: &&Vec<(usize, usize)>| {
                    all.get(all.partition_point(|(_, it)| it + width <= place))
                        .is_some_and(|(_, it)| *it < place + width)
                };
                if !places.iter().all(is_near) {
                    return false;
                }
                let is_in = |near: &[LineId]| {
                    let is_later = |other: &LineId| self.steps[self.owner(*other)].author >= self.steps[remover].author;
                    let words = LazyCell::new(|| self.words_of(near));
                    near.iter().any(is_later) && shape.iter().all(|word| words.contains(word))
                };
                live[lines.start.max((place + 1).saturating_sub(width))..lines.end.min(place + width)]
                    .windows(width)
                    .any(is_in)
            };
            let fewest = places.iter().min_by_key(|all| all.len())?;
            // All of them, however many: to miss it would lose the person's line.
            fewest.iter().find(has_it).map(|(at, _)| *at)
        };
        let is_loose = |id: &LineId| !homes.contains_key(id);
        // Only what was written since can hold it.
        let is_at_home = |id: LineId| {
            let remover = self.steps[self.lines[id].removed_by].author;
            homes
                .get(&id)
                .is_some_and(|at| self.shape(id).into_iter().all(|word| latest.get(&(*at, word)) >= Some(&remover)))
        };
        let holder = |id: &LineId| match self.moved_to(*id, &shapes) {
            Some(to) => holders.get(&to).copied(),
            None => {
                (!is_at_home(*id) && self.author_of(self.owner(*id)).session.is_none()).then(|| merged_into(*id))?
            }
        };
        let mut carried = Vec::new();
        for run in displaced.chunk_by(|one, other| self.lines[*one].removed_by == self.lines[*other].removed_by) {
            // The rest of a block goes where its neighbours have gone.
            let found = Vec::from_iter(run.iter().map(holder));
            let mut near = found.iter().flatten().next().copied();
            for (id, found) in run.iter().zip(found) {
                near = found.or(near);
                let to = if is_loose(id) { near } else { found };
                carried.extend(to.filter(|to| homes.get(id) != Some(to)).map(|to| (to, *id)));
            }
        }
        for (at, id) in carried {
            let (hunk, owner) = (&mut hunks[at], self.author_of(self.owner(id)));
            hunk.carried.push(id);
            hunk.authors.extend(hunk.authors.iter().all(|it| !it.is_same_work(owner)).then(|| owner.clone()));
        }
    }
}
