//! Puts a change into words: what it did, to which files, and what verified it.

use std::collections::HashMap;

use super::plan::Plan;
use crate::history::{FileChange, Kind, Record, Revision, Transaction};
use crate::outcome::{Block, Code, FileReport, Outcome, VerifierStatus, count};
use crate::project::{Change, Content, Project};
use crate::text::{self, Diff, Side};

#[derive(Clone, Copy)]
pub(super) enum Tense {
    Present,
    Past,
}

/// `edit a.rs`, `moved a to b`, `change 3 files`.
pub(super) fn summary(files: &[FileChange], tense: Tense) -> String {
    let verb = |present, past| if matches!(tense, Tense::Past) { past } else { present };
    match files {
        [file] if file.before.is_none() => format!("{} {}", verb("create", "created"), file.path),
        [file] if file.after.is_none() => format!("{} {}", verb("remove", "removed"), file.path),
        [file] => format!("{} {}", verb("edit", "edited"), file.path),
        [from, to] | [to, from] if from.after.is_none() && to.before.is_none() && from.before == to.after => {
            format!("{} {} to {}", verb("move", "moved"), from.path, to.path)
        }
        _ if files.iter().all(|file| file.after.is_none()) => {
            format!("{} {}", verb("remove", "removed"), count(files.len(), "file"))
        }
        _ => format!("{} {}", verb("change", "changed"), count(files.len(), "file")),
    }
}

pub(super) fn file_changes(changes: &[Change]) -> Vec<FileChange> {
    changes.iter().map(FileChange::from).collect()
}

/// All of the changes as one diff, which rendering cuts to size. A file that moved unchanged takes two lines.
pub(super) fn diff(project: &Project, changes: &[Change]) -> Diff {
    let mut removed: HashMap<_, Vec<_>> = HashMap::new();
    for change in changes.iter().rev().filter(|change| change.after.is_none()) {
        removed
            .entry(change.before.as_ref().map(|before| (before.version, before.mode)))
            .or_default()
            .push(&change.path);
    }
    let mut moves = HashMap::new();
    for change in changes.iter().filter(|change| change.before.is_none()) {
        if let Some(from) =
            removed.get_mut(&change.after.as_ref().map(|after| (after.version, after.mode))).and_then(Vec::pop)
        {
            moves.extend([(from, None), (&change.path, Some(from))]);
        }
    }
    let mut all = Diff { text: String::new(), added: 0, removed: 0 };
    for change in changes {
        let name = change.path.as_str();
        match (moves.get(&change.path), &change.before, &change.after) {
            (Some(None), ..) => continue,
            (Some(Some(from)), ..) => {
                all.text += &format!("rename from {from}\nrename to {name}\n");
                continue;
            }
            (None, Some(before), Some(after)) if before.mode != after.mode => {
                all.text += &format!("mode of {name}: {} to {}\n", before.mode, after.mode);
            }
            _ => {}
        }
        fn side<'a>(name: &'a str, content: &'a Option<Content>) -> Option<Side<'a>> {
            content.as_ref().map(|content| Side { name, bytes: &content.bytes })
        }
        let declared = project.declared_encoding(&change.path, change.encoding).ok().flatten();
        let one = text::diff(side(name, &change.before), side(name, &change.after), declared);
        all.text += &one.text;
        all.added += one.added;
        all.removed += one.removed;
    }
    all
}

fn with_diff(code: Code, project: &Project, changes: &[Change], message: impl FnOnce(&str) -> String) -> Outcome {
    let diff = diff(project, changes);
    let size =
        if diff.added + diff.removed == 0 { String::new() } else { format!(" (+{} -{})", diff.added, diff.removed) };
    let mut outcome = Outcome::new(code, message(&size)).block(Block::Diff(diff.text));
    outcome.files = changes.iter().map(Change::report).collect();
    outcome
}

pub(super) fn landed(project: &Project, revision: Revision, record: &Record, changes: &[Change]) -> Outcome {
    let outcome = with_diff(Code::Ok, project, changes, |size| landed_message(project, revision, record, size));
    as_landed(outcome, revision, record)
}

pub(super) fn landed_without_diff(project: &Project, revision: Revision, record: &Record) -> Outcome {
    let mut outcome = Outcome::ok(landed_message(project, revision, record, ""));
    outcome.files = record.files.iter().map(file_report).collect();
    as_landed(outcome, revision, record)
}

pub(super) fn file_report(file: &FileChange) -> FileReport {
    FileReport::new(&file.path, file.after.map(|state| state.version), file.before.map(|state| state.version))
}

fn landed_message(project: &Project, revision: Revision, record: &Record, size: &str) -> String {
    let lead = if record.kind == Kind::Edit { String::new() } else { format!("{}: ", record.kind.name()) };
    format!(
        "{lead}{}{size} as revision {}; {}",
        summary(&record.files, Tense::Past),
        revision.short(),
        verification(project, record)
    )
}

fn as_landed(outcome: Outcome, revision: Revision, record: &Record) -> Outcome {
    Outcome { write_applied: true, rev: Some(revision.to_string()), ..with_checks(outcome, record) }
}

fn with_checks(outcome: Outcome, record: &Record) -> Outcome {
    Outcome { verifiers: record.verifiers.clone(), warnings: record.warnings.clone(), ..outcome }
}

pub(super) fn dry_run(project: &Project, plan: &Plan) -> Outcome {
    let what = summary(&file_changes(&plan.changes), Tense::Present);
    let message = |size: &str| format!("dry run: would {what}{size}; {}", verification(project, &plan.record));
    with_checks(with_diff(Code::DryRun, project, &plan.changes, message), &plan.record)
}

pub(super) fn held(project: &Project, changes: &[Change], open: &Transaction) -> Outcome {
    let what = summary(&file_changes(changes), Tense::Present);
    let holds = count(open.files.values().filter(|held| held.before != held.after).count(), "file");
    with_diff(Code::Held, project, changes, |size| {
        format!("held, not on disk yet: {what}{size}; `tx commit` will land {holds}")
    })
}

pub(super) fn unchanged(plan: &Plan) -> Outcome {
    let what = match plan.untouched.as_slice() {
        [one] => format!("{} is already as it would be", one.path),
        _ => "no file would change".to_owned(),
    };
    let mut outcome = with_checks(Outcome::new(Code::Unchanged, format!("unchanged: {what}")), &plan.record);
    outcome.files = plan.untouched.iter().map(Change::report).collect();
    outcome
}

fn verification(project: &Project, record: &Record) -> String {
    let names = |passed: bool| {
        let reports = record.verifiers.iter().filter(|report| (report.status == VerifierStatus::Passed) == passed);
        reports.map(|report| format!("`{}`", report.name)).collect::<Vec<_>>().join(", ")
    };
    match (names(true), names(false)) {
        (passed, failed) if !passed.is_empty() && failed.is_empty() => format!("verified by {passed}"),
        (passed, failed) if !passed.is_empty() => format!("verified by {passed}, but {failed} did not pass"),
        (_, failed) if !failed.is_empty() => format!("{failed} did not pass"),
        _ if matches!(record.kind, Kind::Undo | Kind::Restore) => "a way back runs no verifier".to_owned(),
        _ if project.config.verify.is_empty() => "no verifier is configured".to_owned(),
        _ => "no verifier is configured for these paths".to_owned(),
    }
}
