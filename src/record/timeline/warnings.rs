//! What there is to say about a command's changes, now that it is too late to refuse them.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use gix::ObjectId;

use super::carry::Carrier;
use super::checkouts::{Checkout, GitState};
use crate::base::{Content, Limit, Notice, ProjectPath, Result, State, is_under};
use crate::content::change::Change;
use crate::content::text;
use crate::gate::{self, Gate};
use crate::repo::history::History;
use crate::repo::project::{Access, Project};
use crate::repo::tree::{Difference, Entry, LeftOut, MAX_COPIED_BYTES, MAX_UNTRACKED_FILES, quick_hash};

const MAX_FINDINGS: usize = 10;

/// How often each word occurs, by its hash.
type Words = HashMap<u64, usize, foldhash::fast::FixedState>;

/// One command's changes.
pub(super) struct Work<'a> {
    /// For its session.
    pub gate: &'a Gate,
    pub carrier: &'a Carrier<'a>,
    pub changes: &'a [Change],
    /// Those of files that a commit had as they were.
    pub were_committed: BTreeSet<&'a ProjectPath>,
    /// The HEAD on which they were made.
    pub head: Option<ObjectId>,
    /// At the last snapshot, and now.
    pub git: [&'a GitState; 2],
}

impl Work<'_> {
    /// Also gives the changes that have taken others' work away, unless a stash has that.
    pub fn warnings(&self) -> Result<(Vec<Notice>, Vec<&Change>)> {
        let (project, commits, mut warnings) = (self.carrier.project, &self.carrier.commits, Vec::new());
        let paths =
            |changes: &[&Change]| (!changes.is_empty()).then(|| changes.iter().map(|it| it.path.clone()).collect());
        let stashes = self.git[1].stashes(commits, self.git[1]);
        let (stashed, discarded): (Vec<_>, Vec<_>) =
            self.discarded()?.into_iter().partition(|change| self.is_stashed(change, &stashes));
        warnings.extend(paths(&discarded).map(Notice::DiscardedWork));
        let protected = self.changes.iter().filter(|change| project.permit(&change.path, Access::Write).is_err());
        warnings.extend(paths(&Vec::from_iter(protected)).map(Notice::ChangedProtected));
        // Going back to what is committed is no mistake, however much text it takes away.
        let is_reset =
            |change: &Change| change.after.as_ref().is_some_and(|after| self.is_in_head(&change.path, after, false));
        warnings.extend(
            gate::guard_findings(project, self.changes.iter().filter(|change| !is_reset(change))).take(MAX_FINDINGS),
        );
        warnings.extend(paths(&stashed).map(Notice::StashedWork));
        Ok((warnings, discarded))
    }

    /// Git is asked about a filter only if `asks_git`.
    fn is_in_head(&self, path: &ProjectPath, content: &Content, asks_git: bool) -> bool {
        let (project, commits) = (self.carrier.project, &self.carrier.commits);
        commits.state(self.head, path).unwrap_or_default().is_some_and(|stored| {
            let with_lf = || {
                project
                    .content(gix::bstr::ByteSlice::replace(content.bytes.as_slice(), "\r\n", "\n"), content.mode)
                    .version
            };
            stored.version == content.version
                || content.bytes.contains(&b'\r') && stored.version == with_lf()
                || asks_git && commits.cleans_to(path, content, stored).unwrap_or(false)
        })
    }

    fn is_stashed(&self, change: &Change, stashes: &[Checkout]) -> bool {
        let commits = &self.carrier.commits;
        let stored = stashes.iter().filter_map(|stash| commits.state(stash.to, &change.path).ok()?);
        change.before.as_ref().is_some_and(|work| {
            let is_it = |stored: State| {
                stored.version == work.version
                    || commits.checked_out(&change.path, stored).is_ok_and(|it| it.version == work.version)
            };
            stored.take(2).any(is_it)
        })
    }

    /// The files in which most of someone else's uncommitted words are gone. Words outlast a formatter, and a move.
    fn discarded(&self) -> Result<Vec<&Change>> {
        let (history, commits) = (self.carrier.history, &self.carrier.commits);
        let stored = |head, path: &ProjectPath| commits.state(head, path).unwrap_or_default();
        // A file that has only come back from HEAD is no place that work has moved to.
        let created =
            self.changes.iter().filter(|change| change.before.is_none() && stored(self.head, &change.path).is_none());
        let elsewhere =
            LazyCell::new(|| words(created.filter_map(|change| Some(change.after.as_ref()?.bytes.as_slice()))));
        let is_gone = |change: &Change, work: &Content| {
            let after = change.after.as_ref().map_or(&[][..], |after| &after.bytes);
            if work.bytes.contains(&0) {
                return is_mostly_replaced(&work.bytes, after);
            }
            // What a checkout or a merge has brought in is nobody's uncommitted work.
            let mut states =
                Vec::from([self.head, self.git[1].head(), self.git[0].merged()].map(|head| stored(head, &change.path)));
            states.dedup();
            let blobs = Vec::from_iter(
                states.iter().map(|state| state.and_then(|it| commits.blob(it.version)).unwrap_or_default()),
            );
            let texts = Vec::from_iter([&*work.bytes, after].into_iter().chain(blobs.iter().map(Vec::as_slice)));
            // Words that all of them have make no difference below.
            let mut counts = text::without_common_words(texts).into_iter().map(|text| words([text]));
            let [work, after] = [(); 2].map(|()| counts.next().unwrap_or_default());
            let of_git = Vec::from_iter(counts);
            let (mut added, mut gone) = (0, 0);
            for (word, times) in &work {
                let count = |words: &Words| words.get(word).copied().unwrap_or(0);
                let committed = of_git.iter().map(count).max().unwrap_or(0);
                let missing = times.saturating_sub(committed.max(count(&after)));
                added += times.saturating_sub(committed);
                gone += if missing > 0 { missing.saturating_sub(count(&elsewhere)) } else { 0 };
            }
            let is_committed = |words: &Words| {
                of_git
                    .iter()
                    .zip(&states)
                    .enumerate()
                    .any(|(at, (its, state))| its == words && (at == 0 || state.is_some()))
            };
            if added == 0 {
                !is_committed(&work) && (is_committed(&after) || change.after.is_none())
            } else {
                gone * 2 > added
            }
        };
        let uncommitted = self.changes.iter().filter(|change| !self.were_committed.contains(&change.path));
        let suspects =
            Vec::from_iter(uncommitted.filter(|change| change.before.iter().any(|work| is_gone(change, work))));
        let (mut theirs, mut discarded) = (before_own_work(self.gate, history, &suspects)?, Vec::new());
        for change in suspects {
            let work = match theirs.remove(&change.path).flatten() {
                state if state == change.states().0 => change.before.clone(),
                state => history.content(state).unwrap_or_default().filter(|work| is_gone(change, work)),
            };
            discarded.extend(work.filter(|work| !self.is_in_head(&change.path, work, true)).map(|_| change));
        }
        Ok(discarded)
    }
}

/// For bytes that have no words.
fn is_mostly_replaced(before: &[u8], after: &[u8]) -> bool {
    let blocks = before.chunks(64).zip(after.chunks(64));
    blocks.filter(|(before, after)| before == after).count() * 2 < before.len().div_ceil(64)
}

/// Each file as it was before the latest unbroken run of revisions by the session and its subagents.
fn before_own_work<'c>(
    gate: &Gate,
    history: &History,
    changes: &[&'c Change],
) -> Result<BTreeMap<&'c ProjectPath, Option<State>>> {
    let mut states: BTreeMap<_, _> = changes.iter().map(|change| (&change.path, change.states().0)).collect();
    let mut open = BTreeMap::new();
    for (path, state) in &states {
        open.extend((history.known_state(path)? == *state).then_some((*path, ())));
    }
    let mut walk = history.walk(history.head()?)?;
    while let Some((_, record)) = (!open.is_empty()).then(|| walk.next()).flatten().transpose()? {
        let is_own = record.is_by_a_session() && record.session.iter().any(|id| is_under(id, gate.session.as_str()));
        for file in &record.files {
            let Some((path, ())) = open.remove_entry(&file.path) else { continue };
            if is_own {
                states.insert(path, file.before);
                open.extend(file.before.map(|_| (path, ())));
            }
        }
    }
    Ok(states)
}

fn words<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Words {
    let mut words = Words::default();
    texts.into_iter().flat_map(text::words).for_each(|word| *words.entry(quick_hash(word)).or_default() += 1);
    words
}

/// Whether something that was left out of the snapshot is gone or changed. A large file that has grown is taken to have
/// been appended to, as a log is.
pub(super) fn is_destroyed(before: LeftOut, after: Option<Entry>) -> bool {
    match (before, after) {
        (LeftOut::Ignored, _) | (_, Some(Entry::LeftOut(LeftOut::Ignored | LeftOut::Unreadable))) => false,
        (
            LeftOut::TooLarge { size, stamp },
            Some(Entry::LeftOut(LeftOut::TooLarge { size: now, stamp: stamp_now })),
        ) => stamp != stamp_now && now <= size,
        // It has been added to git, or there is room for it now.
        (LeftOut::TooLarge { stamp, .. } | LeftOut::NoRoom { stamp }, Some(Entry::File(file))) => {
            !file.has_stamp(stamp)
        }
        (LeftOut::Unreadable, after) => after.is_none(),
        (_, after) => after != Some(Entry::LeftOut(before)),
    }
}

/// Tells once of what is too large to be saved.
pub(super) fn newly_left_out(project: &Project, differences: &[Difference]) -> Option<Notice> {
    let kind = |entry: Option<Entry>| {
        if let Some(Entry::LeftOut(why)) = entry { Some(std::mem::discriminant(&why)) } else { None }
    };
    let new = differences.iter().filter(|it| kind(it.before) != kind(it.after));
    let mut named: Vec<(ProjectPath, Limit)> = Vec::new();
    for Difference { path, after, .. } in new {
        let why = match after {
            Some(Entry::LeftOut(LeftOut::Crowded)) if named.iter().any(|(above, _)| path.is_within(above)) => continue,
            Some(Entry::LeftOut(LeftOut::Crowded)) => Limit::UntrackedFiles(MAX_UNTRACKED_FILES),
            Some(Entry::LeftOut(LeftOut::TooLarge { size, .. })) if *size > project.config.max_file_bytes => {
                Limit::FileBytes
            }
            Some(Entry::LeftOut(LeftOut::TooLarge { .. })) => Limit::UntrackedFileBytes,
            Some(Entry::LeftOut(LeftOut::NoRoom { .. })) => Limit::CopiedBytes(MAX_COPIED_BYTES),
            _ => continue,
        };
        named.push((path.clone(), why));
    }
    (!named.is_empty()).then_some(Notice::OverLimit(named))
}
