//! The one question: which of a session's work in the working tree has a verifier yet to pass?
//!
//! Work is what is pending, however it got there, and the revisions since HEAD moved, which also have what leaves no hunk.
//! It is covered by a good verdict that has seen it: one of its own landing, or a later [`Cover`]. Nothing here is stored.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::stage::{self, Examined};
use super::verdicts::{Cover, Coverage, Ending, answers_for};
use crate::base::{Content, Guard, ProjectPath, Result, Revision, SessionId, VerifierStatus};
use crate::content::change::Change;
use crate::content::text::{Merged, merge};
use crate::repo::history::{FileChange, History, Kind, Record};
use crate::repo::ownership::{self, Hunk, OwnedFile};
use crate::repo::project::Project;
use crate::repo::project::config::Verifier;

/// Older ones count only by their hunks.
const MAX_REVISIONS: usize = 1_000;

pub(crate) struct Work<'a> {
    project: &'a Project,
    history: &'a History,
    pub session: &'a SessionId,
    pub head: Revision,
    on: Option<Revision>,
    /// Everyone's, newest first.
    revisions: Vec<(Revision, Record)>,
    /// Each one's place there.
    ages: HashMap<Revision, usize>,
    pending: Vec<OwnedFile>,
    coverage: Coverage,
    /// The working tree's id, if it is known. A cover of that very tree outlasts a commit.
    pub tree: Option<String>,
}

impl<'a> Work<'a> {
    /// That of the session and its subagents. The default session is a person's, who answers for all.
    pub fn of(project: &'a Project, history: &'a History, session: &'a SessionId) -> Result<Work<'a>> {
        let is_covered = |path: &ProjectPath| project.config.verify.iter().any(|it| it.covers(path.as_str()));
        let head = history.head()?;
        let pending = (!project.config.verify.is_empty()).then(|| ownership::pending(project, history, &is_covered));
        Work::among(project, history, session, (head, pending.transpose()?.unwrap_or_default().files))
    }

    /// For a caller that has the `pending` files already. It has read the history's `head` before them.
    pub fn among(
        project: &'a Project,
        history: &'a History,
        session: &'a SessionId,
        (head, pending): (Revision, Vec<OwnedFile>),
    ) -> Result<Work<'a>> {
        let (on, boundary, mut revisions) = (project.head().commit, history.boundary()?, Vec::new());
        if !project.config.verify.is_empty() {
            for step in history.walk(head)?.take(MAX_REVISIONS) {
                let (revision, record) = step?;
                if record.project.commit != on || Some(revision) == boundary {
                    break;
                }
                revisions.push((revision, record));
            }
        }
        let ages = revisions.iter().enumerate().map(|(age, (revision, _))| (*revision, age)).collect();
        let (on, coverage) = (on.map(Revision), Coverage::read(history));
        Ok(Work { project, history, session, head, on, revisions, ages, pending, coverage, tree: None })
    }

    /// From each file as it would be without the work that `verifier` has yet to pass, to what it is now.
    pub fn owed_to(&self, verifier: &Verifier) -> Vec<Change> {
        let (project, history, id) = (self.project, self.history, verifier.id());
        // A verifier of the whole project says nothing of the same work on another commit.
        let is_anywhere = stage::takes_files(verifier);
        let holds = |it: &&Cover| {
            it.verifier == id && (is_anywhere || it.on == self.on || Some(&it.tree) == self.tree.as_ref())
        };
        let covers = Vec::from_iter(self.coverage.covers.iter().filter(holds));
        let covers_of = |session| covers.iter().filter(move |cover| answers_for(&cover.session, session));

        let mut steps = BTreeMap::<_, Vec<_>>::new();
        for (age, (revision, record)) in self.revisions.iter().enumerate() {
            let Some(session) = record.session.as_deref().filter(|id| self.is_own(id) && record.is_by_a_session())
            else {
                continue;
            };
            let is_seen = |cover: &&Cover| self.ages.get(&cover.head).is_some_and(|its| *its <= age);
            if !record.is_claim() && !has_passed(record, verifier) && !covers_of(session).any(is_seen) {
                for file in &record.files {
                    steps.entry(&file.path).or_default().push((*revision, record, file));
                }
            }
        }
        let landed_with_it = |revision: Revision| match self.ages.get(&revision) {
            Some(age) => has_passed(&self.revisions[*age].1, verifier),
            None => is_anywhere && history.record(revision).is_ok_and(|record| has_passed(&record, verifier)),
        };
        let mut changes = BTreeMap::new();
        for file in self.pending.iter().filter(|file| file.names().any(|name| verifier.covers(name.as_str()))) {
            let is_owed = |hunk: &Hunk| {
                let is_covered =
                    |id| covers.iter().any(|it| answers_for(&it.session, id) && it.hunks.contains(&hunk.id));
                self.has(hunk)
                    && !hunk.session().is_some_and(is_covered)
                    && !makers(hunk).all(|revision| revision.is_some_and(landed_with_it))
            };
            let own_steps = steps.get(&file.path).map_or(&[][..], Vec::as_slice);
            let is_accounted_for =
                |revision: Revision| landed_with_it(revision) || own_steps.iter().any(|(its, ..)| *its == revision);
            let is_of_a_step = |hunk: &Hunk| makers(hunk).all(|revision| revision.is_some_and(is_accounted_for));
            if file.hunks.iter().any(|hunk| is_owed(hunk) && !is_of_a_step(hunk)) {
                changes.extend(file.changes_by(project, history, is_owed).into_iter().map(|it| (it.path.clone(), it)));
            }
        }
        let pending = HashSet::<_>::from_iter(self.pending.iter().map(|file| &file.path));
        for (path, steps) in steps {
            // Nothing of a session's is left in it for a verifier of single files to look at.
            if is_anywhere && !pending.contains(path) && steps.iter().all(|(_, record, _)| record.kind == Kind::Undo) {
                continue;
            }
            let Some(now) = project.load(path).ok().filter(|_| !changes.contains_key(path)) else { continue };
            // Steps that follow each other need no merge.
            let (mut state, mut rest) =
                (now.as_ref().map(Content::state), steps.iter().map(|(.., step)| step).peekable());
            while let Some(step) = rest.next_if(|step| step.after == state) {
                state = step.before;
            }
            let then = if state == now.as_ref().map(Content::state) {
                now.clone()
            } else {
                history.content(state).ok().flatten()
            };
            let before = rest.fold(then, |then, step| self.without(step, then));
            let moves = steps.iter().flat_map(|(_, record, _)| &record.moves);
            let moved_from = moves.filter(|(_, to)| to == path).map(|(from, _)| from.clone()).next_back();
            changes.insert(path.clone(), Change { moved_from, ..Change::new(path.clone(), before, now) });
        }
        let changes = Vec::from_iter(changes.into_values().filter(|change| !change.is_noop()));
        if stage::applies(verifier, &changes) { changes } else { Vec::new() }
    }

    /// The same changes, to each file as it would be without its uncertain hunks. `None` if there are none.
    pub fn certain_part(&self, changes: &[Change]) -> Option<(Vec<Change>, Vec<ProjectPath>)> {
        let is_uncertain = |hunk: &Hunk| hunk.author.is_mixed && self.has(hunk);
        let files = self.pending.iter().filter(|file| file.hunks.iter().any(is_uncertain));
        let without = files.flat_map(|file| file.changes_by(self.project, self.history, is_uncertain));
        let mut without = BTreeMap::from_iter(without.map(|change| (change.path, change.before)));
        let (mut certain, mut paths) = (changes.to_vec(), Vec::new());
        for change in &mut certain {
            let Some(after) = without.remove(&change.path) else { continue };
            change.after = after;
            paths.push(change.path.clone());
        }
        (!paths.is_empty()).then_some((certain, paths))
    }

    /// Whether some of it has landed although a verifier failed, since that failed without it too.
    pub fn was_excused(&self) -> bool {
        let own = self.revisions.iter().filter(|(_, it)| it.session.iter().any(|id| self.is_own(id)));
        own.flat_map(|(_, it)| &it.lifted).any(|(guard, _)| *guard == Guard::AlreadyFailing)
    }

    /// Notes which work the good verdicts cover. What has landed since this was read is not among it.
    pub fn cover<'e>(&self, coverage: &mut Coverage, all: impl IntoIterator<Item = &'e Examined>) {
        for examined in all.into_iter().filter(|examined| examined.is_good()) {
            let is_of_files =
                self.project.config.verify.iter().any(|it| it.id() == examined.verifier && stage::takes_files(it));
            let is_for_all = examined.report.status == VerifierStatus::Passed && !is_of_files;
            let session = if is_for_all { SessionId::default() } else { self.session.clone() };
            let hunks = self.pending.iter().flat_map(|file| &file.hunks).filter(|hunk| hunk.session().is_some());
            let (verifier, tree) = (examined.verifier.clone(), examined.tree.clone());
            coverage.covers.retain(|old| old.verifier != verifier || !answers_for(&session, old.session.as_str()));
            let hunks = hunks.map(|hunk| hunk.id.clone()).collect();
            coverage.covers.push(Cover { verifier, session, tree, on: self.on, head: self.head, hunks });
        }
    }

    /// Gives an ending to those of its turns that have none, and whose files are all `wanted`.
    pub fn end_turns(&self, coverage: &mut Coverage, ending: Ending, wanted: impl Fn(&ProjectPath) -> bool) {
        let mut turns = BTreeMap::new();
        for (revision, record) in &self.revisions {
            let Some(turn) = record.turn.as_ref().filter(|turn| self.is_own(&turn.session)) else { continue };
            turns.entry(&turn.id).or_insert((*revision, true)).1 &= record.files.iter().all(|file| wanted(&file.path));
        }
        for (newest, _) in turns.into_values().filter(|(_, is_whole)| *is_whole) {
            if newest == self.head || coverage.ending_of(newest).is_none_or(|old| old == Ending::NotRun) {
                coverage.end_turn(newest, ending);
            }
        }
    }

    /// The newest revision, if a commit or a tree of git's has all of the work that is pending.
    pub fn head_if_all_in(&self, tip: gix::ObjectId) -> Option<Revision> {
        let commits = self.project.commits().ok()?;
        let is_in = |path: &ProjectPath| match (self.project.load(path), commits.state(Some(tip), path)) {
            (Ok(Some(now)), Ok(Some(stored))) => {
                commits.is_verbatim(Some(now.state()), Some(stored))
                    || commits.cleans_to(path, &now, stored).unwrap_or(false)
            }
            (now, stored) => matches!((now, stored), (Ok(None), Ok(None))),
        };
        self.own_files().all(|file| is_in(&file.path)).then_some(self.head)
    }

    /// The files in which some of it is pending.
    pub fn own_files(&self) -> impl Iterator<Item = &OwnedFile> {
        self.pending.iter().filter(|file| file.hunks.iter().any(|hunk| self.has(hunk)))
    }

    pub fn hunk_ids(&self) -> BTreeSet<&str> {
        let hunks = self.pending.iter().flat_map(|file| &file.hunks);
        hunks.filter(|hunk| self.has(hunk)).map(|hunk| hunk.id.as_str()).collect()
    }

    fn is_own(&self, session: &str) -> bool {
        answers_for(self.session, session)
    }

    fn has(&self, hunk: &Hunk) -> bool {
        hunk.session().is_some_and(|id| self.is_own(id))
    }

    /// Where others' later changes are in the way they go too, so that what they brought counts as new.
    fn without(&self, step: &FileChange, now: Option<Content>) -> Option<Content> {
        let [before, after] = [step.before, step.after].map(|state| self.history.content(state).ok().flatten());
        let (Some(older), Some(after), Some(now)) = (&before, after, now) else { return before };
        let declared = self.project.declared_encoding(&step.path, None).ok().flatten();
        match merge(&after.bytes, &now.bytes, &older.bytes, declared, ["", ""]) {
            Merged::Clean(bytes) if !older.mode.is_symlink() => Some(self.project.content(bytes, older.mode)),
            _ => before,
        }
    }
}

/// Whether the revision landed with a good verdict of the verifier as it is now.
pub(crate) fn has_passed(record: &Record, verifier: &Verifier) -> bool {
    let mut reports =
        record.verifiers.iter().filter(|report| report.name == verifier.name() && report.command == verifier.run);
    reports.any(|report| report.status.is_good() && !record.deferred.contains(&report.name))
}

/// The revisions that have written the hunk's lines.
fn makers(hunk: &Hunk) -> impl Iterator<Item = Option<Revision>> {
    let own = hunk.authors.iter().filter(|author| author.is_same_work(&hunk.author));
    own.chain([&hunk.author]).map(|author| author.revision)
}
