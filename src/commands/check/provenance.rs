//! What the history knows of a changed file: whether its content came through the gate, and with which overrides.

use std::collections::{BTreeMap, HashSet};

use super::subject::{ChangedFile, Subject};
use crate::base::{Guard, ProjectPath, Result, State};
use crate::content::change::exact_renames;
use crate::content::guard::Text;
use crate::content::text::{LineEndings, hunks};
use crate::repo::git::{Blobs, hash_object};
use crate::repo::history::{FileChange, History, Kind, Record};

/// How many of a file's latest versions are put through git's filters, a process each, to find the one committed.
const FILTERED_TRIES: usize = 4;

/// The unbroken run of the gate's revisions that ends in a file's new content.
pub(super) struct Lineage {
    pub lifted: Vec<Guard>,
    /// What the first of them started from.
    start: Option<State>,
}

/// One revision's part in a file.
struct Link {
    /// Counted from the newest revision.
    age: usize,
    kind: Kind,
    after: Option<State>,
    before: Option<State>,
    /// Where `before` was, which differs after a move.
    from: ProjectPath,
    lifted: Vec<Guard>,
}

impl Link {
    fn has_passed_the_gate(&self) -> bool {
        !matches!(self.kind, Kind::Observed | Kind::Shell | Kind::Mine)
    }
}

pub(super) struct Provenance {
    history: History,
    /// Newest first.
    steps: BTreeMap<ProjectPath, Vec<Link>>,
}

impl Provenance {
    pub fn read(history: History) -> Result<Provenance> {
        let mut steps = BTreeMap::<_, Vec<_>>::new();
        for (age, revision) in history.walk(history.head()?)?.enumerate() {
            for (path, step) in steps_of(age, &revision?.1) {
                steps.entry(path).or_default().push(step);
            }
        }
        Ok(Provenance { history, steps })
    }

    /// Nothing if the gate never wrote the file's new content.
    pub fn lineage(&self, subject: &Subject<'_>, file: &ChangedFile) -> Result<Option<Lineage>> {
        let Some(mut step) = self.step_that_wrote(subject, file)? else { return Ok(None) };
        let mut lifted = self.lifted_for(&file.path, step)?;
        while let Some(before) = step.before.filter(|before| Some(before.version) != file.before) {
            let steps = self.steps.get(&step.from).map_or(&[][..], Vec::as_slice);
            let earlier = steps.get(steps.partition_point(|other| other.age <= step.age));
            let leads_here = |earlier: &&Link| {
                earlier.has_passed_the_gate() && earlier.after.map(|after| after.version) == Some(before.version)
            };
            let Some(earlier) = earlier.filter(leads_here) else { break };
            lifted.extend(self.lifted_for(&step.from, earlier)?);
            step = earlier;
        }
        Ok(Some(Lineage { lifted, start: step.before }))
    }

    /// Whether the file had its new content already when `gc --keep` made its cut, and no revision tells from whom.
    pub fn is_from_before_the_cut(&self, file: &ChangedFile) -> Result<bool> {
        let Some(cut) = self.history.boundary()?.filter(|_| !self.steps.contains_key(&file.path)) else {
            return Ok(false);
        };
        Ok(self.history.state_in(cut, &file.path)?.map(|state| state.version) == file.after)
    }

    /// An undo or a restore lifts nothing itself, but may bring back a version that was let through earlier.
    fn lifted_for(&self, path: &ProjectPath, step: &Link) -> Result<Vec<Guard>> {
        let mut lifted = step.lifted.clone();
        if let Some(after) = step.after.filter(|_| step.kind != Kind::Edit) {
            for guard in Guard::of_the_gate() {
                lifted.extend(self.history.was_lifted(guard, path, after.version)?.then_some(guard));
            }
        }
        Ok(lifted)
    }

    /// The history has working bytes and git has filtered ones, so under `autocrlf` one content has two ids.
    fn step_that_wrote(&self, subject: &Subject<'_>, file: &ChangedFile) -> Result<Option<&Link>> {
        let steps = [&file.path, &file.old_path].into_iter().filter_map(|path| self.steps.get(path)).flatten();
        let written = steps.filter(|step| step.has_passed_the_gate() && step.after.is_some());
        if let Some(step) = written.clone().find(|step| step.after.map(|after| after.version) == file.after) {
            return Ok(Some(step));
        }
        for step in written.take(FILTERED_TRIES) {
            let Some(content) = self.history.content(step.after)? else { continue };
            if Some(hash_object(subject.git(), &[], Some(&file.path), &content.bytes)?) == file.after {
                return Ok(Some(step));
            }
        }
        Ok(None)
    }

    /// Whether a change made outside, before the gate took the file over, is still in it. A later edit of another
    /// line does not make that change the gate's. `None` if `gc --keep` has dropped what would tell.
    pub fn carries_outside_work(
        &self,
        subject: &Subject<'_>,
        blobs: &mut Blobs,
        file: &ChangedFile,
        lineage: &Lineage,
    ) -> Result<Option<bool>> {
        let start = lineage.start.filter(|start| Some(start.version) != file.before);
        if start.is_some_and(|start| !self.history.has_blob(start.version)) && self.history.boundary()?.is_some() {
            return Ok(None);
        }
        let Some(start) = self.history.content(start)? else { return Ok(Some(false)) };
        let base = subject.read(blobs, file.before)?.unwrap_or_default();
        let now = subject.read(blobs, file.after)?.unwrap_or_default();
        let texts = [&base, &*start.bytes, &now]
            .map(|bytes| Some(LineEndings::Lf.apply(&Text::of(bytes, None)?.text).into_owned()));
        let [Some(base), Some(start), Some(now)] = texts else { return Ok(Some(false)) };

        let in_the_end = hunks(base.as_bytes(), now.as_bytes());
        let added: HashSet<_> = in_the_end.iter().flat_map(|hunk| now[hunk.after_bytes.clone()].lines()).collect();
        let deleted: HashSet<_> =
            in_the_end.iter().filter(|hunk| hunk.after.is_empty()).map(|hunk| &hunk.before).collect();
        Ok(Some(hunks(base.as_bytes(), start.as_bytes()).iter().any(|outside| {
            let mut lines = start[outside.after_bytes.clone()].lines();
            outside.after.is_empty() && deleted.contains(&outside.before)
                || lines.any(|line| !line.trim().is_empty() && added.contains(line))
        })))
    }
}

fn steps_of(age: usize, record: &Record) -> Vec<(ProjectPath, Link)> {
    let (lifted, sources) = (record.lifted_by_path(), exact_renames(&record.files, |file| (file.before, file.after)));
    let step = |(at, file): (usize, &FileChange)| {
        let source = sources.get(&at).map_or(file, |from| &record.files[*from]);
        let lifted = lifted.get(&file.path).cloned().unwrap_or_default();
        let (kind, from) = (record.kind, source.path.clone());
        (file.path.clone(), Link { age, kind, after: file.after, before: source.before, from, lifted })
    };
    record.files.iter().enumerate().map(step).collect()
}
