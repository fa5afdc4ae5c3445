//! What there is to say about a command's changes, now that it is too late to refuse them.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::watch::Running;
use crate::base::{Content, Limit, Notice, ProjectPath, Result, State, is_under};
use crate::content::change::Change;
use crate::gate::{self, Gate};
use crate::repo::history::History;
use crate::repo::project::{Access, Commits, Project};
use crate::repo::tree::{Difference, Entry, LeftOut, MAX_COPIED_BYTES, MAX_UNTRACKED_FILES, Tree};

const MAX_NAMED: usize = 10;

/// How often each word occurs.
type Words<'a> = HashMap<&'a [u8], usize>;

pub(super) fn warnings(
    gate: &Gate,
    history: &History,
    commits: &Commits<'_>,
    running: &Running,
    now: &Tree,
    own: &BTreeSet<ProjectPath>,
    changes: &[Change],
) -> Result<Vec<Notice>> {
    let (project, mut warnings) = (&gate.project, Vec::new());
    let is_committed =
        |entry: Option<Entry>| entry.as_ref().and_then(Entry::file).is_some_and(|it| it.blob().is_some());
    let was_committed = |change: &Change| {
        let before = running.changed.get(&change.path).and_then(|changed| changed.before);
        let state = before.as_ref().and_then(Entry::file).map(|file| file.state());
        is_committed(before) && (state == change.states().0 || own.contains(&change.path))
    };
    let uncommitted = changes.iter().filter(|change| change.before.is_some() && !was_committed(change));
    let discarded = discarded_work(gate, history, commits, running, changes, uncommitted)?;
    warnings.extend((!discarded.is_empty()).then_some(Notice::DiscardedWork(discarded)));
    let protected = changes.iter().filter(|change| project.permit(&change.path, Access::Write).is_err());
    let protected = Vec::from_iter(protected.map(|change| change.path.clone()));
    warnings.extend((!protected.is_empty()).then_some(Notice::ChangedProtected(protected)));
    // Going back to what is committed is no mistake, however much text it takes away.
    let is_reset = |change: &Change| {
        now.get(&change.path).as_ref().and_then(Entry::file).and_then(|file| file.blob()).is_some_and(|blob| {
            commits.state(running.git.head(), &change.path).is_ok_and(|was| was.is_some_and(|was| was.version == blob))
        })
    };
    warnings.extend(gate::guard_findings(project, changes.iter().filter(|change| !is_reset(change))).take(MAX_NAMED));
    Ok(warnings)
}

/// The files in which most of someone else's uncommitted words are gone. Words outlast a formatter, and a move.
fn discarded_work<'c>(
    gate: &Gate,
    history: &History,
    commits: &Commits<'_>,
    running: &Running,
    all: &[Change],
    uncommitted: impl Iterator<Item = &'c Change>,
) -> Result<Vec<ProjectPath>> {
    let in_head = |path: &ProjectPath| commits.state(running.git.head(), path).unwrap_or_default();
    // A file that has only come back from HEAD is no place that work has moved to.
    let created = all.iter().filter(|change| change.before.is_none() && in_head(&change.path).is_none());
    let elsewhere = LazyCell::new(|| words(created.filter_map(|change| Some(change.after.as_ref()?.bytes.as_slice()))));
    let heads = [running.git.head(), gate.project.head().commit];
    let is_gone = |change: &Change, work: &Content| {
        let blob = |head| commits.blob(commits.state(head, &change.path).ok()??.version);
        // What a checkout has brought in is nobody's uncommitted work.
        let [old, new] = heads.map(|head| blob(head).unwrap_or_default());
        let after = change.after.as_ref().map_or(&[][..], |after| &after.bytes);
        let [old, new, work, after] = [&old, &new, &*work.bytes, after].map(|bytes| words([bytes]));
        let (mut added, mut gone) = (0, 0);
        for (word, times) in &work {
            let count = |words: &Words<'_>| words.get(word).copied().unwrap_or(0);
            let committed = count(&old).max(count(&new));
            let missing = times.saturating_sub(committed.max(count(&after)));
            added += times.saturating_sub(committed);
            gone += if missing > 0 { missing.saturating_sub(count(&elsewhere)) } else { 0 };
        }
        let is_committed = |words: &Words<'_>| *words == old || *words == new;
        if added == 0 {
            !is_committed(&work) && (is_committed(&after) || change.after.is_none())
        } else {
            gone * 2 > added
        }
    };
    let suspects: Vec<_> =
        uncommitted.filter(|change| change.before.iter().any(|work| is_gone(change, work))).collect();
    let mut theirs = before_own_work(gate, history, &suspects)?;
    let mut discarded = Vec::new();
    for change in suspects {
        let work = match theirs.remove(&change.path).flatten() {
            state if state == change.states().0 => change.before.clone(),
            state => history.content(state).unwrap_or_default().filter(|work| is_gone(change, work)),
        };
        let Some(work) = work else { continue };
        if !in_head(&change.path).map_or(Ok(false), |stored| commits.cleans_to(&change.path, &work, stored))? {
            discarded.push(change.path.clone());
        }
    }
    Ok(discarded)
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

fn words<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Words<'a> {
    let mut words = Words::new();
    let all = texts.into_iter().flat_map(|text| text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()));
    all.filter(|word| !word.is_empty()).for_each(|word| *words.entry(word).or_default() += 1);
    words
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
