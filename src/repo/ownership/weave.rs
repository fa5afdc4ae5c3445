//! Every line that a file has had, in one order, each with who put it there and who took it away. No I/O.
//!
//! A line that comes back, out of a stash, from another branch or by an undo, is the same line as before, and so has the
//! same owner. A commit only marks the lines that it has.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::text::{HEADER_LINES, Part, Text, key, without_ending};
use crate::base::{Guard, ProjectPath, Revision, Version};
use crate::content::text::is_only_layout;
use crate::repo::history::{Kind, Turn};

pub(super) type LineId = usize;
pub(super) type StepId = usize;

/// Who changed a file, once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Author {
    /// `None` for a change made outside.
    pub session: Option<String>,
    pub turn: Option<Turn>,
    pub revision: Option<Revision>,
    pub kind: Kind,
    pub lifted: Vec<Guard>,
    /// Some of it may be someone else's.
    pub is_mixed: bool,
    /// The file's name then.
    pub(super) path: String,
    /// HEAD's blob then.
    pub(super) committed: Option<Version>,
}

/// One run of lines that an author replaced.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::repo) struct Step {
    pub author: usize,
    /// Among the author's steps.
    pub number: usize,
    pub removed: Vec<LineId>,
    pub added: Vec<LineId>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::repo) struct Line {
    /// Empty once `gc --keep` has dropped it.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub key: u64,
    pub is_live: bool,
    pub written_by: StepId,
    /// Whose work it is that the file has it. That differs from `written_by` if a commit removed it in between.
    pub added_by: StepId,
    /// Counts only while it is not live.
    pub removed_by: StepId,
    /// The step that brought it back.
    pub revived_by: Option<StepId>,
    /// It was committed under the name from which this step moved the file.
    pub moved_by: Option<StepId>,
    pub is_committed: bool,
    /// Whether it was committed when it was removed.
    pub was_committed: bool,
    /// It was the last line, and has an ending only because lines were added below it.
    #[serde(skip)]
    pub was_open_ended: bool,
}

#[derive(Serialize, Deserialize)]
pub(in crate::repo) struct Weave {
    pub lines: Vec<Line>,
    pub order: Vec<LineId>,
    pub steps: Vec<Step>,
    pub authors: Vec<Author>,
    /// The lines of the commit that was marked last.
    pub committed: Vec<LineId>,
    /// The last move from or to this name, with HEAD's blob for the name then. It is pending whenever HEAD has that blob.
    pub last_move: Option<(StepId, Option<Version>)>,
    /// The live lines, once a change has left them. It spares each change a look at all the lines that are gone.
    #[serde(skip)]
    live: Option<Vec<LineId>>,
    /// The lines of each version that it has had, oldest first.
    #[serde(skip)]
    pub versions: Vec<Vec<LineId>>,
    /// Each version's last place among those.
    #[serde(skip)]
    pub version_places: HashMap<Version, usize>,
}

/// The step that owns what nobody is known to have done.
const NOBODY: StepId = 0;

impl Default for Weave {
    fn default() -> Weave {
        Weave {
            lines: Vec::new(),
            order: Vec::new(),
            steps: vec![Step::default()],
            authors: vec![Author::default()],
            committed: Vec::new(),
            last_move: None,
            live: None,
            versions: Vec::new(),
            version_places: HashMap::new(),
        }
    }
}

impl Author {
    /// Whether it writes lines, as opposed to bringing back those that were there.
    pub(super) fn writes(&self) -> bool {
        matches!(self.kind, Kind::Edit | Kind::Shell | Kind::Sweep | Kind::Mine)
    }

    /// What tells one session's turn from other work.
    pub fn work(&self) -> (Option<&str>, bool, Option<&str>) {
        (self.session.as_deref(), self.is_mixed, self.turn.as_ref().map(|turn| turn.id.as_str()))
    }

    pub fn is_same_work(&self, other: &Author) -> bool {
        self.work() == other.work()
    }
}

impl Weave {
    pub fn author_of(&self, step: StepId) -> &Author {
        &self.authors[self.steps[step].author]
    }

    pub fn live(&self) -> Vec<LineId> {
        self.live.clone().unwrap_or_else(|| self.order.iter().copied().filter(|id| self.lines[*id].is_live).collect())
    }

    pub fn bytes(&self, id: LineId) -> &[u8] {
        &self.lines[id].bytes
    }

    /// Each line's place in the order.
    pub fn places(&self) -> Vec<usize> {
        let mut places = vec![0; self.lines.len()];
        self.order.iter().enumerate().for_each(|(place, id)| places[*id] = place);
        places
    }

    /// The names that the file has had, newest first.
    pub fn names(&self) -> impl Iterator<Item = ProjectPath> {
        self.lines.iter().rev().filter_map(|line| match Part::of(&line.bytes) {
            Part::Name(name) => ProjectPath::new(name),
            _ => None,
        })
    }

    /// Notes that `author` moved the file. `over` is HEAD's blob for the name that this weave is of from now on.
    pub fn note_move(&mut self, author: Author, over: Option<Version>) {
        self.authors.push(author);
        let step = self.new_step();
        for line in self.lines.iter_mut().filter(|line| line.is_committed || line.moved_by.is_some()) {
            (line.moved_by, line.was_committed) = (Some(step), false);
        }
        self.last_move = Some((step, over));
    }

    /// Marks the lines that a commit has. `own_blob` is its blob under the file's present name.
    pub fn mark_committed(&mut self, text: &Text<'_>, own_blob: Option<Version>) {
        let pending_move = self.last_move.filter(|(_, over)| *over == own_blob);
        if pending_move.is_none() {
            self.lines.iter_mut().for_each(|line| line.was_committed |= line.moved_by.take().is_some());
        }
        let lines = text.lines();
        let (found, places) = (self.locate(&lines, text.version), self.places());
        let (old_order, mut done) = (std::mem::take(&mut self.order), 0);
        self.lines.iter_mut().for_each(|line| line.is_committed = false);
        self.committed.clear();
        for (bytes, found) in lines.into_iter().zip(found) {
            let id = found.unwrap_or_else(|| self.new_line(bytes, NOBODY));
            match found {
                Some(id) => self.order.extend(&old_order[std::mem::replace(&mut done, places[id] + 1)..=places[id]]),
                None => {
                    self.order.push(id);
                    // A move has removed what was under its names, but no line of the file that it carried.
                    let removed_by = pending_move.filter(|_| own_blob.is_some()).map_or(NOBODY, |(step, _)| step);
                    self.lines[id] = Line { is_live: false, removed_by, was_committed: true, ..self.lines[id].clone() };
                }
            }
            let line = &mut self.lines[id];
            if line.bytes.is_empty() {
                line.bytes = bytes.to_vec();
            }
            line.is_committed = true;
            self.committed.push(id);
        }
        self.order.extend(&old_order[done..]);
        // Under its former name, the commit itself says which lines the move has only carried.
        if let Some((step, _)) = pending_move.filter(|_| own_blob.is_none() && text.version.is_some()) {
            self.lines.iter_mut().for_each(|line| line.moved_by = line.is_committed.then_some(step));
        } else if pending_move.is_some() && text.version.is_none() {
            // Another file has that name now. No commit has removed those lines from this one.
            self.lines.iter_mut().filter(|line| line.moved_by.is_some()).for_each(|line| line.was_committed = false);
        }
        if let Some(version) = text.version.filter(|version| self.lines_of(*version).is_none()) {
            self.note_version(version, self.committed.clone());
        }
    }

    /// Makes `text` the file. Gives the first of the steps that this took, for [`Weave::settle`]. `known` are the text's lines,
    /// where no comparison is needed to tell.
    pub fn change(&mut self, author: Author, text: &Text<'_>, known: Option<Vec<LineId>>) -> StepId {
        let (lines, first_step, writes) = (text.lines(), self.steps.len(), author.writes());
        let found = match known {
            Some(known) => known.into_iter().map(Some).collect(),
            None if writes => self.slide_out_of_steps(self.follow(&lines, text.version), &lines),
            None => self.slide_out_of_steps(self.locate(&lines, text.version), &lines),
        };
        let moved = if writes { Vec::new() } else { self.moved_within(&lines, &found) };
        self.follow_line_endings(&lines, &found);
        let (is_outside, old_live) = (author.kind == Kind::Observed, self.live());
        let is_reformatted = is_outside
            && is_only_layout(old_live.iter().flat_map(|id| self.bytes(*id)), lines.iter().copied().flatten());
        self.authors.push(author);
        let (old_order, mut live_done) = (std::mem::take(&mut self.order), 0);
        let (mut done, mut next, mut step, mut now) = (0, 0, None, Vec::with_capacity(lines.len()));
        let anchors = found.iter().enumerate().filter_map(|(at, id)| Some((at, Some((*id)?))));
        for (at, anchor) in anchors.chain([(lines.len(), None)]) {
            let end = done + old_order[done..].iter().take_while(|id| Some(**id) != anchor).count();
            let (gap, new) = (&old_order[done..end], &lines[next..at]);
            if new.is_empty() && (gap.is_empty() || old_live.get(live_done).copied() == anchor) {
                self.order.extend(gap);
            } else {
                live_done += gap.iter().filter(|id| self.lines[**id].is_live).count();
                let around = [now.last().copied(), anchor];
                let owner = (is_outside && step.is_none())
                    .then(|| self.formatted_work(gap, new, around, is_reformatted))
                    .flatten();
                self.replace(gap, new, &mut step, &mut now);
                if let Some((owner, step)) = owner.and_then(|owner| Some((owner, step.take()?))) {
                    self.steps[step].author = owner;
                }
            }
            (done, next) = (end + 1, at + 1);
            let Some(id) = anchor else { break };
            let line = &mut self.lines[id];
            let is_open_ended = !line.bytes.ends_with(b"\n") && lines[at].ends_with(b"\n");
            line.was_open_ended = at + 1 < lines.len() && (line.was_open_ended || is_open_ended);
            lines[at].clone_into(&mut line.bytes);
            if self.lines[id].is_live {
                (step, live_done) = (None, live_done + 1);
            } else {
                let step = *step.get_or_insert_with(|| self.new_step());
                self.revive(id, step);
            }
            self.order.push(id);
            now.push(id);
        }
        self.hand_over(&moved.into_iter().map(|(at, old)| (old, now[at])).collect());
        if let Some(version) = text.version {
            self.note_version(version, now.clone());
        }
        self.live = Some(now);
        first_step
    }

    pub fn note_version(&mut self, version: Version, lines: Vec<LineId>) {
        self.version_places.insert(version, self.versions.len());
        self.versions.push(lines);
    }

    /// The author whose uncommitted lines in `gap` are only laid out anew, as by a formatter, and so stay that author's.
    /// Where no such line is replaced, blank lines go with those `around` them.
    fn formatted_work(
        &self,
        gap: &[LineId],
        new: &[&[u8]],
        around: [Option<LineId>; 2],
        is_all_layout: bool,
    ) -> Option<usize> {
        let old = Vec::from_iter(gap.iter().copied().filter(|id| self.lines[*id].is_live));
        let is_text = |bytes: &[u8]| matches!(Part::of(bytes), Part::Line(_));
        let is_pending =
            |id: &LineId| self.lines[*id].is_live && !self.lines[*id].is_committed && is_text(self.bytes(*id));
        let mut own = Vec::from_iter(old.iter().copied().filter(is_pending));
        if old.is_empty() {
            own.extend(around.into_iter().flatten().filter(is_pending));
        }
        let latest = own.iter().map(|id| self.steps[self.owner(*id)].author).max()?;
        let is_one_work = own.iter().all(|id| self.author_of(self.owner(*id)).is_same_work(&self.authors[latest]));
        let is_layout = || {
            is_all_layout
                && old.iter().all(|id| !self.lines[*id].is_committed || self.bytes(*id).trim_ascii().is_empty())
                || is_only_layout(old.iter().flat_map(|id| self.bytes(*id)), new.iter().copied().flatten())
        };
        let are_lines = old.iter().map(|id| self.bytes(*id)).chain(new.iter().copied()).all(is_text);
        // A formatter may join or break the session's lines together with others, but indenting those is a change of its own.
        let is_others = |id: &LineId| self.lines[*id].is_committed && !self.bytes(*id).trim_ascii().is_empty();
        let has_others = old.len() == new.len() && old.iter().any(is_others);
        // In these languages, indenting a line changes what it means, unless it only closes brackets.
        let is_indented = [".py", ".yaml", ".yml"].iter().any(|ending| self.authors[latest].path.ends_with(ending))
            && old
                .iter()
                .map(|id| self.bytes(*id).trim_ascii_start())
                .eq(new.iter().map(|line| line.trim_ascii_start()))
            && new.iter().flat_map(|line| line.trim_ascii()).any(|byte| !b")]},:".contains(byte));
        (self.authors[latest].session.is_some()
            && !is_indented
            && !has_others
            && self.authors[latest].writes()
            && is_one_work
            && are_lines
            && !(new.is_empty() && self.open_brackets(&old) != 0)
            && is_layout())
        .then_some(latest)
    }

    /// Replaces the live lines of `gap` by `new` ones.
    fn replace(&mut self, gap: &[LineId], new: &[&[u8]], step: &mut Option<StepId>, now: &mut Vec<LineId>) {
        let is_replaced = |id: &LineId| self.lines[*id].is_live || !new.is_empty() && self.was_just_deleted(*id);
        let replaced: Vec<_> = gap.iter().copied().filter(is_replaced).collect();
        if replaced.is_empty() && new.is_empty() {
            return self.order.extend(gap);
        }
        let step = *step.get_or_insert_with(|| self.new_step());
        for id in &replaced {
            let line = &mut self.lines[*id];
            if std::mem::take(&mut line.is_live) {
                self.steps[step].removed.push(*id);
            } else {
                line.removed_by = step;
            }
        }
        // New lines follow those that they replace.
        let split = replaced.last().and_then(|last| gap.iter().rposition(|id| id == last)).map_or(0, |at| at + 1);
        let added: Vec<_> = new.iter().map(|bytes| self.new_line(bytes, step)).collect();
        self.order.extend(gap[..split].iter().chain(&added).chain(&gap[split..]));
        self.steps[step].added.extend(&added);
        now.extend(added);
    }

    /// Deleting lines and then writing others there is a replacement. So is removing a file and writing it anew.
    fn was_just_deleted(&self, id: LineId) -> bool {
        let (step, now) = (self.lines[id].removed_by, &self.authors[self.authors.len() - 1]);
        let (then, Step { added, removed, .. }) = (self.author_of(step), &self.steps[step]);
        let was_the_file =
            || removed.iter().take(HEADER_LINES).any(|id| matches!(Part::of(self.bytes(*id)), Part::Start));
        added.is_empty()
            && now.writes()
            && then.writes()
            && (then.session == now.session && then.committed == now.committed)
            && (then.is_same_work(now) || removed.is_empty() || was_the_file())
    }

    fn revive(&mut self, id: LineId, step: StepId) {
        let (author, line) = (self.author_of(step), &self.lines[id]);
        let is_own_return = author.kind != Kind::Mine && self.author_of(line.removed_by).session == author.session;
        let keeps_its_owner = !author.writes() || line.is_committed || is_own_return;
        let line = &mut self.lines[id];
        (line.is_live, line.revived_by) = (true, Some(step));
        if !keeps_its_owner {
            (line.written_by, line.added_by) = (step, step);
        }
        self.steps[step].added.push(id);
    }

    /// Completes the steps from `first` on, once it is known which of their lines are committed.
    pub fn settle(&mut self, first: StepId) {
        // While a file that came back is there, nothing that happens to its lines is the removal of it again.
        let start = self.lines.iter().find(|line| line.is_live && matches!(Part::of(&line.bytes), Part::Start));
        let undone_removal = start.filter(|line| line.revived_by.is_some()).map(|line| line.removed_by);
        // Nor is it the remover's work that someone outside has brought it back without some lines.
        if start.and_then(|line| line.revived_by).is_some_and(|by| by >= first && self.author_of(by).session.is_none())
        {
            let missing = self.lines.iter_mut().filter(|line| line.is_committed && !line.is_live);
            missing.filter(|line| Some(line.removed_by) == undone_removal).for_each(|line| line.removed_by = NOBODY);
        }
        let mut standing = HashMap::new();
        for step in first..self.steps.len() {
            for id in self.steps[step].added.clone() {
                let line = &mut self.lines[id];
                // A commit has removed it, so to have it again is new work.
                if line.revived_by == Some(step) && line.was_committed && !line.is_committed {
                    line.added_by = step;
                }
            }
            for id in self.steps[step].removed.clone() {
                let removed_by = self.former_remover(id, step).filter(|by| Some(*by) != undone_removal);
                let removed_by =
                    removed_by.filter(|by| *standing.entry(*by).or_insert_with(|| self.stands(*by))).unwrap_or(step);
                let line = &mut self.lines[id];
                (line.removed_by, line.revived_by, line.was_committed) = (removed_by, None, line.is_committed);
            }
        }
    }

    /// The step that had removed the line before, if `step` only takes back the line's return, as `git stash pop` does.
    fn former_remover(&self, id: LineId, step: StepId) -> Option<StepId> {
        let line = &self.lines[id];
        let (now, reviver) = (self.author_of(step), self.author_of(line.revived_by?));
        let takes_back = match now.kind {
            Kind::Mine => false,
            Kind::Observed => matches!(reviver.kind, Kind::Observed | Kind::Shell),
            _ => now.committed == reviver.committed && (!now.writes() || now.session == reviver.session),
        };
        takes_back.then_some(line.removed_by)
    }

    /// Whether any line is left of those that the step added, if it added any.
    fn stands(&self, step: StepId) -> bool {
        let added = &self.steps[step].added;
        added.is_empty() || added.iter().any(|id| self.lines[*id].is_live)
    }

    /// Makes each old line's successor the line that it was, at another place.
    fn hand_over(&mut self, successors: &HashMap<LineId, LineId>) {
        let mut steps = HashSet::new();
        for (&old, &new) in successors {
            let Line { written_by, added_by, .. } = self.lines[old];
            let finder = std::mem::replace(&mut self.lines[new].added_by, added_by);
            self.lines[new].written_by = written_by;
            (self.lines[old].written_by, self.lines[old].added_by) = (finder, finder);
            steps.insert(added_by);
        }
        for step in steps {
            for id in &mut self.steps[step].added {
                *id = *successors.get(id).filter(|new| self.lines[**new].added_by == step).unwrap_or(id);
            }
        }
    }

    /// A checkout may have converted every line's ending. The lines that are gone follow, so that they can come back.
    fn follow_line_endings(&mut self, lines: &[&[u8]], found: &[Option<LineId>]) {
        let pairs = lines.iter().zip(found).filter_map(|(bytes, id)| Some((*bytes, &self.lines[(*id)?])));
        let mut pairs = pairs.filter(|(new, old)| old.is_live && new.ends_with(b"\n") && old.bytes.ends_with(b"\n"));
        let Some((first, _)) = pairs.next().filter(|(new, old)| *new != old.bytes) else { return };
        if pairs.all(|(new, old)| new != old.bytes) {
            let ending = &first[without_ending(first).len()..];
            for line in self.lines.iter_mut().filter(|line| line.bytes.ends_with(b"\n")) {
                line.bytes = [without_ending(&line.bytes), ending].concat();
            }
        }
    }

    fn new_step(&mut self) -> StepId {
        let author = self.authors.len() - 1;
        let number = self.steps.last().filter(|last| last.author == author).map_or(0, |last| last.number + 1);
        self.steps.push(Step { author, number, ..Step::default() });
        self.steps.len() - 1
    }

    fn new_line(&mut self, bytes: &[u8], by: StepId) -> LineId {
        let (key, bytes) = (key(bytes), bytes.to_vec());
        self.lines.push(Line { bytes, key, is_live: true, written_by: by, added_by: by, ..Line::default() });
        self.lines.len() - 1
    }
}
