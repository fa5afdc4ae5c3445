//! `undo` and `restore`. Both add a revision and obey the path policy, and both skip the content guards and the verifiers.

mod elsewhere;
mod held;
mod markers;
mod private;
mod redo;
mod restore;
mod reversal;
mod targets;
mod to_undo;
mod undo;
mod unstage;

use std::collections::{BTreeSet, HashMap, HashSet};

use gix::ObjectId;

use crate::base::{Code, Content, Notice, ProjectPath, Result};
use crate::commands::change::{Changed, submit};
use crate::content::change::Change;
use crate::content::request::{ChangeOptions, UndoRequest};
use crate::gate::{ChangeContext, Exemption, Gate, InTransaction};
use crate::repo::history::{History, Kind, Record};
use crate::repo::ownership;
use crate::repo::project::{Access, Commits, DiskEntry, Project};

pub(crate) use redo::redo;
pub(crate) use restore::restore;
pub(crate) use to_undo::turn_meant;
pub(crate) use undo::undo;

/// The next inner step of an undo.
type Undo = fn(&Gate, &UndoRequest) -> Result<Changed>;

/// The working file that would be replaced. A directory is none, and the landing decides whether it can go.
/// A command has no regard for the path policy, so what it changed may be put back.
fn to_replace(project: &Project, path: &ProjectPath, was_changed_by_a_command: bool) -> Result<Option<Content>> {
    project.permit(path, if was_changed_by_a_command { Access::Read } else { Access::Write })?;
    match project.inspect(path)? {
        DiskEntry::Directory => Ok(None),
        DiskEntry::Missing if project.is_left_out(path) => Err(project.left_out(path)),
        entry => Ok(project.file_in(entry, path)?.map(|file| file.content)),
    }
}

/// From where to where, with those of a command that edited the file too.
fn moves_of(history: &History, record: &Record) -> Vec<(ProjectPath, ProjectPath)> {
    match record.kind {
        Kind::Shell => {
            ownership::moves_in(history, record, |_| true).into_iter().map(|(to, from)| (from, to)).collect()
        }
        _ => record.moves.clone(),
    }
}

/// Whether a commit since `then` may have any of the file's lines. One that git does not know may be there under another name.
fn may_be_committed(commits: &Commits<'_>, path: &ProjectPath, then: Option<ObjectId>, head: Option<ObjectId>) -> bool {
    let [old, new] = [then, head].map(|commit| commits.state(commit, path).ok());
    old != new || then != head && new == Some(None)
}

/// Those of the sessions' files that `changes` alter.
fn taken_from<'a>(
    changes: &[Change],
    work: impl Iterator<Item = (&'a str, &'a ProjectPath)>,
) -> Vec<(String, ProjectPath)> {
    let changed: HashSet<_> = changes.iter().map(|change| &change.path).collect();
    let taken: BTreeSet<_> = work.filter(|(_, path)| changed.contains(path)).collect();
    taken.into_iter().map(|(session, path)| (session.to_owned(), path.clone())).collect()
}

/// Warns if `changes` take back lines that were committed after `head_then`.
fn reverts_commit(
    project: &Project,
    changes: &[Change],
    head_then: impl Fn(&ProjectPath) -> Option<ObjectId>,
) -> Result<Option<Notice>> {
    let (commits, head, mut paths) = (project.commits()?, project.head().commit, Vec::new());
    for change in changes {
        let stored =
            [head_then(&change.path), head].map(|commit| commits.state(commit, &change.path).unwrap_or_default());
        if stored[0] == stored[1] {
            continue;
        }
        let [then, committed] = stored.map(|stored| commits.blob(stored?.version));
        let [before, after] = [&change.before, &change.after].map(|side| side.as_ref().map(|it| it.bytes.as_slice()));
        // How often each line is there. The empty name counts the file itself.
        let mut counts = HashMap::<Option<&[u8]>, [isize; 4]>::new();
        for (side, bytes) in [then.as_deref(), committed.as_deref(), before, after].into_iter().enumerate() {
            let lines = bytes.into_iter().flat_map(|bytes| gix::bstr::ByteSlice::lines(bytes).map(Some).chain([None]));
            lines.for_each(|line| counts.entry(line).or_default()[side] += 1);
        }
        let is_taken_back = |[then, committed, before, after]: &[isize; 4]| {
            (after - before) * (committed - then) < 0 && (after - committed) * (committed - then) < 0
        };
        paths.extend(counts.values().any(is_taken_back).then(|| change.path.clone()));
    }
    Ok((!paths.is_empty()).then_some(Notice::RevertsCommit(paths)))
}

/// A turn or a session is taken back with what it holds.
fn in_transaction(request: &UndoRequest) -> InTransaction {
    if request.ignores_held { InTransaction::Ignore } else { InTransaction::Refuse("it cannot undo") }
}

fn has_no_revision(result: &Result<Changed>) -> bool {
    result
        .as_ref()
        .is_err_and(|error| [Code::NothingToUndo, Code::NotFound, Code::UnknownRevision].contains(&error.code()))
}

/// A result with no revision. It is refused wherever one with a revision would be.
fn nothing(gate: &Gate, options: &ChangeOptions, kind: Kind, in_transaction: InTransaction) -> Result<Changed> {
    let context = ChangeContext { options, key: None, in_transaction, stage: None };
    submit(gate, context, |planner| Ok(planner.plan(kind, Vec::new()).exempt(Exemption::Revert)))
}
