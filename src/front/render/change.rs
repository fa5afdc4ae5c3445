//! A change in words: what it did, to which files, and what verified it. Transactions, `verify` and `promote` too.

use super::{FileReport, Frontend, Outcome, Render, recovery};
use crate::base::words::{count, listed};
use crate::base::{Code, Notice, Revision, VerifierStatus};
use crate::commands::change::{Changed, TransactionReport};
use crate::commands::promote::Promoted;
use crate::gate::{Applied, Status};
use crate::repo::history::{FileChange, Kind, Tense, summary};

impl Render for Applied {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let Applied { record, diff, .. } = self;
        let size = if diff.added + diff.removed == 0 {
            String::new()
        } else {
            format!(" (+{} -{})", diff.added, diff.removed)
        };
        let what = |tense| format!("{}{size}", summary(&record.files, tense));
        let outcome = match self.status {
            Status::Landed(revision) => {
                let kind = if record.kind == Kind::Undo && record.subject().starts_with("redo ") {
                    "redo"
                } else {
                    record.kind.name()
                };
                let lead = if record.kind == Kind::Edit { String::new() } else { format!("{kind}: ") };
                let message =
                    format!("{lead}{} as revision {}; {}", what(Tense::Past), revision.short(), verification(self));
                Outcome { write_applied: true, rev: Some(revision), ..Outcome::ok(message) }
            }
            Status::DryRun => {
                Outcome::new(Code::DryRun, format!("dry run: would {}; {}", what(Tense::Present), verification(self)))
            }
            Status::Held(_) if !self.failing.is_empty() => waiting(self, &what(Tense::Present), to),
            Status::Held(files) => Outcome::new(
                Code::Held,
                format!(
                    "held, not on disk yet: {}; `tx commit` will land {}",
                    what(Tense::Present),
                    count(files, "file")
                ),
            ),
            Status::Unchanged => {
                let message = match self.untouched.as_slice() {
                    [one] => format!("unchanged: {} is already as it would be", one.path),
                    _ => "unchanged: no file would change".to_owned(),
                };
                Outcome::new(Code::Unchanged, message)
                    .with_files(&Vec::from_iter(self.untouched.iter().map(FileChange::from)))
                    .texts(self.ends_transaction.then_some("Nothing is held any more."))
            }
        };
        let outcome =
            outcome.diff(&diff.text).with_files(&record.files).with_reports(&record.verifiers, &record.warnings);
        let outcome = if record.deferred.is_empty() { outcome } else { outcome.field("deferred", &record.deferred) };
        match self.is_replay {
            true => outcome
                .field("replayed", true)
                .text("This is the result of an earlier request with the same key. Nothing was done again."),
            false => outcome,
        }
    }
}

/// A change that `hold` verifiers keep from landing. What they found comes before the diff, which the caller knows.
fn waiting(Applied { record, failing, .. }: &Applied, what: &str, to: Frontend<'_>) -> Outcome {
    let reports = || record.verifiers.iter().filter(|report| failing.contains(&report.name));
    let names: Vec<_> = failing.iter().map(|name| format!("`{name}`")).collect();
    let complete = "Send the changes that complete it, not this one again. All land together as soon as they pass;";
    let is_old = record.warnings.iter().any(|warning| match warning {
        Notice::VerifierFailed { code, verifier, .. } => {
            *code == Code::AlreadyFailing.name() && failing.contains(verifier)
        }
        _ => false,
    });
    let [for_shell, for_json] = match is_old {
        true => [
            "if the failure is not from your work, `editgate tx commit --allow already_failing` lands them now.",
            "if the failure is not from your work, the `tx` action \"commit\" with \"allow\": [\"already_failing\"] lands them now.",
        ],
        false => ["`editgate tx abort` discards them.", "the `tx` action \"abort\" discards them."],
    };
    Outcome::new(Code::Held, format!("held, nothing is on disk yet: {what}; waiting for {} to pass", names.join(", ")))
        .texts(reports().map(|report| &report.output))
        .next(to.pick(format!("{complete} {for_shell}"), format!("{complete} {for_json}")))
}

fn verification(Applied { record, has_verifiers, .. }: &Applied) -> String {
    let quoted = |names: Vec<&String>| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let with = |wanted: fn(VerifierStatus) -> bool| {
        quoted(record.verifiers.iter().filter(|report| wanted(report.status)).map(|report| &report.name).collect())
    };
    let passed = record.verifiers.iter().filter(|it| it.status == VerifierStatus::Passed).map(|it| &it.name);
    let passed = quoted(passed.filter(|name| !record.deferred.contains(name)).collect());
    let nothing_new = with(|status| status == VerifierStatus::NoNewFailures);
    let failed = with(|status| !status.is_good());
    let deferred = quoted(record.deferred.iter().collect());
    let is_whole = nothing_new.is_empty() && deferred.is_empty();
    let but = if passed.is_empty() { "" } else { "but " };
    let parts = [
        (&passed, if is_whole { format!("verified by {passed}") } else { format!("{passed} passed") }),
        (&nothing_new, format!("nothing new from {nothing_new}")),
        (&failed, format!("{but}{failed} did not pass")),
        (&deferred, format!("{deferred} will run when the work is finished")),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|(names, _)| !names.is_empty()).map(|(_, part)| part).collect();
    match record.kind {
        _ if !parts.is_empty() => parts.join(", "),
        Kind::Undo | Kind::Restore => "verifiers skipped".to_owned(),
        _ if !has_verifiers => "no verifier is configured".to_owned(),
        _ => "no verifier is configured for these paths".to_owned(),
    }
}

impl Render for Changed {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        let mut outcome = self.applied.render(to);
        if !self.brought_back.is_empty() {
            let what = format!(
                "{} back {}",
                if self.is_dry_run { "dry run: would bring" } else { "brought" },
                listed(self.brought_back.iter(), 10)
            );
            outcome = match self.applied.status {
                Status::Unchanged if self.is_dry_run => Outcome::new(Code::DryRun, what),
                Status::Unchanged => Outcome { write_applied: true, ..Outcome::ok(what) },
                _ => outcome.text(what),
            }
            .field("brought_back", &self.brought_back);
        }
        match &self.commit {
            Some(Ok(promoted)) if promoted.head.is_some() => {
                let committed = promoted.render(to);
                outcome = outcome.text(committed.message);
                outcome.fields.extend(committed.fields);
            }
            Some(Err(error)) => {
                let why = error.render(Frontend::Shell).content();
                let message =
                    format!("the change has landed, but is not committed; `editgate promote` tries again: {why}");
                outcome = outcome.warn("promote_failed", message);
            }
            _ => {}
        }
        if let Some(attempt) = &self.recovery {
            outcome = recovery::explain(outcome, attempt);
        }
        if let Some(output) = &self.output { with_output(outcome, output) } else { outcome }
    }
}

/// Adds what the command of `run` printed.
pub(super) fn with_output(outcome: Outcome, output: &str) -> Outcome {
    outcome
        .texts((!output.trim().is_empty()).then(|| format!("The command printed:\n{output}")))
        .field("output", output)
}

impl Render for TransactionReport {
    fn render(&self, to: Frontend<'_>) -> Outcome {
        match self {
            TransactionReport::Begun => {
                Outcome::ok("transaction begun: this session's changes are held until `tx commit`")
            }
            TransactionReport::NoneOpen => Outcome::ok("no transaction is open").field("tx_open", false),
            TransactionReport::Open { files, diff } => {
                let line = |(file, is_stale): &(FileChange, bool)| {
                    let verb = file.before.map_or("create", |_| file.after.map_or("remove", |_| "edit  "));
                    format!("  {verb} {}{}", file.path, if *is_stale { "  (stale: changed on disk since)" } else { "" })
                };
                Outcome::ok(format!("a transaction is open, holding {} not on disk yet", count(files.len(), "file")))
                    .field("tx_open", true)
                    .texts(files.iter().map(line))
                    .with_files(files.iter().map(|(file, _)| file))
                    .diff(diff.as_ref().map_or("", |diff| &diff.text))
            }
            TransactionReport::Dropped { paths, left } => {
                let names: Vec<_> = paths.iter().map(|path| path.as_str()).collect();
                Outcome::ok(format!("dropped {}; the transaction holds {}", names.join(", "), count(*left, "file")))
            }
            TransactionReport::Committed(changed) => changed.render(to),
            TransactionReport::Aborted { files } => {
                Outcome::ok(format!("transaction aborted: {} discarded", count(*files, "held file")))
            }
        }
    }
}

impl Render for Promoted {
    fn render(&self, _: Frontend<'_>) -> Outcome {
        let what = count(self.files.len(), "file");
        match &self.head {
            _ if self.files.is_empty() => Outcome::new(Code::Unchanged, "nothing is pending that git would commit"),
            None => Outcome::new(Code::DryRun, format!("dry run: would commit {what}")),
            Some(head) => {
                let (branch, commit) =
                    (head.branch.as_deref().unwrap_or("the detached HEAD"), head.commit.map(Revision));
                Outcome::ok(format!(
                    "committed {what} to {branch} as {}",
                    commit.map(Revision::short).unwrap_or_default()
                ))
                .field("commit", commit)
            }
        }
        .with_files(self.files.iter().map(FileReport::from))
        .texts(self.files.iter().map(|file| format!("  {}", file.path)))
        .with_reports(&self.verifiers, &self.warnings)
    }
}
