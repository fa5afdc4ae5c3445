//! Finding the lines of a text in a weave. No I/O.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::ops::Range;

use gix::diff::blob::{Algorithm, Diff, InternedInput};

use super::text::{is_telling, key, without_ending};
use super::weave::{LineId, Weave};
use crate::base::Version;
use crate::repo::history::Kind;

/// How many of the latest versions a text is compared with, to find the one that it came from.
const RECENT_VERSIONS: usize = 16;
/// Equal lines around a change, among which the diff may slide it to where it reads best.
const MARGIN_LINES: usize = 20;
/// With how many lines all the gaps of one change are compared to find moves, unless they are longer themselves.
const MAX_COMPARED_LINES: usize = 100_000;
/// Of many equal lines, how many more than have moved may be one of them.
const MAX_ALIKE: usize = 8;

/// For each line of a text, the line that it is. They are in the weave's order.
pub(super) type Found = Vec<Option<LineId>>;

impl Weave {
    pub fn lines_of(&self, version: Version) -> Option<&[LineId]> {
        Some(&self.versions[*self.version_places.get(&version)?])
    }

    /// For a text that was written: the lines that it leaves exactly as they are, unless it is an earlier version.
    pub fn follow(&self, lines: &[&[u8]], version: Option<Version>) -> Found {
        let source = version.and_then(|version| self.lines_of(version)).map_or_else(|| self.live(), <[_]>::to_vec);
        let mut old: Vec<_> = source.iter().map(|id| self.bytes(*id)).collect();
        // To add lines below an uncommitted one that has no ending does not replace it.
        if let Some((last, id)) = old.last_mut().zip(source.last()).filter(|(last, _)| !last.ends_with(b"\n")) {
            let is_ended = |line: &&&[u8]| !self.lines[*id].is_committed && without_ending(line) == *last;
            *last = lines
                .iter()
                .rev()
                .position(|line| is_ended(&line))
                .filter(|at| *at > 0)
                .map_or(*last, |at| lines[lines.len() - 1 - at]);
        }
        let mut found = vec![None; lines.len()];
        equal_lines(&old, lines).into_iter().flat_map(pairs).for_each(|(old, new)| found[new] = Some(source[old]));
        found
    }

    /// New lines that a diff has put into the middle of an uncommitted change go before or after it, if equal lines allow that.
    pub fn slide_out_of_steps(&self, mut found: Found, lines: &[&[u8]]) -> Found {
        for gap in gaps(&found) {
            if found[gap.clone()].iter().all(Option::is_none) {
                self.slide(&mut found, lines, gap);
            }
        }
        found
    }

    fn slide(&self, found: &mut Found, lines: &[&[u8]], gap: Range<usize>) {
        let step = |at: Option<usize>| {
            (*found.get(at?)?).filter(|id| !self.lines[*id].is_committed).map(|id| self.lines[id].added_by)
        };
        let Some(split) = step(gap.start.checked_sub(1)).filter(|it| Some(*it) == step(Some(gap.end))) else { return };
        let above = (1..).take_while(|by| step(gap.start.checked_sub(*by)) == Some(split)).count();
        let below = (0..).take_while(|by| step(Some(gap.end + by)) == Some(split)).count();
        if lines[gap.start - above..gap.start] == lines[gap.end - above..gap.end] {
            found[gap.start - above..gap.end].rotate_left(above);
        } else if lines[gap.end..gap.end + below] == lines[gap.start..gap.start + below] {
            found[gap.start..gap.end + below].rotate_right(below);
        }
    }

    /// For a text that may have come from anywhere in the file's past, and with other line endings.
    pub fn locate(&self, lines: &[&[u8]], version: Option<Version>) -> Found {
        let (keys, live) = (Vec::from_iter(lines.iter().map(|line| key(line))), self.live());
        let source = version.and_then(|version| self.lines_of(version)).unwrap_or_else(|| self.closest(&keys, &live));
        let unknown = |found: &Found| found.iter().filter(|id| id.is_none()).count();
        let found = self.locate_from(source, lines, &keys, &live);
        // A commit may have some of the live lines, among others that only the last commit had.
        let other = (unknown(&found) > 0 && source != self.committed)
            .then(|| self.locate_from(&self.committed, lines, &keys, &live));
        other.filter(|other| unknown(other) == 0).unwrap_or(found)
    }

    fn locate_from(&self, source: &[LineId], lines: &[&[u8]], keys: &[u64], live: &[LineId]) -> Found {
        let mut found = vec![None; lines.len()];
        self.equal_keys(source, keys).into_iter().flat_map(pairs).for_each(|(old, new)| found[new] = Some(source[old]));
        let places = self.places();
        for wants_live in [true, false] {
            for gap in gaps(&found) {
                let after = gap.start.checked_sub(1).and_then(|at| found[at]).map_or(0, |id| places[id] + 1);
                let before = found.get(gap.end).copied().flatten().map_or(self.order.len(), |id| places[id]);
                let mut source = self.order[after..before].to_vec();
                source.retain(|id| self.lines[*id].is_live == wants_live);
                for run in self.equal_keys(&source, &keys[gap.clone()]) {
                    if wants_live
                        || run.1.len() == gap.len()
                        || lines[gap.clone()][run.1.clone()].iter().any(|it| is_telling(it))
                    {
                        pairs(run).for_each(|(old, new)| found[gap.start + new] = Some(source[old]));
                    }
                }
            }
        }
        self.keep_steps_together(&mut found, live, &places);
        found
    }

    /// Among equal lines, such as blank ones, takes the one that was written with its neighbour in the text, rather than a
    /// stray of a change that the text does not have whole.
    fn keep_steps_together(&self, found: &mut Found, live: &[LineId], places: &[usize]) {
        let mut is_found = vec![false; self.lines.len()];
        found.iter().flatten().for_each(|id| is_found[*id] = true);
        let partial =
            HashSet::<_>::from_iter(live.iter().filter(|id| !is_found[**id]).map(|id| self.lines[*id].added_by));
        for direction in [-1, 1].into_iter().filter(|_| !partial.is_empty()) {
            for turn in 1..found.len() {
                let (at, neighbour) =
                    if direction < 0 { (found.len() - 1 - turn, found.len() - turn) } else { (turn, turn - 1) };
                let (Some(id), Some(near)) = (found[at], found[neighbour]) else { continue };
                let (line, step) = (&self.lines[id], self.lines[near].added_by);
                if line.added_by == step || line.is_committed || !partial.contains(&line.added_by) {
                    continue;
                }
                let beside = live
                    .binary_search_by_key(&places[near], |id| places[*id])
                    .ok()
                    .and_then(|it| live.get(it.checked_add_signed(direction)?));
                let is_between = |other: LineId| (places[other] < places[id]) == (direction > 0) && other != id;
                let is_better = |other: &&LineId| {
                    self.lines[**other].added_by == step && self.lines[**other].key == line.key && is_between(**other)
                };
                found[at] = beside.filter(is_better).copied().or(Some(id));
            }
        }
    }

    /// A session's uncommitted lines that are at another place in the text, as after cut and paste. Each is a place in
    /// the text that `found` has nothing for, with the line.
    pub fn moved_within(&self, lines: &[&[u8]], found: &Found) -> Vec<(usize, LineId)> {
        let mut is_taken = vec![false; self.lines.len()];
        found.iter().flatten().for_each(|id| is_taken[*id] = true);
        let mut moved = Vec::new();
        let mut source = self.order.clone();
        source.retain(|id| {
            let line = &self.lines[*id];
            let is_away = line.is_live
                || !line.was_committed && matches!(self.author_of(line.removed_by).kind, Kind::Observed | Kind::Shell);
            is_away && !line.is_committed && !is_taken[*id] && self.author_of(line.added_by).session.is_some()
        });
        let mut places = HashMap::<u64, BTreeSet<usize>>::new();
        for (at, id) in source.iter().enumerate() {
            places.entry(self.lines[*id].key).or_default().insert(at);
        }
        let tells = |line: &[u8]| is_telling(line) && !line.starts_with(b"\0");
        let gaps = if source.is_empty() { Vec::new() } else { gaps(found) };
        for gap in &gaps {
            // Among many gaps, each is compared only with the lines around those that it may have.
            let (new, mut counts, mut done) = (&lines[gap.clone()], HashMap::<_, usize>::new(), 0);
            let reach = new.len().max(MAX_COMPARED_LINES / gaps.len());
            new.iter().filter(|line| tells(line)).for_each(|line| *counts.entry(key(line)).or_default() += 1);
            let alike = counts.iter().filter_map(|(key, count)| Some(places.get(key)?.iter().take(count + MAX_ALIKE)));
            let near = BTreeSet::from_iter(alike.flatten()).into_iter().flat_map(|at| {
                let (start, end) = (at.saturating_sub(reach), source.len().min(at + reach));
                std::mem::replace(&mut done, end).max(start)..end
            });
            let (near, ids): (Vec<_>, Vec<_>) =
                near.map(|at| (at, source[at])).filter(|(_, id)| !is_taken[*id]).unzip();
            let runs = self.equal_keys(&ids, &Vec::from_iter(new.iter().map(|line| key(line))));
            for (old, at) in
                runs.into_iter().filter(|run| new[run.1.clone()].iter().any(|line| tells(line))).flat_map(pairs)
            {
                is_taken[ids[old]] = true;
                places.entry(self.lines[ids[old]].key).or_default().remove(&near[old]);
                moved.push((gap.start + at, ids[old]));
            }
        }
        moved
    }

    /// Of the live lines, the last commit's and the latest versions, those that differ least from `keys`.
    fn closest<'a>(&'a self, keys: &[u64], live: &'a [LineId]) -> &'a [LineId] {
        let mut wanted = HashMap::<u64, isize, foldhash::fast::FixedState>::default();
        keys.iter().for_each(|key| *wanted.entry(*key).or_default() += 1);
        let distance = |lines: &&[LineId]| {
            let mut counts = wanted.clone();
            lines.iter().for_each(|id| *counts.entry(self.lines[*id].key).or_default() -= 1);
            counts.values().map(|count| count.unsigned_abs()).sum::<usize>()
        };
        let recent = self.versions.iter().rev().take(RECENT_VERSIONS).map(Vec::as_slice);
        std::iter::once(live).chain(recent).chain([self.committed.as_slice()]).min_by_key(distance).unwrap_or(live)
    }

    fn equal_keys(&self, source: &[LineId], keys: &[u64]) -> Vec<Run> {
        let old: Vec<_> = source.iter().map(|id| self.lines[*id].key).collect();
        equal_runs(&old, keys, |diff, input| diff.postprocess_no_heuristic(input))
    }
}

/// Lines that are equal on the old side and the new.
pub(super) type Run = (Range<usize>, Range<usize>);

pub(super) fn equal_lines(old: &[&[u8]], new: &[&[u8]]) -> Vec<Run> {
    equal_runs(old, new, |diff, input| diff.postprocess_lines(input))
}

fn equal_runs<T: Copy + Default + Eq + Hash>(
    old: &[T],
    new: &[T],
    tidy: impl Fn(&mut Diff, &InternedInput<T>),
) -> Vec<Run> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (head, tail) = (head.saturating_sub(MARGIN_LINES), tail.saturating_sub(MARGIN_LINES));
    let mut input = InternedInput::default();
    input.update_before(old[head..old.len() - tail].iter().copied());
    input.update_after(new[head..new.len() - tail].iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    tidy(&mut diff, &input);
    let (mut runs, mut done, at) = (Vec::new(), (0, 0), |line: u32| head + line as usize);
    for hunk in diff.hunks() {
        runs.push((done.0..at(hunk.before.start), done.1..at(hunk.after.start)));
        done = (at(hunk.before.end), at(hunk.after.end));
    }
    runs.push((done.0..old.len(), done.1..new.len()));
    runs.retain(|(old, _)| !old.is_empty());
    runs
}

fn pairs((old, new): Run) -> impl Iterator<Item = (usize, usize)> {
    old.zip(new)
}

/// The runs of lines that have not been found.
fn gaps(found: &Found) -> Vec<Range<usize>> {
    let (mut gaps, mut start) = (Vec::new(), 0);
    for run in found.chunk_by(|one, other| one.is_none() == other.is_none()) {
        gaps.extend(run[0].is_none().then(|| start..start + run.len()));
        start += run.len();
    }
    gaps
}
